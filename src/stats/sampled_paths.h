/* The figures of the paths that were sampled: means with their intervals, and no figure that cannot be true. */
#ifndef GPULAP_STATS_SAMPLED_PATHS_H
#define GPULAP_STATS_SAMPLED_PATHS_H

#include "stats/totals.h"

/* `paths` are the summary's, with the figures of their distributions. False if memory ran out. */
bool gpulap_estimate_paths(struct host *host, const struct stats_totals *totals, const gpulap_summary *summary,
                           gpulap_path *paths);

#endif
