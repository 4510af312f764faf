/* Records the GPU's copies of results to mapped memory, with one command for neighbouring queries. */
#ifndef GPULAP_CORE_QUERIES_COPY_H
#define GPULAP_CORE_QUERIES_COPY_H

#include "core/queries/block.h"

/* Set the first two and leave the rest zero. */
struct copier {
    const struct device *device;
    VkCommandBuffer commands;
    bool wrote; /* a command whose write the host must see */

    struct page *page; /* these three are the queries that wait to be copied */
    uint32_t first;
    uint32_t count;
};

/* Every query of the block is certain to be written before the copy runs: a copy of one that is not can hang a GPU. */
void gpulap_copy_block(struct copier *copier, const struct block *block);

/* The same, but to the readback slot of any page, from its word `place` on. */
void gpulap_copy_block_to(struct copier *copier, const struct block *block, const struct page *to, uint32_t place);

/* Records what waits, and the barrier for the host. With `may_overlap`, the next run of this same buffer may follow
 * without a wait. */
void gpulap_copier_finish(struct copier *copier, bool may_overlap);

#endif
