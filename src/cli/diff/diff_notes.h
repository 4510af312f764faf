/* A comparison of two captures, and in words what it left out or could not judge. */
#ifndef GPULAP_CLI_DIFF_NOTES_H
#define GPULAP_CLI_DIFF_NOTES_H

#include "analysis/capture_info.h"
#include "analysis/comparison/rises.h"
#include "analysis/diagnostics.h"
#include "analysis/submit_frames.h"

/* One capture. */
struct diff_input {
    struct capture_info capture;
    struct diagnostics diagnostics;
    struct submit_frames submits;
    struct run_times *run;
    uint64_t timed_frames;
    struct frame_times times;
    struct memory_use memory;
};

typedef GPULAP_ARRAY(char *) message_list;

struct diff {
    const struct diff_input *old, *new;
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

/* How many of the stutters and the memory have this result. */
static inline size_t count_rises(const struct diff *diff, enum gate_result result) {
    return (size_t)(result_of_rise(&diff->stutters) == result) + (result_of_rise(&diff->memory) == result);
}

/* Fills in `warnings` and `errors`. */
void write_up_diff(struct diff *diff);

/* Such as "frames 61 to 120", for release(). */
char *frames_text(struct slow_frames frames);

#endif
