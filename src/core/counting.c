/* Pipeline statistics: the one query that a recorder may have active. */
#include "core/gpu.h"

void gpulap_counting_end(gpulap_recorder *recorder, bool is_whole) {
    struct counting *counting = &recorder->counting;
    if (!counting->block)
        return;
    /* A query lies within one subpass or around whole passes, so one from outside waits for the pass to end. */
    const bool must_wait = recorder->pass.is_inside && !counting->began_in_pass;
    if (!is_whole || must_wait)
        *counting->record = GPULAP_RECORD(OP_COUNTS, GPULAP_STATUS_UNSUPPORTED);
    counting->is_overdue = must_wait;
    if (must_wait)
        return;
    struct block *block = counting->block;
    recorder->gpu->vk.CmdEndQuery(recorder->commands, block->page->pool, block->first_query);
    block->next = recorder->recording->counts;
    recorder->recording->counts = block;
    counting->block = NULL;
}

static gpulap_status take_counts_query(gpulap_recorder *recorder, struct block **block) {
    struct gpu *gpu = recorder->gpu;
    const VkQueueFlags flags = gpu->queues[recorder->recording->queue].flags;
    if (recorder->counting.block)
        return recorder->counting.is_overdue ? GPULAP_STATUS_UNSUPPORTED : GPULAP_STATUS_NESTED;
    if (!gpu->vk.has_statistics)
        gpulap_log_misuse(
            gpu->host, GPULAP_ERROR_UNSUPPORTED,
            "gpulap_count_pipeline: enable pipelineStatisticsQuery and declare GPULAP_FEATURE_PIPELINE_STATISTICS");
    if (!gpu->vk.has_statistics || !recorder->frame || recorder->refusal != GPULAP_STATUS_TIMED ||
        recorder->pass.is_barred || !(flags & VK_QUEUE_COMPUTE_BIT))
        return GPULAP_STATUS_UNSUPPORTED;
    const enum supply kind = flags & VK_QUEUE_GRAPHICS_BIT ? SUPPLY_GRAPHICS_COUNTS : SUPPLY_COMPUTE_COUNTS;
    const uint32_t views = recorder->pass.views;
    struct run run;
    *block = gpulap_frame_allocate(gpu, recorder->frame, sizeof **block);
    if (!*block || !gpulap_chain_take(&recorder->frame->chains[kind], &gpu->stocks[kind], views, views, &run))
        return GPULAP_STATUS_NO_CAPACITY;
    **block = (struct block){.page = (struct page *)run.unit,
                             .first_query = (uint16_t)run.first,
                             .query_count = (uint16_t)views,
                             .stride = 1};
    (*block)->results = gpulap_block_readback(*block);
    return GPULAP_STATUS_TIMED;
}

void gpulap_count_pipeline(gpulap_recorder *recorder) {
    if (!gpulap_scope_is_recorded(recorder, "gpulap_count_pipeline"))
        return;
    if (recorder->scope_flags[recorder->depth - 1] & SCOPE_COUNTING)
        return;
    struct block *block = NULL;
    const gpulap_status status = take_counts_query(recorder, &block);
    uint64_t *record = gpulap_space_put_pair(recorder, GPULAP_RECORD(OP_COUNTS, status), GPULAP_TO_WORD(block));
    recorder->recording->tally.details += record != NULL;
    if (!record || status != GPULAP_STATUS_TIMED)
        return;
    recorder->gpu->vk.CmdBeginQuery(recorder->commands, block->page->pool, block->first_query, 0);
    recorder->counting = (struct counting){.block = block, .record = record, .began_in_pass = recorder->pass.is_inside};
    gpulap_scope_add_flag(recorder, SCOPE_COUNTING);
}
