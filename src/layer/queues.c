/* The hooks of submitting, presenting and queue labels. */
#include "layer/bracket.h"
#include "layer/chain.h"

#define MAX_QUEUE_LABELS 32

/* Returns the chain's boundary, if it has one, and takes it out if nothing below knows it. */
static const VkFrameBoundaryEXT *take_boundary(const struct device *device, struct scratch *scratch,
                                               const void **chain) {
    const VkFrameBoundaryEXT *boundary = chain_find(*chain, VK_STRUCTURE_TYPE_FRAME_BOUNDARY_EXT);
    if (device->hides_frame_boundary)
        chain_remove(scratch, chain, VK_STRUCTURE_TYPE_FRAME_BOUNDARY_EXT);
    return boundary;
}

/* ---- Submitting ---- */

/* One call of vkQueueSubmit or vkQueueSubmit2. */
struct call {
    struct device *device;
    struct queue *queue;
    struct scratch scratch;
    struct batch *first, *last;
    VkSemaphoreSubmitInfo signal;
};

/* Takes the timeline's lock, and returns a copy of the infos. */
static void *begin_call(struct call *call, VkQueue handle, const void *infos, size_t size_bytes) {
    struct device *device = find_state(handle);
    *call = (struct call){.device = device, .queue = timeline_find_queue(&device->timeline, handle)};
    void *copy = scratch_copy(&call->scratch, infos, size_bytes, size_bytes);
    if (copy) {
        gpulap_lock(&device->timeline.lock);
        timeline_collect(device);
    }
    return copy;
}

