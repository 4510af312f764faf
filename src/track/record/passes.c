/* The hooks of labels, render passes, dynamic rendering and secondaries. */
#include "track/record/buffers.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static VKAPI_ATTR void VKAPI_CALL hook_begin_label(VkCommandBuffer handle, const VkDebugUtilsLabelEXT *label) {
    struct tracked_buffer *buffer = gpulap_find_buffer(handle);
    if (buffer->next->CmdBeginDebugUtilsLabelEXT)
        buffer->next->CmdBeginDebugUtilsLabelEXT(handle, label);
    gpulap_recording_begin_label(&buffer->recording, label->pLabelName ? label->pLabelName : "");
}

static VKAPI_ATTR void VKAPI_CALL hook_end_label(VkCommandBuffer handle) {
    struct tracked_buffer *buffer = gpulap_find_buffer(handle);
    gpulap_recording_end_label(&buffer->recording);
    if (buffer->next->CmdEndDebugUtilsLabelEXT)
        buffer->next->CmdEndDebugUtilsLabelEXT(handle);
}

static VKAPI_ATTR void VKAPI_CALL hook_execute_commands(VkCommandBuffer handle, uint32_t count,
                                                        const VkCommandBuffer *secondaries) {
    struct executed_secondaries executed = {.count = count, .handles = secondaries};
    bool have_work = false;
    for (uint32_t i = 0; i < count; i++) {
        struct tracked_buffer *secondary = gpulap_find_buffer(secondaries[i]);
        atomic_fetch_add(&secondary->executions, 1);
        if (!secondary->recording.has_work)
            continue;
        executed.begin_resumed |= !have_work && secondary->recording.begins_resumed;
        executed.end_suspended = secondary->recording.pass.is_suspended;
        executed.have_scopes |= secondary->recording.has_scopes;
        have_work = true;
    }
    struct tracked_buffer *buffer = gpulap_find_buffer(handle);
    if (have_work)
        gpulap_recording_before_secondaries(&buffer->recording, &executed);
    buffer->next->CmdExecuteCommands(handle, count, secondaries);
}

/* ---- Render pass objects ---- */

static uint32_t contents_flags(VkSubpassContents contents) {
    return contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS ? GPULAP_PASS_SECONDARIES : 0;
}

static struct tracked_buffer *before_render_pass(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                                                 VkSubpassContents contents) {
    struct tracked_buffer *buffer = gpulap_find_buffer(handle);
    struct object_table *objects = buffer->objects;
    const struct tracked_pass *pass = buffer->render_pass = gpulap_objects_get_pass(objects, info->renderPass);
    buffer->subpass = 0;
    tracked_name name;
    const bool is_named =
        gpulap_objects_get_name(objects, OBJECT_RENDER_PASS, GPULAP_HANDLE_KEY(info->renderPass), name) ||
        gpulap_objects_get_name(objects, OBJECT_FRAMEBUFFER, GPULAP_HANDLE_KEY(info->framebuffer), name);
    gpulap_recording_before_pass(&buffer->recording, is_named ? name : pass->name, pass->view_masks[0],
                                 contents_flags(contents));
    return buffer;
}

static struct tracked_buffer *before_subpass(VkCommandBuffer handle, VkSubpassContents contents) {
    struct tracked_buffer *buffer = gpulap_find_buffer(handle);
    gpulap_recording_before_subpass(&buffer->recording, buffer->render_pass->view_masks[++buffer->subpass],
                                    contents_flags(contents));
    return buffer;
}

static VKAPI_ATTR void VKAPI_CALL hook_begin_render_pass(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                                                         VkSubpassContents contents) {
    struct tracked_buffer *buffer = before_render_pass(handle, info, contents);
    buffer->next->CmdBeginRenderPass(handle, info, contents);
    gpulap_recording_note_work(&buffer->recording);
}

static VKAPI_ATTR void VKAPI_CALL hook_begin_render_pass_2(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                                                           const VkSubpassBeginInfo *subpass) {
    struct tracked_buffer *buffer = before_render_pass(handle, info, subpass->contents);
    buffer->next->CmdBeginRenderPass2(handle, info, subpass);
    gpulap_recording_note_work(&buffer->recording);
}

static VKAPI_ATTR void VKAPI_CALL hook_next_subpass(VkCommandBuffer handle, VkSubpassContents contents) {
    before_subpass(handle, contents)->next->CmdNextSubpass(handle, contents);
}

