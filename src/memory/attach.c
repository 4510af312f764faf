/* Attaches ledgers to a profiler, as one source of its router, and detaches them.
 *
 * A ledger that is alone has the plain counter names. Once there are several, those are their totals, and each has
 * its own under its name or number. Their buffers are taken under all their locks, so that they end at one moment. */
#include "memory/delivery.h"
#include "memory/ledger.h"
#include "model/diagnostics.h"
#include "model/profiler.h"

#include <inttypes.h>

struct ledger_source {
    struct source source; /* first, so that the router's pointer can be cast */
    struct host *host;
    struct ledger_list list;
    /* The last ledger, once it is destroyed. The ends of what it left alive wait, so that a capture shows the leaks. */
    struct attached_ledger *destroyed;
};

/* ---- Delivering ---- */

static bool has_states(const gpulap_ledger *ledger) {
    return !ledger->accounts.counters.slots[SLOT_STATE].is_hidden;
}

/* Between this and deliver_changes every ledger is locked, and its records match the events that were taken. */
static void take_changes(struct ledger_source *source) {
    for (struct attached_ledger *attached = source->list.first; attached; attached = attached->next)
        gpulap_ledger_lock(attached->ledger);
    for (struct attached_ledger *attached = source->list.first; attached; attached = attached->next) {
        /* Delivery learns of states from their first sample, unless that is dropped or goes to no sink. */
        if (attached->ledger->accounts.emitter.is_behind || !source->source.sinks->count)
            attached->has_states = has_states(attached->ledger);
        attached->dropped_changes = gpulap_emitter_take_buffer(&attached->ledger->accounts.emitter, &attached->changes);
    }
}

static void deliver_changes(struct ledger_source *source) {
    for (struct attached_ledger *attached = source->list.first; attached; attached = attached->next)
        gpulap_ledger_unlock(attached->ledger);
    if (source->source.sinks->count)
        gpulap_deliver_ledgers(&source->list, false, source->source.sinks);
    for (struct attached_ledger *attached = source->list.first; attached; attached = attached->next) {
        if (attached->dropped_changes && source->source.sinks->count)
            gpulap_log_warning(&attached->ledger->host, GPULAP_ERROR_BUFFER_FULL,
                               "the sinks missed %" PRIi64 " memory events: call gpulap_flush more often, or raise the "
                               "ledger's buffer_bytes",
                               attached->dropped_changes);
        gpulap_deliver_diagnostics(source->source.sinks, &attached->ledger->host.messages, false);
        gpulap_ledger_buffer_clear(&attached->ledger->host, &attached->changes);
    }
}

static void drain_ledgers(struct source *source) {
    take_changes((struct ledger_source *)source);
    deliver_changes((struct ledger_source *)source);
}

/* Call it between take_changes and deliver_changes. */
static bool take_snapshot(struct ledger_source *source, struct attached_ledger *attached, enum ledger_snapshot kind) {
    return gpulap_emitter_snapshot(&attached->ledger->accounts.emitter, kind, source->host, &attached->snapshot);
}

static void deliver_snapshots(struct ledger_source *source, const struct sink_list *sinks) {
    gpulap_deliver_ledgers(&source->list, true, sinks);
    for (struct attached_ledger *attached = source->list.first; attached; attached = attached->next)
        gpulap_ledger_buffer_free(source->host, &attached->snapshot);
}

static void note_failed_snapshot(const gpulap_sink *sink) {
    const gpulap_event loss = {.time_ns = gpulap_now_ns(),
                               .name = "there was no memory for the ledger's snapshot",
                               .site = &gpulap_no_site,
                               .as.value = 1,
                               .kind = GPULAP_EVENT_EVENTS_LOST};
    if (sink->events)
        sink->events(sink->user, &loss, 1);
}

/* ---- Detaching ---- */

static void free_attached(struct ledger_source *source, struct attached_ledger *attached) {
    if (attached)
        gpulap_ledger_buffer_free(source->host, &attached->snapshot);
    gpulap_free(source->host, attached);
}

