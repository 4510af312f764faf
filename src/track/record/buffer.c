/* Begins and ends the recordings of a command buffer. */
#include "track/record/buffer.h"

#include "core/record/markers.h"

#include <string.h>

/* After this many recordings that each ran once, the next is taken to do so too, so that a budget can sample it. */
#define TRUSTED_SINGLE_USE_STREAK 3

static void hold_buffer(struct tracked_buffer *buffer) {
    while (atomic_exchange_explicit(&buffer->is_held, true, memory_order_acquire))
        gpulap_sleep_a_millisecond();
}

static void release_buffer(struct tracked_buffer *buffer) {
    atomic_store_explicit(&buffer->is_held, false, memory_order_release);
}

void gpulap_buffer_visit(struct tracked_buffer *buffer, recording_visitor *visit, void *user) {
    hold_buffer(buffer);
    visit(user, &buffer->storage.recording);
    release_buffer(buffer);
}

void gpulap_tracked_buffer_init(struct tracked_buffer *buffer, struct recording_context *context,
                                VkCommandBuffer handle, struct pool_traits pool, bool is_secondary) {
    buffer->context = context;
    buffer->handle = handle;
    buffer->pool = pool;
    buffer->is_secondary = is_secondary;
    buffer->storage.suballocators = context->suballocators;
    buffer->storage.is_tracked = true;
}

void gpulap_buffer_reset(struct tracked_buffer *buffer) {
    if (!buffer->recorder && !buffer->summary.is_known)
        return;
    if (buffer->recorder)
        gpulap_recorder_discard(buffer->recorder);
    const uint32_t runs = atomic_load_explicit(&buffer->runs.count, memory_order_relaxed);
    if (runs)
        buffer->single_use_streak =
            runs == 1 ? GPULAP_MIN(buffer->single_use_streak + 1, TRUSTED_SINGLE_USE_STREAK) : 0;
    /* It was discarded, or submitted by a call that gpulap does not see. */
    buffer->runs.needs_reset |= !runs && buffer->summary.has_queries;
    atomic_store_explicit(&buffer->runs.count, 0, memory_order_relaxed);
    buffer->summary = (struct buffer_summary){0};
    buffer->recorder = NULL;
    hold_buffer(buffer);
    gpulap_reusable_restart(&buffer->storage);
    release_buffer(buffer);
}

void gpulap_tracked_buffer_free(struct tracked_buffer *buffer) {
    struct host *host = buffer->context->host;
    gpulap_buffer_reset(buffer);
    gpulap_reusable_free(&buffer->storage);
    gpulap_open_scopes_free(host, &buffer->open);
    gpulap_array_free(host, &buffer->secondaries);
}

bool gpulap_buffer_reset_queries(struct tracked_buffer *buffer) {
    if (!buffer->context->device->ResetQueryPool)
        return false;
    if (buffer->runs.needs_reset)
        gpulap_reusable_reset_queries(&buffer->storage);
    buffer->runs.needs_reset = false;
    return true;
}

static gpulap_commands_options choose_options(const struct tracked_buffer *buffer, VkCommandBufferUsageFlags usage,
                                              uint32_t view_mask) {
    /* A secondary that is submitted once can still be executed twice in that submit. */
    if (usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT && !buffer->is_secondary)
        usage &= ~(VkFlags)VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    if (!buffer->is_secondary) /* Vulkan ignores this in a primary */
        usage &= ~(VkFlags)VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    return (gpulap_commands_options){
        .queue = buffer->pool.queue,
        /* The submit gives the frame its total. */
        .flags = GPULAP_COMMANDS_INTERIOR | (buffer->is_secondary ? GPULAP_COMMANDS_SECONDARY : 0) |
                 (buffer->pool.is_untimed ? GPULAP_COMMANDS_UNTIMED : 0) |
                 (buffer->pool.is_only_queue ? GPULAP_COMMANDS_ONE_QUEUE : 0),
        .usage = usage,
        .view_mask = view_mask,
    };
}

