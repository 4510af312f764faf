/* Delivering events during exit and after it, when an engine's sink may be gone. */
#include "model/sink_list.h"

static bool is_safe_at_exit(const gpulap_sink *sink) {
    return sink->writer && sink->writer->is_safe_at_exit;
}

static void deliver_to_kind(const struct sink_list *sinks, bool to_safe, const gpulap_event *events, size_t count) {
    for (size_t i = 0; count && i < sinks->count; i++) {
        const gpulap_sink *sink = &sinks->items[i].sink;
        if (sink->events && is_safe_at_exit(sink) == to_safe)
            sink->events(sink->user, events, count);
    }
}

void gpulap_deliver_since_exit(const struct sink_list *sinks, const gpulap_event *events, size_t count) {
    struct held_events *held = sinks->held;
    struct host plain; /* the engine's allocator may be gone too */
    gpulap_host_init(&plain, NULL);
    deliver_to_kind(sinks, true, events, count);
    if (held->is_exiting) {
        bool is_wanted = false;
        for (size_t i = 0; i < sinks->count; i++)
            is_wanted |= sinks->items[i].sink.events && !is_safe_at_exit(&sinks->items[i].sink);
        for (size_t i = 0; is_wanted && i < count; i++)
            gpulap_event_list_put(&plain, &held->events, 0, &events[i]);
        return;
    }
    for (const struct listed_event *listed = held->events.first; listed; listed = listed->next)
        deliver_to_kind(sinks, false, &listed->event, 1);
    gpulap_event_list_free(&plain, &held->events);
    deliver_to_kind(sinks, false, events, count);
}
