/* The public calls of hang.h, and the trail of the explicit calls' frames.
 *
 * Only gpulap_submit says that a buffer will run, and in what order. Any other is a sequence by itself. */
#include "core/hangs.h"

#include "base/sort.h"
#include "core/gpu.h"

#include <inttypes.h>
#include <stdio.h>

/* ---- The trail ---- */

/* A primary whose recorder has ended. */
struct pending_primary {
    const struct recording *recording;
    const struct frame_info *frame;
    uint8_t queue;
    bool is_submitted;
};

struct primary_list {
    struct trail *trail;
    const struct frame_info *frame;
    GPULAP_ARRAY(struct pending_primary) primaries;
    uint64_t work;
    int64_t begin_ns;
};

static bool is_ended_primary(const struct recording *recording) {
    return !atomic_load(&recording->recorder) && !recording->is_secondary;
}

static void sum_up_primary(void *user, struct recording *recording) {
    struct primary_list *list = user;
    if (is_ended_primary(recording))
        list->work += gpulap_hash_number(list->frame->id << 1 | !atomic_load(&recording->submit_number));
}

static void list_primary(void *user, struct recording *recording) {
    struct primary_list *list = user;
    if (!is_ended_primary(recording))
        return;
    struct pending_primary *primary = gpulap_array_push(list->trail->device->host, &list->primaries);
    const bool is_submitted = atomic_load(&recording->submit_number);
    list->trail->is_incomplete |= !primary;
    if (primary)
        *primary = (struct pending_primary){recording, list->frame,
                                            is_submitted ? recording->queue : recording->first_queue, is_submitted};
}

static void visit_pending_frames(struct ring *ring, struct primary_list *list, recording_visitor *visit) {
    struct ring_slot *slot;
    for (size_t i = 0; i < GPULAP_RING_SLOTS && (slot = atomic_load(&ring->slots[i])); i++) {
        if (!atomic_load(&slot->id))
            continue;
        list->frame = &slot->info;
        list->begin_ns = GPULAP_MIN(list->begin_ns, slot->info.cpu_begin_ns);
        if (visit)
            gpulap_visit_recordings(&slot->frame, visit, list);
    }
}

/* By queue, with the submitted ones first and in the order of submitting. */
static int compare_primaries(const void *left_item, const void *right_item) {
    const struct pending_primary *left = left_item, *right = right_item;
    if (left->queue != right->queue || left->is_submitted != right->is_submitted)
        return GPULAP_COMPARE(2 * left->queue + !left->is_submitted, 2 * right->queue + !right->is_submitted);
    if (left->is_submitted)
        return GPULAP_COMPARE(left->recording->submit_number, right->recording->submit_number);
    return left->frame != right->frame ? GPULAP_COMPARE(left->frame->id, right->frame->id)
                                       : GPULAP_COMPARE(left->recording->index, right->recording->index);
}

static void trace_recording(struct trail *trail, const struct recording *recording);

static void trace_frame_secondary(struct trail *trail, struct trail_run *run, uint64_t commands) {
    for (const struct recording *secondary = run->next_secondary; secondary; secondary = secondary->next_sibling) {
        if (GPULAP_TO_WORD(secondary->commands) == commands) {
            run->next_secondary = secondary->next_sibling;
            trace_recording(trail, secondary);
            return;
        }
    }
}

/* A run of a reusable buffer loses its source, and its claim to the breadcrumbs, once the buffer is used again. */
static void trace_recording(struct trail *trail, const struct recording *recording) {
    const struct reusable *source = recording->is_reusable_run ? recording->source : NULL;
    const bool is_readable = !recording->is_reusable_run || (source && !recording->is_ambiguous);
    gpulap_trail_add_run(trail, &(struct trail_run){.recording = recording,
                                                    .reads_stamps = is_readable && !(source && source->resets_itself),
                                                    .reads_memory = is_readable,
                                                    .add_secondary = trace_frame_secondary,
                                                    .next_secondary = recording->secondaries});
    if (recording->is_reusable_run && !source && !recording->is_ambiguous && !recording->is_secondary)
        gpulap_trail_add_step(trail, TRAIL_CRUMB, STEP_AFTER_WORK | CRUMB_PROVES | CRUMB_WRITTEN);
}

