/* A comparison of many captures, or of the flips within each, and what it says of its sides. */
#ifndef GPULAP_CLI_DIFF_GROUPS_H
#define GPULAP_CLI_DIFF_GROUPS_H

#include "cli/diff/diff.h"
#include "cli/files/group_input.h"

/* For free_diff. The group has captures on both sides. It and the sides' conditions must outlive the result. */
struct diff compare_group(const struct group *group, const tag_conditions where[SIDE_COUNT],
                          const struct diff_limits *limits);

/* These stand in for print_inputs and write_inputs. */
void print_group_sides(const struct diff *diff);
void write_group_sides(struct json *json, const struct diff *diff);

#endif
