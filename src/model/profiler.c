/* The profiler's lifetime, its sources and its sinks. */
#include "model/profiler.h"

#include "model/diagnostics.h"
#include "os/clock.h"
#include "os/process.h"

#include <inttypes.h>
#include <string.h>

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
    gpulap_mutex_init(&profiler->roster);
    gpulap_mutex_init(&profiler->delivery);
    gpulap_process_name(profiler->process_name, sizeof profiler->process_name);
    profiler->info = (gpulap_timeline_info){
        .process_id = gpulap_process_id(),
        .process_name = profiler->process_name,
        .device_name = "",
        .start_ns = gpulap_now_ns(),
        .boottime_offset_ns = gpulap_clock_boottime_offset_ns(),
    };
    gpulap_add_diagnostics_source(profiler);
    *out = profiler;
    return GPULAP_OK;
}

static gpulap_result close_sink(const gpulap_sink *sink) {
    return sink->close ? sink->close(sink->user) : GPULAP_OK;
}

static void keep_first_error(gpulap_result *first_error, gpulap_result result) {
    *first_error = *first_error != GPULAP_OK ? *first_error : result;
}

/* A fork leaves the courier and the writers' threads behind, so the child would wait for them for ever. */
static bool is_cut_off_by_fork(gpulap_profiler *profiler, const char *call) {
    const uint32_t process_id = profiler->courier.process_id;
    if (!process_id || process_id == gpulap_process_id())
        return false;
    gpulap_fail(&profiler->host, GPULAP_ERROR_UNSUPPORTED,
                "%s does nothing after a fork: the profiler's files belong to process %" PRIu32, call, process_id);
    return true;
}

gpulap_result gpulap_destroy(gpulap_profiler *profiler) {
    if (!profiler)
        return GPULAP_OK;
    if (is_cut_off_by_fork(profiler, __func__))
        return GPULAP_ERROR_UNSUPPORTED;
    while (profiler->sources) {
        struct source *source = profiler->sources;
        gpulap_profiler_remove_source(profiler, source);
        if (source->close)
            source->close(source);
    }
    gpulap_result first_error = GPULAP_OK;
    while (profiler->sinks.count)
        keep_first_error(&first_error, gpulap_remove_sink(profiler, profiler->sinks.items[0].id));
    gpulap_array_free(&profiler->host, &profiler->sinks);
    gpulap_mutex_destroy(&profiler->delivery);
    gpulap_mutex_destroy(&profiler->roster);
    gpulap_messages_free(&profiler->host);
    gpulap_free(&profiler->host, profiler);
    return first_error;
}

void gpulap_profiler_add_source(gpulap_profiler *profiler, struct source *source) {
    gpulap_lock(&profiler->delivery);
    source->next = profiler->sources;
    profiler->sources = source;
    for (size_t i = 0; source->greet && i < profiler->sinks.count; i++)
        source->greet(source, &profiler->sinks.items[i].sink);
    gpulap_unlock(&profiler->delivery);
}

void gpulap_profiler_remove_source(gpulap_profiler *profiler, struct source *source) {
    gpulap_lock(&profiler->delivery);
    if (source->drain)
        source->drain(source);
    struct source **link = &profiler->sources;
    while (*link != source)
        link = &(*link)->next;
    *link = source->next;
    gpulap_unlock(&profiler->delivery);
}

void gpulap_profiler_drain(gpulap_profiler *profiler) {
    atomic_store_explicit(&profiler->has_drained, true, memory_order_relaxed);
    for (struct source *source = profiler->sources; source; source = source->next)
        if (source->drain)
            source->drain(source);
}

void gpulap_profiler_try_drain(gpulap_profiler *profiler) {
    if (gpulap_try_lock(&profiler->delivery)) {
        gpulap_profiler_drain(profiler);
        gpulap_unlock(&profiler->delivery);
    }
}

void gpulap_profiler_deliver_frame(gpulap_profiler *profiler, const gpulap_frame *frame) {
    for (size_t i = 0; i < profiler->sinks.count; i++) {
        const gpulap_sink *sink = &profiler->sinks.items[i].sink;
        if (sink->frame)
            sink->frame(sink->user, frame);
    }
}

void gpulap_profiler_deliver_events(gpulap_profiler *profiler, const gpulap_event *events, size_t count) {
    for (size_t i = 0; i < profiler->sinks.count; i++) {
        const gpulap_sink *sink = &profiler->sinks.items[i].sink;
        if (sink->events)
            sink->events(sink->user, events, count);
    }
}

void gpulap_emit_frame(gpulap_profiler *profiler, const gpulap_frame *frame) {
    gpulap_lock(&profiler->delivery);
    gpulap_profiler_drain(profiler);
    gpulap_profiler_deliver_frame(profiler, frame);
    gpulap_unlock(&profiler->delivery);
}

