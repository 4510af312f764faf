/* What the engine sets, and the totals that it reads back. */
#include "core/gpu.h"

/* ---- Frames ---- */

static void set_ring_switch(struct ring *ring, bool *setting, bool on) {
    gpulap_lock(&ring->lock);
    *setting = on;
    gpulap_unlock(&ring->lock);
}

void gpulap_set_timing(gpulap_profiler *profiler, bool on) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (gpu)
        set_ring_switch(&gpu->ring, &gpu->ring.timing, on);
}

void gpulap_set_labels(gpulap_profiler *profiler, bool on) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (gpu)
        set_ring_switch(&gpu->ring, &gpu->ring.labels, on && gpu->vk.CmdBeginLabel);
}

gpulap_result gpulap_set_ring_depth(gpulap_profiler *profiler, uint32_t depth) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu)
        return GPULAP_OK;
    if (depth > GPULAP_MAX_RING_DEPTH)
        return gpulap_fail(gpu->host, GPULAP_ERROR_INVALID_ARGUMENT, "ring_depth is %u, and must be at most %d", depth,
                           GPULAP_MAX_RING_DEPTH);
    gpulap_lock(&gpu->ring.lock);
    gpu->ring.depth = depth ? depth : GPULAP_MAX_RING_DEPTH;
    gpulap_unlock(&gpu->ring.lock);
    return GPULAP_OK;
}

gpulap_counters gpulap_get_counters(gpulap_profiler *profiler) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu)
        return (gpulap_counters){0};
    gpulap_lock(&gpu->ring.lock);
    gpulap_counters counters = gpu->ring.counters;
    counters.frames_begun = atomic_load(&gpu->ring.frame_ids.last);
    gpulap_unlock(&gpu->ring.lock);
    counters.calibrations = atomic_load(&gpu->clock.calibration_count);
    counters.query_pools = atomic_load(&gpu->page_count);
    counters.readback_bytes = atomic_load(&gpu->readback.size_bytes);
    counters.device_lost = atomic_load(&gpu->is_lost);
    return counters;
}

/* ---- The budget and the filters ---- */

gpulap_result gpulap_set_gpu_budget(gpulap_profiler *profiler, float percent) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu)
        return GPULAP_OK;
    if (!(percent >= 0 && percent <= 100))
        return gpulap_fail(gpu->host, GPULAP_ERROR_INVALID_ARGUMENT,
                           "gpu_budget_percent is %g, and must be from 0 to 100", (double)percent);
    gpulap_lock(&gpu->ring.lock);
    const gpulap_result result = percent > 0 ? gpulap_budget_prepare(gpu->host, &gpu->budget) : GPULAP_OK;
    if (result == GPULAP_OK)
        gpu->budget.share = percent / 100.0;
    gpulap_unlock(&gpu->ring.lock);
    return result;
}

void gpulap_set_depth_filter(gpulap_profiler *profiler, uint32_t levels) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu)
        return;
    gpulap_lock(&gpu->ring.lock);
    gpu->budget.filters.levels = levels;
    gpulap_unlock(&gpu->ring.lock);
}

static bool filter_category(struct filters *filters, uint64_t key, bool on) {
    for (uint32_t i = 0; i < filters->category_count; i++)
        if (filters->categories[i] == key)
            filters->categories[i] = filters->categories[--filters->category_count];
    if (on || filters->category_count == GPULAP_MAX_FILTERED_CATEGORIES)
        return on;
    filters->categories[filters->category_count++] = key;
    return true;
}

gpulap_result gpulap_set_category_timing(gpulap_profiler *profiler, const char *category, bool on) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu)
        return GPULAP_OK;
    if (!category)
        return gpulap_fail(gpu->host, GPULAP_ERROR_INVALID_ARGUMENT,
                           "gpulap_set_category_timing: the category is null");
    gpulap_lock(&gpu->ring.lock);
    const bool fits = filter_category(&gpu->budget.filters, gpulap_category_key(category), on);
    gpulap_unlock(&gpu->ring.lock);
    return fits ? GPULAP_OK
                : gpulap_fail(gpu->host, GPULAP_ERROR_INVALID_ARGUMENT,
                              "\"%.64s\" stays on: at most %d categories can be off", category,
                              GPULAP_MAX_FILTERED_CATEGORIES);
}

void gpulap_time_everything(gpulap_profiler *profiler, uint32_t frame_count) {
    if (profiler)
        atomic_store(&profiler->full_timing_frames, frame_count);
}
