/* Creates a device with the features that timing wants, gives it a profiler and a ledger, and destroys them with it. */
#include "layer/device.h"

#include "layer/buffers.h"
#include "layer/chain.h"
#include "layer/leftovers.h"

#include <string.h>

/* ---- Features ---- */

/* The program's VkDeviceCreateInfo, with the layer's changes. */
struct request {
    VkPhysicalDevice physical_device;
    VkDeviceCreateInfo info;
    VkPhysicalDeviceHostQueryResetFeatures host_reset;
    struct scratch scratch;
};

static bool enable_extension(struct request *request, const char *name) {
    return offers_extension(request->physical_device, name) &&
           add_name(&request->scratch, &request->info.ppEnabledExtensionNames, &request->info.enabledExtensionCount,
                    name);
}

/* Two structs can hold the feature, and a chain may have only one of them. */
static bool enable_host_reset(struct request *request, uint32_t api_version) {
    if (api_version < VK_API_VERSION_1_2 && !enable_extension(request, VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME))
        return false;
    const void **chain = &request->info.pNext;
    const VkPhysicalDeviceVulkan12Features *all =
        chain_find(*chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    const VkPhysicalDeviceHostQueryResetFeatures *alone = chain_find(*chain, request->host_reset.sType);
    if (all ? all->hostQueryReset : alone && alone->hostQueryReset)
        return true;
    if (all) {
        VkPhysicalDeviceVulkan12Features *copy = chain_edit(&request->scratch, chain, all->sType);
        if (copy)
            copy->hostQueryReset = VK_TRUE;
        return copy != NULL;
    }
    if (!chain_remove(&request->scratch, chain, request->host_reset.sType))
        return false;
    request->host_reset.pNext = (void *)*chain;
    *chain = &request->host_reset;
    return true;
}

/* Returns GPULAP_FEATURE_* for what it has enabled. */
static uint32_t enable_features(struct request *request, const struct device *device) {
    const struct instance *instance = device->instance;
    const bool resets = enable_host_reset(request, device->api_version);
    const bool calibrates = (instance->next.GetPhysicalDeviceCalibrateableTimeDomainsEXT &&
                             enable_extension(request, VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME)) ||
                            (instance->next.GetPhysicalDeviceCalibrateableTimeDomainsKHR &&
                             enable_extension(request, "VK_KHR_calibrated_timestamps"));
    return (resets ? GPULAP_FEATURE_HOST_QUERY_RESET : 0) | (calibrates ? GPULAP_FEATURE_CALIBRATED_TIMESTAMPS : 0);
}

static void hide_frame_boundary(struct request *request) {
    VkDeviceCreateInfo *info = &request->info;
    chain_remove(&request->scratch, &info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT);
    const char **names = scratch_copy(&request->scratch, NULL, 0, info->enabledExtensionCount * sizeof *names);
    if (!names)
        return;
    uint32_t count = 0;
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        if (strcmp(info->ppEnabledExtensionNames[i], VK_EXT_FRAME_BOUNDARY_EXTENSION_NAME) != 0)
            names[count++] = info->ppEnabledExtensionNames[i];
    info->ppEnabledExtensionNames = names;
    info->enabledExtensionCount = count;
}

/* ---- The functions below ---- */

/* A device gives an extension's name only if that is enabled, but may give a core name that is beyond its version. */
static PFN_vkVoidFunction load_function(const struct device *device, const char *name, const char *alias) {
    const PFN_vkVoidFunction function = device->next_proc_addr(device->handle, alias);
    return function ? function : device->next_proc_addr(device->handle, name);
}

static void load_device_functions(struct device *device) {
#define LOAD(name) device->next.name = (PFN_vk##name)load_function(device, "vk" #name, "vk" #name "KHR");
#define LOAD_EXACT(name) device->next.name = (PFN_vk##name)device->next_proc_addr(device->handle, "vk" #name);
#define LOAD_COMMAND(name, parameters, arguments) LOAD_EXACT(name)
    DEVICE_FUNCTIONS(LOAD)
    DEBUG_UTILS_FUNCTIONS(LOAD_EXACT)
    WORK_COMMANDS(LOAD_COMMAND, LOAD_COMMAND, LOAD_COMMAND)
    device->next.CmdEndRendering2 =
        (end_rendering_2)load_function(device, "vkCmdEndRendering2EXT", "vkCmdEndRendering2KHR");
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL device_proc_addr_below(VkDevice handle, const char *name) {
    const struct device *device = find_state(handle);
    return device->next_proc_addr(handle, name);
}

/* The library reaches Vulkan through this, so the layer never sees the library's own calls. */
static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL instance_proc_addr_below(VkInstance handle, const char *name) {
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)device_proc_addr_below;
    return instance_function(find_state(handle), name);
}

void take_stamps_now(const struct device *device, VkCommandBuffer commands) {
    if (device->stamps_late)
        device->next.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                                        VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, 0, 0, NULL, 0, NULL, 0, NULL);
}

/* ---- The device's life ---- */

