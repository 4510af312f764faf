/* A recorder's space: its runs of memory and of queries, the blocks that pair them, and the fast path's room.
 *
 * The memory in hand always holds one word for each open scope, so an end is never lost. While the fast path is open,
 * the queries in hand hold one for each too, and both hold two more for each unit of `room`. */
#include "core/gpu.h"

#define MAX_RUN_QUERIES 1024
#define SCOPES_A_REPORT 256

static uint32_t words_left(const gpulap_recorder *recorder) {
    return (uint32_t)(recorder->cursor_end - recorder->cursor);
}

void gpulap_space_suspend(gpulap_recorder *recorder) {
    if (recorder->granted)
        recorder->recording->tally.scopes += recorder->granted - recorder->room;
    recorder->granted = recorder->room = 0;
    recorder->floor = UINT32_MAX;
}

void gpulap_space_resume(gpulap_recorder *recorder) {
    const uint32_t queries = recorder->query_end - recorder->query;
    if (!recorder->recording || recorder->has_labels || recorder->turns.plan.is_selective || recorder->flagged ||
        recorder->overflow || recorder->counting.block || recorder->labels_owed || recorder->pass.is_barred ||
        recorder->gpu->vk.defers_stamps || recorder->pass.views != 1 || recorder->block->stride != 1 ||
        queries < recorder->depth)
        return;
    const uint32_t spare = GPULAP_MIN(words_left(recorder), queries) - recorder->depth;
    recorder->granted = recorder->room = GPULAP_MIN(spare / 2, GPULAP_MAX_DEPTH - recorder->depth);
    recorder->floor = 0;
}

/* ---- Blocks ---- */

void gpulap_space_seal_block(gpulap_recorder *recorder) {
    struct block *block = recorder->block;
    block->record_words = (uint16_t)(recorder->cursor - gpulap_block_records(block));
    block->query_count = (uint16_t)((recorder->query - block->first_query) / block->stride);
}

/* Points a block that has no stamp yet at the recorder's next query. */
static void aim_block(gpulap_recorder *recorder, struct block *block) {
    block->page = recorder->page;
    block->first_query = (uint16_t)recorder->query;
    block->stride = recorder->pass.views;
    block->results = block->page ? gpulap_block_readback(block) : NULL;
}

void gpulap_space_open_block(gpulap_recorder *recorder, uint64_t *memory) {
    struct block *block = memset(memory, 0, sizeof *block);
    if (recorder->block) {
        gpulap_space_seal_block(recorder);
        recorder->block->next = block;
    } else {
        recorder->recording->blocks = block;
    }
    aim_block(recorder, block);
    recorder->block = block;
    recorder->cursor = gpulap_block_records(block);
}

void gpulap_space_part_stamps(gpulap_recorder *recorder) {
    if (gpulap_space_block_has_stamps(recorder))
        gpulap_space_open_block(recorder, recorder->cursor);
}

/* ---- Memory ---- */

/* The count is shared, so it is brought up to date only now and then. The tree's builder applies the limit exactly. */
static bool is_past_scope_limit(gpulap_recorder *recorder) {
    const uint32_t scopes = recorder->recording->tally.scopes, added = scopes - recorder->reported;
    if (!recorder->frame)
        return scopes >= GPULAP_MAX_SCOPES;
    if (added < SCOPES_A_REPORT)
        return recorder->recording->is_over_limit;
    recorder->reported = scopes;
    return atomic_fetch_add_explicit(&recorder->frame->scope_count, added, memory_order_relaxed) + added >
           GPULAP_MAX_SCOPES;
}

