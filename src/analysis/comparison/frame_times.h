/* A run's frame times and stutters, as the pacing judges them and as a comparison needs them. */
#ifndef GPULAP_ANALYSIS_FRAME_TIMES_H
#define GPULAP_ANALYSIS_FRAME_TIMES_H

#include "analysis/comparison/run_times.h"

#include <gpulap/pacing.h>

struct stutter_counts {
    double bursts; /* stutters in nearly consecutive frames, which one cause may explain, count as one */
    gpulap_frame_id latest;
    double usual_ns; /* the length of the run, had it no hitches */
};

struct frame_times {
    gpulap_pacing *pacing;                /* feed its sink with the capture */
    const gpulap_pacing_summary *summary; /* once it is finished */
    struct run_times *run;                /* has no paths, and the frame time in place of the whole frame's GPU time */
    struct stutter_counts stutters;
    bool has_whole_frames;
};

/* `times` is zero, and must not move. */
void begin_frame_times(struct host *host, struct frame_times *times, struct frame_range range);

/* The run of the same frames' GPU times says which were left out. */
void finish_frame_times(struct frame_times *times, const struct run_times *gpu_run);
void free_frame_times(struct frame_times *times);

#endif
