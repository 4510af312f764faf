/* Keeps the pending batches of each queue, and the signals that will show them to have finished. */
#include "track/submit/queues.h"

#include <stdio.h>

/* For this long gpulap leaves it to the program to find out that a batch has finished. */
#define OWN_POLL_DELAY_NS 100000000

/* At the end the program has waited for its own work, but gpulap's fence can be a moment behind that. */
#define CLOSE_TIMEOUT_NS 2000000000

#define MAX_IDLE_BATCHES 256
#define MAX_UNFINISHED_BATCHES 1024

/* ---- Queues ---- */

static VkQueue get_queue(const struct next_device *next, const VkDeviceQueueCreateInfo *family, uint32_t index) {
    const VkDeviceQueueInfo2 info = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2,
                                     .flags = family->flags,
                                     .queueFamilyIndex = family->queueFamilyIndex,
                                     .queueIndex = index};
    VkQueue handle;
    if (family->flags)
        next->GetDeviceQueue2(next->handle, &info, &handle);
    else
        next->GetDeviceQueue(next->handle, family->queueFamilyIndex, index, &handle);
    if (next->set_loader_data)
        next->set_loader_data(next->handle, handle);
    return handle;
}

void gpulap_queues_open(struct queue_table *table, const VkDeviceCreateInfo *info,
                        struct recording_context *recording) {
    gpulap_mutex_init(&table->lock);
    size_t count = 0;
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++)
        count += info->pQueueCreateInfos[i].queueCount;
    if (!recording || !gpulap_array_reserve(table->host, &table->queues, count))
        return;
    for (const VkDeviceQueueCreateInfo *family = info->pQueueCreateInfos; table->queues.count < count; family++) {
        for (uint32_t index = 0; index < family->queueCount; index++) {
            struct tracked_queue *queue = &table->queues.items[table->queues.count++];
            *queue =
                (struct tracked_queue){.handle = get_queue(table->next, family, index),
                                       .index = index,
                                       .has_id = queue == table->queues.items,
                                       .batches = {recording, table->allocator, .family = family->queueFamilyIndex}};
        }
    }
}

static void free_batches(struct tracked_batch *batch) {
    for (struct tracked_batch *next; batch; batch = next) {
        next = batch->next;
        gpulap_batch_free(batch, &batch->queue->batches);
    }
}

static void close_tracked_queue(struct queue_table *table, struct tracked_queue *queue) {
    const struct next_device *next = table->next;
    for (; queue->fences_signalled < queue->fences_taken; queue->fences_signalled++)
        next->WaitForFences(next->handle, 1, &queue->own_fences[queue->fences_signalled % MAX_OWN_FENCES].handle,
                            VK_TRUE, CLOSE_TIMEOUT_NS);
    for (size_t i = 0; i < MAX_OWN_FENCES && queue->own_fences[i].handle; i++)
        next->DestroyFence(next->handle, queue->own_fences[i].handle, table->allocator);
    free_batches(queue->idle);
    free_batches(queue->unfinished);
    if (queue->batches.pool)
        next->DestroyCommandPool(next->handle, queue->batches.pool, table->allocator);
    gpulap_array_free(table->host, &queue->found);
    gpulap_array_free(table->host, &queue->infos);
    gpulap_array_free(table->host, &queue->waits);
    gpulap_open_scopes_free(table->host, &queue->labels);
    gpulap_open_scopes_free(table->host, &queue->carried.open);
}

void gpulap_queues_close(struct queue_table *table) {
    for (size_t i = 0; i < table->queues.count; i++)
        close_tracked_queue(table, &table->queues.items[i]);
    gpulap_array_free(table->host, &table->queues);
    gpulap_map_free(table->host, &table->signals[0]);
    gpulap_map_free(table->host, &table->signals[1]);
    gpulap_mutex_destroy(&table->lock);
}

struct tracked_queue *gpulap_find_queue(const struct queue_table *table, VkQueue handle) {
    for (size_t i = 0; i < table->queues.count; i++)
        if (table->queues.items[i].handle == handle)
            return &table->queues.items[i];
    return NULL;
}

bool gpulap_name_queue(struct queue_table *table, struct tracked_queue *queue) {
    if (atomic_load_explicit(&queue->has_id, memory_order_acquire))
        return true;
    char name[48];
    struct batch_context *context = &queue->batches;
    (void)snprintf(name, sizeof name, "family %u queue %u", context->family, queue->index);
    gpulap_lock(&table->lock);
    if (!atomic_load(&queue->has_id) &&
        gpulap_device_add_queue(context->recording->device, queue->index ? name : NULL, context->family,
                                "a queue's family", &context->queue) == GPULAP_OK)
        atomic_store(&queue->has_id, true);
    gpulap_unlock(&table->lock);
    return atomic_load(&queue->has_id);
}

/* ---- Signals ---- */

