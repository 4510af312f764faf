/* The bounded buffer between the render thread and a thread of a sink. */
#include "sinks/chunk_queue.h"

#include "model/profiler.h"

/* After this long or this many events, a safe point is assumed. A memory event is never so far from its samples. */
#define CHUNK_QUEUE_WAIT_NS 500000000
#define MAX_EVENTS_BETWEEN_SAFE_POINTS 65536

void gpulap_chunks_init(struct chunk_queue *chunks) {
    chunks->encoder.host = chunks->host;
    gpulap_mutex_init(&chunks->mutex);
    gpulap_condition_init(&chunks->changed);
}

static void free_chunks(struct host *host, struct record_chunk *chunk) {
    for (struct record_chunk *next; chunk; chunk = next) {
        next = chunk->next;
        gpulap_array_free(host, &chunk->records);
        gpulap_free(host, chunk);
    }
}

void gpulap_chunks_destroy(struct chunk_queue *chunks) {
    free_chunks(chunks->host, chunks->first);
    free_chunks(chunks->host, chunks->open);
    free_chunks(chunks->host, chunks->spare);
    gpulap_encoder_free(&chunks->encoder);
    gpulap_snapshot_free(chunks->host, &chunks->backlog);
    gpulap_condition_destroy(&chunks->changed);
    gpulap_mutex_destroy(&chunks->mutex);
}

/* ---- Chunks ---- */

/* The records of the open chunk, or null if memory ran out. */
static byte_array *open_records(struct chunk_queue *chunks) {
    if (!chunks->open) {
        struct record_chunk *chunk = chunks->spare;
        if (chunk) {
            chunks->spare = chunk->next;
            chunks->spare_bytes -= chunk->records.capacity;
        } else if (!(chunk = gpulap_allocate_zeroed(chunks->host, sizeof *chunk))) {
            return NULL;
        }
        chunk->next = NULL;
        chunk->records.count = 0;
        chunks->open = chunk;
        chunks->encoder.must_reset |= chunks->chunk_span_ns != 0;
    }
    byte_array *records = &chunks->open->records;
    if (!records->count)
        chunks->open->first_ns = chunks->open->earliest_ns = chunks->now_ns;
    return gpulap_array_reserve(chunks->host, records, chunks->chunk_bytes) ? records : NULL;
}

static void seal_open_chunk(struct chunk_queue *chunks) {
    struct record_chunk *chunk = chunks->open;
    if (!chunk || !chunk->records.count)
        return;
    chunks->open = NULL;
    chunk->last_ns = chunks->now_ns;
    *(chunks->last ? &chunks->last->next : &chunks->first) = chunk;
    chunks->last = chunk;
    chunks->sealed_bytes += chunk->records.capacity;
    gpulap_condition_wake_all(&chunks->changed);
}

/* Whether the open chunk is old, or more records like the last would make it grow. */
static bool is_seal_due(const struct chunk_queue *chunks) {
    const struct record_chunk *chunk = chunks->open;
    return chunk && (chunk->records.count + 2 * chunks->encoder.body.count > chunks->chunk_bytes ||
                     (chunks->chunk_span_ns && chunks->now_ns - chunk->first_ns >= chunks->chunk_span_ns));
}

void gpulap_chunks_release_first(struct chunk_queue *chunks) {
    struct record_chunk *chunk = chunks->first;
    chunks->first = chunk->next;
    if (!chunks->first)
        chunks->last = NULL;
    chunks->sealed_bytes -= chunk->records.capacity;
    if (chunks->sealed_bytes + chunks->spare_bytes < chunks->limit_bytes) {
        chunk->next = chunks->spare;
        chunks->spare = chunk;
        chunks->spare_bytes += chunk->records.capacity;
    } else {
        chunk->next = NULL;
        free_chunks(chunks->host, chunk);
    }
    gpulap_condition_wake_all(&chunks->changed);
}

/* ---- Loss ---- */

static void note_loss(struct chunk_queue *chunks, bool had_room) {
    if (chunks->loss_cause)
        return;
    chunks->loss_cause = had_room ? "out of memory" : "the sink's buffer was full";
    if (!had_room)
        gpulap_log_warning(chunks->host, GPULAP_ERROR_BUFFER_FULL,
                           "the buffer of %s is full, so frames are being skipped", chunks->path);
}

