/* The soak test's device on a Vulkan driver. */
#include "common/workload.h"
#include "soak/device.h"

#include <stdlib.h>

static struct gpu gpu;
static struct gpu_pipeline workload;
static VkFence fences[FRAMES_IN_FLIGHT];

gpulap_desc device_open(void) {
    if (!gpu_open(&gpu, NULL))
        exit(EXIT_FAILURE);
    workload = workload_create(&gpu);
    for (uint32_t slot = 0; slot < FRAMES_IN_FLIGHT; slot++)
        fences[slot] = gpu_create_fence(&gpu, false);
    return gpu_profiler_desc(&gpu);
}

bool device_close(void) {
    gpu_close(&gpu);
    return gpu.messages == 0;
}

VkCommandBuffer device_allocate(VkCommandBufferLevel level) {
    return gpu_create_commands(&gpu, &gpu.graphics, level);
}

void device_begin(VkCommandBuffer commands, VkCommandBufferUsageFlags usage) {
    gpu_begin_commands(commands, usage);
}

void device_work(VkCommandBuffer commands) {
    workload_run(commands, &workload, 1, 10);
}

void device_execute(VkCommandBuffer commands, uint32_t count, const VkCommandBuffer *secondaries) {
    vkCmdExecuteCommands(commands, count, secondaries);
}

void device_end(VkCommandBuffer commands) {
    VK_CHECK(vkEndCommandBuffer(commands));
}

void device_submit(uint32_t slot, uint32_t count, const VkCommandBuffer *commands) {
    gpu_submit(&gpu.graphics, count, commands, fences[slot]);
}

void device_wait(uint32_t slot) {
    gpu_wait(&gpu, fences[slot]);
}
