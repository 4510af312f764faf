/* Counts how often each diagnostic message has occurred. */
#include "base/messages.h"

#include "base/hash.h"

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

/* The entry of a hash. Null if there is none, and `may_add` is false or the table is full. */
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

struct message *gpulap_messages_entry(struct messages *messages, gpulap_result code, const char *format,
                                      const char *text) {
    bool is_added = false;
    const uint64_t format_hash = gpulap_hash_bytes(code, format, strlen(format));
    struct message *shared = find_message(messages, format_hash, true, &is_added);
    if (!shared)
        return NULL;
    struct message *message = find_message(messages, hash_without_numbers(format_hash, text),
                                           atomic_load(&shared->variants) < MAX_VARIANTS, &is_added);
    if (message && is_added)
        atomic_fetch_add(&shared->variants, 1);
    return message ? message : shared;
}
