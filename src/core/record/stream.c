/* Takes a stream's memory and queries, and pairs them in blocks. */
#include "core/record/stream.h"

#include <string.h>

#define FIRST_RANGE_WORDS 128
#define FIRST_RANGE_QUERIES 16
#define MAX_RANGE_QUERIES 1024
#define SCOPES_A_REPORT 256

static uint32_t words_left(const struct record_stream *stream) {
    return (uint32_t)(stream->cursor_end - stream->cursor);
}

void gpulap_stream_open_fast_path(struct record_stream *stream) {
    const struct stream_markers *markers = &stream->markers;
    const bool marks = markers->mode != MARKERS_OFF && !markers->is_held;
    if (!stream->recording || gpulap_pass_forbids_commands(&stream->pass) ||
        (marks && (markers->mode == MARKERS_HUNTING || !markers->buffer)))
        return;
    const uint32_t queries = stream->query_end - stream->query, words = words_left(stream) - stream->depth;
    uint32_t scopes = GPULAP_MIN(marks ? words / 4 : words / 2, GPULAP_MAX_DEPTH - stream->depth);
    if (marks && gpulap_has_only_markers(stream)) {
        stream->marking = FAST_MARKER;
    } else if (!stream->device->is_lavapipe && stream->pass.views == 1 && stream->block->stride == 1 &&
               queries >= stream->depth) {
        stream->marking = marks ? FAST_STAMP_AND_MARKER : FAST_STAMP;
        scopes = GPULAP_MIN(scopes, (queries - stream->depth) / 2);
        stream->floor = 0;
    } else {
        return;
    }
    stream->granted_room = stream->room = scopes;
}

/* ---- Blocks ---- */

void gpulap_stream_seal_block(struct record_stream *stream) {
    struct block *block = stream->block;
    block->record_words = (uint16_t)(stream->cursor - gpulap_block_records(block));
    block->query_count = (uint16_t)((stream->query - block->first_query) / block->stride);
}

/* Points a block that has no stamp yet at the stream's next query. */
static void point_at_next_query(struct record_stream *stream, struct block *block) {
    block->page = stream->page;
    block->first_query = (uint16_t)stream->query;
    block->stride = stream->pass.views;
    block->results = block->page ? gpulap_block_readback(block) : NULL;
}

static void open_block(struct record_stream *stream, uint64_t *memory) {
    struct block *block = memset(memory, 0, sizeof *block);
    if (stream->block) {
        gpulap_stream_seal_block(stream);
        stream->block->next = block;
    } else {
        stream->recording->blocks = block;
    }
    point_at_next_query(stream, block);
    stream->block = block;
    stream->cursor = gpulap_block_records(block);
}

static bool block_has_stamps(const struct record_stream *stream) {
    return stream->query != stream->block->first_query;
}

/* There is room for a block. */
static void end_block(struct record_stream *stream) {
    if (block_has_stamps(stream))
        open_block(stream, stream->cursor);
}

void gpulap_stream_end_block(struct record_stream *stream) {
    if (block_has_stamps(stream) && gpulap_stream_reserve_words(stream, 0))
        end_block(stream);
}

void gpulap_stream_start(struct record_stream *stream, struct recording *recording, uint64_t *memory, uint32_t words) {
    stream->recording = recording;
    stream->next_range_words = FIRST_RANGE_WORDS;
    stream->next_range_queries = FIRST_RANGE_QUERIES;
    stream->cursor_end = memory + words;
    open_block(stream, memory);
}

/* ---- Memory ---- */

/* The count is shared, so it is brought up to date only now and then. The tree's builder applies the limit exactly. */
static bool is_past_scope_limit(struct record_stream *stream) {
    const uint32_t scopes = stream->recording->counts.scopes, added = scopes - stream->reported_scopes;
    if (!stream->frame)
        return scopes >= GPULAP_MAX_SCOPES;
    if (added < SCOPES_A_REPORT)
        return stream->recording->is_over_limit;
    stream->reported_scopes = scopes;
    return atomic_fetch_add_explicit(&stream->frame->scope_count, added, memory_order_relaxed) + added >
           GPULAP_MAX_SCOPES;
}

