/* The bounded ring of pending frames, the settings that they begin with, and the totals of what became of them. */
#ifndef GPULAP_CORE_RING_H
#define GPULAP_CORE_RING_H

#include "core/frame.h"

/* Frames that a later one has overtaken do not count against the depth, so there is room for more. */
#define GPULAP_MAX_PENDING_FRAMES (2 * GPULAP_MAX_RING_DEPTH)
#define GPULAP_RING_SLOTS (GPULAP_MAX_PENDING_FRAMES + GPULAP_MAX_SIDE_WORK)

/* For this many frames the ring remembers which had no slot, to tell their ids from stale ones. */
#define GPULAP_RING_HISTORY 1024

/* Side work is numbered from here, so that frame numbers have no gaps. */
#define GPULAP_SIDE_WORK_BASE UINT64_C(1000000000000000)

static inline bool gpulap_is_side_work(gpulap_frame_id id) {
    return id > GPULAP_SIDE_WORK_BASE;
}

/* The ids that have been given out, to frames or to side work. */
struct frame_ids {
    _Atomic gpulap_frame_id last;
    _Atomic uint8_t history[GPULAP_RING_HISTORY]; /* UNTIMED_* flags, by id */
};

struct ring {
    /* Filled from the front, which is far from what each frame writes. */
    _Atomic(struct frame *) slots[GPULAP_RING_SLOTS];
    struct mutex lock; /* guards all that is not atomic, and every write */
    uint32_t depth;
    bool timing;
    bool labels;
    struct frame_ids frame_ids;
    struct frame_ids side_work_ids;
    gpulap_frame_id newest_retired_id;
    struct peak pending; /* how many frames and how much side work have held supplies at once */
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

/* The slots that have ever been used are those before the first null. */
struct frame *gpulap_ring_slot(struct ring *ring, size_t index);

/* Retires what is pending, oldest first, and frees the frames. */
void gpulap_ring_close(struct gpu *gpu);

#endif
