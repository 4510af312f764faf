/* Follows command buffers from allocation, through each recording and reset, to their end. */
#include "layer/buffers.h"

#include "layer/chain.h"
#include "layer/scopes.h"

/* After this many recordings that each ran once, the next is taken to do so too, and takes turns under a budget. */
#define SINGLE_RUNS_TO_TRUST 3

struct pool {
    uint32_t family;
    gpulap_queue queue; /* any of that family */
    bool is_protected;
    GPULAP_ARRAY(struct buffer *) buffers;
};

/* ---- Finding ---- */

static _Atomic uint64_t freed_buffers; /* in the whole process: a handle may then come to mean another buffer */

static _Thread_local struct {
    VkCommandBuffer handle;
    struct buffer *buffer;
    uint64_t freed_buffers;
} last_found;

static void *find_entry(struct device *device, const struct map *map, uint64_t key) {
    gpulap_lock(&device->buffers_lock);
    const struct map_entry *entry = key ? gpulap_map_find(map, key) : NULL;
    void *found = entry ? entry->pointer : NULL;
    gpulap_unlock(&device->buffers_lock);
    return found;
}

static bool add_entry(struct device *device, struct map *map, uint64_t key, void *value) {
    gpulap_lock(&device->buffers_lock);
    struct map_entry *entry = gpulap_map_insert(&layer_host, map, key);
    if (entry)
        entry->pointer = value;
    gpulap_unlock(&device->buffers_lock);
    return entry != NULL;
}

static void remove_entry(struct device *device, struct map *map, uint64_t key) {
    gpulap_lock(&device->buffers_lock);
    gpulap_map_remove(map, gpulap_map_find(map, key));
    gpulap_unlock(&device->buffers_lock);
}

struct buffer *find_buffer(VkCommandBuffer handle) {
    const uint64_t freed = atomic_load_explicit(&freed_buffers, memory_order_relaxed);
    if (GPULAP_UNLIKELY(last_found.handle != handle || last_found.freed_buffers != freed)) {
        struct device *device = find_state(handle);
        last_found.buffer = find_entry(device, &device->buffers, DISPATCHABLE_KEY(handle));
        last_found.handle = handle;
        last_found.freed_buffers = freed;
    }
    return last_found.buffer;
}

/* ---- Recordings ---- */

static void forget_recording(struct buffer *buffer) {
    const uint32_t runs = atomic_load(&buffer->now.runs);
    if (runs)
        buffer->single_runs = runs == 1 ? GPULAP_MIN(buffer->single_runs + 1, SINGLE_RUNS_TO_TRUST) : 0;
    if (buffer->now.has_scopes)
        gpulap_release_commands(buffer->device->profiler, buffer->handle);
    buffer->now = (struct recording){0};
    buffer->stack.scopes.count = 0;
}

static uint32_t inherited_view_mask(struct device *device, const VkCommandBufferInheritanceInfo *info) {
    if (info->renderPass)
        return objects_get_render_pass(&device->objects, info->renderPass)->view_masks[info->subpass];
    const VkCommandBufferInheritanceRenderingInfo *rendering =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);
    return rendering ? rendering->viewMask : 0;
}

static void choose_options(struct buffer *buffer, const VkCommandBufferBeginInfo *info) {
    struct device *device = buffer->device;
    gpulap_commands_options *options = &buffer->now.options;
    options->usage = info->flags;
    options->flags = GPULAP_COMMANDS_INTERIOR; /* the layer's own buffers give the frame its total */
    if (buffer->is_secondary)
        options->flags |= GPULAP_COMMANDS_SECONDARY;
    else /* Vulkan ignores this in a primary */
        options->usage &= ~(VkFlags)VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    if (buffer->pool->is_protected || device->is_group)
        options->flags |= GPULAP_COMMANDS_UNTIMED;
    /* A secondary that is submitted once can still be executed twice in that submit. */
    if (options->usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT && !buffer->is_secondary)
        options->usage &= ~(VkFlags)VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    if (options->usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT &&
        timeline_count_queues(&device->timeline, buffer->pool->family) == 1)
        options->flags |= GPULAP_COMMANDS_ONE_QUEUE;
    if (buffer->single_runs == SINGLE_RUNS_TO_TRUST)
        options->usage |= VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
    if (options->usage & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT) {
        options->view_mask = inherited_view_mask(device, info->pInheritanceInfo);
        buffer->now.has_work = true;
    }
    buffer->now.pass = gpulap_pass_initial(options->usage, options->view_mask, false);
    options->queue = buffer->pool->queue;
}

static VKAPI_ATTR VkResult VKAPI_CALL begin_buffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info) {
    struct buffer *buffer = find_buffer(handle);
    forget_recording(buffer);
    choose_options(buffer, info);
    return buffer->device->next.BeginCommandBuffer(handle, info);
}

static VKAPI_ATTR VkResult VKAPI_CALL end_buffer(VkCommandBuffer handle) {
    struct buffer *buffer = find_buffer(handle);
    scopes_finish(buffer);
    return buffer->device->next.EndCommandBuffer(handle);
}

static VKAPI_ATTR VkResult VKAPI_CALL reset_buffer(VkCommandBuffer handle, VkCommandBufferResetFlags flags) {
    struct buffer *buffer = find_buffer(handle);
    forget_recording(buffer);
    return buffer->device->next.ResetCommandBuffer(handle, flags);
}

/* ---- Buffers ---- */

