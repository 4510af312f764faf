/* The adapter for VK_EXT_device_memory_report.
 *
 * The driver gives each piece of memory an id, and reports it once for each object that allocates or imports it. Each
 * report is a record, and of those with one id only the first in their list is counted. */
#include "memory/ledger.h"

#include <inttypes.h>

static uint64_t reported_handle_of(const struct allocation *allocation) {
    return allocation->origin == GPULAP_ORIGIN_DRIVER ? allocation->owner->handle : allocation->reported_handle;
}

static void set_alias(struct ledger_accounts *accounts, struct allocation *allocation, bool is_alias) {
    gpulap_accounts_uncount(accounts, allocation);
    allocation->is_alias = is_alias;
    gpulap_accounts_count(accounts, allocation);
}

static void end_report(struct ledger_accounts *accounts, struct allocation *allocation) {
    struct allocation *next = allocation->next_alias;
    gpulap_records_replace_report(&accounts->records, allocation, next);
    if (next && !allocation->is_alias) {
        set_alias(accounts, allocation, true);
        set_alias(accounts, next, false);
    }
    /* The engine frees first. If it still has this memory, the pair was mixed up with one that it has freed. */
    const bool was_mixed_up = allocation->holders != HELD_BY_REPORT && allocation->reported_handle != allocation->id;
    gpulap_accounts_release(accounts, allocation, HELD_BY_REPORT);
    if (was_mixed_up && gpulap_records_find_unpaired(&accounts->records, allocation)) {
        gpulap_accounts_uncount(accounts, allocation);
        gpulap_accounts_pair_with_report(accounts, allocation);
        gpulap_accounts_count(accounts, allocation);
    }
}

static struct allocation *record_for_memory(struct ledger_accounts *accounts, uint64_t handle, bool is_import) {
    struct allocation *allocation = gpulap_records_find_memory(&accounts->records, handle);
    if (allocation && (allocation->holders & HELD_BY_REPORT)) /* the handle is in use again, so the old one is gone */
        end_report(accounts, allocation);
    allocation = gpulap_records_ensure_memory(&accounts->records, handle);
    if (!allocation)
        return NULL;
    gpulap_accounts_uncount(accounts, allocation);
    allocation->origin = is_import ? GPULAP_ORIGIN_IMPORTED : GPULAP_ORIGIN_DEVICE;
    allocation->reported_handle = handle;
    return allocation;
}

static struct allocation *record_for_driver(struct ledger_accounts *accounts,
                                            const VkDeviceMemoryReportCallbackDataEXT *report) {
    struct ledger_object *owner =
        gpulap_records_ensure_object(&accounts->records, report->objectType, report->objectHandle);
    if (!owner)
        return NULL;
    struct allocation *allocation =
        gpulap_records_new_allocation(&accounts->records, report->memoryObjectId, GPULAP_ORIGIN_DRIVER);
    if (allocation) {
        allocation->owner = owner;
        owner->owned_count++;
    }
    gpulap_records_prune_object(&accounts->records, owner);
    return allocation;
}

static int8_t reported_heap(const VkDeviceMemoryReportCallbackDataEXT *report) {
    return (int8_t)(report->heapIndex < VK_MAX_MEMORY_HEAPS ? (int)report->heapIndex : GPULAP_UNKNOWN);
}

