/* A block: neighbouring queries that one command buffer writes, and the records that say what they mean. */
#ifndef GPULAP_CORE_QUERIES_BLOCK_H
#define GPULAP_CORE_QUERIES_BLOCK_H

#include "core/queries/page.h"

#define GPULAP_WORDS(size_bytes) ((uint32_t)(((size_bytes) + sizeof(uint64_t) - 1) / sizeof(uint64_t)))

/* In place of a result that the GPU never wrote. */
#define GPULAP_NO_RESULT UINT64_MAX

enum block_state {
    /* How its results will reach the host. */
    BLOCK_HOST_READ,
    BLOCK_OWN_COPY,   /* a copy in the same submitted buffer: if that did not run, neither did the block */
    BLOCK_LATER_COPY, /* a copy in another buffer, which may yet be discarded */
    /* What came of collecting them. */
    BLOCK_COLLECTED,
    BLOCK_OWN_COPY_MISSING,
    BLOCK_READ_FAILED
};

/* Its records follow it in memory. */
struct block {
    _Alignas(uint64_t) struct block *next;
    struct page *page;
    uint64_t *results; /* query_count * page->width of them */
    uint16_t first_query;
    uint16_t query_count; /* queries that were written, not counting the extra slots of multiview */
    uint16_t record_words;
    uint8_t stride; /* slots per query: the number of views */
    uint8_t state;
};

#define GPULAP_BLOCK_WORDS GPULAP_WORDS(sizeof(struct block))

static inline uint64_t *gpulap_block_records(const struct block *block) {
    return (uint64_t *)(block + 1);
}

/* Where a copy puts the block's results. */
static inline uint64_t *gpulap_block_readback(const struct block *block) {
    return block->page->readback.results + (size_t)block->first_query * block->page->width;
}

/* The queries that it has written, with those of all views. */
static inline struct segment_range gpulap_block_queries(const struct block *block) {
    return (struct segment_range){&block->page->segment, block->first_query,
                                  (uint32_t)block->query_count * block->stride};
}

/* A block without records, for queries that are not in a recording's stream. */
static inline struct block gpulap_block_of(struct segment_range queries) {
    struct block block = {.page = (struct page *)queries.segment,
                          .first_query = (uint16_t)queries.first,
                          .query_count = (uint16_t)queries.count,
                          .stride = 1};
    block.results = gpulap_block_readback(&block);
    return block;
}

/* Says that a copy will cover the block, and marks its place in mapped memory so as to see whether the copy ran. */
static inline void gpulap_block_await_copy(struct block *block, enum block_state state) {
    block->state = (uint8_t)state;
    *gpulap_block_readback(block) = GPULAP_NO_RESULT;
}

/* Whether a result is a time. Some drivers give zero for a stamp that they lost. */
static inline bool gpulap_is_tick(uint64_t result) {
    return result != 0 && result != GPULAP_NO_RESULT;
}

#endif
