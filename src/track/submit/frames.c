/* Begins, ends and retires frames. Each call that submits gets a fence of gpulap's own, which is only polled. */
#include "track/submit/frames.h"

#include <stdio.h>
#include <string.h>

/* A program that has a swapchain, and then never presents, must not fill the memory with one frame. */
#define MAX_FRAME_BATCHES 4096

#define MEMORY_BUDGET_PERIOD_NS 100000000
#define LAST_FENCE_TIMEOUT_NS 2000000000

struct tracked_frame {
    gpulap_frame_id id;
    uint64_t boundary_id; /* the program's number for it */
    bool has_boundary_id;
    bool is_ended;
    uint32_t batches, running_batches;
};

/* ---- Queues ---- */

static VkQueue get_queue(struct frame_tracker *frames, const VkDeviceQueueCreateInfo *family, uint32_t index) {
    const VkDeviceQueueInfo2 info = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2,
                                     .flags = family->flags,
                                     .queueFamilyIndex = family->queueFamilyIndex,
                                     .queueIndex = index};
    VkQueue handle;
    if (family->flags)
        frames->next->GetDeviceQueue2(frames->next->handle, &info, &handle);
    else
        frames->next->GetDeviceQueue(frames->next->handle, family->queueFamilyIndex, index, &handle);
    if (frames->next->set_loader_data)
        frames->next->set_loader_data(frames->next->handle, handle);
    return handle;
}

struct tracked_queue *gpulap_frames_find_queue(struct frame_tracker *frames, VkQueue handle) {
    struct tracked_queue *queue = frames->queues.items;
    while (queue->handle != handle)
        queue++;
    return queue;
}

gpulap_queue gpulap_frames_queue_id(struct frame_tracker *frames, struct tracked_queue *queue) {
    if (!queue->has_id) {
        char name[48];
        (void)snprintf(name, sizeof name, "family %u queue %u", queue->family, queue->index);
        gpulap_add_queue(frames->profiler, queue->index ? name : NULL, queue->family, &queue->id);
        queue->has_id = true;
    }
    return queue->id;
}

uint32_t gpulap_frames_find_family(struct frame_tracker *frames, uint32_t family, gpulap_queue *id) {
    uint32_t count = 0;
    gpulap_lock(&frames->lock);
    for (size_t i = 0; i < frames->queues.count; i++)
        if (frames->queues.items[i].family == family && !count++)
            *id = gpulap_frames_queue_id(frames, &frames->queues.items[i]);
    gpulap_unlock(&frames->lock);
    return count;
}

/* ---- Frames ---- */

static void retire_if_finished(struct frame_tracker *frames, struct tracked_frame *frame) {
    if (!frame->is_ended || frame->running_batches)
        return;
    gpulap_retire_frame(frames->profiler, frame->id);
    atomic_fetch_sub(&frames->activity->unfinished_frames, frame->batches != 0);
    gpulap_free(frames->host, frame);
}

static struct tracked_frame *begin_tracked_frame(struct frame_tracker *frames) {
    struct tracked_frame *frame = gpulap_allocate_zeroed(frames->host, sizeof *frame);
    if (frame) {
        frame->id = gpulap_begin_frame(frames->profiler);
        frames->open[frames->open_count++] = frame;
    }
    return frame;
}

static void sample_memory_budget(struct frame_tracker *frames) {
    const int64_t now_ns = gpulap_now_ns();
    if (frames->budget_ledger && now_ns >= frames->budget_due_ns) {
        frames->budget_due_ns = now_ns + MEMORY_BUDGET_PERIOD_NS;
        gpulap_sample_memory_budget(frames->budget_ledger);
    }
}

static void close_tracked_frame(struct frame_tracker *frames, uint32_t index) {
    struct tracked_frame *frame = frames->open[index];
    memmove(&frames->open[index], &frames->open[index + 1], (--frames->open_count - index) * sizeof frame);
    if (frame->batches)
        gpulap_end_frame(frames->profiler, frame->id);
    frame->is_ended = true;
    retire_if_finished(frames, frame);
}

