/* Lock-free handing out of runs from units of a fixed size: queries from pages, and words from chunks of memory.
 *
 * A stock holds the idle units of one kind. A frame begins with a chain of as many as recent frames needed, and its
 * recorders take runs from it with one compare-and-swap. Only a frame that outgrows its chain takes the lock.
 * Nothing leaves a chain until the frame retires, so there is no ABA problem. */
#ifndef GPULAP_CORE_STOCK_H
#define GPULAP_CORE_STOCK_H

#include "base/compiler.h"
#include "os/thread.h"

#include <stdatomic.h>

#define GPULAP_DEMAND_PERIOD_FRAMES 120

/* The largest recent value of a demand, which is remembered for between one and two periods. Zero is none. */
struct peak {
    uint32_t of_period[2]; /* this one and the last */
    uint32_t period_frames;
};

static inline uint32_t gpulap_peak(const struct peak *peak) {
    return GPULAP_MAX(peak->of_period[0], peak->of_period[1]);
}

static inline void gpulap_peak_note(struct peak *peak, uint32_t value) {
    peak->of_period[0] = GPULAP_MAX(peak->of_period[0], value);
}

/* Call once a frame. */
static inline void gpulap_peak_tick(struct peak *peak) {
    if (++peak->period_frames == GPULAP_DEMAND_PERIOD_FRAMES)
        *peak = (struct peak){.of_period = {0, peak->of_period[0]}};
}

/* The head of a page or a chunk. */
struct unit {
    _Atomic(struct unit *) next;
    _Atomic uint32_t used;
};

struct stock {
    struct gpu *gpu;
    uint32_t kind; /* for `create` */
    uint32_t unit_size;
    struct unit *(*create)(struct gpu *gpu, uint32_t kind);
    void (*destroy)(struct gpu *gpu, struct unit *unit);
    /* Null where only the GPU can make a unit ready. New and used ones then wait in `dirty`; see resets.h. */
    void (*clean)(struct gpu *gpu, struct unit *unit, uint32_t used);

    struct mutex lock; /* guards the rest */
    struct unit *ready;
    struct unit *dirty;
    uint32_t total;     /* idle or not */
    struct peak demand; /* the units that one frame wants */
    uint32_t spare;     /* where units cannot be made on demand: how many more to keep ready for side work */
};

struct chain {
    struct unit head; /* always full */
    _Atomic(struct unit *) current;
    _Atomic uint32_t refusals;
    bool is_side_work;
};

struct run {
    struct unit *unit;
    uint32_t first;
    uint32_t count;
};

/* Gives a new frame its chain. That of side work starts empty. */
void gpulap_chain_begin(struct chain *chain, struct stock *stock, bool is_side_work);

/* Takes between `least` and `most` items, both at most the unit's size. False if no unit can be had. */
bool gpulap_chain_take(struct chain *chain, struct stock *stock, uint32_t least, uint32_t most, struct run *run);

/* Notes the frame's demand, takes back the units that it left untouched, and returns the list of the others. */
struct unit *gpulap_chain_end(struct chain *chain, struct stock *stock);

/* Takes back a list of units. One whose `used` is not zero needs cleaning. */
void gpulap_stock_put(struct stock *stock, struct unit *units);

/* Takes the list of dirty units, with new ones added while the ready ones would not cover another frame. */
struct unit *gpulap_stock_take_dirty(struct stock *stock, uint32_t least_demand);

/* Destroys idle units beyond what this many frames need; with 0, all of them. */
void gpulap_stock_trim(struct stock *stock, uint32_t frame_count);

static inline struct unit *gpulap_unit_next(struct unit *unit) {
    return atomic_load_explicit(&unit->next, memory_order_acquire);
}

static inline uint32_t gpulap_unit_used(struct unit *unit) {
    return atomic_load_explicit(&unit->used, memory_order_relaxed);
}

#endif
