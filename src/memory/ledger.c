/* A ledger's lifetime and lock, and the calls that allocate and free a VkDeviceMemory.
 *
 * In a large ledger most of the cost of those calls is cache misses, on the table and then on the record. So they only
 * note their time, prefetch what they need, and wait in a short queue. Whoever takes the lock next finishes them before
 * anything else, so nobody can see the delay. With 100,000 live allocations this halves their cost. */
#include "memory/ledger.h"

#include "base/prefetch.h"
#include "os/process.h"

#include <inttypes.h>

#define LEDGER_DEFAULT_BUFFER_BYTES ((size_t)16 << 20)

static gpulap_result check_ledger_desc(struct host *host, const gpulap_ledger_desc *desc) {
    const VkAllocationCallbacks *wrapped = desc->vulkan_allocator;
    if (desc->name && strlen(desc->name) > GPULAP_MAX_LEDGER_NAME_BYTES)
        return gpulap_fail(host, GPULAP_ERROR_INVALID_ARGUMENT, "the ledger's name is longer than %d bytes",
                           GPULAP_MAX_LEDGER_NAME_BYTES);
    if (wrapped && (!wrapped->pfnAllocation || !wrapped->pfnFree))
        return gpulap_fail(host, GPULAP_ERROR_INVALID_ARGUMENT, "vulkan_allocator lacks pfnAllocation or pfnFree");
    return gpulap_check_reserved(host, gpulap_ledger_desc, desc);
}

gpulap_result gpulap_create_ledger(const gpulap_ledger_desc *desc, gpulap_ledger **out) {
    const gpulap_ledger_desc defaults = {0};
    desc = desc ? desc : &defaults;
    struct host host;
    gpulap_result result = gpulap_host_init(&host, &desc->host);
    if (!out)
        return gpulap_fail(&host, GPULAP_ERROR_INVALID_ARGUMENT, "the place for the ledger is null");
    *out = NULL;
    result = result != GPULAP_OK ? result : check_ledger_desc(&host, desc);
    if (result != GPULAP_OK)
        return result;
    gpulap_ledger *ledger = gpulap_allocate_zeroed(&host, sizeof *ledger);
    if (!ledger)
        return GPULAP_ERROR_OUT_OF_MEMORY;
    ledger->host.callbacks = gpulap_exit_guard(&ledger->guard, host.callbacks);
    ledger->host.messages.keeps_copies = true;
    if (desc->vulkan_allocator)
        ledger->wrapped_allocator = *desc->vulkan_allocator;
    gpulap_mutex_init(&ledger->lock);
    memset(ledger->heap_of_type, GPULAP_UNKNOWN, sizeof ledger->heap_of_type);
    (void)snprintf(ledger->name, sizeof ledger->name, "%s", desc->name ? desc->name : "");
    struct ledger_accounts *accounts = &ledger->accounts;
    gpulap_records_init(&accounts->records, &ledger->host);
    gpulap_counters_init(&accounts->counters, ledger->name);
    accounts->emitter = (struct ledger_emitter){&ledger->host, &accounts->records, &accounts->counters,
                                                desc->buffer_bytes ? desc->buffer_bytes : LEDGER_DEFAULT_BUFFER_BYTES,
                                                .is_behind = true};
    *out = ledger;
    return GPULAP_OK;
}

void gpulap_ledger_free(gpulap_ledger *ledger) {
    gpulap_records_free(&ledger->accounts.records);
    gpulap_mutex_destroy(&ledger->lock);
    gpulap_messages_free(&ledger->host);
    gpulap_free(&ledger->host, ledger);
}

/* ---- Allocating and freeing ---- */

/* Fills in a record from the engine's call. The driver may have reported the same memory first. */
static void fill_in_memory(gpulap_ledger *ledger, struct allocation *allocation, const struct postponed_call *call) {
    gpulap_records_remove_unpaired(&ledger->accounts.records, allocation);
    if (allocation->holders && allocation->memory_type == call->memory_type)
        return;
    /* The driver's report knows the true size and the origin, but not the type. */
    gpulap_accounts_uncount(&ledger->accounts, allocation);
    allocation->memory_type = call->memory_type;
    if (allocation->heap == GPULAP_UNKNOWN)
        allocation->heap = ledger->heap_of_type[call->memory_type];
    if (!allocation->holders) {
        allocation->origin = call->origin;
        allocation->size_bytes = call->size_bytes;
        if (ledger->accounts.records.unpaired)
            gpulap_accounts_pair_with_report(&ledger->accounts, allocation);
    }
    gpulap_accounts_count(&ledger->accounts, allocation);
}

