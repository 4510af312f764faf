/* Running totals of times: a distribution in constant memory, and the sums of each path over many frames. */
#ifndef GPULAP_STATS_TOTALS_H
#define GPULAP_STATS_TOTALS_H

#include "base/array.h"
#include "stats/sample_sums.h"

#include <gpulap/stats.h>

/* The nearest time that an int64_t holds and that is not negative. */
int64_t gpulap_round_ns(double time_ns);

/* A histogram whose buckets are at most 1/128 of their value wide. It spans only the octaves that it has seen.
 * Zero is empty. */
struct distribution {
    uint64_t count;
    double sum_ns;
    int64_t last_ns;
    int64_t min_ns;
    int64_t max_ns;
    uint32_t *buckets;
    uint32_t first_bucket;
    uint32_t bucket_count;
    int64_t extra_weight; /* what the buckets hold beyond `count`, since a sample stands for any number of times */
};

/* Leaves out a time that is unknown, or for which there is no memory. */
void gpulap_distribution_add(struct host *host, struct distribution *distribution, int64_t time_ns);
void gpulap_distribution_merge(struct host *host, struct distribution *distribution, const struct distribution *other);
gpulap_timing gpulap_distribution_timing(const struct distribution *distribution);

/* The mean of the longest times, which make up `share` of them or are one. It is not empty, and has no weights. */
double gpulap_distribution_top_mean_ns(const struct distribution *distribution, double share);

/* The shortest time in a bucket. The one that `buckets[i]` counts is `first_bucket + i`. */
double gpulap_bucket_floor_ns(uint32_t bucket);

/* One path over many frames. Zero is empty. */
struct path_totals {
    struct distribution time; /* of frames with every call timed. Its sum leaves out those in its sample_sums. */
    double self_sum_ns;
    uint64_t self_count;
    uint64_t frames_run, side_work_runs;
    uint64_t untracked_children;
    uint64_t calls[GPULAP_STATUS_COUNT];
};

/* One frame as the times of its paths. It does not change while it is shared, so a reader needs no lock for it. */
struct stats_frame {
    _Atomic uint32_t references;
    int64_t duration_ns;
    uint32_t untracked_scopes;
    bool is_side_work;
    uint64_t frames_before; /* that were added before it */
    GPULAP_ARRAY(gpulap_path_time) times;
    GPULAP_ARRAY(struct path_sample) samples; /* one for each of `times`, or none if no scope was sampled */
};

/* The sum of any number of frames. Zero is empty. */
struct stats_totals {
    bool omits_percentiles; /* of paths */
    uint64_t frame_count, side_work_count;
    uint64_t untracked_scopes;
    struct distribution frame;
    double side_work_ns;
    GPULAP_ARRAY(struct path_totals) paths;
    GPULAP_ARRAY(struct sample_sums) samples; /* by path, as far as any was sampled */
};

/* The frame's paths are less than `path_count`. False, with nothing added, if memory ran out. */
bool gpulap_totals_add(struct host *host, struct stats_totals *totals, const struct stats_frame *frame,
                       size_t path_count);
void gpulap_totals_free(struct host *host, struct stats_totals *totals);

#endif
