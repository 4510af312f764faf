/* The scope paths and the pacing of a whole capture. */
#ifndef GPULAP_ANALYSIS_PATHS_H
#define GPULAP_ANALYSIS_PATHS_H

#include "analysis/common/frame_range.h"
#include "base/map.h"

#include <gpulap/pacing.h>

/* Statistics over all the frames that are added. They log nothing, so the caller must report `untracked_scopes`. */
gpulap_stats *create_capture_stats(struct host *host, bool omit_percentiles);

/* The same for the pacing of the frames in a range. */
gpulap_pacing *create_capture_pacing(struct host *host, struct frame_range range,
                                     void (*on_frame)(void *user, const gpulap_frame_time *frame), void *user);

/* The word for a gpulap_bound in JSON and CSV, or null if it is unknown. */
const char *bound_name(size_t bound);

/* A path's names from the root down, joined by '/', for gpulap_free. */
char *path_text(struct host *host, const gpulap_summary *summary, uint32_t path);

/* A key for each path, which is the same in every capture, for gpulap_free. Adds each one's index to `indices`. */
uint64_t *make_path_keys(struct host *host, const gpulap_summary *summary, struct map *indices);

/* Those that ran, timed or not. */
uint64_t count_calls(const gpulap_path *path);

#endif
