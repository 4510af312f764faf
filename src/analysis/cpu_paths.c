/* The tree of CPU scopes over a whole capture. */
#include "analysis/cpu_paths.h"

#include "analysis/common/allocate.h"
#include "base/sort.h"

#include <gpulap/cpu.h>

#include <math.h>

static uint32_t find_cpu_path(struct cpu_paths *paths, uint32_t parent, const struct timed_path *timed,
                              const char *name) {
    const size_t length = gpulap_length_without_pipeline(timed->role, name); /* the report lists those elsewhere */
    const uint64_t key = gpulap_hash_bytes(gpulap_hash_number(parent), name, length);
    const struct map_entry *entry = gpulap_map_find(&paths->indices, key);
    if (entry || paths->list.count == MAX_CPU_PATHS)
        return entry ? (uint32_t)entry->number : GPULAP_NO_PATH;
    const struct map_entry *thread = gpulap_map_find(&paths->thread_names, (uint64_t)timed->place + 1);
    const struct cpu_path path = {
        .name = allocate_text(paths->host, "%.*s", (int)length, name),
        .thread = thread ? allocate_text(paths->host, "%s", (const char *)thread->pointer) : NULL,
        .parent = parent,
        .depth = parent == GPULAP_NO_PATH ? 0 : paths->list.items[parent].depth + 1,
        .thread_id = timed->place,
    };
    gpulap_map_insert(paths->host, &paths->indices, key)->number = paths->list.count;
    *APPEND_TO(paths->host, &paths->list) = path;
    return (uint32_t)paths->list.count - 1;
}

void add_cpu_tree(struct cpu_paths *paths, const struct time_tree *tree) {
    paths->frame_count++;
    paths->of_tree.count = 0;
    for (uint32_t i = 0; i < tree->paths.count; i++) {
        const struct timed_path *timed = &tree->paths.items[i];
        const uint32_t parent = timed->parent == GPULAP_NO_PATH ? GPULAP_NO_PATH : paths->of_tree.items[timed->parent];
        const uint32_t index = timed->parent != GPULAP_NO_PATH && parent == GPULAP_NO_PATH
                                   ? GPULAP_NO_PATH
                                   : find_cpu_path(paths, parent, timed, gpulap_timed_path_name(tree, i));
        *APPEND_TO(paths->host, &paths->of_tree) = index;
        if (index == GPULAP_NO_PATH) {
            paths->unlisted_calls += timed->calls;
            continue;
        }
        struct cpu_path *path = &paths->list.items[index];
        path->frame_ns += timed->time_ns;
        path->calls += timed->calls;
        path->has_other_threads |= path->thread_id != timed->place;
        if (parent != GPULAP_NO_PATH)
            paths->list.items[parent].children_ns += timed->time_ns;
    }
    for (size_t i = 0; i < paths->of_tree.count; i++) {
        const uint32_t index = paths->of_tree.items[i];
        struct cpu_path *path = index == GPULAP_NO_PATH ? NULL : &paths->list.items[index];
        if (!path || path->last_frame == paths->frame_count)
            continue;
        gpulap_distribution_add(paths->host, &path->times, gpulap_round_ns(path->frame_ns));
        path->last_frame = paths->frame_count;
        path->frame_ns = 0;
    }
}

static void clear_thread_names(struct cpu_paths *paths) {
    for (size_t i = 0; i < paths->thread_names.capacity; i++)
        gpulap_free(paths->host, paths->thread_names.entries[i].pointer);
    gpulap_map_free(paths->host, &paths->thread_names);
}

void name_cpu_thread(struct cpu_paths *paths, uint32_t id, const char *name) {
    if (paths->thread_names.count == GPULAP_MAX_THREADS) /* threads come and go, and a path has its own copy */
        clear_thread_names(paths);
    struct map_entry *entry = gpulap_map_insert(paths->host, &paths->thread_names, (uint64_t)id + 1);
    gpulap_free(paths->host, entry->pointer);
    entry->pointer = allocate_text(paths->host, "%s", name);
}

void free_cpu_paths(struct cpu_paths *paths) {
    for (size_t i = 0; i < paths->list.count; i++) {
        gpulap_free(paths->host, paths->list.items[i].name);
        gpulap_free(paths->host, paths->list.items[i].thread);
        gpulap_free(paths->host, paths->list.items[i].times.buckets);
    }
    clear_thread_names(paths);
    gpulap_map_free(paths->host, &paths->indices);
    gpulap_array_free(paths->host, &paths->list);
    gpulap_array_free(paths->host, &paths->of_tree);
}

struct ranked_cpu_path {
    double time_ns;
    uint32_t path;
};

static int compare_cpu_paths(const void *left, const void *right) {
    const struct ranked_cpu_path *a = left, *b = right;
    return a->time_ns != b->time_ns ? GPULAP_COMPARE(b->time_ns, a->time_ns) : GPULAP_COMPARE(a->path, b->path);
}

static uint32_t *list_cpu_children(const struct cpu_paths *paths, const struct ranked_cpu_path *ranked, size_t count,
                                   uint32_t parent, uint32_t *out) {
    for (size_t i = 0; i < count; i++) {
        if (paths->list.items[ranked[i].path].parent != parent)
            continue;
        *out = ranked[i].path;
        out = list_cpu_children(paths, ranked, count, ranked[i].path, out + 1);
    }
    return out;
}

uint32_t *order_cpu_paths(const struct cpu_paths *paths, uint32_t most) {
    const size_t count = paths->list.count;
    struct ranked_cpu_path *ranked = gpulap_allocate_zeroed(paths->host, (count + 1) * sizeof *ranked);
    for (uint32_t i = 0; i < count; i++)
        ranked[i] = (struct ranked_cpu_path){paths->list.items[i].times.sum_ns, i};
    gpulap_sort(ranked, count, sizeof *ranked, compare_cpu_paths);
    uint32_t *order = gpulap_allocate_zeroed(paths->host, (count + 1) * sizeof *order);
    *list_cpu_children(paths, ranked, most ? GPULAP_MIN(most, count) : count, GPULAP_NO_PATH, order) = GPULAP_NO_PATH;
    gpulap_free(paths->host, ranked);
    return order;
}

double cpu_self_ns(const struct cpu_path *path) {
    return fmax(path->times.sum_ns - path->children_ns, 0) / (double)path->times.count;
}
