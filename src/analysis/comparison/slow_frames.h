/* The frames in which a path lost its time. */
#ifndef GPULAP_ANALYSIS_SLOW_FRAMES_H
#define GPULAP_ANALYSIS_SLOW_FRAMES_H

#include "analysis/comparison/change.h"

/* Ids of the new run. Zero is none. */
struct slow_frames {
    gpulap_frame_id first, last;
    uint32_t every; /* 1, or the interval if only every Nth of them is slower */
};

/* The first and last frames of a part in which the path ran. */
struct slow_frames frames_of_part(const struct curve *curve, struct part part);

/* All that were judged, unless a stretch of it, or every Nth frame, accounts for most of the loss. The search for N
 * takes milliseconds, so it is for the rows that count. */
struct slow_frames find_slow_frames(const struct curve_pair *pair, const struct matching *matching,
                                    const struct change *change, bool seeks_period);

#endif
