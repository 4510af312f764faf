/* Claims file names by exclusive creation, or by a lock where an earlier run's file is to be replaced. */
#include "layer/claim.h"

#include "base/process.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_MODE 0666

static struct mutex claims_lock = {PTHREAD_MUTEX_INITIALIZER};
static uint64_t last_serial;

/* The last name that this process took, and the claim that has it now. */
static struct {
    uint64_t serial;
    uint64_t merit;
    struct stat file;    /* the name alone would not do: the program may change its folder */
    uint32_t process_id; /* a child of fork inherits all this */
} holder;

/* Both return true also where the file cannot be made at all: the sink then says why. */
static bool create_first(const char *path) {
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
    return file >= 0 ? close(file) == 0 : errno != EEXIST;
}

/* The lock is never given up, and children inherit it, so it lasts as long as any process of this run. */
static bool lock_first(const char *path) {
    const int file = open(path, O_RDONLY | O_NONBLOCK);
    if (file < 0 || flock(file, LOCK_EX | LOCK_NB) == 0)
        return true;
    const bool is_taken = errno == EWOULDBLOCK;
    close(file);
    return !is_taken;
}

static void name_beside(struct claim *claim) {
    const char *const wanted = claim->wanted;
    const char *extension = strrchr(wanted, '.');
    if (!extension || strchr(extension, '/'))
        extension = wanted + strlen(wanted);
    char number[16] = "";
    uint32_t attempt = 1;
    do {
        (void)snprintf(claim->path, sizeof claim->path, "%.*s.%" PRIu32 "%s%s", (int)(extension - wanted), wanted,
                       gpulap_process_id(), number, extension);
        (void)snprintf(number, sizeof number, "-%" PRIu32, ++attempt);
    } while (!create_first(claim->path));
}

static bool is_held_here(const char *path) {
    struct stat file;
    return holder.process_id == gpulap_process_id() && stat(path, &file) == 0 && file.st_dev == holder.file.st_dev &&
           file.st_ino == holder.file.st_ino;
}

static void hold(const struct claim *claim, uint64_t merit) {
    holder.serial = claim->serial;
    holder.merit = merit;
    holder.process_id = stat(claim->wanted, &holder.file) == 0 ? gpulap_process_id() : 0;
}

bool claim_stake(struct claim *claim, const struct settings *settings) {
    if (gpulap_expand_path(&layer_host, settings->output, claim->wanted) != GPULAP_OK)
        return false;
    gpulap_lock(&claims_lock);
    claim->serial = ++last_serial;
    claim->is_new = create_first(claim->wanted);
    if (settings->output_exclusive ? claim->is_new : lock_first(claim->wanted)) {
        memcpy(claim->path, claim->wanted, sizeof claim->wanted);
        hold(claim, MERIT_RUNNING);
    } else {
        name_beside(claim);
        claim->is_new = true;
    }
    gpulap_unlock(&claims_lock);
    return true;
}

void claim_withdraw(const struct claim *claim) {
    if (claim->is_new)
        (void)unlink(claim->path);
}

/* Each writer keeps its open file, whatever that is called afterwards. */
void claim_press(struct claim *claim, uint64_t merit) {
    gpulap_lock(&claims_lock);
    if (claim->serial == holder.serial) {
        holder.merit = merit;
    } else if (merit > holder.merit && strcmp(claim->path, claim->wanted) != 0 && is_held_here(claim->wanted) &&
               renameat2(AT_FDCWD, claim->path, AT_FDCWD, claim->wanted, RENAME_EXCHANGE) == 0) {
        memcpy(claim->path, claim->wanted, sizeof claim->wanted);
        (void)lock_first(claim->wanted);
        hold(claim, merit);
    }
    gpulap_unlock(&claims_lock);
}
