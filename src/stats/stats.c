/* Feeding the statistics: each frame becomes the times of its paths, which join the window or the totals. */
#include "stats/stats.h"

#include "base/text.h"

#define DEFAULT_WINDOW_FRAMES 240
#define DEFAULT_MAX_PATHS 16384
#define USUAL_CALL_FRAMES 32

_Static_assert(GPULAP_COUNT_OF(((gpulap_path *)0)->calls) >= GPULAP_STATUS_COUNT, "a count for each status");
_Static_assert(GPULAP_COUNT_OF(((gpulap_path_time *)0)->calls) >= GPULAP_STATUS_COUNT,
               "a count for each status; take the room from `reserved`");

gpulap_result gpulap_create_stats(const gpulap_stats_options *options, gpulap_stats **out) {
    const gpulap_stats_options given = options ? *options : (gpulap_stats_options){0};
    struct host host;
    gpulap_result result = gpulap_host_init(&host, &given.host);
    if (!out)
        return gpulap_fail(&host, GPULAP_ERROR_INVALID_ARGUMENT, "the place for the statistics is null");
    *out = NULL;
    if (result == GPULAP_OK)
        result = gpulap_check_reserved(&host, gpulap_stats_options, &given);
    if (result != GPULAP_OK)
        return result;
    uint32_t window_frames = given.window_frames ? given.window_frames : DEFAULT_WINDOW_FRAMES;
    if (window_frames == GPULAP_ALL_FRAMES)
        window_frames = 0;
    if (window_frames > GPULAP_MAX_WINDOW_FRAMES)
        return gpulap_fail(&host, GPULAP_ERROR_INVALID_ARGUMENT,
                           "window_frames is %u; give at most %d, or GPULAP_ALL_FRAMES", (unsigned)window_frames,
                           GPULAP_MAX_WINDOW_FRAMES);
    gpulap_stats *stats =
        gpulap_allocate_zeroed(&host, sizeof *stats + 2 * (size_t)window_frames * sizeof *stats->slots);
    if (!stats)
        return GPULAP_ERROR_OUT_OF_MEMORY;
    stats->host.callbacks = host.callbacks;
    stats->window_frames = window_frames;
    stats->totals.omits_percentiles = given.omit_percentiles;
    stats->frames.slots = stats->slots;
    stats->side_work.slots = stats->slots + window_frames;
    atomic_init(&stats->references, 1);
    gpulap_mutex_init(&stats->mutex);
    gpulap_paths_init(&stats->tree, given.max_paths ? given.max_paths : DEFAULT_MAX_PATHS);
    *out = stats;
    return GPULAP_OK;
}

void gpulap_stats_frame_release(struct host *host, struct stats_frame *frame) {
    if (frame && atomic_fetch_sub(&frame->references, 1) == 1) {
        gpulap_array_free(host, &frame->times);
        gpulap_array_free(host, &frame->samples);
        gpulap_free(host, frame);
    }
}

void gpulap_destroy_stats(gpulap_stats *stats) {
    if (!stats || atomic_fetch_sub(&stats->references, 1) > 1)
        return;
    struct host *host = &stats->host;
    for (uint32_t i = 0; i < 2 * stats->window_frames; i++)
        gpulap_stats_frame_release(host, stats->slots[i]);
    gpulap_stats_frame_release(host, stats->spare);
    for (uint32_t queue = 0; queue < GPULAP_MAX_QUEUES; queue++)
        gpulap_free(host, stats->queue_names[queue]);
    gpulap_totals_free(host, &stats->totals);
    gpulap_paths_free(host, &stats->tree);
    gpulap_array_free(host, &stats->scope_paths);
    gpulap_array_free(host, &stats->estimator.parts);
    gpulap_mutex_destroy(&stats->mutex);
    gpulap_free(host, stats);
}

/* A sum is unknown if either part is, or if it overflows. */
static int64_t add_known_times(int64_t a_ns, int64_t b_ns) {
    const int64_t sum_ns = (int64_t)((uint64_t)a_ns + (uint64_t)b_ns);
    return (a_ns | b_ns | sum_ns) < 0 ? GPULAP_UNKNOWN : sum_ns;
}

/* A call that sat out adds no time here. Returns whether the call was sampled, timed or not. */
static bool count_path_call(struct path_node *node, gpulap_path_time *time, const gpulap_scope *scope) {
    time->calls[scope->status]++;
    if (GPULAP_UNLIKELY(scope->status == GPULAP_STATUS_NOT_EXECUTED))
        return false;
    const uint32_t index = node->call_index++;
    int64_t time_ns = GPULAP_UNKNOWN, self_ns = GPULAP_UNKNOWN;
    bool is_sampled = scope->chance;
    if (GPULAP_LIKELY(scope->status == GPULAP_STATUS_TIMED)) {
        time_ns = scope->duration_ns;
        self_ns = scope->self_ns;
    } else if (scope->status == GPULAP_STATUS_SAT_OUT) {
        time_ns = 0;
        is_sampled = true;
    }
    time->time_ns = index ? add_known_times(time->time_ns, time_ns) : time_ns;
    time->self_ns = index ? add_known_times(time->self_ns, self_ns) : self_ns;
    return is_sampled;
}

