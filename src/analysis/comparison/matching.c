/* Which frames of the old run show the same moment of the scene as which of the new. */
#include "analysis/comparison/matching.h"

#include <math.h>

#define CLEARLY_CLOSER 0.85 /* a matching that leaves frames over must cut the mismatch to this share to come first */
#define RULED_OUT 2.5       /* noise alone does not make one mismatch this many times another */
#define LEAST_MISMATCH 1e-4 /* that of one step of about 5% in one pass */
#define SAME_SCENE 0.15     /* the log ratio within which a pass is taken to go on as it was */

#define OLD_WARM_UP_SHARE 0.25 /* of the run, that is left out if only the old run is slow there */
#define LEAST_WARM_UP 0.1      /* the log ratio by which a warm-up differs from the rest of the run */
#define SURELY_SLOW 0.4        /* the log ratio at a tenth of the run that is never taken for a warm-up */

struct part old_part(const struct matching *matching, struct part part) {
    return (struct part){matching->scale * part.from + matching->offset, matching->scale * part.to + matching->offset};
}

static double level_after_warm_up(const struct curve *curve) {
    return level_in(curve, (struct part){curve->warm_up_end, curve->warm_up_end * 2});
}

/* Beyond its ends, the old run is taken to go on as it was there, but for its warm-up. */
static double old_level_in(const struct curve *old, const struct matching *matching, struct part part) {
    const double edge = fmax(old->length / COARSE_SEGMENTS, 1);
    part = old_part(matching, part);
    if (part.to <= 0)
        return fmin(level_in(old, (struct part){0, edge}), level_after_warm_up(old));
    return level_in(old, part.from > old->length - 1 ? (struct part){old->length - edge, old->length} : part);
}

/* The log of the new level over the old, or NAN. */
static double log_ratio_in(const struct curve_pair *pair, const struct matching *matching, struct part part) {
    return log(level_in(&pair->new, part) / old_level_in(&pair->old, matching, part));
}

static bool fill_segment(const struct curve_pair *pair, const struct matching *matching, struct part part,
                         struct segment_pair *segment) {
    const struct sums sums = sum_part(&pair->new, part);
    const double old_ns = sums.timed > 0 ? old_level_in(&pair->old, matching, part) : (double)NAN;
    if (!isnan(old_ns))
        *segment = (struct segment_pair){part, old_ns, fmax(sums.level_ns / sums.timed, 1), sums.frames};
    return !isnan(old_ns);
}

/* What the old run lost to its warm-up must not make up for what the new run lost elsewhere. */
static void discount_old_warm_up(const struct curve *old, const struct matching *matching,
                                 struct segment_pair *segments, size_t count) {
    const double end = old->warm_up_end, warm_ns = level_after_warm_up(old);
    for (struct segment_pair *segment = segments;
         segment != segments + count && old_part(matching, segment->part).from < end; segment++)
        segment->old_ns = isnan(warm_ns) ? segment->old_ns : fmin(segment->old_ns, fmax(segment->new_ns, warm_ns));
}

/* A segment grows until it has a sample of each run, since a path may be rare or seldom timed. */
size_t make_segments(const struct curve_pair *pair, const struct matching *matching, struct part part, size_t most,
                     struct segment_pair *segments) {
    size_t count = 0;
    double from = part.from;
    for (size_t step = 1; step <= most; step++) {
        const double to = step == most ? part.to : part.from + (part.to - part.from) * (double)step / (double)most;
        if (fill_segment(pair, matching, (struct part){from, to}, &segments[count])) {
            from = to;
            count++;
        }
    }
    if (count && from < part.to)
        fill_segment(pair, matching, (struct part){segments[count - 1].part.from, part.to}, &segments[count - 1]);
    discount_old_warm_up(&pair->old, matching, segments, count);
    return count;
}

struct segment_pair mean_of_segments(const struct segment_pair *segments, size_t count) {
    struct segment_pair mean = {0};
    for (size_t i = 0; i < count; i++) {
        mean.old_ns += segments[i].old_ns * segments[i].frames;
        mean.new_ns += segments[i].new_ns * segments[i].frames;
        mean.frames += segments[i].frames;
    }
    mean.old_ns /= mean.frames;
    mean.new_ns /= mean.frames;
    return mean;
}

/* ---- Runs of unequal length ---- */

