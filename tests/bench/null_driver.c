/* A Vulkan driver with no GPU behind it, which leaves only the profiler's own cost to be measured. */
#include "device.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define CACHE_LINE_BYTES 64

/* A driver's functions have the parameters that Vulkan gives them, and these need few. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

/* The instance, the physical device, the device and the queue in one. */
struct driver {
    bool idle;
    uint64_t tick;
    uint64_t tick_offset;          /* idle: when the last submission was, which is added to each result */
    _Atomic uint64_t live_queries; /* idle: where a new pool's ticks begin */
};

struct VkQueryPool_T {
    uint32_t count;
    uint64_t ticks[];
};

struct VkBuffer_T {
    VkDeviceSize size;
    char *memory;
};

/* A timestamp when it has no destination, a fill when it has no ticks, and otherwise a copy. */
struct command {
    uint64_t *ticks;
    char *destination;
    uint32_t count;
    uint32_t stride;
    uint32_t flags_or_fill;
};

struct VkCommandBuffer_T {
    _Alignas(CACHE_LINE_BYTES) struct command *commands;
    size_t count;
    size_t capacity;
};

/* ---- Properties ---- */

static void get_properties(VkPhysicalDevice gpu, VkPhysicalDeviceProperties *properties) {
    *properties = (VkPhysicalDeviceProperties){
        .apiVersion = VK_API_VERSION_1_3,
        .deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
        .deviceName = "null driver",
        .limits = {.timestampComputeAndGraphics = VK_TRUE, .timestampPeriod = 1, .nonCoherentAtomSize = 64},
    };
}

static void get_families(VkPhysicalDevice gpu, uint32_t *count, VkQueueFamilyProperties *families) {
    *count = 1;
    if (families)
        *families = (VkQueueFamilyProperties){VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT, 1, 64, {1, 1, 1}};
}

static void get_memory_properties(VkPhysicalDevice gpu, VkPhysicalDeviceMemoryProperties *properties) {
    const VkMemoryPropertyFlags flags =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    *properties = (VkPhysicalDeviceMemoryProperties){1, {{flags, 0}}, 1, {{(VkDeviceSize)1 << 36, 0}}};
}

static VkResult get_extensions(VkPhysicalDevice gpu, const char *layer, uint32_t *count,
                               VkExtensionProperties *extensions) {
    *count = 0;
    return VK_SUCCESS;
}

static VkResult get_time_domains(VkPhysicalDevice gpu, uint32_t *count, VkTimeDomainEXT *domains) {
    *count = 2;
    if (domains) {
        domains[0] = VK_TIME_DOMAIN_DEVICE_EXT;
        domains[1] = VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT;
    }
    return VK_SUCCESS;
}

static VkResult calibrate(VkDevice device, uint32_t count, const VkCalibratedTimestampInfoEXT *infos, uint64_t *ticks,
                          uint64_t *deviation_ns) {
    const uint64_t now = (uint64_t)gpulap_now_ns();
    for (uint32_t i = 0; i < count; i++)
        ticks[i] = now;
    *deviation_ns = 1;
    return VK_SUCCESS;
}

/* ---- Queries ---- */

static VkResult create_pool(VkDevice device, const VkQueryPoolCreateInfo *info, const VkAllocationCallbacks *allocator,
                            VkQueryPool *pool) {
    const uint64_t first = atomic_fetch_add(&((struct driver *)device)->live_queries, info->queryCount);
    *pool = bench_allocate(1, sizeof **pool + info->queryCount * sizeof(uint64_t));
    (*pool)->count = info->queryCount;
    for (uint32_t i = 0; i < info->queryCount; i++)
        (*pool)->ticks[i] = first + i + 1;
    return VK_SUCCESS;
}

static void destroy_pool(VkDevice device, VkQueryPool pool, const VkAllocationCallbacks *allocator) {
    if (pool)
        atomic_fetch_sub(&((struct driver *)device)->live_queries, pool->count);
    free(pool);
}

static void write_results(const struct driver *driver, struct command copy) {
    const uint64_t offset = driver->tick_offset;
    for (uint32_t i = 0; i < copy.count; i++) {
        uint64_t *result = (uint64_t *)(copy.destination + (size_t)i * copy.stride);
        result[0] = copy.ticks[i] + offset;
        if (copy.flags_or_fill & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT)
            result[1] = 1;
    }
}

static VkResult get_results(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count, size_t size, void *data,
                            VkDeviceSize stride, VkQueryResultFlags flags) {
    write_results((struct driver *)device, (struct command){pool->ticks + first, data, count, (uint32_t)stride, flags});
    return VK_SUCCESS;
}

