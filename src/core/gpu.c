/* Creates and closes the GPU side of a profiler, and keeps its queues. */
#include "core/gpu.h"

#include "base/text.h"
#include "core/retire.h"

static const char *family_name(VkQueueFlags flags) {
    if (flags & VK_QUEUE_GRAPHICS_BIT)
        return "graphics";
    return flags & VK_QUEUE_COMPUTE_BIT ? "compute" : "transfer";
}

static gpulap_result append_queue(struct gpu *gpu, const char *name, uint32_t family, const char *field,
                                  gpulap_queue *index) {
    const uint32_t count = atomic_load(&gpu->queue_count);
    if (family >= gpu->vk.families.count)
        return gpulap_fail(gpu->host, GPULAP_ERROR_INVALID_ARGUMENT, "%s is %u, but the device has %zu families", field,
                           family, gpu->vk.families.count);
    if (count == GPULAP_MAX_QUEUES)
        return gpulap_fail(gpu->host, GPULAP_ERROR_INVALID_ARGUMENT, "a profiler has at most %d queues",
                           GPULAP_MAX_QUEUES);
    const VkQueueFamilyProperties *properties = &gpu->vk.families.items[family];
    char *copy = gpulap_text_copy_name(gpu->host, name ? name : family_name(properties->queueFlags));
    if (!copy)
        return GPULAP_ERROR_OUT_OF_MEMORY;
    gpu->queues[count] =
        (struct queue){copy, family, properties->queueFlags, GPULAP_MIN(properties->timestampValidBits, 64)};
    atomic_store(&gpu->queue_count, count + 1);
    *index = count;
    if (!properties->timestampValidBits)
        gpulap_log_misuse(gpu->host, GPULAP_ERROR_NO_TIMESTAMPS,
                          "%s is %u, a family without timestamps: scopes on the queue \"%s\" are untimed", field,
                          family, copy);
    return GPULAP_OK;
}

gpulap_result gpulap_add_queue(gpulap_profiler *profiler, const char *name, uint32_t family, gpulap_queue *queue) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (queue)
        *queue = UINT32_MAX;
    if (!gpu)
        return GPULAP_OK;
    if (!queue)
        return gpulap_fail(gpu->host, GPULAP_ERROR_INVALID_ARGUMENT, "gpulap_add_queue: the place for it is null");
    gpulap_lock(&gpu->ring.lock);
    const gpulap_result result = append_queue(gpu, name, family, "gpulap_add_queue: family", queue);
    gpulap_unlock(&gpu->ring.lock);
    return result;
}

bool gpulap_gpu_has_queue(struct gpu *gpu, gpulap_queue queue, const char *call) {
    if (queue < atomic_load_explicit(&gpu->queue_count, memory_order_acquire))
        return true;
    gpulap_log_misuse(gpu->host, GPULAP_ERROR_INVALID_ARGUMENT, "%s: queue %u did not come from gpulap_add_queue", call,
                      queue);
    return false;
}

void gpulap_gpu_note_result(struct gpu *gpu, VkResult result) {
    if (result == VK_ERROR_DEVICE_LOST && !atomic_exchange(&gpu->is_lost, true))
        gpulap_log_misuse(gpu->host, GPULAP_ERROR_DEVICE_LOST,
                          "the device is lost: pending frames are dropped, and timing stops");
}

bool gpulap_gpu_is_lost(struct gpu *gpu) {
    gpulap_gpu_note_result(gpu, gpu->vk.GetFenceStatus(gpu->vk.handle, gpu->vk.probe));
    return atomic_load(&gpu->is_lost);
}

static void close_gpu(struct source *source) {
    struct gpu *gpu = (struct gpu *)source;
    gpulap_ring_close(gpu);
    gpulap_unfinished_release_all(gpu);
    gpulap_reusables_free(gpu);
    gpulap_recorders_free(gpu);
    gpulap_tree_storage_free(gpu->host, &gpu->tree);
    gpulap_tree_storage_free(gpu->host, &gpu->side_work_tree);
    gpulap_site_copies_free(gpu->host, &gpu->site_copies);
    gpulap_budget_free(gpu->host, &gpu->budget);
    gpulap_stock_put(&gpu->stocks[SUPPLY_MEMORY], gpu->tree_memory);
    for (int kind = 0; kind < SUPPLY_KINDS; kind++) {
        gpulap_stock_trim(&gpu->stocks[kind], 0);
        gpulap_mutex_destroy(&gpu->stocks[kind].lock);
    }
    for (uint32_t queue = 0; queue < atomic_load(&gpu->queue_count); queue++)
        gpulap_free(gpu->host, gpu->queues[queue].name);
    gpulap_device_close(&gpu->vk, gpu->host);
    gpulap_mutex_destroy(&gpu->unfinished.lock);
    gpulap_mutex_destroy(&gpu->readback.lock);
    gpulap_mutex_destroy(&gpu->reusables.lock);
    gpulap_mutex_destroy(&gpu->ring.lock);
    gpu->profiler->gpu = NULL;
    gpu->profiler->info.device_name = "";
    gpulap_free(gpu->host, gpu);
}

static void describe_device(struct gpu *gpu) {
    const VkPhysicalDeviceProperties properties = gpulap_device_properties(&gpu->vk);
    gpulap_timeline_info *info = &gpu->profiler->info;
    info->device_name = memcpy(gpu->vk.name, properties.deviceName, sizeof gpu->vk.name - 1);
    info->vendor_id = properties.vendorID;
    info->device_id = properties.deviceID;
    info->driver_version = properties.driverVersion;
    info->api_version = properties.apiVersion;
}

static gpulap_result open_gpu(gpulap_profiler *profiler, const gpulap_desc *desc) {
    if (!desc)
        return gpulap_fail(&profiler->host, GPULAP_ERROR_INVALID_ARGUMENT, "gpulap_create: the desc is null");
    struct gpu *gpu = gpulap_allocate_zeroed(&profiler->host, sizeof *gpu);
    if (!gpu)
        return GPULAP_ERROR_OUT_OF_MEMORY;
    gpu->profiler = profiler;
    gpu->host = &profiler->host;
    gpulap_mutex_init(&gpu->ring.lock);
    gpulap_mutex_init(&gpu->reusables.lock);
    gpulap_mutex_init(&gpu->readback.lock);
    gpulap_mutex_init(&gpu->unfinished.lock);
    gpulap_result result = gpulap_device_open(&gpu->vk, gpu->host, desc);
    for (int kind = 0; kind < SUPPLY_KINDS; kind++)
        gpulap_supply_init(&gpu->stocks[kind], gpu, (enum supply)kind);
    atomic_init(&gpu->ring.side_work_ids.last, GPULAP_SIDE_WORK_BASE);
    gpu->source = (struct source){.close = close_gpu};
    profiler->copy_gpu_sites = gpulap_copy_sites;
    gpulap_profiler_add_source(profiler, &gpu->source);
    profiler->gpu = gpu;

    gpulap_queue first;
    if (result == GPULAP_OK)
        result = append_queue(gpu, desc->queue_name, desc->queue_family, "gpulap_desc.queue_family", &first);
    if (result == GPULAP_OK)
        result = gpulap_set_ring_depth(profiler, desc->ring_depth);
    if (result == GPULAP_OK)
        result = gpulap_set_gpu_budget(profiler, desc->gpu_budget_percent);
    if (result != GPULAP_OK)
        return result;
    gpulap_set_timing(profiler, !desc->timing_off);
    gpulap_set_labels(profiler, !desc->labels_off);
    describe_device(gpu);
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
