/* The sinks that are attached to a profiler. */
#ifndef GPULAP_MODEL_SINK_LIST_H
#define GPULAP_MODEL_SINK_LIST_H

#include "model/event_list.h"

#include <gpulap/sink.h>

struct attached_sink {
    gpulap_sink_id id;
    gpulap_sink sink;
};

/* At exit, only the sinks that are marked is_safe_at_exit get the waiting events. Copies are held for the others, which
 * get them if a later destructor shows that they are still there, by delivering, flushing or destroying. */
struct held_events {
    bool is_exiting; /* the delivery at exit is under way */
    struct event_list events;
};

/* The first three fields are a GPULAP_ARRAY. */
struct sink_list {
    struct attached_sink *items;
    size_t count;
    size_t capacity;
    struct held_events *held; /* null until exit */
};

/* gpulap_deliver_events for a list that has `held`. `count` may be 0, to deliver only what is held. */
void gpulap_deliver_since_exit(const struct sink_list *sinks, const gpulap_event *events, size_t count);

static inline void gpulap_deliver_events(const struct sink_list *sinks, const gpulap_event *events, size_t count) {
    if (GPULAP_UNLIKELY(sinks->held)) {
        gpulap_deliver_since_exit(sinks, events, count);
        return;
    }
    for (size_t i = 0; i < sinks->count; i++) {
        const gpulap_sink *sink = &sinks->items[i].sink;
        if (sink->events)
            sink->events(sink->user, events, count);
    }
}

/* Events that a source gathers, so that the sinks get many in one call. Zero is empty. */
struct gathered_events {
    size_t count;
    gpulap_event items[256];
};

static inline void gpulap_deliver_gathered(const struct sink_list *sinks, struct gathered_events *gathered) {
    if (gathered->count)
        gpulap_deliver_events(sinks, gathered->items, gathered->count);
    gathered->count = 0;
}

/* The place for one more event. If there is none, the others are delivered first. */
static GPULAP_INLINE gpulap_event *gpulap_gather_event(const struct sink_list *sinks,
                                                       struct gathered_events *gathered) {
    if (GPULAP_UNLIKELY(gathered->count == GPULAP_COUNT_OF(gathered->items)))
        gpulap_deliver_gathered(sinks, gathered);
    return &gathered->items[gathered->count++];
}

#endif
