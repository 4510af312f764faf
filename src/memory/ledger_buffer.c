/* Adding to a ledger's buffer, and emptying it. */
#include "memory/ledger_buffer.h"

#include <string.h>

#define LEDGER_BUFFER_KEPT_ENTRIES 65536

gpulap_memory_event *gpulap_ledger_buffer_add_change(struct host *host, struct ledger_buffer *buffer,
                                                     const char *name) {
    const size_t name_bytes = name ? strlen(name) + 1 : 0;
    const struct buffered_entry entry = {name ? (int64_t)buffer->text.count : -1, BUFFERED_CHANGE, 0};
    if (!gpulap_array_reserve(host, &buffer->changes, buffer->changes.count + 1) ||
        !gpulap_array_reserve(host, &buffer->text, buffer->text.count + name_bytes) ||
        !gpulap_ledger_buffer_add(host, buffer, entry))
        return NULL;
    if (name)
        memcpy(buffer->text.items + buffer->text.count, name, name_bytes);
    buffer->text.count += name_bytes;
    return &buffer->changes.items[buffer->changes.count++];
}

void gpulap_ledger_buffer_clear(struct host *host, struct ledger_buffer *buffer) {
    if (buffer->entries.capacity > GPULAP_MAX(LEDGER_BUFFER_KEPT_ENTRIES, buffer->entries.count * 8))
        gpulap_ledger_buffer_free(host, buffer);
    buffer->entries.count = buffer->changes.count = buffer->text.count = 0;
}

void gpulap_ledger_buffer_free(struct host *host, struct ledger_buffer *buffer) {
    gpulap_array_free(host, &buffer->entries);
    gpulap_array_free(host, &buffer->changes);
    gpulap_array_free(host, &buffer->text);
}
