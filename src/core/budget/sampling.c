/* Decides whether a scope is timed. */
#include "core/budget/sampling.h"

#include "base/hash.h"

#include <string.h>

#define MAX_POSITIONS_AT_ONCE 16
#define PATH_PROBES 4
#define MIN_SPAN_SCOPES 3

/* A path that has not been sampled for this many rounds gives up its place. */
#define FORGOTTEN_ROUNDS 16

#define LOAD_RELAXED(place) atomic_load_explicit(place, memory_order_relaxed)
#define STORE_RELAXED(place, value) atomic_store_explicit(place, value, memory_order_relaxed)

double gpulap_sampling_random(uint32_t a, uint32_t b) {
    return (double)(gpulap_hash_number(gpulap_hash_number((uint64_t)a << 32 | b)) >> 11) * 0x1p-53;
}

void gpulap_sampler_start(struct sampler *sampler, const struct plan *plan) {
    sampler->plan = *plan;
    sampler->position = sampler->position_end = 0;
    if (plan->is_sampled && plan->span.length && LOAD_RELAXED(&plan->counters->span_left)) {
        sampler->span_left = atomic_exchange(&plan->counters->span_left, 0);
        sampler->is_in_span = sampler->span_left != 0;
    }
}

bool gpulap_sampler_leave_span(struct sampler *sampler) {
    const bool ends = sampler->plan.span.length - sampler->span_left >= MIN_SPAN_SCOPES || !sampler->span_left;
    if (!ends)
        atomic_store(&sampler->plan.counters->span_left, sampler->span_left);
    sampler->is_in_span = false;
    return ends;
}

static enum span_edge follow_span(struct sampler *sampler, uint32_t key) {
    const struct span_plan *span = &sampler->plan.span;
    if (sampler->is_in_span) {
        sampler->is_in_span = sampler->span_left-- != 0;
        return sampler->is_in_span ? SPAN_NO_EDGE : SPAN_END;
    }
    _Atomic uint32_t *calls = &sampler->plan.counters->span_calls;
    if (!span->length || key != span->key || LOAD_RELAXED(calls) > span->call ||
        atomic_fetch_add(calls, 1) != span->call)
        return SPAN_NO_EDGE;
    sampler->is_in_span = true;
    sampler->span_left = span->length - 1;
    return SPAN_BEGIN;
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

/* Null if there is no room. */
static struct sampled_path *find_sampled_path(const struct plan *plan, uint32_t key, uint32_t position, bool *is_new) {
    struct sampled_path *vacant = NULL;
    for (uint32_t probe = 0; probe < PATH_PROBES; probe++) {
        struct sampled_path *path = &plan->paths[(key + probe) % GPULAP_SAMPLED_PATHS];
        const uint32_t seen = LOAD_RELAXED(&path->key);
        if (seen == key)
            return path;
        if (!vacant && (!seen || (int32_t)(plan->swept - LOAD_RELAXED(&path->last_swept)) / FORGOTTEN_ROUNDS >
                                     (int32_t)plan->positions))
            vacant = path;
    }
    if (vacant) {
        STORE_RELAXED(&vacant->key, key);
        STORE_RELAXED(&vacant->position, position);
        STORE_RELAXED(&vacant->last_swept, plan->swept);
        STORE_RELAXED(&vacant->importance, 0);
        *is_new = true;
    }
    return vacant;
}

/* Sets the chance that it had. In a frame with more scopes than recent ones, the chance of the further ones falls so
 * quickly that together they cost no more than the window. */
static bool is_in_window(const struct plan *plan, uint32_t position, double *chance) {
    *chance = plan->chance;
    if (position < plan->positions)
        return (position >= plan->first ? 0 : plan->positions) + position - plan->first < plan->width;
    const double nearness = (double)plan->positions / position;
    *chance *= nearness * nearness;
    return gpulap_sampling_random(~plan->number, position) < *chance;
}

static bool take_overdue_sample(const struct plan *plan, const struct sampled_path *path, bool is_new) {
    const int32_t waited = (int32_t)(plan->swept - LOAD_RELAXED(&path->last_swept));
    _Atomic uint32_t *taken = &plan->counters->overdue_samples;
    const uint32_t most = is_new ? plan->max_new_samples : plan->max_overdue_samples;
    return (is_new || waited > (int32_t)(plan->positions + plan->width)) && LOAD_RELAXED(taken) < most &&
           atomic_fetch_add_explicit(taken, 1, memory_order_relaxed) < most;
}

/* Returns the chance that it had if it is timed, and 0 if not. */
static double draw_sample(struct sampler *sampler, struct sampling_counts *counts, uint32_t key, uint16_t *path_index) {
    const struct plan *plan = &sampler->plan;
    const uint32_t position = take_position(sampler, counts);
    bool is_new = false;
    struct sampled_path *path = find_sampled_path(plan, key, position, &is_new);
    const bool is_first_call = path && LOAD_RELAXED(&path->last_frame) != plan->number;
    if (is_first_call)
        STORE_RELAXED(&path->last_frame, plan->number);
    const uint32_t kept_position = is_first_call ? LOAD_RELAXED(&path->position) : position;

    double chance;
    bool is_timed = is_in_window(plan, kept_position < plan->positions ? kept_position : position, &chance);
    /* Where the window is narrow it may run through the span, which only makes the two frames differ less. */
    if (sampler->is_in_span && !plan->span.is_timed && (!is_timed || chance > 0.25))
        return 0;
    const double boosted_chance = path ? GPULAP_MIN(plan->boost * LOAD_RELAXED(&path->importance), 1) : 0;
    if (boosted_chance > chance) {
        const bool is_boosted =
            !is_timed && gpulap_sampling_random(plan->number, position) * (1 - chance) < boosted_chance - chance;
        counts->boosted += is_boosted;
        is_timed |= is_boosted;
        chance = boosted_chance;
    }
    if (!is_timed && !sampler->is_in_span && !(path && take_overdue_sample(plan, path, is_new)))
        return 0;
    if (path)
        STORE_RELAXED(&path->last_swept, plan->swept);
    if (path && is_first_call)
        STORE_RELAXED(&path->position, position);
    *path_index = path ? (uint16_t)(path - plan->paths) : GPULAP_NO_SAMPLED_PATH;
    return is_timed && !(sampler->is_in_span && plan->span.is_timed) ? chance : 1;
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

    decision.edge = (uint8_t)follow_span(sampler, sampler->path_keys[level]);
    const double chance = draw_sample(sampler, counts, sampler->path_keys[level], &decision.path);
    decision.is_sample = chance > 0;
    decision.status = decision.is_sample ? GPULAP_STATUS_TIMED : GPULAP_STATUS_SAT_OUT;
    decision.chance = gpulap_encode_chance(chance);
    counts->samples += decision.is_sample;
    return decision;
}
