/* The search for processes and their descriptors: in a tree, or in the whole system. */
#include "monitor/processes.h"

#ifdef __linux__
#include <stdlib.h>

/* The column after the command in the kernel's list of DRM clients, which prints it as "%20s %5d". */
#define DRI_LIST_ID_COLUMN 20

struct monitored_process *gpulap_processes_add(struct process_set *set, uint32_t id) {
    struct map_entry *entry = id ? gpulap_map_find(&set->by_id, id) : NULL;
    if (entry)
        return entry->pointer;
    struct monitored_process identity = {0};
    struct monitored_process *process =
        id && gpulap_procfs_identify(set->procfs, id, &identity) ? gpulap_allocate(set->host, sizeof *process) : NULL;
    entry = process ? gpulap_map_insert(set->host, &set->by_id, id) : NULL;
    if (!entry) {
        gpulap_free(set->host, process);
        return NULL;
    }
    *process = identity;
    return entry->pointer = process;
}

static void forget_processes(struct process_set *set,
                             bool (*should_go)(struct process_set *, struct monitored_process *)) {
    for (size_t i = 0; i < set->by_id.capacity; i++) {
        /* Removing an entry may move a later one into its place. */
        for (struct map_entry *entry = &set->by_id.entries[i];
             entry->pointer && (!should_go || should_go(set, entry->pointer));) {
            struct monitored_process *process = entry->pointer;
            gpulap_array_free(set->host, &process->descriptors);
            gpulap_free(set->host, process);
            gpulap_map_remove(&set->by_id, entry);
        }
    }
}

void gpulap_processes_free(struct process_set *set) {
    forget_processes(set, NULL);
    gpulap_map_free(set->host, &set->by_id);
    gpulap_map_free(set->host, &set->unrelated);
}

static bool has_process_ended(struct process_set *set, struct monitored_process *process) {
    struct monitored_process now = *process;
    if (!gpulap_procfs_identify(set->procfs, process->id, &now) || now.start_ticks != process->start_ticks)
        return true;
    *process = now;
    return false;
}

/* ---- A tree ----
 *
 * A process's parent is the whole process, whichever thread made it, so the parents in /proc/PID/stat give the children
 * of every thread, also on kernels without /proc/PID/task/TID/children. A process that is found to be unrelated twice
 * is not read again: once may have been during its exec, when its environment reads as empty. */

struct tree_search {
    struct process_set *set;
    struct map unrelated; /* id to twice the inode, which changes when the id is reused, plus 1 once it is certain */
    GPULAP_ARRAY(struct monitored_process) unknown;
};

static void consider_for_tree(void *context, const struct procfs_entry *entry) {
    struct tree_search *search = context;
    struct process_set *set = search->set;
    if (!entry->number || gpulap_map_find(&set->by_id, entry->number))
        return;
    const struct map_entry *before = gpulap_map_find(&set->unrelated, entry->number);
    const bool was_seen = before && before->number >> 1 == (entry->inode & INT64_MAX);
    struct map_entry *now = gpulap_map_insert(set->host, &search->unrelated, entry->number);
    if (now)
        now->number = entry->inode << 1 | was_seen;
    struct monitored_process *unknown =
        was_seen && (before->number & 1) ? NULL : gpulap_array_push(set->host, &search->unknown);
    if (unknown)
        *unknown = (struct monitored_process){.id = entry->number};
}

