/* Learns what timestamps cost on this device, in this workload.
 *
 * A stamp costs the gap between two with nothing between them, which a probe measures. One that follows
 * work may cost more: the GPU drains, and that work no longer overlaps the next. That shows only by comparison. So a
 * span of a few scopes has stamps inside it in one frame and none in the next, and its two lengths are compared. The
 * stamps are a large part of so short a span, and the noise of the rest of the frame stays out of it. */
#ifndef GPULAP_CORE_BUDGET_STAMP_COST_H
#define GPULAP_CORE_BUDGET_STAMP_COST_H

#include "base/recent.h"

#include <stdbool.h>

#define GPULAP_MIN_COMPARISONS 5
#define GPULAP_MAX_COMPARISONS 1024

struct stamp_counts {
    uint32_t stamps;
    uint32_t drains; /* those that follow work */
};

/* A span as one frame measured it. */
struct span_sample {
    int64_t duration_ns; /* GPULAP_UNKNOWN if the frame had none */
    struct stamp_counts inside;
    uint32_t scopes;
    uint16_t pair;
};

/* How much longer a span was with more stamps, less what the probe explains: as measured, and scaled to the pace of
 * each frame. Which has less noise depends on whether a slow frame is slow throughout. */
struct span_difference {
    float more_drains;
    float more_ns[2];
};

struct cost_estimate {
    double ns;
    double error_ns; /* the standard error */
};

/* Zero knows nothing. */
struct stamp_cost {
    struct recent probes_ns;
    double stamp_ns;            /* their median */
    struct cost_estimate drain; /* what a stamp that follows work costs beyond that */
    uint32_t comparison_count;  /* ever */
    uint32_t current_count;     /* those since the cost last changed */
    struct span_difference comparisons[GPULAP_MAX_COMPARISONS];
};

void gpulap_stamp_cost_add_probe(struct stamp_cost *cost, int64_t gap_ns);

/* The first of `spans` has the fewer stamps. `paces` are the two frames' times for each scope. */
void gpulap_stamp_cost_compare(struct stamp_cost *cost, const struct span_sample spans[2], const double paces[2]);

/* Whether comparisons have shown what a drain costs, be it nothing. */
bool gpulap_knows_drain_cost(const struct stamp_cost *cost);

/* Whether more of them would make the estimate notably better. */
bool gpulap_needs_comparisons(const struct stamp_cost *cost);

/* The best estimate, which is a lower bound until the cost of a drain is known. */
double gpulap_likely_cost_ns(const struct stamp_cost *cost, struct stamp_counts counts);

/* What to allow for. */
double gpulap_safe_cost_ns(const struct stamp_cost *cost, struct stamp_counts counts);

#endif
