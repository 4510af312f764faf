/* Gives each row of a group its change and its interval. */
#include "analysis/groups/group_comparison.h"

#include <math.h>

#define LEAST_MARGIN 0.0005    /* a smaller change is below what the figures show, and what timestamps resolve */
#define CAPTURES_FOR_SPREAD 5  /* from so many paired ones on, noise is how they differ, and not their batches */
#define RISE_RISK 0.01         /* of stutters and of memory */
#define STUTTER_DEVIATIONS 2.6 /* the same risk, for a count that chance alone moves */

static const struct log_ratio unknown_ratio = {NAN, NAN, 0};

bool is_pair_of_runs(const struct group *group) {
    return group->sides[0].captures == 1 && group->sides[1].captures == 1 &&
           !(is_paired(group) && group->frame.freedom_sum);
}

/* ---- Estimates ---- */

/* The variance of the difference of two means, each scaled. Pooling is right for equal variances and needs only three
 * figures in all. Where each side's own variance gives more, that holds. */
static double variance_of_difference(struct spread old, double old_scale, struct spread new, double new_scale) {
    const double old_variance = variance_of_spread(old) * old_scale * old_scale;
    const double new_variance = variance_of_spread(new) * new_scale * new_scale;
    if (old.count + new.count < 3)
        return NAN;
    const double pooled = (fmax(old_variance, 0) * (old.count - 1) + fmax(new_variance, 0) * (new.count - 1)) /
                          (old.count + new.count - 2);
    return fmax(pooled * (1 / old.count + 1 / new.count), old_variance / old.count + new_variance / new.count);
}

static size_t freedom_of(struct spread old, struct spread new) {
    return (size_t)fmax(old.count + new.count - 2, 0);
}

/* A capture that does not run it counts with no time. */
static struct log_ratio compare_captures(const struct group *group, const struct group_times *times) {
    struct spread sides[SIDE_COUNT];
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        sides[side] = times->sides[side].per_frame;
        sides[side].count = (double)group->sides[side].captures - times->sides[side].unknown_captures;
    }
    const double old_ns = mean_of_spread(sides[0]), new_ns = mean_of_spread(sides[1]);
    if (!(old_ns > 0 && new_ns > 0))
        return unknown_ratio;
    return (struct log_ratio){log(new_ns / old_ns),
                              sqrt(variance_of_difference(sides[0], 1 / old_ns, sides[1], 1 / new_ns)),
                              freedom_of(sides[0], sides[1])};
}

static struct log_ratio estimate_ratio(const struct group *group, const struct group_times *times) {
    const struct spread ratios = times->log_ratios;
    if (!is_paired(group) || ratios.count < (double)group->paired_captures)
        return compare_captures(group, times);
    if (ratios.count < CAPTURES_FOR_SPREAD && !isnan(times->variance_sum))
        return (struct log_ratio){mean_of_spread(ratios), sqrt(times->variance_sum) / ratios.count, times->freedom_sum};
    return (struct log_ratio){mean_of_spread(ratios), sqrt(variance_of_spread(ratios) / ratios.count),
                              (size_t)ratios.count - 1};
}

/* ---- Rows ---- */

static struct figures figures_of_side(const struct group *group, const struct group_times *times, size_t side,
                                      bool is_path) {
    const struct side_times *own = &times->sides[side];
    const double frequency = is_path ? own->frames / (double)group->sides[side].totals.frames : 1;
    return (struct figures){mean_of_times(own), frequency, own->samples, NAN, NAN};
}

static bool is_too_often_untimed(const struct group_times *times, double threshold) {
    const struct side_times *old = &times->sides[0], *new = &times->sides[1];
    const double expected = old->untimed_frames / old->frames * new->frames;
    return could_hide_regression(old->untimed_frames, old->frames, new->untimed_frames - expected, new->frames,
                                 threshold);
}

