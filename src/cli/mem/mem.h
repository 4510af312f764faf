/* The process monitor's figures as JSON, which `mem` and `run` both print. */
#ifndef GPULAP_CLI_MEM_H
#define GPULAP_CLI_MEM_H

#include "cli/common/json.h"

#include <gpulap/monitor.h>

/* Writes members into the open object. */
void write_usage(struct json *json, const gpulap_usage *usage);

#endif
