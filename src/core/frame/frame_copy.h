/* A copy of a frame's tree in one allocation, which later frames leave as it is. */
#ifndef GPULAP_CORE_FRAME_FRAME_COPY_H
#define GPULAP_CORE_FRAME_FRAME_COPY_H

#include "core/frame/site_copies.h"

/* For gpulap_free, or null. Its sites are among `sites`, and the names of its queues are the originals. */
gpulap_frame *gpulap_copy_frame(const gpulap_frame *frame, struct site_copies *sites);

#endif
