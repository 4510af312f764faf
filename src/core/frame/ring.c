/* Gives frames their ids and their slots. */
#include "core/frame/ring.h"

#include <inttypes.h>

#define NEVER_RETIRED_FRAMES 256

/* Pages are kept for at least this many frames, so that an engine whose GPU keeps up is ready for a stall. */
#define MIN_FRAMES_KEPT 4

/* The slots that have ever been used are those before the first null. */
static struct ring_slot *slot_at(struct ring *ring, size_t index) {
    return index < GPULAP_RING_SLOTS ? atomic_load_explicit(&ring->slots[index], memory_order_acquire) : NULL;
}

void gpulap_ring_init(struct ring *ring, const struct device *device, struct query_allocator *queries,
                      struct budget *budget) {
    ring->device = device;
    ring->queries = queries;
    ring->budget = budget;
    atomic_init(&ring->side_work_ids.last, GPULAP_SIDE_WORK_BASE);
    gpulap_mutex_init(&ring->lock);
}

void gpulap_ring_free(struct ring *ring) {
    for (size_t i = 0; slot_at(ring, i); i++) {
        gpulap_array_free(ring->device->host, &slot_at(ring, i)->frame.index);
        gpulap_free(ring->device->host, slot_at(ring, i));
    }
    gpulap_mutex_destroy(&ring->lock);
}

/* ---- Finding frames ---- */

static struct ring_slot *find_slot(struct ring *ring, gpulap_frame_id id) {
    for (size_t i = 0;; i++) {
        struct ring_slot *slot = slot_at(ring, i);
        if (!slot || atomic_load_explicit(&slot->id, memory_order_acquire) == id)
            return slot;
    }
}

bool gpulap_ring_is_pending(struct ring *ring, gpulap_frame_id id) {
    return find_slot(ring, id) != NULL;
}

static struct frame_ids *ids_of(struct ring *ring, gpulap_frame_id id) {
    return gpulap_is_side_work(id) ? &ring->side_work_ids : &ring->frame_ids;
}

static struct frame_lookup find_pending(struct ring *ring, gpulap_frame_id id, const char *call) {
    struct ring_slot *slot = id ? find_slot(ring, id) : NULL;
    if (slot || !id)
        return (struct frame_lookup){.slot = slot};
    struct frame_ids *ids = ids_of(ring, id);
    const gpulap_frame_id last_id = atomic_load(&ids->last);
    const uint8_t untimed =
        last_id - id < GPULAP_RING_HISTORY ? atomic_load(&ids->history[id % GPULAP_RING_HISTORY]) : 0;
    if (!untimed)
        gpulap_log_misuse(ring->device->host, GPULAP_ERROR_STALE_FRAME, "%s: frame %" PRIu64 " %s", call, id,
                          id > last_id ? "has not begun" : "has been retired");
    return (struct frame_lookup){.untimed = untimed};
}

struct frame_lookup gpulap_ring_find_open(struct ring *ring, gpulap_frame_id id, const char *call) {
    const struct frame_lookup found = find_pending(ring, id, call);
    if (!found.slot || !atomic_load_explicit(&found.slot->is_ended, memory_order_relaxed))
        return found;
    gpulap_log_misuse(ring->device->host, GPULAP_ERROR_STALE_FRAME, "%s: frame %" PRIu64 " has ended", call, id);
    return (struct frame_lookup){0};
}

void gpulap_ring_visit(struct ring *ring, recording_visitor *visit, void *user) {
    gpulap_lock(&ring->lock);
    for (size_t i = 0; slot_at(ring, i); i++)
        gpulap_visit_recordings(&slot_at(ring, i)->frame, visit, user);
    gpulap_unlock(&ring->lock);
}

/* ---- Beginning ---- */

struct ring_usage {
    uint32_t frames;   /* that are pending */
    uint32_t in_depth; /* pending, and not overtaken: forgotten frames hold up no other */
    uint32_t side_work;
    gpulap_frame_id oldest_id;
    size_t free_slot;
};

static void report_if_never_retired(struct ring *ring, struct ring_slot *slot, gpulap_frame_id id) {
    if (slot->is_reported || atomic_load(&ring->frame_ids.last) - id < NEVER_RETIRED_FRAMES)
        return;
    slot->is_reported = true;
    gpulap_log_misuse(ring->device->host, GPULAP_ERROR_FRAME_NOT_RETIRED,
                      "frame %" PRIu64 " is still pending %d frames later: call gpulap_retire_frame for it", id,
                      NEVER_RETIRED_FRAMES);
}

