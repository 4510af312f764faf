/* A recorder's start and end, and the public calls that tell it of passes and resolves. */
#include "core/record/recorder.h"

#include "core/record/markers.h"
#include "os/process.h"

#include <string.h>

#define FIRST_BLOCK_WORDS 32

/* ---- Starting ---- */

void gpulap_recorder_reset(gpulap_recorder *recorder, const struct device *device, VkCommandBuffer commands,
                           const gpulap_commands_options *options, bool has_labels) {
    struct record_stream *stream = &recorder->stream;
    memset(recorder, 0, offsetof(gpulap_recorder, pool));
    stream->device = device;
    stream->commands = commands;
    stream->write_timestamp = device->CmdWriteTimestamp;
    stream->floor = UINT32_MAX;
    stream->pass = gpulap_pass_initial(options->usage, options->view_mask, options->flags & GPULAP_COMMANDS_RESUMING);
    stream->forbids_queries = options->flags & GPULAP_COMMANDS_UNTIMED;
    /* Labels are not among the commands that a transfer-only queue of Vulkan 1.3 and earlier accepts. */
    recorder->has_labels = has_labels && device->queues[options->queue].flags & GPULAP_WORK_QUEUE_FLAGS;
    recorder->is_secondary = stream->pass.is_inside || options->flags & GPULAP_COMMANDS_SECONDARY;
    recorder->frame_stamps.may_probe = recorder->resolver.covers_queue = !recorder->is_secondary;
    recorder->resolver.covers_reusable_runs = options->flags & GPULAP_COMMANDS_SAME_BATCH;
}

static gpulap_status find_buffer_status(gpulap_recorder *recorder, const gpulap_commands_options *options) {
    struct record_stream *stream = &recorder->stream;
    if (stream->forbids_queries || !stream->device->queues[options->queue].valid_bits)
        return GPULAP_STATUS_UNSUPPORTED;
    if (!(options->usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT))
        return GPULAP_STATUS_TIMED;
    if (stream->reusable && !recorder->is_secondary && options->flags & GPULAP_COMMANDS_ONE_QUEUE)
        return GPULAP_STATUS_TIMED;
    stream->forbids_queries = true;
    gpulap_log_warning(
        stream->device->host, GPULAP_ERROR_SIMULTANEOUS_USE,
        "a command buffer with SIMULTANEOUS_USE is not timed, since two runs would write the same queries");
    return GPULAP_STATUS_UNSUPPORTED;
}

static void attach_recording(gpulap_recorder *recorder, struct recording *recording,
                             const gpulap_commands_options *options, const struct plan *plan) {
    recorder->stream.status = (uint8_t)find_buffer_status(recorder, options);
    recording->commands = recorder->stream.commands;
    atomic_init(&recording->recorder, recorder);
    recording->awaits_execute = recording->is_secondary = recorder->is_secondary;
    recording->thread_id = gpulap_thread_id();
    recording->queue = recording->first_queue = (uint8_t)options->queue;
    recording->is_untimed = recorder->stream.status != GPULAP_STATUS_TIMED;
    gpulap_sampler_begin(&recorder->sampler, plan);
    recorder->frame_stamps.is_sampled = plan->is_sampled;
    recorder->frame_stamps.needs_total =
        plan->is_selective && !recorder->is_secondary && !(options->flags & GPULAP_COMMANDS_INTERIOR);
    recording->is_partly_timed = plan->is_selective && !recorder->frame_stamps.needs_total;
}

struct recording *gpulap_record_into_frame(gpulap_recorder *recorder, struct pending_frame *frame,
                                           const gpulap_commands_options *options) {
    const uint32_t recording_words = GPULAP_WORDS(sizeof(struct recording)), index = gpulap_next_recording_index(frame);
    const struct frame_size expected =
        index < frame->expected.busy_recordings ? frame->expected : (struct frame_size){0};
    uint32_t words = GPULAP_MIN(recording_words + FIRST_BLOCK_WORDS + expected.words, GPULAP_CHUNK_WORDS);
    uint64_t *memory = gpulap_arenas_take_words(&frame->arenas, GPULAP_MIN(words, GPULAP_CHUNK_WORDS / 4), &words);
    recorder->stream.frame = frame; /* even without memory, to count the scopes that are dropped */
    if (!memory)
        return NULL;
    struct recording *recording = memset(memory, 0, sizeof *recording);
    recording->index = index;
    attach_recording(recorder, recording, options, &frame->plan);
    gpulap_stream_start(&recorder->stream, recording, memory + recording_words, words - recording_words);
    recorder->stream.expected_stamps = expected.stamps;
    return recording;
}

