/* The thread that delivers waiting events while nothing else does. */
#include "model/flush_thread.h"

#include "model/diagnostics.h"
#include "model/profiler.h"
#include "os/process.h"

/* An event waits for two periods at most, which with a file sink's period makes less than the 100 ms that a crash may
 * lose. While frames come faster than this, the courier takes no shared lock. */
#define COURIER_PERIOD_NS 25000000

/* A sink of the engine's may be gone by now. If it is not, it must not miss events, so then they all stay waiting. */
static void drain_at_exit(gpulap_profiler *profiler) {
    if (!gpulap_exit_lock(&profiler->delivery))
        return;
    bool has_engine_sink = false;
    for (size_t i = 0; i < profiler->sinks.count; i++)
        has_engine_sink |= profiler->sinks.items[i].sink.events && !profiler->sinks.items[i].sink.writer;
    if (!has_engine_sink) {
        gpulap_profiler_drain(profiler);
        gpulap_deliver_diagnostics(profiler, &profiler->host.messages, true);
    }
    gpulap_unlock(&profiler->delivery);
}

static void run_courier(void *argument) {
    gpulap_profiler *profiler = argument;
    struct courier *courier = &profiler->courier;
    gpulap_lock(&courier->mutex);
    while (!courier->is_stopping) {
        atomic_store_explicit(&profiler->has_drained, false, memory_order_relaxed);
        gpulap_condition_wait(&courier->wake, &courier->mutex, COURIER_PERIOD_NS);
        if (!courier->is_stopping && !atomic_load_explicit(&profiler->has_drained, memory_order_relaxed))
            gpulap_profiler_try_drain(profiler);
    }
    gpulap_unlock(&courier->mutex);
    if (gpulap_exit_hooks_are_running())
        drain_at_exit(profiler);
}

/* Has the lock, and lets go of it. */
static void dismiss_courier(struct courier *courier) {
    courier->is_stopping = true;
    gpulap_condition_wake_all(&courier->wake);
    gpulap_unlock(&courier->mutex);
}

static void stop_courier_at_exit(void *user) {
    struct courier *courier = user;
    if (!gpulap_exit_lock(&courier->mutex))
        return;
    dismiss_courier(courier);
    courier->has_thread = !gpulap_thread_try_join(&courier->thread, GPULAP_EXIT_PATIENCE_MS);
}

static void release_courier(struct courier *courier) {
    gpulap_condition_destroy(&courier->wake);
    gpulap_mutex_destroy(&courier->mutex);
    courier->is_stopping = false;
    courier->process_id = 0;
}

gpulap_result gpulap_courier_start(gpulap_profiler *profiler) {
    struct courier *courier = &profiler->courier;
    if (courier->process_id)
        return GPULAP_OK;
    courier->process_id = gpulap_process_id();
    gpulap_mutex_init(&courier->mutex);
    gpulap_condition_init(&courier->wake);
    courier->has_thread = gpulap_thread_start(&courier->thread, run_courier, profiler);
    if (courier->has_thread) {
        courier->exit_hook = (struct exit_hook){stop_courier_at_exit, courier, .goes_first = true};
        gpulap_exit_add_hook(&courier->exit_hook, &profiler->exit_guard);
        return GPULAP_OK;
    }
    release_courier(courier);
    return gpulap_fail(&profiler->host, GPULAP_ERROR_OUT_OF_MEMORY, "cannot start a thread to deliver events");
}

void gpulap_courier_stop(gpulap_profiler *profiler) {
    struct courier *courier = &profiler->courier;
    if (!courier->process_id)
        return;
    gpulap_exit_remove_hook(&courier->exit_hook);
    gpulap_lock(&courier->mutex);
    dismiss_courier(courier);
    if (courier->has_thread)
        gpulap_thread_join(&courier->thread);
    release_courier(courier);
}
