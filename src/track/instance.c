/* Creates and destroys instances, and adds VK_EXT_frame_boundary to what their physical devices offer. */
#include "track/instance.h"

#include "track/dispatch/pnext.h"
#include "track/submit/frames.h"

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

static VkResult create_instance_below(struct tracked_instance *instance, VkInstanceCreateInfo info,
                                      const VkAllocationCallbacks *allocator, VkInstance *handle) {
    const char *const properties_2 = VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME;
    instance->api_version = info.pApplicationInfo ? info.pApplicationInfo->apiVersion : 0;
    const bool is_1_0 = instance->api_version < VK_API_VERSION_1_1;
    instance->has_properties_2 =
        !is_1_0 || gpulap_has_extension(info.ppEnabledExtensionNames, info.enabledExtensionCount, properties_2);
    instance->has_debug_utils = gpulap_has_extension(info.ppEnabledExtensionNames, info.enabledExtensionCount,
                                                     VK_EXT_DEBUG_UTILS_EXTENSION_NAME);

    /* Host query reset and calibration depend on it. The loader keeps it from a driver that lacks it. */
    struct call_scratch scratch = {.host = instance->entry.host};
    if (is_1_0 &&
        !gpulap_add_extension(&scratch, &info.ppEnabledExtensionNames, &info.enabledExtensionCount, properties_2))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    const VkResult result =
        ((PFN_vkCreateInstance)instance->entry.next_proc_addr(NULL, "vkCreateInstance"))(&info, allocator, handle);
    gpulap_scratch_free(&scratch);
    return result;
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
        if (gpulap_dispatch_add(entry->host, *handle, instance, NULL))
            return VK_SUCCESS;
        instance->next.DestroyInstance(*handle, allocator);
        result = VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    gpulap_free(entry->host, instance);
    return result;
}

VkInstance gpulap_tracker_instance_of(VkPhysicalDevice physical_device) {
    return ((const struct tracked_instance *)gpulap_dispatch_find(physical_device))->handle;
}

static VKAPI_ATTR void VKAPI_CALL hook_destroy_instance(VkInstance handle, const VkAllocationCallbacks *allocator) {
    if (!handle)
        return;
    struct tracked_instance *instance = gpulap_dispatch_find(handle);
    /* This unloads the driver of any device that the program has left, and a later device may get the same key. */
    for (struct tracked_device *device; (device = gpulap_dispatch_find_child(instance));) {
        gpulap_frames_flush(device->frames);
        gpulap_dispatch_remove(device->next.handle);
    }
    gpulap_dispatch_remove(handle);
    instance->next.DestroyInstance(handle, allocator);
    if (instance->entry.instance_destroyed)
        instance->entry.instance_destroyed(instance->entry.user);
    gpulap_free(instance->entry.host, instance);
}

/* ---- Extensions ---- */

bool gpulap_offers_extension(VkPhysicalDevice physical_device, const char *name) {
    const struct tracked_instance *instance = gpulap_dispatch_find(physical_device);
    uint32_t count = 0;
    if (instance->next.EnumerateDeviceExtensionProperties(physical_device, NULL, &count, NULL) < VK_SUCCESS)
        return false;
    VkExtensionProperties *list = gpulap_allocate(instance->entry.host, (count + (size_t)1) * sizeof *list);
    if (!list || instance->next.EnumerateDeviceExtensionProperties(physical_device, NULL, &count, list) < VK_SUCCESS)
        count = 0;
    bool found = false;
    for (uint32_t i = 0; i < count && !found; i++)
        found = strcmp(list[i].extensionName, name) == 0;
    gpulap_free(instance->entry.host, list);
    return found;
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
