/* Every recorder that was ever needed. None is freed before the profiler, so taking one needs no lock. */
#ifndef GPULAP_CORE_RECORD_RECORDER_POOL_H
#define GPULAP_CORE_RECORD_RECORDER_POOL_H

#include "core/record/recorder.h"

/* What a recorder is taken for, if not for a frame. */
#define GPULAP_FOR_REUSABLE UINT64_MAX
#define GPULAP_FOR_TRACKED (UINT64_MAX - 2)
#define GPULAP_FOR_LATE_ENDS (UINT64_MAX - 1)

/* Set the device and leave the rest zero. */
struct recorder_pool {
    const struct device *device;
    _Atomic(gpulap_recorder *) all;
    _Atomic(gpulap_recorder *) search_from[64]; /* by thread: the one that it had last is still in its cache */
    /* A C++ guard may end its scope after gpulap_end_commands. Until it has, no other buffer gets its recorder. */
    _Atomic(gpulap_recorder *) awaiting_ends[64];
    _Atomic uint32_t next_place;
    gpulap_recorder last_resort; /* for a reusable buffer, whose secondaries must be known even when memory runs out */
};

/* A recorder that writes labels at most, or null with a diagnostic. */
gpulap_recorder *gpulap_recorder_take(struct recorder_pool *pool, gpulap_frame_id taken_for, VkCommandBuffer commands,
                                      const gpulap_commands_options *options, bool has_labels);

/* Takes back a recorder that has been detached. */
void gpulap_recorder_put(gpulap_recorder *recorder);

/* Takes back a recorder that will never be ended. */
void gpulap_recorder_discard(gpulap_recorder *recorder);

/* One of its `late_ends` has come. */
void gpulap_recorder_note_late_end(gpulap_recorder *recorder);

void gpulap_recorder_pool_free(struct recorder_pool *pool);

#endif
