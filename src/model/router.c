/* Takes frames and events from a profiler's sources to its sinks. */
#include "model/router.h"

#include "base/array.h"
#include "model/diagnostics.h"
#include "os/exit.h"

#include <string.h>

/* ---- The profiler's own log, as a source ---- */

static void drain_own_diagnostics(struct source *source) {
    gpulap_deliver_diagnostics(source->sinks, &source->router->host->messages, false);
}

static void replay_own_diagnostics(struct source *source, const gpulap_sink *sink) {
    gpulap_replay_diagnostics(&source->router->host->messages, sink);
}

static void close_own_diagnostics(struct source *source) {
    gpulap_lock(&source->router->lock);
    gpulap_deliver_diagnostics(source->sinks, &source->router->host->messages, true);
    gpulap_unlock(&source->router->lock);
}

void gpulap_router_init(struct router *router, struct host *host) {
    gpulap_mutex_init(&router->lock);
    router->host = host;
    host->messages.keeps_copies = true;
    /* Sources close newest first, so this one passes on what the others log as they close. */
    router->diagnostics = (struct source){
        .drain = drain_own_diagnostics, .replay_state = replay_own_diagnostics, .close = close_own_diagnostics};
    gpulap_router_add_source(router, &router->diagnostics);
}

void gpulap_router_destroy(struct router *router) {
    gpulap_array_free(router->host, &router->sinks);
    gpulap_mutex_destroy(&router->lock);
}

/* ---- Sources ---- */

static struct source *find_numbered_source(const struct router *router, void (*close)(struct source *),
                                           uint32_t number) {
    struct source *source = router->sources;
    while (source && (source->close != close || source->number != number))
        source = source->next;
    return source;
}

static void link_source(struct router *router, struct source *source) {
    source->router = router;
    source->sinks = &router->sinks;
    source->number = 1;
    while (find_numbered_source(router, source->close, source->number))
        source->number++;
    struct source **link = &router->sources;
    while (source->closes_last && *link)
        link = &(*link)->next;
    source->next = *link;
    *link = source;
    for (size_t i = 0; source->replay_state && i < router->sinks.count; i++)
        source->replay_state(source, &router->sinks.items[i].sink);
}

void gpulap_router_add_source(struct router *router, struct source *source) {
    gpulap_lock(&router->lock);
    link_source(router, source);
    gpulap_unlock(&router->lock);
}

struct source *gpulap_router_add_unique_source(struct router *router, struct source *source) {
    gpulap_lock(&router->lock);
    struct source *earlier = find_numbered_source(router, source->close, 1);
    if (!earlier)
        link_source(router, source);
    gpulap_unlock(&router->lock);
    return earlier ? earlier : source;
}

void gpulap_router_remove_source(struct source *source) {
    struct router *router = source->router;
    gpulap_lock(&router->lock);
    if (source->drain)
        source->drain(source);
    struct source **link = &router->sources;
    while (*link != source)
        link = &(*link)->next;
    *link = source->next;
    gpulap_unlock(&router->lock);
}

void gpulap_router_close_sources(struct router *router) {
    for (struct source *source; (source = router->sources);) {
        gpulap_router_remove_source(source);
        if (source->close)
            source->close(source);
    }
}

void gpulap_router_run(struct router *router, void (*job)(void *argument), void *argument) {
    gpulap_lock(&router->lock);
    job(argument);
    gpulap_unlock(&router->lock);
}

/* ---- Delivering ---- */

static void drain_sources(struct router *router) {
    atomic_store_explicit(&router->has_drained, true, memory_order_relaxed);
    if (router->sinks.held)
        gpulap_deliver_since_exit(&router->sinks, NULL, 0);
    for (struct source *source = router->sources; source; source = source->next)
        if (source->drain)
            source->drain(source);
}

