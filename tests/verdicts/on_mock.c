/* The engine on the mock, in virtual time. The calls that a driver spends time in are given some. */
#include "verdicts/platform.h"

#include "mock/mock.h"
#include "support/basics.h"

#include <stdlib.h>
#include <string.h>

#define SUBMIT_NS 30000
#define ALLOCATION_NS 9000000
#define COMPILE_NS 27000000
#define BLOCK_BYTES 12345

static struct mock *mock;
static VkInstance mock_instance;

static PFN_vkVoidFunction mock_function(const char *name) {
    return mock_get_instance_proc_addr(mock_instance, name);
}

static VKAPI_ATTR VkResult VKAPI_CALL submit_slowly(VkQueue queue, uint32_t count, const VkSubmitInfo *infos,
                                                    VkFence fence) {
    mock_sleep(SUBMIT_NS);
    return ((PFN_vkQueueSubmit)mock_function("vkQueueSubmit"))(queue, count, infos, fence);
}

static VKAPI_ATTR VkResult VKAPI_CALL allocate_slowly(VkDevice device, const VkMemoryAllocateInfo *info,
                                                      const VkAllocationCallbacks *allocator, VkDeviceMemory *memory) {
    mock_sleep(info->allocationSize == BLOCK_BYTES ? ALLOCATION_NS : 0);
    return ((PFN_vkAllocateMemory)mock_function("vkAllocateMemory"))(device, info, allocator, memory);
}

/* Shaders and pipelines are only handles. */
static uintptr_t last_handle;

static VKAPI_ATTR VkResult VKAPI_CALL create_shader(VkDevice device, const VkShaderModuleCreateInfo *info,
                                                    const VkAllocationCallbacks *allocator, VkShaderModule *made) {
    (void)device, (void)info, (void)allocator;
    *made = (VkShaderModule)++last_handle;
    return VK_SUCCESS;
}

static VKAPI_ATTR VkResult VKAPI_CALL compile(VkDevice device, VkPipelineCache cache, uint32_t count,
                                              const VkComputePipelineCreateInfo *infos,
                                              const VkAllocationCallbacks *allocator, VkPipeline *made) {
    (void)device, (void)cache, (void)infos, (void)allocator;
    for (uint32_t i = 0; i < count; i++, mock_sleep(COMPILE_NS))
        made[i] = (VkPipeline)++last_handle;
    return VK_SUCCESS;
}

static VKAPI_ATTR void VKAPI_CALL destroy_shader(VkDevice device, VkShaderModule shader,
                                                 const VkAllocationCallbacks *allocator) {
    (void)device, (void)shader, (void)allocator;
}

static VKAPI_ATTR void VKAPI_CALL destroy_pipeline(VkDevice device, VkPipeline pipeline,
                                                   const VkAllocationCallbacks *allocator) {
    (void)device, (void)pipeline, (void)allocator;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL device_function(VkDevice device, const char *name) {
    static const struct {
        const char *name;
        PFN_vkVoidFunction function;
    } own[] = {
        {"vkQueueSubmit", (PFN_vkVoidFunction)submit_slowly},
        {"vkAllocateMemory", (PFN_vkVoidFunction)allocate_slowly},
        {"vkCreateShaderModule", (PFN_vkVoidFunction)create_shader},
        {"vkDestroyShaderModule", (PFN_vkVoidFunction)destroy_shader},
        {"vkCreateComputePipelines", (PFN_vkVoidFunction)compile},
        {"vkDestroyPipeline", (PFN_vkVoidFunction)destroy_pipeline},
    };
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (strcmp(name, own[i].name) == 0)
            return own[i].function;
    return ((PFN_vkGetDeviceProcAddr)mock_function("vkGetDeviceProcAddr"))(device, name);
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL instance_function(VkInstance instance, const char *name) {
    mock_instance = instance ? instance : mock_instance;
    return strcmp(name, "vkGetDeviceProcAddr") == 0 ? (PFN_vkVoidFunction)device_function
                                                    : mock_get_instance_proc_addr(instance, name);
}

const char *platform_open(struct platform *platform, const struct program *program) {
    static const uint32_t empty_shader[] = {0x07230203, 0x10000, 0, 1, 0};
    struct mock_config config = mock_default_config();
    config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    config.runs_alongside = true;
    config.start_latency_ns = 40000;
    config.stamp_cost_ticks = 1400;
    config.refresh_ns = REFRESH_NS;
    config.image_wait = program->display == VSYNC_IN_PRESENT     ? MOCK_WAIT_IN_PRESENT
                        : program->display == VSYNC_IN_SEMAPHORE ? MOCK_WAIT_IN_SEMAPHORE
                                                                 : MOCK_WAIT_IN_ACQUIRE;
    mock = mock_create(&config);
    mock_allow_waits(UINT32_MAX);
    *platform = (struct platform){
        .proc_addr = instance_function,
        .calibration = config.calibration_is_ext ? "VK_EXT_calibrated_timestamps" : "VK_KHR_calibrated_timestamps",
        .graphics_family = MOCK_GRAPHICS,
        .compute_family = MOCK_COMPUTE,
        .block_bytes = BLOCK_BYTES,
        .shader = empty_shader,
        .shader_bytes = sizeof empty_shader,
    };
    return NULL;
}

void platform_close(void) {
    if (mock_destroy(mock))
        abort(); /* it has printed the rules that were broken */
}

VkPhysicalDevice platform_enter_instance(VkInstance instance) {
    VkPhysicalDevice gpu;
    mock_instance = instance;
    ((PFN_vkEnumeratePhysicalDevices)mock_function("vkEnumeratePhysicalDevices"))(instance, &(uint32_t){1}, &gpu);
    return gpu;
}

VkPipelineLayout platform_enter_device(VkDevice device) {
    (void)device;
    return VK_NULL_HANDLE;
}

void platform_leave_device(void) {}

void platform_open_window(VkSwapchainCreateInfoKHR *info) {
    (void)info;
}

void platform_spend(int64_t duration_ns) {
    mock_sleep(duration_ns);
}

uint32_t platform_bind_work(VkCommandBuffer commands, int64_t duration_ns) {
    (void)commands;
    return (uint32_t)duration_ns;
}