bool gpulap_stream_reserve_words(struct record_stream *stream, uint32_t words) {
    if (!stream->recording)
        return false;
    const uint32_t needed = words + GPULAP_BLOCK_WORDS + stream->depth;
    if (words_left(stream) >= needed)
        return true;
    if (is_past_scope_limit(stream)) {
        stream->recording->is_over_limit = true;
        return false;
    }
    const uint32_t least = needed + GPULAP_BLOCK_WORDS;
    uint32_t count = GPULAP_MAX(least, stream->next_range_words);
    uint64_t *memory = stream->frame ? gpulap_arenas_take_words(&stream->frame->arenas, least, &count)
                                     : gpulap_reusable_take_words(stream->reusable, count);
    if (!memory)
        return false;
    stream->next_range_words = GPULAP_MIN(2 * stream->next_range_words, GPULAP_CHUNK_WORDS);
    open_block(stream, memory);
    stream->cursor_end = memory + count;
    return true;
}

uint64_t *gpulap_stream_put_pair(struct record_stream *stream, uint64_t record, uint64_t word) {
    if (!gpulap_stream_reserve_words(stream, 2))
        return NULL;
    uint64_t *place = stream->cursor;
    place[0] = record;
    place[1] = word;
    stream->cursor += 2;
    return place;
}

/* ---- Queries ---- */

void gpulap_stream_stamp_anywhere(struct record_stream *stream, uint64_t record) {
    const uint32_t query = stream->query;
    gpulap_stream_stamp(stream, record);
    stream->query = query + stream->pass.views;
    stream->last_stamp = stream->after_stamp;
    if (stream->device->is_lavapipe)
        stream->write_timestamp(stream->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, stream->pool,
                                stream->page->spare_offset + query);
}

void gpulap_stream_use_queries(struct record_stream *stream, struct segment_range queries) {
    struct page *page = (struct page *)queries.segment;
    stream->pool = page->pool;
    if (page != stream->page || queries.first != stream->query_end) {
        end_block(stream);
        stream->page = page;
        stream->query = queries.first;
        point_at_next_query(stream, stream->block);
    }
    stream->query_end = queries.first + queries.count;
}

static bool take_queries(struct record_stream *stream, uint32_t least) {
    const uint32_t most =
        GPULAP_MAX(least, GPULAP_MIN(stream->next_range_queries + stream->expected_stamps, MAX_RANGE_QUERIES));
    struct segment_range queries;
    if (!(stream->frame ? gpulap_arena_take(&stream->frame->arenas.of_kind[SEGMENT_TIMESTAMPS], least, most, &queries)
                        : gpulap_reusable_take_queries(stream->reusable, SEGMENT_TIMESTAMPS, most, &queries)))
        return false;
    stream->next_range_queries = GPULAP_MIN(2 * stream->next_range_queries, MAX_RANGE_QUERIES);
    stream->expected_stamps -= GPULAP_MIN(stream->expected_stamps, queries.count);
    gpulap_stream_use_queries(stream, queries);
    return true;
}

gpulap_status gpulap_stream_reserve_stamps(struct record_stream *stream, uint32_t stamps) {
    if (stream->status != GPULAP_STATUS_TIMED)
        return (gpulap_status)stream->status;
    if (gpulap_pass_forbids_commands(&stream->pass))
        return GPULAP_STATUS_UNSUPPORTED;
    const uint32_t least = GPULAP_MIN(stamps * stream->pass.views, MAX_RANGE_QUERIES);
    if (stream->query_end - stream->query < least && !take_queries(stream, least))
        return GPULAP_STATUS_NO_CAPACITY;
    if (stream->block->stride != stream->pass.views) {
        end_block(stream);
        point_at_next_query(stream, stream->block);
    }
    return GPULAP_STATUS_TIMED;
}

gpulap_status gpulap_stream_reserve_end(struct record_stream *stream) {
    const uint32_t views = stream->pass.views;
    if (gpulap_pass_forbids_commands(&stream->pass))
        return GPULAP_STATUS_UNSUPPORTED;
    if (stream->block->stride == views && stream->query_end - stream->query >= views)
        return GPULAP_STATUS_TIMED;
    return gpulap_stream_reserve_words(stream, 0) ? gpulap_stream_reserve_stamps(stream, 1) : GPULAP_STATUS_NO_CAPACITY;
}

bool gpulap_stream_can_transfer(const struct record_stream *stream) {
    return gpulap_pass_is_outside(&stream->pass) && !stream->forbids_queries &&
           stream->device->queues[stream->recording->queue].flags & GPULAP_WORK_QUEUE_FLAGS;
}
