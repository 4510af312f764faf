/* The ledger's events in a compact form, in which they wait for the sinks. */
#ifndef GPULAP_MEMORY_JOURNAL_H
#define GPULAP_MEMORY_JOURNAL_H

#include "base/array.h"
#include "memory/meter.h"

/* A kind below these is the meter slot that `value` is a sample of. */
enum journal_kind {
    JOURNAL_STAMP = METER_SLOTS, /* what follows happened at the time `value`, on `thread_id` */
    JOURNAL_CHANGE,              /* the next of `changes`; its name is at `value` in `text`, unless that is negative */
    JOURNAL_LOSS                 /* `value` changes are missing */
};

struct journal_entry {
    int64_t value;
    uint32_t kind;
    uint32_t thread_id;
};

/* Zero is an empty journal. */
struct journal {
    GPULAP_ARRAY(struct journal_entry) entries;
    GPULAP_ARRAY(gpulap_memory_event) changes;
    GPULAP_ARRAY(char) text;
};

/* What adds to a journal returns false or null, having added nothing, if memory ran out. */
static inline bool gpulap_journal_add(struct host *host, struct journal *journal, struct journal_entry entry) {
    struct journal_entry *place = gpulap_array_push(host, &journal->entries);
    if (place)
        *place = entry;
    return place != NULL;
}

bool gpulap_journal_stamp(struct host *host, struct journal *journal);

/* Returns the change for the caller to fill in. `name` may be null. */
gpulap_memory_event *gpulap_journal_add_change(struct host *host, struct journal *journal, const char *name);

static inline size_t gpulap_journal_bytes(const struct journal *journal) {
    return journal->entries.count * sizeof(struct journal_entry) +
           journal->changes.count * sizeof(gpulap_memory_event) + journal->text.count;
}

/* Empties the journal, and keeps its storage unless a burst has left far more than was just used. */
void gpulap_journal_clear(struct host *host, struct journal *journal);
void gpulap_journal_free(struct host *host, struct journal *journal);

#endif
