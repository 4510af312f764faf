/* Hands out recorders without a lock. */
#include "core/record/recorder_pool.h"

#include "os/process.h"

#include <string.h>

static bool try_to_take(gpulap_recorder *recorder, gpulap_frame_id taken_for) {
    gpulap_frame_id idle = 0;
    return !atomic_load_explicit(&recorder->pool.taken_for, memory_order_relaxed) &&
           atomic_compare_exchange_strong(&recorder->pool.taken_for, &idle, taken_for);
}

/* The search goes on from the last success, so that it stays short when thousands are open. */
static gpulap_recorder *find_or_add_recorder(struct recorder_pool *pool, gpulap_frame_id taken_for) {
    _Atomic(gpulap_recorder *) *search_from =
        &pool->search_from[gpulap_thread_id() % GPULAP_COUNT_OF(pool->search_from)];
    gpulap_recorder *last = atomic_load_explicit(search_from, memory_order_acquire);
    gpulap_recorder *start = last ? last : atomic_load(&pool->all), *recorder = start;
    while (recorder && !try_to_take(recorder, taken_for)) {
        recorder = recorder->pool.next ? recorder->pool.next : atomic_load_explicit(&pool->all, memory_order_acquire);
        recorder = recorder == start ? NULL : recorder;
    }
    if (!recorder) {
        recorder = gpulap_allocate_zeroed(pool->device->host, sizeof *recorder);
        if (!recorder)
            return NULL;
        atomic_init(&recorder->pool.taken_for, taken_for);
        GPULAP_PUSH_FRONT(&pool->all, recorder, pool.next);
    }
    if (recorder != last)
        atomic_store_explicit(search_from, recorder, memory_order_release);
    return recorder;
}

gpulap_recorder *gpulap_recorder_take(struct recorder_pool *pool, gpulap_frame_id taken_for, VkCommandBuffer commands,
                                      const gpulap_commands_options *options, bool has_labels) {
    static const gpulap_commands_options defaults;
    const struct device *device = pool->device;
    if (!commands) {
        gpulap_log_misuse(device->host, GPULAP_ERROR_INVALID_ARGUMENT, "a recorder was begun on a null command buffer");
        return NULL;
    }
    if (memcmp(options->reserved, defaults.reserved, sizeof defaults.reserved) != 0) {
        gpulap_log_misuse(device->host, GPULAP_ERROR_INVALID_ARGUMENT,
                          "gpulap_commands_options.reserved is not zero, so %p is not timed", (void *)commands);
        return NULL;
    }
    if (!gpulap_device_has_queue(device, options->queue, "gpulap_commands_options"))
        return NULL;
    gpulap_recorder *recorder = find_or_add_recorder(pool, taken_for);
    if (!recorder && taken_for == GPULAP_FOR_REUSABLE && try_to_take(&pool->last_resort, taken_for))
        recorder = &pool->last_resort;
    if (!recorder)
        return NULL;
    recorder->pool.owner = pool;
    gpulap_recorder_reset(recorder, device, commands, options, has_labels);
    return recorder;
}

static void make_idle(gpulap_recorder *recorder) {
    if (recorder)
        atomic_store_explicit(&recorder->pool.taken_for, 0, memory_order_release);
}

/* If every place is taken, the recorder that has waited longest gives way: the ends of carried scopes never come. */
static void await_late_ends(struct recorder_pool *pool, gpulap_recorder *recorder) {
    const uint32_t places = GPULAP_COUNT_OF(pool->awaiting_ends), first = atomic_fetch_add(&pool->next_place, 1);
    uint32_t skipped = 0;
    while (skipped < places && atomic_load(&pool->awaiting_ends[(first + skipped) % places]))
        skipped++;
    recorder->pool.place = (first + skipped) % places;
    atomic_store(&recorder->pool.taken_for, GPULAP_FOR_LATE_ENDS);
    make_idle(atomic_exchange(&pool->awaiting_ends[recorder->pool.place], recorder));
}

void gpulap_recorder_put(gpulap_recorder *recorder) {
    recorder->is_ended = true;
    recorder->has_labels = recorder->frame_stamps.needs_total = false;
    if (recorder->late_ends)
        await_late_ends(recorder->pool.owner, recorder);
    else
        make_idle(recorder);
}

void gpulap_recorder_note_late_end(gpulap_recorder *recorder) {
    gpulap_recorder *awaiting = recorder;
    if (!--recorder->late_ends &&
        atomic_compare_exchange_strong(&recorder->pool.owner->awaiting_ends[recorder->pool.place], &awaiting, NULL))
        make_idle(recorder);
}

void gpulap_recorder_discard(gpulap_recorder *recorder) {
    gpulap_recorder_detach(recorder);
    memset(recorder->scope_flags, 0, sizeof recorder->scope_flags);
    recorder->stream.depth = 0;
    gpulap_recorder_put(recorder);
}

void gpulap_recorder_pool_free(struct recorder_pool *pool) {
    for (gpulap_recorder *recorder = atomic_load(&pool->all), *next; recorder; recorder = next) {
        next = recorder->pool.next;
        gpulap_free(pool->device->host, recorder);
    }
}
