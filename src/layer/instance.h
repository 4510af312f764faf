/* An instance as the layer sees it, and what its physical devices offer. */
#ifndef GPULAP_LAYER_INSTANCE_H
#define GPULAP_LAYER_INSTANCE_H

#include "layer/settings.h"

#define INSTANCE_FUNCTIONS(X)                       \
    X(DestroyInstance)                              \
    X(EnumerateDeviceExtensionProperties)           \
    X(GetPhysicalDeviceProperties)                  \
    X(GetPhysicalDeviceQueueFamilyProperties)       \
    X(GetPhysicalDeviceMemoryProperties)            \
    X(GetPhysicalDeviceMemoryProperties2)           \
    X(GetPhysicalDeviceFeatures2)                   \
    X(GetPhysicalDeviceCalibrateableTimeDomainsEXT) \
    X(GetPhysicalDeviceCalibrateableTimeDomainsKHR)

#define DECLARE_FUNCTION(name) PFN_vk##name name;

struct instance {
    VkInstance handle;
    PFN_vkGetInstanceProcAddr next_proc_addr;
    struct {
        INSTANCE_FUNCTIONS(DECLARE_FUNCTION)
    } next; /* of the layer or driver below */
    struct settings settings;
    uint32_t api_version;
    bool has_properties_2; /* the program itself asked for Vulkan 1.1 or the extension */
    bool has_debug_utils;
};

/* The functions in `next`, by name. The next vkGetInstanceProcAddr cannot serve: once the instance exists, the loader's
 * answers with the top of the chain, whose handles are not the ones that a layer is given. */
PFN_vkVoidFunction instance_function(const struct instance *instance, const char *name);

/* Whether what lies below the layer offers a device extension. */
bool offers_extension(VkPhysicalDevice physical_device, const char *name);

#endif
