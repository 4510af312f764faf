/* Further devices on the machine's GPU, for contenders that cannot share one. */
#include "device.h"

#include "common/objects.h"
#include "track/dispatch/newer.h"

#include <gpulap/auto.h>

static void create_instance(struct bench_device *device, struct gpu *gpu, bool has_labels) {
    const VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo =
            &(VkApplicationInfo){.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2},
        .enabledExtensionCount = has_labels,
        .ppEnabledExtensionNames = &(const char *){VK_EXT_DEBUG_UTILS_EXTENSION_NAME},
    };
    VK_CHECK(((PFN_vkCreateInstance)device->get_instance_proc_addr(NULL, "vkCreateInstance"))(&info, NULL,
                                                                                              &device->instance));
    VkPhysicalDevice all[64];
    uint32_t count = COUNT_OF(all);
    VK_CHECK(vkEnumeratePhysicalDevices(device->instance, &count, all));
    for (uint32_t i = 0; i < count && !device->physical_device; i++) {
        vkGetPhysicalDeviceProperties(all[i], &gpu->properties);
        if (gpu->properties.vendorID == bench_gpu()->properties.vendorID &&
            gpu->properties.deviceID == bench_gpu()->properties.deviceID)
            device->physical_device = all[i];
    }
    BENCH_REQUIRE(device->physical_device);
}

static void create_device(struct bench_device *device, struct gpu *gpu, bool has_boundaries) {
    VkPhysicalDeviceFrameBoundaryFeaturesEXT boundaries = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT, .frameBoundary = VK_TRUE};
    const VkPhysicalDeviceVulkan12Features features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                       .pNext = has_boundaries ? &boundaries : NULL,
                                                       .hostQueryReset = VK_TRUE};
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = device->queue_family,
                                           .queueCount = 1,
                                           .pQueuePriorities = &(float){1}};
    const char *const extensions[] = {VK_EXT_FRAME_BOUNDARY_EXTENSION_NAME, VK_AMD_BUFFER_MARKER_EXTENSION_NAME};
    const VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &features,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = (uint32_t)has_boundaries + bench_has_markers(),
        .ppEnabledExtensionNames = extensions + !has_boundaries,
    };
    VK_CHECK(((PFN_vkCreateDevice)device->get_instance_proc_addr(device->instance, "vkCreateDevice"))(
        device->physical_device, &info, NULL, &device->device));
    BENCH_FUNCTION(device, vkGetDeviceQueue)(device->device, device->queue_family, 0, &device->queue);
    gpu->physical_device = device->physical_device;
    gpu->device = device->device;
}

void bench_open_device(struct bench_device *device, struct gpu *gpu, uint32_t flags) {
    bench_open_device_over(device, gpu, flags, vkGetInstanceProcAddr);
}

void bench_open_device_over(struct bench_device *device, struct gpu *gpu, uint32_t flags,
                            PFN_vkGetInstanceProcAddr below) {
    *device = (struct bench_device){
        .get_instance_proc_addr = flags & BENCH_INTERCEPTED ? gpulap_intercept(below) : below,
        .queue_family = bench_gpu()->graphics.family,
        .features = GPULAP_FEATURE_HOST_QUERY_RESET,
    };
    create_instance(device, gpu, flags & BENCH_LABELS);
    create_device(device, gpu, flags & BENCH_FRAME_BOUNDARIES);
}

void bench_close_device(const struct bench_device *device, struct gpu *gpu) {
    gpu_destroy_objects(gpu, NULL);
    const PFN_vkDestroyInstance destroy_instance = BENCH_FUNCTION(device, vkDestroyInstance);
    BENCH_FUNCTION(device, vkDestroyDevice)(device->device, NULL);
    destroy_instance(device->instance, NULL);
}
