/* Writes capture records. */
#include "capture/encoder.h"

/* More than a scope, an event, a submission or a frame's fields can take. */
#define ITEM_ROOM_BYTES ((size_t)20 * GPULAP_MAX_VARINT_BYTES)

static bool append_record(struct host *host, byte_array *out, enum capture_record type, const void *body, size_t size) {
    uint8_t *at = gpulap_bytes_room(host, out, 1 + GPULAP_MAX_VARINT_BYTES + size);
    if (at)
        gpulap_bytes_keep(out, gpulap_put_bytes(gpulap_put_varint(gpulap_put_varint(at, type), size), body, size));
    return at != NULL;
}

static bool append_definitions(struct encoder *encoder, byte_array *out) {
    const struct labels *labels = &encoder->labels;
    for (; encoder->texts_written < labels->texts.list.count; encoder->texts_written++) {
        const struct name *text = &labels->texts.list.items[encoder->texts_written];
        if (!append_record(encoder->host, out, RECORD_TEXT, text->text, text->length))
            return false;
    }
    for (; encoder->labels_written < labels->list.count; encoder->labels_written++) {
        const struct label_key *key = &labels->list.items[encoder->labels_written].key;
        const uint32_t fields[] = {key->name, key->category, key->file, key->line, key->flags};
        uint8_t body[ITEM_ROOM_BYTES], *at = body;
        for (size_t i = 0; i < GPULAP_COUNT_OF(fields); i++)
            at = gpulap_put_varint(at, fields[i]);
        if (!append_record(encoder->host, out, RECORD_LABEL, body, (size_t)(at - body)))
            return false;
    }
    return true;
}

static void begin_record(struct encoder *encoder, size_t label_count) {
    encoder->must_reset |= gpulap_labels_begin_call(&encoder->labels, label_count);
    if (encoder->must_reset) {
        gpulap_labels_clear(&encoder->labels);
        encoder->texts_written = encoder->labels_written = 0;
        encoder->history = (struct capture_history){0};
    }
    encoder->body.count = 0;
}

/* Appends the body, after the texts and labels that it brought. A failure leaves the tables ahead of the output. */
static bool end_record(struct encoder *encoder, enum capture_record type, bool is_whole, byte_array *out) {
    const size_t count_before = out->count;
    const bool appended = is_whole &&
                          (!encoder->must_reset || append_record(encoder->host, out, RECORD_RESET, "", 0)) &&
                          append_definitions(encoder, out) &&
                          append_record(encoder->host, out, type, encoder->body.items, encoder->body.count);
    if (!appended)
        out->count = count_before;
    encoder->must_reset = !appended;
    return appended;
}

static uint8_t *room_for_item(struct encoder *encoder) {
    return gpulap_bytes_room(encoder->host, &encoder->body, ITEM_ROOM_BYTES);
}

/* A mask of the fields that differ from last time, and their differences. */
static uint8_t *put_changes(uint8_t *at, int64_t *previous, const int64_t *fields, unsigned count) {
    uint64_t mask = 0;
    for (unsigned i = 0; i < count; i++)
        mask |= (uint64_t)(fields[i] != previous[i]) << i;
    at = gpulap_put_varint(at, mask);
    for (unsigned i = 0; i < count; i++) {
        if (fields[i] != previous[i])
            at = gpulap_put_signed(at, gpulap_wrapping_subtract(fields[i], previous[i]));
        previous[i] = fields[i];
    }
    return at;
}

static bool encode_plain_name(struct encoder *encoder, const char *name) {
    const uint32_t text = gpulap_names_intern(encoder->host, &encoder->labels.texts, name, strlen(name));
    uint8_t *at = text != GPULAP_NO_NAME ? room_for_item(encoder) : NULL;
    if (at)
        gpulap_bytes_keep(&encoder->body, gpulap_put_varint(at, text));
    return at != NULL;
}

bool gpulap_encode_info(struct encoder *encoder, const gpulap_timeline_info *info, byte_array *out) {
    begin_record(encoder, 0);
    const bool named = encode_plain_name(encoder, info->process_name) && encode_plain_name(encoder, info->device_name);
    uint8_t *at = named ? room_for_item(encoder) : NULL;
    if (at) {
        const uint32_t ids[] = {info->process_id, info->vendor_id, info->device_id, info->driver_version,
                                info->api_version};
        for (size_t i = 0; i < GPULAP_COUNT_OF(ids); i++)
            at = gpulap_put_varint(at, ids[i]);
        at = gpulap_put_signed(at, info->start_ns);
        gpulap_bytes_keep(&encoder->body, gpulap_put_signed(at, info->boottime_offset_ns));
    }
    return end_record(encoder, RECORD_INFO, at != NULL, out);
}

/* ---- Frames ---- */

