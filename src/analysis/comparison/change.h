/* How much a path's time per frame changed between two runs, and how sure that is. */
#ifndef GPULAP_ANALYSIS_CHANGE_H
#define GPULAP_ANALYSIS_CHANGE_H

#include "analysis/comparison/noise.h"

/* What is not known is NAN. */
struct change {
    double fraction;     /* new / old - 1, without a warm-up and hitches */
    double low, high;    /* its confidence interval */
    double frequency;    /* the factor in it that comes from being in more frames or fewer */
    bool is_from_spikes; /* spikes account for a good part of it */
    struct part judged;
    size_t hitches;   /* that were left out of the new run */
    double unmatched; /* what the new run's unmatched frames would add, set against the old run's slowest part */
};

/* How often the path runs is counted against the frames of `reference`. A factor below `least_frequency` is left out.
 */
struct change estimate_change(const struct curve_pair *path, const struct curve_pair *reference, double least_frequency,
                              const struct matching *matching, const struct confidence *confidence);

#endif
