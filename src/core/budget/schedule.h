/* Plans which scopes each frame samples, and learns from retired frames how many the budget pays for. */
#ifndef GPULAP_CORE_BUDGET_SCHEDULE_H
#define GPULAP_CORE_BUDGET_SCHEDULE_H

#include "base/host.h"
#include "core/budget/sampling.h"
#include "core/budget/stamp_cost.h"

/* A timed scope that could have sat out. */
struct scope_sample {
    uint32_t scope; /* its index in the frame */
    uint32_t path;  /* and its path's in the plan */
};

/* What the budget learns from, beside the frame's tree. */
struct frame_measurements {
    uint32_t resolves;
    struct sampling_counts sampling;
    struct stamp_counts stamps;
    int64_t probes_ns[PROBE_NONE]; /* or GPULAP_UNKNOWN */
    struct span_sample span;
    const struct scope_sample *samples;
    size_t sample_count;
};

/* Null if memory ran out. For gpulap_free. */
struct schedule *gpulap_schedule_create(struct host *host);

/* Fills in what a sampled plan has. `share` is the budget. */
void gpulap_schedule_plan(struct schedule *schedule, const struct stamp_cost *cost, double share, struct plan *plan);

/* `share` is the budget, and `resolves_ns` what the frame's resolves took of it. */
void gpulap_schedule_learn(struct schedule *schedule, struct stamp_cost *cost, double share, double resolves_ns,
                           const struct plan *plan, const struct frame_measurements *measured,
                           const gpulap_frame *frame);

#endif
