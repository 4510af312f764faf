/* Groups of device memory as a table or as JSON, for report and diff. */
#ifndef GPULAP_CLI_CONTENT_TABLE_H
#define GPULAP_CLI_CONTENT_TABLE_H

#include "analysis/memory/contents.h"
#include "cli/common/json.h"

/* Prints the `most` largest groups, or all for 0, and sums up the rest. `sign` is "" for what was alive, and "+" or "-"
 * for what grew or shrank. */
void print_groups(const struct memory_contents *contents, size_t most, const char *sign);

/* Writes the member "groups", and if `most` is not 0 also "groups_left_out". */
void write_groups(struct json *json, const struct memory_contents *contents, size_t most);

#endif
