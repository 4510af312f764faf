/* A gpulap_timing as columns of text, and as JSON. */
#ifndef GPULAP_CLI_TIMING_OUTPUT_H
#define GPULAP_CLI_TIMING_OUTPUT_H

#include "cli/common/json.h"

#include <gpulap/stats.h>

#define MEAN_COLUMN "     mean"
#define SPREAD_COLUMNS "       p50       p95       p99       max"

void print_time(int64_t time_ns);
void print_spread(const gpulap_timing *timing);
void print_timing(const gpulap_timing *timing); /* the mean, and then the spread */

/* Writes members into the open object. */
void write_timing(struct json *json, const gpulap_timing *timing, uint64_t samples);

#endif
