/* Expands the buffers of a profiler's ledgers into events for the sinks, merged by time, and adds up their
 * counters. All of it needs the profiler's delivery lock. */
#ifndef GPULAP_MEMORY_DELIVERY_H
#define GPULAP_MEMORY_DELIVERY_H

#include "memory/ledger_buffer.h"
#include "model/sink_list.h"

struct attached_ledger {
    struct attached_ledger *next;
    gpulap_ledger *ledger;
    uint8_t number;
    bool is_named, adds_to_totals;
    bool has_states;                /* until it does, all its memory counts as in use */
    struct ledger_buffer changes;   /* taken from the ledger, and in the memory of its host */
    struct ledger_buffer snapshot;  /* in the memory of the profiler's host, since it may outlive the ledger */
    size_t next_entry, next_change; /* of the buffer that is being delivered */
    int64_t dropped_changes;
    int64_t part_bytes[SLOT_BUDGET]; /* its part of each total */
    char names[COUNTER_SLOTS][COUNTER_NAME_BYTES];
};

struct ledger_list {
    struct attached_ledger *first;
    bool has_states;
    bool hides_totals;                /* they are kept, but not sampled */
    int64_t total_bytes[SLOT_BUDGET]; /* budgets have no totals: devices of one GPU get the same estimates */
    char total_names[COUNTER_SLOTS][COUNTER_NAME_BYTES];

    /* During a delivery. */
    const struct sink_list *sinks;
    struct buffered_entry time; /* of the operation */
    struct gathered_events gathered;
};

/* Delivers each ledger's `snapshot`, or else its `changes`. */
void gpulap_deliver_ledgers(struct ledger_list *list, bool snapshots, const struct sink_list *sinks);

#endif
