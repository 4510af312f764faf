/* The hooks of labels, render passes, dynamic rendering and secondaries. */
#include "core/record/markers.h"
#include "core/record/scopes.h"
#include "track/record/buffers.h"

static const gpulap_site pass_site = {.name = "", .category = "pass", .file = ""};

static VKAPI_ATTR void VKAPI_CALL hook_begin_label(VkCommandBuffer handle, const VkDebugUtilsLabelEXT *label) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    struct tracked_buffer *buffer = gpulap_find_recording_buffer(device, handle);
    if (device->next.CmdBeginDebugUtilsLabelEXT)
        device->next.CmdBeginDebugUtilsLabelEXT(handle, label);
    if (buffer)
        gpulap_begin_scope(buffer, KIND_LABEL, &gpulap_label_site, label->pLabelName ? label->pLabelName : "",
                           SIZE_MAX);
}

static VKAPI_ATTR void VKAPI_CALL hook_end_label(VkCommandBuffer handle) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    struct tracked_buffer *buffer = gpulap_find_recording_buffer(device, handle);
    if (buffer)
        gpulap_end_scope(buffer, KIND_LABEL);
    if (device->next.CmdEndDebugUtilsLabelEXT)
        device->next.CmdEndDebugUtilsLabelEXT(handle);
}

/* ---- Any pass ----
 * A pass is timed from outside, which is right on a tiler too, except where it resumes or suspends. */

static bool has_pass_scopes(const struct tracked_buffer *buffer) {
    return buffer->context->scopes & GPULAP_AUTO_PASSES;
}

/* The buffer turns out to have begun between the parts of a pass, if this is its first work. */
static void before_resuming(struct tracked_buffer *buffer) {
    struct record_stream *stream = &buffer->recorder->stream;
    gpulap_record_deferred_ends(buffer, false);
    if (buffer->summary.has_work)
        return;
    gpulap_statistics_end(&buffer->recorder->statistics, stream, false);
    buffer->summary.has_work = buffer->summary.begins_resumed = stream->pass.is_suspended = true;
    /* It could run twice within one pass, with no place between for a reset. */
    if (buffer->summary.is_simultaneous && stream->status == GPULAP_STATUS_TIMED) {
        stream->status = GPULAP_STATUS_UNSUPPORTED;
        stream->last_stamp = STAMP_STALE;
    }
}

/* `flags` are VkRenderingFlags. */
static void declare_subpass(struct tracked_buffer *buffer, uint32_t view_mask, uint32_t flags) {
    gpulap_begin_pass(buffer->recorder, view_mask, flags);
    gpulap_note_work(buffer);
    buffer->recorder->stream.after_stamp = gpulap_sees_all_work(buffer) ? STAMP_FRESH : STAMP_STALE;
}

/* What the scope of a pass is called. */
struct pass_scope {
    const struct pass_name *generated; /* null if the program has given it the name `own` */
    tracked_name own;
};

static void begin_pass_scope(struct tracked_buffer *buffer, const struct pass_scope *scope, bool resumes) {
    const struct pass_name *generated = scope->generated;
    gpulap_begin_scope(buffer, KIND_PASS, &pass_site, generated ? generated->text : scope->own,
                       generated ? generated->length : SIZE_MAX);
    if (generated && !buffer->dropped_scopes)
        gpulap_number_scope(buffer->recorder, resumes);
}

/* `scope` is null if the pass is none. Returns whether it is still to begin, inside the pass. */
static bool before_pass(struct tracked_buffer *buffer, const struct pass_scope *scope, uint32_t view_mask,
                        uint32_t flags) {
    buffer->summary.has_pass = true;
    const bool resumes = flags & VK_RENDERING_RESUMING_BIT,
               begins_inside = resumes && !(flags & GPULAP_PASS_SECONDARIES);
    if (resumes)
        before_resuming(buffer);
    else
        gpulap_record_deferred_ends(buffer, true);
    if (scope && !begins_inside)
        begin_pass_scope(buffer, scope, resumes);
    declare_subpass(buffer, view_mask, flags);
    return scope && begins_inside;
}

