/* What is known of a frame beside its recordings. */
#ifndef GPULAP_CORE_FRAME_FRAME_INFO_H
#define GPULAP_CORE_FRAME_FRAME_INFO_H

#include "model/profiler.h"
#include "os/process.h"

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

/* The event that says that a frame has ended. */
static inline gpulap_event gpulap_frame_mark(gpulap_frame_id id, const char *name, int64_t time_ns) {
    return (gpulap_event){.time_ns = time_ns,
                          .name = name,
                          .site = &gpulap_no_site,
                          .as.value = (int64_t)id,
                          .thread_id = gpulap_thread_id(),
                          .kind = GPULAP_EVENT_FRAME_MARK};
}

#endif
