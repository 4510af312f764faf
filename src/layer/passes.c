/* The hooks of labels, render passes, dynamic rendering and secondaries. */
#include "layer/scopes.h"

#include <inttypes.h>

static VKAPI_ATTR void VKAPI_CALL begin_label(VkCommandBuffer handle, const VkDebugUtilsLabelEXT *label) {
    struct buffer *buffer = find_buffer(handle);
    if (buffer->device->next.CmdBeginDebugUtilsLabelEXT)
        buffer->device->next.CmdBeginDebugUtilsLabelEXT(handle, label);
    scopes_begin_label(buffer, label->pLabelName ? label->pLabelName : "");
}

static VKAPI_ATTR void VKAPI_CALL end_label(VkCommandBuffer handle) {
    struct buffer *buffer = find_buffer(handle);
    scopes_end_label(buffer);
    if (buffer->device->next.CmdEndDebugUtilsLabelEXT)
        buffer->device->next.CmdEndDebugUtilsLabelEXT(handle);
}

static VKAPI_ATTR void VKAPI_CALL execute_commands(VkCommandBuffer handle, uint32_t count,
                                                   const VkCommandBuffer *secondaries) {
    struct buffer *buffer = find_buffer(handle);
    scopes_before_secondaries(buffer, count, secondaries);
    buffer->device->next.CmdExecuteCommands(handle, count, secondaries);
}

/* ---- Render pass objects ---- */

static uint32_t contents_flags(VkSubpassContents contents) {
    return contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS ? GPULAP_PASS_SECONDARIES : 0;
}

static struct buffer *before_render_pass(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                                         VkSubpassContents contents) {
    struct buffer *buffer = find_buffer(handle);
    struct objects *objects = &buffer->device->objects;
    const struct render_pass *pass = buffer->now.render_pass = objects_get_render_pass(objects, info->renderPass);
    buffer->now.subpass = 0;
    object_name name;
    const bool is_named = objects_get_name(objects, OBJECT_RENDER_PASS, HANDLE_KEY(info->renderPass), name) ||
                          objects_get_name(objects, OBJECT_FRAMEBUFFER, HANDLE_KEY(info->framebuffer), name);
    scopes_before_pass(buffer, is_named ? name : pass->name, pass->view_masks[0], contents_flags(contents));
    return buffer;
}

static struct buffer *before_subpass(VkCommandBuffer handle, VkSubpassContents contents) {
    struct buffer *buffer = find_buffer(handle);
    scopes_before_subpass(buffer, buffer->now.render_pass->view_masks[++buffer->now.subpass], contents_flags(contents));
    return buffer;
}

static VKAPI_ATTR void VKAPI_CALL begin_render_pass(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                                                    VkSubpassContents contents) {
    struct buffer *buffer = before_render_pass(handle, info, contents);
    buffer->device->next.CmdBeginRenderPass(handle, info, contents);
    scopes_inside_pass(buffer);
}

static VKAPI_ATTR void VKAPI_CALL begin_render_pass_2(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                                                      const VkSubpassBeginInfo *subpass) {
    struct buffer *buffer = before_render_pass(handle, info, subpass->contents);
    buffer->device->next.CmdBeginRenderPass2(handle, info, subpass);
    scopes_inside_pass(buffer);
}

static VKAPI_ATTR void VKAPI_CALL next_subpass(VkCommandBuffer handle, VkSubpassContents contents) {
    before_subpass(handle, contents)->device->next.CmdNextSubpass(handle, contents);
}

static VKAPI_ATTR void VKAPI_CALL next_subpass_2(VkCommandBuffer handle, const VkSubpassBeginInfo *begin,
                                                 const VkSubpassEndInfo *end) {
    before_subpass(handle, begin->contents)->device->next.CmdNextSubpass2(handle, begin, end);
}

/* ---- Dynamic rendering ---- */

/* After the first attachment that has a name, or else after its size. */
static const char *name_rendering(struct buffer *buffer, const VkRenderingInfo *info, object_name name) {
    for (uint32_t i = 0; i <= info->colorAttachmentCount; i++) {
        const VkRenderingAttachmentInfo *attachment =
            i < info->colorAttachmentCount ? &info->pColorAttachments[i] : info->pDepthAttachment;
        if (attachment &&
            objects_get_name(&buffer->device->objects, OBJECT_IMAGE_VIEW, HANDLE_KEY(attachment->imageView), name))
            return name;
    }
    const VkExtent2D size = info->renderArea.extent;
    if (!*buffer->rendering_name || memcmp(&size, &buffer->rendering_size, sizeof size) != 0)
        (void)snprintf(buffer->rendering_name, sizeof buffer->rendering_name, "rendering %" PRIu32 "x%" PRIu32,
                       size.width, size.height);
    buffer->rendering_size = size;
    return buffer->rendering_name;
}

static VKAPI_ATTR void VKAPI_CALL begin_rendering(VkCommandBuffer handle, const VkRenderingInfo *info) {
    struct buffer *buffer = find_buffer(handle);
    const uint32_t waived = info->flags & RENDERING_CONTENTS_INLINE ? GPULAP_PASS_SECONDARIES : 0;
    object_name name;
    scopes_before_pass(buffer, name_rendering(buffer, info, name), info->viewMask, info->flags & ~waived);
    buffer->device->next.CmdBeginRendering(handle, info);
    scopes_inside_pass(buffer);
}

/* ---- The ends of both ---- */

#define DEFINE_END(function, name, parameters, arguments)   \
    static VKAPI_ATTR void VKAPI_CALL function parameters { \
        struct buffer *buffer = find_buffer(handle);        \
        scopes_before_pass_end(buffer);                     \
        buffer->device->next.name arguments;                \
        scopes_after_pass_end(buffer);                      \
    }

DEFINE_END(end_render_pass, CmdEndRenderPass, (VkCommandBuffer handle), (handle))
DEFINE_END(end_render_pass_2, CmdEndRenderPass2, (VkCommandBuffer handle, const VkSubpassEndInfo *info), (handle, info))
DEFINE_END(end_rendering, CmdEndRendering, (VkCommandBuffer handle), (handle))
DEFINE_END(end_rendering_with, CmdEndRendering2, (VkCommandBuffer handle, const void *info), (handle, info))

const struct hook pass_hooks[] = {
    HOOK(CmdBeginDebugUtilsLabelEXT, begin_label),
    HOOK(CmdEndDebugUtilsLabelEXT, end_label),
    HOOK(CmdExecuteCommands, execute_commands),
    HOOK(CmdBeginRenderPass, begin_render_pass),
    HOOK(CmdBeginRenderPass2, begin_render_pass_2),
    HOOK(CmdNextSubpass, next_subpass),
    HOOK(CmdNextSubpass2, next_subpass_2),
    HOOK(CmdEndRenderPass, end_render_pass),
    HOOK(CmdEndRenderPass2, end_render_pass_2),
    HOOK(CmdBeginRendering, begin_rendering),
    HOOK(CmdEndRendering, end_rendering),
    {"vkCmdEndRendering2", (PFN_vkVoidFunction)end_rendering_with},
    {"vkCmdEndRendering2EXT", (PFN_vkVoidFunction)end_rendering_with},
    {0},
};
