/* A run, which is one capture, as a comparison needs it: each path's time from frame to frame, gathered in one
 * pass and in bounded memory. */
#ifndef GPULAP_ANALYSIS_RUN_TIMES_H
#define GPULAP_ANALYSIS_RUN_TIMES_H

#include "analysis/common/frame_range.h"
#include "analysis/comparison/curve.h"
#include "analysis/paths.h"
#include "base/map.h"

#define WHOLE_FRAME 0    /* in place of a path's key */
#define MAX_BUCKETS 2048 /* of one path. In a longer run, neighbouring frames share a bucket. */

struct bucket {
    double sum_ns;
    float slowest_ns;
    uint32_t offset;        /* of its slowest frame, from the run's first id */
    uint32_t timed, frames; /* frames in which the path was timed, and all that have it */
};

struct path_times {
    struct bucket latest; /* not yet in `buckets`, so that most frames touch no other memory */
    GPULAP_ARRAY(struct bucket) buckets;
    uint64_t samples;        /* frames in which it was timed */
    uint64_t untimed_frames; /* in which it has no time, for another reason than the budget */
    double recent_calls;     /* in a frame, since one first sat out */
    uint32_t recent_frames;
    double frames_ns; /* the GPU time of the frames that have it */
};

struct run_times {
    struct host *host;
    struct frame_range range;
    gpulap_stats *stats; /* only while it is read */
    GPULAP_ARRAY(struct path_times) paths;
    struct path_times whole_frame;
    unsigned shift;      /* a bucket spans 1 << shift ids */
    size_t bucket_count; /* of all paths */
    struct frame_range ids;
    gpulap_frame_id latest_id;               /* whether it is in the range or not */
    uint64_t frames_lost;                    /* by the capture's events */
    uint64_t passed_over, passed_over_since; /* for their tags: frames among its own, and after its last */
    bool has_budget;                         /* scopes sat out */
    bool starts_late;                        /* the range leaves out the capture's first frames */

    /* From finish_run. */
    const gpulap_summary *summary;
    uint64_t *keys;          /* by path; the same path has the same key in every run */
    struct map indices;      /* by key */
    uint64_t missing_frames; /* lost or not timed */
    double length;           /* in frames, missing ones too */
};

struct run_times *begin_run(struct host *host, struct frame_range range);
void add_run_frame(struct run_times *run, const gpulap_frame *frame);
void pass_over_frame(struct run_times *run, const gpulap_frame *frame); /* in the range, and not missing */
void add_run_event(struct run_times *run, const gpulap_event *event);
void finish_run(struct run_times *run);
void free_run(struct run_times *run);

/* Null if the run has no such path, or it never ran there. */
const gpulap_path *find_run_path(const struct run_times *run, uint64_t key);

/* For these two the key is WHOLE_FRAME, or of a path that find_run_path finds. */
const struct path_times *times_of(const struct run_times *run, uint64_t key);
struct curve make_curve(const struct run_times *run, uint64_t key);

#endif
