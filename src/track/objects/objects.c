/* Follows the names and the lives of render passes, framebuffers and image views. */
#include "track/objects/objects.h"

#include "base/text.h"
#include "track/dispatch/pnext.h"

struct tracked_object {
    char *name;
    uint64_t image; /* of a view */
    struct tracked_pass *render_pass;
};

/* ---- The numbers of render passes ----
 * Passes with other formats do not count, so that a program can add those, or create them on other threads, and keep
 * its names. A pass that is made again, after a resize or in each frame, gets the number of the one that it replaces.
 */

/* 0 if there is none. */
static uint32_t take_destroyed_number(struct object_table *objects, uint64_t shape) {
    struct map_entry *entry = gpulap_map_find(&objects->destroyed_passes, shape);
    struct tracked_pass *destroyed = entry ? entry->pointer : NULL;
    if (!destroyed)
        return 0;
    const uint32_t number = destroyed->number;
    entry->pointer = destroyed->next_destroyed;
    gpulap_free(objects->host, destroyed);
    return number;
}

static uint32_t take_pass_number(struct object_table *objects, const struct tracked_pass *pass) {
    const uint32_t number = take_destroyed_number(objects, pass->shape);
    struct map_entry *count = number ? NULL : gpulap_map_insert(objects->host, &objects->pass_counts, pass->formats);
    return count ? (uint32_t)++count->number : number;
}

/* False if memory ran out. */
static bool keep_destroyed_pass(struct object_table *objects, struct tracked_pass *pass) {
    struct map_entry *entry = gpulap_map_insert(objects->host, &objects->destroyed_passes, pass->shape);
    if (!entry)
        return false;
    struct tracked_pass *first = entry->pointer, **link = &first;
    while (*link && (*link)->number < pass->number)
        link = &(*link)->next_destroyed;
    pass->next_destroyed = *link;
    *link = pass;
    entry->pointer = first;
    return true;
}

/* ---- The table ---- */

static struct tracked_object *find_object(const struct object_table *objects, enum object_kind kind, uint64_t handle) {
    const struct map_entry *entry = handle ? gpulap_map_find(&objects->by_handle[kind], handle) : NULL;
    return entry ? entry->pointer : NULL;
}

/* The object's state, zeroed if it is new. Null if memory ran out. */
static struct tracked_object *add_object(struct object_table *objects, enum object_kind kind, uint64_t handle) {
    struct map_entry *entry = gpulap_map_insert(objects->host, &objects->by_handle[kind], handle);
    if (entry && !entry->pointer)
        entry->pointer = gpulap_allocate_zeroed(objects->host, sizeof(struct tracked_object));
    return entry ? entry->pointer : NULL;
}

static void free_object(struct host *host, struct tracked_object *object) {
    if (!object)
        return;
    gpulap_free(host, object->name);
    gpulap_free(host, object->render_pass);
    gpulap_free(host, object);
}

void gpulap_objects_open(struct object_table *objects) {
    gpulap_mutex_init(&objects->lock);
    for (size_t i = 0; i < GPULAP_COUNT_OF(objects->targets); i++)
        gpulap_handle_table_init(&objects->targets[i], objects->host, sizeof(struct tracked_target));
}

void gpulap_objects_free(struct object_table *objects) {
    for (struct map *map = objects->by_handle; map != objects->by_handle + OBJECT_KINDS; map++) {
        for (size_t i = 0; i < map->capacity; i++)
            free_object(objects->host, map->entries[i].pointer);
        gpulap_map_free(objects->host, map);
    }
    for (size_t i = 0; i < objects->destroyed_passes.capacity; i++)
        while (objects->destroyed_passes.entries[i].pointer)
            take_destroyed_number(objects, objects->destroyed_passes.entries[i].key);
    gpulap_map_free(objects->host, &objects->destroyed_passes);
    gpulap_map_free(objects->host, &objects->pass_counts);
    for (size_t i = 0; i < GPULAP_COUNT_OF(objects->targets); i++)
        gpulap_handle_table_free(&objects->targets[i]);
    gpulap_mutex_destroy(&objects->lock);
}

