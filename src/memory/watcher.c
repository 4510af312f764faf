/* The watcher: samples a monitor on a thread of its own, keeps the peaks and gives a profiler counters. */
#include "model/profiler.h"

#include "model/diagnostics.h"
#include "os/process.h"

#include <gpulap/monitor.h>

#include <inttypes.h>
#include <stdio.h>

#define WATCHER_DEFAULT_INTERVAL_NS 100000000
#define WATCHER_LEAST_INTERVAL_NS 1000000
#define WATCHER_DEFAULT_SEARCH_PERCENT 0.25f

struct gpulap_watcher {
    struct source source; /* first, so that the router's pointer can be cast */
    struct host host;
    gpulap_watcher_desc desc;
    gpulap_monitor *monitor;
    gpulap_usage peaks;
    struct periodic_thread thread;
    struct exit_guard exit_guard;
    bool took_last_sample;
    struct mutex lock; /* guards desc.profiler, and is taken before the profiler's delivery lock */
};

static const gpulap_site watcher_memory_site = {.name = "", .category = "memory", .file = ""};
static const gpulap_site watcher_load_site = {.name = "", .category = "load", .file = ""};

static void deliver_watched(const gpulap_watcher *watcher, int64_t time_ns, const char *name, double number,
                            gpulap_unit unit) {
    char numbered[sizeof(gpulap_engine_usage) + 48];
    if (watcher->source.number > 1) { /* two watchers may watch different processes, so they share no counter */
        (void)snprintf(numbered, sizeof numbered, "Watcher %" PRIu32 " / %s", watcher->source.number, name);
        name = numbered;
    }
    const gpulap_event event = {
        .time_ns = time_ns,
        .name = name,
        .site = unit == GPULAP_UNIT_BYTES ? &watcher_memory_site : &watcher_load_site,
        .as.number = number,
        .thread_id = gpulap_thread_id(),
        .kind = GPULAP_EVENT_COUNTER,
        .unit = (uint8_t)unit,
    };
    if (number >= 0)
        gpulap_deliver_events(watcher->source.sinks, &event, 1);
}

struct sample_job {
    gpulap_watcher *watcher;
    const gpulap_monitor_sample *sample;
};

static void deliver_monitor_sample(void *job) {
    gpulap_watcher *watcher = ((struct sample_job *)job)->watcher;
    const gpulap_monitor_sample *sample = ((struct sample_job *)job)->sample;
    const gpulap_usage *total = &sample->total;
    const int64_t time_ns = sample->time_ns;
    deliver_watched(watcher, time_ns, "Process memory: GPU dedicated", (double)total->dedicated_bytes,
                    GPULAP_UNIT_BYTES);
    deliver_watched(watcher, time_ns, "Process memory: GPU system", (double)total->gpu_system_bytes, GPULAP_UNIT_BYTES);
    deliver_watched(watcher, time_ns, "Process memory: resident", (double)total->resident_bytes, GPULAP_UNIT_BYTES);
    for (size_t i = 0; i < sample->engine_count; i++) {
        char name[sizeof(gpulap_engine_usage) + 16];
        (void)snprintf(name, sizeof name, "GPU busy: %s (%s)", sample->engines[i].name, sample->engines[i].device);
        deliver_watched(watcher, time_ns, name, sample->engines[i].busy_percent, GPULAP_UNIT_PERCENT);
    }
    gpulap_deliver_diagnostics(watcher->source.sinks, &watcher->host.messages, false);
}

static void raise_peaks(gpulap_usage *peaks, const gpulap_usage *usage) {
    peaks->dedicated_bytes = GPULAP_MAX(peaks->dedicated_bytes, usage->dedicated_bytes);
    peaks->gpu_system_bytes = GPULAP_MAX(peaks->gpu_system_bytes, usage->gpu_system_bytes);
    peaks->resident_bytes = GPULAP_MAX(peaks->resident_bytes, usage->resident_bytes);
    peaks->busy_percent = GPULAP_MAX(peaks->busy_percent, usage->busy_percent);
}

static void take_watcher_sample(void *user, bool is_last) {
    gpulap_watcher *watcher = user;
    if (is_last && gpulap_exit_hooks_are_running())
        return;
    if (is_last)
        gpulap_refresh_monitor(watcher->monitor);
    gpulap_monitor_sample sample = *gpulap_sample_monitor(watcher->monitor);
    if (is_last) { /* it may follow the one before too closely for a load to mean anything */
        sample.total.busy_percent = GPULAP_UNKNOWN;
        sample.engine_count = 0;
    }
    raise_peaks(&watcher->peaks, &sample.total);
    if (gpulap_exit_hooks_are_running()) /* the engine's callback and sinks may be gone */
        return;
    if (watcher->desc.on_sample)
        watcher->desc.on_sample(watcher->desc.user, &sample);
    gpulap_lock(&watcher->lock);
    if (watcher->desc.profiler)
        gpulap_router_run(watcher->source.router, deliver_monitor_sample, &(struct sample_job){watcher, &sample});
    gpulap_unlock(&watcher->lock);
    watcher->took_last_sample = is_last;
}

