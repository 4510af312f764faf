/* What follows from a frame's scopes: self times, and each queue's busy time and gaps. */
#ifndef GPULAP_MODEL_TREE_H
#define GPULAP_MODEL_TREE_H

#include "base/array.h"

#include <gpulap/frame.h>

/* How many calls a timed scope stands for. */
static inline double gpulap_calls_of_sample(const gpulap_scope *scope) {
    return scope->chance ? (double)GPULAP_CHANCE_SCALE / scope->chance : 1;
}

/* Storage for a frame's queues, kept from one frame to the next. Zero is empty. */
struct activity {
    gpulap_queue_activity queues[GPULAP_MAX_QUEUES];
    GPULAP_ARRAY(gpulap_interval) intervals[GPULAP_MAX_QUEUES];
};

/* Works out self_ns of each scope, and all but the name of the first `queue_count` queues. The scopes are a valid tree:
 * in pre-order, less than GPULAP_MAX_DEPTH deep, on those queues, and with times whose sums do not overflow. */
void gpulap_tree_summarise(struct host *host, gpulap_scope *scopes, uint32_t scope_count, struct activity *activity,
                           uint32_t queue_count);

void gpulap_activity_free(struct host *host, struct activity *activity);

/* By their beginnings. */
void gpulap_sort_intervals(gpulap_interval *intervals, size_t count);

#endif
