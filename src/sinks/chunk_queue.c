/* The bounded buffer between the render thread and a thread of a sink. */
#include "sinks/chunk_queue.h"

#include "model/profiler.h"

/* No delivery pauses for this long, and no one change of the ledger causes this many events. */
#define SPOOL_WAIT_NS 500000000
#define SPOOL_MAX_EVENTS_WITHOUT_REST 65536

void gpulap_spool_init(struct spool *spool) {
    spool->encoder.host = spool->host;
    gpulap_mutex_init(&spool->mutex);
    gpulap_condition_init(&spool->changed);
}

static void free_chunks(struct host *host, struct spool_chunk *chunk) {
    for (struct spool_chunk *next; chunk; chunk = next) {
        next = chunk->next;
        gpulap_array_free(host, &chunk->records);
        gpulap_free(host, chunk);
    }
}

void gpulap_spool_destroy(struct spool *spool) {
    free_chunks(spool->host, spool->first);
    free_chunks(spool->host, spool->open);
    free_chunks(spool->host, spool->spare);
    gpulap_encoder_free(&spool->encoder);
    gpulap_digest_free(spool->host, &spool->backlog);
    gpulap_condition_destroy(&spool->changed);
    gpulap_mutex_destroy(&spool->mutex);
}

/* ---- Chunks ---- */

/* The records of the open chunk, or null if memory ran out. */
static byte_array *open_records(struct spool *spool) {
    if (!spool->open) {
        struct spool_chunk *chunk = spool->spare;
        if (chunk) {
            spool->spare = chunk->next;
            spool->spare_bytes -= chunk->records.capacity;
        } else if (!(chunk = gpulap_allocate_zeroed(spool->host, sizeof *chunk))) {
            return NULL;
        }
        chunk->next = NULL;
        chunk->records.count = 0;
        spool->open = chunk;
        spool->encoder.must_reset |= spool->chunk_span_ns != 0;
    }
    byte_array *records = &spool->open->records;
    if (!records->count)
        spool->open->first_ns = spool->open->earliest_ns = spool->now_ns;
    return gpulap_array_reserve(spool->host, records, spool->chunk_bytes) ? records : NULL;
}

static void seal_open_chunk(struct spool *spool) {
    struct spool_chunk *chunk = spool->open;
    if (!chunk || !chunk->records.count)
        return;
    spool->open = NULL;
    chunk->last_ns = spool->now_ns;
    *(spool->last ? &spool->last->next : &spool->first) = chunk;
    spool->last = chunk;
    spool->sealed_bytes += chunk->records.capacity;
    gpulap_condition_wake_all(&spool->changed);
}

/* Whether the open chunk is old, or more records like the last would make it grow. */
static bool is_seal_due(const struct spool *spool) {
    const struct spool_chunk *chunk = spool->open;
    return chunk && (chunk->records.count + 2 * spool->encoder.body.count > spool->chunk_bytes ||
                     (spool->chunk_span_ns && spool->now_ns - chunk->first_ns >= spool->chunk_span_ns));
}

void gpulap_spool_release_first(struct spool *spool) {
    struct spool_chunk *chunk = spool->first;
    spool->first = chunk->next;
    if (!spool->first)
        spool->last = NULL;
    spool->sealed_bytes -= chunk->records.capacity;
    if (spool->sealed_bytes + spool->spare_bytes < spool->limit_bytes) {
        chunk->next = spool->spare;
        spool->spare = chunk;
        spool->spare_bytes += chunk->records.capacity;
    } else {
        chunk->next = NULL;
        free_chunks(spool->host, chunk);
    }
    gpulap_condition_wake_all(&spool->changed);
}

/* ---- Loss ---- */

static void note_loss(struct spool *spool, bool had_room) {
    if (spool->loss_cause)
        return;
    spool->loss_cause = had_room ? "out of memory" : "the sink's buffer was full";
    if (!had_room)
        gpulap_log_warning(spool->host, GPULAP_ERROR_BUFFER_FULL,
                           "the buffer of %s is full, so frames are being skipped", spool->path);
}

static void lose_events(struct spool *spool, const gpulap_event *events, size_t count, bool had_room) {
    note_loss(spool, had_room);
    gpulap_digest_add(spool->host, &spool->backlog, events, count);
    for (size_t i = 0; i < count; i++) {
        if (events[i].kind == GPULAP_EVENT_FRAMES_LOST)
            spool->lost_frames += (uint64_t)events[i].as.value;
        else
            spool->lost_events += events[i].kind == GPULAP_EVENT_EVENTS_LOST ? (uint64_t)events[i].as.value : 1;
    }
}

/* Appends events whether or not there is room. During a loss, or if memory runs out, they are lost too. */
static void append_events(void *user, const gpulap_event *events, size_t count) {
    struct spool *spool = user;
    byte_array *records = spool->loss_cause ? NULL : open_records(spool);
    if (!records || !gpulap_encode_events(&spool->encoder, events, count, records)) {
        lose_events(spool, events, count, true);
        return;
    }
    for (size_t i = 0; i < count; i++)
        spool->open->earliest_ns = GPULAP_MIN(spool->open->earliest_ns, events[i].time_ns);
}

