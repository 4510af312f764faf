/* The load of each GPU engine, added up over one process and over the whole sample. */
#ifndef GPULAP_MONITOR_LOADS_H
#define GPULAP_MONITOR_LOADS_H

#include "base/array.h"

#include <gpulap/monitor.h>

typedef GPULAP_ARRAY(gpulap_engine_usage) engine_usage_array;

struct engine_loads {
    engine_usage_array of_sample, of_process;
};

void gpulap_loads_add(struct host *host, struct engine_loads *loads, const gpulap_engine_usage *load);

/* GPULAP_UNKNOWN if there is no engine. */
double gpulap_busiest_percent(const engine_usage_array *engines);

#endif