/* Where the host cannot reset queries between runs, the buffer must, and only its start is sure to allow that. */
static gpulap_status begin_with_reset(gpulap_recorder *recorder) {
    struct record_stream *stream = &recorder->stream;
    struct segment_range queries;
    if (recorder->is_secondary || !gpulap_stream_can_transfer(stream)) {
        gpulap_log_warning(
            stream->device->host, GPULAP_ERROR_NEEDS_RESET,
            "a reusable buffer is not timed, since it cannot begin with a reset: enable hostQueryReset, declare "
            "GPULAP_FEATURE_HOST_QUERY_RESET and leave out SIMULTANEOUS_USE");
        return GPULAP_STATUS_UNSUPPORTED;
    }
    if (!gpulap_reusable_take_queries(stream->reusable, SEGMENT_TIMESTAMPS, GPULAP_SELF_RESET_QUERIES, &queries))
        return GPULAP_STATUS_NO_CAPACITY;
    gpulap_stream_use_queries(stream, queries);
    gpulap_reset_queries(stream->device, stream->commands, queries);
    stream->reusable->resets_itself = true;
    return GPULAP_STATUS_TIMED;
}

void gpulap_record_into_reusable(gpulap_recorder *recorder, struct reusable *reusable,
                                 const gpulap_commands_options *options, const struct plan *plan, bool is_timing) {
    struct record_stream *stream = &recorder->stream;
    reusable->is_simultaneous = options->usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    stream->reusable = reusable;
    stream->forbids_statistics = !reusable->is_tracked;
    attach_recording(recorder, &reusable->recording, options, plan);
    gpulap_stream_start(stream, &reusable->recording, reusable->first_words, GPULAP_REUSABLE_FIRST_WORDS);
    if (stream->status == GPULAP_STATUS_TIMED && !is_timing)
        stream->status = GPULAP_STATUS_FILTERED;
    if (stream->status == GPULAP_STATUS_TIMED && !reusable->is_tracked &&
        (!stream->device->ResetQueryPool || reusable->is_simultaneous))
        stream->status = (uint8_t)begin_with_reset(recorder);
    reusable->recording.is_untimed = stream->status != GPULAP_STATUS_TIMED;
}

/* ---- Passes, secondaries and resolves ---- */

static void end_pending_labels(gpulap_recorder *recorder) {
    for (; recorder->pending_label_ends; recorder->pending_label_ends--)
        recorder->stream.device->CmdEndLabel(recorder->stream.commands);
}

static void cut_statistics_short(gpulap_recorder *recorder) {
    gpulap_statistics_end(&recorder->statistics, &recorder->stream, false);
}

/* Goes where the buffer's work ends, as far as stamps can cover it. */
static void stamp_end_of_work(gpulap_recorder *recorder) {
    if (recorder->stream.recording && recorder->sampler.is_in_span && gpulap_sampler_leave_span(&recorder->sampler))
        gpulap_stamp_span_edge(&recorder->stream, SPAN_END, recorder->sampler.plan.span.pair);
    gpulap_stamp_after_work(&recorder->frame_stamps, &recorder->stream);
}

void gpulap_recorder_add_pending_commands(gpulap_recorder *recorder) {
    if (recorder->statistics.is_overdue)
        cut_statistics_short(recorder);
    if (!gpulap_pass_forbids_commands(&recorder->stream.pass))
        end_pending_labels(recorder);
}

static void leave_subpass(gpulap_recorder *recorder) {
    gpulap_enter_slow_path(recorder);
    if (recorder->stream.pass.is_inside && recorder->statistics.began_in_pass)
        cut_statistics_short(recorder);
}

void gpulap_begin_pass(gpulap_recorder *recorder, uint32_t view_mask, uint32_t flags) {
    if (!recorder)
        return;
    leave_subpass(recorder);
    gpulap_stamp_before_work(&recorder->frame_stamps, &recorder->stream);
    /* Secondaries may not run under an active query, and a buffer that ends suspended could not end it. */
    if (flags & (GPULAP_PASS_SECONDARIES | GPULAP_PASS_SUSPENDING))
        cut_statistics_short(recorder);
    gpulap_pass_begin(&recorder->stream.pass, view_mask, flags);
    recorder->stream.markers.is_held = false;
}

