/* Passes a device's timeline on to a file sink, and closes that at exit. */
#include "layer/capture.h"

#include "base/process.h"
#include "base/thread.h"

#include <gpulap/sinks.h>

#define EXIT_PATIENCE_NS 5000000000

/* ---- The sink ---- */

static bool open_file(struct capture *capture) {
    if (!capture->has_tried_file && atomic_load(&capture->is_wanted)) {
        capture->has_tried_file = true;
        const gpulap_file_options options = {.host = layer_host.callbacks};
        if (!claim_stake(&capture->claim, &capture->settings))
            return false;
        if (gpulap_open_file_sink(capture->claim.path, &options, &capture->file) == GPULAP_OK)
            capture->file.start(capture->file.user, &capture->info);
        else
            claim_withdraw(&capture->claim);
    }
    if (capture->file.user && capture->merit != MERIT_PRESENTS && atomic_load(&capture->presents))
        claim_press(&capture->claim, capture->merit = MERIT_PRESENTS);
    return capture->file.user != NULL;
}

static void keep_info(void *user, const gpulap_timeline_info *info) {
    struct capture *capture = user;
    capture->info = *info;
    capture->info.device_name = capture->device_name;
    capture->info.process_name = capture->process_name;
    (void)snprintf(capture->device_name, sizeof capture->device_name, "%s", info->device_name);
    (void)snprintf(capture->process_name, sizeof capture->process_name, "%s", info->process_name);
}

/* A frame begins as soon as the last has ended, so the final one has no work, and is none of the program's. */
static void pass_frame(void *user, const gpulap_frame *frame) {
    struct capture *capture = user;
    if ((frame->submission_count || frame->scope_count) && open_file(capture)) {
        capture->merit += capture->merit != MERIT_PRESENTS;
        capture->file.frame(capture->file.user, frame);
    }
}

static void pass_events(void *user, const gpulap_event *events, size_t count) {
    struct capture *capture = user;
    if (open_file(capture))
        capture->file.events(capture->file.user, events, count);
}

static gpulap_result close_file(void *user) {
    static const gpulap_site nowhere = {.name = "", .category = "", .file = ""};
    struct capture *capture = user;
    if (!open_file(capture))
        return GPULAP_OK;
    const gpulap_event lost = {.time_ns = gpulap_now_ns(),
                               .name = "unfinished when the program exited",
                               .site = &nowhere,
                               .as.value = atomic_load(&capture->unfinished_frames),
                               .thread_id = gpulap_thread_id(),
                               .kind = GPULAP_EVENT_FRAMES_LOST};
    if (lost.as.value)
        pass_events(capture, &lost, 1);
    claim_press(&capture->claim, capture->merit);
    return capture->file.close(capture->file.user);
}

/* ---- Exit ---- */

static struct mutex captures_lock = {PTHREAD_MUTEX_INITIALIZER};
static struct capture *captures;
static _Atomic uint32_t capturing_process; /* a child of fork has the list, but not the threads that write the files */

void capture_start(struct capture *capture, gpulap_profiler *profiler, const struct settings *settings) {
    capture->profiler = profiler;
    capture->settings = *settings;
    const gpulap_sink sink = {
        .user = capture, .start = keep_info, .frame = pass_frame, .events = pass_events, .close = close_file};
    gpulap_add_sink(profiler, &sink, &capture->id);
    gpulap_lock(&captures_lock);
    const bool is_first = atomic_exchange(&capturing_process, gpulap_process_id()) != gpulap_process_id();
    capture->next = is_first ? NULL : captures;
    captures = capture;
    gpulap_unlock(&captures_lock);
}

void capture_finish(struct capture *capture) {
    gpulap_lock(&captures_lock);
    struct capture **link = &captures;
    while (*link && *link != capture)
        link = &(*link)->next;
    if (*link)
        *link = capture->next;
    gpulap_unlock(&captures_lock);
}

static struct {
    struct thread thread;
    struct mutex lock;
    struct condition changed;
    bool is_done;
} closer;

static void close_captures(void *unused) {
    (void)unused;
    gpulap_lock(&captures_lock);
    for (; captures; captures = captures->next)
        gpulap_remove_sink(captures->profiler, captures->id);
    gpulap_unlock(&captures_lock);
    gpulap_lock(&closer.lock);
    closer.is_done = true;
    gpulap_condition_wake_all(&closer.changed);
    gpulap_unlock(&closer.lock);
}

/* This makes no Vulkan call, since the driver may be gone by now. Another thread does the closing, because exit may
 * have been called from a signal handler, on top of code that holds one of the locks. */
__attribute__((destructor)) static void close_at_exit(void) {
    if (atomic_load(&capturing_process) != gpulap_process_id())
        return;
    gpulap_mutex_init(&closer.lock);
    gpulap_condition_init(&closer.changed);
    if (!gpulap_thread_start(&closer.thread, close_captures, NULL))
        return;
    const int64_t deadline_ns = gpulap_now_ns() + EXIT_PATIENCE_NS;
    gpulap_lock(&closer.lock);
    for (int64_t left_ns = EXIT_PATIENCE_NS; !closer.is_done && left_ns > 0; left_ns = deadline_ns - gpulap_now_ns())
        gpulap_condition_wait(&closer.changed, &closer.lock, left_ns);
    const bool is_done = closer.is_done;
    gpulap_unlock(&closer.lock);
    if (is_done)
        gpulap_thread_join(&closer.thread);
}
