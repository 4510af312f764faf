/* Reading a capture, and what the report and the diff both print about one. */
#ifndef GPULAP_CLI_INPUT_H
#define GPULAP_CLI_INPUT_H

#include "analysis/capture_info.h"
#include "analysis/paths.h"
#include "cli/common/json.h"

/* Feeds a capture to a sink, with a progress bar. Has said why, unless it returns GPULAP_OK. */
gpulap_result read_capture(const char *path, const gpulap_sink *sink);

/* A capture that was cut short is used as far as it goes. */
static inline bool was_read(gpulap_result result) {
    return result == GPULAP_OK || result == GPULAP_ERROR_TRUNCATED;
}

/* Writes members into the open object. */
void write_capture_info(struct json *json, const struct capture_info *capture);

/* Prints path_text(), with the queue where that is not the first. */
void print_path(const gpulap_summary *summary, uint32_t path);

#endif
