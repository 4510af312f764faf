/* The report's sections on memory, as text and as JSON. */
#ifndef GPULAP_CLI_REPORT_MEMORY_H
#define GPULAP_CLI_REPORT_MEMORY_H

#include "analysis/analysis.h"
#include "cli/common/json.h"

/* Long tables are cut short unless `most_rows` is 0. */
void print_memory(const struct analysis *analysis, uint32_t most_rows);

/* Writes the member "memory". */
void write_memory(struct json *json, const struct analysis *analysis, bool for_page);

#endif
