/* Begins, ends and retires frames. */
#include "core/ring.h"

#include "base/process.h"
#include "core/gpu.h"
#include "core/retire.h"

#include <inttypes.h>

#define NEVER_RETIRED_FRAMES 256

/* ---- Finding frames ---- */

static struct frame *ring_slot(struct ring *ring, size_t index) {
    return index < GPULAP_RING_SLOTS ? atomic_load_explicit(&ring->slots[index], memory_order_acquire) : NULL;
}

static struct frame *find_slot(struct ring *ring, gpulap_frame_id id) {
    for (size_t i = 0;; i++) {
        struct frame *frame = ring_slot(ring, i);
        if (!frame || atomic_load_explicit(&frame->id, memory_order_acquire) == id)
            return frame;
    }
}

bool gpulap_ring_is_pending(struct ring *ring, gpulap_frame_id id) {
    return find_slot(ring, id) != NULL;
}

static struct frame_lookup find_pending(struct gpu *gpu, gpulap_frame_id id, const char *call) {
    struct ring *ring = &gpu->ring;
    if (!id)
        return (struct frame_lookup){0};
    struct frame *frame = find_slot(ring, id);
    if (frame)
        return (struct frame_lookup){.frame = frame};
    const gpulap_frame_id last_id = atomic_load(&ring->last_id);
    const uint8_t untimed =
        last_id - id < GPULAP_RING_HISTORY ? atomic_load(&ring->history[id % GPULAP_RING_HISTORY]) : 0;
    if (!untimed)
        gpulap_complain(gpu->host, GPULAP_ERROR_STALE_FRAME, "%s: frame %" PRIu64 " %s", call, id,
                        id > last_id ? "has not begun" : "has been retired");
    return (struct frame_lookup){.untimed = untimed};
}

struct frame_lookup gpulap_ring_find_open(struct gpu *gpu, gpulap_frame_id id, const char *call) {
    const struct frame_lookup found = find_pending(gpu, id, call);
    if (!found.frame || !atomic_load_explicit(&found.frame->is_ended, memory_order_relaxed))
        return found;
    gpulap_complain(gpu->host, GPULAP_ERROR_STALE_FRAME, "%s: frame %" PRIu64 " has ended", call, id);
    return (struct frame_lookup){0};
}

/* ---- Beginning ---- */

struct census {
    uint32_t pending;
    uint32_t in_depth; /* pending, and not overtaken: long async work and forgotten frames hold up no other */
    gpulap_frame_id oldest_id;
    size_t free_slot;
};

static struct census take_census(struct gpu *gpu) {
    struct ring *ring = &gpu->ring;
    struct census census = {.oldest_id = UINT64_MAX, .free_slot = SIZE_MAX};
    size_t index = 0;
    for (; ring_slot(ring, index); index++) {
        struct frame *frame = ring_slot(ring, index);
        const gpulap_frame_id id = atomic_load(&frame->id);
        if (!frame->is_taken)
            census.free_slot = GPULAP_MIN(census.free_slot, index);
        if (!id)
            continue;
        census.pending++;
        census.in_depth += id > ring->newest_retired_id;
        census.oldest_id = GPULAP_MIN(census.oldest_id, id);
        if (!frame->is_reported && atomic_load(&ring->last_id) - id >= NEVER_RETIRED_FRAMES) {
            frame->is_reported = true;
            gpulap_complain(gpu->host, GPULAP_ERROR_FRAME_NOT_RETIRED,
                            "frame %" PRIu64 " is still pending %d frames later: call gpulap_retire_frame for it", id,
                            NEVER_RETIRED_FRAMES);
        }
    }
    census.free_slot = GPULAP_MIN(census.free_slot, index);
    return census;
}

