/* Begins, ends and retires frames. */
#include "core/ring.h"

#include "core/gpu.h"
#include "core/retire.h"
#include "os/process.h"

#include <inttypes.h>

#define NEVER_RETIRED_FRAMES 256

/* Supplies are kept for at least this many frames, so that an engine whose GPU keeps up is ready for a stall. */
#define MIN_SUPPLIED_FRAMES 4

/* ---- Finding frames ---- */

struct frame *gpulap_ring_slot(struct ring *ring, size_t index) {
    return index < GPULAP_RING_SLOTS ? atomic_load_explicit(&ring->slots[index], memory_order_acquire) : NULL;
}

static struct frame *find_slot(struct ring *ring, gpulap_frame_id id) {
    for (size_t i = 0;; i++) {
        struct frame *frame = gpulap_ring_slot(ring, i);
        if (!frame || atomic_load_explicit(&frame->id, memory_order_acquire) == id)
            return frame;
    }
}

bool gpulap_ring_is_pending(struct ring *ring, gpulap_frame_id id) {
    return find_slot(ring, id) != NULL;
}

static struct frame_ids *ids_of(struct ring *ring, gpulap_frame_id id) {
    return gpulap_is_side_work(id) ? &ring->side_work_ids : &ring->frame_ids;
}

static struct frame_lookup find_pending(struct gpu *gpu, gpulap_frame_id id, const char *call) {
    struct ring *ring = &gpu->ring;
    if (!id)
        return (struct frame_lookup){0};
    struct frame *frame = find_slot(ring, id);
    if (frame)
        return (struct frame_lookup){.frame = frame};
    struct frame_ids *ids = ids_of(ring, id);
    const gpulap_frame_id last_id = atomic_load(&ids->last);
    const uint8_t untimed =
        last_id - id < GPULAP_RING_HISTORY ? atomic_load(&ids->history[id % GPULAP_RING_HISTORY]) : 0;
    if (!untimed)
        gpulap_log_misuse(gpu->host, GPULAP_ERROR_STALE_FRAME, "%s: frame %" PRIu64 " %s", call, id,
                          id > last_id ? "has not begun" : "has been retired");
    return (struct frame_lookup){.untimed = untimed};
}

struct frame_lookup gpulap_ring_find_open(struct gpu *gpu, gpulap_frame_id id, const char *call) {
    const struct frame_lookup found = find_pending(gpu, id, call);
    if (!found.frame || !atomic_load_explicit(&found.frame->is_ended, memory_order_relaxed))
        return found;
    gpulap_log_misuse(gpu->host, GPULAP_ERROR_STALE_FRAME, "%s: frame %" PRIu64 " has ended", call, id);
    return (struct frame_lookup){0};
}

/* ---- Beginning ---- */

struct census {
    uint32_t frames;   /* that are pending */
    uint32_t in_depth; /* pending, and not overtaken: forgotten frames hold up no other */
    uint32_t side_work;
    gpulap_frame_id oldest_id;
    size_t free_slot;
};

static struct census take_census(struct gpu *gpu) {
    struct ring *ring = &gpu->ring;
    struct census census = {.oldest_id = UINT64_MAX, .free_slot = SIZE_MAX};
    size_t index = 0;
    for (; gpulap_ring_slot(ring, index); index++) {
        struct frame *frame = gpulap_ring_slot(ring, index);
        const gpulap_frame_id id = atomic_load(&frame->id);
        if (!frame->is_taken)
            census.free_slot = GPULAP_MIN(census.free_slot, index);
        if (!id)
            continue;
        census.oldest_id = GPULAP_MIN(census.oldest_id, id);
        if (gpulap_is_side_work(id)) {
            census.side_work++;
            continue;
        }
        census.frames++;
        census.in_depth += id > ring->newest_retired_id;
        if (!frame->is_reported && atomic_load(&ring->frame_ids.last) - id >= NEVER_RETIRED_FRAMES) {
            frame->is_reported = true;
            gpulap_log_misuse(gpu->host, GPULAP_ERROR_FRAME_NOT_RETIRED,
                              "frame %" PRIu64 " is still pending %d frames later: call gpulap_retire_frame for it", id,
                              NEVER_RETIRED_FRAMES);
        }
    }
    census.free_slot = GPULAP_MIN(census.free_slot, index);
    return census;
}