static struct ring_usage count_slots(struct ring *ring) {
    struct ring_usage usage = {.free_slot = SIZE_MAX};
    size_t index = 0;
    for (struct ring_slot *slot; (slot = slot_at(ring, index)); index++) {
        const gpulap_frame_id id = atomic_load(&slot->id);
        if (!slot->is_taken)
            usage.free_slot = GPULAP_MIN(usage.free_slot, index);
        if (id && (!usage.oldest_id || id < usage.oldest_id))
            usage.oldest_id = id;
        if (gpulap_is_side_work(id)) {
            usage.side_work++;
        } else if (id) {
            usage.frames++;
            usage.in_depth += id > ring->newest_retired_id && slot->is_timed;
            report_if_never_retired(ring, slot, id);
        }
    }
    usage.free_slot = GPULAP_MIN(usage.free_slot, index);
    return usage;
}

gpulap_frame_id gpulap_ring_oldest(struct ring *ring) {
    gpulap_lock(&ring->lock);
    const gpulap_frame_id id = count_slots(ring).oldest_id;
    gpulap_unlock(&ring->lock);
    return id;
}

static bool has_room(struct ring *ring, const struct ring_usage *usage, gpulap_frame_id id, bool is_timed) {
    const uint32_t depth = atomic_load(&ring->depth);
    if (usage->free_slot < GPULAP_RING_SLOTS &&
        (gpulap_is_side_work(id) ? usage->side_work < GPULAP_MAX_SIDE_WORK
                                 : usage->in_depth < depth && usage->frames < GPULAP_MAX_PENDING_FRAMES))
        return true;
    if (!is_timed)
        return false;
    if (gpulap_is_side_work(id))
        gpulap_log_warning(
            ring->device->host, GPULAP_ERROR_RING_FULL,
            "side work is skipped: %u of it are not yet retired; retire them sooner, or put more work in each",
            usage->side_work);
    else
        gpulap_log_warning(ring->device->host, GPULAP_ERROR_RING_FULL,
                           "frame %" PRIu64 " is skipped: %u frames are not yet retired, the oldest being %" PRIu64
                           "; retire them sooner%s",
                           id, usage->frames, usage->oldest_id,
                           depth < GPULAP_MAX_RING_DEPTH ? " or raise ring_depth" : "");
    return false;
}

static bool fill_slot(struct ring *ring, size_t index, gpulap_frame_id id, bool has_labels, bool is_timed) {
    const bool is_side_work = gpulap_is_side_work(id);
    if (!slot_at(ring, index))
        atomic_store(&ring->slots[index], gpulap_allocate_zeroed(ring->device->host, sizeof(struct ring_slot)));
    struct ring_slot *slot = slot_at(ring, index);
    const enum arena_use use = !is_timed ? ARENAS_FOR_RESULTS : is_side_work ? ARENAS_FOR_SIDE_WORK : ARENAS_FOR_FRAME;
    if (!slot || !gpulap_pending_frame_begin(&slot->frame, ring->device->host, ring->queries->free_lists,
                                             is_side_work ? (struct frame_size){0} : ring->expected, use))
        return false;
    slot->frame.has_labels = has_labels;
    /* Side work runs beside the frames, so the budget can neither charge it to one nor learn from it. */
    if (!is_timed)
        slot->frame.plan = (struct plan){0};
    else if (is_side_work)
        gpulap_budget_plan_outside_frame(ring->budget, false, &slot->frame.plan);
    else
        gpulap_budget_plan_frame(ring->budget, id, &slot->frame.plan);
    atomic_init(&slot->frame.wanted_probe, (uint8_t)(is_side_work ? PROBE_NONE : slot->frame.plan.probe));
    slot->info = (struct frame_info){
        .id = id, .shown_id = is_side_work ? atomic_load(&ring->frame_ids.last) : id, .cpu_begin_ns = gpulap_now_ns()};
    slot->is_taken = true;
    slot->is_timed = is_timed;
    slot->is_reported = false;
    atomic_store_explicit(&slot->is_ended, false, memory_order_relaxed);
    atomic_store(&slot->id, id);
    return true;
}

bool gpulap_ring_is_timing(const struct ring *ring) {
    return atomic_load(&ring->is_timing) && !atomic_load(&ring->device->is_lost);
}

static bool gives_slots(const struct ring *ring) {
    return (atomic_load(&ring->is_timing) || atomic_load(ring->marker_mode)) && !atomic_load(&ring->device->is_lost);
}

/* Takes the next id, and frees what this many frames at once do not need. */
static void advance_ids(struct ring *ring, gpulap_frame_id id, uint8_t untimed, uint32_t frames_in_use) {
    struct frame_ids *ids = ids_of(ring, id);
    atomic_store(&ids->history[id % GPULAP_RING_HISTORY], untimed);
    atomic_store(&ids->last, id);
    if (!gpulap_is_side_work(id)) {
        ring->counters.frames_begun++;
        ring->counters.frames_skipped += (untimed & UNTIMED_SKIPPED) != 0;
        gpulap_peak_tick(&ring->in_use);
    }
    gpulap_peak_note(&ring->in_use, frames_in_use);
    gpulap_query_allocator_trim(ring->queries,
                                gives_slots(ring) ? GPULAP_MAX(gpulap_peak(&ring->in_use), MIN_FRAMES_KEPT) + 1 : 0);
}

