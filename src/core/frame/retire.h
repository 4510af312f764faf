/* Retires frames: collects a frame's results, builds its tree, delivers it, and gives its pages back. */
#ifndef GPULAP_CORE_FRAME_RETIRE_H
#define GPULAP_CORE_FRAME_RETIRE_H

#include "core/frame/builder.h"
#include "core/frame/site_copies.h"
#include "core/frame/unfinished.h"
#include "model/router.h"
#include "model/tree.h"

/* A tree, whose memory serves the next. Zero is empty. */
struct tree_storage {
    gpulap_frame frame; /* its id is 0 until there is one */
    struct tree_arrays arrays;
    struct activity activity;
    struct placement placement;
    uint32_t oversized_frames; /* in a row, for which the arrays were far too large */
};

struct retirer {
    struct device *device;
    struct free_list *free_lists;
    struct budget *budget;
    struct router *router;
    uint32_t process_id;
    struct unfinished unfinished;

    struct mutex lock; /* guards the rest; a frame's recordings stay in place while it is held */
    struct gpu_clock clock;
    struct tree_storage latest;
    struct tree_storage side_work; /* apart, so that side work leaves the latest frame as it is */
    struct segment *latest_memory; /* the chunks that hold the latest frame's names */
    struct site_copies site_copies;
};

/* What became of a retired frame. */
struct frame_outcome {
    bool is_delivered;
    struct frame_size size;
    uint32_t dropped_scopes;
    uint32_t statuses[GPULAP_STATUS_COUNT];
};

/* The members before `unfinished` have been set, and the rest are zero. */
void gpulap_retirer_init(struct retirer *retirer);
void gpulap_retirer_free(struct retirer *retirer);

/* Nothing else touches the frame, and its runs of reusable buffers have been collected. */
struct frame_outcome gpulap_retire(struct retirer *retirer, struct pending_frame *frame, const struct frame_info *info);

/* See frame_copy.h. Null if no frame has been delivered. */
gpulap_frame *gpulap_retirer_copy_latest(struct retirer *retirer);

/* Points the latest frame at copies of its sites, and so each recording that `visit_all` visits. */
void gpulap_retirer_copy_sites(struct retirer *retirer,
                               void (*visit_all)(void *all, recording_visitor *visit, void *user), void *all);

#endif
