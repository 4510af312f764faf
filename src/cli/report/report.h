/* The three forms of the report. */
#ifndef GPULAP_CLI_REPORT_H
#define GPULAP_CLI_REPORT_H

#include "analysis/analysis.h"

#define DEFAULT_REPORT_ROWS 100

/* The tree has at most `most_rows` rows, or all for 0. */
void print_report(const struct analysis *analysis, uint32_t most_rows);

/* Writes members into the open object. The page's version adds what its charts draw, and keeps to a bounded size. */
void write_report(struct json *json, const struct analysis *analysis, bool for_page);

void write_page(FILE *stream, const struct analysis *analysis);

#endif
