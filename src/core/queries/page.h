/* The two things that a frame's space comes in: pages of queries, and chunks of host memory. Either is a segment. */
#ifndef GPULAP_CORE_QUERIES_PAGE_H
#define GPULAP_CORE_QUERIES_PAGE_H

#include "core/queries/readback.h"

/* MoltenVK fakes the times of a larger query pool. */
#define GPULAP_PAGE_QUERIES 4096
#define GPULAP_CHUNK_WORDS 1024

/* A pipeline statistics query may name only stages that its queue has, so there are two kinds of those. */
enum segment_kind {
    SEGMENT_TIMESTAMPS,
    SEGMENT_GRAPHICS_STATISTICS,
    SEGMENT_COMPUTE_STATISTICS,
    PAGE_KINDS,
    SEGMENT_MEMORY = PAGE_KINDS,
    SEGMENT_KINDS
};

/* What a page and a chunk begin with. */
struct segment {
    _Atomic(struct segment *) next;
    _Atomic uint32_t used; /* queries or words that have been handed out, from the front */
};

/* Neighbouring queries of one page, or words of one chunk. */
struct segment_range {
    struct segment *segment;
    uint32_t first;
    uint32_t count;
};

/* One query pool, and the place where its results are copied to. */
struct page {
    struct segment segment;
    VkQueryPool pool;
    uint32_t width;        /* results per query */
    uint32_t spare_offset; /* from a query to the one for its second stamp, on lavapipe (see is_lavapipe); else 0 */
    uint32_t suballocator_index;
    struct readback_slot readback;
};

struct chunk {
    struct segment segment;
    char padding[GPULAP_CACHE_LINE_BYTES]; /* every thread updates `segment`, and only one writes the first words */
    uint64_t words[GPULAP_CHUNK_WORDS];
};

struct page_allocator {
    struct device *device;
    struct readback readback;
    _Atomic uint32_t page_count;
};

uint32_t gpulap_page_query_count(enum segment_kind kind);

/* A page whose queries have not been reset, or null with a diagnostic. */
struct page *gpulap_page_create(struct page_allocator *allocator, enum segment_kind kind);
void gpulap_page_destroy(struct page_allocator *allocator, struct page *page);

/* Resets queries and their spares: with a command in `commands`, or on the host if that is null. */
void gpulap_reset_queries(const struct device *device, VkCommandBuffer commands, struct segment_range queries);

static inline struct segment *gpulap_segment_next(struct segment *segment) {
    return atomic_load_explicit(&segment->next, memory_order_acquire);
}

static inline uint32_t gpulap_segment_used(struct segment *segment) {
    return atomic_load_explicit(&segment->used, memory_order_relaxed);
}

#endif
