/* Reading /proc. Whatever cannot be read is treated as absent. */
#ifndef GPULAP_MONITOR_PROCFS_H
#define GPULAP_MONITOR_PROCFS_H

#include "base/array.h"

struct procfs {
    struct host *host;
    int root;                /* an open folder */
    GPULAP_ARRAY(char) text; /* the file that was read last */
};

struct monitored_process {
    uint32_t id, parent_id;
    uint64_t start_ticks; /* tells it from a later process with the same id */
    char name[32];
    bool searched;
    GPULAP_ARRAY(uint32_t) descriptors; /* those that were DRM devices at the last search */
};

/* The whole file at a path below `folder`, in procfs->text with a terminator after its `count` bytes, or null. */
GPULAP_PRINTF(3) const char *gpulap_procfs_read(struct procfs *procfs, int folder, const char *format, ...);

/* An entry of a folder whose name is a number. */
struct procfs_entry {
    int folder;
    const char *name;
    uint32_t number;
    uint64_t inode;
};

void gpulap_procfs_list(int folder, const char *path, void (*visit)(void *context, const struct procfs_entry *entry),
                        void *context);

/* Fills in the id, parent, start and name. False if the process has ended. */
bool gpulap_procfs_identify(struct procfs *procfs, uint32_t id, struct monitored_process *process);
int64_t gpulap_procfs_resident_bytes(struct procfs *procfs, uint32_t id);
bool gpulap_procfs_has_marker(struct procfs *procfs, uint32_t id, const char *marker);
void gpulap_procfs_find_descriptors(struct procfs *procfs, struct monitored_process *process);

#endif
