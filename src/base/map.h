/* The hash table: 64-bit keys to 64-bit values or pointers, with open addressing. */
#ifndef GPULAP_BASE_MAP_H
#define GPULAP_BASE_MAP_H

#include "base/hash.h"
#include "base/host.h"

struct map_entry {
    uint64_t key; /* never 0, which marks a free entry */
    union {
        uint64_t number;
        void *pointer;
    };
};

/* Zero is an empty map. To visit it, walk `entries` up to `capacity` and skip the free ones. */
struct map {
    struct map_entry *entries;
    size_t capacity; /* a power of two */
    size_t count;
};

/* The entry that holds `key`, or the free one where it would go. The map has storage. */
static inline struct map_entry *gpulap_map_probe(const struct map *map, uint64_t key) {
    size_t index = (size_t)gpulap_hash_number(key) & (map->capacity - 1);
    while (map->entries[index].key && map->entries[index].key != key)
        index = (index + 1) & (map->capacity - 1);
    return &map->entries[index];
}

/* The entry of `key`, or null. An entry is valid until the next insert or remove. */
static inline struct map_entry *gpulap_map_find(const struct map *map, uint64_t key) {
    struct map_entry *entry = map->count ? gpulap_map_probe(map, key) : NULL;
    return entry && entry->key ? entry : NULL;
}

/* The entry of `key`, with a zero value if it is new. Null if memory ran out. */
struct map_entry *gpulap_map_insert(struct host *host, struct map *map, uint64_t key);

void gpulap_map_remove(struct map *map, struct map_entry *entry);
void gpulap_map_clear(struct map *map);
void gpulap_map_free(struct host *host, struct map *map);

#endif