static void lose_events(struct chunk_queue *chunks, const gpulap_event *events, size_t count, bool had_room) {
    note_loss(chunks, had_room);
    gpulap_snapshot_add(chunks->host, &chunks->backlog, events, count);
    for (size_t i = 0; i < count; i++) {
        if (events[i].kind == GPULAP_EVENT_FRAMES_LOST)
            chunks->lost_frames += (uint64_t)events[i].as.value;
        else
            chunks->lost_events += events[i].kind == GPULAP_EVENT_EVENTS_LOST ? (uint64_t)events[i].as.value : 1;
    }
}

/* Appends events whether or not there is room. During a loss, or if memory runs out, they are lost too. */
static void append_events(void *user, const gpulap_event *events, size_t count) {
    struct chunk_queue *chunks = user;
    byte_array *records = chunks->loss_cause ? NULL : open_records(chunks);
    if (!records || !gpulap_encode_events(&chunks->encoder, events, count, records)) {
        lose_events(chunks, events, count, true);
        return;
    }
    for (size_t i = 0; i < count; i++)
        chunks->open->earliest_ns = GPULAP_MIN(chunks->open->earliest_ns, events[i].time_ns);
}

/* Marks a loss, and appends the state that the lost events left, which later events rely on. */
static void end_loss(struct chunk_queue *chunks) {
    gpulap_event marks[2];
    size_t count = 0;
    gpulap_event mark = {.time_ns = chunks->now_ns, .name = chunks->loss_cause, .site = &gpulap_no_site};
    mark.kind = GPULAP_EVENT_FRAMES_LOST;
    if ((mark.as.value = (int64_t)chunks->lost_frames))
        marks[count++] = mark;
    mark.kind = GPULAP_EVENT_EVENTS_LOST;
    if ((mark.as.value = (int64_t)chunks->lost_events))
        marks[count++] = mark;

    struct state_snapshot backlog = chunks->backlog;
    chunks->backlog = (struct state_snapshot){0};
    chunks->lost_frames = chunks->lost_events = 0;
    chunks->loss_cause = NULL;
    if (count)
        append_events(chunks, marks, count);
    gpulap_snapshot_replay(&backlog, backlog.last_memory_ns, &(gpulap_sink){.user = chunks, .events = append_events});
    gpulap_snapshot_free(chunks->host, &backlog);
}

/* Whether the next record may go in. One that is larger than the whole buffer may too, or it never could. */
static bool has_chunk_room(const struct chunk_queue *chunks) {
    return chunks->sealed_bytes + chunks->chunk_bytes <= chunks->limit_bytes;
}

static bool make_chunk_room(struct chunk_queue *chunks) {
    while (chunks->lossless && !has_chunk_room(chunks) && !chunks->is_abandoned)
        gpulap_condition_wait(&chunks->changed, &chunks->mutex, CHUNK_QUEUE_WAIT_NS);
    return has_chunk_room(chunks);
}

/* ---- Safe points ---- */

static bool may_be_from_ledger(uint8_t kind) {
    return kind == GPULAP_EVENT_MEMORY || kind == GPULAP_EVENT_COUNTER;
}

static bool is_safe_point_between(uint8_t kind, uint8_t next_kind) {
    return !may_be_from_ledger(kind) || !may_be_from_ledger(next_kind) ||
           (kind == GPULAP_EVENT_COUNTER && next_kind == GPULAP_EVENT_MEMORY);
}

void gpulap_chunks_safe_point(struct chunk_queue *chunks) {
    chunks->last_kind = GPULAP_EVENT_INSTANT;
    chunks->events_since_safe_point = 0;
    if (chunks->loss_cause && (chunks->wants_seal || has_chunk_room(chunks)))
        end_loss(chunks);
    if (chunks->wants_seal || is_seal_due(chunks))
        seal_open_chunk(chunks);
    if (chunks->wants_seal)
        gpulap_condition_wake_all(&chunks->changed);
    chunks->wants_seal = false;
}

