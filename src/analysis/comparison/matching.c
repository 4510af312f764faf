/* Which frames of the old run show the same moment of the scene as which of the new. */
#include "analysis/comparison/matching.h"

#include <math.h>

#define CLEARLY_CLOSER 0.85 /* a matching that leaves frames over must cut the mismatch to this share */
#define SAME_SCENE 0.15     /* the log ratio within which a pass is taken to go on as it was */

#define LEAST_WARM_UP 0.1       /* the log ratio by which a warm-up differs from the rest of the run */
#define SURELY_SLOW 0.4         /* the log ratio at a tenth of the run that is never taken for a warm-up */
#define PATH_WARM_UP_SHARE 0.08 /* of the run. What is still slow between this and a tenth is no warm-up. */
#define SHARED_WARM_UP_SHARE 0.25
#define SHARED_WARM_UP_SPREAD 3 /* how much more it may slow one pass than another */

struct part old_part(const struct matching *matching, struct part part) {
    return (struct part){matching->scale * part.from + matching->offset, matching->scale * part.to + matching->offset};
}

static double level_after_warm_up(const struct curve *curve) {
    return level_in(curve, (struct part){curve->length * PATH_WARM_UP_SHARE, curve->length * PATH_WARM_UP_SHARE * 2});
}

/* Beyond its ends, the old run is taken to go on as it was there, but for its warm-up. */
static double old_level_in(const struct curve *old, const struct matching *matching, struct part part) {
    const double edge = fmax(old->length / COARSE_SEGMENTS, 1);
    part = old_part(matching, part);
    if (part.to <= 0)
        return fmin(level_in(old, (struct part){0, edge}), level_after_warm_up(old));
    return level_in(old, part.from > old->length - 1 ? (struct part){old->length - edge, old->length} : part);
}

double log_ratio_in(const struct curve_pair *pair, const struct matching *matching, struct part part) {
    return log(level_in(&pair->new, part) / old_level_in(&pair->old, matching, part));
}

static bool fill_segment(const struct curve_pair *pair, const struct matching *matching, struct part part,
                         struct segment *segment) {
    const struct sums sums = sum_part(&pair->new, part);
    const double old_ns = sums.timed > 0 ? old_level_in(&pair->old, matching, part) : (double)NAN;
    if (!isnan(old_ns))
        *segment = (struct segment){part, old_ns, fmax(sums.level_ns / sums.timed, 1), sums.runs};
    return !isnan(old_ns);
}

/* What the old run lost to its warm-up must not make up for what the new run lost elsewhere. */
static void discount_old_warm_up(const struct curve *old, const struct matching *matching, struct segment *segments,
                                 size_t count) {
    const double end = old->length * PATH_WARM_UP_SHARE, warm_ns = level_after_warm_up(old);
    for (struct segment *segment = segments;
         segment != segments + count && old_part(matching, segment->part).from < end; segment++)
        segment->old_ns = isnan(warm_ns) ? segment->old_ns : fmin(segment->old_ns, fmax(segment->new_ns, warm_ns));
}

