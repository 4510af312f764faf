/* Which scopes of a frame are timed, given the filters and the budget.
 *
 * Scopes get positions as they begin, and a window moves over the positions from frame to frame. Neighbours are timed
 * together since that is cheapest: they can share stamps, and the GPU drains once. A path that the window has missed
 * for a whole round, such as a pass that runs every tenth frame, is overdue and is sampled outside it. */
#ifndef GPULAP_CORE_BUDGET_SAMPLING_H
#define GPULAP_CORE_BUDGET_SAMPLING_H

#include "model/category_filter.h"

#include <gpulap/frame.h>

#define GPULAP_SAMPLING_HISTORY 4096

/* What the recorders of one frame count together. */
struct sampling_counters {
    _Atomic uint32_t next_position;
    _Atomic uint32_t overdue_samples;
};

/* What one recorder counts by itself. */
struct sampling_counts {
    uint32_t positions;  /* that it took, used or not */
    uint32_t candidates; /* scopes that could have been sampled */
    uint32_t samples;    /* and those that were */
};

struct filters {
    uint32_t levels; /* 0 for no limit */
    struct category_filter categories;
};

/* How one frame is timed. */
struct plan {
    bool is_selective;  /* if not, every scope is timed and the rest is unused */
    bool is_sampled;    /* if not, only the filters are used */
    uint32_t positions; /* in a round */
    uint32_t first;     /* of the window */
    uint32_t width;
    uint32_t swept; /* positions that the window has passed over, ever */
    uint32_t max_overdue_samples;
    struct sampling_counters *counters;
    _Atomic uint64_t *history; /* for each path: its key, above the value of `swept` at its last sample */
    struct filters filters;
};

/* A recorder's part. */
struct sampler {
    struct plan plan;
    uint32_t position;
    uint32_t position_end;
    uint32_t path_keys[GPULAP_MAX_DEPTH];
};

static inline void gpulap_sampler_begin(struct sampler *sampler, const struct plan *plan) {
    sampler->plan.is_selective = plan->is_selective;
    if (plan->is_selective)
        sampler->plan = *plan;
    sampler->position = sampler->position_end = 0;
}

/* TIMED, SAT_OUT or FILTERED, for a scope that begins at `level` under a selective plan. */
gpulap_status gpulap_sampler_decide(struct sampler *sampler, struct sampling_counts *counts, const gpulap_site *site,
                                    const char *name, uint32_t level);

#endif