static bool encode_frame_fields(struct encoder *encoder, const gpulap_frame *frame) {
    const int64_t fields[FRAME_FIELD_COUNT] = {
        [FIELD_ID] = (int64_t)frame->id,
        [FIELD_CPU_BEGIN] = frame->cpu_begin_ns,
        [FIELD_CPU_DURATION] = gpulap_wrapping_subtract(frame->cpu_end_ns, frame->cpu_begin_ns),
        [FIELD_LATENCY] = gpulap_wrapping_subtract(frame->begin_ns, frame->cpu_begin_ns),
        [FIELD_DURATION] = frame->duration_ns,
        [FIELD_ALIGNMENT_ERROR] = frame->alignment_error_ns,
        [FIELD_ADDED] = frame->added_ns,
        [FIELD_STAMP_COUNT] = frame->stamp_count,
        [FIELD_SCOPE_COUNT] = frame->scope_count,
        [FIELD_SUBMISSION_COUNT] = frame->submission_count,
        [FIELD_QUEUE_COUNT] = frame->queue_count,
        [FIELD_DROPPED_SCOPES] = frame->dropped_scopes,
        [FIELD_CALIBRATED] = frame->calibrated,
        [FIELD_ADDED_BASIS] = frame->added_basis,
        [FIELD_PROCESS_ID] = frame->process_id,
        [FIELD_IS_SIDE_WORK] = frame->is_side_work,
    };
    uint8_t *at = room_for_item(encoder);
    if (!at)
        return false;
    gpulap_bytes_keep(&encoder->body, put_changes(at, encoder->history.frame, fields, FRAME_FIELD_COUNT));
    for (uint32_t i = 0; i < frame->queue_count; i++)
        if (!encode_plain_name(encoder, frame->queues[i].name))
            return false;
    return true;
}

static uint8_t *put_detail(uint8_t *at, const gpulap_detail *detail) {
    *at++ = (uint8_t)((detail->has_value ? DETAIL_HAS_VALUE : 0) | (detail->has_counts ? DETAIL_HAS_COUNTS : 0) |
                      (detail->has_commands ? DETAIL_HAS_COMMANDS : 0));
    if (detail->has_value)
        at = gpulap_put_signed(at, detail->value);
    if (detail->has_counts) {
        at = gpulap_put_varint(at, detail->counts_status);
        at = gpulap_put_signed(at, detail->counts.vertices);
        at = gpulap_put_signed(at, detail->counts.primitives);
        at = gpulap_put_signed(at, detail->counts.fragment_invocations);
        at = gpulap_put_signed(at, detail->counts.compute_invocations);
    }
    if (detail->has_commands) {
        at = gpulap_put_varint(at, detail->commands.draws);
        at = gpulap_put_varint(at, detail->commands.dispatches);
        at = gpulap_put_varint(at, detail->commands.barriers);
    }
    return at;
}

static bool encode_scopes(struct encoder *encoder, const gpulap_frame *frame) {
    struct capture_history *history = &encoder->history;
    int64_t expected_ns[GPULAP_MAX_DEPTH + 1]; /* where the next scope of each depth would begin, without a gap */
    expected_ns[0] = frame->begin_ns;
    uint32_t next_label = 0, child_depth = 0;

    for (uint32_t index = 0, count = frame->scope_count; index < count; index++) {
        const gpulap_scope *scope = &frame->scopes[index];
        const uint32_t label = gpulap_labels_number(encoder->host, &encoder->labels, scope->name, scope->site);
        const uint32_t depth = scope->depth;
        uint8_t *const start = room_for_item(encoder);
        if (GPULAP_UNLIKELY(!start || label == GPULAP_NO_NAME || depth > child_depth || depth >= GPULAP_MAX_DEPTH))
            return false;
        uint8_t *at = start + 1;
        unsigned head = GPULAP_MIN(child_depth - depth, (unsigned)SCOPE_HAS_DEPTH);
        if (head == SCOPE_HAS_DEPTH)
            at = gpulap_put_varint(at, depth);
        if (label != next_label) {
            head |= SCOPE_HAS_LABEL;
            at = gpulap_put_varint(at, label);
        }
        if (GPULAP_UNLIKELY(scope->queue != history->scope_queue || scope->thread_id != history->scope_thread_id)) {
            head |= SCOPE_HAS_PLACE;
            at = gpulap_put_varint(at, history->scope_queue = scope->queue);
            at = gpulap_put_varint(at, history->scope_thread_id = scope->thread_id);
        }
        if (GPULAP_LIKELY(scope->status == GPULAP_STATUS_TIMED)) {
            const int64_t begin_ns = scope->begin_ns, duration_ns = scope->duration_ns;
            if (begin_ns != expected_ns[depth]) {
                head |= SCOPE_HAS_GAP;
                at = gpulap_put_signed(at, gpulap_wrapping_subtract(begin_ns, expected_ns[depth]));
            }
            at = gpulap_put_varint(at, (uint64_t)duration_ns);
            if (GPULAP_UNLIKELY(scope->chance != history->scope_chance)) {
                head |= SCOPE_HAS_CHANCE;
                at = gpulap_put_varint(at, history->scope_chance = scope->chance);
            }
            expected_ns[depth + 1] = begin_ns;
            expected_ns[depth] = gpulap_wrapping_add(begin_ns, duration_ns);
        } else {
            head |= SCOPE_HAS_STATUS;
            at = gpulap_put_varint(at, scope->status);
            expected_ns[depth + 1] = expected_ns[depth];
        }
        if (GPULAP_UNLIKELY(scope->detail)) {
            head |= SCOPE_HAS_DETAIL;
            at = put_detail(at, scope->detail);
        }
        *start = (uint8_t)head;
        gpulap_bytes_keep(&encoder->body, at);
        next_label = label + 1;
        child_depth = depth + 1;
    }
    return true;
}

