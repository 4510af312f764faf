/* Two captures, compared path by path. */
#include "analysis/comparison/comparison.h"

#include "analysis/common/unknown.h"
#include "base/sort.h"

#include <math.h>

/* What runs of one build are taken to differ by, since no single run can show it: clocks, and where memory lands. */
#define RUN_NOISE 0.02
/* A short scope is allowed this much time instead, but never more than this share of the frame. */
#define RUN_NOISE_NS 1000.0
#define RUN_NOISE_FRAME_SHARE 0.001

#define MAJOR_PASS_SHARE 0.05 /* of the frame */
#define MAX_MAJOR_PASSES 20
#define REFERENCE_SHARE 0.67    /* of the GPU time, that the frames with a reference path hold */
#define EXPLAINED_SHARE 0.75    /* a child with this share of its parent's change is listed before it */
#define LEAST_MOVING_TOGETHER 3 /* scopes that must change alike to suggest a change of clocks */

#define HIDDEN_SLOWDOWN 9 /* a missing frame is taken to be up to ten times as slow as the rest */
#define MISSING_HITCHES 2 /* this many missing frames are let pass, as hitches would be */

/* The old run and another, with their frames lined up. */
struct pairing {
    const struct run_times *old, *new;
    struct curve_pair reference;
    struct matching matchings[MAX_MATCHINGS];
    size_t matching_count;
};

struct comparer {
    struct run_comparison *comparison;
    struct confidence confidence;
    struct pairing *pairings; /* with the new run, and then with each rerun */
};

static struct figures figures_of(const struct run_times *run, uint64_t key) {
    const gpulap_summary *summary = run->summary;
    const double frame_ns = known(summary->frame.mean_ns);
    if (key == WHOLE_FRAME)
        return (struct figures){frame_ns, 1, summary->frame.frame_count, frame_ns, frame_ns};
    const gpulap_path *path = find_run_path(run, key);
    if (!path)
        return (struct figures){NAN, 0, 0, NAN, NAN};
    return (struct figures){known(path->time.mean_ns), (double)path->frames_run / (double)summary->frame_count,
                            times_of(run, key)->samples, known(path->mean_low_ns), known(path->mean_high_ns)};
}

static double frame_ns_of(const struct run_times *run) {
    return known(run->summary->frame.mean_ns);
}

static bool is_side_work(const struct run_times *run, uint64_t key) {
    const gpulap_path *path = find_run_path(run, key);
    return path && path->side_work_runs;
}

static struct curve_pair make_pair(const struct pairing *pairing, uint64_t key) {
    return (struct curve_pair){make_curve(pairing->old, key), make_curve(pairing->new, key)};
}

static void free_pair(struct curve_pair *pair) {
    free_curve(&pair->old);
    free_curve(&pair->new);
}

/* How often a path runs is counted against a path that is in every frame of the game, so that frames with only uploads
 * or a loading screen dilute nothing. That is the most frequent of those whose frames hold most of the old run's time.
 */
static struct curve make_reference(const struct pairing *pairing, const struct run_times *run) {
    const struct run_times *old = pairing->old;
    uint64_t found = WHOLE_FRAME, most_frames = 0;
    for (uint32_t index = 0; index < old->summary->path_count; index++) {
        const gpulap_path *path = find_run_path(run, old->keys[index]);
        if (old->paths.items[index].frames_ns >= old->whole_frame.frames_ns * REFERENCE_SHARE && path &&
            find_run_path(pairing->new, old->keys[index]) && !path->side_work_runs && path->frames_run > most_frames) {
            found = old->keys[index];
            most_frames = path->frames_run;
        }
    }
    return make_curve(run, found);
}

/* The runs are lined up by their major passes: the innermost paths with a good share of the frame. */
static struct pairing pair_runs(const struct run_times *old, const struct run_times *new) {
    struct pairing pairing = {.old = old, .new = new};
    struct curve_pair passes[MAX_MAJOR_PASSES];
    size_t count = 0;
    bool *holds_pass = gpulap_allocate_zeroed(old->host, old->summary->path_count * sizeof *holds_pass);
    for (uint32_t place = old->summary->order_count; place-- > 0 && count < MAX_MAJOR_PASSES;) {
        const uint32_t path = old->summary->order[place], parent = old->summary->paths[path].parent;
        const uint64_t key = old->keys[path];
        if (!holds_pass[path] && find_run_path(new, key) && !is_side_work(old, key) &&
            time_per_frame(figures_of(old, key)) >= frame_ns_of(old) * MAJOR_PASS_SHARE) {
            passes[count++] = make_pair(&pairing, key);
            holds_pass[path] = true;
        }
        if (parent != GPULAP_NO_PATH)
            holds_pass[parent] |= holds_pass[path];
    }
    gpulap_free(old->host, holds_pass);
    if (!count)
        passes[count++] = make_pair(&pairing, WHOLE_FRAME);
    pairing.matching_count = match_runs(passes, count, pairing.matchings);
    pairing.reference = (struct curve_pair){make_reference(&pairing, old), make_reference(&pairing, new)};
    while (count)
        free_pair(&passes[--count]);
    return pairing;
}

