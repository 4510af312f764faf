/* Creates and closes the GPU side of a profiler. */
#include "core/gpu.h"
#include "core/hangs.h"

#include <gpulap/budget.h>

static void visit_all_recordings(void *all, recording_visitor *visit, void *user) {
    struct gpu *gpu = all;
    gpulap_ring_visit(&gpu->ring, visit, user);
    gpulap_reusable_table_visit(&gpu->reusables, visit, user);
}

static void copy_gpu_sites(struct gpu *gpu) {
    gpulap_retirer_copy_sites(&gpu->retirer, visit_all_recordings, gpu);
}

static void init_parts(struct gpu *gpu, gpulap_profiler *profiler) {
    gpulap_query_allocator_init(&gpu->queries, &gpu->device);
    gpulap_budget_init(&gpu->budget, &profiler->host, &profiler->full_timing_frames);
    gpu->recorders.device = &gpu->device;
    gpulap_reusable_table_init(&gpu->reusables, &profiler->host, gpu->queries.suballocators);
    gpulap_ring_init(&gpu->ring, &gpu->device, &gpu->queries, &gpu->budget);
    gpu->retirer.device = &gpu->device;
    gpu->retirer.free_lists = gpu->queries.free_lists;
    gpu->retirer.budget = &gpu->budget;
    gpu->retirer.router = &profiler->router;
    gpu->retirer.process_id = profiler->info.process_id;
    gpulap_retirer_init(&gpu->retirer);
    gpulap_marker_slots_init(&gpu->markers.slots, &gpu->device);
    gpu->ring.marker_mode = &gpu->markers.mode;
    gpu->watchdog.profiler = profiler;
    gpu->watchdog.device = &gpu->device;
    gpu->watchdog.markers = &gpu->markers;
    gpu->watchdog.trace = gpulap_trace_ring;
    gpu->watchdog.trace_user = gpu;
    gpulap_watchdog_init(&gpu->watchdog);
}

static void close_gpu(struct source *source) {
    struct gpu *gpu = (struct gpu *)source;
    gpulap_profiler *profiler = gpu->profiler;
    gpulap_watchdog_close(&gpu->watchdog);
    for (gpulap_frame_id id; (id = gpulap_ring_oldest(&gpu->ring));)
        gpulap_retire_frame(profiler, id);
    gpulap_retirer_free(&gpu->retirer);
    gpulap_ring_free(&gpu->ring);
    gpulap_reusable_table_free(&gpu->reusables);
    gpulap_recorder_pool_free(&gpu->recorders);
    gpulap_watchdog_free(&gpu->watchdog);
    gpulap_marker_slots_free(&gpu->markers.slots);
    gpulap_budget_free(&gpu->budget);
    gpulap_query_allocator_free(&gpu->queries);
    gpulap_device_close(&gpu->device);
    profiler->gpu = NULL;
    profiler->copy_gpu_sites = NULL;
    profiler->info.device_name = "";
    gpulap_free(&profiler->host, gpu);
}

static void describe_device(gpulap_timeline_info *info, const struct device *device) {
    const VkPhysicalDeviceProperties properties = gpulap_device_properties(device);
    info->device_name = device->name;
    info->vendor_id = properties.vendorID;
    info->device_id = properties.deviceID;
    info->driver_version = properties.driverVersion;
    info->api_version = properties.apiVersion;
}

static gpulap_result open_gpu(gpulap_profiler *profiler, const gpulap_desc *desc) {
    if (!desc)
        return gpulap_fail(&profiler->host, GPULAP_ERROR_INVALID_ARGUMENT, "gpulap_create: the desc is null");
    gpulap_result result = gpulap_check_reserved(&profiler->host, gpulap_desc, desc);
    if (result != GPULAP_OK)
        return result;
    struct gpu *gpu = gpulap_allocate_zeroed(&profiler->host, sizeof *gpu);
    if (!gpu)
        return GPULAP_ERROR_OUT_OF_MEMORY;
    result = gpulap_device_open(&gpu->device, &profiler->host, desc);
    init_parts(gpu, profiler);
    gpu->profiler = profiler;
    gpu->source.close = close_gpu;
    gpulap_router_add_source(&profiler->router, &gpu->source);
    profiler->gpu = gpu;
    profiler->copy_gpu_sites = copy_gpu_sites;

    if (result == GPULAP_OK)
        result = gpulap_set_ring_depth(profiler, desc->ring_depth);
    if (result == GPULAP_OK)
        result = gpulap_set_gpu_budget(profiler, desc->gpu_budget_percent);
    if (result != GPULAP_OK)
        return result;
    gpulap_set_timing(profiler, !desc->timing_off);
    gpulap_set_labels(profiler, !desc->labels_off);
    describe_device(&profiler->info, &gpu->device);
    return GPULAP_OK;
}

gpulap_result gpulap_create(const gpulap_desc *desc, gpulap_profiler **profiler) {
    gpulap_result result = gpulap_create_without_gpu(desc ? &desc->host : NULL, profiler);
    if (result != GPULAP_OK)
        return result;
    result = open_gpu(*profiler, desc);
    if (result != GPULAP_OK) {
        gpulap_destroy(*profiler);
        *profiler = NULL;
    }
    return result;
}
