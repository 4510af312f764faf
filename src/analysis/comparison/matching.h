/* Which frames of the old run show the same moment of the scene as which of the new. */
#ifndef GPULAP_ANALYSIS_MATCHING_H
#define GPULAP_ANALYSIS_MATCHING_H

#include "analysis/comparison/curve.h"

#define COARSE_SEGMENTS 32
#define FINE_SEGMENTS 128
#define MAX_MATCHINGS 3

/* One path in both runs. */
struct curve_pair {
    struct curve old, new;
};

/* How places in the new run map to the old. Its parts are in the new run. */
struct matching {
    double scale, offset; /* a place in the old run is scale * place + offset */
    struct part judged;
    struct part unmatched; /* shows a scene that the old run lacks; may be empty */
};

/* Neighbouring frames, and the same moment of the old run. The path was timed in both. */
struct segment_pair {
    struct part part;
    double old_ns, new_ns; /* the mean levels */
    double frames;         /* of the new run that have the path */
};

/* Finds each matching that the passes bear out, the likeliest first, and returns how many. `passes` are the largest
 * paths, none inside another, and there is at least one. */
size_t match_runs(const struct curve_pair *passes, size_t pass_count, struct matching matchings[MAX_MATCHINGS]);

/* The part of the old run that shows the same as a part of the new. */
struct part old_part(const struct matching *matching, struct part part);

/* Cuts a part into at most `most` segments, and returns how many. */
size_t make_segments(const struct curve_pair *pair, const struct matching *matching, struct part part, size_t most,
                     struct segment_pair *segments);

/* The levels of several segments together. */
struct segment_pair mean_of_segments(const struct segment_pair *segments, size_t count);

/* The judged part, less the path's warm-up. */
struct part skip_warm_up(const struct curve_pair *pair, const struct matching *matching);

#endif
