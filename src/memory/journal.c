/* Writing the ledger's journal, and turning it into events. */
#include "memory/journal.h"

#include "base/process.h"

#include <string.h>

#define JOURNAL_BATCH_EVENTS 128
#define JOURNAL_KEPT_ENTRIES 65536

static const gpulap_site journal_site = {.name = "", .category = "memory", .file = ""};

bool gpulap_journal_stamp(struct host *host, struct journal *journal) {
    return gpulap_journal_add(host, journal,
                              (struct journal_entry){gpulap_now_ns(), JOURNAL_STAMP, gpulap_thread_id()});
}

gpulap_memory_event *gpulap_journal_add_change(struct host *host, struct journal *journal, const char *name) {
    const size_t name_bytes = name ? strlen(name) + 1 : 0;
    const struct journal_entry entry = {name ? (int64_t)journal->text.count : -1, JOURNAL_CHANGE, 0};
    if (!gpulap_array_reserve(host, &journal->changes, journal->changes.count + 1) ||
        !gpulap_array_reserve(host, &journal->text, journal->text.count + name_bytes) ||
        !gpulap_journal_add(host, journal, entry))
        return NULL;
    if (name)
        memcpy(journal->text.items + journal->text.count, name, name_bytes);
    journal->text.count += name_bytes;
    return &journal->changes.items[journal->changes.count++];
}

void gpulap_journal_play(const struct journal *journal, const struct meter *meter, const gpulap_sink *sink) {
    gpulap_event batch[JOURNAL_BATCH_EVENTS];
    size_t count = 0, changes = 0;
    struct journal_entry stamp = {0};
    for (size_t i = 0; sink->events && i < journal->entries.count; i++) {
        const struct journal_entry *entry = &journal->entries.items[i];
        if (entry->kind == JOURNAL_STAMP) {
            stamp = *entry;
            continue;
        }
        gpulap_event *event = &batch[count++];
        *event = (gpulap_event){.time_ns = stamp.value, .site = &journal_site, .thread_id = stamp.thread_id};
        if (entry->kind < METER_SLOTS) {
            event->kind = GPULAP_EVENT_COUNTER;
            event->name = meter->names[entry->kind];
            event->as.number = (double)entry->value;
            event->unit = GPULAP_UNIT_BYTES;
        } else if (entry->kind == JOURNAL_CHANGE) {
            event->kind = GPULAP_EVENT_MEMORY;
            event->name = entry->value < 0 ? "" : journal->text.items + entry->value;
            event->as.memory = &journal->changes.items[changes++];
        } else {
            event->kind = GPULAP_EVENT_EVENTS_LOST;
            event->name = "the memory ledger's buffer was full";
            event->as.value = entry->value;
        }
        if (count == JOURNAL_BATCH_EVENTS) {
            sink->events(sink->user, batch, count);
            count = 0;
        }
    }
    if (count)
        sink->events(sink->user, batch, count);
}

void gpulap_journal_clear(struct host *host, struct journal *journal) {
    if (journal->entries.capacity > GPULAP_MAX(JOURNAL_KEPT_ENTRIES, journal->entries.count * 8))
        gpulap_journal_free(host, journal);
    journal->entries.count = journal->changes.count = journal->text.count = 0;
}

void gpulap_journal_free(struct host *host, struct journal *journal) {
    gpulap_array_free(host, &journal->entries);
    gpulap_array_free(host, &journal->changes);
    gpulap_array_free(host, &journal->text);
}
