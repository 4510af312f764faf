/* The pool: records of one size that never move, taken and given back without a call to the allocator. */
#ifndef GPULAP_BASE_POOL_H
#define GPULAP_BASE_POOL_H

#include "base/array.h"

#define GPULAP_POOL_SLAB_ITEMS 256

/* To make an empty pool, set `item_bytes` to a multiple of a pointer's size and zero the rest. */
struct pool {
    size_t item_bytes;
    void *free_items; /* linked through their first bytes */
    size_t used;      /* items that have ever been taken */
    GPULAP_ARRAY(char *) slabs;
};

/* An item that is not initialised, or null. */
void *gpulap_pool_take(struct host *host, struct pool *pool);

/* Overwrites only the item's first pointer, so a flag elsewhere in it can mark it as free. */
static inline void gpulap_pool_give_back(struct pool *pool, void *item) {
    *(void **)item = pool->free_items;
    pool->free_items = item;
}

/* The item at an index below `used`, taken or free. Slabs start on a cache line. */
static inline void *gpulap_pool_item(const struct pool *pool, size_t index) {
    char *slab = pool->slabs.items[index / GPULAP_POOL_SLAB_ITEMS];
    return slab + (0 - (uintptr_t)slab) % GPULAP_CACHE_LINE_BYTES + index % GPULAP_POOL_SLAB_ITEMS * pool->item_bytes;
}

void gpulap_pool_free(struct host *host, struct pool *pool);

#endif
