/* What fills device memory at one moment, in groups by name. */
#include "analysis/memory/contents.h"

#include "base/ranges.h"
#include "base/sort.h"
#include "base/text.h"

/* ---- Names that differ only in their numbers ---- */

/* The length of the number that a text begins with. A # is one too, since it stands for any. */
static size_t number_length(const char *text) {
    const size_t hex_digits = strncmp(text, "0x", 2) == 0 ? strspn(text + 2, "0123456789abcdefABCDEF") : 0;
    size_t length = hex_digits ? 2 + hex_digits : strspn(text, "0123456789#");
    return length + (length ? number_length(text + length) : 0);
}

static uint64_t hash_without_numbers(uint64_t hash, const char *name) {
    while (*name) {
        const size_t length = number_length(name);
        hash = gpulap_hash_bytes(hash, length ? "#" : name, 1);
        name += length ? length : 1;
    }
    return hash;
}

/* Replaces each number of `shared` that differs in `name` with a #. */
static void merge_name(char *shared, const char *name) {
    while (*shared && *name) {
        size_t own = number_length(shared);
        const size_t other = number_length(name);
        if (own && (own != other || memcmp(shared, name, own) != 0)) {
            memmove(shared + 1, shared + own, strlen(shared + own) + 1);
            *shared = '#';
            own = 1;
        }
        shared += own ? own : 1;
        name += other ? other : 1;
    }
}

/* ---- Grouping ---- */

struct grouping {
    struct host *host;
    struct memory_contents contents;
    struct map indices;         /* of the groups, by key */
    struct map counted_objects; /* one with several bindings counts once */
};

static struct content_group *find_group(struct grouping *grouping, enum content_kind kind, const char *own_name,
                                        const struct memory_item *allocation) {
    const char *name = *own_name ? own_name : allocation->name;
    const int64_t facts[] = {kind, allocation->start.heap, *name && !*own_name};
    const uint64_t key = hash_without_numbers(gpulap_hash_bytes(0, facts, sizeof facts), name);
    struct map_entry *entry = gpulap_map_insert(grouping->host, &grouping->indices, key);
    if (!entry->number) {
        *APPEND_TO(grouping->host, &grouping->contents.groups) =
            (struct content_group){.key = key,
                                   .name = gpulap_text_copy_name(grouping->host, name),
                                   .is_name_of_memory = *name && !*own_name,
                                   .kind = kind,
                                   .heap = allocation->start.heap};
        entry->number = grouping->contents.groups.count;
    }
    struct content_group *group = &grouping->contents.groups.items[entry->number - 1];
    merge_name(group->name, name);
    return group;
}

/* Adds the bytes that are not `bound` already, and then binds them with `range`. */
static void add_binding(struct grouping *grouping, const struct memory_item *allocation,
                        const struct memory_item *binding, struct range **bound, struct range *range) {
    const gpulap_memory_event *start = &binding->start;
    range->start = GPULAP_MIN(start->offset_bytes, allocation->start.size_bytes);
    range->end = range->start + GPULAP_MIN(start->size_bytes, allocation->start.size_bytes - range->start);
    const uint64_t own_bytes = gpulap_ranges_uncovered(*bound, RANGES_ALL, range->start, range->end);
    *bound = gpulap_ranges_insert(*bound, range);

    struct content_group *group =
        find_group(grouping, gpulap_is_image(start) ? CONTENT_IMAGES : CONTENT_BUFFERS, binding->name, allocation);
    group->size_bytes += (double)own_bytes;
    group->aliased_bytes += (double)(range->end - range->start - own_bytes);
    const uint64_t object[] = {start->object, start->ledger, group->key};
    const uint64_t key = gpulap_hash_bytes(0, object, sizeof object);
    group->count += !gpulap_map_insert(grouping->host, &grouping->counted_objects, key)->number++;
}

/* Adds what is left of an allocation beside its bindings. */
static void add_remainder(struct grouping *grouping, const struct memory_item *allocation, const struct range *bound) {
    const uint64_t size_bytes = gpulap_ranges_uncovered(bound, RANGES_ALL, 0, allocation->start.size_bytes);
    if (!size_bytes)
        return;
    struct content_group *group = allocation->start.origin == GPULAP_ORIGIN_DRIVER
                                      ? find_group(grouping, CONTENT_DRIVER, allocation->name, allocation)
                                      : find_group(grouping, CONTENT_UNBOUND, "", allocation);
    group->count++;
    group->size_bytes += (double)size_bytes;
}

/* Each allocation, and then its bindings in the order in which they get the bytes that they share. */
static int compare_items(const void *left, const void *right) {
    const struct memory_item *a = left, *b = right;
    const gpulap_memory_event *x = &a->start, *y = &b->start;
    const uint64_t pairs[][2] = {
        {x->ledger, y->ledger},
        {x->origin, y->origin},
        {x->allocation, y->allocation},
        {x->action, y->action},
        {!gpulap_is_image(x), !gpulap_is_image(y)},
        {x->size_bytes, y->size_bytes},
    };
    for (size_t i = 0; i < GPULAP_COUNT_OF(pairs); i++)
        if (pairs[i][0] != pairs[i][1])
            return GPULAP_COMPARE(pairs[i][0], pairs[i][1]);
    return strcmp(a->name, b->name);
}

