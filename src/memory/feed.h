/* Turns the journals of a profiler's ledgers into one run of events, in the order of time, with their totals. All of
 * it needs the profiler's delivery lock. */
#ifndef GPULAP_MEMORY_FEED_H
#define GPULAP_MEMORY_FEED_H

#include "memory/journal.h"
#include "model/profiler.h"

enum feed_journal {
    FEED_CHANGES,  /* what the ledger has handed over, in its own memory */
    FEED_SNAPSHOT, /* what was written from its records, in the profiler's */
    FEED_JOURNALS
};

/* What one ledger gives the profiler's timeline. */
struct feed {
    struct feed *next;
    gpulap_ledger *ledger;
    uint8_t number;
    bool is_named, adds_to_totals;
    bool has_states; /* until it does, all its memory is in use */
    struct journal journals[FEED_JOURNALS];
    size_t played_entries, played_changes;
    int64_t missed_changes;
    int64_t told_bytes[METER_BUDGET]; /* its part of each total */
    char names[METER_SLOTS][METER_NAME_BYTES];
};

struct feeds {
    struct feed *first;
    bool has_states;
    bool hides_totals;                 /* they are kept, but not sampled */
    int64_t total_bytes[METER_BUDGET]; /* budgets have no totals: devices of one GPU get the same estimates */
    char total_names[METER_SLOTS][METER_NAME_BYTES];
};

/* Gives the sinks this journal of each feed. */
void gpulap_feeds_play(struct feeds *feeds, enum feed_journal which, const struct attached_sink *sinks,
                       size_t sink_count);

#endif
