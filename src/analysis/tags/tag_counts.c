/* Counts the frames that have each value of each tag. */
#include "analysis/tags/tag_counts.h"

#include "base/sort.h"

#include <string.h>

#define MAX_COUNTED_KEYS 4096 /* of many captures together */

static uint64_t hash_of_value(const char *key, const char *value) {
    return gpulap_hash_bytes(gpulap_tag_hash(key), value ? value : "", value ? strlen(value) : 0);
}

static void add_count(struct host *host, struct tag_counts *counts, const struct tag_count *added, uint64_t hash) {
    struct map_entry *entry = gpulap_map_find(&counts->indices, hash);
    const char *value = added->value;
    if (!entry) {
        const uint64_t key_hash = gpulap_tag_hash(added->key);
        if (counts->value_counts.count == MAX_COUNTED_KEYS && !gpulap_map_find(&counts->value_counts, key_hash))
            return;
        if (gpulap_map_insert(host, &counts->value_counts, key_hash)->number++ >= MAX_COUNTED_VALUES) {
            value = NULL;
            hash = hash_of_value(added->key, NULL);
            entry = gpulap_map_find(&counts->indices, hash);
        }
    }
    if (!entry) {
        entry = gpulap_map_insert(host, &counts->indices, hash);
        entry->number = counts->rows.count;
        *APPEND_TO(host, &counts->rows) = (struct tag_count){.key = allocate_text(host, "%s", added->key),
                                                             .value = value ? allocate_text(host, "%s", value) : NULL,
                                                             .is_built_in = added->is_built_in,
                                                             .ids = added->ids};
    }
    struct tag_count *row = &counts->rows.items[entry->number];
    row->frames += added->frames;
    widen_range(&row->ids, added->ids.first);
    widen_range(&row->ids, added->ids.last);
}

void count_frame_tags(struct tag_counts *counts, const struct tag_history *history, gpulap_frame_id id) {
    for (size_t i = 0; i < history->keys.count; i++) {
        const struct tag_key *key = &history->keys.items[i];
        const struct tag_value *value = value_in_frame(key, id);
        if (value)
            add_count(history->host, counts,
                      &(struct tag_count){key->name, value->text, value->is_built_in, 1, {id, id}}, value->hash);
    }
}

void add_tag_counts(struct host *host, struct tag_counts *counts, const struct tag_counts *other) {
    for (size_t i = 0; i < other->rows.count; i++) {
        const struct tag_count *row = &other->rows.items[i];
        add_count(host, counts, row, hash_of_value(row->key, row->value));
    }
}

static int compare_tag_counts(const void *left, const void *right) {
    const struct tag_count *a = left, *b = right;
    if (strcmp(a->key, b->key) != 0)
        return strcmp(a->key, b->key);
    if (!a->value || !b->value)
        return !a->value - !b->value;
    return a->frames != b->frames ? GPULAP_COMPARE(b->frames, a->frames) : strcmp(a->value, b->value);
}

void sort_tag_counts(struct tag_counts *counts) {
    gpulap_sort(counts->rows.items, counts->rows.count, sizeof *counts->rows.items, compare_tag_counts);
}

void free_tag_counts(struct host *host, struct tag_counts *counts) {
    for (size_t i = 0; i < counts->rows.count; i++) {
        gpulap_free(host, counts->rows.items[i].key);
        gpulap_free(host, counts->rows.items[i].value);
    }
    gpulap_array_free(host, &counts->rows);
    gpulap_map_free(host, &counts->indices);
    gpulap_map_free(host, &counts->value_counts);
}

const struct tag_count *end_of_key(const struct tag_counts *counts, const struct tag_count *first) {
    const struct tag_count *end = first;
    while (end != counts->rows.items + counts->rows.count && strcmp(end->key, first->key) == 0)
        end++;
    return end;
}