void gpulap_objects_forget(struct object_table *objects, enum object_kind kind, uint64_t handle) {
    gpulap_lock(&objects->lock);
    struct map_entry *entry = handle ? gpulap_map_find(&objects->by_handle[kind], handle) : NULL;
    if (entry) {
        struct tracked_object *object = entry->pointer;
        if (object && object->render_pass && keep_destroyed_pass(objects, object->render_pass))
            object->render_pass = NULL;
        free_object(objects->host, object);
        gpulap_map_remove(&objects->by_handle[kind], entry);
    }
    if (objects->names_passes && (kind == OBJECT_FRAMEBUFFER || kind == OBJECT_IMAGE_VIEW))
        gpulap_handle_table_forget(gpulap_objects_targets(objects, kind), handle);
    gpulap_unlock(&objects->lock);
}

bool gpulap_objects_get_name(struct object_table *objects, enum object_kind kind, uint64_t handle, tracked_name name) {
    if (!atomic_load_explicit(&objects->has_names, memory_order_relaxed))
        return false;
    gpulap_lock(&objects->lock);
    const struct tracked_object *object = find_object(objects, kind, handle);
    if (object && !object->name)
        object = find_object(objects, OBJECT_IMAGE, object->image);
    const bool found = object && object->name;
    if (found)
        memcpy(name, object->name, strlen(object->name) + 1);
    gpulap_unlock(&objects->lock);
    return found;
}

const struct tracked_pass *gpulap_objects_get_pass(struct object_table *objects, VkRenderPass handle) {
    gpulap_lock(&objects->lock);
    const struct tracked_object *object = find_object(objects, OBJECT_RENDER_PASS, GPULAP_HANDLE_KEY(handle));
    const struct tracked_pass *pass = object ? object->render_pass : NULL;
    gpulap_unlock(&objects->lock);
    return pass;
}

/* ---- Names ---- */

/* "Frame [0]" and "Frame [1]" are used in rotation for one job, which the statistics should see as one path. */
static void drop_index(char *name) {
    size_t stem = strlen(name), digits = 0;
    for (; stem && strchr("0123456789 #_-:[]()", name[stem - 1]); stem--)
        digits += name[stem - 1] >= '0' && name[stem - 1] <= '9';
    if (stem && digits == 1)
        name[stem] = '\0';
}

static void rename_object(struct object_table *objects, enum object_kind kind, uint64_t handle, const char *name) {
    gpulap_lock(&objects->lock);
    struct tracked_object *object = add_object(objects, kind, handle);
    if (object) {
        gpulap_free(objects->host, object->name);
        object->name = name && *name ? gpulap_text_copy_name(objects->host, name) : NULL;
        if (object->name && kind != OBJECT_RENDER_PASS && kind != OBJECT_PIPELINE)
            drop_index(object->name);
        atomic_store(&objects->has_names, true);
        if (kind == OBJECT_COMMAND_BUFFER)
            atomic_store(&objects->has_buffer_names, true);
    }
    gpulap_unlock(&objects->lock);
}

void gpulap_objects_set_name(struct object_table *objects, const VkDebugUtilsObjectNameInfoEXT *info) {
    static const VkObjectType types[OBJECT_KINDS] = {
        [OBJECT_RENDER_PASS] = VK_OBJECT_TYPE_RENDER_PASS, [OBJECT_FRAMEBUFFER] = VK_OBJECT_TYPE_FRAMEBUFFER,
        [OBJECT_IMAGE_VIEW] = VK_OBJECT_TYPE_IMAGE_VIEW,   [OBJECT_IMAGE] = VK_OBJECT_TYPE_IMAGE,
        [OBJECT_PIPELINE] = VK_OBJECT_TYPE_PIPELINE,       [OBJECT_COMMAND_BUFFER] = VK_OBJECT_TYPE_COMMAND_BUFFER,
    };
    for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++)
        if (info->objectType == types[kind] && info->objectHandle)
            rename_object(objects, kind, info->objectHandle, info->pObjectName);
}

/* ---- Render passes ---- */

