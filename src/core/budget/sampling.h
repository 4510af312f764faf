/* Which scopes of a frame are timed, given the filters and the frame's plan. A recorder decides that without a lock.
 *
 * Scopes get positions as they begin, and a window moves over the positions from frame to frame, so each has the same
 * chance. Neighbours are timed together since that is cheapest. Beside the window, two kinds of scope are timed:
 * - one whose path is important, at random, with a higher chance;
 * - one that is new, or is overdue because the window has missed it for a whole round.
 *
 * Some frames also have a span, to learn what stamps cost. See stamp_cost.h. */
#ifndef GPULAP_CORE_BUDGET_SAMPLING_H
#define GPULAP_CORE_BUDGET_SAMPLING_H

#include "base/compiler.h"
#include "model/category_filter.h"

#include <gpulap/frame.h>

#define GPULAP_SAMPLED_PATHS 4096
#define GPULAP_NO_SAMPLED_PATH GPULAP_SAMPLED_PATHS
#define GPULAP_SAMPLED_CALLS 32768

/* A scope's name under those of the scopes around it in its recorder. A race on one costs a sample at most. */
struct sampled_path {
    _Atomic uint32_t key;        /* 0 if it is free */
    _Atomic uint32_t last_frame; /* the number of the plan under which it last ran */
    _Atomic uint32_t calls;      /* in that frame so far */
    _Atomic uint32_t last_calls; /* in the frame before */
    _Atomic uint32_t position;   /* of its first call, kept for a round so that culled neighbours do not move it */
    _Atomic uint32_t round;      /* that it is kept for */
    _Atomic uint32_t last_swept; /* `swept` at its last sample */
    _Atomic float importance;
};

struct sampled_paths {
    struct sampled_path items[GPULAP_SAMPLED_PATHS];
    /* By a hash of a path and the index of a call: when that was last sampled, in parts of a round. */
    _Atomic uint8_t calls_sampled_at[GPULAP_SAMPLED_CALLS];
};

/* What the recorders of one frame count together. */
struct sampling_counters {
    _Atomic uint32_t next_position;
    _Atomic uint32_t overdue_samples;
    _Atomic uint32_t span_left;   /* scopes of a span that a recorder has left to the next */
    _Atomic uint32_t span_length; /* 0 until the span has ended */
    _Atomic uint64_t span_start;  /* 0 until it has begun */
};

/* What one recorder counts by itself. */
struct sampling_counts {
    uint32_t positions;  /* that it took, used or not */
    uint32_t candidates; /* scopes that could have been sampled */
    uint32_t paths;      /* that it had the frame's first call of */
    uint32_t samples;    /* and those that were */
    float boosted;       /* how many of them importance was expected to add */
};

struct filters {
    uint32_t levels; /* 0 for no limit */
    struct category_filter categories;
};

/* Neighbouring scopes with a stamp before and after them. The first of a pair lies in the window, and the second, a
 * frame or two later, begins at the same call of the same path. */
struct span_plan {
    uint32_t length;   /* 0 if the frame has none */
    uint32_t position; /* the first begins here or soon after */
    uint64_t start;    /* 0 for the first; for the second, the path's key and the index of the call */
    uint16_t pair;
};

/* Now and then a frame measures one of the profiler's own commands. */
enum probe {
    PROBE_STAMP,   /* one more stamp, directly before another */
    PROBE_RESOLVE, /* a stamp on each side of a resolve */
    PROBE_NONE
};

/* How one frame is timed. */
struct plan {
    uint8_t probe;
    uint32_t idle_gap_ns; /* two stamps no further apart have no work between them; 0 until a budget is set */
    bool is_selective;    /* if not, every scope is timed and the rest is unused */
    bool is_sampled;      /* if not, only the filters are used */
    uint32_t number;
    uint32_t positions; /* in a round */
    uint32_t round;     /* of the window's first position */
    uint32_t first;
    uint32_t width;
    float chance;             /* of a position in the window, which may be empty in this frame */
    float rate;               /* the window's mean width */
    float boost;              /* a path's chance is this times its importance */
    float timed_batches;      /* on each queue, of those that may sit out; see batch_sampling.h */
    uint32_t swept;           /* positions that the window has passed over, ever */
    uint32_t max_new_samples; /* overdue ones count too */
    uint32_t max_overdue_samples;
    struct span_plan span;
    struct sampling_counters *counters;
    struct sampled_paths *paths;
    struct filters filters;
};

/* A recorder's part. */
struct sampler {
    struct plan plan;
    uint32_t position;
    uint32_t position_end;
    uint32_t shift; /* from the last position that it took to the one that was kept for that scope */
    bool is_in_span;
    uint32_t span_left; /* scopes */
    uint32_t path_keys[GPULAP_MAX_DEPTH];
};

enum span_edge {
    SPAN_BEGIN,
    SPAN_END,
    SPAN_NO_EDGE
};

struct decision {
    uint8_t status;  /* TIMED, SAT_OUT or FILTERED */
    uint8_t edge;    /* an enum span_edge, whose stamp goes before the scope */
    bool is_sample;  /* it could have sat out */
    uint16_t chance; /* see gpulap_scope */
    uint16_t path;   /* an index in the plan's paths */
};

void gpulap_sampler_start(struct sampler *sampler, const struct plan *plan);

static inline void gpulap_sampler_begin(struct sampler *sampler, const struct plan *plan) {
    sampler->plan.is_selective = sampler->is_in_span = false;
    if (plan->is_selective)
        gpulap_sampler_start(sampler, plan);
}

/* For a scope that begins at `level` under a selective plan. */
struct decision gpulap_sampler_decide(struct sampler *sampler, struct sampling_counts *counts, const gpulap_site *site,
                                      const char *name, uint32_t level);

/* At the end of a recorder that is in a span: whether the span ends here. If it is still short, the next goes on. */
bool gpulap_sampler_leave_span(struct sampler *sampler);

/* See gpulap_scope. */
static inline uint16_t gpulap_encode_chance(double chance) {
    return chance < 1 ? (uint16_t)GPULAP_MAX(chance * GPULAP_CHANCE_SCALE, 1) : 0;
}

/* From 0 up to 1, and the same for the same numbers. */
double gpulap_sampling_random(uint32_t a, uint32_t b);

/* The same, but for neighbouring numbers the results spread evenly, and keep in step with no period of the program. */
double gpulap_sampling_phase(uint32_t number);

#endif
