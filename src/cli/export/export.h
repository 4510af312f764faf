/* Rows of CSV for a database: one for each frame, or one for each capture and path. */
#ifndef GPULAP_CLI_EXPORT_H
#define GPULAP_CLI_EXPORT_H

#include "analysis/groups/capture_groups.h"
#include "cli/files/capture_list.h"

/* Both print to stdout, and use the first side of the grouping. False, having said why, if there is no row. */
bool export_frames(const struct capture_list *list, const struct frame_grouping *grouping);
bool export_paths(const struct capture_list *list, const struct frame_grouping *grouping);

#endif
