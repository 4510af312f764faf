/* Loads the device's functions, learns what it can do, and keeps its queues. */
#include "vulkan/device.h"

#include "base/text.h"

#include <string.h>

/* Metal has about 32 counter sample buffers, and MoltenVK fakes the times of pools past them. Leave the engine some. */
#define PORTABILITY_POOL_LIMIT 28

#define KNOWN_FEATURES                                                                                     \
    (GPULAP_FEATURE_HOST_QUERY_RESET | GPULAP_FEATURE_CALIBRATED_TIMESTAMPS | GPULAP_FEATURE_DEBUG_UTILS | \
     GPULAP_FEATURE_PIPELINE_STATISTICS | GPULAP_FEATURE_BUFFER_MARKERS | GPULAP_FEATURE_DEVICE_FAULT |    \
     GPULAP_FEATURE_COHERENT_MEMORY)

static const char *find_null_field(const gpulap_desc *desc) {
    if (!desc->get_instance_proc_addr)
        return "get_instance_proc_addr";
    if (!desc->instance)
        return "instance";
    if (!desc->physical_device)
        return "physical_device";
    return desc->device ? NULL : "device";
}

/* Returns the name of the first one that is missing, or null. */
static const char *load_core_functions(struct device *device, const gpulap_desc *desc) {
#define LOAD(name, loader, from)                           \
    device->name = (PFN_vk##name)loader(from, "vk" #name); \
    if (!device->name)                                     \
        return "vk" #name;
#define LOAD_FROM_INSTANCE(name) LOAD(name, desc->get_instance_proc_addr, desc->instance)
#define LOAD_FROM_DEVICE(name) LOAD(name, device->GetDeviceProcAddr, desc->device)
    GPULAP_INSTANCE_FUNCTIONS(LOAD_FROM_INSTANCE)
    GPULAP_DEVICE_FUNCTIONS(LOAD_FROM_DEVICE)
    return NULL;
}

/* An extension's name comes first: a device gives that only if the extension is enabled. */
static bool load_host_reset(struct device *device) {
    device->ResetQueryPool = (PFN_vkResetQueryPool)device->GetDeviceProcAddr(device->handle, "vkResetQueryPoolEXT");
    if (!device->ResetQueryPool)
        device->ResetQueryPool = (PFN_vkResetQueryPool)device->GetDeviceProcAddr(device->handle, "vkResetQueryPool");
    return device->ResetQueryPool != NULL;
}

static bool load_labels(struct device *device, const gpulap_desc *desc) {
    device->CmdBeginLabel =
        (PFN_vkCmdBeginDebugUtilsLabelEXT)desc->get_instance_proc_addr(desc->instance, "vkCmdBeginDebugUtilsLabelEXT");
    device->CmdEndLabel =
        (PFN_vkCmdEndDebugUtilsLabelEXT)desc->get_instance_proc_addr(desc->instance, "vkCmdEndDebugUtilsLabelEXT");
    return device->CmdBeginLabel && device->CmdEndLabel;
}

/* Picks the host domain that gpulap_now_ns reads, or failing that one that converts to it. */
static bool choose_host_domain(struct device *device, PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT list_domains) {
    static const VkTimeDomainEXT preferred[] = {
#if defined(_WIN32)
        VK_TIME_DOMAIN_QUERY_PERFORMANCE_COUNTER_EXT,
#elif defined(__linux__)
        VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT,
        VK_TIME_DOMAIN_CLOCK_MONOTONIC_RAW_EXT,
#else
        VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT,
#endif
    };
    VkTimeDomainEXT domains[32];
    uint32_t count = GPULAP_COUNT_OF(domains);
    if (list_domains(device->physical, &count, domains) < VK_SUCCESS)
        return false;
    uint32_t listed = 0;
    for (uint32_t i = 0; i < count; i++)
        listed |= (uint32_t)domains[i] < 32 ? 1u << domains[i] : 0;
    for (size_t i = 0; i < GPULAP_COUNT_OF(preferred); i++) {
        device->host_domain = preferred[i];
        if (listed >> preferred[i] & 1)
            return listed >> VK_TIME_DOMAIN_DEVICE_EXT & 1;
    }
    return false;
}

static bool load_calibration(struct device *device, struct host *host, const gpulap_desc *desc) {
    static const char *const names[][2] = {
        {"vkGetCalibratedTimestampsKHR", "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR"},
        {"vkGetCalibratedTimestampsEXT", "vkGetPhysicalDeviceCalibrateableTimeDomainsEXT"},
    };
    for (size_t i = 0; i < GPULAP_COUNT_OF(names); i++) {
        const PFN_vkVoidFunction get_timestamps = device->GetDeviceProcAddr(device->handle, names[i][0]);
        const PFN_vkVoidFunction list_domains = desc->get_instance_proc_addr(desc->instance, names[i][1]);
        if (!get_timestamps || !list_domains)
            continue;
        if (choose_host_domain(device, (PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT)list_domains))
            device->GetCalibratedTimestamps = (PFN_vkGetCalibratedTimestampsEXT)get_timestamps;
        else
            gpulap_log_warning(host, GPULAP_ERROR_UNSUPPORTED,
                               "the driver cannot calibrate against the host's clock, so alignment is approximate");
        return true;
    }
    return false;
}

static bool load_markers(struct device *device) {
    device->CmdWriteBufferMarker =
        (PFN_vkCmdWriteBufferMarkerAMD)device->GetDeviceProcAddr(device->handle, "vkCmdWriteBufferMarkerAMD");
    return device->CmdWriteBufferMarker != NULL;
}

static bool load_fault_info(struct device *device) {
    device->GetDeviceFaultInfo =
        (PFN_vkGetDeviceFaultInfoEXT)device->GetDeviceProcAddr(device->handle, "vkGetDeviceFaultInfoEXT");
    return device->GetDeviceFaultInfo != NULL;
}

/* Returns the name of a declared feature whose functions are missing, or null. */
static const char *load_features(struct device *device, struct host *host, const gpulap_desc *desc) {
    device->has_statistics = desc->features & GPULAP_FEATURE_PIPELINE_STATISTICS;
    device->has_coherent_memory = desc->features & GPULAP_FEATURE_COHERENT_MEMORY;
    if (desc->features & GPULAP_FEATURE_HOST_QUERY_RESET && !load_host_reset(device))
        return "HOST_QUERY_RESET";
    if (desc->features & GPULAP_FEATURE_CALIBRATED_TIMESTAMPS && !load_calibration(device, host, desc))
        return "CALIBRATED_TIMESTAMPS";
    if (desc->features & GPULAP_FEATURE_DEBUG_UTILS && !load_labels(device, desc))
        return "DEBUG_UTILS";
    if (desc->features & GPULAP_FEATURE_BUFFER_MARKERS && !load_markers(device))
        return "BUFFER_MARKERS";
    if (desc->features & GPULAP_FEATURE_DEVICE_FAULT && !load_fault_info(device))
        return "DEVICE_FAULT";
    return NULL;
}

static bool learn_families(struct device *device, struct host *host) {
    uint32_t count = 0;
    device->GetPhysicalDeviceQueueFamilyProperties(device->physical, &count, NULL);
    if (!gpulap_array_reserve(host, &device->families, count))
        return false;
    device->GetPhysicalDeviceQueueFamilyProperties(device->physical, &count, device->families.items);
    device->families.count = count;
    return true;
}

gpulap_result gpulap_find_device_extension(struct host *host, PFN_vkEnumerateDeviceExtensionProperties enumerate,
                                           VkPhysicalDevice physical_device, const char *name, bool *is_found) {
    *is_found = false;
    uint32_t count = 0;
    VkResult result = enumerate(physical_device, NULL, &count, NULL);
    VkExtensionProperties *extensions = gpulap_allocate(host, (count + (size_t)1) * sizeof *extensions);
    if (!extensions)
        return GPULAP_ERROR_OUT_OF_MEMORY;
    if (result >= VK_SUCCESS)
        result = enumerate(physical_device, NULL, &count, extensions);
    for (uint32_t i = 0; result >= VK_SUCCESS && i < count; i++)
        *is_found |= strcmp(extensions[i].extensionName, name) == 0;
    gpulap_free(host, extensions);
    if (result < VK_SUCCESS)
        return gpulap_fail(host, GPULAP_ERROR_VULKAN, "vkEnumerateDeviceExtensionProperties returned %d", result);
    return GPULAP_OK;
}

static gpulap_result create_signalled_fence(struct device *device, struct host *host) {
    const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO,
                                    .flags = VK_FENCE_CREATE_SIGNALED_BIT};
    VkFence fence;
    const VkResult result = device->CreateFence(device->handle, &info, device->allocator, &fence);
    if (result != VK_SUCCESS)
        return gpulap_fail(host, GPULAP_ERROR_VULKAN, "vkCreateFence returned %d", result);
    device->signalled_fence = fence;
    return GPULAP_OK;
}

