/* Reads capture records. */
#include "capture/decoder.h"

#include "capture/bytes.h"

#define ANY_WORD32 (UINT64_C(1) << 32)

/* Each item of a list takes some bytes, which bounds the memory that a false count can ask for. */
static bool could_hold(const struct byte_reader *reader, int64_t count, int64_t limit) {
    return count >= 0 && count <= limit && count <= reader->end - reader->at;
}

/* Sinks add and subtract times freely, so none may be near the ends of the type. */
static GPULAP_INLINE int64_t checked_time(struct byte_reader *reader, int64_t time_ns) {
    if (GPULAP_LIKELY(time_ns > -CAPTURE_MAX_TIME_NS && time_ns < CAPTURE_MAX_TIME_NS))
        return time_ns;
    reader->failed = true;
    return 0;
}

static GPULAP_INLINE int64_t get_time_after(struct byte_reader *reader, int64_t base_ns) {
    return checked_time(reader, gpulap_wrapping_add(base_ns, gpulap_get_signed(reader)));
}

/* Fields past `count` come from a later release. */
static void get_changes(struct byte_reader *reader, int64_t *fields, unsigned count) {
    uint64_t mask = gpulap_get_varint(reader);
    for (unsigned i = 0; mask; mask >>= 1, i++) {
        const int64_t change = mask & 1 ? gpulap_get_signed(reader) : 0;
        if (i < count)
            fields[i] = gpulap_wrapping_add(fields[i], change);
    }
}

/* A value of an enumeration. One that a later release added becomes `otherwise`. */
static GPULAP_INLINE uint8_t known_or(uint64_t value, unsigned last_known, unsigned otherwise) {
    return (uint8_t)(value <= last_known ? value : otherwise);
}

static GPULAP_INLINE uint8_t get_status(struct byte_reader *reader) {
    return known_or(gpulap_get_varint(reader), GPULAP_STATUS_COUNT - 1, GPULAP_STATUS_UNSUPPORTED);
}

static const char *get_text(const struct decoder *decoder, struct byte_reader *reader) {
    const uint32_t number = gpulap_get_below(reader, decoder->texts.list.count);
    return reader->failed ? "" : decoder->texts.list.items[number].text;
}

static gpulap_result decode_text(struct decoder *decoder, struct byte_reader reader) {
    const size_t length = (size_t)(reader.end - reader.at);
    if (length > GPULAP_MAX_TEXT_BYTES || decoder->texts.list.count == CAPTURE_MAX_TABLE_ENTRIES)
        return GPULAP_ERROR_DAMAGED;
    const uint32_t number = gpulap_names_append(decoder->host, &decoder->texts, reader.at, length);
    return number == GPULAP_NO_NAME ? GPULAP_ERROR_OUT_OF_MEMORY : GPULAP_OK;
}

static gpulap_result decode_label(struct decoder *decoder, struct byte_reader reader) {
    gpulap_site site;
    site.name = get_text(decoder, &reader);
    site.category = get_text(decoder, &reader);
    site.file = get_text(decoder, &reader);
    site.line = gpulap_get_below(&reader, ANY_WORD32);
    site.flags = gpulap_get_below(&reader, ANY_WORD32);
    if (reader.failed || decoder->sites.count == CAPTURE_MAX_TABLE_ENTRIES)
        return GPULAP_ERROR_DAMAGED;
    if (!gpulap_array_reserve(decoder->host, &decoder->sites, decoder->sites.count + 1))
        return GPULAP_ERROR_OUT_OF_MEMORY;
    decoder->sites.items[decoder->sites.count++] = site;
    return GPULAP_OK;
}

static void start_once(struct decoder *decoder, const gpulap_timeline_info *info, const gpulap_sink *sink) {
    static const gpulap_timeline_info no_info = {.process_name = "", .device_name = ""};
    if (!decoder->has_started && sink->start)
        sink->start(sink->user, info ? info : &no_info);
    decoder->has_started = true;
}

