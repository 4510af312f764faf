/* A ledger's events and counter samples in a compact form, in which they wait for the sinks. */
#ifndef GPULAP_MEMORY_LEDGER_BUFFER_H
#define GPULAP_MEMORY_LEDGER_BUFFER_H

#include "base/array.h"
#include "memory/counters.h"

/* A kind below these is a counter's slot, and `value` is then a sample of that counter. */
enum buffered_kind {
    BUFFERED_TIME = COUNTER_SLOTS, /* what follows happened at the time `value`, on `thread_id` */
    BUFFERED_CHANGE, /* the next of `changes`; its name is at `value` in `text`, unless that is negative */
    BUFFERED_LOSS    /* `value` changes were dropped */
};

struct buffered_entry {
    int64_t value;
    uint32_t kind;
    uint32_t thread_id;
};

/* Zero is empty. */
struct ledger_buffer {
    GPULAP_ARRAY(struct buffered_entry) entries;
    GPULAP_ARRAY(gpulap_memory_event) changes;
    GPULAP_ARRAY(char) text;
};

/* These two return false or null, having added nothing, if memory ran out. */
static inline bool gpulap_ledger_buffer_add(struct host *host, struct ledger_buffer *buffer,
                                            struct buffered_entry entry) {
    struct buffered_entry *place = gpulap_array_push(host, &buffer->entries);
    if (place)
        *place = entry;
    return place != NULL;
}

/* Returns the change for the caller to fill in. `name` may be null. */
gpulap_memory_event *gpulap_ledger_buffer_add_change(struct host *host, struct ledger_buffer *buffer, const char *name);

static inline size_t gpulap_ledger_buffer_bytes(const struct ledger_buffer *buffer) {
    return buffer->entries.count * sizeof(struct buffered_entry) + buffer->changes.count * sizeof(gpulap_memory_event) +
           buffer->text.count;
}

/* Empties the buffer, and keeps its storage unless a burst has left far more than was just used. */
void gpulap_ledger_buffer_clear(struct host *host, struct ledger_buffer *buffer);
void gpulap_ledger_buffer_free(struct host *host, struct ledger_buffer *buffer);

#endif