static VKAPI_ATTR void VKAPI_CALL hook_next_subpass_2(VkCommandBuffer handle, const VkSubpassBeginInfo *begin,
                                                      const VkSubpassEndInfo *end) {
    before_subpass(handle, begin->contents)->next->CmdNextSubpass2(handle, begin, end);
}

/* ---- Dynamic rendering ---- */

/* Names a pass after the first attachment that has a name, or else after its size. */
static const char *name_rendering(struct tracked_buffer *buffer, const VkRenderingInfo *info, tracked_name name) {
    for (uint32_t i = 0; i <= info->colorAttachmentCount; i++) {
        const VkRenderingAttachmentInfo *attachment =
            i < info->colorAttachmentCount ? &info->pColorAttachments[i] : info->pDepthAttachment;
        if (attachment &&
            gpulap_objects_get_name(buffer->objects, OBJECT_IMAGE_VIEW, GPULAP_HANDLE_KEY(attachment->imageView), name))
            return name;
    }
    const VkExtent2D size = info->renderArea.extent;
    if (!*buffer->rendering_name || memcmp(&size, &buffer->rendering_size, sizeof size) != 0)
        (void)snprintf(buffer->rendering_name, sizeof buffer->rendering_name, "rendering %" PRIu32 "x%" PRIu32,
                       size.width, size.height);
    buffer->rendering_size = size;
    return buffer->rendering_name;
}

static VKAPI_ATTR void VKAPI_CALL hook_begin_rendering(VkCommandBuffer handle, const VkRenderingInfo *info) {
    struct tracked_buffer *buffer = gpulap_find_buffer(handle);
    const uint32_t waived = info->flags & RENDERING_CONTENTS_INLINE ? GPULAP_PASS_SECONDARIES : 0;
    tracked_name name;
    gpulap_recording_before_pass(&buffer->recording, name_rendering(buffer, info, name), info->viewMask,
                                 info->flags & ~waived);
    buffer->next->CmdBeginRendering(handle, info);
    gpulap_recording_note_work(&buffer->recording);
}

/* ---- The ends of both ---- */

#define DEFINE_END(function, name, parameters, arguments)           \
    static VKAPI_ATTR void VKAPI_CALL function parameters {         \
        struct tracked_buffer *buffer = gpulap_find_buffer(handle); \
        gpulap_recording_before_pass_end(&buffer->recording);       \
        buffer->next->name arguments;                               \
        gpulap_recording_after_pass_end(&buffer->recording);        \
    }

DEFINE_END(hook_end_render_pass, CmdEndRenderPass, (VkCommandBuffer handle), (handle))
DEFINE_END(hook_end_render_pass_2, CmdEndRenderPass2, (VkCommandBuffer handle, const VkSubpassEndInfo *info),
           (handle, info))
DEFINE_END(hook_end_rendering, CmdEndRendering, (VkCommandBuffer handle), (handle))
DEFINE_END(hook_end_rendering_2, CmdEndRendering2, (VkCommandBuffer handle, const void *info), (handle, info))

const struct hook gpulap_pass_hooks[] = {
    GPULAP_HOOK(CmdBeginDebugUtilsLabelEXT, hook_begin_label),
    GPULAP_HOOK(CmdEndDebugUtilsLabelEXT, hook_end_label),
    GPULAP_HOOK(CmdExecuteCommands, hook_execute_commands),
    GPULAP_HOOK(CmdBeginRenderPass, hook_begin_render_pass),
    GPULAP_HOOK(CmdBeginRenderPass2, hook_begin_render_pass_2),
    GPULAP_HOOK(CmdNextSubpass, hook_next_subpass),
    GPULAP_HOOK(CmdNextSubpass2, hook_next_subpass_2),
    GPULAP_HOOK(CmdEndRenderPass, hook_end_render_pass),
    GPULAP_HOOK(CmdEndRenderPass2, hook_end_render_pass_2),
    GPULAP_HOOK(CmdBeginRendering, hook_begin_rendering),
    GPULAP_HOOK(CmdEndRendering, hook_end_rendering),
    {"vkCmdEndRendering2", (PFN_vkVoidFunction)hook_end_rendering_2},
    {"vkCmdEndRendering2EXT", (PFN_vkVoidFunction)hook_end_rendering_2},
    {0},
};
