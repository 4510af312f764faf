/* Reads a frame in which scopes were sampled: what it adds to each path's sums, and each path's time in it. */
#ifndef GPULAP_STATS_SAMPLED_FRAME_H
#define GPULAP_STATS_SAMPLED_FRAME_H

#include "base/recent.h"
#include "stats/fitting.h"
#include "stats/paths.h"
#include "stats/totals.h"

/* Zero is new. */
struct frame_estimator {
    struct recent portions_ns[GPULAP_MAX_QUEUES]; /* of one scope, in the latest frames */
    GPULAP_ARRAY(struct time_part) parts;
};

/* `out` comes with the times of the calls that were timed. This adds those that sat out, and fills in its samples.
 * If memory runs out it returns false, and the frame stays out of the figures of its paths. */
bool gpulap_estimate_frame(struct host *host, struct frame_estimator *estimator, struct path_node *nodes,
                           const gpulap_frame *frame, const uint32_t *scope_paths, struct stats_frame *out);

#endif
