/* The sum of any number of judged frames, in constant memory. */
#ifndef GPULAP_PACING_PACING_TOTALS_H
#define GPULAP_PACING_PACING_TOTALS_H

#include "pacing/paced_frame.h"
#include "stats/totals.h"

struct known_sum {
    double sum_ns;
    uint64_t count;
};

/* The frames with one bound. */
struct bound_totals {
    struct known_sum duration, cpu, gpu, present, stall;
};

/* The frames whose gaps are known. */
struct gap_totals {
    gap_times times;
    struct known_sum duration;
};

/* Zero is empty. */
struct pacing_totals {
    struct distribution frame_times;
    bool has_whole_frames;
    uint64_t hitch_count, stutter_count;
    struct bound_totals bounds[2][GPULAP_BOUND_COUNT]; /* of other frames, and of stutters */
    struct gap_totals gaps, steady_gaps;               /* the second without stutters */
    uint64_t last_queue_frames[GPULAP_MAX_QUEUES];     /* by the queue on which a frame's last work was submitted */
    gpulap_hitch hitches[GPULAP_MAX_HITCHES];          /* the longest first */
    uint32_t listed_hitch_count;
};

/* Returns the place for the frame's hitch, to be filled in, if it is among the longest so far. Otherwise null. */
gpulap_hitch *gpulap_pacing_totals_add(struct host *host, struct pacing_totals *totals,
                                       const struct paced_frame *frame);

void gpulap_pacing_totals_clear(struct host *host, struct pacing_totals *totals);

/* For gpulap_free_pacing_summary. Null if memory ran out. */
const gpulap_pacing_summary *gpulap_summarise_pacing_totals(struct pacing_totals *totals,
                                                            const struct gpu_timeline *timeline, bool has_waits);

#endif