gpulap_result gpulap_device_open(struct device *device, struct host *host, const gpulap_desc *desc) {
    device->host = host;
    gpulap_mutex_init(&device->queues_lock);
    const char *missing = find_null_field(desc);
    if (missing)
        return gpulap_fail(host, GPULAP_ERROR_INVALID_ARGUMENT, "gpulap_desc.%s is null", missing);
    if (desc->features & ~KNOWN_FEATURES)
        return gpulap_fail(host, GPULAP_ERROR_INVALID_ARGUMENT, "gpulap_desc.features has the unknown bits 0x%x",
                           desc->features & ~KNOWN_FEATURES);
    device->handle = desc->device;
    device->physical = desc->physical_device;
    if (desc->vulkan_allocator) {
        device->allocator_copy = *desc->vulkan_allocator;
        device->allocator = &device->allocator_copy;
    }
    missing = load_core_functions(device, desc);
    if (missing)
        return gpulap_fail(host, GPULAP_ERROR_INVALID_ARGUMENT, "gpulap_desc.get_instance_proc_addr does not give %s",
                           missing);
    missing = load_features(device, host, desc);
    if (missing)
        return gpulap_fail(host, GPULAP_ERROR_INVALID_ARGUMENT,
                           "gpulap_desc.features has GPULAP_FEATURE_%s, but Vulkan does not give its functions: "
                           "enable it or leave it out",
                           missing);
    const VkPhysicalDeviceProperties properties = gpulap_device_properties(device);
    device->is_software = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    device->is_lavapipe = device->is_software && properties.vendorID == VK_VENDOR_ID_MESA;
    if (!learn_families(device, host))
        return GPULAP_ERROR_OUT_OF_MEMORY;
    memcpy(device->name, properties.deviceName, sizeof device->name - 1);
    bool is_portability;
    gpulap_result result = gpulap_find_device_extension(host, device->EnumerateDeviceExtensionProperties,
                                                        device->physical, "VK_KHR_portability_subset", &is_portability);
    device->pool_limit = is_portability ? PORTABILITY_POOL_LIMIT : UINT32_MAX;
    if (result == GPULAP_OK)
        result = create_signalled_fence(device, host);
    if (result == GPULAP_OK)
        result = gpulap_device_add_queue(device, desc->queue_name, desc->queue_family, "gpulap_desc.queue_family",
                                         &(gpulap_queue){0});
    return result;
}

