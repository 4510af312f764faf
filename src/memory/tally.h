/* The ledger's counters: their values, peaks and names. */
#ifndef GPULAP_MEMORY_TALLY_H
#define GPULAP_MEMORY_TALLY_H

#include <gpulap/memory.h>

#define GPULAP_MAX_LEDGER_NAME_BYTES 63

/* A counter's slot is the first of its group plus its index. The order is that of gpulap_memory_group. */
enum tally_slot {
    TALLY_DEVICE,
    TALLY_HEAP,
    TALLY_TYPE = TALLY_HEAP + VK_MAX_MEMORY_HEAPS,
    TALLY_USE = TALLY_TYPE + VK_MAX_MEMORY_TYPES,
    TALLY_STATE = TALLY_USE + GPULAP_USE_DRIVER + 1,
    TALLY_IMPORTED = TALLY_STATE + GPULAP_STATE_CACHED + 1,
    TALLY_DRIVER,
    TALLY_HOST = TALLY_DRIVER + VK_OBJECT_TYPE_COMMAND_POOL + 1,
    TALLY_HOST_SCOPE,
    TALLY_BUDGET = TALLY_HOST_SCOPE + VK_SYSTEM_ALLOCATION_SCOPE_INSTANCE + 1,
    TALLY_BUDGET_USAGE = TALLY_BUDGET + VK_MAX_MEMORY_HEAPS,
    TALLY_SLOTS = TALLY_BUDGET_USAGE + VK_MAX_MEMORY_HEAPS
};

struct tally_counter {
    int64_t bytes, peak_bytes;
    int64_t sampled_bytes;
    bool touched;
    bool muted; /* the states, until something moves: they would only repeat the total */
    bool shown; /* it has been sampled */
};

struct tally {
    struct tally_counter counters[TALLY_SLOTS];
    uint8_t touched[TALLY_SLOTS]; /* the slots that the running operation has added to */
    size_t touched_count;
    char names[TALLY_SLOTS][GPULAP_MAX_LEDGER_NAME_BYTES + 65]; /* constant, so read without the lock */
};

/* `tally` is zeroed. */
void gpulap_tally_init(struct tally *tally, const char *ledger_name);

static inline void gpulap_tally_add(struct tally *tally, int slot, int64_t bytes) {
    struct tally_counter *counter = &tally->counters[slot];
    counter->bytes += bytes;
    if (!counter->touched) {
        counter->touched = true;
        tally->touched[tally->touched_count++] = (uint8_t)slot;
    }
}

/* Call once an operation is whole, so that no peak holds a step of it. True if the counter needs a new sample. */
static inline bool gpulap_tally_settle(struct tally_counter *counter) {
    counter->touched = false;
    if (counter->bytes > counter->peak_bytes)
        counter->peak_bytes = counter->bytes;
    if (counter->muted || counter->bytes == counter->sampled_bytes)
        return false;
    counter->sampled_bytes = counter->bytes;
    counter->shown = true;
    return true;
}

void gpulap_tally_show_states(struct tally *tally);

/* `tally` may be null. */
gpulap_memory_counter gpulap_tally_get(const struct tally *tally, gpulap_memory_group group, uint32_t index);
size_t gpulap_tally_list(const struct tally *tally, gpulap_memory_counter *counters, size_t capacity);

#endif