gpulap_frame_id gpulap_ring_begin(struct ring *ring, bool is_side_work, uint32_t held_frames) {
    const bool is_timing = gpulap_ring_is_timing(ring), has_labels = atomic_load(&ring->has_labels);
    gpulap_lock(&ring->lock);
    const gpulap_frame_id id = atomic_load(is_side_work ? &ring->side_work_ids.last : &ring->frame_ids.last) + 1;
    const struct ring_usage usage = count_slots(ring);
    uint8_t untimed = 0;
    if (!(is_timing || gives_slots(ring)) || !has_room(ring, &usage, id, is_timing) ||
        !fill_slot(ring, usage.free_slot, id, has_labels, is_timing))
        untimed = (uint8_t)(UNTIMED_PENDING | (has_labels ? UNTIMED_LABELS : 0) | (is_timing ? UNTIMED_SKIPPED : 0));
    advance_ids(ring, id, untimed, usage.frames + usage.side_work + held_frames + 1);
    gpulap_unlock(&ring->lock);
    return id;
}

gpulap_frame_id gpulap_ring_begin_without_slot(struct ring *ring, bool is_side_work) {
    gpulap_lock(&ring->lock);
    const gpulap_frame_id id = atomic_load(is_side_work ? &ring->side_work_ids.last : &ring->frame_ids.last) + 1;
    advance_ids(ring, id, 0, 1);
    gpulap_unlock(&ring->lock);
    return id;
}

/* ---- Ending and retiring ---- */

static void end_slot(struct ring_slot *slot, int64_t now_ns) {
    if (slot && !atomic_exchange(&slot->is_ended, true))
        slot->info.cpu_end_ns = now_ns;
}

struct frame_lookup gpulap_ring_end(struct ring *ring, gpulap_frame_id id, int64_t now_ns) {
    gpulap_lock(&ring->lock);
    const struct frame_lookup found = gpulap_ring_find_open(ring, id, "gpulap_end_frame");
    end_slot(found.slot, now_ns);
    gpulap_unlock(&ring->lock);
    return found;
}

struct ring_slot *gpulap_ring_remove(struct ring *ring, gpulap_frame_id id, int64_t now_ns) {
    gpulap_lock(&ring->lock);
    const struct frame_lookup found = find_pending(ring, id, "gpulap_retire_frame");
    end_slot(found.slot, now_ns);
    if (found.slot) {
        found.slot->info.retire_ns = now_ns;
        atomic_store(&found.slot->id, 0);
    } else if (found.untimed) {
        atomic_store(&ids_of(ring, id)->history[id % GPULAP_RING_HISTORY], 0);
    }
    if ((found.slot || found.untimed) && !gpulap_is_side_work(id))
        ring->newest_retired_id = GPULAP_MAX(ring->newest_retired_id, id);
    gpulap_unlock(&ring->lock);
    return found.slot;
}

void gpulap_ring_note_retired(struct ring *ring, gpulap_frame_id id, struct ring_slot *slot,
                              const struct frame_outcome *outcome) {
    gpulap_lock(&ring->lock);
    ring->counters.scopes_dropped += outcome->dropped_scopes;
    for (int status = 0; status < GPULAP_STATUS_COUNT; status++)
        ring->counters.scopes[status] += outcome->statuses[status];
    if (!gpulap_is_side_work(id)) {
        ring->counters.frames_delivered += outcome->is_delivered;
        ring->counters.frames_lost += !outcome->is_delivered;
        const uint32_t decayed = ring->expected.recordings - (ring->expected.recordings + 15) / 16;
        ring->expected = outcome->size;
        ring->expected.recordings = GPULAP_MAX(outcome->size.recordings, decayed);
    }
    if (slot)
        slot->is_taken = false;
    if (!atomic_load(&ring->is_timing))
        gpulap_query_allocator_trim(ring->queries, 0);
    gpulap_unlock(&ring->lock);
}

void gpulap_ring_put_slot(struct ring *ring, struct ring_slot *slot) {
    gpulap_lock(&ring->lock);
    slot->is_taken = false;
    gpulap_unlock(&ring->lock);
}

gpulap_counters gpulap_ring_counters(struct ring *ring) {
    gpulap_lock(&ring->lock);
    const gpulap_counters counters = ring->counters;
    gpulap_unlock(&ring->lock);
    return counters;
}
