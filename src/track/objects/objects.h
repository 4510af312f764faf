/* What gpulap remembers of the objects that name a scope, and of a render pass's subpasses. */
#ifndef GPULAP_TRACK_OBJECTS_H
#define GPULAP_TRACK_OBJECTS_H

#include "base/map.h"
#include "os/thread.h"
#include "track/dispatch/handle_table.h"
#include "track/dispatch/table.h"
#include "track/objects/pass_names.h"

enum object_kind {
    OBJECT_RENDER_PASS,
    OBJECT_FRAMEBUFFER,
    OBJECT_IMAGE_VIEW,
    OBJECT_IMAGE,
    OBJECT_PIPELINE,
    OBJECT_COMMAND_BUFFER,
    OBJECT_KINDS
};

/* Fill in the first three, and zero the rest. */
struct object_table {
    struct host *host;
    bool may_have_names;    /* the program has enabled VK_EXT_debug_utils */
    bool names_passes;      /* they are scopes, so `targets` are kept */
    _Atomic bool has_names; /* until it is set, asking for a name takes no lock */
    _Atomic bool has_buffer_names;
    _Atomic uint64_t passes_created; /* a handle stands for the same pass while this is the same */
    _Atomic bool has_multiview;      /* a render pass has had a view mask */

    struct mutex lock;              /* guards the rest, but for finding a target */
    struct handle_table targets[2]; /* struct tracked_target, for framebuffers and for image views */
    struct map by_handle[OBJECT_KINDS];
    struct map pass_counts;      /* by their formats */
    struct map destroyed_passes; /* by shape, a list of struct tracked_pass in rising order of number */
};

struct tracked_subpass {
    uint32_t view_mask;
    bool has_colour, has_depth; /* it has such an attachment; stencil counts as depth */
};

/* Does not change while its render pass exists. */
struct tracked_pass {
    uint32_t number;  /* among the passes with its formats */
    uint64_t formats; /* a hash of those */
    uint64_t shape;   /* a hash of more of its attachments, and of its number of subpasses */
    struct pass_name format_names;
    struct tracked_pass *next_destroyed;
    uint32_t subpass_count;
    struct tracked_subpass subpasses[];
};

/* What a pass draws into. */
struct tracked_target {
    struct handle_state key;
    VkExtent2D size; /* of a framebuffer */
    VkFormat format; /* of an image view */
};

typedef char tracked_name[GPULAP_MAX_NAME_BYTES + 1];

void gpulap_objects_open(struct object_table *objects);
void gpulap_objects_free(struct object_table *objects);
void gpulap_objects_forget(struct object_table *objects, enum object_kind kind, uint64_t handle);

/* Takes the name of an object of any type, and keeps it if that is one of the kinds. */
void gpulap_objects_set_name(struct object_table *objects, const VkDebugUtilsObjectNameInfoEXT *info);

/* Copies an object's name, if it has one. An image view without one has its image's. */
bool gpulap_objects_get_name(struct object_table *objects, enum object_kind kind, uint64_t handle, tracked_name name);

/* Null for a pass that gpulap never saw, or had no memory for. */
const struct tracked_pass *gpulap_objects_get_pass(struct object_table *objects, VkRenderPass handle);

static inline struct handle_table *gpulap_objects_targets(struct object_table *objects, enum object_kind kind) {
    return &objects->targets[kind == OBJECT_IMAGE_VIEW];
}

/* A framebuffer or an image view, without a lock. Null if it is not known. */
static inline const struct tracked_target *gpulap_objects_get_target(struct object_table *objects,
                                                                     enum object_kind kind, uint64_t handle) {
    return handle ? gpulap_handle_table_find(gpulap_objects_targets(objects, kind), handle) : NULL;
}

/* A stamp takes a query for each view, so where there is multiview a null pass is given as many as any can have. */
static inline uint32_t gpulap_objects_view_mask(struct object_table *objects, const struct tracked_pass *pass,
                                                uint32_t subpass) {
    return pass ? pass->subpasses[subpass].view_mask : atomic_load(&objects->has_multiview) ? UINT32_MAX : 0;
}

#endif
