/* Finds when each recording of a retiring frame ran, and from that, their order. */
#ifndef GPULAP_CORE_FRAME_PLACEMENT_H
#define GPULAP_CORE_FRAME_PLACEMENT_H

#include "core/frame/frame_info.h"
#include "core/frame/gpu_clock.h"
#include "core/record/pending_frame.h"

/* What retiring finds out about a recording. */
struct recording_time {
    const struct recording *recording;
    struct recording_time *next_child; /* among those with the same explicit parent */
    uint64_t first_tick;               /* its first stamp that can be believed */
    int64_t offset_ticks;              /* how long after the frame's reference stamp that came */
    int64_t length_ticks;              /* from that stamp to its last */
    int64_t start_ticks;               /* with a parent: the same, or a secondary's; INT64_MAX if it is not known */
    bool is_placed;                    /* it has such a stamp */
    bool never_ran;
    bool is_built;
};

/* Recordings are ordered by queue, and then by these. */
enum {
    GROUP_NEVER_RAN = GPULAP_MAX_QUEUES,
    GROUP_CHILDREN /* those with an explicit parent */
};

/* A recording that no primary executes, and its sort keys. */
struct ordered_recording {
    uint32_t group;
    uint32_t order; /* of submitting, or else of beginning */
    int64_t offset_ticks;
    struct recording_time *time;
};

/* Zero is empty, and the arrays serve one frame after another. */
struct placement {
    GPULAP_ARRAY(struct recording_time) times; /* by the recordings' indices */
    GPULAP_ARRAY(struct ordered_recording) order;
    struct alignment alignment; /* of the reference stamp */
    double period_ns;
    int64_t max_distance_ticks; /* a stamp further than this from the others cannot belong to the frame */
    /* By queue: TIMED, or why its carried scopes cannot be paired with their ends. */
    uint8_t carrying[GPULAP_MAX_QUEUES];
};

/* The recordings have their results. False if memory ran out. */
bool gpulap_place_recordings(struct placement *placement, const struct device *device, struct gpu_clock *clock,
                             struct pending_frame *frame, const struct frame_info *info);

static inline struct recording_time *gpulap_time_of(const struct placement *placement,
                                                    const struct recording *recording) {
    return &placement->times.items[recording->index];
}

#endif
