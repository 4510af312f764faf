/* The adapter for VkAllocationCallbacks, which counts the host memory that a driver takes. */
#include "memory/ledger.h"

/* Lies just before what the driver is given, since pfnFree is told only an address. */
struct host_header {
    void *base; /* what the allocator below gave */
    size_t size_bytes;
    struct allocation *allocation; /* null if there was no memory for a record */
};

static struct host_header *host_header_of(void *memory) {
    return (struct host_header *)memory - 1;
}

static VKAPI_ATTR void *VKAPI_CALL allocate_host_memory(void *user, size_t size_bytes, size_t alignment,
                                                        VkSystemAllocationScope scope) {
    gpulap_ledger *ledger = user;
    const VkAllocationCallbacks *wrapped = &ledger->wrapped_allocator;
    const size_t header_alignment = _Alignof(struct host_header);
    alignment = GPULAP_MAX(alignment, header_alignment);
    const size_t extra_bytes = sizeof(struct host_header) + alignment - 1;
    const int8_t known_scope = (int8_t)((unsigned)scope <= VK_SYSTEM_ALLOCATION_SCOPE_INSTANCE ? (int)scope : -1);
    char *base = NULL;
    if (size_bytes <= SIZE_MAX - extra_bytes)
        base = wrapped->pfnAllocation
                   ? wrapped->pfnAllocation(wrapped->pUserData, size_bytes + extra_bytes, header_alignment, scope)
                   : gpulap_allocate(&ledger->host, size_bytes + extra_bytes);
    char *memory = base ? base + extra_bytes - ((uintptr_t)base + extra_bytes) % alignment : NULL;

    gpulap_ledger_begin(ledger);
    struct allocation *allocation =
        memory ? gpulap_records_new_allocation(&ledger->accounts.records, (uintptr_t)memory, GPULAP_ORIGIN_HOST) : NULL;
    if (allocation) {
        allocation->size_bytes = size_bytes;
        allocation->memory_type = known_scope;
        allocation->holders = HELD_BY_ENGINE;
        gpulap_accounts_count(&ledger->accounts, allocation);
    } else if (!memory) {
        gpulap_emit_memory_failure(&ledger->accounts.emitter, (gpulap_memory_event){.size_bytes = size_bytes,
                                                                                    .heap = GPULAP_UNKNOWN,
                                                                                    .memory_type = known_scope,
                                                                                    .origin = GPULAP_ORIGIN_HOST});
    }
    gpulap_ledger_end(ledger);
    if (memory)
        *host_header_of(memory) = (struct host_header){base, size_bytes, allocation};
    return memory;
}

static VKAPI_ATTR void VKAPI_CALL free_host_memory(void *user, void *memory) {
    gpulap_ledger *ledger = user;
    if (!memory)
        return;
    const struct host_header header = *host_header_of(memory);
    if (header.allocation) {
        gpulap_ledger_begin(ledger);
        gpulap_accounts_release(&ledger->accounts, header.allocation, HELD_BY_ENGINE);
        gpulap_ledger_end(ledger);
    }
    if (ledger->wrapped_allocator.pfnFree)
        ledger->wrapped_allocator.pfnFree(ledger->wrapped_allocator.pUserData, header.base);
    else
        gpulap_free(&ledger->host, header.base);
}

static VKAPI_ATTR void *VKAPI_CALL reallocate_host_memory(void *user, void *original, size_t size_bytes,
                                                          size_t alignment, VkSystemAllocationScope scope) {
    void *memory = size_bytes ? allocate_host_memory(user, size_bytes, alignment, scope) : NULL;
    if (memory && original)
        memcpy(memory, original, GPULAP_MIN(size_bytes, host_header_of(original)->size_bytes));
    if (memory || !size_bytes) /* a failure keeps the original */
        free_host_memory(user, original);
    return memory;
}

static VKAPI_ATTR void VKAPI_CALL pass_on_internal_allocation(void *user, size_t size_bytes,
                                                              VkInternalAllocationType type,
                                                              VkSystemAllocationScope scope) {
    const VkAllocationCallbacks *wrapped = &((gpulap_ledger *)user)->wrapped_allocator;
    wrapped->pfnInternalAllocation(wrapped->pUserData, size_bytes, type, scope);
}

static VKAPI_ATTR void VKAPI_CALL pass_on_internal_free(void *user, size_t size_bytes, VkInternalAllocationType type,
                                                        VkSystemAllocationScope scope) {
    const VkAllocationCallbacks *wrapped = &((gpulap_ledger *)user)->wrapped_allocator;
    wrapped->pfnInternalFree(wrapped->pUserData, size_bytes, type, scope);
}

const VkAllocationCallbacks *gpulap_ledger_allocator(gpulap_ledger *ledger) {
    if (!ledger)
        return NULL;
    const bool notifies = ledger->wrapped_allocator.pfnInternalAllocation && ledger->wrapped_allocator.pfnInternalFree;
    gpulap_ledger_lock(ledger);
    if (!ledger->allocator.pUserData)
        ledger->allocator = (VkAllocationCallbacks){
            .pUserData = ledger,
            .pfnAllocation = allocate_host_memory,
            .pfnReallocation = reallocate_host_memory,
            .pfnFree = free_host_memory,
            .pfnInternalAllocation = notifies ? pass_on_internal_allocation : NULL,
            .pfnInternalFree = notifies ? pass_on_internal_free : NULL,
        };
    gpulap_ledger_unlock(ledger);
    return &ledger->allocator;
}
