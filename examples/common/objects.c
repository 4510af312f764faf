/* Creates the common Vulkan objects, and destroys them newest first. */
#include "objects.h"

#include <stdlib.h>

struct gpu_object {
    struct gpu_object *older;
    VkObjectType type;
    uint64_t handle;
};

void gpu_own(struct gpu *gpu, VkObjectType type, uint64_t handle) {
    struct gpu_object *object = gpu_allocate(1, sizeof *object);
    *object = (struct gpu_object){gpu->objects, type, handle};
    gpu->objects = object;
}

void gpu_name(const struct gpu *gpu, VkObjectType type, uint64_t handle, const char *name) {
    gpulap_track_name(gpu->ledger, type, handle, name);
    const VkDebugUtilsObjectNameInfoEXT info = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                                .objectType = type,
                                                .objectHandle = handle,
                                                .pObjectName = name};
    if (gpu->features & GPULAP_FEATURE_DEBUG_UTILS)
        VK_CHECK(GPU_FUNCTION(gpu, vkSetDebugUtilsObjectNameEXT)(gpu->device, &info));
}

static void destroy_object(VkDevice device, const struct gpu_object *object) {
#define DESTROY(TYPE, Type)                                      \
    case VK_OBJECT_TYPE_##TYPE:                                  \
        vkDestroy##Type(device, (Vk##Type)object->handle, NULL); \
        break

    switch (object->type) {
        DESTROY(BUFFER, Buffer);
        DESTROY(COMMAND_POOL, CommandPool);
        DESTROY(DESCRIPTOR_POOL, DescriptorPool);
        DESTROY(DESCRIPTOR_SET_LAYOUT, DescriptorSetLayout);
        DESTROY(EVENT, Event);
        DESTROY(FENCE, Fence);
        DESTROY(FRAMEBUFFER, Framebuffer);
        DESTROY(IMAGE, Image);
        DESTROY(IMAGE_VIEW, ImageView);
        DESTROY(PIPELINE, Pipeline);
        DESTROY(PIPELINE_LAYOUT, PipelineLayout);
        DESTROY(QUERY_POOL, QueryPool);
        DESTROY(RENDER_PASS, RenderPass);
        DESTROY(SAMPLER, Sampler);
        DESTROY(SEMAPHORE, Semaphore);
        DESTROY(SHADER_MODULE, ShaderModule);
    case VK_OBJECT_TYPE_DEVICE_MEMORY:
        vkFreeMemory(device, (VkDeviceMemory)object->handle, NULL);
        break;
    default:
        gpu_check(VK_ERROR_FEATURE_NOT_PRESENT, "gpu_own of an unlisted type");
    }
}

void gpu_destroy_objects(struct gpu *gpu, const struct gpu_object *mark) {
    VK_CHECK(vkDeviceWaitIdle(gpu->device));
    while (gpu->objects != mark) {
        struct gpu_object *object = gpu->objects;
        gpu->objects = object->older;
        if (object->type == VK_OBJECT_TYPE_DEVICE_MEMORY)
            gpulap_track_free(gpu->ledger, (VkDeviceMemory)object->handle);
        else if (object->type == VK_OBJECT_TYPE_BUFFER || object->type == VK_OBJECT_TYPE_IMAGE)
            gpulap_track_unbind(gpu->ledger, object->type, object->handle);
        destroy_object(gpu->device, object);
        free(object);
    }
}

static struct gpu_memory allocate_memory(struct gpu *gpu, VkMemoryRequirements needs, VkMemoryPropertyFlags flags) {
    VkPhysicalDeviceMemoryProperties properties;
    vkGetPhysicalDeviceMemoryProperties(gpu->physical_device, &properties);
    /* Vulkan promises a device-local type for each buffer and image, and a coherent one for each buffer. */
    struct gpu_memory memory = {.size_bytes = needs.size};
    while (!(needs.memoryTypeBits >> memory.type & 1) ||
           (properties.memoryTypes[memory.type].propertyFlags & flags) != flags)
        memory.type++;

    const VkMemoryAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size, .memoryTypeIndex = memory.type};
    VK_CHECK(vkAllocateMemory(gpu->device, &info, NULL, &memory.handle));
    gpu_own(gpu, VK_OBJECT_TYPE_DEVICE_MEMORY, (uint64_t)memory.handle);
    gpulap_track_allocation(gpu->ledger, memory.handle, memory.size_bytes, memory.type);
    return memory;
}

