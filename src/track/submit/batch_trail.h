/* The trail of a tracked device: the batches that the program has not seen finish. */
#ifndef GPULAP_TRACK_SUBMIT_BATCH_TRAIL_H
#define GPULAP_TRACK_SUBMIT_BATCH_TRAIL_H

#include "core/hang/trail.h"

/* A trail_tracer for a struct collector. */
bool gpulap_trace_batches(void *collector, struct trail *trail);

#endif
