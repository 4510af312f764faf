/* Creates and destroys instances, and adds VK_EXT_frame_boundary to what their physical devices offer. */
#include "layer/instance.h"

#include "layer/chain.h"
#include "layer/leftovers.h"

#include <string.h>

static void load_instance_functions(struct instance *instance) {
#define LOAD(name) instance->next.name = (PFN_vk##name)instance->next_proc_addr(instance->handle, "vk" #name);
    INSTANCE_FUNCTIONS(LOAD)
#define LOAD_ALIAS(name) \
    instance->next.name = (PFN_vk##name)instance->next_proc_addr(instance->handle, "vk" #name "KHR");
    if (instance->api_version < VK_API_VERSION_1_1) {
        LOAD_ALIAS(GetPhysicalDeviceMemoryProperties2)
        LOAD_ALIAS(GetPhysicalDeviceFeatures2)
    }
}

PFN_vkVoidFunction instance_function(const struct instance *instance, const char *name) {
#define LIST(name) {"vk" #name, (PFN_vkVoidFunction)instance->next.name},
    return find_hook((const struct hook[]){INSTANCE_FUNCTIONS(LIST){0}}, name);
}

static VkResult create_below(struct instance *instance, VkInstanceCreateInfo info,
                             const VkAllocationCallbacks *allocator, VkInstance *handle) {
    const char *const properties_2 = VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME;
    const bool is_1_0 = instance->api_version < VK_API_VERSION_1_1;
    instance->has_properties_2 =
        !is_1_0 || has_name(info.ppEnabledExtensionNames, info.enabledExtensionCount, properties_2);
    instance->has_debug_utils =
        has_name(info.ppEnabledExtensionNames, info.enabledExtensionCount, VK_EXT_DEBUG_UTILS_EXTENSION_NAME);

    /* Host query reset and calibration depend on it. The loader keeps it from a driver that lacks it. */
    struct scratch scratch = {0};
    if (is_1_0 && !add_name(&scratch, &info.ppEnabledExtensionNames, &info.enabledExtensionCount, properties_2))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    const VkResult result =
        ((PFN_vkCreateInstance)instance->next_proc_addr(NULL, "vkCreateInstance"))(&info, allocator, handle);
    scratch_free(&scratch);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo *info,
                                                      const VkAllocationCallbacks *allocator, VkInstance *handle) {
    const VkStructureType type = VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO;
    VkLayerInstanceCreateInfo *link = (void *)chain_find(info->pNext, type);
    while (link->function != VK_LAYER_LINK_INFO)
        link = (void *)chain_find(link->pNext, type);
    struct instance *instance = gpulap_allocate_zeroed(&layer_host, sizeof *instance);
    if (!instance)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    instance->next_proc_addr = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    instance->api_version = info->pApplicationInfo ? info->pApplicationInfo->apiVersion : 0;
    read_settings(info->pNext, &instance->settings);

    VkResult result = create_below(instance, *info, allocator, handle);
    if (result == VK_SUCCESS) {
        instance->handle = *handle;
        load_instance_functions(instance);
        if (register_state(*handle, instance))
            return VK_SUCCESS;
        instance->next.DestroyInstance(*handle, allocator);
        result = VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    gpulap_free(&layer_host, instance);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL destroy_instance(VkInstance handle, const VkAllocationCallbacks *allocator) {
    struct instance *instance = find_state(handle);
    leftovers_abandon(instance);
    unregister_state(handle);
    instance->next.DestroyInstance(handle, allocator);
    gpulap_free(&layer_host, instance);
}

/* ---- Extensions ---- */

bool offers_extension(VkPhysicalDevice physical_device, const char *name) {
    const struct instance *instance = find_state(physical_device);
    uint32_t count = 0;
    if (instance->next.EnumerateDeviceExtensionProperties(physical_device, NULL, &count, NULL) < VK_SUCCESS)
        return false;
    VkExtensionProperties *list = gpulap_allocate(&layer_host, (count + (size_t)1) * sizeof *list);
    if (!list || instance->next.EnumerateDeviceExtensionProperties(physical_device, NULL, &count, list) < VK_SUCCESS)
        count = 0;
    bool found = false;
    for (uint32_t i = 0; i < count && !found; i++)
        found = strcmp(list[i].extensionName, name) == 0;
    gpulap_free(&layer_host, list);
    return found;
}

static VKAPI_ATTR VkResult VKAPI_CALL list_extensions(VkPhysicalDevice physical_device, const char *layer,
                                                      uint32_t *count, VkExtensionProperties *list) {
    const struct instance *instance = find_state(physical_device);
    const bool asks_for_ours = layer && strcmp(layer, LAYER_NAME) == 0;
    const uint32_t capacity = list ? *count : UINT32_MAX;
    if (asks_for_ours) {
        *count = 0;
    } else {
        const VkResult result = instance->next.EnumerateDeviceExtensionProperties(physical_device, layer, count, list);
        if (result != VK_SUCCESS || (layer && *layer) ||
            offers_extension(physical_device, VK_EXT_FRAME_BOUNDARY_EXTENSION_NAME))
            return result;
    }
    if (*count == capacity)
        return VK_INCOMPLETE;
    if (list)
        list[*count] = (VkExtensionProperties){VK_EXT_FRAME_BOUNDARY_EXTENSION_NAME, 1};
    ++*count;
    return VK_SUCCESS;
}

static VKAPI_ATTR void VKAPI_CALL get_features(VkPhysicalDevice physical_device, VkPhysicalDeviceFeatures2 *features) {
    const struct instance *instance = find_state(physical_device);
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

const struct hook instance_hooks[] = {
    HOOK(CreateInstance, create_instance),
    HOOK(DestroyInstance, destroy_instance),
    HOOK(EnumerateDeviceExtensionProperties, list_extensions),
    HOOK(GetPhysicalDeviceFeatures2, get_features),
    {0},
};
