/* The hooks of the commands that give the GPU work. */
#ifndef GPULAP_LAYER_WORK_H
#define GPULAP_LAYER_WORK_H

#include "layer/device.h"

/* The hook for a function that the device has and that no other table names, or null if the layer need not see it. */
PFN_vkVoidFunction find_work_hook(struct device *device, const char *name);

#endif