/* Whatever begins or ends before the pass resumes shares a stamp from here. */
static void before_pass_end(struct tracked_buffer *buffer) {
    struct record_stream *stream = &buffer->recorder->stream;
    stream->after_stamp = STAMP_FRESH;
    if (stream->pass.will_suspend) {
        gpulap_refresh_stamp(buffer);
        gpulap_end_pass_scope(buffer);
    } else {
        gpulap_note_work(buffer);
    }
    gpulap_end_pass(buffer->recorder);
}

#define DEFINE_END(function, name, parameters, arguments)                             \
    static VKAPI_ATTR void VKAPI_CALL function parameters {                           \
        const struct tracked_device *device = gpulap_dispatch_find(handle);           \
        struct tracked_buffer *buffer = gpulap_find_recording_buffer(device, handle); \
        if (buffer)                                                                   \
            before_pass_end(buffer);                                                  \
        device->next.name arguments;                                                  \
        if (buffer && has_pass_scopes(buffer))                                        \
            gpulap_end_pass_scope(buffer);                                            \
    }

DEFINE_END(hook_end_render_pass, CmdEndRenderPass, (VkCommandBuffer handle), (handle))
DEFINE_END(hook_end_render_pass_2, CmdEndRenderPass2, (VkCommandBuffer handle, const VkSubpassEndInfo *info),
           (handle, info))
DEFINE_END(hook_end_rendering, CmdEndRendering, (VkCommandBuffer handle), (handle))
DEFINE_END(hook_end_rendering_2, CmdEndRendering2, (VkCommandBuffer handle, const void *info), (handle, info))

/* ---- Render pass objects ---- */

static uint32_t contents_flags(VkSubpassContents contents) {
    return contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS ? GPULAP_PASS_SECONDARIES : 0;
}

/* After the pass or its framebuffer, if either has a name. The framebuffer's size is steadier than the render area. */
static const struct pass_scope *name_render_pass(struct object_table *objects, struct cached_pass *cached,
                                                 const VkRenderPassBeginInfo *info, struct pass_scope *scope) {
    const uint64_t framebuffer = GPULAP_HANDLE_KEY(info->framebuffer);
    scope->generated = NULL;
    if (gpulap_objects_get_name(objects, OBJECT_RENDER_PASS, GPULAP_HANDLE_KEY(info->renderPass), scope->own) ||
        gpulap_objects_get_name(objects, OBJECT_FRAMEBUFFER, framebuffer, scope->own))
        return scope;
    const struct tracked_target *target = gpulap_objects_get_target(objects, OBJECT_FRAMEBUFFER, framebuffer);
    const VkExtent2D size = target ? target->size : (VkExtent2D){0, 0};
    struct pass_name *name = &cached->name;
    scope->generated = name;
    if (name->length && size.width == cached->size.width && size.height == cached->size.height)
        return scope;
    cached->size = size;
    name->length = 0;
    gpulap_pass_name_add_text(name, cached->pass ? "render pass " : "render pass");
    if (cached->pass)
        gpulap_pass_name_add_number(name, cached->pass->number);
    if (target)
        gpulap_pass_name_add_size(name, size);
    gpulap_pass_name_add_text(name, cached->pass ? cached->pass->format_names.text : "");
    return scope;
}

static const struct tracked_device *before_render_pass(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                                                       VkSubpassContents contents) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    struct tracked_buffer *buffer = gpulap_find_recording_buffer(device, handle);
    if (!buffer)
        return device;
    struct object_table *objects = device->objects;
    gpulap_recorder *recorder = buffer->recorder;
    const bool is_needed =
        has_pass_scopes(buffer) || atomic_load(&objects->has_multiview) || recorder->statistics.block;
    struct cached_pass *cached = is_needed ? gpulap_find_pass(objects, buffer, info->renderPass) : NULL;
    const struct tracked_pass *pass = cached ? cached->pass : NULL;
    ((struct program_buffer *)buffer)->render_pass = pass;
    ((struct program_buffer *)buffer)->subpass = 0;
    if (!pass || pass->subpass_count > 1) /* a later subpass may have secondaries, which may not run under the query */
        gpulap_statistics_end(&recorder->statistics, &recorder->stream, false);
    struct pass_scope scope;
    before_pass(buffer, has_pass_scopes(buffer) ? name_render_pass(objects, cached, info, &scope) : NULL,
                gpulap_objects_view_mask(objects, pass, 0), contents_flags(contents));
    return device;
}

