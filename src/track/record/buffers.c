/* Follows command buffers from allocation, through each recording and reset, to their end. */
#include "track/record/buffers.h"

#include "track/dispatch/pnext.h"

#include <string.h>

/* After this many recordings that were each executed once, the next is taken to be too, so a budget can sample it. */
#define TRUSTED_SINGLE_USE_STREAK 3

struct tracked_pool {
    struct pool_traits traits;
    GPULAP_ARRAY(struct tracked_buffer *) buffers;
};

/* ---- Finding ---- */

static _Atomic uint64_t freed_buffers; /* in the whole process: a handle may then come to mean another buffer */

static GPULAP_THREAD_LOCAL struct {
    VkCommandBuffer handle;
    struct tracked_buffer *buffer;
    uint64_t freed_buffers;
} last_found;

static struct buffer_table *buffers_of(const void *handle) {
    return ((const struct tracked_device *)gpulap_dispatch_find(handle))->buffers;
}

static void *find_locked(struct buffer_table *table, const struct map *map, uint64_t key) {
    gpulap_lock(&table->lock);
    const struct map_entry *entry = key ? gpulap_map_find(map, key) : NULL;
    void *found = entry ? entry->pointer : NULL;
    gpulap_unlock(&table->lock);
    return found;
}

/* Returns the key's new, zeroed state, or null. */
static void *add_locked(struct buffer_table *table, struct map *map, uint64_t key, size_t size_bytes) {
    void *state = gpulap_allocate_zeroed(table->context.host, size_bytes);
    gpulap_lock(&table->lock);
    struct map_entry *entry = state ? gpulap_map_insert(table->context.host, map, key) : NULL;
    if (entry)
        entry->pointer = state;
    gpulap_unlock(&table->lock);
    if (!entry)
        gpulap_free(table->context.host, state);
    return entry ? state : NULL;
}

static void remove_locked(struct buffer_table *table, struct map *map, uint64_t key) {
    gpulap_lock(&table->lock);
    gpulap_map_remove(map, gpulap_map_find(map, key));
    gpulap_unlock(&table->lock);
}

struct tracked_buffer *gpulap_find_buffer(VkCommandBuffer handle) {
    const uint64_t freed = atomic_load_explicit(&freed_buffers, memory_order_relaxed);
    if (GPULAP_UNLIKELY(last_found.handle != handle || last_found.freed_buffers != freed)) {
        struct buffer_table *table = buffers_of(handle);
        last_found.buffer = find_locked(table, &table->buffers, (uintptr_t)handle);
        last_found.handle = handle;
        last_found.freed_buffers = freed;
    }
    return last_found.buffer;
}

/* ---- Recordings ---- */

static void forget_recording(struct tracked_buffer *buffer) {
    const uint32_t executions = atomic_load(&buffer->executions);
    if (executions)
        buffer->single_use_streak =
            executions == 1 ? GPULAP_MIN(buffer->single_use_streak + 1, TRUSTED_SINGLE_USE_STREAK) : 0;
    atomic_store_explicit(&buffer->executions, 0, memory_order_relaxed);
    gpulap_recording_reset(&buffer->recording);
}

static uint32_t inherited_view_mask(struct object_table *objects, const VkCommandBufferInheritanceInfo *info) {
    if (info->renderPass)
        return gpulap_objects_get_pass(objects, info->renderPass)->view_masks[info->subpass];
    const VkCommandBufferInheritanceRenderingInfo *rendering =
        gpulap_pnext_find(info->pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);
    return rendering ? rendering->viewMask : 0;
}

