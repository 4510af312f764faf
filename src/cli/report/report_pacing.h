/* The report's opening sentences, and its frame time, bound, hitches and gaps, as text, JSON and CSV. */
#ifndef GPULAP_CLI_REPORT_PACING_H
#define GPULAP_CLI_REPORT_PACING_H

#include "analysis/analysis.h"
#include "cli/common/json.h"

/* The word for a gpulap_bound in JSON and CSV, or null if it is unknown. */
const char *bound_name(size_t bound);

void print_verdict(const struct analysis *analysis);
void print_hitches(const gpulap_pacing_summary *pacing, const struct pipeline_totals *pipelines);
void print_gaps(const gpulap_pacing_summary *pacing);

/* Each writes members into the open object. */
void write_verdict(struct json *json, const struct analysis *analysis);
void write_frame_time(struct json *json, const gpulap_pacing_summary *pacing);
void write_pacing(struct json *json, const gpulap_pacing_summary *pacing, const struct pipeline_totals *pipelines);

/* Writes an item into the open array. */
void write_hitch(struct json *json, const gpulap_hitch *hitch, const struct pipeline_totals *pipelines);

/* Prints a row for each frame as it reads the capture. Has said why if it fails. */
bool print_each_frame(const char *path, struct frame_range range);

#endif
