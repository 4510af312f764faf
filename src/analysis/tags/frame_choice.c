/* Picks the frames of one capture. */
#include "analysis/tags/frame_choice.h"

#include "pacing/pacing.h"

bool choose_frame(struct frame_choice *choice, const gpulap_frame *frame) {
    if (is_chosen(choice, frame->id))
        return true;
    if (!frame->is_side_work && range_holds(choice->range, frame->id))
        count_frame_tags(&choice->passed_over, &choice->history, frame->id);
    return false;
}

static bool is_paced_frame_chosen(const void *choice, gpulap_frame_id id) {
    return is_chosen(choice, id);
}

void choose_paced_frames(const struct frame_choice *choice, gpulap_pacing *pacing) {
    gpulap_filter_paced_frames(pacing, is_paced_frame_chosen, choice);
}

void free_frame_choice(struct frame_choice *choice) {
    free_tag_counts(choice->history.host, &choice->passed_over);
    free_tag_history(&choice->history);
}