void gpulap_buffer_begin(struct tracked_buffer *buffer, VkCommandBufferUsageFlags usage, uint32_t view_mask,
                         bool is_own) {
    struct recording_context *context = buffer->context;
    const struct device *device = context->device;
    gpulap_buffer_reset(buffer);
    const gpulap_commands_options options = choose_options(buffer, usage, view_mask);
    struct buffer_summary *summary = &buffer->summary;
    summary->is_simultaneous = options.usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    summary->is_copied = device->is_lavapipe || summary->is_simultaneous;
    summary->resets_on_gpu = summary->is_copied || !device->ResetQueryPool;
    if (!summary->resets_on_gpu)
        gpulap_buffer_reset_queries(buffer);
    buffer->secondaries.count = buffer->open.scopes.count = 0;
    memset(&buffer->has_deferred_commands, 0,
           offsetof(struct tracked_buffer, context) - offsetof(struct tracked_buffer, has_deferred_commands));

    gpulap_commands_options allowed = options;
    if (summary->resets_on_gpu && !(device->queues[options.queue].flags & GPULAP_WORK_QUEUE_FLAGS))
        allowed.flags |= GPULAP_COMMANDS_UNTIMED;
    const bool has_labels = !is_own && atomic_load_explicit(&context->settings->has_labels, memory_order_relaxed);
    buffer->recorder =
        gpulap_recorder_take(context->recorders, GPULAP_FOR_TRACKED, buffer->handle, &allowed, has_labels);
    if (!buffer->recorder) {
        atomic_store(&context->has_lost_buffers, true);
        return;
    }
    struct plan plan;
    gpulap_budget_plan_outside_frame(context->budget,
                                     usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT ||
                                         buffer->single_use_streak == TRUSTED_SINGLE_USE_STREAK,
                                     &plan);
    hold_buffer(buffer);
    gpulap_record_into_reusable(buffer->recorder, &buffer->storage, &allowed, &plan,
                                is_own || gpulap_ring_is_timing(context->settings));
    buffer->storage.recording.is_tracked = true;
    release_buffer(buffer);

    struct record_stream *stream = &buffer->recorder->stream;
    summary->has_work = stream->pass.is_inside;
    if (!is_own)
        gpulap_use_markers(stream, context->markers, &options, !summary->has_work);
    buffer->has_deferred_commands = stream->markers.is_held;
    if (stream->status == GPULAP_STATUS_TIMED) {
        stream->last_stamp = stream->pass.is_inside ? STAMP_STALE : STAMP_EARLIER;
        stream->after_stamp = gpulap_sees_all_work(buffer) ? STAMP_FRESH : STAMP_STALE;
    }
}

void gpulap_put_stamp_barrier(struct tracked_buffer *buffer) {
    struct record_stream *stream = &buffer->recorder->stream;
    if (!buffer->needs_stamp_barrier || !gpulap_pass_is_outside(&stream->pass))
        return;
    if (stream->page)
        stream->device->CmdPipelineBarrier(buffer->handle, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                                           VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, 0, 0, NULL, 0, NULL, 0, NULL);
    buffer->needs_stamp_barrier = false;
}

void gpulap_buffer_end(struct tracked_buffer *buffer) {
    gpulap_recorder *recorder = buffer->recorder;
    struct buffer_summary *summary = &buffer->summary;
    const struct recording *recording = &buffer->storage.recording;
    gpulap_put_stamp_barrier(buffer);
    if (!buffer->is_secondary)
        gpulap_carry_scopes(recorder);
    gpulap_recorder_finish(recorder);
    summary->is_known = true;
    summary->ends_suspended = recorder->stream.pass.is_suspended;
    summary->ends_with_stamp = recorder->stream.last_stamp == STAMP_FRESH;
    summary->has_queries = recorder->stream.page || recording->statistics;
    summary->needs_earlier_stamp = recording->needs_earlier_stamp;
    summary->has_records = recording->blocks->next ||
                           recorder->stream.cursor != gpulap_block_records(recording->blocks) ||
                           recording->counts.dropped_scopes || summary->late_ends;
    gpulap_recorder_detach(recorder);
    recorder->late_ends = 0;
    gpulap_recorder_put(recorder);
    buffer->recorder = NULL;
}
