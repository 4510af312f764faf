/* The inside of the ledger. Everything here but what says otherwise needs the ledger's lock.
 *
 * One lock covers the records, the counters and the journal, which is what makes the order of events a guarantee. It
 * is taken after the profiler's delivery lock, and never held while a sink runs. */
#ifndef GPULAP_MEMORY_LEDGER_H
#define GPULAP_MEMORY_LEDGER_H

#include "base/map.h"
#include "base/pool.h"
#include "memory/journal.h"
#include "memory/ranges.h"
#include "model/profiler.h"
#include "os/exit.h"

/* Far above any heap, and low enough that sums do not overflow. */
#define GPULAP_MAX_ALLOCATION_BYTES ((uint64_t)1 << 48)

/* Who has reported an allocation and not yet its end. It lasts until the last of them lets go. */
enum allocation_holder {
    HELD_BY_ENGINE = 1,
    HELD_BY_VMA = 2,
    HELD_BY_REPORT = 4
};

/* A record without holders only keeps a name or bindings for an allocation that has not been seen yet. */
struct allocation {
    uint64_t id; /* the VkDeviceMemory, the memoryObjectId of driver memory, or a host address */
    uint64_t size_bytes;
    struct range *bindings;
    char *name;
    uint64_t report_id; /* these three are set while it is HELD_BY_REPORT */
    union {
        uint64_t reported_handle;    /* not `id` where a layer wraps handles */
        struct ledger_object *owner; /* of driver memory */
    };
    struct allocation *next_alias; /* the next record that the driver has reported with the same id */
    int8_t heap, memory_type;
    uint8_t origin, state, holders;
    bool is_alias : 1; /* another record stands for the same memory */
    bool is_unclaimed : 1;
    bool counted : 1;
    bool told : 1;  /* the sinks have been given its start, and so are owed its end */
    bool stale : 1; /* they have missed a change of its name or state */
};

/* A buffer or image, an owner of driver memory, or anything else with a name. */
struct ledger_object {
    uint64_t handle;
    char *name;
    struct binding *bindings;
    uint32_t type;
    uint32_t owned_count; /* of driver allocations */
    uint32_t told_count;  /* of those and its bindings, how many the sinks know */
    bool stale;
};

struct binding {
    struct range range; /* first, so that each is the other */
    struct allocation *allocation;
    struct ledger_object *object;
    struct binding *next, **link; /* in the object's list */
    bool told;
};

#define GPULAP_MAX_POSTPONED_CALLS 4

/* Allocations and frees that have been called, and that the records do not show yet: see intake.c. */
struct postponed_calls {
    size_t count;
    struct postponed_call {
        int64_t time_ns;
        uint64_t handle, size_bytes;
        struct allocation *freed; /* null in an allocation. A free is always first, so nothing can end this earlier. */
        uint32_t thread_id;
        int8_t memory_type;
        uint8_t origin, holder;
    } calls[GPULAP_MAX_POSTPONED_CALLS];
};

struct gpulap_ledger {
    struct host host;
    struct exit_guard guard; /* its events are delivered at exit too */
    char name[GPULAP_MAX_LEDGER_NAME_BYTES + 1];
    size_t buffer_bytes;
    VkAllocationCallbacks allocator, wrapped_allocator;

    struct mutex lock; /* taken through gpulap_ledger_lock */
    struct postponed_calls postponed, mistaken;
    VkPhysicalDevice physical_device;
    PFN_vkGetPhysicalDeviceMemoryProperties2 query_budget; /* null without the extension */
    int8_t heap_of_type[VK_MAX_MEMORY_TYPES];

    struct pool allocation_pool, object_pool, binding_pool;
    struct map memories; /* VkDeviceMemory to allocation */
    struct map reports;  /* memoryObjectId to the allocation that is counted for it, which leads its aliases */
    struct map objects;
    struct range *unclaimed; /* each VkDeviceMemory that only the driver's report holds, by size */
    size_t counted_allocations;

    gpulap_profiler *profiler;
    struct journal waiting;
    bool drained; /* since it was attached */
    bool behind;  /* the journal is full: it takes only the ends that are owed, until the sinks are caught up */
    int64_t missed_changes;
    struct meter meter;
};

/* ---- intake.c: all but the last take or release the lock themselves ---- */

void gpulap_ledger_lock(gpulap_ledger *ledger);
void gpulap_ledger_unlock(gpulap_ledger *ledger);

/* The same around an operation, which may change the records and the counters. */
void gpulap_ledger_begin(gpulap_ledger *ledger);
void gpulap_ledger_end(gpulap_ledger *ledger);

/* A holder reports the start and the end of a VkDeviceMemory. `ledger` may be null. */
void gpulap_ledger_hold(gpulap_ledger *ledger, enum allocation_holder holder, gpulap_memory_origin origin,
                        uint64_t handle, uint64_t size_bytes, uint32_t memory_type);
