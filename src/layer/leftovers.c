/* At exit the files are closed, last of all, since the program's own destructors may yet use or destroy a device.
 * No Vulkan call is made: the statics of a driver or of a layer below may be gone already, even for an atexit handler.
 */
#include "layer/leftovers.h"

#include "os/process.h"

#include <stdlib.h>

#define CLOSE_PATIENCE_NS 5000000000

static struct mutex devices_lock = {PTHREAD_MUTEX_INITIALIZER};
static struct device *devices;
static _Atomic uint32_t watching_process; /* a child of fork has the list, but no driver or writer threads */

/* ---- Exit ---- */

static _Atomic bool has_failed;

__attribute__((unused)) static void note_exit_code(int code, void *unused) {
    (void)unused;
    atomic_store(&has_failed, code != 0);
}

static struct {
    struct thread thread;
    struct mutex lock;
    struct condition changed;
    bool is_done;
} closer = {.lock = {PTHREAD_MUTEX_INITIALIZER}};

static void close_files(void *unused) {
    (void)unused;
    gpulap_lock(&devices_lock);
    for (struct device *device = devices; device; device = device->next_watched) {
        atomic_store(&device->capture.has_failed, atomic_load(&has_failed));
        gpulap_remove_sink(device->profiler, device->capture.id);
    }
    gpulap_unlock(&devices_lock);
    gpulap_lock(&closer.lock);
    closer.is_done = true;
    gpulap_condition_wake_all(&closer.changed);
    gpulap_unlock(&closer.lock);
}

/* Exit may have been called from a signal handler, on top of code that holds one of our locks. So another thread does
 * the work, and this one waits only so long. */
__attribute__((destructor)) static void close_at_exit(void) {
    if (atomic_load(&watching_process) != gpulap_process_id())
        return;
    gpulap_condition_init(&closer.changed);
    if (!gpulap_thread_start(&closer.thread, close_files, NULL))
        return;
    const int64_t deadline_ns = gpulap_now_ns() + CLOSE_PATIENCE_NS;
    gpulap_lock(&closer.lock);
    for (int64_t left_ns = CLOSE_PATIENCE_NS; !closer.is_done && left_ns > 0; left_ns = deadline_ns - gpulap_now_ns())
        gpulap_condition_wait(&closer.changed, &closer.lock, left_ns);
    const bool is_done = closer.is_done;
    gpulap_unlock(&closer.lock);
    if (is_done)
        gpulap_thread_join(&closer.thread);
}

/* ---- The list ---- */

void leftovers_watch(struct device *device) {
    gpulap_lock(&devices_lock);
    const bool is_first = atomic_exchange(&watching_process, gpulap_process_id()) != gpulap_process_id();
#ifdef __GLIBC__
    if (is_first)
        (void)on_exit(note_exit_code, NULL);
#endif
    device->next_watched = is_first ? NULL : devices;
    devices = device;
    gpulap_unlock(&devices_lock);
}

void leftovers_forget(struct device *device) {
    gpulap_lock(&devices_lock);
    struct device **link = &devices;
    while (*link && *link != device)
        link = &(*link)->next_watched;
    if (*link)
        *link = device->next_watched;
    gpulap_unlock(&devices_lock);
}

void leftovers_abandon(const struct instance *instance) {
    gpulap_lock(&devices_lock);
    for (struct device *device = devices; device; device = device->next_watched) {
        if (device->instance == instance) {
            timeline_settle(device);
            unregister_state(device->handle); /* a later device may get the same key */
            device->instance = NULL;
        }
    }
    gpulap_unlock(&devices_lock);
}
