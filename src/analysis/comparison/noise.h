/* How far noise may have moved the ratio of two runs. */
#ifndef GPULAP_ANALYSIS_NOISE_H
#define GPULAP_ANALYSIS_NOISE_H

#include "analysis/comparison/matching.h"

#define MIN_SEGMENTS 5 /* with fewer, a change has no interval */

/* The standard errors that an interval spans on each side, by the degrees of freedom. */
struct confidence {
    double deviations[COARSE_SEGMENTS];
};

/* For intervals that miss the truth with probability `risk`. */
struct confidence make_confidence(double risk);

/* Half the width of the interval of the log ratio of the levels, or NAN. `coarse` and `fine` cover the same part. */
double find_level_margin(const struct segment_pair *fine, size_t fine_count, const struct segment_pair *coarse,
                         size_t coarse_count, const struct confidence *confidence);

#endif
