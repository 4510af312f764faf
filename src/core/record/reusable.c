/* A reusable recording's memory and queries, and its runs. */
#include "core/record/reusable.h"

#include "core/queries/results.h"

#include <string.h>

static struct device *device_of_reusable(const struct reusable *reusable) {
    return reusable->suballocators->allocator->device;
}

/* ---- Recording ---- */

uint64_t *gpulap_reusable_take_words(struct reusable *reusable, uint32_t words) {
    struct host *host = device_of_reusable(reusable)->host;
    if (!gpulap_array_reserve(host, &reusable->memory, reusable->used_memory + (size_t)1))
        return NULL;
    if (reusable->used_memory == reusable->memory.count)
        reusable->memory.items[reusable->memory.count++] = (struct word_range){0};
    struct word_range *range = &reusable->memory.items[reusable->used_memory];
    if (range->count < words) {
        gpulap_free(host, range->words);
        range->words = gpulap_allocate(host, words * sizeof *range->words);
        range->count = range->words ? words : 0;
    }
    reusable->used_memory += range->words != NULL;
    return range->words;
}

bool gpulap_reusable_take_queries(struct reusable *reusable, enum segment_kind kind, uint32_t count,
                                  struct segment_range *queries) {
    const struct device *device = device_of_reusable(reusable);
    struct host *host = device->host;
    if (reusable->resets_itself) {
        gpulap_log_warning(
            host, GPULAP_ERROR_NEEDS_RESET,
            "a reusable buffer that resets its own queries has %d, so further scopes are untimed: declare "
            "GPULAP_FEATURE_HOST_QUERY_RESET and leave out SIMULTANEOUS_USE",
            GPULAP_SELF_RESET_QUERIES);
        return false;
    }
    const size_t index = reusable->used_queries[kind];
    if (!gpulap_array_reserve(host, &reusable->queries[kind], index + 1))
        return false;
    struct segment_range *kept = &reusable->queries[kind].items[index];
    if (index == reusable->queries[kind].count || kept->count < count) {
        if (!gpulap_suballocator_take(&reusable->suballocators[kind], count, queries))
            return false;
        if (index == reusable->queries[kind].count)
            reusable->queries[kind].count++;
        else
            gpulap_suballocator_put(&reusable->suballocators[kind], *kept);
        if (reusable->is_tracked && device->ResetQueryPool)
            gpulap_reset_queries(device, VK_NULL_HANDLE, *queries);
        *kept = *queries;
    }
    reusable->used_queries[kind]++;
    *queries = *kept;
    return true;
}

void gpulap_reusable_restart(struct reusable *reusable) {
    memset(&reusable->recording, 0, sizeof reusable->recording);
    memset(reusable->used_queries, 0, sizeof reusable->used_queries);
    reusable->used_memory = 0;
}

void gpulap_reusable_reset_queries(const struct reusable *reusable) {
    for (int kind = 0; kind < PAGE_KINDS; kind++)
        for (size_t i = 0; i < reusable->queries[kind].count; i++)
            gpulap_reset_queries(device_of_reusable(reusable), VK_NULL_HANDLE, reusable->queries[kind].items[i]);
}

/* Resetting a secondary, or executing it elsewhere, makes its primary invalid, and so frees all of its secondaries. */
static void unlink_secondaries(struct reusable *primary) {
    if (!primary)
        return;
    for (struct reusable *secondary = primary->secondaries; secondary; secondary = secondary->next_sibling)
        secondary->executor = NULL;
    primary->secondaries = primary->last_secondary = NULL;
}

bool gpulap_reusable_add_secondary(struct reusable *primary, struct reusable *secondary) {
    /* A simultaneous secondary has no queries, and may have many primaries, so it is left out. */
    if (secondary->is_simultaneous)
        primary->recording.counts.dropped_scopes += secondary->recording.counts.scopes;
    if (secondary->is_simultaneous || secondary->recording.recorder || secondary->executor == primary)
        return false;
    unlink_secondaries(secondary->executor);
    secondary->executor = primary;
    secondary->next_sibling = NULL;
    *(primary->last_secondary ? &primary->last_secondary->next_sibling : &primary->secondaries) = secondary;
    primary->last_secondary = secondary;
    return true;
}

void gpulap_reusable_free(struct reusable *reusable) {
    struct host *host = device_of_reusable(reusable)->host;
    gpulap_reusable_collect(reusable);
    unlink_secondaries(reusable->executor);
    unlink_secondaries(reusable);
    gpulap_marker_slot_put(reusable->marker_slots, reusable->marker_slot.words);
    for (int kind = 0; kind < PAGE_KINDS; kind++) {
        for (size_t i = 0; i < reusable->queries[kind].count; i++)
            gpulap_suballocator_put(&reusable->suballocators[kind], reusable->queries[kind].items[i]);
        gpulap_array_free(host, &reusable->queries[kind]);
    }
    for (size_t i = 0; i < reusable->memory.count; i++)
        gpulap_free(host, reusable->memory.items[i].words);
    gpulap_array_free(host, &reusable->memory);
}

