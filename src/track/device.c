/* Creates a device with the features that timing wants, gives it a profiler and a ledger, and destroys them with it. */
#include "core/gpu.h"
#include "cpu/cpu.h"
#include "track/dispatch/pnext.h"
#include "track/handover.h"
#include "track/instance.h"
#include "track/objects/addresses.h"
#include "track/objects/swapchains.h"
#include "track/record/buffers.h"
#include "track/submit/batch_trail.h"
#include "track/submit/frames.h"
#include "track/submit/pool_hooks.h"

#include <string.h>

/* ---- Features ---- */

/* The shape of each feature struct that gpulap adds for an extension. Only some have the second feature. */
struct extension_features {
    VkStructureType type;
    const void *next;
    VkBool32 first, second;
};

/* The program's VkDeviceCreateInfo, with gpulap's changes. */
struct device_request {
    VkPhysicalDevice physical_device;
    VkPhysicalDeviceProperties properties;
    VkDeviceCreateInfo info;
    VkPhysicalDeviceHostQueryResetFeatures host_reset;
    VkPhysicalDeviceFeatures core_features;
    struct extension_features fault, address_reports, coherent_memory;
    bool has_address_reports;
    bool has_swapchains; /* the program enables VK_KHR_swapchain */
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR shader_statistics;
    bool program_has_statistics;
    bool has_creation_feedback;
    struct call_scratch scratch;
    struct handover from_layer; /* zero unless gpulap's layer lies below */
};

static bool enable_extension(struct device_request *request, const char *name) {
    return gpulap_offers_extension(request->physical_device, name) &&
           gpulap_add_extension(&request->scratch, &request->info.ppEnabledExtensionNames,
                                &request->info.enabledExtensionCount, name);
}

