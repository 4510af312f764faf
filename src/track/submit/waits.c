/* Retires frames whenever the program learns that work has finished. All that it has waited for then reaches the sinks,
 * even if it submits no more and is killed. These calls never wait for the lock. */
#include "track/submit/frames.h"

/* The longest wait for a fence that is due at once. */
#define DUE_FENCE_TIMEOUT_NS 100000000

static VkResult collect_after(struct frame_tracker *frames, VkResult result) {
    if (result == VK_SUCCESS && gpulap_try_lock(&frames->lock)) {
        gpulap_frames_collect(frames);
        gpulap_unlock(&frames->lock);
    }
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_wait_for_fences(VkDevice handle, uint32_t count, const VkFence *fences,
                                                           VkBool32 all, uint64_t timeout_ns) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    return collect_after(device->frames, device->next.WaitForFences(handle, count, fences, all, timeout_ns));
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_get_fence_status(VkDevice handle, VkFence fence) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    return collect_after(device->frames, device->next.GetFenceStatus(handle, fence));
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_wait_for_queue(VkQueue handle) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    return collect_after(device->frames, device->next.QueueWaitIdle(handle));
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_wait_for_device(VkDevice handle) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    return collect_after(device->frames, device->next.DeviceWaitIdle(handle));
}

/* A submit signals its semaphores just before its fence. That matters only where no later submit would collect it. */
static void let_fences_catch_up(struct frame_tracker *frames, VkSemaphore semaphore, uint64_t value) {
    if (!gpulap_try_lock(&frames->lock))
        return;
    for (size_t i = 0; i < frames->queues.count; i++) {
        const struct tracked_batch *last = frames->queues.items[i].last_running;
        if (last && last->signal.semaphore == semaphore && last->signal.value && last->signal.value <= value)
            frames->next->WaitForFences(frames->next->handle, 1, &last->fence, VK_TRUE, DUE_FENCE_TIMEOUT_NS);
    }
    gpulap_unlock(&frames->lock);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_wait_for_semaphores(VkDevice handle, const VkSemaphoreWaitInfo *info,
                                                               uint64_t timeout_ns) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    const VkResult result = device->next.WaitSemaphores(handle, info, timeout_ns);
    const bool are_reached = result == VK_SUCCESS && (info->semaphoreCount == 1 || !info->flags);
    for (uint32_t i = 0; are_reached && i < info->semaphoreCount; i++)
        let_fences_catch_up(device->frames, info->pSemaphores[i], info->pValues[i]);
    return collect_after(device->frames, result);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_get_semaphore_value(VkDevice handle, VkSemaphore semaphore,
                                                               uint64_t *value) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    const VkResult result = device->next.GetSemaphoreCounterValue(handle, semaphore, value);
    if (result == VK_SUCCESS)
        let_fences_catch_up(device->frames, semaphore, *value);
    return collect_after(device->frames, result);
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
