/* Stamps of no scope: those for the frame's total, and the probe of what a stamp costs. */
#include "core/gpu.h"

static bool put_lone_stamp(gpulap_recorder *recorder, enum record_op op, uint32_t stamps) {
    if (!gpulap_space_reserve_words(recorder, 1) ||
        gpulap_space_reserve_stamps(recorder, recorder->depth + stamps) != GPULAP_STATUS_TIMED)
        return false;
    gpulap_space_stamp_anywhere(recorder, GPULAP_RECORD(op, 0));
    return true;
}

void gpulap_put_probe(gpulap_recorder *recorder) {
    struct frame *frame = recorder->frame;
    if (frame && !recorder->is_secondary && gpulap_frame_claim_probe(frame, PROBE_STAMP))
        put_lone_stamp(recorder, OP_PROBE, 3);
}

void gpulap_total_open(gpulap_recorder *recorder) {
    recorder->is_total_behind = recorder->needs_total;
    if (!recorder->needs_total || recorder->is_total_open)
        return;
    gpulap_put_probe(recorder);
    recorder->is_total_open = put_lone_stamp(recorder, OP_MARK, 1);
}

void gpulap_total_close(gpulap_recorder *recorder) {
    if (recorder->is_total_behind)
        put_lone_stamp(recorder, OP_MARK, 1);
    recorder->is_total_behind = false;
}

void gpulap_total_note_stamp(gpulap_recorder *recorder, bool is_end) {
    recorder->is_total_open = true;
    /* Frames that are compared under a budget must all end at the same place. */
    recorder->is_total_behind = recorder->needs_total && (!is_end || recorder->turns.plan.takes_turns);
}
