/* One thread's buffer of CPU events: a queue of chunks that the thread writes and a drain reads, without a lock. */
#ifndef GPULAP_CPU_BUFFER_H
#define GPULAP_CPU_BUFFER_H

#include "base/host.h"

#include <gpulap/frame.h>

#define GPULAP_EVENT_CHUNK_WORDS 4096
#define GPULAP_MAX_EVENT_CHUNKS 256 /* 8 MiB for a thread */

/* A record is its time in cycles, and a tag: the address of a site for a scope that begins, or one of these. */
#define GPULAP_RECORD_WORDS 2
#define GPULAP_TAG_END 0
#define GPULAP_TAG_LONG 1

/* Any record but a plain begin or end. Its tag is GPULAP_TAG_LONG. One of the kind GPULAP_EVENT_END is a whole scope,
 * which has its times in `past` and not in `cycles`. */
struct long_record {
    uint64_t cycles;
    uint64_t tag;
    const gpulap_site *site;
    union {
        double number;
        gpulap_interval past;
    };
    uint16_t word_count;
    uint8_t kind;
    uint8_t unit;
    bool has_name;
    char name[];
};

struct event_chunk {
    struct event_chunk *next;
    const uint64_t *end; /* set, like `next`, when the writer moves on */
    uint64_t words[GPULAP_EVENT_CHUNK_WORDS];
};

struct event_buffer {
    /* The writer's. */
    _Atomic(uint64_t *) head; /* all before it may be read */
    uint64_t *limit;          /* past it lies room to end every open scope, so that no end is ever lost */
    struct event_chunk *write_chunk;

    char padding[GPULAP_CACHE_LINE_BYTES];      /* keeps the reader's stores off the writer's cache line */
    _Atomic(struct event_chunk *) spare_chunks; /* a stack that only the reader pushes and only the writer pops */
    _Atomic uint32_t full_chunks;

    /* The reader's. */
    struct event_chunk *read_chunk;
    const uint64_t *tail;
};

bool gpulap_event_buffer_init(struct host *host, struct event_buffer *buffer);
void gpulap_event_buffer_free(struct host *host, struct event_buffer *buffer);

/* The writer moves on to an empty chunk. False if the buffer is full, or memory ran out. */
bool gpulap_event_buffer_extend(struct host *host, struct event_buffer *buffer);

/* The reader gives back its chunk, which the writer has left, and moves on. */
void gpulap_event_buffer_release_chunk(struct event_buffer *buffer);

static inline bool gpulap_event_chunk_holds(const struct event_chunk *chunk, const void *address) {
    return (uintptr_t)address - (uintptr_t)chunk->words <= sizeof chunk->words;
}

#endif
