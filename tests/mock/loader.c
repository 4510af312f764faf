/* The instance and the device, what they enable, and which entry points that gives. */
#include "mock/internal.h"

#include <stdio.h>

#define INSTANCE_EXTENSIONS (GPULAP_FEATURE_DEBUG_UTILS | HAS_PROPERTIES_2)
#define ENGINE_FEATURES (HAS_TIMELINES | HAS_SUBMIT_2 | HAS_RENDERING)

static const struct extension {
    const char *name;
    uint32_t bit;
} extensions[] = {
    {"VK_EXT_debug_utils", GPULAP_FEATURE_DEBUG_UTILS},
    {"VK_KHR_get_physical_device_properties2", HAS_PROPERTIES_2},
    {"VK_KHR_swapchain", HAS_SWAPCHAIN},
    {"VK_KHR_portability_subset", HAS_PORTABILITY},
    {"VK_EXT_host_query_reset", GPULAP_FEATURE_HOST_QUERY_RESET},
    {"VK_EXT_calibrated_timestamps", GPULAP_FEATURE_CALIBRATED_TIMESTAMPS},
    {"VK_KHR_calibrated_timestamps", GPULAP_FEATURE_CALIBRATED_TIMESTAMPS},
    {"VK_AMD_buffer_marker", GPULAP_FEATURE_BUFFER_MARKERS},
    {"VK_AMD_device_coherent_memory", GPULAP_FEATURE_COHERENT_MEMORY},
    {"VK_EXT_device_fault", GPULAP_FEATURE_DEVICE_FAULT},
    {"VK_EXT_device_address_binding_report", HAS_ADDRESS_REPORTS},
    {"VK_KHR_timeline_semaphore", HAS_TIMELINES},
    {"VK_KHR_synchronization2", HAS_SUBMIT_2},
    {"VK_KHR_dynamic_rendering", HAS_RENDERING},
};

/* The functions that a version gives under this name, and an extension under this name and KHR. */
static const struct promoted {
    const char *name;
    uint32_t version;
    uint32_t extension;
} promoted[] = {
    {"vkGetPhysicalDeviceFeatures2", VK_API_VERSION_1_1, HAS_PROPERTIES_2},
    {"vkGetPhysicalDeviceMemoryProperties2", VK_API_VERSION_1_1, HAS_PROPERTIES_2},
    {"vkGetDeviceQueue2", VK_API_VERSION_1_1, 0},
    {"vkResetQueryPool", VK_API_VERSION_1_2, 0},
    {"vkWaitSemaphores", VK_API_VERSION_1_2, HAS_TIMELINES},
    {"vkSignalSemaphore", VK_API_VERSION_1_2, HAS_TIMELINES},
    {"vkGetSemaphoreCounterValue", VK_API_VERSION_1_2, HAS_TIMELINES},
    {"vkQueueSubmit2", VK_API_VERSION_1_3, HAS_SUBMIT_2},
    {"vkCmdBeginRendering", VK_API_VERSION_1_3, HAS_RENDERING},
    {"vkCmdEndRendering", VK_API_VERSION_1_3, HAS_RENDERING},
};

static _Thread_local struct mock *installed;

void mock_install(struct mock *mock) {
    installed = mock;
    mock->device = (struct dispatchable){&mock->device, mock};
    mock->instance = mock->physical_device = (struct dispatchable){&mock->instance, mock};
    for (uint32_t i = 0; i < MOCK_QUEUE_COUNT; i++)
        mock->queues[i] = (struct queue){.head = mock->device, .is_created = true};
    mock->offered = mock->config.features | HAS_SWAPCHAIN | HAS_PROPERTIES_2 | ENGINE_FEATURES |
                    (mock->config.moltenvk ? HAS_PORTABILITY : 0) |
                    (mock->config.reports_addresses ? HAS_ADDRESS_REPORTS : 0);
    mock->extensions = HAS_SWAPCHAIN;
    mock->engine_features = ENGINE_FEATURES;
    mock->instance_version = UINT32_MAX;
}

void mock_uninstall(struct mock *mock) {
    (void)REQUIRE(mock, !mock->has_instance && !mock->has_device, "leak", "an instance or a device");
    if (installed == mock)
        installed = NULL;
}

static uint32_t version_of(const struct mock *mock) {
    return MIN(mock->config.api_version, mock->instance_version);
}

/* ---- Extensions ---- */

