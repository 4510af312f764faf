/* A frame, from its end on the CPU until it has been judged and is no other frame's neighbour. */
#ifndef GPULAP_PACING_PACED_FRAME_H
#define GPULAP_PACING_PACED_FRAME_H

#include "pacing/cpu_timeline.h"
#include "pacing/gaps.h"

#define NEIGHBOUR_FRAMES 30 /* on each side, whose median is a frame's usual time */

struct paced_frame {
    gpulap_frame_time time; /* its duration is GPULAP_UNKNOWN if the frame before is missing */
    int64_t end_ns;
    uint32_t thread_id;
    struct cpu_frame cpu; /* once it has a bound, the frame thread's paths hold no wait for the GPU or the display */

    /* Its own work on the GPU, which may run during later frames. */
    bool has_arrived;
    uint32_t last_queue; /* on which it submitted; GPULAP_MAX_QUEUES if the work has no time */
    gpulap_interval gpu_time;
    struct time_tree gpu_tree; /* empty in most frames */

    /* These come with its bound. Each path is that of the longest such wait, or GPULAP_NO_PATH. */
    double gpu_wait_ns, display_wait_ns; /* of the frame thread */
    double stall_ns; /* the rest of its waits for the GPU, as for a late signal; it counts as the CPU's time */
    uint32_t gpu_wait_path, display_wait_path;
    bool has_gaps; /* they are known */
    gap_times gaps;
};

#endif
