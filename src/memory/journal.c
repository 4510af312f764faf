/* Writing the ledger's journal. */
#include "memory/journal.h"

#include "os/process.h"

#include <string.h>

#define JOURNAL_KEPT_ENTRIES 65536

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
