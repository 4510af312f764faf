/* Feeds the ledger from allocations and bindings, and times the calls that get and give back memory. */
#include "track/dispatch/pnext.h"
#include "track/objects/addresses.h"
#include "track/objects/objects.h"
#include "track/objects/swapchains.h"

static bool is_import(const VkMemoryAllocateInfo *info) {
    const VkImportMemoryFdInfoKHR *file = gpulap_pnext_find(info->pNext, VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR);
    const VkImportMemoryHostPointerInfoEXT *pointer =
        gpulap_pnext_find(info->pNext, VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT);
    /* The headers declare these two only on their platforms. */
    const bool is_platform_import =
        gpulap_pnext_find(info->pNext, VK_STRUCTURE_TYPE_IMPORT_MEMORY_WIN32_HANDLE_INFO_KHR) ||
        gpulap_pnext_find(info->pNext, VK_STRUCTURE_TYPE_IMPORT_ANDROID_HARDWARE_BUFFER_INFO_ANDROID);
    return (file && file->handleType) || (pointer && pointer->handleType) || is_platform_import;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_allocate_memory(VkDevice handle, const VkMemoryAllocateInfo *info,
                                                           const VkAllocationCallbacks *allocator,
                                                           VkDeviceMemory *memory) {
    static const gpulap_site site = GPULAP_CALL_SITE(AllocateMemory, ALLOCATION);
    struct tracked_device *device = gpulap_dispatch_find(handle);
    atomic_store(&device->activity.is_used, true);
    gpulap_profiler *profiler = gpulap_begin_call(device, &site);
    const VkResult result = device->next.AllocateMemory(handle, info, allocator, memory);
    gpulap_cpu_end(profiler);
    if (result != VK_SUCCESS)
        gpulap_track_failure(device->ledger, info->allocationSize, info->memoryTypeIndex);
    else if (is_import(info))
        gpulap_track_import(device->ledger, *memory, info->allocationSize, info->memoryTypeIndex);
    else
        gpulap_track_allocation(device->ledger, *memory, info->allocationSize, info->memoryTypeIndex);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL hook_free_memory(VkDevice handle, VkDeviceMemory memory,
                                                   const VkAllocationCallbacks *allocator) {
    static const gpulap_site site = GPULAP_CALL_SITE(FreeMemory, ALLOCATION);
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    if (memory)
        gpulap_track_free(device->ledger, memory);
    gpulap_profiler *profiler = gpulap_begin_call(device, &site);
    gpulap_free_addresses_of(device, GPULAP_HANDLE_KEY(memory));
    device->next.FreeMemory(handle, memory, allocator);
    gpulap_cpu_end(profiler);
}

/* ---- Buffers ---- */

static void track_buffer_binding(const struct tracked_device *device, VkBuffer buffer, VkDeviceMemory memory,
                                 VkDeviceSize offset) {
    if (!device->ledger)
        return;
    VkMemoryRequirements needs;
    device->next.GetBufferMemoryRequirements(device->next.handle, buffer, &needs);
    gpulap_track_bind(device->ledger, VK_OBJECT_TYPE_BUFFER, GPULAP_HANDLE_KEY(buffer), memory, offset, needs.size);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_bind_buffer(VkDevice handle, VkBuffer buffer, VkDeviceMemory memory,
                                                       VkDeviceSize offset) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    const VkResult result = device->next.BindBufferMemory(handle, buffer, memory, offset);
    if (result == VK_SUCCESS)
        track_buffer_binding(device, buffer, memory, offset);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_bind_buffers(VkDevice handle, uint32_t count,
                                                        const VkBindBufferMemoryInfo *infos) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    const VkResult result = device->next.BindBufferMemory2(handle, count, infos);
    for (uint32_t i = 0; i < count && result == VK_SUCCESS; i++)
        track_buffer_binding(device, infos[i].buffer, infos[i].memory, infos[i].memoryOffset);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL hook_destroy_buffer(VkDevice handle, VkBuffer buffer,
                                                      const VkAllocationCallbacks *allocator) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    if (buffer)
        gpulap_track_unbind(device->ledger, VK_OBJECT_TYPE_BUFFER, GPULAP_HANDLE_KEY(buffer));
    gpulap_free_addresses_of(device, GPULAP_HANDLE_KEY(buffer));
    device->next.DestroyBuffer(handle, buffer, allocator);
}

/* ---- Images ---- */

static void track_image_binding(const struct tracked_device *device, const VkBindImageMemoryInfo *info) {
    if (!device->ledger)
        return;
    const VkBindImagePlaneMemoryInfo *plane =
        gpulap_pnext_find(info->pNext, VK_STRUCTURE_TYPE_BIND_IMAGE_PLANE_MEMORY_INFO);
    VkMemoryRequirements2 needs = {.sType = VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
    if (plane) {
        const VkImagePlaneMemoryRequirementsInfo of_plane = {
            .sType = VK_STRUCTURE_TYPE_IMAGE_PLANE_MEMORY_REQUIREMENTS_INFO, .planeAspect = plane->planeAspect};
        const VkImageMemoryRequirementsInfo2 of_image = {
            .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_REQUIREMENTS_INFO_2, .pNext = &of_plane, .image = info->image};
        device->next.GetImageMemoryRequirements2(device->next.handle, &of_image, &needs);
    } else {
        device->next.GetImageMemoryRequirements(device->next.handle, info->image, &needs.memoryRequirements);
    }
    gpulap_track_bind(device->ledger, VK_OBJECT_TYPE_IMAGE, GPULAP_HANDLE_KEY(info->image), info->memory,
                      info->memoryOffset, needs.memoryRequirements.size);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_bind_image(VkDevice handle, VkImage image, VkDeviceMemory memory,
                                                      VkDeviceSize offset) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    const VkResult result = device->next.BindImageMemory(handle, image, memory, offset);
    if (result == VK_SUCCESS)
        track_image_binding(device, &(VkBindImageMemoryInfo){.image = image, .memory = memory, .memoryOffset = offset});
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_bind_images(VkDevice handle, uint32_t count,
                                                       const VkBindImageMemoryInfo *infos) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    const VkResult result = device->next.BindImageMemory2(handle, count, infos);
    for (uint32_t i = 0; i < count && result == VK_SUCCESS; i++)
        if (infos[i].memory) /* or else it is a swapchain's */
            track_image_binding(device, &infos[i]);
    return result;
}

static void forget_image(struct tracked_device *device, VkImage image) {
    gpulap_track_unbind(device->ledger, VK_OBJECT_TYPE_IMAGE, GPULAP_HANDLE_KEY(image));
    gpulap_free_addresses_of(device, GPULAP_HANDLE_KEY(image));
    gpulap_objects_forget(device->objects, OBJECT_IMAGE, GPULAP_HANDLE_KEY(image));
}

static VKAPI_ATTR void VKAPI_CALL hook_destroy_image(VkDevice handle, VkImage image,
                                                     const VkAllocationCallbacks *allocator) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    if (image)
        forget_image(device, image);
    device->next.DestroyImage(handle, image, allocator);
}

/* Its images may have been named, and go with it. */
static VKAPI_ATTR void VKAPI_CALL hook_destroy_swapchain(VkDevice handle, VkSwapchainKHR swapchain,
                                                         const VkAllocationCallbacks *allocator) {
    static const gpulap_site site = GPULAP_CALL_SITE(DestroySwapchainKHR, ALLOCATION);
    struct tracked_device *device = gpulap_dispatch_find(handle);
    VkImage images[16];
    uint32_t count = 0;
    if (swapchain && device->next.GetSwapchainImagesKHR(handle, swapchain, &count, NULL) == VK_SUCCESS) {
        count = GPULAP_MIN(count, (uint32_t)GPULAP_COUNT_OF(images));
        if (device->next.GetSwapchainImagesKHR(handle, swapchain, &count, images) >= VK_SUCCESS)
            for (uint32_t i = 0; i < count; i++)
                forget_image(device, images[i]);
    }
    gpulap_forget_swapchain(device->swapchains, GPULAP_HANDLE_KEY(swapchain));
    gpulap_profiler *profiler = gpulap_begin_call(device, &site);
    device->next.DestroySwapchainKHR(handle, swapchain, allocator);
    gpulap_cpu_end(profiler);
}

const struct hook gpulap_memory_hooks[] = {
    GPULAP_HOOK(AllocateMemory, hook_allocate_memory),        GPULAP_HOOK(FreeMemory, hook_free_memory),
    GPULAP_HOOK(BindBufferMemory, hook_bind_buffer),          GPULAP_HOOK(BindBufferMemory2, hook_bind_buffers),
    GPULAP_HOOK(DestroyBuffer, hook_destroy_buffer),          GPULAP_HOOK(BindImageMemory, hook_bind_image),
    GPULAP_HOOK(BindImageMemory2, hook_bind_images),          GPULAP_HOOK(DestroyImage, hook_destroy_image),
    GPULAP_HOOK(DestroySwapchainKHR, hook_destroy_swapchain), {0},
};
