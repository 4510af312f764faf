/* A device's output: a sink that creates its file only once there is something to put in it. */
#ifndef GPULAP_LAYER_OUTPUT_H
#define GPULAP_LAYER_OUTPUT_H

#include "layer/settings.h"
#include "track/tracker.h"

#include <gpulap/sink.h>

/* Copies the settings, since a program may destroy its instance and leave the device. Zero on failure. */
gpulap_sink make_output_sink(struct host *host, const struct device_activity *activity,
                             const struct layer_settings *settings);

#endif
