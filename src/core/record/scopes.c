/* Beginning and ending scopes. The fast path is a check, one record and the driver's call; all else is the slow one. */
#include "core/record/scopes.h"

#include "base/text.h"
#include "core/record/markers.h"
#include "core/record/recorder_pool.h"
#include "model/profiler.h"

/* An untimed begin, the word that its end will need, a sample's, and a block for the stamp of the sibling before it. */
#define MAX_SCOPE_WORDS (2 + 1 + 1 + GPULAP_BLOCK_WORDS)

/* ---- The slow path ---- */

static struct host *host_of_recorder(const gpulap_recorder *recorder) {
    return recorder->stream.device->host;
}

static GPULAP_INLINE uint32_t name_words(size_t length) {
    return (uint32_t)(length / sizeof(uint64_t)) + 1;
}

/* Calling memcpy would cost more than all the rest of a scope. The pieces overlap where they must. */
static GPULAP_INLINE void copy_short_text(char *to, const char *from, size_t length) {
    if (length >= 16) {
        for (size_t done = 0; done + 16 < length; done += 16)
            memcpy(to + done, from + done, 16);
        memcpy(to + length - 16, from + length - 16, 16);
    } else if (length >= 8) {
        memcpy(to, from, 8);
        memcpy(to + length - 8, from + length - 8, 8);
    } else if (length >= 4) {
        memcpy(to, from, 4);
        memcpy(to + length - 4, from + length - 4, 4);
    } else if (length) {
        to[0] = from[0];
        to[length / 2] = from[length / 2];
        to[length - 1] = from[length - 1];
    }
}

static GPULAP_INLINE void put_name(gpulap_recorder *recorder, const char *name, size_t length) {
    const uint32_t words = name_words(length);
    uint64_t *place = recorder->stream.cursor;
    recorder->stream.cursor = place + 1 + words;
    place[0] = GPULAP_RECORD(OP_NAME, words);
    place[words] = 0;
    copy_short_text((char *)(place + 1), name, length);
}

static void begin_label(gpulap_recorder *recorder, const char *name) {
    const VkDebugUtilsLabelEXT label = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = name};
    recorder->stream.device->CmdBeginLabel(recorder->stream.commands, &label);
}

static void count_dropped_scope(gpulap_recorder *recorder) {
    if (recorder->stream.recording)
        recorder->stream.recording->counts.dropped_scopes++;
    else if (recorder->stream.frame)
        atomic_fetch_add(&recorder->stream.frame->dropped_scopes, 1);
}

/* Ends the innermost scope's record. Its word is in reserve, so this cannot fail, though it may go without a stamp. */
static void put_end(gpulap_recorder *recorder, uint8_t flags) {
    if (flags & SCOPE_UNRECORDED || !recorder->stream.recording)
        return;
    if (!(flags & SCOPE_UNTIMED) && gpulap_stream_share_stamp(&recorder->stream)) {
        *recorder->stream.cursor++ = GPULAP_RECORD(OP_END_SHARED, false);
        return;
    }
    const gpulap_status status =
        flags & SCOPE_UNTIMED ? GPULAP_STATUS_NO_CAPACITY : gpulap_stream_reserve_end(&recorder->stream);
    if (status == GPULAP_STATUS_TIMED) {
        gpulap_stream_stamp_anywhere(&recorder->stream, TAG_END);
        gpulap_note_scope_stamp(&recorder->frame_stamps, true);
    } else {
        *recorder->stream.cursor++ = GPULAP_RECORD(OP_END_UNTIMED, status);
        recorder->frame_stamps.needs_last = recorder->frame_stamps.needs_total;
    }
}

static void report_extra_end(gpulap_recorder *recorder) {
    /* With a recording, the tree's builder reports this, and can name the scope before it. */
    if (gpulap_stream_reserve_words(&recorder->stream, 1))
        *recorder->stream.cursor++ = GPULAP_RECORD(OP_EXTRA_END, 0);
    else
        gpulap_log_misuse(host_of_recorder(recorder), GPULAP_ERROR_EXTRA_END,
                          "GPULAP_END or GPULAP_NEXT with no scope open");
}

