/* A thread that delivers waiting events while nothing else does, so that files get what led up to a hang. */
#ifndef GPULAP_MODEL_COURIER_H
#define GPULAP_MODEL_COURIER_H

#include "os/exit.h"

#include <gpulap/base.h>

#include <stdatomic.h>

/* Zero is not running. */
struct courier {
    _Atomic uint32_t process_id; /* in which it runs, or 0 */
    struct thread thread;
    bool has_thread; /* until it is joined, which may be at exit */
    struct exit_hook exit_hook;
    struct mutex mutex;
    struct condition wake;
    bool is_stopping;
};

/* Each does nothing if it is so already. Both need the roster lock, and not the delivery lock. */
gpulap_result gpulap_courier_start(gpulap_profiler *profiler);
void gpulap_courier_stop(gpulap_profiler *profiler);

#endif
