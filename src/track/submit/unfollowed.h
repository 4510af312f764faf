/* A secondary's queries are reset with those of its primary. These calls stand in where gpulap does not follow that
 * primary, or had no memory to note the secondary in it. They cost one load unless that has happened. */
#ifndef GPULAP_TRACK_SUBMIT_UNFOLLOWED_H
#define GPULAP_TRACK_SUBMIT_UNFOLLOWED_H

#include "track/record/buffers.h"

/* Goes before each submit of the primary. Those that only the GPU can reset are added to the list `left`. */
void gpulap_reset_unfollowed_secondaries(const struct tracked_device *device, VkCommandBuffer primary,
                                         struct tracked_buffer **left);

/* Goes before it is recorded again. */
void gpulap_forget_unfollowed_secondaries(const struct tracked_device *device, VkCommandBuffer primary);

#endif