/* The slow way to a scope's path, where it is not the one that followed `previous` last time. `open` is the latest path
 * at its depth, and the one before that its parent. */
static GPULAP_NOINLINE uint32_t look_up_path(gpulap_stats *stats, const gpulap_scope *scope, const uint32_t *open,
                                             uint32_t previous, struct stats_frame *out) {
    struct path_tree *tree = &stats->tree;
    const uint32_t parent = open[-1];
    uint32_t path = GPULAP_NO_PATH;
    if ((!scope->depth || parent != GPULAP_NO_PATH) &&
        gpulap_array_reserve(&stats->host, &out->times, out->times.count + 1)) {
        path = gpulap_paths_find(&stats->host, tree, parent, *open, scope);
        *(previous == GPULAP_NO_PATH ? &stats->first_path : &tree->nodes.items[previous].successor) = path;
    }
    out->untracked_scopes += path == GPULAP_NO_PATH;
    if (path == GPULAP_NO_PATH && parent != GPULAP_NO_PATH)
        out->times.items[tree->nodes.items[parent].time_index].untracked_children++;
    return path;
}

/* Fills in the times of `out`, and `scope_paths`, which has room. Returns whether any scope was sampled. */
static bool sort_scopes_into_paths(gpulap_stats *stats, const gpulap_frame *frame, struct stats_frame *out) {
    struct path_tree *tree = &stats->tree;
    const uint64_t frame_number = stats->frames.added + stats->side_work.added + 1;
    uint32_t open_paths[GPULAP_MAX_DEPTH + 2]; /* the latest path at each depth; [0] stands above the roots */
    uint32_t previous = GPULAP_NO_PATH, guess = stats->first_path, *scope_path = stats->scope_paths.items;
    bool is_sampled = false;
    open_paths[0] = open_paths[1] = GPULAP_NO_PATH;
    gpulap_paths_begin_frame(tree, frame_number);

    for (uint32_t i = 0, count = frame->scope_count; i < count; i++) {
        const gpulap_scope *scope = &frame->scopes[i];
        uint32_t *open = &open_paths[scope->depth + 1], path = guess;
        if (GPULAP_UNLIKELY(guess >= tree->nodes.count || out->times.count == out->times.capacity ||
                            (scope->depth && open[-1] == GPULAP_NO_PATH) ||
                            !gpulap_path_matches(&tree->nodes.items[guess], open[-1], scope)))
            path = look_up_path(stats, scope, open, previous, out);
        scope_path[i] = open[0] = path;
        open[1] = GPULAP_NO_PATH;
        if (GPULAP_UNLIKELY(path == GPULAP_NO_PATH))
            continue;

        struct path_node *node = &tree->nodes.items[path];
        previous = path;
        guess = node->successor;
        if (node->last_frame != frame_number) {
            node->last_frame = frame_number;
            node->frames_held++;
            node->time_index = (uint32_t)out->times.count++;
            gpulap_path_time *time = &out->times.items[node->time_index];
            if (GPULAP_LIKELY(scope->status == GPULAP_STATUS_TIMED)) { /* as count_path_call would have it */
                node->call_index = 1;
                is_sampled |= scope->chance != 0;
                *time = (gpulap_path_time){scope->duration_ns, scope->self_ns, path, .calls[GPULAP_STATUS_TIMED] = 1};
                continue;
            }
            node->call_index = 0;
            *time = (gpulap_path_time){.time_ns = GPULAP_UNKNOWN, .self_ns = GPULAP_UNKNOWN, .path = path};
        }
        is_sampled |= count_path_call(node, &out->times.items[node->time_index], scope);
    }
    return is_sampled;
}

/* The oldest of a ring leaves, with the paths that nothing else in the window has. */
static void remove_oldest_stats_frame(gpulap_stats *stats, struct stats_ring *ring) {
    struct stats_frame **slot = &ring->slots[ring->removed++ % stats->window_frames], *oldest = *slot;
    *slot = NULL;
    for (size_t i = oldest->times.count; i-- > 0;) { /* children first */
        const uint32_t path = oldest->times.items[i].path;
        if (--stats->tree.nodes.items[path].frames_held == 0)
            gpulap_paths_remove(&stats->host, &stats->tree, path);
    }
    if (!stats->spare && atomic_load(&oldest->references) == 1)
        stats->spare = oldest;
    else
        gpulap_stats_frame_release(&stats->host, oldest);
}

