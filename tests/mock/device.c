/* The mock's lifetime, its objects and its properties. */
#include "mock/internal.h"

#include <stdio.h>

struct mock_config mock_default_config(void) {
    return (struct mock_config){
        .features = GPULAP_FEATURE_HOST_QUERY_RESET | GPULAP_FEATURE_CALIBRATED_TIMESTAMPS,
        .api_version = VK_API_VERSION_1_3,
        .families =
            {
                [MOCK_GRAPHICS] = {GRAPHICS_OR_COMPUTE | VK_QUEUE_TRANSFER_BIT, 64},
                [MOCK_COMPUTE] = {VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT, 64},
                [MOCK_TRANSFER] = {VK_QUEUE_TRANSFER_BIT, 64},
                [MOCK_NO_TIMESTAMPS] = {GRAPHICS_OR_COMPUTE | VK_QUEUE_TRANSFER_BIT, 0},
                [MOCK_VIDEO] = {VK_QUEUE_VIDEO_DECODE_BIT_KHR, 64},
            },
        .period_ns = 1,
        .start_ticks = 1800000000000000001u, /* where a double has steps of 256 */
        .deviation_ns = 1,
        .time_domain_count = 2,
#ifdef _WIN32
        .time_domains = {VK_TIME_DOMAIN_DEVICE_EXT, VK_TIME_DOMAIN_QUERY_PERFORMANCE_COUNTER_EXT},
#else
        .time_domains = {VK_TIME_DOMAIN_DEVICE_EXT, VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT},
#endif
        .max_pools = UINT32_MAX,
    };
}

struct mock *mock_create(const struct mock_config *config) {
    struct mock *mock = calloc(1, sizeof *mock);
    if (!mock)
        abort();
    mock->config = *config;
    mock->mutex = TEST_MUTEX_INITIALIZER;
    mock->true_period_ns = 1;
    mock_install(mock);
    mock_set_period(mock, config->period_ns);
    mock_set_counter(mock, config->start_ticks);
    return mock;
}

uint64_t mock_destroy(struct mock *mock) {
    mock_uninstall(mock);
    for (size_t i = 0; i < mock->objects.count; i++) {
        struct object *object = mock->objects.items[i];
        (void)REQUIRE(mock, !object->alive, "leak", object->kind);
        free(object->storage);
        free(object);
    }
    for (size_t i = 0; i < mock->command_buffers.count; i++) {
        struct commands *commands = mock->command_buffers.items[i];
        array_free(&commands->list);
        array_free(&commands->labels);
        free(commands);
    }
    for (struct queue *queue = mock->queues; queue < mock->queues + MOCK_QUEUE_COUNT; queue++) {
        (void)REQUIRE(mock, queue->label_depth == 0, "labels", "a label was left open on a queue");
        array_free(&queue->steps);
    }
    array_free(&mock->objects);
    array_free(&mock->command_buffers);
    array_free(&mock->unseen_writes);
    array_free(&mock->ends_ns);
    array_free(&mock->late_writes);
    const uint64_t violation_count = mock->violation_count;
    free(mock);
    return violation_count;
}

struct mock_config *mock_settings(struct mock *mock) {
    return &mock->config;
}

void mock_describe(struct mock *mock, gpulap_desc *desc) {
    desc->get_instance_proc_addr = mock_get_instance_proc_addr;
    desc->instance = TO_HANDLE(VkInstance, &mock->instance);
    desc->physical_device = TO_HANDLE(VkPhysicalDevice, &mock->physical_device);
    desc->device = TO_HANDLE(VkDevice, &mock->device);
    desc->features = mock->config.features;
}

struct device_totals mock_totals(struct mock *mock) {
    mock_lock(mock);
    const struct device_totals totals = mock->totals;
    mock_unlock(mock);
    return totals;
}

void mock_violate(struct mock *mock, const char *rule, const char *text) {
    const uint64_t earlier = mock->violation_count++;
    if (earlier == 0)
        mock->first_violation = rule;
    if (earlier < 5 && !mock->config.quiet)
        (void)fprintf(stderr, "Vulkan violation (%s): %s\n", rule, text);
}

const char *mock_take_violation(struct mock *mock) {
    return atomic_exchange(&mock->violation_count, 0) ? mock->first_violation : "";
}

bool mock_call_fails(struct mock *mock) {
    const uint64_t call = ++mock->totals.fallible_calls, first = mock->config.first_failing_call;
    const bool fails = call >= first && call - first < mock->config.failing_call_count;
    mock->totals.failed_calls += fails;
    return fails;
}

void *mock_create_object(struct mock *mock, const char *kind, size_t size, const VkAllocationCallbacks *allocator) {
    struct object *object = calloc(1, size);
    if (!object)
        abort();
    (void)REQUIRE(mock, allocator || !mock->config.needs_allocator, "allocator", "no allocation callbacks were given");
    object->kind = kind;
    object->alive = true;
    object->has_allocator = allocator != NULL;
    *array_push(&mock->objects) = object;
    return object;
}

bool mock_check_alive(struct mock *mock, const struct object *object) {
    return REQUIRE(mock, object && atomic_load_explicit(&object->alive, memory_order_relaxed), "handle",
                   "an object is null or was destroyed");
}

