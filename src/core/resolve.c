/* Records the copies of results to mapped memory. */
#include "core/resolve.h"

#include "core/gpu.h"
#include "core/resets.h"

/* Gathers neighbouring queries into one command. */
struct copier {
    const struct device *vk;
    VkCommandBuffer commands;
    struct page *page;
    uint32_t first;
    uint32_t count;
    bool wrote;
    bool covers_reruns; /* it cannot outlast the buffers that it covers */
};

static void record_copy(struct copier *copier, struct page *page, uint32_t query, uint32_t count, uint32_t place) {
    const VkDeviceSize stride_bytes = page->width * sizeof(uint64_t);
    /* Without WAIT the copy would not be ordered after the stamps. It is the GPU that waits, and only for its own. */
    copier->vk->CmdCopyQueryPoolResults(copier->commands, page->pool, query, count, page->readback.buffer,
                                        page->readback.offset_bytes + place * stride_bytes, stride_bytes,
                                        VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
    copier->wrote = true;
}

static void flush_copier(struct copier *copier) {
    if (copier->page && copier->count)
        record_copy(copier, copier->page, copier->first, copier->count, copier->first);
    copier->count = 0;
}

static void copy_block(struct copier *copier, const struct block *block) {
    if (block->stride > 1) {
        /* A driver may never write the other views' slots, and a copy across them would hang. */
        for (uint32_t i = 0; i < block->query_count; i++)
            record_copy(copier, block->page, block->first_query + i * block->stride, 1, block->first_query + i);
        return;
    }
    if (block->page != copier->page || block->first_query != copier->first + copier->count) {
        flush_copier(copier);
        copier->page = block->page;
        copier->first = block->first_query;
    }
    copier->count += block->query_count;
}

/* For the same reason, statistics of several views, whose slots must all be summed, are left to the host. */
static void claim_blocks(struct copier *copier, struct block *block, const struct block *end, bool are_counts,
                         enum route route) {
    for (; block != end; block = block->next) {
        if (!block->query_count || block->route != ROUTE_HOST_READ || (are_counts && block->query_count > 1))
            continue;
        gpulap_block_await_copy(block, route);
        copy_block(copier, block);
    }
}

static void claim_recording(struct copier *copier, struct recording *recording, enum route route) {
    /* A reusable buffer may be reset for its next run while another buffer's copy is still pending. */
    if (recording->is_rerun && route == ROUTE_LATER_COPY && !copier->covers_reruns)
        return;
    claim_blocks(copier, recording->blocks, NULL, false, route);
    claim_blocks(copier, recording->counts, NULL, true, route);
    for (struct recording *secondary = recording->secondaries; secondary; secondary = secondary->next_sibling)
        claim_recording(copier, secondary, route);
}

/* A fence alone does not make the copies visible to the host. */
static void finish_copier(struct copier *copier, bool may_overlap_itself) {
    flush_copier(copier);
    if (!copier->wrote)
        return;
    const VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_HOST_READ_BIT | (may_overlap_itself ? VK_ACCESS_TRANSFER_WRITE_BIT : 0u),
    };
    copier->vk->CmdPipelineBarrier(copier->commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                                   VK_PIPELINE_STAGE_HOST_BIT |
                                       (may_overlap_itself ? VK_PIPELINE_STAGE_TRANSFER_BIT : 0u),
                                   0, 1, &barrier, 0, NULL, 0, NULL);
}

bool gpulap_can_transfer(const gpulap_recorder *recorder) {
    return !recorder->pass.is_inside && !recorder->pass.is_barred && !recorder->is_queryless &&
           recorder->gpu->queues[recorder->recording->queue].flags & GPULAP_WORK_QUEUE_FLAGS;
}

static void claim_own_work(struct copier *copier, gpulap_recorder *recorder) {
    struct recording *recording = recorder->recording;
    /* A block is copied whole, so later stamps go in a new one. */
    if (gpulap_space_block_has_stamps(recorder) && gpulap_space_reserve_words(recorder, 0))
        gpulap_space_part_stamps(recorder);
    claim_blocks(copier, recorder->first_uncopied, recorder->block, false, ROUTE_OWN_COPY);
    recorder->first_uncopied = recorder->block;
    claim_blocks(copier, recording->counts, recorder->copied_counts, true, ROUTE_OWN_COPY);
    recorder->copied_counts = recording->counts;
    while (recorder->copied_secondary != recorder->last_secondary) {
        struct recording *copied = recorder->copied_secondary;
        recorder->copied_secondary = copied ? copied->next_sibling : recording->secondaries;
        claim_recording(copier, recorder->copied_secondary, ROUTE_OWN_COPY);
    }
}

