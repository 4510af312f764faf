/* A program with mistakes that real ones make, and that a layer on top of validation could hide from it. */
#include "rig.h"

#include <unistd.h>

/* As mpv does. The loader gives out the function wherever a layer has it. */
static void name_without_the_extension(VkFence fence) {
    const PFN_vkSetDebugUtilsObjectNameEXT name =
        (PFN_vkSetDebugUtilsObjectNameEXT)vkGetDeviceProcAddr(gpu.device, "vkSetDebugUtilsObjectNameEXT");
    const VkDebugUtilsObjectNameInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL,
                                                VK_OBJECT_TYPE_FENCE, (uint64_t)fence, "fence"};
    if (name)
        (void)name(gpu.device, &info);
}

static void submit_work(VkFence fence) {
    VkCommandBuffer commands = begin_primary(0);
    work(commands);
    gpu_submit(&gpu.graphics, 1, &(VkCommandBuffer){end(commands)}, fence);
}

/* The work has finished, but validation learns that only if someone asks the driver. */
static void reset_without_waiting(VkFence fence) {
    submit_work(fence);
    usleep(300000);
    submit_work(VK_NULL_HANDLE);
    (void)vkResetFences(gpu.device, 1, &fence);
}

int make_mistakes(void) {
    if (!gpu_open(&gpu, &(struct gpu_options){.vulkan_1_0 = true}))
        return 1;
    workload = workload_create(&gpu);
    VkFence fence = gpu_create_fence(&gpu, false);
    name_without_the_extension(fence);
    reset_without_waiting(fence);
    gpu_close(&gpu);
    return 0;
}
