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

/* What NVML says of one process on one device. */
struct nvml_use {
    uint32_t process_id, device;
    int64_t bytes;
    double busy_percent[3]; /* of the shaders, the encoder and the decoder */
};

struct gpulap_monitor {
    struct host host;
    gpulap_monitor_target target;
    char *marker;  /* or null */
    int proc, dri; /* open folders; the second may be -1 */
    double search_share;
    int64_t next_process_search_ns, next_descriptor_search_ns;

    GPULAP_ARRAY(char) text;   /* the file that was read last */
    struct map processes;      /* id to struct monitored */
    struct map strangers;      /* processes that are not of the tree: see processes.c */
    struct map clients;        /* see clients.c */
    struct map warned_drivers; /* by the hash of the name */
    struct nvml *nvml;         /* or null */
    GPULAP_ARRAY(struct nvml_use) nvml_uses;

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

/* The first fills monitor->nvml_uses; the second adds those of one process to `usage` and to the loads. */
void gpulap_nvml_sample(gpulap_monitor *monitor);
void gpulap_nvml_add_usage(gpulap_monitor *monitor, gpulap_process_usage *usage);

#endif
