/* Decides whether a scope is timed. */
#include "core/budget/sampling.h"

#include "base/hash.h"

#include <string.h>

#define MAX_POSITIONS_AT_ONCE 16
#define PATH_PROBES 4
#define MIN_SPAN_SCOPES 3

/* A wider window would come back to the second span of a pair, so the scopes of that span sit out. */
#define WIDE_WINDOW_CHANCE 0.33

/* A path that has not been sampled for this many rounds gives up its place. */
#define FORGOTTEN_ROUNDS 16

#define ROUND_PARTS 8
#define OVERDUE_CALL_PARTS 12

#define LOAD_RELAXED(place) atomic_load_explicit(place, memory_order_relaxed)
#define STORE_RELAXED(place, value) atomic_store_explicit(place, value, memory_order_relaxed)

double gpulap_sampling_random(uint32_t a, uint32_t b) {
    return (double)(gpulap_hash_number(gpulap_hash_number((uint64_t)a << 32 | b)) >> 11) * 0x1p-53;
}

double gpulap_sampling_phase(uint32_t number) {
    return (double)(uint32_t)(number * UINT32_C(0x9e3779b9)) * 0x1p-32; /* the golden ratio */
}

void gpulap_sampler_start(struct sampler *sampler, const struct plan *plan) {
    sampler->plan = *plan;
    sampler->position = sampler->position_end = sampler->shift = 0;
    if (plan->is_sampled && plan->span.length && LOAD_RELAXED(&plan->counters->span_left)) {
        sampler->span_left = atomic_exchange(&plan->counters->span_left, 0);
        sampler->is_in_span = sampler->span_left != 0;
    }
}

bool gpulap_sampler_leave_span(struct sampler *sampler) {
    const uint32_t length = sampler->plan.span.length - sampler->span_left;
    const bool ends = length >= MIN_SPAN_SCOPES || !sampler->span_left;
    if (ends)
        atomic_store(&sampler->plan.counters->span_length, length);
    else
        atomic_store(&sampler->plan.counters->span_left, sampler->span_left);
    sampler->is_in_span = false;
    return ends;
}

static uint32_t take_position(struct sampler *sampler, struct sampling_counts *counts) {
    if (sampler->position == sampler->position_end) {
        const uint32_t count = GPULAP_MIN(counts->candidates / 8 + 1, MAX_POSITIONS_AT_ONCE);
        sampler->position =
            atomic_fetch_add_explicit(&sampler->plan.counters->next_position, count, memory_order_relaxed);
        sampler->position_end = sampler->position + count;
        counts->positions += count;
    }
    counts->candidates++;
    return sampler->position++;
}

/* A scope that could be sampled. */
struct candidate {
    uint32_t key;
    struct sampled_path *path; /* null if there is no room */
    bool is_new;
    uint32_t call;           /* its index among the path's calls in the frame */
    uint32_t taken_position; /* no other scope of the frame has it */
    uint32_t position;       /* for the window */
};

static struct sampled_path *find_sampled_path(const struct plan *plan, uint32_t key, bool *is_new) {
    struct sampled_path *vacant = NULL;
    for (uint32_t probe = 0; probe < PATH_PROBES; probe++) {
        struct sampled_path *path = &plan->paths->items[(key + probe) % GPULAP_SAMPLED_PATHS];
        const uint32_t seen = LOAD_RELAXED(&path->key);
        if (seen == key)
            return path;
        if (!vacant && (!seen || (int32_t)(plan->swept - LOAD_RELAXED(&path->last_swept)) / FORGOTTEN_ROUNDS >
                                     (int32_t)plan->positions))
            vacant = path;
    }
    if (vacant) {
        STORE_RELAXED(&vacant->key, key);
        STORE_RELAXED(&vacant->round, plan->round - 1);
        STORE_RELAXED(&vacant->last_swept, plan->swept);
        STORE_RELAXED(&vacant->importance, 0);
        *is_new = true;
    }
    return vacant;
}

/* The first call of a path has one position for a whole round, and the scopes after it follow on from there. */
static struct candidate place_candidate(struct sampler *sampler, struct sampling_counts *counts, uint32_t key) {
    const struct plan *plan = &sampler->plan;
    struct candidate scope = {key, .taken_position = take_position(sampler, counts)};
    struct sampled_path *path = scope.path = find_sampled_path(plan, key, &scope.is_new);
    if (path && LOAD_RELAXED(&path->last_frame) == plan->number) {
        scope.call = LOAD_RELAXED(&path->calls);
    } else if (path) {
        counts->paths++;
        STORE_RELAXED(&path->last_frame, plan->number);
        STORE_RELAXED(&path->last_calls, LOAD_RELAXED(&path->calls));
        if (LOAD_RELAXED(&path->round) != plan->round) {
            STORE_RELAXED(&path->round, plan->round);
            STORE_RELAXED(&path->position, scope.taken_position + sampler->shift);
        }
        sampler->shift = LOAD_RELAXED(&path->position) - scope.taken_position;
    }
    if (path)
        STORE_RELAXED(&path->calls, scope.call + 1);
    scope.position = scope.taken_position + sampler->shift;
    scope.position = scope.position < plan->positions ? scope.position : scope.taken_position;
    return scope;
}

static bool is_among_positions(const struct plan *plan, uint32_t position, uint32_t first, uint32_t count) {
    return position < plan->positions && (position >= first ? 0 : plan->positions) + position - first < count;
}

