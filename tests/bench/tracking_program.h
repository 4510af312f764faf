/* One compute program on a device of its own, timed in one of several ways, for the tracking suite. */
#ifndef BENCH_TRACKING_PROGRAM_H
#define BENCH_TRACKING_PROGRAM_H

#include "device.h"

#define TRACKING_SCOPE_NAME "dispatch"
#define TRACKING_MAX_SCOPES 10000 /* in a frame */
#define TRACKING_MAX_THREADS 8

enum tracking_way {
    WAY_BARE, /* two vkCmdWriteTimestamp for each scope, read and reset on the host, and a marker if there are any */
    WAY_EXPLICIT,
    WAY_AUTOMATIC,
    WAY_BARE_LABELLED, /* the same with a debug label for each scope */
    WAY_LAYER,         /* only the labels */
    WAY_COUNT
};

struct frame_shape {
    uint32_t buffers; /* a multiple of both the threads and the calls */
    uint32_t scopes;  /* in each buffer */
    uint32_t threads;
    uint32_t calls; /* of vkQueueSubmit */
};

enum tracking_figure {
    FIGURE_SCOPE_NS,
    FIGURE_RECORD_US,
    FIGURE_SUBMIT_US,
    FIGURE_COLLECT_US,
    FIGURE_FRAME_US,
    FIGURE_GPU_US,
    FIGURE_COUNT
};

/* On the same physical device as bench_gpu. For WAY_LAYER the caller enables the layer. */
struct tracking_program *tracking_open(enum tracking_way way);
void tracking_close(struct tracking_program *program);

/* Makes the command buffers and threads for the frames between these two calls. */
void tracking_begin_shape(struct tracking_program *program, struct frame_shape shape);
void tracking_end_shape(struct tracking_program *program);

/* Records, submits and collects a frame. Returns its tree, in the ways that have a profiler in the program. */
const gpulap_frame *tracking_run_frame(struct tracking_program *program, double figures[FIGURE_COUNT]);

#endif