static struct tracked_pass *new_render_pass(struct host *host, uint32_t subpass_count) {
    struct tracked_pass *pass = gpulap_allocate_zeroed(host, sizeof *pass + subpass_count * sizeof *pass->subpasses);
    if (pass)
        *pass = (struct tracked_pass){.shape = gpulap_hash_bytes(0, &subpass_count, sizeof subpass_count),
                                      .formats = gpulap_hash_bytes(0, "", 0),
                                      .subpass_count = subpass_count};
    return pass;
}

static void add_attachment(struct tracked_pass *pass, uint32_t index, VkFormat format, VkAttachmentLoadOp load,
                           VkImageLayout last) {
    const uint32_t traits[] = {format, load, last};
    pass->shape = gpulap_hash_bytes(pass->shape, traits, sizeof traits);
    pass->formats = gpulap_hash_bytes(pass->formats, &format, sizeof format);
    gpulap_pass_name_add_format(&pass->format_names, format, index);
}

/* For a VkSubpassDescription of either version. */
#define NOTE_USED_ATTACHMENTS(subpass, description)                                                        \
    do {                                                                                                   \
        for (uint32_t k = 0; k < (description).colorAttachmentCount; k++)                                  \
            (subpass).has_colour |= (description).pColorAttachments[k].attachment != VK_ATTACHMENT_UNUSED; \
        (subpass).has_depth = (description).pDepthStencilAttachment &&                                     \
                              (description).pDepthStencilAttachment->attachment != VK_ATTACHMENT_UNUSED;   \
    } while (0)

