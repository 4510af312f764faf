/* The report of many captures, or of the groups that tags make, as text and as JSON. */
#ifndef GPULAP_CLI_REPORT_GROUPS_H
#define GPULAP_CLI_REPORT_GROUPS_H

#include "cli/files/group_input.h"

void print_group_report(const struct group_input *input, uint32_t most_rows);
void write_group_report(const struct group_input *input);

#endif
