/* Copies the recordings and results of finished batches into their frames, and retires each frame after its last. */
#ifndef GPULAP_TRACK_SUBMIT_COLLECTOR_H
#define GPULAP_TRACK_SUBMIT_COLLECTOR_H

#include "core/hang/watchdog.h"
#include "track/dispatch/table.h"
#include "track/submit/queues.h"

/* Fill in those before the lock, and initialise it. */
struct collector {
    struct queue_table *queues;
    struct semaphore_table *semaphores;
    struct ring *ring;
    struct retirer *retirer;
    struct watchdog *watchdog;
    struct recording_context *recording;
    struct device_activity *activity;

    struct mutex lock;             /* guards the rest, and is held while sinks run */
    struct frame_results *results; /* of the frames that are partly collected */
    struct frame_results *unused;  /* one, for the next */
    gpulap_recorder recorder;      /* for scopes that are in no command buffer */
};

/* Every frame has been released. */
void gpulap_collector_free(struct collector *collector);

/* Collects the batches that are known to have finished. Unless `waits`, it leaves that to any thread that is at it. */
void gpulap_collect(struct collector *collector, bool waits);

/* Follows each call that can say that the device is lost, before anything is forgotten. Returns `result`. */
static inline VkResult gpulap_watch_result(const struct collector *collector, VkResult result) {
    if (GPULAP_UNLIKELY(result == VK_ERROR_DEVICE_LOST && collector->watchdog))
        gpulap_watchdog_report_loss(collector->watchdog);
    return result;
}

/* Gives up one hold on a frame. After the last the frame is retired and freed. */
void gpulap_release_frame(struct collector *collector, struct tracked_frame *frame);

/* Goes before the program changes a buffer or submits it again, by which it says that its runs have finished. */
static inline void gpulap_collect_buffer(struct collector *collector, const struct tracked_buffer *buffer) {
    if (GPULAP_LIKELY(!atomic_load_explicit(&buffer->runs.pending, memory_order_acquire)))
        return;
    gpulap_note_buffer_finished(collector->queues, buffer);
    gpulap_collect(collector, true);
}

/* As gpulap_retirer_copy_sites, for the collector's frames too. No batch is collected meanwhile. */
void gpulap_collector_copy_sites(struct collector *collector,
                                 void (*visit_buffers)(void *buffers, recording_visitor *visit, void *user),
                                 void *buffers);

#endif