/* These two return false for a misuse. */
static bool finish_allocation(gpulap_ledger *ledger, const struct postponed_call *call) {
    struct allocation *allocation = gpulap_records_ensure_memory(&ledger->accounts.records, call->handle);
    const bool missed_free = allocation && (allocation->holders & call->holder);
    if (missed_free) {
        gpulap_accounts_release(&ledger->accounts, allocation, call->holder);
        allocation = gpulap_records_ensure_memory(&ledger->accounts.records, call->handle);
    }
    if (allocation) {
        fill_in_memory(ledger, allocation, call);
        allocation->holders |= call->holder;
    }
    return !missed_free;
}

static bool finish_free(gpulap_ledger *ledger, const struct postponed_call *call) {
    const bool was_held = call->freed->holders & call->holder;
    gpulap_accounts_release(&ledger->accounts, call->freed, call->holder);
    return was_held;
}

static void finish_postponed_calls(gpulap_ledger *ledger) {
    for (size_t i = 0; i < ledger->postponed.count; i++) {
        const struct postponed_call *call = &ledger->postponed.calls[i];
        if (ledger->profiler)
            gpulap_emitter_begin_operation(&ledger->accounts.emitter, call->time_ns, call->thread_id);
        if (!(call->freed ? finish_free(ledger, call) : finish_allocation(ledger, call)))
            ledger->misuses.calls[ledger->misuses.count++] = *call;
        gpulap_emitter_end_operation(&ledger->accounts.emitter);
    }
    ledger->postponed.count = 0;
}

/* The clock is read under the lock, so that times rise through the ledger's buffer. */
static int64_t time_of_operation(const gpulap_ledger *ledger) {
    return ledger->profiler ? gpulap_now_ns() : 0;
}

static void prefetch_memory_entry(const gpulap_ledger *ledger, uint64_t handle) {
    const struct map *memories = &ledger->accounts.records.memories;
    if (!memories->capacity)
        return;
    /* A search or a removal often runs on for a few entries, and so into the next cache line. */
    const size_t mask = memories->capacity - 1, home = (size_t)gpulap_hash_number(handle) & mask;
    gpulap_prefetch(&memories->entries[home], 1, true);
    gpulap_prefetch(&memories->entries[(home + 3) & mask], 1, true);
}

void gpulap_ledger_log_not_alive(gpulap_ledger *ledger, const char *what, uint64_t handle) {
    gpulap_log_misuse(&ledger->host, GPULAP_ERROR_UNKNOWN_ALLOCATION,
                      "VkDeviceMemory 0x%" PRIx64 " is %s, but was never allocated or is already freed", handle, what);
}

static void postpone_allocation(gpulap_ledger *ledger, enum allocation_holder holder, gpulap_memory_origin origin,
                                uint64_t handle, uint64_t size_bytes, uint32_t memory_type) {
    if (!ledger)
        return;
    if (!handle || size_bytes > GPULAP_MAX_ALLOCATION_BYTES || memory_type >= VK_MAX_MEMORY_TYPES) {
        gpulap_log_misuse(&ledger->host, GPULAP_ERROR_INVALID_ARGUMENT,
                          "VkDeviceMemory 0x%" PRIx64 " of %" PRIu64 " bytes in memory type %" PRIu32 " cannot exist",
                          handle, size_bytes, memory_type);
        return;
    }
    gpulap_lock(&ledger->lock);
    prefetch_memory_entry(ledger, handle);
    if (ledger->postponed.count == GPULAP_MAX_POSTPONED_CALLS)
        finish_postponed_calls(ledger);
    ledger->postponed.calls[ledger->postponed.count++] = (struct postponed_call){
        .time_ns = time_of_operation(ledger),
        .handle = handle,
        .size_bytes = size_bytes,
        .thread_id = gpulap_thread_id(),
        .memory_type = (int8_t)memory_type,
        .origin = (uint8_t)origin,
        .holder = (uint8_t)holder,
    };
    gpulap_ledger_unlock(ledger);
}

