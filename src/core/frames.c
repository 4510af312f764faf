/* The public calls that begin, end and retire frames, and read the latest. */
#include "core/gpu.h"
#include "core/record/markers.h"

/* Takes back the recorders of frames that are long gone, which will never be ended. */
static void discard_forgotten_recorders(struct gpu *gpu, gpulap_frame_id id) {
    const gpulap_frame_id after_id = gpulap_is_side_work(id) ? GPULAP_SIDE_WORK_BASE : 0;
    for (gpulap_recorder *recorder = atomic_load(&gpu->recorders.all); recorder; recorder = recorder->pool.next) {
        const gpulap_frame_id frame = atomic_load(&recorder->pool.taken_for);
        if (frame > after_id && frame <= id - GPULAP_RING_HISTORY && !gpulap_ring_is_pending(&gpu->ring, frame))
            gpulap_recorder_discard(recorder);
    }
}

static gpulap_frame_id begin_in_ring(gpulap_profiler *profiler, bool is_side_work) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu)
        return 0;
    if (!is_side_work)
        gpulap_plan_markers(&gpu->markers, gpulap_ring_is_sparing(&gpu->ring));
    const gpulap_frame_id id = gpulap_ring_begin(&gpu->ring, is_side_work, atomic_load(&gpu->retirer.unfinished.count));
    if (id % GPULAP_RING_HISTORY == 0)
        discard_forgotten_recorders(gpu, id);
    return id;
}

gpulap_frame_id gpulap_begin_frame(gpulap_profiler *profiler) {
    return begin_in_ring(profiler, false);
}

gpulap_frame_id gpulap_begin_side_work(gpulap_profiler *profiler) {
    return begin_in_ring(profiler, true);
}

void gpulap_end_frame(gpulap_profiler *profiler, gpulap_frame_id id) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu)
        return;
    const int64_t now_ns = gpulap_now_ns();
    const struct frame_lookup found = gpulap_ring_end(&gpu->ring, id, now_ns);
    if ((!found.slot && !found.untimed) || gpulap_is_side_work(id))
        return;
    const gpulap_event mark = gpulap_frame_mark(id, "frame", now_ns);
    gpulap_event events[] = {mark, mark};
    events[1].kind = GPULAP_EVENT_FRAMES_LOST;
    events[1].name = "no room in the frame ring";
    events[1].as.value = 1;
    gpulap_emit_events(profiler, events, found.untimed & UNTIMED_SKIPPED ? 2 : 1);
}

static void put_markers_back(void *slots, struct recording *recording) {
    if (!recording->is_reusable_run)
        gpulap_marker_slot_put(slots, recording->markers);
}

static void detach_recorder(void *user, struct recording *recording) {
    (void)user;
    if (recording->recorder)
        gpulap_recorder_detach(recording->recorder);
}

/* For a frame that had a slot only so that its markers could be told apart. */
static void drop_untimed_frame(struct gpu *gpu, struct ring_slot *slot) {
    struct unfinished_work work = {.frame = slot->info};
    gpulap_visit_recordings(&slot->frame, detach_recorder, NULL);
    gpulap_free_list_put(&gpu->queries.free_lists[SEGMENT_MEMORY],
                         gpulap_pending_frame_recycle(&slot->frame, &work.pages));
    gpulap_unfinished_update(&gpu->retirer.unfinished, &work);
    gpulap_ring_put_slot(&gpu->ring, slot);
}

void gpulap_retire_frame(gpulap_profiler *profiler, gpulap_frame_id id) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu || !id)
        return;
    gpulap_watchdog_before_retire(&gpu->watchdog);
    struct ring_slot *slot = gpulap_ring_remove(&gpu->ring, id, gpulap_now_ns());
    if (!slot) {
        gpulap_unfinished_update(&gpu->retirer.unfinished, NULL);
        return;
    }
    gpulap_reusable_table_collect(&gpu->reusables, &slot->frame);
    if (atomic_load(&gpu->markers.slots.canary))
        gpulap_visit_recordings(&slot->frame, put_markers_back, &gpu->markers.slots);
    if (!slot->is_timed) {
        drop_untimed_frame(gpu, slot);
        return;
    }
    const struct frame_outcome outcome = gpulap_retire(&gpu->retirer, &slot->frame, &slot->info);
    gpulap_ring_note_retired(&gpu->ring, id, slot, &outcome);
}

const gpulap_frame *gpulap_latest_frame(gpulap_profiler *profiler) {
    const struct gpu *gpu = gpulap_gpu_of(profiler);
    return gpu && gpu->retirer.latest.frame.id ? &gpu->retirer.latest.frame : NULL;
}

gpulap_frame *gpulap_copy_latest_frame(gpulap_profiler *profiler) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    return gpu ? gpulap_retirer_copy_latest(&gpu->retirer) : NULL;
}

void gpulap_free_frame(gpulap_profiler *profiler, gpulap_frame *copy) {
    if (profiler)
        gpulap_free(&profiler->host, copy);
}
