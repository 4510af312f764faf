/* Breadcrumbs: buffer markers that show how far the GPU has come in a recording.
 *
 * Each writes its own number, counted from 1, over the one before. Usually there is one at the top of the pipe as each
 * scope begins, which makes nothing wait. While hunting, there is one at the bottom as each scope begins or ends. */
#ifndef GPULAP_CORE_RECORD_MARKERS_H
#define GPULAP_CORE_RECORD_MARKERS_H

#include "core/record/stream.h"

/* Goes before each frame. With `is_sparing`, only a few of its buffers get markers, evenly spread, since on NVIDIA's
 * driver a buffer's first marker can cost 2 to 3 us of GPU time. */
void gpulap_plan_markers(struct marker_settings *settings, bool is_sparing);

/* Makes a stream that has its recording write markers as `settings` say, if its buffer may have any.
 * With `is_held` it writes none until gpulap_release_markers. */
void gpulap_use_markers(struct record_stream *stream, struct marker_settings *settings,
                        const gpulap_commands_options *options, bool is_held);

/* Writes a marker off the fast path, if one is allowed here. `flags` is 0 or MARKER_AFTER_WORK. */
void gpulap_put_marker(struct record_stream *stream, uint32_t flags);

/* The same, only while hunting. */
static inline void gpulap_put_hunting_marker(struct record_stream *stream, uint32_t flags) {
    if (GPULAP_UNLIKELY(stream->markers.mode == MARKERS_HUNTING))
        gpulap_put_marker(stream, flags);
}

/* The next command shows that this place is not between the parts of a suspended pass. */
void gpulap_release_markers(struct record_stream *stream);

/* Appends a marker's record and writes the marker, on the fast path. */
static GPULAP_INLINE void gpulap_stream_mark(struct record_stream *stream, uint32_t flags) {
    struct stream_markers *markers = &stream->markers;
    *stream->cursor++ = GPULAP_RECORD(OP_MARKER, flags);
    markers->write(stream->commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, markers->buffer, markers->offset_bytes,
                   ++markers->count);
}

/* gpulap_put_marker for a scope that has just begun. If the stream has its slot, there is room for the record. */
static GPULAP_INLINE void gpulap_mark_begin(struct record_stream *stream) {
    const struct stream_markers *markers = &stream->markers;
    if (markers->buffer && markers->mode == MARKERS_ON && !gpulap_pass_forbids_commands(&stream->pass))
        gpulap_stream_mark(stream, 0);
    else
        gpulap_put_marker(stream, 0);
}

#endif
