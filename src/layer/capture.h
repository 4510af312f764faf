/* A device's capture: a sink that creates its file only once there is something to put in it. */
#ifndef GPULAP_LAYER_CAPTURE_H
#define GPULAP_LAYER_CAPTURE_H

#include "layer/claim.h"

#include <gpulap/sink.h>

struct capture {
    _Atomic bool is_wanted;             /* the program has submitted or allocated something */
    _Atomic bool presents;              /* it has said where a frame ends */
    _Atomic bool has_failed;            /* it exits with a failure, and has not destroyed the device */
    _Atomic uint32_t unfinished_frames; /* they have work, and have not been retired */

    gpulap_sink_id id;
    struct settings settings; /* a copy: a program may destroy its instance and leave the device */

    /* These belong to the sink's callbacks. */
    gpulap_timeline_info info;
    char device_name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
    char process_name[256];
    struct claim claim;
    gpulap_sink file;
    uint64_t frame_count;
    int64_t proven_from_ns;
    bool has_tried_file, has_pressed;
};

void capture_start(struct capture *capture, gpulap_profiler *profiler, const struct settings *settings);

#endif
