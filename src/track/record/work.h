/* The hooks of the commands that give the GPU work. */
#ifndef GPULAP_TRACK_WORK_H
#define GPULAP_TRACK_WORK_H

#include "track/record/buffer.h"

/* For a function that the device has and that no list of hooks names: its hook, or null if it needs none. */
PFN_vkVoidFunction gpulap_find_work_hook(struct recording_context *context, const char *name);

#endif
