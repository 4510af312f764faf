/* The statistics, as the code that feeds them and the code that reads them share them. */
#ifndef GPULAP_STATS_STATS_H
#define GPULAP_STATS_STATS_H

#include "os/thread.h"
#include "stats/paths.h"
#include "stats/tally.h"

/* One frame as the times of its paths. It does not change while it is shared, so a reader needs no lock for it. */
struct stats_frame {
    _Atomic uint32_t references;
    int64_t duration_ns;
    uint32_t untracked_scopes;
    bool is_side_work;
    uint64_t frames_before; /* that were added before it */
    GPULAP_ARRAY(gpulap_path_time) times;
};

/* The sum of any number of frames. Zero is empty. */
struct stats_totals {
    bool omits_percentiles; /* of paths */
    uint64_t frame_count, side_work_count;
    uint64_t untracked_scopes;
    struct distribution frame;
    GPULAP_ARRAY(struct path_tally) paths;
};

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
    gpulap_frame_paths latest;
    struct stats_totals totals;  /* of all frames, if there is no window */
    struct stats_frame *slots[]; /* of both rings */
};

void gpulap_stats_frame_release(struct host *host, struct stats_frame *frame);

/* The frame's paths are less than `path_count`. False, with nothing added, if memory ran out. */
bool gpulap_totals_add(struct host *host, struct stats_totals *totals, const struct stats_frame *frame,
                       size_t path_count);
void gpulap_totals_free(struct host *host, struct stats_totals *totals);

#endif
