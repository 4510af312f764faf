/* Where the loader enters the layer: reads the loader's links to what lies below, and hands them to the tracker. */
#include "layer/exit_flush.h"
#include "layer/output.h"
#include "layer/shared_sink.h"
#include "track/dispatch/pnext.h"
#include "track/handover.h"
#include "track/instance.h"

#include <vulkan/vk_layer.h>

#include <string.h>

/* ---- The log ---- */

/* Some of the library's warnings give advice on calls that the layer makes, and not its user. */
static const char *reword(const gpulap_diagnostic *diagnostic) {
    switch (diagnostic->code) {
    case GPULAP_ERROR_RING_FULL:
        return "the program runs too many frames ahead of the GPU, so some are skipped";
    case GPULAP_ERROR_SIMULTANEOUS_USE:
        return "a command buffer with SIMULTANEOUS_USE may run twice at once, so its scopes are not always timed";
    case GPULAP_ERROR_NEEDS_RESET:
        return "some scopes are not timed, since their queries cannot be reset from the host";
    case GPULAP_ERROR_OVER_BUDGET:
        return "the timestamps around submits are always written, and they alone exceed the budget";
    case GPULAP_ERROR_BUFFER_FULL:
        return "memory changes faster than the capture is written, so some short-lived allocations are left out";
    default:
        return diagnostic->message;
    }
}

/* The layer's user cannot mend the program, so each warning is printed once. */
static void log_to_stderr(void *user, const gpulap_diagnostic *diagnostic) {
    (void)user;
    /* These two only mean that the GPU is hundreds of frames behind. */
    if (diagnostic->code == GPULAP_ERROR_FRAME_NOT_RETIRED || diagnostic->code == GPULAP_ERROR_STALE_FRAME)
        return;
    if (diagnostic->severity == GPULAP_SEVERITY_ERROR || diagnostic->count == 1)
        (void)fprintf(stderr, "gpulap: %s\n", reword(diagnostic));
}

static struct host layer_host;

__attribute__((constructor)) static void init_layer_host(void) {
    gpulap_host_init(&layer_host, &(gpulap_host){.log = log_to_stderr});
}

/* ---- Instances and devices ---- */

static void remove_output(const struct open_output *output) {
    gpulap_remove_sink(output->owner, output->sink);
}

static void start_output(void *settings, gpulap_profiler *profiler, const struct device_activity *activity) {
    const gpulap_sink sink = make_output_sink(&layer_host, activity, settings);
    gpulap_sink_id id;
    if (sink.user && gpulap_add_sink(profiler, &sink, &id) == GPULAP_OK)
        exit_flush_add(&layer_host, (struct open_output){profiler, id, remove_output});
}

static void forget_output(void *settings, gpulap_profiler *profiler) {
    (void)settings;
    exit_flush_remove(profiler);
}

static void free_settings(void *settings) {
    gpulap_free(&layer_host, settings);
}

static VKAPI_ATTR VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo *info,
                                                      const VkAllocationCallbacks *allocator, VkInstance *handle) {
    const VkStructureType type = VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO;
    VkLayerInstanceCreateInfo *link = (void *)gpulap_pnext_find(info->pNext, type);
    while (link->function != VK_LAYER_LINK_INFO)
        link = (void *)gpulap_pnext_find(link->pNext, type);
    struct layer_settings *settings = gpulap_allocate(&layer_host, sizeof *settings);
    if (!settings)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    read_settings(&layer_host, info->pNext, settings);
    const struct tracker_entry entry = {.host = &layer_host,
                                        .next_proc_addr = link->u.pLayerInfo->pfnNextGetInstanceProcAddr,
                                        .layer_name = LAYER_NAME,
                                        .budget_percent = settings->budget_percent,
                                        .scopes = GPULAP_AUTO_SUBMITS | GPULAP_AUTO_PASSES | settings->extras,
                                        .hangs = settings->hangs,
                                        .device_created = start_output,
                                        .device_destroyed = forget_output,
                                        .instance_destroyed = free_settings,
                                        .user = settings};
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    const VkResult result = gpulap_tracker_create_instance(&entry, info, allocator, handle);
    if (result != VK_SUCCESS)
        free_settings(settings);
    return result;
}

static VkLayerDeviceCreateInfo *find_loader_info(const VkDeviceCreateInfo *info, VkLayerFunction function) {
    const VkStructureType type = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
    const VkLayerDeviceCreateInfo *found = gpulap_pnext_find(info->pNext, type);
    while (found->function != function)
        found = gpulap_pnext_find(found->pNext, type);
    return (VkLayerDeviceCreateInfo *)found;
}

static VKAPI_ATTR VkResult VKAPI_CALL create_device(VkPhysicalDevice physical_device, const VkDeviceCreateInfo *info,
                                                    const VkAllocationCallbacks *allocator, VkDevice *handle) {
    VkLayerDeviceCreateInfo *links = find_loader_info(info, VK_LAYER_LINK_INFO);
    const VkLayerDeviceLink *below = links->u.pLayerInfo;
    links->u.pLayerInfo = below->pNext;
    VkInstance instance = gpulap_tracker_instance_of(physical_device);
    const struct tracker_link link = {
        .create_device = (PFN_vkCreateDevice)below->pfnNextGetInstanceProcAddr(instance, "vkCreateDevice"),
        .next_proc_addr = below->pfnNextGetDeviceProcAddr,
        .set_loader_data = find_loader_info(info, VK_LOADER_DATA_CALLBACK)->u.pfnSetDeviceLoaderData,
        .loader_struct_bytes = sizeof *links};
    return gpulap_tracker_create_device(&link, physical_device, info, allocator, handle);
}

/* The scopes of submits and passes are not handed over: they would change the tree that the engine's own sinks get. */
static VKAPI_ATTR void VKAPI_CALL hand_over(VkDevice handle, struct handover *handover) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    const struct layer_settings *settings = device->instance->entry.user;
    *handover = (struct handover){.budget_percent = settings->budget_percent,
                                  .scopes = settings->extras,
                                  .hangs = settings->hangs,
                                  .hides_frame_boundary = device->hides_frame_boundary};
    gpulap_tracker_stop_profiling(device);
    const gpulap_sink sink = make_output_sink(&layer_host, &device->activity, settings);
    if (sink.user)
        handover->output = share_sink(&layer_host, sink);
}

/* ---- Functions by name ---- */

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_proc_addr(VkDevice handle, const char *name) {
    if (strcmp(name, HANDOVER_FUNCTION_NAME) == 0)
        return (PFN_vkVoidFunction)hand_over;
    const bool is_this = strcmp(name, "vkGetDeviceProcAddr") == 0;
    return is_this ? (PFN_vkVoidFunction)get_device_proc_addr : gpulap_tracker_device_function(handle, name);
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_instance_proc_addr(VkInstance handle, const char *name) {
    const struct hook own[] = {GPULAP_HOOK(GetInstanceProcAddr, get_instance_proc_addr),
                               GPULAP_HOOK(GetDeviceProcAddr, get_device_proc_addr),
                               GPULAP_HOOK(CreateInstance, create_instance),
                               GPULAP_HOOK(CreateDevice, create_device),
                               {0}};
    const PFN_vkVoidFunction hook = gpulap_find_hook(own, name);
    return hook ? hook : gpulap_tracker_instance_function(handle, name);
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
