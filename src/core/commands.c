/* The public calls that begin and end command buffers, and say where they go: to a queue, or into a primary. */
#include "core/gpu.h"
#include "core/record/markers.h"
#include "os/process.h"

#include <inttypes.h>

static const gpulap_commands_options default_options;

/* ---- Beginning and ending ---- */

static uint64_t *find_parent(struct host *host, gpulap_frame_id id, gpulap_scope_ref parent) {
    if (parent.anchor && parent.frame != id)
        gpulap_log_misuse(host, GPULAP_ERROR_STALE_FRAME,
                          "gpulap_commands_options.parent is a scope of frame %" PRIu64 ", not of frame %" PRIu64,
                          parent.frame, id);
    return parent.frame == id ? parent.anchor : NULL;
}

gpulap_recorder *gpulap_begin_commands(gpulap_profiler *profiler, gpulap_frame_id id, VkCommandBuffer commands,
                                       const gpulap_commands_options *options) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu)
        return NULL;
    options = options ? options : &default_options;
    const struct frame_lookup found = gpulap_ring_find_open(&gpu->ring, id, "gpulap_begin_commands");
    if (!found.slot)
        return found.untimed & UNTIMED_LABELS ? gpulap_recorder_take(&gpu->recorders, id, commands, options, true)
                                              : NULL;
    struct pending_frame *frame = &found.slot->frame;
    gpulap_pending_frame_prefetch(frame, commands);
    gpulap_recorder *recorder = gpulap_recorder_take(&gpu->recorders, id, commands, options, frame->has_labels);
    struct recording *recording = recorder ? gpulap_record_into_frame(recorder, frame, options) : NULL;
    if (recording) {
        recording->parent = find_parent(&profiler->host, id, options->parent);
        recording->reusables_begun = atomic_load_explicit(&gpu->reusables.begun_count, memory_order_relaxed);
        if (!found.slot->is_timed)
            recorder->stream.status = GPULAP_STATUS_FILTERED;
        gpulap_use_markers(&recorder->stream, &gpu->markers, options, false);
        gpulap_add_recording(frame, recording);
    } else {
        atomic_store(&frame->lost_a_recording, true);
    }
    return recorder;
}

gpulap_recorder *gpulap_begin_reusable(gpulap_profiler *profiler, VkCommandBuffer commands,
                                       const gpulap_commands_options *options) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu)
        return NULL;
    options = options ? options : &default_options;
    gpulap_reusable_table_remove(&gpu->reusables, commands);
    gpulap_recorder *recorder = gpulap_recorder_take(&gpu->recorders, GPULAP_FOR_REUSABLE, commands, options,
                                                     atomic_load(&gpu->ring.has_labels));
    struct reusable *reusable = recorder ? gpulap_reusable_table_add(&gpu->reusables, commands) : NULL;
    if (reusable) {
        struct plan plan;
        gpulap_budget_plan_outside_frame(&gpu->budget, options->usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
                                         &plan);
        gpulap_record_into_reusable(recorder, reusable, options, &plan, atomic_load(&gpu->ring.is_timing));
        gpulap_use_markers(&recorder->stream, &gpu->markers, options, false);
    }
    return recorder;
}

void gpulap_end_commands(gpulap_recorder *recorder) {
    if (!recorder || gpulap_recorder_has_ended(recorder, "gpulap_end_commands"))
        return;
    gpulap_recorder_finish(recorder);
    if (recorder->stream.reusable)
        gpulap_reusable_table_finish(recorder->stream.reusable->table, recorder);
    else
        gpulap_recorder_detach(recorder);
    gpulap_recorder_put(recorder);
}

void gpulap_release_commands(gpulap_profiler *profiler, VkCommandBuffer commands) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (gpu)
        gpulap_reusable_table_remove(&gpu->reusables, commands);
}

/* ---- Submitting and executing ---- */

static bool has_stamps(const struct recording *recording) {
    for (const struct block *block = recording->blocks; block; block = block->next)
        if (block->query_count)
            return true;
    return false;
}