static gpulap_result decode_info(struct decoder *decoder, struct byte_reader reader, const gpulap_sink *sink) {
    gpulap_timeline_info info = {0};
    info.process_name = get_text(decoder, &reader);
    info.device_name = get_text(decoder, &reader);
    uint32_t *const ids[] = {&info.process_id, &info.vendor_id, &info.device_id, &info.driver_version,
                             &info.api_version};
    for (size_t i = 0; i < GPULAP_COUNT_OF(ids); i++)
        *ids[i] = gpulap_get_below(&reader, ANY_WORD32);
    info.start_ns = get_time_after(&reader, 0);
    info.boottime_offset_ns = get_time_after(&reader, 0);
    if (reader.failed)
        return GPULAP_ERROR_DAMAGED;
    start_once(decoder, &info, sink);
    return GPULAP_OK;
}

/* ---- Frames ---- */

static bool get_frame_fields(struct decoder *decoder, struct byte_reader *reader, gpulap_frame *frame) {
    int64_t *fields = decoder->history.frame;
    get_changes(reader, fields, FRAME_FIELD_COUNT);
    if (!could_hold(reader, fields[FIELD_SCOPE_COUNT], GPULAP_MAX_SCOPES) ||
        !could_hold(reader, fields[FIELD_SUBMISSION_COUNT], UINT32_MAX) ||
        !could_hold(reader, fields[FIELD_QUEUE_COUNT], GPULAP_MAX_QUEUES))
        return false;
    *frame = (gpulap_frame){
        .id = (uint64_t)fields[FIELD_ID],
        .process_id = (uint32_t)fields[FIELD_PROCESS_ID],
        .scope_count = (uint32_t)fields[FIELD_SCOPE_COUNT],
        .dropped_scopes = (uint32_t)fields[FIELD_DROPPED_SCOPES],
        .queues = decoder->activity.queues,
        .queue_count = (uint32_t)fields[FIELD_QUEUE_COUNT],
        .submission_count = (uint32_t)fields[FIELD_SUBMISSION_COUNT],
        .calibrated = fields[FIELD_CALIBRATED] != 0,
        .stamp_count = (uint32_t)fields[FIELD_STAMP_COUNT],
        .added_basis = known_or((uint64_t)fields[FIELD_ADDED_BASIS], GPULAP_COST_COMPARED_FRAMES, GPULAP_COST_UNKNOWN),
        .is_side_work = fields[FIELD_IS_SIDE_WORK] != 0,
    };
    frame->cpu_begin_ns = checked_time(reader, fields[FIELD_CPU_BEGIN]);
    frame->cpu_end_ns = checked_time(reader, gpulap_wrapping_add(frame->cpu_begin_ns, fields[FIELD_CPU_DURATION]));
    frame->begin_ns = checked_time(reader, gpulap_wrapping_add(frame->cpu_begin_ns, fields[FIELD_LATENCY]));
    frame->duration_ns = checked_time(reader, fields[FIELD_DURATION]);
    frame->alignment_error_ns = fields[FIELD_ALIGNMENT_ERROR];
    frame->added_ns = checked_time(reader, fields[FIELD_ADDED]);
    for (uint32_t i = 0; i < frame->queue_count; i++)
        decoder->activity.queues[i].name = get_text(decoder, reader);
    return !reader->failed;
}

static GPULAP_INLINE void get_detail(struct byte_reader *reader, gpulap_detail *detail) {
    const uint8_t head = gpulap_get_byte(reader);
    reader->failed |= head > (DETAIL_HAS_VALUE | DETAIL_HAS_COUNTS | DETAIL_HAS_COMMANDS);
    *detail = (gpulap_detail){.has_value = head & DETAIL_HAS_VALUE, .has_counts = head & DETAIL_HAS_COUNTS};
    if (detail->has_value)
        detail->value = gpulap_get_signed(reader);
    if (detail->has_counts) {
        detail->counts_status = get_status(reader);
        detail->counts.vertices = gpulap_get_signed(reader);
        detail->counts.primitives = gpulap_get_signed(reader);
        detail->counts.fragment_invocations = gpulap_get_signed(reader);
        detail->counts.compute_invocations = gpulap_get_signed(reader);
    }
    if (head & DETAIL_HAS_COMMANDS) {
        detail->has_commands = true;
        detail->commands.draws = gpulap_get_below(reader, ANY_WORD32);
        detail->commands.dispatches = gpulap_get_below(reader, ANY_WORD32);
        detail->commands.barriers = gpulap_get_below(reader, ANY_WORD32);
    }
}

