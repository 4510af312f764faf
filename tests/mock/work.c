/* The entry points for an engine's own work: dispatches, draws, copies, render passes and secondaries. */
#include "mock/internal.h"

#define CHECK(condition, rule, text) REQUIRE(commands->head.mock, condition, rule, text)

static void add_work(VkCommandBuffer handle, VkQueueFlags family, bool in_pass, uint64_t ticks,
                     struct work_counts counts) {
    struct commands *commands = FROM_HANDLE(commands, handle);
    if (CHECK(commands->head.mock->config.families[commands->family].flags & family, "cmdpool",
              "work that this queue family lacks") &&
        CHECK(commands->now.in_pass == in_pass, "renderpass", "work on the wrong side of a render pass"))
        mock_append(commands, (struct command){.op = OP_WORK, .number = ticks, .counts = counts});
}

static VKAPI_ATTR void VKAPI_CALL dispatch(VkCommandBuffer commands, uint32_t ticks, uint32_t invocations, uint32_t z) {
    (void)z;
    add_work(commands, VK_QUEUE_COMPUTE_BIT, false, ticks, (struct work_counts){.invocations = invocations});
}

static VKAPI_ATTR void VKAPI_CALL draw(VkCommandBuffer commands, uint32_t vertices, uint32_t ticks,
                                       uint32_t first_vertex, uint32_t first_instance) {
    (void)first_vertex, (void)first_instance;
    add_work(commands, VK_QUEUE_GRAPHICS_BIT, true, ticks, (struct work_counts){.vertices = vertices});
}

static VKAPI_ATTR void VKAPI_CALL copy_buffer(VkCommandBuffer commands, VkBuffer from, VkBuffer to, uint32_t count,
                                              const VkBufferCopy *regions) {
    (void)from, (void)to, (void)count;
    add_work(commands, VK_QUEUE_TRANSFER_BIT, false, regions->size, (struct work_counts){0});
}

static VKAPI_ATTR void VKAPI_CALL execute(VkCommandBuffer commands, uint32_t count,
                                          const VkCommandBuffer *secondaries) {
    mock_execute(commands, count, secondaries);
}

/* ---- Dynamic rendering ---- */

static VKAPI_ATTR void VKAPI_CALL begin_rendering(VkCommandBuffer handle, const VkRenderingInfo *info) {
    struct commands *commands = FROM_HANDLE(commands, handle);
    (void)CHECK(commands->head.mock->engine_features & HAS_RENDERING, "06446", "dynamic rendering is not enabled");
    mock_begin_pass(handle, info->viewMask, info->flags);
}

static VKAPI_ATTR void VKAPI_CALL end_pass(VkCommandBuffer handle) {
    struct commands *commands = FROM_HANDLE(commands, handle);
    if (CHECK(commands->now.in_pass, "renderpass", "a pass ends that has not begun"))
        mock_end_pass(handle);
}

/* ---- Render pass objects ---- */

static VKAPI_ATTR VkResult VKAPI_CALL create_render_pass(VkDevice device, const VkRenderPassCreateInfo *info,
                                                         const VkAllocationCallbacks *allocator, VkRenderPass *handle) {
    const VkRenderPassMultiviewCreateInfo *views =
        mock_find_struct(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
    struct render_pass *pass =
        mock_create_handle(mock_of(device), "a render pass", sizeof *pass + info->subpassCount * sizeof(uint32_t),
                           info->pNext, allocator, handle);
    for (uint32_t i = 0; pass && views && i < views->subpassCount; i++)
        pass->view_masks[i] = views->pViewMasks[i];
    return pass ? VK_SUCCESS : VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

static VKAPI_ATTR void VKAPI_CALL destroy_render_pass(VkDevice device, VkRenderPass pass,
                                                      const VkAllocationCallbacks *allocator) {
    mock_destroy_handle(mock_of(device), FROM_HANDLE(object, pass), allocator);
}

static void begin_subpass(VkCommandBuffer handle, const uint32_t *view_mask, VkSubpassContents contents) {
    FROM_HANDLE(commands, handle)->now.subpass_mask = view_mask;
    mock_begin_pass(handle, *view_mask,
                    contents == VK_SUBPASS_CONTENTS_INLINE ? 0 : VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT);
}

static VKAPI_ATTR void VKAPI_CALL begin_render_pass(VkCommandBuffer commands, const VkRenderPassBeginInfo *info,
                                                    VkSubpassContents contents) {
    begin_subpass(commands, FROM_HANDLE(render_pass, info->renderPass)->view_masks, contents);
}

static VKAPI_ATTR void VKAPI_CALL next_subpass(VkCommandBuffer commands, VkSubpassContents contents) {
    end_pass(commands);
    begin_subpass(commands, FROM_HANDLE(commands, commands)->now.subpass_mask + 1, contents);
}

const struct entry_point mock_work_entries[] = {
    ENTRY(vkCmdDispatch, dispatch),
    ENTRY(vkCmdDraw, draw),
    ENTRY(vkCmdCopyBuffer, copy_buffer),
    ENTRY(vkCmdExecuteCommands, execute),
    ENTRY(vkCmdBeginRendering, begin_rendering),
    ENTRY(vkCmdEndRendering, end_pass),
    ENTRY(vkCreateRenderPass, create_render_pass),
    ENTRY(vkDestroyRenderPass, destroy_render_pass),
    ENTRY(vkCmdBeginRenderPass, begin_render_pass),
    ENTRY(vkCmdNextSubpass, next_subpass),
    ENTRY(vkCmdEndRenderPass, end_pass),
    {0},
};
