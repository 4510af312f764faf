/* Follows the names and the lives of render passes, framebuffers, image views and pipelines. */
#include "layer/objects.h"

#include "base/text.h"
#include "layer/chain.h"
#include "layer/device.h"

#include <inttypes.h>

struct object {
    char *name;
    uint64_t image; /* of a view */
    struct render_pass *render_pass;
};

/* What the map holds for a key, zeroed if it is new. Null if memory ran out. */
static void *find_or_add(struct map *map, uint64_t key, size_t size_bytes) {
    struct map_entry *entry = gpulap_map_insert(&layer_host, map, key);
    if (entry && !entry->pointer)
        entry->pointer = gpulap_allocate_zeroed(&layer_host, size_bytes);
    return entry ? entry->pointer : NULL;
}

/* ---- The numbers of render passes ----
 * A pass that is made again, after a resize or in each frame, gets the number of the one that it replaces. */

struct numbers {
    GPULAP_ARRAY(uint32_t) falling;
};

static uint32_t take_number(struct objects *objects, uint64_t shape) {
    const struct map_entry *entry = gpulap_map_find(&objects->spare_numbers, shape);
    struct numbers *spare = entry ? entry->pointer : NULL;
    return spare && spare->falling.count ? spare->falling.items[--spare->falling.count] : ++objects->render_pass_count;
}

static void give_back_number(struct objects *objects, const struct render_pass *pass) {
    struct numbers *spare = find_or_add(&objects->spare_numbers, pass->shape, sizeof *spare);
    uint32_t *place = spare ? gpulap_array_push(&layer_host, &spare->falling) : NULL;
    if (!place)
        return;
    for (; place != spare->falling.items && place[-1] < pass->number; place--)
        *place = place[-1];
    *place = pass->number;
}

static void free_numbers(struct map *map) {
    for (size_t i = 0; i < map->capacity; i++) {
        struct numbers *spare = map->entries[i].pointer;
        if (spare)
            gpulap_array_free(&layer_host, &spare->falling);
        gpulap_free(&layer_host, spare);
    }
    gpulap_map_free(&layer_host, map);
}

/* ---- The table ---- */

static struct object *find_object(const struct objects *objects, enum object_kind kind, uint64_t handle) {
    const struct map_entry *entry = handle ? gpulap_map_find(&objects->by_handle[kind], handle) : NULL;
    return entry ? entry->pointer : NULL;
}

static struct object *add_object(struct objects *objects, enum object_kind kind, uint64_t handle) {
    return find_or_add(&objects->by_handle[kind], handle, sizeof(struct object));
}

static void free_object(struct object *object) {
    if (!object)
        return;
    gpulap_free(&layer_host, object->name);
    gpulap_free(&layer_host, object->render_pass);
    gpulap_free(&layer_host, object);
}

void objects_init(struct objects *objects) {
    gpulap_mutex_init(&objects->lock);
}

void objects_free(struct objects *objects) {
    for (struct map *map = objects->by_handle; map != objects->by_handle + OBJECT_KINDS; map++) {
        for (size_t i = 0; i < map->capacity; i++)
            free_object(map->entries[i].pointer);
        gpulap_map_free(&layer_host, map);
    }
    free_numbers(&objects->spare_numbers);
    gpulap_mutex_destroy(&objects->lock);
}

void objects_forget(struct objects *objects, enum object_kind kind, uint64_t handle) {
    gpulap_lock(&objects->lock);
    struct map_entry *entry = handle ? gpulap_map_find(&objects->by_handle[kind], handle) : NULL;
    if (entry) {
        struct object *object = entry->pointer;
        if (object && object->render_pass)
            give_back_number(objects, object->render_pass);
        free_object(object);
        gpulap_map_remove(&objects->by_handle[kind], entry);
    }
    gpulap_unlock(&objects->lock);
}

bool objects_get_name(struct objects *objects, enum object_kind kind, uint64_t handle, object_name name) {
    if (!atomic_load_explicit(&objects->has_names, memory_order_relaxed))
        return false;
    gpulap_lock(&objects->lock);
    const struct object *object = find_object(objects, kind, handle);
    if (object && !object->name)
        object = find_object(objects, OBJECT_IMAGE, object->image);
    const bool found = object && object->name;
    if (found)
        memcpy(name, object->name, strlen(object->name) + 1);
    gpulap_unlock(&objects->lock);
    return found;
}

