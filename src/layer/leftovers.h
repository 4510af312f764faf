/* Finishes the captures of devices that the program never destroys. */
#ifndef GPULAP_LAYER_LEFTOVERS_H
#define GPULAP_LAYER_LEFTOVERS_H

#include "layer/device.h"

/* A device is watched from when it has a profiler until the program destroys it. */
void leftovers_watch(struct device *device);
void leftovers_forget(struct device *device);

/* Goes before an instance is destroyed, which unloads the driver of any device that is left. */
void leftovers_abandon(const struct instance *instance);

#endif
