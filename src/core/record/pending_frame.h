/* What recorders share of a frame that has not been retired: its arenas and its recordings. None of it takes a lock. */
#ifndef GPULAP_CORE_RECORD_PENDING_FRAME_H
#define GPULAP_CORE_RECORD_PENDING_FRAME_H

#include "core/budget/budget.h"
#include "core/queries/frame_arenas.h"
#include "core/record/recording.h"

/* How large recent frames were. A recorder whose first ranges are large enough meets the others only once. */
struct frame_size {
    uint32_t recordings;
    uint32_t busy_recordings; /* those with a scope; only this many get the next two, to limit a wrong guess's waste */
    uint32_t words;           /* for each of them */
    uint32_t stamps;
};

struct pending_frame {
    /* Recorders read these. */
    _Atomic uint8_t wanted_probe; /* an enum probe, until a recorder claims it */
    bool has_labels;
    struct frame_size expected;
    GPULAP_ARRAY(_Atomic(struct recording *)) index; /* by command buffer; `count` buckets, a power of two */
    struct plan plan;
    struct frame_arenas arenas;

    /* Resolves and submits write these, which also keeps the others on different cache lines. */
    struct block resolve_probe; /* two stamps around a resolve, or none */
    _Atomic(struct recording *) uncopied[GPULAP_MAX_QUEUES];

    /* Recorders write these. */
    _Atomic(struct recording *) recordings;
    _Atomic(struct recording *) reusable_runs; /* they are among the recordings too */
    _Atomic(struct submission *) submissions;
    _Atomic uint32_t recording_count; /* these two include any that memory ran out for */
    _Atomic uint32_t submission_count;
    _Atomic uint32_t submitted_count; /* recordings */
    _Atomic uint32_t scope_count;     /* lags behind the recorders, and only enforces the limit */
    _Atomic uint32_t dropped_scopes;
    _Atomic bool lost_a_recording;
    bool lacks_last_stamp[GPULAP_MAX_QUEUES]; /* the queue's last batch sat out, so the frame's total is unknown */
};

/* Puts `node` first in a list that other threads push to and read. */
#define GPULAP_PUSH_FRONT(head, node, link)                                                            \
    do {                                                                                               \
        (node)->link = atomic_load_explicit(head, memory_order_relaxed);                               \
        while (!atomic_compare_exchange_weak_explicit(head, &(node)->link, node, memory_order_acq_rel, \
                                                      memory_order_relaxed)) {                         \
        }                                                                                              \
    } while (0)

/* `frame` is zero or has been recycled. The caller sets its labels, its plan and its probe. False if memory ran out. */
bool gpulap_pending_frame_begin(struct pending_frame *frame, struct host *host, struct free_list *free_lists,
                                struct frame_size expected, enum arena_use use);

/* Hands over the pages, and returns the list of chunks. */
struct segment *gpulap_pending_frame_recycle(struct pending_frame *frame, struct frame_pages *pages);

static inline bool gpulap_claim_probe(struct pending_frame *frame, enum probe probe) {
    return atomic_load_explicit(&frame->wanted_probe, memory_order_relaxed) == probe &&
           atomic_exchange(&frame->wanted_probe, PROBE_NONE) == probe;
}

/* A new recorder touches several cache lines that other threads wrote last. This starts to fetch them all at once. */
void gpulap_pending_frame_prefetch(struct pending_frame *frame, VkCommandBuffer commands);

static inline uint32_t gpulap_next_recording_index(struct pending_frame *frame) {
    return atomic_fetch_add_explicit(&frame->recording_count, 1, memory_order_relaxed);
}

void gpulap_add_recording(struct pending_frame *frame, struct recording *recording);

/* The newest recording of this command buffer, runs of reusable ones aside, or null. */
struct recording *gpulap_find_recording(struct pending_frame *frame, VkCommandBuffer commands);

/* Other threads may be adding more meanwhile. */
void gpulap_visit_recordings(struct pending_frame *frame, recording_visitor *visit, void *user);

/* Returns the frame's copy, or null if memory ran out. */
struct submission *gpulap_add_submission(struct pending_frame *frame, struct submission submission);

/* Copies the use and its name, unless memory ran out or the submission has too many. */
void gpulap_list_semaphore(struct pending_frame *frame, struct submission *submission, const gpulap_semaphore_use *use);

#endif
