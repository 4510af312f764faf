/* The lasting effect of a run of events. */
#include "sinks/state_snapshot.h"

/* A program can make up counters, threads and open scopes without end. Past this many of a kind, new ones are not
 * carried over. */
#define DIGEST_MAX_SETTINGS 16384

struct digest_entry {
    struct digest_entry *previous, *next;
    gpulap_event event; /* points into this entry */
    gpulap_site site;
    gpulap_memory_event memory;
    char texts[];
};

/* What an entry is about. */
enum digest_subject {
    SUBJECT_THREAD,
    SUBJECT_THREAD_EXIT,
    SUBJECT_OPEN_SCOPE,
    SUBJECT_DIAGNOSTIC,
    SUBJECT_ALLOCATION,
    SUBJECT_STATE,
    SUBJECT_BINDING,
    SUBJECT_ALLOCATION_NAME,
    SUBJECT_OBJECT_NAME
};

static uint64_t memory_subject_key(enum digest_subject subject, const gpulap_memory_event *memory) {
    uint64_t words[6] = {(uint64_t)memory->ledger << 32 | subject};
    if (subject != SUBJECT_OBJECT_NAME) {
        words[1] = memory->allocation;
        words[2] = memory->origin;
    }
    if (subject == SUBJECT_OBJECT_NAME || subject == SUBJECT_BINDING) {
        words[3] = memory->object;
        words[4] = memory->object_type;
    }
    if (subject == SUBJECT_BINDING)
        words[5] = memory->offset_bytes;
    return gpulap_hash_bytes(0, words, sizeof words);
}

static uint64_t subject_key(enum digest_subject subject, uint64_t number) {
    const uint64_t words[] = {subject, number};
    return gpulap_hash_bytes(0, words, sizeof words);
}

static const char *copy_entry_text(char **at, const char *text) {
    const size_t size = strlen(text) + 1;
    *at += size;
    return memcpy(*at - size, text, size);
}

static struct digest_entry *append_entry(struct host *host, struct digest *digest, const gpulap_event *event) {
    const size_t text_bytes = strlen(event->name) + strlen(event->site->category) + strlen(event->site->file) + 3;
    struct digest_entry *entry = gpulap_allocate(host, sizeof *entry + text_bytes);
    if (!entry)
        return NULL;
    *entry = (struct digest_entry){.previous = digest->last, .event = *event, .site = *event->site};
    char *texts = entry->texts;
    entry->event.name = entry->site.name = copy_entry_text(&texts, event->name);
    entry->site.category = copy_entry_text(&texts, event->site->category);
    entry->site.file = copy_entry_text(&texts, event->site->file);
    entry->event.site = &entry->site;
    if (event->kind == GPULAP_EVENT_MEMORY) {
        entry->memory = *event->as.memory;
        entry->event.as.memory = &entry->memory;
    }
    *(digest->last ? &digest->last->next : &digest->first) = entry;
    return digest->last = entry;
}

/* Returns whether there was such an entry. */
static bool cancel_entry(struct host *host, struct digest *digest, uint64_t key) {
    struct map_entry *found = gpulap_map_find(&digest->entries, key);
    if (!found)
        return false;
    struct digest_entry *entry = found->pointer;
    *(entry->previous ? &entry->previous->next : &digest->first) = entry->next;
    *(entry->next ? &entry->next->previous : &digest->last) = entry->previous;
    gpulap_free(host, entry);
    gpulap_map_remove(&digest->entries, found);
    return true;
}

static void replace_entry(struct host *host, struct digest *digest, uint64_t key, const gpulap_event *event) {
    cancel_entry(host, digest, key);
    struct digest_entry *entry = append_entry(host, digest, event);
    struct map_entry *slot = entry ? gpulap_map_insert(host, &digest->entries, key) : NULL;
    if (slot)
        slot->pointer = entry;
}

static void digest_setting(struct host *host, struct digest *digest, uint64_t key, const gpulap_event *event,
                           size_t *count) {
    const bool is_new = !gpulap_map_find(&digest->entries, key);
    if (is_new && *count == DIGEST_MAX_SETTINGS)
        return;
    *count += is_new;
    replace_entry(host, digest, key, event);
}

/* An object keeps its name until the last of its bindings, or of the driver's allocations for it, has gone. */
static void count_object_use(struct host *host, struct digest *digest, const gpulap_memory_event *memory, int change) {
    const uint64_t object = memory_subject_key(SUBJECT_OBJECT_NAME, memory);
    struct map_entry *uses = memory->object ? gpulap_map_insert(host, &digest->object_uses, object) : NULL;
    if (uses && !(uses->number += (uint64_t)change)) {
        cancel_entry(host, digest, object);
        gpulap_map_remove(&digest->object_uses, uses);
    }
}

static void digest_start(struct host *host, struct digest *digest, enum digest_subject subject,
                         const gpulap_event *event) {
    const uint64_t key = memory_subject_key(subject, event->as.memory);
    count_object_use(host, digest, event->as.memory, !gpulap_map_find(&digest->entries, key));
    replace_entry(host, digest, key, event);
}

/* An end cancels its start, or is kept if that came before the digest. */
static void digest_end(struct host *host, struct digest *digest, enum digest_subject subject,
                       const gpulap_event *event) {
    const bool has_cancelled = cancel_entry(host, digest, memory_subject_key(subject, event->as.memory));
    if (!has_cancelled)
        append_entry(host, digest, event);
    count_object_use(host, digest, event->as.memory, -has_cancelled);
}

