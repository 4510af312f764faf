/* Records copies of results. */
#include "core/queries/copy.h"

/* The results go to the readback slot of `to`, from its word `place` on. */
static void record_copy(struct copier *copier, const struct page *page, uint32_t query, uint32_t count,
                        const struct page *to, uint32_t place) {
    /* Without WAIT the copy would not be ordered after the stamps. It is the GPU that waits, and only for its own. */
    copier->device->CmdCopyQueryPoolResults(copier->commands, page->pool, query, count, to->readback.buffer,
                                            to->readback.offset_bytes + place * sizeof(uint64_t),
                                            page->width * sizeof(uint64_t),
                                            VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
    copier->wrote = true;
}

static void record_waiting_copy(struct copier *copier) {
    if (copier->page && copier->count)
        record_copy(copier, copier->page, copier->first, copier->count, copier->page,
                    copier->first * copier->page->width);
    copier->count = 0;
}

void gpulap_copy_block_to(struct copier *copier, const struct block *block, const struct page *to, uint32_t place) {
    /* A driver may never write the slots of the other views, so each query of a multiview pass is copied by itself. */
    const uint32_t step = block->stride > 1 ? 1 : block->query_count;
    for (uint32_t i = 0; i < block->query_count; i += step)
        record_copy(copier, block->page, block->first_query + i * block->stride, step, to, place + i);
}

void gpulap_copy_block(struct copier *copier, const struct block *block) {
    if (block->stride > 1) {
        gpulap_copy_block_to(copier, block, block->page, block->first_query);
        return;
    }
    if (block->page != copier->page || block->first_query != copier->first + copier->count) {
        record_waiting_copy(copier);
        copier->page = block->page;
        copier->first = block->first_query;
    }
    copier->count += block->query_count;
}

/* A fence alone does not make the copies visible to the host. */
void gpulap_copier_finish(struct copier *copier, bool may_overlap) {
    record_waiting_copy(copier);
    if (!copier->wrote)
        return;
    const VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_HOST_READ_BIT | (may_overlap ? VK_ACCESS_TRANSFER_WRITE_BIT : 0u),
    };
    copier->device->CmdPipelineBarrier(copier->commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                                       VK_PIPELINE_STAGE_HOST_BIT | (may_overlap ? VK_PIPELINE_STAGE_TRANSFER_BIT : 0u),
                                       0, 1, &barrier, 0, NULL, 0, NULL);
}