/* `pass` is null if memory ran out. All subpasses have a view mask, or none has. */
static void keep_render_pass(struct object_table *objects, struct tracked_pass *pass, VkRenderPass handle,
                             bool is_multiview) {
    atomic_fetch_add(&objects->passes_created, 1);
    if (is_multiview)
        atomic_store(&objects->has_multiview, true);
    gpulap_objects_forget(objects, OBJECT_RENDER_PASS,
                          GPULAP_HANDLE_KEY(handle)); /* one may have been destroyed unseen */
    gpulap_lock(&objects->lock);
    struct tracked_object *object = pass ? add_object(objects, OBJECT_RENDER_PASS, GPULAP_HANDLE_KEY(handle)) : NULL;
    if (object) {
        object->render_pass = pass;
        pass->number = take_pass_number(objects, pass);
    }
    gpulap_unlock(&objects->lock);
    if (!object)
        gpulap_free(objects->host, pass);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_create_render_pass(VkDevice handle, const VkRenderPassCreateInfo *info,
                                                              const VkAllocationCallbacks *allocator,
                                                              VkRenderPass *made) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    const VkResult result = device->next.CreateRenderPass(handle, info, allocator, made);
    if (result != VK_SUCCESS)
        return result;
    const VkRenderPassMultiviewCreateInfo *views =
        gpulap_pnext_find(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
    struct tracked_pass *pass = new_render_pass(device->host, info->subpassCount);
    for (uint32_t i = 0; pass && views && i < views->subpassCount; i++)
        pass->subpasses[i].view_mask = views->pViewMasks[i];
    for (uint32_t i = 0; pass && i < info->subpassCount; i++)
        NOTE_USED_ATTACHMENTS(pass->subpasses[i], info->pSubpasses[i]);
    for (uint32_t i = 0; pass && i < info->attachmentCount; i++)
        add_attachment(pass, i, info->pAttachments[i].format, info->pAttachments[i].loadOp,
                       info->pAttachments[i].finalLayout);
    keep_render_pass(device->objects, pass, *made, views && views->subpassCount && views->pViewMasks[0]);
    return VK_SUCCESS;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_create_render_pass_2(VkDevice handle, const VkRenderPassCreateInfo2 *info,
                                                                const VkAllocationCallbacks *allocator,
                                                                VkRenderPass *made) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    const VkResult result = device->next.CreateRenderPass2(handle, info, allocator, made);
    if (result != VK_SUCCESS)
        return result;
    struct tracked_pass *pass = new_render_pass(device->host, info->subpassCount);
    for (uint32_t i = 0; pass && i < info->subpassCount; i++) {
        pass->subpasses[i].view_mask = info->pSubpasses[i].viewMask;
        NOTE_USED_ATTACHMENTS(pass->subpasses[i], info->pSubpasses[i]);
    }
    for (uint32_t i = 0; pass && i < info->attachmentCount; i++)
        add_attachment(pass, i, info->pAttachments[i].format, info->pAttachments[i].loadOp,
                       info->pAttachments[i].finalLayout);
    keep_render_pass(device->objects, pass, *made, info->pSubpasses[0].viewMask != 0);
    return VK_SUCCESS;
}

/* ---- Framebuffers and image views, and the end of objects ---- */

static void keep_target(struct object_table *objects, enum object_kind kind, uint64_t handle, VkExtent2D size,
                        VkFormat format) {
    if (!objects->names_passes)
        return;
    gpulap_lock(&objects->lock);
    struct tracked_target *target = gpulap_handle_table_put(gpulap_objects_targets(objects, kind), handle);
    if (target) {
        target->size = size;
        target->format = format;
    }
    gpulap_unlock(&objects->lock);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_create_framebuffer(VkDevice handle, const VkFramebufferCreateInfo *info,
                                                              const VkAllocationCallbacks *allocator,
                                                              VkFramebuffer *made) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    const VkResult result = device->next.CreateFramebuffer(handle, info, allocator, made);
    if (result == VK_SUCCESS)
        keep_target(device->objects, OBJECT_FRAMEBUFFER, GPULAP_HANDLE_KEY(*made),
                    (VkExtent2D){info->width, info->height}, VK_FORMAT_UNDEFINED);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_create_image_view(VkDevice handle, const VkImageViewCreateInfo *info,
                                                             const VkAllocationCallbacks *allocator,
                                                             VkImageView *made) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    const VkResult result = device->next.CreateImageView(handle, info, allocator, made);
    if (result == VK_SUCCESS)
        keep_target(device->objects, OBJECT_IMAGE_VIEW, GPULAP_HANDLE_KEY(*made), (VkExtent2D){0, 0}, info->format);
    if (result != VK_SUCCESS || !device->objects->may_have_names)
        return result;
    gpulap_lock(&device->objects->lock);
    struct tracked_object *view = add_object(device->objects, OBJECT_IMAGE_VIEW, GPULAP_HANDLE_KEY(*made));
    if (view)
        view->image = GPULAP_HANDLE_KEY(info->image);
    gpulap_unlock(&device->objects->lock);
    return result;
}

#define DEFINE_DESTROY(function, type, kind)                                             \
    static VKAPI_ATTR void VKAPI_CALL function(VkDevice handle, Vk##type object,         \
                                               const VkAllocationCallbacks *allocator) { \
        struct tracked_device *device = gpulap_dispatch_find(handle);                    \
        gpulap_objects_forget(device->objects, kind, GPULAP_HANDLE_KEY(object));         \
        device->next.Destroy##type(handle, object, allocator);                           \
    }

DEFINE_DESTROY(hook_destroy_render_pass, RenderPass, OBJECT_RENDER_PASS)
DEFINE_DESTROY(hook_destroy_framebuffer, Framebuffer, OBJECT_FRAMEBUFFER)
DEFINE_DESTROY(hook_destroy_image_view, ImageView, OBJECT_IMAGE_VIEW)

const struct hook gpulap_object_hooks[] = {
    GPULAP_HOOK(CreateRenderPass, hook_create_render_pass),   GPULAP_HOOK(CreateRenderPass2, hook_create_render_pass_2),
    GPULAP_HOOK(CreateFramebuffer, hook_create_framebuffer),  GPULAP_HOOK(CreateImageView, hook_create_image_view),
    GPULAP_HOOK(DestroyRenderPass, hook_destroy_render_pass), GPULAP_HOOK(DestroyFramebuffer, hook_destroy_framebuffer),
    GPULAP_HOOK(DestroyImageView, hook_destroy_image_view),   {0},
};
