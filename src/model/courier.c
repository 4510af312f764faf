/* The thread that delivers waiting events while nothing else does. */
#include "model/courier.h"

#include "base/process.h"
#include "model/profiler.h"

/* An event waits for two periods at most. While frames come faster than this, the courier takes no shared lock. */
#define COURIER_PERIOD_NS 100000000

static void run_courier(void *argument) {
    gpulap_profiler *profiler = argument;
    struct courier *courier = &profiler->courier;
    gpulap_lock(&courier->mutex);
    while (!courier->is_stopping) {
        atomic_store_explicit(&profiler->has_drained, false, memory_order_relaxed);
        gpulap_condition_wait(&courier->wake, &courier->mutex, COURIER_PERIOD_NS);
        if (!atomic_load_explicit(&profiler->has_drained, memory_order_relaxed))
            gpulap_profiler_try_drain(profiler);
    }
    gpulap_unlock(&courier->mutex);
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
    if (gpulap_thread_start(&courier->thread, run_courier, profiler))
        return GPULAP_OK;
    release_courier(courier);
    return gpulap_fail(&profiler->host, GPULAP_ERROR_OUT_OF_MEMORY, "cannot start a thread to deliver events");
}

void gpulap_courier_stop(gpulap_profiler *profiler) {
    struct courier *courier = &profiler->courier;
    if (!courier->process_id)
        return;
    gpulap_lock(&courier->mutex);
    courier->is_stopping = true;
    gpulap_condition_wake_all(&courier->wake);
    gpulap_unlock(&courier->mutex);
    gpulap_thread_join(&courier->thread);
    release_courier(courier);
}
