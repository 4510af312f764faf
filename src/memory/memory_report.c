/* The adapter for VK_EXT_device_memory_report.
 *
 * The driver gives each piece of memory an id, and reports it once for each object that allocates or imports it. Each
 * report is a record, and of those with one id only the first in their list is counted. */
#include "memory/ledger.h"

#include <inttypes.h>

/* A map cannot hold the key 0, which is as good an id as any. */
static uint64_t report_key(uint64_t id) {
    return id ? id : UINT64_MAX;
}

static uint64_t reported_handle_of(const struct allocation *allocation) {
    return allocation->origin == GPULAP_ORIGIN_DRIVER ? allocation->owner->handle : allocation->reported_handle;
}

static void set_alias(gpulap_ledger *ledger, struct allocation *allocation, bool is_alias) {
    gpulap_ledger_uncount(ledger, allocation);
    allocation->is_alias = is_alias;
    gpulap_ledger_count(ledger, allocation);
}

/* Takes a record out of its list, and puts `heir` in its place. */
static void replace_report(gpulap_ledger *ledger, const struct allocation *allocation, struct allocation *heir) {
    struct map_entry *entry = gpulap_map_find(&ledger->reports, report_key(allocation->report_id));
    struct allocation *first = entry->pointer, **link = &first;
    while (*link != allocation)
        link = &(*link)->next_alias;
    *link = heir;
    entry->pointer = first;
    if (!first)
        gpulap_map_remove(&ledger->reports, entry);
}

/* ---- Pairing reports with the engine's allocations ----
 *
 * Below a layer that wraps handles, as validation does, the driver reports another handle than the engine gets. But it
 * does so during vkAllocateMemory, so the report is waiting when the engine tells of the memory, on whatever thread.
 * The pair is the report that fits best. Two of one size and heap can be mixed up, which changes no counter. */

/* Orders the reports of one size by their heap, and tells them apart by the address of their record. */
static uint64_t unclaimed_tag(int8_t heap, const struct allocation *allocation) {
    return (uint64_t)(heap + 1) << 58 | (uintptr_t)allocation >> 6;
}

void gpulap_ledger_list_unclaimed(gpulap_ledger *ledger, struct allocation *allocation) {
    if (allocation->is_unclaimed || allocation->origin == GPULAP_ORIGIN_DRIVER)
        return;
    struct binding *node = gpulap_pool_take(&ledger->host, &ledger->binding_pool);
    if (!node)
        return;
    *node =
        (struct binding){.range = {.start = allocation->size_bytes, .tag = unclaimed_tag(allocation->heap, allocation)},
                         .allocation = allocation};
    ledger->unclaimed = gpulap_ranges_insert(ledger->unclaimed, &node->range);
    allocation->is_unclaimed = true;
}

void gpulap_ledger_unlist_unclaimed(gpulap_ledger *ledger, struct allocation *allocation) {
    if (!allocation->is_unclaimed)
        return;
    struct range *node =
        gpulap_ranges_find(ledger->unclaimed, allocation->size_bytes, unclaimed_tag(allocation->heap, allocation));
    ledger->unclaimed = gpulap_ranges_remove(ledger->unclaimed, node);
    gpulap_pool_give_back(&ledger->binding_pool, node);
    allocation->is_unclaimed = false;
}

/* The smallest that is large enough, since drivers round sizes up, and of those one in the same heap. */
static struct allocation *find_unclaimed(const gpulap_ledger *ledger, const struct allocation *allocation) {
    struct range *smallest = gpulap_ranges_find_from(ledger->unclaimed, allocation->size_bytes, 0);
    if (!smallest)
        return NULL;
    const int8_t heap = (int8_t)(allocation->origin == GPULAP_ORIGIN_IMPORTED ? GPULAP_UNKNOWN : allocation->heap);
    struct range *in_heap = gpulap_ranges_find_from(ledger->unclaimed, smallest->start, unclaimed_tag(heap, NULL));
    return ((struct binding *)(in_heap && in_heap->start == smallest->start ? in_heap : smallest))->allocation;
}

void gpulap_ledger_absorb_report(gpulap_ledger *ledger, struct allocation *allocation) {
    struct allocation *reported = find_unclaimed(ledger, allocation);
    if (!reported)
        return;
    allocation->size_bytes = reported->size_bytes;
    allocation->origin = reported->origin;
    if (reported->heap != GPULAP_UNKNOWN)
        allocation->heap = reported->heap;
    allocation->report_id = reported->report_id;
    allocation->reported_handle = reported->reported_handle;
    allocation->next_alias = reported->next_alias;
    allocation->is_alias = reported->is_alias;
    allocation->holders |= HELD_BY_REPORT;
    replace_report(ledger, reported, allocation);
    gpulap_ledger_release(ledger, reported, HELD_BY_REPORT);
}

/* ---- Reports ---- */