static bool has_room(struct gpu *gpu, const struct census *census, gpulap_frame_id id) {
    const bool has_slot = census->free_slot < GPULAP_RING_SLOTS;
    if (gpulap_is_side_work(id)) {
        if (has_slot && census->side_work < GPULAP_MAX_SIDE_WORK)
            return true;
        gpulap_log_warning(
            gpu->host, GPULAP_ERROR_RING_FULL,
            "side work is skipped: %u of it are not yet retired; retire them sooner, or put more work in each",
            census->side_work);
        return false;
    }
    if (has_slot && census->in_depth < gpu->ring.depth && census->frames < GPULAP_MAX_PENDING_FRAMES)
        return true;
    gpulap_log_warning(gpu->host, GPULAP_ERROR_RING_FULL,
                       "frame %" PRIu64 " is skipped: %u frames are not yet retired, the oldest being %" PRIu64
                       "; retire them sooner%s",
                       id, census->frames, census->oldest_id,
                       gpu->ring.depth < GPULAP_MAX_RING_DEPTH ? " or raise ring_depth" : "");
    return false;
}

static struct frame *take_slot(struct gpu *gpu, size_t index, gpulap_frame_id id) {
    struct ring *ring = &gpu->ring;
    struct frame *frame = gpulap_ring_slot(ring, index);
    if (!frame) {
        frame = gpulap_allocate_zeroed(gpu->host, sizeof *frame);
        atomic_store(&ring->slots[index], frame);
    }
    if (!frame)
        return NULL;
    frame->is_side_work = gpulap_is_side_work(id);
    if (!gpulap_frame_prepare(gpu, frame, frame->is_side_work ? (struct forecast){0} : ring->forecast))
        return NULL;
    frame->is_taken = true;
    frame->has_labels = ring->labels;
    frame->cpu_begin_ns = gpulap_now_ns();
    frame->last_frame_id = frame->is_side_work ? atomic_load(&ring->frame_ids.last) : id;
    /* Side work runs beside the frames, so the budget can neither charge it to one nor learn from it. */
    frame->plan = frame->is_side_work ? gpulap_budget_reusable_plan(&gpu->budget, false)
                                      : gpulap_budget_plan(&gpu->budget, &gpu->profiler->full_timing_frames);
    atomic_store(&frame->wanted_probe, (uint8_t)(frame->is_side_work ? PROBE_NONE : gpulap_budget_probe_of(id)));
    atomic_store(&frame->id, id);
    return frame;
}

/* Gives back what this many frames do not need. */
static void trim_supplies(struct gpu *gpu, uint32_t frame_count) {
    for (int kind = 0; kind < SUPPLY_KINDS; kind++)
        gpulap_stock_trim(&gpu->stocks[kind], frame_count);
    gpulap_reusables_trim(gpu, frame_count == 0);
}

static gpulap_frame_id begin_frame(struct gpu *gpu, struct frame_ids *ids) {
    struct ring *ring = &gpu->ring;
    gpulap_lock(&ring->lock);
    const gpulap_frame_id id = atomic_load(&ids->last) + 1;
    const bool timing = ring->timing && !atomic_load(&gpu->is_lost);
    const struct census census = take_census(gpu);
    uint8_t untimed = 0;
    if (!timing || !has_room(gpu, &census, id) || !take_slot(gpu, census.free_slot, id))
        untimed = (uint8_t)(UNTIMED_PENDING | (ring->labels ? UNTIMED_LABELS : 0) | (timing ? UNTIMED_SKIPPED : 0));
    atomic_store(&ids->history[id % GPULAP_RING_HISTORY], untimed);
    atomic_store(&ids->last, id);
    if (!gpulap_is_side_work(id)) {
        ring->counters.frames_skipped += (untimed & UNTIMED_SKIPPED) != 0;
        gpulap_peak_tick(&ring->pending);
    }
    gpulap_peak_note(&ring->pending, census.frames + census.side_work + atomic_load(&gpu->unfinished.count) + 1);
    trim_supplies(gpu, timing ? GPULAP_MAX(gpulap_peak(&ring->pending), MIN_SUPPLIED_FRAMES) + 1 : 0);
    if (id % GPULAP_RING_HISTORY == 0)
        gpulap_recorders_reclaim(gpu, gpulap_is_side_work(id) ? GPULAP_SIDE_WORK_BASE : 0, id - GPULAP_RING_HISTORY);
    gpulap_unlock(&ring->lock);
    return id;
}

gpulap_frame_id gpulap_begin_frame(gpulap_profiler *profiler) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    return gpu ? begin_frame(gpu, &gpu->ring.frame_ids) : 0;
}

