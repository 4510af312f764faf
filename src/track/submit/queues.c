/* The hooks that need the queues: submitting, presenting, queue labels and the creation of command pools. */
#include "track/dispatch/pnext.h"
#include "track/record/buffers.h"
#include "track/submit/wrapper.h"

#define MAX_QUEUE_LABELS 32

/* Returns the chain's boundary, if it has one, and takes it out if nothing below knows it. */
static const VkFrameBoundaryEXT *take_boundary(const struct tracked_device *device, struct call_scratch *scratch,
                                               const void **chain) {
    const VkFrameBoundaryEXT *boundary = gpulap_pnext_find(*chain, VK_STRUCTURE_TYPE_FRAME_BOUNDARY_EXT);
    if (device->hides_frame_boundary)
        gpulap_pnext_remove(scratch, chain, VK_STRUCTURE_TYPE_FRAME_BOUNDARY_EXT);
    return boundary;
}

/* ---- Submitting ---- */

/* One call of vkQueueSubmit or vkQueueSubmit2. */
struct submit_call {
    struct tracked_device *device;
    struct tracked_queue *queue;
    struct call_scratch scratch;
    struct tracked_batch *first, *last;
    VkSemaphoreSubmitInfo signal;
};

/* Takes the frame tracker's lock, and returns a copy of the infos. */
static void *begin_call(struct submit_call *call, VkQueue handle, const void *infos, size_t size_bytes) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    *call = (struct submit_call){
        .device = device, .queue = gpulap_frames_find_queue(device->frames, handle), .scratch.host = device->host};
    void *copy = gpulap_scratch_copy(&call->scratch, infos, size_bytes, size_bytes);
    if (copy) {
        gpulap_lock(&device->frames->lock);
        gpulap_frames_collect(device->frames);
    }
    return copy;
}