static enum span_edge follow_span(struct sampler *sampler, const struct candidate *scope) {
    const struct plan *plan = &sampler->plan;
    if (sampler->is_in_span && sampler->span_left) {
        sampler->span_left--;
        return SPAN_NO_EDGE;
    }
    if (sampler->is_in_span) {
        gpulap_sampler_leave_span(sampler);
        return SPAN_END;
    }
    const uint64_t start = (uint64_t)scope->key << 32 | scope->call;
    const bool may_begin = plan->span.start
                               ? start == plan->span.start
                               : is_among_positions(plan, scope->position, plan->span.position, plan->span.length / 2);
    if (!may_begin || !scope->path ||
        !atomic_compare_exchange_strong(&plan->counters->span_start, &(uint64_t){0}, start))
        return SPAN_NO_EDGE;
    sampler->is_in_span = true;
    sampler->span_left = plan->span.length - 1;
    return SPAN_BEGIN;
}

/* Sets the chance that it had. In a frame with more scopes than recent ones, the chance of the further ones falls so
 * quickly that together they cost no more than the window. */
static bool is_in_window(const struct plan *plan, uint32_t position, double *chance) {
    *chance = plan->chance;
    if (position < plan->positions)
        return is_among_positions(plan, position, plan->first, plan->width);
    const double nearness = (double)plan->positions / position;
    *chance *= nearness * nearness;
    return gpulap_sampling_random(~plan->number, position) < *chance;
}

static uint8_t round_parts(const struct plan *plan) {
    return (uint8_t)(plan->round * ROUND_PARTS + plan->first * ROUND_PARTS / plan->positions);
}

static _Atomic uint8_t *call_sampled_at(const struct plan *plan, const struct candidate *scope) {
    return &plan->paths->calls_sampled_at[(scope->key + scope->call) % GPULAP_SAMPLED_CALLS];
}

/* A path is overdue after a round, and each of its calls somewhat later. */
static bool take_overdue_sample(const struct plan *plan, const struct candidate *scope) {
    const int32_t waited = (int32_t)(plan->swept - LOAD_RELAXED(&scope->path->last_swept));
    const bool is_overdue =
        waited > (int32_t)(plan->positions + plan->width) ||
        (uint8_t)(round_parts(plan) - LOAD_RELAXED(call_sampled_at(plan, scope))) > OVERDUE_CALL_PARTS;
    _Atomic uint32_t *taken = &plan->counters->overdue_samples;
    const uint32_t most = scope->is_new ? plan->max_new_samples : plan->max_overdue_samples;
    return (scope->is_new || is_overdue) && LOAD_RELAXED(taken) < most &&
           atomic_fetch_add_explicit(taken, 1, memory_order_relaxed) < most;
}

/* Returns the chance that it had if it is timed, and 0 if not. */
static double draw_sample(const struct sampler *sampler, struct sampling_counts *counts,
                          const struct candidate *scope) {
    const struct plan *plan = &sampler->plan;
    if (sampler->is_in_span && plan->span.start && plan->chance > WIDE_WINDOW_CHANCE)
        return 0;
    double chance;
    bool is_timed = is_in_window(plan, scope->position, &chance);
    if (!scope->path)
        return is_timed ? chance : 0;
    const double boosted_chance = GPULAP_MIN(plan->boost * LOAD_RELAXED(&scope->path->importance), 1);
    if (boosted_chance > chance) {
        const double added_chance = boosted_chance - chance;
        counts->boosted += (float)added_chance;
        is_timed |= gpulap_sampling_random(plan->number, scope->taken_position) * (1 - chance) < added_chance;
        chance = boosted_chance;
    }
    if (!is_timed && !take_overdue_sample(plan, scope))
        return 0;
    STORE_RELAXED(&scope->path->last_swept, plan->swept);
    STORE_RELAXED(call_sampled_at(plan, scope), round_parts(plan));
    return is_timed ? chance : 1;
}

struct decision gpulap_sampler_decide(struct sampler *sampler, struct sampling_counts *counts, const gpulap_site *site,
                                      const char *name, uint32_t level) {
    const struct plan *plan = &sampler->plan;
    struct decision decision = {.status = GPULAP_STATUS_TIMED, .edge = SPAN_NO_EDGE};
    if (plan->is_sampled) {
        const uint32_t key = (uint32_t)gpulap_hash_bytes(level ? sampler->path_keys[level - 1] : 0, name, strlen(name));
        sampler->path_keys[level] = key ? key : 1;
    }
    if (site->flags & GPULAP_SITE_PINNED)
        return decision;
    if ((plan->filters.levels && level >= plan->filters.levels) ||
        gpulap_category_filter_is_off(&plan->filters.categories, site->category))
        decision.status = GPULAP_STATUS_FILTERED;
    if (decision.status != GPULAP_STATUS_TIMED || !plan->is_sampled)
        return decision;

    const struct candidate scope = place_candidate(sampler, counts, sampler->path_keys[level]);
    decision.path = scope.path ? (uint16_t)(scope.path - plan->paths->items) : GPULAP_NO_SAMPLED_PATH;
    decision.edge = (uint8_t)follow_span(sampler, &scope);
    const double chance = draw_sample(sampler, counts, &scope);
    decision.is_sample = chance > 0;
    decision.status = decision.is_sample ? GPULAP_STATUS_TIMED : GPULAP_STATUS_SAT_OUT;
    decision.chance = gpulap_encode_chance(chance);
    counts->samples += decision.is_sample;
    return decision;
}
