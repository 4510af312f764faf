/* The submit wrapper: small command buffers of gpulap's own, around the program's in a batch.
 *
 * The first begins the queue's labels, the scope of the submit, and the labels that earlier buffers left open; the last
 * ends whatever is open. So each batch is a whole tree, even where a label spans submits or frames. */
#ifndef GPULAP_TRACK_WRAPPER_H
#define GPULAP_TRACK_WRAPPER_H

#include "track/submit/frames.h"

/* The most buffers that `count` of the program's can become. */
#define MAX_WRAPPED_COUNT(count) (2 * (size_t)(count) + 2)

/* Fills `wrapped`, tells the profiler of it and returns its length, or 0 on failure. Needs the lock of `frames`. */
uint32_t gpulap_wrap_batch(struct frame_tracker *frames, struct tracked_queue *queue, struct tracked_batch *batch,
                           uint32_t count, const VkCommandBuffer *buffers, VkCommandBuffer *wrapped);

#endif
