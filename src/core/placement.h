/* Finds when each recording of a retiring frame ran, and from that, their order. */
#ifndef GPULAP_CORE_PLACEMENT_H
#define GPULAP_CORE_PLACEMENT_H

#include "core/frame.h"
#include "core/gpu_clock.h"

enum group {
    GROUP_NEVER_RAN = GPULAP_MAX_QUEUES,
    GROUP_CHILDREN /* those with an explicit parent */
};

/* A recording that no primary executes, and its sort keys. */
struct placed {
    uint32_t group; /* its queue, or an enum group */
    uint32_t order; /* of submitting, or else of beginning */
    int64_t offset_ticks;
    struct recording *recording;
};

struct placement {
    GPULAP_ARRAY(struct placed) order;
    struct alignment alignment; /* of the stamp that each recording's offset_ticks counts from */
    double period_ns;
    int64_t reach_ticks; /* a stamp further than this from the others cannot belong to the frame */
    /* By queue: TIMED, or why its carried scopes cannot be paired with their ends. */
    uint8_t carrying[GPULAP_MAX_QUEUES];
};

/* The recordings have their results. The order is empty if memory ran out. */
void gpulap_place_recordings(struct gpu *gpu, struct frame *frame, int64_t retire_ns, struct placement *placement);

/* Some drivers give zero for a stamp that they lost. */
static inline bool gpulap_is_tick(uint64_t result) {
    return result != 0 && result != GPULAP_NO_RESULT;
}

#endif