/* The library says why, if a step fails, and the program then runs without that part. */
static void start_profiling(struct device *device, VkPhysicalDevice physical_device, uint32_t features) {
    const struct instance *instance = device->instance;
    const gpulap_desc desc = {
        .get_instance_proc_addr = instance_proc_addr_below,
        .instance = instance->handle,
        .physical_device = physical_device,
        .device = device->handle,
        .queue_family = device->timeline.queues.items[0].family,
        .features = features,
        .gpu_budget_percent = instance->settings.budget_percent,
        .host = layer_host.callbacks,
    };
    if (gpulap_create(&desc, &device->profiler) != GPULAP_OK)
        return;
    capture_start(&device->capture, device->profiler, &instance->settings);
    gpulap_create_ledger(&(gpulap_ledger_desc){.host = layer_host.callbacks}, &device->ledger);
    gpulap_set_ledger_device(device->ledger, instance_proc_addr_below, instance->handle, physical_device);
    gpulap_attach_ledger(device->ledger, device->profiler);
    timeline_start(device);
    leftovers_watch(device);
}

static void free_device(struct device *device, const VkAllocationCallbacks *allocator) {
    leftovers_forget(device);
    timeline_close(device);
    free_pools(device);
    gpulap_destroy(device->profiler);
    gpulap_destroy_ledger(device->ledger);
    objects_free(&device->objects);
    gpulap_mutex_destroy(&device->buffers_lock);
    unregister_state(device->handle);
    device->next.DestroyDevice(device->handle, allocator);
    gpulap_free(&layer_host, device);
}

static VkLayerDeviceCreateInfo *find_loader_info(const VkDeviceCreateInfo *info, VkLayerFunction function) {
    const VkStructureType type = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
    const VkLayerDeviceCreateInfo *found = chain_find(info->pNext, type);
    while (found->function != function)
        found = chain_find(found->pNext, type);
    return (VkLayerDeviceCreateInfo *)found;
}

static void describe_device(struct device *device, VkPhysicalDevice physical_device, const VkDeviceCreateInfo *info) {
    const VkDeviceGroupDeviceCreateInfo *group =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
    const bool marks_frames =
        has_name(info->ppEnabledExtensionNames, info->enabledExtensionCount, VK_EXT_FRAME_BOUNDARY_EXTENSION_NAME);
    device->instance = find_state(physical_device);
    VkPhysicalDeviceProperties properties;
    device->instance->next.GetPhysicalDeviceProperties(physical_device, &properties);
    device->api_version = GPULAP_MIN(device->instance->api_version, properties.apiVersion);
    device->stamps_late =
        properties.vendorID == VK_VENDOR_ID_MESA && properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    device->set_loader_data = find_loader_info(info, VK_LOADER_DATA_CALLBACK)->u.pfnSetDeviceLoaderData;
    device->times_draws = device->instance->settings.draws;
    device->is_group = group && group->physicalDeviceCount > 1;
    device->hides_frame_boundary =
        marks_frames && !offers_extension(physical_device, VK_EXT_FRAME_BOUNDARY_EXTENSION_NAME);
    device->timeline.frame_end = marks_frames ? END_AT_PRESENT : END_AT_SUBMIT;
}

VKAPI_ATTR VkResult VKAPI_CALL create_device(VkPhysicalDevice physical_device, const VkDeviceCreateInfo *info,
                                             const VkAllocationCallbacks *allocator, VkDevice *handle) {
    struct device *device = gpulap_allocate_zeroed(&layer_host, sizeof *device);
    if (!device)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    describe_device(device, physical_device, info);
    VkLayerDeviceCreateInfo *link = find_loader_info(info, VK_LAYER_LINK_INFO);
    const PFN_vkCreateDevice create_below =
        (PFN_vkCreateDevice)link->u.pLayerInfo->pfnNextGetInstanceProcAddr(device->instance->handle, "vkCreateDevice");
    device->next_proc_addr = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    struct request request = {
        .physical_device = physical_device,
        .info = *info,
        .host_reset = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES, .hostQueryReset = VK_TRUE},
    };
    if (device->hides_frame_boundary)
        hide_frame_boundary(&request);
    const uint32_t features = enable_features(&request, device);
    const VkResult result = create_below(physical_device, &request.info, allocator, handle);
    scratch_free(&request.scratch);
    if (result != VK_SUCCESS) {
        gpulap_free(&layer_host, device);
        return result;
    }

    device->handle = *handle;
    load_device_functions(device);
    gpulap_mutex_init(&device->buffers_lock);
    objects_init(&device->objects);
    if (!timeline_open(device, info) || !register_state(*handle, device)) {
        free_device(device, allocator);
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    if (device->timeline.queues.count)
        start_profiling(device, physical_device, features);
    return VK_SUCCESS;
}

static VKAPI_ATTR void VKAPI_CALL destroy_device(VkDevice handle, const VkAllocationCallbacks *allocator) {
    if (handle)
        free_device(find_state(handle), allocator);
}

const struct hook device_hooks[] = {HOOK(DestroyDevice, destroy_device), {0}};