bool mock_destroy_object(struct mock *mock, struct object *object, const VkAllocationCallbacks *allocator) {
    if (!object || !mock_check_alive(mock, object) ||
        !REQUIRE(mock, !object->pending, "00793", "destroyed while submitted commands refer to it"))
        return false;
    (void)REQUIRE(mock, object->has_allocator == (allocator != NULL), "00794", "destroyed with another allocator");
    object->alive = false;
    free(object->storage);
    object->storage = NULL;
    return true;
}

const VkBaseInStructure mock_never_fails = {VK_STRUCTURE_TYPE_MAX_ENUM, NULL};

const void *mock_find_struct(const void *chain, VkStructureType type) {
    const VkBaseInStructure *link = chain;
    while (link && link->sType != type)
        link = link->pNext;
    return link;
}

bool mock_call_on_fails(struct mock *mock, const struct object *object) {
    if (object && object->never_fails)
        return false;
    mock_lock(mock);
    const bool fails = mock_call_fails(mock);
    mock_unlock(mock);
    return fails;
}

void *mock_create_handle(struct mock *mock, const char *kind, size_t size, const void *chain,
                         const VkAllocationCallbacks *allocator, void *handle) {
    const bool never_fails = mock_find_struct(chain, mock_never_fails.sType);
    mock_lock(mock);
    struct object *object =
        !never_fails && mock_call_fails(mock) ? NULL : mock_create_object(mock, kind, size, allocator);
    if (object)
        object->never_fails = never_fails;
    mock_unlock(mock);
    const uint64_t bits = object ? (uintptr_t)object : 0xa5a5a5a5a5a5a5a5u;
    memcpy(handle, &bits, sizeof bits);
    return object;
}

void mock_destroy_handle(struct mock *mock, struct object *object, const VkAllocationCallbacks *allocator) {
    mock_lock(mock);
    mock_destroy_object(mock, object, allocator);
    mock_unlock(mock);
}

static VKAPI_ATTR void VKAPI_CALL get_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties *properties) {
    struct mock *mock = mock_of(device);
    mock_lock(mock);
    *properties = (VkPhysicalDeviceProperties){
        .apiVersion = mock->config.api_version,
        .driverVersion = 7,
        .vendorID = mock->config.lavapipe ? VK_VENDOR_ID_MESA : 0x1234,
        .deviceID = 0x5678,
        .deviceType = mock->config.lavapipe ? VK_PHYSICAL_DEVICE_TYPE_CPU : VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
        .deviceName = "mock device",
        .limits = {.timestampPeriod = mock->config.period_ns, .nonCoherentAtomSize = 64},
    };
    mock_unlock(mock);
}

static VKAPI_ATTR void VKAPI_CALL get_families(VkPhysicalDevice device, uint32_t *count,
                                               VkQueueFamilyProperties *families) {
    const struct mock_config *config = &mock_of(device)->config;
    *count = families ? MIN(*count, MOCK_FAMILY_COUNT) : MOCK_FAMILY_COUNT;
    for (uint32_t i = 0; families && i < *count; i++)
        families[i] =
            (VkQueueFamilyProperties){config->families[i].flags, 2, config->families[i].valid_bits, {1, 1, 1}};
}

static VKAPI_ATTR void VKAPI_CALL get_features(VkPhysicalDevice device, VkPhysicalDeviceFeatures *features) {
    *features = (VkPhysicalDeviceFeatures){.pipelineStatisticsQuery =
                                               !!(mock_of(device)->offered & GPULAP_FEATURE_PIPELINE_STATISTICS)};
}

static VKAPI_ATTR void VKAPI_CALL get_features_2(VkPhysicalDevice device, VkPhysicalDeviceFeatures2 *features) {
    const VkBool32 resets = !!(mock_of(device)->offered & GPULAP_FEATURE_HOST_QUERY_RESET);
    get_features(device, &features->features);
    for (VkBaseOutStructure *link = features->pNext; link; link = link->pNext)
        if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES)
            ((VkPhysicalDeviceHostQueryResetFeatures *)link)->hostQueryReset = resets;
        else if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES)
            ((VkPhysicalDeviceVulkan12Features *)link)->hostQueryReset = resets;
        else if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FAULT_FEATURES_EXT)
            ((VkPhysicalDeviceFaultFeaturesEXT *)link)->deviceFault = VK_TRUE;
        else if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COHERENT_MEMORY_FEATURES_AMD)
            ((VkPhysicalDeviceCoherentMemoryFeaturesAMD *)link)->deviceCoherentMemory = VK_TRUE;
        else if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ADDRESS_BINDING_REPORT_FEATURES_EXT)
            ((VkPhysicalDeviceAddressBindingReportFeaturesEXT *)link)->reportAddressBinding = VK_TRUE;
}

const struct entry_point mock_device_entries[] = {
    ENTRY(vkGetPhysicalDeviceProperties, get_properties),
    ENTRY(vkGetPhysicalDeviceQueueFamilyProperties, get_families),
    ENTRY(vkGetPhysicalDeviceFeatures, get_features),
    ENTRY(vkGetPhysicalDeviceFeatures2, get_features_2),
    {0},
};