/* ---- The monitor's host is the caller's, with a copy of each warning kept for the sinks ---- */

static void *allocate_for_monitor(void *watcher, size_t size_bytes) {
    const gpulap_host *host = &((gpulap_watcher *)watcher)->host.callbacks;
    return host->allocate(host->user, size_bytes);
}

static void free_for_monitor(void *watcher, void *memory) {
    gpulap_free(&((gpulap_watcher *)watcher)->host, memory);
}

static void log_for_monitor(void *watcher, const gpulap_diagnostic *diagnostic) {
    struct host *host = &((gpulap_watcher *)watcher)->host;
    gpulap_messages_count(host, diagnostic->code, "%s", diagnostic->message);
    host->callbacks.log(host->callbacks.user, diagnostic);
}

/* ---- Starting and stopping ---- */

static void replay_watcher_state(struct source *source, const gpulap_sink *sink) {
    gpulap_replay_diagnostics(&((gpulap_watcher *)source)->host.messages, sink);
}

static void detach_watcher(struct source *source) {
    gpulap_watcher *watcher = (gpulap_watcher *)source;
    gpulap_lock(&watcher->lock);
    watcher->desc.profiler = NULL;
    gpulap_unlock(&watcher->lock);
}

static void free_watcher(gpulap_watcher *watcher) {
    if (watcher->desc.profiler)
        gpulap_router_remove_source(&watcher->source);
    gpulap_destroy_monitor(watcher->monitor);
    gpulap_mutex_destroy(&watcher->lock);
    gpulap_messages_free(&watcher->host);
    gpulap_free(&watcher->host, watcher);
}

gpulap_result gpulap_start_watcher(const gpulap_watcher_desc *given, gpulap_watcher **out) {
    gpulap_watcher_desc desc = given ? *given : (gpulap_watcher_desc){0};
    struct host host;
    gpulap_result result = gpulap_host_init(&host, &desc.monitor.host);
    if (!out)
        return gpulap_fail(&host, GPULAP_ERROR_INVALID_ARGUMENT, "the place for the watcher is null");
    *out = NULL;
    if (result == GPULAP_OK)
        result = gpulap_check_reserved(&host, gpulap_watcher_desc, &desc);
    if (result != GPULAP_OK)
        return result;
    desc.interval_ns = desc.interval_ns ? desc.interval_ns : WATCHER_DEFAULT_INTERVAL_NS;
    if (desc.interval_ns < WATCHER_LEAST_INTERVAL_NS)
        return gpulap_fail(&host, GPULAP_ERROR_INVALID_ARGUMENT, "the watcher's interval_ns is less than 1 ms");
    if (desc.monitor.search_percent == 0)
        desc.monitor.search_percent = WATCHER_DEFAULT_SEARCH_PERCENT;
    gpulap_watcher *watcher = gpulap_allocate_zeroed(&host, sizeof *watcher);
    if (!watcher)
        return GPULAP_ERROR_OUT_OF_MEMORY;
    watcher->source = (struct source){.replay_state = replay_watcher_state, .close = detach_watcher};
    watcher->host.callbacks = gpulap_exit_guard(&watcher->exit_guard, host.callbacks);
    watcher->host.messages.keeps_copies = true;
    watcher->desc = desc;
    watcher->thread = (struct periodic_thread){take_watcher_sample, watcher, .interval_ns = desc.interval_ns};
    watcher->peaks = gpulap_stop_watcher(NULL);
    gpulap_mutex_init(&watcher->lock);
    if (desc.profiler)
        gpulap_router_add_source(&desc.profiler->router, &watcher->source);
    desc.monitor.host = (gpulap_host){
        .allocate = allocate_for_monitor, .free = free_for_monitor, .log = log_for_monitor, .user = watcher};
    result = gpulap_create_monitor(&desc.monitor, &watcher->monitor);
    if (result == GPULAP_OK && !gpulap_periodic_thread_start(&watcher->thread, &watcher->exit_guard))
        result = gpulap_fail(&host, GPULAP_ERROR_OUT_OF_MEMORY, "the watcher's thread cannot be started");
    if (result != GPULAP_OK) {
        free_watcher(watcher);
        return result;
    }
    *out = watcher;
    return GPULAP_OK;
}

gpulap_usage gpulap_stop_watcher(gpulap_watcher *watcher) {
    if (!watcher)
        return (gpulap_usage){GPULAP_UNKNOWN, GPULAP_UNKNOWN, GPULAP_UNKNOWN, GPULAP_UNKNOWN, {0}};
    gpulap_periodic_thread_stop(&watcher->thread);
    if (!watcher->took_last_sample) /* the thread was stopped at exit, and this is a later destructor */
        take_watcher_sample(watcher, true);
    const gpulap_usage peaks = watcher->peaks;
    free_watcher(watcher);
    return peaks;
}
