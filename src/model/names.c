/* The interner. */
#include "model/names.h"

#define NAME_SLAB_BYTES ((size_t)4 * GPULAP_MAX_TEXT_BYTES)

static char *take_name_storage(struct host *host, struct names *names, size_t size_bytes) {
    const size_t slab = (names->stored_bytes + size_bytes - 1) / NAME_SLAB_BYTES;
    if (slab == names->slabs.count) {
        char *memory =
            gpulap_array_reserve(host, &names->slabs, slab + 1) ? gpulap_allocate(host, NAME_SLAB_BYTES) : NULL;
        if (!memory)
            return NULL;
        names->slabs.items[names->slabs.count++] = memory;
    }
    const size_t start = GPULAP_MAX(names->stored_bytes, slab * NAME_SLAB_BYTES);
    names->stored_bytes = start + size_bytes;
    return names->slabs.items[slab] + start % NAME_SLAB_BYTES;
}

uint32_t gpulap_names_append(struct host *host, struct names *names, const void *text, size_t length) {
    length = GPULAP_MIN(length, GPULAP_MAX_TEXT_BYTES);
    char *copy = take_name_storage(host, names, length + 1);
    struct name *name = copy ? gpulap_array_push(host, &names->list) : NULL;
    if (!name)
        return GPULAP_NO_NAME;
    memcpy(copy, text, length);
    copy[length] = '\0';
    *name = (struct name){copy, length};
    return (uint32_t)names->list.count - 1;
}

uint32_t gpulap_names_intern(struct host *host, struct names *names, const void *text, size_t length) {
    length = GPULAP_MIN(length, GPULAP_MAX_TEXT_BYTES);
    uint64_t key;
    /* A text whose key is taken by another tries the next seed. */
    for (uint64_t seed = 0;; seed++) {
        const struct map_entry *taken = gpulap_map_find(&names->numbers, key = gpulap_hash_bytes(seed, text, length));
        if (!taken)
            break;
        const struct name *name = &names->list.items[taken->number];
        if (name->length == length && memcmp(name->text, text, length) == 0)
            return (uint32_t)taken->number;
    }
    struct map_entry *entry = gpulap_map_insert(host, &names->numbers, key);
    if (!entry)
        return GPULAP_NO_NAME;
    const uint32_t number = gpulap_names_append(host, names, text, length);
    entry->number = number;
    if (number == GPULAP_NO_NAME)
        gpulap_map_remove(&names->numbers, entry);
    return number;
}

void gpulap_names_clear(struct names *names) {
    gpulap_map_clear(&names->numbers);
    names->list.count = names->stored_bytes = 0;
}

void gpulap_names_free(struct host *host, struct names *names) {
    for (size_t i = 0; i < names->slabs.count; i++)
        gpulap_free(host, names->slabs.items[i]);
    gpulap_array_free(host, &names->slabs);
    gpulap_array_free(host, &names->list);
    gpulap_map_free(host, &names->numbers);
    names->stored_bytes = 0;
}