/* Returns the buffers to submit, and updates their count. No unprotected buffer may join a protected batch. */
static const VkCommandBuffer *add_batch(struct submit_call *call, const void **chain, bool is_protected,
                                        uint32_t *count, const VkCommandBuffer *buffers) {
    struct tracked_device *device = call->device;
    const VkFrameBoundaryEXT *boundary = take_boundary(device, &call->scratch, chain);
    struct tracked_batch *batch = *count ? gpulap_frames_begin_batch(device->frames, call->queue, boundary) : NULL;
    if (batch)
        call->last = *(call->last ? &call->last->next : &call->first) = batch;
    const bool is_untimed = is_protected || device->spans_gpus;
    /* A group's info has a mask for each buffer, and with one GPU says nothing. */
    const bool may_wrap =
        batch && !is_untimed && gpulap_pnext_remove(&call->scratch, chain, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
    VkCommandBuffer *wrapped =
        may_wrap ? gpulap_scratch_copy(&call->scratch, NULL, 0, MAX_WRAPPED_COUNT(*count) * sizeof *buffers) : NULL;
    const uint32_t length =
        wrapped ? gpulap_wrap_batch(device->frames, call->queue, batch, *count, buffers, wrapped) : 0;
    if (length)
        *count = length;
    else /* even buffers outside any frame need their queries reset */
        gpulap_submit(device->profiler, batch && is_untimed ? gpulap_frames_id_of(batch) : 0,
                      gpulap_frames_queue_id(device->frames, call->queue), *count, buffers);
    gpulap_frames_note_boundary(device->frames, boundary);
    return length ? wrapped : buffers;
}

/* Gives up the lock, and returns the fence to submit with. */
static VkFence choose_fence(struct submit_call *call, VkFence programs) {
    gpulap_unlock(&call->device->frames->lock);
    return call->last ? call->last->fence : programs;
}

/* The program's fence goes second, so that once it has signalled gpulap's is sure to have, too. */
static VkResult end_call(struct submit_call *call, VkResult result, VkFence programs) {
    struct tracked_device *device = call->device;
    struct tracked_queue *queue = call->queue;
    gpulap_scratch_free(&call->scratch);
    if (!call->last)
        return result;
    const bool is_running = result == VK_SUCCESS;
    gpulap_lock(&device->frames->lock);
    if (is_running) {
        call->last->is_fenced = true;
        call->last->signal = call->signal;
        *(queue->running ? &queue->last_running->next : &queue->running) = call->first;
        queue->last_running = call->last;
    } else {
        gpulap_frames_finish_batches(device->frames, queue, call->first);
    }
    gpulap_frames_note_submit(device->frames);
    gpulap_unlock(&device->frames->lock);
    /* Vulkan has no other error for a submit that has done half of its job. */
    if (is_running && programs && device->next.QueueSubmit(queue->handle, 0, NULL, programs) != VK_SUCCESS)
        return VK_ERROR_DEVICE_LOST;
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_submit(VkQueue handle, uint32_t count, const VkSubmitInfo *given,
                                                  VkFence fence) {
    struct submit_call call;
    VkSubmitInfo *infos = begin_call(&call, handle, given, count * sizeof *given);
    if (!infos)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    for (VkSubmitInfo *info = infos; info != infos + count; info++) {
        const VkProtectedSubmitInfo *protection =
            gpulap_pnext_find(info->pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
        const bool is_protected = protection && protection->protectedSubmit;
        info->pCommandBuffers =
            add_batch(&call, &info->pNext, is_protected, &info->commandBufferCount, info->pCommandBuffers);

        const VkTimelineSemaphoreSubmitInfo *values =
            gpulap_pnext_find(info->pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
        call.signal.value = 0;
        for (uint32_t i = 0; values && i < GPULAP_MIN(values->signalSemaphoreValueCount, info->signalSemaphoreCount);
             i++)
            if (values->pSignalSemaphoreValues && values->pSignalSemaphoreValues[i])
                call.signal = (VkSemaphoreSubmitInfo){.semaphore = info->pSignalSemaphores[i],
                                                      .value = values->pSignalSemaphoreValues[i]};
    }
    const VkFence first_fence = choose_fence(&call, fence);
    return end_call(&call, call.device->next.QueueSubmit(handle, count, infos, first_fence), fence);
}

/* The room is taken first: once the profiler knows of gpulap's buffers, they must be submitted. */
static bool add_batch_2(struct submit_call *call, VkSubmitInfo2 *info) {
    const VkCommandBufferSubmitInfo *given = info->pCommandBufferInfos;
    const uint32_t given_count = info->commandBufferInfoCount;
    VkCommandBuffer *handles = gpulap_scratch_copy(&call->scratch, NULL, 0, given_count * sizeof *handles);
    VkCommandBufferSubmitInfo *infos =
        gpulap_scratch_copy(&call->scratch, NULL, 0, MAX_WRAPPED_COUNT(given_count) * sizeof *infos);
    if (!handles || !infos)
        return false;
    for (uint32_t i = 0; i < given_count; i++)
        handles[i] = given[i].commandBuffer;
    const bool is_protected = info->flags & VK_SUBMIT_PROTECTED_BIT;
    const VkCommandBuffer *buffers =
        add_batch(call, &info->pNext, is_protected, &info->commandBufferInfoCount, handles);
    for (uint32_t i = 0, taken = 0; i < info->commandBufferInfoCount; i++) {
        const VkCommandBufferSubmitInfo own = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                               .commandBuffer = buffers[i]};
        infos[i] = taken < given_count && buffers[i] == handles[taken] ? given[taken++] : own;
    }
    info->pCommandBufferInfos = infos;

    call->signal.value = 0;
    for (uint32_t i = 0; i < info->signalSemaphoreInfoCount; i++)
        if (info->pSignalSemaphoreInfos[i].value &&
            info->pSignalSemaphoreInfos[i].stageMask & VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT)
            call->signal = info->pSignalSemaphoreInfos[i];
    return true;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_submit_2(VkQueue handle, uint32_t count, const VkSubmitInfo2 *given,
                                                    VkFence fence) {
    struct submit_call call;
    VkSubmitInfo2 *infos = begin_call(&call, handle, given, count * sizeof *given);
    if (!infos)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    bool has_memory = true;
    for (uint32_t i = 0; i < count && has_memory; i++)
        has_memory = add_batch_2(&call, &infos[i]);
    const VkFence first_fence = choose_fence(&call, fence);
    const VkResult result =
        has_memory ? call.device->next.QueueSubmit2(handle, count, infos, first_fence) : VK_ERROR_OUT_OF_HOST_MEMORY;
    return end_call(&call, result, fence);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_bind_sparse(VkQueue handle, uint32_t count, const VkBindSparseInfo *given,
                                                       VkFence fence) {
    struct submit_call call;
    VkBindSparseInfo *infos = begin_call(&call, handle, given, count * sizeof *given);
    if (!infos)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    for (uint32_t i = 0; i < count; i++)
        gpulap_frames_note_boundary(call.device->frames, take_boundary(call.device, &call.scratch, &infos[i].pNext));
    const VkFence only_fence = choose_fence(&call, fence);
    return end_call(&call, call.device->next.QueueBindSparse(handle, count, infos, only_fence), fence);
}

/* ---- Presenting ---- */

static VKAPI_ATTR VkResult VKAPI_CALL hook_create_swapchain(VkDevice handle, const VkSwapchainCreateInfoKHR *info,
                                                            const VkAllocationCallbacks *allocator,
                                                            VkSwapchainKHR *made) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    gpulap_lock(&device->frames->lock);
    device->frames->frame_end = GPULAP_MAX(device->frames->frame_end, END_AT_PRESENT);
    gpulap_unlock(&device->frames->lock);
    return device->next.CreateSwapchainKHR(handle, info, allocator, made);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_present(VkQueue handle, const VkPresentInfoKHR *given) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    struct call_scratch scratch = {.host = device->host};
    VkPresentInfoKHR info = *given;
    const VkFrameBoundaryEXT *boundary = take_boundary(device, &scratch, &info.pNext);
    const VkResult result = device->next.QueuePresentKHR(handle, &info);
    gpulap_scratch_free(&scratch);
    gpulap_lock(&device->frames->lock);
    gpulap_frames_collect(device->frames);
    gpulap_frames_note_boundary(device->frames, boundary);
    gpulap_frames_note_present(device->frames);
    gpulap_unlock(&device->frames->lock);
    return result;
}

/* ---- Queue labels ---- */

static VKAPI_ATTR void VKAPI_CALL hook_begin_queue_label(VkQueue handle, const VkDebugUtilsLabelEXT *label) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    struct tracked_queue *queue = gpulap_frames_find_queue(device->frames, handle);
    gpulap_lock(&device->frames->lock);
    if (queue->dropped_labels || queue->queue_labels.scopes.count == MAX_QUEUE_LABELS ||
        !gpulap_open_scopes_push(device->host, &queue->queue_labels, &gpulap_label_site,
                                 label->pLabelName ? label->pLabelName : ""))
        queue->dropped_labels++;
    gpulap_unlock(&device->frames->lock);
    if (device->next.QueueBeginDebugUtilsLabelEXT)
        device->next.QueueBeginDebugUtilsLabelEXT(handle, label);
}

static VKAPI_ATTR void VKAPI_CALL hook_end_queue_label(VkQueue handle) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    struct tracked_queue *queue = gpulap_frames_find_queue(device->frames, handle);
    gpulap_lock(&device->frames->lock);
    if (queue->dropped_labels)
        queue->dropped_labels--;
    else if (queue->queue_labels.scopes.count)
        queue->queue_labels.scopes.count--;
    gpulap_unlock(&device->frames->lock);
    if (device->next.QueueEndDebugUtilsLabelEXT)
        device->next.QueueEndDebugUtilsLabelEXT(handle);
}

/* ---- Command pools ---- */

/* A pool may be of a family in which the device has no queue. Its buffers cannot run, so queue 0 will do. */
static VKAPI_ATTR VkResult VKAPI_CALL hook_create_pool(VkDevice handle, const VkCommandPoolCreateInfo *info,
                                                       const VkAllocationCallbacks *allocator, VkCommandPool *made) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    struct pool_traits traits = {.is_untimed =
                                     device->spans_gpus || info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT};
    traits.is_only_queue = gpulap_frames_find_family(device->frames, info->queueFamilyIndex, &traits.queue) == 1;
    const VkResult result = device->next.CreateCommandPool(handle, info, allocator, made);
    if (result != VK_SUCCESS || gpulap_buffers_add_pool(device->buffers, *made, traits))
        return result;
    device->next.DestroyCommandPool(handle, *made, allocator);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

const struct hook gpulap_queue_hooks[] = {
    GPULAP_HOOK(CreateCommandPool, hook_create_pool),
    GPULAP_HOOK(QueueSubmit, hook_submit),
    GPULAP_HOOK(QueueSubmit2, hook_submit_2),
    GPULAP_HOOK(QueueBindSparse, hook_bind_sparse),
    GPULAP_HOOK(CreateSwapchainKHR, hook_create_swapchain),
    GPULAP_HOOK(QueuePresentKHR, hook_present),
    GPULAP_HOOK(QueueBeginDebugUtilsLabelEXT, hook_begin_queue_label),
    GPULAP_HOOK(QueueEndDebugUtilsLabelEXT, hook_end_queue_label),
    {0},
};
