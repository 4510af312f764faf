/* Whose turn it is: which scopes of a frame are timed, given the filters and the budget.
 *
 * Scopes are numbered as they begin, and a window moves over the numbers from frame to frame. Neighbours are timed
 * together since that is cheapest: they can share stamps, and the GPU drains once. A path that the window has missed
 * for a whole round, such as a pass that runs every tenth frame, is timed out of turn. */
#ifndef GPULAP_CORE_TURNS_H
#define GPULAP_CORE_TURNS_H

#include "core/recording.h"

#include <gpulap/budget.h>

#define GPULAP_TURN_HISTORY 4096

/* What the recorders of one frame count together. */
struct turn_counters {
    _Atomic uint32_t next_position;
    _Atomic uint32_t out_of_turn;
};

struct filters {
    uint32_t levels; /* 0 for no limit */
    uint32_t category_count;
    uint64_t categories[GPULAP_MAX_FILTERED_CATEGORIES]; /* hashes of those that are off */
};

/* How one frame is timed. */
struct plan {
    bool is_selective; /* if not, every scope is timed and the rest is unused */
    bool takes_turns;
    uint32_t positions; /* in a round */
    uint32_t first;     /* of the window */
    uint32_t width;
    uint32_t swept; /* positions that the window has passed over, ever */
    uint32_t max_out_of_turn;
    struct turn_counters *counters;
    _Atomic uint64_t *history; /* for each path: its key, above the value of `swept` at its last turn */
    struct filters filters;
};

/* A recorder's part. */
struct turns {
    struct plan plan;
    uint32_t position;
    uint32_t position_end;
    uint32_t path_keys[GPULAP_MAX_DEPTH];
};

static inline void gpulap_turns_begin(struct turns *turns, const struct plan *plan) {
    turns->plan.is_selective = plan->is_selective;
    if (plan->is_selective)
        turns->plan = *plan;
    turns->position = turns->position_end = 0;
}

uint64_t gpulap_category_key(const char *category);

/* TIMED, SAT_OUT or FILTERED, for a scope that begins at `level` under a selective plan. */
gpulap_status gpulap_turns_admit(struct turns *turns, struct tally *tally, const gpulap_site *site, const char *name,
                                 uint32_t level);

#endif
