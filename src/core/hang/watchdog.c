/* Checks on the work in flight, and sends reports to the log, the sinks and the engine. */
#include "core/hang/watchdog.h"

#include "model/hang_text.h"
#include "os/process.h"

#include <string.h>

/* Windows resets the GPU after 2 s. Nothing resets a software driver, and it is slow whenever the machine is busy. */
#define DEFAULT_HANG_TIMEOUT_NS INT64_C(1500000000)
#define SOFTWARE_HANG_TIMEOUT_NS INT64_C(5000000000)

#define CHECKS_PER_TIMEOUT 12
#define MIN_CHECK_PERIOD_NS 1000000
#define MAX_CHECK_PERIOD_NS 1000000000

/* A stall must be seen this often, however much time has passed: a debugger or SIGSTOP may have paused the program. */
#define MIN_CHECKS_OF_STALL 4

/* A program may wait long for a semaphore on purpose, again and again. */
#define MAX_LOGGED_WAITS 3

static int64_t check_period_ns(const struct watchdog *watchdog) {
    return GPULAP_MIN(GPULAP_MAX(watchdog->options.timeout_ns / CHECKS_PER_TIMEOUT, MIN_CHECK_PERIOD_NS),
                      MAX_CHECK_PERIOD_NS);
}

/* ---- Sending reports ---- */

struct hang_log {
    struct host *host;
    gpulap_severity severity;
};

static void log_hang_line(void *user, const char *line) {
    const struct hang_log *log = user;
    log->host->callbacks.log(log->host->callbacks.user,
                             &(gpulap_diagnostic){GPULAP_ERROR_HANG, log->severity, line, 1});
}

static void log_report(struct watchdog *watchdog, const struct listed_event *first) {
    const int64_t kind = first->event.as.value;
    const bool is_wait = kind != GPULAP_HANG_DEVICE_LOST && watchdog->reported_kind == GPULAP_HANG_WAITING;
    watchdog->wait_report_count += kind == GPULAP_HANG_WAITING;
    struct hang_log log = {watchdog->device->host,
                           is_wait || kind == GPULAP_HANG_RECOVERED ? GPULAP_SEVERITY_WARNING : GPULAP_SEVERITY_ERROR};
    if (!is_wait || watchdog->wait_report_count <= MAX_LOGGED_WAITS)
        gpulap_print_hang(first, true, log_hang_line, &log);
}

struct hang_text {
    struct host *host;
    GPULAP_ARRAY(char) bytes;
};

static void append_hang_line(void *user, const char *line) {
    struct hang_text *text = user;
    const size_t length = strlen(line);
    if (!gpulap_array_reserve(text->host, &text->bytes, text->bytes.count + length + 2))
        return;
    memcpy(text->bytes.items + text->bytes.count, line, length);
    memcpy(text->bytes.items + text->bytes.count + length, "\n", 2);
    text->bytes.count += length + 1;
}

/* Each report comes in one call, so that a sink which acts on its first line has the rest. */
static void deliver_lines(const struct sink_list *sinks, void *user) {
    const struct watchdog *watchdog = user;
    GPULAP_ARRAY(gpulap_event) events = {0};
    for (const struct listed_event *line = watchdog->undelivered.first; line; line = line->next) {
        gpulap_event *event = gpulap_array_push(watchdog->device->host, &events);
        if (event)
            *event = line->event;
        if (events.count && (!line->next || gpulap_begins_hang_report(&line->next->event))) {
            gpulap_deliver_events(sinks, events.items, events.count);
            events.count = 0;
        }
    }
    gpulap_array_free(watchdog->device->host, &events);
}

static void deliver_reports(struct watchdog *watchdog, bool waits) {
    if (watchdog->undelivered.first &&
        gpulap_router_deliver_by(&watchdog->profiler->router, waits, deliver_lines, watchdog))
        gpulap_event_list_free(watchdog->device->host, &watchdog->undelivered);
    atomic_store(&watchdog->has_report, watchdog->reported_queues || watchdog->undelivered.first);
}

