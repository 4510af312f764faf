/* How much a path's time per frame changed between two runs, and how sure that is.
 *
 * The change is that of the mean, so it is the same whichever frames the time was lost in. It has three parts, each
 * with a noise of its own: the level, the spikes, and how often the path runs. */
#include "analysis/comparison/change.h"

#include "analysis/comparison/spikes.h"

#include <math.h>

#define CHANCE_DEVIATIONS 2.6 /* within which a path is taken to run as often as it did */
#define LEVEL_SHARE 0.85      /* if the level explains less of a change than this, spikes have a part in it */

/* A ratio of new to old, and half the width of its interval on the log scale. */
struct ratio {
    double factor, margin;
};

/* The variance of the number of frames that have a path: none if they are evenly spaced, and at most that of chance. */
static double variance_of_frames(const struct curve *curve, struct part part, double frames, double total) {
    double count = 0, sum = 0, squares = 0;
    for (size_t i = find_sample(curve, part.from) + 1, end = find_sample(curve, part.to); i < end; i++) {
        const double gap = curve->samples[i].place - curve->samples[i - 1].place;
        count += curve->samples[i].own.frames;
        sum += gap;
        squares += gap * gap / curve->samples[i].own.frames;
    }
    const double irregularity = count > 1 && sum > 0 ? squares * count / (sum * sum) - 1 : 1;
    return frames * fmax(fmin(irregularity, 1 - frames / total), 0);
}

static struct ratio estimate_frequency(const struct curve_pair *path, const struct curve_pair *reference,
                                       struct part before, struct part after, double deviations) {
    const double old_frames = sum_part(&path->old, before).frames, old_total = sum_part(&reference->old, before).frames;
    const double new_frames = sum_part(&path->new, after).frames, new_total = sum_part(&reference->new, after).frames;
    const double factor = new_frames / new_total / (old_frames / old_total);
    if (!isfinite(factor) || factor == 1)
        return (struct ratio){1, 0};
    const double error =
        sqrt(variance_of_frames(&path->old, before, old_frames, old_total) / (old_frames * old_frames) +
             variance_of_frames(&path->new, after, new_frames, new_total) / (new_frames * new_frames));
    /* Whether one more fits in a run is a matter of where it was cut. */
    const double rounding = log1p(1 / old_frames) + log1p(1 / new_frames);
    return fabs(log(factor)) > CHANCE_DEVIATIONS * error + rounding ? (struct ratio){factor, deviations * error}
                                                                    : (struct ratio){1, 0};
}

/* The old run's slowest part bounds what a scene that it lacks may be expected to take. */
static double estimate_unmatched(const struct curve *new, const struct matching *matching,
                                 const struct segment_pair *segments, size_t count, double old_ns) {
    double slowest_ns = 0;
    for (size_t i = 0; i < count; i++)
        slowest_ns = fmax(slowest_ns, segments[i].old_ns);
    const double share = sum_part(new, matching->unmatched).frames / new->samples[new->count].before.frames;
    return fmax((level_in(new, matching->unmatched) - slowest_ns) / old_ns * share, 0);
}

static double lower_bound(struct ratio ratio) {
    return ratio.factor / exp(ratio.margin);
}

/* Irregular spikes that both runs have at the same frames look like noise, and must not blur a change of level. */
static struct ratio add_irregular_spikes(struct ratio level, double old_ns, const struct spike_loads *spikes,
                                         double deviations) {
    const double before_ns = old_ns + spikes->old.irregular_ns;
    const double after_ns = old_ns * level.factor + spikes->new.irregular_ns;
    const double spread = deviations * sqrt(spikes->old.variance + spikes->new.variance);
    /* Chance acts on the difference, so spikes that are surely more keep the interval above zero however tall. */
    struct ratio all = {after_ns / before_ns, hypot(level.margin, spread / sqrt(before_ns * after_ns))};
    if (after_ns - spread > before_ns)
        all.margin = fmin(all.margin, hypot(level.margin, -log1p(-spread / after_ns)));
    if (lower_bound(level) > 1 && all.factor < level.factor && after_ns + spread > before_ns * level.factor)
        return level; /* spikes that are fewer by chance make up for nothing */
    if (all.factor > 1 && lower_bound(level) > 1)
        all.margin = fmin(all.margin, log(all.factor) * level.margin / log(level.factor));
    return all;
}

struct change estimate_change(const struct curve_pair *path, const struct curve_pair *reference, double least_frequency,
                              const struct matching *matching, const struct confidence *confidence) {
    struct change change = {NAN, NAN, NAN, .frequency = 1, .judged = skip_warm_up(path, matching)};
    struct segment_pair fine[FINE_SEGMENTS], coarse[COARSE_SEGMENTS];
    const size_t fine_count = make_segments(path, matching, change.judged, FINE_SEGMENTS, fine);
    const size_t coarse_count = make_segments(path, matching, change.judged, COARSE_SEGMENTS, coarse);
    if (!fine_count || !coarse_count)
        return change;

    const struct spike_loads spikes = weigh_spikes(path, matching, change.judged);
    const struct segment_pair level = mean_of_segments(fine, fine_count);
    const double old_ns = level.old_ns + spikes.old.regular_ns, new_ns = level.new_ns + spikes.new.regular_ns;
    const double deviations = confidence->deviations[COARSE_SEGMENTS - 1];
    struct ratio time = {new_ns / old_ns, find_level_margin(fine, fine_count, coarse, coarse_count, confidence)};
    if (spikes.are_hitches)
        change.hitches = spikes.new.irregular_count;
    else
        time = add_irregular_spikes(time, old_ns, &spikes, deviations);
    struct ratio frequency =
        estimate_frequency(path, reference, old_part(matching, change.judged), change.judged, deviations);
    if (frequency.factor < least_frequency)
        frequency = (struct ratio){1, 0};

    const double factor = time.factor * frequency.factor, margin = exp(hypot(time.margin, frequency.margin));
    change.fraction = factor - 1;
    change.low = factor / margin - 1;
    change.high = factor * margin - 1;
    change.frequency = frequency.factor;
    change.is_from_spikes = level.new_ns / level.old_ns - 1 < (time.factor - 1) * LEVEL_SHARE;
    change.unmatched = estimate_unmatched(&path->new, matching, coarse, coarse_count, old_ns);
    return change;
}