/* ---- Buffers and memory ---- */

static VkResult create_buffer(VkDevice device, const VkBufferCreateInfo *info, const VkAllocationCallbacks *allocator,
                              VkBuffer *buffer) {
    *buffer = bench_allocate(1, sizeof **buffer);
    (*buffer)->size = info->size;
    return VK_SUCCESS;
}

static void get_requirements(VkDevice device, VkBuffer buffer, VkMemoryRequirements *requirements) {
    *requirements = (VkMemoryRequirements){buffer->size, 16, 1};
}

static VkResult allocate_memory(VkDevice device, const VkMemoryAllocateInfo *info,
                                const VkAllocationCallbacks *allocator, VkDeviceMemory *memory) {
    *memory = bench_allocate(1, info->allocationSize);
    return VK_SUCCESS;
}

static VkResult bind_memory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) {
    buffer->memory = (char *)memory + offset;
    return VK_SUCCESS;
}

static VkResult map_memory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
                           VkMemoryMapFlags flags, void **data) {
    *data = (char *)memory + offset;
    return VK_SUCCESS;
}

static VkResult create_object(VkDevice device, const void *info, const VkAllocationCallbacks *allocator,
                              void **object) {
    *object = bench_allocate(1, 1);
    return VK_SUCCESS;
}

static void destroy_object(VkDevice device, void *object, const VkAllocationCallbacks *allocator) {
    free(object);
}

/* ---- Commands ---- */

static VkResult allocate_buffers(VkDevice device, const VkCommandBufferAllocateInfo *info, VkCommandBuffer *buffers) {
    for (uint32_t i = 0; i < info->commandBufferCount; i++) {
        buffers[i] = aligned_alloc(CACHE_LINE_BYTES, sizeof **buffers);
        BENCH_REQUIRE(buffers[i]);
        *buffers[i] = (struct VkCommandBuffer_T){0};
    }
    return VK_SUCCESS;
}

static void free_buffers(VkDevice device, VkCommandPool pool, uint32_t count, const VkCommandBuffer *buffers) {
    for (uint32_t i = 0; i < count; i++) {
        free(buffers[i]->commands);
        free(buffers[i]);
    }
}

static VkResult begin_buffer(VkCommandBuffer buffer, const VkCommandBufferBeginInfo *info) {
    buffer->count = 0;
    return VK_SUCCESS;
}

static inline __attribute__((always_inline)) void append(VkCommandBuffer buffer, struct command command) {
    if (buffer->count == buffer->capacity) {
        buffer->capacity = 2 * buffer->capacity + 8;
        struct command *commands = realloc(buffer->commands, buffer->capacity * sizeof command);
        BENCH_REQUIRE(commands);
        buffer->commands = commands;
    }
    buffer->commands[buffer->count++] = command;
}

static void write_timestamp(VkCommandBuffer buffer, VkPipelineStageFlagBits stage, VkQueryPool pool, uint32_t query) {
    append(buffer, (struct command){.ticks = &pool->ticks[query]});
}

static void copy_results(VkCommandBuffer buffer, VkQueryPool pool, uint32_t first, uint32_t count, VkBuffer destination,
                         VkDeviceSize offset, VkDeviceSize stride, VkQueryResultFlags flags) {
    append(buffer, (struct command){pool->ticks + first, destination->memory + offset, count, (uint32_t)stride, flags});
}

static void fill_buffer(VkCommandBuffer buffer, VkBuffer destination, VkDeviceSize offset, VkDeviceSize size,
                        uint32_t word) {
    const VkDeviceSize words = MIN(size, destination->size - offset) / sizeof word;
    append(buffer, (struct command){NULL, destination->memory + offset, (uint32_t)words, sizeof word, word});
}

static void execute(struct driver *driver, VkCommandBuffer buffer) {
    for (size_t i = 0; i < buffer->count; i++) {
        const struct command command = buffer->commands[i];
        if (!command.destination)
            *command.ticks = ++driver->tick;
        else if (command.ticks)
            write_results(driver, command);
        else
            for (uint32_t word = 0; word < command.count; word++)
                ((uint32_t *)command.destination)[word] = command.flags_or_fill;
    }
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo *submits, VkFence fence) {
    struct driver *driver = (struct driver *)queue;
    driver->tick = (uint64_t)gpulap_now_ns();
    driver->tick_offset = driver->idle ? driver->tick : 0;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < submits[i].commandBufferCount; j++)
            execute(driver, submits[i].pCommandBuffers[j]);
    while ((uint64_t)gpulap_now_ns() < driver->tick) {
        /* No timestamp may lie in the future. */
    }
    return VK_SUCCESS;
}

