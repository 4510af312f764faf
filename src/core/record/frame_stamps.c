/* Writes the stamps that belong to no scope. */
#include "core/record/frame_stamps.h"

bool gpulap_put_frame_stamp(struct record_stream *stream, enum record_op op, uint32_t reserved_stamps) {
    if (!gpulap_stream_reserve_words(stream, 1) ||
        gpulap_stream_reserve_stamps(stream, stream->depth + reserved_stamps) != GPULAP_STATUS_TIMED)
        return false;
    gpulap_stream_stamp_anywhere(stream, GPULAP_RECORD(op, 0));
    return true;
}

void gpulap_stamp_probe(const struct frame_stamps *stamps, struct record_stream *stream) {
    if (stream->frame && stamps->may_probe && gpulap_claim_probe(stream->frame, PROBE_STAMP))
        gpulap_put_frame_stamp(stream, OP_PROBE, 3);
}

void gpulap_stamp_before_work(struct frame_stamps *stamps, struct record_stream *stream) {
    stamps->needs_last = stamps->needs_total;
    if (!stamps->needs_total || stamps->has_first)
        return;
    gpulap_stamp_probe(stamps, stream);
    stamps->has_first = gpulap_put_frame_stamp(stream, OP_FRAME_STAMP, 1);
}

void gpulap_stamp_after_work(struct frame_stamps *stamps, struct record_stream *stream) {
    if (stamps->needs_last)
        gpulap_put_frame_stamp(stream, OP_FRAME_STAMP, 1);
    stamps->needs_last = false;
}

void gpulap_stamp_span_edge(struct record_stream *stream, enum span_edge edge, uint16_t pair) {
    const uint32_t argument = (uint32_t)pair << 2 | edge;
    if (!gpulap_stream_reserve_words(stream, 1))
        return;
    if (gpulap_stream_share_stamp(stream))
        *stream->cursor++ = GPULAP_RECORD(OP_SPAN, argument | 2);
    else if (gpulap_stream_reserve_stamps(stream, stream->depth + 1) == GPULAP_STATUS_TIMED)
        gpulap_stream_stamp_anywhere(stream, GPULAP_RECORD(OP_SPAN, argument));
}
