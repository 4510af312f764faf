/* A comparison of two captures, and in words what it left out or could not judge. */
#ifndef GPULAP_CLI_DIFF_NOTES_H
#define GPULAP_CLI_DIFF_NOTES_H

#include "analysis/capture_info.h"
#include "analysis/comparison/comparison.h"
#include "analysis/diagnostics.h"
#include "analysis/submit_frames.h"

/* One capture. */
struct diff_input {
    struct capture_info capture;
    struct diagnostics diagnostics;
    struct submit_frames submits;
    struct run_times *run;
    uint64_t timed_frames;
};

typedef GPULAP_ARRAY(char *) message_list;

struct diff {
    const struct diff_input *old, *new;
    struct run_comparison comparison;
    message_list warnings;
    message_list errors; /* why --fail-above cannot pass, and what to do */
};

/* Fills in `warnings` and `errors`. */
void write_up_diff(struct diff *diff);

/* Such as "frames 61 to 120", for release(). */
char *frames_text(struct slow_frames frames);

#endif