static void trace_submit(struct trail *trail, const struct pending_primary *primary) {
    char name[96];
    const int length =
        snprintf(name, sizeof name, "%sframe %" PRIu64,
                 gpulap_is_side_work(primary->frame->id) ? "side work after " : "", primary->frame->shown_id);
    if (!primary->is_submitted)
        (void)snprintf(name + length, sizeof name - (size_t)length, ", command buffer %p",
                       (void *)primary->recording->commands);
    /* On lavapipe nothing shows whether a submit has begun. */
    const bool may_wait = primary->is_submitted && !trail->device->is_lavapipe;
    gpulap_trail_add_submit(trail, name, may_wait ? "a semaphore, or earlier work that has no scope" : NULL);
}

static void trace_primaries(struct trail *trail, const struct pending_primary *primaries, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const struct pending_primary *primary = &primaries[i], *before = i ? primary - 1 : NULL;
        const bool follows = before && primary->is_submitted && before->is_submitted && before->queue == primary->queue;
        if (before && !follows)
            gpulap_trail_end_sequence(trail);
        if (!follows)
            gpulap_trail_begin_sequence(trail, primary->queue, primary->is_submitted);
        else
            gpulap_trail_add_step(trail, TRAIL_WORK, STEP_AFTER_WORK);
        if (follows && before->frame != primary->frame)
            gpulap_trail_end_scopes(trail, trail->depth);
        if (!follows || before->recording->submission != primary->recording->submission)
            trace_submit(trail, primary);
        gpulap_trail_set_key(trail, primary->frame->id, primary->recording->index);
        trace_recording(trail, primary->recording);
    }
    if (count)
        gpulap_trail_end_sequence(trail);
}

/* The ring's lock keeps frames from retiring, and the table's keeps reusable buffers from being reset. */
bool gpulap_trace_ring(void *user, struct trail *trail) {
    struct gpu *gpu = user;
    if (!gpulap_trail_lock(trail, &gpu->ring.lock))
        return false;
    struct primary_list list = {.trail = trail, .begin_ns = INT64_MAX};
    visit_pending_frames(&gpu->ring, &list, NULL);
    const bool is_old = trail->is_after_loss || list.begin_ns <= trail->max_begin_ns;
    const bool is_locked = is_old && gpulap_trail_lock(trail, &gpu->reusables.lock);
    if (is_locked) {
        visit_pending_frames(&gpu->ring, &list, sum_up_primary);
        if (gpulap_trail_is_wanted(trail, list.work, list.begin_ns))
            visit_pending_frames(&gpu->ring, &list, list_primary);
        gpulap_sort(list.primaries.items, list.primaries.count, sizeof *list.primaries.items, compare_primaries);
        trace_primaries(trail, list.primaries.items, list.primaries.count);
        gpulap_unlock(&gpu->reusables.lock);
    }
    gpulap_unlock(&gpu->ring.lock);
    gpulap_array_free(trail->device->host, &list.primaries);
    return is_locked || !is_old;
}

/* ---- The public calls ---- */

gpulap_result gpulap_watch_for_hangs(gpulap_profiler *profiler, const gpulap_hang_options *options) {
    static const gpulap_hang_options defaults;
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu)
        return GPULAP_OK;
    options = options ? options : &defaults;
    if (options->timeout_ns < 0)
        return gpulap_fail(&profiler->host, GPULAP_ERROR_INVALID_ARGUMENT,
                           "gpulap_hang_options.timeout_ns is negative");
    const gpulap_result result = gpulap_check_reserved(&profiler->host, gpulap_hang_options, options);
    return result == GPULAP_OK ? gpulap_watchdog_configure(&gpu->watchdog, options) : result;
}

void gpulap_check_for_hang(gpulap_profiler *profiler) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (gpu)
        gpulap_watchdog_check(&gpu->watchdog);
}

void gpulap_report_device_lost(gpulap_profiler *profiler) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (gpu)
        gpulap_watchdog_report_loss(&gpu->watchdog);
}

void gpulap_bind_address(gpulap_profiler *profiler, uint64_t object, const char *name, uint64_t address,
                         uint64_t size_bytes) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu)
        return;
    gpulap_map_address(&gpu->watchdog.addresses, object, "object", (struct address_range){address, size_bytes});
    if (name)
        gpulap_name_address(&gpu->watchdog.addresses, object, name);
}

void gpulap_unbind_address(gpulap_profiler *profiler, uint64_t object) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (gpu)
        gpulap_unmap_address(&gpu->watchdog.addresses, object, (struct address_range){0, UINT64_MAX});
}
