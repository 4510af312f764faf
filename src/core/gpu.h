/* Everything that a profiler keeps for its device.
 *
 * Locks are taken in this order: the profiler's delivery lock, the ring's, the reusables' or the unfinished
 * work's, a stock's, the readback's.
 */
#ifndef GPULAP_CORE_GPU_H
#define GPULAP_CORE_GPU_H

#include "core/builder.h"
#include "core/gpu_clock.h"
#include "core/recorder.h"
#include "core/reusable.h"
#include "core/ring.h"
#include "core/site_copies.h"
#include "core/unfinished.h"
#include "model/profiler.h"

struct queue {
    char *name;
    uint32_t family;
    VkQueueFlags flags;
    uint32_t valid_bits;
};

struct gpu {
    struct source source; /* first, so that the source is the gpu */
    gpulap_profiler *profiler;
    struct host *host;
    struct device vk;
    _Atomic bool is_lost;

    struct queue queues[GPULAP_MAX_QUEUES]; /* each is constant once it is counted */
    _Atomic uint32_t queue_count;

    struct ring ring;
    struct recorder_pool recorders;
    struct reusables reusables;
    struct stock stocks[SUPPLY_KINDS];
    struct unfinished unfinished;
    struct readback readback;
    _Atomic uint32_t page_count;
    struct budget budget; /* under the ring's lock */

    /* Under the delivery lock. */
    struct gpu_clock clock;
    struct tree_storage tree;
    struct tree_storage side_work_tree; /* apart, so that side work leaves the latest frame as it is */
    struct site_copies site_copies;
    struct unit *tree_memory; /* the chunks that hold the latest frame's names */
};

/* Null for a null profiler, and for one without a GPU. */
static inline struct gpu *gpulap_gpu_of(gpulap_profiler *profiler) {
    return profiler ? profiler->gpu : NULL;
}

/* Whether the queue exists, with a diagnostic if not. */
bool gpulap_gpu_has_queue(struct gpu *gpu, gpulap_queue queue, const char *call);

/* Latches and reports the loss of the device, if that is what `result` says. */
void gpulap_gpu_note_result(struct gpu *gpu, VkResult result);

/* Asks the driver, without waiting. */
bool gpulap_gpu_is_lost(struct gpu *gpu);

#endif