/* Marks a loss, and makes up for it as far as later events rely on the lost ones. */
static void end_loss(struct spool *spool) {
    gpulap_event marks[2];
    size_t count = 0;
    gpulap_event mark = {.time_ns = spool->now_ns, .name = spool->loss_cause, .site = &gpulap_no_site};
    mark.kind = GPULAP_EVENT_FRAMES_LOST;
    if ((mark.as.value = (int64_t)spool->lost_frames))
        marks[count++] = mark;
    mark.kind = GPULAP_EVENT_EVENTS_LOST;
    if ((mark.as.value = (int64_t)spool->lost_events))
        marks[count++] = mark;

    struct digest backlog = spool->backlog;
    spool->backlog = (struct digest){0};
    spool->lost_frames = spool->lost_events = 0;
    spool->loss_cause = NULL;
    if (count)
        append_events(spool, marks, count);
    gpulap_digest_tell(&backlog, backlog.last_memory_ns, &(gpulap_sink){.user = spool, .events = append_events});
    gpulap_digest_free(spool->host, &backlog);
}

/* Whether the next record may go in. One that is larger than the whole buffer may too, or it never could. */
static bool has_spool_room(const struct spool *spool) {
    return spool->sealed_bytes + spool->chunk_bytes <= spool->limit_bytes;
}

static bool make_spool_room(struct spool *spool) {
    while (spool->lossless && !has_spool_room(spool) && !spool->is_abandoned)
        gpulap_condition_wait(&spool->changed, &spool->mutex, SPOOL_WAIT_NS);
    return has_spool_room(spool);
}

/* ---- Rests ---- */

static bool may_be_from_ledger(uint8_t kind) {
    return kind == GPULAP_EVENT_MEMORY || kind == GPULAP_EVENT_COUNTER;
}

static bool is_rest_between(uint8_t kind, uint8_t next_kind) {
    return !may_be_from_ledger(kind) || !may_be_from_ledger(next_kind) ||
           (kind == GPULAP_EVENT_COUNTER && next_kind == GPULAP_EVENT_MEMORY);
}

void gpulap_spool_rest(struct spool *spool) {
    spool->last_kind = GPULAP_EVENT_INSTANT;
    spool->events_since_rest = 0;
    if (spool->loss_cause && (spool->wants_seal || has_spool_room(spool)))
        end_loss(spool);
    if (spool->wants_seal || is_seal_due(spool))
        seal_open_chunk(spool);
    if (spool->wants_seal)
        gpulap_condition_wake_all(&spool->changed);
    spool->wants_seal = false;
}

void gpulap_spool_seal(struct spool *spool) {
    if (!spool->loss_cause && !spool->chunk_span_ns) {
        seal_open_chunk(spool);
        return;
    }
    spool->wants_seal = true;
    const int64_t deadline_ns = gpulap_now_ns() + SPOOL_WAIT_NS;
    for (int64_t now_ns;
         spool->wants_seal && may_be_from_ledger(spool->last_kind) && (now_ns = gpulap_now_ns()) < deadline_ns;)
        gpulap_condition_wait(&spool->changed, &spool->mutex, deadline_ns - now_ns);
    if (spool->wants_seal)
        gpulap_spool_rest(spool);
}

/* ---- The sink ---- */

void gpulap_spool_start(void *user, const gpulap_timeline_info *info) {
    struct spool *spool = user;
    gpulap_lock(&spool->mutex);
    byte_array *records = open_records(spool);
    if (records)
        gpulap_encode_info(&spool->encoder, info, records);
    gpulap_unlock(&spool->mutex);
}

void gpulap_spool_frame(void *user, const gpulap_frame *frame) {
    struct spool *spool = user;
    gpulap_lock(&spool->mutex);
    gpulap_spool_rest(spool);
    const bool has_room = make_spool_room(spool);
    if (!spool->is_abandoned) {
        spool->now_ns = GPULAP_MAX(spool->now_ns, frame->cpu_end_ns);
        byte_array *records = has_room ? open_records(spool) : NULL;
        if (records && gpulap_encode_frame(&spool->encoder, frame, records)) {
            spool->open->earliest_ns = GPULAP_MIN(spool->open->earliest_ns, frame->cpu_begin_ns);
            if (is_seal_due(spool))
                seal_open_chunk(spool);
        } else {
            note_loss(spool, has_room);
            ++*(frame->is_side_work ? &spool->lost_events : &spool->lost_frames);
        }
    }
    gpulap_unlock(&spool->mutex);
}

/* How many of these events to take at once: a record's worth from a rest on, and otherwise up to the next rest. */
static size_t begin_event_record(struct spool *spool, const gpulap_event *events, size_t count) {
    count = GPULAP_MIN(count, CAPTURE_MAX_EVENTS);
    if (is_rest_between(spool->last_kind, events[0].kind) || spool->events_since_rest > SPOOL_MAX_EVENTS_WITHOUT_REST) {
        gpulap_spool_rest(spool);
        return count;
    }
    size_t taken = 1;
    while (taken < count && !is_rest_between(events[taken - 1].kind, events[taken].kind))
        taken++;
    return taken;
}

void gpulap_spool_events(void *user, const gpulap_event *events, size_t count) {
    struct spool *spool = user;
    gpulap_lock(&spool->mutex);
    for (size_t part; count && !spool->is_abandoned; events += part, count -= part) {
        part = begin_event_record(spool, events, count);
        const bool has_room = make_spool_room(spool);
        for (size_t i = 0; i < part; i++)
            spool->now_ns = GPULAP_MAX(spool->now_ns, events[i].time_ns);
        if (has_room)
            append_events(spool, events, part);
        else if (!spool->is_abandoned)
            lose_events(spool, events, part, false);
        spool->last_kind = events[part - 1].kind;
        spool->events_since_rest += part;
    }
    gpulap_unlock(&spool->mutex);
}