/* ---- One row ---- */

/* Frames with other work than the game's move the mean of the whole frame one way, and its time for each frame of the
 * game another. The change is what both show, and a rise in only the second is left in doubt. */
static void keep_common_part(struct change *change) {
    const double for_each = 1 + change->fraction, mean = for_each / change->frequency;
    const double scale = fmin(fmax(1, fmin(mean, for_each)), fmax(mean, for_each)) / for_each;
    change->unmatched = fmax(change->unmatched, change->fraction);
    change->fraction = for_each * scale - 1;
    change->low = (1 + change->low) * scale - 1;
    change->high = (1 + change->high) * scale - 1;
    change->frequency = 1;
}

/* Side work comes as it is needed, so more of it counts only once it costs the frame as much as the threshold. */
static struct change change_of(const struct comparer *comparer, const struct pairing *pairing,
                               const struct matching *matching, const struct curve_pair *pair, const struct row *row) {
    const double allowed_ns = threshold_or_usual(comparer->comparison) * frame_ns_of(pairing->old);
    const double least_frequency = row->is_side_work ? 1 + allowed_ns / time_per_frame(row->old) : 0;
    struct change change = estimate_change(pair, &pairing->reference, least_frequency, matching, &comparer->confidence);
    if (!row->summary && change.frequency != 1)
        keep_common_part(&change);
    return change;
}

static double find_run_noise(const struct comparer *comparer, const struct row *row, uint64_t key) {
    const struct run_comparison *comparison = comparer->comparison;
    /* A tight threshold says that the machine is steady. */
    double noise = fmin(RUN_NOISE, comparison->threshold / 2);
    noise = fmax(noise,
                 fmin(RUN_NOISE_NS, frame_ns_of(comparison->old) * RUN_NOISE_FRAME_SHARE) / fmax(row->old.mean_ns, 1));
    for (const struct pairing *rerun = comparer->pairings + 1; rerun <= comparer->pairings + comparison->rerun_count;
         rerun++) {
        if (key != WHOLE_FRAME && !find_run_path(rerun->new, key))
            continue;
        struct curve_pair pair = make_pair(rerun, key);
        const double factor = 1 + change_of(comparer, rerun, rerun->matchings, &pair, row).fraction;
        free_pair(&pair);
        /* A few reruns seldom show the whole spread. */
        noise = fmax(noise, 2 * (fmax(factor, 1 / factor) - 1));
    }
    return noise;
}

void judge_change(struct row *row, double threshold) {
    const struct change *change = &row->change;
    row->doubt = DOUBT_NONE;
    if (change->low > 0 && change->fraction > threshold) {
        row->verdict = VERDICT_REGRESSION;
        return;
    }
    if (isnan(change->low))
        row->doubt = DOUBT_FEW_SAMPLES;
    else if (change->fraction > threshold)
        row->doubt = DOUBT_NOISE;
    else if (change->unmatched > threshold)
        row->doubt = DOUBT_UNMATCHED;
    row->verdict = change->low > 0 ? VERDICT_SLOWER : change->high < 0 ? VERDICT_FASTER : VERDICT_SAME;
}

/* Gives a row its change and verdict, for one way to line up the runs. */
static void give_verdict(const struct comparer *comparer, const struct matching *matching,
                         const struct curve_pair *pair, double run_noise, struct row *row) {
    struct change *change = &row->change;
    *change = change_of(comparer, comparer->pairings, matching, pair, row);
    if (isnan(change->fraction)) /* it was timed only outside the judged frames, if at all */
        change->fraction = row->new.mean_ns / row->old.mean_ns - 1;
    change->low = (1 + change->low) / (1 + run_noise) - 1;
    change->high = (1 + change->high) * (1 + run_noise) - 1;
    judge_change(row, comparer->comparison->threshold);
}

