/* How much a path's time per frame changed between two runs, and how sure that is.
 *
 * The change is that of the mean, so it is the same whichever frames the time was lost in. It has three parts, each
 * with a noise of its own: the level, the spikes, and how often the path runs. */
#include "analysis/comparison/change.h"

#include "analysis/comparison/spikes.h"

#include <math.h>

#define CHANCE_DEVIATIONS 2.6 /* within which a path is taken to run as often as it did */
#define MOSTLY 0.85

/* A ratio of new to old, and half the width of its interval on the log scale. */
struct estimate {
    double factor, margin;
};

/* The variance of the number of frames that run a path: none if they are evenly spaced, and at most that of chance. */
static double variance_of_runs(const struct track *track, struct part part, double runs, double frames) {
    double count = 0, sum = 0, squares = 0;
    for (size_t i = find_sample(track, part.from) + 1, end = find_sample(track, part.to); i < end; i++) {
        const double gap = track->samples[i].place - track->samples[i - 1].place;
        count += track->samples[i].own.runs;
        sum += gap;
        squares += gap * gap / track->samples[i].own.runs;
    }
    const double irregularity = count > 1 && sum > 0 ? squares * count / (sum * sum) - 1 : 1;
    return runs * fmax(fmin(irregularity, 1 - runs / frames), 0);
}

static struct estimate estimate_frequency(const struct track_pair *path, const struct track_pair *frame,
                                          struct part before, struct part after, double deviations) {
    const double old_runs = sum_part(&path->old, before).runs, old_frames = sum_part(&frame->old, before).runs;
    const double new_runs = sum_part(&path->new, after).runs, new_frames = sum_part(&frame->new, after).runs;
    const double factor = new_runs / new_frames / (old_runs / old_frames);
    if (!isfinite(factor) || factor == 1)
        return (struct estimate){1, 0};
    const double error = sqrt(variance_of_runs(&path->old, before, old_runs, old_frames) / (old_runs * old_runs) +
                              variance_of_runs(&path->new, after, new_runs, new_frames) / (new_runs * new_runs));
    /* Whether one more fits in a run is a matter of where it was cut. */
    const double rounding = log1p(1 / old_runs) + log1p(1 / new_runs);
    return fabs(log(factor)) > CHANCE_DEVIATIONS * error + rounding ? (struct estimate){factor, deviations * error}
                                                                    : (struct estimate){1, 0};
}

/* The old run's slowest part bounds what a scene that it lacks may be expected to take. */
static double estimate_unmatched(const struct track *new, const struct alignment *alignment,
                                 const struct batch *batches, size_t count, double old_ns) {
    double slowest_ns = 0;
    for (size_t i = 0; i < count; i++)
        slowest_ns = fmax(slowest_ns, batches[i].old_ns);
    const double share = sum_part(new, alignment->unmatched).runs / new->samples[new->count].before.runs;
    return fmax((level_in(new, alignment->unmatched) - slowest_ns) / old_ns * share, 0);
}

static double lower_bound(struct estimate estimate) {
    return estimate.factor / exp(estimate.margin);
}

/* Irregular spikes that both runs have at the same frames look like noise, and must not blur a change of level. */
static struct estimate add_irregular_spikes(struct estimate level, double old_ns, const struct spike_loads *spikes,
                                            double deviations) {
    const double before_ns = old_ns + spikes->old.irregular_ns;
    const double after_ns = old_ns * level.factor + spikes->new.irregular_ns;
    const double spread = deviations * sqrt(spikes->old.variance + spikes->new.variance);
    /* Chance acts on the difference, so spikes that are surely more keep the interval above zero however tall. */
    struct estimate all = {after_ns / before_ns, hypot(level.margin, spread / sqrt(before_ns * after_ns))};
    if (after_ns - spread > before_ns)
        all.margin = fmin(all.margin, hypot(level.margin, -log1p(-spread / after_ns)));
    if (all.factor > 1 && lower_bound(level) > 1)
        all.margin = fmin(all.margin, log(all.factor) * level.margin / log(level.factor));
    return all;
}

struct change estimate_change(const struct track_pair *path, const struct track_pair *frame,
                              const struct alignment *alignment, const struct confidence *confidence) {
    struct change change = {NAN, NAN, NAN, .frequency = 1, .judged = skip_warm_up(path, alignment)};
    struct batch fine[FINE_BATCHES], coarse[COARSE_BATCHES];
    const size_t fine_count = make_batches(path, alignment, change.judged, FINE_BATCHES, fine);
    const size_t coarse_count = make_batches(path, alignment, change.judged, COARSE_BATCHES, coarse);
    if (!fine_count || !coarse_count)
        return change;

    const struct spike_loads spikes = weigh_spikes(path, alignment, change.judged);
    const struct batch level = mean_of_batches(fine, fine_count);
    const double old_ns = level.old_ns + spikes.old.regular_ns, new_ns = level.new_ns + spikes.new.regular_ns;
    const double deviations = confidence->deviations[COARSE_BATCHES - 1];
    struct estimate time = {new_ns / old_ns, find_level_margin(fine, fine_count, coarse, coarse_count, confidence)};
    if (spikes.are_hitches)
        change.hitches = spikes.new.irregular_count;
    else
        time = add_irregular_spikes(time, old_ns, &spikes, deviations);
    const struct estimate frequency =
        frame ? estimate_frequency(path, frame, old_part(alignment, change.judged), change.judged, deviations)
              : (struct estimate){1, 0};

    const double factor = time.factor * frequency.factor, margin = exp(hypot(time.margin, frequency.margin));
    change.fraction = factor - 1;
    change.low = factor / margin - 1;
    change.high = factor * margin - 1;
    change.frequency = frequency.factor;
    change.is_from_spikes = level.new_ns / level.old_ns - 1 < (time.factor - 1) * MOSTLY;
    change.unmatched = estimate_unmatched(&path->new, alignment, coarse, coarse_count, old_ns);
    return change;
}
