/* The two sides of a group, compared by how its captures differ, or by the neighbouring stretches of each. */
#ifndef GPULAP_ANALYSIS_GROUP_COMPARISON_H
#define GPULAP_ANALYSIS_GROUP_COMPARISON_H

#include "analysis/comparison/rises.h"
#include "analysis/groups/groups.h"

/* Every capture has both sides, so each is compared with itself. */
static inline bool is_paired(const struct group *group) {
    return group->paired_captures == group->sides[0].captures && group->paired_captures == group->sides[1].captures;
}

/* False if the frames of only some captures are submits. */
static inline bool has_like_frames(const struct group *group) {
    const size_t jobs = group->sides[0].compute_jobs + group->sides[1].compute_jobs;
    return !jobs || jobs == group->sides[0].captures + group->sides[1].captures;
}

/* Whether it has one capture on each side, and too few flips to tell noise by. compare_runs can judge such a pair. */
bool is_pair_of_runs(const struct group *group);

/* Each needs the `threshold` set, fills in the rest but for the runs, and is for free_comparison. The group has
 * captures on both sides, and must outlive the comparison. */
void compare_group_gpu_times(struct host *host, const struct group *group, struct run_comparison *comparison);
void compare_group_frame_times(struct host *host, const struct group *group, struct run_comparison *comparison);

/* The figures are means for one capture. */
struct rise compare_group_stutters(const struct group *group, double limit);
struct rise compare_group_peaks(const struct group *group, double limit_bytes);

#endif
