/* Command buffers and profilers for any of the benchmark's devices. */
#include "device.h"

#include <stdlib.h>

gpulap_desc bench_desc(const struct bench_device *device) {
    return (gpulap_desc){
        .get_instance_proc_addr = device->get_instance_proc_addr,
        .instance = device->instance,
        .physical_device = device->physical_device,
        .device = device->device,
        .queue_family = device->queue_family,
        .features = device->features,
        .labels_off = true,
    };
}

PFN_vkVoidFunction bench_function(const struct bench_device *device, const char *name) {
    const PFN_vkGetDeviceProcAddr find =
        (PFN_vkGetDeviceProcAddr)device->get_instance_proc_addr(device->instance, "vkGetDeviceProcAddr");
    PFN_vkVoidFunction function = find(device->device, name);
    if (!function)
        function = device->get_instance_proc_addr(device->instance, name);
    BENCH_REQUIRE(function);
    return function;
}

struct bench_commands bench_commands_create(const struct bench_device *device, uint32_t count) {
    struct bench_commands commands = {device, VK_NULL_HANDLE, bench_allocate(count, sizeof(VkCommandBuffer)), count};
    const VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
        .queueFamilyIndex = device->queue_family,
    };
    BENCH_REQUIRE(!BENCH_FUNCTION(device, vkCreateCommandPool)(device->device, &pool, NULL, &commands.pool));
    const VkCommandBufferAllocateInfo buffers = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = commands.pool,
        .commandBufferCount = count,
    };
    BENCH_REQUIRE(!BENCH_FUNCTION(device, vkAllocateCommandBuffers)(device->device, &buffers, commands.buffers));
    return commands;
}

void bench_commands_destroy(struct bench_commands *commands) {
    const struct bench_device *device = commands->device;
    BENCH_FUNCTION(device, vkFreeCommandBuffers)(device->device, commands->pool, commands->count, commands->buffers);
    BENCH_FUNCTION(device, vkDestroyCommandPool)(device->device, commands->pool, NULL);
    free(commands->buffers);
}

void bench_commands_begin(const struct bench_commands *commands) {
    const struct bench_device *device = commands->device;
    const PFN_vkBeginCommandBuffer begin = BENCH_FUNCTION(device, vkBeginCommandBuffer);
    const VkCommandBufferBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
    };
    BENCH_REQUIRE(!BENCH_FUNCTION(device, vkResetCommandPool)(device->device, commands->pool, 0));
    for (uint32_t i = 0; i < commands->count; i++)
        BENCH_REQUIRE(!begin(commands->buffers[i], &info));
}

void bench_commands_run(const struct bench_commands *commands) {
    const struct bench_device *device = commands->device;
    const PFN_vkEndCommandBuffer end = BENCH_FUNCTION(device, vkEndCommandBuffer);
    const VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = commands->count,
        .pCommandBuffers = commands->buffers,
    };
    for (uint32_t i = 0; i < commands->count; i++)
        BENCH_REQUIRE(!end(commands->buffers[i]));
    BENCH_REQUIRE(!BENCH_FUNCTION(device, vkQueueSubmit)(device->queue, 1, &submit, VK_NULL_HANDLE));
    BENCH_REQUIRE(!BENCH_FUNCTION(device, vkQueueWaitIdle)(device->queue));
}
