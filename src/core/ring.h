/* The bounded ring of pending frames, the settings that they begin with, and the totals of what became of them. */
#ifndef GPULAP_CORE_RING_H
#define GPULAP_CORE_RING_H

#include "core/frame.h"

/* Frames that a later one has overtaken do not count against the depth, so there is room for more. */
#define GPULAP_RING_SLOTS (2 * GPULAP_MAX_RING_DEPTH)

/* For this many frames the ring remembers which had no slot, to tell their ids from stale ones. */
#define GPULAP_RING_HISTORY 1024

struct ring {
    _Atomic(struct frame *)
        slots[GPULAP_RING_SLOTS]; /* filled from the front, which is far from what each frame writes */
    struct mutex lock;            /* guards all that is not atomic, and every write */
    uint32_t depth;
    bool timing;
    bool labels;
    _Atomic gpulap_frame_id last_id;
    gpulap_frame_id newest_retired_id;
    _Atomic uint8_t history[GPULAP_RING_HISTORY]; /* UNTIMED_* flags, by id */
    struct forecast forecast;
    gpulap_counters counters;
};

enum untimed_flag {
    UNTIMED_PENDING = 1, /* the frame has no slot, and has not been retired */
    UNTIMED_LABELS = 2,
    UNTIMED_SKIPPED = 4 /* it should have been timed */
};

/* What an id stands for. Neither member is set for 0 or a stale id. */
struct frame_lookup {
    struct frame *frame;
    uint8_t untimed; /* UNTIMED_* flags */
};

/* Looks up a frame that work may still be added to, without a lock. A stale id is reported in the name of `call`. */
struct frame_lookup gpulap_ring_find_open(struct gpu *gpu, gpulap_frame_id id, const char *call);

bool gpulap_ring_is_pending(struct ring *ring, gpulap_frame_id id);

/* Retires what is pending, oldest first, and frees the frames. */
void gpulap_ring_close(struct gpu *gpu);

#endif
