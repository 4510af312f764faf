/* Which processes are monitored, and when the monitor searches for more of them and for their descriptors. */
#include "monitor/monitor.h"

#ifdef __linux__
#include <stdlib.h>

/* The column after the command in the kernel's list of DRM clients, which prints it as "%20s %5d". */
#define DRI_LIST_ID_COLUMN 20

struct monitored *gpulap_monitor_add_process(gpulap_monitor *monitor, uint32_t id) {
    struct map_entry *entry = id ? gpulap_map_find(&monitor->processes, id) : NULL;
    if (entry)
        return entry->pointer;
    struct monitored identity = {0};
    struct monitored *process =
        id && gpulap_procfs_identify(monitor, id, &identity) ? gpulap_allocate(&monitor->host, sizeof *process) : NULL;
    entry = process ? gpulap_map_insert(&monitor->host, &monitor->processes, id) : NULL;
    if (!entry) {
        gpulap_free(&monitor->host, process);
        return NULL;
    }
    *process = identity;
    return entry->pointer = process;
}

static void forget_processes(gpulap_monitor *monitor, bool (*should_go)(gpulap_monitor *, struct monitored *)) {
    for (size_t i = 0; i < monitor->processes.capacity; i++) {
        /* Removing an entry may move a later one into its place. */
        for (struct map_entry *entry = &monitor->processes.entries[i];
             entry->pointer && (!should_go || should_go(monitor, entry->pointer));) {
            struct monitored *process = entry->pointer;
            gpulap_array_free(&monitor->host, &process->descriptors);
            gpulap_free(&monitor->host, process);
            gpulap_map_remove(&monitor->processes, entry);
        }
    }
}

void gpulap_monitor_free_processes(gpulap_monitor *monitor) {
    forget_processes(monitor, NULL);
    gpulap_map_free(&monitor->host, &monitor->processes);
    gpulap_map_free(&monitor->host, &monitor->strangers);
}

static bool has_process_ended(gpulap_monitor *monitor, struct monitored *process) {
    struct monitored now = *process;
    if (!gpulap_procfs_identify(monitor, process->id, &now) || now.start_ticks != process->start_ticks)
        return true;
    *process = now;
    return false;
}

/* ---- A tree ----
 *
 * A process's parent is the whole process, whichever thread made it, so the parents in /proc/PID/stat give the children
 * of every thread, also on kernels without /proc/PID/task/TID/children. A process that is found to be a stranger twice
 * is not read again: once may have been during its exec, when its environment reads as empty. */

struct tree_search {
    gpulap_monitor *monitor;
    struct map strangers; /* id to twice the inode, which changes when the id is reused, plus 1 once it is certain */
    GPULAP_ARRAY(struct monitored) unknown;
};

static void consider_for_tree(void *context, const struct procfs_entry *entry) {
    struct tree_search *search = context;
    gpulap_monitor *monitor = search->monitor;
    if (!entry->number || gpulap_map_find(&monitor->processes, entry->number))
        return;
    const struct map_entry *before = gpulap_map_find(&monitor->strangers, entry->number);
    const bool was_seen = before && before->number >> 1 == (entry->inode & INT64_MAX);
    struct map_entry *now = gpulap_map_insert(&monitor->host, &search->strangers, entry->number);
    if (now)
        now->number = entry->inode << 1 | was_seen;
    struct monitored *unknown =
        was_seen && (before->number & 1) ? NULL : gpulap_array_push(&monitor->host, &search->unknown);
    if (unknown)
        *unknown = (struct monitored){.id = entry->number};
}

