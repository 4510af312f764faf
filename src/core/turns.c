/* Decides, without a lock, whether a scope is timed. */
#include "core/turns.h"

#include "base/map.h"

#define MAX_RUN_POSITIONS 16
#define HISTORY_PROBES 4

/* A path that has not been seen for this many rounds gives up its place in the history. */
#define FORGOTTEN_ROUNDS 16

uint64_t gpulap_category_key(const char *category) {
    return gpulap_hash_bytes(0, category, strlen(category));
}

static bool is_filtered(const struct filters *filters, const gpulap_site *site, uint32_t level) {
    if (filters->levels && level >= filters->levels)
        return true;
    const uint64_t key = filters->category_count ? gpulap_category_key(site->category) : 0;
    for (uint32_t i = 0; i < filters->category_count; i++)
        if (filters->categories[i] == key)
            return true;
    return false;
}

static bool is_in_window(struct turns *turns, struct tally *tally) {
    const struct plan *plan = &turns->plan;
    if (turns->position == turns->position_end) {
        const uint32_t count = GPULAP_MIN(tally->turn_candidates / 8 + 1, MAX_RUN_POSITIONS);
        turns->position = atomic_fetch_add_explicit(&plan->counters->next_position, count, memory_order_relaxed);
        turns->position_end = turns->position + count;
        tally->turn_positions += count;
    }
    tally->turn_candidates++;
    const uint32_t position = turns->position++;
    if (position >= plan->positions)
        return position < plan->width;
    return (position >= plan->first ? 0 : plan->positions) + position - plan->first < plan->width;
}

/* The path's entry, which is new if it had none; null if there is no room. Races cost a turn at most. */
static _Atomic uint64_t *find_history(const struct plan *plan, uint32_t key) {
    _Atomic uint64_t *vacant = NULL;
    for (uint32_t probe = 0; probe < HISTORY_PROBES; probe++) {
        _Atomic uint64_t *entry = &plan->history[(key + probe) % GPULAP_TURN_HISTORY];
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
    _Atomic uint32_t *taken = &plan->counters->out_of_turn;
    return waited > (int32_t)(plan->positions + plan->width) &&
           atomic_load_explicit(taken, memory_order_relaxed) < plan->max_out_of_turn &&
           atomic_fetch_add_explicit(taken, 1, memory_order_relaxed) < plan->max_out_of_turn;
}

gpulap_status gpulap_turns_admit(struct turns *turns, struct tally *tally, const gpulap_site *site, const char *name,
                                 uint32_t level) {
    const struct plan *plan = &turns->plan;
    if (plan->takes_turns)
        turns->path_keys[level] =
            (uint32_t)gpulap_hash_bytes(level ? turns->path_keys[level - 1] : 0, name, strlen(name));
    if (site->flags & GPULAP_SITE_PINNED)
        return GPULAP_STATUS_TIMED;
    if (is_filtered(&plan->filters, site, level))
        return GPULAP_STATUS_FILTERED;
    if (!plan->takes_turns)
        return GPULAP_STATUS_TIMED;

    const uint32_t key = turns->path_keys[level];
    _Atomic uint64_t *entry = find_history(plan, key);
    if (!is_in_window(turns, tally) && !(entry && is_overdue(plan, entry)))
        return GPULAP_STATUS_SAT_OUT;
    if (entry)
        atomic_store_explicit(entry, (uint64_t)key << 32 | plan->swept, memory_order_relaxed);
    tally->turns_taken++;
    return GPULAP_STATUS_TIMED;
}
