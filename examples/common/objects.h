/* Buffers, images, command buffers and fences. The device owns each one, so gpu_close is all the cleaning up.
 * Create them from one thread at a time. */
#ifndef EXAMPLES_OBJECTS_H
#define EXAMPLES_OBJECTS_H

#include "gpu.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Hands the device an object that you made, of a type that objects.c lists. */
void gpu_own(struct gpu *gpu, VkObjectType type, uint64_t handle);

/* Names an object, for the ledger and for debuggers. */
void gpu_name(const struct gpu *gpu, VkObjectType type, uint64_t handle, const char *name);

/* Waits for the device, and destroys what it has come to own since gpu.objects was `mark`. */
void gpu_destroy_objects(struct gpu *gpu, const struct gpu_object *mark);

/* Each buffer and image has an allocation of its own. */
struct gpu_memory {
    VkDeviceMemory handle;
    VkDeviceSize size_bytes;
    uint32_t type;
};

struct gpu_buffer {
    VkBuffer handle;
    struct gpu_memory memory;
    void *mapped; /* coherent; null unless host-visible */
};

struct gpu_image {
    VkImage handle;
    VkImageView view; /* of all its layers */
    struct gpu_memory memory;
};

struct gpu_buffer gpu_create_buffer(struct gpu *gpu, VkDeviceSize size_bytes, VkBufferUsageFlags usage,
                                    bool host_visible);

/* It is a depth image if `usage` says so, else a colour image. */
struct gpu_image gpu_create_image(struct gpu *gpu, VkFormat format, VkExtent2D size, uint32_t layers,
                                  VkImageUsageFlags usage);

VkFence gpu_create_fence(struct gpu *gpu, bool signalled);

/* It has a pool of its own, so any thread may record it, and it is reset by beginning it. */
VkCommandBuffer gpu_create_commands(struct gpu *gpu, const struct gpu_queue *queue, VkCommandBufferLevel level);

/* Begins a primary, or a secondary that runs outside a render pass. */
void gpu_begin_commands(VkCommandBuffer commands, VkCommandBufferUsageFlags usage);

/* Makes what follows on the queue wait for all that came before and see what it wrote. */
void gpu_barrier(VkCommandBuffer commands);

/* `fence` may be null. */
void gpu_submit(const struct gpu_queue *queue, uint32_t count, const VkCommandBuffer *commands, VkFence fence);

/* Waits for a fence, and resets it. */
void gpu_wait(const struct gpu *gpu, VkFence fence);

#ifdef __cplusplus
}
#endif

#endif
