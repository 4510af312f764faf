/* Two captures, compared path by path. */
#include "cli/comparison.h"

#include "base/sort.h"

#include <math.h>

/* What runs of one build are taken to differ by, since no single run can show it: clocks, and where memory lands. */
#define RUN_NOISE 0.02
/* Likewise for short scopes, in time, but never more than this share of the frame. */
#define RUN_NOISE_NS 1000.0
#define RUN_NOISE_FRAME_SHARE 0.001

#define USUAL_THRESHOLD 0.05 /* for warnings, where none is given */
#define EXPLAINED_SHARE 0.75 /* of a parent's change, that puts a child before it */
#define LEAST_MOVING_TOGETHER 3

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
        .old_mean_ns = old.stretches ? time_per_frame(old) : (double)NAN,
        .new_mean_ns = new.stretches ? time_per_frame(new) : (double)NAN,
        .old_samples = old.stretches ? count_samples(old) : 0,
        .new_samples = new.stretches ? count_samples(new) : 0,
    };
    if (!old.stretches || !new.stretches) {
        /* A run with too many paths may have had this one among those that it could not keep. */
        const struct run *without = old.stretches ? comparison->new : comparison->old;
        const bool is_absent = (old.stretches || new.stretches) && !without->summary->untracked_scopes;
        row.verdict = !is_absent ? VERDICT_UNKNOWN : new.stretches ? VERDICT_ADDED : VERDICT_REMOVED;
        row.change = (struct change){row.old_mean_ns, row.new_mean_ns, NAN, NAN, NAN};
        row.rank_ns = fmax(0, fmax(row.old_mean_ns, row.new_mean_ns));
        return row;
    }
    row.change = estimate_change(old, new, comparison->risk, find_run_noise(comparison, key));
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

/* Paths that get no interval, such as names that occur once, can raise no alarm and so take none of the risk. */
static size_t count_intervals(const struct run *old, const struct run *new) {
    size_t count = 1; /* the whole frame's */
    for (uint32_t path = 0; path < new->summary->path_count; path++)
        count += can_be_judged(observe(old, new->keys[path])) && can_be_judged(observe(new, new->keys[path]));
    return count;
}

static void add_row(struct comparison *comparison, const struct run *run, uint32_t path) {
    struct row row = compare_path(comparison, run->keys[path]);
    row.run = run;
    row.path = path;
    comparison->regressions += row.verdict == VERDICT_REGRESSION;
    *APPEND(&comparison->rows) = row;
}

void compare_runs(struct comparison *comparison) {
    const struct run *old = comparison->old, *new = comparison->new;
    comparison->risk = COMPARISON_RISK / (double)count_intervals(old, new);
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

/* How far a row's mean rose, if that would be a regression and its interval says otherwise; else 0. */
static double unexplained_rise_ns(const struct comparison *comparison, const struct row *row) {
    const double rise_ns = row->new_mean_ns - row->old_mean_ns;
    const double threshold = isnan(comparison->threshold) ? USUAL_THRESHOLD : comparison->threshold;
    const bool matters = row->verdict != VERDICT_REGRESSION &&
                         row->new_mean_ns >= comparison->frame.new_mean_ns * REAL_PART_OF_FRAME &&
                         rise_ns > row->old_mean_ns * fmax(threshold, row->change.high);
    return matters ? rise_ns : 0;
}

const struct row *find_partial_slowdown(const struct comparison *comparison, struct frame_range *frames) {
    double most_ns = unexplained_rise_ns(comparison, &comparison->frame);
    for (size_t i = 0; i < comparison->rows.count; i++)
        most_ns = fmax(most_ns, unexplained_rise_ns(comparison, &comparison->rows.items[i]));
    if (most_ns <= 0)
        return NULL;
    /* Of the rows that explain it, the smallest is the nearest to the cause. */
    const struct row *found = NULL;
    for (const struct row *row = comparison->rows.items; row != comparison->rows.items + comparison->rows.count; row++)
        if (unexplained_rise_ns(comparison, row) >= most_ns * EXPLAINED_SHARE &&
            (!found || row->new_mean_ns < found->new_mean_ns))
            found = row;
    const uint64_t key = found ? found->run->keys[found->path] : WHOLE_FRAME;
    const struct stretch_range part = find_slowest_part(observe(comparison->old, key), observe(comparison->new, key));
    *frames = (struct frame_range){comparison->new->ids[part.first].first, comparison->new->ids[part.last].last};
    return found ? found : &comparison->frame;
}
