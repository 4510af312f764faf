/* The lasting effect of a series of events: thread names, diagnostics, facts about pipelines, changes to live memory,
 * and counters' last values. It stands in for events that a full buffer skipped, and for those that left a flight
 * recorder's window. An allocation that came and went cancels out, so its size follows what is alive and not what has
 * happened. */
#ifndef GPULAP_SINKS_STATE_SNAPSHOT_H
#define GPULAP_SINKS_STATE_SNAPSHOT_H

#include "model/allocations.h"

#include <gpulap/sink.h>

/* Zero is empty. */
struct state_snapshot {
    struct live_allocations allocations;
    struct event_list others;
    struct map tag_changes; /* how many each key has had */
    int64_t last_memory_ns; /* the time of the last memory event */
    size_t counter_count, thread_count, exit_count, scope_count, diagnostic_count, pipeline_fact_count;
};

void gpulap_snapshot_add(struct host *host, struct state_snapshot *snapshot, const gpulap_event *events, size_t count);

/* The same for a snapshot of all events from the first on. It keeps the beginning of each CPU scope until its end, and
 * nothing of a thread that has exited. */
void gpulap_snapshot_add_past(struct host *host, struct state_snapshot *snapshot, const gpulap_event *events,
                              size_t count);

/* Gives a sink the memory events, then the others, and the counters last. None is dated before `time_ns`. */
void gpulap_snapshot_replay(const struct state_snapshot *snapshot, int64_t time_ns, const gpulap_sink *sink);

/* Leaves it empty. */
void gpulap_snapshot_free(struct host *host, struct state_snapshot *snapshot);

#endif
