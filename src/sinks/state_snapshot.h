/* The lasting effect of a run of events: thread names, diagnostics, changes to live memory, and counters' last values.
 * It stands in for events that a full buffer skipped, and for those that left a flight recorder's window.
 * An allocation that came and went cancels out, so its size follows what is alive and not what has happened. */
#ifndef GPULAP_SINKS_DIGEST_H
#define GPULAP_SINKS_DIGEST_H

#include "base/array.h"
#include "base/map.h"

#include <gpulap/sink.h>

/* Zero is empty. */
struct digest {
    struct digest_entry *first, *last; /* in the order that they happened */
    struct map entries;                /* those that a later event can cancel or replace */
    struct map object_uses;            /* how many bindings and allocations of the driver each object has here */
    int64_t last_memory_ns;            /* the time of the last memory event */
    size_t counter_count, thread_count, exit_count, scope_count, diagnostic_count;
};

void gpulap_digest_add(struct host *host, struct digest *digest, const gpulap_event *events, size_t count);

/* The same for a digest of all events from the first on. It keeps the beginning of each CPU scope until its end, and
 * nothing of a thread that has exited. */
void gpulap_digest_add_past(struct host *host, struct digest *digest, const gpulap_event *events, size_t count);

/* Gives a sink all but the counters, in order, then the counters, none dated before `time_ns`. */
void gpulap_digest_tell(const struct digest *digest, int64_t time_ns, const gpulap_sink *sink);

/* Leaves it empty. */
void gpulap_digest_free(struct host *host, struct digest *digest);

#endif
