/* Retiring a frame: its results are read, its tree is built and delivered, and its supplies go back. */
#ifndef GPULAP_CORE_RETIRE_H
#define GPULAP_CORE_RETIRE_H

#include "core/builder.h"

/* The frame has left the ring, so nothing else touches it. */
struct outcome gpulap_retire(struct gpu *gpu, struct frame *frame, gpulap_frame_id id, int64_t retire_ns);

void gpulap_tree_storage_free(struct host *host, struct tree_storage *tree);

#endif
