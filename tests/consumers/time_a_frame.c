/* The program that every consumer builds: it times one frame on the first device, and fails unless it gets a time.
 * It is both C99 and C++11, and takes Vulkan from the loader, or from volk if USE_VOLK is defined.
 * With USE_AUTO it writes only a scope, and without it makes the explicit calls. */
#ifdef USE_VOLK
#define VOLK_IMPLEMENTATION
#include <volk.h>
#else
#include <vulkan/vulkan.h>
#endif

#ifdef USE_AMALGAMATION
#include "gpulap.h"
#elif defined(USE_AUTO)
#include <gpulap/auto.h>
#include <gpulap/sinks.h>
#elif defined(__cplusplus)
#include <gpulap/gpulap.hpp>
#include <gpulap/sinks.h>
#else
#include <gpulap/gpulap.h>
#include <gpulap/sinks.h>
#endif

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : ((void)fputs("failed: " #condition "\n", stderr), exit(1)))

/* C++11 has no designated initialisers. */
#define INFO(type, name, structure_type) \
    type name;                           \
    memset(&(name), 0, sizeof(name));    \
    (name).sType = VK_STRUCTURE_TYPE_##structure_type

static void open_device(gpulap_desc *desc) {
#ifdef USE_VOLK
    CHECK(volkInitialize() == VK_SUCCESS);
#endif
#if defined(USE_VOLK) && defined(USE_AUTO)
    volkInitializeCustom(gpulap_intercept(vkGetInstanceProcAddr));
#endif
    INFO(VkApplicationInfo, application, APPLICATION_INFO);
    application.apiVersion = VK_API_VERSION_1_2;
    INFO(VkInstanceCreateInfo, instance, INSTANCE_CREATE_INFO);
    instance.pApplicationInfo = &application;
    CHECK(vkCreateInstance(&instance, NULL, &desc->instance) == VK_SUCCESS);
#ifdef USE_VOLK
    volkLoadInstance(desc->instance);
#endif
    uint32_t count = 1;
    CHECK(vkEnumeratePhysicalDevices(desc->instance, &count, &desc->physical_device) >= VK_SUCCESS && count);

    const float priority = 1;
    INFO(VkDeviceQueueCreateInfo, queue, DEVICE_QUEUE_CREATE_INFO);
    queue.queueCount = 1;
    queue.pQueuePriorities = &priority;
    INFO(VkPhysicalDeviceHostQueryResetFeatures, reset, PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES);
    reset.hostQueryReset = VK_TRUE;
    INFO(VkDeviceCreateInfo, device, DEVICE_CREATE_INFO);
    device.pNext = &reset;
    device.queueCreateInfoCount = 1;
    device.pQueueCreateInfos = &queue;
    CHECK(vkCreateDevice(desc->physical_device, &device, NULL, &desc->device) == VK_SUCCESS);
    desc->get_instance_proc_addr = vkGetInstanceProcAddr;
    desc->features = GPULAP_FEATURE_HOST_QUERY_RESET;
}

static void submit_and_wait(VkDevice device, VkCommandBuffer commands) {
    CHECK(vkEndCommandBuffer(commands) == VK_SUCCESS);
    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    INFO(VkSubmitInfo, submit, SUBMIT_INFO);
    submit.commandBufferCount = 1;
    submit.pCommandBuffers = &commands;
    CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE) == VK_SUCCESS);
    CHECK(vkQueueWaitIdle(queue) == VK_SUCCESS);
}

static void check_frame(gpulap_profiler *profiler) {
    const gpulap_scope *scope = gpulap_find_scope(gpulap_latest_frame(profiler), "consumer");
#ifdef GPULAP_DISABLE
    CHECK(!scope);
#else
    CHECK(scope && scope->status == GPULAP_STATUS_TIMED);
#endif
    gpulap_print_frame(gpulap_latest_frame(profiler), stdout);
}

#ifdef USE_AUTO
static void run_frame(const gpulap_desc *desc, VkCommandBuffer commands) {
    {
#ifdef __cplusplus
        GPULAP_CMD_SCOPE(commands, "consumer");
#else
        GPULAP_CMD_BEGIN(commands, "consumer");
        GPULAP_CMD_END(commands);
#endif
    }
    submit_and_wait(desc->device, commands);
    check_frame(gpulap_profiler_of(desc->device));
}
#else
static void run_frame(const gpulap_desc *desc, VkCommandBuffer commands) {
    gpulap_profiler *profiler;
    CHECK(gpulap_create(desc, &profiler) == GPULAP_OK);
    const gpulap_frame_id frame = gpulap_begin_frame(profiler);
    gpulap_recorder *recorder = gpulap_begin_commands(profiler, frame, commands, NULL);
    {
#ifdef __cplusplus
        GPULAP_SCOPE(recorder, "consumer");
#else
        GPULAP_BEGIN(recorder, "consumer");
        GPULAP_END(recorder);
#endif
    }
    gpulap_resolve(recorder);
    gpulap_end_commands(recorder);
    submit_and_wait(desc->device, commands);
    gpulap_end_frame(profiler, frame);
    gpulap_retire_frame(profiler, frame);
    check_frame(profiler);
    CHECK(gpulap_destroy(profiler) == GPULAP_OK);
}
#endif

int main(void) {
    gpulap_desc desc;
    memset(&desc, 0, sizeof desc);
    open_device(&desc);
    VkCommandPool pool;
    INFO(VkCommandPoolCreateInfo, pool_info, COMMAND_POOL_CREATE_INFO);
    CHECK(vkCreateCommandPool(desc.device, &pool_info, NULL, &pool) == VK_SUCCESS);
    VkCommandBuffer commands;
    INFO(VkCommandBufferAllocateInfo, allocation, COMMAND_BUFFER_ALLOCATE_INFO);
    allocation.commandPool = pool;
    allocation.commandBufferCount = 1;
    CHECK(vkAllocateCommandBuffers(desc.device, &allocation, &commands) == VK_SUCCESS);
    INFO(VkCommandBufferBeginInfo, begin, COMMAND_BUFFER_BEGIN_INFO);
    CHECK(vkBeginCommandBuffer(commands, &begin) == VK_SUCCESS);

    run_frame(&desc, commands);

    vkDestroyCommandPool(desc.device, pool, NULL);
    vkDestroyDevice(desc.device, NULL);
    vkDestroyInstance(desc.instance, NULL);
    return 0;
}