static gpulap_result get_scopes(struct decoder *decoder, struct byte_reader *source, const gpulap_frame *frame) {
    struct byte_reader reader = *source; /* a copy can stay in registers */
    struct capture_history *history = &decoder->history;
    int64_t expected_ns[GPULAP_MAX_DEPTH + 1];
    uint32_t parents[GPULAP_MAX_DEPTH + 1];
    expected_ns[0] = frame->begin_ns;
    parents[0] = GPULAP_NO_SCOPE;
    uint32_t next_label = 0, child_depth = 0, detail_count = 0;

    for (uint32_t index = 0; index < frame->scope_count; index++) {
        const uint8_t head = gpulap_get_byte(&reader);
        const uint32_t step = head & SCOPE_STEP;
        const uint32_t depth = step == SCOPE_HAS_DEPTH ? gpulap_get_below(&reader, child_depth) : child_depth - step;
        const uint32_t label = head & SCOPE_HAS_LABEL ? gpulap_get_below(&reader, ANY_WORD32) : next_label;
        if (GPULAP_UNLIKELY(head & SCOPE_HAS_PLACE)) {
            history->scope_queue = (uint8_t)gpulap_get_below(&reader, GPULAP_MAX_QUEUES);
            history->scope_thread_id = gpulap_get_below(&reader, ANY_WORD32);
        }
        if (GPULAP_UNLIKELY(depth >= GPULAP_MAX_DEPTH || label >= decoder->sites.count ||
                            history->scope_queue >= frame->queue_count))
            return GPULAP_ERROR_DAMAGED;

        gpulap_scope *scope = &decoder->scopes.items[index];
        const gpulap_site *site = &decoder->sites.items[label];
        *scope = (gpulap_scope){.name = site->name,
                                .site = site,
                                .parent = parents[depth],
                                .thread_id = history->scope_thread_id,
                                .depth = (uint16_t)depth,
                                .queue = history->scope_queue};
        if (GPULAP_UNLIKELY(head & SCOPE_HAS_STATUS)) {
            scope->status = get_status(&reader);
            reader.failed |= scope->status == GPULAP_STATUS_TIMED || head & SCOPE_HAS_CHANCE;
            scope->begin_ns = scope->duration_ns = GPULAP_UNKNOWN;
            expected_ns[depth + 1] = expected_ns[depth];
        } else {
            const int64_t begin_ns =
                head & SCOPE_HAS_GAP ? get_time_after(&reader, expected_ns[depth]) : expected_ns[depth];
            const uint64_t duration_ns = gpulap_get_varint(&reader);
            if (GPULAP_UNLIKELY(duration_ns >= (uint64_t)(CAPTURE_MAX_TIME_NS - begin_ns)))
                return GPULAP_ERROR_DAMAGED;
            if (GPULAP_UNLIKELY(head & SCOPE_HAS_CHANCE)) {
                history->scope_chance = (uint16_t)gpulap_get_below(&reader, GPULAP_CHANCE_SCALE);
                reader.failed |= decoder->lacks_chances;
            }
            scope->status = GPULAP_STATUS_TIMED;
            scope->chance = history->scope_chance;
            scope->begin_ns = expected_ns[depth + 1] = begin_ns;
            scope->duration_ns = (int64_t)duration_ns;
            expected_ns[depth] = begin_ns + (int64_t)duration_ns;
        }
        if (GPULAP_UNLIKELY(head & SCOPE_HAS_DETAIL)) {
            /* The first detail makes room for all that may follow, so that none moves. */
            if (!detail_count && !gpulap_array_reserve(decoder->host, &decoder->details, frame->scope_count - index))
                return GPULAP_ERROR_OUT_OF_MEMORY;
            get_detail(&reader, &decoder->details.items[detail_count]);
            scope->detail = &decoder->details.items[detail_count++];
        }
        parents[depth + 1] = index;
        next_label = label + 1;
        child_depth = depth + 1;
    }
    *source = reader;
    return GPULAP_OK;
}

static bool was_sampled(const gpulap_scope *scope) {
    return scope->status == GPULAP_STATUS_TIMED && !(scope->site->flags & GPULAP_SITE_PINNED);
}

