/* Playing journals: a merge by time, one operation after another. */
#include "memory/feed.h"

#define FEED_BATCH_EVENTS 128
#define METER_IN_USE (METER_STATE + GPULAP_STATE_IN_USE)

static const gpulap_site feed_site = {.name = "", .category = "memory", .file = ""};

struct feed_player {
    const struct attached_sink *sinks;
    size_t sink_count;
    enum feed_journal which;
    struct journal_entry stamp;
    size_t count;
    gpulap_event *batch;
};

static void deliver_played(struct feed_player *player) {
    for (size_t i = 0; player->count && i < player->sink_count; i++)
        if (player->sinks[i].sink.events)
            player->sinks[i].sink.events(player->sinks[i].sink.user, player->batch, player->count);
    player->count = 0;
}

static inline gpulap_event *play_event(struct feed_player *player, gpulap_event_kind kind, const char *name) {
    if (player->count == FEED_BATCH_EVENTS)
        deliver_played(player);
    gpulap_event *event = &player->batch[player->count++];
    *event = (gpulap_event){.time_ns = player->stamp.value,
                            .name = name,
                            .site = &feed_site,
                            .thread_id = player->stamp.thread_id,
                            .kind = (uint8_t)kind};
    return event;
}

static inline void play_sample(struct feed_player *player, const char *name, int64_t bytes) {
    gpulap_event *event = play_event(player, GPULAP_EVENT_COUNTER, name);
    event->as.number = (double)bytes;
    event->unit = GPULAP_UNIT_BYTES;
}

static void play_part(struct feed_player *player, struct feeds *feeds, struct feed *feed, uint32_t slot,
                      int64_t bytes) {
    feeds->total_bytes[slot] += bytes - feed->told_bytes[slot];
    feed->told_bytes[slot] = bytes;
    if (!feeds->hides_totals && (slot != METER_IN_USE || feeds->has_states))
        play_sample(player, feeds->total_names[slot], feeds->total_bytes[slot]);
}

static void play_total(struct feed_player *player, struct feeds *feeds, struct feed *feed, uint32_t slot,
                       int64_t bytes) {
    if (slot >= METER_BUDGET) {
        if (!feed->number && !feed->is_named && !feeds->hides_totals) /* it may have had these names while alone */
            play_sample(player, feeds->total_names[slot], bytes);
        return;
    }
    if (slot >= METER_STATE && slot < METER_IMPORTED) {
        feeds->has_states = true;
        if (!feed->has_states && slot != METER_IN_USE) /* a counter that starts at zero has no sample */
            play_part(player, feeds, feed, METER_IN_USE, 0);
        feed->has_states = true;
    }
    play_part(player, feeds, feed, slot, bytes);
    if (slot == METER_DEVICE && !feed->has_states)
        play_part(player, feeds, feed, METER_IN_USE, bytes);
}

/* Plays the feed's operations up to the first that is later than `until_ns`. */
static void play_feed(struct feed_player *player, struct feeds *feeds, struct feed *feed, int64_t until_ns) {
    const struct journal *journal = &feed->journals[player->which];
    const struct journal_entry *entry = journal->entries.items + feed->played_entries;
    for (const struct journal_entry *end = journal->entries.items + journal->entries.count; entry != end; entry++) {
        if (entry->kind < METER_SLOTS) {
            play_sample(player, feed->names[entry->kind], entry->value);
            if (feed->adds_to_totals)
                play_total(player, feeds, feed, entry->kind, entry->value);
        } else if (entry->kind == JOURNAL_STAMP) {
            if (entry->value > until_ns)
                break;
            player->stamp = *entry;
        } else if (entry->kind == JOURNAL_CHANGE) {
            gpulap_memory_event *change = &journal->changes.items[feed->played_changes++];
            change->ledger = feed->number;
            play_event(player, GPULAP_EVENT_MEMORY, entry->value < 0 ? "" : journal->text.items + entry->value)
                ->as.memory = change;
        } else {
            play_event(player, GPULAP_EVENT_EVENTS_LOST, "the memory ledger's buffer was full")->as.value =
                entry->value;
        }
    }
    feed->played_entries = (size_t)(entry - journal->entries.items);
}

/* A journal begins with a stamp, and playing stops at one. */
static int64_t next_operation_ns(const struct feed *feed, enum feed_journal which) {
    const struct journal *journal = &feed->journals[which];
    return feed->played_entries < journal->entries.count ? journal->entries.items[feed->played_entries].value
                                                         : INT64_MAX;
}

void gpulap_feeds_play(struct feeds *feeds, enum feed_journal which, const struct attached_sink *sinks,
                       size_t sink_count) {
    gpulap_event batch[FEED_BATCH_EVENTS];
    struct feed_player player = {.sinks = sinks, .sink_count = sink_count, .which = which, .batch = batch};
    for (struct feed *feed = feeds->first; feed; feed = feed->next)
        feed->played_entries = feed->played_changes = 0;
    for (;;) {
        struct feed *earliest = NULL;
        int64_t earliest_ns = INT64_MAX, runner_up_ns = INT64_MAX;
        for (struct feed *feed = feeds->first; feed; feed = feed->next) {
            const int64_t time_ns = next_operation_ns(feed, which);
            runner_up_ns = GPULAP_MIN(runner_up_ns, GPULAP_MAX(earliest_ns, time_ns));
            if (time_ns < earliest_ns)
                earliest = feed, earliest_ns = time_ns;
        }
        if (!earliest)
            break;
        play_feed(&player, feeds, earliest, runner_up_ns);
    }
    deliver_played(&player);
}
