/* The router takes frames and events from a profiler's sources to its sinks, one delivery at a time.
 *
 * It alone takes the delivery lock, which is held whenever a sink runs. Each function here takes that lock, so neither
 * a sink nor a source's callback other than `close` may call one. */
#ifndef GPULAP_MODEL_ROUTER_H
#define GPULAP_MODEL_ROUTER_H

#include "base/host.h"
#include "model/sink_list.h"
#include "os/thread.h"

/* A part that feeds the timeline. Each callback may be null. All but `close` run one at a time, while no sink runs. */
struct source {
    /* Delivers the events that have been waiting. */
    void (*drain)(struct source *source);
    /* Gives one sink, which has just started, what earlier events established: names, live allocations. */
    void (*replay_state)(struct source *source, const gpulap_sink *sink);
    /* Copies the sites that it still points to, since the library that holds them may be unloaded next. */
    void (*copy_sites)(struct source *source);
    /* The profiler is being destroyed, and its sinks are still open. Sources with the same `close` are of one kind. */
    void (*close)(struct source *source);
    bool closes_last; /* other sources point to its memory */

    /* Set when it is added. */
    struct router *router;
    const struct sink_list *sinks; /* for the first three callbacks, and for the jobs of gpulap_router_run */
    uint32_t number;               /* the lowest from 1 that no other source of its kind had */
    struct source *next;
};

struct router {
    struct mutex lock; /* the delivery lock, which guards the rest */
    struct host *host;
    struct sink_list sinks;
    struct held_events held;
    gpulap_sink_id last_sink_id;
    gpulap_frame_id newest_ended_id; /* of the frames and frame marks that were delivered */
    struct source *sources;
    struct source diagnostics; /* of `host` */
    _Atomic bool has_drained;  /* set by each drain, and cleared by the flush thread */
};

void gpulap_router_init(struct router *router, struct host *host);
void gpulap_router_destroy(struct router *router);

/* ---- Sources ---- */

void gpulap_router_add_source(struct router *router, struct source *source);

/* Adds `source` unless there is one of its kind, and returns whichever is attached. */
struct source *gpulap_router_add_unique_source(struct router *router, struct source *source);

/* Drains it a last time, and does not close it. */
void gpulap_router_remove_source(struct source *source);

/* Removes and closes them all. */
void gpulap_router_close_sources(struct router *router);

/* Runs a job as if it were a source's callback: it may use that source's state, and deliver to the sinks. */
void gpulap_router_run(struct router *router, void (*job)(void *argument), void *argument);

/* ---- Delivering ---- */

/* Drains the sources, and then gives the sinks a frame, if it is not null, and any events. */
void gpulap_router_deliver(struct router *router, const gpulap_frame *frame, const gpulap_event *events, size_t count);

/* Drains the sources, and then lets `deliver` give the sinks events. Unless it `waits`, it does nothing and returns
 * false while another thread is delivering. */
bool gpulap_router_deliver_by(struct router *router, bool waits,
                              void (*deliver)(const struct sink_list *sinks, void *user), void *user);

/* Drains the sources, unless another thread is delivering. */
void gpulap_router_try_drain(struct router *router);

/* Drains the sources to the sinks that are safe at exit. It gives up on a lock that stays taken. */
void gpulap_router_drain_at_exit(struct router *router);

/* ---- Sinks ---- */

/* The caller keeps these three from running at once, and may read `sinks` meanwhile. Each drains the sources first. */

/* Starts a copy of `sink`, and replays each source's state to it. 0 if memory ran out. */
gpulap_sink_id gpulap_router_attach(struct router *router, const gpulap_sink *sink, const gpulap_timeline_info *info);

/* Does not close the sink. False if none has this id. */
bool gpulap_router_detach(struct router *router, gpulap_sink_id id, gpulap_sink *detached);

/* Returns the first error of a sink. Deliveries go on while it waits for a sink that has a writer. */
gpulap_result gpulap_router_flush(struct router *router);

#endif
