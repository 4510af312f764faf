/* The scope paths and the pacing of a whole capture. */
#ifndef GPULAP_ANALYSIS_PATHS_H
#define GPULAP_ANALYSIS_PATHS_H

#include "analysis/common/frame_range.h"
#include "base/host.h"

#include <gpulap/pacing.h>

/* Statistics over all the frames that are added. They log nothing, so the caller must report `untracked_scopes`. */
gpulap_stats *create_capture_stats(struct host *host, bool omit_percentiles);

/* The same for the pacing of the frames in a range. */
gpulap_pacing *create_capture_pacing(struct host *host, struct frame_range range,
                                     void (*on_frame)(void *user, const gpulap_frame_time *frame), void *user);

/* A path's names from the root down, joined by '/', for gpulap_free. */
char *path_text(struct host *host, const gpulap_summary *summary, uint32_t path);

#endif
