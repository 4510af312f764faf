/* The bounded buffer between the render thread and a thread of a sink. */
#include "sinks/spool.h"

#include "model/profiler.h"

#define SPOOL_WAIT_NS 1000000000

void gpulap_spool_init(struct spool *spool) {
    spool->encoder.host = spool->host;
    gpulap_mutex_init(&spool->mutex);
    gpulap_condition_init(&spool->changed);
}

static void free_chunks(struct host *host, struct chunk *chunk) {
    for (struct chunk *next; chunk; chunk = next) {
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
        struct chunk *chunk = spool->spare;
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
    struct chunk *chunk = spool->open;
    if (!chunk || !chunk->records.count)
        return;
    spool->open = NULL;
    chunk->last_ns = spool->now_ns;
    *(spool->last ? &spool->last->next : &spool->first) = chunk;
    spool->last = chunk;
    spool->sealed_bytes += chunk->records.capacity;
    gpulap_condition_wake_all(&spool->changed);
}

/* Seals the open chunk if it is old, or if more records like the last would make it grow. */
static void seal_if_due(struct spool *spool, int64_t record_begin_ns) {
    struct chunk *chunk = spool->open;
    chunk->earliest_ns = GPULAP_MIN(chunk->earliest_ns, record_begin_ns);
    if (chunk->records.count + 2 * spool->encoder.body.count > spool->chunk_bytes ||
        (spool->chunk_span_ns && spool->now_ns - chunk->first_ns >= spool->chunk_span_ns))
        seal_open_chunk(spool);
}

void gpulap_spool_release_first(struct spool *spool) {
    struct chunk *chunk = spool->first;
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
    if (!had_room && !spool->loss_cause)
        gpulap_warn(spool->host, GPULAP_ERROR_BUFFER_FULL, "the buffer of %s is full, so frames are being skipped",
                    spool->path);
    spool->loss_cause = had_room ? "out of memory" : "the sink's buffer was full";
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

/* Appends events whether or not there is room. If memory runs out they join the next loss. */
static void append_events(void *user, const gpulap_event *events, size_t count) {
    struct spool *spool = user;
    byte_array *records = spool->loss_cause ? NULL : open_records(spool);
    if (!records || !gpulap_encode_events(&spool->encoder, events, count, records)) {
        lose_events(spool, events, count, true);
        return;
    }
    int64_t earliest_ns = INT64_MAX;
    for (size_t i = 0; i < count; i++)
        earliest_ns = GPULAP_MIN(earliest_ns, events[i].time_ns);
    seal_if_due(spool, earliest_ns);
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

void gpulap_spool_seal(struct spool *spool) {
    if (spool->loss_cause)
        end_loss(spool);
    seal_open_chunk(spool);
}

/* Whether the next record may go in. One that is larger than the whole buffer may too, or it never could. */
static bool make_spool_room(struct spool *spool) {
    while (spool->sealed_bytes + spool->chunk_bytes > spool->limit_bytes) {
        if (!spool->lossless || spool->is_abandoned)
            return false;
        gpulap_condition_wait(&spool->changed, &spool->mutex, SPOOL_WAIT_NS);
    }
    if (spool->loss_cause)
        end_loss(spool);
    return true;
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
    const bool has_room = make_spool_room(spool);
    if (!spool->is_abandoned) {
        spool->now_ns = GPULAP_MAX(spool->now_ns, frame->cpu_end_ns);
        byte_array *records = has_room ? open_records(spool) : NULL;
        if (records && gpulap_encode_frame(&spool->encoder, frame, records)) {
            seal_if_due(spool, frame->cpu_begin_ns);
        } else {
            note_loss(spool, has_room);
            spool->lost_frames++;
        }
    }
    gpulap_unlock(&spool->mutex);
}

void gpulap_spool_events(void *user, const gpulap_event *events, size_t count) {
    struct spool *spool = user;
    gpulap_lock(&spool->mutex);
    for (size_t part; count && !spool->is_abandoned; events += part, count -= part) {
        part = GPULAP_MIN(count, CAPTURE_MAX_EVENTS);
        const bool has_room = make_spool_room(spool);
        for (size_t i = 0; i < part; i++)
            spool->now_ns = GPULAP_MAX(spool->now_ns, events[i].time_ns);
        if (has_room)
            append_events(spool, events, part);
        else if (!spool->is_abandoned)
            lose_events(spool, events, part, false);
    }
    gpulap_unlock(&spool->mutex);
}