/* It searches the table at once, so that the usual double free is reported from the call that makes it. */
static void postpone_free(gpulap_ledger *ledger, enum allocation_holder holder, uint64_t handle) {
    if (!ledger || !handle) /* vkFreeMemory takes a null handle too */
        return;
    gpulap_lock(&ledger->lock);
    prefetch_memory_entry(ledger, handle);
    const int64_t time_ns = time_of_operation(ledger);
    finish_postponed_calls(ledger);
    struct allocation *allocation = gpulap_records_find_memory(&ledger->accounts.records, handle);
    if (allocation) {
        gpulap_prefetch(allocation, sizeof *allocation, true);
        ledger->postponed.calls[ledger->postponed.count++] = (struct postponed_call){
            .time_ns = time_ns,
            .handle = handle,
            .freed = allocation,
            .thread_id = gpulap_thread_id(),
            .holder = (uint8_t)holder,
        };
    }
    gpulap_ledger_unlock(ledger);
    if (!allocation)
        gpulap_ledger_log_not_alive(ledger, "freed", handle);
}

void gpulap_track_allocation(gpulap_ledger *ledger, VkDeviceMemory memory, VkDeviceSize size_bytes,
                             uint32_t memory_type) {
    postpone_allocation(ledger, HELD_BY_ENGINE, GPULAP_ORIGIN_DEVICE, (uint64_t)memory, size_bytes, memory_type);
}

void gpulap_track_import(gpulap_ledger *ledger, VkDeviceMemory memory, VkDeviceSize size_bytes, uint32_t memory_type) {
    postpone_allocation(ledger, HELD_BY_ENGINE, GPULAP_ORIGIN_IMPORTED, (uint64_t)memory, size_bytes, memory_type);
}

void gpulap_track_free(gpulap_ledger *ledger, VkDeviceMemory memory) {
    postpone_free(ledger, HELD_BY_ENGINE, (uint64_t)memory);
}

VKAPI_ATTR void VKAPI_CALL gpulap_on_vma_allocate(struct VmaAllocator_T *allocator, uint32_t memory_type,
                                                  VkDeviceMemory memory, VkDeviceSize size_bytes, void *ledger) {
    (void)allocator;
    postpone_allocation(ledger, HELD_BY_VMA, GPULAP_ORIGIN_DEVICE, (uint64_t)memory, size_bytes, memory_type);
}

VKAPI_ATTR void VKAPI_CALL gpulap_on_vma_free(struct VmaAllocator_T *allocator, uint32_t memory_type,
                                              VkDeviceMemory memory, VkDeviceSize size_bytes, void *ledger) {
    (void)allocator, (void)memory_type, (void)size_bytes;
    postpone_free(ledger, HELD_BY_VMA, (uint64_t)memory);
}

/* ---- The lock ---- */

void gpulap_ledger_lock(gpulap_ledger *ledger) {
    gpulap_lock(&ledger->lock);
    finish_postponed_calls(ledger);
}

/* Misuses are logged outside the lock, since the log may wait for a disk. */
static GPULAP_NOINLINE void unlock_and_log_misuses(gpulap_ledger *ledger) {
    const struct postponed_calls misuses = ledger->misuses;
    ledger->misuses.count = 0;
    gpulap_unlock(&ledger->lock);
    for (const struct postponed_call *call = misuses.calls; call < misuses.calls + misuses.count; call++)
        if (call->freed)
            gpulap_ledger_log_not_alive(ledger, "freed", call->handle);
        else
            gpulap_log_misuse(&ledger->host, GPULAP_ERROR_INVALID_ARGUMENT,
                              "VkDeviceMemory 0x%" PRIx64
                              " is allocated again without a free, and replaces the earlier one",
                              call->handle);
}

void gpulap_ledger_unlock(gpulap_ledger *ledger) {
    if (GPULAP_UNLIKELY(ledger->misuses.count))
        unlock_and_log_misuses(ledger);
    else
        gpulap_unlock(&ledger->lock);
}

void gpulap_ledger_begin(gpulap_ledger *ledger) {
    gpulap_ledger_lock(ledger);
    if (ledger->profiler)
        gpulap_emitter_begin_operation(&ledger->accounts.emitter, gpulap_now_ns(), gpulap_thread_id());
}

void gpulap_ledger_end(gpulap_ledger *ledger) {
    gpulap_emitter_end_operation(&ledger->accounts.emitter);
    gpulap_ledger_unlock(ledger);
}
