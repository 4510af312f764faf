/* Follows command pools and buffers. One that there is no memory to follow is left alone. */
#include "track/submit/pool_hooks.h"

#include "track/dispatch/call_scopes.h"
#include "track/dispatch/pnext.h"
#include "track/record/buffers.h"
#include "track/submit/collector.h"
#include "track/submit/unfollowed.h"

/* ---- Recordings ---- */

static void reset_buffer(const struct tracked_device *device, struct tracked_buffer *buffer) {
    gpulap_collect_buffer(device->collector, buffer);
    gpulap_buffer_reset(buffer);
}

static uint32_t inherited_view_mask(struct object_table *objects, const struct tracked_buffer *buffer,
                                    const VkCommandBufferInheritanceInfo *info) {
    if (info->renderPass) {
        const struct tracked_pass *pass =
            atomic_load(&objects->has_multiview) ? gpulap_find_pass(objects, buffer, info->renderPass)->pass : NULL;
        return gpulap_objects_view_mask(objects, pass, info->subpass);
    }
    const VkCommandBufferInheritanceRenderingInfo *rendering =
        gpulap_pnext_find(info->pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);
    return rendering ? rendering->viewMask : 0;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_begin_commands(VkCommandBuffer handle,
                                                          const VkCommandBufferBeginInfo *info) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    struct tracked_buffer *buffer = (struct tracked_buffer *)gpulap_find_buffer(device->buffers, handle);
    if (!buffer || !buffer->summary.is_known || buffer->summary.is_incomplete)
        gpulap_forget_unfollowed_secondaries(device, handle);
    if (buffer) {
        const bool continues = buffer->is_secondary && info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
        gpulap_collect_buffer(device->collector, buffer);
        gpulap_buffer_begin(buffer, info->flags,
                            continues ? inherited_view_mask(device->objects, buffer, info->pInheritanceInfo) : 0,
                            false);
        if (buffer->is_secondary && info->pInheritanceInfo && info->pInheritanceInfo->pipelineStatistics)
            buffer->program_queries = 1; /* its primary's */
    }
    gpulap_note_recording(true);
    const VkResult result = device->next.BeginCommandBuffer(handle, info);
    if (buffer && result != VK_SUCCESS)
        gpulap_buffer_reset(buffer);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_end_commands(VkCommandBuffer handle) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    struct tracked_buffer *buffer = gpulap_find_recording_buffer(device, handle);
    if (buffer) {
        gpulap_close_scopes(buffer);
        gpulap_buffer_end(buffer);
    }
    gpulap_note_recording(false);
    return device->next.EndCommandBuffer(handle);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_reset_commands(VkCommandBuffer handle, VkCommandBufferResetFlags flags) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    struct program_buffer *buffer = gpulap_find_buffer(device->buffers, handle);
    if (buffer)
        reset_buffer(device, &buffer->tracked);
    return device->next.ResetCommandBuffer(handle, flags);
}

/* ---- Buffers ---- */

static void forget_buffer(const struct tracked_device *device, struct program_buffer *buffer) {
    if (!buffer)
        return;
    struct tracked_pool *pool = buffer->pool;
    struct program_buffer *last = pool->buffers.items[--pool->buffers.count];
    pool->buffers.items[last->index_in_pool = buffer->index_in_pool] = last;
    gpulap_collect_buffer(device->collector, &buffer->tracked);
    gpulap_tracked_buffer_free(&buffer->tracked);
    if (atomic_load(&device->objects->has_buffer_names))
        gpulap_objects_forget(device->objects, OBJECT_COMMAND_BUFFER, (uintptr_t)buffer->tracked.handle);
    gpulap_handle_table_remove(&device->buffers->buffers, buffer);
}

static void follow_buffer(const struct tracked_device *device, struct tracked_pool *pool, VkCommandBuffer handle,
                          bool is_secondary) {
    struct buffer_table *table = device->buffers;
    forget_buffer(device, gpulap_find_buffer(table, handle)); /* one that was freed unseen may have had this handle */
    struct program_buffer *buffer = pool && gpulap_array_reserve(device->host, &pool->buffers, pool->buffers.count + 1)
                                        ? gpulap_handle_table_add(&table->buffers, (uintptr_t)handle)
                                        : NULL;
    if (!buffer) {
        if (pool)
            atomic_store(&table->context.has_lost_buffers, true);
        return;
    }
    gpulap_tracked_buffer_init(&buffer->tracked, &table->context, handle, pool->traits, is_secondary);
    buffer->pool = pool;
    buffer->index_in_pool = pool->buffers.count;
    pool->buffers.items[pool->buffers.count++] = buffer;
}

