/* Follows the CPU scopes of every thread, and cuts them into frames. */
#include "pacing/cpu_timeline.h"

#include <gpulap/cpu.h>

#include <stdio.h>

#define MAX_FRAME_WAITS 16384 /* further ones count as work */

struct followed_scope {
    int64_t begin_ns; /* or when the frame began */
    uint32_t path;
};

struct followed_thread {
    int64_t latest_ns;
    GPULAP_ARRAY(struct followed_scope) open;
};

static bool is_category(const char *category, const char *lower_case) {
    while (*category && (*category >= 'A' && *category <= 'Z' ? *category - 'A' + 'a' : *category) == *lower_case)
        category++, lower_case++;
    return !*category && !*lower_case;
}

enum scope_role gpulap_role_of_category(const char *category) {
    static const char *const categories[] = {
        [ROLE_PIPELINE] = GPULAP_CATEGORY_PIPELINE, [ROLE_ALLOCATION] = GPULAP_CATEGORY_ALLOCATION,
        [ROLE_WAIT] = GPULAP_CATEGORY_WAIT,         [ROLE_GPU_WAIT] = GPULAP_CATEGORY_GPU_WAIT,
        [ROLE_PRESENT] = GPULAP_CATEGORY_PRESENT,   [ROLE_IMMEDIATE_PRESENT] = GPULAP_CATEGORY_IMMEDIATE_PRESENT,
    };
    for (size_t role = ROLE_WORK + 1; *category && role < GPULAP_COUNT_OF(categories); role++)
        if (is_category(category, categories[role]))
            return (enum scope_role)role;
    return ROLE_WORK;
}

static uint64_t followed_thread_key(uint32_t thread_id) {
    return (uint64_t)thread_id + 1;
}

/* Null if there is no room for it. */
static struct followed_thread *follow_thread(struct cpu_timeline *timeline, uint32_t id) {
    struct map_entry *entry = gpulap_map_find(&timeline->threads, followed_thread_key(id));
    if (!entry && timeline->threads.count < GPULAP_MAX_THREADS)
        entry = gpulap_map_insert(timeline->host, &timeline->threads, followed_thread_key(id));
    if (entry && !entry->pointer &&
        (entry->pointer = gpulap_allocate_zeroed(timeline->host, sizeof(struct followed_thread))))
        ((struct followed_thread *)entry->pointer)->latest_ns = INT64_MIN;
    return entry ? entry->pointer : NULL;
}

static void free_followed_thread(struct host *host, struct followed_thread *thread) {
    if (thread)
        gpulap_array_free(host, &thread->open);
    gpulap_free(host, thread);
}

/* Moves the thread's time on, which is a wait if its innermost scope is one. */
static void advance_thread(struct cpu_timeline *timeline, struct followed_thread *thread, int64_t time_ns) {
    if (time_ns <= thread->latest_ns)
        return;
    struct cpu_frame *frame = &timeline->frame;
    const uint32_t path = thread->open.count ? thread->open.items[thread->open.count - 1].path : GPULAP_NO_PATH;
    const bool waits = path != GPULAP_NO_PATH && frame->tree.paths.items[path].role >= ROLE_WAIT;
    struct cpu_wait *wait =
        waits && frame->waits.count < MAX_FRAME_WAITS ? gpulap_array_push(timeline->host, &frame->waits) : NULL;
    if (wait)
        *wait = (struct cpu_wait){{thread->latest_ns, time_ns}, path};
    thread->latest_ns = time_ns;
}

/* Gives the open scopes from `depth` on their time so far. */
static void count_open_scopes(struct time_tree *tree, struct followed_thread *thread, size_t depth) {
    for (; depth < thread->open.count; depth++) {
        struct followed_scope *scope = &thread->open.items[depth];
        if (scope->path != GPULAP_NO_PATH)
            tree->paths.items[scope->path].time_ns += (double)(thread->latest_ns - scope->begin_ns);
        scope->begin_ns = thread->latest_ns;
    }
}

/* Finds the path of the open scope at `depth`, and returns it. Null if there is no room. */
static struct timed_path *place_open_scope(struct cpu_timeline *timeline, struct followed_thread *thread, size_t depth,
                                           uint32_t thread_id, const char *name) {
    struct time_tree *tree = &timeline->frame.tree;
    const uint32_t parent = depth ? thread->open.items[depth - 1].path : GPULAP_NO_PATH;
    const uint32_t path = thread->open.items[depth].path =
        depth && parent == GPULAP_NO_PATH
            ? GPULAP_NO_PATH
            : gpulap_time_tree_add(timeline->host, tree, &timeline->indices, parent, thread_id, name);
    return path == GPULAP_NO_PATH ? NULL : &tree->paths.items[path];
}

