/* One capture as a comparison needs it: each path's time from frame to frame, gathered in one pass and in bounded
 * memory. */
#include "analysis/comparison/run_times.h"

#include "analysis/allocate.h"

#include <math.h>

#define MAX_RUN_BUCKETS (1u << 17) /* of all paths together, unless that leaves each too few */
#define ENOUGH_PATH_BUCKETS 128
#define FRAMES_IN_FLIGHT 8 /* that an exit may leave unfinished */

/* ---- Buckets ---- */

static inline void merge_bucket(struct bucket *into, const struct bucket *other) {
    if (!into->runs || other->slowest_ns > into->slowest_ns) {
        into->slowest_ns = other->slowest_ns;
        into->offset = other->offset;
    }
    into->sum_ns += other->sum_ns;
    into->timed += other->timed;
    into->runs += other->runs;
}

/* A frame that retired late joins the latest bucket. */
static void append_bucket(struct run_times *run, bucket_list *list, struct bucket bucket) {
    if (list->count && bucket.offset >> run->shift <= list->items[list->count - 1].offset >> run->shift) {
        struct bucket *last = &list->items[list->count - 1];
        bucket.offset = GPULAP_MAX(bucket.offset, last->offset >> run->shift << run->shift);
        merge_bucket(last, &bucket);
        return;
    }
    *APPEND_TO(run->host, list) = bucket;
    run->bucket_count++;
}

static void store_latest_bucket(struct run_times *run, struct path_times *path) {
    if (path->latest.runs)
        append_bucket(run, &path->times, path->latest);
    path->samples += path->latest.timed;
    path->latest = (struct bucket){0};
}

static void refill_buckets(struct run_times *run, bucket_list *list) {
    bucket_list narrow = *list;
    *list = (bucket_list){0};
    (void)gpulap_array_reserve(run->host, list, narrow.count);
    for (size_t i = 0; i < narrow.count; i++)
        append_bucket(run, list, narrow.items[i]);
    gpulap_array_free(run->host, &narrow);
}

static void widen_buckets(struct run_times *run) {
    run->shift++;
    run->bucket_count = 0;
    refill_buckets(run, &run->pathless_frames);
    for (size_t path = 0; path < run->paths.count; path++) {
        refill_buckets(run, &run->paths.items[path].times);
        refill_buckets(run, &run->paths.items[path].frames);
    }
}

/* ---- Reading ---- */

struct run_times *begin_run(struct host *host, struct frame_range range) {
    struct run_times *run = gpulap_allocate_zeroed(host, sizeof *run);
    run->host = host;
    run->range = range;
    run->stats = create_capture_stats(host, true);
    return run;
}

static uint32_t group_of(struct run_times *run, uint32_t path) {
    struct path_times *paths = run->paths.items;
    while (paths[path].group != path)
        path = paths[path].group = paths[paths[path].group].group;
    return path;
}

/* A path whose calls all sat out has only the time of an earlier frame, which is no new sample. */
static void add_path_time(struct run_times *run, const gpulap_path_time *time, uint32_t offset) {
    struct path_times *path = &run->paths.items[time->path];
    run->has_budget |= time->calls[GPULAP_STATUS_SAT_OUT] != 0;
    bool ran = time->calls[GPULAP_STATUS_TIMED];
    for (int status = GPULAP_STATUS_NOT_EXECUTED + 1; !ran && status < GPULAP_STATUS_COUNT; status++)
        ran = time->calls[status];
    if (!ran)
        return;
    if (offset >> run->shift > path->latest.offset >> run->shift)
        store_latest_bucket(run, path);
    const bool is_timed = time->calls[GPULAP_STATUS_TIMED] && time->time_ns >= 0;
    const double time_ns = is_timed ? (double)time->time_ns : 0;
    merge_bucket(&path->latest, &(struct bucket){time_ns, (float)time_ns, offset, is_timed, 1});
}