/* Puts the spare frame into the window. Side work leaves it with the frame that came before. */
static void advance_stats_window(gpulap_stats *stats, struct stats_ring *ring) {
    struct stats_frame *latest = stats->spare;
    stats->spare = NULL;
    if (ring->added - ring->removed == stats->window_frames)
        remove_oldest_stats_frame(stats, ring);
    ring->slots[ring->added % stats->window_frames] = latest;
    struct stats_ring *side_work = &stats->side_work;
    while (stats->frames.removed && side_work->removed < side_work->added &&
           side_work->slots[side_work->removed % stats->window_frames]->frames_before <= stats->frames.removed)
        remove_oldest_stats_frame(stats, side_work);
}

/* An empty frame with room for as many paths as the last one had, or null. */
static struct stats_frame *prepare_stats_frame(gpulap_stats *stats, const gpulap_frame *frame) {
    if (!stats->spare && (stats->spare = gpulap_allocate_zeroed(&stats->host, sizeof *stats->spare)))
        atomic_init(&stats->spare->references, 1);
    struct stats_frame *out = stats->spare;
    if (!out)
        return NULL;
    out->duration_ns = frame->duration_ns;
    out->untracked_scopes = 0;
    out->is_side_work = frame->is_side_work;
    out->frames_before = stats->frames.added;
    /* Else each frame of the window would come to be as large as the largest that ever was. */
    if (out->times.capacity > 4 * (size_t)frame->scope_count + 64) {
        gpulap_array_free(&stats->host, &out->times);
        gpulap_array_free(&stats->host, &out->samples);
    }
    out->times.count = out->samples.count = 0;
    const size_t expected_count = GPULAP_MIN(stats->latest.time_count, frame->scope_count);
    const bool has_room = gpulap_array_reserve(&stats->host, &out->times, expected_count + 1) &&
                          gpulap_array_reserve(&stats->host, &stats->scope_paths, frame->scope_count);
    return has_room ? out : NULL;
}

/* A budget may begin at any time, so now and then a frame in which every scope was timed is noted for it. */
static void note_usual_calls(struct path_node *nodes, const struct stats_frame *frame) {
    for (const gpulap_path_time *time = frame->times.items; time != frame->times.items + frame->times.count; time++)
        if (time->time_ns >= 0)
            gpulap_usual_call_add(&nodes[time->path].usual, (float)time->time_ns, time->calls[GPULAP_STATUS_TIMED], 0);
}

static bool add_stats_frame(gpulap_stats *stats, const gpulap_frame *frame) {
    struct stats_frame *out = prepare_stats_frame(stats, frame);
    if (!out)
        return false;
    for (uint32_t queue = 0; queue < frame->queue_count; queue++)
        if (!stats->queue_names[queue])
            stats->queue_names[queue] = gpulap_text_copy_name(&stats->host, frame->queues[queue].name);
    const size_t paths_before = stats->tree.indices.count;
    bool is_added = true;
    if (sort_scopes_into_paths(stats, frame, out))
        is_added = gpulap_estimate_frame(&stats->host, &stats->estimator, stats->tree.nodes.items, frame,
                                         stats->scope_paths.items, out);
    else if (stats->tree.indices.count != paths_before || stats->frames.added % USUAL_CALL_FRAMES == 0)
        note_usual_calls(stats->tree.nodes.items, out);
    stats->latest = (gpulap_frame_paths){out->times.items, (uint32_t)out->times.count, stats->scope_paths.items};
    struct stats_ring *ring = frame->is_side_work ? &stats->side_work : &stats->frames;
    if (stats->window_frames)
        advance_stats_window(stats, ring);
    else
        is_added &= gpulap_totals_add(&stats->host, &stats->totals, out, stats->tree.nodes.count);
    ring->added++;
    return is_added;
}

const gpulap_frame_paths *gpulap_stats_add_frame(gpulap_stats *stats, const gpulap_frame *frame) {
    if (!stats || !frame)
        return NULL;
    gpulap_lock(&stats->mutex);
    const bool is_added = add_stats_frame(stats, frame);
    gpulap_unlock(&stats->mutex);
    return is_added ? &stats->latest : NULL;
}

static void stats_sink_frame(void *user, const gpulap_frame *frame) {
    gpulap_stats_add_frame(user, frame);
}

static gpulap_result stats_sink_close(void *user) {
    gpulap_destroy_stats(user);
    return GPULAP_OK;
}

gpulap_sink gpulap_stats_sink(gpulap_stats *stats) {
    return (gpulap_sink){.user = stats, .frame = stats_sink_frame};
}

gpulap_result gpulap_add_stats_sink(gpulap_profiler *profiler, gpulap_stats *stats, gpulap_sink_id *id) {
    gpulap_sink sink = gpulap_stats_sink(stats);
    sink.close = stats_sink_close;
    if (stats)
        atomic_fetch_add(&stats->references, 1);
    return gpulap_add_sink(profiler, &sink, id);
}
