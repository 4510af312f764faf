/* A run as a comparison needs it: each path's time from frame to frame, in bounded memory. */
#include "analysis/comparison/run_times.h"

#include "analysis/common/allocate.h"
#include "stats/totals.h"

#include <math.h>

#define MAX_RUN_BUCKETS (1u << 17) /* of all paths together, unless that leaves each too few */
#define ENOUGH_PATH_BUCKETS 128
#define WARM_UP_SHARE 0.08 /* of the run. What is still slow between this and a tenth is no warm-up. */
/* So many frames may be untimed at the start, on a device without host query reset, or unfinished at the exit. */
#define FRAMES_IN_FLIGHT 8
#define RECENT_CALL_FRAMES 64

/* ---- Buckets ---- */

static inline void merge_bucket(struct bucket *into, const struct bucket *other) {
    if (!into->frames || other->slowest_ns > into->slowest_ns) {
        into->slowest_ns = other->slowest_ns;
        into->offset = other->offset;
    }
    into->sum_ns += other->sum_ns;
    into->timed += other->timed;
    into->frames += other->frames;
}

/* A frame that retired late joins the latest bucket. */
static void append_bucket(struct run_times *run, struct path_times *path, struct bucket bucket) {
    const size_t count = path->buckets.count;
    if (count && bucket.offset >> run->shift <= path->buckets.items[count - 1].offset >> run->shift) {
        struct bucket *last = &path->buckets.items[count - 1];
        bucket.offset = GPULAP_MAX(bucket.offset, last->offset >> run->shift << run->shift);
        merge_bucket(last, &bucket);
        return;
    }
    *APPEND_TO(run->host, &path->buckets) = bucket;
    run->bucket_count++;
}

static void store_latest_bucket(struct run_times *run, struct path_times *path) {
    if (path->latest.frames)
        append_bucket(run, path, path->latest);
    path->samples += path->latest.timed;
    path->latest = (struct bucket){0};
}

static void refill_buckets(struct run_times *run, struct path_times *path) {
    struct path_times narrow = *path;
    memset(&path->buckets, 0, sizeof path->buckets);
    (void)gpulap_array_reserve(run->host, &path->buckets, narrow.buckets.count);
    for (size_t i = 0; i < narrow.buckets.count; i++)
        append_bucket(run, path, narrow.buckets.items[i]);
    gpulap_array_free(run->host, &narrow.buckets);
}

static void widen_buckets(struct run_times *run) {
    run->shift++;
    run->bucket_count = 0;
    refill_buckets(run, &run->whole_frame);
    for (size_t path = 0; path < run->paths.count; path++)
        refill_buckets(run, &run->paths.items[path]);
}

/* ---- Reading ---- */

struct run_times *begin_run(struct host *host, struct frame_range range) {
    struct run_times *run = gpulap_allocate_zeroed(host, sizeof *run);
    run->host = host;
    run->range = range;
    run->stats = create_capture_stats(host, true);
    return run;
}

/* `time_ns` may be GPULAP_UNKNOWN. It `is_missing` if the frame should have had one. */
static inline void add_time(struct run_times *run, struct path_times *path, uint32_t offset, int64_t time_ns,
                            bool is_missing) {
    if (offset >> run->shift > path->latest.offset >> run->shift)
        store_latest_bucket(run, path);
    const double known_ns = time_ns >= 0 ? (double)time_ns : 0;
    merge_bucket(&path->latest, &(struct bucket){known_ns, (float)known_ns, offset, time_ns >= 0, 1});
    path->untimed_frames += is_missing && offset >= FRAMES_IN_FLIGHT;
}

/* A frame with many calls is likelier to have one timed, so its time is scaled to the usual number of calls. */
static int64_t scale_to_recent_calls(struct path_times *path, int64_t time_ns, uint32_t calls) {
    path->recent_frames += path->recent_frames < RECENT_CALL_FRAMES;
    path->recent_calls += (calls - path->recent_calls) / path->recent_frames;
    return time_ns < 0 ? GPULAP_UNKNOWN : gpulap_round_ns((double)time_ns * path->recent_calls / calls);
}

/* A path whose calls all sat out has only an estimate from earlier frames, which is no new sample. */
static void add_path_time(struct run_times *run, const gpulap_path_time *time, uint32_t offset) {
    const uint32_t timed = time->calls[GPULAP_STATUS_TIMED], sat_out = time->calls[GPULAP_STATUS_SAT_OUT];
    uint32_t untimed = 0;
    for (int status = GPULAP_STATUS_NOT_EXECUTED + 1; status < GPULAP_STATUS_COUNT; status++)
        untimed += time->calls[status];
    run->has_budget |= sat_out != 0;
    if (!timed && !untimed)
        return;
    struct path_times *path = &run->paths.items[time->path];
    const bool is_sampled = sat_out || (timed && path->recent_frames);
    const int64_t time_ns = is_sampled ? scale_to_recent_calls(path, time->time_ns, timed + sat_out) : time->time_ns;
    add_time(run, path, offset, timed ? time_ns : GPULAP_UNKNOWN, untimed > sat_out);
}