static bool add_buffer(struct device *device, struct pool *pool, VkCommandBuffer handle, VkCommandBufferLevel level) {
    struct buffer *buffer = gpulap_allocate(&layer_host, sizeof *buffer);
    if (!buffer || !gpulap_array_reserve(&layer_host, &pool->buffers, pool->buffers.count + 1) ||
        !add_entry(device, &device->buffers, DISPATCHABLE_KEY(handle), buffer)) {
        gpulap_free(&layer_host, buffer);
        return false;
    }
    *buffer = (struct buffer){.handle = handle,
                              .device = device,
                              .pool = pool,
                              .index_in_pool = pool->buffers.count,
                              .is_secondary = level == VK_COMMAND_BUFFER_LEVEL_SECONDARY};
    pool->buffers.items[pool->buffers.count++] = buffer;
    return true;
}

static void remove_buffer(struct buffer *buffer) {
    struct device *device = buffer->device;
    struct pool *pool = buffer->pool;
    forget_recording(buffer);
    objects_forget(&device->objects, OBJECT_COMMAND_BUFFER, DISPATCHABLE_KEY(buffer->handle));
    remove_entry(device, &device->buffers, DISPATCHABLE_KEY(buffer->handle));
    atomic_fetch_add(&freed_buffers, 1);
    struct buffer *last = pool->buffers.items[--pool->buffers.count];
    pool->buffers.items[last->index_in_pool = buffer->index_in_pool] = last;
    stack_free(&buffer->stack);
    gpulap_free(&layer_host, buffer);
}

static VKAPI_ATTR void VKAPI_CALL free_buffers(VkDevice handle, VkCommandPool pool, uint32_t count,
                                               const VkCommandBuffer *buffers) {
    struct device *device = find_state(handle);
    for (uint32_t i = 0; i < count; i++) {
        struct buffer *buffer = find_entry(device, &device->buffers, DISPATCHABLE_KEY(buffers[i]));
        if (buffer)
            remove_buffer(buffer);
    }
    device->next.FreeCommandBuffers(handle, pool, count, buffers);
}

static VKAPI_ATTR VkResult VKAPI_CALL allocate_buffers(VkDevice handle, const VkCommandBufferAllocateInfo *info,
                                                       VkCommandBuffer *buffers) {
    struct device *device = find_state(handle);
    struct pool *pool = find_entry(device, &device->pools, HANDLE_KEY(info->commandPool));
    const VkResult result = device->next.AllocateCommandBuffers(handle, info, buffers);
    for (uint32_t i = 0; i < info->commandBufferCount && result == VK_SUCCESS; i++) {
        if (!add_buffer(device, pool, buffers[i], info->level)) {
            free_buffers(handle, info->commandPool, info->commandBufferCount, buffers);
            memset(buffers, 0, info->commandBufferCount * sizeof *buffers);
            return VK_ERROR_OUT_OF_HOST_MEMORY;
        }
    }
    return result;
}

/* ---- Pools ---- */

static VKAPI_ATTR VkResult VKAPI_CALL create_pool(VkDevice handle, const VkCommandPoolCreateInfo *info,
                                                  const VkAllocationCallbacks *allocator, VkCommandPool *made) {
    struct device *device = find_state(handle);
    const VkResult result = device->next.CreateCommandPool(handle, info, allocator, made);
    if (result != VK_SUCCESS)
        return result;
    struct pool *pool = gpulap_allocate(&layer_host, sizeof *pool);
    if (pool && add_entry(device, &device->pools, HANDLE_KEY(*made), pool)) {
        *pool = (struct pool){.family = info->queueFamilyIndex,
                              .queue = timeline_queue_of_family(device, info->queueFamilyIndex),
                              .is_protected = info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT};
        return VK_SUCCESS;
    }
    gpulap_free(&layer_host, pool);
    device->next.DestroyCommandPool(handle, *made, allocator);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

static VKAPI_ATTR VkResult VKAPI_CALL reset_pool(VkDevice handle, VkCommandPool reset, VkCommandPoolResetFlags flags) {
    struct device *device = find_state(handle);
    const struct pool *pool = find_entry(device, &device->pools, HANDLE_KEY(reset));
    for (size_t i = 0; i < pool->buffers.count; i++)
        forget_recording(pool->buffers.items[i]);
    return device->next.ResetCommandPool(handle, reset, flags);
}

static void free_pool(struct pool *pool) {
    for (size_t left = pool->buffers.count; left; left--)
        remove_buffer(pool->buffers.items[left - 1]);
    gpulap_array_free(&layer_host, &pool->buffers);
    gpulap_free(&layer_host, pool);
}

static VKAPI_ATTR void VKAPI_CALL destroy_pool(VkDevice handle, VkCommandPool destroyed,
                                               const VkAllocationCallbacks *allocator) {
    struct device *device = find_state(handle);
    struct pool *pool = find_entry(device, &device->pools, HANDLE_KEY(destroyed));
    if (pool) {
        remove_entry(device, &device->pools, HANDLE_KEY(destroyed));
        free_pool(pool);
    }
    device->next.DestroyCommandPool(handle, destroyed, allocator);
}

void free_pools(struct device *device) {
    for (size_t i = 0; i < device->pools.capacity; i++)
        if (device->pools.entries[i].key)
            free_pool(device->pools.entries[i].pointer);
    gpulap_map_free(&layer_host, &device->pools);
    gpulap_map_free(&layer_host, &device->buffers);
}

const struct hook buffer_hooks[] = {
    HOOK(CreateCommandPool, create_pool),
    HOOK(ResetCommandPool, reset_pool),
    HOOK(DestroyCommandPool, destroy_pool),
    HOOK(AllocateCommandBuffers, allocate_buffers),
    HOOK(FreeCommandBuffers, free_buffers),
    HOOK(BeginCommandBuffer, begin_buffer),
    HOOK(EndCommandBuffer, end_buffer),
    HOOK(ResetCommandBuffer, reset_buffer),
    {0},
};
