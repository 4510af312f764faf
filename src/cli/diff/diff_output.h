/* A comparison as text and as JSON. */
#ifndef GPULAP_CLI_DIFF_OUTPUT_H
#define GPULAP_CLI_DIFF_OUTPUT_H

#include "cli/common/json.h"
#include "cli/diff/diff_notes.h"

/* Of each verdict at most `most_rows` rows are shown, so that none crowds another out. 0 shows all. */
void print_diff(const struct diff *diff, uint32_t most_rows);
void write_diff(struct json json, const struct diff *diff);

#endif
