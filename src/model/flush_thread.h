/* A thread that delivers waiting events while nothing else does, so that files get what led up to a hang. */
#ifndef GPULAP_MODEL_FLUSH_THREAD_H
#define GPULAP_MODEL_FLUSH_THREAD_H

#include "model/router.h"
#include "os/exit.h"

/* Zero is not running. */
struct flush_thread {
    _Atomic uint32_t process_id; /* in which it runs, or 0 */
    struct router *router;
    struct thread thread;
    struct exit_hook exit_hook;
    struct mutex mutex;
    struct condition wake;
    bool is_stopping;
};

/* Starting a thread that runs, or stopping one that does not, does nothing. The two must not be called at once. */
gpulap_result gpulap_flush_thread_start(struct flush_thread *flusher, struct router *router,
                                        const struct exit_guard *guard);
void gpulap_flush_thread_stop(struct flush_thread *flusher);

#endif
