/* The memory and load of processes on NVIDIA's driver, which writes nothing in fdinfo. */
#ifndef GPULAP_MONITOR_NVML_H
#define GPULAP_MONITOR_NVML_H

#include "monitor/loads.h"
#include "monitor/processes.h"

/* Null if the library is missing or finds no driver; the other functions accept that. Only `processes` are followed,
 * unless their target is the whole system: then those that NVML lists are added to them. */
struct nvml *gpulap_nvml_open(struct host *host, const char *library, struct process_set *processes);
void gpulap_nvml_close(struct nvml *nvml);

/* Asks NVML what is due: the memory of known processes, and under the second throttle new processes and loads. */
void gpulap_nvml_sample(struct nvml *nvml, int64_t sample_ns, struct throttle *memory, struct throttle *search);

/* Adds NVML's latest figures for one process to `usage` and to the loads. */
void gpulap_nvml_add_usage(const struct nvml *nvml, gpulap_process_usage *usage, struct engine_loads *loads);

#endif
