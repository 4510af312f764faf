/* Fences and semaphores, and the calls that poll or wait for them. */
#include "mock/internal.h"

#define READY UINT32_MAX

static _Thread_local uint32_t allowed_waits;

void mock_allow_waits(uint32_t count) {
    allowed_waits = count;
}

/* Runs the GPU until `awaited` returns READY, or else the queue that had best run next. With no time to wait, nothing
 * runs. */
static VkResult wait_until(struct mock *mock, uint32_t (*awaited)(struct mock *mock, const void *what),
                           const void *what, uint64_t timeout_ns) {
    const bool may_wait = timeout_ns && REQUIRE(mock, allowed_waits, "wait", "the library must never wait for the GPU");
    allowed_waits -= may_wait;
    mock_lock(mock);
    uint32_t queue;
    while ((queue = awaited(mock, what)) != READY && may_wait &&
           (mock_run_any(mock, queue) || mock_sleep_to_next_end(mock)))
        continue;
    const VkResult result = mock->lost ? VK_ERROR_DEVICE_LOST : queue == READY ? VK_SUCCESS : VK_TIMEOUT;
    mock_unlock(mock);
    (void)REQUIRE(mock, result != VK_TIMEOUT || !may_wait || timeout_ns != UINT64_MAX, "hang",
                  "a wait for what will never come");
    return result;
}

/* ---- Idleness ---- */

static uint32_t await_queue(struct mock *mock, const void *what) {
    const struct queue *queue = what;
    return queue->done == queue->steps.count && mock_has_passed(mock, queue->free_ticks)
               ? READY
               : (uint32_t)(queue - mock->queues);
}

static VKAPI_ATTR VkResult VKAPI_CALL wait_for_queue(VkQueue queue) {
    return wait_until(mock_of(queue), await_queue, queue, UINT64_MAX);
}

static uint32_t await_device(struct mock *mock, const void *what) {
    (void)what;
    for (uint32_t i = 0; i < MOCK_QUEUE_COUNT; i++)
        if (await_queue(mock, &mock->queues[i]) != READY)
            return 0;
    return READY;
}

static VKAPI_ATTR VkResult VKAPI_CALL wait_for_device(VkDevice device) {
    return wait_until(mock_of(device), await_device, NULL, UINT64_MAX);
}

/* ---- Fences ---- */