struct gpu_buffer gpu_create_buffer(struct gpu *gpu, VkDeviceSize size_bytes, VkBufferUsageFlags usage,
                                    bool host_visible) {
    struct gpu_buffer buffer = {0};
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size_bytes, .usage = usage};
    VK_CHECK(vkCreateBuffer(gpu->device, &info, NULL, &buffer.handle));

    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu->device, buffer.handle, &needs);
    const VkMemoryPropertyFlags coherent = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    buffer.memory = allocate_memory(gpu, needs, host_visible ? coherent : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    gpu_own(gpu, VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer.handle);
    VK_CHECK(vkBindBufferMemory(gpu->device, buffer.handle, buffer.memory.handle, 0));
    gpulap_track_bind(gpu->ledger, VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer.handle, buffer.memory.handle, 0, needs.size);
    if (host_visible)
        VK_CHECK(vkMapMemory(gpu->device, buffer.memory.handle, 0, VK_WHOLE_SIZE, 0, &buffer.mapped));
    return buffer;
}

struct gpu_image gpu_create_image(struct gpu *gpu, VkFormat format, VkExtent2D size, uint32_t layers,
                                  VkImageUsageFlags usage) {
    struct gpu_image image = {0};
    const VkImageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = format,
        .extent = {size.width, size.height, 1},
        .mipLevels = 1,
        .arrayLayers = layers,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = usage,
    };
    VK_CHECK(vkCreateImage(gpu->device, &info, NULL, &image.handle));

    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(gpu->device, image.handle, &needs);
    image.memory = allocate_memory(gpu, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    gpu_own(gpu, VK_OBJECT_TYPE_IMAGE, (uint64_t)image.handle);
    VK_CHECK(vkBindImageMemory(gpu->device, image.handle, image.memory.handle, 0));
    gpulap_track_bind(gpu->ledger, VK_OBJECT_TYPE_IMAGE, (uint64_t)image.handle, image.memory.handle, 0, needs.size);

    const bool depth = usage & VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
    const VkImageViewCreateInfo view = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = image.handle,
        .viewType = layers > 1 ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D,
        .format = format,
        .subresourceRange = {depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, layers},
    };
    VK_CHECK(vkCreateImageView(gpu->device, &view, NULL, &image.view));
    gpu_own(gpu, VK_OBJECT_TYPE_IMAGE_VIEW, (uint64_t)image.view);
    return image;
}

VkFence gpu_create_fence(struct gpu *gpu, bool signalled) {
    const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO,
                                    .flags = signalled ? VK_FENCE_CREATE_SIGNALED_BIT : 0};
    VkFence fence;
    VK_CHECK(vkCreateFence(gpu->device, &info, NULL, &fence));
    gpu_own(gpu, VK_OBJECT_TYPE_FENCE, (uint64_t)fence);
    return fence;
}

VkCommandBuffer gpu_create_commands(struct gpu *gpu, const struct gpu_queue *queue, VkCommandBufferLevel level) {
    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                          .queueFamilyIndex = queue->family};
    VkCommandBufferAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .level = level, .commandBufferCount = 1};
    VK_CHECK(vkCreateCommandPool(gpu->device, &pool, NULL, &info.commandPool));
    gpu_own(gpu, VK_OBJECT_TYPE_COMMAND_POOL, (uint64_t)info.commandPool);
    VkCommandBuffer commands;
    VK_CHECK(vkAllocateCommandBuffers(gpu->device, &info, &commands));
    return commands;
}

void gpu_begin_commands(VkCommandBuffer commands, VkCommandBufferUsageFlags usage) {
    const VkCommandBufferInheritanceInfo nothing = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    const VkCommandBufferBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, .flags = usage, .pInheritanceInfo = &nothing};
    VK_CHECK(vkBeginCommandBuffer(commands, &info));
}

void gpu_barrier(VkCommandBuffer commands) {
    const VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                     .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1,
                         &barrier, 0, NULL, 0, NULL);
}

void gpu_submit(const struct gpu_queue *queue, uint32_t count, const VkCommandBuffer *commands, VkFence fence) {
    const VkSubmitInfo info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = count, .pCommandBuffers = commands};
    VK_CHECK(vkQueueSubmit(queue->handle, 1, &info, fence));
}

void gpu_wait(const struct gpu *gpu, VkFence fence) {
    VK_CHECK(vkWaitForFences(gpu->device, 1, &fence, VK_TRUE, UINT64_MAX));
    VK_CHECK(vkResetFences(gpu->device, 1, &fence));
}
