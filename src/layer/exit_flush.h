/* At exit, closes the output of each device that the program has not destroyed. */
#ifndef GPULAP_LAYER_EXIT_FLUSH_H
#define GPULAP_LAYER_EXIT_FLUSH_H

#include "base/host.h"

#include <gpulap/sink.h>

void exit_flush_add(struct host *host, gpulap_profiler *profiler, gpulap_sink_id output);
void exit_flush_remove(const gpulap_profiler *profiler);

/* Whether outputs are being closed because the program exits with a failure. */
bool exit_flush_is_failure(void);

#endif
