/* The hooks of the calls that take a queue: submitting, binding sparse memory, and queue labels. */
#include "track/objects/swapchains.h"
#include "track/record/buffers.h"
#include "track/submit/frames.h"
#include "track/submit/unfollowed.h"

#include <string.h>

#define MAX_QUEUE_LABELS 32

/* A queue may get nothing but waits, as one that only passes a signal on. */
#define MAX_WAITS_WITHOUT_BUFFERS 64

static const gpulap_site submit_site = {.name = "", .category = "submit", .file = "", .flags = GPULAP_SITE_PINNED};

/* ---- Submitting ---- */

/* One call of vkQueueSubmit or vkQueueSubmit2. */
struct submit_call {
    struct tracked_device *device;
    struct tracked_queue *queue;
    struct call_scratch scratch;
    int64_t time_ns;
    struct tracked_batch *first, *last;
    VkFence fence;                      /* the program's, and then the one that the driver gets */
    const VkFrameBoundaryEXT *boundary; /* of the last batch so far, whose frame ends only after the driver's call */
    struct submit_contents contents;
    struct tracked_batch *last_with_buffers;
    bool has_signal; /* of the info at hand; see tracked_batch */
    bool has_failed; /* its buffers could not be made valid for want of memory */
};

/* An info's array of VkCommandBuffer or of VkCommandBufferSubmitInfo. */
struct buffer_array {
    const void *items;
    uint32_t count;
    size_t item_bytes, handle_offset;
    const void *blank_item;
};

/* Finds a buffer, and resets the queries of any secondaries that gpulap could not follow into it. */
static struct tracked_buffer *prepare_buffer_at(const struct submit_call *call, const struct buffer_array *array,
                                                uint32_t index) {
    VkCommandBuffer handle;
    memcpy(&handle, (const char *)array->items + index * array->item_bytes + array->handle_offset,
           sizeof(VkCommandBuffer));
    struct tracked_buffer *buffer = (struct tracked_buffer *)gpulap_find_buffer(call->device->buffers, handle);
    if (GPULAP_UNLIKELY(!buffer || !buffer->summary.is_known || buffer->summary.is_incomplete))
        gpulap_reset_unfollowed_secondaries(call->device, handle, &call->queue->batches.unfollowed);
    return buffer;
}

static void collect_last_run(struct collector *collector, const struct tracked_buffer *buffer) {
    if (!buffer || !buffer->summary.has_records)
        return;
    if (!buffer->summary.is_simultaneous)
        gpulap_collect_buffer(collector, buffer);
    for (size_t i = 0; i < buffer->secondaries.count; i++)
        collect_last_run(collector, buffer->secondaries.items[i]);
}

/* Makes a buffer valid for a run that gpulap does not follow. False if only the GPU could reset its queries. */
static bool reset_for_untracked_run(struct tracked_buffer *buffer) {
    if (!buffer || !buffer->summary.has_records)
        return true;
    bool is_reset =
        !buffer->summary.has_queries || (!buffer->summary.is_simultaneous && gpulap_buffer_reset_queries(buffer));
    buffer->runs.needs_reset |= buffer->summary.has_queries;
    for (size_t i = 0; i < buffer->secondaries.count; i++)
        is_reset &= reset_for_untracked_run(buffer->secondaries.items[i]);
    return is_reset;
}

static bool add_outer_scopes(const struct submit_call *call, struct tracked_batch *batch,
                             const struct buffer_array *array) {
    const struct tracked_device *device = call->device;
    if (!gpulap_open_scopes_append(device->host, &batch->outer_scopes, &call->queue->labels))
        return false;
    if (!(device->buffers->context.scopes & GPULAP_AUTO_SUBMITS))
        return true;
    tracked_name name;
    bool is_named = false;
    for (uint32_t i = 0; i < array->count && !is_named && atomic_load(&device->objects->has_buffer_names); i++) {
        const struct tracked_buffer *buffer = call->queue->found.items[i];
        is_named =
            buffer && gpulap_objects_get_name(device->objects, OBJECT_COMMAND_BUFFER, (uintptr_t)buffer->handle, name);
    }
    return gpulap_open_scopes_push(device->host, &batch->outer_scopes, KIND_LABEL, &submit_site,
                                   is_named ? name : "submit", SIZE_MAX);
}

