/* Builds a frame's tree from its recordings. */
#ifndef GPULAP_CORE_BUILDER_H
#define GPULAP_CORE_BUILDER_H

#include "core/placement.h"
#include "model/tree.h"

/* The latest tree, whose memory serves the next. Zero is empty. */
struct tree_storage {
    gpulap_frame frame; /* its id is 0 until there is one */
    GPULAP_ARRAY(gpulap_scope) scopes;
    GPULAP_ARRAY(gpulap_detail) details;
    GPULAP_ARRAY(gpulap_submission) submissions;
    struct activity activity;
    struct placement placement;
    uint32_t oversized_frames; /* in a row, for which `scopes` was far too large */
};

/* What became of a retired frame. */
struct outcome {
    bool is_delivered;
    uint32_t recordings;
    uint32_t busy_recordings; /* those with a scope */
    struct tally tally;
    uint32_t statuses[GPULAP_STATUS_COUNT];
    int64_t begin_ns; /* these may be GPULAP_UNKNOWN */
    int64_t duration_ns;
    int64_t probes_ns[PROBE_NONE];
};

/* Fills in the scopes and their details, and completes the outcome. The recordings have been placed.
 * Scopes that the storage has no room for are dropped. */
void gpulap_build_tree(struct gpu *gpu, struct frame *frame, struct tree_storage *tree, struct outcome *outcome);

/* Applies an OP_VALUE or OP_COUNTS record to its scope. */
void gpulap_add_detail(struct tree_storage *tree, gpulap_scope *scope, const uint64_t *record);

#endif
