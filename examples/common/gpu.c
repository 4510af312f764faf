/* Creates the instance, picks the device, and enables what it has. */
#include "gpu.h"

#include "objects.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LISTED 64 /* devices, queue families, or extensions to enable */

struct names {
    const char *items[MAX_LISTED];
    uint32_t count;
};

static void add_name(struct names *names, const char *name) {
    gpu_check(names->count < MAX_LISTED ? VK_SUCCESS : VK_ERROR_TOO_MANY_OBJECTS, name);
    names->items[names->count++] = name;
}

void gpu_check(VkResult result, const char *call) {
    if (result >= VK_SUCCESS)
        return;
    fprintf(stderr, "%s failed with VkResult %d\n", call, result);
    exit(EXIT_FAILURE);
}

void *gpu_allocate(size_t count, size_t item_bytes) {
    void *memory = calloc(count ? count : 1, item_bytes);
    gpu_check(memory ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY, "calloc");
    return memory;
}

/* Of a device, or of the instance if that is null. */
static VkResult list_extensions(VkPhysicalDevice device, uint32_t *count, VkExtensionProperties *list) {
    return device ? vkEnumerateDeviceExtensionProperties(device, NULL, count, list)
                  : vkEnumerateInstanceExtensionProperties(NULL, count, list);
}

static bool has_extension(VkPhysicalDevice device, const char *name) {
    uint32_t count = 0;
    VK_CHECK(list_extensions(device, &count, NULL));
    VkExtensionProperties *list = gpu_allocate(count, sizeof *list);
    VK_CHECK(list_extensions(device, &count, list));
    bool found = false;
    for (uint32_t i = 0; i < count && !found; i++)
        found = strcmp(list[i].extensionName, name) == 0;
    free(list);
    return found;
}

bool gpu_has_extension(const struct gpu *gpu, const char *device_extension) {
    return has_extension(gpu->physical_device, device_extension);
}

/* ---- The instance ---- */

static VKAPI_ATTR VkBool32 VKAPI_CALL count_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                                    VkDebugUtilsMessageTypeFlagsEXT types,
                                                    const VkDebugUtilsMessengerCallbackDataEXT *data, void *gpu) {
    (void)severity;
    (void)types;
    ((struct gpu *)gpu)->messages++; /* the layer reports one message at a time */
    fprintf(stderr, "validation: %s\n", data->pMessage);
    return VK_FALSE;
}

static void create_messenger(struct gpu *gpu) {
    const VkDebugUtilsMessengerCreateInfoEXT info = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity =
            VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
        .pfnUserCallback = count_message,
        .pUserData = gpu,
    };
    VK_CHECK(GPU_FUNCTION(gpu, vkCreateDebugUtilsMessengerEXT)(gpu->instance, &info, NULL, &gpu->messenger));
}

static bool create_instance(struct gpu *gpu, const struct gpu_options *options) {
    struct names extensions = {0};
    for (const char *const *name = options->instance_extensions; name && *name; name++)
        add_name(&extensions, *name);
    if (!options->vulkan_1_0 && has_extension(VK_NULL_HANDLE, VK_EXT_DEBUG_UTILS_EXTENSION_NAME))
        gpu->features |= GPULAP_FEATURE_DEBUG_UTILS;
    if (options->validate || gpu->features & GPULAP_FEATURE_DEBUG_UTILS)
        add_name(&extensions, VK_EXT_DEBUG_UTILS_EXTENSION_NAME);

    const char *const layer = "VK_LAYER_KHRONOS_validation";
    const VkValidationFeatureEnableEXT synchronisation = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    const VkValidationFeaturesEXT validation = {.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                                .enabledValidationFeatureCount = 1,
                                                .pEnabledValidationFeatures = &synchronisation};
    if (options->validate)
        add_name(&extensions, VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME);

    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = options->vulkan_1_0 ? VK_API_VERSION_1_0 : VK_API_VERSION_1_3};
    const VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pNext = options->validate ? &validation : NULL,
        .pApplicationInfo = &application,
        .enabledLayerCount = options->validate,
        .ppEnabledLayerNames = &layer,
        .enabledExtensionCount = extensions.count,
        .ppEnabledExtensionNames = extensions.items,
    };
    const VkResult result = vkCreateInstance(&info, NULL, &gpu->instance);
    if (result == VK_ERROR_LAYER_NOT_PRESENT)
        fprintf(stderr, "The Vulkan validation layer is not installed (Debian: vulkan-validationlayers).\n");
    else if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        fprintf(stderr, "No Vulkan driver is installed (Debian's mesa-vulkan-drivers has one that needs no GPU).\n");
    else if (result != VK_SUCCESS)
        fprintf(stderr, "vkCreateInstance failed with VkResult %d\n", result);
    else if (options->validate)
        create_messenger(gpu);
    return result == VK_SUCCESS;
}

