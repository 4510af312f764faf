/* The public calls for what the engine sets, and for the totals that it reads back. */
#include "core/gpu.h"

#include <gpulap/budget.h>

_Static_assert(GPULAP_STATUS_COUNT <= GPULAP_COUNT_OF((gpulap_counters){0}.scopes), "a counter for each status");
_Static_assert(GPULAP_MAX_FILTERED_CATEGORIES == GPULAP_CATEGORY_FILTER_SLOTS, "the filter holds what budget.h says");

gpulap_result gpulap_add_queue(gpulap_profiler *profiler, const char *name, uint32_t family, gpulap_queue *queue) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (queue)
        *queue = UINT32_MAX;
    if (!gpu)
        return GPULAP_OK;
    if (!queue)
        return gpulap_fail(&profiler->host, GPULAP_ERROR_INVALID_ARGUMENT,
                           "gpulap_add_queue: the place for it is null");
    return gpulap_device_add_queue(&gpu->device, name, family, "gpulap_add_queue: family", queue);
}

/* ---- Frames ---- */

void gpulap_set_timing(gpulap_profiler *profiler, bool on) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (gpu)
        atomic_store(&gpu->ring.is_timing, on);
}

void gpulap_set_labels(gpulap_profiler *profiler, bool on) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (gpu)
        atomic_store(&gpu->ring.has_labels, on && gpu->device.CmdBeginLabel);
}

gpulap_result gpulap_set_ring_depth(gpulap_profiler *profiler, uint32_t depth) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu)
        return GPULAP_OK;
    if (depth > GPULAP_MAX_RING_DEPTH)
        return gpulap_fail(&profiler->host, GPULAP_ERROR_INVALID_ARGUMENT, "ring_depth is %u, and must be at most %d",
                           depth, GPULAP_MAX_RING_DEPTH);
    atomic_store(&gpu->ring.depth, depth ? depth : GPULAP_MAX_RING_DEPTH);
    return GPULAP_OK;
}

gpulap_counters gpulap_get_counters(gpulap_profiler *profiler) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu)
        return (gpulap_counters){0};
    gpulap_counters counters = gpulap_ring_counters(&gpu->ring);
    counters.calibrations = atomic_load(&gpu->retirer.clock.calibration_count);
    counters.query_pools = atomic_load(&gpu->queries.pages.page_count);
    counters.readback_bytes = atomic_load(&gpu->queries.pages.readback.size_bytes);
    counters.device_lost = atomic_load(&gpu->device.is_lost);
    return counters;
}

/* ---- The budget and the filters ---- */

gpulap_result gpulap_set_gpu_budget(gpulap_profiler *profiler, float percent) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu)
        return GPULAP_OK;
    if (!(percent >= 0 && percent <= 100))
        return gpulap_fail(&profiler->host, GPULAP_ERROR_INVALID_ARGUMENT,
                           "gpu_budget_percent is %g, and must be from 0 to 100", (double)percent);
    return gpulap_budget_set_share(&gpu->budget, percent / 100.0);
}

void gpulap_set_depth_filter(gpulap_profiler *profiler, uint32_t levels) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (gpu)
        gpulap_budget_set_levels(&gpu->budget, levels);
}

gpulap_result gpulap_set_category_timing(gpulap_profiler *profiler, const char *category, bool on) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu)
        return GPULAP_OK;
    if (!category)
        return gpulap_fail(&profiler->host, GPULAP_ERROR_INVALID_ARGUMENT,
                           "gpulap_set_category_timing: the category is null");
    if (!gpulap_budget_set_category(&gpu->budget, category, on))
        return gpulap_fail(&profiler->host, GPULAP_ERROR_INVALID_ARGUMENT,
                           "\"%.64s\" stays on: at most %d categories can be off", category,
                           GPULAP_MAX_FILTERED_CATEGORIES);
    return GPULAP_OK;
}

void gpulap_time_everything(gpulap_profiler *profiler, uint32_t frame_count) {
    if (profiler)
        atomic_store(&profiler->full_timing_frames, frame_count);
}
