/* Begins, ends and retires frames. Each call that submits gets a fence of the layer's own, which is only polled. */
#include "layer/timeline.h"

#include "layer/device.h"

/* A program that has a swapchain, and then never presents, must not fill the memory with one frame. */
#define MAX_FRAME_BATCHES 4096

#define BUDGET_PERIOD_NS 100000000
#define CLOSE_PATIENCE_NS 2000000000

struct frame {
    gpulap_frame_id id;
    uint64_t boundary_id; /* the program's number for it */
    bool has_boundary_id;
    bool is_ended;
    uint32_t batches, running_batches;
};

/* ---- Queues ---- */

static VkQueue get_queue(struct device *device, const VkDeviceQueueCreateInfo *family, uint32_t index) {
    const VkDeviceQueueInfo2 info = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2,
                                     .flags = family->flags,
                                     .queueFamilyIndex = family->queueFamilyIndex,
                                     .queueIndex = index};
    VkQueue handle;
    if (family->flags)
        device->next.GetDeviceQueue2(device->handle, &info, &handle);
    else
        device->next.GetDeviceQueue(device->handle, family->queueFamilyIndex, index, &handle);
    device->set_loader_data(device->handle, handle);
    return handle;
}

bool timeline_open(struct device *device, const VkDeviceCreateInfo *info) {
    struct timeline *timeline = &device->timeline;
    gpulap_mutex_init(&timeline->lock);
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        const VkDeviceQueueCreateInfo *family = &info->pQueueCreateInfos[i];
        for (uint32_t index = 0; index < family->queueCount; index++) {
            struct queue *queue = gpulap_array_push(&layer_host, &timeline->queues);
            if (!queue)
                return false;
            *queue = (struct queue){.handle = get_queue(device, family, index),
                                    .family = family->queueFamilyIndex,
                                    .index = index,
                                    .has_id = queue == timeline->queues.items};
        }
    }
    return true;
}

struct queue *timeline_find_queue(struct timeline *timeline, VkQueue handle) {
    struct queue *queue = timeline->queues.items;
    while (queue->handle != handle)
        queue++;
    return queue;
}

uint32_t timeline_count_queues(const struct timeline *timeline, uint32_t family) {
    uint32_t count = 0;
    for (size_t i = 0; i < timeline->queues.count; i++)
        count += timeline->queues.items[i].family == family;
    return count;
}

gpulap_queue timeline_queue_id(struct device *device, struct queue *queue) {
    if (!queue->has_id) {
        char name[48];
        (void)snprintf(name, sizeof name, "family %u queue %u", queue->family, queue->index);
        gpulap_add_queue(device->profiler, queue->index ? name : NULL, queue->family, &queue->id);
        queue->has_id = true;
    }
    return queue->id;
}

/* A pool may be of a family in which the device has no queue. Its buffers cannot run, so any queue will do. */
gpulap_queue timeline_queue_of_family(struct device *device, uint32_t family) {
    struct timeline *timeline = &device->timeline;
    size_t index = 0;
    while (index < timeline->queues.count && timeline->queues.items[index].family != family)
        index++;
    gpulap_lock(&timeline->lock);
    const gpulap_queue id =
        index < timeline->queues.count ? timeline_queue_id(device, &timeline->queues.items[index]) : 0;
    gpulap_unlock(&timeline->lock);
    return id;
}

/* ---- Frames ---- */

static void retire_if_finished(struct device *device, struct frame *frame) {
    if (!frame->is_ended || frame->running_batches)
        return;
    gpulap_retire_frame(device->profiler, frame->id);
    atomic_fetch_sub(&device->capture.unfinished_frames, frame->batches != 0);
    gpulap_free(&layer_host, frame);
}

static struct frame *begin_frame(struct device *device) {
    struct frame *frame = gpulap_allocate_zeroed(&layer_host, sizeof *frame);
    if (frame) {
        frame->id = gpulap_begin_frame(device->profiler);
        device->timeline.open[device->timeline.open_count++] = frame;
    }
    return frame;
}

static void sample_memory_budget(struct device *device) {
    const int64_t now_ns = gpulap_now_ns();
    if (device->instance->has_properties_2 && now_ns >= device->timeline.budget_due_ns) {
        device->timeline.budget_due_ns = now_ns + BUDGET_PERIOD_NS;
        gpulap_sample_memory_budget(device->ledger);
    }
}

static void close_frame(struct device *device, uint32_t index) {
    struct timeline *timeline = &device->timeline;
    struct frame *frame = timeline->open[index];
    memmove(&timeline->open[index], &timeline->open[index + 1], (--timeline->open_count - index) * sizeof frame);
    if (frame->batches)
        gpulap_end_frame(device->profiler, frame->id);
    frame->is_ended = true;
    retire_if_finished(device, frame);
}

/* The next frame begins at once, so that it covers the CPU's work on it too. A frame without work goes on. */
static void end_frame(struct device *device, uint32_t index) {
    if (index >= device->timeline.open_count || !device->timeline.open[index]->batches)
        return;
    sample_memory_budget(device);
    close_frame(device, index);
    if (!device->timeline.open_count)
        begin_frame(device);
}

/* The index of the open frame that has the boundary's number, or else of the newest if it may take any. */
static uint32_t find_open_frame(const struct timeline *timeline, const VkFrameBoundaryEXT *boundary) {
    for (uint32_t i = 0; boundary && i < timeline->open_count; i++)
        if (timeline->open[i]->has_boundary_id && timeline->open[i]->boundary_id == boundary->frameID)
            return i;
    const uint32_t newest = timeline->open_count - 1;
    return timeline->open_count && !(boundary && timeline->open[newest]->has_boundary_id) ? newest : UINT32_MAX;
}

