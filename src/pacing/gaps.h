/* What the queues did in a stretch of time: when they were busy, and the cause of each gap. */
#ifndef GPULAP_PACING_GAPS_H
#define GPULAP_PACING_GAPS_H

#include "pacing/gpu_timeline.h"

struct gap_time {
    struct gap_reason reason;
    double time_ns;
};

typedef GPULAP_ARRAY(struct gap_time) gap_times;
typedef GPULAP_ARRAY(gpulap_interval) interval_array;

/* Zero is empty, and the arrays serve one stretch after another. */
struct gpu_stretch {
    interval_array busy;     /* any queue; in order, and apart */
    interval_array occupied; /* the same, or it was starting work, as while another process has the GPU */
    interval_array display;  /* any queue waited for it; likewise */
    interval_array ends;     /* the moments at which work ended, in order */
    double queue_busy_ns[GPULAP_MAX_QUEUES];
    bool has_hidden_gaps;

    /* If it is set, it gets each gap by itself. */
    void (*on_gap)(void *user, gpulap_interval time, struct gap_reason reason);
    void *user;
};

/* Describes a stretch, and forgets the work that ended before it. All that was submitted by its end has been added. */
void gpulap_take_gpu_stretch(struct gpu_timeline *timeline, gpulap_interval time, struct gpu_stretch *stretch,
                             gap_times *gaps);

/* Adds to the time of a reason. Once there are many, a new one goes without its semaphore's name. */
void gpulap_add_gap_time(struct host *host, gap_times *gaps, struct gap_time gap);

/* Fills in all but the times. */
void gpulap_describe_gap(const struct gpu_timeline *timeline, struct gap_reason reason, gpulap_gap *gap);

void gpulap_gpu_stretch_free(struct host *host, struct gpu_stretch *stretch);

#endif
