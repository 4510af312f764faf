/* Among processes the first to lock the user's file name gets it, and within one the device of highest priority. */
#include "layer/output_path.h"

#include "os/process.h"
#include "os/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static struct mutex holder_lock = {PTHREAD_MUTEX_INITIALIZER};

/* The file under the last name that this process took. */
static struct {
    struct stat file;
    uint32_t process_id;        /* a child of fork inherits all this */
    bool is_earlier;            /* it is an earlier run's */
    struct output_path *writer; /* of the device that is still writing it, or null */
    uint64_t priority;
} holder;

/* Unlike a sink's lock, this is never released and children inherit it, so it lasts until the last of them ends. */
static bool lock_for_process_tree(const char *name) {
    const int file = open(name, O_RDONLY | O_NONBLOCK);
    if (file < 0 || flock(file, LOCK_EX | LOCK_NB) == 0)
        return true;
    const bool is_taken = errno == EWOULDBLOCK;
    close(file);
    return !is_taken;
}

static bool is_held_here(const char *name) {
    struct stat file;
    return holder.process_id == gpulap_process_id() && stat(name, &file) == 0 && file.st_dev == holder.file.st_dev &&
           file.st_ino == holder.file.st_ino && (!holder.is_earlier || file.st_mtime == holder.file.st_mtime);
}

/* `path` is null for an earlier run's file. */
static void set_holder(const char *name, struct output_path *path, uint64_t priority) {
    holder.process_id = stat(name, &holder.file) == 0 ? gpulap_process_id() : 0;
    holder.is_earlier = !path;
    holder.writer = path;
    holder.priority = priority;
}

/* Whether to write to the user's name at once. Also true if no file can be made there: the sink then says why. */
static bool take_name(struct output_path *path, struct host *host, bool is_exclusive) {
    const char *const wanted = path->wanted;
    struct stat file;
    if (gpulap_is_standard_stream(wanted))
        return true;
    path->is_new = gpulap_file_reserve(wanted);
    if (stat(wanted, &file) != 0 || S_ISDIR(file.st_mode))
        return true;
    if ((is_exclusive && !path->is_new) || is_held_here(wanted))
        return false;
    if (gpulap_file_is_being_written(wanted) || !lock_for_process_tree(wanted)) {
        if (!is_exclusive)
            gpulap_log_warning(host, GPULAP_ERROR_FILE_IN_USE,
                               "%s belongs to another process, so this one's file has its process id in the name",
                               wanted);
        return false;
    }
    const bool is_free = !file.st_size || access(wanted, W_OK) != 0;
    set_holder(wanted, is_free ? path : NULL, 0);
    return is_free;
}

bool output_path_choose(struct output_path *path, struct host *host, const char *setting, bool is_exclusive) {
    if (gpulap_expand_path(host, setting, path->wanted) != GPULAP_OK)
        return false;
    gpulap_lock(&holder_lock);
    bool has_path = take_name(path, host, is_exclusive);
    if (has_path)
        memcpy(path->actual, path->wanted, sizeof path->wanted);
    else
        has_path = path->is_new = gpulap_reserve_beside(path->wanted, gpulap_process_id(), path->actual);
    if (!has_path)
        gpulap_fail(host, GPULAP_ERROR_FILE, "cannot create %s: %s", path->actual, strerror(errno));
    gpulap_unlock(&holder_lock);
    return has_path;
}

/* The program may change its folder, and a link is to stay a link. */
static void resolve_path(char *name) {
    char resolved[GPULAP_MAX_PATH_BYTES];
    if (realpath(name, resolved))
        memcpy(name, resolved, strlen(resolved) + 1);
}

void output_path_confirm(struct output_path *path, bool is_open) {
    gpulap_lock(&holder_lock);
    if (!is_open && path->is_new)
        gpulap_file_remove(path->actual);
    resolve_path(path->wanted);
    resolve_path(path->actual);
    gpulap_unlock(&holder_lock);
}

/* Each writer keeps its open file, whatever that is called afterwards. */
static bool displace_holder(struct output_path *path) {
    if (!S_ISREG(holder.file.st_mode) || !is_held_here(path->wanted))
        return false;
    (void)lock_for_process_tree(path->actual);
    if (holder.is_earlier) {
        (void)chmod(path->actual, holder.file.st_mode & 0777);
        return gpulap_file_replace(path->actual, path->wanted);
    }
    if (renameat2(AT_FDCWD, path->actual, AT_FDCWD, path->wanted, RENAME_EXCHANGE) != 0)
        return false;
    if (holder.writer)
        memcpy(holder.writer->actual, path->actual, sizeof path->actual);
    return true;
}

void output_path_promote(struct output_path *path, uint64_t priority, bool may_replace) {
    gpulap_lock(&holder_lock);
    if (holder.writer == path) {
        holder.priority = priority;
    } else if ((holder.is_earlier ? may_replace : priority > holder.priority) && displace_holder(path)) {
        memcpy(path->actual, path->wanted, sizeof path->wanted);
        set_holder(path->wanted, path, priority);
    }
    gpulap_unlock(&holder_lock);
}

void output_path_release(const struct output_path *path) {
    gpulap_lock(&holder_lock);
    if (holder.writer == path)
        holder.writer = NULL;
    gpulap_unlock(&holder_lock);
}