static bool encode_submissions(struct encoder *encoder, const gpulap_frame *frame) {
    int64_t previous_ns = frame->cpu_begin_ns;
    for (uint32_t i = 0; i < frame->submission_count; i++) {
        const gpulap_submission *submission = &frame->submissions[i];
        uint8_t *at = room_for_item(encoder);
        if (!at)
            return false;
        at = gpulap_put_signed(at, gpulap_wrapping_subtract(submission->time_ns, previous_ns));
        at = gpulap_put_varint(at, submission->thread_id ^ encoder->history.scope_thread_id);
        gpulap_bytes_keep(&encoder->body, gpulap_put_varint(at, (uint32_t)(submission->first_scope + 1)));
        previous_ns = submission->time_ns;
    }
    return true;
}

static bool encode_semaphore(struct encoder *encoder, const gpulap_submission *submission,
                             const gpulap_semaphore_use *use) {
    struct capture_history *history = &encoder->history;
    const uint32_t text = gpulap_names_intern(encoder->host, &encoder->labels.texts, use->name, strlen(use->name));
    uint8_t *at = text != GPULAP_NO_NAME ? room_for_item(encoder) : NULL;
    if (!at || use->signaller_queue >= GPULAP_MAX_QUEUES)
        return false;
    *at++ = (uint8_t)((use->signaller & SEMAPHORE_SIGNALLER) | (use->is_signal ? SEMAPHORE_IS_SIGNAL : 0) |
                      (use->value ? SEMAPHORE_HAS_VALUE : 0));
    at = gpulap_put_varint(at, text);
    if (use->value) {
        int64_t *previous = &history->semaphore_values[text % CAPTURE_SEMAPHORE_VALUES];
        at = gpulap_put_signed(at, gpulap_wrapping_subtract((int64_t)use->value, *previous));
        *previous = (int64_t)use->value;
    }
    if (use->signaller == GPULAP_SIGNALLER_QUEUE) {
        at = gpulap_put_varint(at, use->signaller_queue);
        at = gpulap_put_signed(at, (int64_t)use->signaller_number - history->submission_numbers[use->signaller_queue]);
    } else if (use->signaller == GPULAP_SIGNALLER_HOST) {
        at = gpulap_put_signed(at, gpulap_wrapping_subtract(use->signal_ns, submission->time_ns));
    }
    gpulap_bytes_keep(&encoder->body, at);
    return true;
}

static uint8_t *put_known_time(uint8_t *at, int64_t *previous_ns, int64_t time_ns) {
    if (time_ns == GPULAP_UNKNOWN)
        return at;
    at = gpulap_put_signed(at, gpulap_wrapping_subtract(time_ns, *previous_ns));
    *previous_ns = time_ns;
    return at;
}

/* What version 1 does not say of submissions. */
static bool encode_submitted_work(struct encoder *encoder, const gpulap_frame *frame) {
    int64_t previous_ns = frame->begin_ns;
    uint8_t queue = 0;
    for (uint32_t i = 0; i < frame->submission_count; i++) {
        const gpulap_submission *submission = &frame->submissions[i];
        uint8_t *at = room_for_item(encoder);
        if (!at || submission->queue >= GPULAP_MAX_QUEUES)
            return false;
        if (!submission->number) {
            gpulap_bytes_keep(&encoder->body, gpulap_put_varint(at, 0));
            continue;
        }
        uint32_t *number = &encoder->history.submission_numbers[submission->queue];
        const int64_t skip = (int64_t)submission->number - *number - 1;
        *at++ = (uint8_t)(WORK_IS_NUMBERED | (submission->queue != queue ? WORK_HAS_QUEUE : 0) |
                          (skip ? WORK_HAS_SKIP : 0) | (submission->begin_ns != GPULAP_UNKNOWN ? WORK_HAS_BEGIN : 0) |
                          (submission->end_ns != GPULAP_UNKNOWN ? WORK_HAS_END : 0) |
                          (submission->semaphore_count ? WORK_HAS_SEMAPHORES : 0));
        if (submission->queue != queue)
            at = gpulap_put_varint(at, queue = submission->queue);
        if (skip)
            at = gpulap_put_signed(at, skip);
        *number = submission->number;
        at = put_known_time(put_known_time(at, &previous_ns, submission->begin_ns), &previous_ns, submission->end_ns);
        if (submission->semaphore_count)
            at = gpulap_put_varint(at, submission->semaphore_count);
        gpulap_bytes_keep(&encoder->body, at);
        for (uint32_t j = 0; j < submission->semaphore_count; j++)
            if (!encode_semaphore(encoder, submission, &submission->semaphores[j]))
                return false;
    }
    return true;
}