/* A segment grows until it has a sample of each run, since a path may be rare or seldom timed. */
size_t make_segments(const struct curve_pair *pair, const struct matching *matching, struct part part, size_t most,
                     struct segment *segments) {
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

struct segment mean_of_segments(const struct segment *segments, size_t count) {
    struct segment mean = {0};
    for (size_t i = 0; i < count; i++) {
        mean.old_ns += segments[i].old_ns * segments[i].runs;
        mean.new_ns += segments[i].new_ns * segments[i].runs;
        mean.runs += segments[i].runs;
    }
    mean.old_ns /= mean.runs;
    mean.new_ns /= mean.runs;
    return mean;
}

/* ---- Runs of unequal length ---- */

/* A change of scene that comes earlier in one run makes the ratio jump there, and jump back. */
static double measure_mismatch(const struct curve_pair *passes, size_t pass_count, const struct matching *matching) {
    double mismatch = 0;
    for (size_t pass = 0; pass < pass_count; pass++) {
        struct segment segments[COARSE_SEGMENTS];
        const size_t count = make_segments(&passes[pass], matching, matching->judged, COARSE_SEGMENTS, segments);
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
static struct matching match_scenes(const struct curve_pair *frame, const struct curve_pair *passes,
                                    size_t pass_count) {
    const double old_length = frame->old.length, length = frame->new.length, extra = fmax(length - old_length, 0);
    const struct matching candidates[] = {
        {.scale = old_length / length, .judged = {0, length}},
        {.scale = 1, .judged = {0, length - extra}, .unmatched = {length - extra, length}},
        {.scale = 1, .offset = old_length - length, .judged = {extra, length}, .unmatched = {0, extra}},
    };
    struct matching best = candidates[0];
    double least = INFINITY;
    for (size_t i = 0; i < 3 && length != old_length; i++) {
        const double mismatch =
            measure_mismatch(pass_count ? passes : frame, pass_count ? pass_count : 1, &candidates[i]);
        if (mismatch < least) {
            best = candidates[i];
            least = i ? mismatch : mismatch * CLEARLY_CLOSER;
        }
    }
    const bool is_longer_load =
        best.offset < 0 && extra <= length / 10; /* whose warm-up would pass for another scene */
    if (is_longer_load || scene_goes_on(passes, pass_count, &best)) {
        best.judged = (struct part){0, length};
        best.unmatched = (struct part){0};
    }
    return best;
}

/* ---- Warm-ups ---- */

/* How much more the runs differ in the judged part before a place than after it. */
static double log_step_at(const struct curve_pair *pair, const struct matching *matching, double place) {
    return log_ratio_in(pair, matching, (struct part){matching->judged.from, place}) -
           log_ratio_in(pair, matching, (struct part){place, matching->judged.to});
}

/* The place at which the ratio of the runs most clearly steps. */
static double find_step(const struct curve_pair *pair, const struct matching *matching) {
    double found = matching->judged.to, most = 0;
    for (size_t i = 1; i < FINE_SEGMENTS; i++) {
        const double share = (double)i / FINE_SEGMENTS;
        const double place = matching->judged.from + share * (matching->judged.to - matching->judged.from);
        const double clarity = fabs(log_step_at(pair, matching, place)) * sqrt(share * (1 - share));
        found = clarity > most ? place : found;
        most = fmax(most, clarity);
    }
    return found;
}

/* A GPU that starts at a low clock slows every pass, and for longer in one run than in another. Each pass must
 * be slow to the end, or a short warm-up would take a longer regression with it. */
static double find_shared_warm_up_end(const struct curve_pair *frame, const struct curve_pair *passes,
                                      size_t pass_count, const struct matching *matching) {
    const struct part judged = matching->judged;
    const double end = find_step(frame, matching), step = log_step_at(frame, matching, end);
    const struct part last_third = {floor((judged.from + 2 * end) / 3), end};
    double least = INFINITY, most = 0;
    for (size_t pass = 0; pass < pass_count; pass++) {
        const double share_of_step = (log_ratio_in(&passes[pass], matching, last_third) -
                                      log_ratio_in(&passes[pass], matching, (struct part){end, judged.to})) /
                                     step;
        least = fmin(least, share_of_step);
        most = fmax(most, share_of_step);
    }
    const bool is_warm_up = pass_count > 1 && fabs(step) > LEAST_WARM_UP && least * SHARED_WARM_UP_SPREAD > most &&
                            end - judged.from <= (judged.to - judged.from) * SHARED_WARM_UP_SHARE;
    return is_warm_up ? end : judged.from;
}

struct matching match_runs(const struct curve_pair *frame, const struct curve_pair *passes, size_t pass_count) {
    struct matching matching = match_scenes(frame, passes, pass_count);
    matching.warm_up =
        (struct part){matching.judged.from, find_shared_warm_up_end(frame, passes, pass_count, &matching)};
    matching.judged.from = matching.warm_up.to;
    return matching;
}

struct part skip_warm_up(const struct curve_pair *pair, const struct matching *matching) {
    const struct part judged = matching->judged;
    const double start = matching->warm_up.from, length = judged.to - start;
    const double end = start + floor(length * PATH_WARM_UP_SHARE), tenth = fmax(start + floor(length / 10), end + 1);
    const double later = log_ratio_in(pair, matching, (struct part){tenth, judged.to});
    struct segment segments[COARSE_SEGMENTS / 2];
    const size_t count = make_segments(pair, matching, (struct part){judged.from, end}, COARSE_SEGMENTS / 2, segments);
    const double at_first =
        log(mean_of_segments(segments, count).new_ns / mean_of_segments(segments, count).old_ns) - later;
    double at_tenth = log_ratio_in(pair, matching, (struct part){end, tenth}) - later;
    if (old_part(matching, (struct part){end, tenth}).from < end / 2 &&
        matching->offset < 0) /* the old run may still be warming up there */
        at_tenth = fmax(at_tenth,
                        log(level_in(&pair->new, (struct part){end, tenth}) / level_after_warm_up(&pair->old)) - later);
    if (at_tenth > SURELY_SLOW && judged.from < end) /* then it is judged even in the warm-up of all passes */
        return (struct part){start, judged.to};
    const bool goes_on = at_tenth > fmin(at_first / 2, SURELY_SLOW) || isnan(at_tenth);
    return at_first > LEAST_WARM_UP && !goes_on ? (struct part){end, judged.to} : judged;
}