/* Makes `array` the program's buffers with gpulap's own among them. */
static bool insert_own_buffers(struct host *host, struct tracked_batch *batch, struct buffer_array *array) {
    const size_t size = array->item_bytes;
    if (!gpulap_array_reserve(host, &batch->submitted, (array->count + batch->own_buffers.count) * size))
        return false;
    char *end = batch->submitted.items;
    uint32_t taken = 0;
    for (size_t i = 0; i <= batch->entries.count; i++) {
        const struct batch_entry *entry = i < batch->entries.count ? &batch->entries.items[i] : NULL;
        if (entry && !entry->is_own)
            continue;
        const uint32_t position = entry ? entry->position : array->count;
        memcpy(end, (const char *)array->items + taken * size, (position - taken) * size);
        end += (position - taken) * size;
        taken = position;
        if (entry) {
            memcpy(end, array->blank_item, size);
            memcpy(end + array->handle_offset, &entry->buffer->handle, sizeof(VkCommandBuffer));
            end += size;
        }
    }
    array->items = batch->submitted.items;
    array->count = (uint32_t)((size_t)(end - batch->submitted.items) / size);
    return true;
}

/* No unprotected buffer may join a protected batch. A group's info has a mask for each buffer, and with one GPU says
 * nothing. */
static bool may_add_buffers(struct submit_call *call, const void **chain, bool is_protected) {
    const struct device *device = call->device->buffers->context.device;
    const struct queue *queue = &device->queues[call->queue->batches.queue];
    return !is_protected && !call->device->spans_gpus && queue->valid_bits &&
           (queue->flags & GPULAP_WORK_QUEUE_FLAGS || (device->ResetQueryPool && !device->is_lavapipe)) &&
           gpulap_pnext_remove(&call->scratch, chain, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
}

static bool follow_buffers(struct submit_call *call, struct tracked_batch *batch, const void **chain, bool is_protected,
                           struct buffer_array *array) {
    struct tracked_queue *queue = call->queue;
    struct host *host = call->device->host;
    if (!batch || !batch->frame || !gpulap_name_queue(call->device->queues, queue) ||
        !gpulap_array_reserve(host, &queue->found, array->count))
        return false;
    queue->batches.unfollowed = NULL;
    for (uint32_t i = 0; i < array->count; i++)
        queue->found.items[i] = prepare_buffer_at(call, array, i);
    for (uint32_t i = 0; i < array->count; i++)
        collect_last_run(call->device->collector, queue->found.items[i]);
    if (!add_outer_scopes(call, batch, array) ||
        !gpulap_batch_prepare(batch, &queue->batches, queue->found.items, array->count,
                              may_add_buffers(call, chain, is_protected)) ||
        !insert_own_buffers(host, batch, array))
        return false;
    gpulap_batch_hold_buffers(batch, true);
    call->contents.has_scopes |= batch->has_scopes || queue->labels.scopes.count;
    call->contents.has_dispatch |= batch->has_dispatch;
    call->contents.has_pass |= batch->has_pass;
    return true;
}

static void leave_buffers_untracked(struct submit_call *call, struct tracked_batch *batch, struct buffer_array array) {
    call->queue->batches.unfollowed = NULL;
    for (uint32_t i = 0; i < array.count; i++) {
        struct tracked_buffer *buffer = prepare_buffer_at(call, &array, i);
        collect_last_run(call->device->collector, buffer);
        call->has_failed |= !reset_for_untracked_run(buffer) || call->queue->batches.unfollowed;
    }
    atomic_store(&call->device->frames->has_lost_work, true);
    if (batch && batch->frame) {
        batch->entries.count = 0;
        atomic_store(&batch->frame->is_incomplete, true);
        gpulap_release_frame(call->device->collector, batch->frame);
        batch->frame = NULL;
    }
}

/* Makes a batch with buffers its queue's next submission, with the waits that have come since the last. */
static void number_batch(struct submit_call *call, struct tracked_batch *batch) {
    struct tracked_queue *queue = call->queue;
    const semaphore_uses empty = batch->semaphores;
    batch->semaphores = queue->waits;
    queue->waits = empty;
    call->last_with_buffers = batch;
    if (gpulap_name_queue(call->device->queues, queue))
        batch->submission_number = queue->last_submission_number =
            gpulap_next_submission_number(&queue->batches.recording->device->queues[queue->batches.queue]);
}

/* Follows one info, and changes its chain and its buffers to what the driver is to get. */
static void add_batch(struct submit_call *call, const void **chain, bool is_protected, struct buffer_array *array) {
    struct tracked_device *device = call->device;
    gpulap_frames_note_boundary(device->frames, call->boundary);
    const VkFrameBoundaryEXT *boundary = call->boundary = gpulap_take_boundary(device, &call->scratch, chain);
    struct tracked_batch *batch = gpulap_take_batch(device->queues, call->queue);
    if (batch) {
        call->last = *(call->last ? &call->last->next : &call->first) = batch;
        batch->frame = array->count ? gpulap_join_frame(device->frames, boundary) : NULL;
        batch->submit_ns = call->time_ns;
        if (array->count)
            number_batch(call, batch);
        batch->has_wait = batch->semaphores.count != 0;
        batch->has_signal = call->has_signal;
        batch->thread_id = gpulap_thread_id();
    }
    if (array->count && !follow_buffers(call, batch, chain, is_protected, array))
        leave_buffers_untracked(call, batch, *array);
}

/* The signal shows the last batch so far to have finished. */
static void add_finish_signal(const struct submit_call *call, uint64_t handle, bool is_fence, uint64_t value) {
    struct batch_signal *signal =
        call->last && handle && value ? gpulap_array_push(call->device->host, &call->last->signals) : NULL;
    if (signal)
        *signal = (struct batch_signal){handle, value, is_fence, .batch = call->last};
}

/* Goes before its batch is added. */
static void add_semaphore_wait(const struct submit_call *call, VkSemaphore semaphore, uint64_t value) {
    gpulap_add_semaphore_wait(call->device->semaphores, GPULAP_HANDLE_KEY(semaphore), value, &call->queue->waits);
}

/* `number` is that of the submission which the signal counts for, or 0. */
static void add_queue_signal(const struct tracked_device *device, struct tracked_queue *queue, uint32_t number,
                             VkSemaphore semaphore, uint64_t value, semaphore_uses *uses) {
    struct semaphore_signal signal = {.value = value};
    if (gpulap_name_queue(device->queues, queue))
        signal =
            (struct semaphore_signal){value, GPULAP_SIGNALLER_QUEUE, (uint8_t)queue->batches.queue, .number = number};
    gpulap_add_semaphore_signal(device->semaphores, GPULAP_HANDLE_KEY(semaphore), signal, uses);
}

/* Follows its batch. */
static void add_semaphore_signal(struct submit_call *call, VkSemaphore semaphore, uint64_t value) {
    call->contents.signals_binary_semaphore |= !value;
    add_queue_signal(call->device, call->queue, call->queue->last_submission_number, semaphore, value,
                     call->last_with_buffers ? &call->last_with_buffers->semaphores : NULL);
}

/* The value for one of the semaphores that an info with this chain waits for or signals. 0 if it gives none. */
static uint64_t timeline_value(const void *chain, bool is_signal, uint32_t index) {
    const VkTimelineSemaphoreSubmitInfo *info =
        gpulap_pnext_find(chain, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    if (!info)
        return 0;
    const uint64_t *values = is_signal ? info->pSignalSemaphoreValues : info->pWaitSemaphoreValues;
    return values && index < (is_signal ? info->signalSemaphoreValueCount : info->waitSemaphoreValueCount)
               ? values[index]
               : 0;
}

/* Returns a copy of the infos, or null if there are none, memory ran out, or gpulap does not follow the queue. */
static void *begin_call(struct submit_call *call, VkQueue handle, const void *infos, size_t size_bytes, VkFence fence) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    struct tracked_queue *queue = gpulap_find_queue(device->queues, handle);
    *call = (struct submit_call){.device = device, .queue = queue, .scratch.host = device->host, .fence = fence};
    if (!queue)
        return NULL;
    call->time_ns = gpulap_now_ns();
    gpulap_poll_own_fences(device->queues, call->time_ns);
    gpulap_collect(device->collector, false);
    queue->submitted_labels = queue->labels.scopes.count;
    if (queue->waits.count > MAX_WAITS_WITHOUT_BUFFERS)
        gpulap_release_semaphore_uses(device->semaphores, &queue->waits);
    if (!size_bytes) {
        add_batch(call, &(const void *){NULL}, false, &(struct buffer_array){0}); /* for its fence */
        return NULL;
    }
    return gpulap_array_reserve(device->host, &queue->infos, size_bytes) ? memcpy(queue->infos.items, infos, size_bytes)
                                                                         : NULL;
}

/* Returns whether to call the driver. */
static bool publish_call(struct submit_call *call) {
    _Atomic uint64_t *acquire_fence = &call->device->swapchains->acquire_fence;
    if (call->fence && atomic_load_explicit(acquire_fence, memory_order_relaxed) == GPULAP_HANDLE_KEY(call->fence))
        atomic_store(acquire_fence, 0);
    add_finish_signal(call, GPULAP_HANDLE_KEY(call->fence), true, 1);
    if (call->first)
        call->fence = gpulap_add_pending(call->device->queues, call->first, call->fence);
    return !call->has_failed;
}

static VkResult end_call(struct submit_call *call, VkResult result, VkFence programs) {
    struct tracked_device *device = call->device;
    gpulap_watch_result(device->collector, result);
    gpulap_frames_note_boundary(device->frames, call->boundary);
    gpulap_scratch_free(&call->scratch);
    if (!call->first)
        return result;
    if (result == VK_SUCCESS || result == VK_ERROR_DEVICE_LOST) {
        if (call->fence != programs)
            gpulap_confirm_own_fence(device->queues, call->queue, call->time_ns);
        gpulap_frames_note_submit(device->frames, call->contents);
        return result;
    }
    gpulap_cancel_pending(device->queues, call->first, call->fence != programs);
    for (struct tracked_batch *batch = call->first; batch; batch = batch->next) {
        gpulap_release_semaphore_uses(device->semaphores, &batch->semaphores);
        gpulap_batch_hold_buffers(batch, false);
        if (batch->frame)
            gpulap_release_frame(device->collector, batch->frame);
    }
    gpulap_put_batches(device->queues, call->first);
    return result;
}

static struct buffer_array buffers_of_submit(const VkSubmitInfo *info) {
    static VkCommandBuffer blank;
    return (struct buffer_array){info->pCommandBuffers, info->commandBufferCount, sizeof(VkCommandBuffer), 0, &blank};
}

static struct buffer_array buffers_of_submit_2(const VkSubmitInfo2 *info) {
    static const VkCommandBufferSubmitInfo blank = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO};
    return (struct buffer_array){info->pCommandBufferInfos, info->commandBufferInfoCount, sizeof blank,
                                 offsetof(VkCommandBufferSubmitInfo, commandBuffer), &blank};
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_submit(VkQueue handle, uint32_t count, const VkSubmitInfo *given,
                                                  VkFence fence) {
    struct submit_call call;
    VkSubmitInfo *infos = begin_call(&call, handle, given, count * sizeof *given, fence);
    for (uint32_t i = 0; !infos && call.queue && i < count; i++)
        leave_buffers_untracked(&call, NULL, buffers_of_submit(&given[i]));
    for (VkSubmitInfo *info = infos; infos && info != infos + count; info++) {
        const VkProtectedSubmitInfo *protection =
            gpulap_pnext_find(info->pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
        struct buffer_array array = buffers_of_submit(info);
        for (uint32_t i = 0; i < info->waitSemaphoreCount; i++)
            add_semaphore_wait(&call, info->pWaitSemaphores[i], timeline_value(info->pNext, false, i));
        call.has_signal = info->signalSemaphoreCount || (fence && info + 1 == infos + count);
        add_batch(&call, &info->pNext, protection && protection->protectedSubmit, &array);
        info->pCommandBuffers = array.items;
        info->commandBufferCount = array.count;

        for (uint32_t i = 0; i < info->signalSemaphoreCount; i++) {
            const uint64_t value = timeline_value(info->pNext, true, i);
            add_semaphore_signal(&call, info->pSignalSemaphores[i], value);
            add_finish_signal(&call, GPULAP_HANDLE_KEY(info->pSignalSemaphores[i]), false, value);
        }
    }
    if (!publish_call(&call))
        return end_call(&call, VK_ERROR_OUT_OF_HOST_MEMORY, fence);
    static const gpulap_site site = GPULAP_CALL_SITE(QueueSubmit, SUBMIT);
    gpulap_profiler *profiler = gpulap_begin_call(call.device, &site);
    const VkResult result = call.device->next.QueueSubmit(handle, count, infos ? infos : given, call.fence);
    gpulap_cpu_end(profiler);
    return end_call(&call, result, fence);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_submit_2(VkQueue handle, uint32_t count, const VkSubmitInfo2 *given,
                                                    VkFence fence) {
    struct submit_call call;
    VkSubmitInfo2 *infos = begin_call(&call, handle, given, count * sizeof *given, fence);
    for (uint32_t i = 0; !infos && call.queue && i < count; i++)
        leave_buffers_untracked(&call, NULL, buffers_of_submit_2(&given[i]));
    for (VkSubmitInfo2 *info = infos; infos && info != infos + count; info++) {
        struct buffer_array array = buffers_of_submit_2(info);
        for (uint32_t i = 0; i < info->waitSemaphoreInfoCount; i++)
            add_semaphore_wait(&call, info->pWaitSemaphoreInfos[i].semaphore, info->pWaitSemaphoreInfos[i].value);
        call.has_signal = info->signalSemaphoreInfoCount || (fence && info + 1 == infos + count);
        add_batch(&call, &info->pNext, info->flags & VK_SUBMIT_PROTECTED_BIT, &array);
        info->pCommandBufferInfos = array.items;
        info->commandBufferInfoCount = array.count;

        /* A signal at an earlier stage may come before the last stamp. */
        for (uint32_t i = 0; i < info->signalSemaphoreInfoCount; i++) {
            const VkSemaphoreSubmitInfo *signal = &info->pSignalSemaphoreInfos[i];
            add_semaphore_signal(&call, signal->semaphore, signal->value);
            if (signal->stageMask & (VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT))
                add_finish_signal(&call, GPULAP_HANDLE_KEY(signal->semaphore), false, signal->value);
        }
    }
    if (!publish_call(&call))
        return end_call(&call, VK_ERROR_OUT_OF_HOST_MEMORY, fence);
    static const gpulap_site site = GPULAP_CALL_SITE(QueueSubmit2, SUBMIT);
    gpulap_profiler *profiler = gpulap_begin_call(call.device, &site);
    const VkResult result = call.device->next.QueueSubmit2(handle, count, infos ? infos : given, call.fence);
    gpulap_cpu_end(profiler);
    return end_call(&call, result, fence);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_bind_sparse(VkQueue handle, uint32_t count, const VkBindSparseInfo *given,
                                                       VkFence fence) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    struct call_scratch scratch = {.host = device->host};
    VkBindSparseInfo *infos =
        count ? gpulap_scratch_copy(&scratch, given, count * sizeof *given, count * sizeof *given) : NULL;
    for (uint32_t i = 0; infos && i < count; i++)
        gpulap_take_boundary(device, &scratch, &infos[i].pNext);
    struct tracked_queue *queue = gpulap_find_queue(device->queues, handle);
    for (uint32_t i = 0; queue && i < count; i++) /* a bind keeps no order with the queue's submissions */
        for (uint32_t j = 0; j < given[i].signalSemaphoreCount; j++)
            add_queue_signal(device, queue, 0, given[i].pSignalSemaphores[j], timeline_value(given[i].pNext, true, j),
                             NULL);
    static const gpulap_site site = GPULAP_CALL_SITE(QueueBindSparse, SUBMIT);
    gpulap_profiler *profiler = gpulap_begin_call(device, &site);
    const VkResult result = device->next.QueueBindSparse(handle, count, infos ? infos : given, fence);
    gpulap_cpu_end(profiler);
    for (uint32_t i = 0; i < count; i++)
        gpulap_frames_note_boundary(device->frames,
                                    gpulap_pnext_find(given[i].pNext, VK_STRUCTURE_TYPE_FRAME_BOUNDARY_EXT));
    gpulap_scratch_free(&scratch);
    return gpulap_watch_result(device->collector, result);
}

/* ---- Queue labels ---- */

/* A label that begins again while it is still open from before the last submit will never be ended. */
static void begin_queue_label(struct host *host, struct tracked_queue *queue, const char *name) {
    struct open_scopes *labels = &queue->labels;
    const size_t older = queue->submitted_labels, same = gpulap_find_open_label(labels, older, name);
    if (same < older || labels->scopes.count == MAX_QUEUE_LABELS) {
        gpulap_log_warning(
            host, GPULAP_ERROR_SCOPE_LEFT_OPEN,
            "the program does not end queue labels such as \"%.64s\", so each ends where the next begins",
            gpulap_name_at(labels, same < older ? same : 0));
        queue->submitted_labels = labels->scopes.count = same < older ? same : 0;
    }
    if (queue->dropped_labels || !gpulap_open_scopes_push(host, labels, KIND_LABEL, &gpulap_label_site, name, SIZE_MAX))
        queue->dropped_labels++;
}

static VKAPI_ATTR void VKAPI_CALL hook_begin_queue_label(VkQueue handle, const VkDebugUtilsLabelEXT *label) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    struct tracked_queue *queue = gpulap_find_queue(device->queues, handle);
    if (queue)
        begin_queue_label(device->host, queue, label->pLabelName ? label->pLabelName : "");
    if (device->next.QueueBeginDebugUtilsLabelEXT)
        device->next.QueueBeginDebugUtilsLabelEXT(handle, label);
}

static VKAPI_ATTR void VKAPI_CALL hook_end_queue_label(VkQueue handle) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    struct tracked_queue *queue = gpulap_find_queue(device->queues, handle);
    if (queue && queue->dropped_labels)
        queue->dropped_labels--;
    else if (queue && queue->labels.scopes.count && queue->submitted_labels == queue->labels.scopes.count--)
        queue->submitted_labels--;
    if (device->next.QueueEndDebugUtilsLabelEXT)
        device->next.QueueEndDebugUtilsLabelEXT(handle);
}

const struct hook gpulap_queue_hooks[] = {
    GPULAP_HOOK(QueueSubmit, hook_submit),
    GPULAP_HOOK(QueueSubmit2, hook_submit_2),
    GPULAP_HOOK(QueueBindSparse, hook_bind_sparse),
    GPULAP_HOOK(QueueBeginDebugUtilsLabelEXT, hook_begin_queue_label),
    GPULAP_HOOK(QueueEndDebugUtilsLabelEXT, hook_end_queue_label),
    {0},
};
