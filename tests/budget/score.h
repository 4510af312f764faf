/* Holds the frames that a profiler delivers under a budget, and their statistics, against the frames' plans. */
#ifndef TESTS_BUDGET_SCORE_H
#define TESTS_BUDGET_SCORE_H

#include "budget/workload.h"

#include <gpulap/stats.h>

/* A scope's time includes what its own timestamps cost, and those of the timed scopes in it. So the truth is a range:
 * from its work alone, to that and the timestamps. */
struct score_options {
    const struct workload *workload;
    struct workload_size size;
    uint64_t seed;
    bool has_layer_scopes; /* one for each submit and render pass */
    double stamp_ns;       /* the most that one costs */
};

/* Errors are ratios. The large paths are those with more than 1% of all the work. */
struct score {
    uint32_t frame_count;
    bool left_scopes_out;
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

struct scorer *scorer_create(const struct score_options *options);

/* For gpulap_sink.frame. It must be given every frame, in order. */
void scorer_add_frame(void *scorer, const gpulap_frame *frame);

/* Frees the scorer. */
struct score scorer_finish(struct scorer *scorer);

#endif
