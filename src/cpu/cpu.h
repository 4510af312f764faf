/* A profiler's CPU side: its threads, its category filter and its registered names. */
#ifndef GPULAP_CPU_CPU_H
#define GPULAP_CPU_CPU_H

#include "cpu/buffer.h"
#include "model/category_filter.h"
#include "model/names.h"
#include "model/profiler.h"
#include "os/cycles.h"
#include "os/thread_watch.h"

#include <gpulap/cpu.h>

/* A scope whose beginning has been delivered, and its end not yet. */
struct open_cpu_scope {
    int64_t begin_ns;
    const gpulap_site *site;
    const char *name;
    gpulap_site *own_site; /* a copy with both, once the scope outlasts its chunk or a flush */
};

struct cpu_thread {
    /* The thread's own. */
    uint32_t depth;                         /* of the scopes that it recorded */
    uint32_t skipped[GPULAP_MAX_DEPTH + 1]; /* open scopes that it did not record, by the depth at their beginning */
    struct event_buffer buffer;

    _Atomic uint64_t lost_events;
    uint32_t id;
    uint64_t serial; /* in the order that threads came, which tells the dead from the living if they share an id */
    struct thread_watch watch;

    /* Under the delivery lock. */
    const uint64_t *drain_until;
    bool has_exited, has_been_drained;
    char *name;
    int64_t latest_ns;
    uint32_t open_count;
    struct open_cpu_scope open[GPULAP_MAX_DEPTH];
};

/* A thread finds itself here. It keeps no pointer of its own, which could outlive the profiler. */
struct cpu_thread_slot {
    _Atomic uint64_t owner; /* a thread's token, or 0 */
    _Atomic(struct cpu_thread *) thread;
};

#define GPULAP_EVENT_BATCH 256

struct cpu {
    struct source source;
    struct host *host;
    struct cycle_source cycles;
    _Atomic uint64_t due_cycles; /* after this, a thread does not wait for a frame to drain its events */
    struct category_filter filter;

    _Atomic uint32_t slot_count; /* that have ever been used */
    _Atomic uint32_t thread_count;
    _Atomic uint64_t last_serial;
    _Atomic uint32_t crowded_count;   /* from this many threads on, look at once for those that have exited */
    _Atomic uint64_t homeless_events; /* lost since their thread could get no buffer */
    struct cpu_thread_slot slots[GPULAP_MAX_THREADS];

    struct mutex settings; /* guards changes to the filters, and the next two */
    struct names site_texts;
    GPULAP_ARRAY(gpulap_site *) sites; /* by the number of their text */

    /* Under the delivery lock. */
    struct cycle_scale scale;
    int64_t next_exit_check_ns;
    uint64_t homeless_reported;
    uint32_t batch_count;
    gpulap_event batch[GPULAP_EVENT_BATCH];
};

/* The profiler's CPU side, which this makes if need be. Null for a null profiler, or if memory ran out. */
struct cpu *gpulap_cpu_of(gpulap_profiler *profiler);

/* Whether the category filter leaves out the events of a site. */
bool gpulap_cpu_is_filtered(const struct cpu *cpu, const gpulap_site *site);

/* Gives the calling thread a slot. GPULAP_MAX_THREADS if there is none, or memory ran out. */
uint32_t gpulap_cpu_add_thread(struct cpu *cpu, uint64_t token);
void gpulap_cpu_remove_thread(struct cpu *cpu, struct cpu_thread_slot *slot);

/* The callbacks of the source. */
void gpulap_cpu_drain(struct source *source);
void gpulap_cpu_copy_sites(struct source *source);
void gpulap_cpu_replay_state(struct source *source, const gpulap_sink *sink);

#endif
