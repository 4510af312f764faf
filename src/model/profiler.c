/* The profiler's lifetime, its sources and its sinks. */
#include "model/profiler.h"

#include "base/clock.h"
#include "base/process.h"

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
    profiler->host.callbacks = host.callbacks;
    gpulap_mutex_init(&profiler->delivery);
    gpulap_process_name(profiler->process_name, sizeof profiler->process_name);
    profiler->info = (gpulap_timeline_info){
        .process_id = gpulap_process_id(),
        .process_name = profiler->process_name,
        .device_name = "",
        .start_ns = gpulap_now_ns(),
        .boottime_offset_ns = gpulap_clock_boottime_offset_ns(),
    };
    *out = profiler;
    return GPULAP_OK;
}

static gpulap_result close_sink(const gpulap_sink *sink) {
    return sink->close ? sink->close(sink->user) : GPULAP_OK;
}

gpulap_result gpulap_destroy(gpulap_profiler *profiler) {
    if (!profiler)
        return GPULAP_OK;
    while (profiler->sources) {
        struct source *source = profiler->sources;
        gpulap_profiler_remove_source(profiler, source);
        if (source->close)
            source->close(source);
    }
    gpulap_result first_error = GPULAP_OK;
    while (profiler->sinks.count) {
        const gpulap_result result = gpulap_remove_sink(profiler, profiler->sinks.items[0].id);
        first_error = first_error != GPULAP_OK ? first_error : result;
    }
    gpulap_array_free(&profiler->host, &profiler->sinks);
    gpulap_mutex_destroy(&profiler->delivery);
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
    for (struct source *source = profiler->sources; source; source = source->next)
        if (source->drain)
            source->drain(source);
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

gpulap_result gpulap_add_sink(gpulap_profiler *profiler, const gpulap_sink *sink, gpulap_sink_id *id) {
    if (id)
        *id = 0;
    if (!profiler)
        return sink ? close_sink(sink) : GPULAP_OK;
    if (!sink)
        return gpulap_fail(&profiler->host, GPULAP_ERROR_INVALID_ARGUMENT, "gpulap_add_sink: the sink is null");
    gpulap_lock(&profiler->delivery);
    const gpulap_sink_id attached = attach_sink(profiler, sink);
    gpulap_unlock(&profiler->delivery);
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
    struct attached_sink removed = {0};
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
    if (!removed.id)
        return gpulap_fail(&profiler->host, GPULAP_ERROR_INVALID_ARGUMENT, "no sink has the id %" PRIu64, id);
    return close_sink(&removed.sink); /* outside the lock, since it may wait for the disk */
}

gpulap_result gpulap_flush(gpulap_profiler *profiler) {
    if (!profiler)
        return GPULAP_OK;
    gpulap_result first_error = GPULAP_OK;
    gpulap_lock(&profiler->delivery);
    gpulap_profiler_drain(profiler);
    for (size_t i = 0; i < profiler->sinks.count; i++) {
        const gpulap_sink *sink = &profiler->sinks.items[i].sink;
        const gpulap_result result = sink->flush ? sink->flush(sink->user) : GPULAP_OK;
        first_error = first_error != GPULAP_OK ? first_error : result;
    }
    gpulap_unlock(&profiler->delivery);
    return first_error;
}
