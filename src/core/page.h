/* The two units that frames are supplied with: pages of queries, and chunks of host memory. */
#ifndef GPULAP_CORE_PAGE_H
#define GPULAP_CORE_PAGE_H

#include "core/readback.h"
#include "core/stock.h"

/* MoltenVK fakes the times of a larger pool. */
#define GPULAP_PAGE_QUERIES 4096
#define GPULAP_CHUNK_WORDS 1024

struct gpu;

/* A statistics query may name only stages that its queue has, so there are two kinds of those. */
enum supply {
    SUPPLY_TIMESTAMPS,
    SUPPLY_GRAPHICS_COUNTS,
    SUPPLY_COMPUTE_COUNTS,
    SUPPLY_PAGE_KINDS,
    SUPPLY_MEMORY = SUPPLY_PAGE_KINDS,
    SUPPLY_KINDS
};

/* One query pool, and the place where its results land. */
struct page {
    struct unit unit;
    VkQueryPool pool;
    uint32_t width;        /* results a query */
    uint32_t spare_offset; /* where the device defers stamps, each query has a spare this far after it; else 0 */
    uint32_t shelf_index;  /* where it is on the shelf, if it is */
    struct readback_slot readback;
};

struct chunk {
    struct unit unit;
    char apart[GPULAP_CACHE_LINE_BYTES]; /* every thread updates `unit`, and one writes the words after it */
    uint64_t words[GPULAP_CHUNK_WORDS];
};

/* Prepares the stock of one kind. */
void gpulap_supply_init(struct stock *stock, struct gpu *gpu, enum supply kind);

/* A page whose queries have not been reset, or null with a diagnostic. */
struct page *gpulap_page_create(struct gpu *gpu, enum supply kind);
void gpulap_page_destroy(struct gpu *gpu, struct page *page);

/* Resets queries and their spares: with a command in `commands`, or on the host if that is null. */
void gpulap_page_reset(const struct device *vk, VkCommandBuffer commands, const struct page *page, uint32_t first,
                       uint32_t count);

#endif