bool could_hide_regression(double old_missing, double old_frames, double new_missing, double new_frames,
                           double threshold) {
    return (new_missing > MISSING_HITCHES && new_missing / new_frames * HIDDEN_SLOWDOWN > threshold) ||
           (old_missing > MISSING_HITCHES && old_missing / old_frames > threshold);
}

/* A few frames that both runs lack, as when the query pools grow, are let pass. */
static bool is_too_often_untimed(const struct run_comparison *comparison, uint64_t key) {
    const double before = (double)times_of(comparison->old, key)->untimed_frames;
    const double after = (double)times_of(comparison->new, key)->untimed_frames;
    return could_hide_regression(before, (double)find_run_path(comparison->old, key)->frames_run, after - before,
                                 (double)find_run_path(comparison->new, key)->frames_run, comparison->threshold);
}

/* Under a budget, a path may seem slower by the luck of its samples. The frame is always measured whole. */
static bool is_luck_of_samples(const struct run_comparison *comparison, const struct row *row) {
    const bool is_estimate = row->old.low_ns < row->old.high_ns || row->new.low_ns < row->new.high_ns;
    const double frame_rise_ns = comparison->frame.change.fraction * comparison->frame.old.mean_ns;
    return row->doubt == DOUBT_NOISE && is_estimate &&
           row->new.low_ns <= row->old.high_ns &&frame_rise_ns < row->change.fraction *time_per_frame(row->old) / 2;
}

/* A rise matters if it costs the frame as much as the threshold would in a major pass. A path without a time matters
 * if it was a significant share of the frame in the other run, or the frame has time that it could account for. */
static bool matters_to_frame(const struct run_comparison *comparison, const struct row *row) {
    const double frame_ns = (row->summary ? &comparison->frame : row)->old.mean_ns, threshold = comparison->threshold;
    if (row->doubt == DOUBT_UNTIMED)
        return time_per_frame(row->old) >= frame_ns * SIGNIFICANT_SHARE;
    const double rise = row->doubt == DOUBT_UNMATCHED ? row->change.unmatched : row->change.fraction;
    if (!isnan(rise))
        return rise > threshold && rise * time_per_frame(row->old) >= frame_ns * MAJOR_PASS_SHARE * threshold;
    const double known_ns = fmax(time_per_frame(row->old), time_per_frame(row->new));
    const bool could_have_time =
        !isnan(known_ns) || (row->summary && row->summary->paths[row->path].calls[GPULAP_STATUS_SAT_OUT]);
    return threshold >= 0 && (known_ns >= frame_ns * SIGNIFICANT_SHARE ||
                              (could_have_time && comparison->frame.change.fraction > SIGNIFICANT_SHARE));
}

void conclude_row(const struct run_comparison *comparison, struct row *row, bool lacks_times) {
    if (row->verdict != VERDICT_REGRESSION && !isnan(row->change.low) && lacks_times)
        row->doubt = DOUBT_UNTIMED;
    row->verdict = row->doubt ? VERDICT_UNKNOWN : row->verdict;
    row->is_unjudged = row->doubt && matters_to_frame(comparison, row) && !is_luck_of_samples(comparison, row);
    row->rank_ns = fmax(0, fabs(row->change.fraction) * time_per_frame(row->old));
}

void conclude_lone_row(struct row *row, bool may_be_untracked) {
    const bool ran_before = row->old.frequency > 0, ran_after = row->new.frequency > 0;
    const bool is_absent = (ran_before || ran_after) && !may_be_untracked;
    row->verdict = !is_absent ? VERDICT_UNKNOWN : ran_after ? VERDICT_ADDED : VERDICT_REMOVED;
    row->rank_ns = fmax(0, fmax(time_per_frame(row->old), time_per_frame(row->new)));
}

