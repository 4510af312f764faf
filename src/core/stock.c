/* Lock-free handing out of runs, and the growing and shrinking behind it. */
#include "core/stock.h"

#include "base/prefetch.h"

/* After this many refusals a frame stops asking, or each of its scopes would pay for a failing driver call. */
#define MAX_REFUSALS 8

/* Giving many units back at once would be a hitch of its own. */
#define MAX_TRIMMED_AT_ONCE 16

#define MAX_SPARE_UNITS 16

static void push_unit(struct unit **list, struct unit *unit) {
    atomic_store_explicit(&unit->next, *list, memory_order_relaxed);
    *list = unit;
}

static struct unit *pop_unit(struct unit **list) {
    struct unit *unit = *list;
    if (unit) {
        *list = gpulap_unit_next(unit);
        atomic_store_explicit(&unit->next, NULL, memory_order_relaxed);
    }
    return unit;
}

static uint32_t count_units(struct unit *list, uint32_t limit) {
    uint32_t count = 0;
    for (; list && count < limit; list = gpulap_unit_next(list))
        count++;
    return count;
}

static struct unit *create_unit(struct stock *stock) {
    struct unit *unit = stock->create(stock->gpu, stock->kind);
    if (!unit)
        return NULL;
    if (stock->clean)
        stock->clean(stock->gpu, unit, stock->unit_size);
    atomic_init(&unit->next, NULL);
    atomic_init(&unit->used, stock->clean ? 0 : stock->unit_size);
    stock->total++;
    return unit;
}

void gpulap_chain_begin(struct chain *chain, struct stock *stock, bool is_side_work) {
    struct unit *units = NULL;
    gpulap_lock(&stock->lock);
    if (!is_side_work)
        gpulap_peak_tick(&stock->demand);
    for (uint32_t wanted = is_side_work ? 0 : gpulap_peak(&stock->demand); wanted && stock->ready; wanted--)
        push_unit(&units, pop_unit(&stock->ready));
    gpulap_unlock(&stock->lock);
    atomic_init(&chain->head.next, units);
    atomic_init(&chain->head.used, stock->unit_size);
    atomic_init(&chain->current, units ? units : &chain->head);
    atomic_init(&chain->refusals, 0);
    chain->is_side_work = is_side_work;
}

static struct unit *take_unit(struct stock *stock, const struct chain *chain) {
    if (stock->clean)
        return stock->ready ? pop_unit(&stock->ready) : create_unit(stock);
    const uint32_t for_next_frame = chain->is_side_work ? gpulap_peak(&stock->demand) : 0;
    return count_units(stock->ready, for_next_frame + 1) > for_next_frame ? pop_unit(&stock->ready) : NULL;
}

/* Returns the unit after `last`, which this thread or another has just added, or null. */
static struct unit *extend_chain(struct chain *chain, struct stock *stock, struct unit *last) {
    struct unit *next = NULL;
    if (atomic_load_explicit(&chain->refusals, memory_order_relaxed) < MAX_REFUSALS) {
        gpulap_lock(&stock->lock);
        next = gpulap_unit_next(last);
        if (!next) {
            next = take_unit(stock, chain);
            atomic_store_explicit(&last->next, next, memory_order_release);
        }
        gpulap_unlock(&stock->lock);
    }
    if (!next)
        atomic_fetch_add_explicit(&chain->refusals, 1, memory_order_relaxed);
    return next;
}

bool gpulap_chain_take(struct chain *chain, struct stock *stock, uint32_t least, uint32_t most, struct run *run) {
    for (;;) {
        struct unit *unit = atomic_load_explicit(&chain->current, memory_order_acquire);
        gpulap_prefetch(&unit->used, 1, true); /* one move of the cache line rather than two */
        uint32_t used = gpulap_unit_used(unit);
        while (stock->unit_size - used >= least) {
            const uint32_t count = GPULAP_MIN(most, stock->unit_size - used);
            if (atomic_compare_exchange_weak_explicit(&unit->used, &used, used + count, memory_order_relaxed,
                                                      memory_order_relaxed)) {
                *run = (struct run){unit, used, count};
                return true;
            }
        }
        struct unit *next = gpulap_unit_next(unit);
        if (!next)
            next = extend_chain(chain, stock, unit);
        if (!next)
            return false;
        atomic_compare_exchange_strong(&chain->current, &unit, next);
    }
}

struct unit *gpulap_chain_end(struct chain *chain, struct stock *stock) {
    struct unit *last = atomic_load(&chain->current);
    if (last == gpulap_unit_next(&chain->head) && !gpulap_unit_used(last))
        last = &chain->head;
    struct unit *untouched = atomic_exchange(&last->next, NULL), *touched = gpulap_unit_next(&chain->head);
    uint32_t wanted = count_units(touched, UINT32_MAX);
    /* Where units cannot be made on demand, refusals are demand. Each stands for two items and as much slack. */
    const uint64_t refusals = atomic_load(&chain->refusals);
    if (refusals && !stock->clean)
        wanted += (uint32_t)(refusals * 4 / stock->unit_size) + 1;
    if (!wanted && !untouched)
        return NULL;
    gpulap_lock(&stock->lock);
    if (!chain->is_side_work)
        gpulap_peak_note(&stock->demand, wanted);
    else if (refusals && !stock->clean)
        stock->spare = GPULAP_MIN(stock->spare + 1, MAX_SPARE_UNITS);
    while (untouched)
        push_unit(&stock->ready, pop_unit(&untouched));
    gpulap_unlock(&stock->lock);
    return touched;
}

void gpulap_stock_put(struct stock *stock, struct unit *units) {
    if (!units)
        return;
    for (struct unit *unit = units; unit && stock->clean; unit = gpulap_unit_next(unit)) {
        stock->clean(stock->gpu, unit, gpulap_unit_used(unit));
        atomic_store_explicit(&unit->used, 0, memory_order_relaxed);
    }
    gpulap_lock(&stock->lock);
    while (units) {
        struct unit *unit = pop_unit(&units);
        push_unit(gpulap_unit_used(unit) ? &stock->dirty : &stock->ready, unit);
    }
    gpulap_unlock(&stock->lock);
}

struct unit *gpulap_stock_take_dirty(struct stock *stock, uint32_t least_demand) {
    gpulap_lock(&stock->lock);
    gpulap_peak_note(&stock->demand, least_demand);
    const uint32_t demand = gpulap_peak(&stock->demand) + stock->spare;
    struct unit *dirty = stock->dirty;
    stock->dirty = NULL;
    if (count_units(stock->ready, demand) < demand) {
        for (uint32_t count = count_units(dirty, demand); count < demand; count++) {
            struct unit *unit = create_unit(stock);
            if (!unit)
                break;
            push_unit(&dirty, unit);
        }
    }
    gpulap_unlock(&stock->lock);
    return dirty;
}

void gpulap_stock_trim(struct stock *stock, uint32_t frame_count) {
    gpulap_lock(&stock->lock);
    /* A unit that the GPU cleans is away for twice as long. */
    const uint32_t kept = (gpulap_peak(&stock->demand) + stock->spare) * frame_count * (stock->clean ? 1 : 2);
    for (uint32_t left = frame_count ? MAX_TRIMMED_AT_ONCE : UINT32_MAX; left && stock->total > kept; left--) {
        struct unit *unit = pop_unit(stock->dirty ? &stock->dirty : &stock->ready);
        if (!unit)
            break;
        stock->destroy(stock->gpu, unit);
        stock->total--;
    }
    gpulap_unlock(&stock->lock);
}
