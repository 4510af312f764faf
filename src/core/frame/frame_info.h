/* What is known of a frame beside its recordings. */
#ifndef GPULAP_CORE_FRAME_FRAME_INFO_H
#define GPULAP_CORE_FRAME_FRAME_INFO_H

#include <gpulap/frame.h>

/* Side work is numbered from here, so that frame numbers have no gaps. */
#define GPULAP_SIDE_WORK_BASE UINT64_C(1000000000000000)

static inline bool gpulap_is_side_work(gpulap_frame_id id) {
    return id > GPULAP_SIDE_WORK_BASE;
}

struct frame_info {
    gpulap_frame_id id;
    gpulap_frame_id shown_id; /* the same, or for side work, that of the frame that was begun last before it */
    int64_t cpu_begin_ns;
    int64_t cpu_end_ns;
    int64_t retire_ns;
};

#endif
