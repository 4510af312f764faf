/* The report's tree of CPU scopes, as text and as JSON. */
#ifndef GPULAP_CLI_REPORT_CPU_H
#define GPULAP_CLI_REPORT_CPU_H

#include "analysis/analysis.h"
#include "cli/common/json.h"

void print_cpu_scopes(const struct analysis *analysis, uint32_t most_rows);
void write_cpu_scopes(struct json *json, const struct analysis *analysis, bool for_page);

#endif