/* ---- Running ---- */

void gpulap_reusable_collect(struct reusable *reusable) {
    if (!reusable->run)
        return;
    gpulap_collect_blocks(device_of_reusable(reusable), reusable->run->blocks);
    reusable->run->source = NULL;
    reusable->run = NULL;
}

/* The run's results will not be read, since they cannot be told from another's. */
static void mark_ambiguous(struct recording *run) {
    run->is_ambiguous = true;
    for (struct block *block = run->blocks; block; block = block->next) {
        block->state = BLOCK_COLLECTED;
        if (block->query_count)
            memset(block->results, 0, block->query_count * sizeof *block->results);
    }
}

/* Returns whether the new run may overlap the last. */
static bool end_last_run(struct reusable *reusable) {
    const struct device *device = device_of_reusable(reusable);
    const bool overlaps = reusable->is_simultaneous && reusable->resets_itself && reusable->run;
    if (overlaps) {
        gpulap_log_warning(
            device->host, GPULAP_ERROR_SIMULTANEOUS_USE,
            "%p is submitted again before the frame of its last run has retired, so neither run is timed",
            (void *)reusable->recording.commands);
        mark_ambiguous(reusable->run);
    }
    gpulap_reusable_collect(reusable);
    gpulap_clear_markers(reusable->marker_slot.words);
    if (!reusable->resets_itself)
        gpulap_reusable_reset_queries(reusable);
    return overlaps;
}

static struct block *clone_block(struct frame_arenas *arenas, const struct block *original) {
    uint32_t words = GPULAP_BLOCK_WORDS + original->record_words,
             results = original->query_count ? original->query_count * original->page->width : 0;
    struct block *block = (struct block *)gpulap_arenas_take_words(arenas, words, &words);
    if (!block)
        return NULL;
    memcpy(block, original, words * sizeof(uint64_t));
    block->next = NULL;
    block->results = results ? gpulap_arenas_take_words(arenas, results, &results) : NULL;
    return block->results || !results ? block : NULL;
}

/* Gives each record of a pipeline statistics query a copy of its block. They come out in the order of the originals. */
static bool clone_statistics(struct frame_arenas *arenas, struct recording *run) {
    run->statistics = NULL;
    for (const struct block *block = run->blocks; block; block = block->next) {
        uint64_t *record = gpulap_block_records(block), *const end = record + block->record_words;
        for (; record != end; record += 1 + gpulap_record_extra_words(*record)) {
            if ((*record & TAG_MASK) != TAG_OTHER || GPULAP_RECORD_OP(*record) != OP_STATISTICS || !record[1])
                continue;
            struct block *copy = clone_block(arenas, GPULAP_FROM_WORD(record[1]));
            if (!copy)
                return false;
            copy->next = run->statistics;
            run->statistics = copy;
            record[1] = GPULAP_TO_WORD(copy);
        }
    }
    return true;
}

struct recording *gpulap_reusable_clone(const struct reusable *reusable, struct pending_frame *frame) {
    const struct recording *original = &reusable->recording;
    struct recording *run = gpulap_arenas_allocate(&frame->arenas, sizeof *run);
    if (!run)
        return NULL;
    *run = *original;
    run->is_reusable_run = true;
    run->index = gpulap_next_recording_index(frame);
    struct block **link = &run->blocks;
    for (const struct block *block = original->blocks; block; block = block->next, link = &(*link)->next) {
        *link = clone_block(&frame->arenas, block);
        if (!*link)
            return NULL;
    }
    return !run->statistics || clone_statistics(&frame->arenas, run) ? run : NULL;
}

static struct recording *start_run(struct reusable *reusable, struct pending_frame *frame, bool is_copied) {
    const bool overlaps = end_last_run(reusable);
    struct recording *run = frame ? gpulap_reusable_clone(reusable, frame) : NULL;
    if (frame && !run) {
        atomic_fetch_add(&frame->dropped_scopes, reusable->recording.counts.scopes);
        atomic_store(&frame->lost_a_recording, true);
    }
    struct recording **link = run ? &run->secondaries : NULL;
    for (struct reusable *secondary = reusable->secondaries; secondary; secondary = secondary->next_sibling) {
        struct recording *inner = start_run(secondary, run ? frame : NULL, is_copied);
        if (inner && link) {
            inner->is_executed = true;
            *link = inner;
            link = &inner->next_sibling;
        }
    }
    if (!run)
        return NULL;
    if (overlaps || run->is_ambiguous)
        mark_ambiguous(run);
    for (struct block *block = run->blocks; block && is_copied && !run->is_ambiguous; block = block->next)
        if (block->query_count)
            gpulap_await_own_copy(run, block);
    run->source = reusable;
    reusable->run = run;
    gpulap_add_recording(frame, run);
    return run;
}

struct recording *gpulap_reusable_start_run(struct reusable *reusable, struct pending_frame *frame) {
    return start_run(reusable, frame, reusable->copies_itself);
}
