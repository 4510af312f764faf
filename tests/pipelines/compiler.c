/* Answers the calls that the mock lacks, and passes the others on to it. */
#include "pipelines/compiler.h"

#include "mock/fixture.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define STATISTICS_EXTENSION VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME
#define MOCK_FUNCTION(name) ((PFN_vk##name)mock_get_instance_proc_addr(the.instance, "vk" #name))

bool compiler_has_statistics;

static struct {
    VkInstance instance;
    bool enables_statistics;
    _Atomic uint64_t last_handle; /* even; a pipeline with statistics gets the odd number after it */
    struct {
        const VkRayTracingPipelineCreateInfoKHR *info;
        VkPipeline *made;
    } deferred;
} the;

static const void *find_struct(const void *chain, VkStructureType type) {
    const VkBaseInStructure *link = chain;
    while (link && link->sType != type)
        link = link->pNext;
    return link;
}

static uint64_t new_handle(void) {
    return atomic_fetch_add(&the.last_handle, 2) + 2;
}

static void put_handle(void *place, uint64_t handle) {
    memcpy(place, &handle, sizeof handle);
}

/* ---- Objects ---- */

static VKAPI_ATTR VkResult VKAPI_CALL create_object(VkDevice device, const void *info, const void *allocator,
                                                    void *made) {
    (void)device, (void)info, (void)allocator;
    put_handle(made, new_handle());
    return VK_SUCCESS;
}

static VKAPI_ATTR void VKAPI_CALL destroy_object(VkDevice device, uint64_t object, const void *allocator) {
    (void)device, (void)object, (void)allocator;
}

static VKAPI_ATTR VkResult VKAPI_CALL set_name(VkDevice device, const void *info) {
    (void)device, (void)info;
    return VK_SUCCESS;
}

static VKAPI_ATTR void VKAPI_CALL bind_pipeline(VkCommandBuffer commands, VkPipelineBindPoint point,
                                                VkPipeline pipeline) {
    (void)commands, (void)point, (void)pipeline;
}

static VKAPI_ATTR void VKAPI_CALL bind_shaders(VkCommandBuffer commands, uint32_t count, const void *stages,
                                               const void *shaders) {
    (void)commands, (void)count, (void)stages, (void)shaders;
}

static VKAPI_ATTR void VKAPI_CALL trace_rays(VkCommandBuffer commands, VkDeviceAddress address) {
    mock_work(commands, address);
}

static VKAPI_ATTR void VKAPI_CALL identify_module(VkDevice device, uint64_t module,
                                                  VkShaderModuleIdentifierEXT *identifier) {
    (void)device;
    identifier->identifierSize = sizeof module;
    put_handle(identifier->identifier, module);
}

/* ---- Pipelines ---- */

static void compile(VkPipelineCache cache, uint32_t index, const void *chain, VkPipelineCreateFlags flags, void *made) {
    const VkPipelineCreateFlags2CreateInfoKHR *wider =
        find_struct(chain, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR);
    const uint64_t all_flags = wider ? wider->flags : flags;
    const bool captures = all_flags & VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
    assert_true(the.enables_statistics || !captures);
    put_handle(made, 0);
    if (all_flags & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT && !cache)
        return;
    const uint32_t duration_ns = cache ? 1 : (index + 1) * COMPILE_NS;
    mock_sleep(duration_ns);
    put_handle(made, new_handle() + captures);
    const VkPipelineCreationFeedbackCreateInfo *feedback =
        find_struct(chain, VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO);
    if (!feedback)
        return;
    assert_null(find_struct(feedback->pNext, feedback->sType));
    *feedback->pPipelineCreationFeedback =
        (VkPipelineCreationFeedback){VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT |
                                         (cache ? VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT : 0),
                                     duration_ns};
    for (uint32_t i = 0; i < feedback->pipelineStageCreationFeedbackCount; i++)
        feedback->pPipelineStageCreationFeedbacks[i].flags = 0;
}

