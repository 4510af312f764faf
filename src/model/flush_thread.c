/* The thread that delivers waiting events while nothing else does. */
#include "model/flush_thread.h"

#include "os/process.h"

/* An event waits for two periods at most, which with a file sink's period makes less than the 100 ms that a crash may
 * lose. While frames come faster than this, the thread takes no shared lock. */
#define FLUSH_THREAD_PERIOD_NS 25000000

static void run_flush_thread(void *argument) {
    struct flush_thread *flusher = argument;
    gpulap_lock(&flusher->mutex);
    while (!flusher->is_stopping) {
        atomic_store_explicit(&flusher->router->has_drained, false, memory_order_relaxed);
        gpulap_condition_wait(&flusher->wake, &flusher->mutex, FLUSH_THREAD_PERIOD_NS);
        if (!flusher->is_stopping && !atomic_load_explicit(&flusher->router->has_drained, memory_order_relaxed))
            gpulap_router_try_drain(flusher->router);
    }
    gpulap_unlock(&flusher->mutex);
    if (gpulap_exit_hooks_are_running())
        gpulap_router_drain_at_exit(flusher->router);
}

/* Called with the mutex held, and releases it. */
static void signal_flush_thread_to_stop(struct flush_thread *flusher) {
    flusher->is_stopping = true;
    gpulap_condition_wake_all(&flusher->wake);
    gpulap_unlock(&flusher->mutex);
}

static void stop_flush_thread_at_exit(void *user) {
    struct flush_thread *flusher = user;
    if (!gpulap_exit_lock(&flusher->mutex))
        return;
    signal_flush_thread_to_stop(flusher);
    /* The thread's last drain may itself wait GPULAP_EXIT_PATIENCE_MS for the delivery lock. */
    gpulap_thread_try_join(&flusher->thread, 2 * GPULAP_EXIT_PATIENCE_MS);
}

static void release_flush_thread(struct flush_thread *flusher) {
    gpulap_condition_destroy(&flusher->wake);
    gpulap_mutex_destroy(&flusher->mutex);
    flusher->is_stopping = false;
    flusher->process_id = 0;
}

gpulap_result gpulap_flush_thread_start(struct flush_thread *flusher, struct router *router,
                                        const struct exit_guard *guard) {
    if (flusher->process_id)
        return GPULAP_OK;
    flusher->process_id = gpulap_process_id();
    flusher->router = router;
    gpulap_mutex_init(&flusher->mutex);
    gpulap_condition_init(&flusher->wake);
    if (gpulap_thread_start(&flusher->thread, run_flush_thread, flusher)) {
        flusher->exit_hook = (struct exit_hook){stop_flush_thread_at_exit, flusher, .goes_first = true};
        gpulap_exit_add_hook(&flusher->exit_hook, guard);
        return GPULAP_OK;
    }
    release_flush_thread(flusher);
    return gpulap_fail(router->host, GPULAP_ERROR_OUT_OF_MEMORY, "cannot start a thread to deliver events");
}

void gpulap_flush_thread_stop(struct flush_thread *flusher) {
    if (!flusher->process_id)
        return;
    gpulap_exit_remove_hook(&flusher->exit_hook);
    gpulap_lock(&flusher->mutex);
    signal_flush_thread_to_stop(flusher);
    gpulap_thread_join(&flusher->thread);
    release_flush_thread(flusher);
}