/* ---- The device ---- */

static bool name_contains(const char *name, const char *part) {
    for (; *name; name++) {
        size_t i = 0;
        while (part[i] && tolower((unsigned char)name[i]) == tolower((unsigned char)part[i]))
            i++;
        if (!part[i])
            return true;
    }
    return false;
}

/* The first family that can do `wanted`, and nothing of `unwanted`. */
static bool find_family(VkPhysicalDevice device, VkQueueFlags wanted, VkQueueFlags unwanted, struct gpu_queue *queue) {
    VkQueueFamilyProperties families[MAX_LISTED];
    uint32_t count = MAX_LISTED;
    vkGetPhysicalDeviceQueueFamilyProperties(device, &count, families);
    for (uint32_t i = 0; i < count; i++) {
        if ((families[i].queueFlags & (wanted | unwanted)) == wanted) {
            *queue = (struct gpu_queue){.family = i, .timestamp_bits = families[i].timestampValidBits};
            return true;
        }
    }
    return false;
}

static int device_rank(VkPhysicalDeviceType type) {
    if (type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU)
        return 3;
    return type == VK_PHYSICAL_DEVICE_TYPE_CPU ? 1 : 2;
}

static bool pick_device(struct gpu *gpu, const char *name) {
    if (name_contains("lavapipe", name) && strlen(name) == strlen("lavapipe"))
        name = "llvmpipe"; /* which is what that driver calls its device */
    VkPhysicalDevice devices[MAX_LISTED];
    uint32_t count = MAX_LISTED;
    if (vkEnumeratePhysicalDevices(gpu->instance, &count, devices) < VK_SUCCESS)
        count = 0;

    VkPhysicalDeviceProperties properties;
    for (uint32_t i = 0; i < count; i++) {
        vkGetPhysicalDeviceProperties(devices[i], &properties);
        const bool better =
            !gpu->physical_device || device_rank(properties.deviceType) > device_rank(gpu->properties.deviceType);
        if (better && name_contains(properties.deviceName, name) &&
            find_family(devices[i], VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT, 0, &gpu->graphics)) {
            gpu->physical_device = devices[i];
            gpu->properties = properties;
        }
    }
    if (gpu->physical_device)
        return true;

    fprintf(stderr, "No Vulkan graphics device%s%s was found.\n", *name ? " named " : "", name);
    for (uint32_t i = 0; i < count; i++) {
        vkGetPhysicalDeviceProperties(devices[i], &properties);
        fprintf(stderr, "  present: %s\n", properties.deviceName);
    }
    return false;
}

struct features {
    VkPhysicalDeviceFeatures core;
    VkPhysicalDeviceVulkan11Features v11;
    VkPhysicalDeviceVulkan12Features v12;
    VkPhysicalDeviceVulkan13Features v13;
};

/* Chains the structs that the device's version knows in front of `next`. */
static void *chain_features(const struct gpu *gpu, struct features *features, void *next) {
    if (gpu->properties.apiVersion >= VK_API_VERSION_1_3) {
        features->v13.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES;
        features->v13.pNext = next;
        next = &features->v13;
    }
    if (gpu->properties.apiVersion >= VK_API_VERSION_1_2) {
        features->v12.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;
        features->v12.pNext = next;
        features->v11.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES;
        features->v11.pNext = &features->v12;
        next = &features->v11;
    }
    return next;
}