static void choose_options(struct tracked_buffer *buffer, const VkCommandBufferBeginInfo *info) {
    const struct pool_traits *pool = &buffer->pool->traits;
    gpulap_commands_options *options = &buffer->recording.options;
    options->queue = pool->queue;
    options->usage = info->flags;
    options->flags = GPULAP_COMMANDS_INTERIOR; /* the submit wrapper gives the frame its total */
    if (buffer->is_secondary)
        options->flags |= GPULAP_COMMANDS_SECONDARY;
    else /* Vulkan ignores this in a primary */
        options->usage &= ~(VkFlags)VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    if (pool->is_untimed)
        options->flags |= GPULAP_COMMANDS_UNTIMED;
    /* A secondary that is submitted once can still be executed twice in that submit. */
    if (options->usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT && !buffer->is_secondary)
        options->usage &= ~(VkFlags)VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    if (options->usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT && pool->is_only_queue)
        options->flags |= GPULAP_COMMANDS_ONE_QUEUE;
    if (buffer->single_use_streak == TRUSTED_SINGLE_USE_STREAK)
        options->usage |= VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
    if (options->usage & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT) {
        options->view_mask = inherited_view_mask(buffer->objects, info->pInheritanceInfo);
        buffer->recording.has_work = true;
    }
    buffer->recording.pass = gpulap_pass_initial(options->usage, options->view_mask, false);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_begin_commands(VkCommandBuffer handle,
                                                          const VkCommandBufferBeginInfo *info) {
    struct tracked_buffer *buffer = gpulap_find_buffer(handle);
    forget_recording(buffer);
    choose_options(buffer, info);
    return buffer->next->BeginCommandBuffer(handle, info);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_end_commands(VkCommandBuffer handle) {
    struct tracked_buffer *buffer = gpulap_find_buffer(handle);
    gpulap_recording_finish(&buffer->recording);
    return buffer->next->EndCommandBuffer(handle);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_reset_commands(VkCommandBuffer handle, VkCommandBufferResetFlags flags) {
    struct tracked_buffer *buffer = gpulap_find_buffer(handle);
    forget_recording(buffer);
    return buffer->next->ResetCommandBuffer(handle, flags);
}

/* ---- Buffers ---- */

static bool track_commands(struct buffer_table *table, struct tracked_pool *pool, VkCommandBuffer handle,
                           VkCommandBufferLevel level) {
    if (!gpulap_array_reserve(table->context.host, &pool->buffers, pool->buffers.count + 1))
        return false;
    struct tracked_buffer *buffer = add_locked(table, &table->buffers, (uintptr_t)handle, sizeof *buffer);
    if (!buffer)
        return false;
    *buffer = (struct tracked_buffer){.recording = {.context = &table->context, .handle = handle},
                                      .next = table->next,
                                      .objects = table->objects,
                                      .pool = pool,
                                      .index_in_pool = pool->buffers.count,
                                      .is_secondary = level == VK_COMMAND_BUFFER_LEVEL_SECONDARY};
    pool->buffers.items[pool->buffers.count++] = buffer;
    return true;
}

static void forget_commands(struct buffer_table *table, struct tracked_buffer *buffer) {
    struct tracked_pool *pool = buffer->pool;
    forget_recording(buffer);
    gpulap_objects_forget(table->objects, OBJECT_COMMAND_BUFFER, (uintptr_t)buffer->recording.handle);
    remove_locked(table, &table->buffers, (uintptr_t)buffer->recording.handle);
    atomic_fetch_add(&freed_buffers, 1);
    struct tracked_buffer *last = pool->buffers.items[--pool->buffers.count];
    pool->buffers.items[last->index_in_pool = buffer->index_in_pool] = last;
    gpulap_open_scopes_free(table->context.host, &buffer->recording.open);
    gpulap_free(table->context.host, buffer);
}

static VKAPI_ATTR void VKAPI_CALL hook_free_commands(VkDevice device, VkCommandPool pool, uint32_t count,
                                                     const VkCommandBuffer *buffers) {
    struct buffer_table *table = buffers_of(device);
    for (uint32_t i = 0; i < count; i++) {
        struct tracked_buffer *buffer = find_locked(table, &table->buffers, (uintptr_t)buffers[i]);
        if (buffer)
            forget_commands(table, buffer);
    }
    table->next->FreeCommandBuffers(device, pool, count, buffers);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_allocate_commands(VkDevice device, const VkCommandBufferAllocateInfo *info,
                                                             VkCommandBuffer *buffers) {
    struct buffer_table *table = buffers_of(device);
    struct tracked_pool *pool = find_locked(table, &table->pools, GPULAP_HANDLE_KEY(info->commandPool));
    const VkResult result = table->next->AllocateCommandBuffers(device, info, buffers);
    for (uint32_t i = 0; i < info->commandBufferCount && result == VK_SUCCESS; i++) {
        if (!track_commands(table, pool, buffers[i], info->level)) {
            hook_free_commands(device, info->commandPool, info->commandBufferCount, buffers);
            memset(buffers, 0, info->commandBufferCount * sizeof *buffers);
            return VK_ERROR_OUT_OF_HOST_MEMORY;
        }
    }
    return result;
}

/* ---- Pools ---- */

bool gpulap_buffers_add_pool(struct buffer_table *table, VkCommandPool handle, struct pool_traits traits) {
    struct tracked_pool *pool = add_locked(table, &table->pools, GPULAP_HANDLE_KEY(handle), sizeof *pool);
    if (pool)
        pool->traits = traits;
    return pool != NULL;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_reset_pool(VkDevice device, VkCommandPool handle,
                                                      VkCommandPoolResetFlags flags) {
    struct buffer_table *table = buffers_of(device);
    const struct tracked_pool *pool = find_locked(table, &table->pools, GPULAP_HANDLE_KEY(handle));
    for (size_t i = 0; i < pool->buffers.count; i++)
        forget_recording(pool->buffers.items[i]);
    return table->next->ResetCommandPool(device, handle, flags);
}

static void forget_pool(struct buffer_table *table, struct tracked_pool *pool) {
    for (size_t left = pool->buffers.count; left; left--)
        forget_commands(table, pool->buffers.items[left - 1]);
    gpulap_array_free(table->context.host, &pool->buffers);
    gpulap_free(table->context.host, pool);
}

static VKAPI_ATTR void VKAPI_CALL hook_destroy_pool(VkDevice device, VkCommandPool handle,
                                                    const VkAllocationCallbacks *allocator) {
    struct buffer_table *table = buffers_of(device);
    struct tracked_pool *pool = find_locked(table, &table->pools, GPULAP_HANDLE_KEY(handle));
    if (pool) {
        remove_locked(table, &table->pools, GPULAP_HANDLE_KEY(handle));
        forget_pool(table, pool);
    }
    table->next->DestroyCommandPool(device, handle, allocator);
}

void gpulap_buffers_free(struct buffer_table *table) {
    for (size_t i = 0; i < table->pools.capacity; i++)
        if (table->pools.entries[i].key)
            forget_pool(table, table->pools.entries[i].pointer);
    gpulap_map_free(table->context.host, &table->pools);
    gpulap_map_free(table->context.host, &table->buffers);
    gpulap_mutex_destroy(&table->lock);
}

const struct hook gpulap_buffer_hooks[] = {
    GPULAP_HOOK(ResetCommandPool, hook_reset_pool),
    GPULAP_HOOK(DestroyCommandPool, hook_destroy_pool),
    GPULAP_HOOK(AllocateCommandBuffers, hook_allocate_commands),
    GPULAP_HOOK(FreeCommandBuffers, hook_free_commands),
    GPULAP_HOOK(BeginCommandBuffer, hook_begin_commands),
    GPULAP_HOOK(EndCommandBuffer, hook_end_commands),
    GPULAP_HOOK(ResetCommandBuffer, hook_reset_commands),
    {0},
};
