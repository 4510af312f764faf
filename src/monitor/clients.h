/* The DRM clients of the monitored processes. Each is one open DRM file, which processes may share. */
#ifndef GPULAP_MONITOR_CLIENTS_H
#define GPULAP_MONITOR_CLIENTS_H

#include "base/map.h"
#include "monitor/loads.h"
#include "monitor/procfs.h"

struct drm_clients {
    struct host *host;
    struct procfs *procfs;
    struct engine_loads *loads; /* where the clients' loads are added */
    uint64_t sample_number;     /* from 1 */
    struct map by_identity, warned_drivers;
};

/* Adds to `usage` and to the loads each client of the process that this sample has not counted yet. */
void gpulap_clients_read(struct drm_clients *clients, const struct monitored_process *process,
                         gpulap_process_usage *usage);

/* Forgets the clients that this sample has not counted. */
void gpulap_clients_end_sample(struct drm_clients *clients);
void gpulap_clients_free(struct drm_clients *clients);

#endif
