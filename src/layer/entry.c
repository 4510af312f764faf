/* Where the loader enters the layer, and which functions go through it. The others go straight to what lies below. */
#include "layer/device.h"
#include "layer/work.h"

#include <string.h>

static PFN_vkVoidFunction find_device_hook(const char *name) {
    const struct hook *const tables[] = {device_hooks, queue_hooks,  wait_hooks,  buffer_hooks,
                                         pass_hooks,   object_hooks, memory_hooks};
    PFN_vkVoidFunction hook = NULL;
    for (size_t i = 0; i < GPULAP_COUNT_OF(tables) && !hook; i++)
        hook = find_hook(tables[i], name);
    return hook;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_proc_addr(VkDevice handle, const char *name) {
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)get_device_proc_addr;
    struct device *device = find_state(handle);
    const PFN_vkVoidFunction below = device->next_proc_addr(handle, name);
    PFN_vkVoidFunction hook = below ? find_device_hook(name) : NULL;
    if (below && !hook)
        hook = find_work_hook(device, name);
    return hook ? hook : below;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_instance_proc_addr(VkInstance handle, const char *name) {
    if (strcmp(name, "vkGetInstanceProcAddr") == 0)
        return (PFN_vkVoidFunction)get_instance_proc_addr;
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)get_device_proc_addr;
    if (strcmp(name, "vkCreateDevice") == 0)
        return (PFN_vkVoidFunction)create_device;
    PFN_vkVoidFunction hook = find_hook(instance_hooks, name);
    if (hook || !handle)
        return hook;
    /* The loader asks here for the device functions of VK_EXT_debug_utils, which is an instance extension. */
    const struct instance *instance = find_state(handle);
    const PFN_vkVoidFunction below = instance ? instance->next_proc_addr(handle, name) : NULL;
    hook = below ? find_device_hook(name) : NULL;
    return hook ? hook : below;
}

VKAPI_ATTR VkResult VKAPI_CALL vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct) {
    if (pVersionStruct->loaderLayerInterfaceVersion < 2)
        return VK_ERROR_INITIALIZATION_FAILED;
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = get_instance_proc_addr;
    pVersionStruct->pfnGetDeviceProcAddr = get_device_proc_addr;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
