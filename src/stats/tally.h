/* Running totals of times: a distribution in constant memory, and all that is known of one path. */
#ifndef GPULAP_STATS_TALLY_H
#define GPULAP_STATS_TALLY_H

#include "base/host.h"

#include <gpulap/stats.h>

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
};

/* Leaves out a time that is unknown, or for which there is no memory. */
void gpulap_distribution_add(struct host *host, struct distribution *distribution, int64_t time_ns);
gpulap_timing gpulap_distribution_timing(const struct distribution *distribution);

/* The shortest time in a bucket. The one that `buckets[i]` counts is `first_bucket + i`. */
double gpulap_bucket_floor_ns(uint32_t bucket);

/* Zero is empty. */
struct path_tally {
    struct distribution time;
    double self_sum_ns;
    uint64_t self_count;
    uint64_t frames_run, side_work_runs;
    uint64_t untracked_children;
    uint64_t calls[GPULAP_STATUS_COUNT];
};

/* Adds each time to the tally of its path. Without percentiles, a path takes no memory beyond its tally. */
void gpulap_tallies_add(struct host *host, struct path_tally *tallies, const gpulap_path_time *times, size_t count,
                        bool is_side_work, bool with_percentiles);

#endif
