/* The parts that time one device. The public calls in this folder, and src/track, hand each part what it needs. */
#ifndef GPULAP_CORE_GPU_H
#define GPULAP_CORE_GPU_H

#include "core/frame/ring.h"
#include "core/hang/watchdog.h"
#include "core/record/recorder_pool.h"
#include "core/reusable_table.h"
#include "model/profiler.h"

struct gpu {
    struct source source; /* first, so that the source is the gpu */
    gpulap_profiler *profiler;
    struct device device;
    struct query_allocator queries;
    struct budget budget;
    struct recorder_pool recorders;
    struct reusable_table reusables;
    struct ring ring;
    struct retirer retirer;
    struct marker_settings markers;
    struct watchdog watchdog;
    _Atomic uint64_t submitted_count; /* of recordings that gpulap_submit has named */
    struct tracked_device *tracked;   /* null unless src/track follows the device */
};

/* Null for a null profiler, and for one without a GPU. */
static inline struct gpu *gpulap_gpu_of(gpulap_profiler *profiler) {
    return profiler ? profiler->gpu : NULL;
}

#endif
