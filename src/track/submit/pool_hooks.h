/* The hooks that follow command pools and buffers from their creation, through each recording and reset, to their end.
 */
#ifndef GPULAP_TRACK_SUBMIT_POOL_HOOKS_H
#define GPULAP_TRACK_SUBMIT_POOL_HOOKS_H

#include "track/dispatch/table.h"

/* Frees the state of the pools and buffers that the program has left to the device. */
void gpulap_forget_pools(struct tracked_device *device);

#endif
