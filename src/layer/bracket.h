/* Puts small command buffers of the layer's own around the program's in a batch.
 *
 * The first begins the queue's labels, the scope of the submit, and the labels that earlier buffers left open; the last
 * ends whatever is open. So each batch is a whole tree, even where a label spans submits or frames. */
#ifndef GPULAP_LAYER_BRACKET_H
#define GPULAP_LAYER_BRACKET_H

#include "layer/device.h"

/* The most buffers that `count` of the program's can become. */
#define BRACKETED_COUNT(count) (2 * (size_t)(count) + 2)

/* Fills `bracketed`, tells the profiler of it and returns its length, or 0 on failure. Needs the timeline's lock. */
uint32_t bracket_batch(struct device *device, struct queue *queue, struct batch *batch, uint32_t count,
                       const VkCommandBuffer *buffers, VkCommandBuffer *bracketed);

#endif