static void judge_row(const struct comparer *comparer, struct row *row, uint64_t key) {
    const struct run_comparison *comparison = comparer->comparison;
    const struct pairing *pairing = comparer->pairings;
    const struct matching *matching = pairing->matchings;
    const struct change *change = &row->change;
    const double run_noise = find_run_noise(comparer, row, key);
    struct curve_pair pair = make_pair(pairing, key);
    give_verdict(comparer, matching, &pair, run_noise, row);
    for (size_t i = 1; i < pairing->matching_count && !row->doubt; i++) {
        struct row other = *row;
        give_verdict(comparer, &pairing->matchings[i], &pair, run_noise, &other);
        if (row->verdict == VERDICT_REGRESSION ? other.change.fraction <= comparison->threshold
                                               : other.verdict == VERDICT_REGRESSION) {
            row->change = other.verdict == VERDICT_REGRESSION ? other.change : row->change;
            row->doubt = DOUBT_MATCHING;
        }
    }
    conclude_row(comparison, row, row->summary && is_too_often_untimed(comparison, key));

    const bool is_significant = row->rank_ns >= frame_ns_of(comparison->old) * MAJOR_PASS_SHARE * USUAL_THRESHOLD;
    if (row->doubt == DOUBT_UNMATCHED)
        row->frames = frames_of_part(&pair.new, matching->unmatched);
    else if (row->verdict <= VERDICT_SLOWER || (row->is_unjudged && row->doubt != DOUBT_UNTIMED))
        row->frames = find_slow_frames(&pair, matching, change, is_significant);
    free_pair(&pair);
}

static struct row compare_path(const struct comparer *comparer, const struct run_times *run, uint32_t path) {
    struct run_comparison *comparison = comparer->comparison;
    const struct run_times *old = comparison->old, *new = comparison->new;
    const uint64_t key = run ? run->keys[path] : WHOLE_FRAME;
    struct row row = {
        .summary = run ? run->summary : NULL,
        .path = path,
        .old = figures_of(old, key),
        .new = figures_of(new, key),
        .change = {.fraction = NAN, .low = NAN, .high = NAN, .frequency = 1},
        .is_side_work = is_side_work(old, key) || is_side_work(new, key),
    };
    if (row.old.frequency > 0 && row.new.frequency > 0)
        judge_row(comparer, &row, key);
    else
        conclude_lone_row(&row, (row.old.frequency > 0 ? new : old)->summary->untracked_scopes);
    comparison->regressions += row.verdict == VERDICT_REGRESSION;
    comparison->unjudged += row.is_unjudged;
    return row;
}

/* ---- All rows ---- */

void rank_causes_first(struct run_comparison *comparison, const gpulap_summary *summary) {
    struct host *host = comparison->host;
    struct row *rows = comparison->rows.items;
    double *sizes_ns = gpulap_allocate_zeroed(host, summary->path_count * sizeof *sizes_ns);
    for (uint32_t path = 0; path < summary->path_count; path++)
        sizes_ns[path] = copysign(rows[path].rank_ns, rows[path].change.fraction);
    for (uint32_t place = summary->order_count; place-- > 0;) {
        const uint32_t path = summary->order[place], parent = summary->paths[path].parent;
        if (parent == GPULAP_NO_PATH || rows[parent].verdict != rows[path].verdict ||
            (rows[path].verdict >= VERDICT_SAME && !rows[path].is_unjudged))
            continue;
        const bool would_pass_without =
            rows[path].verdict == VERDICT_REGRESSION &&
            sizes_ns[parent] - sizes_ns[path] <= comparison->threshold * time_per_frame(rows[parent].old);
        if (would_pass_without || sizes_ns[path] / sizes_ns[parent] >= EXPLAINED_SHARE)
            rows[parent].rank_ns = fmin(rows[parent].rank_ns, nextafter(rows[path].rank_ns, 0));
    }
    gpulap_free(host, sizes_ns);
}

/* The change of the frame, if every scope that is a significant share of it changed about as much. */
static double find_common_change(const struct run_comparison *comparison) {
    const struct row *frame = &comparison->frame;
    const gpulap_summary *summary = comparison->new->summary;
    size_t leaves = 0;
    for (uint32_t place = 0; place < summary->order_count; place++) {
        const uint32_t path = summary->order[place];
        const struct row *row = &comparison->rows.items[path];
        if (row->is_side_work || !(time_per_frame(row->old) >= frame->old.mean_ns * SIGNIFICANT_SHARE))
            continue;
        if (!(fabs(row->change.fraction / frame->change.fraction - 1) < 0.5))
            return NAN;
        leaves += place + 1 == summary->order_count || summary->paths[summary->order[place + 1]].parent != path;
    }
    const bool has_moved = frame->verdict < VERDICT_SAME || frame->is_unjudged;
    return has_moved && leaves >= LEAST_MOVING_TOGETHER ? frame->change.fraction : (double)NAN;
}

