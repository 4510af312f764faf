/* The hooks of the calls through which the program learns that work has finished. All that it has waited for then
 * reaches the sinks, even if it submits no more. They never wait for another thread that is collecting. */
#include "track/objects/objects.h"
#include "track/submit/collector.h"

/* Nothing is pending on a lost device. */
static VkResult collect_after(const struct tracked_device *device, VkResult result) {
    if (result == VK_ERROR_DEVICE_LOST)
        gpulap_note_idle(device->queues, NULL);
    gpulap_collect(device->collector, false);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_wait_for_fences(VkDevice handle, uint32_t count, const VkFence *fences,
                                                           VkBool32 all, uint64_t timeout_ns) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    const VkResult result = device->next.WaitForFences(handle, count, fences, all, timeout_ns);
    for (uint32_t i = 0; result == VK_SUCCESS && i < count; i++)
        if (all || count == 1 || device->next.GetFenceStatus(handle, fences[i]) == VK_SUCCESS)
            gpulap_note_signal(device->queues, GPULAP_HANDLE_KEY(fences[i]), true, 1);
    return collect_after(device, result);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_get_fence_status(VkDevice handle, VkFence fence) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    const VkResult result = device->next.GetFenceStatus(handle, fence);
    if (result == VK_SUCCESS)
        gpulap_note_signal(device->queues, GPULAP_HANDLE_KEY(fence), true, 1);
    return collect_after(device, result);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_wait_for_queue(VkQueue handle) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    const VkResult result = device->next.QueueWaitIdle(handle);
    if (result == VK_SUCCESS)
        gpulap_note_idle(device->queues, gpulap_find_queue(device->queues, handle));
    return collect_after(device, result);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_wait_for_device(VkDevice handle) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    const VkResult result = device->next.DeviceWaitIdle(handle);
    if (result == VK_SUCCESS)
        gpulap_note_idle(device->queues, NULL);
    return collect_after(device, result);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_wait_for_semaphores(VkDevice handle, const VkSemaphoreWaitInfo *info,
                                                               uint64_t timeout_ns) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    const VkResult result = device->next.WaitSemaphores(handle, info, timeout_ns);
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
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    const VkResult result = device->next.GetSemaphoreCounterValue(handle, semaphore, value);
    if (result == VK_SUCCESS)
        gpulap_note_signal(device->queues, GPULAP_HANDLE_KEY(semaphore), false, *value);
    return collect_after(device, result);
}

const struct hook gpulap_wait_hooks[] = {
    GPULAP_HOOK(WaitForFences, hook_wait_for_fences),
    GPULAP_HOOK(GetFenceStatus, hook_get_fence_status),
    GPULAP_HOOK(QueueWaitIdle, hook_wait_for_queue),
    GPULAP_HOOK(DeviceWaitIdle, hook_wait_for_device),
    GPULAP_HOOK(WaitSemaphores, hook_wait_for_semaphores),
    GPULAP_HOOK(GetSemaphoreCounterValue, hook_get_semaphore_value),
    {0},
};
