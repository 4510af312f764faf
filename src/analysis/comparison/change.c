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

/* The variance of the number of frames that run a path: none if they are evenly spaced, and at most that of chance. */
static double variance_of_runs(const struct curve *curve, struct part part, double runs, double frames) {
    double count = 0, sum = 0, squares = 0;
    for (size_t i = find_sample(curve, part.from) + 1, end = find_sample(curve, part.to); i < end; i++) {
        const double gap = curve->samples[i].place - curve->samples[i - 1].place;
        count += curve->samples[i].own.runs;
        sum += gap;
        squares += gap * gap / curve->samples[i].own.runs;
    }
    const double irregularity = count > 1 && sum > 0 ? squares * count / (sum * sum) - 1 : 1;
    return runs * fmax(fmin(irregularity, 1 - runs / frames), 0);
}

static struct ratio estimate_frequency(const struct curve_pair *path, const struct curve_pair *frame,
                                       struct part before, struct part after, double deviations) {
    const double old_runs = sum_part(&path->old, before).runs, old_frames = sum_part(&frame->old, before).runs;
    const double new_runs = sum_part(&path->new, after).runs, new_frames = sum_part(&frame->new, after).runs;
    const double factor = new_runs / new_frames / (old_runs / old_frames);
    if (!isfinite(factor) || factor == 1)
        return (struct ratio){1, 0};
    const double error = sqrt(variance_of_runs(&path->old, before, old_runs, old_frames) / (old_runs * old_runs) +
                              variance_of_runs(&path->new, after, new_runs, new_frames) / (new_runs * new_runs));
    /* Whether one more fits in a run is a matter of where it was cut. */
    const double rounding = log1p(1 / old_runs) + log1p(1 / new_runs);
    return fabs(log(factor)) > CHANCE_DEVIATIONS * error + rounding ? (struct ratio){factor, deviations * error}
                                                                    : (struct ratio){1, 0};
}

/* The old run's slowest part bounds what a scene that it lacks may be expected to take. */
static double estimate_unmatched(const struct curve *new, const struct matching *matching,
                                 const struct segment *segments, size_t count, double old_ns) {
    double slowest_ns = 0;
    for (size_t i = 0; i < count; i++)
        slowest_ns = fmax(slowest_ns, segments[i].old_ns);
    const double share = sum_part(new, matching->unmatched).runs / new->samples[new->count].before.runs;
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
    if (all.factor > 1 && lower_bound(level) > 1)
        all.margin = fmin(all.margin, log(all.factor) * level.margin / log(level.factor));
    return all;
}

struct change estimate_change(const struct curve_pair *path, const struct curve_pair *frame,
                              const struct matching *matching, const struct confidence *confidence) {
    struct change change = {NAN, NAN, NAN, .frequency = 1, .judged = skip_warm_up(path, matching)};
    struct segment fine[FINE_SEGMENTS], coarse[COARSE_SEGMENTS];
    const size_t fine_count = make_segments(path, matching, change.judged, FINE_SEGMENTS, fine);
    const size_t coarse_count = make_segments(path, matching, change.judged, COARSE_SEGMENTS, coarse);
    if (!fine_count || !coarse_count)
        return change;

    const struct spike_loads spikes = weigh_spikes(path, matching, change.judged);
    const struct segment level = mean_of_segments(fine, fine_count);
    const double old_ns = level.old_ns + spikes.old.regular_ns, new_ns = level.new_ns + spikes.new.regular_ns;
    const double deviations = confidence->deviations[COARSE_SEGMENTS - 1];
    struct ratio time = {new_ns / old_ns, find_level_margin(fine, fine_count, coarse, coarse_count, confidence)};
    if (spikes.are_hitches)
        change.hitches = spikes.new.irregular_count;
    else
        time = add_irregular_spikes(time, old_ns, &spikes, deviations);
    const struct ratio frequency =
        frame ? estimate_frequency(path, frame, old_part(matching, change.judged), change.judged, deviations)
              : (struct ratio){1, 0};

    const double factor = time.factor * frequency.factor, margin = exp(hypot(time.margin, frequency.margin));
    change.fraction = factor - 1;
    change.low = factor / margin - 1;
    change.high = factor * margin - 1;
    change.frequency = frequency.factor;
    change.is_from_spikes = level.new_ns / level.old_ns - 1 < (time.factor - 1) * LEVEL_SHARE;
    change.unmatched = estimate_unmatched(&path->new, matching, coarse, coarse_count, old_ns);
    return change;
}