static GPULAP_NOINLINE void end_on_slow_path(gpulap_recorder *recorder) {
    if (recorder->is_ended) {
        /* The tree's builder names the scope, which was left open. */
        if (recorder->late_ends)
            gpulap_recorder_note_late_end(recorder);
        else
            gpulap_recorder_has_ended(recorder, "GPULAP_END");
        return;
    }
    gpulap_enter_slow_path(recorder);
    if (recorder->too_deep_scopes) {
        recorder->too_deep_scopes--;
    } else if (recorder->stream.depth) {
        const uint8_t flags = recorder->scope_flags[recorder->stream.depth - 1];
        put_end(recorder, flags);
        gpulap_pop_scope(recorder);
        if (!(flags & SCOPE_UNRECORDED))
            gpulap_put_hunting_marker(&recorder->stream, 0);
    } else {
        report_extra_end(recorder);
    }
    gpulap_leave_slow_path(recorder);
}

/* Whether the plan wants the scope timed. If not, the frame's total may need a stamp here all the same. */
static struct decision apply_plan(gpulap_recorder *recorder, const gpulap_site *site, const char *name,
                                  uint32_t level) {
    struct record_stream *stream = &recorder->stream;
    if (!stream->recording || !recorder->sampler.plan.is_selective || stream->status != GPULAP_STATUS_TIMED)
        return (struct decision){.status = GPULAP_STATUS_TIMED};
    const struct decision decision =
        gpulap_sampler_decide(&recorder->sampler, &stream->recording->counts.sampling, site, name, level);
    if (decision.status != GPULAP_STATUS_TIMED)
        gpulap_stamp_before_work(&recorder->frame_stamps, stream);
    if (decision.edge != SPAN_NO_EDGE)
        gpulap_stamp_span_edge(stream, (enum span_edge)decision.edge, recorder->sampler.plan.span.pair);
    return decision;
}

static void push_scope(gpulap_recorder *recorder, uint8_t flags) {
    recorder->scope_flags[recorder->stream.depth++] = flags;
    recorder->flagged_scopes += flags != 0;
}

