/* gpulap report: where a capture's time and memory went. */
#ifndef GPULAP_CLI_REPORT_H
#define GPULAP_CLI_REPORT_H

#include "analysis/analysis.h"

int report_command(char **arguments);

/* Null, having said why, if the capture cannot be read or has no frame in the range. */
struct analysis *analyse_capture(const char *path, struct frame_range range);

#endif
