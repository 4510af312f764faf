/* The ledgers of a profiler, as one source of its timeline: attaching, delivering and leaving.
 *
 * A ledger that is alone has the plain counter names. Once there are several, those are their totals, and each has
 * its own under its name or number. Their journals are taken under all their locks, so that they end at one moment. */
#include "memory/feed.h"
#include "memory/ledger.h"
#include "model/diagnostics.h"

#include <inttypes.h>

struct ledger_source {
    struct source source; /* first, so that each is the other */
    struct host *host;
    struct feeds feeds;
    /* The last ledger to go. Its snapshot ends what it left alive, and waits, so that a capture ends with the leaks. */
    struct feed *departed;
};

/* ---- Delivering ---- */

static bool has_states(const gpulap_ledger *ledger) {
    return !ledger->meter.counters[METER_STATE].muted;
}

/* Between these two every ledger is locked, and its records are what the sinks are about to know. */
static void take_changes(struct ledger_source *source) {
    for (struct feed *feed = source->feeds.first; feed; feed = feed->next)
        gpulap_ledger_lock(feed->ledger);
    for (struct feed *feed = source->feeds.first; feed; feed = feed->next) {
        if (feed->ledger->behind || !source->source.sinks->count) /* the first state's sample will not be played */
            feed->has_states = has_states(feed->ledger);
        feed->missed_changes = gpulap_ledger_take_journal(feed->ledger, &feed->journals[FEED_CHANGES]);
    }
}

static void deliver_changes(struct ledger_source *source) {
    for (struct feed *feed = source->feeds.first; feed; feed = feed->next)
        gpulap_ledger_unlock(feed->ledger);
    if (source->source.sinks->count)
        gpulap_feeds_play(&source->feeds, FEED_CHANGES, source->source.sinks->items, source->source.sinks->count);
    for (struct feed *feed = source->feeds.first; feed; feed = feed->next) {
        if (feed->missed_changes && source->source.sinks->count)
            gpulap_log_warning(&feed->ledger->host, GPULAP_ERROR_BUFFER_FULL,
                               "the sinks missed %" PRIi64 " memory events: call gpulap_flush more often, or raise the "
                               "ledger's buffer_bytes",
                               feed->missed_changes);
        gpulap_deliver_diagnostics(source->source.sinks, &feed->ledger->host.messages, false);
        gpulap_journal_clear(&feed->ledger->host, &feed->journals[FEED_CHANGES]);
    }
}

static void drain_ledgers(struct source *source) {
    take_changes((struct ledger_source *)source);
    deliver_changes((struct ledger_source *)source);
}

static void play_snapshots(struct ledger_source *source) {
    gpulap_feeds_play(&source->feeds, FEED_SNAPSHOT, source->source.sinks->items, source->source.sinks->count);
}

