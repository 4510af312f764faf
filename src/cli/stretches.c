/* One capture as diff reads it: each path's time in each stretch of the run. */
#include "cli/stretches.h"

#include "cli/output.h"

static bool is_counted(const struct run *run, const gpulap_frame *frame) {
    return frame->duration_ns != GPULAP_UNKNOWN && range_holds(run->range, frame->id);
}

static void count_frame(void *user, const gpulap_frame *frame) {
    struct run *run = user;
    run->frame_count += is_counted(run, frame);
}

static void on_start(void *user, const gpulap_timeline_info *info) {
    note_origin(&((struct run *)user)->origin, info);
}

/* A path whose calls all sat out has only the time of an earlier frame, which is no new sample. */
static void add_path_time(struct run *run, struct stretch *stretch, const gpulap_path_time *time) {
    uint32_t calls = 0;
    for (int status = 0; status < GPULAP_STATUS_COUNT; status++)
        calls += time->calls[status];
    stretch->ran += calls > time->calls[GPULAP_STATUS_NOT_EXECUTED];
    run->has_budget |= time->calls[GPULAP_STATUS_SAT_OUT] != 0;
    if (time->calls[GPULAP_STATUS_TIMED] && time->time_ns != GPULAP_UNKNOWN) {
        stretch->samples++;
        stretch->sum_ns += (double)time->time_ns;
    }
}

static void add_frame(void *user, const gpulap_frame *frame) {
    struct run *run = user;
    /* A capture that is still being written may have grown since its frames were counted. */
    if (!is_counted(run, frame) || run->frames_read == run->frame_count)
        return;
    const size_t index = stretch_of(run->frames_read++, run->frame_count);
    struct stretch *whole = &run->whole_frame.stretches[index];
    if (!run->frames[index])
        run->ids[index] = NO_FRAMES;
    widen_range(&run->ids[index], frame->id);
    whole->ran = whole->samples = ++run->frames[index];
    whole->sum_ns += (double)frame->duration_ns;

    const gpulap_frame_paths *paths = gpulap_stats_add_frame(run->stats, frame);
    for (uint32_t i = 0; i < paths->time_count; i++) {
        const gpulap_path_time *time = &paths->times[i];
        while (run->paths.count <= time->path)
            *APPEND(&run->paths) = (struct path_stretches){0};
        add_path_time(run, &run->paths.items[time->path].stretches[index], time);
    }
}

/* Queues are matched by name, since a build may add them in another order. */
static void make_keys(struct run *run) {
    const gpulap_summary *summary = run->summary;
    run->keys = allocate_zeroed(summary->path_count, sizeof *run->keys);
    for (uint32_t place = 0; place < summary->order_count; place++) {
        const uint32_t index = summary->order[place];
        const gpulap_path *path = &summary->paths[index];
        uint64_t key = path->parent == GPULAP_NO_PATH ? 0 : run->keys[path->parent];
        key = gpulap_hash_bytes(key, path->queue_name, strlen(path->queue_name));
        do /* again where two queues have one name */
            key = gpulap_hash_bytes(key, path->name, strlen(path->name));
        while (gpulap_map_find(&run->indices, key));
        gpulap_map_insert(&program_host, &run->indices, key)->number = index;
        run->keys[index] = key;
    }
}

bool load_run(struct run *run, const char *path, struct frame_range range) {
    *run = (struct run){.origin.path = path, .range = range, .stats = create_capture_stats()};
    if (is_pipe_or_device(path)) {
        say_error("diff reads each capture twice, which %s does not allow: save it to a file first", path);
        return false;
    }
    if (!was_read(preview_capture(path, &(gpulap_sink){.user = run, .frame = count_frame})))
        return false;
    const gpulap_result result = read_capture(path, &(gpulap_sink){.user = run, .start = on_start, .frame = add_frame});
    if (!was_read(result))
        return false;
    if (!run->frames_read) {
        say_error("%s has no timed frame%s", path, range.first || range.last != UINT64_MAX ? " within --frames" : "");
        return false;
    }
    run->origin.cut_short = result == GPULAP_ERROR_TRUNCATED;
    run->summary = gpulap_summarise(run->stats);
    gpulap_destroy_stats(run->stats);
    run->stats = NULL;
    make_keys(run);
    return true;
}

void free_run(struct run *run) {
    gpulap_map_free(&program_host, &run->indices);
    release(run->keys);
    RELEASE_ARRAY(&run->paths);
    gpulap_free_summary(run->summary);
    gpulap_destroy_stats(run->stats);
}

struct observations observe(const struct run *run, uint64_t key) {
    if (key == WHOLE_FRAME)
        return (struct observations){run->whole_frame.stretches, run->frames};
    const struct map_entry *entry = gpulap_map_find(&run->indices, key);
    const bool ran = entry && run->summary->paths[entry->number].frames_run;
    return (struct observations){ran ? run->paths.items[entry->number].stretches : NULL, run->frames};
}
