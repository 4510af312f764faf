/* The report's sections on pipelines, as text and as JSON. */
#ifndef GPULAP_CLI_REPORT_PIPELINES_H
#define GPULAP_CLI_REPORT_PIPELINES_H

#include "analysis/pipelines/pipeline_totals.h"
#include "cli/common/json.h"

/* `most_rows` is 0 for all. */
void print_pipelines(const struct pipeline_totals *totals, uint32_t most_rows);

/* Writes the members "pipelines" and "pipeline_creation". */
void write_pipelines(struct json *json, const struct pipeline_totals *totals, bool for_page);

#endif
