/* Builds a frame's tree from its recordings. */
#ifndef GPULAP_CORE_FRAME_BUILDER_H
#define GPULAP_CORE_FRAME_BUILDER_H

#include "core/frame/placement.h"
#include "core/frame/repeats.h"

/* In place of the first scope of a submission that has no scope at all. */
#define GPULAP_EMPTY_SUBMISSION (GPULAP_NO_SCOPE - 1)

/* The arrays of a tree, which serve one frame after another. Zero is empty. */
struct tree_arrays {
    GPULAP_ARRAY(gpulap_scope) scopes;
    GPULAP_ARRAY(gpulap_detail) details;
    GPULAP_ARRAY(gpulap_submission) submissions; /* by index; each is empty before the tree is built */
    GPULAP_ARRAY(gpulap_semaphore_use) semaphores;
    GPULAP_ARRAY(struct scope_sample) samples;
    struct repeats repeats;
};

struct tree_totals {
    uint32_t dropped_scopes;
    uint32_t statuses[GPULAP_STATUS_COUNT];
    int64_t begin_ns; /* these three may be GPULAP_UNKNOWN */
    int64_t duration_ns;
    int64_t stamp_probe_ns;
    struct stamp_counts stamps;
    struct span_sample span;
};

/* Fills in the scopes and their details, as far as the arrays have room. The recordings have been placed. */
struct tree_totals gpulap_build_tree(struct tree_arrays *tree, const struct device *device,
                                     const struct placement *placement, const struct recording *recordings,
                                     const struct pending_frame *frame);

#endif
