/* One path's time over one run, split into its level, which is its usual time there, and the spikes above that. */
#ifndef GPULAP_CLI_CURVE_H
#define GPULAP_CLI_CURVE_H

#include "analysis/allocate.h"

#include <gpulap/frame.h>

struct sums {
    double level_ns;    /* over the frames in which it was timed, without spikes */
    double timed, runs; /* frames in which it was timed, and in which it ran */
};

/* One frame, or in a long run a few neighbours. */
struct sample {
    double place; /* frames of the game since the run began */
    gpulap_frame_id id;
    struct sums own, before; /* of this sample, and of all earlier ones */
    double spike_ns;         /* its time over the level, if that stands out */
};

struct curve {
    struct host *host;
    struct sample *samples; /* in order of place, and one more whose `before` has the totals */
    size_t count;
    double length; /* of the run, in frames */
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

/* The mean level in a frame that runs the path, or NAN if it was not timed there. */
double level_in(const struct curve *curve, struct part part);

/* Reorders the values, of which there is at least one. */
double median_of(double *values, size_t count);

/* The variance of noise that gives these distances between neighbours. A few steps or outliers do not move it.
 * Reorders them. */
double variance_from_steps(double *steps, size_t count);

#endif
