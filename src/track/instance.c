/* Creates and destroys instances, and adds VK_EXT_frame_boundary to what their physical devices offer. */
#include "track/instance.h"

#include "track/dispatch/pnext.h"
#include "track/objects/addresses.h"
#include "track/submit/frames.h"
#include "vulkan/device.h"

#include <string.h>

static void load_instance_functions(struct tracked_instance *instance) {
#define LOAD_WITH_SUFFIX(name, suffix) \
    instance->next.name = (PFN_vk##name)instance->entry.next_proc_addr(instance->handle, "vk" #name suffix);
#define LOAD_INSTANCE_FUNCTION(name) LOAD_WITH_SUFFIX(name, "")
    NEXT_INSTANCE_FUNCTIONS(LOAD_INSTANCE_FUNCTION)
    if (instance->api_version < VK_API_VERSION_1_1) {
        LOAD_WITH_SUFFIX(GetPhysicalDeviceMemoryProperties2, "KHR")
        LOAD_WITH_SUFFIX(GetPhysicalDeviceFeatures2, "KHR")
    }
}

static bool lists_extension(const VkExtensionProperties *list, uint32_t count, const char *name) {
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(list[i].extensionName, name) == 0)
            return true;
    return false;
}

static bool loader_offers_extension(const struct tracker_entry *entry, const char *name) {
    const PFN_vkEnumerateInstanceExtensionProperties enumerate =
        (PFN_vkEnumerateInstanceExtensionProperties)entry->next_proc_addr(NULL,
                                                                          "vkEnumerateInstanceExtensionProperties");
    uint32_t count = 0;
    if (!enumerate || enumerate(NULL, &count, NULL) < VK_SUCCESS)
        return false;
    VkExtensionProperties *list = gpulap_allocate(entry->host, (count + (size_t)1) * sizeof *list);
    const bool found = list && enumerate(NULL, &count, list) >= VK_SUCCESS && lists_extension(list, count, name);
    gpulap_free(entry->host, list);
    return found;
}

static VkResult create_instance_below(struct tracked_instance *instance, VkInstanceCreateInfo info,
                                      const VkAllocationCallbacks *allocator, VkInstance *handle) {
    const struct tracker_entry *entry = &instance->entry;
    const char *const properties_2 = VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME;
    instance->api_version = info.pApplicationInfo ? info.pApplicationInfo->apiVersion : 0;
    instance->has_properties_2 =
        instance->api_version >= VK_API_VERSION_1_1 ||
        gpulap_has_extension(info.ppEnabledExtensionNames, info.enabledExtensionCount, properties_2);
    instance->has_debug_utils = gpulap_has_extension(info.ppEnabledExtensionNames, info.enabledExtensionCount,
                                                     VK_EXT_DEBUG_UTILS_EXTENSION_NAME);

    /* A layer cannot ask whether the extension exists, and need not: the loader keeps it from a driver that lacks it.
     */
    struct call_scratch scratch = {.host = entry->host};
    instance->may_add_extensions =
        instance->has_properties_2 ||
        ((!entry->is_above_loader || loader_offers_extension(entry, properties_2)) &&
         gpulap_add_extension(&scratch, &info.ppEnabledExtensionNames, &info.enabledExtensionCount, properties_2));
    const VkResult result =
        ((PFN_vkCreateInstance)entry->next_proc_addr(NULL, "vkCreateInstance"))(&info, allocator, handle);
    gpulap_scratch_free(&scratch);
    return result;
}

static void pass_key_to_physical_devices(const struct tracked_instance *instance) {
    const PFN_vkEnumeratePhysicalDevices enumerate =
        (PFN_vkEnumeratePhysicalDevices)instance->entry.next_proc_addr(instance->handle, "vkEnumeratePhysicalDevices");
    VkPhysicalDevice devices[64];
    uint32_t count = GPULAP_COUNT_OF(devices);
    if (enumerate(instance->handle, &count, devices) >= VK_SUCCESS)
        for (uint32_t i = 0; i < count; i++)
            gpulap_dispatch_pass_key(instance->handle, devices[i]);
}

