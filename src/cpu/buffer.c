/* One thread's buffer of CPU events: how chunks pass from the writer to the reader and back. */
#include "cpu/buffer.h"

static void start_writing_chunk(struct event_buffer *buffer, struct event_chunk *chunk) {
    chunk->next = NULL;
    buffer->write_chunk = chunk;
    buffer->limit = chunk->words + GPULAP_EVENT_CHUNK_WORDS - GPULAP_MAX_DEPTH * GPULAP_RECORD_WORDS;
    atomic_store_explicit(&buffer->head, chunk->words, memory_order_release);
}

bool gpulap_event_buffer_init(struct host *host, struct event_buffer *buffer) {
    struct event_chunk *chunk = gpulap_allocate(host, sizeof *chunk);
    if (!chunk)
        return false;
    start_writing_chunk(buffer, chunk);
    buffer->read_chunk = chunk;
    buffer->tail = chunk->words;
    return true;
}

static void free_event_chunks(struct host *host, struct event_chunk *chunk) {
    while (chunk) {
        struct event_chunk *next = chunk->next;
        gpulap_free(host, chunk);
        chunk = next;
    }
}

void gpulap_event_buffer_free(struct host *host, struct event_buffer *buffer) {
    free_event_chunks(host, buffer->read_chunk);
    free_event_chunks(host, atomic_load(&buffer->spare_chunks));
}

bool gpulap_event_buffer_extend(struct host *host, struct event_buffer *buffer) {
    if (atomic_load(&buffer->full_chunks) + 1 >= GPULAP_MAX_EVENT_CHUNKS)
        return false;
    struct event_chunk *chunk = atomic_load(&buffer->spare_chunks);
    while (chunk && !atomic_compare_exchange_weak(&buffer->spare_chunks, &chunk, chunk->next)) {
    }
    if (!chunk)
        chunk = gpulap_allocate(host, sizeof *chunk);
    if (!chunk)
        return false;
    buffer->write_chunk->end = atomic_load_explicit(&buffer->head, memory_order_relaxed);
    buffer->write_chunk->next = chunk;
    atomic_fetch_add(&buffer->full_chunks, 1);
    start_writing_chunk(buffer, chunk);
    return true;
}

void gpulap_event_buffer_release_chunk(struct event_buffer *buffer) {
    struct event_chunk *chunk = buffer->read_chunk;
    buffer->read_chunk = chunk->next;
    buffer->tail = chunk->next->words;
    struct event_chunk *top = atomic_load(&buffer->spare_chunks);
    do
        chunk->next = top;
    while (!atomic_compare_exchange_weak(&buffer->spare_chunks, &top, chunk));
    atomic_fetch_sub(&buffer->full_chunks, 1);
}
