/* One path's time over one run, split into its level, which is its usual time there, and the spikes above that. */
#ifndef GPULAP_ANALYSIS_CURVE_H
#define GPULAP_ANALYSIS_CURVE_H

#include "analysis/common/allocate.h"

#include <gpulap/frame.h>

struct sums {
    double level_ns;      /* over the frames in which it was timed, without spikes */
    double timed, frames; /* frames in which it was timed, and all that have it */
};

/* One frame, or in a long run a few neighbours. */
struct sample {
    double place;            /* frames since the run began */
    struct sums own, before; /* of this sample, and of all earlier ones */
    double spike_ns;         /* its time over the level, if that stands out */
};

struct curve {
    struct host *host;
    struct sample *samples; /* in order of place, and one more whose `before` has the totals */
    size_t count;
    double length;            /* of the run, in frames */
    gpulap_frame_id first_id; /* of the frame at place 0 */
    double warm_up_end;       /* the place by which a warm-up must be over; 0 if there can be none */
};

/* The places from `from` up to, but not including, `to`. */
struct part {
    double from, to;
};

/* Given each sample's place and own sums, moves the spikes out of the level and fills in the rest. */
void prepare_curve(struct curve *curve);
void free_curve(struct curve *curve);

/* The index of the first sample at a place or after it. */
size_t find_sample(const struct curve *curve, double place);

struct sums sum_part(const struct curve *curve, struct part part);

/* The mean level in a frame that has the path, or NAN if it was not timed there. */
double level_in(const struct curve *curve, struct part part);

/* The variance of noise that gives these distances between neighbours. A few steps or outliers do not move it.
 * Reorders them. */
double variance_from_steps(double *steps, size_t count);

#endif