VkResult gpulap_tracker_create_instance(const struct tracker_entry *entry, const VkInstanceCreateInfo *info,
                                        const VkAllocationCallbacks *allocator, VkInstance *handle) {
    struct tracked_instance *instance = gpulap_allocate_zeroed(entry->host, sizeof *instance);
    if (!instance)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    instance->entry = *entry;
    VkResult result = create_instance_below(instance, *info, allocator, handle);
    if (result == VK_SUCCESS) {
        instance->handle = *handle;
        load_instance_functions(instance);
        if (gpulap_dispatch_add(entry->host, *handle, instance, NULL)) {
            if (gpulap_dispatch_gave_key(*handle))
                pass_key_to_physical_devices(instance);
            return VK_SUCCESS;
        }
        instance->next.DestroyInstance(*handle, allocator);
        result = VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    gpulap_free(entry->host, instance);
    return result;
}

VkInstance gpulap_tracker_instance_of(VkPhysicalDevice physical_device) {
    return ((const struct tracked_instance *)gpulap_dispatch_find(physical_device))->handle;
}

void gpulap_stop_watching(struct tracked_device *device) {
    if (device->profiler)
        gpulap_watchdog_close(device->collector->watchdog);
    gpulap_stop_following_addresses(device, device->instance->handle, &device->instance->next);
}

static VKAPI_ATTR void VKAPI_CALL hook_destroy_instance(VkInstance handle, const VkAllocationCallbacks *allocator) {
    if (!handle)
        return;
    struct tracked_instance *instance = gpulap_dispatch_find(handle);
    /* This unloads the driver of any device that the program has left, and a later device may get the same key. */
    for (struct tracked_device *device; (device = gpulap_dispatch_find_child(instance));) {
        gpulap_stop_watching(device);
        gpulap_frames_flush(device->frames);
        gpulap_dispatch_remove(device->next.handle);
    }
    gpulap_dispatch_remove(handle);
    instance->next.DestroyInstance(handle, allocator);
    const struct tracker_entry entry = instance->entry;
    gpulap_free(entry.host, instance);
    if (entry.instance_destroyed)
        entry.instance_destroyed(entry.user);
}

/* ---- Extensions ---- */

bool gpulap_offers_extension(VkPhysicalDevice physical_device, const char *name) {
    const struct tracked_instance *instance = gpulap_dispatch_find(physical_device);
    bool is_found = false;
    if (instance->may_add_extensions)
        (void)gpulap_find_device_extension(instance->entry.host, instance->next.EnumerateDeviceExtensionProperties,
                                           physical_device, name, &is_found);
    return is_found;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_list_extensions(VkPhysicalDevice physical_device, const char *layer,
                                                           uint32_t *count, VkExtensionProperties *list) {
    const struct tracked_instance *instance = gpulap_dispatch_find(physical_device);
    const bool asks_for_ours = layer && instance->entry.layer_name && strcmp(layer, instance->entry.layer_name) == 0;
    const uint32_t capacity = list ? *count : UINT32_MAX;
    if (asks_for_ours) {
        *count = 0;
    } else {
        const VkResult result = instance->next.EnumerateDeviceExtensionProperties(physical_device, layer, count, list);
        if (result != VK_SUCCESS || (layer && *layer) ||
            gpulap_offers_extension(physical_device, VK_EXT_FRAME_BOUNDARY_EXTENSION_NAME))
            return result;
    }
    if (*count == capacity)
        return VK_INCOMPLETE;
    if (list)
        list[*count] = (VkExtensionProperties){VK_EXT_FRAME_BOUNDARY_EXTENSION_NAME, 1};
    ++*count;
    return VK_SUCCESS;
}

static VKAPI_ATTR void VKAPI_CALL hook_get_features(VkPhysicalDevice physical_device,
                                                    VkPhysicalDeviceFeatures2 *features) {
    const struct tracked_instance *instance = gpulap_dispatch_find(physical_device);
    VkBaseOutStructure *before = (VkBaseOutStructure *)features;
    while (before->pNext && before->pNext->sType != VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT)
        before = before->pNext;
    VkBaseOutStructure *ours = before->pNext;
    if (ours)
        before->pNext = ours->pNext;
    instance->next.GetPhysicalDeviceFeatures2(physical_device, features);
    if (ours) {
        before->pNext = ours;
        ((VkPhysicalDeviceFrameBoundaryFeaturesEXT *)ours)->frameBoundary = VK_TRUE;
    }
}

const struct hook gpulap_instance_hooks[] = {
    GPULAP_HOOK(DestroyInstance, hook_destroy_instance),
    GPULAP_HOOK(EnumerateDeviceExtensionProperties, hook_list_extensions),
    GPULAP_HOOK(GetPhysicalDeviceFeatures2, hook_get_features),
    {0},
};
