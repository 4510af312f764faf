/* Reads captures into groups, for the report, the export and the diff. */
#ifndef GPULAP_CLI_GROUP_INPUT_H
#define GPULAP_CLI_GROUP_INPUT_H

#include "analysis/groups/groups.h"
#include "cli/files/many_inputs.h"

/* Set the first four, and leave the rest zero. */
struct group_input {
    const struct capture_list *list;
    const struct frame_grouping *grouping;
    /* The captures before the first index may be on the old side, and those from the second on the new. */
    size_t old_end, new_begin;
    /* If it is set, this gets each capture in turn, and the groups stay empty. */
    void (*take)(const struct capture_groups *capture, bool is_first);

    struct groups groups;
    skipped_captures skipped;
};

/* False, having said why, if no capture can be read, a side has no frame, or no frame has a key to group by. */
bool read_groups(struct group_input *input);
void free_group_input(struct group_input *input);

/* Such as "level=docks, no preset", for release(). */
char *group_name(const struct frame_grouping *grouping, const struct group *group);

/* Writes the member "by". */
void write_group_values(struct json *json, const struct frame_grouping *grouping, const struct group *group);

#endif
