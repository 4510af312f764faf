/* Render passes that change where a query may go, and pipeline statistics, whose rules are mostly about passes. */
#include "core/gpu.h"

uint8_t gpulap_view_count(uint32_t view_mask) {
    uint8_t count = 0;
    for (; view_mask; view_mask &= view_mask - 1)
        count++;
    return count ? count : 1;
}

void gpulap_labels_pay(gpulap_recorder *recorder) {
    for (; recorder->labels_owed; recorder->labels_owed--)
        recorder->gpu->vk.CmdEndLabel(recorder->commands);
}

void gpulap_recorder_catch_up(gpulap_recorder *recorder) {
    if (recorder->counting.is_overdue)
        gpulap_counting_end(recorder, false);
    if (!recorder->pass.is_barred)
        gpulap_labels_pay(recorder);
}

/* ---- Pipeline statistics ---- */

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
        gpulap_complain(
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
    uint8_t *flags = &recorder->scope_flags[recorder->depth - 1];
    if (*flags & SCOPE_COUNTING)
        return;
    struct block *block = NULL;
    const gpulap_status status = take_counts_query(recorder, &block);
    uint64_t *record = gpulap_space_put_pair(recorder, GPULAP_RECORD(OP_COUNTS, status), GPULAP_TO_WORD(block));
    recorder->recording->tally.details += record != NULL;
    if (!record || status != GPULAP_STATUS_TIMED)
        return;
    recorder->gpu->vk.CmdBeginQuery(recorder->commands, block->page->pool, block->first_query, 0);
    recorder->counting = (struct counting){.block = block, .record = record, .began_in_pass = recorder->pass.is_inside};
    recorder->flagged += !*flags;
    *flags |= SCOPE_COUNTING;
}

/* ---- Passes ---- */

static void leave_subpass(gpulap_recorder *recorder) {
    gpulap_recorder_settle(recorder);
    if (recorder->pass.is_inside && recorder->counting.began_in_pass)
        gpulap_counting_end(recorder, false);
}

void gpulap_begin_pass(gpulap_recorder *recorder, uint32_t view_mask, uint32_t flags) {
    if (!recorder)
        return;
    leave_subpass(recorder);
    gpulap_total_open(recorder);
    /* Secondaries may not run under an active query, and a buffer that ends suspended could not end it. */
    if (flags & (GPULAP_PASS_SECONDARIES | GPULAP_PASS_SUSPENDING))
        gpulap_counting_end(recorder, false);
    recorder->pass = (struct pass_state){
        .views = gpulap_view_count(view_mask),
        .is_inside = true,
        .will_suspend = flags & GPULAP_PASS_SUSPENDING,
        .is_barred = flags & GPULAP_PASS_SECONDARIES,
    };
}

void gpulap_end_pass(gpulap_recorder *recorder) {
    if (!recorder)
        return;
    leave_subpass(recorder);
    if (recorder->pass.will_suspend)
        gpulap_total_close(recorder);
    recorder->pass = (struct pass_state){.views = 1, .is_barred = recorder->pass.will_suspend};
}