static struct frame *take_slot(struct gpu *gpu, const struct census *census, gpulap_frame_id id) {
    struct ring *ring = &gpu->ring;
    if (census->in_depth >= ring->depth || census->free_slot == GPULAP_RING_SLOTS) {
        gpulap_warn(gpu->host, GPULAP_ERROR_RING_FULL,
                    "frame %" PRIu64 " is skipped: %u frames are not yet retired, the oldest being %" PRIu64
                    "; retire them sooner or raise ring_depth",
                    id, census->pending, census->oldest_id);
        return NULL;
    }
    struct frame *frame = ring_slot(ring, census->free_slot);
    if (!frame) {
        frame = gpulap_allocate_zeroed(gpu->host, sizeof *frame);
        atomic_store(&ring->slots[census->free_slot], frame);
    }
    return frame && gpulap_frame_prepare(gpu, frame, ring->forecast) ? frame : NULL;
}

/* Gives back what this many frames do not need. */
static void trim_supplies(struct gpu *gpu, uint32_t frame_count) {
    for (int kind = 0; kind < SUPPLY_KINDS; kind++)
        gpulap_stock_trim(&gpu->stocks[kind], frame_count);
    gpulap_reusables_trim(gpu, frame_count == 0);
}

gpulap_frame_id gpulap_begin_frame(gpulap_profiler *profiler) {
    struct gpu *gpu = gpulap_gpu_of(profiler);
    if (!gpu)
        return 0;
    struct ring *ring = &gpu->ring;
    gpulap_lock(&ring->lock);
    const gpulap_frame_id id = atomic_load(&ring->last_id) + 1;
    const bool timing = ring->timing && !atomic_load(&gpu->is_lost);
    const struct census census = take_census(gpu);
    struct frame *frame = timing ? take_slot(gpu, &census, id) : NULL;
    uint8_t untimed = 0;
    if (frame) {
        frame->is_taken = true;
        frame->has_labels = ring->labels;
        frame->cpu_begin_ns = gpulap_now_ns();
        frame->plan = gpulap_budget_plan(&gpu->budget, &profiler->full_timing_frames);
        atomic_store(&frame->wanted_probe, (uint8_t)gpulap_budget_probe_of(id));
        atomic_store(&frame->id, id);
    } else {
        untimed = (uint8_t)(UNTIMED_PENDING | (ring->labels ? UNTIMED_LABELS : 0) | (timing ? UNTIMED_SKIPPED : 0));
        ring->counters.frames_skipped += timing;
    }
    atomic_store(&ring->history[id % GPULAP_RING_HISTORY], untimed);
    atomic_store(&ring->last_id, id);
    trim_supplies(gpu, timing ? ring->depth + 1 + census.pending - census.in_depth : 0);
    if (id % GPULAP_RING_HISTORY == 0)
        gpulap_recorders_reclaim(gpu, id - GPULAP_RING_HISTORY);
    gpulap_unlock(&ring->lock);
    return id;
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
    if (!found.frame && !found.untimed)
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

static void count_outcome(struct ring *ring, const struct outcome *outcome) {
    gpulap_counters *counters = &ring->counters;
    counters->frames_delivered += outcome->is_delivered;
    counters->frames_lost += !outcome->is_delivered;
    counters->scopes_dropped += outcome->tally.dropped_scopes;
    for (int status = 0; status < GPULAP_STATUS_COUNT; status++)
        counters->scopes[status] += outcome->statuses[status];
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
        atomic_store(&ring->history[id % GPULAP_RING_HISTORY], 0);
    }
    if (found.frame || found.untimed)
        ring->newest_retired_id = GPULAP_MAX(ring->newest_retired_id, id);
    gpulap_unlock(&ring->lock);
    if (!found.frame)
        return;

    const struct outcome outcome = gpulap_retire(gpu, found.frame, id, now_ns);

    gpulap_lock(&ring->lock);
    found.frame->is_taken = false;
    count_outcome(ring, &outcome);
    if (!ring->timing)
        trim_supplies(gpu, 0);
    gpulap_unlock(&ring->lock);
}

void gpulap_ring_close(struct gpu *gpu) {
    for (struct census census = take_census(gpu); census.pending; census = take_census(gpu))
        gpulap_retire_frame(gpu->profiler, census.oldest_id);
    for (size_t i = 0; ring_slot(&gpu->ring, i); i++) {
        struct frame *frame = ring_slot(&gpu->ring, i);
        gpulap_array_free(gpu->host, &frame->index);
        gpulap_free(gpu->host, frame);
    }
}
