/* Holds the pages of frames whose work may still be running. */
#include "core/unfinished.h"

#include "core/gpu.h"
#include "core/resolve.h"

#include <inttypes.h>

static void report_early_retire(struct gpu *gpu, gpulap_frame_id id) {
    if (!gpulap_gpu_is_lost(gpu))
        gpulap_log_misuse(gpu->host, GPULAP_ERROR_RETIRED_TOO_SOON,
                          "frame %" PRIu64
                          " was retired before its work had finished, or its submit failed, so scopes read "
                          "as not executed: wait for its fence before gpulap_retire_frame",
                          id);
}

static void watch_stamp(struct unfinished_work *work, const struct recording *recording, const struct block *block) {
    if (recording->is_rerun || (work->page && work->is_copied))
        return;
    work->page = block->page;
    work->query = block->first_query;
    work->queue = recording->queue;
    work->is_copied = block->route == ROUTE_OWN_COPY_MISSING;
}

void gpulap_unfinished_find(struct gpu *gpu, struct frame *frame, gpulap_frame_id id, struct unfinished_work *work) {
    *work = (struct unfinished_work){.id = id, .held_before = frame->held_before};
    bool is_running = false;
    for (const struct recording *recording = atomic_load(&frame->recordings); recording; recording = recording->next) {
        bool has_begun = false;
        for (const struct block *block = recording->blocks; block && !recording->is_refused; block = block->next) {
            if (!block->query_count)
                continue;
            has_begun |= block->results[0] != GPULAP_NO_RESULT;
            if (block->results[block->query_count - 1] != GPULAP_NO_RESULT || block->route == ROUTE_READ_FAILED)
                continue;
            /* gpulap_submit promises that a buffer runs, and none runs only in part. */
            is_running |= has_begun || recording->submit_order;
            work->missing_queues |= 1u << recording->queue;
            watch_stamp(work, recording, block);
        }
        work->finished_queues |= (uint32_t)has_begun << recording->queue;
    }
    if (is_running) {
        report_early_retire(gpu, id);
        work->is_reported = true;
    }
}

static void put_pages(struct gpu *gpu, const struct frame_pages *pages) {
    for (int kind = 0; kind < SUPPLY_PAGE_KINDS; kind++) {
        gpulap_stock_put(&gpu->stocks[kind], pages->reset[kind]);
        gpulap_stock_put(&gpu->stocks[kind], pages->written[kind]);
    }
}

/* A stamp is written after all earlier work on its queue, which includes whatever was retired before its frame began.
 */
static void note_finished(struct unfinished *unfinished, uint32_t queues, uint64_t held_before) {
    for (uint32_t i = 0; i < atomic_load(&unfinished->count); i++)
        if (unfinished->held[i].number <= held_before)
            unfinished->held[i].missing_queues &= ~queues;
}

static void look_for_stamp(struct gpu *gpu, struct unfinished_work *work) {
    if (!work->page || atomic_load(&gpu->is_lost))
        return;
    if (work->is_copied ? work->page->readback.results[work->query] == GPULAP_NO_RESULT
                        : !gpulap_stamp_is_available(gpu, work->page, work->query))
        return;
    if (!work->is_reported)
        report_early_retire(gpu, work->id);
    work->page = NULL;
    note_finished(&gpu->unfinished, 1u << work->queue, work->held_before);
}

/* Needs the lock. */
static void release_unused(struct gpu *gpu, uint32_t max_age) {
    struct unfinished *unfinished = &gpu->unfinished;
    const uint32_t count = atomic_load(&unfinished->count);
    for (uint32_t i = 0; i < count; i++)
        look_for_stamp(gpu, &unfinished->held[i]);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct unfinished_work *work = &unfinished->held[i];
        if (work->missing_queues && ++work->age < max_age)
            unfinished->held[kept++] = *work;
        else
            put_pages(gpu, &work->pages);
    }
    atomic_store(&unfinished->count, kept);
}

void gpulap_unfinished_check(struct gpu *gpu, const struct unfinished_work *retired) {
    struct unfinished *unfinished = &gpu->unfinished;
    const bool holds = retired && retired->missing_queues;
    if (!holds && !atomic_load_explicit(&unfinished->count, memory_order_relaxed))
        return;
    gpulap_lock(&unfinished->lock);
    if (retired)
        note_finished(unfinished, retired->finished_queues, retired->held_before);
    release_unused(gpu, GPULAP_MAX_UNFINISHED);
    if (holds)
        unfinished->held[atomic_fetch_add(&unfinished->count, 1)] = *retired;
    gpulap_unlock(&unfinished->lock);
}

void gpulap_unfinished_put_pages(struct gpu *gpu, struct unfinished_work *work, const struct frame_pages *pages) {
    if (work->missing_queues) {
        work->pages = *pages;
        work->number = atomic_fetch_add(&gpu->unfinished.held_total, 1) + 1;
    } else {
        put_pages(gpu, pages);
    }
    gpulap_unfinished_check(gpu, work);
}

void gpulap_unfinished_release_all(struct gpu *gpu) {
    release_unused(gpu, 0);
}
