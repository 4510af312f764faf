/* What a capture says about device memory: its peak, its growth, and its nearness to the driver's budget.
 *
 * It takes memory for what is alive, and for what was alive at the peak and in the first frame. */
#ifndef GPULAP_ANALYSIS_MEMORY_USE_H
#define GPULAP_ANALYSIS_MEMORY_USE_H

#include "analysis/common/frame_range.h"
#include "analysis/memory/contents.h"
#include "analysis/memory/heap_budgets.h"
#include "analysis/memory/largest.h"

/* The first moment at which the most was allocated and, of that, the most was bound. So an allocator's blocks are
 * seen when they are fullest, and not as the last one is allocated. */
struct memory_peak {
    uint64_t allocated_bytes, bound_bytes;
    int64_t time_ns;
    gpulap_frame_id frame; /* the next to end, or 0 if none did */
    bool is_left;          /* something has changed since, */
    int64_t left_ns;       /* first at this time */
};

/* Set `host`, and leave the rest zero. */
struct memory_use {
    struct host *host;
    struct moments moments;
    struct memory_peak peak;
    double counter_peak_bytes; /* more than the peak's if the ledger dropped events */
    bool may_lack_peak;        /* a sink dropped events, which takes the counters' samples too */
    bool has_frames;
    struct frame_range growth_frames; /* from the end of the first to the end of the last */
    struct largest_allocations largest;
    struct heap_budgets budgets;
    uint64_t failed_allocations;

    /* Once it is finished. */
    struct memory_contents at_peak, growth;
    double first_frame_bytes;
};

/* Takes every event. */
void add_to_memory_use(struct memory_use *use, const gpulap_event *event);

/* Growth is measured up to this frame, whose mark was the latest event, and from it if it `is_first`. */
void measure_growth_to(struct memory_use *use, gpulap_frame_id id, bool is_first);

void finish_memory_use(struct memory_use *use);
void free_memory_use(struct memory_use *use);

/* NAN if the capture has no device memory. */
double peak_bytes(const struct memory_use *use);

static inline bool has_growth(const struct memory_use *use) {
    return use->peak.allocated_bytes && use->growth_frames.first < use->growth_frames.last;
}

/* Whether an event is a sample of a counter of memory. */
bool is_memory_sample(const gpulap_event *event);

#endif
