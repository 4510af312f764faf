/* The threads that have recorded CPU events, each with its buffer and its open scopes. */
#ifndef GPULAP_CPU_THREADS_H
#define GPULAP_CPU_THREADS_H

#include "cpu/buffer.h"
#include "os/thread_watch.h"

#include <gpulap/cpu.h>

/* A scope whose beginning has been delivered, and its end not yet. */
struct open_cpu_scope {
    int64_t begin_ns;
    const gpulap_site *site;
    const char *name;
    gpulap_site *own_site; /* a copy of the site and the name, made when the scope outlasts its chunk or a flush */
};

struct cpu_thread {
    /* The thread's own. */
    uint32_t depth;                         /* of the scopes that it recorded */
    uint32_t skipped[GPULAP_MAX_DEPTH + 1]; /* open scopes that it did not record, by the depth at their beginning */
    struct event_buffer buffer;

    _Atomic uint64_t lost_events;
    uint32_t id;
    uint64_t serial; /* in the order of arrival: of two threads with one id, the earlier has exited */
    struct thread_watch watch;

    /* The drain's own. */
    const uint64_t *drain_until;
    bool has_exited, has_been_drained;
    char *name;
    int64_t latest_ns;
    uint32_t open_count;
    struct open_cpu_scope open[GPULAP_MAX_DEPTH];
};

/* A thread looks itself up here, since a thread-local pointer could outlive the profiler. */
struct cpu_thread_slot {
    _Atomic uint64_t owner; /* a thread's token, or 0 */
    _Atomic(struct cpu_thread *) thread;
};

/* Zero is empty. Threads add themselves without a lock, and only the drain removes them. */
struct cpu_threads {
    _Atomic uint32_t slot_count; /* that have ever been used */
    _Atomic uint32_t count;
    _Atomic uint64_t last_serial;
    _Atomic uint64_t unbuffered_events; /* lost because their thread could get no slot or no buffer */
    struct cpu_thread_slot slots[GPULAP_MAX_THREADS];
};

/* Gives the calling thread a slot, and returns its index. GPULAP_MAX_THREADS if all are taken, or memory ran out. None
 * of its events will be earlier than `since_ns`. */
uint32_t gpulap_cpu_add_thread(struct host *host, struct cpu_threads *threads, uint64_t token, int64_t since_ns);
void gpulap_cpu_remove_thread(struct host *host, struct cpu_threads *threads, struct cpu_thread_slot *slot);

#endif