void gpulap_emit_events(gpulap_profiler *profiler, const gpulap_event *events, size_t count) {
    gpulap_lock(&profiler->delivery);
    gpulap_profiler_drain(profiler);
    gpulap_profiler_deliver_events(profiler, events, count);
    gpulap_unlock(&profiler->delivery);
}

static gpulap_sink_id attach_sink(gpulap_profiler *profiler, const gpulap_sink *sink) {
    if (!gpulap_array_reserve(&profiler->host, &profiler->sinks, profiler->sinks.count + 1))
        return 0;
    gpulap_profiler_drain(profiler);
    if (sink->start)
        sink->start(sink->user, &profiler->info);
    for (struct source *source = profiler->sources; source; source = source->next)
        if (source->greet)
            source->greet(source, sink);
    profiler->sinks.items[profiler->sinks.count++] = (struct attached_sink){++profiler->last_sink_id, *sink};
    return profiler->last_sink_id;
}

static bool needs_courier(const gpulap_sink *sink) {
    return sink->writer || sink->flush;
}

static void stop_unneeded_courier(gpulap_profiler *profiler) {
    for (size_t i = 0; i < profiler->sinks.count; i++)
        if (needs_courier(&profiler->sinks.items[i].sink))
            return;
    gpulap_courier_stop(profiler);
}

gpulap_result gpulap_add_sink(gpulap_profiler *profiler, const gpulap_sink *sink, gpulap_sink_id *id) {
    if (id)
        *id = 0;
    if (!profiler)
        return sink ? close_sink(sink) : GPULAP_OK;
    if (!sink)
        return gpulap_fail(&profiler->host, GPULAP_ERROR_INVALID_ARGUMENT, "gpulap_add_sink: the sink is null");
    if (is_cut_off_by_fork(profiler, __func__)) {
        close_sink(sink);
        return GPULAP_ERROR_UNSUPPORTED;
    }
    gpulap_sink_id attached = 0;
    gpulap_lock(&profiler->roster);
    if (!needs_courier(sink) || gpulap_courier_start(profiler) == GPULAP_OK) {
        gpulap_lock(&profiler->delivery);
        attached = attach_sink(profiler, sink);
        gpulap_unlock(&profiler->delivery);
    }
    stop_unneeded_courier(profiler);
    gpulap_unlock(&profiler->roster);
    if (!attached) {
        close_sink(sink);
        return GPULAP_ERROR_OUT_OF_MEMORY;
    }
    if (id)
        *id = attached;
    return GPULAP_OK;
}

gpulap_result gpulap_remove_sink(gpulap_profiler *profiler, gpulap_sink_id id) {
    if (!profiler || !id)
        return GPULAP_OK;
    if (is_cut_off_by_fork(profiler, __func__))
        return GPULAP_ERROR_UNSUPPORTED;
    struct attached_sink removed = {0};
    gpulap_lock(&profiler->roster);
    gpulap_lock(&profiler->delivery);
    gpulap_profiler_drain(profiler);
    for (size_t i = 0; i < profiler->sinks.count && !removed.id; i++) {
        struct attached_sink *attached = &profiler->sinks.items[i];
        if (attached->id == id) {
            removed = *attached;
            memmove(attached, attached + 1, (--profiler->sinks.count - i) * sizeof *attached);
        }
    }
    gpulap_unlock(&profiler->delivery);
    stop_unneeded_courier(profiler);
    gpulap_unlock(&profiler->roster);
    if (!removed.id)
        return gpulap_fail(&profiler->host, GPULAP_ERROR_INVALID_ARGUMENT, "no sink has the id %" PRIu64, id);
    return close_sink(&removed.sink); /* outside the locks, since it may wait for the disk */
}

gpulap_result gpulap_flush(gpulap_profiler *profiler) {
    if (!profiler)
        return GPULAP_OK;
    if (is_cut_off_by_fork(profiler, __func__))
        return GPULAP_ERROR_UNSUPPORTED;
    if (profiler->copy_gpu_sites)
        profiler->copy_gpu_sites(profiler->gpu);
    gpulap_result first_error = GPULAP_OK;
    gpulap_lock(&profiler->roster);
    gpulap_lock(&profiler->delivery);
    gpulap_profiler_drain(profiler);
    for (struct source *source = profiler->sources; source; source = source->next)
        if (source->copy_sites)
            source->copy_sites(source);
    for (size_t i = 0; i < profiler->sinks.count; i++) {
        const gpulap_sink *sink = &profiler->sinks.items[i].sink;
        if (sink->writer)
            sink->writer->begin_flush(sink->writer->user);
        else if (sink->flush)
            keep_first_error(&first_error, sink->flush(sink->user));
    }
    gpulap_unlock(&profiler->delivery); /* so that the render thread does not wait for the disk too */
    for (size_t i = 0; i < profiler->sinks.count; i++) {
        const struct gpulap_writer *writer = profiler->sinks.items[i].sink.writer;
        if (writer)
            keep_first_error(&first_error, writer->await_flush(writer->user));
    }
    gpulap_unlock(&profiler->roster);
    return first_error;
}