static void link_signal(struct queue_table *table, struct batch_signal *signal) {
    struct map_entry *entry = gpulap_map_insert(table->host, &table->signals[signal->is_fence], signal->handle);
    if (!entry)
        return;
    if (!entry->pointer)
        entry->pointer = signal->previous = signal;
    struct batch_signal *oldest = entry->pointer;
    signal->next = oldest;
    signal->previous = oldest->previous;
    signal->previous->next = oldest->previous = signal;
}

static void unlink_signal(struct queue_table *table, struct batch_signal *signal) {
    if (!signal->next)
        return;
    struct map *map = &table->signals[signal->is_fence];
    struct map_entry *entry = gpulap_map_find(map, signal->handle);
    signal->previous->next = signal->next;
    signal->next->previous = signal->previous;
    if (signal->next == signal)
        gpulap_map_remove(map, entry);
    else if (entry->pointer == signal)
        entry->pointer = signal->next;
    signal->next = NULL;
}

static void unlink_signals(struct queue_table *table, struct tracked_batch *batch) {
    for (size_t i = 0; i < batch->signals.count; i++)
        unlink_signal(table, &batch->signals.items[i]);
}

/* ---- Submitting ---- */

struct tracked_batch *gpulap_take_batch(struct queue_table *table, struct tracked_queue *queue) {
    struct tracked_batch *taken[2] = {0};
    gpulap_lock(&table->lock);
    /* Only the thread that has the queue may free its buffers, so this is where a surplus shrinks. */
    for (size_t i = 0; queue->idle && i < (queue->idle_count > MAX_IDLE_BATCHES ? 2 : 1); i++, queue->idle_count--) {
        taken[i] = queue->idle;
        queue->idle = taken[i]->next;
        taken[i]->next = NULL;
    }
    gpulap_unlock(&table->lock);
    free_batches(taken[1]);
    struct tracked_batch *batch = taken[0] ? taken[0] : gpulap_allocate_zeroed(table->host, sizeof *batch);
    if (batch) {
        batch->queue = queue;
        gpulap_batch_clear(batch);
    }
    return batch;
}

void gpulap_put_batches(struct queue_table *table, struct tracked_batch *batch) {
    gpulap_lock(&table->lock);
    for (struct tracked_batch *next; batch; batch = next) {
        struct tracked_queue *queue = batch->queue;
        const bool is_kept = batch->is_unfinished && queue->unfinished_count < MAX_UNFINISHED_BATCHES;
        struct tracked_batch **list = is_kept ? &queue->unfinished : &queue->idle;
        ++*(is_kept ? &queue->unfinished_count : &queue->idle_count);
        next = batch->next;
        batch->next = *list;
        *list = batch;
    }
    gpulap_unlock(&table->lock);
}

static VkFence take_own_fence(struct queue_table *table, struct tracked_queue *queue) {
    struct own_fence *own = &queue->own_fences[queue->fences_taken % MAX_OWN_FENCES];
    const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence handle = own->handle;
    if (queue->fences_taken - queue->fences_signalled == MAX_OWN_FENCES ||
        (handle ? table->next->ResetFences(table->next->handle, 1, &handle)
                : table->next->CreateFence(table->next->handle, &info, table->allocator, &handle)) != VK_SUCCESS)
        return VK_NULL_HANDLE;
    *own = (struct own_fence){handle, queue->submitted_number, INT64_MAX};
    queue->fences_taken++;
    atomic_fetch_add(&table->own_fence_count, 1);
    return handle;
}

VkFence gpulap_add_pending(struct queue_table *table, struct tracked_batch *batch, VkFence fence) {
    struct tracked_queue *queue = batch->queue;
    const int64_t now_ns = batch->submit_ns;
    gpulap_lock(&table->lock);
    *(queue->pending ? &queue->last_pending->next : &queue->pending) = batch;
    for (; batch; batch = batch->next) {
        queue->last_pending = batch;
        batch->number = ++queue->submitted_number;
        for (size_t i = 0; i < batch->signals.count; i++)
            link_signal(table, &batch->signals.items[i]);
    }
    if (!fence && (!queue->seen_ns || now_ns - queue->seen_ns > OWN_POLL_DELAY_NS))
        fence = take_own_fence(table, queue);
    gpulap_unlock(&table->lock);
    return fence;
}

void gpulap_confirm_own_fence(struct queue_table *table, struct tracked_queue *queue, int64_t now_ns) {
    gpulap_lock(&table->lock);
    queue->own_fences[(queue->fences_taken - 1) % MAX_OWN_FENCES].submit_ns = now_ns;
    gpulap_unlock(&table->lock);
}

void gpulap_cancel_pending(struct queue_table *table, struct tracked_batch *batches, bool has_own_fence) {
    struct tracked_queue *queue = batches->queue;
    gpulap_lock(&table->lock);
    struct tracked_batch **link = &queue->pending;
    for (queue->last_pending = NULL; *link != batches; link = &(*link)->next)
        queue->last_pending = *link;
    *link = NULL;
    for (; batches; batches = batches->next)
        unlink_signals(table, batches);
    queue->fences_taken -= has_own_fence;
    atomic_fetch_sub(&table->own_fence_count, has_own_fence);
    gpulap_unlock(&table->lock);
}

