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

#endif
