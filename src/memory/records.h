/* A ledger's records of allocations, objects and bindings, and the tables that find them. */
#ifndef GPULAP_MEMORY_RECORDS_H
#define GPULAP_MEMORY_RECORDS_H

#include "base/map.h"
#include "base/pool.h"
#include "base/ranges.h"

#include <gpulap/memory.h>

/* Far above any heap, and low enough that sums do not overflow. */
#define GPULAP_MAX_ALLOCATION_BYTES ((uint64_t)1 << 48)

/* Who has reported an allocation and not yet its end. It is alive until the last of them reports the end. */
enum allocation_holder {
    HELD_BY_ENGINE = 1,
    HELD_BY_VMA = 2,
    HELD_BY_REPORT = 4 /* VK_EXT_device_memory_report */
};

/* A record without holders only keeps a name or bindings for an allocation that has not been seen yet. */
struct allocation {
    uint64_t id; /* the VkDeviceMemory, the memoryObjectId of driver memory, or a host address */
    uint64_t size_bytes;
    struct range *bindings;
    char *name;
    uint64_t report_id; /* its memoryObjectId. This and the next two are set while it is HELD_BY_REPORT. */
    union {
        uint64_t reported_handle;    /* not `id` where a layer wraps handles */
        struct ledger_object *owner; /* of driver memory */
    };
    struct allocation *next_alias; /* the next record that the driver has reported with the same id */
    int8_t heap, memory_type;
    uint8_t origin, state, holders;
    bool is_alias : 1;    /* another record stands for the same memory */
    bool is_unpaired : 1; /* it is in the tree `unpaired` */
    bool counted : 1;     /* its size is in the counters */
    bool emitted : 1;     /* the sinks get its start, and so must get its end */
    bool stale : 1;       /* a change of its name or state was dropped */
};

/* A buffer or image, an owner of driver memory, or anything else with a name. */
struct ledger_object {
    uint64_t handle;
    char *name;
    struct binding *bindings;
    uint32_t type;
    uint32_t owned_count;   /* of driver allocations */
    uint32_t emitted_count; /* how many of those, and of its bindings, the sinks have had */
    bool stale;             /* a change of its name was dropped */
};

struct binding {
    struct range range; /* first, so that a range can be cast to its binding */
    struct allocation *allocation;
    struct ledger_object *object;
    struct binding *next, **link; /* in the object's list */
    bool emitted;
};

struct ledger_records {
    struct host *host;
    struct pool allocation_pool, object_pool, binding_pool;
    struct map memories; /* VkDeviceMemory to allocation */
    struct map reports;  /* memoryObjectId to the allocation that is counted for it, which leads its aliases */
    struct map objects;
    struct range *unpaired; /* each VkDeviceMemory that the driver has reported and the engine has not, by size */
};

void gpulap_records_init(struct ledger_records *records, struct host *host);
void gpulap_records_free(struct ledger_records *records);

/* `ensure` finds a record or makes one. It and `new` return null if memory ran out. */
struct allocation *gpulap_records_new_allocation(struct ledger_records *records, uint64_t id,
                                                 gpulap_memory_origin origin);
struct allocation *gpulap_records_find_memory(const struct ledger_records *records, uint64_t handle);
struct allocation *gpulap_records_ensure_memory(struct ledger_records *records, uint64_t handle);
struct ledger_object *gpulap_records_find_object(const struct ledger_records *records, VkObjectType type,
                                                 uint64_t handle);
struct ledger_object *gpulap_records_ensure_object(struct ledger_records *records, VkObjectType type, uint64_t handle);

void gpulap_records_delete_binding(struct ledger_records *records, struct binding *binding);
void gpulap_records_delete_allocation(struct ledger_records *records, struct allocation *allocation);

/* These delete a record if it has no holder, binding, name or driver memory left. */
void gpulap_records_prune_memory(struct ledger_records *records, struct allocation *allocation);
void gpulap_records_prune_object(struct ledger_records *records, struct ledger_object *object);

/* Takes a record out of the list of those with its report_id, and puts `successor` in its place. */
void gpulap_records_replace_report(struct ledger_records *records, const struct allocation *allocation,
                                   struct allocation *successor);

/* An unpaired record's size and heap must not change. The third finds the best fit for the engine's allocation. */
void gpulap_records_add_unpaired(struct ledger_records *records, struct allocation *allocation);
void gpulap_records_remove_unpaired(struct ledger_records *records, struct allocation *allocation);
struct allocation *gpulap_records_find_unpaired(const struct ledger_records *records,
                                                const struct allocation *allocation);

/* Objects of different types may have the same handle. */
static inline uint64_t gpulap_object_key(uint32_t type, uint64_t handle) {
    const uint64_t key = gpulap_hash_number(type + (uint64_t)1) ^ handle;
    return key ? key : 1;
}

/* A map cannot hold the key 0, which is as good an id as any. */
static inline uint64_t gpulap_report_key(uint64_t id) {
    return id ? id : UINT64_MAX;
}

/* Its own name, or else its owner's, or null. */
static inline const char *gpulap_allocation_name(const struct allocation *allocation) {
    return allocation->origin == GPULAP_ORIGIN_DRIVER ? allocation->owner->name : allocation->name;
}

static inline gpulap_memory_event gpulap_allocation_event(const struct allocation *allocation,
                                                          gpulap_memory_action action) {
    const bool is_owned = allocation->origin == GPULAP_ORIGIN_DRIVER;
    return (gpulap_memory_event){
        .allocation = allocation->id,
        .object = is_owned ? allocation->owner->handle : 0,
        .object_type = is_owned ? allocation->owner->type : 0,
        .size_bytes = allocation->size_bytes,
        .heap = allocation->heap,
        .memory_type = allocation->memory_type,
        .action = (uint8_t)action,
        .origin = allocation->origin,
    };
}

/* Where a binding ends within its allocation, whose size may have become known only after it. */
static inline uint64_t gpulap_binding_end(const struct binding *binding) {
    return GPULAP_MAX(binding->range.start, GPULAP_MIN(binding->range.end, binding->allocation->size_bytes));
}

#endif
