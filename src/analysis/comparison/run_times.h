/* One capture as a comparison needs it: each path's time from frame to frame, gathered in one pass and in bounded
 * memory. */
#ifndef GPULAP_ANALYSIS_RUN_TIMES_H
#define GPULAP_ANALYSIS_RUN_TIMES_H

#include "analysis/comparison/curve.h"
#include "analysis/frame_range.h"
#include "analysis/paths.h"
#include "base/map.h"

#define WHOLE_FRAME 0    /* in place of a path's key */
#define MAX_BUCKETS 2048 /* of one path. In a longer run, neighbouring frames share a bucket. */

struct bucket {
    double sum_ns;
    float slowest_ns;
    uint32_t offset;      /* of its slowest frame, from the run's first id */
    uint32_t timed, runs; /* frames in which the path was timed, and in which it ran */
};

typedef GPULAP_ARRAY(struct bucket) bucket_list;

struct path_times {
    struct bucket latest; /* not yet in `times`, so that most frames touch no other memory */
    bucket_list times;
    bucket_list frames; /* the durations of the frames that begin with this path */
    uint64_t samples;   /* frames in which it was timed */
    uint32_t group;     /* union-find parent: paths that ever shared a frame are one group */
    bool is_side_work;
};

struct run_times {
    struct host *host;
    struct frame_range range;
    gpulap_stats *stats; /* only while it is read */
    GPULAP_ARRAY(struct path_times) paths;
    bucket_list pathless_frames;
    unsigned shift;      /* a bucket spans 1 << shift ids */
    size_t bucket_count; /* of all paths */
    struct frame_range ids;
    gpulap_frame_id latest_id;         /* whether it is in the range or not */
    uint64_t frames_seen, frames_lost; /* the second is counted from the capture's events */
    bool has_budget;                   /* scopes sat out */

    /* From finish_run. */
    const gpulap_summary *summary;
    uint64_t *keys;     /* by path; the same path has the same key in every run */
    struct map indices; /* by key */
    uint64_t main_key;  /* of a root in the game's frames */
    struct bucket frames[MAX_BUCKETS];
    uint64_t side_frames_before[MAX_BUCKETS];
    uint64_t frame_count;    /* of the game, with a GPU time */
    uint64_t side_frames;    /* frames of their own for work such as uploads */
    uint64_t missing_frames; /* lost or not timed */
    double frame_ns;         /* the mean */
    double length;           /* in frames of the game, missing ones too */
};

struct run_times *begin_run(struct host *host, struct frame_range range);
void add_run_frame(struct run_times *run, const gpulap_frame *frame);
void add_run_event(struct run_times *run, const gpulap_event *event);

/* `like` is the old run, whose choice of the game's frames this one follows, or null for the old run itself. */
void finish_run(struct run_times *run, const struct run_times *like);
void free_run(struct run_times *run);

/* Null if the run has no such path, or it never ran there. */
const gpulap_path *find_run_path(const struct run_times *run, uint64_t key);
bool is_side_work(const struct run_times *run, uint64_t key);

/* For these two the path must have run. */
uint64_t count_run_samples(const struct run_times *run, uint64_t key);
struct curve make_curve(const struct run_times *run, uint64_t key);

#endif