/* `path` is GPULAP_NO_PATH for the whole frame, which comes first. */
static void compare_group_row(struct run_comparison *comparison, const struct group *group,
                              const struct group_times *times, uint32_t path, const struct confidence *confidence) {
    const bool is_path = path != GPULAP_NO_PATH;
    struct row *row = is_path ? APPEND_TO(comparison->host, &comparison->rows) : &comparison->frame;
    *row = (struct row){.summary = is_path ? &group->summary : NULL,
                        .path = path,
                        .old = figures_of_side(group, times, 0, is_path),
                        .new = figures_of_side(group, times, 1, is_path),
                        .change = {.fraction = NAN, .low = NAN, .high = NAN, .frequency = 1},
                        .is_side_work = is_path && group->paths.items[path].side_work_runs};
    if (row->old.frequency > 0 && row->new.frequency > 0) {
        const struct log_ratio ratio = estimate_ratio(group, times);
        const double margin = margin_of(ratio, confidence) + LEAST_MARGIN;
        const double frequency = row->new.frequency / row->old.frequency;
        row->change.fraction = expm1(ratio.value);
        row->change.low = expm1(ratio.value - margin);
        row->change.high = expm1(ratio.value + margin);
        row->change.frequency = fabs(log(frequency)) > fmax(margin, SIGNIFICANT_SHARE) ? frequency : 1;
        judge_change(row, comparison->threshold);
        conclude_row(comparison, row, is_too_often_untimed(times, comparison->threshold));
    } else {
        conclude_lone_row(row, group->sides[row->old.frequency > 0].has_untracked_scopes);
    }
    comparison->regressions += row->verdict == VERDICT_REGRESSION;
    comparison->unjudged += row->is_unjudged;
}

/* What the new side's captures lack of the old side's length, if one of them was cut short. */
static double count_cut_frames(const struct group *group) {
    const struct side_totals *old = &group->sides[0], *new = &group->sides[1];
    const double expected = (double)old->totals.frames / (double)old->captures * (double)new->captures;
    return new->has_cut_capture && !is_paired(group) ? fmax(expected - (double)new->totals.frames, 0) : 0;
}

static void begin_group_comparison(struct host *host, const struct group *group, struct run_comparison *comparison) {
    const struct side_totals *old = &group->sides[0], *new = &group->sides[1];
    const double cut = count_cut_frames(group);
    comparison->host = host;
    comparison->common_change = NAN;
    comparison->misses_frames =
        could_hide_regression(old->unexplained_frames, (double)(old->totals.frames + old->totals.missing_frames),
                              new->unexplained_frames + cut,
                              (double)(new->totals.frames + new->totals.missing_frames) + cut, comparison->threshold);
}

/* Without a time on both sides there is nothing to judge, and a gate must not pass. */
static void compare_whole(struct run_comparison *comparison, const struct group *group, const struct group_times *times,
                          const struct confidence *confidence) {
    compare_group_row(comparison, group, times, GPULAP_NO_PATH, confidence);
    if (isnan(comparison->frame.change.low) && !isnan(comparison->threshold)) {
        comparison->frame.is_unjudged = true;
        comparison->unjudged = 1;
    }
}

void compare_group_gpu_times(struct host *host, const struct group *group, struct run_comparison *comparison) {
    size_t intervals = 1;
    for (size_t path = 0; path < group->times.count; path++)
        intervals += group->times.items[path].sides[0].samples && group->times.items[path].sides[1].samples;
    const struct confidence confidence = make_confidence(COMPARISON_RISK / (double)intervals);
    begin_group_comparison(host, group, comparison);
    compare_whole(comparison, group, &group->frame, &confidence);
    for (uint32_t path = 0; path < group->summary.path_count; path++)
        compare_group_row(comparison, group, &group->times.items[path], path, &confidence);
    rank_causes_first(comparison, &group->summary);
    comparison->misses_scopes = group->sides[0].has_untracked_scopes || group->sides[1].has_untracked_scopes;
    conclude_comparison(comparison);
}