static bool is_listed(const struct mock *mock, const struct extension *extension, bool of_instance) {
    return mock->offered & extension->bit && of_instance == !!(extension->bit & INSTANCE_EXTENSIONS) &&
           (extension->bit != GPULAP_FEATURE_CALIBRATED_TIMESTAMPS ||
            strstr(extension->name, mock->config.calibration_is_ext ? "EXT" : "KHR"));
}

static VkResult list_extensions(struct mock *mock, bool of_instance, uint32_t *count, VkExtensionProperties *list) {
    if (mock_call_on_fails(mock, NULL))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    uint32_t total = 0;
    for (uint32_t i = 0; i < COUNT_OF(extensions); i++) {
        if (!is_listed(mock, &extensions[i], of_instance))
            continue;
        if (list && total < *count) {
            list[total] = (VkExtensionProperties){.specVersion = 1};
            (void)snprintf(list[total].extensionName, VK_MAX_EXTENSION_NAME_SIZE, "%s", extensions[i].name);
        }
        total++;
    }
    *count = list ? MIN(*count, total) : total;
    return *count < total ? VK_INCOMPLETE : VK_SUCCESS;
}

static VKAPI_ATTR VkResult VKAPI_CALL list_instance_extensions(const char *layer, uint32_t *count,
                                                               VkExtensionProperties *list) {
    (void)layer;
    return list_extensions(installed, true, count, list);
}

static VKAPI_ATTR VkResult VKAPI_CALL list_device_extensions(VkPhysicalDevice device, const char *layer,
                                                             uint32_t *count, VkExtensionProperties *list) {
    (void)layer;
    return list_extensions(mock_of(device), false, count, list);
}

/* Adds their bits to *bits. False if one is not offered. */
static bool find_extensions(struct mock *mock, bool of_instance, uint32_t count, const char *const *names,
                            uint32_t *bits) {
    for (uint32_t i = 0; i < count; i++) {
        const struct extension *extension = extensions, *const end = extensions + COUNT_OF(extensions);
        while (extension != end && strcmp(extension->name, names[i]) != 0)
            extension++;
        if (extension == end || !is_listed(mock, extension, of_instance))
            return false;
        (void)REQUIRE(mock, !(*bits & extension->bit), "twice", "an extension is enabled twice");
        *bits |= extension->bit;
    }
    return true;
}

/* ---- The instance ---- */

static VKAPI_ATTR VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo *info,
                                                      const VkAllocationCallbacks *allocator, VkInstance *handle) {
    struct mock *mock = installed;
    uint32_t enabled = 0;
    (void)allocator;
    if (!mock || mock->has_instance)
        return VK_ERROR_INITIALIZATION_FAILED;
    if (!find_extensions(mock, true, info->enabledExtensionCount, info->ppEnabledExtensionNames, &enabled))
        return VK_ERROR_EXTENSION_NOT_PRESENT;
    mock->has_instance = true;
    mock->extensions = enabled;
    mock->config.features = enabled & GPULAP_FEATURE_DEBUG_UTILS;
    mock->instance_version = MAX(info->pApplicationInfo ? info->pApplicationInfo->apiVersion : 0, VK_API_VERSION_1_0);
    *handle = TO_HANDLE(VkInstance, &mock->instance);
    return VK_SUCCESS;
}

static VKAPI_ATTR void VKAPI_CALL destroy_instance(VkInstance instance, const VkAllocationCallbacks *allocator) {
    (void)allocator;
    if (!instance)
        return;
    (void)REQUIRE(mock_of(instance), !mock_of(instance)->messenger.pfnUserCallback, "leak", "a debug messenger");
    mock_of(instance)->has_instance = false;
}

static VKAPI_ATTR VkResult VKAPI_CALL list_physical_devices(VkInstance instance, uint32_t *count,
                                                            VkPhysicalDevice *devices) {
    if (devices && !*count)
        return VK_INCOMPLETE;
    if (devices)
        *devices = TO_HANDLE(VkPhysicalDevice, &mock_of(instance)->physical_device);
    *count = 1;
    return VK_SUCCESS;
}

/* ---- The device ---- */

