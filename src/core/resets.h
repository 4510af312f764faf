/* Resetting pages on a device without host query reset.
 *
 * Each frame is given the dirty pages, and its first resolve records their reset and then a write to each page's
 * readback slot. A page is ready only once that frame has retired and the write is seen, so a reset that runs late or
 * is discarded can never let an old value through. With host query reset these calls do nothing. */
#ifndef GPULAP_CORE_RESETS_H
#define GPULAP_CORE_RESETS_H

#include "core/frame.h"

void gpulap_resets_assign(struct gpu *gpu, struct frame *frame);

/* True if it recorded a write that the host must see. */
bool gpulap_resets_record(struct gpu *gpu, struct frame *frame, VkCommandBuffer commands);

/* Marks the pages in `frame->resets` whose reset has run as ready. The caller then gives them back. */
void gpulap_resets_collect(struct gpu *gpu, struct frame *frame);

#endif