static void send_report(struct watchdog *watchdog, struct hang_report *report, gpulap_hang_line kind,
                        int64_t stall_ns) {
    const struct listed_event *before = watchdog->undelivered.last;
    gpulap_report_finish(report, kind, stall_ns, &watchdog->undelivered);
    const struct listed_event *first = before ? before->next : watchdog->undelivered.first;
    struct hang_text text = {.host = report->host};
    if (first)
        log_report(watchdog, first);
    const bool calls_back = watchdog->options.on_report && !gpulap_exit_hooks_are_running();
    if (calls_back)
        gpulap_print_hang(first, false, append_hang_line, &text);
    deliver_reports(watchdog, kind == GPULAP_HANG_DEVICE_LOST);
    /* A crash reporter may end the process. The watchdog does not wait behind a thread that is stuck in a sink. */
    if (kind == GPULAP_HANG_DEVICE_LOST ||
        (calls_back && kind != GPULAP_HANG_RECOVERED && !watchdog->undelivered.first))
        (void)gpulap_flush_sinks(watchdog->profiler);
    if (calls_back)
        watchdog->options.on_report(watchdog->options.user, kind, text.bytes.items ? text.bytes.items : "");
    gpulap_array_free(text.host, &text.bytes);
}

/* ---- Checking ---- */

/* Sets of queues, as bits. */
struct queue_states {
    uint32_t moving;  /* they owe other crumbs than at the last check */
    uint32_t changed; /* the same, or they owe none any more */
    uint32_t stuck;   /* these two have timed out */
    uint32_t waiting;
    int64_t stall_ns; /* the longest */
};

static struct queue_states update_stalls(struct watchdog *watchdog, const struct trail *trail, int64_t elapsed_ns) {
    uint64_t missing[GPULAP_MAX_QUEUES] = {0};
    uint32_t running = 0;
    if (trail->sequences.count)
        gpulap_map_clear(&watchdog->earlier.proofs);
    for (size_t i = 0; i < trail->sequences.count; i++) {
        const struct trail_sequence *sequence = &trail->sequences.items[i];
        const struct suspect_range range = gpulap_find_suspects(trail, sequence, NULL);
        missing[sequence->queue] += range.missing_id ? gpulap_hash_number(range.missing_id + range.is_waiting) : 0;
        running |= (uint32_t)(range.missing_id && !range.is_waiting) << sequence->queue;
        if (range.proof_id)
            gpulap_map_insert(watchdog->device->host, &watchdog->earlier.proofs, range.proof_id);
    }
    struct queue_states states = {0};
    for (uint32_t queue = 0; queue < GPULAP_MAX_QUEUES; queue++) {
        struct queue_stall *stall = &watchdog->stalls[queue];
        const uint32_t bit = 1u << queue;
        const bool has_changed = missing[queue] != stall->missing;
        *stall =
            (struct queue_stall){missing[queue], has_changed || !missing[queue] ? 0 : stall->duration_ns + elapsed_ns};
        states.changed |= has_changed ? bit : 0;
        states.moving |= has_changed && missing[queue] ? bit : 0;
        if (stall->duration_ns >= watchdog->options.timeout_ns)
            *(running & bit ? &states.stuck : &states.waiting) |= bit;
        states.stall_ns = GPULAP_MAX(states.stall_ns, stall->duration_ns);
    }
    return states;
}

static void withdraw_report(struct watchdog *watchdog, int64_t now_ns) {
    watchdog->reported_queues = 0;
    gpulap_map_clear(&watchdog->earlier.bounds);
    send_report(watchdog, &(struct hang_report){watchdog->device->host, .time_ns = now_ns}, GPULAP_HANG_RECOVERED,
                now_ns - watchdog->reported_since_ns);
}

