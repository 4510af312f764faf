/* Who has the user's file name: among processes the first to lock it, and within one the device with most merit. */
#include "layer/claim.h"

#include "os/process.h"
#include "os/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static struct mutex claims_lock = {PTHREAD_MUTEX_INITIALIZER};

/* The file under the last name that this process took. */
static struct {
    struct stat file;
    uint32_t process_id; /* a child of fork inherits all this */
    bool is_earlier;     /* it is an earlier run's */
    struct claim *claim; /* that is still writing it, or null */
    uint64_t merit;
} holder;

/* Unlike a sink's lock, this is never given up, and children inherit it, so it lasts as long as any process of a run.
 */
static bool lock_for_run(const char *path) {
    const int file = open(path, O_RDONLY | O_NONBLOCK);
    if (file < 0 || flock(file, LOCK_EX | LOCK_NB) == 0)
        return true;
    const bool is_taken = errno == EWOULDBLOCK;
    close(file);
    return !is_taken;
}

static bool is_held_here(const char *path) {
    struct stat file;
    return holder.process_id == gpulap_process_id() && stat(path, &file) == 0 && file.st_dev == holder.file.st_dev &&
           file.st_ino == holder.file.st_ino && (!holder.is_earlier || file.st_mtime == holder.file.st_mtime);
}

/* `claim` is null for an earlier run's file. */
static void hold(const char *path, struct claim *claim, uint64_t merit) {
    holder.process_id = stat(path, &holder.file) == 0 ? gpulap_process_id() : 0;
    holder.is_earlier = !claim;
    holder.claim = claim;
    holder.merit = merit;
}

/* Whether the claim is to write the user's name at once. So it is where no file can be made: the sink then says why. */
static bool take_name(struct claim *claim, bool is_exclusive) {
    const char *const wanted = claim->wanted;
    struct stat file;
    if (gpulap_is_standard_stream(wanted))
        return true;
    claim->is_new = gpulap_file_reserve(wanted);
    if (stat(wanted, &file) != 0 || S_ISDIR(file.st_mode))
        return true;
    if ((is_exclusive && !claim->is_new) || is_held_here(wanted))
        return false;
    if (gpulap_file_is_being_written(wanted) || !lock_for_run(wanted)) {
        if (!is_exclusive)
            gpulap_log_warning(&layer_host, GPULAP_ERROR_FILE_IN_USE,
                               "%s belongs to another process, so this one's file has its process id in the name",
                               wanted);
        return false;
    }
    const bool is_free = !file.st_size || access(wanted, W_OK) != 0;
    hold(wanted, is_free ? claim : NULL, 0);
    return is_free;
}

bool claim_stake(struct claim *claim, const struct settings *settings) {
    if (gpulap_expand_path(&layer_host, settings->output, claim->wanted) != GPULAP_OK)
        return false;
    gpulap_lock(&claims_lock);
    bool has_path = take_name(claim, settings->output_exclusive);
    if (has_path)
        memcpy(claim->path, claim->wanted, sizeof claim->wanted);
    else
        has_path = claim->is_new = gpulap_reserve_beside(claim->wanted, gpulap_process_id(), claim->path);
    if (!has_path)
        gpulap_fail(&layer_host, GPULAP_ERROR_FILE, "cannot create %s: %s", claim->path, strerror(errno));
    gpulap_unlock(&claims_lock);
    return has_path;
}

/* The program may change its folder, and a link is to stay a link. */
static void resolve_path(char *path) {
    char resolved[GPULAP_MAX_PATH_BYTES];
    if (realpath(path, resolved))
        memcpy(path, resolved, strlen(resolved) + 1);
}

void claim_confirm(struct claim *claim, bool is_open) {
    gpulap_lock(&claims_lock);
    if (!is_open && claim->is_new)
        gpulap_file_remove(claim->path);
    resolve_path(claim->wanted);
    resolve_path(claim->path);
    gpulap_unlock(&claims_lock);
}

/* Each writer keeps its open file, whatever that is called afterwards. */
static bool displace_holder(struct claim *claim) {
    if (!S_ISREG(holder.file.st_mode) || !is_held_here(claim->wanted))
        return false;
    (void)lock_for_run(claim->path);
    if (holder.is_earlier) {
        (void)chmod(claim->path, holder.file.st_mode & 0777);
        return gpulap_file_replace(claim->path, claim->wanted);
    }
    if (renameat2(AT_FDCWD, claim->path, AT_FDCWD, claim->wanted, RENAME_EXCHANGE) != 0)
        return false;
    if (holder.claim)
        memcpy(holder.claim->path, claim->path, sizeof claim->path);
    return true;
}

void claim_press(struct claim *claim, uint64_t merit, bool is_proven) {
    gpulap_lock(&claims_lock);
    if (holder.claim == claim) {
        holder.merit = merit;
    } else if ((holder.is_earlier ? is_proven : merit > holder.merit) && displace_holder(claim)) {
        memcpy(claim->path, claim->wanted, sizeof claim->wanted);
        hold(claim->wanted, claim, merit);
    }
    gpulap_unlock(&claims_lock);
}

void claim_end(const struct claim *claim) {
    gpulap_lock(&claims_lock);
    if (holder.claim == claim)
        holder.claim = NULL;
    gpulap_unlock(&claims_lock);
}
