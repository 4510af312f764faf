/* Plans each frame: how many scopes the GPU budget can pay for, and which. All of it is under the ring's lock. */
#ifndef GPULAP_CORE_BUDGET_H
#define GPULAP_CORE_BUDGET_H

#include "core/stamp_cost.h"
#include "core/turns.h"

/* Now and then a frame measures one of the profiler's own commands. */
enum probe {
    PROBE_STAMP,   /* one more stamp, directly before another */
    PROBE_RESOLVE, /* a stamp on each side of a resolve */
    PROBE_NONE
};

struct budget {
    double share; /* of a frame's time; 0 for no budget */
    struct filters filters;
    struct plan latest;
    struct recent probes_ns[PROBE_NONE];
    double probe_ns[PROBE_NONE]; /* their medians */
    struct rotation *rotation;   /* null until a budget is first set */
};

/* Must succeed before `share` is set. */
gpulap_result gpulap_budget_prepare(struct host *host, struct budget *budget);

/* Plans a new frame. While `full_timing_frames` is not zero it counts down, and every scope is timed. */
struct plan gpulap_budget_plan(struct budget *budget, _Atomic uint32_t *full_timing_frames);

/* For a recording that belongs to no frame. One that may run many times cannot take turns. */
struct plan gpulap_budget_reusable_plan(const struct budget *budget, bool runs_once);

static inline enum probe gpulap_budget_probe_of(gpulap_frame_id id) {
    return id % 16 == 8 ? PROBE_STAMP : id % 32 == 12 ? PROBE_RESOLVE : PROBE_NONE;
}

/* Learns from a retired frame, and fills in its estimate of the time that was added. */
void gpulap_budget_learn(struct budget *budget, struct host *host, const struct plan *plan, const struct tally *tally,
                         const int64_t probes_ns[PROBE_NONE], gpulap_frame *frame);

void gpulap_budget_free(struct host *host, struct budget *budget);

#endif