static void report_stall(struct watchdog *watchdog, const struct trail *trail, const struct queue_states *states,
                         int64_t now_ns) {
    watchdog->reported_kind = states->stuck ? GPULAP_HANG_STUCK : GPULAP_HANG_WAITING;
    watchdog->reported_queues = states->stuck ? states->stuck : states->waiting;
    watchdog->reported_since_ns = now_ns - states->stall_ns;
    for (size_t i = 0; i < trail->sequences.count; i++) {
        const struct suspect_range range = gpulap_find_suspects(trail, &trail->sequences.items[i], NULL);
        if (range.missing_id && range.bound_id && states->stuck >> trail->sequences.items[i].queue & 1)
            gpulap_map_insert(watchdog->device->host, &watchdog->earlier.bounds, range.bound_id);
    }
    /* A queue that has stood still for less than the timeout is no part of a wait. */
    uint32_t moving = states->moving;
    for (uint32_t queue = 0; !states->stuck && queue < GPULAP_MAX_QUEUES; queue++)
        moving |= watchdog->stalls[queue].missing ? ~states->waiting & 1u << queue : 0;
    struct hang_report report = {watchdog->device->host, .time_ns = now_ns};
    gpulap_report_queues(&report, trail, NULL, moving);
    send_report(watchdog, &report, watchdog->reported_kind, states->stall_ns);
}

/* Whether the GPU may yet write a crumb of this trail. */
static bool has_missing_crumbs(const struct trail *trail) {
    for (size_t i = 0; i < trail->steps.count; i++)
        if (trail->steps.items[i].flags & CRUMB_MISSING)
            return true;
    return false;
}

/* The answer must not change during a stall: a trail for a report can show a hang where a lesser one shows a wait, and
 * the stall would then begin again each time. */
static bool has_stall(const struct watchdog *watchdog) {
    for (uint32_t queue = 0; queue < GPULAP_MAX_QUEUES; queue++)
        if (watchdog->stalls[queue].missing)
            return true;
    return false;
}

static void check_locked(struct watchdog *watchdog) {
    const int64_t now_ns = gpulap_now_ns();
    struct trail trail = {.device = watchdog->device,
                          .trusts_mapped_memory = true,
                          .is_for_report = has_stall(watchdog),
                          .max_begin_ns = watchdog->reported_queues ? INT64_MAX : now_ns - check_period_ns(watchdog),
                          .finished_work = watchdog->finished_work};
    const bool is_traced = watchdog->trace(watchdog->trace_user, &trail) && !trail.is_incomplete;
    /* What was read from a lost device means nothing. The program will hear of the loss, and that is reported. */
    if (is_traced && !(trail.steps.count && gpulap_device_is_lost(watchdog->device))) {
        if (trail.steps.count)
            watchdog->finished_work = has_missing_crumbs(&trail) ? 0 : trail.work;
        const int64_t elapsed_ns =
            GPULAP_MIN(now_ns - watchdog->last_check_ns, watchdog->options.timeout_ns / MIN_CHECKS_OF_STALL + 1);
        const struct queue_states states = update_stalls(watchdog, &trail, elapsed_ns);
        watchdog->last_check_ns = now_ns;
        if (watchdog->reported_queues & states.changed)
            withdraw_report(watchdog, now_ns);
        const bool is_worse = states.stuck && watchdog->reported_kind == GPULAP_HANG_WAITING;
        if ((states.stuck || states.waiting) && (!watchdog->reported_queues || is_worse))
            report_stall(watchdog, &trail, &states, now_ns);
    }
    gpulap_trail_free(&trail);
}

void gpulap_watchdog_check(struct watchdog *watchdog) {
    if (!gpulap_try_lock(&watchdog->lock))
        return;
    if (watchdog->trace && !atomic_load(&watchdog->device->is_lost))
        check_locked(watchdog);
    deliver_reports(watchdog, false);
    gpulap_unlock(&watchdog->lock);
}

void gpulap_watchdog_report_loss(struct watchdog *watchdog) {
    gpulap_device_note_result(watchdog->device, VK_ERROR_DEVICE_LOST);
    gpulap_lock(&watchdog->lock);
    if (watchdog->trace && !watchdog->has_reported_loss) {
        watchdog->has_reported_loss = true;
        watchdog->reported_queues = 0;
        struct trail trail = {.device = watchdog->device,
                              .trusts_mapped_memory = gpulap_is_mapped_memory_intact(&watchdog->markers->slots),
                              .is_after_loss = true,
                              .is_for_report = true};
        watchdog->trace(watchdog->trace_user, &trail);
        struct hang_report report = {watchdog->device->host, .time_ns = gpulap_now_ns()};
        gpulap_report_fault(&report, watchdog->device, &watchdog->addresses);
        gpulap_report_queues(&report, &trail, &watchdog->earlier, 0);
        send_report(watchdog, &report, GPULAP_HANG_DEVICE_LOST, 0);
        gpulap_trail_free(&trail);
    }
    gpulap_unlock(&watchdog->lock);
}

