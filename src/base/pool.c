/* The pool of fixed-size records. */
#include "base/pool.h"

void *gpulap_pool_take(struct host *host, struct pool *pool) {
    void *item = pool->free_items;
    if (item) {
        pool->free_items = *(void **)item;
        return item;
    }
    if (pool->used == pool->chunks.count * GPULAP_POOL_CHUNK_ITEMS) {
        if (!gpulap_array_reserve(host, &pool->chunks, pool->chunks.count + 1))
            return NULL;
        char *chunk = gpulap_allocate(host, GPULAP_POOL_CHUNK_ITEMS * pool->item_bytes + GPULAP_CACHE_LINE_BYTES);
        if (!chunk)
            return NULL;
        pool->chunks.items[pool->chunks.count++] = chunk;
    }
    return gpulap_pool_item(pool, pool->used++);
}

void gpulap_pool_free(struct host *host, struct pool *pool) {
    for (size_t i = 0; i < pool->chunks.count; i++)
        gpulap_free(host, pool->chunks.items[i]);
    gpulap_array_free(host, &pool->chunks);
    *pool = (struct pool){.item_bytes = pool->item_bytes};
}
