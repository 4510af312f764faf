/* The profiler as a meeting place: sources put frames and events in, and sinks take them out. */
#ifndef GPULAP_MODEL_PROFILER_H
#define GPULAP_MODEL_PROFILER_H

#include "base/array.h"
#include "model/flush_thread.h"
#include "os/thread.h"

#include <gpulap/sink.h>

/* A part that feeds the timeline. Each callback may be null, and all but `close` run under the delivery lock. */
struct source {
    struct source *next;
    /* Delivers the events that have been waiting. */
    void (*drain)(struct source *source);
    /* Tells a sink that has just started, and alone, what it has missed and still holds: names, live allocations. */
    void (*greet)(struct source *source, const gpulap_sink *sink);
    /* Copies the sites that it still points to, since the library that holds them may be unloaded next. */
    void (*copy_sites)(struct source *source);
    /* The profiler is being destroyed, and its sinks are still open. */
    void (*close)(struct source *source);
};

/* What a sink has that writes files on a thread of its own. The profiler flushes it in these two steps. */
struct gpulap_writer {
    void *user;
    void (*begin_flush)(void *user);          /* under the delivery lock, so it does not wait */
    gpulap_result (*await_flush)(void *user); /* beside the sink's other callbacks, but for `close` */
};

struct attached_sink {
    gpulap_sink_id id;
    gpulap_sink sink;
};

struct gpulap_profiler {
    struct gpu *gpu; /* null without a GPU */
    /* Copies the sites that GPU scopes point to, since their library may be unloaded next. Called with no lock held. */
    void (*copy_gpu_sites)(struct gpu *gpu);
    _Atomic(struct cpu *) cpu; /* null until the first CPU event */
    struct host host;
    struct exit_guard exit_guard;
    gpulap_timeline_info info;
    char process_name[256];
    _Atomic uint32_t full_timing_frames; /* frames still to be timed whole, whatever the budget and the filters */

    _Atomic bool has_drained; /* since the courier last looked */

    struct mutex roster;    /* taken before the delivery lock. `sinks` changes under both, so either keeps it still. */
    struct courier courier; /* runs while a sink writes what it is given */

    struct mutex delivery; /* guards the rest, and is held while a sink runs */
    GPULAP_ARRAY(struct attached_sink) sinks;
    gpulap_sink_id last_sink_id;
    struct source *sources;
    struct source diagnostics; /* see diagnostics.h */
};

/* The site of whatever has none. */
extern const gpulap_site gpulap_no_site;

/* These take the delivery lock. Removing a source drains it, and does not close it. */
void gpulap_profiler_add_source(gpulap_profiler *profiler, struct source *source);
void gpulap_profiler_remove_source(gpulap_profiler *profiler, struct source *source);

/* Drains, unless another thread is delivering. */
void gpulap_profiler_try_drain(gpulap_profiler *profiler);

/* Each takes the delivery lock, drains the sources, and then gives the sinks a frame or events. */
void gpulap_emit_frame(gpulap_profiler *profiler, const gpulap_frame *frame);
void gpulap_emit_events(gpulap_profiler *profiler, const gpulap_event *events, size_t count);

/* These need the delivery lock. */
void gpulap_profiler_drain(gpulap_profiler *profiler);
void gpulap_profiler_deliver_frame(gpulap_profiler *profiler, const gpulap_frame *frame);
void gpulap_profiler_deliver_events(gpulap_profiler *profiler, const gpulap_event *events, size_t count);

#endif
