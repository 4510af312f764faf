/* The statistics, as the code that feeds them and the code that reads them share them. */
#ifndef GPULAP_STATS_STATS_H
#define GPULAP_STATS_STATS_H

#include "os/thread.h"
#include "stats/paths.h"
#include "stats/sampled_frame.h"
#include "stats/totals.h"

/* The latest frames, or the latest side work. It has `window_frames` slots. */
struct stats_ring {
    struct stats_frame **slots;
    uint64_t added, removed;
};

struct gpulap_stats {
    struct host host;
    _Atomic uint32_t references; /* its owner, and each profiler that it is attached to */
    uint32_t window_frames;      /* 0 for all frames */

    struct mutex mutex; /* guards the rest */
    struct stats_ring frames, side_work;
    struct path_tree tree;
    uint32_t first_path; /* of the latest frame */
    char *queue_names[GPULAP_MAX_QUEUES];
    struct stats_frame *spare;
    GPULAP_ARRAY(uint32_t) scope_paths;
    struct frame_estimator estimator;
    gpulap_frame_paths latest;
    struct stats_totals totals;  /* of all frames, if there is no window */
    struct stats_frame *slots[]; /* of both rings */
};

void gpulap_stats_frame_release(struct host *host, struct stats_frame *frame);

#endif
