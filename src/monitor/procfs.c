/* Reading /proc. */
#include "monitor/procfs.h"

#ifdef __linux__
#include "base/escape.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PROCFS_PATH_BYTES 64
#define PROCFS_READ_BYTES 4096
#define PROCFS_MAX_FILE_BYTES (8 << 20) /* more than the kernel allows an environment */

const char *gpulap_procfs_read(struct procfs *procfs, int folder, const char *format, ...) {
    char path[PROCFS_PATH_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    const int file = openat(folder, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    ssize_t got = 1;
    for (procfs->text.count = 0; got > 0 && procfs->text.count < PROCFS_MAX_FILE_BYTES;) {
        got = gpulap_array_reserve(procfs->host, &procfs->text, procfs->text.count + PROCFS_READ_BYTES + 1)
                  ? read(file, procfs->text.items + procfs->text.count, PROCFS_READ_BYTES)
                  : -1;
        procfs->text.count += got > 0 ? (size_t)got : 0;
    }
    close(file);
    if (got != 0)
        return NULL;
    procfs->text.items[procfs->text.count] = '\0';
    return procfs->text.items;
}

/* By the system call, since opendir would allocate behind the back of the caller's allocator. */
void gpulap_procfs_list(int folder, const char *path, void (*visit)(void *context, const struct procfs_entry *entry),
                        void *context) {
    const int listed = openat(folder, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (listed < 0)
        return;
    struct dirent64 buffer[32] = {0};
    for (long size; (size = syscall(SYS_getdents64, listed, buffer, sizeof buffer)) > 0;) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)((const char *)buffer + at);
            at += entry->d_reclen;
            char *end;
            const unsigned long number = strtoul(entry->d_name, &end, 10);
            if (!*end && number <= INT32_MAX)
                visit(context, &(struct procfs_entry){listed, entry->d_name, (uint32_t)number, entry->d_ino});
        }
    }
    close(listed);
}

/* The number that follows `skipped` other fields. */
static uint64_t procfs_field(const char *fields, int skipped) {
    for (; skipped > 0; skipped--) {
        fields += strspn(fields, " ");
        fields += strcspn(fields, " ");
    }
    return strtoull(fields, NULL, 10);
}

bool gpulap_procfs_identify(struct procfs *procfs, uint32_t id, struct monitored_process *process) {
    /* "id (name) state parent ...", where the name may hold anything, brackets too. proc(5) numbers the fields. */
    enum {
        STATE = 3,
        PARENT = 4,
        THREADS = 20,
        START = 22
    };
    const char *text = gpulap_procfs_read(procfs, procfs->root, "%" PRIu32 "/stat", id);
    const char *name = text ? strchr(text, '(') : NULL, *name_end = name ? strrchr(name, ')') : NULL;
    if (!name_end || name_end[1] != ' ')
        return false;
    const char *fields = name_end + 2;
    process->id = id;
    process->parent_id = (uint32_t)procfs_field(fields, PARENT - STATE);
    process->start_ticks = procfs_field(fields, START - STATE);
    (void)snprintf(process->name, sizeof process->name, "%.*s", (int)(name_end - name - 1), name + 1);
    gpulap_text_make_printable(process->name);
    return (*fields != 'Z' && *fields != 'X') || procfs_field(fields, THREADS - STATE) > 1;
}

int64_t gpulap_procfs_resident_bytes(struct procfs *procfs, uint32_t id) {
    const char *text = gpulap_procfs_read(procfs, procfs->root, "%" PRIu32 "/statm", id);
    /* A process that is ending, or a thread of the kernel, has no address space and shows zeros. */
    if (!text || !procfs_field(text, 0))
        return GPULAP_UNKNOWN;
    return (int64_t)(procfs_field(text, 1) * (uint64_t)sysconf(_SC_PAGESIZE) & INT64_MAX);
}

bool gpulap_procfs_has_marker(struct procfs *procfs, uint32_t id, const char *marker) {
    const char *text = marker ? gpulap_procfs_read(procfs, procfs->root, "%" PRIu32 "/environ", id) : NULL;
    for (size_t at = 0; text && at < procfs->text.count; at += strlen(text + at) + 1)
        if (strcmp(text + at, marker) == 0)
            return true;
    return false;
}

struct descriptor_search {
    struct host *host;
    struct monitored_process *process;
};

static void keep_drm_descriptor(void *context, const struct procfs_entry *entry) {
    static const char devices[] = "/dev/dri/";
    const struct descriptor_search *search = context;
    char target[sizeof devices - 1];
    if (readlinkat(entry->folder, entry->name, target, sizeof target) != (ssize_t)sizeof target ||
        memcmp(target, devices, sizeof target) != 0)
        return;
    uint32_t *descriptor = gpulap_array_push(search->host, &search->process->descriptors);
    if (descriptor)
        *descriptor = entry->number;
}

void gpulap_procfs_find_descriptors(struct procfs *procfs, struct monitored_process *process) {
    char path[PROCFS_PATH_BYTES];
    (void)snprintf(path, sizeof path, "%" PRIu32 "/fd", process->id);
    process->descriptors.count = 0;
    process->searched = true;
    gpulap_procfs_list(procfs->root, path, keep_drm_descriptor, &(struct descriptor_search){procfs->host, process});
}
#endif
