/* The hash table: linear probing, at most half full, and no tombstones. */
#include "base/map.h"

static bool grow_map(struct host *host, struct map *map) {
    struct map grown = {.capacity = map->capacity ? map->capacity * 2 : 16, .count = map->count};
    grown.entries = gpulap_allocate_zeroed(host, grown.capacity * sizeof *grown.entries);
    if (!grown.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].key)
            *gpulap_map_probe(&grown, map->entries[i].key) = map->entries[i];
    gpulap_free(host, map->entries);
    *map = grown;
    return true;
}

struct map_entry *gpulap_map_insert(struct host *host, struct map *map, uint64_t key) {
    if (map->count >= map->capacity / 2 && !gpulap_map_find(map, key) && !grow_map(host, map))
        return NULL;
    struct map_entry *entry = gpulap_map_probe(map, key);
    if (!entry->key) {
        entry->key = key;
        map->count++;
    }
    return entry;
}

void gpulap_map_remove(struct map *map, struct map_entry *entry) {
    const size_t mask = map->capacity - 1;
    size_t hole = (size_t)(entry - map->entries);
    /* Move back each later entry whose search would otherwise stop at the hole. */
    for (size_t at = (hole + 1) & mask; map->entries[at].key; at = (at + 1) & mask) {
        const size_t home = (size_t)gpulap_hash_number(map->entries[at].key) & mask;
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole] = (struct map_entry){0};
    map->count--;
}

void gpulap_map_clear(struct map *map) {
    if (map->count)
        memset(map->entries, 0, map->capacity * sizeof *map->entries);
    map->count = 0;
}

void gpulap_map_free(struct host *host, struct map *map) {
    gpulap_free(host, map->entries);
    *map = (struct map){0};
}
