/* A profiler's CPU side: its threads, their drain, its category filter and its registered names. */
#ifndef GPULAP_CPU_CPU_H
#define GPULAP_CPU_CPU_H

#include "cpu/drain.h"
#include "model/category_filter.h"
#include "model/names.h"
#include "model/profiler.h"

struct cpu {
    struct cpu_drain drain; /* first, so that a pointer to its source is one to this */

    struct mutex lock; /* guards the next two, and changes to the filter */
    struct names site_texts;
    GPULAP_ARRAY(gpulap_site *) sites; /* by the number of their text */
    struct category_filter filter;

    struct cpu_threads threads;
};

/* The profiler's CPU side, which this makes if need be. Null for a null profiler, or if memory ran out. */
struct cpu *gpulap_cpu_of(gpulap_profiler *profiler);

/* Records a scope that is already over, inside this thread's open one. Its times are gpulap_now_ns's, and it is cut to
 * begin after the thread's last event. `name` is copied and stands in for the site's; it may be null, as may
 * `profiler`. */
void gpulap_cpu_add_scope(gpulap_profiler *profiler, const gpulap_site *site, const char *name, int64_t begin_ns,
                          int64_t end_ns);

#endif
