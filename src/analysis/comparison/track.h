/* One path's time over one run, split into its level and the spikes that stand out from it. */
#ifndef GPULAP_CLI_TRACK_H
#define GPULAP_CLI_TRACK_H

#include <gpulap/frame.h>

#include <stddef.h>

struct sums {
    double level_ns;    /* over the frames in which it was timed, without spikes */
    double timed, runs; /* frames in which it was timed, and in which it ran */
};

/* One frame, or in a long run a few neighbours. */
struct sample {
    double place; /* frames of the game since the run began */
    gpulap_frame_id id;
    struct sums own, before;
    double spike_ns; /* its time over the level, if that stands out */
};

struct track {
    struct sample *samples; /* in order of place, with a spare one at the end */
    size_t count;
    double length; /* of the run, in frames */
};

/* Places, with `from` and without `to`. */
struct part {
    double from, to;
};

/* Given each sample's place and own sums, moves the spikes out of the level and fills in the rest. */
void prepare_track(struct track *track);
void free_track(struct track *track);

/* The index of the first sample at a place or after it. */
size_t find_sample(const struct track *track, double place);

struct sums sum_part(const struct track *track, struct part part);

/* The mean level in a frame that runs the path, or NAN if it was not timed there. */
double level_in(const struct track *track, struct part part);

/* Reorders the values, of which there is at least one. */
double median_of(double *values, size_t count);

/* The variance of noise that gives these distances between neighbours. A few steps or outliers do not move it.
 * Reorders them. */
double variance_from_steps(double *steps, size_t count);

#endif