/* Whether a recording of this frame is complete, and has been neither submitted nor executed yet. */
static bool is_ready_to_run(struct host *host, struct recording *recording, const char *call) {
    if (recording->recorder) {
        gpulap_log_misuse(host, GPULAP_ERROR_RECORDER_LEFT_OPEN, "%s: call gpulap_end_commands for %p first", call,
                          (void *)recording->commands);
        return false;
    }
    if (!recording->submit_order && !recording->is_executed)
        return true;
    if (has_stamps(recording)) {
        recording->is_ambiguous = true;
        gpulap_log_misuse(host, GPULAP_ERROR_SIMULTANEOUS_USE,
                          "%s: %p runs a second time, so it is not timed; use gpulap_begin_reusable, or give its usage "
                          "flags in gpulap_commands_options",
                          call, (void *)recording->commands);
    }
    return false;
}

static void move_to_queue(const struct device *device, struct recording *recording, gpulap_queue queue) {
    const struct queue *from = &device->queues[recording->queue], *to = &device->queues[queue];
    if (from != to && (recording->copies_others || from->family != to->family))
        gpulap_log_misuse(device->host, GPULAP_ERROR_INVALID_ARGUMENT,
                          "gpulap_submit: %p was recorded for the queue \"%.64s\" and cannot move to \"%.64s\": set "
                          "gpulap_commands_options.queue",
                          (void *)recording->commands, from->name, to->name);
    recording->queue = (uint8_t)queue;
}

void gpulap_submit(gpulap_profiler *profiler, gpulap_frame_id id, gpulap_queue queue, uint32_t count,
                   const VkCommandBuffer *commands) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu || !commands)
        return;
    struct ring_slot *slot = gpulap_ring_find_open(&gpu->ring, id, "gpulap_submit").slot;
    struct pending_frame *frame =
        slot && gpulap_device_has_queue(&gpu->device, queue, "gpulap_submit") ? &slot->frame : NULL;
    uint64_t number = atomic_fetch_add_explicit(&gpu->submitted_count, count, memory_order_relaxed);
    struct submission *submission = NULL;
    const struct recording *first = NULL;
    for (uint32_t i = 0; i < count; i++) {
        struct recording *recording = gpulap_recording_to_run(&gpu->reusables, frame, commands[i]);
        if (!frame || !recording || !is_ready_to_run(&profiler->host, recording, "gpulap_submit"))
            continue;
        if (!submission)
            submission = gpulap_add_submission(
                frame, (struct submission){.time_ns = gpulap_now_ns(),
                                           .thread_id = gpulap_thread_id(),
                                           .number = gpulap_next_submission_number(&gpu->device.queues[queue]),
                                           .queue = (uint8_t)queue});
        first = first ? first : recording;
        if (submission)
            submission->is_partly_timed = first->is_partly_timed || recording->is_partly_timed;
        recording->submission = submission;
        recording->submit_order = atomic_fetch_add(&frame->submitted_count, 1) + 1;
        move_to_queue(&gpu->device, recording, queue);
        atomic_store_explicit(&recording->submit_number, ++number, memory_order_release);
        GPULAP_PUSH_FRONT(&frame->uncopied[queue], recording, next_uncopied);
    }
}

static void execute_in_frame(struct reusable_table *reusables, gpulap_recorder *recorder, VkCommandBuffer commands) {
    struct pending_frame *frame = recorder && recorder->stream.recording ? recorder->stream.frame : NULL;
    struct recording *secondary = gpulap_recording_to_run(reusables, frame, commands);
    if (!frame || !secondary)
        return;
    struct record_stream *stream = &recorder->stream;
    secondary->awaits_execute = false;
    gpulap_pass_follow_secondary(&stream->pass, secondary->ends_suspended);
    if (!is_ready_to_run(reusables->host, secondary, "gpulap_execute_commands") ||
        !gpulap_stream_put_pair(stream, GPULAP_RECORD(OP_EXECUTE, 0), GPULAP_TO_WORD(commands)))
        return;
    secondary->is_executed = true;
    *(recorder->last_secondary ? &recorder->last_secondary->next_sibling : &stream->recording->secondaries) = secondary;
    recorder->last_secondary = secondary;
}

void gpulap_execute_commands(gpulap_profiler *profiler, gpulap_recorder *recorder, uint32_t count,
                             const VkCommandBuffer *secondaries) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu || !secondaries)
        return;
    if (recorder)
        gpulap_recorder_before_secondaries(recorder);
    for (uint32_t i = 0; i < count; i++) {
        if (recorder && atomic_load(&recorder->pool.taken_for) == GPULAP_FOR_REUSABLE)
            gpulap_reusable_table_execute(&gpu->reusables, recorder, secondaries[i]);
        else
            execute_in_frame(&gpu->reusables, recorder, secondaries[i]);
    }
}