void gpulap_device_close(struct device *device) {
    if (device->signalled_fence)
        device->DestroyFence(device->handle, device->signalled_fence, device->allocator);
    for (uint32_t queue = 0; queue < atomic_load(&device->queue_count); queue++)
        gpulap_free(device->host, device->queues[queue].name);
    gpulap_array_free(device->host, &device->families);
    gpulap_mutex_destroy(&device->queues_lock);
}

static const char *family_name(VkQueueFlags flags) {
    if (flags & VK_QUEUE_GRAPHICS_BIT)
        return "graphics";
    return flags & VK_QUEUE_COMPUTE_BIT ? "compute" : "transfer";
}

gpulap_result gpulap_device_add_queue(struct device *device, const char *name, uint32_t family, const char *argument,
                                      gpulap_queue *index) {
    if (family >= device->families.count)
        return gpulap_fail(device->host, GPULAP_ERROR_INVALID_ARGUMENT, "%s is %u, but the device has %zu families",
                           argument, family, device->families.count);
    const VkQueueFamilyProperties *properties = &device->families.items[family];
    char *copy = gpulap_text_copy_name(device->host, name ? name : family_name(properties->queueFlags));
    if (!copy)
        return GPULAP_ERROR_OUT_OF_MEMORY;
    gpulap_lock(&device->queues_lock);
    const uint32_t count = atomic_load(&device->queue_count);
    if (count < GPULAP_MAX_QUEUES) {
        device->queues[count] = (struct queue){copy, family, properties->queueFlags,
                                               .valid_bits = GPULAP_MIN(properties->timestampValidBits, 64)};
        atomic_store(&device->queue_count, count + 1);
    }
    gpulap_unlock(&device->queues_lock);
    if (count == GPULAP_MAX_QUEUES) {
        gpulap_free(device->host, copy);
        return gpulap_fail(device->host, GPULAP_ERROR_INVALID_ARGUMENT, "a profiler has at most %d queues",
                           GPULAP_MAX_QUEUES);
    }
    *index = count;
    if (!properties->timestampValidBits)
        gpulap_log_misuse(device->host, GPULAP_ERROR_NO_TIMESTAMPS,
                          "%s is %u, a family without timestamps: scopes on the queue \"%s\" are untimed", argument,
                          family, copy);
    return GPULAP_OK;
}

