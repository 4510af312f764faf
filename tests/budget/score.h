/* Holds the frames that a profiler delivers under a budget, and their statistics, against the frames' plans. */
#ifndef TESTS_BUDGET_SCORE_H
#define TESTS_BUDGET_SCORE_H

#include "budget/workload.h"

#include <gpulap/stats.h>

/* A scope's time includes what its own timestamps cost, and those of the timed scopes in it. So the truth is a range:
 * from its work alone, to that and the timestamps. Errors are ratios. The large paths are those with more than 1% of
 * all the work. */
struct score {
    uint32_t frame_count;
    uint32_t wrong_frames; /* their trees are not as planned, or a scope neither was timed nor sat out */
    uint64_t timed_scopes, sat_out_scopes;
    double reported_ns; /* the mean of gpulap_frame.added_ns, where it is known */

    /* The most frames that passed before a path was first timed, and between two times. For one among namesakes,
     * only the frames in which it ran count. */
    uint32_t first_wait, later_wait;

    double mean_error; /* the worst of a large path, from the range of the truth; infinite if it has no mean */
    double work_error; /* the same, from its work alone */
    char worst_path[48];
    uint32_t large_paths;
    uint32_t intervals_held; /* of the large paths: those that reach the range of the truth */
};

/* The layer's scopes are one for each submit and render pass. `stamp_ns` is the most that a timestamp costs. */
struct scorer *scorer_create(bool has_layer_scopes, double stamp_ns);

void scorer_add_frame(struct scorer *scorer, const struct frame_plan *plan, const gpulap_frame *frame);

/* Frees the scorer. */
struct score scorer_finish(struct scorer *scorer);

#endif
