/* A pending frame: its supplies and its recordings. All that recorders do to it is lock-free. */
#ifndef GPULAP_CORE_FRAME_H
#define GPULAP_CORE_FRAME_H

#include "core/budget.h"
#include "core/recording.h"

/* A frame is reused for later ones, and freed only with the profiler. */
struct frame {
    _Atomic gpulap_frame_id id; /* 0 unless it is pending */
    _Atomic bool is_ended;
    bool is_taken;    /* pending, or being retired */
    bool is_reported; /* as never retired */
    bool has_labels;
    int64_t cpu_begin_ns;
    int64_t cpu_end_ns;
    struct plan plan;

    struct chain chains[SUPPLY_KINDS];
    struct unit *resets[SUPPLY_PAGE_KINDS]; /* see resets.h */
    _Atomic bool is_resolved;
    _Atomic bool wants_probe;
    _Atomic bool has_reruns;
    _Atomic bool lost_a_recording;

    _Atomic(struct recording *) recordings;
    GPULAP_ARRAY(_Atomic(struct recording *)) index; /* by command buffer; `count` buckets, a power of two */
    _Atomic(struct recording *) uncopied[GPULAP_MAX_QUEUES];
    _Atomic(struct submission *) submissions; /* the newest first */
    _Atomic uint32_t submitted_count;
    _Atomic uint32_t scope_count; /* lags behind the recorders, and only enforces the limit */
    _Atomic uint32_t dropped_scopes;
};

/* Puts `node` first in a list that other threads push to and read. */
#define GPULAP_PUSH_FRONT(head, node, link)                                                            \
    do {                                                                                               \
        (node)->link = atomic_load_explicit(head, memory_order_relaxed);                               \
        while (!atomic_compare_exchange_weak_explicit(head, &(node)->link, node, memory_order_acq_rel, \
                                                      memory_order_relaxed)) {                         \
        }                                                                                              \
    } while (0)

/* Gives a frame its supplies, and an index fit for this many recordings. False if memory ran out. */
bool gpulap_frame_prepare(struct gpu *gpu, struct frame *frame, size_t expected_recordings);

/* Takes the pages back. The memory is returned as a list, since the tree's names are in it. */
struct unit *gpulap_frame_recycle(struct gpu *gpu, struct frame *frame);

/* Between `least` and `*words` words that last until the frame retires, or null. Sets `*words` to how many. */
uint64_t *gpulap_frame_take_words(struct gpu *gpu, struct frame *frame, uint32_t least, uint32_t *words);

/* The same for one struct, zeroed. */
void *gpulap_frame_allocate(struct gpu *gpu, struct frame *frame, size_t size_bytes);

void gpulap_frame_add_recording(struct frame *frame, struct recording *recording);

/* The newest recording of this command buffer, reruns aside, or null. */
struct recording *gpulap_frame_find_recording(struct frame *frame, VkCommandBuffer commands);

#endif
