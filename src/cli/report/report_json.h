/* The report as JSON, for scripts and inside the page. */
#ifndef GPULAP_CLI_REPORT_JSON_H
#define GPULAP_CLI_REPORT_JSON_H

#include "analysis/analysis.h"
#include "cli/common/json.h"

/* Writes members into the open object. The page's version adds what its charts draw. */
void write_report(struct json *json, const struct analysis *analysis, bool for_page);

void write_page(FILE *stream, const struct analysis *analysis);

#endif
