/* What gpulap remembers of the objects that name a scope, and of a render pass's view masks. */
#ifndef GPULAP_TRACK_OBJECTS_H
#define GPULAP_TRACK_OBJECTS_H

#include "base/map.h"
#include "os/thread.h"
#include "track/dispatch/table.h"

enum object_kind {
    OBJECT_RENDER_PASS,
    OBJECT_FRAMEBUFFER,
    OBJECT_IMAGE_VIEW,
    OBJECT_IMAGE,
    OBJECT_PIPELINE,
    OBJECT_COMMAND_BUFFER,
    OBJECT_KINDS
};

/* Fill in the first two, and initialise the lock. */
struct object_table {
    struct host *host;
    bool may_have_names;    /* the program has enabled VK_EXT_debug_utils */
    _Atomic bool has_names; /* until it is set, asking for a name takes no lock */
    _Atomic bool has_buffer_names;
    _Atomic uint64_t passes_created; /* a handle stands for the same pass while this is the same */
    _Atomic bool has_multiview;      /* a render pass has had a view mask */

    struct mutex lock; /* guards the rest */
    struct map by_handle[OBJECT_KINDS];
    uint32_t render_pass_count;
    struct map destroyed_passes; /* by shape, a list of struct tracked_pass in rising order of number */
};

/* Does not change while its render pass exists. */
struct tracked_pass {
    char name[32];   /* for a pass that the program has not named */
    uint32_t number; /* in that name */
    uint64_t shape;  /* a hash of its attachments and its number of subpasses */
    struct tracked_pass *next_destroyed;
    uint32_t subpass_count;
    uint32_t view_masks[];
};

typedef char tracked_name[GPULAP_MAX_NAME_BYTES + 1];

void gpulap_objects_free(struct object_table *objects);
void gpulap_objects_forget(struct object_table *objects, enum object_kind kind, uint64_t handle);

/* Copies an object's name, if it has one. An image view without one has its image's. */
bool gpulap_objects_get_name(struct object_table *objects, enum object_kind kind, uint64_t handle, tracked_name name);

/* Null for a pass that gpulap never saw, or had no memory for. */
const struct tracked_pass *gpulap_objects_get_pass(struct object_table *objects, VkRenderPass handle);

/* A stamp takes a query for each view, so where there is multiview a null pass is given as many as any can have. */
static inline uint32_t gpulap_objects_view_mask(struct object_table *objects, const struct tracked_pass *pass,
                                                uint32_t subpass) {
    return pass ? pass->view_masks[subpass] : atomic_load(&objects->has_multiview) ? UINT32_MAX : 0;
}

#endif
