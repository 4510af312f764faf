/* The report's opening sentences, and its frame time, bound, hitches and gaps, as text, JSON and CSV. */
#ifndef GPULAP_CLI_REPORT_PACING_H
#define GPULAP_CLI_REPORT_PACING_H

#include "analysis/analysis.h"
#include "cli/common/json.h"

void print_verdict(const struct analysis *analysis);
void print_hitches(const gpulap_pacing_summary *pacing, const struct pipeline_totals *pipelines);
void print_gaps(const gpulap_pacing_summary *pacing);

/* Each writes members into the open object. */
void write_verdict(struct json *json, const struct analysis *analysis);
void write_frame_time(struct json *json, const gpulap_pacing_summary *pacing);
void write_pacing(struct json *json, const gpulap_pacing_summary *pacing, const struct pipeline_totals *pipelines);

/* Writes an item into the open array. */
void write_hitch(struct json *json, const gpulap_hitch *hitch, const struct pipeline_totals *pipelines);

/* Writes a member into the open object. */
void write_bound_frames(struct json *json, const uint64_t frames[GPULAP_BOUND_COUNT]);

#endif
