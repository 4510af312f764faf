/* Wraps a sink of the layer for a profiler in the program's own copy of gpulap. */
#ifndef GPULAP_LAYER_SHARED_SINK_H
#define GPULAP_LAYER_SHARED_SINK_H

#include "base/host.h"

#include <gpulap/sink.h>

/* Takes a sink that has all its callbacks. Whichever comes first closes it: that profiler, or the program's exit. The
 * result is zero, and the sink closed, if memory ran out. */
gpulap_sink share_sink(struct host *host, gpulap_sink sink);

#endif