/* A change of scene that comes earlier in one run makes the ratio jump there, and jump back. */
static double measure_mismatch(const struct curve_pair *passes, size_t pass_count, const struct matching *matching) {
    const struct part warm = {fmax(matching->judged.from, passes->new.warm_up_end), matching->judged.to};
    double mismatch = 0;
    for (size_t pass = 0; pass < pass_count; pass++) {
        struct segment_pair segments[COARSE_SEGMENTS];
        const size_t count = make_segments(&passes[pass], matching, warm, COARSE_SEGMENTS, segments);
        for (size_t i = 1; i < count; i++)
            mismatch +=
                pow(log(segments[i].new_ns / segments[i].old_ns * segments[i - 1].old_ns / segments[i - 1].new_ns), 2) /
                (double)count;
    }
    return mismatch;
}

/* Whether no more than one pass changes in the frames that only the new run has. */
static bool scene_goes_on(const struct curve_pair *passes, size_t pass_count, const struct matching *matching) {
    size_t steady = 0;
    for (size_t pass = 0; pass < pass_count; pass++)
        steady += fabs(log_ratio_in(&passes[pass], matching, matching->unmatched)) < SAME_SCENE;
    return steady && steady + 1 >= pass_count;
}

/* A scene that follows the clock is stretched over each run. One that follows the frame number begins together, and
 * one that comes after a load of any length ends together. */
size_t match_runs(const struct curve_pair *passes, size_t pass_count, struct matching matchings[MAX_MATCHINGS]) {
    const double old_length = passes->old.length, length = passes->new.length, extra = fmax(length - old_length, 0);
    struct matching candidates[MAX_MATCHINGS] = {
        {.scale = old_length / length, .judged = {0, length}},
        {.scale = 1, .judged = {0, length - extra}, .unmatched = {length - extra, length}},
        {1, old_length - length, {extra, length}, .unmatched = {fmin(passes->new.warm_up_end, extra), extra}},
    };
    matchings[0] = candidates[0];
    if (length == old_length)
        return 1;
    double mismatches[MAX_MATCHINGS];
    size_t best = 0, count = 1;
    for (size_t i = 0; i < MAX_MATCHINGS; i++) {
        struct matching *candidate = &candidates[i];
        mismatches[i] = measure_mismatch(passes, pass_count, candidate);
        best = mismatches[i] < mismatches[best] * (best ? 1 : CLEARLY_CLOSER) ? i : best;
        const bool is_longer_load = candidate->offset < 0 && extra <= length / 10;
        if (is_longer_load || scene_goes_on(passes, pass_count, candidate))
            *candidate = (struct matching){candidate->scale, candidate->offset, .judged = {0, length}};
    }
    matchings[0] = candidates[best];
    for (size_t i = 0; i < MAX_MATCHINGS; i++)
        if (i != best && mismatches[i] <= mismatches[best] * RULED_OUT + LEAST_MISMATCH)
            matchings[count++] = candidates[i];
    return count;
}

/* ---- Warm-ups ---- */

/* As log_ratio_in, without what the old run lost to its own warm-up. */
static double log_ratio_at_start(const struct curve_pair *pair, const struct matching *matching, double end) {
    struct segment_pair segments[COARSE_SEGMENTS / 2];
    const struct part start = {matching->judged.from, end};
    const struct segment_pair mean =
        mean_of_segments(segments, make_segments(pair, matching, start, COARSE_SEGMENTS / 2, segments));
    return log(mean.new_ns / mean.old_ns);
}

struct part skip_warm_up(const struct curve_pair *pair, const struct matching *matching) {
    const struct part judged = matching->judged;
    const struct part after_old_warm_up = {floor(judged.to * OLD_WARM_UP_SHARE), judged.to};
    if (pair->old.warm_up_end > 0 && log_ratio_at_start(pair, matching, after_old_warm_up.from) <
                                         fmin(log_ratio_in(pair, matching, after_old_warm_up), 0) - LEAST_WARM_UP)
        return after_old_warm_up;

    const double end = pair->new.warm_up_end;
    const struct part at_tenth = {end, fmax(floor(pair->new.length / 10), end + 1)};
    const double later = log_ratio_in(pair, matching, (struct part){at_tenth.to, judged.to});
    const double first_rise = log_ratio_at_start(pair, matching, end) - later;
    double last_rise = log_ratio_in(pair, matching, at_tenth) - later;
    if (matching->offset < 0 && old_part(matching, at_tenth).from < end / 2) /* the old run may still warm up there */
        last_rise = fmax(last_rise, log(level_in(&pair->new, at_tenth) / level_after_warm_up(&pair->old)) - later);
    const bool is_over = last_rise <= fmin(first_rise / 2, SURELY_SLOW);
    return first_rise > LEAST_WARM_UP && is_over ? (struct part){end, judged.to} : judged;
}