static int compare_groups(const void *left, const void *right) {
    const struct content_group *a = left, *b = right;
    if (a->size_bytes != b->size_bytes)
        return GPULAP_COMPARE(b->size_bytes, a->size_bytes);
    return strcmp(a->name, b->name) != 0 ? strcmp(a->name, b->name) : GPULAP_COMPARE(a->key, b->key);
}

static void sort_groups(struct memory_contents *contents) {
    gpulap_sort(contents->groups.items, contents->groups.count, sizeof *contents->groups.items, compare_groups);
}

struct memory_contents group_contents(struct host *host, const struct moments *moments, enum moment moment) {
    struct grouping grouping = {.host = host};
    struct memory_items alive = list_alive(host, moments, moment);
    const struct memory_item *items = alive.list.items;
    gpulap_sort(alive.list.items, alive.list.count, sizeof *items, compare_items);
    struct range *ranges = gpulap_allocate_zeroed(host, alive.list.count * sizeof *ranges);
    for (size_t i = 0; i < alive.list.count;) {
        const struct memory_item *allocation = &items[i++];
        if (allocation->start.action != GPULAP_MEMORY_ALLOCATE)
            continue; /* a binding whose allocation is not in the capture */
        struct range *bound = NULL;
        for (; i < alive.list.count && gpulap_is_same_allocation(&items[i].start, &allocation->start); i++) {
            ranges[i].tag = i;
            add_binding(&grouping, allocation, &items[i], &bound, &ranges[i]);
        }
        add_remainder(&grouping, allocation, bound);
    }
    gpulap_free(host, ranges);
    gpulap_array_free(host, &alive.list);
    gpulap_map_free(host, &grouping.indices);
    gpulap_map_free(host, &grouping.counted_objects);

    struct memory_contents *contents = &grouping.contents;
    for (size_t i = 0; i < contents->groups.count; i++) {
        contents->size_bytes += contents->groups.items[i].size_bytes;
        contents->kind_bytes[contents->groups.items[i].kind] += contents->groups.items[i].size_bytes;
    }
    sort_groups(contents);
    return *contents;
}

/* ---- Using the groups ---- */

struct memory_contents find_growth(struct host *host, const struct memory_contents *before,
                                   const struct memory_contents *after) {
    struct memory_contents growth = {.size_bytes = after->size_bytes - before->size_bytes};
    for (size_t kind = 0; kind < CONTENT_KIND_COUNT; kind++)
        growth.kind_bytes[kind] = after->kind_bytes[kind] - before->kind_bytes[kind];
    struct map earlier = {0};
    for (size_t i = 0; i < before->groups.count; i++)
        gpulap_map_insert(host, &earlier, before->groups.items[i].key)->pointer = &before->groups.items[i];
    for (size_t i = 0; i < after->groups.count; i++) {
        struct content_group group = after->groups.items[i];
        const struct map_entry *entry = gpulap_map_find(&earlier, group.key);
        const struct content_group old =
            entry ? *(const struct content_group *)entry->pointer : (struct content_group){0};
        if (group.size_bytes <= old.size_bytes)
            continue;
        group.name = gpulap_text_copy_name(host, group.name);
        merge_name(group.name, entry ? old.name : "");
        group.count -= old.count;
        group.size_bytes -= old.size_bytes;
        group.aliased_bytes -= old.aliased_bytes;
        *APPEND_TO(host, &growth.groups) = group;
    }
    gpulap_map_free(host, &earlier);
    sort_groups(&growth);
    return growth;
}

void free_contents(struct host *host, struct memory_contents *contents) {
    for (size_t i = 0; i < contents->groups.count; i++)
        gpulap_free(host, contents->groups.items[i].name);
    gpulap_array_free(host, &contents->groups);
}

const char *content_kind_name(enum content_kind kind) {
    return (const char *const[CONTENT_KIND_COUNT]){"images", "buffers", "unbound", "driver"}[kind];
}

char *describe_group(struct host *host, const struct content_group *group) {
    static const char *const unnamed[CONTENT_KIND_COUNT] = {"unnamed images", "unnamed buffers", "unbound memory",
                                                            "the driver's memory"};
    static const char *const named[CONTENT_KIND_COUNT] = {"the image", "the buffer", "", "the driver's memory for"};
    if (!*group->name)
        return allocate_text(host, "%s", unnamed[group->kind]);
    char name[80];
    gpulap_copy_name_end(name, sizeof name, group->name);
    if (group->is_name_of_memory)
        return allocate_text(host, "%s in \"%s\"", unnamed[group->kind], name);
    const bool is_plural = group->kind != CONTENT_DRIVER && (group->count > 1 || strchr(group->name, '#'));
    return allocate_text(host, "%s%s \"%s\"", named[group->kind], is_plural ? "s" : "", name);
}