static const struct tracked_device *before_subpass(VkCommandBuffer handle, VkSubpassContents contents) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    struct program_buffer *buffer = (struct program_buffer *)gpulap_find_recording_buffer(device, handle);
    if (buffer)
        declare_subpass(&buffer->tracked,
                        gpulap_objects_view_mask(device->objects, buffer->render_pass, ++buffer->subpass),
                        contents_flags(contents));
    return device;
}

static VKAPI_ATTR void VKAPI_CALL hook_begin_render_pass(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                                                         VkSubpassContents contents) {
    before_render_pass(handle, info, contents)->next.CmdBeginRenderPass(handle, info, contents);
}

static VKAPI_ATTR void VKAPI_CALL hook_begin_render_pass_2(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                                                           const VkSubpassBeginInfo *subpass) {
    before_render_pass(handle, info, subpass->contents)->next.CmdBeginRenderPass2(handle, info, subpass);
}

static VKAPI_ATTR void VKAPI_CALL hook_next_subpass(VkCommandBuffer handle, VkSubpassContents contents) {
    before_subpass(handle, contents)->next.CmdNextSubpass(handle, contents);
}

static VKAPI_ATTR void VKAPI_CALL hook_next_subpass_2(VkCommandBuffer handle, const VkSubpassBeginInfo *begin,
                                                      const VkSubpassEndInfo *end) {
    before_subpass(handle, begin->contents)->next.CmdNextSubpass2(handle, begin, end);
}

/* ---- Dynamic rendering ---- */

/* After the first attachment that has a name, or else after its size and formats. */
static const struct pass_scope *name_rendering(struct object_table *objects, const VkRenderingInfo *info,
                                               struct pass_name *name, struct pass_scope *scope) {
    const VkRenderingAttachmentInfo *depth =
        info->pDepthAttachment && info->pDepthAttachment->imageView ? info->pDepthAttachment : info->pStencilAttachment;
    name->length = 0;
    gpulap_pass_name_add_text(name, "rendering");
    gpulap_pass_name_add_size(name, info->renderArea.extent);
    scope->generated = name;
    for (uint32_t i = 0, formats = 0; i <= info->colorAttachmentCount && scope->generated; i++) {
        const VkRenderingAttachmentInfo *attachment =
            i < info->colorAttachmentCount ? &info->pColorAttachments[i] : depth;
        const uint64_t view = attachment ? GPULAP_HANDLE_KEY(attachment->imageView) : 0;
        const struct tracked_target *target = gpulap_objects_get_target(objects, OBJECT_IMAGE_VIEW, view);
        if (target)
            gpulap_pass_name_add_format(name, target->format, formats++);
        if (view && gpulap_objects_get_name(objects, OBJECT_IMAGE_VIEW, view, scope->own))
            scope->generated = NULL;
    }
    return scope;
}

static VKAPI_ATTR void VKAPI_CALL hook_begin_rendering(VkCommandBuffer handle, const VkRenderingInfo *info) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    struct tracked_buffer *buffer = gpulap_find_recording_buffer(device, handle);
    const uint32_t waived = info->flags & RENDERING_CONTENTS_INLINE ? GPULAP_PASS_SECONDARIES : 0;
    struct pass_name name;
    struct pass_scope scope;
    const bool begins_inside =
        buffer &&
        before_pass(buffer, has_pass_scopes(buffer) ? name_rendering(device->objects, info, &name, &scope) : NULL,
                    info->viewMask, info->flags & ~waived);
    device->next.CmdBeginRendering(handle, info);
    if (begins_inside)
        begin_pass_scope(buffer, &scope, true);
}

/* ---- Secondaries ---- */

/* `primary` is null if the secondary's queries go with its primary's. */
static void note_unfollowed_primary(struct tracked_buffer *secondary, VkCommandBuffer primary) {
    if (!secondary->summary.has_queries)
        return;
    atomic_store_explicit(&secondary->unfollowed_primary, primary, memory_order_relaxed);
    if (primary)
        atomic_store(&secondary->context->has_unfollowed_secondaries, true);
}