/* ---- Finishing ---- */

/* A signal comes after all earlier work on its queue. */
static void finish_up_to(struct queue_table *table, struct tracked_queue *queue, uint64_t number) {
    if (number <= queue->finished_number)
        return;
    queue->finished_number = number;
    atomic_store(&table->has_finished, true);
}

void gpulap_note_signal(struct queue_table *table, uint64_t handle, bool is_fence, uint64_t value) {
    gpulap_lock(&table->lock);
    for (const struct map_entry *entry; (entry = gpulap_map_find(&table->signals[is_fence], handle));) {
        struct batch_signal *oldest = entry->pointer;
        if (oldest->value > value)
            break;
        finish_up_to(table, oldest->batch->queue, oldest->batch->number);
        oldest->batch->queue->seen_ns = gpulap_now_ns();
        unlink_signal(table, oldest);
    }
    gpulap_unlock(&table->lock);
}

void gpulap_note_idle(struct queue_table *table, const struct tracked_queue *idle) {
    gpulap_lock(&table->lock);
    for (size_t i = 0; i < table->queues.count; i++) {
        struct tracked_queue *queue = &table->queues.items[i];
        if (idle && queue != idle)
            continue;
        finish_up_to(table, queue, queue->submitted_number);
        queue->seen_ns = idle ? gpulap_now_ns() : queue->seen_ns;
    }
    gpulap_unlock(&table->lock);
}

void gpulap_note_buffer_finished(struct queue_table *table, const struct tracked_buffer *buffer) {
    const bool has_one_run = !buffer->summary.is_simultaneous;
    gpulap_lock(&table->lock);
    for (size_t i = 0; i < table->queues.count; i++) {
        struct tracked_queue *queue = &table->queues.items[i];
        if (has_one_run && queue != atomic_load_explicit(&buffer->runs.last_queue, memory_order_relaxed))
            continue;
        for (const struct tracked_batch *batch = queue->pending; batch; batch = batch->next) {
            if (!gpulap_batch_has_buffer(batch, buffer))
                continue;
            finish_up_to(table, queue, batch->number);
            if (has_one_run)
                break;
        }
    }
    gpulap_unlock(&table->lock);
}

void gpulap_note_arrivals(struct queue_table *table) {
    gpulap_lock(&table->lock);
    for (size_t i = 0; i < table->queues.count; i++)
        for (const struct tracked_batch *batch = table->queues.items[i].pending; batch; batch = batch->next)
            if (batch->number > batch->queue->finished_number && gpulap_batch_has_arrived(batch))
                finish_up_to(table, batch->queue, batch->number);
    gpulap_unlock(&table->lock);
}

/* A lost device has finished too, and the profiler finds that out for itself. */
static bool has_signalled(const struct next_device *next, VkFence fence) {
    const VkResult status = next->GetFenceStatus(next->handle, fence);
    return status == VK_SUCCESS || status == VK_ERROR_DEVICE_LOST;
}

void gpulap_poll_own_fences(struct queue_table *table, int64_t now_ns) {
    if (!atomic_load_explicit(&table->own_fence_count, memory_order_relaxed))
        return;
    gpulap_lock(&table->lock);
    for (size_t i = 0; i < table->queues.count; i++) {
        struct tracked_queue *queue = &table->queues.items[i];
        for (; queue->fences_signalled < queue->fences_taken; queue->fences_signalled++) {
            const struct own_fence *own = &queue->own_fences[queue->fences_signalled % MAX_OWN_FENCES];
            if (own->submit_ns > now_ns - OWN_POLL_DELAY_NS || !has_signalled(table->next, own->handle))
                break;
            finish_up_to(table, queue, own->batch_number);
            atomic_fetch_sub(&table->own_fence_count, 1);
        }
    }
    gpulap_unlock(&table->lock);
}

struct tracked_batch *gpulap_take_finished_batches(struct queue_table *table) {
    struct tracked_batch *finished = NULL, **end = &finished;
    gpulap_lock(&table->lock);
    atomic_store(&table->has_finished, false);
    /* The oldest first, so that frames on several queues retire in order and few are partly collected. */
    for (;;) {
        struct tracked_queue *oldest = NULL;
        for (size_t i = 0; i < table->queues.count; i++) {
            struct tracked_queue *queue = &table->queues.items[i];
            if (queue->pending && queue->pending->number <= queue->finished_number &&
                (!oldest || queue->pending->submit_ns < oldest->pending->submit_ns))
                oldest = queue;
        }
        if (!oldest)
            break;
        *end = oldest->pending;
        oldest->pending = (*end)->next;
        unlink_signals(table, *end);
        end = &(*end)->next;
    }
    *end = NULL;
    gpulap_unlock(&table->lock);
    return finished;
}
