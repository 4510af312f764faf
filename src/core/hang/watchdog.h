/* The watchdog: notices that submitted work makes no progress, and reports that or the loss of the device.
 *
 * A check takes no lock but by trying, and calls the driver only for work that was already there at the last one. */
#ifndef GPULAP_CORE_HANG_WATCHDOG_H
#define GPULAP_CORE_HANG_WATCHDOG_H

#include "core/hang/fault.h"
#include "core/record/stream.h"
#include "model/profiler.h"

/* How long one queue has owed the same breadcrumbs. */
struct queue_stall {
    uint64_t missing; /* a hash of their ids, and of whether they wait; 0 if it owes none */
    int64_t duration_ns;
};

struct watchdog {
    gpulap_profiler *profiler;
    struct device *device;
    struct marker_settings *markers;
    struct address_map addresses;
    gpulap_hang_options from_layer; /* what the layer's user has set wins over the program's options */

    struct mutex thread_lock; /* guards the next two, and is held while the thread stops */
    struct periodic_thread thread;
    uint32_t thread_process_id; /* in which it runs, or 0 */

    _Atomic bool has_report; /* one stands, or has yet to reach the sinks */
    struct mutex lock;       /* guards the rest, and is held until a report is out */
    trail_tracer *trace;     /* null once it is closed */
    void *trace_user;
    gpulap_hang_options options;
    int64_t last_check_ns;
    uint64_t finished_work; /* see struct trail */
    struct queue_stall stalls[GPULAP_MAX_QUEUES];
    struct earlier_crumbs earlier;
    gpulap_hang_line reported_kind;
    uint32_t reported_queues; /* a set of bits; empty unless a report stands */
    int64_t reported_since_ns;
    uint32_t wait_report_count;
    bool has_reported_loss;
    struct event_list undelivered;
};

/* The first three members and the tracer are set, and the rest zero. It starts no thread. */
void gpulap_watchdog_init(struct watchdog *watchdog);
void gpulap_watchdog_free(struct watchdog *watchdog);

/* The options have been checked. */
gpulap_result gpulap_watchdog_configure(struct watchdog *watchdog, const gpulap_hang_options *options);

/* Stops the thread and makes any last report. The work in flight is not looked at again. */
void gpulap_watchdog_close(struct watchdog *watchdog);

void gpulap_watchdog_check(struct watchdog *watchdog);

/* The caller of these two holds no lock from the collector's on, in the order of docs/architecture.md. */
void gpulap_watchdog_report_loss(struct watchdog *watchdog);

/* Goes before finished work is forgotten: it may have "finished" by the loss of the device, or after a report. */
static inline void gpulap_watchdog_before_retire(struct watchdog *watchdog) {
    if (gpulap_device_is_lost(watchdog->device))
        gpulap_watchdog_report_loss(watchdog);
    else if (atomic_load_explicit(&watchdog->has_report, memory_order_relaxed))
        gpulap_watchdog_check(watchdog);
}

#endif
