/* Stamps that belong to the frame and to no scope: those for its total, and those that measure what a stamp costs.
 *
 * Where scopes may be left out, a primary has a stamp before its first work and after its last, so that the frame's
 * total is always known. A scope's own stamp serves where it can. */
#ifndef GPULAP_CORE_RECORD_FRAME_STAMPS_H
#define GPULAP_CORE_RECORD_FRAME_STAMPS_H

#include "core/record/stream.h"

struct frame_stamps {
    bool may_probe;   /* it is a primary */
    bool needs_total; /* it is a primary under a selective plan, and may be its frame's first or last */
    bool is_sampled;
    bool has_first;
    bool needs_last; /* there may have been work since the last stamp */
};

/* Writes a stamp for OP_FRAME_STAMP or OP_PROBE, with room for this many in all. False if none is allowed or to be had.
 */
bool gpulap_put_frame_stamp(struct record_stream *stream, enum record_op op, uint32_t reserved_stamps);

/* Goes before work that no timed scope may cover. */
void gpulap_stamp_before_work(struct frame_stamps *stamps, struct record_stream *stream);

/* Goes at the last place where the buffer can have a stamp. */
void gpulap_stamp_after_work(struct frame_stamps *stamps, struct record_stream *stream);

/* Writes the frame's probe, if it still wants one. The caller writes a stamp next, for which this keeps room. */
void gpulap_stamp_probe(const struct frame_stamps *stamps, struct record_stream *stream);

/* Marks where a span begins or ends, if a stamp is allowed here. */
void gpulap_stamp_span_edge(struct record_stream *stream, enum span_edge edge, uint16_t pair);

static inline void gpulap_note_scope_stamp(struct frame_stamps *stamps, bool is_end) {
    stamps->has_first = true;
    /* Frames that are compared under a budget must all end at the same place. */
    stamps->needs_last = stamps->needs_total && (!is_end || stamps->is_sampled);
}

#endif
