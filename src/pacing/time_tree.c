/* The time of each path in one frame. */
#include "pacing/time_tree.h"

#include "base/text.h"

uint32_t gpulap_time_tree_add(struct host *host, struct time_tree *tree, struct map *indices, uint32_t parent,
                              uint32_t place, const char *name) {
    const size_t name_bytes = strlen(name) + 1;
    const uint64_t key =
        gpulap_hash_bytes(parent == GPULAP_NO_PATH ? 0 : tree->paths.items[parent].key, name, name_bytes);
    const struct map_entry *known = gpulap_map_find(indices, key ^ place);
    if (known)
        return (uint32_t)known->number;
    const bool has_room = tree->paths.count < MAX_TIMED_PATHS &&
                          gpulap_array_reserve(host, &tree->paths, tree->paths.count + 1) &&
                          gpulap_array_reserve(host, &tree->names, tree->names.count + name_bytes);
    struct map_entry *entry = has_room ? gpulap_map_insert(host, indices, key ^ place) : NULL;
    if (!entry)
        return GPULAP_NO_PATH;
    entry->number = tree->paths.count++;
    tree->paths.items[entry->number] =
        (struct timed_path){.key = key, .parent = parent, .place = place, .name_offset = (uint32_t)tree->names.count};
    memcpy(tree->names.items + tree->names.count, name, name_bytes);
    tree->names.count += name_bytes;
    return (uint32_t)entry->number;
}

void gpulap_timed_path_text(const struct time_tree *tree, uint32_t path, char *text, size_t size) {
    gpulap_copy_name_end(text, size - sizeof GPULAP_ELLIPSIS, gpulap_timed_path_name(tree, path));
    for (size_t used = strlen(text) + 1; (path = tree->paths.items[path].parent) != GPULAP_NO_PATH;) {
        const char *name = gpulap_timed_path_name(tree, path);
        const bool fits = used + strlen(name) + 1 <= size - sizeof GPULAP_ELLIPSIS;
        const size_t length = strlen(fits ? name : GPULAP_ELLIPSIS);
        memmove(text + length + 1, text, used);
        memcpy(text, fits ? name : GPULAP_ELLIPSIS, length);
        text[length] = '/';
        used += length + 1;
        if (!fits)
            return;
    }
}

void gpulap_time_tree_free(struct host *host, struct time_tree *tree) {
    gpulap_array_free(host, &tree->paths);
    gpulap_array_free(host, &tree->names);
}