/* Takes each scope that could have sat out to have had the same chance. */
static void infer_chances(gpulap_scope *scopes, uint32_t count) {
    uint64_t sampled = 0, sat_out = 0;
    for (uint32_t i = 0; i < count; i++)
        sat_out += scopes[i].status == GPULAP_STATUS_SAT_OUT;
    for (uint32_t i = 0; sat_out && i < count; i++)
        sampled += was_sampled(&scopes[i]);
    for (uint32_t i = 0; sampled && i < count; i++)
        if (was_sampled(&scopes[i]))
            scopes[i].chance = (uint16_t)GPULAP_MAX(sampled * GPULAP_CHANCE_SCALE / (sampled + sat_out), 1);
}

static void get_submissions(struct decoder *decoder, struct byte_reader *reader, const gpulap_frame *frame) {
    int64_t time_ns = frame->cpu_begin_ns;
    for (uint32_t i = 0; i < frame->submission_count; i++) {
        gpulap_submission *submission = &decoder->submissions.items[i];
        time_ns = get_time_after(reader, time_ns);
        *submission = (gpulap_submission){.time_ns = time_ns};
        submission->thread_id = gpulap_get_below(reader, ANY_WORD32) ^ decoder->history.scope_thread_id;
        submission->first_scope = gpulap_get_below(reader, frame->scope_count + 1) - 1;
    }
}

static gpulap_semaphore_use get_semaphore(struct decoder *decoder, struct byte_reader *reader,
                                          const gpulap_frame *frame, const gpulap_submission *submission) {
    struct capture_history *history = &decoder->history;
    const uint32_t head = gpulap_get_below(reader, SEMAPHORE_HAS_VALUE << 1);
    const uint32_t text = gpulap_get_below(reader, decoder->texts.list.count);
    gpulap_semaphore_use use = {
        .name = reader->failed ? "" : decoder->texts.list.items[text].text,
        .is_signal = head & SEMAPHORE_IS_SIGNAL,
        .signaller = known_or(head & SEMAPHORE_SIGNALLER, GPULAP_SIGNALLER_DISPLAY, GPULAP_SIGNALLER_UNKNOWN),
        .signal_ns = GPULAP_UNKNOWN};
    if (head & SEMAPHORE_HAS_VALUE) {
        int64_t *value = &history->semaphore_values[text % CAPTURE_SEMAPHORE_VALUES];
        *value = gpulap_wrapping_add(*value, gpulap_get_signed(reader));
        use.value = (uint64_t)*value;
    }
    if (use.signaller == GPULAP_SIGNALLER_QUEUE) {
        use.signaller_queue = (uint8_t)gpulap_get_below(reader, frame->queue_count);
        use.signaller_number = history->submission_numbers[use.signaller_queue] + (uint32_t)gpulap_get_signed(reader);
    } else if (use.signaller == GPULAP_SIGNALLER_HOST) {
        use.signal_ns = get_time_after(reader, submission->time_ns);
    }
    return use;
}

/* False if memory ran out. */
static bool get_submitted_work(struct decoder *decoder, struct byte_reader *reader, const gpulap_frame *frame) {
    gpulap_submission *const submissions = decoder->submissions.items;
    int64_t time_ns = frame->begin_ns;
    uint8_t queue = 0;
    decoder->semaphores.count = 0;
    for (uint32_t i = 0; i < frame->submission_count && !reader->failed; i++) {
        gpulap_submission *submission = &submissions[i];
        const uint32_t head = gpulap_get_below(reader, WORK_HAS_SEMAPHORES << 1);
        if (!head)
            continue;
        if (head & WORK_HAS_QUEUE)
            queue = (uint8_t)gpulap_get_below(reader, frame->queue_count);
        uint32_t *number = &decoder->history.submission_numbers[queue];
        submission->queue = queue;
        submission->number = *number += 1 + (head & WORK_HAS_SKIP ? (uint32_t)gpulap_get_signed(reader) : 0);
        reader->failed |= !submission->number || queue >= frame->queue_count;
        submission->begin_ns = head &WORK_HAS_BEGIN ? time_ns = get_time_after(reader, time_ns) : GPULAP_UNKNOWN;
        submission->end_ns = head &WORK_HAS_END ? time_ns = get_time_after(reader, time_ns) : GPULAP_UNKNOWN;
        const uint32_t count = head & WORK_HAS_SEMAPHORES ? gpulap_get_below(reader, UINT16_MAX + 1) : 0;
        for (; submission->semaphore_count < count && !reader->failed; submission->semaphore_count++) {
            gpulap_semaphore_use *use = gpulap_array_push(decoder->host, &decoder->semaphores);
            if (!use)
                return false;
            *use = get_semaphore(decoder, reader, frame, submission);
        }
    }
    /* Only now has the array stopped moving. */
    for (size_t i = 0, first = 0; i < frame->submission_count; first += submissions[i++].semaphore_count)
        if (submissions[i].semaphore_count)
            submissions[i].semaphores = &decoder->semaphores.items[first];
    return true;
}