static struct frame *choose_frame(struct device *device, const VkFrameBoundaryEXT *boundary) {
    struct timeline *timeline = &device->timeline;
    const uint32_t index = find_open_frame(timeline, boundary);
    if (index == UINT32_MAX && timeline->open_count == MAX_OPEN_FRAMES)
        close_frame(device, 0);
    struct frame *frame = index == UINT32_MAX ? begin_frame(device) : timeline->open[index];
    if (frame && boundary) {
        frame->boundary_id = boundary->frameID;
        frame->has_boundary_id = true;
    }
    return frame;
}

void timeline_start(struct device *device) {
    begin_frame(device);
}

void timeline_note_boundary(struct device *device, const VkFrameBoundaryEXT *boundary) {
    struct timeline *timeline = &device->timeline;
    if (!boundary || !(boundary->flags & VK_FRAME_BOUNDARY_FRAME_END_BIT_EXT))
        return;
    timeline->frame_end = END_AT_BOUNDARY;
    atomic_store(&device->capture.presents, true);
    end_frame(device, find_open_frame(timeline, boundary));
}

void timeline_note_present(struct device *device) {
    struct timeline *timeline = &device->timeline;
    atomic_store(&device->capture.presents, true);
    if (timeline->frame_end != END_AT_BOUNDARY) {
        timeline->frame_end = END_AT_PRESENT;
        end_frame(device, 0);
    }
}

void timeline_note_submit(struct device *device) {
    struct timeline *timeline = &device->timeline;
    for (uint32_t i = timeline->open_count; i-- > 0;)
        if (timeline->frame_end == END_AT_SUBMIT || timeline->open[i]->batches >= MAX_FRAME_BATCHES)
            end_frame(device, i);
}

/* ---- Batches ---- */

static struct batch *new_batch(struct device *device) {
    const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    struct batch *batch = gpulap_allocate_zeroed(&layer_host, sizeof *batch);
    if (batch && device->next.CreateFence(device->handle, &info, NULL, &batch->fence) == VK_SUCCESS)
        return batch;
    gpulap_free(&layer_host, batch);
    return NULL;
}

struct batch *timeline_begin_batch(struct device *device, struct queue *queue, const VkFrameBoundaryEXT *boundary) {
    if (!queue->idle)
        queue->idle = new_batch(device);
    struct batch *batch = queue->idle;
    struct frame *frame = batch ? choose_frame(device, boundary) : NULL;
    if (!frame)
        return NULL;
    queue->idle = batch->next;
    *batch = (struct batch){.frame = frame, .buffers = batch->buffers, .fence = batch->fence};
    frame->running_batches++;
    if (!frame->batches++)
        atomic_fetch_add(&device->capture.unfinished_frames, 1);
    atomic_store(&device->capture.is_wanted, true);
    return batch;
}

gpulap_frame_id timeline_frame_id(const struct batch *batch) {
    return batch->frame->id;
}

void timeline_finish_batches(struct device *device, struct queue *queue, struct batch *batches) {
    while (batches) {
        struct batch *batch = batches;
        batches = batch->next;
        if (batch->is_fenced)
            device->next.ResetFences(device->handle, 1, &batch->fence);
        batch->frame->running_batches--;
        retire_if_finished(device, batch->frame);
        batch->next = queue->idle;
        queue->idle = batch;
    }
}

/* A lost device has finished too, and the profiler finds that out for itself. */
static bool has_signalled(const struct device *device, VkFence fence) {
    const VkResult status = device->next.GetFenceStatus(device->handle, fence);
    return status == VK_SUCCESS || status == VK_ERROR_DEVICE_LOST;
}

void timeline_collect(struct device *device) {
    for (size_t i = 0; i < device->timeline.queues.count; i++) {
        struct queue *queue = &device->timeline.queues.items[i];
        struct batch *first = queue->running, *last = NULL;
        for (struct batch *batch = first; batch && (!batch->is_fenced || has_signalled(device, batch->fence));
             batch = batch->next)
            last = batch->is_fenced ? batch : last;
        if (last) {
            queue->running = last->next;
            queue->last_running = last->next ? queue->last_running : NULL;
            last->next = NULL;
            timeline_finish_batches(device, queue, first);
        }
    }
}

/* ---- The end ---- */

void timeline_settle(struct device *device) {
    if (!gpulap_try_lock(&device->timeline.lock))
        return;
    timeline_collect(device);
    while (device->timeline.open_count)
        close_frame(device, 0);
    gpulap_unlock(&device->timeline.lock);
}

static void close_queue(struct device *device, struct queue *queue) {
    /* The program has waited for its own work, but the layer's fence can be a moment behind that. */
    if (queue->running)
        device->next.WaitForFences(device->handle, 1, &queue->last_running->fence, VK_TRUE, CLOSE_PATIENCE_NS);
    timeline_finish_batches(device, queue, queue->running);
    for (struct batch *batch = queue->idle, *next; batch; batch = next) {
        next = batch->next;
        device->next.DestroyFence(device->handle, batch->fence, NULL);
        gpulap_array_free(&layer_host, &batch->buffers);
        gpulap_free(&layer_host, batch);
    }
    device->next.DestroyCommandPool(device->handle, queue->pool, NULL);
    stack_free(&queue->queue_labels);
    stack_free(&queue->buffer_labels);
}

void timeline_close(struct device *device) {
    struct timeline *timeline = &device->timeline;
    for (size_t i = 0; i < timeline->queues.count; i++)
        close_queue(device, &timeline->queues.items[i]);
    while (timeline->open_count)
        close_frame(device, 0);
    gpulap_array_free(&layer_host, &timeline->queues);
    gpulap_mutex_destroy(&timeline->lock);
}
