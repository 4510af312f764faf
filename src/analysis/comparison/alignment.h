/* Which frames of the old run show the same moment of the scene as which of the new. */
#ifndef GPULAP_ANALYSIS_ALIGNMENT_H
#define GPULAP_ANALYSIS_ALIGNMENT_H

#include "analysis/comparison/track.h"

#define COARSE_BATCHES 32
#define FINE_BATCHES 128

/* One path in both runs. */
struct track_pair {
    struct track old, new;
};

/* Parts are of the new run. */
struct alignment {
    double scale, offset; /* a place in the old run is scale * place + offset */
    struct part judged;
    struct part unmatched; /* shows a scene that the old run lacks; may be empty */
    struct part warm_up;   /* of all passes; may be empty */
};

/* Neighbouring frames, and the same moment of the old run. The path was timed in both. */
struct batch {
    struct part part;
    double old_ns, new_ns; /* the mean levels */
    double runs;
};

/* `passes` are the largest paths, none inside another. */
struct alignment align_runs(const struct track_pair *frame, const struct track_pair *passes, size_t pass_count);

struct part old_part(const struct alignment *alignment, struct part part);

/* The log of the new level over the old, or NAN. */
double log_ratio_in(const struct track_pair *pair, const struct alignment *alignment, struct part part);

/* Cuts a part into at most `most` batches, and returns how many. */
size_t make_batches(const struct track_pair *pair, const struct alignment *alignment, struct part part, size_t most,
                    struct batch *batches);

/* The levels of several batches together. */
struct batch mean_of_batches(const struct batch *batches, size_t count);

/* The judged part, less a warm-up of this path alone. */
struct part skip_warm_up(const struct track_pair *pair, const struct alignment *alignment);

#endif
