/* The ledger's counters: their values, peaks and names. */
#ifndef GPULAP_MEMORY_COUNTERS_H
#define GPULAP_MEMORY_COUNTERS_H

#include <gpulap/memory.h>

#define GPULAP_MAX_LEDGER_NAME_BYTES 63
#define COUNTER_NAME_BYTES (GPULAP_MAX_LEDGER_NAME_BYTES + 65)

/* A counter's slot is the first of its group plus its index. The order is that of gpulap_memory_group. */
enum counter_slot {
    SLOT_DEVICE,
    SLOT_HEAP,
    SLOT_TYPE = SLOT_HEAP + VK_MAX_MEMORY_HEAPS,
    SLOT_USE = SLOT_TYPE + VK_MAX_MEMORY_TYPES,
    SLOT_STATE = SLOT_USE + GPULAP_USE_DRIVER + 1,
    SLOT_IMPORTED = SLOT_STATE + GPULAP_STATE_CACHED + 1,
    SLOT_DRIVER,
    SLOT_HOST = SLOT_DRIVER + VK_OBJECT_TYPE_COMMAND_POOL + 1,
    SLOT_HOST_SCOPE,
    SLOT_BUDGET = SLOT_HOST_SCOPE + VK_SYSTEM_ALLOCATION_SCOPE_INSTANCE + 1,
    SLOT_BUDGET_USAGE = SLOT_BUDGET + VK_MAX_MEMORY_HEAPS,
    COUNTER_SLOTS = SLOT_BUDGET_USAGE + VK_MAX_MEMORY_HEAPS
};

struct ledger_counter {
    int64_t bytes;
    int64_t peak_bytes, earlier_peak_bytes; /* since the peaks were last restarted, and before */
    int64_t sampled_bytes;                  /* the value of its last sample */
    int64_t missed_peak_bytes;              /* the highest sample that was dropped while the ledger's buffer was full */
    bool touched;
    bool is_hidden; /* true of the states until one is first set, since they would only repeat the total */
    bool has_sample;
};

struct ledger_counters {
    struct ledger_counter slots[COUNTER_SLOTS];
    uint8_t touched[COUNTER_SLOTS]; /* the slots that the running operation has added to */
    size_t touched_count;
    char names[COUNTER_SLOTS][COUNTER_NAME_BYTES]; /* constant, so read without the lock */
};

/* Names each counter, with `prefix` and a slash in front unless that is empty. */
void gpulap_counters_name(char names[COUNTER_SLOTS][COUNTER_NAME_BYTES], const char *prefix);

/* `counters` is zeroed. */
void gpulap_counters_init(struct ledger_counters *counters, const char *ledger_name);

static inline void gpulap_counters_add(struct ledger_counters *counters, int slot, int64_t bytes) {
    struct ledger_counter *counter = &counters->slots[slot];
    counter->bytes += bytes;
    if (!counter->touched) {
        counter->touched = true;
        counters->touched[counters->touched_count++] = (uint8_t)slot;
    }
}

/* Call it at the end of an operation, so that a value halfway through is no peak. True if a sample is due. */
static inline bool gpulap_counter_settle(struct ledger_counter *counter) {
    counter->touched = false;
    if (counter->bytes > counter->peak_bytes)
        counter->peak_bytes = counter->bytes;
    if (counter->is_hidden || counter->bytes == counter->sampled_bytes)
        return false;
    counter->sampled_bytes = counter->bytes;
    counter->has_sample = true;
    return true;
}

void gpulap_counters_show_states(struct ledger_counters *counters);

/* Makes `peak_bytes` count from now, as a new sink's peaks do. The engine still reads the lifetime peaks. */
void gpulap_counters_restart_peaks(struct ledger_counters *counters);

/* For gpulap_get_memory_counter, where `counters` may be null, and gpulap_list_memory_counters. */
gpulap_memory_counter gpulap_counters_get(const struct ledger_counters *counters, gpulap_memory_group group,
                                          uint32_t index);
size_t gpulap_counters_list(const struct ledger_counters *counters, gpulap_memory_counter *list, size_t capacity);

#endif