static void choose_features(struct gpu *gpu, struct features *enabled, struct names *extensions) {
    struct features supported = {0};
    VkPhysicalDeviceFeatures2 query = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                       .pNext = chain_features(gpu, &supported, NULL)};
    vkGetPhysicalDeviceFeatures2(gpu->physical_device, &query);

    enabled->core.pipelineStatisticsQuery = query.features.pipelineStatisticsQuery;
    enabled->v12.hostQueryReset = supported.v12.hostQueryReset;
    enabled->v11.multiview = gpu->multiview = supported.v11.multiview;
    enabled->v12.timelineSemaphore = gpu->timeline_semaphores = supported.v12.timelineSemaphore;
    enabled->v13.dynamicRendering = gpu->dynamic_rendering = supported.v13.dynamicRendering;
    if (enabled->core.pipelineStatisticsQuery)
        gpu->features |= GPULAP_FEATURE_PIPELINE_STATISTICS;
    if (enabled->v12.hostQueryReset)
        gpu->features |= GPULAP_FEATURE_HOST_QUERY_RESET;

    const char *const calibration[] = {"VK_KHR_calibrated_timestamps", "VK_EXT_calibrated_timestamps"};
    for (uint32_t i = 0; i < COUNT_OF(calibration); i++) {
        if (gpu_has_extension(gpu, calibration[i])) {
            add_name(extensions, calibration[i]);
            gpu->features |= GPULAP_FEATURE_CALIBRATED_TIMESTAMPS;
        }
    }
}

static void create_device(struct gpu *gpu, const struct gpu_options *options) {
    struct gpu_queue *queues[3] = {&gpu->graphics};
    uint32_t queue_count = 1;
    if (find_family(gpu->physical_device, VK_QUEUE_COMPUTE_BIT, VK_QUEUE_GRAPHICS_BIT, &gpu->compute))
        queues[queue_count++] = &gpu->compute;
    if (find_family(gpu->physical_device, VK_QUEUE_TRANSFER_BIT, VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT,
                    &gpu->transfer))
        queues[queue_count++] = &gpu->transfer;
    const float priority = 1;
    VkDeviceQueueCreateInfo queue_infos[3];
    for (uint32_t i = 0; i < queue_count; i++)
        queue_infos[i] = (VkDeviceQueueCreateInfo){.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                                   .queueFamilyIndex = queues[i]->family,
                                                   .queueCount = 1,
                                                   .pQueuePriorities = &priority};

    struct names extensions = {0};
    for (const char *const *name = options->device_extensions; name && *name; name++)
        if (gpu_has_extension(gpu, *name))
            add_name(&extensions, *name);
    struct features enabled = {0};
    const void *next = options->device_next;
    if (!options->vulkan_1_0 && gpu->properties.apiVersion >= VK_API_VERSION_1_1) {
        choose_features(gpu, &enabled, &extensions);
        next = chain_features(gpu, &enabled, (void *)next);
    }

    const VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = next,
        .queueCreateInfoCount = queue_count,
        .pQueueCreateInfos = queue_infos,
        .enabledExtensionCount = extensions.count,
        .ppEnabledExtensionNames = extensions.items,
        .pEnabledFeatures = &enabled.core,
    };
    VK_CHECK(vkCreateDevice(gpu->physical_device, &info, NULL, &gpu->device));
    for (uint32_t i = 0; i < queue_count; i++)
        vkGetDeviceQueue(gpu->device, queues[i]->family, 0, &queues[i]->handle);
}

bool gpu_open(struct gpu *gpu, const struct gpu_options *options) {
    static const struct gpu_options defaults;
    options = options ? options : &defaults;
    const char *name = options->device_name ? options->device_name : getenv("GPULAP_DEVICE");

    *gpu = (struct gpu){0};
    if (!create_instance(gpu, options))
        return false;
    if (!pick_device(gpu, name ? name : "")) {
        gpu_close(gpu);
        return false;
    }
    create_device(gpu, options);
    return true;
}

void gpu_close(struct gpu *gpu) {
    if (gpu->device) {
        gpu_destroy_objects(gpu, NULL);
        vkDestroyDevice(gpu->device, NULL);
    }
    if (gpu->messenger)
        GPU_FUNCTION(gpu, vkDestroyDebugUtilsMessengerEXT)(gpu->instance, gpu->messenger, NULL);
    vkDestroyInstance(gpu->instance, NULL);
}

gpulap_desc gpu_profiler_desc(const struct gpu *gpu) {
    return (gpulap_desc){
        .get_instance_proc_addr = vkGetInstanceProcAddr,
        .instance = gpu->instance,
        .physical_device = gpu->physical_device,
        .device = gpu->device,
        .queue_family = gpu->graphics.family,
        .features = gpu->features,
    };
}
