/* The sinks that are attached to a profiler. */
#ifndef GPULAP_MODEL_SINK_LIST_H
#define GPULAP_MODEL_SINK_LIST_H

#include <gpulap/sink.h>

struct attached_sink {
    gpulap_sink_id id;
    gpulap_sink sink;
};

/* A GPULAP_ARRAY with a name. */
struct sink_list {
    struct attached_sink *items;
    size_t count;
    size_t capacity;
};

static inline void gpulap_deliver_events(const struct sink_list *sinks, const gpulap_event *events, size_t count) {
    for (size_t i = 0; i < sinks->count; i++) {
        const gpulap_sink *sink = &sinks->items[i].sink;
        if (sink->events)
            sink->events(sink->user, events, count);
    }
}

#endif
