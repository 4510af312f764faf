/* The hooks of the calls through which the program learns that work has finished. All that it has waited for then
 * reaches the sinks, even if it submits no more. They never wait for another thread that is collecting. */
#include "track/objects/swapchains.h"
#include "track/submit/collector.h"

/* Nothing is pending on a lost device. */
static VkResult collect_after(const struct tracked_device *device, VkResult result) {
    if (gpulap_watch_result(device->collector, result) == VK_ERROR_DEVICE_LOST)
        gpulap_note_idle(device->queues, NULL);
    gpulap_collect(device->collector, false);
    return result;
}

/* The first of `sites`, or for the fence of an acquire, one of the two after it. */
static const gpulap_site *site_for_fence(const struct tracked_device *device, VkFence fence, const gpulap_site *sites) {
    struct swapchain_table *table = device->swapchains;
    if (GPULAP_LIKELY(atomic_load_explicit(&table->acquire_fence, memory_order_relaxed) != GPULAP_HANDLE_KEY(fence)))
        return sites;
    return gpulap_swapchain_site(table, atomic_load(&table->acquired_swapchain), sites + 1);
}

#define FENCE_SITES(function)                                                      \
    {                                                                              \
        GPULAP_CALL_SITE(function, GPU_WAIT), GPULAP_CALL_SITE(function, PRESENT), \
            GPULAP_CALL_SITE(function, IMMEDIATE_PRESENT)                          \
    }

static VKAPI_ATTR VkResult VKAPI_CALL hook_wait_for_fences(VkDevice handle, uint32_t count, const VkFence *fences,
                                                           VkBool32 all, uint64_t timeout_ns) {
    static const gpulap_site sites[] = FENCE_SITES(WaitForFences);
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    const gpulap_site *site = count == 1 ? site_for_fence(device, fences[0], sites) : sites;
    gpulap_profiler *profiler = timeout_ns ? gpulap_begin_call(device, site) : NULL;
    const VkResult result = device->next.WaitForFences(handle, count, fences, all, timeout_ns);
    gpulap_cpu_end(profiler);
    if (!timeout_ns && count)
        gpulap_note_poll(device, site, GPULAP_HANDLE_KEY(fences[0]), result != VK_TIMEOUT);
    for (uint32_t i = 0; result == VK_SUCCESS && i < count; i++)
        if (all || count == 1 || device->next.GetFenceStatus(handle, fences[i]) == VK_SUCCESS)
            gpulap_note_signal(device->queues, GPULAP_HANDLE_KEY(fences[i]), true, 1);
    return collect_after(device, result);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_get_fence_status(VkDevice handle, VkFence fence) {
    static const gpulap_site sites[] = FENCE_SITES(GetFenceStatus);
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    const VkResult result = device->next.GetFenceStatus(handle, fence);
    gpulap_note_poll(device, site_for_fence(device, fence, sites), GPULAP_HANDLE_KEY(fence), result != VK_NOT_READY);
    if (result == VK_SUCCESS)
        gpulap_note_signal(device->queues, GPULAP_HANDLE_KEY(fence), true, 1);
    return collect_after(device, result);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_wait_for_queue(VkQueue handle) {
    static const gpulap_site site = GPULAP_CALL_SITE(QueueWaitIdle, GPU_WAIT);
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    gpulap_profiler *profiler = gpulap_begin_call(device, &site);
    const VkResult result = device->next.QueueWaitIdle(handle);
    gpulap_cpu_end(profiler);
    if (result == VK_SUCCESS)
        gpulap_note_idle(device->queues, gpulap_find_queue(device->queues, handle));
    return collect_after(device, result);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_wait_for_device(VkDevice handle) {
    static const gpulap_site site = GPULAP_CALL_SITE(DeviceWaitIdle, GPU_WAIT);
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    gpulap_profiler *profiler = gpulap_begin_call(device, &site);
    const VkResult result = device->next.DeviceWaitIdle(handle);
    gpulap_cpu_end(profiler);
    if (result == VK_SUCCESS)
        gpulap_note_idle(device->queues, NULL);
    return collect_after(device, result);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_wait_for_semaphores(VkDevice handle, const VkSemaphoreWaitInfo *info,
                                                               uint64_t timeout_ns) {
    static const gpulap_site site = GPULAP_CALL_SITE(WaitSemaphores, GPU_WAIT);
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    gpulap_profiler *profiler = timeout_ns ? gpulap_begin_call(device, &site) : NULL;
    const VkResult result = device->next.WaitSemaphores(handle, info, timeout_ns);
    gpulap_cpu_end(profiler);
    if (!timeout_ns && info->semaphoreCount)
        gpulap_note_poll(device, &site, GPULAP_HANDLE_KEY(info->pSemaphores[0]), result != VK_TIMEOUT);
    const bool has_all = info->semaphoreCount == 1 || !(info->flags & VK_SEMAPHORE_WAIT_ANY_BIT);
    for (uint32_t i = 0; result == VK_SUCCESS && i < info->semaphoreCount; i++) {
        uint64_t value = info->pValues[i];
        if (has_all || device->next.GetSemaphoreCounterValue(handle, info->pSemaphores[i], &value) == VK_SUCCESS)
            gpulap_note_signal(device->queues, GPULAP_HANDLE_KEY(info->pSemaphores[i]), false, value);
    }
    return collect_after(device, result);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_get_semaphore_value(VkDevice handle, VkSemaphore semaphore,
                                                               uint64_t *value) {
    static const gpulap_site site = GPULAP_CALL_SITE(GetSemaphoreCounterValue, GPU_WAIT);
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    const VkResult result = device->next.GetSemaphoreCounterValue(handle, semaphore, value);
    gpulap_note_poll(device, &site, GPULAP_HANDLE_KEY(semaphore), result == VK_SUCCESS ? *value : UINT64_MAX);
    if (result == VK_SUCCESS)
        gpulap_note_signal(device->queues, GPULAP_HANDLE_KEY(semaphore), false, *value);
    return collect_after(device, result);
}

/* These two are hooked only because a program may learn from them that the device is lost. */
static VKAPI_ATTR VkResult VKAPI_CALL hook_get_event_status(VkDevice handle, VkEvent event) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    return gpulap_watch_result(device->collector, device->next.GetEventStatus(handle, event));
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_get_query_results(VkDevice handle, VkQueryPool pool, uint32_t first,
                                                             uint32_t count, size_t size_bytes, void *results,
                                                             VkDeviceSize stride, VkQueryResultFlags flags) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    return gpulap_watch_result(device->collector, device->next.GetQueryPoolResults(handle, pool, first, count,
                                                                                   size_bytes, results, stride, flags));
}

const struct hook gpulap_wait_hooks[] = {
    GPULAP_HOOK(WaitForFences, hook_wait_for_fences),
    GPULAP_HOOK(GetFenceStatus, hook_get_fence_status),
    GPULAP_HOOK(QueueWaitIdle, hook_wait_for_queue),
    GPULAP_HOOK(DeviceWaitIdle, hook_wait_for_device),
    GPULAP_HOOK(WaitSemaphores, hook_wait_for_semaphores),
    GPULAP_HOOK(GetSemaphoreCounterValue, hook_get_semaphore_value),
    GPULAP_HOOK(GetEventStatus, hook_get_event_status),
    GPULAP_HOOK(GetQueryPoolResults, hook_get_query_results),
    {0},
};
