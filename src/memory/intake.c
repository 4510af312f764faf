/* The way into the ledger: its lock, and the allocations and frees that wait behind it for a moment.
 *
 * In a large ledger most of an event's cost is cache misses, on the table and then on the record. So an allocation or
 * a free only notes its time and asks for the memory that it needs. Whoever takes the lock next finishes it before
 * anything else, so nobody can see the delay, and the misses of several calls overlap. */
#include "memory/ledger.h"

#include "base/prefetch.h"
#include "os/process.h"

#include <inttypes.h>

static void claim_memory(gpulap_ledger *ledger, struct allocation *allocation, const struct postponed_call *call) {
    if (allocation->is_unclaimed)
        gpulap_ledger_unlist_unclaimed(ledger, allocation);
    if (allocation->holders && allocation->memory_type == call->memory_type)
        return;
    /* The driver's report knows the true size and the origin, but not the type. */
    gpulap_ledger_uncount(ledger, allocation);
    allocation->memory_type = call->memory_type;
    if (allocation->heap == GPULAP_UNKNOWN)
        allocation->heap = ledger->heap_of_type[call->memory_type];
    if (!allocation->holders) {
        allocation->origin = call->origin;
        allocation->size_bytes = call->size_bytes;
        if (ledger->unclaimed)
            gpulap_ledger_absorb_report(ledger, allocation);
    }
    gpulap_ledger_count(ledger, allocation);
}

/* These two return false for a mistake of the caller's. */
static bool finish_allocation(gpulap_ledger *ledger, const struct postponed_call *call) {
    struct allocation *allocation = gpulap_ledger_need_memory(ledger, call->handle);
    const bool missed_free = allocation && (allocation->holders & call->holder);
    if (missed_free) {
        gpulap_ledger_release(ledger, allocation, call->holder);
        allocation = gpulap_ledger_need_memory(ledger, call->handle);
    }
    if (allocation) {
        claim_memory(ledger, allocation, call);
        allocation->holders |= call->holder;
    }
    return !missed_free;
}

static bool finish_free(gpulap_ledger *ledger, const struct postponed_call *call) {
    const bool was_held = call->freed->holders & call->holder;
    gpulap_ledger_release(ledger, call->freed, call->holder);
    return was_held;
}

static void finish_postponed_calls(gpulap_ledger *ledger) {
    for (size_t i = 0; i < ledger->postponed.count; i++) {
        const struct postponed_call *call = &ledger->postponed.calls[i];
        if (ledger->profiler)
            gpulap_ledger_open_operation(ledger, call->time_ns, call->thread_id);
        if (!(call->freed ? finish_free(ledger, call) : finish_allocation(ledger, call)))
            ledger->mistaken.calls[ledger->mistaken.count++] = *call;
        gpulap_ledger_close_operation(ledger);
    }
    ledger->postponed.count = 0;
}

/* The clock is read under the lock, so that times rise through the journal. */
static int64_t time_of_operation(const gpulap_ledger *ledger) {
    return ledger->profiler ? gpulap_now_ns() : 0;
}

static void prefetch_memory_entry(const gpulap_ledger *ledger, uint64_t handle) {
    const struct map *memories = &ledger->memories;
    if (!memories->capacity)
        return;
    /* A search or a removal often runs on for a few entries, and so into the next line. */
    const size_t mask = memories->capacity - 1, home = (size_t)gpulap_hash_number(handle) & mask;
    gpulap_prefetch(&memories->entries[home], 1, true);
    gpulap_prefetch(&memories->entries[(home + 3) & mask], 1, true);
}

void gpulap_ledger_complain_not_alive(gpulap_ledger *ledger, const char *what, uint64_t handle) {
    gpulap_log_misuse(&ledger->host, GPULAP_ERROR_UNKNOWN_ALLOCATION,
                      "VkDeviceMemory 0x%" PRIx64 " is %s, but was never allocated or is already freed", handle, what);
}

void gpulap_ledger_hold(gpulap_ledger *ledger, enum allocation_holder holder, gpulap_memory_origin origin,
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
void gpulap_ledger_let_go(gpulap_ledger *ledger, enum allocation_holder holder, uint64_t handle) {
    if (!ledger || !handle) /* vkFreeMemory takes a null handle too */
        return;
    gpulap_lock(&ledger->lock);
    prefetch_memory_entry(ledger, handle);
    const int64_t time_ns = time_of_operation(ledger);
    finish_postponed_calls(ledger);
    struct allocation *allocation = gpulap_ledger_find_memory(ledger, handle);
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
        gpulap_ledger_complain_not_alive(ledger, "freed", handle);
}

void gpulap_ledger_lock(gpulap_ledger *ledger) {
    gpulap_lock(&ledger->lock);
    finish_postponed_calls(ledger);
}

/* Complaints are made outside the lock, since the log may wait for a disk. */
static GPULAP_NOINLINE void unlock_and_complain(gpulap_ledger *ledger) {
    const struct postponed_calls mistaken = ledger->mistaken;
    ledger->mistaken.count = 0;
    gpulap_unlock(&ledger->lock);
    for (const struct postponed_call *call = mistaken.calls; call < mistaken.calls + mistaken.count; call++)
        if (call->freed)
            gpulap_ledger_complain_not_alive(ledger, "freed", call->handle);
        else
            gpulap_log_misuse(&ledger->host, GPULAP_ERROR_INVALID_ARGUMENT,
                              "VkDeviceMemory 0x%" PRIx64
                              " is allocated again without a free, and replaces the earlier one",
                              call->handle);
}

void gpulap_ledger_unlock(gpulap_ledger *ledger) {
    if (GPULAP_UNLIKELY(ledger->mistaken.count))
        unlock_and_complain(ledger);
    else
        gpulap_unlock(&ledger->lock);
}

void gpulap_ledger_begin(gpulap_ledger *ledger) {
    gpulap_ledger_lock(ledger);
    if (ledger->profiler)
        gpulap_ledger_open_operation(ledger, gpulap_now_ns(), gpulap_thread_id());
}

void gpulap_ledger_end(gpulap_ledger *ledger) {
    gpulap_ledger_close_operation(ledger);
    gpulap_ledger_unlock(ledger);
}
