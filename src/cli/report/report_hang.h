/* The part of the report that is about a hang or a lost device. */
#ifndef GPULAP_CLI_REPORT_HANG_H
#define GPULAP_CLI_REPORT_HANG_H

#include "analysis/analysis.h"
#include "cli/common/json.h"

/* Prints nothing if there is none. */
void print_hang(const struct analysis *analysis);

/* The member "hang". The page gets only so many lines. */
void write_hang(struct json *json, const struct analysis *analysis, bool for_page);

#endif
