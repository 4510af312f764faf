/* gpulap diff: compares two captures. */
#ifndef GPULAP_CLI_DIFF_H
#define GPULAP_CLI_DIFF_H

#include "cli/common/json.h"
#include "cli/diff/diff_notes.h"

int diff_command(char **arguments);

/* Begin an input that is zero, replay a capture into its sink, and finish it, which is false if it has nothing to
 * compare. */
gpulap_sink begin_diff_input(struct diff_input *input, const char *path, struct frame_range range);
bool finish_diff_input(struct diff_input *input, bool is_cut_short);
void free_diff_input(struct diff_input *input);

/* Writes the document of `diff --json` for the old input and the new. */
void write_comparison(struct json json, const struct diff_input inputs[2]);

#endif
