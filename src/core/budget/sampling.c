/* Decides, without a lock, whether a scope is timed. */
#include "core/budget/sampling.h"

#include "base/compiler.h"
#include "base/hash.h"

#include <string.h>

#define MAX_POSITIONS_AT_ONCE 16
#define HISTORY_PROBES 4

/* A path that has not been seen for this many rounds gives up its place in the history. */
#define FORGOTTEN_ROUNDS 16

static bool is_filtered(const struct filters *filters, const gpulap_site *site, uint32_t level) {
    return (filters->levels && level >= filters->levels) ||
           gpulap_category_filter_is_off(&filters->categories, site->category);
}

static bool is_in_window(struct sampler *sampler, struct sampling_counts *counts) {
    const struct plan *plan = &sampler->plan;
    if (sampler->position == sampler->position_end) {
        const uint32_t count = GPULAP_MIN(counts->candidates / 8 + 1, MAX_POSITIONS_AT_ONCE);
        sampler->position = atomic_fetch_add_explicit(&plan->counters->next_position, count, memory_order_relaxed);
        sampler->position_end = sampler->position + count;
        counts->positions += count;
    }
    counts->candidates++;
    const uint32_t position = sampler->position++;
    if (position >= plan->positions)
        return position < plan->width;
    return (position >= plan->first ? 0 : plan->positions) + position - plan->first < plan->width;
}

/* The path's entry, which is new if it had none; null if there is no room. Races cost a sample at most. */
static _Atomic uint64_t *find_history(const struct plan *plan, uint32_t key) {
    _Atomic uint64_t *vacant = NULL;
    for (uint32_t probe = 0; probe < HISTORY_PROBES; probe++) {
        _Atomic uint64_t *entry = &plan->history[(key + probe) % GPULAP_SAMPLING_HISTORY];
        const uint64_t seen = atomic_load_explicit(entry, memory_order_relaxed);
        if (seen >> 32 == key)
            return entry;
        if (!vacant && (!seen || (int32_t)(plan->swept - (uint32_t)seen) / FORGOTTEN_ROUNDS > (int32_t)plan->positions))
            vacant = entry;
    }
    if (vacant)
        atomic_store_explicit(vacant, (uint64_t)key << 32 | plan->swept, memory_order_relaxed);
    return vacant;
}

static bool is_overdue(const struct plan *plan, _Atomic uint64_t *entry) {
    const int32_t waited = (int32_t)(plan->swept - (uint32_t)atomic_load_explicit(entry, memory_order_relaxed));
    _Atomic uint32_t *taken = &plan->counters->overdue_samples;
    return waited > (int32_t)(plan->positions + plan->width) &&
           atomic_load_explicit(taken, memory_order_relaxed) < plan->max_overdue_samples &&
           atomic_fetch_add_explicit(taken, 1, memory_order_relaxed) < plan->max_overdue_samples;
}

gpulap_status gpulap_sampler_decide(struct sampler *sampler, struct sampling_counts *counts, const gpulap_site *site,
                                    const char *name, uint32_t level) {
    const struct plan *plan = &sampler->plan;
    if (plan->is_sampled)
        sampler->path_keys[level] =
            (uint32_t)gpulap_hash_bytes(level ? sampler->path_keys[level - 1] : 0, name, strlen(name));
    if (site->flags & GPULAP_SITE_PINNED)
        return GPULAP_STATUS_TIMED;
    if (is_filtered(&plan->filters, site, level))
        return GPULAP_STATUS_FILTERED;
    if (!plan->is_sampled)
        return GPULAP_STATUS_TIMED;

    const uint32_t key = sampler->path_keys[level];
    _Atomic uint64_t *entry = find_history(plan, key);
    if (!is_in_window(sampler, counts) && !(entry && is_overdue(plan, entry)))
        return GPULAP_STATUS_SAT_OUT;
    if (entry)
        atomic_store_explicit(entry, (uint64_t)key << 32 | plan->swept, memory_order_relaxed);
    counts->samples++;
    return GPULAP_STATUS_TIMED;
}
