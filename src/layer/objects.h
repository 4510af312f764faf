/* What the layer remembers of the objects that name a scope, and of a render pass's view masks. */
#ifndef GPULAP_LAYER_OBJECTS_H
#define GPULAP_LAYER_OBJECTS_H

#include "base/map.h"
#include "layer/layer.h"
#include "os/thread.h"

enum object_kind {
    OBJECT_RENDER_PASS,
    OBJECT_FRAMEBUFFER,
    OBJECT_IMAGE_VIEW,
    OBJECT_IMAGE,
    OBJECT_PIPELINE,
    OBJECT_COMMAND_BUFFER,
    OBJECT_KINDS
};

struct objects {
    struct mutex lock;
    struct map by_handle[OBJECT_KINDS];
    _Atomic bool has_names; /* spares other programs the lock */
    uint32_t render_pass_count;
    struct map spare_numbers; /* of destroyed render passes: struct numbers by shape */
};

/* Does not change while its render pass exists. */
struct render_pass {
    char name[32];   /* for want of the program's */
    uint32_t number; /* in that name */
    uint64_t shape;  /* a hash of its attachments and its number of subpasses */
    uint32_t view_masks[];
};

typedef char object_name[GPULAP_MAX_NAME_BYTES + 1];

void objects_init(struct objects *objects);
void objects_free(struct objects *objects);
void objects_forget(struct objects *objects, enum object_kind kind, uint64_t handle);

/* Copies an object's name, if it has one. An image view without one has its image's. */
bool objects_get_name(struct objects *objects, enum object_kind kind, uint64_t handle, object_name name);

const struct render_pass *objects_get_render_pass(struct objects *objects, VkRenderPass handle);

/* A handle as VkDebugUtilsObjectNameInfoEXT has it. */
#if VK_USE_64_BIT_PTR_DEFINES
#define HANDLE_KEY(handle) ((uint64_t)(uintptr_t)(handle))
#else
#define HANDLE_KEY(handle) ((uint64_t)(handle))
#endif
#define DISPATCHABLE_KEY(handle) ((uint64_t)(uintptr_t)(handle))

#endif
