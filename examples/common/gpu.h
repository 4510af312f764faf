/* Opens a Vulkan device for the examples, the driver tests and the benchmark. It stands in for an engine's own start-up
 * code. A Vulkan call that fails here, or in the other files of this folder, ends the program with a message. */
#ifndef EXAMPLES_GPU_H
#define EXAMPLES_GPU_H

#include <gpulap/gpulap.h>
#include <gpulap/memory.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zero is the best device present, with all the features of `struct gpu` that it has. */
struct gpu_options {
    const char *device_name; /* a part of its name, in any letter case; default: the variable GPULAP_DEVICE, if set */
    bool validate;           /* the validation layer, with synchronisation validation; see gpu.messages */
    bool vulkan_1_0;         /* Vulkan 1.0, with no feature and no extension beyond those below */
    const char *const *instance_extensions; /* ends with null; each is required */
    const char *const *device_extensions;   /* ends with null; each is enabled if gpu_has_extension */
    const void *device_next;                /* chained to VkDeviceCreateInfo */
};

struct gpu_queue {
    VkQueue handle; /* null where the device has no family of this kind */
    uint32_t family;
    uint32_t timestamp_bits;
};

struct gpu {
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    VkPhysicalDeviceProperties properties;

    struct gpu_queue graphics; /* always present, and also runs compute */
    struct gpu_queue compute;  /* of a family without graphics */
    struct gpu_queue transfer; /* of a family with neither */

    uint32_t features; /* GPULAP_FEATURE_*: what is enabled */
    bool multiview;
    bool dynamic_rendering;
    bool timeline_semaphores;

    gpulap_ledger *ledger; /* set it to have each buffer and image of objects.h tracked */

    uint32_t messages; /* warnings and errors from the validation layer so far; each is also printed */
    VkDebugUtilsMessengerEXT messenger;
    struct gpu_object *objects; /* see gpu_own */
};

/* False, with the reason on stderr, if there is no such device or layer. *gpu stays where it is until it is closed. */
bool gpu_open(struct gpu *gpu, const struct gpu_options *options /* or null */);

/* Waits for the device, and destroys it with all that it owns. Only `messages` and `properties` remain valid. */
void gpu_close(struct gpu *gpu);

/* What gpulap_create needs to time the graphics queue. */
gpulap_desc gpu_profiler_desc(const struct gpu *gpu);

bool gpu_has_extension(const struct gpu *gpu, const char *device_extension);

/* A function of an extension, which the loader does not export. */
#define GPU_FUNCTION(gpu, name) ((PFN_##name)vkGetInstanceProcAddr((gpu)->instance, #name))

#define VK_CHECK(call) gpu_check(call, #call)
void gpu_check(VkResult result, const char *call);

/* As calloc, but never null. */
void *gpu_allocate(size_t count, size_t item_bytes);

#define COUNT_OF(array) ((uint32_t)(sizeof(array) / sizeof((array)[0])))

#ifdef __cplusplus
}
#endif

#endif
