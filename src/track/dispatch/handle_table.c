/* Adds and removes the states of handles, with open addressing. */
#include "track/dispatch/handle_table.h"

#include <string.h>

#define FIRST_HANDLE_SLOTS 64

static struct handle_state *state_at(const struct handle_slots *slots, size_t index) {
    return atomic_load_explicit(&slots->states[index & slots->mask], memory_order_relaxed);
}

static size_t first_slot_of(struct handle_state *state) {
    return (size_t)gpulap_hash_number(atomic_load_explicit(&state->handle, memory_order_relaxed));
}

static void put_in_slots(struct handle_slots *slots, struct handle_state *state) {
    size_t index = first_slot_of(state);
    while (state_at(slots, index))
        index++;
    atomic_store_explicit(&slots->states[index & slots->mask], state, memory_order_release);
}

/* At most a quarter of the slots are used, since each collision costs a reader a look at another's state. */
static bool make_room_for_handle(struct handle_table *table) {
    struct handle_slots *old = atomic_load(&table->slots);
    const size_t old_count = old ? old->mask + 1 : 0, count = old ? 2 * old_count : FIRST_HANDLE_SLOTS;
    if (table->count < old_count / 4)
        return true;
    struct handle_slots *slots = gpulap_allocate_zeroed(table->host, sizeof *slots + count * sizeof *slots->states);
    if (!slots)
        return false;
    slots->mask = count - 1;
    slots->smaller = old;
    for (size_t i = 0; i < old_count; i++)
        if (state_at(old, i))
            put_in_slots(slots, state_at(old, i));
    atomic_store(&table->slots, slots);
    return true;
}

void gpulap_handle_table_init(struct handle_table *table, struct host *host, size_t state_bytes) {
    table->host = host;
    table->state_bytes = state_bytes;
    gpulap_mutex_init(&table->lock);
}

void gpulap_handle_table_free(struct handle_table *table) {
    const struct handle_slots *latest = atomic_load(&table->slots);
    for (size_t i = 0; latest && i <= latest->mask; i++)
        gpulap_free(table->host, state_at(latest, i));
    for (struct handle_state *state = table->unused, *next; state; state = next) {
        next = state->next_unused;
        gpulap_free(table->host, state);
    }
    for (struct handle_slots *slots = atomic_load(&table->slots), *smaller; slots; slots = smaller) {
        smaller = slots->smaller;
        gpulap_free(table->host, slots);
    }
    gpulap_mutex_destroy(&table->lock);
}

void *gpulap_handle_table_add(struct handle_table *table, uint64_t handle) {
    gpulap_lock(&table->lock);
    if (!table->unused)
        table->unused = gpulap_allocate_zeroed(table->host, table->state_bytes);
    struct handle_state *state = table->unused && make_room_for_handle(table) ? table->unused : NULL;
    if (state) {
        table->unused = state->next_unused;
        table->count++;
        memset(state + 1, 0, table->state_bytes - sizeof *state);
        atomic_store(&state->handle, handle);
        put_in_slots(atomic_load(&table->slots), state);
    }
    gpulap_unlock(&table->lock);
    return state;
}

void gpulap_handle_table_remove(struct handle_table *table, void *removed) {
    struct handle_state *state = removed;
    gpulap_lock(&table->lock);
    struct handle_slots *slots = atomic_load(&table->slots);
    size_t hole = first_slot_of(state);
    while (state_at(slots, hole) != state)
        hole++;
    /* Moves back each later state that a search would no longer reach. */
    for (size_t index = hole + 1; state_at(slots, index); index++) {
        if (((index - first_slot_of(state_at(slots, index))) & slots->mask) >= index - hole) {
            atomic_store(&slots->states[hole & slots->mask], state_at(slots, index));
            hole = index;
        }
    }
    atomic_store(&slots->states[hole & slots->mask], NULL);
    atomic_store(&state->handle, 0);
    state->next_unused = table->unused;
    table->unused = state;
    table->count--;
    gpulap_unlock(&table->lock);
}

void *gpulap_handle_table_put(struct handle_table *table, uint64_t handle) {
    void *state = gpulap_handle_table_find(table, handle);
    return state ? state : gpulap_handle_table_add(table, handle);
}

void gpulap_handle_table_forget(struct handle_table *table, uint64_t handle) {
    void *state = handle ? gpulap_handle_table_find(table, handle) : NULL;
    if (state)
        gpulap_handle_table_remove(table, state);
}

void *gpulap_handle_table_find_locked(struct handle_table *table, uint64_t handle) {
    gpulap_lock(&table->lock);
    void *state = gpulap_handle_table_probe(table, handle);
    gpulap_unlock(&table->lock);
    return state;
}

void gpulap_handle_table_visit(struct handle_table *table, void (*visit)(void *user, void *state), void *user) {
    gpulap_lock(&table->lock);
    const struct handle_slots *slots = atomic_load(&table->slots);
    for (size_t i = 0; slots && i <= slots->mask; i++)
        if (state_at(slots, i))
            visit(user, state_at(slots, i));
    gpulap_unlock(&table->lock);
}

void gpulap_handle_table_drain(struct handle_table *table, void (*remove)(void *user, void *state), void *user) {
    const struct handle_slots *slots = atomic_load(&table->slots);
    for (size_t i = 0; table->count; i++)
        while (state_at(slots, i))
            remove(user, state_at(slots, i));
}