/* Counts a frame, and makes room for it among the buckets. Returns its offset. */
static uint32_t place_frame(struct run_times *run, const gpulap_frame *frame) {
    if (!frame->is_side_work) {
        run->ids.first = run->ids.last ? run->ids.first : frame->id;
        run->ids.last = GPULAP_MAX(run->ids.last, frame->id);
        run->frames_seen += frame->duration_ns != GPULAP_UNKNOWN || !frame->scope_count;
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
    if (!range_holds(run->range, frame->id))
        return;
    const uint32_t offset = place_frame(run, frame);
    const gpulap_frame_paths *paths = gpulap_stats_add_frame(run->stats, frame);
    uint32_t group = GPULAP_NO_PATH;
    for (const gpulap_path_time *time = paths->times; time != paths->times + paths->time_count; time++) {
        for (uint32_t path = (uint32_t)run->paths.count; path <= time->path; path++)
            *APPEND_TO(run->host, &run->paths) = (struct path_times){.group = path};
        add_path_time(run, time, offset);
        if (frame->is_side_work)
            continue;
        group = group == GPULAP_NO_PATH ? group_of(run, time->path) : group;
        if (run->paths.items[time->path].group != group)
            run->paths.items[group_of(run, time->path)].group = group;
    }
    if (!frame->is_side_work && frame->duration_ns != GPULAP_UNKNOWN)
        append_bucket(run, paths->time_count ? &run->paths.items[paths->times[0].path].frames : &run->pathless_frames,
                      (struct bucket){(double)frame->duration_ns, (float)frame->duration_ns, offset, 1, 1});
}

void add_run_event(struct run_times *run, const gpulap_event *event) {
    if (event->kind == GPULAP_EVENT_FRAMES_LOST && event->as.value > 0 && range_holds(run->range, run->latest_id + 1))
        run->frames_lost += (uint64_t)event->as.value;
}

/* ---- Finishing ---- */

/* Queues are matched by name, since a build may add them in another order. */
static void make_keys(struct run_times *run) {
    const gpulap_summary *summary = run->summary;
    run->keys = gpulap_allocate_zeroed(run->host, summary->path_count * sizeof *run->keys);
    for (uint32_t place = 0; place < summary->order_count; place++) {
        const uint32_t index = summary->order[place];
        const gpulap_path *path = &summary->paths[index];
        uint64_t key = path->parent == GPULAP_NO_PATH ? 0 : run->keys[path->parent];
        key = gpulap_hash_bytes(key, path->queue_name, strlen(path->queue_name));
        do /* again where two queues have one name */
            key = gpulap_hash_bytes(key, path->name, strlen(path->name));
        while (gpulap_map_find(&run->indices, key));
        gpulap_map_insert(run->host, &run->indices, key)->number = index;
        run->keys[index] = key;
    }
}

/* The frames of one group of paths. */
struct frame_group {
    double sum_ns;
    uint32_t first, last; /* offsets */
    bool is_side_work;
};

/* The group with the most GPU time is the game's, unless the other run has settled which it is. */
static uint32_t find_main_group(struct run_times *run, const struct run_times *like, struct frame_group *groups) {
    uint32_t heaviest = 0;
    for (uint32_t path = 0; path < run->paths.count; path++) {
        const bucket_list *frames = &run->paths.items[path].frames;
        struct frame_group *group = &groups[group_of(run, path)];
        for (size_t i = 0; i < frames->count; i++) {
            group->first =
                group->sum_ns > 0 ? GPULAP_MIN(group->first, frames->items[i].offset) : frames->items[i].offset;
            group->last = GPULAP_MAX(group->last, frames->items[i].offset);
            group->sum_ns += frames->items[i].sum_ns;
        }
        heaviest = group->sum_ns > groups[group_of(run, heaviest)].sum_ns ? path : heaviest;
    }
    const struct map_entry *settled = like ? gpulap_map_find(&run->indices, like->main_key) : NULL;
    const bool is_settled = settled && groups[group_of(run, (uint32_t)settled->number)].sum_ns > 0;
    run->main_key = run->keys[heaviest];
    return group_of(run, is_settled ? (uint32_t)settled->number : heaviest);
}

/* An engine may give uploads frames of their own. They come between the game's frames, and share no path with them. */
static void find_side_work(struct run_times *run, const struct run_times *like) {
    struct frame_group *groups = gpulap_allocate_zeroed(run->host, run->paths.count * sizeof *groups);
    const struct frame_group *game = &groups[find_main_group(run, like, groups)];
    for (uint32_t path = 0; path < run->paths.count; path++) {
        const bucket_list *frames = &run->paths.items[path].frames;
        struct frame_group *group = &groups[group_of(run, path)];
        for (size_t i = 0; group != game && i < frames->count; i++)
            group->is_side_work |= frames->items[i].offset > game->first && frames->items[i].offset < game->last;
    }
    for (uint32_t path = 0; path < run->paths.count; path++)
        run->paths.items[path].is_side_work =
            groups[group_of(run, path)].is_side_work || run->summary->paths[path].side_work_runs;
    for (uint32_t path = 0; path < run->paths.count; path++) {
        bucket_list *frames = &run->paths.items[path].frames;
        if (!groups[group_of(run, path)].is_side_work)
            continue;
        for (size_t i = 0; i < frames->count; i++)
            run->side_frames_before[frames->items[i].offset >> run->shift] += frames->items[i].runs;
        frames->count = 0;
    }
    gpulap_free(run->host, groups);
    for (size_t i = 0; i < MAX_BUCKETS; i++) {
        const uint64_t count = run->side_frames_before[i];
        run->side_frames_before[i] = run->side_frames;
        run->side_frames += count;
    }
}

static void gather_frames(struct run_times *run, const bucket_list *frames) {
    for (size_t i = 0; i < frames->count; i++) {
        merge_bucket(&run->frames[frames->items[i].offset >> run->shift], &frames->items[i]);
        run->frame_count += frames->items[i].timed;
        run->frame_ns += frames->items[i].sum_ns;
    }
}

/* Gaps between ids show the frames that are missing inside the run, and only events those at its end. */
static void count_missing_frames(struct run_times *run) {
    const uint64_t span = run->ids.last - run->ids.first + 1, gaps = span - GPULAP_MIN(run->frames_seen, span);
    const uint64_t at_end =
        GPULAP_MIN(run->frames_lost - GPULAP_MIN(gaps, run->frames_lost), run->range.last - run->ids.last);
    run->missing_frames = gaps + (at_end > FRAMES_IN_FLIGHT ? at_end : 0);
    run->length = fmax((double)GPULAP_MIN(span, (uint64_t)INT32_MAX + 1) - (double)run->side_frames, 1);
}

void finish_run(struct run_times *run, const struct run_times *like) {
    run->summary = gpulap_summarise(run->stats);
    gpulap_destroy_stats(run->stats);
    run->stats = NULL;
    make_keys(run);
    for (size_t path = 0; path < run->paths.count; path++)
        store_latest_bucket(run, &run->paths.items[path]);
    if (run->paths.count)
        find_side_work(run, like);
    gather_frames(run, &run->pathless_frames);
    for (size_t path = 0; path < run->paths.count; path++)
        gather_frames(run, &run->paths.items[path].frames);
    run->frame_ns /= (double)run->frame_count;
    count_missing_frames(run);
}

void free_run(struct run_times *run) {
    if (!run)
        return;
    for (size_t path = 0; path < run->paths.count; path++) {
        gpulap_array_free(run->host, &run->paths.items[path].times);
        gpulap_array_free(run->host, &run->paths.items[path].frames);
    }
    gpulap_array_free(run->host, &run->paths);
    gpulap_array_free(run->host, &run->pathless_frames);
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

static const struct path_times *times_of(const struct run_times *run, uint64_t key) {
    return &run->paths.items[gpulap_map_find(&run->indices, key)->number];
}

bool is_side_work(const struct run_times *run, uint64_t key) {
    return find_run_path(run, key) && times_of(run, key)->is_side_work;
}

uint64_t count_run_samples(const struct run_times *run, uint64_t key) {
    return times_of(run, key)->samples;
}

struct curve make_curve(const struct run_times *run, uint64_t key) {
    const struct bucket *buckets = key == WHOLE_FRAME ? run->frames : times_of(run, key)->times.items;
    const size_t count = key == WHOLE_FRAME ? MAX_BUCKETS : times_of(run, key)->times.count;
    struct curve curve = {.host = run->host,
                          .samples = gpulap_allocate_zeroed(run->host, (count + 1) * sizeof *curve.samples),
                          .length = run->length};
    double place = 0;
    for (const struct bucket *bucket = buckets; bucket != buckets + count; bucket++) {
        if (!bucket->runs)
            continue;
        const double side_frames = (double)run->side_frames_before[bucket->offset >> run->shift];
        place = fmax(place, fmin(bucket->offset - side_frames, run->length - 1));
        curve.samples[curve.count++] = (struct sample){
            .place = place,
            .id = run->ids.first + bucket->offset,
            .own = {bucket->sum_ns, bucket->timed, bucket->runs},
        };
    }
    prepare_curve(&curve);
    return curve;
}