static int group_of_row(const struct row *row) {
    if (row->verdict == VERDICT_REGRESSION)
        return -1;
    return row->is_unjudged ? 0 : (int)(row->verdict == VERDICT_FASTER ? VERDICT_SLOWER : row->verdict);
}

static int compare_rows(const void *left, const void *right) {
    const struct row *a = left, *b = right;
    if (group_of_row(a) != group_of_row(b))
        return GPULAP_COMPARE(group_of_row(a), group_of_row(b));
    return a->rank_ns != b->rank_ns ? GPULAP_COMPARE(b->rank_ns, a->rank_ns) : GPULAP_COMPARE(a->path, b->path);
}

/* Paths that get no interval, such as names that occur once, can raise no alarm and so take none of the risk. */
static size_t count_intervals(const struct run_times *old, const struct run_times *new) {
    size_t count = 1; /* the whole frame's */
    for (uint32_t path = 0; path < new->summary->path_count; path++)
        count += GPULAP_MIN(figures_of(old, new->keys[path]).samples, figures_of(new, new->keys[path]).samples) >=
                 MIN_SEGMENTS;
    return count;
}

static enum gate_result find_result(const struct run_comparison *comparison) {
    if (comparison->regressions)
        return GATE_REGRESSION;
    const bool has_gaps = comparison->unjudged || comparison->misses_scopes || comparison->misses_frames;
    return has_gaps && !isnan(comparison->threshold) ? GATE_UNJUDGED : GATE_PASS;
}

void conclude_comparison(struct run_comparison *comparison) {
    gpulap_sort(comparison->rows.items, comparison->rows.count, sizeof(struct row), compare_rows);
    comparison->result = find_result(comparison);
}

void leave_uncompared(struct run_comparison *comparison) {
    comparison->host = comparison->old->host;
    comparison->frame = (struct row){.old = figures_of(comparison->old, WHOLE_FRAME),
                                     .new = figures_of(comparison->new, WHOLE_FRAME),
                                     .change = {.fraction = NAN, .low = NAN, .high = NAN, .frequency = 1},
                                     .verdict = VERDICT_UNKNOWN,
                                     .doubt = DOUBT_FEW_SAMPLES,
                                     .is_unjudged = !isnan(comparison->threshold)};
    comparison->unjudged = comparison->frame.is_unjudged;
    comparison->common_change = NAN;
    conclude_comparison(comparison);
}

void compare_runs(struct run_comparison *comparison) {
    const struct run_times *old = comparison->old, *new = comparison->new;
    comparison->host = old->host;
    const struct comparer comparer = {
        comparison, make_confidence(COMPARISON_RISK / (double)count_intervals(old, new)),
        gpulap_allocate_zeroed(old->host, (1 + comparison->rerun_count) * sizeof *comparer.pairings)};
    for (size_t i = 0; i <= comparison->rerun_count; i++)
        comparer.pairings[i] = pair_runs(old, i ? comparison->reruns[i - 1] : new);

    comparison->frame = compare_path(&comparer, NULL, 0);
    const struct curve *frames = &comparer.pairings->reference.new;
    const struct matching *matching = comparer.pairings->matchings;
    comparison->warm_up =
        frames_of_part(frames, (struct part){matching->judged.from, comparison->frame.change.judged.from});
    comparison->unmatched = frames_of_part(frames, matching->unmatched);
    for (uint32_t path = 0; path < new->summary->path_count; path++)
        *APPEND_TO(old->host, &comparison->rows) = compare_path(&comparer, new, path);
    rank_causes_first(comparison, new->summary);
    comparison->common_change = find_common_change(comparison);
    for (uint32_t path = 0; path < old->summary->path_count; path++)
        if (!gpulap_map_find(&new->indices, old->keys[path]))
            *APPEND_TO(old->host, &comparison->rows) = compare_path(&comparer, old, path);

    comparison->misses_scopes = old->summary->untracked_scopes || new->summary->untracked_scopes;
    const double cut = comparison->new_is_cut_short ? fmax(old->length - new->length, 0) : 0;
    comparison->misses_frames =
        could_hide_regression((double)old->missing_frames, old->length, (double)new->missing_frames + cut,
                              new->length + cut, comparison->threshold);
    conclude_comparison(comparison);
    for (size_t i = 0; i <= comparison->rerun_count; i++)
        free_pair(&comparer.pairings[i].reference);
    gpulap_free(old->host, comparer.pairings);
}

void free_comparison(struct run_comparison *comparison) {
    gpulap_array_free(comparison->host, &comparison->rows);
}