/* `name` is null for a scope that has its site's. With `is_next`, the innermost scope ends first. */
static GPULAP_NOINLINE void begin_on_slow_path(gpulap_recorder *recorder, const gpulap_site *site, const char *name,
                                               bool is_next) {
    if (recorder->is_ended) {
        gpulap_log_misuse(host_of_recorder(recorder), GPULAP_ERROR_EXTRA_END,
                          "the scope \"%.64s\" is dropped: it begins after gpulap_end_commands",
                          name ? name : site->name);
        return;
    }
    if (is_next &&
        (recorder->too_deep_scopes || !recorder->stream.depth || recorder->stream.markers.mode == MARKERS_HUNTING)) {
        end_on_slow_path(recorder);
        is_next = false;
    }
    gpulap_enter_slow_path(recorder);
    const char *shown = name ? name : site->name;
    const uint32_t level = recorder->stream.depth - is_next;
    if (level == GPULAP_MAX_DEPTH) {
        gpulap_log_misuse(host_of_recorder(recorder), GPULAP_ERROR_DEPTH_LIMIT,
                          "the scope \"%.64s\" is dropped: it is nested more than %d deep", shown, GPULAP_MAX_DEPTH);
        recorder->too_deep_scopes++;
        count_dropped_scope(recorder);
        return;
    }

    const struct decision decision = apply_plan(recorder, site, shown, level);
    gpulap_status status = (gpulap_status)decision.status;
    if (!is_next && status == GPULAP_STATUS_TIMED)
        gpulap_stamp_probe(&recorder->frame_stamps, &recorder->stream);
    const size_t length = name ? gpulap_text_name_length(host_of_recorder(recorder), name) : 0;
    const uint32_t words =
        (name ? 1 + name_words(length) : 0) + MAX_SCOPE_WORDS + (recorder->stream.markers.buffer != VK_NULL_HANDLE);
    const bool has_parent = !level || !(recorder->scope_flags[level - 1] & SCOPE_UNRECORDED);
    const bool is_recorded = has_parent && gpulap_stream_reserve_words(&recorder->stream, words);
    if (!is_recorded)
        status = GPULAP_STATUS_NO_CAPACITY;
    const bool shares_last = status == GPULAP_STATUS_TIMED && gpulap_stream_share_stamp(&recorder->stream);
    if (status == GPULAP_STATUS_TIMED && !shares_last) /* its two stamps, and the ends of those around it */
        status = gpulap_stream_reserve_stamps(&recorder->stream, level + 2);

    bool ends_sibling = false;
    if (is_next) {
        const uint8_t previous = recorder->scope_flags[level];
        ends_sibling =
            status == GPULAP_STATUS_TIMED && !shares_last && !(previous & (SCOPE_UNTIMED | SCOPE_UNRECORDED));
        if (!ends_sibling)
            put_end(recorder, previous);
        gpulap_pop_scope(recorder);
    }

    const bool is_usual = status == GPULAP_STATUS_TIMED || gpulap_has_only_markers(&recorder->stream);
    uint8_t flags = !is_recorded ? SCOPE_UNRECORDED : is_usual ? 0 : SCOPE_UNTIMED;
    if (recorder->has_labels && !gpulap_pass_forbids_commands(&recorder->stream.pass)) {
        begin_label(recorder, shown);
        flags |= SCOPE_LABELLED;
    }
    push_scope(recorder, flags);
    if (!is_recorded) {
        count_dropped_scope(recorder);
        return;
    }
    recorder->stream.recording->counts.scopes++;
    if (name)
        put_name(recorder, name, length);
    if (status == GPULAP_STATUS_TIMED && !shares_last) {
        gpulap_stream_stamp_anywhere(&recorder->stream, GPULAP_TO_WORD(site) | (ends_sibling ? TAG_NEXT : TAG_BEGIN));
        gpulap_note_scope_stamp(&recorder->frame_stamps, false);
    } else {
        *recorder->stream.cursor++ = GPULAP_RECORD(shares_last ? OP_BEGIN_SHARED : OP_BEGIN_UNTIMED, status);
        *recorder->stream.cursor++ = GPULAP_TO_WORD(site);
    }
    if (decision.is_sample && status == GPULAP_STATUS_TIMED)
        *recorder->stream.cursor++ = GPULAP_RECORD(OP_SAMPLE, (uint32_t)decision.path << 16 | decision.chance);
    if (recorder->stream.markers.mode != MARKERS_OFF)
        gpulap_mark_begin(&recorder->stream);
    gpulap_leave_slow_path(recorder);
}

/* ---- The fast path ---- */

static GPULAP_NOINLINE void stamp_and_mark(struct record_stream *stream, uint64_t record) {
    gpulap_stream_stamp(stream, record);
    gpulap_stream_mark(stream, 0);
}

static GPULAP_NOINLINE void begin_with_marker_alone(struct record_stream *stream, uint64_t record) {
    uint64_t *place = stream->cursor;
    if ((record & TAG_MASK) == TAG_NEXT)
        *place++ = GPULAP_RECORD(OP_END_UNTIMED, GPULAP_STATUS_FILTERED);
    place[0] = GPULAP_RECORD(OP_BEGIN_UNTIMED, GPULAP_STATUS_FILTERED);
    place[1] = record & ~(uint64_t)TAG_MASK;
    stream->cursor = place + 2;
    gpulap_stream_mark(stream, 0);
}