/* Two structs can hold the feature, and a chain may have only one of them. */
static bool enable_host_reset(struct device_request *request, uint32_t api_version) {
    if (api_version < VK_API_VERSION_1_2 && !enable_extension(request, VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME))
        return false;
    const void **chain = &request->info.pNext;
    const VkPhysicalDeviceVulkan12Features *all =
        gpulap_pnext_find(*chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    const VkPhysicalDeviceHostQueryResetFeatures *alone = gpulap_pnext_find(*chain, request->host_reset.sType);
    if (all ? all->hostQueryReset : alone && alone->hostQueryReset)
        return true;
    if (all) {
        VkPhysicalDeviceVulkan12Features *copy = gpulap_pnext_edit(&request->scratch, chain, all->sType);
        if (copy)
            copy->hostQueryReset = VK_TRUE;
        return copy != NULL;
    }
    if (!gpulap_pnext_remove(&request->scratch, chain, request->host_reset.sType))
        return false;
    request->host_reset.pNext = (void *)*chain;
    *chain = &request->host_reset;
    return true;
}

/* The feature is in pEnabledFeatures or in VkPhysicalDeviceFeatures2, never both. */
static bool enable_statistics(struct device_request *request, const struct tracked_instance *instance) {
    VkDeviceCreateInfo *info = &request->info;
    const VkPhysicalDeviceFeatures2 *chained =
        gpulap_pnext_find(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
    const VkPhysicalDeviceFeatures *asked = chained ? &chained->features : info->pEnabledFeatures;
    request->program_has_statistics = asked && asked->pipelineStatisticsQuery;
    VkPhysicalDeviceFeatures offered;
    instance->next.GetPhysicalDeviceFeatures(request->physical_device, &offered);
    if (request->program_has_statistics || !offered.pipelineStatisticsQuery)
        return request->program_has_statistics;
    if (chained) {
        VkPhysicalDeviceFeatures2 *copy = gpulap_pnext_edit(&request->scratch, &info->pNext, chained->sType);
        if (copy)
            copy->features.pipelineStatisticsQuery = VK_TRUE;
        return copy != NULL;
    }
    if (asked)
        request->core_features = *asked;
    request->core_features.pipelineStatisticsQuery = VK_TRUE;
    info->pEnabledFeatures = &request->core_features;
    return true;
}

/* The extension is enabled only with its feature, which every device that offers it has. */
static void enable_shader_statistics(struct device_request *request) {
    const char *const extension = VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME;
    const VkStructureType type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR;
    const void **chain = &request->info.pNext;
    if (!gpulap_offers_extension(request->physical_device, extension) ||
        !gpulap_pnext_remove(&request->scratch, chain, type) || !enable_extension(request, extension))
        return;
    request->shader_statistics =
        (VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR){type, (void *)*chain, VK_TRUE};
    *chain = &request->shader_statistics;
}

/* Enables an extension with the first feature of its struct, unless the program has. `own` goes into the chain. */
static bool enable_with_feature(struct device_request *request, const struct tracked_instance *instance,
                                const char *extension, VkStructureType type, struct extension_features *own) {
    const void **chain = &request->info.pNext;
    const void *asked = gpulap_pnext_find(*chain, type);
    *own = (struct extension_features){.type = type};
    if (asked)
        memcpy(&own->first, (const char *)asked + offsetof(struct extension_features, first), sizeof own->first);
    if (!gpulap_offers_extension(request->physical_device, extension))
        return false;
    if (own->first)
        return enable_extension(request, extension);
    instance->next.GetPhysicalDeviceFeatures2(
        request->physical_device,
        &(VkPhysicalDeviceFeatures2){.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = own});
    if (!own->first || !gpulap_pnext_remove(&request->scratch, chain, type) || !enable_extension(request, extension))
        return false;
    *own = (struct extension_features){type, *chain, VK_TRUE, VK_FALSE};
    *chain = own;
    return true;
}

/* Returns GPULAP_FEATURE_* for what makes a report of a hang say more. */
static uint32_t enable_hang_features(struct device_request *request, const struct tracked_instance *instance) {
    const bool marks = enable_extension(request, VK_AMD_BUFFER_MARKER_EXTENSION_NAME);
    const bool is_coherent =
        marks &&
        enable_with_feature(request, instance, VK_AMD_DEVICE_COHERENT_MEMORY_EXTENSION_NAME,
                            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COHERENT_MEMORY_FEATURES_AMD, &request->coherent_memory);
    const bool has_faults = enable_with_feature(request, instance, VK_EXT_DEVICE_FAULT_EXTENSION_NAME,
                                                VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FAULT_FEATURES_EXT, &request->fault);
    request->has_address_reports =
        has_faults && instance->has_debug_utils &&
        enable_with_feature(request, instance, VK_EXT_DEVICE_ADDRESS_BINDING_REPORT_EXTENSION_NAME,
                            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ADDRESS_BINDING_REPORT_FEATURES_EXT,
                            &request->address_reports);
    return (marks ? GPULAP_FEATURE_BUFFER_MARKERS : 0) | (is_coherent ? GPULAP_FEATURE_COHERENT_MEMORY : 0) |
           (has_faults ? GPULAP_FEATURE_DEVICE_FAULT : 0);
}

/* Returns GPULAP_FEATURE_* for what it has enabled. */
static uint32_t enable_features(struct device_request *request, const struct tracked_instance *instance) {
    const bool resets = enable_host_reset(request, GPULAP_MIN(instance->api_version, request->properties.apiVersion));
    const bool calibrates = (instance->next.GetPhysicalDeviceCalibrateableTimeDomainsEXT &&
                             enable_extension(request, VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME)) ||
                            (instance->next.GetPhysicalDeviceCalibrateableTimeDomainsKHR &&
                             enable_extension(request, "VK_KHR_calibrated_timestamps"));
    request->has_creation_feedback =
        GPULAP_MIN(instance->api_version, request->properties.apiVersion) >= VK_API_VERSION_1_3 ||
        enable_extension(request, VK_EXT_PIPELINE_CREATION_FEEDBACK_EXTENSION_NAME);
    if (instance->entry.scopes & GPULAP_AUTO_SHADER_STATISTICS)
        enable_shader_statistics(request);
    /* Only a program that links gpulap has macros, which may count and are labels too. */
    const bool counts = instance->entry.is_above_loader && enable_statistics(request, instance);
    const bool labels = instance->entry.is_above_loader && instance->has_debug_utils;
    return (resets ? GPULAP_FEATURE_HOST_QUERY_RESET : 0) | (calibrates ? GPULAP_FEATURE_CALIBRATED_TIMESTAMPS : 0) |
           (counts ? GPULAP_FEATURE_PIPELINE_STATISTICS : 0) | (labels ? GPULAP_FEATURE_DEBUG_UTILS : 0);
}

static void hide_frame_boundary(struct device_request *request) {
    VkDeviceCreateInfo *info = &request->info;
    gpulap_pnext_remove(&request->scratch, &info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT);
    const char **names = gpulap_scratch_copy(&request->scratch, NULL, 0, info->enabledExtensionCount * sizeof *names);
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
static PFN_vkVoidFunction load_either(const struct next_device *next, const char *name, const char *alias) {
    const PFN_vkVoidFunction function = next->proc_addr(next->handle, alias);
    return function ? function : next->proc_addr(next->handle, name);
}

static void load_next_device(struct next_device *next, const struct next_instance *instance) {
#define LOAD_OR_KHR(name) next->name = (PFN_vk##name)load_either(next, "vk" #name, "vk" #name "KHR");
#define LOAD_EXACT(name) next->name = (PFN_vk##name)next->proc_addr(next->handle, "vk" #name);
#define LOAD_COMMAND(name, parameters, arguments) \
    next->name = (void(VKAPI_PTR *) parameters)next->proc_addr(next->handle, "vk" #name); /* NOLINT(*-parentheses) */
    GPULAP_CORE_FUNCTIONS(LOAD_OR_KHR)
    NEXT_EXTENSION_FUNCTIONS(LOAD_EXACT)
    /* Where the program has not enabled them, only the instance may give these, and validation must still get the
     * calls. */
#define FALL_BACK_TO_INSTANCE(name) next->name = next->name ? next->name : instance->name;
    DEBUG_UTILS_FUNCTIONS(FALL_BACK_TO_INSTANCE)
    GPULAP_WORK_COMMANDS(LOAD_COMMAND, LOAD_COMMAND, LOAD_COMMAND)
    next->CmdEndRendering2 = (void(VKAPI_PTR *)(VkCommandBuffer, const void *))load_either(
        next, "vkCmdEndRendering2EXT", "vkCmdEndRendering2KHR");
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL device_proc_addr_below(VkDevice handle, const char *name) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    return device->next.proc_addr(handle, name);
}

/* The profiler and the ledger reach Vulkan through this, so no hook sees their calls. A layer's next
 * vkGetInstanceProcAddr cannot serve: once the instance exists, it answers with the functions of the topmost layer. */
static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL instance_proc_addr_below(VkInstance handle, const char *name) {
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)device_proc_addr_below;
    const struct tracked_instance *instance = gpulap_dispatch_find(handle);
    if (instance->entry.is_above_loader && strstr(name, "DebugUtilsLabel"))
        return instance->entry.next_proc_addr(handle, name);
#define LIST_INSTANCE_FUNCTION(name) {"vk" #name, (PFN_vkVoidFunction)instance->next.name},
    return gpulap_find_hook((const struct hook[]){NEXT_INSTANCE_FUNCTIONS(LIST_INSTANCE_FUNCTION){0}}, name);
}

/* ---- The device's life ---- */

/* One allocation holds a device and its parts. */
struct device_with_parts {
    struct tracked_device device;
    struct object_table objects;
    struct semaphore_table semaphores;
    struct swapchain_table swapchains;
    struct pipeline_table pipelines;
    struct buffer_table buffers;
    struct queue_table queues;
    struct collector collector;
    struct frame_tracker frames;
    VkAllocationCallbacks allocator; /* a copy of the program's, for gpulap's own Vulkan objects */
};

struct buffer_visit {
    recording_visitor *visit;
    void *user;
};

static void visit_tracked_buffer(void *user, void *buffer) {
    const struct buffer_visit *visit = user;
    gpulap_buffer_visit(buffer, visit->visit, visit->user);
}

static void visit_tracked_buffers(void *buffers, recording_visitor *visit, void *user) {
    gpulap_handle_table_visit(buffers, visit_tracked_buffer, &(struct buffer_visit){visit, user});
}

static void copy_tracked_sites(struct gpu *gpu) {
    gpulap_collector_copy_sites(gpu->tracked->collector, visit_tracked_buffers, &gpu->tracked->buffers->buffers);
}

static void take_over_from_layer(struct tracked_device *device, struct handover *handover) {
    const handover_function hand_over =
        (handover_function)device->next.proc_addr(device->next.handle, HANDOVER_FUNCTION_NAME);
    if (hand_over)
        hand_over(device->next.handle, handover);
    device->hides_frame_boundary |= handover->hides_frame_boundary;
}

/* A step that fails logs why, and the program then runs without that part. */
static void start_profiling(struct tracked_device *device, const struct device_request *request, uint32_t features,
                            const VkAllocationCallbacks *allocator) {
    const struct tracker_entry *entry = &device->instance->entry;
    const gpulap_desc desc = {
        .get_instance_proc_addr = instance_proc_addr_below,
        .instance = device->instance->handle,
        .physical_device = request->physical_device,
        .device = device->next.handle,
        .queue_family = request->info.pQueueCreateInfos[0].queueFamilyIndex,
        .features = features,
        .gpu_budget_percent = GPULAP_MAX(entry->budget_percent, request->from_layer.budget_percent),
        .host = entry->host->callbacks,
        .vulkan_allocator = allocator,
    };
    gpulap_create(&desc, &device->profiler);
    if (request->from_layer.output.close)
        gpulap_add_sink(device->profiler, &request->from_layer.output, NULL);
    if (!device->profiler)
        return;
    gpulap_cpu_of(device->profiler); /* now, so that the scope of a hooked call never waits for a lock */
    device->profiler->gpu->tracked = device;
    device->profiler->copy_gpu_sites = copy_tracked_sites;
    atomic_store(&device->profiler->is_owned_by_device, true);
    if (entry->device_created)
        entry->device_created(entry->user, device->profiler, &device->activity);
    if (entry->memory_off)
        return;
    gpulap_create_ledger(&(gpulap_ledger_desc){.host = desc.host}, &device->ledger);
    gpulap_set_ledger_device(device->ledger, instance_proc_addr_below, desc.instance, desc.physical_device);
    gpulap_attach_ledger(device->ledger, device->profiler);
}

static void open_pipelines(struct tracked_device *device, const struct device_request *request, uint32_t scopes) {
    const bool wants_statistics = scopes & GPULAP_AUTO_SHADER_STATISTICS;
    /* If only the layer wanted them, it has enabled them. */
    const bool has_statistics =
        device->next.GetPipelineExecutableStatisticsKHR && (request->shader_statistics.pipelineExecutableInfo ||
                                                            request->from_layer.scopes & GPULAP_AUTO_SHADER_STATISTICS);
    *device->pipelines = (struct pipeline_table){.host = device->host,
                                                 .profiler = device->profiler,
                                                 .objects = device->objects,
                                                 .has_feedback = request->has_creation_feedback,
                                                 .has_statistics = wants_statistics && has_statistics};
    gpulap_pipelines_open(device->pipelines);
    if (wants_statistics && !has_statistics)
        gpulap_log_warning(&device->profiler->host, GPULAP_ERROR_UNSUPPORTED,
                           "there are no shader statistics: the driver lacks VK_KHR_pipeline_executable_properties");
}

static void start_watching(struct tracked_device *device, const struct device_request *request) {
    const struct tracked_instance *instance = device->instance;
    struct watchdog *watchdog = device->collector->watchdog;
    watchdog->trace = gpulap_trace_batches;
    watchdog->trace_user = device->collector;
    if (request->has_address_reports)
        gpulap_follow_addresses(device, instance->handle, &instance->next, &watchdog->addresses);
    watchdog->from_layer = instance->entry.is_above_loader ? request->from_layer.hangs : instance->entry.hangs;
    gpulap_watchdog_configure(watchdog, &(gpulap_hang_options){0});
}

/* Hands each part what it needs. Without a profiler they stay empty, and every call is only passed on. */
static void open_parts(struct device_with_parts *parts, const struct device_request *request,
                       const VkAllocationCallbacks *allocator, bool marks_frames) {
    struct tracked_device *device = &parts->device;
    const struct tracked_instance *instance = device->instance;
    struct gpu *gpu = gpulap_gpu_of(device->profiler);
    struct recording_context *context = &parts->buffers.context;
    device->objects = &parts->objects;
    device->semaphores = &parts->semaphores;
    device->swapchains = &parts->swapchains;
    device->pipelines = &parts->pipelines;
    device->buffers = &parts->buffers;
    device->queues = &parts->queues;
    device->collector = &parts->collector;
    device->frames = &parts->frames;

    parts->objects = (struct object_table){.host = device->host, .may_have_names = instance->has_debug_utils};
    gpulap_objects_open(&parts->objects);
    parts->semaphores.host = parts->swapchains.host = device->host;
    gpulap_mutex_init(&parts->semaphores.lock);
    gpulap_mutex_init(&parts->swapchains.lock);
    if (gpu)
        *context = (struct recording_context){.host = &device->profiler->host,
                                              .next = &device->next,
                                              .device = &gpu->device,
                                              .recorders = &gpu->recorders,
                                              .suballocators = gpu->queries.suballocators,
                                              .budget = &gpu->budget,
                                              .settings = &gpu->ring,
                                              .markers = &gpu->markers,
                                              .scopes = instance->entry.scopes | request->from_layer.scopes,
                                              .may_miss_work = instance->entry.is_above_loader,
                                              .program_has_statistics = request->program_has_statistics};
    if (gpu)
        gpu->device.counts_commands = context->scopes & GPULAP_AUTO_COMMAND_COUNTS;
    parts->objects.names_passes = context->scopes & GPULAP_AUTO_PASSES;
    open_pipelines(device, request, context->scopes);
    gpulap_handle_table_init(&parts->buffers.buffers, device->host, sizeof(struct program_buffer));
    gpulap_handle_table_init(&parts->buffers.pools, device->host, sizeof(struct tracked_pool));
    parts->queues = (struct queue_table){.host = device->host, .next = &device->next, .allocator = allocator};
    gpulap_queues_open(&parts->queues, &request->info, gpu ? context : NULL);
    parts->collector.queues = &parts->queues;
    parts->collector.semaphores = &parts->semaphores;
    parts->collector.ring = gpu ? &gpu->ring : NULL;
    parts->collector.retirer = gpu ? &gpu->retirer : NULL;
    parts->collector.watchdog = gpu ? &gpu->watchdog : NULL;
    parts->collector.recording = context;
    parts->collector.activity = &device->activity;
    gpulap_mutex_init(&parts->collector.lock);
    parts->frames =
        (struct frame_tracker){.profiler = device->profiler,
                               .may_miss_swapchain = gpu && instance->entry.is_above_loader && request->has_swapchains,
                               .collector = &parts->collector,
                               .budget_ledger = instance->has_properties_2 ? device->ledger : NULL,
                               .joins_uploads = !(instance->entry.scopes & GPULAP_AUTO_SUBMITS),
                               .has_submit_scopes = context->scopes & GPULAP_AUTO_SUBMITS,
                               .frame_end = marks_frames ? END_AT_PRESENT : END_AT_SUBMIT};
    gpulap_frames_open(&parts->frames);
    if (gpu)
        start_watching(device, request);
}

static void close_parts(struct tracked_device *device) {
    const struct tracker_entry *entry = &device->instance->entry;
    gpulap_stop_watching(device);
    if (device->profiler && entry->device_destroyed)
        entry->device_destroyed(entry->user, device->profiler);
    gpulap_frames_close(device->frames);
    gpulap_forget_pools(device);
    gpulap_handle_table_free(&device->buffers->buffers);
    gpulap_handle_table_free(&device->buffers->pools);
    gpulap_queues_close(device->queues);
    gpulap_collector_free(device->collector);
    if (device->profiler)
        atomic_store(&device->profiler->is_owned_by_device, false);
    gpulap_destroy(device->profiler);
    gpulap_destroy_ledger(device->ledger);
    gpulap_semaphores_free(device->semaphores);
    gpulap_swapchains_free(device->swapchains);
    gpulap_pipelines_free(device->pipelines);
    gpulap_objects_free(device->objects);
}

void gpulap_tracker_stop_profiling(struct tracked_device *device) {
    struct device_with_parts *parts = (struct device_with_parts *)device;
    close_parts(device);
    device->profiler = NULL;
    device->ledger = NULL;
    memset(&parts->objects, 0, sizeof *parts - offsetof(struct device_with_parts, objects));
    open_parts(parts, &(struct device_request){0}, NULL, false);
}

static void free_tracked_device(struct tracked_device *device, const VkAllocationCallbacks *allocator) {
    close_parts(device);
    gpulap_dispatch_remove(device->next.handle);
    device->next.DestroyDevice(device->next.handle, allocator);
    gpulap_free(device->host, device);
}

VkResult gpulap_tracker_create_device(const struct tracker_link *link, VkPhysicalDevice physical_device,
                                      const VkDeviceCreateInfo *info, const VkAllocationCallbacks *allocator,
                                      VkDevice *handle) {
    const struct tracked_instance *instance = gpulap_dispatch_find(physical_device);
    struct device_with_parts *parts = gpulap_allocate_zeroed(instance->entry.host, sizeof *parts);
    if (!parts)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    const VkDeviceGroupDeviceCreateInfo *group =
        gpulap_pnext_find(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
    const char *const boundary = VK_EXT_FRAME_BOUNDARY_EXTENSION_NAME;
    const bool marks_frames =
        gpulap_has_extension(info->ppEnabledExtensionNames, info->enabledExtensionCount, boundary);
    struct tracked_device *device = &parts->device;
    *device = (struct tracked_device){
        .next = {.proc_addr = link->next_proc_addr, .set_loader_data = link->set_loader_data},
        .instance = instance,
        .host = instance->entry.host,
        .spans_gpus = group && group->physicalDeviceCount > 1,
        .hides_frame_boundary = marks_frames && !gpulap_offers_extension(physical_device, boundary)};

    struct device_request request = {
        .physical_device = physical_device,
        .info = *info,
        .has_swapchains = gpulap_has_extension(info->ppEnabledExtensionNames, info->enabledExtensionCount,
                                               VK_KHR_SWAPCHAIN_EXTENSION_NAME),
        .host_reset = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES, .hostQueryReset = VK_TRUE},
        .scratch = {.host = device->host, .loader_struct_bytes = link->loader_struct_bytes},
    };
    instance->next.GetPhysicalDeviceProperties(physical_device, &request.properties);
    if (device->hides_frame_boundary)
        hide_frame_boundary(&request);
    const uint32_t timing_features = enable_features(&request, instance);
    const uint32_t features = timing_features | enable_hang_features(&request, instance);
    const VkResult result = link->create_device(physical_device, &request.info, allocator, handle);
    gpulap_scratch_free(&request.scratch);
    if (result != VK_SUCCESS) {
        gpulap_free(device->host, parts);
        return result;
    }

    device->next.handle = *handle;
    load_next_device(&device->next, &instance->next);
    const bool is_listed = gpulap_dispatch_add(device->host, *handle, device, instance);
    if (allocator)
        parts->allocator = *allocator;
    if (is_listed && info->queueCreateInfoCount) {
        if (instance->entry.is_above_loader)
            take_over_from_layer(device, &request.from_layer);
        start_profiling(device, &request, features, allocator);
    }
    open_parts(parts, &request, allocator ? &parts->allocator : NULL, marks_frames);
    if (is_listed)
        return VK_SUCCESS;
    free_tracked_device(device, allocator);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

static VKAPI_ATTR void VKAPI_CALL hook_destroy_device(VkDevice handle, const VkAllocationCallbacks *allocator) {
    if (handle)
        free_tracked_device(gpulap_dispatch_find(handle), allocator);
}

const struct hook gpulap_device_hooks[] = {GPULAP_HOOK(DestroyDevice, hook_destroy_device), {0}};
