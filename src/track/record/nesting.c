/* Keeps a buffer's recorder in step with its open scopes. */
#include "track/record/nesting.h"

#include "core/record/markers.h"
#include "core/record/scopes.h"

#include <string.h>

/* Goes with whatever may write a stamp. */
static inline void note_possible_stamp(struct tracked_buffer *buffer) {
    if (GPULAP_UNLIKELY(buffer->recorder->stream.device->is_lavapipe))
        buffer->needs_stamp_barrier = buffer->has_deferred_commands = true;
}

/* Only a macro's scope is also a debug label. */
static inline void record_begin(struct tracked_buffer *buffer, bool is_macro, const gpulap_site *site, const char *name,
                                size_t length, bool is_next) {
    gpulap_recorder *recorder = buffer->recorder;
    const bool hides_labels = recorder->has_labels && !is_macro;
    recorder->has_labels ^= hides_labels;
    note_possible_stamp(buffer);
    gpulap_begin_sharing(recorder, site, name, length, is_next);
    if (hides_labels) {
        recorder->has_labels = true;
        gpulap_stream_close_fast_path(&recorder->stream);
    }
}

static inline void record_begin_of(struct tracked_buffer *buffer, const struct named_scope *scope, bool is_next) {
    record_begin(buffer, scope->kind == KIND_MACRO, scope->site, gpulap_own_name(&buffer->open, scope),
                 gpulap_own_name_length(scope), is_next);
}

static inline void record_end(struct tracked_buffer *buffer) {
    note_possible_stamp(buffer);
    gpulap_end_sharing(buffer->recorder);
}

/* Where work may go unseen, such as a library's that calls the loader itself, each scope ends with its own stamp. */
static inline bool distrust_last_stamp(struct tracked_buffer *buffer) {
    struct record_stream *stream = &buffer->recorder->stream;
    if (!atomic_load_explicit(&buffer->context->may_miss_work, memory_order_relaxed) ||
        gpulap_pass_forbids_commands(&stream->pass))
        return false;
    if (buffer->summary.has_work)
        stream->last_stamp = STAMP_STALE;
    return stream->last_stamp == STAMP_EARLIER;
}

void gpulap_record_deferred_ends(struct tracked_buffer *buffer, bool may_stamp) {
    if (may_stamp && buffer->recorder->statistics.is_deferred)
        gpulap_statistics_begin_deferred(&buffer->recorder->statistics, &buffer->recorder->stream);
    if (buffer->deferred_ends && may_stamp)
        buffer->recorder->stream.last_stamp = STAMP_STALE;
    for (; buffer->deferred_ends; buffer->deferred_ends--)
        record_end(buffer);
    if (may_stamp && buffer->recorder->stream.markers.is_held)
        gpulap_release_markers(&buffer->recorder->stream);
}

void gpulap_take_care_at_work(struct tracked_buffer *buffer) {
    gpulap_record_deferred_ends(buffer, true);
    gpulap_put_stamp_barrier(buffer);
    buffer->has_deferred_commands = buffer->needs_stamp_barrier;
}

bool gpulap_refresh_stamp(struct tracked_buffer *buffer) {
    struct record_stream *stream = &buffer->recorder->stream;
    if (gpulap_stream_share_stamp(stream))
        return true;
    gpulap_enter_slow_path(buffer->recorder);
    note_possible_stamp(buffer);
    return gpulap_put_frame_stamp(stream, OP_FRAME_STAMP, 1);
}

/* ---- Beginning ---- */

/* An engine often writes a label and a macro together, and means one scope. */
static inline bool repeats_scope_before(const struct tracked_buffer *buffer, const struct named_scope *scope) {
    return buffer->follows_begin && scope[-1].kind != scope->kind && scope[-1].kind != KIND_PASS &&
           scope->kind != KIND_PASS && !scope[-1].is_merged &&
           strcmp(gpulap_name_at(&buffer->open, buffer->open.scopes.count - 2),
                  gpulap_name_at(&buffer->open, buffer->open.scopes.count - 1)) == 0;
}

static inline struct named_scope *push_open_scope(struct tracked_buffer *buffer, enum scope_kind kind,
                                                  const gpulap_site *site, const char *name, size_t length) {
    struct named_scope *scope = buffer->dropped_scopes ? NULL
                                                       : gpulap_open_scopes_push(buffer->context->host, &buffer->open,
                                                                                 kind, site, name, length);
    if (GPULAP_UNLIKELY(!scope)) {
        buffer->dropped_scopes++;
        buffer->storage.recording.counts.dropped_scopes++;
    }
    return scope;
}

