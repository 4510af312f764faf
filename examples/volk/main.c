/* A whole Vulkan 1.0 program that loads its functions with volk. One line hands volk's loader to gpulap. */
#define VOLK_IMPLEMENTATION
#include <volk.h>

#include <gpulap/auto.h>
#include <gpulap/memory.h>
#include <gpulap/sinks.h>

#include <stdlib.h>

#define BUFFER_BYTES (8 << 20)
#define CHECK(call) ((call) >= VK_SUCCESS ? (void)0 : ((void)fputs(#call " failed\n", stderr), exit(1)))

static VkDevice create_device(VkInstance instance) {
    VkPhysicalDevice gpu;
    uint32_t count = 1;
    CHECK(vkEnumeratePhysicalDevices(instance, &count, &gpu));
    const VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
    VkDevice device;
    CHECK(vkCreateDevice(gpu, &info, NULL, &device));
    return device;
}

static VkBuffer create_buffer(VkDevice device, VkDeviceMemory *memory) {
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = BUFFER_BYTES, .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer;
    CHECK(vkCreateBuffer(device, &info, NULL, &buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    VkMemoryAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size};
    while (!(needs.memoryTypeBits >> allocation.memoryTypeIndex & 1))
        allocation.memoryTypeIndex++;
    CHECK(vkAllocateMemory(device, &allocation, NULL, memory));
    CHECK(vkBindBufferMemory(device, buffer, *memory, 0));
    return buffer;
}

static void run_frame(VkDevice device, VkCommandPool pool, VkBuffer buffer) {
    const VkCommandBufferAllocateInfo allocation = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1};
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkCommandBuffer commands;
    CHECK(vkAllocateCommandBuffers(device, &allocation, &commands));
    CHECK(vkBeginCommandBuffer(commands, &begin));

    GPULAP_CMD_BEGIN(commands, "clear");
    GPULAP_CMD_BEGIN(commands, "header");
    vkCmdFillBuffer(commands, buffer, 0, 4096, 1);
    GPULAP_CMD_NEXT(commands, "body");
    vkCmdFillBuffer(commands, buffer, 4096, VK_WHOLE_SIZE, 0);
    GPULAP_CMD_END(commands);
    GPULAP_CMD_END(commands);

    CHECK(vkEndCommandBuffer(commands));
    const VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE)); /* with no present and no mark, each submit is a frame */
    CHECK(vkQueueWaitIdle(queue));
}

int main(void) {
    CHECK(volkInitialize());
    volkInitializeCustom(gpulap_intercept(vkGetInstanceProcAddr));

    VkInstance instance;
    CHECK(vkCreateInstance(&(VkInstanceCreateInfo){.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO}, NULL, &instance));
    volkLoadInstance(instance);
    VkDevice device = create_device(instance);
    volkLoadDevice(device); /* optional, as it is without gpulap */

    VkDeviceMemory memory;
    VkBuffer buffer = create_buffer(device, &memory);
    const VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    VkCommandPool pool;
    CHECK(vkCreateCommandPool(device, &pool_info, NULL, &pool));
    for (int i = 0; i < 10; i++)
        run_frame(device, pool, buffer);
    gpulap_print_frame(gpulap_latest_frame(gpulap_profiler_of(device)), stdout);
    gpulap_print_ledger(gpulap_ledger_of(device), 1, stdout);

    vkDestroyCommandPool(device, pool, NULL);
    vkDestroyBuffer(device, buffer, NULL);
    vkFreeMemory(device, memory, NULL);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
    return 0;
}