void gpulap_chunks_wake(struct chunk_queue *chunks) {
    gpulap_chunks_safe_point(chunks);
    gpulap_condition_wake_all(&chunks->changed);
}

void gpulap_chunks_stop(struct chunk_queue *chunks) {
    chunks->is_stopping = true;
    gpulap_chunks_wake(chunks);
}

void gpulap_chunks_seal(struct chunk_queue *chunks) {
    if (!chunks->loss_cause && !chunks->chunk_span_ns) {
        seal_open_chunk(chunks);
        return;
    }
    chunks->wants_seal = true;
    const int64_t deadline_ns = gpulap_now_ns() + CHUNK_QUEUE_WAIT_NS;
    for (int64_t now_ns;
         chunks->wants_seal && may_be_from_ledger(chunks->last_kind) && (now_ns = gpulap_now_ns()) < deadline_ns;)
        gpulap_condition_wait(&chunks->changed, &chunks->mutex, deadline_ns - now_ns);
    if (chunks->wants_seal)
        gpulap_chunks_safe_point(chunks);
}

/* ---- The sink ---- */

void gpulap_chunks_start(void *user, const gpulap_timeline_info *info) {
    struct chunk_queue *chunks = user;
    gpulap_lock(&chunks->mutex);
    byte_array *records = open_records(chunks);
    if (records)
        gpulap_encode_info(&chunks->encoder, info, records);
    gpulap_unlock(&chunks->mutex);
}

void gpulap_chunks_frame(void *user, const gpulap_frame *frame) {
    struct chunk_queue *chunks = user;
    gpulap_lock(&chunks->mutex);
    gpulap_chunks_safe_point(chunks);
    chunks->has_data = true;
    const bool has_room = make_chunk_room(chunks);
    if (!chunks->is_abandoned) {
        chunks->now_ns = GPULAP_MAX(chunks->now_ns, frame->cpu_end_ns);
        byte_array *records = has_room ? open_records(chunks) : NULL;
        if (records && gpulap_encode_frame(&chunks->encoder, frame, records)) {
            chunks->open->earliest_ns = GPULAP_MIN(chunks->open->earliest_ns, frame->cpu_begin_ns);
            if (is_seal_due(chunks))
                seal_open_chunk(chunks);
        } else {
            note_loss(chunks, has_room);
            ++*(frame->is_side_work ? &chunks->lost_events : &chunks->lost_frames);
        }
    }
    gpulap_unlock(&chunks->mutex);
}

/* How many of these events to take at once: a whole record's worth at a safe point, or else up to the next one. */
static size_t begin_event_record(struct chunk_queue *chunks, const gpulap_event *events, size_t count) {
    count = GPULAP_MIN(count, CAPTURE_MAX_EVENTS);
    if (is_safe_point_between(chunks->last_kind, events[0].kind) ||
        chunks->events_since_safe_point > MAX_EVENTS_BETWEEN_SAFE_POINTS) {
        gpulap_chunks_safe_point(chunks);
        return count;
    }
    size_t taken = 1;
    while (taken < count && !is_safe_point_between(events[taken - 1].kind, events[taken].kind))
        taken++;
    return taken;
}

void gpulap_chunks_events(void *user, const gpulap_event *events, size_t count) {
    struct chunk_queue *chunks = user;
    gpulap_lock(&chunks->mutex);
    for (size_t i = 0; !chunks->has_data && i < count; i++)
        chunks->has_data = events[i].kind != GPULAP_EVENT_THREAD_NAME && events[i].kind != GPULAP_EVENT_DIAGNOSTIC &&
                           events[i].kind != GPULAP_EVENT_TAG;
    for (size_t part; count && !chunks->is_abandoned; events += part, count -= part) {
        part = begin_event_record(chunks, events, count);
        const bool has_room = make_chunk_room(chunks);
        for (size_t i = 0; i < part; i++)
            chunks->now_ns = GPULAP_MAX(chunks->now_ns, events[i].time_ns);
        if (has_room)
            append_events(chunks, events, part);
        else if (!chunks->is_abandoned)
            lose_events(chunks, events, part, false);
        chunks->last_kind = events[part - 1].kind;
        chunks->events_since_safe_point += part;
    }
    gpulap_unlock(&chunks->mutex);
}
