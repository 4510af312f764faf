/* The public calls that take a command buffer, and the one that ends a frame. */
#include "auto/auto.h"
#include "core/gpu.h"
#include "track/record/buffers.h"
#include "track/submit/frames.h"

/* `buffer` is null for one that gpulap never saw. */
static GPULAP_NOINLINE void explain_missing_recorder(const struct tracked_device *device,
                                                     const struct tracked_buffer *buffer, const char *call) {
    if (device && (!device->profiler || atomic_load(&device->buffers->context.has_lost_buffers)))
        return;
    if (!buffer)
        gpulap_report_unseen(device ? "command buffer" : "device");
    else
        gpulap_log_misuse(&device->profiler->host, GPULAP_ERROR_INVALID_ARGUMENT,
                          "%s does nothing to %p, which is not between a vkBeginCommandBuffer and a vkEndCommandBuffer "
                          "that gpulap saw",
                          call, (void *)buffer->handle);
}

/* Null, with a diagnostic, unless the buffer is being recorded. A C++ guard often ends its scope just after
 * vkEndCommandBuffer, so with `is_end` that scope ends with its buffer, if that has not been submitted yet. */
static GPULAP_INLINE struct tracked_buffer *buffer_for_call(VkCommandBuffer commands, const char *call, bool is_end) {
    if (GPULAP_UNLIKELY(!commands))
        return NULL;
    const struct tracked_device *device = gpulap_dispatch_find(commands);
    struct tracked_buffer *buffer =
        device ? (struct tracked_buffer *)gpulap_find_buffer(device->buffers, commands) : NULL;
    if (GPULAP_LIKELY(buffer && buffer->recorder))
        return buffer;
    if (is_end && buffer && buffer->summary.is_known && !buffer->is_secondary &&
        buffer->summary.late_ends < buffer->open.scopes.count && !atomic_load(&buffer->runs.count))
        buffer->summary.late_ends++;
    else
        explain_missing_recorder(device, buffer, call);
    return NULL;
}

void gpulap_cmd_begin(VkCommandBuffer commands, const gpulap_site *site) {
    struct tracked_buffer *buffer = buffer_for_call(commands, "GPULAP_CMD_BEGIN", false);
    if (buffer)
        gpulap_begin_scope(buffer, KIND_MACRO, site, NULL, 0);
}

void gpulap_cmd_next(VkCommandBuffer commands, const gpulap_site *site) {
    struct tracked_buffer *buffer = buffer_for_call(commands, "GPULAP_CMD_NEXT", false);
    if (buffer)
        gpulap_next_scope(buffer, site, NULL, 0);
}

/* An empty std::string_view has no text at all. */
static const char *text_or_null_word(const char *name, size_t *length) {
    if (name)
        return name;
    name = *length ? "(null)" : "";
    *length = GPULAP_TERMINATED;
    return name;
}

void gpulap_cmd_begin_named(VkCommandBuffer commands, const gpulap_site *site, const char *name, size_t length) {
    struct tracked_buffer *buffer = buffer_for_call(commands, "GPULAP_CMD_BEGIN_NAMED", false);
    name = text_or_null_word(name, &length);
    if (buffer)
        gpulap_begin_scope(buffer, KIND_MACRO, site ? site : &gpulap_no_site, name, length);
}

void gpulap_cmd_next_named(VkCommandBuffer commands, const gpulap_site *site, const char *name, size_t length) {
    struct tracked_buffer *buffer = buffer_for_call(commands, "GPULAP_CMD_NEXT_NAMED", false);
    name = text_or_null_word(name, &length);
    if (buffer)
        gpulap_next_scope(buffer, site ? site : &gpulap_no_site, name, length);
}

void gpulap_cmd_end(VkCommandBuffer commands) {
    struct tracked_buffer *buffer = buffer_for_call(commands, "GPULAP_CMD_END", true);
    if (buffer)
        gpulap_end_scope(buffer, KIND_MACRO);
}

void gpulap_cmd_set_value(VkCommandBuffer commands, int64_t value) {
    struct tracked_buffer *buffer = buffer_for_call(commands, "gpulap_cmd_set_value", false);
    if (!buffer || buffer->dropped_scopes)
        return;
    gpulap_record_deferred_ends(buffer, false);
    gpulap_set_value(buffer->recorder, value);
}

void gpulap_cmd_count_pipeline(VkCommandBuffer commands) {
    struct tracked_buffer *buffer = buffer_for_call(commands, "gpulap_cmd_count_pipeline", false);
    if (buffer && !buffer->dropped_scopes)
        gpulap_count_in_scope(buffer);
}

void gpulap_mark_frame(gpulap_profiler *profiler) {
    const struct gpu *gpu = gpulap_gpu_of(profiler);
    if (gpu && gpu->tracked)
        gpulap_frames_note_mark(gpu->tracked->frames);
    else if (profiler)
        gpulap_log_misuse(
            &profiler->host, GPULAP_ERROR_INVALID_ARGUMENT,
            "gpulap_mark_frame takes the profiler of gpulap_profiler_of; one of your own has gpulap_end_frame");
}