const struct render_pass *objects_get_render_pass(struct objects *objects, VkRenderPass handle) {
    gpulap_lock(&objects->lock);
    const struct render_pass *pass = find_object(objects, OBJECT_RENDER_PASS, HANDLE_KEY(handle))->render_pass;
    gpulap_unlock(&objects->lock);
    return pass;
}

/* ---- Names ---- */

/* "Frame [0]" and "Frame [1]" take turns at one job, which the statistics should see as one path. */
static void drop_index(char *name) {
    size_t stem = strlen(name), digits = 0;
    for (; stem && strchr("0123456789 #_-:[]()", name[stem - 1]); stem--)
        digits += name[stem - 1] >= '0' && name[stem - 1] <= '9';
    if (stem && digits == 1)
        name[stem] = '\0';
}

static void rename_object(struct objects *objects, enum object_kind kind, uint64_t handle, const char *name) {
    gpulap_lock(&objects->lock);
    struct object *object = add_object(objects, kind, handle);
    if (object) {
        gpulap_free(&layer_host, object->name);
        object->name = name && *name ? gpulap_text_copy_name(&layer_host, name) : NULL;
        if (object->name && kind != OBJECT_RENDER_PASS && kind != OBJECT_PIPELINE)
            drop_index(object->name);
        atomic_store(&objects->has_names, true);
    }
    gpulap_unlock(&objects->lock);
}

static VKAPI_ATTR VkResult VKAPI_CALL set_name(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT *info) {
    static const VkObjectType types[OBJECT_KINDS] = {
        [OBJECT_RENDER_PASS] = VK_OBJECT_TYPE_RENDER_PASS, [OBJECT_FRAMEBUFFER] = VK_OBJECT_TYPE_FRAMEBUFFER,
        [OBJECT_IMAGE_VIEW] = VK_OBJECT_TYPE_IMAGE_VIEW,   [OBJECT_IMAGE] = VK_OBJECT_TYPE_IMAGE,
        [OBJECT_PIPELINE] = VK_OBJECT_TYPE_PIPELINE,       [OBJECT_COMMAND_BUFFER] = VK_OBJECT_TYPE_COMMAND_BUFFER,
    };
    struct device *device = find_state(handle);
    const VkObjectType type = info->objectType;
    for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++)
        if (type == types[kind] && info->objectHandle)
            rename_object(&device->objects, kind, info->objectHandle, info->pObjectName);
    if (type == VK_OBJECT_TYPE_DEVICE_MEMORY || type == VK_OBJECT_TYPE_BUFFER || type == VK_OBJECT_TYPE_IMAGE)
        gpulap_track_name(device->ledger, type, info->objectHandle, info->pObjectName);
    return device->next.SetDebugUtilsObjectNameEXT ? device->next.SetDebugUtilsObjectNameEXT(handle, info) : VK_SUCCESS;
}

/* ---- Render passes ---- */

static struct render_pass *new_render_pass(uint32_t subpass_count) {
    struct render_pass *pass = gpulap_allocate_zeroed(&layer_host, sizeof *pass + subpass_count * sizeof(uint32_t));
    if (pass)
        pass->shape = gpulap_hash_bytes(0, &subpass_count, sizeof subpass_count);
    return pass;
}

static void add_attachment(struct render_pass *pass, VkFormat format, VkAttachmentLoadOp load, VkImageLayout last) {
    const uint32_t traits[] = {format, load, last};
    pass->shape = gpulap_hash_bytes(pass->shape, traits, sizeof traits);
}