static void start_report(struct ledger_accounts *accounts, const VkDeviceMemoryReportCallbackDataEXT *report,
                         bool is_import) {
    struct allocation *allocation = report->objectType == VK_OBJECT_TYPE_DEVICE_MEMORY && report->objectHandle
                                        ? record_for_memory(accounts, report->objectHandle, is_import)
                                        : record_for_driver(accounts, report);
    if (!allocation)
        return;
    allocation->size_bytes = GPULAP_MIN(report->size, GPULAP_MAX_ALLOCATION_BYTES);
    if (!is_import) /* an import's heap is undefined */
        allocation->heap = reported_heap(report);
    struct map_entry *entry = gpulap_map_insert(accounts->records.host, &accounts->records.reports,
                                                gpulap_report_key(report->memoryObjectId));
    if (!entry) {
        if (allocation->holders)
            gpulap_accounts_count(accounts, allocation);
        gpulap_accounts_release(accounts, allocation, 0);
        return;
    }
    allocation->holders |= HELD_BY_REPORT;
    allocation->report_id = report->memoryObjectId;
    /* Driver memory goes to its newest owner. A VkDeviceMemory stays with the handle that came first. */
    struct allocation *first = entry->pointer;
    allocation->is_alias = first && first->origin != GPULAP_ORIGIN_DRIVER;
    if (first && is_import && !allocation->is_alias)
        allocation->heap = first->heap;
    if (allocation->holders == HELD_BY_REPORT)
        gpulap_records_add_unpaired(&accounts->records, allocation);
    if (first && allocation->is_alias) {
        allocation->next_alias = first->next_alias;
        first->next_alias = allocation;
        return;
    }
    if (first)
        set_alias(accounts, first, true);
    allocation->next_alias = first;
    entry->pointer = allocation;
    gpulap_accounts_count(accounts, allocation);
}

/* The record that a report ends: the one of its object, or else any with its id. */
static struct allocation *find_report(const struct ledger_accounts *accounts,
                                      const VkDeviceMemoryReportCallbackDataEXT *report) {
    const struct map_entry *entry =
        gpulap_map_find(&accounts->records.reports, gpulap_report_key(report->memoryObjectId));
    struct allocation *allocation = entry ? entry->pointer : NULL;
    while (allocation && allocation->next_alias && reported_handle_of(allocation) != report->objectHandle)
        allocation = allocation->next_alias;
    return allocation;
}

VKAPI_ATTR void VKAPI_CALL gpulap_on_memory_report(const VkDeviceMemoryReportCallbackDataEXT *report, void *user) {
    gpulap_ledger *ledger = user;
    if (!ledger)
        return;
    bool is_unknown = false;
    gpulap_ledger_begin(ledger);
    switch (report->type) {
    case VK_DEVICE_MEMORY_REPORT_EVENT_TYPE_ALLOCATE_EXT:
    case VK_DEVICE_MEMORY_REPORT_EVENT_TYPE_IMPORT_EXT:
        start_report(&ledger->accounts, report, report->type == VK_DEVICE_MEMORY_REPORT_EVENT_TYPE_IMPORT_EXT);
        break;
    case VK_DEVICE_MEMORY_REPORT_EVENT_TYPE_FREE_EXT:
    case VK_DEVICE_MEMORY_REPORT_EVENT_TYPE_UNIMPORT_EXT: {
        struct allocation *allocation = find_report(&ledger->accounts, report);
        is_unknown = !allocation;
        if (allocation)
            end_report(&ledger->accounts, allocation);
        break;
    }
    case VK_DEVICE_MEMORY_REPORT_EVENT_TYPE_ALLOCATION_FAILED_EXT: {
        const bool is_memory = report->objectType == VK_OBJECT_TYPE_DEVICE_MEMORY;
        gpulap_emit_memory_failure(&ledger->accounts.emitter,
                                   (gpulap_memory_event){
                                       .size_bytes = report->size,
                                       .object_type = is_memory ? 0 : (uint32_t)report->objectType,
                                       .heap = reported_heap(report),
                                       .memory_type = GPULAP_UNKNOWN,
                                       .origin = is_memory ? GPULAP_ORIGIN_DEVICE : GPULAP_ORIGIN_DRIVER,
                                   });
        break;
    }
    default:
        break;
    }
    gpulap_ledger_end(ledger);
    if (is_unknown)
        gpulap_log_warning(&ledger->host, GPULAP_ERROR_UNKNOWN_ALLOCATION,
                           "the driver reports the end of memory object 0x%" PRIx64 ", which is not alive",
                           report->memoryObjectId);
}
