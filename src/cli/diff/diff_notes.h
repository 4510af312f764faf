/* A comparison of two captures, and in words what it left out or could not judge. */
#ifndef GPULAP_CLI_DIFF_NOTES_H
#define GPULAP_CLI_DIFF_NOTES_H

#include "analysis/capture_info.h"
#include "analysis/comparison/rises.h"
#include "analysis/diagnostics.h"
#include "analysis/groups/group_comparison.h"
#include "analysis/submit_frames.h"
#include "analysis/tags/frame_choice.h"

/* One capture. */
struct diff_input {
    struct capture_info capture;
    struct frame_choice choice;
    struct diagnostics diagnostics;
    struct submit_frames submits;
    struct run_times *run;
    uint64_t timed_frames;
    struct frame_times times;
    struct memory_use memory;
};

typedef GPULAP_ARRAY(char *) message_list;

struct diff {
    const struct diff_input *old, *new; /* or else null, and the next two say what was compared */
    const struct group *group;
    tag_conditions where[SIDE_COUNT];
    bool lacks_captures;              /* some were skipped, so no gate passes */
    struct run_comparison comparison; /* of GPU times */
    struct run_comparison frame_time;
    struct rise stutters, memory;
    message_list warnings;
    message_list errors; /* why a --fail option cannot pass, and what to do */
};

/* False if the frames of only one are submits. */
static inline bool have_like_frames(const struct diff_input *old, const struct diff_input *new) {
    return old->times.summary->frames_are_submits == new->times.summary->frames_are_submits;
}

/* Whether any --fail option is given. */
static inline bool has_limit(const struct diff *diff) {
    return !isnan(fmax(fmax(diff->comparison.threshold, diff->frame_time.threshold),
                       fmax(diff->stutters.limit, diff->memory.limit)));
}

/* How many of the stutters and the memory have this result. */
static inline size_t count_rises(const struct diff *diff, enum gate_result result) {
    return (size_t)(result_of_rise(&diff->stutters) == result) + (result_of_rise(&diff->memory) == result);
}

/* Fills in `warnings` and `errors`. */
void write_up_diff(struct diff *diff);

/* Such as "frames 61 to 120", for release(). */
char *frames_text(struct slow_frames frames);

#endif
