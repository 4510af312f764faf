/* The report's section on the values and counts of scopes, as text and as JSON. */
#ifndef GPULAP_CLI_REPORT_DETAILS_H
#define GPULAP_CLI_REPORT_DETAILS_H

#include "analysis/analysis.h"
#include "cli/common/json.h"

/* Of the `most_rows` largest paths that have any, or of all for 0. */
void print_details(const struct analysis *analysis, uint32_t most_rows);

/* Writes the member "details" of a scope. For the page, each kind is only the figure that is shown. */
void write_details(struct json *json, const struct details *details, uint32_t path, bool for_page);

#endif