/* The next frame begins at once, so that it covers the CPU's work on it too. A frame without work goes on. */
static void end_tracked_frame(struct frame_tracker *frames, uint32_t index) {
    if (index >= frames->open_count || !frames->open[index]->batches)
        return;
    sample_memory_budget(frames);
    close_tracked_frame(frames, index);
    if (!frames->open_count)
        begin_tracked_frame(frames);
}

/* The index of the open frame that has the boundary's number, or else of the newest if it may take any. */
static uint32_t find_open_frame(const struct frame_tracker *frames, const VkFrameBoundaryEXT *boundary) {
    for (uint32_t i = 0; boundary && i < frames->open_count; i++)
        if (frames->open[i]->has_boundary_id && frames->open[i]->boundary_id == boundary->frameID)
            return i;
    const uint32_t newest = frames->open_count - 1;
    return frames->open_count && !(boundary && frames->open[newest]->has_boundary_id) ? newest : UINT32_MAX;
}

static struct tracked_frame *choose_frame(struct frame_tracker *frames, const VkFrameBoundaryEXT *boundary) {
    const uint32_t index = find_open_frame(frames, boundary);
    if (index == UINT32_MAX && frames->open_count == MAX_OPEN_FRAMES)
        close_tracked_frame(frames, 0);
    struct tracked_frame *frame = index == UINT32_MAX ? begin_tracked_frame(frames) : frames->open[index];
    if (frame && boundary) {
        frame->boundary_id = boundary->frameID;
        frame->has_boundary_id = true;
    }
    return frame;
}

void gpulap_frames_note_boundary(struct frame_tracker *frames, const VkFrameBoundaryEXT *boundary) {
    if (!boundary || !(boundary->flags & VK_FRAME_BOUNDARY_FRAME_END_BIT_EXT))
        return;
    frames->frame_end = END_AT_BOUNDARY;
    atomic_store(&frames->activity->presents, true);
    end_tracked_frame(frames, find_open_frame(frames, boundary));
}

void gpulap_frames_note_present(struct frame_tracker *frames) {
    atomic_store(&frames->activity->presents, true);
    if (frames->frame_end != END_AT_BOUNDARY) {
        frames->frame_end = END_AT_PRESENT;
        end_tracked_frame(frames, 0);
    }
}

void gpulap_frames_note_submit(struct frame_tracker *frames) {
    for (uint32_t i = frames->open_count; i-- > 0;)
        if (frames->frame_end == END_AT_SUBMIT || frames->open[i]->batches >= MAX_FRAME_BATCHES)
            end_tracked_frame(frames, i);
}

/* ---- Batches ---- */

static struct tracked_batch *new_batch(struct frame_tracker *frames) {
    const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    struct tracked_batch *batch = gpulap_allocate_zeroed(frames->host, sizeof *batch);
    if (batch && frames->next->CreateFence(frames->next->handle, &info, NULL, &batch->fence) == VK_SUCCESS)
        return batch;
    gpulap_free(frames->host, batch);
    return NULL;
}

struct tracked_batch *gpulap_frames_begin_batch(struct frame_tracker *frames, struct tracked_queue *queue,
                                                const VkFrameBoundaryEXT *boundary) {
    if (!queue->idle)
        queue->idle = new_batch(frames);
    struct tracked_batch *batch = queue->idle;
    struct tracked_frame *frame = batch ? choose_frame(frames, boundary) : NULL;
    if (!frame)
        return NULL;
    queue->idle = batch->next;
    *batch = (struct tracked_batch){.frame = frame, .buffers = batch->buffers, .fence = batch->fence};
    frame->running_batches++;
    if (!frame->batches++)
        atomic_fetch_add(&frames->activity->unfinished_frames, 1);
    atomic_store(&frames->activity->is_used, true);
    return batch;
}

gpulap_frame_id gpulap_frames_id_of(const struct tracked_batch *batch) {
    return batch->frame->id;
}

