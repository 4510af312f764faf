/* The profiler's lifetime, its flush thread, and the public calls that add, remove and flush sinks. */
#include "model/profiler.h"

#include "os/clock.h"
#include "os/process.h"

#include <inttypes.h>

/* An event waits for two periods at most, which with a file sink's period makes less than the 100 ms that a crash may
 * lose. While frames come faster than this, the flush thread takes no shared lock. */
#define FLUSH_THREAD_PERIOD_NS 25000000

const gpulap_site gpulap_no_site = {.name = "", .category = "", .file = ""};

gpulap_result gpulap_create_without_gpu(const gpulap_host *callbacks, gpulap_profiler **out) {
    struct host host;
    const gpulap_result result = gpulap_host_init(&host, callbacks);
    if (!out)
        return gpulap_fail(&host, GPULAP_ERROR_INVALID_ARGUMENT, "the place for the profiler is null");
    *out = NULL;
    if (result != GPULAP_OK)
        return result;
    gpulap_profiler *profiler = gpulap_allocate_zeroed(&host, sizeof *profiler);
    if (!profiler)
        return GPULAP_ERROR_OUT_OF_MEMORY;
    profiler->host.callbacks = gpulap_exit_guard(&profiler->exit_guard, host.callbacks);
    gpulap_mutex_init(&profiler->sinks_lock);
    gpulap_process_name(profiler->process_name, sizeof profiler->process_name);
    profiler->info = (gpulap_timeline_info){
        .process_id = gpulap_process_id(),
        .process_name = profiler->process_name,
        .device_name = "",
        .start_ns = gpulap_now_ns(),
        .boottime_offset_ns = gpulap_clock_boottime_offset_ns(),
    };
    gpulap_router_init(&profiler->router, &profiler->host);
    *out = profiler;
    return GPULAP_OK;
}

static gpulap_result close_sink(const gpulap_sink *sink) {
    return sink->close ? sink->close(sink->user) : GPULAP_OK;
}

/* A child of fork has neither the flush thread nor the writer threads, so it would wait for them for ever. */
static bool refuse_after_fork(gpulap_profiler *profiler, const char *call) {
    const uint32_t process_id = profiler->flush_process_id;
    if (!process_id || process_id == gpulap_process_id())
        return false;
    gpulap_fail(&profiler->host, GPULAP_ERROR_UNSUPPORTED,
                "%s does nothing after a fork: the profiler's files belong to process %" PRIu32, call, process_id);
    return true;
}

gpulap_result gpulap_destroy(gpulap_profiler *profiler) {
    if (!profiler)
        return GPULAP_OK;
    if (refuse_after_fork(profiler, __func__))
        return GPULAP_ERROR_UNSUPPORTED;
    if (atomic_load(&profiler->is_owned_by_device))
        return gpulap_fail(
            &profiler->host, GPULAP_ERROR_INVALID_ARGUMENT,
            "gpulap_destroy does nothing to the profiler of gpulap_profiler_of: vkDestroyDevice destroys it");
    gpulap_router_close_sources(&profiler->router);
    gpulap_result result = GPULAP_OK;
    while (profiler->router.sinks.count)
        result = gpulap_first_error(result, gpulap_remove_sink(profiler, profiler->router.sinks.items[0].id));
    gpulap_router_destroy(&profiler->router);
    gpulap_mutex_destroy(&profiler->sinks_lock);
    gpulap_messages_free(&profiler->host);
    gpulap_free(&profiler->host, profiler);
    return result;
}

/* ---- The flush thread ---- */

/* Delivers waiting events while nothing else does, so that files get what led up to a hang. */
static void drain_if_idle(void *user, bool is_last) {
    struct router *router = user;
    if (!is_last && !atomic_load_explicit(&router->has_drained, memory_order_relaxed))
        gpulap_router_try_drain(router);
    atomic_store_explicit(&router->has_drained, false, memory_order_relaxed);
    if (is_last && gpulap_exit_hooks_are_running())
        gpulap_router_drain_at_exit(router);
}

static bool needs_flush_thread(const gpulap_sink *sink) {
    return sink->writer || sink->flush;
}

