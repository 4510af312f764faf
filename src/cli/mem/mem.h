/* gpulap mem: the process monitor. */
#ifndef GPULAP_CLI_MEM_H
#define GPULAP_CLI_MEM_H

#include "cli/common/json.h"

#include <gpulap/monitor.h>

int mem_command(char **arguments);

/* Writes members into the open object, for `run` too. */
void write_usage(struct json *json, const gpulap_usage *usage);

#endif
