/* What the ledger asks the physical device: which heap each memory type is in, and VK_EXT_memory_budget. */
#include "memory/ledger.h"

#include "vulkan/device.h"

/* Counts what was allocated before the heaps were known in its heap. */
static void place_in_heaps(gpulap_ledger *ledger) {
    for (size_t i = 0; i < ledger->accounts.records.allocation_pool.used; i++) {
        struct allocation *allocation = gpulap_pool_item(&ledger->accounts.records.allocation_pool, i);
        if (!allocation->holders || allocation->origin == GPULAP_ORIGIN_HOST || allocation->heap != GPULAP_UNKNOWN ||
            allocation->memory_type == GPULAP_UNKNOWN)
            continue;
        gpulap_accounts_uncount(&ledger->accounts, allocation);
        gpulap_records_remove_unpaired(&ledger->accounts.records, allocation); /* its heap is about to change */
        allocation->heap = ledger->heap_of_type[allocation->memory_type];
        gpulap_accounts_count(&ledger->accounts, allocation);
    }
}

gpulap_result gpulap_set_ledger_device(gpulap_ledger *ledger, PFN_vkGetInstanceProcAddr get, VkInstance instance,
                                       VkPhysicalDevice physical_device) {
    if (!ledger)
        return GPULAP_OK;
    if (!get || !instance || !physical_device)
        return gpulap_fail(&ledger->host, GPULAP_ERROR_INVALID_ARGUMENT, "gpulap_set_ledger_device: %s is null",
                           !get        ? "get_instance_proc_addr"
                           : !instance ? "instance"
                                       : "physical_device");
    const PFN_vkVoidFunction query = get(instance, "vkGetPhysicalDeviceMemoryProperties");
    const PFN_vkVoidFunction enumerate = get(instance, "vkEnumerateDeviceExtensionProperties");
    if (!query || !enumerate)
        return gpulap_fail(&ledger->host, GPULAP_ERROR_INVALID_ARGUMENT,
                           "gpulap_set_ledger_device: get_instance_proc_addr lacks functions of Vulkan 1.0");
    /* The extension's name comes first: a 1.0 instance may be given the core function, and must not call it. */
    PFN_vkVoidFunction query_budget = get(instance, "vkGetPhysicalDeviceMemoryProperties2KHR");
    query_budget = query_budget ? query_budget : get(instance, "vkGetPhysicalDeviceMemoryProperties2");
    bool has_budget;
    const gpulap_result result =
        gpulap_find_device_extension(&ledger->host, (PFN_vkEnumerateDeviceExtensionProperties)enumerate,
                                     physical_device, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME, &has_budget);
    VkPhysicalDeviceMemoryProperties properties = {0};
    ((PFN_vkGetPhysicalDeviceMemoryProperties)query)(physical_device, &properties);

    gpulap_ledger_begin(ledger);
    ledger->physical_device = physical_device;
    ledger->query_budget = has_budget ? (PFN_vkGetPhysicalDeviceMemoryProperties2)query_budget : NULL;
    for (uint32_t type = 0; type < properties.memoryTypeCount; type++)
        ledger->heap_of_type[type] = (int8_t)properties.memoryTypes[type].heapIndex;
    place_in_heaps(ledger);
    gpulap_ledger_end(ledger);
    return result;
}

static void set_budget_counter(struct ledger_counters *counters, int slot, VkDeviceSize bytes) {
    gpulap_counters_add(counters, slot,
                        (int64_t)GPULAP_MIN(bytes, GPULAP_MAX_ALLOCATION_BYTES) - counters->slots[slot].bytes);
}

gpulap_result gpulap_sample_memory_budget(gpulap_ledger *ledger) {
    if (!ledger)
        return GPULAP_OK;
    gpulap_ledger_lock(ledger);
    VkPhysicalDevice physical_device = ledger->physical_device;
    const PFN_vkGetPhysicalDeviceMemoryProperties2 query = ledger->query_budget;
    gpulap_ledger_unlock(ledger);
    if (!physical_device) {
        gpulap_log_misuse(&ledger->host, GPULAP_ERROR_INVALID_ARGUMENT,
                          "gpulap_sample_memory_budget: call gpulap_set_ledger_device first");
        return GPULAP_ERROR_INVALID_ARGUMENT;
    }
    if (!query)
        return GPULAP_ERROR_UNSUPPORTED;

    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 properties = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2,
                                                    .pNext = &budget};
    query(physical_device, &properties);
    gpulap_ledger_begin(ledger);
    for (int heap = 0; heap < (int)properties.memoryProperties.memoryHeapCount; heap++) {
        set_budget_counter(&ledger->accounts.counters, SLOT_BUDGET + heap, budget.heapBudget[heap]);
        set_budget_counter(&ledger->accounts.counters, SLOT_BUDGET_USAGE + heap, budget.heapUsage[heap]);
    }
    gpulap_ledger_end(ledger);
    return GPULAP_OK;
}
