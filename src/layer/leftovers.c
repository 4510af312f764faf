/* Exit takes two steps: finished frames are collected while the driver is still whole, and the files are closed last,
 * since the program's own destructors may yet use or destroy a device. */
#include "layer/leftovers.h"

#include "base/process.h"

#include <stdlib.h>

#define COLLECT_PATIENCE_NS 1000000000
#define CLOSE_PATIENCE_NS 5000000000

/* Changing the list takes both locks, so a step that is stuck in the driver does not keep the files from closing. */
static struct mutex driver_lock = {PTHREAD_MUTEX_INITIALIZER}, files_lock = {PTHREAD_MUTEX_INITIALIZER};
static struct device *devices;
static _Atomic uint32_t watching_process; /* a child of fork has the list, but no driver or writer threads */

/* ---- Steps on a thread of their own ----
 * Exit may have been called from a signal handler, on top of code that holds a lock of ours or of the driver's. */

struct step {
    void (*run)(void);
    struct thread thread;
    struct mutex lock;
    struct condition changed;
    bool is_started, is_done;
};

static void run_step(void *user) {
    struct step *step = user;
    step->run();
    gpulap_lock(&step->lock);
    step->is_done = true;
    gpulap_condition_wake_all(&step->changed);
    gpulap_unlock(&step->lock);
}

/* Only the first call for a step does anything. */
static void take_step(struct step *step, int64_t patience_ns) {
    if (step->is_started || atomic_load(&watching_process) != gpulap_process_id())
        return;
    step->is_started = true;
    gpulap_mutex_init(&step->lock);
    gpulap_condition_init(&step->changed);
    if (!gpulap_thread_start(&step->thread, run_step, step))
        return;
    const int64_t deadline_ns = gpulap_now_ns() + patience_ns;
    gpulap_lock(&step->lock);
    for (int64_t left_ns = patience_ns; !step->is_done && left_ns > 0; left_ns = deadline_ns - gpulap_now_ns())
        gpulap_condition_wait(&step->changed, &step->lock, left_ns);
    const bool is_done = step->is_done;
    gpulap_unlock(&step->lock);
    if (is_done)
        gpulap_thread_join(&step->thread);
}

/* ---- Exit ---- */

static void collect_frames(void) {
    gpulap_lock(&driver_lock);
    for (struct device *device = devices; device; device = device->next_watched)
        if (device->instance)
            timeline_settle(device);
    gpulap_unlock(&driver_lock);
}

static void close_files(void) {
    gpulap_lock(&files_lock);
    for (struct device *device = devices; device; device = device->next_watched)
        gpulap_remove_sink(device->profiler, device->capture.id);
    gpulap_unlock(&files_lock);
}

static void collect_at_exit(void) {
    static struct step step = {.run = collect_frames};
    take_step(&step, COLLECT_PATIENCE_NS);
}

__attribute__((destructor)) static void close_at_exit(void) {
    static struct step step = {.run = close_files};
    take_step(&step, CLOSE_PATIENCE_NS);
}

/* ---- The list ---- */

void leftovers_watch(struct device *device) {
    gpulap_lock(&driver_lock);
    gpulap_lock(&files_lock);
    const bool is_first = atomic_exchange(&watching_process, gpulap_process_id()) != gpulap_process_id();
    device->next_watched = is_first ? NULL : devices;
    devices = device;
    gpulap_unlock(&files_lock);
    gpulap_unlock(&driver_lock);
    /* The newest handler runs first, and so before those of this device's driver and layers. */
    (void)atexit(collect_at_exit);
}

void leftovers_forget(struct device *device) {
    gpulap_lock(&driver_lock);
    gpulap_lock(&files_lock);
    struct device **link = &devices;
    while (*link && *link != device)
        link = &(*link)->next_watched;
    if (*link)
        *link = device->next_watched;
    gpulap_unlock(&files_lock);
    gpulap_unlock(&driver_lock);
}

void leftovers_abandon(const struct instance *instance) {
    gpulap_lock(&driver_lock);
    for (struct device *device = devices; device; device = device->next_watched) {
        if (device->instance == instance) {
            timeline_settle(device);
            unregister_state(device->handle); /* a later device may get the same key */
            device->instance = NULL;
        }
    }
    gpulap_unlock(&driver_lock);
}