static uint32_t features_in(const VkBaseInStructure *link) {
#define FEATURE(type, member, bit) (((const VkPhysicalDevice##type *)link)->member ? (uint32_t)(bit) : 0)
    switch (link->sType) {
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2:
        return FEATURE(Features2, features.pipelineStatisticsQuery, GPULAP_FEATURE_PIPELINE_STATISTICS);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES:
        return FEATURE(Vulkan12Features, hostQueryReset, GPULAP_FEATURE_HOST_QUERY_RESET) |
               FEATURE(Vulkan12Features, timelineSemaphore, HAS_TIMELINES);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES:
        return FEATURE(HostQueryResetFeatures, hostQueryReset, GPULAP_FEATURE_HOST_QUERY_RESET);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES:
        return FEATURE(TimelineSemaphoreFeatures, timelineSemaphore, HAS_TIMELINES);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SYNCHRONIZATION_2_FEATURES:
        return FEATURE(Synchronization2Features, synchronization2, HAS_SUBMIT_2);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES:
        return FEATURE(DynamicRenderingFeatures, dynamicRendering, HAS_RENDERING);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FAULT_FEATURES_EXT:
        return FEATURE(FaultFeaturesEXT, deviceFault, GPULAP_FEATURE_DEVICE_FAULT);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COHERENT_MEMORY_FEATURES_AMD:
        return FEATURE(CoherentMemoryFeaturesAMD, deviceCoherentMemory, GPULAP_FEATURE_COHERENT_MEMORY);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ADDRESS_BINDING_REPORT_FEATURES_EXT:
        return FEATURE(AddressBindingReportFeaturesEXT, reportAddressBinding, HAS_ADDRESS_REPORTS);
    default:
        return 0;
    }
}

static uint32_t find_features(struct mock *mock, const VkDeviceCreateInfo *info) {
    const void *const chain = info->pNext;
    (void)REQUIRE(mock,
                  !info->pEnabledFeatures || !mock_find_struct(chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2),
                  "00373", "the core features are given twice");
    (void)REQUIRE(mock,
                  !mock_find_struct(chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES) ||
                      !mock_find_struct(chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES),
                  "02830", "host query reset is given twice");
    const bool counts = info->pEnabledFeatures && info->pEnabledFeatures->pipelineStatisticsQuery;
    uint32_t features = counts ? GPULAP_FEATURE_PIPELINE_STATISTICS : 0;
    for (const VkBaseInStructure *link = chain; link; link = link->pNext) {
        (void)REQUIRE(mock, !mock_find_struct(link->pNext, link->sType), "unique", "a struct is in the chain twice");
        features |= features_in(link);
    }
    return features;
}

static VKAPI_ATTR VkResult VKAPI_CALL create_device(VkPhysicalDevice physical_device, const VkDeviceCreateInfo *info,
                                                    const VkAllocationCallbacks *allocator, VkDevice *handle) {
    struct mock *mock = mock_of(physical_device);
    const uint32_t features = find_features(mock, info);
    uint32_t enabled = mock->extensions & INSTANCE_EXTENSIONS;
    (void)allocator;
    if (mock->has_device)
        return VK_ERROR_TOO_MANY_OBJECTS;
    if (!find_extensions(mock, false, info->enabledExtensionCount, info->ppEnabledExtensionNames, &enabled))
        return VK_ERROR_EXTENSION_NOT_PRESENT;
    if (features & ~mock->offered)
        return VK_ERROR_FEATURE_NOT_PRESENT;
    (void)REQUIRE(mock,
                  version_of(mock) >= VK_API_VERSION_1_2 || !(features & ~enabled & GPULAP_FEATURE_HOST_QUERY_RESET),
                  "extension", "host query reset is enabled without its extension");
    mock->has_device = true;
    mock->extensions = enabled;
    mock->engine_features = features & ENGINE_FEATURES;
    mock->config.features =
        (features & ~(uint32_t)ENGINE_FEATURES) |
        (enabled & (GPULAP_FEATURE_DEBUG_UTILS | GPULAP_FEATURE_CALIBRATED_TIMESTAMPS | GPULAP_FEATURE_BUFFER_MARKERS));
    for (uint32_t queue = 0; queue < MOCK_QUEUE_COUNT; queue++) {
        mock->queues[queue].is_created = false;
        for (uint32_t i = 0; i < info->queueCreateInfoCount; i++)
            mock->queues[queue].is_created |=
                info->pQueueCreateInfos[i].queueFamilyIndex == queue % MOCK_FAMILY_COUNT &&
                info->pQueueCreateInfos[i].queueCount > queue / MOCK_FAMILY_COUNT;
    }
    *handle = TO_HANDLE(VkDevice, &mock->device);
    return VK_SUCCESS;
}

static VKAPI_ATTR void VKAPI_CALL destroy_device(VkDevice device, const VkAllocationCallbacks *allocator) {
    (void)allocator;
    if (!device)
        return;
    struct mock *mock = mock_of(device);
    for (size_t i = 0; i < mock->objects.count; i++)
        (void)REQUIRE(mock, !mock->objects.items[i]->alive, "05137", mock->objects.items[i]->kind);
    mock->has_device = false;
}

