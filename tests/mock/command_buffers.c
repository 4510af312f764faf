/* Command pools, and the life and the states of a command buffer. */
#include "mock/internal.h"

#define CHECK(condition, rule, text) REQUIRE(commands->head.mock, condition, rule, text)

VkCommandBuffer mock_allocate(struct mock *mock, uint32_t family, uint32_t flags) {
    mock_lock(mock);
    struct commands *commands = mock->free_commands;
    if (commands) {
        mock->free_commands = commands->next;
    } else {
        commands = calloc(1, sizeof *commands);
        if (!commands)
            abort();
        *array_push(&mock->command_buffers) = commands;
    }
    mock->totals.live_command_buffers++;
    mock_unlock(mock);
    commands->head = mock->device;
    commands->family = family;
    commands->flags = flags;
    return TO_HANDLE(VkCommandBuffer, commands);
}

/* A recording that is pending all the same will not run. */
static void discard_recording(struct commands *commands) {
    if (!CHECK(!commands->pending, "00049", "a pending command buffer is reset or freed")) {
        mock_lock(commands->head.mock);
        mock_withdraw(commands);
        mock_unlock(commands->head.mock);
    }
    commands->generation++;
    commands->list.count = commands->labels.count = 0;
    commands->now = (struct recording_state){0};
}

void mock_free(VkCommandBuffer handle) {
    struct commands *commands = FROM_HANDLE(commands, handle);
    struct mock *mock = commands->head.mock;
    discard_recording(commands);
    if (commands->pool) {
        *commands->link = commands->next;
        if (commands->next)
            commands->next->link = commands->link;
        commands->pool = NULL;
    }
    mock_lock(mock);
    commands->next = mock->free_commands;
    mock->free_commands = commands;
    mock->totals.live_command_buffers--;
    mock_unlock(mock);
}

void mock_begin(VkCommandBuffer handle, VkCommandBufferUsageFlags usage, uint32_t view_mask) {
    struct commands *commands = FROM_HANDLE(commands, handle);
    discard_recording(commands);
    commands->now.stage = STAGE_RECORDING;
    commands->now.usage = usage;
    commands->now.in_pass =
        commands->flags & MOCK_SECONDARY && usage & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    commands->now.view_mask = commands->now.in_pass ? view_mask : 0;
}

void mock_end(VkCommandBuffer handle) {
    struct commands *commands = FROM_HANDLE(commands, handle);
    (void)CHECK(!commands->now.active.pool, "00061", "a command buffer ends with a query active");
    (void)CHECK(!(commands->flags & MOCK_SECONDARY && commands->now.recorded.open_labels), "01815",
                "a secondary ends with a label open");
    commands->now.stage = STAGE_EXECUTABLE;
}

/* ---- Vulkan's entry points ---- */

static VKAPI_ATTR VkResult VKAPI_CALL create_pool(VkDevice device, const VkCommandPoolCreateInfo *info,
                                                  const VkAllocationCallbacks *allocator, VkCommandPool *handle) {
    struct mock *mock = mock_of(device);
    (void)REQUIRE(mock, info->queueFamilyIndex < MOCK_FAMILY_COUNT && mock->queues[info->queueFamilyIndex].is_created,
                  "01937", "a command pool for a family in which the device has no queue");
    struct command_pool *pool =
        mock_create_handle(mock, "a command pool", sizeof *pool, info->pNext, allocator, handle);
    if (!pool)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    pool->flags = info->flags;
    pool->family = info->queueFamilyIndex;
    return VK_SUCCESS;
}

static VKAPI_ATTR void VKAPI_CALL destroy_pool(VkDevice device, VkCommandPool handle,
                                               const VkAllocationCallbacks *allocator) {
    struct command_pool *pool = FROM_HANDLE(command_pool, handle);
    while (pool && pool->first)
        mock_free(TO_HANDLE(VkCommandBuffer, pool->first));
    mock_destroy_handle(mock_of(device), (struct object *)pool, allocator);
}

static VKAPI_ATTR VkResult VKAPI_CALL reset_pool(VkDevice device, VkCommandPool handle, VkCommandPoolResetFlags flags) {
    struct command_pool *pool = FROM_HANDLE(command_pool, handle);
    (void)flags;
    if (!mock_check_alive(mock_of(device), (struct object *)pool) || mock_call_on_fails(mock_of(device), &pool->object))
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    for (struct commands *commands = pool->first; commands; commands = commands->next)
        discard_recording(commands);
    return VK_SUCCESS;
}

