/* The profiler: where sources put frames and events in, and sinks take them out. */
#ifndef GPULAP_MODEL_PROFILER_H
#define GPULAP_MODEL_PROFILER_H

#include "base/array.h"
#include "model/router.h"
#include "os/periodic_thread.h"

struct gpulap_profiler {
    struct gpu *gpu; /* null without a GPU */
    /* Copies the sites that GPU scopes point to, since their library may be unloaded next. Called with no lock held. */
    void (*copy_gpu_sites)(struct gpu *gpu);
    _Atomic bool is_owned_by_device; /* vkDestroyDevice destroys it */
    _Atomic(struct cpu *) cpu;       /* null until the first CPU event */
    _Atomic(struct source *) tags;   /* null until the first is set */
    struct host host;
    struct exit_guard exit_guard;
    gpulap_timeline_info info;
    char process_name[256];
    _Atomic uint32_t full_timing_frames; /* frames still to be timed whole, whatever the budget and the filters */

    struct mutex sinks_lock;             /* held to add, remove or flush sinks, and taken before the delivery lock */
    struct periodic_thread flush_thread; /* runs while a sink can be flushed */
    _Atomic uint32_t flush_process_id;   /* the process in which it runs, or 0 */
    struct router router;
};

/* The site of whatever has none. */
extern const gpulap_site gpulap_no_site;

/* gpulap_flush, without copying the sites of GPU scopes. */
gpulap_result gpulap_flush_sinks(gpulap_profiler *profiler);

/* Each drains the sources, and then gives the sinks a frame or events. */
static inline void gpulap_emit_frame(gpulap_profiler *profiler, const gpulap_frame *frame) {
    gpulap_router_deliver(&profiler->router, frame, NULL, 0);
}

static inline void gpulap_emit_events(gpulap_profiler *profiler, const gpulap_event *events, size_t count) {
    gpulap_router_deliver(&profiler->router, NULL, events, count);
}

#endif