void gpulap_end_pass(gpulap_recorder *recorder) {
    if (!recorder)
        return;
    leave_subpass(recorder);
    if (recorder->stream.pass.will_suspend)
        stamp_end_of_work(recorder);
    gpulap_pass_end(&recorder->stream.pass);
}

void gpulap_recorder_before_secondaries(gpulap_recorder *recorder) {
    gpulap_enter_slow_path(recorder);
    gpulap_stamp_before_work(&recorder->frame_stamps, &recorder->stream);
    cut_statistics_short(recorder); /* secondaries would have to inherit the query */
}

void gpulap_resolve(gpulap_recorder *recorder) {
    if (!recorder || !recorder->stream.recording || !recorder->stream.frame)
        return;
    struct record_stream *stream = &recorder->stream;
    gpulap_enter_slow_path(recorder);
    stamp_end_of_work(recorder);
    if (stream->pass.is_inside)
        gpulap_log_misuse(stream->device->host, GPULAP_ERROR_INVALID_ARGUMENT,
                          "gpulap_resolve does nothing inside a render pass: call it after the pass");
    if (gpulap_stream_can_transfer(stream))
        gpulap_record_resolve(&recorder->resolver, stream);
}

/* ---- Ending ---- */

void gpulap_recorder_abandon_scopes(gpulap_recorder *recorder) {
    gpulap_stream_close_fast_path(&recorder->stream);
    cut_statistics_short(recorder);
    recorder->late_ends += recorder->stream.depth + recorder->too_deep_scopes;
    while (recorder->stream.depth)
        gpulap_pop_scope(recorder);
    recorder->too_deep_scopes = 0;
}

void gpulap_recorder_finish(gpulap_recorder *recorder) {
    struct record_stream *stream = &recorder->stream;
    gpulap_stream_close_fast_path(stream);
    /* With a recording, the tree's builder reports this, and can name the scope. */
    if (stream->depth && !stream->recording)
        gpulap_log_misuse(stream->device->host, GPULAP_ERROR_SCOPE_LEFT_OPEN,
                          "gpulap_end_commands: %u scopes have no GPULAP_END", stream->depth);
    gpulap_recorder_abandon_scopes(recorder);
    end_pending_labels(recorder); /* even between the parts of a suspended pass, where Vulkan allows a label */
    stamp_end_of_work(recorder);
    /* Without a last stamp, nothing else would show that the GPU is stuck in the last scope. */
    if (stream->markers.count && (stream->status != GPULAP_STATUS_TIMED || stream->markers.mode == MARKERS_HUNTING))
        gpulap_put_marker(stream, MARKER_AFTER_WORK);
}

void gpulap_recorder_detach(gpulap_recorder *recorder) {
    struct record_stream *stream = &recorder->stream;
    gpulap_stream_close_fast_path(stream);
    if (stream->recording) {
        gpulap_stream_seal_block(stream);
        stream->recording->ends_suspended = stream->pass.is_suspended && !stream->pass.is_inside;
        atomic_store_explicit(&stream->recording->recorder, NULL, memory_order_release);
    }
    stream->recording = NULL;
    stream->frame = NULL;
    stream->reusable = NULL;
    stream->last_stamp = STAMP_STALE;
    stream->markers = (struct stream_markers){0};
    recorder->statistics.block = NULL;
}

bool gpulap_recorder_has_ended(const gpulap_recorder *recorder, const char *call) {
    if (recorder->is_ended)
        gpulap_log_misuse(recorder->stream.device->host, GPULAP_ERROR_EXTRA_END,
                          "%s: the recorder of %p has ended already", call, (void *)recorder->stream.commands);
    return recorder->is_ended;
}

const char *gpulap_recorder_first_name(const gpulap_recorder *recorder) {
    const struct record_stream *stream = &recorder->stream;
    const struct block *block = stream->recording->blocks;
    const uint64_t *record = gpulap_block_records(block);
    if (block == stream->block ? record == stream->cursor : !block->record_words)
        return "";
    if ((*record & TAG_MASK) == TAG_BEGIN)
        return ((const gpulap_site *)GPULAP_FROM_WORD(*record))->name;
    return (*record & TAG_MASK) == TAG_OTHER && GPULAP_RECORD_OP(*record) == OP_NAME ? (const char *)(record + 1) : "";
}
