/* Buffers that are recorded once and submitted many times.
 *
 * Such a recording keeps its own memory and queries. Each run puts a copy of its records in the frame, so the tree is
 * built as for any other. The copy takes the results when its frame retires or the buffer is next used, if sooner. */
#ifndef GPULAP_CORE_REUSABLE_H
#define GPULAP_CORE_REUSABLE_H

#include "base/map.h"
#include "core/recorder.h"
#include "core/shelf.h"

struct reusable {
    struct recording recording;
    uint64_t *memory; /* a list of runs, each of which begins with the address of the next */
    GPULAP_ARRAY(struct run) queries;
    struct recording *run; /* the copy that is owed the results now in the queries */

    struct reusable *executor;        /* the reusable buffer that executes this one */
    VkCommandBuffer unknown_executor; /* or its handle alone, if there was no memory to record it */
    struct reusable *secondaries;
    struct reusable *last_secondary;
    struct reusable *next_sibling;

    bool is_simultaneous;
    bool resets_itself; /* it begins with a reset, so it cannot take more queries */
    bool copies_itself; /* it ends with a copy of its results and its secondaries' */
};

struct reusables {
    struct mutex lock;
    struct map by_commands;
    struct shelf shelf;
    bool has_unknown_executors;
    _Atomic uint64_t begun_count; /* ever. While it stands still, other buffers are spared the lock. */
};

/* For the recorder of a reusable buffer. */
uint64_t *gpulap_reusable_take_words(gpulap_recorder *recorder, uint32_t words);
bool gpulap_reusable_take_queries(gpulap_recorder *recorder, uint32_t count, struct run *run);
bool gpulap_reusable_adopt(gpulap_recorder *recorder, VkCommandBuffer secondary);
void gpulap_reusable_finish(gpulap_recorder *recorder);

/* The recording in `frame` of a buffer that is about to run. If the buffer is reusable, this makes it ready and returns
 * a new copy. The frame and the result may be null. */
struct recording *gpulap_recording_to_run(struct gpu *gpu, struct frame *frame, VkCommandBuffer commands);

/* Takes the results of each run in a frame that is retiring. */
void gpulap_reusables_harvest(struct gpu *gpu, struct frame *frame);

void gpulap_reusables_trim(struct gpu *gpu, bool all);
void gpulap_reusables_free(struct gpu *gpu);

/* ---- Between reusable.c and rerun.c; both need the lock ---- */

struct reusable *gpulap_reusable_find(struct gpu *gpu, VkCommandBuffer commands);

/* Gives the last run its results. The buffer is not pending. */
void gpulap_reusable_harvest(struct gpu *gpu, struct reusable *reusable);

#endif
