/* The ledger's counters: their values, peaks and names. */
#ifndef GPULAP_MEMORY_METER_H
#define GPULAP_MEMORY_METER_H

#include <gpulap/memory.h>

#define GPULAP_MAX_LEDGER_NAME_BYTES 63
#define METER_NAME_BYTES (GPULAP_MAX_LEDGER_NAME_BYTES + 65)

/* A counter's slot is the first of its group plus its index. The order is that of gpulap_memory_group. */
enum meter_slot {
    METER_DEVICE,
    METER_HEAP,
    METER_TYPE = METER_HEAP + VK_MAX_MEMORY_HEAPS,
    METER_USE = METER_TYPE + VK_MAX_MEMORY_TYPES,
    METER_STATE = METER_USE + GPULAP_USE_DRIVER + 1,
    METER_IMPORTED = METER_STATE + GPULAP_STATE_CACHED + 1,
    METER_DRIVER,
    METER_HOST = METER_DRIVER + VK_OBJECT_TYPE_COMMAND_POOL + 1,
    METER_HOST_SCOPE,
    METER_BUDGET = METER_HOST_SCOPE + VK_SYSTEM_ALLOCATION_SCOPE_INSTANCE + 1,
    METER_BUDGET_USAGE = METER_BUDGET + VK_MAX_MEMORY_HEAPS,
    METER_SLOTS = METER_BUDGET_USAGE + VK_MAX_MEMORY_HEAPS
};

struct meter_counter {
    int64_t bytes;
    int64_t peak_bytes, earlier_peak_bytes; /* since the peaks were last restarted, and before */
    int64_t sampled_bytes;
    int64_t missed_peak_bytes; /* of the samples that the sinks have not been given */
    bool touched;
    bool muted; /* the states, until something moves: they would only repeat the total */
    bool shown; /* it has been sampled */
};

struct meter {
    struct meter_counter counters[METER_SLOTS];
    uint8_t touched[METER_SLOTS]; /* the slots that the running operation has added to */
    size_t touched_count;
    char names[METER_SLOTS][METER_NAME_BYTES]; /* constant, so read without the lock */
};

/* Names each counter, with `prefix` and a slash in front unless that is empty. */
void gpulap_meter_name_counters(char names[METER_SLOTS][METER_NAME_BYTES], const char *prefix);

/* `meter` is zeroed. */
void gpulap_meter_init(struct meter *meter, const char *ledger_name);

static inline void gpulap_meter_add(struct meter *meter, int slot, int64_t bytes) {
    struct meter_counter *counter = &meter->counters[slot];
    counter->bytes += bytes;
    if (!counter->touched) {
        counter->touched = true;
        meter->touched[meter->touched_count++] = (uint8_t)slot;
    }
}

/* Call once an operation is whole, so that no peak holds a step of it. True if the counter needs a new sample. */
static inline bool gpulap_meter_settle(struct meter_counter *counter) {
    counter->touched = false;
    if (counter->bytes > counter->peak_bytes)
        counter->peak_bytes = counter->bytes;
    if (counter->muted || counter->bytes == counter->sampled_bytes)
        return false;
    counter->sampled_bytes = counter->bytes;
    counter->shown = true;
    return true;
}

void gpulap_meter_show_states(struct meter *meter);

/* Makes `peak_bytes` count from now, as a new sink's peaks do. What the engine is told does not change. */
void gpulap_meter_restart_peaks(struct meter *meter);

/* `meter` may be null. */
gpulap_memory_counter gpulap_meter_get(const struct meter *meter, gpulap_memory_group group, uint32_t index);
size_t gpulap_meter_list(const struct meter *meter, gpulap_memory_counter *counters, size_t capacity);

#endif
