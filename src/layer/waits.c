/* Retires frames whenever the program learns that work has finished. All that it has waited for then reaches the file,
 * even if it submits no more and is killed. These calls never wait for another thread's turn in the layer. */
#include "layer/device.h"

/* The longest wait for a fence that is due at once. */
#define LAG_PATIENCE_NS 100000000

static VkResult collect_after(struct device *device, VkResult result) {
    if (result == VK_SUCCESS && gpulap_try_lock(&device->timeline.lock)) {
        timeline_collect(device);
        gpulap_unlock(&device->timeline.lock);
    }
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL wait_for_fences(VkDevice handle, uint32_t count, const VkFence *fences,
                                                      VkBool32 all, uint64_t timeout_ns) {
    struct device *device = find_state(handle);
    return collect_after(device, device->next.WaitForFences(handle, count, fences, all, timeout_ns));
}

static VKAPI_ATTR VkResult VKAPI_CALL get_fence_status(VkDevice handle, VkFence fence) {
    struct device *device = find_state(handle);
    return collect_after(device, device->next.GetFenceStatus(handle, fence));
}

static VKAPI_ATTR VkResult VKAPI_CALL wait_for_queue(VkQueue handle) {
    struct device *device = find_state(handle);
    return collect_after(device, device->next.QueueWaitIdle(handle));
}

static VKAPI_ATTR VkResult VKAPI_CALL wait_for_device(VkDevice handle) {
    struct device *device = find_state(handle);
    return collect_after(device, device->next.DeviceWaitIdle(handle));
}

/* A submit signals its semaphores just before its fence. That matters only where no later submit would collect it. */
static void let_fences_catch_up(struct device *device, VkSemaphore semaphore, uint64_t value) {
    if (!gpulap_try_lock(&device->timeline.lock))
        return;
    for (size_t i = 0; i < device->timeline.queues.count; i++) {
        const struct batch *last = device->timeline.queues.items[i].last_running;
        if (last && last->signal.semaphore == semaphore && last->signal.value && last->signal.value <= value)
            device->next.WaitForFences(device->handle, 1, &last->fence, VK_TRUE, LAG_PATIENCE_NS);
    }
    gpulap_unlock(&device->timeline.lock);
}

static VKAPI_ATTR VkResult VKAPI_CALL wait_for_semaphores(VkDevice handle, const VkSemaphoreWaitInfo *info,
                                                          uint64_t timeout_ns) {
    struct device *device = find_state(handle);
    const VkResult result = device->next.WaitSemaphores(handle, info, timeout_ns);
    const bool are_reached = result == VK_SUCCESS && (info->semaphoreCount == 1 || !info->flags);
    for (uint32_t i = 0; are_reached && i < info->semaphoreCount; i++)
        let_fences_catch_up(device, info->pSemaphores[i], info->pValues[i]);
    return collect_after(device, result);
}

static VKAPI_ATTR VkResult VKAPI_CALL get_semaphore_value(VkDevice handle, VkSemaphore semaphore, uint64_t *value) {
    struct device *device = find_state(handle);
    const VkResult result = device->next.GetSemaphoreCounterValue(handle, semaphore, value);
    if (result == VK_SUCCESS)
        let_fences_catch_up(device, semaphore, *value);
    return collect_after(device, result);
}

const struct hook wait_hooks[] = {
    HOOK(WaitForFences, wait_for_fences),
    HOOK(GetFenceStatus, get_fence_status),
    HOOK(QueueWaitIdle, wait_for_queue),
    HOOK(DeviceWaitIdle, wait_for_device),
    HOOK(WaitSemaphores, wait_for_semaphores),
    HOOK(GetSemaphoreCounterValue, get_semaphore_value),
    {0},
};
