/* Two captures, compared path by path. */
#include "cli/comparison.h"

#include "base/sort.h"

#include <math.h>

/* What runs of one build are taken to differ by, since no single run can show it: clocks, and where memory lands. */
#define RUN_NOISE 0.02
/* Likewise for short scopes, in time, but never more than this share of the frame. */
#define RUN_NOISE_NS 1000.0
#define RUN_NOISE_FRAME_SHARE 0.001

#define EXPLAINED_SHARE 0.75 /* of a parent's change, that puts a child before it */
#define LEAST_MOVING_TOGETHER 3

/* ---- Reading a run ---- */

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

/* ---- Comparing ---- */

#define WHOLE_FRAME 0 /* stands for a key */

/* Its stretches are null if the run has no such path, or it never ran there. */
static struct observations observe(const struct run *run, uint64_t key) {
    if (key == WHOLE_FRAME)
        return (struct observations){run->whole_frame.stretches, run->frames};
    const struct map_entry *entry = gpulap_map_find(&run->indices, key);
    const bool ran = entry && run->summary->paths[entry->number].frames_run;
    return (struct observations){ran ? run->paths.items[entry->number].stretches : NULL, run->frames};
}

static double find_run_noise(const struct comparison *comparison, uint64_t key) {
    const struct observations old = observe(comparison->old, key);
    const double frame_ns = time_per_frame(observe(comparison->old, WHOLE_FRAME));
    /* A tight threshold says that the machine is steady. */
    double noise = fmin(RUN_NOISE, comparison->threshold / 2);
    noise = fmax(noise, fmin(RUN_NOISE_NS, frame_ns * RUN_NOISE_FRAME_SHARE) / fmax(time_per_frame(old), 1));
    for (size_t i = 0; i < comparison->rerun_count; i++) {
        const struct observations again = observe(&comparison->reruns[i], key);
        const double factor = again.stretches ? 1 + estimate_change(old, again, 1, 0).fraction : 1;
        /* A few reruns seldom show the whole spread. */
        noise = fmax(noise, 2 * (fmax(factor, 1 / factor) - 1));
    }
    return noise;
}

static struct row compare_path(const struct comparison *comparison, uint64_t key) {
    const struct observations old = observe(comparison->old, key), new = observe(comparison->new, key);
    struct row row = {
        .old_samples = old.stretches ? count_samples(old) : 0,
        .new_samples = new.stretches ? count_samples(new) : 0,
    };
    if (!old.stretches || !new.stretches) {
        row.verdict = new.stretches ? VERDICT_ADDED : VERDICT_REMOVED;
        row.change = (struct change){NAN, NAN, NAN, NAN, NAN};
        *(new.stretches ? &row.change.new_ns : &row.change.old_ns) = time_per_frame(new.stretches ? new : old);
        row.rank_ns = fmax(0, fmax(row.change.old_ns, row.change.new_ns));
        return row;
    }
    const double risk = COMPARISON_RISK / (comparison->new->summary->path_count + 1.0);
    row.change = estimate_change(old, new, risk, find_run_noise(comparison, key));
    row.rank_ns = fmax(0, fabs(row.change.new_ns - row.change.old_ns));
    if (row.change.low > 0)
        row.verdict = row.change.fraction > comparison->threshold ? VERDICT_REGRESSION : VERDICT_SLOWER;
    else
        row.verdict = row.change.high < 0 ? VERDICT_FASTER : isnan(row.change.low) ? VERDICT_UNKNOWN : VERDICT_SAME;
    return row;
}

/* A parent changes at least as much as its child. Where one child is the whole story, it is the one to name first. */
static void rank_causes_first(struct row *rows, const gpulap_summary *summary) {
    for (uint32_t place = summary->order_count; place-- > 0;) {
        const struct row *row = &rows[summary->order[place]];
        const uint32_t parent_index = summary->paths[row->path].parent;
        struct row *parent = parent_index == GPULAP_NO_PATH ? NULL : &rows[parent_index];
        if (parent && parent->verdict == row->verdict && row->verdict < VERDICT_SAME &&
            (row->change.new_ns - row->change.old_ns) / (parent->change.new_ns - parent->change.old_ns) >=
                EXPLAINED_SHARE)
            parent->rank_ns = fmin(parent->rank_ns, nextafter(row->rank_ns, 0));
    }
}

/* The change of the frame, if every scope that is a real part of it changed about as much. */
static double find_common_change(const struct comparison *comparison) {
    const struct change frame = comparison->frame.change;
    const gpulap_summary *summary = comparison->new->summary;
    size_t leaves = 0;
    for (uint32_t place = 0; place < summary->order_count; place++) {
        const uint32_t path = summary->order[place];
        const struct change change = comparison->rows.items[path].change;
        if (!(change.old_ns >= frame.old_ns * REAL_PART_OF_FRAME))
            continue;
        if (!(fabs(change.fraction / frame.fraction - 1) < 0.5))
            return NAN;
        leaves += place + 1 == summary->order_count || summary->paths[summary->order[place + 1]].parent != path;
    }
    return comparison->frame.verdict < VERDICT_SAME && leaves >= LEAST_MOVING_TOGETHER ? frame.fraction : (double)NAN;
}

static int compare_rows(const void *left, const void *right) {
    const struct row *a = left, *b = right;
    const enum verdict a_group = a->verdict == VERDICT_FASTER ? VERDICT_SLOWER : a->verdict;
    const enum verdict b_group = b->verdict == VERDICT_FASTER ? VERDICT_SLOWER : b->verdict;
    if (a_group != b_group)
        return GPULAP_COMPARE(a_group, b_group);
    return a->rank_ns != b->rank_ns ? GPULAP_COMPARE(b->rank_ns, a->rank_ns) : GPULAP_COMPARE(a->path, b->path);
}

static bool ran_in(const struct run *run, uint64_t key) {
    return observe(run, key).stretches != NULL;
}

static void add_row(struct comparison *comparison, const struct run *run, uint32_t path) {
    const uint64_t key = run->keys[path];
    struct row row = {.verdict = VERDICT_UNKNOWN, .change = {NAN, NAN, NAN, NAN, NAN}};
    if (ran_in(comparison->old, key) || ran_in(comparison->new, key))
        row = compare_path(comparison, key);
    row.run = run;
    row.path = path;
    comparison->regressions += row.verdict == VERDICT_REGRESSION;
    *APPEND(&comparison->rows) = row;
}

void compare_runs(struct comparison *comparison) {
    const struct run *old = comparison->old, *new = comparison->new;
    comparison->frame = compare_path(comparison, WHOLE_FRAME);
    comparison->regressions = comparison->frame.verdict == VERDICT_REGRESSION;
    for (uint32_t path = 0; path < new->summary->path_count; path++)
        add_row(comparison, new, path);
    rank_causes_first(comparison->rows.items, new->summary);
    comparison->common_change = find_common_change(comparison);
    for (uint32_t path = 0; path < old->summary->path_count; path++)
        if (!gpulap_map_find(&new->indices, old->keys[path]))
            add_row(comparison, old, path);
    gpulap_sort(comparison->rows.items, comparison->rows.count, sizeof(struct row), compare_rows);
}