/* Makes room for a frame among the buckets, and returns its offset. */
static uint32_t place_frame(struct run_times *run, const gpulap_frame *frame) {
    if (!frame->is_side_work) {
        run->ids.first = run->ids.last ? run->ids.first : frame->id;
        if (frame->id > run->ids.last) {
            run->passed_over += run->passed_over_since;
            run->passed_over_since = 0;
        }
        run->ids.last = GPULAP_MAX(run->ids.last, frame->id);
    }
    const uint64_t since_first = run->ids.last && frame->id > run->ids.first ? frame->id - run->ids.first : 0;
    const uint32_t offset = (uint32_t)GPULAP_MIN(since_first, INT32_MAX);
    while (offset >> run->shift >= MAX_BUCKETS ||
           run->bucket_count > GPULAP_MAX(MAX_RUN_BUCKETS, run->paths.count * ENOUGH_PATH_BUCKETS))
        widen_buckets(run);
    return offset;
}

void add_run_frame(struct run_times *run, const gpulap_frame *frame) {
    run->latest_id = GPULAP_MAX(run->latest_id, frame->id);
    run->starts_late |= !frame->is_side_work && frame->id < run->range.first;
    if (!range_holds(run->range, frame->id))
        return;
    const uint32_t offset = place_frame(run, frame);
    const double frame_ns = frame->is_side_work ? 0 : (double)GPULAP_MAX(frame->duration_ns, 0);
    const gpulap_frame_paths *paths = gpulap_stats_add_frame(run->stats, frame);
    for (const gpulap_path_time *time = paths->times; time != paths->times + paths->time_count; time++) {
        while (run->paths.count <= time->path)
            *APPEND_TO(run->host, &run->paths) = (struct path_times){0};
        add_path_time(run, time, offset);
        run->paths.items[time->path].frames_ns += frame_ns;
    }
    run->whole_frame.frames_ns += frame_ns;
    if (!frame->is_side_work)
        add_time(run, &run->whole_frame, offset, frame->duration_ns, frame->duration_ns < 0 && frame->scope_count);
}

void pass_over_frame(struct run_times *run, const gpulap_frame *frame) {
    run->latest_id = GPULAP_MAX(run->latest_id, frame->id);
    if (frame->is_side_work)
        return;
    run->starts_late |= !run->ids.last;
    if (run->ids.last && frame->id > run->ids.first)
        ++*(frame->id < run->ids.last ? &run->passed_over : &run->passed_over_since);
}

void add_run_event(struct run_times *run, const gpulap_event *event) {
    if (event->kind == GPULAP_EVENT_FRAMES_LOST && event->as.value > 0 && range_holds(run->range, run->latest_id + 1))
        run->frames_lost += (uint64_t)event->as.value;
}

/* ---- Finishing ---- */

/* Gaps between ids show the frames that are missing inside the run, and only events those at its end. */
static void count_missing_frames(struct run_times *run) {
    const uint64_t span = run->ids.last - run->ids.first + 1,
                   gaps = span - GPULAP_MIN(run->summary->frame_count + run->passed_over, span);
    const uint64_t at_end =
        GPULAP_MIN(run->frames_lost - GPULAP_MIN(gaps, run->frames_lost), run->range.last - run->ids.last);
    run->missing_frames = run->whole_frame.untimed_frames + gaps + (at_end > FRAMES_IN_FLIGHT ? at_end : 0);
    run->length = (double)GPULAP_MIN(span, (uint64_t)INT32_MAX + 1);
}

void finish_run(struct run_times *run) {
    run->summary = gpulap_summarise(run->stats);
    gpulap_destroy_stats(run->stats);
    run->stats = NULL;
    run->keys = make_path_keys(run->host, run->summary, &run->indices);
    for (size_t path = 0; path < run->paths.count; path++)
        store_latest_bucket(run, &run->paths.items[path]);
    store_latest_bucket(run, &run->whole_frame);
    if (run->summary->frame_count)
        count_missing_frames(run);
}

void free_run(struct run_times *run) {
    if (!run)
        return;
    for (size_t path = 0; path < run->paths.count; path++)
        gpulap_array_free(run->host, &run->paths.items[path].buckets);
    gpulap_array_free(run->host, &run->paths);
    gpulap_array_free(run->host, &run->whole_frame.buckets);
    gpulap_map_free(run->host, &run->indices);
    gpulap_free(run->host, run->keys);
    gpulap_free_summary(run->summary);
    gpulap_destroy_stats(run->stats);
    gpulap_free(run->host, run);
}

/* ---- Looking up ---- */

const gpulap_path *find_run_path(const struct run_times *run, uint64_t key) {
    const struct map_entry *entry = key == WHOLE_FRAME ? NULL : gpulap_map_find(&run->indices, key);
    return entry && run->summary->paths[entry->number].frames_run ? &run->summary->paths[entry->number] : NULL;
}

const struct path_times *times_of(const struct run_times *run, uint64_t key) {
    return key == WHOLE_FRAME ? &run->whole_frame : &run->paths.items[gpulap_map_find(&run->indices, key)->number];
}

struct curve make_curve(const struct run_times *run, uint64_t key) {
    const struct path_times *path = times_of(run, key);
    struct curve curve = {
        .host = run->host,
        .samples = gpulap_allocate_zeroed(run->host, (path->buckets.count + 1) * sizeof *curve.samples),
        .count = path->buckets.count,
        .length = run->length,
        .first_id = run->ids.first,
        .warm_up_end = run->starts_late ? 0 : floor(run->length * WARM_UP_SHARE),
    };
    for (size_t i = 0; i < curve.count; i++) {
        const struct bucket *bucket = &path->buckets.items[i];
        curve.samples[i].place = fmin(bucket->offset, run->length - 1);
        curve.samples[i].own = (struct sums){bucket->sum_ns, bucket->timed, bucket->frames};
    }
    prepare_curve(&curve);
    return curve;
}