void gpulap_frames_finish_batches(struct frame_tracker *frames, struct tracked_queue *queue,
                                  struct tracked_batch *batches) {
    while (batches) {
        struct tracked_batch *batch = batches;
        batches = batch->next;
        if (batch->is_fenced)
            frames->next->ResetFences(frames->next->handle, 1, &batch->fence);
        batch->frame->running_batches--;
        retire_if_finished(frames, batch->frame);
        batch->next = queue->idle;
        queue->idle = batch;
    }
}

/* A lost device has finished too, and the profiler finds that out for itself. */
static bool has_signalled(const struct frame_tracker *frames, VkFence fence) {
    const VkResult status = frames->next->GetFenceStatus(frames->next->handle, fence);
    return status == VK_SUCCESS || status == VK_ERROR_DEVICE_LOST;
}

void gpulap_frames_collect(struct frame_tracker *frames) {
    for (size_t i = 0; i < frames->queues.count; i++) {
        struct tracked_queue *queue = &frames->queues.items[i];
        struct tracked_batch *first = queue->running, *last = NULL;
        for (struct tracked_batch *batch = first; batch && (!batch->is_fenced || has_signalled(frames, batch->fence));
             batch = batch->next)
            last = batch->is_fenced ? batch : last;
        if (last) {
            queue->running = last->next;
            queue->last_running = last->next ? queue->last_running : NULL;
            last->next = NULL;
            gpulap_frames_finish_batches(frames, queue, first);
        }
    }
}

/* ---- Opening and closing ---- */

bool gpulap_frames_open(struct frame_tracker *frames, const VkDeviceCreateInfo *info) {
    gpulap_mutex_init(&frames->lock);
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        const VkDeviceQueueCreateInfo *family = &info->pQueueCreateInfos[i];
        for (uint32_t index = 0; index < family->queueCount; index++) {
            struct tracked_queue *queue = gpulap_array_push(frames->host, &frames->queues);
            if (!queue)
                return false;
            *queue = (struct tracked_queue){.handle = get_queue(frames, family, index),
                                            .family = family->queueFamilyIndex,
                                            .index = index,
                                            .has_id = queue == frames->queues.items};
        }
    }
    if (frames->profiler)
        begin_tracked_frame(frames);
    return true;
}

void gpulap_frames_flush(struct frame_tracker *frames) {
    if (!gpulap_try_lock(&frames->lock))
        return;
    gpulap_frames_collect(frames);
    while (frames->open_count)
        close_tracked_frame(frames, 0);
    gpulap_unlock(&frames->lock);
}

static void close_tracked_queue(struct frame_tracker *frames, struct tracked_queue *queue) {
    /* The program has waited for its own work, but gpulap's fence can be a moment behind that. */
    if (queue->running)
        frames->next->WaitForFences(frames->next->handle, 1, &queue->last_running->fence, VK_TRUE,
                                    LAST_FENCE_TIMEOUT_NS);
    gpulap_frames_finish_batches(frames, queue, queue->running);
    for (struct tracked_batch *batch = queue->idle, *next; batch; batch = next) {
        next = batch->next;
        frames->next->DestroyFence(frames->next->handle, batch->fence, NULL);
        gpulap_array_free(frames->host, &batch->buffers);
        gpulap_free(frames->host, batch);
    }
    frames->next->DestroyCommandPool(frames->next->handle, queue->pool, NULL);
    gpulap_open_scopes_free(frames->host, &queue->queue_labels);
    gpulap_open_scopes_free(frames->host, &queue->buffer_labels);
}

void gpulap_frames_close(struct frame_tracker *frames) {
    for (size_t i = 0; i < frames->queues.count; i++)
        close_tracked_queue(frames, &frames->queues.items[i]);
    while (frames->open_count)
        close_tracked_frame(frames, 0);
    gpulap_array_free(frames->host, &frames->queues);
    gpulap_mutex_destroy(&frames->lock);
}
