/* All of a device's queries, and the host memory of its frames. Each member has its own lock. */
#ifndef GPULAP_CORE_QUERIES_ALLOCATOR_H
#define GPULAP_CORE_QUERIES_ALLOCATOR_H

#include "core/queries/free_list.h"
#include "core/queries/suballocator.h"

struct query_allocator {
    struct page_allocator pages;
    struct free_list free_lists[SEGMENT_KINDS];    /* for frames */
    struct suballocator suballocators[PAGE_KINDS]; /* for reusable buffers */
};

static inline void gpulap_query_allocator_init(struct query_allocator *allocator, struct device *device) {
    allocator->pages.readback.device = allocator->pages.device = device;
    gpulap_mutex_init(&allocator->pages.readback.lock);
    for (int kind = 0; kind < SEGMENT_KINDS; kind++)
        gpulap_free_list_init(&allocator->free_lists[kind], &allocator->pages, (enum segment_kind)kind);
    for (int kind = 0; kind < PAGE_KINDS; kind++)
        gpulap_suballocator_init(&allocator->suballocators[kind], &allocator->pages, (enum segment_kind)kind);
}

/* Call once a frame. Destroys what this many frames do not need; with 0, all that is idle. */
static inline void gpulap_query_allocator_trim(struct query_allocator *allocator, uint32_t frame_count) {
    for (int kind = 0; kind < SEGMENT_KINDS; kind++)
        gpulap_free_list_trim(&allocator->free_lists[kind], frame_count);
    for (int kind = 0; kind < PAGE_KINDS; kind++)
        gpulap_suballocator_trim(&allocator->suballocators[kind], frame_count == 0);
}

/* Everything has been given back. */
static inline void gpulap_query_allocator_free(struct query_allocator *allocator) {
    for (int kind = 0; kind < PAGE_KINDS; kind++)
        gpulap_suballocator_free(&allocator->suballocators[kind]);
    for (int kind = 0; kind < SEGMENT_KINDS; kind++)
        gpulap_free_list_free(&allocator->free_lists[kind]);
    gpulap_mutex_destroy(&allocator->pages.readback.lock);
}

#endif
