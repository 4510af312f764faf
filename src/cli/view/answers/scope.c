/* The history of one path: its time in each frame of a range, as the statistics count it. */
#include "cli/view/answers/answers.h"

#include "cli/common/program.h"
#include "cli/report/series_json.h"

struct scope_history {
    const char *path, *queue;
    struct frame_range range;
    struct series series;
    struct distribution times;

    /* For a GPU scope. */
    gpulap_stats *stats;
    struct submit_frames submits;
    uint32_t index; /* in the statistics; GPULAP_NO_PATH until it has run */

    /* For a CPU scope. */
    GPULAP_ARRAY(const char *) rests; /* by path of the latest tree */
};

/* Takes a name off the start of what is left of the wanted path below its parent. The result is "" if that was the last
 * name, and null if the path leads elsewhere. */
static const char *take_name(const char *rest, bool is_root, const char *name) {
    if (!rest || (!is_root && *rest++ != '/'))
        return NULL;
    const size_t length = strlen(name);
    return strncmp(rest, name, length) == 0 ? rest + length : NULL;
}

static void add_time(struct scope_history *history, gpulap_frame_id id, int64_t time_ns) {
    if (time_ns == GPULAP_UNKNOWN)
        return;
    series_add(&history->series, id, (double)time_ns);
    gpulap_distribution_add(&program_host, &history->times, time_ns);
}

static uint32_t find_gpu_path(const struct scope_history *history, const gpulap_frame *frame,
                              const gpulap_frame_paths *paths) {
    const char *rests[GPULAP_MAX_DEPTH + 1] = {history->path};
    for (uint32_t i = 0; i < frame->scope_count; i++) {
        const gpulap_scope *scope = &frame->scopes[i];
        const char *rest = rests[scope->depth + 1] = take_name(rests[scope->depth], !scope->depth, scope->name);
        if (rest && !*rest && strcmp(frame->queues[scope->queue].name, history->queue) == 0)
            return paths->scope_paths[i];
    }
    return GPULAP_NO_PATH;
}

static void forget_times(struct scope_history *history) {
    release(history->times.buckets);
    history->times = (struct distribution){0};
    memset(&history->series, 0, sizeof history->series);
}

static void on_frame(void *user, const gpulap_frame *frame) {
    struct scope_history *history = user;
    const enum frame_use use =
        range_holds(history->range, frame->id) ? choose_frame_use(&history->submits, frame) : FRAME_LEFT_OUT;
    if (use == FRAME_STARTS_AGAIN)
        forget_times(history);
    if (use == FRAME_LEFT_OUT)
        return;
    const gpulap_frame_paths *paths = gpulap_stats_add_frame(history->stats, frame);
    if (history->index == GPULAP_NO_PATH)
        history->index = find_gpu_path(history, frame, paths);
    for (const gpulap_path_time *time = paths->times; time != paths->times + paths->time_count; time++)
        if (time->path == history->index && time->calls[GPULAP_STATUS_TIMED])
            add_time(history, frame->id, time->time_ns);
}

static void on_events(void *user, const gpulap_event *events, size_t count) {
    for (const gpulap_event *event = events; event != events + count; event++)
        if (event->kind == GPULAP_EVENT_FRAME_MARK)
            note_frame_mark(&((struct scope_history *)user)->submits, event);
}

static bool read_gpu_history(struct scope_history *history, const struct excerpt *excerpt) {
    history->stats = create_capture_stats(&program_host, true);
    const gpulap_sink sink = {.user = history, .frame = on_frame, .events = on_events};
    const bool is_read = replay_excerpt(excerpt, EXCERPT_WITHOUT_MEMORY, &sink, NULL);
    gpulap_destroy_stats(history->stats);
    return is_read;
}

/* A path is the same on every thread. */
static void on_cpu_tree(void *user, gpulap_frame_id id, const struct time_tree *tree) {
    struct scope_history *history = user;
    double time_ns = NAN;
    history->rests.count = 0;
    for (uint32_t i = 0; i < tree->paths.count; i++) {
        const struct timed_path *path = &tree->paths.items[i];
        const bool is_root = path->parent == GPULAP_NO_PATH;
        const char *rest = take_name(is_root ? history->path : history->rests.items[path->parent], is_root,
                                     gpulap_timed_path_name(tree, i));
        *APPEND(&history->rests) = rest;
        if (rest && !*rest)
            time_ns = fmax(time_ns, 0) + path->time_ns;
    }
    if (!isnan(time_ns) && range_holds(history->range, id))
        add_time(history, id, gpulap_round_ns(time_ns));
}

static bool read_cpu_history(struct scope_history *history, const struct excerpt *excerpt) {
    gpulap_pacing *pacing = create_capture_pacing(&program_host, history->range, NULL, history);
    gpulap_read_cpu_trees(pacing, on_cpu_tree);
    const gpulap_sink sink = gpulap_pacing_sink(pacing);
    const bool is_read = replay_excerpt(excerpt, EXCERPT_WITHOUT_MEMORY, &sink, pacing);
    gpulap_finish_pacing(pacing);
    gpulap_destroy_pacing(pacing);
    RELEASE_ARRAY(&history->rests);
    return is_read;
}

bool answer_scope(struct json *json, const struct excerpt *excerpt, const char *path, const char *queue) {
    struct scope_history history = {.path = path, .queue = queue, .range = excerpt->range, .index = GPULAP_NO_PATH};
    const bool is_read = queue ? read_gpu_history(&history, excerpt) : read_cpu_history(&history, excerpt);
    if (is_read) {
        json_object(json, NULL);
        write_samples(json, "series", &history.series);
        write_histogram(json, "histogram", &history.times);
        json_end(json);
    }
    release(history.times.buckets);
    return is_read;
}
