/* The hash table: 64-bit keys to 64-bit values or pointers, with open addressing. */
#ifndef GPULAP_BASE_MAP_H
#define GPULAP_BASE_MAP_H

#include "base/host.h"

#include <string.h>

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

/* Spreads the bits of a key, such as an aligned pointer, over the whole word. */
static inline uint64_t gpulap_hash_number(uint64_t key) {
    key = (key ^ (key >> 32)) * 0x9e3779b97f4a7c15u;
    return key ^ (key >> 29);
}

/* Hashes bytes into a key, which is never 0. Different texts can share one, so compare them where that matters. */
static inline uint64_t gpulap_hash_bytes(uint64_t seed, const void *bytes, size_t size) {
    const unsigned char *at = bytes;
    uint64_t hash = gpulap_hash_number(seed + size), word = 0;
    for (; size >= sizeof word; at += sizeof word, size -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = gpulap_hash_number(hash ^ word);
    }
    for (word = 0; size; size--)
        word = word << 8 | at[size - 1];
    return gpulap_hash_number(hash ^ word) | (uint64_t)1 << 63;
}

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
