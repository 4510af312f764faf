/* The frames that are only one submit, as those of a program are until it first presents or marks a frame.
 *
 * Where there are no others, they are a compute job. Otherwise they loaded the program, and are left out of its frames.
 * Which it is shows only at the first whole frame, so a reader then starts again. */
#ifndef GPULAP_ANALYSIS_SUBMIT_FRAMES_H
#define GPULAP_ANALYSIS_SUBMIT_FRAMES_H

#include "analysis/common/frame_range.h"

#include <gpulap/event.h>

/* Zero is the start of a capture. */
struct submit_frames {
    /* By the marks, which come before their frames, though a sink may have lost some. Each is 0 until there is one. */
    gpulap_frame_id last_id, first_whole_id;

    /* Of the frames that were asked for. */
    uint64_t count;
    double gpu_ns;
    bool has_whole_frames;
};

enum frame_use {
    FRAME_KEPT,
    FRAME_LEFT_OUT,
    FRAME_STARTS_AGAIN /* it is kept, and all before it are left out */
};

/* Takes every frame mark. True for that of a submit. */
bool note_frame_mark(struct submit_frames *submits, const gpulap_event *mark);

/* Takes the frames that were asked for. */
enum frame_use choose_frame_use(struct submit_frames *submits, const gpulap_frame *frame);

static inline bool is_compute_job(const struct submit_frames *submits) {
    return submits->count && !submits->has_whole_frames;
}

#endif
