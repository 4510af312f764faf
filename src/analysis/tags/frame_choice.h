/* Which frames of one capture were asked for: by their ids, and by their tags. */
#ifndef GPULAP_ANALYSIS_FRAME_CHOICE_H
#define GPULAP_ANALYSIS_FRAME_CHOICE_H

#include "analysis/tags/tag_counts.h"

#include <gpulap/pacing.h>

/* Set the first two and the host of the third, and leave the rest zero. Feed `history` with the capture. */
struct frame_choice {
    struct frame_range range;
    tag_conditions where; /* borrowed */
    struct tag_history history;
    struct tag_counts passed_over; /* the frames in the range that do not meet the conditions */
};

static inline bool is_chosen(const struct frame_choice *choice, gpulap_frame_id id) {
    return range_holds(choice->range, id) && meets_conditions(&choice->history, &choice->where, id);
}

/* The same, once for each frame or piece of side work that arrives. */
bool choose_frame(struct frame_choice *choice, const gpulap_frame *frame);

/* Makes a pacing count only the chosen frames. The choice must not move. */
void choose_paced_frames(const struct frame_choice *choice, gpulap_pacing *pacing);

void free_frame_choice(struct frame_choice *choice);

#endif
