/* Device functions that serve any device, as those from vkGetInstanceProcAddr and the loader's exports must. */
#ifndef GPULAP_AUTO_TRAMPOLINES_H
#define GPULAP_AUTO_TRAMPOLINES_H

#include "track/tracker.h"

/* The function to call in place of the loader's, which is `function` itself if the name has no hook. */
PFN_vkVoidFunction gpulap_find_trampoline(const char *name, PFN_vkVoidFunction function);

/* Chooses the functions to which the trampolines pass this device's calls. */
void gpulap_connect_trampolines(struct tracked_device *device);

#endif
