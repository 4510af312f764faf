/* Holds the pages of frames whose work may still be running. */
#include "core/frame/unfinished.h"

#include "core/queries/results.h"

#include <inttypes.h>

static void report_early_retire(struct device *device, gpulap_frame_id id) {
    if (!gpulap_device_is_lost(device))
        gpulap_log_misuse(device->host, GPULAP_ERROR_RETIRED_TOO_SOON,
                          "frame %" PRIu64
                          " was retired before its work had finished, or its submit failed, so scopes read "
                          "as not executed: wait for its fence before gpulap_retire_frame",
                          id);
}

static void watch_stamp(struct unfinished_work *work, const struct recording *recording, const struct block *block) {
    if (recording->is_reusable_run || (work->page && work->is_copied))
        return;
    work->page = block->page;
    work->query = block->first_query;
    work->queue = recording->queue;
    work->is_copied = block->state == BLOCK_OWN_COPY_MISSING;
}

void gpulap_find_unfinished(struct device *device, const struct frame_info *frame, const struct recording *recording,
                            struct unfinished_work *work) {
    *work = (struct unfinished_work){.frame = *frame};
    for (; recording; recording = recording->next) {
        bool has_begun = false;
        for (const struct block *block = recording->blocks; block && !recording->is_ambiguous; block = block->next) {
            if (!block->query_count || recording->is_tracked) /* its queries are not the frame's */
                continue;
            has_begun |= block->results[0] != GPULAP_NO_RESULT;
            if (block->results[block->query_count - 1] != GPULAP_NO_RESULT || block->state == BLOCK_READ_FAILED)
                continue;
            /* gpulap_submit promises that a buffer runs, and none runs only in part. */
            work->is_reported |= has_begun || recording->submit_order;
            work->missing_queues |= 1u << recording->queue;
            watch_stamp(work, recording, block);
        }
        work->finished_queues |= (uint32_t)has_begun << recording->queue;
    }
    if (work->is_reported)
        report_early_retire(device, frame->id);
}

static void put_pages(struct unfinished *unfinished, const struct frame_pages *pages) {
    for (int kind = 0; kind < PAGE_KINDS; kind++) {
        gpulap_free_list_put(&unfinished->free_lists[kind], pages->reset[kind]);
        gpulap_free_list_put(&unfinished->free_lists[kind], pages->written[kind]);
    }
}

/* A frame's stamp is written after all earlier work on its queue, such as what was retired before that frame began. */
static void note_finished(struct unfinished *unfinished, uint32_t queues, const struct frame_info *frame) {
    for (uint32_t i = 0; i < atomic_load(&unfinished->count); i++)
        if (unfinished->held[i].frame.retire_ns < frame->cpu_begin_ns)
            unfinished->held[i].missing_queues &= ~queues;
}

static void look_for_stamp(struct unfinished *unfinished, struct unfinished_work *work) {
    if (!work->page || atomic_load(&unfinished->device->is_lost))
        return;
    if (work->is_copied ? work->page->readback.results[work->query] == GPULAP_NO_RESULT
                        : !gpulap_stamp_is_available(unfinished->device, work->page, work->query))
        return;
    if (!work->is_reported)
        report_early_retire(unfinished->device, work->frame.id);
    work->page = NULL;
    note_finished(unfinished, 1u << work->queue, &work->frame);
}

static void release_unused(struct unfinished *unfinished, uint32_t max_age) {
    const uint32_t count = atomic_load(&unfinished->count);
    for (uint32_t i = 0; i < count; i++)
        look_for_stamp(unfinished, &unfinished->held[i]);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct unfinished_work *work = &unfinished->held[i];
        if (work->missing_queues && ++work->age < max_age)
            unfinished->held[kept++] = *work;
        else
            put_pages(unfinished, &work->pages);
    }
    atomic_store(&unfinished->count, kept);
}

void gpulap_unfinished_update(struct unfinished *unfinished, const struct unfinished_work *retired) {
    const bool holds = retired && retired->missing_queues;
    if (retired && !holds)
        put_pages(unfinished, &retired->pages);
    if (!holds && !atomic_load_explicit(&unfinished->count, memory_order_relaxed))
        return;
    gpulap_lock(&unfinished->lock);
    if (retired)
        note_finished(unfinished, retired->finished_queues, &retired->frame);
    release_unused(unfinished, GPULAP_MIN(GPULAP_MAX_HELD_FRAMES, unfinished->device->pool_limit / 2));
    if (holds)
        unfinished->held[atomic_fetch_add(&unfinished->count, 1)] = *retired;
    gpulap_unlock(&unfinished->lock);
}

void gpulap_unfinished_init(struct unfinished *unfinished, struct device *device, struct free_list *free_lists) {
    unfinished->device = device;
    unfinished->free_lists = free_lists;
    gpulap_mutex_init(&unfinished->lock);
}

void gpulap_unfinished_free(struct unfinished *unfinished) {
    release_unused(unfinished, 0);
    gpulap_mutex_destroy(&unfinished->lock);
}