bool gpulap_space_reserve_words(gpulap_recorder *recorder, uint32_t words) {
    if (!recorder->recording)
        return false;
    const uint32_t needed = words + GPULAP_BLOCK_WORDS + recorder->depth;
    if (words_left(recorder) >= needed)
        return true;
    if (is_past_scope_limit(recorder)) {
        recorder->recording->is_over_limit = true;
        return false;
    }
    const uint32_t least = needed + GPULAP_BLOCK_WORDS;
    uint32_t count = GPULAP_MAX(least, recorder->next_run_words);
    uint64_t *memory = recorder->frame ? gpulap_frame_take_words(recorder->gpu, recorder->frame, least, &count)
                                       : gpulap_reusable_take_words(recorder, count);
    if (!memory)
        return false;
    recorder->next_run_words = GPULAP_MIN(2 * recorder->next_run_words, GPULAP_CHUNK_WORDS);
    gpulap_space_open_block(recorder, memory);
    recorder->cursor_end = memory + count;
    return true;
}

uint64_t *gpulap_space_put_pair(gpulap_recorder *recorder, uint64_t record, uint64_t word) {
    if (!gpulap_space_reserve_words(recorder, 2))
        return NULL;
    uint64_t *place = recorder->cursor;
    place[0] = record;
    place[1] = word;
    recorder->cursor += 2;
    return place;
}

/* ---- Queries ---- */

void gpulap_space_stamp_anywhere(gpulap_recorder *recorder, uint64_t record) {
    const uint32_t query = recorder->query;
    gpulap_space_stamp(recorder, record);
    recorder->query = query + recorder->pass.views;
    if (recorder->gpu->vk.defers_stamps)
        recorder->write_timestamp(recorder->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, recorder->pool,
                                  recorder->page->spare_offset + query);
}

void gpulap_space_use_queries(gpulap_recorder *recorder, struct run run) {
    struct page *page = (struct page *)run.unit;
    recorder->pool = page->pool;
    if (page != recorder->page || run.first != recorder->query_end) {
        gpulap_space_part_stamps(recorder);
        recorder->page = page;
        recorder->query = run.first;
        aim_block(recorder, recorder->block);
    }
    recorder->query_end = run.first + run.count;
}

static bool take_queries(gpulap_recorder *recorder, uint32_t least) {
    const uint32_t most =
        GPULAP_MAX(least, GPULAP_MIN(recorder->next_run_queries + recorder->expected_stamps, MAX_RUN_QUERIES));
    struct stock *stock = &recorder->gpu->stocks[SUPPLY_TIMESTAMPS];
    struct run run;
    if (!(recorder->frame ? gpulap_chain_take(&recorder->frame->chains[SUPPLY_TIMESTAMPS], stock, least, most, &run)
                          : gpulap_reusable_take_queries(recorder, most, &run)))
        return false;
    recorder->next_run_queries = GPULAP_MIN(2 * recorder->next_run_queries, MAX_RUN_QUERIES);
    recorder->expected_stamps -= GPULAP_MIN(recorder->expected_stamps, run.count);
    gpulap_space_use_queries(recorder, run);
    return true;
}

gpulap_status gpulap_space_reserve_stamps(gpulap_recorder *recorder, uint32_t stamps) {
    if (recorder->refusal != GPULAP_STATUS_TIMED)
        return (gpulap_status)recorder->refusal;
    if (recorder->pass.is_barred)
        return GPULAP_STATUS_UNSUPPORTED;
    const uint32_t least = GPULAP_MIN(stamps * recorder->pass.views, MAX_RUN_QUERIES);
    if (recorder->query_end - recorder->query < least && !take_queries(recorder, least))
        return GPULAP_STATUS_NO_CAPACITY;
    if (recorder->block->stride != recorder->pass.views) {
        gpulap_space_part_stamps(recorder);
        aim_block(recorder, recorder->block);
    }
    return GPULAP_STATUS_TIMED;
}

gpulap_status gpulap_space_reserve_end(gpulap_recorder *recorder) {
    const uint32_t views = recorder->pass.views;
    if (recorder->pass.is_barred)
        return GPULAP_STATUS_UNSUPPORTED;
    if (recorder->block->stride == views && recorder->query_end - recorder->query >= views)
        return GPULAP_STATUS_TIMED;
    return gpulap_space_reserve_words(recorder, 0) ? gpulap_space_reserve_stamps(recorder, 1)
                                                   : GPULAP_STATUS_NO_CAPACITY;
}