void gpulap_begin_scope(struct tracked_buffer *buffer, enum scope_kind kind, const gpulap_site *site, const char *name,
                        size_t length) {
    if (GPULAP_UNLIKELY(buffer->deferred_ends))
        gpulap_record_deferred_ends(buffer, false);
    struct named_scope *scope = push_open_scope(buffer, kind, site, name, length);
    if (!scope)
        return;
    scope->is_merged = repeats_scope_before(buffer, scope);
    buffer->follows_begin = true;
    if (!scope->is_merged)
        record_begin_of(buffer, scope, false);
}

/* ---- Ending ---- */

static void record_carried_ends(struct tracked_buffer *buffer) {
    if (buffer->open.scopes.count)
        return;
    gpulap_record_deferred_ends(buffer, false);
    for (; buffer->waiting_carried_ends; buffer->waiting_carried_ends--) {
        distrust_last_stamp(buffer);
        note_possible_stamp(buffer);
        gpulap_end_carried(buffer->recorder);
        buffer->summary.carried_ends++;
    }
}

/* Ends the innermost scope, and those around it that were waiting for that. */
static inline void pop_open_scopes(struct tracked_buffer *buffer) {
    struct open_scopes *open = &buffer->open;
    const bool defers = distrust_last_stamp(buffer);
    if (GPULAP_UNLIKELY(defers && !buffer->deferred_ends))
        buffer->open_before_deferred = (uint32_t)open->scopes.count;
    do {
        if (open->scopes.items[--open->scopes.count].is_merged)
            continue;
        if (GPULAP_LIKELY(!defers)) {
            record_end(buffer);
        } else {
            buffer->deferred_ends++;
            buffer->has_deferred_commands = true;
        }
    } while (open->scopes.count && open->scopes.items[open->scopes.count - 1].has_ended);
    if (GPULAP_UNLIKELY(buffer->waiting_carried_ends))
        record_carried_ends(buffer);
}

static GPULAP_NOINLINE void end_outer_scope(struct tracked_buffer *buffer, enum scope_kind kind) {
    struct named_scope *scopes = buffer->open.scopes.items;
    size_t depth = buffer->open.scopes.count;
    while (depth && (scopes[depth - 1].kind != kind || scopes[depth - 1].has_ended))
        depth--;
    if (buffer->dropped_scopes) {
        buffer->dropped_scopes--;
    } else if (depth) {
        scopes[depth - 1].has_ended = true;
    } else if (!buffer->is_secondary) {
        buffer->summary.carries_macro_end |= kind == KIND_MACRO;
        buffer->recorder->has_labels &= kind != KIND_LABEL; /* Mesa crashes on a label that begins after this */
        buffer->waiting_carried_ends++;
        record_carried_ends(buffer);
    } else if (kind == KIND_MACRO) {
        gpulap_log_misuse(buffer->context->host, GPULAP_ERROR_EXTRA_END,
                          "GPULAP_CMD_END or GPULAP_CMD_NEXT with no scope open in the secondary %p",
                          (void *)buffer->handle);
    }
}

static inline bool is_innermost(const struct tracked_buffer *buffer, enum scope_kind kind) {
    const size_t depth = buffer->open.scopes.count;
    return depth && buffer->open.scopes.items[depth - 1].kind == kind && !buffer->dropped_scopes;
}

void gpulap_end_scope(struct tracked_buffer *buffer, enum scope_kind kind) {
    buffer->follows_begin = false;
    if (GPULAP_LIKELY(is_innermost(buffer, kind)))
        pop_open_scopes(buffer);
    else
        end_outer_scope(buffer, kind);
}

void gpulap_next_scope(struct tracked_buffer *buffer, const gpulap_site *site, const char *name, size_t length) {
    struct open_scopes *open = &buffer->open;
    const size_t depth = open->scopes.count;
    /* Outside a pass an end and a begin share a stamp anyway. */
    if (gpulap_sees_all_work(buffer) || !is_innermost(buffer, KIND_MACRO) || open->scopes.items[depth - 1].is_merged ||
        (depth > 1 && open->scopes.items[depth - 2].has_ended)) {
        gpulap_end_scope(buffer, KIND_MACRO);
        gpulap_begin_scope(buffer, KIND_MACRO, site, name, length);
        return;
    }
    open->scopes.count--;
    const struct named_scope *scope = push_open_scope(buffer, KIND_MACRO, site, name, length);
    buffer->follows_begin = scope != NULL;
    if (scope)
        record_begin_of(buffer, scope, true);
    else
        record_end(buffer);
}