/* Without its view masks no timestamp in a pass would be safe, so the pass cannot go on without them. */
static VkResult keep_render_pass(struct device *device, struct render_pass *pass, VkRenderPass handle,
                                 const VkAllocationCallbacks *allocator) {
    gpulap_lock(&device->objects.lock);
    struct object *object = pass ? add_object(&device->objects, OBJECT_RENDER_PASS, HANDLE_KEY(handle)) : NULL;
    if (object) {
        object->render_pass = pass;
        pass->number = take_number(&device->objects, pass->shape);
        (void)snprintf(pass->name, sizeof pass->name, "render pass %" PRIu32, pass->number);
    }
    gpulap_unlock(&device->objects.lock);
    if (object)
        return VK_SUCCESS;
    gpulap_free(&layer_host, pass);
    device->next.DestroyRenderPass(device->handle, handle, allocator);
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

static VKAPI_ATTR VkResult VKAPI_CALL create_render_pass(VkDevice handle, const VkRenderPassCreateInfo *info,
                                                         const VkAllocationCallbacks *allocator, VkRenderPass *made) {
    struct device *device = find_state(handle);
    const VkResult result = device->next.CreateRenderPass(handle, info, allocator, made);
    if (result != VK_SUCCESS)
        return result;
    const VkRenderPassMultiviewCreateInfo *views =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
    struct render_pass *pass = new_render_pass(info->subpassCount);
    for (uint32_t i = 0; pass && views && i < views->subpassCount; i++)
        pass->view_masks[i] = views->pViewMasks[i];
    for (uint32_t i = 0; pass && i < info->attachmentCount; i++)
        add_attachment(pass, info->pAttachments[i].format, info->pAttachments[i].loadOp,
                       info->pAttachments[i].finalLayout);
    return keep_render_pass(device, pass, *made, allocator);
}

static VKAPI_ATTR VkResult VKAPI_CALL create_render_pass_2(VkDevice handle, const VkRenderPassCreateInfo2 *info,
                                                           const VkAllocationCallbacks *allocator, VkRenderPass *made) {
    struct device *device = find_state(handle);
    const VkResult result = device->next.CreateRenderPass2(handle, info, allocator, made);
    if (result != VK_SUCCESS)
        return result;
    struct render_pass *pass = new_render_pass(info->subpassCount);
    for (uint32_t i = 0; pass && i < info->subpassCount; i++)
        pass->view_masks[i] = info->pSubpasses[i].viewMask;
    for (uint32_t i = 0; pass && i < info->attachmentCount; i++)
        add_attachment(pass, info->pAttachments[i].format, info->pAttachments[i].loadOp,
                       info->pAttachments[i].finalLayout);
    return keep_render_pass(device, pass, *made, allocator);
}

/* ---- The rest ---- */

static VKAPI_ATTR VkResult VKAPI_CALL create_image_view(VkDevice handle, const VkImageViewCreateInfo *info,
                                                        const VkAllocationCallbacks *allocator, VkImageView *made) {
    struct device *device = find_state(handle);
    const VkResult result = device->next.CreateImageView(handle, info, allocator, made);
    if (result != VK_SUCCESS || !device->instance->has_debug_utils)
        return result;
    gpulap_lock(&device->objects.lock);
    struct object *view = add_object(&device->objects, OBJECT_IMAGE_VIEW, HANDLE_KEY(*made));
    if (view)
        view->image = HANDLE_KEY(info->image);
    gpulap_unlock(&device->objects.lock);
    return result;
}

#define DEFINE_DESTROY(function, type, kind)                                             \
    static VKAPI_ATTR void VKAPI_CALL function(VkDevice handle, Vk##type object,         \
                                               const VkAllocationCallbacks *allocator) { \
        struct device *device = find_state(handle);                                      \
        objects_forget(&device->objects, kind, HANDLE_KEY(object));                      \
        device->next.Destroy##type(handle, object, allocator);                           \
    }

DEFINE_DESTROY(destroy_render_pass, RenderPass, OBJECT_RENDER_PASS)
DEFINE_DESTROY(destroy_framebuffer, Framebuffer, OBJECT_FRAMEBUFFER)
DEFINE_DESTROY(destroy_image_view, ImageView, OBJECT_IMAGE_VIEW)
DEFINE_DESTROY(destroy_pipeline, Pipeline, OBJECT_PIPELINE)

const struct hook object_hooks[] = {
    HOOK(SetDebugUtilsObjectNameEXT, set_name),
    HOOK(CreateRenderPass, create_render_pass),
    HOOK(CreateRenderPass2, create_render_pass_2),
    HOOK(CreateImageView, create_image_view),
    HOOK(DestroyRenderPass, destroy_render_pass),
    HOOK(DestroyFramebuffer, destroy_framebuffer),
    HOOK(DestroyImageView, destroy_image_view),
    HOOK(DestroyPipeline, destroy_pipeline),
    {0},
};