static struct tracked_pool *find_pool(const struct tracked_device *device, VkCommandPool handle) {
    return handle ? gpulap_handle_table_find(&device->buffers->pools, GPULAP_HANDLE_KEY(handle)) : NULL;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_allocate_commands(VkDevice handle, const VkCommandBufferAllocateInfo *info,
                                                             VkCommandBuffer *buffers) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    struct tracked_pool *pool = find_pool(device, info->commandPool);
    const VkResult result = device->next.AllocateCommandBuffers(handle, info, buffers);
    for (uint32_t i = 0; i < info->commandBufferCount && result == VK_SUCCESS; i++) {
        gpulap_dispatch_pass_key(handle, buffers[i]);
        follow_buffer(device, pool, buffers[i], info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    }
    return result;
}

static VKAPI_ATTR void VKAPI_CALL hook_free_commands(VkDevice handle, VkCommandPool pool, uint32_t count,
                                                     const VkCommandBuffer *buffers) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    for (uint32_t i = 0; i < count; i++)
        if (buffers[i])
            forget_buffer(device, gpulap_find_buffer(device->buffers, buffers[i]));
    device->next.FreeCommandBuffers(handle, pool, count, buffers);
}

/* ---- Pools ---- */

static void forget_pool(void *owner, void *state) {
    const struct tracked_device *device = owner;
    struct tracked_pool *pool = state;
    if (!pool)
        return;
    for (size_t left = pool->buffers.count; left; left--)
        forget_buffer(device, pool->buffers.items[left - 1]);
    gpulap_array_free(device->host, &pool->buffers);
    gpulap_handle_table_remove(&device->buffers->pools, pool);
}

void gpulap_forget_pools(struct tracked_device *device) {
    gpulap_handle_table_drain(&device->buffers->pools, forget_pool, device);
}

/* A pool may be of a family in which the device has no queue. Its buffers cannot run, and are not followed. */
static VKAPI_ATTR VkResult VKAPI_CALL hook_create_pool(VkDevice handle, const VkCommandPoolCreateInfo *info,
                                                       const VkAllocationCallbacks *allocator, VkCommandPool *made) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    const VkResult result = device->next.CreateCommandPool(handle, info, allocator, made);
    if (result != VK_SUCCESS)
        return result;
    struct tracked_queue *first = NULL;
    size_t count = 0;
    for (size_t i = device->queues->queues.count; i-- > 0;) {
        if (device->queues->queues.items[i].batches.family == info->queueFamilyIndex) {
            first = &device->queues->queues.items[i];
            count++;
        }
    }
    forget_pool(device, find_pool(device, *made));
    struct tracked_pool *pool = first && gpulap_name_queue(device->queues, first)
                                    ? gpulap_handle_table_add(&device->buffers->pools, GPULAP_HANDLE_KEY(*made))
                                    : NULL;
    if (pool)
        pool->traits = (struct pool_traits){.queue = first->batches.queue,
                                            .is_only_queue = count == 1,
                                            .is_untimed = device->spans_gpus ||
                                                          info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT};
    else if (first)
        atomic_store(&device->buffers->context.has_lost_buffers, true);
    return VK_SUCCESS;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_reset_pool(VkDevice handle, VkCommandPool reset,
                                                      VkCommandPoolResetFlags flags) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    const struct tracked_pool *pool = find_pool(device, reset);
    for (size_t i = 0; pool && i < pool->buffers.count; i++)
        reset_buffer(device, &pool->buffers.items[i]->tracked);
    return device->next.ResetCommandPool(handle, reset, flags);
}

static VKAPI_ATTR void VKAPI_CALL hook_destroy_pool(VkDevice handle, VkCommandPool destroyed,
                                                    const VkAllocationCallbacks *allocator) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    forget_pool(device, find_pool(device, destroyed));
    device->next.DestroyCommandPool(handle, destroyed, allocator);
}

const struct hook gpulap_buffer_hooks[] = {
    GPULAP_HOOK(CreateCommandPool, hook_create_pool),
    GPULAP_HOOK(ResetCommandPool, hook_reset_pool),
    GPULAP_HOOK(DestroyCommandPool, hook_destroy_pool),
    GPULAP_HOOK(AllocateCommandBuffers, hook_allocate_commands),
    GPULAP_HOOK(FreeCommandBuffers, hook_free_commands),
    GPULAP_HOOK(BeginCommandBuffer, hook_begin_commands),
    GPULAP_HOOK(EndCommandBuffer, hook_end_commands),
    GPULAP_HOOK(ResetCommandBuffer, hook_reset_commands),
    {0},
};