bool gpulap_device_has_queue(const struct device *device, gpulap_queue queue, const char *call) {
    if (queue < atomic_load_explicit(&device->queue_count, memory_order_acquire))
        return true;
    gpulap_log_misuse(device->host, GPULAP_ERROR_INVALID_ARGUMENT, "%s: queue %u did not come from gpulap_add_queue",
                      call, queue);
    return false;
}

void gpulap_device_note_result(struct device *device, VkResult result) {
    if (result == VK_ERROR_DEVICE_LOST && !atomic_exchange(&device->is_lost, true))
        gpulap_log_misuse(device->host, GPULAP_ERROR_DEVICE_LOST,
                          "the device is lost: pending frames are dropped, and timing stops");
}

bool gpulap_device_is_lost(struct device *device) {
    gpulap_device_note_result(device, device->GetFenceStatus(device->handle, device->signalled_fence));
    return atomic_load(&device->is_lost);
}

VkPhysicalDeviceProperties gpulap_device_properties(const struct device *device) {
    VkPhysicalDeviceProperties properties;
    device->GetPhysicalDeviceProperties(device->physical, &properties);
    return properties;
}

uint32_t gpulap_device_readback_type(const struct device *device, uint32_t type_bits, bool is_device_coherent) {
    const VkMemoryPropertyFlags needed = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkPhysicalDeviceMemoryProperties memory;
    device->GetPhysicalDeviceMemoryProperties(device->physical, &memory);
    uint32_t uncached = UINT32_MAX;
    for (uint32_t type = 0; type < memory.memoryTypeCount; type++) {
        const VkMemoryPropertyFlags flags = memory.memoryTypes[type].propertyFlags;
        if (!(type_bits >> type & 1) || (flags & needed) != needed ||
            is_device_coherent != !!(flags & VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD))
            continue;
        if (flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT)
            return type;
        uncached = GPULAP_MIN(uncached, type);
    }
    return is_device_coherent && uncached == UINT32_MAX ? gpulap_device_readback_type(device, type_bits, false)
                                                        : uncached;
}