bool gpulap_encode_frame(struct encoder *encoder, const gpulap_frame *frame, byte_array *out) {
    begin_record(encoder, frame->scope_count);
    const bool is_whole = encode_frame_fields(encoder, frame) && encode_scopes(encoder, frame) &&
                          encode_submissions(encoder, frame) && encode_submitted_work(encoder, frame);
    return end_record(encoder, RECORD_FRAME, is_whole, out);
}

/* ---- Events ---- */

static uint8_t *put_memory_event(uint8_t *at, int64_t *previous, const gpulap_memory_event *memory) {
    const int64_t fields[MEMORY_FIELD_COUNT] = {
        [FIELD_ACTION] = memory->action,
        [FIELD_ALLOCATION] = (int64_t)memory->allocation,
        [FIELD_OBJECT] = (int64_t)memory->object,
        [FIELD_OFFSET] = (int64_t)memory->offset_bytes,
        [FIELD_SIZE] = (int64_t)memory->size_bytes,
        [FIELD_OBJECT_TYPE] = memory->object_type,
        [FIELD_MEMORY_TYPE] = memory->memory_type,
        [FIELD_HEAP] = memory->heap,
        [FIELD_ORIGIN] = memory->origin,
        [FIELD_STATE] = memory->state,
        [FIELD_LEDGER] = memory->ledger,
    };
    return put_changes(at, previous, fields, MEMORY_FIELD_COUNT);
}

static bool encode_event(struct encoder *encoder, const gpulap_event *event) {
    struct capture_history *history = &encoder->history;
    const uint32_t label = gpulap_labels_number(encoder->host, &encoder->labels, event->name, event->site);
    uint8_t *const start = room_for_item(encoder);
    if (GPULAP_UNLIKELY(!start || label == GPULAP_NO_NAME))
        return false;
    unsigned head = event->kind & EVENT_HEAD_KIND;
    uint8_t *at = gpulap_put_varint(gpulap_put_varint(start + 1, label), event->depth);
    at = gpulap_put_signed(at, gpulap_wrapping_subtract(event->time_ns, history->event_time_ns));
    history->event_time_ns = event->time_ns;
    if (event->thread_id != history->event_thread_id) {
        head |= EVENT_HAS_THREAD;
        at = gpulap_put_varint(at, history->event_thread_id = event->thread_id);
    }
    if (event->unit) {
        head |= EVENT_HAS_UNIT;
        at = gpulap_put_varint(at, event->unit);
    }
    if (event->kind == GPULAP_EVENT_MEMORY) {
        at = put_memory_event(at, history->memory, event->as.memory);
    } else if (event->kind == GPULAP_EVENT_COUNTER && !gpulap_is_whole(event->as.number)) {
        head |= EVENT_HAS_DOUBLE;
        at = gpulap_put_word(at, gpulap_double_bits(event->as.number), sizeof(double));
    } else if (event->as.value) {
        head |= EVENT_HAS_VALUE;
        at = gpulap_put_signed(at, event->kind == GPULAP_EVENT_COUNTER ? (int64_t)event->as.number : event->as.value);
    }
    *start = (uint8_t)head;
    gpulap_bytes_keep(&encoder->body, at);
    return true;
}

bool gpulap_encode_events(struct encoder *encoder, const gpulap_event *events, size_t count, byte_array *out) {
    begin_record(encoder, count);
    uint8_t *at = room_for_item(encoder);
    bool is_whole = at != NULL;
    if (is_whole)
        gpulap_bytes_keep(&encoder->body, gpulap_put_varint(at, count));
    for (size_t i = 0; i < count && is_whole; i++)
        is_whole = encode_event(encoder, &events[i]);
    return end_record(encoder, RECORD_EVENTS, is_whole, out);
}

void gpulap_encoder_free(struct encoder *encoder) {
    gpulap_labels_free(encoder->host, &encoder->labels);
    gpulap_array_free(encoder->host, &encoder->body);
}
