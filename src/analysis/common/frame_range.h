/* A range of frame ids. */
#ifndef GPULAP_ANALYSIS_FRAME_RANGE_H
#define GPULAP_ANALYSIS_FRAME_RANGE_H

#include "base/compiler.h"

#include <gpulap/frame.h>

/* Both ends are included. */
struct frame_range {
    gpulap_frame_id first, last;
};

#define ALL_FRAMES ((struct frame_range){0, UINT64_MAX})
#define NO_FRAMES ((struct frame_range){UINT64_MAX, 0})

static inline bool range_holds(struct frame_range range, gpulap_frame_id id) {
    return id >= range.first && id <= range.last;
}

static inline bool is_all_frames(struct frame_range range) {
    return !range.first && range.last == UINT64_MAX;
}

static inline void join_ranges(struct frame_range *range, struct frame_range other) {
    *range = (struct frame_range){GPULAP_MIN(range->first, other.first), GPULAP_MAX(range->last, other.last)};
}

static inline void widen_range(struct frame_range *range, gpulap_frame_id id) {
    join_ranges(range, (struct frame_range){id, id});
}

#endif