#define DEFINE_CREATE(function, type)                                                                            \
    static VKAPI_ATTR VkResult VKAPI_CALL function(VkDevice device, VkPipelineCache cache, uint32_t count,       \
                                                   const type *infos, const void *allocator, VkPipeline *made) { \
        (void)device, (void)allocator;                                                                           \
        for (uint32_t i = 0; i < count; i++)                                                                     \
            compile(cache, i, infos[i].pNext, infos[i].flags, &made[i]);                                         \
        return made[0] ? VK_SUCCESS : VK_PIPELINE_COMPILE_REQUIRED;                                              \
    }

DEFINE_CREATE(create_compute, VkComputePipelineCreateInfo)
DEFINE_CREATE(create_graphics, VkGraphicsPipelineCreateInfo)

static VKAPI_ATTR VkResult VKAPI_CALL join_operation(VkDevice device, uint64_t operation) {
    (void)device, (void)operation;
    compile(VK_NULL_HANDLE, 0, the.deferred.info->pNext, the.deferred.info->flags, the.deferred.made);
    return VK_SUCCESS;
}

/* It creates only the first. */
static VKAPI_ATTR VkResult VKAPI_CALL create_ray_tracing(VkDevice device, uint64_t operation, VkPipelineCache cache,
                                                         uint32_t count, const VkRayTracingPipelineCreateInfoKHR *infos,
                                                         const void *allocator, VkPipeline *made) {
    (void)cache, (void)count, (void)allocator;
    the.deferred.info = infos;
    the.deferred.made = made;
    return operation ? VK_OPERATION_DEFERRED_KHR : join_operation(device, operation);
}

static VKAPI_ATTR VkResult VKAPI_CALL create_shaders(VkDevice device, uint32_t count, const void *infos,
                                                     const void *allocator, VkShaderEXT *made) {
    (void)device, (void)infos, (void)allocator;
    for (uint32_t i = 0; i < count; i++)
        compile(VK_NULL_HANDLE, 0, NULL, 0, &made[i]);
    return VK_SUCCESS;
}

/* ---- Statistics ---- */

static VKAPI_ATTR VkResult VKAPI_CALL list_executables(VkDevice device, const VkPipelineInfoKHR *info, uint32_t *count,
                                                       VkPipelineExecutablePropertiesKHR *list) {
    (void)device, (void)info;
    if (list)
        (void)snprintf(list->name, sizeof list->name, "CS");
    *count = 1;
    return VK_SUCCESS;
}

static VKAPI_ATTR VkResult VKAPI_CALL list_statistics(VkDevice device, const VkPipelineExecutableInfoKHR *info,
                                                      uint32_t *count, VkPipelineExecutableStatisticKHR *list) {
    (void)device;
    assert_true((uint64_t)info->pipeline & 1);
    list[0] = (VkPipelineExecutableStatisticKHR){
        .name = "Registers", .format = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR, .value.u64 = 40};
    list[1] = (VkPipelineExecutableStatisticKHR){
        .name = "Spills", .format = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_FLOAT64_KHR, .value.f64 = 1.6};
    list[2] = (VkPipelineExecutableStatisticKHR){.name = "Local Memory Size",
                                                 .format = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR,
                                                 .value.u64 = 68719477536}; /* as NVIDIA's driver gives it */
    *count = 3;
    return VK_SUCCESS;
}

static VKAPI_ATTR VkResult VKAPI_CALL list_extensions(VkPhysicalDevice gpu, const char *layer, uint32_t *count,
                                                      VkExtensionProperties *list) {
    const VkResult result = MOCK_FUNCTION(EnumerateDeviceExtensionProperties)(gpu, layer, count, list);
    if (compiler_has_statistics && list)
        list[*count] = (VkExtensionProperties){STATISTICS_EXTENSION, 1};
    *count += compiler_has_statistics;
    return result;
}

/* gpulap adds that extension last. */
static VKAPI_ATTR VkResult VKAPI_CALL create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo *asked,
                                                    const VkAllocationCallbacks *allocator, VkDevice *made) {
    VkDeviceCreateInfo info = *asked;
    const VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR *feature =
        find_struct(info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR);
    the.enables_statistics = feature && feature->pipelineExecutableInfo;
    if (the.enables_statistics)
        assert_string_equal(info.ppEnabledExtensionNames[--info.enabledExtensionCount], STATISTICS_EXTENSION);
    return MOCK_FUNCTION(CreateDevice)(gpu, &info, allocator, made);
}

