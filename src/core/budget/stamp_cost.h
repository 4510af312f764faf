/* Learns what a timestamp costs on this device, in this workload.
 *
 * Under a budget, frames picked at random are baselines, in which no scope is sampled. Each is compared with the frames
 * two before and two after it, which cancels drift and passes that alternate. The cost is the slope of the difference
 * in time over the difference in stamps, with hitches clipped. */
#ifndef GPULAP_CORE_BUDGET_STAMP_COST_H
#define GPULAP_CORE_BUDGET_STAMP_COST_H

#include "base/recent.h"

#include <stdbool.h>
#include <stdint.h>

#define GPULAP_MAX_COMPARISONS 1024

struct frame_cost {
    double duration_ns;
    uint32_t stamps;
    bool is_baseline;
};

struct frame_difference {
    float more_stamps;
    float more_ns;
};

struct cost_estimate {
    double ns;
    double error_ns; /* the standard error */
};

struct stamp_cost {
    struct cost_estimate stamp;
    uint32_t comparison_count; /* ever */
    uint32_t current_count;    /* those since the cost last rose */
    uint32_t frame_count;
    struct frame_cost frames[2];
    struct recent residuals_ns; /* how far frames differ by more than their stamps explain */
    struct frame_difference comparisons[GPULAP_MAX_COMPARISONS];
};

/* `budget_ns` is the smallest change in a frame's time that matters. */
void gpulap_stamp_cost_add(struct stamp_cost *cost, struct frame_cost frame, double budget_ns);

#endif
