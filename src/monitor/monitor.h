/* The inside of the process monitor, which exists on Linux alone. */
#ifndef GPULAP_MONITOR_MONITOR_H
#define GPULAP_MONITOR_MONITOR_H

#include "base/array.h"
#include "base/map.h"
#include "monitor/fdinfo.h"

#include <gpulap/monitor.h>

/* A process that is being monitored. */
struct monitored {
    uint32_t id, parent_id;
    uint64_t start_ticks; /* tells it from a later process with the same id */
    char name[32];
    bool searched;
    GPULAP_ARRAY(uint32_t) descriptors; /* those that were DRM devices at the last search */
};

struct engine_loads {
    GPULAP_ARRAY(gpulap_engine_usage) list;
};

enum paced_work {
    PACED_DESCRIPTORS,
    PACED_TREE,
    PACED_NVML_MEMORY,
    PACED_NVML_REST,
    PACED_COUNT
};

struct pace {
    double share; /* of a core; 0 is no limit */
    int64_t due_ns, cost_ns;
    int64_t started_ns, started_cpu_ns;
};

struct gpulap_monitor {
    struct host host;
    gpulap_monitor_target target;
    char *marker;  /* or null */
    int proc, dri; /* open folders; the second may be -1 */
    struct pace paces[PACED_COUNT];

    GPULAP_ARRAY(char) text;   /* the file that was read last */
    struct map processes;      /* id to struct monitored */
    struct map strangers;      /* processes that are not of the tree: see processes.c */
    struct map clients;        /* see clients.c */
    struct map warned_drivers; /* by the hash of the name */
    struct nvml *nvml;         /* or null */

    uint64_t sample_number;
    gpulap_monitor_sample sample;
    GPULAP_ARRAY(gpulap_process_usage) usages;
    struct engine_loads engines, process_engines;
};

/* ---- procfs.c: a path is a format, below an open folder. Whatever cannot be read is simply not there. ---- */

/* The whole file in monitor->text, with a terminator after its `count` bytes, or null. */
GPULAP_PRINTF(3) const char *gpulap_procfs_read(gpulap_monitor *monitor, int folder, const char *format, ...);

/* An entry of a folder whose name is a number. */
struct procfs_entry {
    int folder;
    const char *name;
    uint32_t number;
    uint64_t inode;
};

/* False if the folder cannot be opened. */
bool gpulap_procfs_list(int folder, const char *path, void (*visit)(void *context, const struct procfs_entry *entry),
                        void *context);

/* Fills in the id, parent, start and name. False if the process has ended. */
bool gpulap_procfs_identify(gpulap_monitor *monitor, uint32_t id, struct monitored *process);
int64_t gpulap_procfs_resident_bytes(gpulap_monitor *monitor, uint32_t id);
bool gpulap_procfs_has_marker(gpulap_monitor *monitor, uint32_t id);
void gpulap_procfs_find_descriptors(gpulap_monitor *monitor, struct monitored *process);

/* ---- pace.c ---- */

/* Divides a share of a core among the kinds of work that this monitor has. */
void gpulap_pace_init(gpulap_monitor *monitor, double share);

/* Whether the work is due in this sample. If so, call the second when it is done. */
bool gpulap_pace_begin(gpulap_monitor *monitor, enum paced_work work);
void gpulap_pace_end(gpulap_monitor *monitor, enum paced_work work);

/* ---- processes.c ---- */

/* The process with this id, which is monitored from now on. Null if there is none. */
struct monitored *gpulap_monitor_add_process(gpulap_monitor *monitor, uint32_t id);

/* Forgets the processes that have ended, and looks for new ones and new descriptors if that is due. */
void gpulap_monitor_update_processes(gpulap_monitor *monitor);
void gpulap_monitor_free_processes(gpulap_monitor *monitor);

/* ---- clients.c ---- */

/* Adds to `usage` and to the loads each DRM client of the process that this sample has not counted yet. */
void gpulap_monitor_read_clients(gpulap_monitor *monitor, const struct monitored *process, gpulap_process_usage *usage);

/* Forgets the clients that this sample has not counted. */
void gpulap_monitor_prune_clients(gpulap_monitor *monitor);

/* Adds to an engine's load in the sample, and in the process that is being read. */
void gpulap_monitor_add_load(gpulap_monitor *monitor, const gpulap_engine_usage *load);

/* ---- nvml.c ---- */

/* Null if the library is missing or finds no driver. */
struct nvml *gpulap_nvml_open(struct host *host, const char *library);
void gpulap_nvml_close(struct host *host, struct nvml *nvml);

/* The first asks NVML what is due; the second adds its latest word on one process to `usage` and to the loads. */
void gpulap_nvml_sample(gpulap_monitor *monitor);
void gpulap_nvml_add_usage(gpulap_monitor *monitor, gpulap_process_usage *usage);

#endif
