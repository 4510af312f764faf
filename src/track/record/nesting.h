/* Turns the macros, labels, passes and draws of one command buffer, which need not nest with each other, into one tree
 * of scopes. Each call needs a buffer that has a recorder. */
#ifndef GPULAP_TRACK_RECORD_NESTING_H
#define GPULAP_TRACK_RECORD_NESTING_H

#include "track/record/buffer.h"

/* `name` is null for the site's, and `length` is SIZE_MAX for a terminated one. */
void gpulap_begin_scope(struct tracked_buffer *buffer, enum scope_kind kind, const gpulap_site *site, const char *name,
                        size_t length);
void gpulap_next_scope(struct tracked_buffer *buffer, const gpulap_site *site, const char *name, size_t length);
void gpulap_end_scope(struct tracked_buffer *buffer, enum scope_kind kind);

/* Ends the scope of a pass. Those that began inside it and are still open end too, and begin again after it. */
void gpulap_end_pass_scope(struct tracked_buffer *buffer);

/* Records the ends, the begin of a statistics query and the marker that were waiting. `may_stamp`: the next command
 * shows that this is no suspended pass. */
void gpulap_record_deferred_ends(struct tracked_buffer *buffer, bool may_stamp);

/* Makes the last stamp fresh, with a new one if need be. False if none is allowed here, or to be had. */
bool gpulap_refresh_stamp(struct tracked_buffer *buffer);

/* As gpulap_count_pipeline. Before the buffer's first work no query is known to be allowed, so it begins with that. */
void gpulap_count_in_scope(struct tracked_buffer *buffer);

/* Goes before gpulap_buffer_end. */
void gpulap_close_scopes(struct tracked_buffer *buffer);

void gpulap_take_care_at_work(struct tracked_buffer *buffer);

static inline void gpulap_note_work(struct tracked_buffer *buffer) {
    buffer->summary.has_work = true;
    buffer->follows_begin = false;
    buffer->recorder->stream.last_stamp = STAMP_STALE;
}

/* Goes before any command that gives the GPU work, other than one that resumes a pass. */
static inline void gpulap_before_work(struct tracked_buffer *buffer) {
    if (GPULAP_UNLIKELY(buffer->has_deferred_commands))
        gpulap_take_care_at_work(buffer);
    gpulap_note_work(buffer);
}

/* These go around a draw or a dispatch that is a scope, in place of gpulap_before_work. */
void gpulap_begin_command_scope(struct tracked_buffer *buffer, const gpulap_site *site, const char *name);
void gpulap_end_command_scope(struct tracked_buffer *buffer);

#endif
