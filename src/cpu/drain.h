/* The drain: the source that turns the threads' records into events for the sinks. */
#ifndef GPULAP_CPU_DRAIN_H
#define GPULAP_CPU_DRAIN_H

#include "cpu/threads.h"
#include "model/router.h"
#include "os/cycles.h"

struct cpu_drain {
    struct source source; /* first, so that a pointer to it is one to the drain */
    struct host *host;
    struct cpu_threads *threads;

    /* Recording threads read these. */
    struct cycle_counter cycles;
    _Atomic uint64_t due_cycles;       /* after this, a thread does not wait for a frame to drain its events */
    _Atomic uint32_t exit_check_count; /* from this many threads on, look at once for those that have exited */

    struct gathered_events gathered;
    struct cycle_scale scale;
    int64_t next_exit_check_ns;
    uint64_t unbuffered_reported;
};

/* Sets up a zeroed drain, with every callback of its source but `close`. */
void gpulap_cpu_drain_init(struct cpu_drain *drain, struct host *host, struct cpu_threads *threads);

#endif