static void free_snapshots(struct ledger_source *source) {
    for (struct feed *feed = source->feeds.first; feed; feed = feed->next)
        gpulap_journal_free(source->host, &feed->journals[FEED_SNAPSHOT]);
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

/* ---- Leaving ---- */

static void free_feed(struct ledger_source *source, struct feed *feed) {
    if (feed)
        gpulap_journal_free(source->host, &feed->journals[FEED_SNAPSHOT]);
    gpulap_free(source->host, feed);
}

/* Goes before anything new is told. There is no other feed while one has departed. */
static void end_departed(struct ledger_source *source) {
    struct feed *feed = source->departed;
    if (!feed)
        return;
    if (feed->journals[FEED_SNAPSHOT].entries.count)
        feed->journals[FEED_SNAPSHOT].entries.items[0].value = gpulap_now_ns();
    source->feeds.first = feed;
    play_snapshots(source);
    source->feeds.first = source->departed = NULL;
    free_feed(source, feed);
}

static void release_ledger(struct ledger_source *source, struct feed *feed) {
    gpulap_deliver_diagnostics(source->source.sinks, &feed->ledger->host.messages, true);
    gpulap_journal_free(&feed->ledger->host, &feed->journals[FEED_CHANGES]);
    gpulap_ledger_lock(feed->ledger);
    gpulap_ledger_forget_profiler(feed->ledger);
    gpulap_ledger_unlock(feed->ledger);
}

/* What a job of the router needs to attach or detach a ledger. */
struct feed_job {
    struct ledger_source *source;
    gpulap_ledger *ledger;
    gpulap_result result;
};

static void remove_feed(void *argument) {
    struct ledger_source *source = ((struct feed_job *)argument)->source;
    gpulap_ledger *ledger = ((struct feed_job *)argument)->ledger;
    struct feed **link = &source->feeds.first;
    while ((*link)->ledger != ledger)
        link = &(*link)->next;
    struct feed *feed = *link;
    take_changes(source);
    gpulap_ledger_write_ends(ledger, source->host, &feed->journals[FEED_SNAPSHOT]);
    deliver_changes(source);
    release_ledger(source, feed);

    const bool is_last = source->feeds.first == feed && !feed->next;
    if (!is_last)
        play_snapshots(source);
    *link = feed->next;
    if (is_last)
        source->departed = feed;
    else
        free_feed(source, feed);
}

static void release_ledgers(void *argument) {
    struct ledger_source *source = argument;
    for (struct feed *feed; (feed = source->feeds.first);) {
        source->feeds.first = feed->next;
        release_ledger(source, feed);
        free_feed(source, feed);
    }
}

static void close_ledgers(struct source *base) {
    struct ledger_source *source = (struct ledger_source *)base;
    gpulap_router_run(base->router, release_ledgers, source);
    free_feed(source, source->departed);
    gpulap_free(source->host, source);
}

void gpulap_ledger_detach(gpulap_ledger *ledger) {
    struct router *router = &ledger->profiler->router;
    struct feed_job job = {(struct ledger_source *)gpulap_router_find_source(router, close_ledgers), .ledger = ledger};
    gpulap_router_run(router, remove_feed, &job);
}

/* ---- Arriving ---- */

/* Tells a new sink what the others have been told. That gives every counter, so the totals start from nothing. */
static void replay_ledger_state(struct source *base, const gpulap_sink *sink) {
    struct ledger_source *source = (struct ledger_source *)base;
    bool is_whole = true;
    end_departed(source);
    take_changes(source);
    for (struct feed *feed = source->feeds.first; feed; feed = feed->next) {
        gpulap_meter_restart_peaks(&feed->ledger->meter);
        if (!gpulap_ledger_write_starts(feed->ledger, source->host, &feed->journals[FEED_SNAPSHOT])) {
            feed->ledger->behind = true;
            is_whole = false;
        }
    }
    deliver_changes(source);
    memset(source->feeds.total_bytes, 0, sizeof source->feeds.total_bytes);
    for (struct feed *feed = source->feeds.first; feed; feed = feed->next)
        memset(feed->told_bytes, 0, sizeof feed->told_bytes);
    gpulap_feeds_play(&source->feeds, FEED_SNAPSHOT, &(struct attached_sink){.sink = *sink}, 1);
    free_snapshots(source);
    for (struct feed *feed = source->feeds.first; feed; feed = feed->next)
        gpulap_replay_diagnostics(&feed->ledger->host.messages, sink);
    if (!is_whole)
        note_failed_snapshot(sink);
}

/* A ledger goes by its name. Among several it goes by its number if it has none, and by both if another has it. */
static void name_feed(const struct ledger_source *source, struct feed *feed, bool is_alone) {
    const char *const name = feed->ledger->name;
    bool is_taken = false;
    for (struct feed *other = source->feeds.first; other; other = other->next)
        is_taken |= other != feed && strcmp(other->ledger->name, name) == 0;
    char prefix[GPULAP_MAX_LEDGER_NAME_BYTES + sizeof " (256)"];
    if (!*name && !is_alone)
        (void)snprintf(prefix, sizeof prefix, "Device %d", feed->number + 1);
    else
        (void)snprintf(prefix, sizeof prefix, is_taken ? "%s (%d)" : "%s", name, feed->number + 1);
    gpulap_meter_name_counters(feed->names, prefix);
}

/* Makes the ledger that has been alone the first part of the totals. Unless it is named, they go on from its samples.
 */
static void start_totals(struct ledger_source *source, struct feed *feed) {
    take_changes(source);
    gpulap_ledger_write_counters(feed->ledger, source->host, &feed->journals[FEED_SNAPSHOT]);
    feed->has_states = has_states(feed->ledger);
    deliver_changes(source);
    name_feed(source, feed, false);
    feed->adds_to_totals = true;
    source->feeds.hides_totals = !feed->is_named;
    play_snapshots(source);
    source->feeds.hides_totals = false;
    free_snapshots(source);
}

static struct ledger_source *need_ledger_source(gpulap_profiler *profiler) {
    struct ledger_source *source = gpulap_allocate_zeroed(&profiler->host, sizeof *source);
    if (!source)
        return NULL;
    source->source =
        (struct source){.drain = drain_ledgers, .replay_state = replay_ledger_state, .close = close_ledgers};
    source->host = &profiler->host;
    gpulap_meter_name_counters(source->feeds.total_names, "");
    struct source *attached = gpulap_router_add_unique_source(&profiler->router, &source->source);
    if (attached != &source->source)
        gpulap_free(&profiler->host, source);
    return (struct ledger_source *)attached;
}

/* Feeds are in the order of their numbers, and a new one takes the lowest that is free. */
static gpulap_result add_feed(struct ledger_source *source, gpulap_ledger *ledger) {
    struct feed *const first = source->feeds.first, **link = &source->feeds.first;
    int number = 0;
    for (; *link && (*link)->number == number; link = &(*link)->next)
        number++;
    if (number > UINT8_MAX)
        return gpulap_fail(&ledger->host, GPULAP_ERROR_INVALID_ARGUMENT,
                           "gpulap_attach_ledger: the profiler has %d ledgers already", number);
    struct feed *feed = gpulap_allocate_zeroed(source->host, sizeof *feed);
    if (!feed)
        return GPULAP_ERROR_OUT_OF_MEMORY;
    end_departed(source);
    if (first && !first->adds_to_totals)
        start_totals(source, first);
    feed->next = *link;
    feed->ledger = ledger;
    feed->number = (uint8_t)number;
    feed->is_named = *ledger->name;
    feed->adds_to_totals = first != NULL;
    name_feed(source, feed, !first);
    *link = feed;
    for (size_t i = 0; i < source->source.sinks->count; i++) /* what an earlier profiler was told */
        gpulap_replay_diagnostics(&ledger->host.messages, &source->source.sinks->items[i].sink);
    drain_ledgers(&source->source);
    return GPULAP_OK;
}

static void run_add_feed(void *argument) {
    struct feed_job *job = argument;
    job->result = add_feed(job->source, job->ledger);
}

static void do_nothing_at_exit(void *unused) {
    (void)unused;
}

/* Adding a hook, even for a moment, puts the last delivery before the destructor of the ledger's allocator. */
static void deliver_before_allocator_ends(gpulap_ledger *ledger) {
    struct exit_hook hook = {.run = do_nothing_at_exit};
    gpulap_exit_add_hook(&hook, &ledger->guard);
    gpulap_exit_remove_hook(&hook);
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
    deliver_before_allocator_ends(ledger);
    struct feed_job job = {need_ledger_source(profiler), ledger, GPULAP_ERROR_OUT_OF_MEMORY};
    if (job.source)
        gpulap_router_run(&profiler->router, run_add_feed, &job);
    if (job.result != GPULAP_OK) {
        gpulap_ledger_lock(ledger);
        gpulap_ledger_forget_profiler(ledger);
        gpulap_ledger_unlock(ledger);
    }
    return job.result;
}
