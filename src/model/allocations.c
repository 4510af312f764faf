/* What each memory event does to the live allocations, and the words that origins and sizes are shown in. */
#include "model/allocations.h"

#include <math.h>

/* What a kept event states. A later event that states the same of the same thing replaces it. */
enum memory_fact {
    FACT_ALLOCATION,
    FACT_STATE,
    FACT_BINDING,
    FACT_ALLOCATION_NAME,
    FACT_OBJECT_NAME
};

static uint64_t fact_key(enum memory_fact fact, const gpulap_memory_event *memory) {
    uint64_t words[6] = {(uint64_t)memory->ledger << 32 | fact};
    if (fact != FACT_OBJECT_NAME) {
        words[1] = memory->allocation;
        words[2] = memory->origin;
    }
    if (fact == FACT_OBJECT_NAME || fact == FACT_BINDING) {
        words[3] = memory->object;
        words[4] = memory->object_type;
    }
    if (fact == FACT_BINDING)
        words[5] = memory->offset_bytes;
    return gpulap_hash_bytes(0, words, sizeof words);
}

static uint64_t start_fact_key(const gpulap_memory_event *memory) {
    const bool is_binding = memory->action == GPULAP_MEMORY_BIND || memory->action == GPULAP_MEMORY_UNBIND;
    return fact_key(is_binding ? FACT_BINDING : FACT_ALLOCATION, memory);
}

static uint64_t name_fact_key(const gpulap_memory_event *memory) {
    return fact_key(memory->object ? FACT_OBJECT_NAME : FACT_ALLOCATION_NAME, memory);
}

/* An object keeps its name until the last of its bindings, or of the driver's allocations for it, has gone. */
static void count_object_use(struct host *host, struct live_allocations *live, const gpulap_memory_event *memory,
                             int change) {
    const uint64_t object = fact_key(FACT_OBJECT_NAME, memory);
    struct map_entry *uses = memory->object ? gpulap_map_insert(host, &live->object_uses, object) : NULL;
    if (uses && !(uses->number += (uint64_t)change)) {
        gpulap_event_list_remove(host, &live->events, object);
        gpulap_map_remove(&live->object_uses, uses);
    }
}

void gpulap_allocations_apply(struct host *host, struct live_allocations *live, const gpulap_event *event) {
    const gpulap_memory_event *memory = event->as.memory;
    struct event_list *events = &live->events;
    if (memory->action == GPULAP_MEMORY_FREE) {
        gpulap_event_list_remove(host, events, fact_key(FACT_STATE, memory));
        gpulap_event_list_remove(host, events, fact_key(FACT_ALLOCATION_NAME, memory));
    }
    if (memory->action == GPULAP_MEMORY_ALLOCATE || memory->action == GPULAP_MEMORY_BIND) {
        const uint64_t key = start_fact_key(memory);
        count_object_use(host, live, memory, !gpulap_event_list_find(events, key));
        gpulap_event_list_put(host, events, key, event);
    } else if (memory->action == GPULAP_MEMORY_FREE || memory->action == GPULAP_MEMORY_UNBIND) {
        const bool had_start = gpulap_event_list_remove(host, events, start_fact_key(memory));
        if (!had_start)
            gpulap_event_list_put(host, events, 0, event);
        count_object_use(host, live, memory, -had_start);
    } else if (memory->action == GPULAP_MEMORY_NAME) {
        gpulap_event_list_put(host, events, name_fact_key(memory), event);
    } else if (memory->action == GPULAP_MEMORY_MOVE) {
        gpulap_event_list_put(host, events, fact_key(FACT_STATE, memory), event);
    }
}

const gpulap_event *gpulap_allocations_start(const struct live_allocations *live, const gpulap_memory_event *change) {
    return gpulap_event_list_find(&live->events, start_fact_key(change));
}

const char *gpulap_allocations_name(const struct live_allocations *live, const gpulap_memory_event *start) {
    const gpulap_event *started = gpulap_allocations_start(live, start);
    const gpulap_event *renamed = gpulap_event_list_find(&live->events, name_fact_key(start));
    return !started ? NULL : renamed ? renamed->name : started->name;
}

void gpulap_allocations_free(struct host *host, struct live_allocations *live) {
    gpulap_event_list_free(host, &live->events);
    gpulap_map_free(host, &live->object_uses);
}

const char *gpulap_origin_name(uint8_t origin) {
    static const char *const names[] = {"device", "imported", "driver", "host"};
    _Static_assert(GPULAP_COUNT_OF(names) == GPULAP_ORIGIN_HOST + 1, "a name for each origin");
    return origin < GPULAP_COUNT_OF(names) ? names[origin] : "other";
}

const char *gpulap_scale_bytes(double *amount) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; unit + 1 < GPULAP_COUNT_OF(units) && fabs(*amount) >= 1023.5; unit++)
        *amount /= 1024;
    return units[unit];
}
