/* At exit, closes the output of each device that the program has not destroyed. */
#ifndef GPULAP_LAYER_EXIT_FLUSH_H
#define GPULAP_LAYER_EXIT_FLUSH_H

#include "base/host.h"

#include <gpulap/sink.h>

struct open_output {
    void *owner;
    gpulap_sink_id sink; /* if the owner is a profiler */
    void (*close)(const struct open_output *output);
};

void exit_flush_add(struct host *host, struct open_output output);
void exit_flush_remove(const void *owner);

/* Whether outputs are being closed because the program exits with a failure. */
bool exit_flush_is_failure(void);

#endif
