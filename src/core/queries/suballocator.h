/* Queries for reusable buffers. These come and go one by one, so each page has a bitmap of what is taken. */
#ifndef GPULAP_CORE_QUERIES_SUBALLOCATOR_H
#define GPULAP_CORE_QUERIES_SUBALLOCATOR_H

#include "core/queries/page.h"

struct suballocated_page {
    struct page *page;
    uint64_t taken;      /* a bit for each 64th of it */
    uint32_t idle_trims; /* how many trims in a row have found it empty */
};

struct suballocator {
    struct page_allocator *allocator;
    enum segment_kind kind;
    _Atomic bool has_pages;
    struct mutex lock; /* guards the rest */
    uint32_t frames_since_trim;
    GPULAP_ARRAY(struct suballocated_page) pages;
    size_t first_with_room; /* the pages before it are full */
};

void gpulap_suballocator_init(struct suballocator *suballocator, struct page_allocator *allocator,
                              enum segment_kind kind);
void gpulap_suballocator_free(struct suballocator *suballocator);

/* Takes at least `count` queries, at most a quarter of a page, which have not been reset. */
bool gpulap_suballocator_take(struct suballocator *suballocator, uint32_t count, struct segment_range *queries);
void gpulap_suballocator_put(struct suballocator *suballocator, struct segment_range queries);

/* Called once a frame, it destroys the pages that have long been empty; with `all`, every empty one. */
void gpulap_suballocator_trim(struct suballocator *suballocator, bool all);

#endif