static VKAPI_ATTR VkResult VKAPI_CALL allocate_buffers(VkDevice device, const VkCommandBufferAllocateInfo *info,
                                                       VkCommandBuffer *handles) {
    struct mock *mock = mock_of(device);
    struct command_pool *pool = FROM_HANDLE(command_pool, info->commandPool);
    for (uint32_t i = 0; i < info->commandBufferCount; i++)
        handles[i] = VK_NULL_HANDLE;
    if (!mock_check_alive(mock, (struct object *)pool) || mock_call_on_fails(mock, &pool->object))
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    const uint32_t flags = (info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY ? MOCK_SECONDARY : 0) |
                           (pool->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT ? MOCK_PROTECTED : 0);
    for (uint32_t i = 0; i < info->commandBufferCount; i++) {
        handles[i] = mock_allocate(mock, pool->family, flags);
        struct commands *commands = FROM_HANDLE(commands, handles[i]);
        commands->pool = pool;
        commands->next = pool->first;
        commands->link = &pool->first;
        if (pool->first)
            pool->first->link = &commands->next;
        pool->first = commands;
    }
    return VK_SUCCESS;
}

static VKAPI_ATTR void VKAPI_CALL free_buffers(VkDevice device, VkCommandPool pool, uint32_t count,
                                               const VkCommandBuffer *handles) {
    for (uint32_t i = 0; i < count; i++)
        if (handles[i] &&
            REQUIRE(mock_of(device), FROM_HANDLE(commands, handles[i])->pool == FROM_HANDLE(command_pool, pool),
                    "parent", "a command buffer is freed that is not of this pool"))
            mock_free(handles[i]);
}

static bool call_fails(const struct commands *commands) {
    return commands->pool && mock_call_on_fails(commands->head.mock, &commands->pool->object);
}

static void check_resettable(const struct commands *commands) {
    (void)CHECK(!commands->pool || commands->pool->flags & VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, "00046",
                "the pool does not let a command buffer be reset by itself");
}

static VKAPI_ATTR VkResult VKAPI_CALL reset_buffer(VkCommandBuffer handle, VkCommandBufferResetFlags flags) {
    struct commands *commands = FROM_HANDLE(commands, handle);
    (void)flags;
    check_resettable(commands);
    if (call_fails(commands))
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    discard_recording(commands);
    return VK_SUCCESS;
}

static uint32_t inherited_view_mask(const VkCommandBufferInheritanceInfo *info) {
    if (info->renderPass)
        return FROM_HANDLE(render_pass, info->renderPass)->view_masks[info->subpass];
    const VkCommandBufferInheritanceRenderingInfo *rendering =
        mock_find_struct(info->pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);
    return rendering ? rendering->viewMask : 0;
}

static VKAPI_ATTR VkResult VKAPI_CALL begin_buffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info) {
    struct commands *commands = FROM_HANDLE(commands, handle);
    const bool continues =
        commands->flags & MOCK_SECONDARY && info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    (void)CHECK(commands->now.stage != STAGE_RECORDING, "00049", "a command buffer is begun while it is recording");
    if (commands->now.stage != STAGE_INITIAL)
        check_resettable(commands);
    mock_begin(handle, info->flags, continues ? inherited_view_mask(info->pInheritanceInfo) : 0);
    if (!call_fails(commands))
        return VK_SUCCESS;
    commands->now.stage = STAGE_INVALID;
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

static VKAPI_ATTR VkResult VKAPI_CALL end_buffer(VkCommandBuffer handle) {
    struct commands *commands = FROM_HANDLE(commands, handle);
    (void)CHECK(commands->now.stage == STAGE_RECORDING, "00059", "a command buffer ends that is not recording");
    (void)CHECK(commands->flags & MOCK_SECONDARY || !commands->now.in_pass, "00060", "a primary ends inside a pass");
    mock_end(handle);
    if (!call_fails(commands))
        return VK_SUCCESS;
    commands->now.stage = STAGE_INVALID;
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

const struct entry_point mock_buffer_entries[] = {
    ENTRY(vkCreateCommandPool, create_pool),
    ENTRY(vkDestroyCommandPool, destroy_pool),
    ENTRY(vkResetCommandPool, reset_pool),
    ENTRY(vkAllocateCommandBuffers, allocate_buffers),
    ENTRY(vkFreeCommandBuffers, free_buffers),
    ENTRY(vkResetCommandBuffer, reset_buffer),
    ENTRY(vkBeginCommandBuffer, begin_buffer),
    ENTRY(vkEndCommandBuffer, end_buffer),
    {0},
};