/* ---- Finding functions ---- */

/* Stands for every function that has no output. Callers clean up their own arguments on the platforms that run this. */
static VkResult do_nothing(void) {
    return VK_SUCCESS;
}

static PFN_vkVoidFunction find_function(void *handle, const char *name) {
#define FUNCTION(vulkan_name, function) \
    { #vulkan_name, (PFN_vkVoidFunction)(function) }
    static const struct {
        const char *name;
        PFN_vkVoidFunction function;
    } functions[] = {
        FUNCTION(vkBeginCommandBuffer, begin_buffer),
        FUNCTION(vkCmdWriteTimestamp, write_timestamp),
        FUNCTION(vkGetInstanceProcAddr, find_function),
        FUNCTION(vkGetDeviceProcAddr, find_function),
        FUNCTION(vkGetPhysicalDeviceProperties, get_properties),
        FUNCTION(vkGetPhysicalDeviceQueueFamilyProperties, get_families),
        FUNCTION(vkGetPhysicalDeviceMemoryProperties, get_memory_properties),
        FUNCTION(vkEnumerateDeviceExtensionProperties, get_extensions),
        FUNCTION(vkGetPhysicalDeviceCalibrateableTimeDomainsEXT, get_time_domains),
        FUNCTION(vkGetCalibratedTimestampsEXT, calibrate),
        FUNCTION(vkCreateQueryPool, create_pool),
        FUNCTION(vkDestroyQueryPool, destroy_pool),
        FUNCTION(vkGetQueryPoolResults, get_results),
        FUNCTION(vkCreateBuffer, create_buffer),
        FUNCTION(vkDestroyBuffer, destroy_object),
        FUNCTION(vkGetBufferMemoryRequirements, get_requirements),
        FUNCTION(vkAllocateMemory, allocate_memory),
        FUNCTION(vkFreeMemory, destroy_object),
        FUNCTION(vkBindBufferMemory, bind_memory),
        FUNCTION(vkMapMemory, map_memory),
        FUNCTION(vkCreateFence, create_object),
        FUNCTION(vkDestroyFence, destroy_object),
        FUNCTION(vkCreateCommandPool, create_object),
        FUNCTION(vkDestroyCommandPool, destroy_object),
        FUNCTION(vkAllocateCommandBuffers, allocate_buffers),
        FUNCTION(vkFreeCommandBuffers, free_buffers),
        FUNCTION(vkCmdCopyQueryPoolResults, copy_results),
        FUNCTION(vkCmdFillBuffer, fill_buffer),
        FUNCTION(vkQueueSubmit, submit),
    };
    static const char *const without_output[] = {
        "vkCmd",   "vkReset",          "vkEndCommandBuffer", "vkQueueWaitIdle", "vkDeviceWaitIdle",
        "vkUnmap", "vkGetFenceStatus", "vkInvalidateMapped", "vkFlushMapped",   "vkSetDebugUtils",
    };
    if (handle && ((const struct driver *)handle)->idle && !strcmp(name, "vkCmdWriteTimestamp"))
        return (PFN_vkVoidFunction)do_nothing;
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (!strcmp(name, functions[i].name))
            return functions[i].function;
    for (size_t i = 0; i < COUNT_OF(without_output); i++)
        if (!strncmp(name, without_output[i], strlen(without_output[i])))
            return (PFN_vkVoidFunction)do_nothing;
    return NULL;
}

/* NOLINTEND(misc-unused-parameters) */

static struct bench_device describe(struct driver *driver) {
    return (struct bench_device){
        .name = "null driver",
        .get_instance_proc_addr = (PFN_vkGetInstanceProcAddr)find_function,
        .instance = (VkInstance)driver,
        .physical_device = (VkPhysicalDevice)driver,
        .device = (VkDevice)driver,
        .queue = (VkQueue)driver,
        .features = GPULAP_FEATURE_HOST_QUERY_RESET | GPULAP_FEATURE_CALIBRATED_TIMESTAMPS | GPULAP_FEATURE_DEBUG_UTILS,
    };
}

const struct bench_device *bench_null_device(void) {
    static struct driver driver;
    static struct bench_device device;
    device = describe(&driver);
    return &device;
}

const struct bench_device *bench_idle_device(void) {
    static struct driver driver = {.idle = true};
    static struct bench_device device;
    device = describe(&driver);
    return &device;
}
