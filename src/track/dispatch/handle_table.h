/* gpulap's state for Vulkan objects of one type, by handle. Finding it takes no lock.
 *
 * The memory of a state is only ever reused for another, so a reader that races with a removal at worst sees the wrong
 * handle, and looks again under the lock. */
#ifndef GPULAP_TRACK_HANDLE_TABLE_H
#define GPULAP_TRACK_HANDLE_TABLE_H

#include "base/hash.h"
#include "base/host.h"
#include "os/thread.h"

/* What each state begins with. */
struct handle_state {
    _Atomic uint64_t handle; /* 0 while it is unused */
    struct handle_state *next_unused;
};

struct handle_slots {
    size_t mask;
    struct handle_slots *smaller; /* the slots before the table grew, which a reader may still be in */
    _Atomic(struct handle_state *) states[];
};

struct handle_table {
    _Atomic(struct handle_slots *) slots;
    struct host *host;
    size_t state_bytes;
    struct mutex lock; /* for all but finding */
    size_t count;
    struct handle_state *unused;
};

void gpulap_handle_table_init(struct handle_table *table, struct host *host, size_t state_bytes);
void gpulap_handle_table_free(struct handle_table *table);

/* A state that is zero but for its handle, which is not in the table. Null if memory ran out. */
void *gpulap_handle_table_add(struct handle_table *table, uint64_t handle);
void gpulap_handle_table_remove(struct handle_table *table, void *state);

/* These two find the handle first, so the caller keeps other threads from adding or removing it. The first adds it if
 * it is new. */
void *gpulap_handle_table_put(struct handle_table *table, uint64_t handle);
void gpulap_handle_table_forget(struct handle_table *table, uint64_t handle);

/* No state is added or removed meanwhile. */
void gpulap_handle_table_visit(struct handle_table *table, void (*visit)(void *user, void *state), void *user);

/* Removes one state after another with `remove`. No other thread uses the table. */
void gpulap_handle_table_drain(struct handle_table *table, void (*remove)(void *user, void *state), void *user);

void *gpulap_handle_table_find_locked(struct handle_table *table, uint64_t handle);

/* May miss while another thread changes the table. */
static inline void *gpulap_handle_table_probe(const struct handle_table *table, uint64_t handle) {
    const struct handle_slots *slots = atomic_load_explicit(&table->slots, memory_order_acquire);
    for (size_t index = (size_t)gpulap_hash_number(handle); slots; index++) {
        struct handle_state *state = atomic_load_explicit(&slots->states[index & slots->mask], memory_order_acquire);
        if (!state || atomic_load_explicit(&state->handle, memory_order_relaxed) == handle)
            return state;
    }
    return NULL;
}

/* The state of a handle that no other thread is adding or removing, or null. */
static inline void *gpulap_handle_table_find(struct handle_table *table, uint64_t handle) {
    void *state = gpulap_handle_table_probe(table, handle);
    return GPULAP_LIKELY(state) ? state : gpulap_handle_table_find_locked(table, handle);
}

#endif