/* Ends the open scopes from `first` on, and begins again those that the program has not ended, other than passes. */
static void cut_open_scopes(struct tracked_buffer *buffer, size_t first) {
    struct named_scope *scopes = buffer->open.scopes.items;
    const size_t count = buffer->open.scopes.count;
    for (size_t i = count; i-- > first;)
        if (!scopes[i].is_merged)
            record_end(buffer);
    buffer->follows_begin = false;
    buffer->open.scopes.count = first;
    if (buffer->waiting_carried_ends)
        record_carried_ends(buffer);
    for (size_t i = first; i < count; i++) {
        if (scopes[i].kind == KIND_PASS || scopes[i].has_ended)
            continue;
        struct named_scope *scope = &scopes[buffer->open.scopes.count++];
        *scope = scopes[i];
        scope->is_merged = false;
        record_begin_of(buffer, scope, false);
    }
}

void gpulap_end_pass_scope(struct tracked_buffer *buffer) {
    const struct named_scope *scopes = buffer->open.scopes.items;
    const size_t count = buffer->open.scopes.count;
    size_t first = count;
    for (size_t i = count; i-- > 0;)
        first = scopes[i].kind == KIND_PASS || (first == i + 1 && first < count && scopes[i].has_ended) ? i : first;
    cut_open_scopes(buffer, first);
}

void gpulap_count_in_scope(struct tracked_buffer *buffer) {
    struct record_stream *stream = &buffer->recorder->stream;
    gpulap_record_deferred_ends(buffer, false);
    /* A driver may never write the queries of the other views, so they cannot be copied. */
    stream->forbids_statistics = (buffer->program_queries && buffer->context->program_has_statistics) ||
                                 (buffer->summary.is_copied && stream->pass.views > 1);
    gpulap_count_pipeline(buffer->recorder);
    buffer->has_deferred_commands |= buffer->recorder->statistics.is_deferred;
}

/* ---- Draws and dispatches ---- */

void gpulap_begin_command_scope(struct tracked_buffer *buffer, const gpulap_site *site, const char *name) {
    gpulap_record_deferred_ends(buffer, true);
    record_begin(buffer, false, site, name, name ? strlen(name) : 0, false);
    gpulap_before_work(buffer);
}

void gpulap_end_command_scope(struct tracked_buffer *buffer) {
    record_end(buffer);
}

/* ---- The end of the buffer ---- */

/* A scope that the program has ended waits for those inside it only as long as the buffer lasts. */
static void end_waiting_scopes(struct tracked_buffer *buffer) {
    const struct open_scopes *open = &buffer->open;
    size_t first = 0;
    while (!buffer->waiting_carried_ends && first < open->scopes.count && !open->scopes.items[first].has_ended)
        first++;
    if (first == open->scopes.count)
        return;
    gpulap_record_deferred_ends(buffer, false);
    distrust_last_stamp(buffer);
    cut_open_scopes(buffer, first);
}

void gpulap_close_scopes(struct tracked_buffer *buffer) {
    struct open_scopes *open = &buffer->open;
    struct buffer_summary *summary = &buffer->summary;
    end_waiting_scopes(buffer);
    if (buffer->is_secondary) {
        gpulap_record_deferred_ends(buffer, false);
        return;
    }
    /* Whatever has ended without a record stays open for now, and the submit ends as many. */
    const size_t still_open = open->scopes.count;
    if (buffer->deferred_ends)
        open->scopes.count = buffer->open_before_deferred;
    summary->late_ends = (uint32_t)(open->scopes.count - still_open);
    for (size_t i = 0; i < open->scopes.count; i++)
        if (open->scopes.items[i].is_merged) /* a later buffer will end both */
            record_begin_of(buffer, &open->scopes.items[i], false);
    summary->is_incomplete |= buffer->dropped_scopes != 0;
    /* A stamp here is cheaper than a buffer of its own, if the next buffer or the frame's total needs one. */
    if (buffer->recorder->stream.page && !buffer->recorder->sampler.plan.is_selective)
        gpulap_refresh_stamp(buffer);
}
