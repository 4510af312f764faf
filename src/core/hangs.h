/* The explicit calls' part in a report of a hang. */
#ifndef GPULAP_CORE_HANGS_H
#define GPULAP_CORE_HANGS_H

#include "core/hang/trail.h"

/* A trail_tracer for the frames in the ring of a struct gpu. */
bool gpulap_trace_ring(void *gpu, struct trail *trail);

#endif
