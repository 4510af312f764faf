/* Which processes are monitored, and which of their descriptors are DRM devices. */
#ifndef GPULAP_MONITOR_PROCESSES_H
#define GPULAP_MONITOR_PROCESSES_H

#include "base/map.h"
#include "monitor/procfs.h"
#include "monitor/throttle.h"

#include <gpulap/monitor.h>

struct process_set {
    struct host *host;
    struct procfs *procfs;
    gpulap_monitor_target target;
    char *marker;         /* or null */
    int dri;              /* the open folder of the kernel's DRM client lists, or -1 */
    struct map by_id;     /* of struct monitored_process */
    struct map unrelated; /* processes that were found to be outside the tree */
    struct throttle tree_throttle, descriptor_throttle;
};

/* Starts to monitor a process, unless it is monitored already. Null if there is none with this id. */
struct monitored_process *gpulap_processes_add(struct process_set *set, uint32_t id);

/* Forgets the processes that have ended, and looks for new ones and new descriptors if that is due. */
void gpulap_processes_update(struct process_set *set, int64_t sample_ns);
void gpulap_processes_free(struct process_set *set);

#endif