/* Delivers the ends that the last ledger left waiting. Call it before a sink or another ledger is attached. */
static void end_destroyed(struct ledger_source *source) {
    struct attached_ledger *attached = source->destroyed;
    if (!attached)
        return;
    if (attached->snapshot.entries.count)
        attached->snapshot.entries.items[0].value = gpulap_now_ns();
    source->list.first = attached;
    deliver_snapshots(source, source->source.sinks);
    source->list.first = source->destroyed = NULL;
    free_attached(source, attached);
}

static void forget_profiler(gpulap_ledger *ledger) {
    gpulap_ledger_lock(ledger);
    gpulap_emitter_reset(&ledger->accounts.emitter);
    ledger->profiler = NULL;
    gpulap_ledger_unlock(ledger);
}

static void release_ledger(struct ledger_source *source, struct attached_ledger *attached) {
    gpulap_deliver_diagnostics(source->source.sinks, &attached->ledger->host.messages, true);
    gpulap_ledger_buffer_free(&attached->ledger->host, &attached->changes);
    forget_profiler(attached->ledger);
}

static void detach_ledger(void *argument) {
    gpulap_ledger *ledger = argument;
    struct ledger_source *source = ledger->source;
    struct attached_ledger **link = &source->list.first;
    while ((*link)->ledger != ledger)
        link = &(*link)->next;
    struct attached_ledger *attached = *link;
    take_changes(source);
    take_snapshot(source, attached, SNAPSHOT_ENDS);
    deliver_changes(source);
    release_ledger(source, attached);

    const bool is_last = source->list.first == attached && !attached->next;
    if (!is_last)
        deliver_snapshots(source, source->source.sinks);
    *link = attached->next;
    if (is_last)
        source->destroyed = attached;
    else
        free_attached(source, attached);
}

static void release_ledgers(void *argument) {
    struct ledger_source *source = argument;
    for (struct attached_ledger *attached; (attached = source->list.first);) {
        source->list.first = attached->next;
        release_ledger(source, attached);
        free_attached(source, attached);
    }
}

static void close_ledgers(struct source *base) {
    struct ledger_source *source = (struct ledger_source *)base;
    gpulap_router_run(base->router, release_ledgers, source);
    free_attached(source, source->destroyed);
    gpulap_free(source->host, source);
}

void gpulap_destroy_ledger(gpulap_ledger *ledger) {
    if (!ledger)
        return;
    gpulap_ledger_lock(ledger); /* so that a misuse in a postponed call is still logged */
    gpulap_ledger_unlock(ledger);
    if (ledger->profiler)
        gpulap_router_run(&ledger->profiler->router, detach_ledger, ledger);
    gpulap_ledger_free(ledger);
}

/* ---- Attaching ---- */

/* Gives a new sink what is alive. The snapshots hold every counter, so the totals are added up again from zero. */
static void replay_ledger_state(struct source *base, const gpulap_sink *sink) {
    struct ledger_source *source = (struct ledger_source *)base;
    bool is_whole = true;
    end_destroyed(source);
    take_changes(source);
    for (struct attached_ledger *attached = source->list.first; attached; attached = attached->next) {
        gpulap_counters_restart_peaks(&attached->ledger->accounts.counters);
        is_whole &= take_snapshot(source, attached, SNAPSHOT_STARTS);
    }
    deliver_changes(source);
    memset(source->list.total_bytes, 0, sizeof source->list.total_bytes);
    for (struct attached_ledger *attached = source->list.first; attached; attached = attached->next)
        memset(attached->part_bytes, 0, sizeof attached->part_bytes);
    deliver_snapshots(source, &(struct sink_list){.items = &(struct attached_sink){.sink = *sink}, .count = 1});
    for (struct attached_ledger *attached = source->list.first; attached; attached = attached->next)
        gpulap_replay_diagnostics(&attached->ledger->host.messages, sink);
    if (!is_whole)
        note_failed_snapshot(sink);
}

/* A ledger goes by its name. Among several it goes by its number if it has none, and by both if another has it. */
static void name_attached(const struct ledger_source *source, struct attached_ledger *attached, bool is_alone) {
    const char *const name = attached->ledger->name;
    bool is_taken = false;
    for (struct attached_ledger *other = source->list.first; other; other = other->next)
        is_taken |= other != attached && strcmp(other->ledger->name, name) == 0;
    char prefix[GPULAP_MAX_LEDGER_NAME_BYTES + sizeof " (256)"];
    if (!*name && !is_alone)
        (void)snprintf(prefix, sizeof prefix, "Device %d", attached->number + 1);
    else
        (void)snprintf(prefix, sizeof prefix, is_taken ? "%s (%d)" : "%s", name, attached->number + 1);
    gpulap_counters_name(attached->names, prefix);
}

