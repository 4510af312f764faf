/* Counts how often each diagnostic message has occurred, without a lock, and can keep a copy of each.
 *
 * Two messages are the same if they differ only in numbers, such as frame ids and handles. Digits in double quotes and
 * in a "file:line" do tell messages apart. */
#ifndef GPULAP_BASE_MESSAGES_H
#define GPULAP_BASE_MESSAGES_H

#include <gpulap/base.h>

#include <stdatomic.h>

#define GPULAP_MAX_MESSAGES 256

/* The text of a message at its first occurrence. */
struct kept_message {
    gpulap_result code;
    uint64_t delivered_count; /* for whoever passes it on to the sinks */
    char text[];
};

struct message {
    _Atomic uint32_t key;      /* 0 if the entry is free */
    _Atomic uint32_t variants; /* in the entry of a format: how many messages with an entry of their own it has made */
    _Atomic uint64_t count;
    _Atomic(struct kept_message *) kept;
};

/* Zero is empty, and keeps no copies. */
struct messages {
    bool keeps_copies;        /* set it before the first message, and call gpulap_messages_free after the last */
    _Atomic bool has_changed; /* a count has risen since this was last cleared */
    struct message entries[GPULAP_MAX_MESSAGES];
};

/* The entry that counts `text`, which was made from `format`. Null if the table is full. */
struct message *gpulap_messages_entry(struct messages *messages, gpulap_result code, const char *format,
                                      const char *text);

#endif