/* ---- Entry points ---- */

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL device_proc_addr(VkDevice device, const char *name);

static PFN_vkVoidFunction find_own_function(const char *name) {
#define OWN(name, function) \
    { "vk" #name, (PFN_vkVoidFunction)(function) }
    static const struct {
        const char *name;
        PFN_vkVoidFunction function;
    } functions[] = {
        OWN(GetDeviceProcAddr, device_proc_addr),
        OWN(EnumerateDeviceExtensionProperties, list_extensions),
        OWN(CreateDevice, create_device),
        OWN(CreateShaderModule, create_object),
        OWN(CreateImageView, create_object),
        OWN(DestroyShaderModule, destroy_object),
        OWN(DestroyPipeline, destroy_object),
        OWN(DestroyShaderEXT, destroy_object),
        OWN(DestroyDeferredOperationKHR, destroy_object),
        OWN(SetDebugUtilsObjectNameEXT, set_name),
        OWN(CmdBindPipeline, bind_pipeline),
        OWN(CmdBindShadersEXT, bind_shaders),
        OWN(CmdTraceRaysIndirect2KHR, trace_rays),
        OWN(GetShaderModuleIdentifierEXT, identify_module),
        OWN(CreateComputePipelines, create_compute),
        OWN(CreateGraphicsPipelines, create_graphics),
        OWN(CreateRayTracingPipelinesKHR, create_ray_tracing),
        OWN(DeferredOperationJoinKHR, join_operation),
        OWN(CreateShadersEXT, create_shaders),
        OWN(GetPipelineExecutablePropertiesKHR, list_executables),
        OWN(GetPipelineExecutableStatisticsKHR, list_statistics),
    };
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (strcmp(name, functions[i].name) == 0)
            return functions[i].function;
    return NULL;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL device_proc_addr(VkDevice device, const char *name) {
    const PFN_vkVoidFunction own = find_own_function(name);
    return own ? own : MOCK_FUNCTION(GetDeviceProcAddr)(device, name);
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL compiler_proc_addr(VkInstance instance, const char *name) {
    const PFN_vkVoidFunction own = instance ? find_own_function(name) : NULL;
    the.instance = instance ? instance : the.instance;
    return own ? own : mock_get_instance_proc_addr(instance, name);
}

/* ---- SPIR-V ---- */

/* An OpName or an OpString. */
static uint32_t *put_text(uint32_t *at, uint32_t opcode, uint32_t id, const char *text) {
    if (!text)
        return at;
    const uint32_t word_count = 3 + (uint32_t)strlen(text) / 4;
    at[0] = word_count << 16 | opcode;
    at[1] = id;
    at[word_count - 1] = 0;
    memcpy(at + 2, text, strlen(text) + 1);
    return at + word_count;
}

#define PUT_WORDS(at, ...)                                                                  \
    ((uint32_t *)memcpy(at, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__})) + \
     COUNT_OF(((uint32_t[]){__VA_ARGS__})))

VkShaderModuleCreateInfo assemble(struct source source) {
    enum {
        OP_SOURCE = 3,
        OP_NAME = 5,
        OP_STRING = 7,
        OP_TYPE_VOID = 19,
        OP_DECORATE = 71,
        BINDING = 33
    };
    static _Thread_local uint32_t words[256];
    uint32_t *at = PUT_WORDS(words, 0x07230203, 0x10000, 0, 100, 0);
    at = put_text(put_text(at, OP_STRING, 1, source.string), OP_STRING, 2, source.file);
    at = source.file ? PUT_WORDS(at, 4 << 16 | OP_SOURCE, 2, 450, 2) : PUT_WORDS(at, 3 << 16 | OP_SOURCE, 2, 450);
    at = put_text(put_text(at, OP_NAME, 3, source.function), OP_NAME, 4, source.block);
    if (source.block)
        at = PUT_WORDS(put_text(at, OP_NAME, 5, ""), 4 << 16 | OP_DECORATE, 5, BINDING, 0);
    at = PUT_WORDS(at, 2 << 16 | OP_TYPE_VOID, source.body);
    return (VkShaderModuleCreateInfo){VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = (size_t)(at - words) * sizeof *at, .pCode = words};
}