void gpulap_router_deliver(struct router *router, const gpulap_frame *frame, const gpulap_event *events, size_t count) {
    gpulap_lock(&router->lock);
    drain_sources(router);
    if (frame && !frame->is_side_work)
        router->newest_ended_id = GPULAP_MAX(router->newest_ended_id, frame->id);
    if (count && events->kind == GPULAP_EVENT_FRAME_MARK)
        router->newest_ended_id = GPULAP_MAX(router->newest_ended_id, (gpulap_frame_id)events->as.value);
    for (size_t i = 0; frame && i < router->sinks.count; i++) {
        const gpulap_sink *sink = &router->sinks.items[i].sink;
        if (sink->frame)
            sink->frame(sink->user, frame);
    }
    if (count)
        gpulap_deliver_events(&router->sinks, events, count);
    gpulap_unlock(&router->lock);
}

bool gpulap_router_deliver_by(struct router *router, bool waits,
                              void (*deliver)(const struct sink_list *sinks, void *user), void *user) {
    if (waits)
        gpulap_lock(&router->lock);
    else if (!gpulap_try_lock(&router->lock))
        return false;
    drain_sources(router);
    deliver(&router->sinks, user);
    gpulap_unlock(&router->lock);
    return true;
}

void gpulap_router_try_drain(struct router *router) {
    if (gpulap_try_lock(&router->lock)) {
        drain_sources(router);
        gpulap_unlock(&router->lock);
    }
}

void gpulap_router_drain_at_exit(struct router *router) {
    if (!gpulap_exit_lock(&router->lock))
        return;
    router->sinks.held = &router->held;
    router->held.is_exiting = true;
    drain_sources(router);
    gpulap_deliver_diagnostics(&router->sinks, &router->host->messages, true);
    router->held.is_exiting = false;
    gpulap_unlock(&router->lock);
}

/* ---- Sinks ---- */

gpulap_sink_id gpulap_router_attach(struct router *router, const gpulap_sink *sink, const gpulap_timeline_info *info) {
    gpulap_sink_id id = 0;
    gpulap_lock(&router->lock);
    if (gpulap_array_reserve(router->host, &router->sinks, router->sinks.count + 1)) {
        drain_sources(router);
        if (sink->start)
            sink->start(sink->user, info);
        for (struct source *source = router->sources; source; source = source->next)
            if (source->replay_state)
                source->replay_state(source, sink);
        id = ++router->last_sink_id;
        router->sinks.items[router->sinks.count++] = (struct attached_sink){id, *sink};
    }
    gpulap_unlock(&router->lock);
    return id;
}

bool gpulap_router_detach(struct router *router, gpulap_sink_id id, gpulap_sink *detached) {
    bool is_found = false;
    gpulap_lock(&router->lock);
    drain_sources(router);
    for (size_t i = 0; i < router->sinks.count && !is_found; i++) {
        struct attached_sink *attached = &router->sinks.items[i];
        is_found = attached->id == id;
        if (is_found) {
            *detached = attached->sink;
            memmove(attached, attached + 1, (--router->sinks.count - i) * sizeof *attached);
        }
    }
    gpulap_unlock(&router->lock);
    return is_found;
}

gpulap_result gpulap_router_flush(struct router *router) {
    gpulap_result result = GPULAP_OK;
    gpulap_lock(&router->lock);
    drain_sources(router);
    for (struct source *source = router->sources; source; source = source->next)
        if (source->copy_sites)
            source->copy_sites(source);
    for (size_t i = 0; i < router->sinks.count; i++) {
        const gpulap_sink *sink = &router->sinks.items[i].sink;
        if (sink->writer)
            sink->writer->begin_flush(sink->writer->user);
        else if (sink->flush)
            result = gpulap_first_error(result, sink->flush(sink->user));
    }
    gpulap_unlock(&router->lock); /* so that the render thread does not wait for the disk too */
    for (size_t i = 0; i < router->sinks.count; i++) {
        const gpulap_writer *writer = router->sinks.items[i].sink.writer;
        if (writer)
            result = gpulap_first_error(result, writer->await_flush(writer->user));
    }
    return result;
}