static gpulap_result decode_frame(struct decoder *decoder, struct byte_reader reader, const gpulap_sink *sink) {
    gpulap_frame frame;
    if (!get_frame_fields(decoder, &reader, &frame))
        return GPULAP_ERROR_DAMAGED;
    /* Room for one more scope, so that a sink never gets a null array. */
    if (!gpulap_array_reserve(decoder->host, &decoder->scopes, frame.scope_count + 1) ||
        !gpulap_array_reserve(decoder->host, &decoder->submissions, frame.submission_count))
        return GPULAP_ERROR_OUT_OF_MEMORY;
    const gpulap_result result = get_scopes(decoder, &reader, &frame);
    if (result != GPULAP_OK)
        return result;
    get_submissions(decoder, &reader, &frame);
    if (reader.at != reader.end && !get_submitted_work(decoder, &reader, &frame))
        return GPULAP_ERROR_OUT_OF_MEMORY;
    if (reader.failed)
        return GPULAP_ERROR_DAMAGED;
    if (decoder->lacks_chances)
        infer_chances(decoder->scopes.items, frame.scope_count);
    frame.scopes = decoder->scopes.items;
    frame.submissions = decoder->submissions.items;
    gpulap_tree_summarise(decoder->host, decoder->scopes.items, frame.scope_count, &decoder->activity,
                          frame.queue_count);
    start_once(decoder, NULL, sink);
    sink->frame(sink->user, &frame);
    return GPULAP_OK;
}

/* ---- Events ---- */

/* Returns whether this release knows what it means. */
static bool get_memory_event(struct byte_reader *reader, int64_t *fields, gpulap_memory_event *memory) {
    get_changes(reader, fields, MEMORY_FIELD_COUNT);
    *memory = (gpulap_memory_event){
        .allocation = (uint64_t)fields[FIELD_ALLOCATION],
        .object = (uint64_t)fields[FIELD_OBJECT],
        .offset_bytes = (uint64_t)fields[FIELD_OFFSET],
        .size_bytes = (uint64_t)fields[FIELD_SIZE],
        .object_type = (uint32_t)fields[FIELD_OBJECT_TYPE],
        .heap = (int32_t)fields[FIELD_HEAP],
        .memory_type = (int32_t)fields[FIELD_MEMORY_TYPE],
        .action = (uint8_t)fields[FIELD_ACTION],
        .origin = (uint8_t)fields[FIELD_ORIGIN],
        .state = known_or((uint64_t)fields[FIELD_STATE], GPULAP_STATE_CACHED, GPULAP_STATE_IN_USE),
        .ledger = (uint8_t)fields[FIELD_LEDGER],
    };
    return (uint64_t)fields[FIELD_ACTION] <= GPULAP_MEMORY_FAILURE &&
           (uint64_t)fields[FIELD_ORIGIN] <= GPULAP_ORIGIN_HOST;
}