static void digest_memory(struct host *host, struct digest *digest, const gpulap_event *event) {
    const gpulap_memory_event *memory = event->as.memory;
    digest->last_memory_ns = event->time_ns;
    switch (memory->action) {
    case GPULAP_MEMORY_ALLOCATE:
        digest_start(host, digest, SUBJECT_ALLOCATION, event);
        break;
    case GPULAP_MEMORY_FREE:
        cancel_entry(host, digest, memory_subject_key(SUBJECT_STATE, memory));
        cancel_entry(host, digest, memory_subject_key(SUBJECT_ALLOCATION_NAME, memory));
        digest_end(host, digest, SUBJECT_ALLOCATION, event);
        break;
    case GPULAP_MEMORY_BIND:
        digest_start(host, digest, SUBJECT_BINDING, event);
        break;
    case GPULAP_MEMORY_UNBIND:
        digest_end(host, digest, SUBJECT_BINDING, event);
        break;
    case GPULAP_MEMORY_NAME:
        replace_entry(host, digest,
                      memory_subject_key(memory->object ? SUBJECT_OBJECT_NAME : SUBJECT_ALLOCATION_NAME, memory),
                      event);
        break;
    case GPULAP_MEMORY_MOVE:
        replace_entry(host, digest, memory_subject_key(SUBJECT_STATE, memory), event);
        break;
    default:
        break;
    }
}

void gpulap_digest_add(struct host *host, struct digest *digest, const gpulap_event *events, size_t count) {
    for (const gpulap_event *event = events; event != events + count; event++) {
        if (event->kind == GPULAP_EVENT_MEMORY) {
            digest_memory(host, digest, event);
        } else if (event->kind == GPULAP_EVENT_COUNTER) {
            digest_setting(host, digest, gpulap_hash_bytes(0, event->name, strlen(event->name)), event,
                           &digest->counter_count);
        } else if (event->kind == GPULAP_EVENT_THREAD_NAME) {
            digest_setting(host, digest, subject_key(SUBJECT_THREAD, event->thread_id), event, &digest->thread_count);
        } else if (event->kind == GPULAP_EVENT_THREAD_EXIT) {
            digest->thread_count -= cancel_entry(host, digest, subject_key(SUBJECT_THREAD, event->thread_id));
            digest_setting(host, digest, subject_key(SUBJECT_THREAD_EXIT, event->thread_id), event,
                           &digest->exit_count);
        } else if (event->kind == GPULAP_EVENT_DIAGNOSTIC) {
            const uint64_t message = gpulap_hash_bytes(0, event->name, strlen(event->name));
            digest_setting(host, digest, subject_key(SUBJECT_DIAGNOSTIC, message), event, &digest->diagnostic_count);
        }
    }
}

/* Most scopes do, which spares them an entry. */
static bool ends_in_batch(const gpulap_event *begin, const gpulap_event *batch_end) {
    for (const gpulap_event *event = begin + 1; event != batch_end && event->thread_id == begin->thread_id; event++)
        if (event->kind == GPULAP_EVENT_END && event->depth <= begin->depth)
            return true;
    return false;
}

static uint64_t open_scope_key(uint32_t thread_id, uint16_t depth) {
    return subject_key(SUBJECT_OPEN_SCOPE, (uint64_t)thread_id << 16 | depth);
}

void gpulap_digest_add_past(struct host *host, struct digest *digest, const gpulap_event *events, size_t count) {
    gpulap_digest_add(host, digest, events, count);
    for (const gpulap_event *event = events; event != events + count; event++) {
        if (event->kind == GPULAP_EVENT_BEGIN && !ends_in_batch(event, events + count)) {
            digest_setting(host, digest, open_scope_key(event->thread_id, event->depth), event, &digest->scope_count);
        } else if (event->kind == GPULAP_EVENT_END) {
            digest->scope_count -= cancel_entry(host, digest, open_scope_key(event->thread_id, event->depth));
        } else if (event->kind == GPULAP_EVENT_THREAD_EXIT) {
            digest->exit_count -= cancel_entry(host, digest, subject_key(SUBJECT_THREAD_EXIT, event->thread_id));
            for (uint16_t depth = 0; depth < event->depth; depth++)
                digest->scope_count -= cancel_entry(host, digest, open_scope_key(event->thread_id, depth));
        }
    }
}

static void tell_entries(const struct digest *digest, bool counters, int64_t time_ns, const gpulap_sink *sink) {
    gpulap_event batch[128];
    size_t count = 0;
    for (const struct digest_entry *entry = digest->first; entry; entry = entry->next) {
        if ((entry->event.kind == GPULAP_EVENT_COUNTER) == counters) {
            batch[count] = entry->event;
            batch[count++].time_ns = GPULAP_MAX(entry->event.time_ns, time_ns);
        }
        if (count == GPULAP_COUNT_OF(batch) || (count && !entry->next)) {
            sink->events(sink->user, batch, count);
            count = 0;
        }
    }
}

void gpulap_digest_tell(const struct digest *digest, int64_t time_ns, const gpulap_sink *sink) {
    tell_entries(digest, false, time_ns, sink);
    tell_entries(digest, true, time_ns, sink);
}

void gpulap_digest_free(struct host *host, struct digest *digest) {
    for (struct digest_entry *entry = digest->first, *next; entry; entry = next) {
        next = entry->next;
        gpulap_free(host, entry);
    }
    gpulap_map_free(host, &digest->entries);
    gpulap_map_free(host, &digest->object_uses);
    *digest = (struct digest){0};
}