/* ---- The thread, and the options ---- */

static void tick_watchdog(void *watchdog, bool is_last) {
    if (!is_last)
        gpulap_watchdog_check(watchdog);
}

static void stop_watchdog_thread(struct watchdog *watchdog) {
    if (watchdog->thread_process_id == gpulap_process_id()) /* a child of fork has no such thread */
        gpulap_periodic_thread_stop(&watchdog->thread);
    watchdog->thread_process_id = 0;
}

static void set_hang_options(struct watchdog *watchdog, const gpulap_hang_options *given) {
    const struct device *device = watchdog->device;
    const gpulap_hang_options *from_layer = &watchdog->from_layer;
    gpulap_hang_options *options = &watchdog->options;
    *options = *given;
    options->no_thread |= from_layer->no_thread;
    options->markers_off |= from_layer->markers_off;
    options->is_hunting |= from_layer->is_hunting;
    if (from_layer->timeout_ns)
        options->timeout_ns = from_layer->timeout_ns;
    if (!options->timeout_ns)
        options->timeout_ns = device->is_software ? SOFTWARE_HANG_TIMEOUT_NS : DEFAULT_HANG_TIMEOUT_NS;
    const bool marks = device->CmdWriteBufferMarker && !options->markers_off;
    atomic_store(&watchdog->markers->mode, options->is_hunting ? MARKERS_HUNTING : marks ? MARKERS_ON : MARKERS_OFF);
}

gpulap_result gpulap_watchdog_configure(struct watchdog *watchdog, const gpulap_hang_options *options) {
    gpulap_lock(&watchdog->thread_lock);
    stop_watchdog_thread(watchdog);
    gpulap_lock(&watchdog->lock);
    set_hang_options(watchdog, options);
    watchdog->thread = (struct periodic_thread){tick_watchdog, watchdog, .interval_ns = check_period_ns(watchdog)};
    const bool wants_thread = !watchdog->options.no_thread;
    gpulap_unlock(&watchdog->lock);
    if (wants_thread && gpulap_periodic_thread_start(&watchdog->thread, &watchdog->profiler->exit_guard))
        watchdog->thread_process_id = gpulap_process_id();
    const bool has_failed = wants_thread && !watchdog->thread_process_id;
    gpulap_unlock(&watchdog->thread_lock);
    return has_failed ? gpulap_fail(watchdog->device->host, GPULAP_ERROR_OUT_OF_MEMORY, "cannot start the watchdog")
                      : GPULAP_OK;
}

void gpulap_watchdog_init(struct watchdog *watchdog) {
    watchdog->addresses.host = watchdog->device->host;
    gpulap_mutex_init(&watchdog->addresses.lock);
    gpulap_mutex_init(&watchdog->thread_lock);
    gpulap_mutex_init(&watchdog->lock);
    set_hang_options(watchdog, &(gpulap_hang_options){0});
}

void gpulap_watchdog_close(struct watchdog *watchdog) {
    gpulap_lock(&watchdog->thread_lock);
    const bool is_child = watchdog->thread_process_id && watchdog->thread_process_id != gpulap_process_id();
    stop_watchdog_thread(watchdog);
    gpulap_unlock(&watchdog->thread_lock);
    if (is_child) /* the parent's thread may have held the lock at the fork */
        gpulap_mutex_init(&watchdog->lock);
    if (watchdog->trace && watchdog->device->signalled_fence)
        gpulap_watchdog_before_retire(watchdog);
    gpulap_lock(&watchdog->lock);
    deliver_reports(watchdog, true);
    watchdog->trace = NULL;
    gpulap_unlock(&watchdog->lock);
}

void gpulap_watchdog_free(struct watchdog *watchdog) {
    gpulap_address_map_free(&watchdog->addresses);
    gpulap_map_free(watchdog->device->host, &watchdog->earlier.proofs);
    gpulap_map_free(watchdog->device->host, &watchdog->earlier.bounds);
    gpulap_mutex_destroy(&watchdog->thread_lock);
    gpulap_mutex_destroy(&watchdog->lock);
}
