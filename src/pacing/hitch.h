/* Finds what caused a hitch, by comparing its scopes with those of the frames around it. */
#ifndef GPULAP_PACING_HITCH_H
#define GPULAP_PACING_HITCH_H

#include "pacing/paced_frame.h"

/* Frames in order, at most NEIGHBOUR_FRAMES on each side of the one at `middle`. */
struct neighbours {
    struct paced_frame *const *frames;
    size_t count, middle;
};

/* Keeps the times of a frame's GPU scopes, but for those too short to matter. `indices` is scratch space. */
void gpulap_keep_gpu_tree(struct host *host, struct time_tree *tree, struct map *indices, const gpulap_frame *frame);

/* If memory runs out, more of it is unexplained. */
void gpulap_explain_hitch(const struct gpu_timeline *timeline, struct neighbours around, gpulap_hitch *hitch);

#endif