static void end_report(gpulap_ledger *ledger, struct allocation *allocation) {
    struct allocation *next = allocation->next_alias;
    replace_report(ledger, allocation, next);
    if (next && !allocation->is_alias) {
        set_alias(ledger, allocation, true);
        set_alias(ledger, next, false);
    }
    /* The engine frees first. If it still has this memory, the pair was mixed up with one that it has let go. */
    const bool was_mixed_up = allocation->holders != HELD_BY_REPORT && allocation->reported_handle != allocation->id;
    gpulap_ledger_release(ledger, allocation, HELD_BY_REPORT);
    if (was_mixed_up && find_unclaimed(ledger, allocation)) {
        gpulap_ledger_uncount(ledger, allocation);
        gpulap_ledger_absorb_report(ledger, allocation);
        gpulap_ledger_count(ledger, allocation);
    }
}

static struct allocation *record_for_memory(gpulap_ledger *ledger, uint64_t handle, bool is_import) {
    struct allocation *allocation = gpulap_ledger_find_memory(ledger, handle);
    if (allocation && (allocation->holders & HELD_BY_REPORT)) /* the handle is in use again, so the old one is gone */
        end_report(ledger, allocation);
    allocation = gpulap_ledger_need_memory(ledger, handle);
    if (!allocation)
        return NULL;
    gpulap_ledger_uncount(ledger, allocation);
    allocation->origin = is_import ? GPULAP_ORIGIN_IMPORTED : GPULAP_ORIGIN_DEVICE;
    allocation->reported_handle = handle;
    return allocation;
}

static struct allocation *record_for_driver(gpulap_ledger *ledger, const VkDeviceMemoryReportCallbackDataEXT *report) {
    struct ledger_object *owner = gpulap_ledger_need_object(ledger, report->objectType, report->objectHandle);
    if (!owner)
        return NULL;
    struct allocation *allocation = gpulap_ledger_new_allocation(ledger, report->memoryObjectId, GPULAP_ORIGIN_DRIVER);
    if (allocation) {
        allocation->owner = owner;
        owner->owned_count++;
    }
    gpulap_ledger_prune_object(ledger, owner);
    return allocation;
}

static int8_t reported_heap(const VkDeviceMemoryReportCallbackDataEXT *report) {
    return (int8_t)(report->heapIndex < VK_MAX_MEMORY_HEAPS ? (int)report->heapIndex : GPULAP_UNKNOWN);
}

static void start_report(gpulap_ledger *ledger, const VkDeviceMemoryReportCallbackDataEXT *report, bool is_import) {
    struct allocation *allocation = report->objectType == VK_OBJECT_TYPE_DEVICE_MEMORY && report->objectHandle
                                        ? record_for_memory(ledger, report->objectHandle, is_import)
                                        : record_for_driver(ledger, report);
    if (!allocation)
        return;
    allocation->size_bytes = GPULAP_MIN(report->size, GPULAP_MAX_ALLOCATION_BYTES);
    if (!is_import) /* an import's heap is undefined */
        allocation->heap = reported_heap(report);
    struct map_entry *entry = gpulap_map_insert(&ledger->host, &ledger->reports, report_key(report->memoryObjectId));
    if (!entry) {
        if (allocation->holders)
            gpulap_ledger_count(ledger, allocation);
        gpulap_ledger_release(ledger, allocation, 0);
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
        gpulap_ledger_list_unclaimed(ledger, allocation);
    if (first && allocation->is_alias) {
        allocation->next_alias = first->next_alias;
        first->next_alias = allocation;
        return;
    }
    if (first)
        set_alias(ledger, first, true);
    allocation->next_alias = first;
    entry->pointer = allocation;
    gpulap_ledger_count(ledger, allocation);
}

/* The record that a report ends: the one of its object, or else any with its id. */
static struct allocation *find_report(const gpulap_ledger *ledger, const VkDeviceMemoryReportCallbackDataEXT *report) {
    const struct map_entry *entry = gpulap_map_find(&ledger->reports, report_key(report->memoryObjectId));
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
        start_report(ledger, report, report->type == VK_DEVICE_MEMORY_REPORT_EVENT_TYPE_IMPORT_EXT);
        break;
    case VK_DEVICE_MEMORY_REPORT_EVENT_TYPE_FREE_EXT:
    case VK_DEVICE_MEMORY_REPORT_EVENT_TYPE_UNIMPORT_EXT: {
        struct allocation *allocation = find_report(ledger, report);
        is_unknown = !allocation;
        if (allocation)
            end_report(ledger, allocation);
        break;
    }
    case VK_DEVICE_MEMORY_REPORT_EVENT_TYPE_ALLOCATION_FAILED_EXT: {
        const bool is_memory = report->objectType == VK_OBJECT_TYPE_DEVICE_MEMORY;
        gpulap_ledger_tell_failure(ledger, (gpulap_memory_event){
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
