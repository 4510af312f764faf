/* The pool of fixed-size records. */
#include "base/pool.h"

void *gpulap_pool_take(struct host *host, struct pool *pool) {
    void *item = pool->free_items;
    if (item) {
        pool->free_items = *(void **)item;
        return item;
    }
    if (pool->used == pool->slabs.count * GPULAP_POOL_SLAB_ITEMS) {
        if (!gpulap_array_reserve(host, &pool->slabs, pool->slabs.count + 1))
            return NULL;
        char *slab = gpulap_allocate(host, GPULAP_POOL_SLAB_ITEMS * pool->item_bytes + GPULAP_CACHE_LINE_BYTES);
        if (!slab)
            return NULL;
        pool->slabs.items[pool->slabs.count++] = slab;
    }
    return gpulap_pool_item(pool, pool->used++);
}

void gpulap_pool_free(struct host *host, struct pool *pool) {
    for (size_t i = 0; i < pool->slabs.count; i++)
        gpulap_free(host, pool->slabs.items[i]);
    gpulap_array_free(host, &pool->slabs);
    *pool = (struct pool){.item_bytes = pool->item_bytes};
}
