/* Reads and compares two captures. */
#ifndef GPULAP_CLI_DIFF_H
#define GPULAP_CLI_DIFF_H

#include "cli/common/json.h"
#include "cli/common/options.h"
#include "cli/diff/diff_notes.h"

#define MAX_RERUNS 8

/* By how much the new side may be worse. Each is NAN if it is not to be judged. */
struct diff_limits {
    double gpu_time, frame_time; /* fractions */
    double stutters;
    struct memory_rise memory;
};

#define NO_LIMITS ((struct diff_limits){NAN, NAN, NAN, {NAN, NAN}})

static inline double limit_of_peak(const struct diff_limits *limits, double old_bytes) {
    return fmax(limits->memory.bytes, limits->memory.fraction * fmax(old_bytes, 0));
}

/* Begin an input that is zero, replay a capture into its sink, and finish it, which is false if it has nothing to
 * compare. */
gpulap_sink begin_diff_input(struct diff_input *input, const char *path, struct frame_range range);
bool finish_diff_input(struct diff_input *input, bool is_cut_short);
void free_diff_input(struct diff_input *input);

/* Does those steps but the last. False, having said why, if the capture cannot be read, or has too little to compare
 * at this threshold. */
bool read_diff_input(struct diff_input *input, const char *path, struct frame_range range, tag_conditions where,
                     double threshold);

/* The inputs are the old run, the new one, and the reruns. They must outlive the result. */
struct diff compare_inputs(const struct diff_input *inputs, size_t count, const struct diff_limits *limits);
void free_diff(struct diff *diff);

/* Whether any of its gates has it. */
bool has_result(const struct diff *diff, enum gate_result result);

/* Writes the document of `diff --json` for the old input and the new. */
void write_comparison(struct json json, const struct diff_input inputs[2]);

#endif
