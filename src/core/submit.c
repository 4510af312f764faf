/* Learns where recordings go: to a queue, or into a primary. */
#include "core/gpu.h"
#include "os/process.h"

static bool has_stamps(const struct recording *recording) {
    for (const struct block *block = recording->blocks; block; block = block->next)
        if (block->query_count)
            return true;
    return false;
}

/* Whether a recording of this frame is complete and has not been sent anywhere yet. */
static bool can_send(struct gpu *gpu, struct recording *recording, const char *call) {
    if (recording->recorder) {
        gpulap_log_misuse(gpu->host, GPULAP_ERROR_RECORDER_LEFT_OPEN, "%s: call gpulap_end_commands for %p first", call,
                          (void *)recording->commands);
        return false;
    }
    if (!recording->submit_order && !recording->is_executed)
        return true;
    if (has_stamps(recording)) {
        recording->is_refused = true;
        gpulap_log_misuse(gpu->host, GPULAP_ERROR_SIMULTANEOUS_USE,
                          "%s: %p runs a second time, so it is not timed; use gpulap_begin_reusable, or give its usage "
                          "flags in gpulap_commands_options",
                          call, (void *)recording->commands);
    }
    return false;
}

static struct submission *add_submission(struct gpu *gpu, struct frame *frame) {
    struct submission *submission = gpulap_frame_allocate(gpu, frame, sizeof *submission);
    if (submission) {
        submission->shown = (gpulap_submission){gpulap_now_ns(), gpulap_thread_id(), GPULAP_NO_SCOPE};
        GPULAP_PUSH_FRONT(&frame->submissions, submission, next);
    }
    return submission;
}

static void move_to_queue(struct gpu *gpu, struct recording *recording, gpulap_queue queue) {
    const struct queue *from = &gpu->queues[recording->queue], *to = &gpu->queues[queue];
    if (from != to && (recording->covers_others || from->family != to->family))
        gpulap_log_misuse(gpu->host, GPULAP_ERROR_INVALID_ARGUMENT,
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
    struct frame *frame = gpulap_ring_find_open(gpu, id, "gpulap_submit").frame;
    if (frame && !gpulap_gpu_has_queue(gpu, queue, "gpulap_submit"))
        frame = NULL;
    struct submission *submission = NULL;
    for (uint32_t i = 0; i < count; i++) {
        struct recording *recording = gpulap_recording_to_run(gpu, frame, commands[i]);
        if (!frame || !recording || !can_send(gpu, recording, "gpulap_submit"))
            continue;
        submission = submission ? submission : add_submission(gpu, frame);
        recording->submission = submission;
        recording->submit_order = atomic_fetch_add(&frame->submitted_count, 1) + 1;
        move_to_queue(gpu, recording, queue);
        GPULAP_PUSH_FRONT(&frame->uncopied[queue], recording, next_uncopied);
    }
}

static void execute_in_frame(struct gpu *gpu, gpulap_recorder *recorder, VkCommandBuffer commands) {
    struct frame *frame = recorder && recorder->recording ? recorder->frame : NULL;
    struct recording *secondary = gpulap_recording_to_run(gpu, frame, commands);
    if (secondary)
        secondary->awaits_execute = false;
    if (recorder && secondary)
        gpulap_pass_follow(recorder, secondary);
    if (!frame || !secondary || !can_send(gpu, secondary, "gpulap_execute_commands") ||
        !gpulap_space_put_pair(recorder, GPULAP_RECORD(OP_EXECUTE, 0), GPULAP_TO_WORD(commands)))
        return;
    secondary->is_executed = true;
    *(recorder->last_secondary ? &recorder->last_secondary->next_sibling : &recorder->recording->secondaries) =
        secondary;
    recorder->last_secondary = secondary;
}

void gpulap_execute_commands(gpulap_profiler *profiler, gpulap_recorder *recorder, uint32_t count,
                             const VkCommandBuffer *secondaries) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu || !secondaries)
        return;
    if (recorder) {
        gpulap_recorder_settle(recorder);
        gpulap_total_open(recorder);
        gpulap_counting_end(recorder, false); /* secondaries would have to inherit the query */
    }
    for (uint32_t i = 0; i < count; i++) {
        if (!recorder || atomic_load(&recorder->owner) != GPULAP_REUSABLE_OWNER)
            execute_in_frame(gpu, recorder, secondaries[i]);
        else if (gpulap_reusable_adopt(recorder, secondaries[i]))
            gpulap_space_put_pair(recorder, GPULAP_RECORD(OP_EXECUTE, 0), GPULAP_TO_WORD(secondaries[i]));
    }
}