static void search_tree(struct process_set *set, int64_t sample_ns) {
    struct tree_search search = {.set = set};
    if (!gpulap_throttle_begin(&set->tree_throttle, sample_ns))
        return;
    gpulap_procfs_list(set->procfs->root, ".", consider_for_tree, &search);
    gpulap_map_free(set->host, &set->unrelated);
    set->unrelated = search.unrelated;
    gpulap_throttle_end(&set->tree_throttle, sample_ns); /* what follows is done only for new processes */

    for (size_t i = 0; i < search.unknown.count; i++) {
        struct monitored_process *process = &search.unknown.items[i];
        if (gpulap_procfs_identify(set->procfs, process->id, process) &&
            gpulap_procfs_has_marker(set->procfs, process->id, set->marker))
            gpulap_processes_add(set, process->id);
    }
    /* Ids wrap, so a child may be listed before its parent. */
    for (size_t known = 0; known != set->by_id.count;) {
        known = set->by_id.count;
        for (size_t i = 0; i < search.unknown.count; i++) {
            const struct monitored_process *process = &search.unknown.items[i];
            if (process->parent_id && gpulap_map_find(&set->by_id, process->parent_id))
                gpulap_processes_add(set, process->id);
        }
    }
    gpulap_array_free(set->host, &search.unknown);
}

/* ---- The whole system ---- */

static void consider_for_system(void *set, const struct procfs_entry *entry) {
    gpulap_processes_add(set, entry->number);
}

struct dri_search {
    struct process_set *set;
    size_t lists;
    bool is_unreliable;
};

/* The list names the process that opened each client, and before Linux 6.6 goes on naming it after the descriptor has
 * been passed on, as an X server does. A process with fewer descriptors than rows shows that. */
static void read_dri_list(void *context, const struct procfs_entry *entry) {
    struct dri_search *search = context;
    struct process_set *set = search->set;
    const char *text = gpulap_procfs_read(set->procfs, entry->folder, "%s/clients", entry->name);
    struct map rows = {0};
    search->lists += text != NULL;
    for (const char *line = text ? strchr(text, '\n') : NULL; line && *++line; line = strchr(line, '\n')) {
        const unsigned long id =
            strcspn(line, "\n") > DRI_LIST_ID_COLUMN ? strtoul(line + DRI_LIST_ID_COLUMN, NULL, 10) : 0;
        struct map_entry *count = id ? gpulap_map_insert(set->host, &rows, id) : NULL;
        if (count)
            count->number++;
        else
            search->is_unreliable = true;
    }
    for (size_t i = 0; i < rows.capacity; i++) {
        struct monitored_process *process = gpulap_processes_add(set, (uint32_t)rows.entries[i].key);
        if (process && !process->searched)
            gpulap_procfs_find_descriptors(set->procfs, process);
        search->is_unreliable |= (process ? process->descriptors.count : 0) < rows.entries[i].number;
    }
    gpulap_map_free(set->host, &rows);
}

static void search_system(struct process_set *set) {
    struct dri_search search = {.set = set};
    if (set->dri >= 0)
        gpulap_procfs_list(set->dri, ".", read_dri_list, &search);
    if (!search.lists || search.is_unreliable)
        gpulap_procfs_list(set->procfs->root, ".", consider_for_system, set);
}

static bool has_no_descriptors(struct process_set *set, struct monitored_process *process) {
    (void)set;
    return !process->descriptors.count;
}

void gpulap_processes_update(struct process_set *set, int64_t sample_ns) {
    forget_processes(set, has_process_ended);
    if (set->target == GPULAP_MONITOR_TREE)
        search_tree(set, sample_ns);

    const bool is_due = gpulap_throttle_begin(&set->descriptor_throttle, sample_ns);
    for (size_t i = 0; is_due && i < set->by_id.capacity; i++)
        if (set->by_id.entries[i].key)
            ((struct monitored_process *)set->by_id.entries[i].pointer)->searched = false;
    if (is_due && set->target == GPULAP_MONITOR_SYSTEM)
        search_system(set);
    for (size_t i = 0; i < set->by_id.capacity; i++) {
        struct monitored_process *process = set->by_id.entries[i].pointer;
        if (process && !process->searched)
            gpulap_procfs_find_descriptors(set->procfs, process);
    }
    if (is_due && set->target == GPULAP_MONITOR_SYSTEM)
        forget_processes(set, has_no_descriptors);
    if (is_due)
        gpulap_throttle_end(&set->descriptor_throttle, sample_ns);
}
#endif