void compare_group_frame_times(struct host *host, const struct group *group, struct run_comparison *comparison) {
    const struct confidence confidence = make_confidence(COMPARISON_RISK);
    begin_group_comparison(host, group, comparison);
    compare_whole(comparison, group, has_like_frames(group) ? &group->frame_time : &(struct group_times){0},
                  &confidence);
    conclude_comparison(comparison);
}

/* ---- Stutters and memory ---- */

static enum verdict judge_rise(double amount, double margin, double limit) {
    if (!(fabs(amount) > margin))
        return VERDICT_SAME;
    return amount > limit ? VERDICT_REGRESSION : amount > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
}

static double margin_between_captures(struct spread old, struct spread new) {
    const struct confidence confidence = make_confidence(RISE_RISK);
    return margin_of((struct log_ratio){0, sqrt(variance_of_difference(old, 1, new, 1)), freedom_of(old, new)},
                     &confidence);
}

/* Captures that happen to agree show no noise, so chance alone sets a least margin. */
struct rise compare_group_stutters(const struct group *group, double limit) {
    const struct side_totals *old = &group->sides[0], *new = &group->sides[1];
    struct rise rise = {NAN, NAN, NAN, limit, VERDICT_UNKNOWN, RISE_ONLY_SUBMITS};
    if (old->compute_jobs || new->compute_jobs)
        return rise;
    rise.doubt = RISE_NOT_RECORDED;
    if (old->stutter_rates.count == 0 || new->stutter_rates.count == 0)
        return rise;
    const double old_frames = (double)old->totals.frame_times.count, new_frames = (double)new->totals.frame_times.count;
    const double old_count = (double)old->totals.stutters, new_count = (double)new->totals.stutters;
    const double length = new_frames / new->stutter_rates.count;
    const double by_chance = STUTTER_DEVIATIONS * sqrt((old_count + new_count) / (old_frames * new_frames));
    const double margin = fmax(margin_between_captures(old->stutter_rates, new->stutter_rates), by_chance) * length;
    rise.old = old_count / old->stutter_rates.count;
    rise.new = new_count / new->stutter_rates.count;
    rise.amount = (new_count / new_frames - old_count / old_frames) * length;
    rise.verdict = judge_rise(rise.amount, margin, limit);
    rise.doubt = RISE_CERTAIN;
    /* Each frame that is missing may have been a stutter. */
    const double unseen = (new->unexplained_frames + count_cut_frames(group)) / new->stutter_rates.count;
    if (rise.verdict != VERDICT_REGRESSION && judge_rise(rise.amount + unseen, margin, limit) == VERDICT_REGRESSION)
        return unknown_rise(rise, RISE_MISSING_FRAMES);
    return rise;
}

struct rise compare_group_peaks(const struct group *group, double limit_bytes) {
    const struct side_totals *old = &group->sides[0], *new = &group->sides[1];
    if (group->paired_captures)
        return (struct rise){NAN, NAN, NAN, limit_bytes, VERDICT_UNKNOWN, RISE_ONE_CAPTURE};
    struct rise rise = {.old = mean_of_spread(old->peak_bytes), .new = mean_of_spread(new->peak_bytes)};
    rise.amount = rise.new - rise.old;
    rise.limit = limit_bytes;
    if (isnan(rise.amount))
        return unknown_rise(rise, RISE_NOT_RECORDED);
    rise.verdict =
        judge_rise(rise.amount, fmax(margin_between_captures(old->peak_bytes, new->peak_bytes), 0), limit_bytes);
    if (rise.verdict == VERDICT_SAME && rise.amount > limit_bytes)
        return unknown_rise(rise, RISE_AMONG_RERUNS);
    /* A peak that may be too low cannot show that the other is higher. */
    const struct side_totals *lower = rise.verdict == VERDICT_REGRESSION ? old : new;
    if (!isnan(limit_bytes) && (lower->has_cut_capture || lower->may_lack_peak))
        return unknown_rise(rise, lower->has_cut_capture ? RISE_CUT_SHORT : RISE_LOST_EVENTS);
    return rise;
}
