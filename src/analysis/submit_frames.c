/* Tells the frames that are only one submit from whole ones. */
#include "analysis/submit_frames.h"

#include <string.h>

bool note_frame_mark(struct submit_frames *submits, const gpulap_event *mark) {
    const gpulap_frame_id id = (gpulap_frame_id)mark->as.value;
    const bool is_submit = strcmp(mark->name, "submit") == 0;
    if (is_submit)
        submits->last_id = id;
    else if (!submits->first_whole_id)
        submits->first_whole_id = id;
    return is_submit;
}

enum frame_use choose_frame_use(struct submit_frames *submits, const gpulap_frame *frame) {
    if (frame->is_side_work)
        return FRAME_KEPT;
    if (submits->last_id && (!submits->first_whole_id || frame->id < submits->first_whole_id)) {
        submits->count++;
        submits->gpu_ns += (double)GPULAP_MAX(frame->duration_ns, 0);
        return submits->has_whole_frames ? FRAME_LEFT_OUT : FRAME_KEPT;
    }
    const bool is_first = is_compute_job(submits);
    submits->has_whole_frames = true;
    return is_first ? FRAME_STARTS_AGAIN : FRAME_KEPT;
}
