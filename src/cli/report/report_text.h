/* The report as text. */
#ifndef GPULAP_CLI_REPORT_TEXT_H
#define GPULAP_CLI_REPORT_TEXT_H

#include "analysis/analysis.h"

#define DEFAULT_REPORT_ROWS 100

/* The tree has at most `most_rows` rows, or all for 0. */
void print_report(const struct analysis *analysis, uint32_t most_rows);

#endif