/* Gives the secondary's scopes their place in the primary's tree. Its queries go with the primary's from now on. */
static void adopt_secondary(struct tracked_buffer *primary, struct tracked_buffer *secondary) {
    struct record_stream *stream = &primary->recorder->stream;
    if (secondary->summary.is_simultaneous) { /* it has no queries, and may have many primaries */
        stream->recording->counts.dropped_scopes += secondary->storage.recording.counts.scopes;
        if (primary->context->scopes & GPULAP_AUTO_COMMAND_COUNTS)
            gpulap_count_commands(primary->recorder, secondary->summary.commands);
        return;
    }
    if (secondary->summary.needs_earlier_stamp && !gpulap_stream_share_stamp(stream) &&
        gpulap_stream_reserve_words(stream, 1))
        *stream->cursor++ = GPULAP_RECORD(OP_NO_STAMP, stream->status == GPULAP_STATUS_TIMED ? GPULAP_STATUS_UNSUPPORTED
                                                                                             : stream->status);
    struct tracked_buffer **place = gpulap_array_push(primary->context->host, &primary->secondaries);
    if (place)
        *place = secondary;
    note_unfollowed_primary(secondary, place ? VK_NULL_HANDLE : primary->handle);
    primary->summary.is_incomplete |=
        !place || secondary->summary.is_incomplete ||
        !gpulap_stream_put_pair(stream, GPULAP_RECORD(OP_EXECUTE, 0), GPULAP_TO_WORD(secondary->handle));
}

static void follow_secondary(struct tracked_buffer *primary, const struct buffer_summary *secondary) {
    struct record_stream *stream = &primary->recorder->stream;
    if (secondary->is_known && !secondary->has_work)
        return;
    gpulap_note_work(primary);
    primary->summary.has_dispatch |= secondary->has_dispatch;
    primary->summary.has_pass |= secondary->has_pass;
    /* After one that is unknown, a pass may be suspended. The next pass shows whether it was. */
    gpulap_pass_follow_secondary(&stream->pass, secondary->ends_suspended || !secondary->is_known);
    if (secondary->ends_with_stamp && !secondary->is_simultaneous && !primary->summary.is_incomplete &&
        !stream->pass.is_inside && stream->status == GPULAP_STATUS_TIMED)
        stream->last_stamp = STAMP_FRESH;
}

/* The call is split where a secondary begins with a scope and no stamp lies before it. */
static VKAPI_ATTR void VKAPI_CALL hook_execute_commands(VkCommandBuffer handle, uint32_t count,
                                                        const VkCommandBuffer *secondaries) {
    static const struct buffer_summary unknown;
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    struct tracked_buffer *primary = gpulap_find_recording_buffer(device, handle);
    uint32_t executed = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct tracked_buffer *secondary = (struct tracked_buffer *)gpulap_find_buffer(device->buffers, secondaries[i]);
        if (!primary) {
            if (secondary)
                note_unfollowed_primary(secondary, handle);
            continue;
        }
        const struct buffer_summary *summary = secondary ? &secondary->summary : &unknown;
        if (summary->begins_resumed)
            before_resuming(primary);
        gpulap_record_deferred_ends(primary, summary->has_work);
        gpulap_recorder_before_secondaries(primary->recorder);
        if (i == 0)
            gpulap_put_hunting_marker(&primary->recorder->stream, MARKER_AFTER_WORK);
        if (summary->needs_earlier_stamp && primary->recorder->stream.last_stamp == STAMP_STALE &&
            !gpulap_pass_forbids_commands(&primary->recorder->stream.pass)) {
            if (i > executed)
                device->next.CmdExecuteCommands(handle, i - executed, secondaries + executed);
            executed = i;
            gpulap_refresh_stamp(primary);
        }
        if (i == executed)
            gpulap_put_stamp_barrier(primary);
        if (secondary && summary->has_records) {
            atomic_fetch_add_explicit(&secondary->runs.count, 1, memory_order_relaxed);
            adopt_secondary(primary, secondary);
        }
        follow_secondary(primary, summary);
    }
    device->next.CmdExecuteCommands(handle, count - executed, secondaries + executed);
    if (primary)
        gpulap_put_hunting_marker(&primary->recorder->stream, MARKER_AFTER_WORK);
}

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
