/* A comparison as text and as JSON. */
#ifndef GPULAP_CLI_DIFF_OUTPUT_H
#define GPULAP_CLI_DIFF_OUTPUT_H

#include "cli/common/json.h"
#include "cli/diff/diff_notes.h"

/* What two runs are, and then what the comparison of any two sides found. Of each verdict at most `most_rows` rows are
 * shown, so that none crowds another out. 0 shows all. */
void print_inputs(const struct diff *diff);
void print_comparisons(const struct diff *diff, uint32_t most_rows);

/* The same, as members of the open object. */
void write_inputs(struct json *json, const struct diff *diff);
void write_comparisons(struct json *json, const struct diff *diff);

#endif
