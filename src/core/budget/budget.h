/* Plans each frame: how many scopes the GPU budget can pay for, and which. Any thread may call these. */
#ifndef GPULAP_CORE_BUDGET_BUDGET_H
#define GPULAP_CORE_BUDGET_BUDGET_H

#include "core/budget/schedule.h"
#include "os/thread.h"

struct budget {
    struct host *host;
    _Atomic uint32_t *full_timing_frames; /* while this counts down to zero, every scope is timed */
    _Atomic bool may_be_selective;        /* if not, planning needs no lock */
    _Atomic bool is_first_frame;          /* the latest plan is frame 1's, and not for full timing */
    _Atomic uint32_t idle_gap_ns;         /* for the plans */

    struct mutex lock; /* guards the rest */
    double share;      /* of a frame's time; 0 for no budget */
    struct filters filters;
    struct plan latest;
    struct stamp_cost stamp_cost;
    struct recent resolve_probes_ns;
    double resolve_probe_ns;   /* their median */
    struct schedule *schedule; /* null until a budget is first set */
};

void gpulap_budget_init(struct budget *budget, struct host *host, _Atomic uint32_t *full_timing_frames);
void gpulap_budget_free(struct budget *budget);

gpulap_result gpulap_budget_set_share(struct budget *budget, double share);
void gpulap_budget_set_levels(struct budget *budget, uint32_t levels);

/* False if too many categories are off already. */
bool gpulap_budget_set_category(struct budget *budget, const char *category, bool on);

/* Whether a budget or a filter is set, or was a frame ago. */
static inline bool gpulap_budget_is_in_use(const struct budget *budget) {
    return atomic_load(&budget->may_be_selective);
}

void gpulap_budget_plan_frame(struct budget *budget, gpulap_frame_id id, struct plan *plan);

/* For side work and reusable buffers. Only a buffer that runs once can be sampled, as part of the latest frame. */
void gpulap_budget_plan_outside_frame(struct budget *budget, bool runs_once, struct plan *plan);

/* Learns from a retired frame, and fills in its estimate of the time that was added. */
void gpulap_budget_learn(struct budget *budget, const struct plan *plan, const struct frame_measurements *measured,
                         gpulap_frame *frame);

#endif
