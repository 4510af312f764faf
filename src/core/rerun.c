/* One run of a reusable buffer: the results of the last, the reset, and the copy in the frame. */
#include "core/gpu.h"
#include "core/resolve.h"

static void part_from_run(struct reusable *reusable) {
    reusable->run->source = NULL;
    reusable->run = NULL;
}

/* The run's results will not be read, since they cannot be told from another's. */
static void refuse_run(struct recording *run) {
    run->is_refused = true;
    for (struct block *block = run->blocks; block; block = block->next) {
        block->route = ROUTE_ARRIVED;
        if (block->query_count)
            memset(block->results, 0, block->query_count * sizeof *block->results);
    }
}

void gpulap_reusable_harvest(struct gpu *gpu, struct reusable *reusable) {
    if (!reusable->run)
        return;
    gpulap_read_results(gpu, reusable->run);
    part_from_run(reusable);
}

void gpulap_reusables_harvest(struct gpu *gpu, struct frame *frame) {
    if (!atomic_load(&frame->reruns))
        return;
    gpulap_lock(&gpu->reusables.lock);
    for (struct recording *recording = atomic_load(&frame->reruns); recording; recording = recording->next_in_bucket)
        if (recording->source)
            gpulap_reusable_harvest(gpu, recording->source);
    gpulap_unlock(&gpu->reusables.lock);
}

static struct block *clone_block(struct gpu *gpu, struct frame *frame, const struct block *original) {
    uint32_t words = GPULAP_BLOCK_WORDS + original->record_words, results = original->query_count;
    struct block *block = (struct block *)gpulap_frame_take_words(gpu, frame, words, &words);
    if (!block)
        return NULL;
    memcpy(block, original, words * sizeof(uint64_t));
    block->next = NULL;
    block->results = results ? gpulap_frame_take_words(gpu, frame, results, &results) : NULL;
    return block->results || !results ? block : NULL;
}

static struct recording *clone_recording(struct gpu *gpu, struct frame *frame, const struct recording *original) {
    struct recording *run = gpulap_frame_allocate(gpu, frame, sizeof *run);
    if (!run)
        return NULL;
    *run = *original;
    run->is_rerun = true;
    struct block **link = &run->blocks;
    for (const struct block *block = original->blocks; block; block = block->next, link = &(*link)->next) {
        *link = clone_block(gpu, frame, block);
        if (!*link)
            return NULL;
    }
    return run;
}

/* Returns whether the new run may overlap the last. */
static bool end_last_run(struct gpu *gpu, struct reusable *reusable) {
    if (reusable->is_simultaneous && reusable->resets_itself && reusable->run) {
        gpulap_log_warning(
            gpu->host, GPULAP_ERROR_SIMULTANEOUS_USE,
            "%p is submitted again before the frame of its last run has retired, so neither run is timed",
            (void *)reusable->recording.commands);
        refuse_run(reusable->run);
        part_from_run(reusable);
        return true;
    }
    gpulap_reusable_harvest(gpu, reusable);
    for (size_t i = 0; i < reusable->queries.count && !reusable->resets_itself; i++) {
        const struct run queries = reusable->queries.items[i];
        gpulap_page_reset(&gpu->vk, VK_NULL_HANDLE, (struct page *)queries.unit, queries.first, queries.count);
    }
    return false;
}

static struct recording *start_run(struct gpu *gpu, struct frame *frame, struct reusable *reusable, bool is_copied) {
    const bool overlaps = end_last_run(gpu, reusable);
    struct recording *run = frame ? clone_recording(gpu, frame, &reusable->recording) : NULL;
    if (frame && !run) {
        atomic_fetch_add(&frame->dropped_scopes, reusable->recording.tally.scopes);
        atomic_store(&frame->lost_a_recording, true);
    }
    struct recording **link = run ? &run->secondaries : NULL;
    for (struct reusable *secondary = reusable->secondaries; secondary; secondary = secondary->next_sibling) {
        struct recording *inner = start_run(gpu, run ? frame : NULL, secondary, is_copied);
        if (inner && link) {
            inner->is_executed = true;
            *link = inner;
            link = &inner->next_sibling;
        }
    }
    if (!run)
        return NULL;
    if (overlaps || run->is_refused)
        refuse_run(run);
    for (struct block *block = run->blocks; block && is_copied && !run->is_refused; block = block->next)
        if (block->query_count)
            gpulap_block_await_copy(block, ROUTE_OWN_COPY);
    run->source = reusable;
    reusable->run = run;
    gpulap_frame_add_recording(frame, run);
    return run;
}

/* A primary that could not be recorded has no times, but the queries of its secondaries still need their reset. */
static void reset_secondaries_of_unknown(struct gpu *gpu, VkCommandBuffer primary) {
    const struct map *map = &gpu->reusables.by_commands;
    for (size_t i = 0; primary && i < map->capacity; i++) {
        struct reusable *secondary = map->entries[i].key ? map->entries[i].pointer : NULL;
        if (secondary && secondary->unknown_executor == primary)
            start_run(gpu, NULL, secondary, false);
    }
}

static struct recording *run_reusable(struct gpu *gpu, struct frame *frame, struct reusable *reusable) {
    if (reusable->recording.recorder) {
        gpulap_log_misuse(gpu->host, GPULAP_ERROR_RECORDER_LEFT_OPEN,
                          "the reusable buffer %p is used before its gpulap_end_commands",
                          (void *)reusable->recording.commands);
        return NULL;
    }
    reusable->unknown_executor = NULL;
    return start_run(gpu, frame, reusable, reusable->copies_itself);
}

struct recording *gpulap_recording_to_run(struct gpu *gpu, struct frame *frame, VkCommandBuffer commands) {
    struct recording *recording = frame ? gpulap_frame_find_recording(frame, commands) : NULL;
    const uint64_t reusables_before = recording ? recording->reusables_begun : 0;
    if (atomic_load(&gpu->reusables.begun_count) == reusables_before)
        return recording;
    gpulap_lock(&gpu->reusables.lock);
    struct reusable *reusable = gpulap_reusable_find(gpu, commands);
    if (reusable && (reusable->recording.recorder || reusable->recording.reusables_begun > reusables_before))
        recording = run_reusable(gpu, frame, reusable);
    else if (!recording && gpu->reusables.has_unknown_executors)
        reset_secondaries_of_unknown(gpu, commands);
    gpulap_unlock(&gpu->reusables.lock);
    return recording;
}