/* Each way ends in a jump, so that its caller needs no stack frame. */
static GPULAP_INLINE void stamp_begin(struct record_stream *stream, uint64_t record) {
    if (GPULAP_LIKELY(stream->marking == FAST_STAMP))
        gpulap_stream_stamp(stream, record);
    else if (stream->marking == FAST_STAMP_AND_MARKER)
        stamp_and_mark(stream, record);
    else
        begin_with_marker_alone(stream, record);
}

void gpulap_begin(gpulap_recorder *recorder, const gpulap_site *site) {
    if (GPULAP_LIKELY(recorder && recorder->stream.room)) {
        recorder->stream.room--;
        recorder->stream.depth++;
        stamp_begin(&recorder->stream, GPULAP_TO_WORD(site) | TAG_BEGIN);
    } else if (recorder) {
        begin_on_slow_path(recorder, site, NULL, false);
    }
}

void gpulap_next(gpulap_recorder *recorder, const gpulap_site *site) {
    if (GPULAP_LIKELY(recorder && recorder->stream.room && recorder->stream.depth)) {
        recorder->stream.room--;
        stamp_begin(&recorder->stream, GPULAP_TO_WORD(site) | TAG_NEXT);
    } else if (recorder) {
        begin_on_slow_path(recorder, site, NULL, true);
    }
}

void gpulap_end(gpulap_recorder *recorder) {
    if (GPULAP_LIKELY(recorder && recorder->stream.depth > recorder->stream.floor)) {
        recorder->stream.depth--;
        gpulap_stream_stamp(&recorder->stream, TAG_END);
    } else if (recorder && recorder->stream.marking == FAST_MARKER && recorder->stream.depth) {
        recorder->stream.depth--;
        *recorder->stream.cursor++ = GPULAP_RECORD(OP_END_UNTIMED, GPULAP_STATUS_FILTERED);
    } else if (recorder) {
        end_on_slow_path(recorder);
    }
}

static GPULAP_INLINE void begin_named(gpulap_recorder *recorder, const gpulap_site *site, const char *name,
                                      bool is_next) {
    if (!recorder)
        return;
    site = site ? site : &gpulap_no_site;
    name = name ? name : "(null)";
    const size_t length = strlen(name);
    const uint32_t cost = name_words(length) / 2 + 1; /* the name's words, as room, which is two words a scope */
    if (GPULAP_UNLIKELY(length > GPULAP_MAX_NAME_BYTES || recorder->stream.room <= cost ||
                        recorder->stream.depth < is_next)) {
        begin_on_slow_path(recorder, site, name, is_next);
        return;
    }
    recorder->stream.granted_room -= cost;
    recorder->stream.room -= cost + 1;
    recorder->stream.depth += !is_next;
    put_name(recorder, name, length);
    stamp_begin(&recorder->stream, GPULAP_TO_WORD(site) | (is_next ? TAG_NEXT : TAG_BEGIN));
}

void gpulap_begin_named_at(gpulap_recorder *recorder, const gpulap_site *site, const char *name) {
    begin_named(recorder, site, name, false);
}

void gpulap_next_named_at(gpulap_recorder *recorder, const gpulap_site *site, const char *name) {
    begin_named(recorder, site, name, true);
}

void gpulap_begin_named(gpulap_recorder *recorder, const char *name) {
    gpulap_begin_named_at(recorder, NULL, name);
}

void gpulap_next_named(gpulap_recorder *recorder, const char *name) {
    gpulap_next_named_at(recorder, NULL, name);
}

/* ---- The fast path where stamps are shared ---- */