static double get_double(struct byte_reader *reader) {
    uint64_t bits = 0;
    for (unsigned shift = 0; shift < 64; shift += 8)
        bits |= (uint64_t)gpulap_get_byte(reader) << shift;
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* Returns whether this release knows its kind. */
static bool get_event(struct decoder *decoder, struct byte_reader *reader, gpulap_event *event,
                      gpulap_memory_event *memory) {
    struct capture_history *history = &decoder->history;
    const uint8_t head = gpulap_get_byte(reader);
    const uint32_t label = gpulap_get_below(reader, decoder->sites.count);
    *event = (gpulap_event){.kind = head & EVENT_HEAD_KIND};
    if (reader->failed)
        return false;
    event->site = &decoder->sites.items[label];
    event->name = event->site->name;
    event->depth = (uint16_t)gpulap_get_below(reader, UINT16_MAX + 1);
    event->time_ns = history->event_time_ns = get_time_after(reader, history->event_time_ns);
    if (head & EVENT_HAS_THREAD)
        history->event_thread_id = gpulap_get_below(reader, ANY_WORD32);
    event->thread_id = history->event_thread_id;
    event->unit =
        head & EVENT_HAS_UNIT ? known_or(gpulap_get_varint(reader), GPULAP_UNIT_PERCENT, GPULAP_UNIT_NONE) : 0;
    const int64_t value = head & EVENT_HAS_VALUE ? gpulap_get_signed(reader) : 0;
    const double number = head & EVENT_HAS_DOUBLE ? get_double(reader) : (double)value;
    if (event->kind == GPULAP_EVENT_MEMORY) {
        event->as.memory = memory;
        return get_memory_event(reader, history->memory, memory);
    }
    if (event->kind == GPULAP_EVENT_COUNTER)
        event->as.number = number;
    else
        event->as.value = value;
    return event->kind <= GPULAP_EVENT_TAG;
}

static gpulap_result decode_events(struct decoder *decoder, struct byte_reader reader, const gpulap_sink *sink) {
    const uint32_t count = gpulap_get_below(&reader, CAPTURE_MAX_EVENTS + 1);
    if (!count)
        return GPULAP_ERROR_DAMAGED;
    if (!gpulap_array_reserve(decoder->host, &decoder->events, count) ||
        !gpulap_array_reserve(decoder->host, &decoder->memory_events, count))
        return GPULAP_ERROR_OUT_OF_MEMORY;
    uint32_t known = 0;
    for (uint32_t i = 0; i < count; i++)
        known += get_event(decoder, &reader, &decoder->events.items[known], &decoder->memory_events.items[known]);
    if (reader.failed)
        return GPULAP_ERROR_DAMAGED;
    start_once(decoder, NULL, sink);
    if (known)
        sink->events(sink->user, decoder->events.items, known);
    return GPULAP_OK;
}

static gpulap_result decode_record(struct decoder *decoder, uint64_t type, struct byte_reader body,
                                   const gpulap_sink *sink) {
    if (decoder->awaits_reset && type != RECORD_RESET)
        return GPULAP_OK;
    switch (type) {
    case RECORD_INFO:
        return decode_info(decoder, body, sink);
    case RECORD_RESET:
        gpulap_names_clear(&decoder->texts);
        decoder->awaits_reset = false;
        decoder->sites.count = 0;
        decoder->history = (struct capture_history){0};
        return GPULAP_OK;
    case RECORD_TEXT:
        return decode_text(decoder, body);
    case RECORD_LABEL:
        return decode_label(decoder, body);
    case RECORD_FRAME:
        return sink->frame ? decode_frame(decoder, body, sink) : GPULAP_OK;
    case RECORD_EVENTS:
        return sink->events ? decode_events(decoder, body, sink) : GPULAP_OK;
    case RECORD_END:
        start_once(decoder, NULL, sink);
        decoder->has_ended = true;
        return GPULAP_OK;
    default:
        return GPULAP_OK; /* a later release added it */
    }
}

gpulap_result gpulap_decode(struct decoder *decoder, const uint8_t *bytes, size_t size, const gpulap_sink *sink) {
    gpulap_result result = GPULAP_OK;
    for (struct byte_reader reader = {bytes, bytes + size, false}; reader.at != reader.end && result == GPULAP_OK;) {
        const uint64_t type = gpulap_get_varint(&reader);
        const struct byte_reader body = gpulap_get_span(&reader);
        result = body.failed ? GPULAP_ERROR_DAMAGED : decode_record(decoder, type, body, sink);
    }
    return result;
}

void gpulap_decoder_free(struct decoder *decoder) {
    gpulap_names_free(decoder->host, &decoder->texts);
    gpulap_array_free(decoder->host, &decoder->sites);
    gpulap_array_free(decoder->host, &decoder->scopes);
    gpulap_array_free(decoder->host, &decoder->details);
    gpulap_array_free(decoder->host, &decoder->submissions);
    gpulap_array_free(decoder->host, &decoder->semaphores);
    gpulap_activity_free(decoder->host, &decoder->activity);
    gpulap_array_free(decoder->host, &decoder->events);
    gpulap_array_free(decoder->host, &decoder->memory_events);
}
