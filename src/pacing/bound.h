/* Decides whether a frame was bound by the CPU, the GPU or the display. */
#ifndef GPULAP_PACING_BOUND_H
#define GPULAP_PACING_BOUND_H

#include "pacing/paced_frame.h"

/* A side that is busy for this share of a frame has no time to spare. */
#define SATURATED_SHARE 0.95

/* Which of the latest frames waited for the display. Zero has seen none. */
struct display_history {
    uint32_t waited; /* a bit for each, the latest lowest */
    uint32_t frame_count, waited_count;
};

/* `gpu` is null if work that may have run during the frame is missing. Without `has_waits`, the program's waits are
 * not known. */
void gpulap_find_bound(struct paced_frame *frame, const struct gpu_stretch *gpu, bool has_waits,
                       struct display_history *history);

#endif