static void stamp_probe(gpulap_recorder *recorder, const struct block *probe, uint32_t index) {
    recorder->write_timestamp(recorder->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, probe->page->pool,
                              probe->first_query + index);
}

/* The probe makes do with spare queries, so that it never makes a frame grow. */
static bool reserve_probe_queries(gpulap_recorder *recorder) {
    if (recorder->page)
        return recorder->query_end - recorder->query >= recorder->depth + 2;
    struct unit *page = atomic_load(&recorder->frame->chains[SUPPLY_TIMESTAMPS].current);
    return gpulap_unit_used(page) + 2 <= GPULAP_PAGE_QUERIES &&
           gpulap_space_reserve_stamps(recorder, 2) == GPULAP_STATUS_TIMED;
}

static struct block *begin_probe(gpulap_recorder *recorder) {
    if (!gpulap_frame_claim_probe(recorder->frame, PROBE_RESOLVE) || !reserve_probe_queries(recorder))
        return NULL;
    struct block *probe = &recorder->frame->resolve_probe;
    recorder->query_end -= 2;
    *probe = (struct block){
        .page = recorder->page, .first_query = (uint16_t)recorder->query_end, .query_count = 2, .stride = 1};
    probe->results = gpulap_block_readback(probe);
    stamp_probe(recorder, probe, 0);
    return probe;
}

static void end_probe(gpulap_recorder *recorder, struct block *probe) {
    struct copier copier = {.vk = &recorder->gpu->vk, .commands = recorder->commands};
    stamp_probe(recorder, probe, 1);
    claim_blocks(&copier, probe, NULL, false, ROUTE_OWN_COPY);
    finish_copier(&copier, false);
}

void gpulap_resolve(gpulap_recorder *recorder) {
    if (!recorder || !recorder->recording || !recorder->frame)
        return;
    gpulap_recorder_settle(recorder);
    gpulap_total_close(recorder);
    if (recorder->pass.is_inside)
        gpulap_log_misuse(recorder->gpu->host, GPULAP_ERROR_INVALID_ARGUMENT,
                          "gpulap_resolve does nothing inside a render pass: call it after the pass");
    if (!gpulap_can_transfer(recorder))
        return;
    struct copier copier = {
        .vk = &recorder->gpu->vk, .commands = recorder->commands, .covers_reruns = recorder->is_in_same_batch};
    struct block *probe = begin_probe(recorder);
    if (!recorder->is_secondary) {
        struct recording *earlier = atomic_exchange(&recorder->frame->uncopied[recorder->recording->queue], NULL);
        recorder->recording->covers_others |= earlier != NULL;
        for (; earlier; earlier = earlier->next_uncopied)
            claim_recording(&copier, earlier, ROUTE_LATER_COPY);
    }
    claim_own_work(&copier, recorder);
    copier.wrote |= gpulap_resets_record(recorder->gpu, recorder->frame, recorder->commands);
    finish_copier(&copier, false);
    recorder->recording->tally.resolves += copier.wrote;
    if (probe)
        end_probe(recorder, probe);
}

static void copy_reusable(struct copier *copier, const struct reusable *reusable) {
    for (const struct block *block = reusable->recording.blocks; block; block = block->next)
        if (block->query_count)
            copy_block(copier, block);
    for (const struct reusable *secondary = reusable->secondaries; secondary; secondary = secondary->next_sibling)
        copy_reusable(copier, secondary);
}

void gpulap_resolve_reusable(struct gpu *gpu, struct reusable *reusable) {
    struct copier copier = {.vk = &gpu->vk, .commands = reusable->recording.commands};
    copy_reusable(&copier, reusable);
    finish_copier(&copier, reusable->is_simultaneous);
    reusable->recording.tally.resolves = copier.wrote;
}