/* Returns the buffers to submit, and updates their count. No unprotected buffer may join a protected batch. */
static const VkCommandBuffer *add_batch(struct call *call, const void **chain, bool is_protected, uint32_t *count,
                                        const VkCommandBuffer *buffers) {
    struct device *device = call->device;
    const VkFrameBoundaryEXT *boundary = take_boundary(device, &call->scratch, chain);
    struct batch *batch = *count ? timeline_begin_batch(device, call->queue, boundary) : NULL;
    if (batch)
        call->last = *(call->last ? &call->last->next : &call->first) = batch;
    const bool is_untimed = is_protected || device->is_group;
    /* A group's info has a mask for each buffer, and with one GPU says nothing. */
    const bool may_bracket =
        batch && !is_untimed && chain_remove(&call->scratch, chain, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
    VkCommandBuffer *bracketed =
        may_bracket ? scratch_copy(&call->scratch, NULL, 0, BRACKETED_COUNT(*count) * sizeof *buffers) : NULL;
    const uint32_t length = bracketed ? bracket_batch(device, call->queue, batch, *count, buffers, bracketed) : 0;
    if (length)
        *count = length;
    else /* even a run outside any frame needs its queries reset */
        gpulap_submit(device->profiler, batch && is_untimed ? timeline_frame_id(batch) : 0,
                      timeline_queue_id(device, call->queue), *count, buffers);
    timeline_note_boundary(device, boundary);
    return length ? bracketed : buffers;
}

/* Gives up the lock, and returns the fence to submit with. */
static VkFence choose_fence(struct call *call, VkFence programs) {
    gpulap_unlock(&call->device->timeline.lock);
    return call->last ? call->last->fence : programs;
}

/* The program's fence goes second, so that once it has signalled the layer's is sure to have, too. */
static VkResult end_call(struct call *call, VkResult result, VkFence programs) {
    struct device *device = call->device;
    struct queue *queue = call->queue;
    scratch_free(&call->scratch);
    if (!call->last)
        return result;
    const bool is_running = result == VK_SUCCESS;
    gpulap_lock(&device->timeline.lock);
    if (is_running) {
        call->last->is_fenced = true;
        call->last->signal = call->signal;
        *(queue->running ? &queue->last_running->next : &queue->running) = call->first;
        queue->last_running = call->last;
    } else {
        timeline_finish_batches(device, queue, call->first);
    }
    timeline_note_submit(device);
    gpulap_unlock(&device->timeline.lock);
    /* Vulkan has no other error for a submit that has done half of its job. */
    if (is_running && programs && device->next.QueueSubmit(queue->handle, 0, NULL, programs) != VK_SUCCESS)
        return VK_ERROR_DEVICE_LOST;
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL submit(VkQueue handle, uint32_t count, const VkSubmitInfo *given, VkFence fence) {
    struct call call;
    VkSubmitInfo *infos = begin_call(&call, handle, given, count * sizeof *given);
    if (!infos)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    for (VkSubmitInfo *info = infos; info != infos + count; info++) {
        const VkProtectedSubmitInfo *protection = chain_find(info->pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
        const bool is_protected = protection && protection->protectedSubmit;
        info->pCommandBuffers =
            add_batch(&call, &info->pNext, is_protected, &info->commandBufferCount, info->pCommandBuffers);

        const VkTimelineSemaphoreSubmitInfo *values =
            chain_find(info->pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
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

/* The room is taken first: once the profiler knows of the layer's buffers, they must be submitted. */
static bool add_batch_2(struct call *call, VkSubmitInfo2 *info) {
    const VkCommandBufferSubmitInfo *given = info->pCommandBufferInfos;
    const uint32_t given_count = info->commandBufferInfoCount;
    VkCommandBuffer *handles = scratch_copy(&call->scratch, NULL, 0, given_count * sizeof *handles);
    VkCommandBufferSubmitInfo *infos =
        scratch_copy(&call->scratch, NULL, 0, BRACKETED_COUNT(given_count) * sizeof *infos);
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

static VKAPI_ATTR VkResult VKAPI_CALL submit_2(VkQueue handle, uint32_t count, const VkSubmitInfo2 *given,
                                               VkFence fence) {
    struct call call;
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

static VKAPI_ATTR VkResult VKAPI_CALL bind_sparse(VkQueue handle, uint32_t count, const VkBindSparseInfo *given,
                                                  VkFence fence) {
    struct call call;
    VkBindSparseInfo *infos = begin_call(&call, handle, given, count * sizeof *given);
    if (!infos)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    for (uint32_t i = 0; i < count; i++)
        timeline_note_boundary(call.device, take_boundary(call.device, &call.scratch, &infos[i].pNext));
    const VkFence only_fence = choose_fence(&call, fence);
    return end_call(&call, call.device->next.QueueBindSparse(handle, count, infos, only_fence), fence);
}

/* ---- Presenting ---- */

static VKAPI_ATTR VkResult VKAPI_CALL create_swapchain(VkDevice handle, const VkSwapchainCreateInfoKHR *info,
                                                       const VkAllocationCallbacks *allocator, VkSwapchainKHR *made) {
    struct device *device = find_state(handle);
    gpulap_lock(&device->timeline.lock);
    device->timeline.frame_end = GPULAP_MAX(device->timeline.frame_end, END_AT_PRESENT);
    gpulap_unlock(&device->timeline.lock);
    return device->next.CreateSwapchainKHR(handle, info, allocator, made);
}

static VKAPI_ATTR VkResult VKAPI_CALL present(VkQueue handle, const VkPresentInfoKHR *given) {
    struct device *device = find_state(handle);
    struct scratch scratch = {0};
    VkPresentInfoKHR info = *given;
    const VkFrameBoundaryEXT *boundary = take_boundary(device, &scratch, &info.pNext);
    const VkResult result = device->next.QueuePresentKHR(handle, &info);
    scratch_free(&scratch);
    gpulap_lock(&device->timeline.lock);
    timeline_collect(device);
    timeline_note_boundary(device, boundary);
    timeline_note_present(device);
    gpulap_unlock(&device->timeline.lock);
    return result;
}

/* ---- Queue labels ---- */

static VKAPI_ATTR void VKAPI_CALL begin_queue_label(VkQueue handle, const VkDebugUtilsLabelEXT *label) {
    struct device *device = find_state(handle);
    struct queue *queue = timeline_find_queue(&device->timeline, handle);
    gpulap_lock(&device->timeline.lock);
    if (queue->lost_labels || queue->queue_labels.scopes.count == MAX_QUEUE_LABELS ||
        !stack_push(&queue->queue_labels, &label_site, label->pLabelName ? label->pLabelName : ""))
        queue->lost_labels++;
    gpulap_unlock(&device->timeline.lock);
    if (device->next.QueueBeginDebugUtilsLabelEXT)
        device->next.QueueBeginDebugUtilsLabelEXT(handle, label);
}

static VKAPI_ATTR void VKAPI_CALL end_queue_label(VkQueue handle) {
    struct device *device = find_state(handle);
    struct queue *queue = timeline_find_queue(&device->timeline, handle);
    gpulap_lock(&device->timeline.lock);
    if (queue->lost_labels)
        queue->lost_labels--;
    else if (queue->queue_labels.scopes.count)
        queue->queue_labels.scopes.count--;
    gpulap_unlock(&device->timeline.lock);
    if (device->next.QueueEndDebugUtilsLabelEXT)
        device->next.QueueEndDebugUtilsLabelEXT(handle);
}

const struct hook queue_hooks[] = {
    HOOK(QueueSubmit, submit),
    HOOK(QueueSubmit2, submit_2),
    HOOK(QueueBindSparse, bind_sparse),
    HOOK(CreateSwapchainKHR, create_swapchain),
    HOOK(QueuePresentKHR, present),
    HOOK(QueueBeginDebugUtilsLabelEXT, begin_queue_label),
    HOOK(QueueEndDebugUtilsLabelEXT, end_queue_label),
    {0},
};
