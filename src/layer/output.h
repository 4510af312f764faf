/* A device's output: a sink that creates its file only once there is something to put in it. */
#ifndef GPULAP_LAYER_OUTPUT_H
#define GPULAP_LAYER_OUTPUT_H

#include "layer/settings.h"
#include "track/tracker.h"

#include <gpulap/sink.h>

/* Copies the settings, since a program may destroy its instance and leave the device. 0 on failure. */
gpulap_sink_id add_output_sink(struct host *host, gpulap_profiler *profiler, const struct device_activity *activity,
                               const struct layer_settings *settings);

#endif
