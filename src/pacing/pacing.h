/* What the command needs of the pacing beside its public calls. */
#ifndef GPULAP_PACING_PACING_H
#define GPULAP_PACING_PACING_H

#include "pacing/time_tree.h"

#include <gpulap/pacing.h>

/* Gets the CPU scopes of each frame as it ends, and at gpulap_finish_pacing those that came after the last, as the
 * frame that would have been next. */
typedef void cpu_tree_reader(void *user, gpulap_frame_id id, const struct time_tree *tree);

/* Call it before any feeding. The reader gets the options' `user`. */
void gpulap_read_cpu_trees(gpulap_pacing *pacing, cpu_tree_reader *reader);

/* What early frames establish for all later ones. With it, a pacing that starts in the middle of a capture judges as
 * one that had it all, once it has had a frame's neighbours. */
struct pacing_past {
    bool has_waits, is_tracked;
    uint32_t used_queues; /* a bit for each */
};

/* On the thread that feeds. Resume before any feeding. */
struct pacing_past gpulap_pacing_past(const gpulap_pacing *pacing);
void gpulap_resume_pacing(gpulap_pacing *pacing, struct pacing_past past);

/* Of the frames in the options' range, only those that it lets through count. All are still neighbours. */
typedef bool paced_frame_filter(const void *user, gpulap_frame_id id);

/* Call it before any feeding. */
void gpulap_filter_paced_frames(gpulap_pacing *pacing, paced_frame_filter *filter, const void *user);

#endif