/* Starts the totals from the ledger that was alone. If it has no name, its samples so far stand for them. */
static void start_totals(struct ledger_source *source, struct attached_ledger *attached) {
    take_changes(source);
    take_snapshot(source, attached, SNAPSHOT_COUNTERS);
    attached->has_states = has_states(attached->ledger);
    deliver_changes(source);
    name_attached(source, attached, false);
    attached->adds_to_totals = true;
    source->list.hides_totals = !attached->is_named;
    deliver_snapshots(source, source->source.sinks);
    source->list.hides_totals = false;
}

static struct ledger_source *ensure_ledger_source(gpulap_profiler *profiler) {
    struct ledger_source *source = gpulap_allocate_zeroed(&profiler->host, sizeof *source);
    if (!source)
        return NULL;
    source->source =
        (struct source){.drain = drain_ledgers, .replay_state = replay_ledger_state, .close = close_ledgers};
    source->host = &profiler->host;
    gpulap_counters_name(source->list.total_names, "");
    struct source *unique = gpulap_router_add_unique_source(&profiler->router, &source->source);
    if (unique != &source->source)
        gpulap_free(&profiler->host, source);
    return (struct ledger_source *)unique;
}

/* Ledgers are in the order of their numbers, and a new one takes the lowest that is free. */
static gpulap_result add_ledger(struct ledger_source *source, gpulap_ledger *ledger) {
    struct attached_ledger *const first = source->list.first, **link = &source->list.first;
    int number = 0;
    for (; *link && (*link)->number == number; link = &(*link)->next)
        number++;
    if (number > UINT8_MAX)
        return gpulap_fail(&ledger->host, GPULAP_ERROR_INVALID_ARGUMENT,
                           "gpulap_attach_ledger: the profiler has %d ledgers already", number);
    struct attached_ledger *attached = gpulap_allocate_zeroed(source->host, sizeof *attached);
    if (!attached)
        return GPULAP_ERROR_OUT_OF_MEMORY;
    end_destroyed(source);
    if (first && !first->adds_to_totals)
        start_totals(source, first);
    attached->next = *link;
    attached->ledger = ledger;
    attached->number = (uint8_t)number;
    attached->is_named = *ledger->name;
    attached->adds_to_totals = first != NULL;
    name_attached(source, attached, !first);
    *link = attached;
    for (size_t i = 0; i < source->source.sinks->count; i++) /* what it logged under an earlier profiler */
        gpulap_replay_diagnostics(&ledger->host.messages, &source->source.sinks->items[i].sink);
    drain_ledgers(&source->source);
    return GPULAP_OK;
}

struct attach_job {
    gpulap_ledger *ledger;
    gpulap_result result;
};

static void run_add_ledger(void *argument) {
    struct attach_job *job = argument;
    job->result = add_ledger(job->ledger->source, job->ledger);
}

gpulap_result gpulap_attach_ledger(gpulap_ledger *ledger, gpulap_profiler *profiler) {
    if (!ledger || !profiler)
        return GPULAP_OK;
    gpulap_ledger_lock(ledger);
    const gpulap_profiler *attached = ledger->profiler;
    if (!attached)
        ledger->profiler = profiler;
    gpulap_ledger_unlock(ledger);
    if (attached)
        return attached == profiler ? GPULAP_OK
                                    : gpulap_fail(&ledger->host, GPULAP_ERROR_INVALID_ARGUMENT,
                                                  "gpulap_attach_ledger: the ledger has another profiler");
    gpulap_exit_add_hook(NULL, &ledger->guard); /* the profiler's hook delivers this ledger's events at exit */
    ledger->source = ensure_ledger_source(profiler);
    struct attach_job job = {ledger, GPULAP_ERROR_OUT_OF_MEMORY};
    if (ledger->source)
        gpulap_router_run(&profiler->router, run_add_ledger, &job);
    if (job.result != GPULAP_OK)
        forget_profiler(ledger);
    return job.result;
}
