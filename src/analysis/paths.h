/* The scope paths of a whole capture. */
#ifndef GPULAP_ANALYSIS_PATHS_H
#define GPULAP_ANALYSIS_PATHS_H

#include "base/host.h"

#include <gpulap/stats.h>

/* Statistics over all the frames that are added. They log nothing, so the caller must report `untracked_scopes`. */
gpulap_stats *create_capture_stats(struct host *host, bool omit_percentiles);

/* A path's names from the root down, joined by '/', for gpulap_free. */
char *path_text(struct host *host, const gpulap_summary *summary, uint32_t path);

#endif