void gpulap_begin_sharing(gpulap_recorder *recorder, const gpulap_site *site, const char *name, size_t length,
                          bool is_next) {
    struct record_stream *stream = &recorder->stream;
    const uint32_t cost =
        name ? name_words(length) / 2 + 2 : 1; /* the name's words and a shared begin's site, as room */
    if (GPULAP_UNLIKELY(stream->room <= cost || stream->depth < is_next)) {
        begin_on_slow_path(recorder, site, name, is_next);
        return;
    }
    stream->granted_room -= cost;
    stream->room -= cost + 1;
    stream->depth += !is_next;
    const bool shares = gpulap_stream_share_stamp(stream);
    if (shares && is_next)
        *stream->cursor++ = GPULAP_RECORD(OP_END_SHARED, false);
    if (name)
        put_name(recorder, name, length);
    if (shares) {
        *stream->cursor++ = GPULAP_RECORD(OP_BEGIN_SHARED, 0);
        *stream->cursor++ = GPULAP_TO_WORD(site);
        if (stream->marking)
            gpulap_stream_mark(stream, 0);
    } else {
        stream->last_stamp = stream->after_stamp;
        stamp_begin(stream, GPULAP_TO_WORD(site) | (is_next ? TAG_NEXT : TAG_BEGIN));
    }
}

void gpulap_end_sharing(gpulap_recorder *recorder) {
    struct record_stream *stream = &recorder->stream;
    if (GPULAP_UNLIKELY(stream->depth <= stream->floor)) {
        end_on_slow_path(recorder);
        return;
    }
    stream->depth--;
    if (gpulap_stream_share_stamp(stream)) {
        *stream->cursor++ = GPULAP_RECORD(OP_END_SHARED, false);
    } else {
        stream->last_stamp = stream->after_stamp;
        gpulap_stream_stamp(stream, TAG_END);
    }
}

/* ---- More about the open scope ---- */

/* Enters the slow path of a recorder, which may be null, and says whether its open scope has a record. */
static bool is_open_scope_recorded(gpulap_recorder *recorder, const char *call) {
    if (!recorder)
        return false;
    gpulap_enter_slow_path(recorder);
    if (!recorder->stream.depth)
        gpulap_log_misuse(host_of_recorder(recorder), GPULAP_ERROR_INVALID_ARGUMENT, "%s: no scope is open", call);
    return recorder->stream.recording && recorder->stream.depth && !recorder->too_deep_scopes &&
           !(recorder->scope_flags[recorder->stream.depth - 1] & SCOPE_UNRECORDED);
}

/* Keeps the open scope off the fast path until it ends. */
static void add_scope_flag(gpulap_recorder *recorder, enum scope_flag flag) {
    uint8_t *flags = &recorder->scope_flags[recorder->stream.depth - 1];
    recorder->flagged_scopes += !*flags;
    *flags |= (uint8_t)flag;
}

void gpulap_set_value(gpulap_recorder *recorder, int64_t value) {
    if (!is_open_scope_recorded(recorder, "gpulap_set_value"))
        return;
    if (gpulap_stream_put_pair(&recorder->stream, GPULAP_RECORD(OP_VALUE, 0), (uint64_t)value))
        recorder->stream.recording->counts.details++;
    gpulap_leave_slow_path(recorder);
}

void gpulap_note_chance(gpulap_recorder *recorder, uint16_t chance) {
    if (!is_open_scope_recorded(recorder, "a batch") || !gpulap_stream_reserve_words(&recorder->stream, 1))
        return;
    *recorder->stream.cursor++ = GPULAP_RECORD(OP_SAMPLE, (uint32_t)GPULAP_NO_SAMPLED_PATH << 16 | chance);
    recorder->stream.recording->counts.sampling.samples++;
}

void gpulap_count_pipeline(gpulap_recorder *recorder) {
    if (is_open_scope_recorded(recorder, "gpulap_count_pipeline") &&
        !(recorder->scope_flags[recorder->stream.depth - 1] & SCOPE_HAS_STATISTICS) &&
        gpulap_statistics_begin(&recorder->statistics, &recorder->stream))
        add_scope_flag(recorder, SCOPE_HAS_STATISTICS);
}

void gpulap_number_scope(gpulap_recorder *recorder, bool continues) {
    /* It leaves the fast path closed, as the pass that follows would. */
    if (is_open_scope_recorded(recorder, "gpulap_number_scope") && gpulap_stream_reserve_words(&recorder->stream, 1))
        *recorder->stream.cursor++ = GPULAP_RECORD(OP_NUMBER, continues);
}