gpulap_frame_id gpulap_begin_side_work(gpulap_profiler *profiler) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    return gpu ? begin_frame(gpu, &gpu->ring.side_work_ids) : 0;
}

/* ---- Ending and retiring ---- */

static void close_frame(struct frame *frame, int64_t now_ns) {
    if (!atomic_exchange(&frame->is_ended, true))
        frame->cpu_end_ns = now_ns;
}

void gpulap_end_frame(gpulap_profiler *profiler, gpulap_frame_id id) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu)
        return;
    const int64_t now_ns = gpulap_now_ns();
    gpulap_lock(&gpu->ring.lock);
    const struct frame_lookup found = gpulap_ring_find_open(gpu, id, "gpulap_end_frame");
    if (found.frame)
        close_frame(found.frame, now_ns);
    gpulap_unlock(&gpu->ring.lock);
    if ((!found.frame && !found.untimed) || gpulap_is_side_work(id))
        return;

    const gpulap_event mark = {.time_ns = now_ns,
                               .name = "frame",
                               .site = &gpulap_no_site,
                               .as.value = (int64_t)id,
                               .thread_id = gpulap_thread_id(),
                               .kind = GPULAP_EVENT_FRAME_MARK};
    gpulap_event events[] = {mark, mark};
    events[1].kind = GPULAP_EVENT_FRAMES_LOST;
    events[1].name = "no room in the frame ring";
    events[1].as.value = 1;
    gpulap_lock(&profiler->delivery);
    gpulap_profiler_drain(profiler);
    gpulap_profiler_deliver_events(profiler, events, found.untimed & UNTIMED_SKIPPED ? 2 : 1);
    gpulap_unlock(&profiler->delivery);
}

static void count_outcome(struct ring *ring, gpulap_frame_id id, const struct outcome *outcome) {
    gpulap_counters *counters = &ring->counters;
    counters->scopes_dropped += outcome->tally.dropped_scopes;
    for (int status = 0; status < GPULAP_STATUS_COUNT; status++)
        counters->scopes[status] += outcome->statuses[status];
    if (gpulap_is_side_work(id))
        return;
    counters->frames_delivered += outcome->is_delivered;
    counters->frames_lost += !outcome->is_delivered;
    const uint32_t busy = GPULAP_MAX(outcome->busy_recordings, 1);
    ring->forecast = (struct forecast){
        .recordings =
            GPULAP_MAX(outcome->recordings, ring->forecast.recordings - (ring->forecast.recordings + 15) / 16),
        .busy_recordings = busy,
        .words = outcome->tally.words / busy,
        .stamps = outcome->tally.stamps / busy,
    };
}

void gpulap_retire_frame(gpulap_profiler *profiler, gpulap_frame_id id) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu || !id)
        return;
    struct ring *ring = &gpu->ring;
    const int64_t now_ns = gpulap_now_ns();
    gpulap_lock(&ring->lock);
    const struct frame_lookup found = find_pending(gpu, id, "gpulap_retire_frame");
    if (found.frame) {
        close_frame(found.frame, now_ns);
        atomic_store(&found.frame->id, 0);
    } else if (found.untimed) {
        atomic_store(&ids_of(ring, id)->history[id % GPULAP_RING_HISTORY], 0);
    }
    if ((found.frame || found.untimed) && !gpulap_is_side_work(id))
        ring->newest_retired_id = GPULAP_MAX(ring->newest_retired_id, id);
    gpulap_unlock(&ring->lock);
    if (!found.frame) {
        gpulap_unfinished_check(gpu, NULL);
        return;
    }

    const struct outcome outcome = gpulap_retire(gpu, found.frame, id, now_ns);

    gpulap_lock(&ring->lock);
    found.frame->is_taken = false;
    count_outcome(ring, id, &outcome);
    if (!ring->timing)
        trim_supplies(gpu, 0);
    gpulap_unlock(&ring->lock);
}

void gpulap_ring_close(struct gpu *gpu) {
    for (struct census census = take_census(gpu); census.frames || census.side_work; census = take_census(gpu))
        gpulap_retire_frame(gpu->profiler, census.oldest_id);
    for (size_t i = 0; gpulap_ring_slot(&gpu->ring, i); i++) {
        struct frame *frame = gpulap_ring_slot(&gpu->ring, i);
        gpulap_array_free(gpu->host, &frame->index);
        gpulap_free(gpu->host, frame);
    }
}