void gpulap_ledger_let_go(gpulap_ledger *ledger, enum allocation_holder holder, uint64_t handle);

/* Call it without the lock. */
void gpulap_ledger_complain_not_alive(gpulap_ledger *ledger, const char *what, uint64_t handle);

/* ---- timeline.c ---- */

/* The first, which needs a profiler, stamps what follows. The second samples the counters that have changed. */
void gpulap_ledger_open_operation(gpulap_ledger *ledger, int64_t time_ns, uint32_t thread_id);
void gpulap_ledger_close_operation(gpulap_ledger *ledger);

/* These tell the sinks, now or when they are caught up. An allocation's start and end include its bindings. */
void gpulap_ledger_tell_start(gpulap_ledger *ledger, struct allocation *allocation);
void gpulap_ledger_tell_end(gpulap_ledger *ledger, struct allocation *allocation);
void gpulap_ledger_tell_bind(gpulap_ledger *ledger, struct binding *binding);
void gpulap_ledger_tell_unbind(gpulap_ledger *ledger, struct binding *binding);
void gpulap_ledger_tell_update(gpulap_ledger *ledger, struct allocation *allocation, gpulap_memory_action action);
void gpulap_ledger_tell_object_name(gpulap_ledger *ledger, struct ledger_object *object);
void gpulap_ledger_tell_failure(gpulap_ledger *ledger, gpulap_memory_event failure);

/* Swaps the waiting events for `empty`, having first brought them up to date. Returns how many changes they miss. */
int64_t gpulap_ledger_take_journal(gpulap_ledger *ledger, struct journal *empty);

/* These write down the start, or the end, of all that the sinks know. False if `host` ran out of memory. */
bool gpulap_ledger_write_starts(gpulap_ledger *ledger, struct host *host, struct journal *journal);
bool gpulap_ledger_write_ends(gpulap_ledger *ledger, struct host *host, struct journal *journal);

/* Writes down each counter for sinks that will get it under a new name, after its peak where that has passed. */
void gpulap_ledger_write_counters(gpulap_ledger *ledger, struct host *host, struct journal *journal);

/* Forgets the profiler, and what its sinks were told. */
void gpulap_ledger_forget_profiler(gpulap_ledger *ledger);

/* ---- source.c ---- */

/* Takes an attached ledger off its profiler. Call it without the lock. */
void gpulap_ledger_detach(gpulap_ledger *ledger);

/* ---- records.c: what makes a record returns null if memory ran out ---- */

struct allocation *gpulap_ledger_new_allocation(gpulap_ledger *ledger, uint64_t id, gpulap_memory_origin origin);
struct allocation *gpulap_ledger_find_memory(const gpulap_ledger *ledger, uint64_t handle);
struct allocation *gpulap_ledger_need_memory(gpulap_ledger *ledger, uint64_t handle);
struct ledger_object *gpulap_ledger_find_object(const gpulap_ledger *ledger, VkObjectType type, uint64_t handle);
struct ledger_object *gpulap_ledger_need_object(gpulap_ledger *ledger, VkObjectType type, uint64_t handle);

/* Start and end an allocation in the counters and the sinks. Its fields may change only while it is not counted, so
 * the two in turn regroup it. The first does nothing for an alias, the second for what is not counted. */
void gpulap_ledger_count(gpulap_ledger *ledger, struct allocation *allocation);
void gpulap_ledger_uncount(gpulap_ledger *ledger, struct allocation *allocation);

/* Takes holders away, and ends and forgets the allocation if that leaves none. */
void gpulap_ledger_release(gpulap_ledger *ledger, struct allocation *allocation, unsigned holders);

void gpulap_ledger_bind(gpulap_ledger *ledger, struct ledger_object *object, struct allocation *allocation,
                        uint64_t start, uint64_t end);
void gpulap_ledger_unbind(gpulap_ledger *ledger, struct binding *binding);

/* These forget a record that has nothing left to remember. */
void gpulap_ledger_prune_memory(gpulap_ledger *ledger, struct allocation *allocation);
void gpulap_ledger_prune_object(gpulap_ledger *ledger, struct ledger_object *object);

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

/* ---- The adapters ---- */

/* Gives `allocation`, which the engine has reported, the place of the driver's report of the same memory under another
 * handle, if there is one. */
void gpulap_ledger_absorb_report(gpulap_ledger *ledger, struct allocation *allocation);

/* Go after a record comes to be held by the driver's report alone, and before it ceases to be. */
void gpulap_ledger_list_unclaimed(gpulap_ledger *ledger, struct allocation *allocation);
void gpulap_ledger_unlist_unclaimed(gpulap_ledger *ledger, struct allocation *allocation);

VkAllocationCallbacks gpulap_ledger_make_allocator(gpulap_ledger *ledger);

#endif
