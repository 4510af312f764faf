/* Begins and ends pipeline statistics queries where Vulkan allows it. */
#include "core/record/statistics_query.h"

static gpulap_status take_statistics_query(const struct statistics_query *active, struct record_stream *stream,
                                           struct block **block) {
    const struct device *device = stream->device;
    const VkQueueFlags flags = device->queues[stream->recording->queue].flags;
    if (active->block)
        return active->is_overdue ? GPULAP_STATUS_UNSUPPORTED : GPULAP_STATUS_NESTED;
    if (!device->has_statistics)
        gpulap_log_misuse(
            device->host, GPULAP_ERROR_UNSUPPORTED,
            "gpulap_count_pipeline: enable pipelineStatisticsQuery and declare GPULAP_FEATURE_PIPELINE_STATISTICS");
    if (!device->has_statistics || stream->forbids_statistics || stream->status != GPULAP_STATUS_TIMED ||
        gpulap_pass_forbids_commands(&stream->pass) || !(flags & VK_QUEUE_COMPUTE_BIT))
        return GPULAP_STATUS_UNSUPPORTED;
    const enum segment_kind kind =
        flags & VK_QUEUE_GRAPHICS_BIT ? SEGMENT_GRAPHICS_STATISTICS : SEGMENT_COMPUTE_STATISTICS;
    const uint32_t views = stream->pass.views;
    struct segment_range queries;
    struct block *memory = stream->frame ? gpulap_arenas_allocate(&stream->frame->arenas, sizeof *memory)
                                         : (void *)gpulap_reusable_take_words(stream->reusable, GPULAP_BLOCK_WORDS);
    if (!memory || !(stream->frame ? gpulap_arena_take(&stream->frame->arenas.of_kind[kind], views, views, &queries)
                                   : gpulap_reusable_take_queries(stream->reusable, kind, views, &queries)))
        return GPULAP_STATUS_NO_CAPACITY;
    queries.count = views;
    *memory = gpulap_block_of(queries);
    *block = memory;
    return GPULAP_STATUS_TIMED;
}

bool gpulap_statistics_begin(struct statistics_query *query, struct record_stream *stream) {
    struct block *block = NULL;
    const gpulap_status status = take_statistics_query(query, stream, &block);
    uint64_t *record = gpulap_stream_put_pair(stream, GPULAP_RECORD(OP_STATISTICS, status), GPULAP_TO_WORD(block));
    stream->recording->counts.details += record != NULL;
    if (!record || status != GPULAP_STATUS_TIMED)
        return false;
    *query = (struct statistics_query){block, record, .began_in_pass = stream->pass.is_inside, .is_deferred = true};
    if (stream->last_stamp != STAMP_EARLIER)
        gpulap_statistics_begin_deferred(query, stream);
    return true;
}

void gpulap_statistics_begin_deferred(struct statistics_query *query, const struct record_stream *stream) {
    if (query->is_deferred)
        stream->device->CmdBeginQuery(stream->commands, query->block->page->pool, query->block->first_query, 0);
    query->is_deferred = false;
}

void gpulap_statistics_end(struct statistics_query *query, struct record_stream *stream, bool is_whole) {
    struct block *block = query->block;
    if (!block)
        return;
    if (query->is_deferred) {
        query->record[0] = GPULAP_RECORD(OP_STATISTICS, GPULAP_STATUS_UNSUPPORTED);
        query->record[1] = 0;
        *query = (struct statistics_query){0};
        return;
    }
    /* A query lies within one subpass or around whole passes, so one from outside waits for the pass to end. */
    query->is_overdue = stream->pass.is_inside && !query->began_in_pass;
    if (!is_whole || query->is_overdue)
        *query->record = GPULAP_RECORD(OP_STATISTICS, GPULAP_STATUS_UNSUPPORTED);
    if (query->is_overdue)
        return;
    stream->device->CmdEndQuery(stream->commands, block->page->pool, block->first_query);
    block->next = stream->recording->statistics;
    stream->recording->statistics = block;
    query->block = NULL;
}