/* ---- Entry points ---- */

/* Returns the name under which the tables list a function, or null if `enabled` or the version does not give it. */
static const char *listed_name(const struct mock *mock, uint32_t enabled, const char *name) {
    for (const struct promoted *entry = promoted; entry < promoted + COUNT_OF(promoted); entry++) {
        const size_t length = strlen(entry->name);
        if (strncmp(name, entry->name, length) != 0)
            continue;
        if (!name[length])
            return version_of(mock) >= entry->version ? name : NULL;
        if (strcmp(name + length, "KHR") == 0)
            return enabled & entry->extension ? entry->name : NULL;
    }
    bool is_given = true;
    if (strcmp(name, "vkResetQueryPoolEXT") == 0)
        is_given = version_of(mock) < VK_API_VERSION_1_2 && enabled & GPULAP_FEATURE_HOST_QUERY_RESET;
    else if (strstr(name, "vkGetCalibratedTimestamps"))
        is_given = enabled & GPULAP_FEATURE_CALIBRATED_TIMESTAMPS &&
                   strstr(name, mock->config.calibration_is_ext ? "EXT" : "KHR");
    else if (strstr(name, "BufferMarker"))
        is_given = enabled & GPULAP_FEATURE_BUFFER_MARKERS;
    else if (strstr(name, "DeviceFault"))
        is_given = enabled & GPULAP_FEATURE_DEVICE_FAULT;
    else if (strstr(name, "DebugUtils"))
        is_given = enabled & GPULAP_FEATURE_DEBUG_UTILS;
    else if (strstr(name, "Swapchain") || strstr(name, "Present") || strstr(name, "AcquireNextImage"))
        is_given = enabled & HAS_SWAPCHAIN;
    return is_given ? name : NULL;
}

static PFN_vkVoidFunction find_entry(const struct entry_point *entries, const char *name) {
    while (entries->name && strcmp(entries->name, name) != 0)
        entries++;
    return entries->function;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_proc_addr(VkDevice device, const char *name);

static PFN_vkVoidFunction find_function(const struct mock *mock, uint32_t enabled, const char *name) {
    static const struct entry_point entries[] = {
        ENTRY(vkDestroyInstance, destroy_instance),
        ENTRY(vkEnumeratePhysicalDevices, list_physical_devices),
        ENTRY(vkEnumerateDeviceExtensionProperties, list_device_extensions),
        ENTRY(vkCreateDevice, create_device),
        ENTRY(vkDestroyDevice, destroy_device),
        ENTRY(vkGetDeviceProcAddr, get_device_proc_addr),
        {0},
    };
    const struct entry_point *const lists[] = {entries,
                                               mock_device_entries,
                                               mock_clock_entries,
                                               mock_query_entries,
                                               mock_memory_entries,
                                               mock_display_entries,
                                               mock_sync_entries,
                                               mock_command_entries,
                                               mock_work_entries,
                                               mock_queue_entries,
                                               mock_buffer_entries,
                                               mock_fault_entries};
    PFN_vkVoidFunction function = NULL;
    name = listed_name(mock, enabled, name);
    for (size_t i = 0; name && !function && i < COUNT_OF(lists); i++)
        function = find_entry(lists[i], name);
    return function;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_proc_addr(VkDevice device, const char *name) {
    const struct mock *mock = mock_of(device);
    if (strstr(name, "PhysicalDevice") || strstr(name, "vkEnumerate") || strstr(name, "Instance"))
        return NULL;
    return find_function(mock, mock->extensions | mock->config.features, name);
}

/* As the loader does, an instance gives the functions of each device extension that is offered. */
VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL mock_get_instance_proc_addr(VkInstance instance, const char *name) {
    static const struct entry_point global_entries[] = {
        ENTRY(vkCreateInstance, create_instance),
        ENTRY(vkEnumerateInstanceExtensionProperties, list_instance_extensions),
        {0},
    };
    if (strcmp(name, "vkGetInstanceProcAddr") == 0)
        return (PFN_vkVoidFunction)mock_get_instance_proc_addr;
    if (!instance)
        return find_entry(global_entries, name);
    const struct mock *mock = mock_of(instance);
    const uint32_t offered = mock->has_instance ? mock->offered & ~(uint32_t)INSTANCE_EXTENSIONS : 0;
    return find_function(mock, mock->extensions | mock->config.features | offered, name);
}
