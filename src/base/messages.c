/* Counts how often each diagnostic message has occurred. */
#include "base/messages.h"

#include "base/map.h"

#include <ctype.h>

/* Further messages of one format are counted together, so that names which keep changing cannot flood the log. */
#define MAX_VARIANTS 16

static uint64_t hash_without_numbers(uint64_t hash, const char *text) {
    bool is_quoted = false;
    for (const char *at = text; *at;) {
        const bool begins_number = isdigit((unsigned char)*at) && (at == text || at[-1] == ' ');
        if (begins_number && !is_quoted) {
            at += strcspn(at, " ");
            continue;
        }
        is_quoted ^= *at == '"';
        hash = hash * 31 + (unsigned char)*at++;
    }
    return gpulap_hash_number(hash);
}

/* The entry of a hash. Null if it has none and may not or cannot get one. */
static struct message *find_message(struct messages *messages, uint64_t hash, bool may_add, bool *is_added) {
    const uint32_t key = (uint32_t)(hash >> 32) | 1;
    for (size_t probe = 0; probe < GPULAP_MAX_MESSAGES; probe++) {
        struct message *message = &messages->entries[(hash + probe) % GPULAP_MAX_MESSAGES];
        uint32_t found = atomic_load(&message->key);
        if (!found && !may_add)
            return NULL;
        *is_added = !found && atomic_compare_exchange_strong(&message->key, &found, key);
        if (*is_added || found == key)
            return message;
    }
    return NULL;
}

static void keep_message(struct host *host, struct message *message, gpulap_result code, const char *text) {
    const size_t text_bytes = strlen(text) + 1, size_bytes = sizeof(struct kept_message) + text_bytes;
    /* A failure of gpulap_allocate is a message itself, which must not recurse. The next occurrence tries again. */
    struct kept_message *none = NULL, *kept = code == GPULAP_ERROR_OUT_OF_MEMORY
                                                  ? host->callbacks.allocate(host->callbacks.user, size_bytes)
                                                  : gpulap_allocate(host, size_bytes);
    if (!kept)
        return;
    *kept = (struct kept_message){.code = code};
    memcpy(kept->text, text, text_bytes);
    if (!atomic_compare_exchange_strong(&message->kept, &none, kept))
        gpulap_free(host, kept);
}

uint64_t gpulap_messages_count(struct host *host, gpulap_result code, const char *format, const char *text) {
    struct messages *messages = &host->messages;
    bool is_added = false;
    const uint64_t format_hash = gpulap_hash_bytes(code, format, strlen(format));
    struct message *shared = find_message(messages, format_hash, true, &is_added);
    if (!shared)
        return 0;
    struct message *message = find_message(messages, hash_without_numbers(format_hash, text),
                                           atomic_load(&shared->variants) < MAX_VARIANTS, &is_added);
    if (!message)
        message = shared;
    else if (is_added)
        atomic_fetch_add(&shared->variants, 1);
    const uint64_t count = atomic_fetch_add(&message->count, 1) + 1;
    if (messages->keeps_copies && !atomic_load(&message->kept))
        keep_message(host, message, code, text);
    atomic_store(&messages->has_news, true);
    return count;
}

void gpulap_messages_free(struct host *host) {
    for (size_t i = 0; i < GPULAP_MAX_MESSAGES; i++)
        gpulap_free(host, atomic_exchange(&host->messages.entries[i].kept, NULL));
}
