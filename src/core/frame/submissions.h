/* Lists a retiring frame's submissions, with their semaphores and their times on the GPU. */
#ifndef GPULAP_CORE_FRAME_SUBMISSIONS_H
#define GPULAP_CORE_FRAME_SUBMISSIONS_H

#include "core/frame/builder.h"

/* Goes before the tree is built, which gives each its first scope. */
void gpulap_list_submissions(struct host *host, struct tree_arrays *arrays, struct pending_frame *frame);

/* Follows that: times them by their recordings, drops those that say nothing, and sorts the rest by time. */
void gpulap_finish_submissions(struct tree_arrays *arrays, const struct placement *placement,
                               const struct recording *recording);

#endif
