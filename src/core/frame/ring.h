/* The bounded ring of pending frames, the settings that they begin with, and the totals of what became of them. */
#ifndef GPULAP_CORE_FRAME_RING_H
#define GPULAP_CORE_FRAME_RING_H

#include "core/frame/retire.h"
#include "core/queries/allocator.h"

/* Frames that a later one has overtaken do not count against the depth, so there is room for more. */
#define GPULAP_MAX_PENDING_FRAMES (2 * GPULAP_MAX_RING_DEPTH)
#define GPULAP_RING_SLOTS (GPULAP_MAX_PENDING_FRAMES + GPULAP_MAX_SIDE_WORK)

/* For this many frames the ring remembers which had no slot, to tell their ids from stale ones. */
#define GPULAP_RING_HISTORY 1024

/* A slot is reused for later frames, and freed only with the profiler. */
struct ring_slot {
    _Atomic gpulap_frame_id id; /* 0 unless it is pending */
    _Atomic bool is_ended;
    bool is_taken;    /* pending, or being retired */
    bool is_timed;    /* if not, it has a slot only for the sake of its markers */
    bool is_reported; /* as never retired */
    struct frame_info info;
    struct pending_frame frame;
};

enum untimed_flag {
    UNTIMED_PENDING = 1, /* the frame has no slot, and has not been retired */
    UNTIMED_LABELS = 2,
    UNTIMED_SKIPPED = 4 /* it should have been timed */
};

/* The ids that have been given out, to frames or to side work. */
struct frame_ids {
    _Atomic gpulap_frame_id last;
    _Atomic uint8_t history[GPULAP_RING_HISTORY]; /* UNTIMED_* flags, by id */
};

struct ring {
    _Atomic(struct ring_slot *) slots[GPULAP_RING_SLOTS]; /* filled from the front, far from what each frame writes */
    const struct device *device;
    struct query_allocator *queries;
    struct budget *budget;
    const _Atomic uint8_t *marker_mode; /* frames that write markers get a slot even while timing is off */
    _Atomic bool is_timing;             /* these three apply from the next frame */
    _Atomic bool has_labels;
    _Atomic uint32_t depth;

    struct mutex lock; /* guards the rest, and every write to a slot outside its `frame` */
    struct frame_ids frame_ids;
    struct frame_ids side_work_ids;
    gpulap_frame_id newest_retired_id;
    struct recent_peak in_use; /* how many frames have held pages at once */
    struct frame_size expected;
    gpulap_counters counters;
};

/* What an id stands for. Neither member is set for 0 or a stale id. */
struct frame_lookup {
    struct ring_slot *slot;
    uint8_t untimed; /* UNTIMED_* flags */
};

void gpulap_ring_init(struct ring *ring, const struct device *device, struct query_allocator *queries,
                      struct budget *budget);

/* No frame is pending. */
void gpulap_ring_free(struct ring *ring);

/* `held_frames` have retired and still hold their pages. */
gpulap_frame_id gpulap_ring_begin(struct ring *ring, bool is_side_work, uint32_t held_frames);

/* Only numbers and counts a frame, which the caller keeps itself. Any number of those may be pending. */
gpulap_frame_id gpulap_ring_begin_without_slot(struct ring *ring, bool is_side_work);

bool gpulap_ring_is_timing(const struct ring *ring);

/* Looks up a frame that work may still be added to, without a lock. A stale id is reported in the name of `call`. */
struct frame_lookup gpulap_ring_find_open(struct ring *ring, gpulap_frame_id id, const char *call);

struct frame_lookup gpulap_ring_end(struct ring *ring, gpulap_frame_id id, int64_t now_ns);

/* Takes a frame out of the ring. If it has a slot, the caller retires it and gives the slot back. */
struct ring_slot *gpulap_ring_remove(struct ring *ring, gpulap_frame_id id, int64_t now_ns);

/* Counts a frame that has been retired, and takes back its slot if it has one. */
void gpulap_ring_note_retired(struct ring *ring, gpulap_frame_id id, struct ring_slot *slot,
                              const struct frame_outcome *outcome);

/* Takes back the slot of a frame that was not timed. */
void gpulap_ring_put_slot(struct ring *ring, struct ring_slot *slot);

bool gpulap_ring_is_pending(struct ring *ring, gpulap_frame_id id);

/* The lowest pending id, or 0. */
gpulap_frame_id gpulap_ring_oldest(struct ring *ring);

gpulap_counters gpulap_ring_counters(struct ring *ring);

/* Visits the recordings of every pending frame. */
void gpulap_ring_visit(struct ring *ring, recording_visitor *visit, void *user);

/* Whether the program has asked for little GPU time to be added: by a budget, a filter, or turning timing off. */
static inline bool gpulap_ring_is_sparing(struct ring *ring) {
    return !gpulap_ring_is_timing(ring) || gpulap_budget_is_in_use(ring->budget);
}

#endif