static void search_tree(gpulap_monitor *monitor) {
    struct tree_search search = {.monitor = monitor};
    if (!gpulap_pace_begin(monitor, PACED_TREE))
        return;
    gpulap_procfs_list(monitor->proc, ".", consider_for_tree, &search);
    gpulap_map_free(&monitor->host, &monitor->strangers);
    monitor->strangers = search.strangers;
    gpulap_pace_end(monitor, PACED_TREE); /* the rest does not recur */

    for (size_t i = 0; i < search.unknown.count; i++) {
        struct monitored *process = &search.unknown.items[i];
        if (gpulap_procfs_identify(monitor, process->id, process) && gpulap_procfs_has_marker(monitor, process->id))
            gpulap_monitor_add_process(monitor, process->id);
    }
    /* Ids wrap, so a child may be listed before its parent. */
    for (size_t known = 0; known != monitor->processes.count;) {
        known = monitor->processes.count;
        for (size_t i = 0; i < search.unknown.count; i++) {
            const struct monitored *process = &search.unknown.items[i];
            if (process->parent_id && gpulap_map_find(&monitor->processes, process->parent_id))
                gpulap_monitor_add_process(monitor, process->id);
        }
    }
    gpulap_array_free(&monitor->host, &search.unknown);
}

/* ---- The whole system ---- */

static void consider_for_system(void *monitor, const struct procfs_entry *entry) {
    gpulap_monitor_add_process(monitor, entry->number);
}

struct dri_search {
    gpulap_monitor *monitor;
    size_t lists;
    bool misleads;
};

/* The list names the process that opened each client, and before Linux 6.6 goes on naming it after the descriptor has
 * been passed on, as an X server does. A process with fewer descriptors than rows shows that. */
static void read_dri_list(void *context, const struct procfs_entry *entry) {
    struct dri_search *search = context;
    gpulap_monitor *monitor = search->monitor;
    const char *text = gpulap_procfs_read(monitor, entry->folder, "%s/clients", entry->name);
    struct map rows = {0};
    search->lists += text != NULL;
    for (const char *line = text ? strchr(text, '\n') : NULL; line && *++line; line = strchr(line, '\n')) {
        const unsigned long id =
            strcspn(line, "\n") > DRI_LIST_ID_COLUMN ? strtoul(line + DRI_LIST_ID_COLUMN, NULL, 10) : 0;
        struct map_entry *count = id ? gpulap_map_insert(&monitor->host, &rows, id) : NULL;
        if (count)
            count->number++;
        else
            search->misleads = true;
    }
    for (size_t i = 0; i < rows.capacity; i++) {
        struct monitored *process = gpulap_monitor_add_process(monitor, (uint32_t)rows.entries[i].key);
        if (process && !process->searched)
            gpulap_procfs_find_descriptors(monitor, process);
        search->misleads |= (process ? process->descriptors.count : 0) < rows.entries[i].number;
    }
    gpulap_map_free(&monitor->host, &rows);
}

static void search_system(gpulap_monitor *monitor) {
    struct dri_search search = {.monitor = monitor};
    if (monitor->dri >= 0)
        gpulap_procfs_list(monitor->dri, ".", read_dri_list, &search);
    if (!search.lists || search.misleads)
        gpulap_procfs_list(monitor->proc, ".", consider_for_system, monitor);
}

static bool has_no_descriptors(gpulap_monitor *monitor, struct monitored *process) {
    (void)monitor;
    return !process->descriptors.count;
}

void gpulap_monitor_update_processes(gpulap_monitor *monitor) {
    forget_processes(monitor, has_process_ended);
    if (monitor->target == GPULAP_MONITOR_TREE)
        search_tree(monitor);

    const bool is_due = gpulap_pace_begin(monitor, PACED_DESCRIPTORS);
    for (size_t i = 0; is_due && i < monitor->processes.capacity; i++)
        if (monitor->processes.entries[i].key)
            ((struct monitored *)monitor->processes.entries[i].pointer)->searched = false;
    if (is_due && monitor->target == GPULAP_MONITOR_SYSTEM)
        search_system(monitor);
    for (size_t i = 0; i < monitor->processes.capacity; i++) {
        struct monitored *process = monitor->processes.entries[i].pointer;
        if (process && !process->searched)
            gpulap_procfs_find_descriptors(monitor, process);
    }
    if (is_due && monitor->target == GPULAP_MONITOR_SYSTEM)
        forget_processes(monitor, has_no_descriptors);
    if (is_due)
        gpulap_pace_end(monitor, PACED_DESCRIPTORS);
}
#endif
