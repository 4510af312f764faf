/* A ledger: its accounts, and the one lock that guards them and so puts its events in order.
 *
 * The lock is taken after the profiler's delivery lock, and is never held while a sink runs. */
#ifndef GPULAP_MEMORY_LEDGER_H
#define GPULAP_MEMORY_LEDGER_H

#include "memory/accounts.h"
#include "os/exit.h"

#define GPULAP_MAX_POSTPONED_CALLS 4

/* Allocations and frees that have been called, and that the records do not show yet: see ledger.c. */
struct postponed_calls {
    size_t count;
    struct postponed_call {
        int64_t time_ns;
        uint64_t handle, size_bytes;
        struct allocation *freed; /* null in an allocation. A free is first in the queue, so this stays valid. */
        uint32_t thread_id;
        int8_t memory_type;
        uint8_t origin, holder;
    } calls[GPULAP_MAX_POSTPONED_CALLS];
};

struct gpulap_ledger {
    struct host host;
    struct exit_guard guard; /* its events are delivered at exit too */
    char name[GPULAP_MAX_LEDGER_NAME_BYTES + 1];
    VkAllocationCallbacks wrapped_allocator;

    struct mutex lock; /* guards the rest, and is taken through gpulap_ledger_lock */
    struct postponed_calls postponed;
    struct postponed_calls misuses;  /* finished calls that were wrong, and are logged once the lock is released */
    VkAllocationCallbacks allocator; /* zero until it is first asked for */
    VkPhysicalDevice physical_device;
    PFN_vkGetPhysicalDeviceMemoryProperties2 query_budget; /* null without the extension */
    int8_t heap_of_type[VK_MAX_MEMORY_TYPES];
    gpulap_profiler *profiler;
    struct ledger_source *source; /* of that profiler; only attach.c uses it */
    struct ledger_accounts accounts;
};

/* Frees a ledger that has no profiler. */
void gpulap_ledger_free(gpulap_ledger *ledger);

void gpulap_ledger_lock(gpulap_ledger *ledger);
void gpulap_ledger_unlock(gpulap_ledger *ledger);

/* Lock and unlock around an operation: one call that may change the accounts, and whose events share a time. */
void gpulap_ledger_begin(gpulap_ledger *ledger);
void gpulap_ledger_end(gpulap_ledger *ledger);

/* Call it without the lock. */
void gpulap_ledger_log_not_alive(gpulap_ledger *ledger, const char *what, uint64_t handle);

#endif