static VKAPI_ATTR VkResult VKAPI_CALL create_fence(VkDevice device, const VkFenceCreateInfo *info,
                                                   const VkAllocationCallbacks *allocator, VkFence *handle) {
    struct fence *fence = mock_create_handle(mock_of(device), "a fence", sizeof *fence, info->pNext, allocator, handle);
    if (fence)
        fence->signalled = info->flags & VK_FENCE_CREATE_SIGNALED_BIT;
    return fence ? VK_SUCCESS : VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

static VKAPI_ATTR void VKAPI_CALL destroy_fence(VkDevice device, VkFence fence,
                                                const VkAllocationCallbacks *allocator) {
    mock_destroy_handle(mock_of(device), FROM_HANDLE(object, fence), allocator);
}

static VKAPI_ATTR VkResult VKAPI_CALL reset_fences(VkDevice device, uint32_t count, const VkFence *handles) {
    struct mock *mock = mock_of(device);
    if (mock_call_on_fails(mock, FROM_HANDLE(object, handles[0])))
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    mock_lock(mock);
    for (uint32_t i = 0; i < count; i++) {
        struct fence *fence = FROM_HANDLE(fence, handles[i]);
        if (mock_check_alive(mock, (struct object *)fence) &&
            REQUIRE(mock, !fence->object.pending, "01123", "a fence is reset while a queue has it"))
            fence->signalled = false;
    }
    mock_unlock(mock);
    return VK_SUCCESS;
}

struct fence_wait {
    uint32_t count;
    const VkFence *fences;
    bool all;
};

static uint32_t await_fences(struct mock *mock, const void *what) {
    const struct fence_wait *wait = what;
    uint32_t queue = READY;
    for (uint32_t i = wait->count; i-- > 0;) {
        const struct fence *fence = FROM_HANDLE(fence, wait->fences[i]);
        if (mock_check_alive(mock, (const struct object *)fence) &&
            !(fence->signalled && mock_has_passed(mock, fence->ticks)))
            queue = fence->queue;
        else if (!wait->all)
            return READY;
    }
    return queue;
}

static VKAPI_ATTR VkResult VKAPI_CALL wait_for_fences(VkDevice device, uint32_t count, const VkFence *fences,
                                                      VkBool32 all, uint64_t timeout_ns) {
    return wait_until(mock_of(device), await_fences, &(struct fence_wait){count, fences, all}, timeout_ns);
}

static VKAPI_ATTR VkResult VKAPI_CALL get_fence_status(VkDevice device, VkFence fence) {
    const VkResult result = wait_for_fences(device, 1, &fence, VK_TRUE, 0);
    return result == VK_TIMEOUT ? VK_NOT_READY : result;
}

/* ---- Semaphores ---- */

static VKAPI_ATTR VkResult VKAPI_CALL create_semaphore(VkDevice device, const VkSemaphoreCreateInfo *info,
                                                       const VkAllocationCallbacks *allocator, VkSemaphore *handle) {
    struct mock *mock = mock_of(device);
    const VkSemaphoreTypeCreateInfo *type = mock_find_struct(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
    struct semaphore *semaphore =
        mock_create_handle(mock, "a semaphore", sizeof *semaphore, info->pNext, allocator, handle);
    if (semaphore && type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE) {
        semaphore->is_timeline =
            REQUIRE(mock, mock->engine_features & HAS_TIMELINES, "03252", "timeline semaphores are not enabled");
        semaphore->value = type->initialValue;
    }
    return semaphore ? VK_SUCCESS : VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

static VKAPI_ATTR void VKAPI_CALL destroy_semaphore(VkDevice device, VkSemaphore semaphore,
                                                    const VkAllocationCallbacks *allocator) {
    mock_destroy_handle(mock_of(device), FROM_HANDLE(object, semaphore), allocator);
}

static bool check_timeline(struct mock *mock, const struct semaphore *semaphore) {
    return mock_check_alive(mock, (const struct object *)semaphore) &&
           REQUIRE(mock, semaphore->is_timeline, "03255", "a binary semaphore is taken for a timeline");
}

static uint32_t await_semaphores(struct mock *mock, const void *what) {
    const VkSemaphoreWaitInfo *info = what;
    uint32_t queue = READY;
    for (uint32_t i = info->semaphoreCount; i-- > 0;) {
        const struct semaphore *semaphore = FROM_HANDLE(semaphore, info->pSemaphores[i]);
        if (check_timeline(mock, semaphore) &&
            (semaphore->value < info->pValues[i] || !mock_has_passed(mock, semaphore->ticks)))
            queue = semaphore->queue;
        else if (info->flags & VK_SEMAPHORE_WAIT_ANY_BIT)
            return READY;
    }
    return queue;
}

static VKAPI_ATTR VkResult VKAPI_CALL wait_for_semaphores(VkDevice device, const VkSemaphoreWaitInfo *info,
                                                          uint64_t timeout_ns) {
    return wait_until(mock_of(device), await_semaphores, info, timeout_ns);
}

static VKAPI_ATTR VkResult VKAPI_CALL get_semaphore_value(VkDevice device, VkSemaphore handle, uint64_t *value) {
    struct mock *mock = mock_of(device);
    const struct semaphore *semaphore = FROM_HANDLE(semaphore, handle);
    mock_lock(mock);
    const bool is_known = check_timeline(mock, semaphore) && !mock->lost;
    *value = is_known ? semaphore->value : UINT64_MAX;
    mock_unlock(mock);
    return is_known ? VK_SUCCESS : VK_ERROR_DEVICE_LOST;
}

static VKAPI_ATTR VkResult VKAPI_CALL signal_semaphore(VkDevice device, const VkSemaphoreSignalInfo *info) {
    struct mock *mock = mock_of(device);
    struct semaphore *semaphore = FROM_HANDLE(semaphore, info->semaphore);
    mock_lock(mock);
    if (check_timeline(mock, semaphore) &&
        REQUIRE(mock, info->value > semaphore->value, "03258", "a signal does not raise its semaphore"))
        mock_signal_outside_queue(mock, semaphore, info->value, gpulap_now_ns());
    mock_unlock(mock);
    return VK_SUCCESS;
}

static VKAPI_ATTR VkResult VKAPI_CALL name_object(VkDevice device, const VkDebugUtilsObjectNameInfoEXT *info) {
    (void)REQUIRE(mock_of(device), info->objectHandle, "02588", "a null object is named");
    return VK_SUCCESS;
}

const struct entry_point mock_sync_entries[] = {
    ENTRY(vkQueueWaitIdle, wait_for_queue),
    ENTRY(vkDeviceWaitIdle, wait_for_device),
    ENTRY(vkCreateFence, create_fence),
    ENTRY(vkDestroyFence, destroy_fence),
    ENTRY(vkResetFences, reset_fences),
    ENTRY(vkWaitForFences, wait_for_fences),
    ENTRY(vkGetFenceStatus, get_fence_status),
    ENTRY(vkCreateSemaphore, create_semaphore),
    ENTRY(vkDestroySemaphore, destroy_semaphore),
    ENTRY(vkWaitSemaphores, wait_for_semaphores),
    ENTRY(vkGetSemaphoreCounterValue, get_semaphore_value),
    ENTRY(vkSignalSemaphore, signal_semaphore),
    ENTRY(vkSetDebugUtilsObjectNameEXT, name_object),
    {0},
};