void gpulap_count_commands(gpulap_recorder *recorder, gpulap_command_counts counts) {
    if (!recorder->last_commands || recorder->last_commands + 2 != recorder->stream.cursor) {
        gpulap_enter_slow_path(recorder);
        recorder->last_commands = gpulap_stream_put_pair(&recorder->stream, GPULAP_RECORD(OP_COMMANDS, 0), 0);
        gpulap_leave_slow_path(recorder);
    }
    uint64_t *record = recorder->last_commands;
    if (record) {
        record[0] = GPULAP_RECORD(OP_COMMANDS, GPULAP_RECORD_ARGUMENT(record[0]) + counts.draws);
        record[1] += (uint64_t)counts.dispatches << 32 | counts.barriers;
    }
}

gpulap_scope_ref gpulap_current_scope(gpulap_recorder *recorder) {
    if (!recorder || !recorder->stream.frame || !recorder->stream.depth ||
        !is_open_scope_recorded(recorder, "gpulap_current_scope"))
        return (gpulap_scope_ref){0};
    const uint32_t level = recorder->stream.depth - 1;
    if (!(recorder->scope_flags[level] & SCOPE_ANCHORED)) {
        uint64_t *record = gpulap_stream_put_pair(&recorder->stream, GPULAP_RECORD(OP_ANCHOR, 0), 0);
        if (!record)
            return (gpulap_scope_ref){0};
        recorder->anchors[level] = record + 1;
        add_scope_flag(recorder, SCOPE_ANCHORED);
    }
    return (gpulap_scope_ref){atomic_load(&recorder->pool.taken_for), recorder->anchors[level]};
}

/* ---- Scopes that outlast the recorder ---- */

void gpulap_carry_scopes(gpulap_recorder *recorder) {
    if (!recorder)
        return;
    gpulap_enter_slow_path(recorder);
    if (recorder->stream.recording && recorder->stream.depth) {
        recorder->stream.recording->carries = true;
        if (recorder->too_deep_scopes || recorder->scope_flags[recorder->stream.depth - 1] & SCOPE_UNRECORDED)
            recorder->stream.recording->breaks_carrying = true;
    }
    gpulap_recorder_abandon_scopes(recorder);
}

void gpulap_end_carried(gpulap_recorder *recorder) {
    if (!recorder)
        return;
    gpulap_enter_slow_path(recorder);
    if (recorder->stream.depth) {
        gpulap_log_misuse(host_of_recorder(recorder), GPULAP_ERROR_SCOPE_LEFT_OPEN,
                          "gpulap_end_carried: %u scopes of this recorder have no GPULAP_END yet",
                          recorder->stream.depth);
        while (recorder->stream.depth)
            end_on_slow_path(recorder);
        gpulap_stream_close_fast_path(&recorder->stream);
    }
    if (!recorder->stream.recording)
        return;
    recorder->stream.recording->ends_carried = true;
    if (!gpulap_stream_reserve_words(&recorder->stream, 1)) {
        recorder->stream.recording->breaks_carrying = true;
        return;
    }
    if (gpulap_stream_share_stamp(&recorder->stream)) {
        *recorder->stream.cursor++ = GPULAP_RECORD(OP_END_SHARED, true);
        gpulap_put_hunting_marker(&recorder->stream, 0);
        return;
    }
    const gpulap_status status = gpulap_stream_reserve_stamps(&recorder->stream, 1);
    if (status == GPULAP_STATUS_TIMED)
        gpulap_stream_stamp_anywhere(&recorder->stream, GPULAP_RECORD(OP_END_CARRIED, status));
    else
        *recorder->stream.cursor++ = GPULAP_RECORD(OP_END_CARRIED, status);
    gpulap_put_hunting_marker(&recorder->stream, 0);
}