static gpulap_result start_flush_thread(gpulap_profiler *profiler) {
    if (profiler->flush_process_id)
        return GPULAP_OK;
    profiler->router.has_drained = true; /* so that the first drain comes only after a period */
    profiler->flush_thread =
        (struct periodic_thread){drain_if_idle, &profiler->router, .interval_ns = FLUSH_THREAD_PERIOD_NS};
    if (!gpulap_periodic_thread_start(&profiler->flush_thread, &profiler->exit_guard))
        return gpulap_fail(&profiler->host, GPULAP_ERROR_OUT_OF_MEMORY, "cannot start a thread to deliver events");
    profiler->flush_process_id = gpulap_process_id();
    return GPULAP_OK;
}

static void stop_unneeded_flush_thread(gpulap_profiler *profiler) {
    for (size_t i = 0; i < profiler->router.sinks.count; i++)
        if (needs_flush_thread(&profiler->router.sinks.items[i].sink))
            return;
    if (profiler->flush_process_id)
        gpulap_periodic_thread_stop(&profiler->flush_thread);
    profiler->flush_process_id = 0;
}

/* ---- Sinks ---- */

static gpulap_result check_sink(gpulap_profiler *profiler, const gpulap_sink *sink) {
    struct host *host = &profiler->host;
    if (refuse_after_fork(profiler, "gpulap_add_sink"))
        return GPULAP_ERROR_UNSUPPORTED;
    const gpulap_result result = gpulap_check_reserved(host, gpulap_sink, sink);
    if (result != GPULAP_OK || !sink->writer)
        return result;
    if (!sink->writer->begin_flush || !sink->writer->await_flush)
        return gpulap_fail(host, GPULAP_ERROR_INVALID_ARGUMENT,
                           "gpulap_add_sink: a writer needs both begin_flush and await_flush");
    return gpulap_check_reserved(host, gpulap_writer, sink->writer);
}

gpulap_result gpulap_add_sink(gpulap_profiler *profiler, const gpulap_sink *sink, gpulap_sink_id *id) {
    if (id)
        *id = 0;
    if (!profiler)
        return sink ? close_sink(sink) : GPULAP_OK;
    if (!sink)
        return gpulap_fail(&profiler->host, GPULAP_ERROR_INVALID_ARGUMENT, "gpulap_add_sink: the sink is null");
    gpulap_result result = check_sink(profiler, sink);
    gpulap_sink_id attached = 0;
    if (result == GPULAP_OK) {
        gpulap_lock(&profiler->sinks_lock);
        if (!needs_flush_thread(sink) || start_flush_thread(profiler) == GPULAP_OK)
            attached = gpulap_router_attach(&profiler->router, sink, &profiler->info);
        stop_unneeded_flush_thread(profiler);
        gpulap_unlock(&profiler->sinks_lock);
        result = attached ? GPULAP_OK : GPULAP_ERROR_OUT_OF_MEMORY;
    }
    if (!attached)
        close_sink(sink);
    if (id)
        *id = attached;
    return result;
}

gpulap_result gpulap_remove_sink(gpulap_profiler *profiler, gpulap_sink_id id) {
    if (!profiler || !id)
        return GPULAP_OK;
    if (refuse_after_fork(profiler, __func__))
        return GPULAP_ERROR_UNSUPPORTED;
    gpulap_sink removed;
    gpulap_lock(&profiler->sinks_lock);
    const bool is_found = gpulap_router_detach(&profiler->router, id, &removed);
    stop_unneeded_flush_thread(profiler);
    gpulap_unlock(&profiler->sinks_lock);
    if (!is_found)
        return gpulap_fail(&profiler->host, GPULAP_ERROR_INVALID_ARGUMENT, "no sink has the id %" PRIu64, id);
    return close_sink(&removed); /* outside the locks, since it may wait for the disk */
}

gpulap_result gpulap_flush_sinks(gpulap_profiler *profiler) {
    if (refuse_after_fork(profiler, "gpulap_flush"))
        return GPULAP_ERROR_UNSUPPORTED;
    gpulap_lock(&profiler->sinks_lock);
    const gpulap_result result = gpulap_router_flush(&profiler->router);
    gpulap_unlock(&profiler->sinks_lock);
    return result;
}

gpulap_result gpulap_flush(gpulap_profiler *profiler) {
    if (!profiler)
        return GPULAP_OK;
    if (refuse_after_fork(profiler, __func__))
        return GPULAP_ERROR_UNSUPPORTED;
    if (profiler->copy_gpu_sites)
        profiler->copy_gpu_sites(profiler->gpu);
    return gpulap_flush_sinks(profiler);
}