/* Once a frame has half of its paths, the creations of further pipelines share one for each Vulkan function. */
static const char *name_for_path(const struct time_tree *tree, const gpulap_event *event, char *shorter, size_t size) {
    if (tree->paths.count < MAX_TIMED_PATHS / 2)
        return event->name;
    const size_t length = gpulap_length_without_pipeline(gpulap_role_of_category(event->site->category), event->name);
    if (!event->name[length])
        return event->name;
    (void)snprintf(shorter, size, "%.*s", (int)length, event->name);
    return shorter;
}

static void follow_begin(struct cpu_timeline *timeline, struct followed_thread *thread, const gpulap_event *event) {
    if (thread->open.count == GPULAP_MAX_DEPTH ||
        !gpulap_array_reserve(timeline->host, &thread->open, thread->open.count + 1))
        return;
    thread->open.items[thread->open.count].begin_ns = thread->latest_ns;
    char shorter[64];
    const char *name = name_for_path(&timeline->frame.tree, event, shorter, sizeof shorter);
    struct timed_path *path = place_open_scope(timeline, thread, thread->open.count++, event->thread_id, name);
    if (path && !path->calls++) {
        path->role = (uint8_t)gpulap_role_of_category(event->site->category);
        timeline->has_waits |= path->role >= ROLE_GPU_WAIT;
    }
}

void gpulap_cpu_timeline_add(struct cpu_timeline *timeline, const gpulap_event *event) {
    const bool exits = event->kind == GPULAP_EVENT_THREAD_EXIT;
    if (event->kind != GPULAP_EVENT_BEGIN && event->kind != GPULAP_EVENT_END && !exits)
        return;
    struct followed_thread *thread = follow_thread(timeline, event->thread_id);
    if (!thread)
        return;
    /* An event's depth also ends the scopes whose own end was lost. */
    const size_t depth = exits ? 0 : GPULAP_MIN(event->depth, thread->open.count);
    advance_thread(timeline, thread, event->time_ns);
    count_open_scopes(&timeline->frame.tree, thread, depth);
    thread->open.count = depth;
    if (event->kind == GPULAP_EVENT_BEGIN)
        follow_begin(timeline, thread, event);
    if (exits) {
        free_followed_thread(timeline->host, thread);
        gpulap_map_remove(&timeline->threads,
                          gpulap_map_find(&timeline->threads, followed_thread_key(event->thread_id)));
    }
}

static void carry_open_scopes(struct cpu_timeline *timeline, struct followed_thread *thread,
                              const struct time_tree *ended) {
    for (size_t depth = 0; depth < thread->open.count && thread->open.items[depth].path != GPULAP_NO_PATH; depth++) {
        const uint32_t was = thread->open.items[depth].path;
        struct timed_path *path = place_open_scope(timeline, thread, depth, ended->paths.items[was].place,
                                                   gpulap_timed_path_name(ended, was));
        if (path)
            path->role = ended->paths.items[was].role;
    }
}

void gpulap_cpu_timeline_cut(struct cpu_timeline *timeline, int64_t time_ns, struct cpu_frame *ended) {
    const struct map *threads = &timeline->threads;
    for (size_t i = 0; i < threads->capacity; i++) {
        struct followed_thread *thread = threads->entries[i].pointer;
        if (!thread || !thread->open.count)
            continue;
        advance_thread(timeline, thread, time_ns);
        count_open_scopes(&timeline->frame.tree, thread, 0);
    }
    const struct cpu_frame spare = *ended;
    *ended = timeline->frame;
    timeline->frame = spare;
    timeline->frame.waits.count = 0;
    gpulap_time_tree_clear(&timeline->frame.tree);
    gpulap_map_clear(&timeline->indices);
    for (size_t i = 0; i < threads->capacity; i++)
        if (threads->entries[i].pointer)
            carry_open_scopes(timeline, threads->entries[i].pointer, &ended->tree);
}

void gpulap_note_frame_thread(struct cpu_timeline *timeline, const struct cpu_frame *ended, uint32_t thread_id) {
    for (size_t i = 0; i < ended->tree.paths.count && !timeline->has_waits; i++) {
        const struct timed_path *path = &ended->tree.paths.items[i];
        timeline->has_waits = path->role == ROLE_WAIT && path->place == thread_id;
    }
}

void gpulap_cpu_frame_free(struct host *host, struct cpu_frame *frame) {
    gpulap_time_tree_free(host, &frame->tree);
    gpulap_array_free(host, &frame->waits);
}

void gpulap_cpu_timeline_free(struct cpu_timeline *timeline) {
    for (size_t i = 0; i < timeline->threads.capacity; i++)
        free_followed_thread(timeline->host, timeline->threads.entries[i].pointer);
    gpulap_map_free(timeline->host, &timeline->threads);
    gpulap_map_free(timeline->host, &timeline->indices);
    gpulap_cpu_frame_free(timeline->host, &timeline->frame);
}
