/* A pending frame: its supplies and its recordings. All that recorders do to it is lock-free. */
#ifndef GPULAP_CORE_FRAME_H
#define GPULAP_CORE_FRAME_H

#include "core/budget.h"
#include "core/recording.h"

struct unfinished_work;

/* What recent frames were like. A recorder whose first runs are large enough meets the others only once. */
struct forecast {
    uint32_t recordings;
    uint32_t
        busy_recordings; /* only this many get the next two, so a wrong forecast wastes one frame's worth at most */
    uint32_t words;
    uint32_t stamps;
};

/* A frame is reused for later ones, and freed only with the profiler. */
struct frame {
    _Atomic gpulap_frame_id id; /* 0 unless it is pending */
    _Atomic bool is_ended;
    _Atomic uint8_t wanted_probe; /* an enum probe, until a recorder claims it */
    bool has_labels;
    bool is_side_work;
    struct forecast forecast;
    GPULAP_ARRAY(_Atomic(struct recording *)) index; /* by command buffer; `count` buckets, a power of two */
    struct plan plan;
    struct chain chains[SUPPLY_KINDS];

    /* Recorders read what is above and write what is below, so these keep the two apart. */
    bool is_taken;                 /* pending, or being retired */
    bool is_reported;              /* as never retired */
    gpulap_frame_id last_frame_id; /* when it began: its own id, unless it is side work */
    uint64_t held_before;          /* see unfinished.h */
    int64_t cpu_begin_ns;
    int64_t cpu_end_ns;
    struct block resolve_probe;             /* two stamps around a resolve, or none */
    struct unit *resets[SUPPLY_PAGE_KINDS]; /* see resets.h */
    _Atomic(struct recording *) uncopied[GPULAP_MAX_QUEUES];

    _Atomic(struct recording *) recordings;
    _Atomic(struct recording *) reruns;       /* those of them that are runs of reusable buffers */
    _Atomic(struct submission *) submissions; /* the newest first */
    _Atomic uint32_t begun_count;
    _Atomic uint32_t submitted_count;
    _Atomic uint32_t scope_count; /* lags behind the recorders, and only enforces the limit */
    _Atomic uint32_t dropped_scopes;
    _Atomic bool is_resolved;
    _Atomic bool lost_a_recording;
};

/* Puts `node` first in a list that other threads push to and read. */
#define GPULAP_PUSH_FRONT(head, node, link)                                                            \
    do {                                                                                               \
        (node)->link = atomic_load_explicit(head, memory_order_relaxed);                               \
        while (!atomic_compare_exchange_weak_explicit(head, &(node)->link, node, memory_order_acq_rel, \
                                                      memory_order_relaxed)) {                         \
        }                                                                                              \
    } while (0)

static inline bool gpulap_frame_claim_probe(struct frame *frame, enum probe probe) {
    return atomic_load_explicit(&frame->wanted_probe, memory_order_relaxed) == probe &&
           atomic_exchange(&frame->wanted_probe, PROBE_NONE) == probe;
}

/* Gives a frame its supplies. False if memory ran out. */
bool gpulap_frame_prepare(struct gpu *gpu, struct frame *frame, struct forecast forecast);

/* Takes the pages back, unless `work` may still use them. The memory is returned as a list, since the tree's names
 * are in it. */
struct unit *gpulap_frame_recycle(struct gpu *gpu, struct frame *frame, struct unfinished_work *work);

/* Between `least` and `*words` words that last until the frame retires, or null. Sets `*words` to how many. */
uint64_t *gpulap_frame_take_words(struct gpu *gpu, struct frame *frame, uint32_t least, uint32_t *words);

/* The same for one struct, zeroed. */
void *gpulap_frame_allocate(struct gpu *gpu, struct frame *frame, size_t size_bytes);

/* A new recorder touches several cache lines that other threads wrote last. This starts to fetch them all at once. */
void gpulap_frame_prefetch(struct frame *frame, VkCommandBuffer commands);

void gpulap_frame_add_recording(struct frame *frame, struct recording *recording);

/* Calls `visit` for each recording. Other threads may be adding more. */
void gpulap_frame_visit_recordings(struct frame *frame, void (*visit)(void *user, struct recording *recording),
                                   void *user);

/* The newest recording of this command buffer, reruns aside, or null. */
struct recording *gpulap_frame_find_recording(struct frame *frame, VkCommandBuffer commands);

#endif
