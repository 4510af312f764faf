/* The hooks that create and destroy shader modules, pipelines and shader objects. */
#include "track/pipelines/creation.h"
#include "track/pipelines/graphics_state.h"

/* ---- Modules ---- */

static struct shader_code read_module(const VkShaderModuleCreateInfo *info) {
    return gpulap_read_shader_code(info->pCode, info->codeSize, true);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_create_module(VkDevice handle, const VkShaderModuleCreateInfo *info,
                                                         const VkAllocationCallbacks *allocator, VkShaderModule *made) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    if (!device->profiler)
        return device->next.CreateShaderModule(handle, info, allocator, made);
    const struct shader_code code = read_module(info);
    const int64_t begin_ns = gpulap_now_ns();
    const VkResult result = device->next.CreateShaderModule(handle, info, allocator, made);
    gpulap_add_creation_scope(device->profiler, "vkCreateShaderModule",
                              *code.names.file ? code.names.file : code.names.symbol, begin_ns);
    if (result == VK_SUCCESS)
        gpulap_keep_module(device->pipelines, TRACKED_MODULES, GPULAP_HANDLE_KEY(*made), &code);
    return result;
}

static void keep_identifier(struct pipeline_table *table, const VkShaderModuleIdentifierEXT *identifier,
                            const struct shader_code *code) {
    const uint64_t key = gpulap_read_shader_code(identifier->identifier, identifier->identifierSize, false).hash;
    gpulap_keep_module(table, TRACKED_IDENTIFIERS, key, code);
}

static VKAPI_ATTR void VKAPI_CALL hook_identify_module(VkDevice handle, VkShaderModule module,
                                                       VkShaderModuleIdentifierEXT *identifier) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    device->next.GetShaderModuleIdentifierEXT(handle, module, identifier);
    struct shader_code code;
    if (gpulap_get_module(device->pipelines, TRACKED_MODULES, GPULAP_HANDLE_KEY(module), &code))
        keep_identifier(device->pipelines, identifier, &code);
}

static VKAPI_ATTR void VKAPI_CALL hook_identify_code(VkDevice handle, const VkShaderModuleCreateInfo *info,
                                                     VkShaderModuleIdentifierEXT *identifier) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    device->next.GetShaderModuleCreateInfoIdentifierEXT(handle, info, identifier);
    if (!device->profiler)
        return;
    const struct shader_code code = read_module(info);
    keep_identifier(device->pipelines, identifier, &code);
}

/* ---- The parts of a pipeline ---- */

static struct shader_code code_of_stage(struct pipeline_table *table, const VkPipelineShaderStageCreateInfo *stage) {
    const VkShaderModuleCreateInfo *inlined =
        gpulap_pnext_find(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identified =
        gpulap_pnext_find(stage->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    const VkDebugUtilsObjectNameInfoEXT *name =
        gpulap_pnext_find(stage->pNext, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
    struct shader_code code = {0};
    if (stage->module) {
        gpulap_get_module(table, TRACKED_MODULES, GPULAP_HANDLE_KEY(stage->module), &code);
    } else if (identified && identified->identifierSize) {
        code = gpulap_read_shader_code(identified->pIdentifier, identified->identifierSize, false);
        gpulap_get_module(table, TRACKED_IDENTIFIERS, code.hash, &code);
    } else if (inlined) {
        code = read_module(inlined);
    }
    if (name && name->pObjectName && *name->pObjectName)
        gpulap_copy_shader_name(code.names.file, name->pObjectName, strlen(name->pObjectName));
    return code;
}

static void add_subgroup_size(struct pipeline_identity *identity, const void *chain) {
    const VkStructureType type = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO;
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo *subgroup = gpulap_pnext_find(chain, type);
    if (subgroup)
        gpulap_identity_add_state(identity, type, subgroup->requiredSubgroupSize);
}

static void add_stages(struct pipeline_table *table, struct pipeline_identity *identity, uint32_t count,
                       const VkPipelineShaderStageCreateInfo *stages) {
    for (uint32_t i = 0; i < count; i++) {
        const struct shader_code code = code_of_stage(table, &stages[i]);
        gpulap_identity_add_stage(identity, stages[i].stage, &code, stages[i].pName ? stages[i].pName : "main",
                                  stages[i].pSpecializationInfo);
        add_subgroup_size(identity, stages[i].pNext);
    }
}

/* `info` may be null. False if one of them is not known. */
static bool add_libraries(struct pipeline_table *table, struct pipeline_identity *identity,
                          const VkPipelineLibraryCreateInfoKHR *info) {
    bool are_known = true;
    for (uint32_t i = 0; info && i < info->libraryCount; i++)
        are_known &= gpulap_merge_pipeline(table, GPULAP_HANDLE_KEY(info->pLibraries[i]), identity);
    return are_known;
}

/* Returns how many stages `info` itself has. */
static uint32_t identify_graphics(struct pipeline_table *table, struct pipeline_identity *identity,
                                  const VkGraphicsPipelineCreateInfo *info) {
    const VkGraphicsPipelineLibraryFlagsEXT subsets = gpulap_graphics_subsets(
        info, gpulap_pipeline_flags(info->pNext, info->flags) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR);
    const bool has_stages = subsets & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                                       VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT);
    const uint32_t stage_count = has_stages ? info->stageCount : 0;
    add_stages(table, identity, stage_count, info->pStages);
    /* A library decides which of the state is ignored. */
    if (add_libraries(table, identity,
                      gpulap_pnext_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR)))
        gpulap_identity_add_graphics_state(identity, info, subsets,
                                           gpulap_objects_get_pass(table->objects, info->renderPass));
    return stage_count;
}

/* ---- Pipelines ---- */

/* The infos for the driver, whose call comes next. */
static const void *start_creation_clock(struct creation *creation, const void *programs_infos) {
    if (!creation)
        return programs_infos;
    creation->begin_ns = gpulap_now_ns();
    return creation->infos;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_create_graphics(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                                           const VkGraphicsPipelineCreateInfo *infos,
                                                           const VkAllocationCallbacks *allocator, VkPipeline *made) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    struct creation *creation =
        gpulap_begin_creation(device, "vkCreateGraphicsPipelines", count, infos, sizeof *infos, made);
    for (uint32_t i = 0; creation && i < count; i++) {
        VkGraphicsPipelineCreateInfo *info = (VkGraphicsPipelineCreateInfo *)creation->infos + i;
        const uint32_t stage_count = identify_graphics(device->pipelines, &creation->items[i].identity, info);
        gpulap_ask_for_feedback(creation, i, &info->pNext, &info->flags, stage_count);
    }
    const VkResult result = device->next.CreateGraphicsPipelines(
        handle, cache, count, start_creation_clock(creation, infos), allocator, made);
    gpulap_end_creation(creation);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_create_compute(VkDevice handle, VkPipelineCache cache, uint32_t count,
                                                          const VkComputePipelineCreateInfo *infos,
                                                          const VkAllocationCallbacks *allocator, VkPipeline *made) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    struct creation *creation =
        gpulap_begin_creation(device, "vkCreateComputePipelines", count, infos, sizeof *infos, made);
    for (uint32_t i = 0; creation && i < count; i++) {
        VkComputePipelineCreateInfo *info = (VkComputePipelineCreateInfo *)creation->infos + i;
        add_stages(device->pipelines, &creation->items[i].identity, 1, &info->stage);
        gpulap_ask_for_feedback(creation, i, &info->pNext, &info->flags, 1);
    }
    const VkResult result = device->next.CreateComputePipelines(handle, cache, count,
                                                                start_creation_clock(creation, infos), allocator, made);
    gpulap_end_creation(creation);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_create_ray_tracing(VkDevice handle, VkDeferredOperationKHR operation,
                                                              VkPipelineCache cache, uint32_t count,
                                                              const VkRayTracingPipelineCreateInfoKHR *infos,
                                                              const VkAllocationCallbacks *allocator,
                                                              VkPipeline *made) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    struct creation *creation =
        !operation || gpulap_prepare_to_defer(device->pipelines, operation)
            ? gpulap_begin_creation(device, "vkCreateRayTracingPipelinesKHR", count, infos, sizeof *infos, made)
            : NULL;
    for (uint32_t i = 0; creation && i < count; i++) {
        VkRayTracingPipelineCreateInfoKHR *info = (VkRayTracingPipelineCreateInfoKHR *)creation->infos + i;
        add_stages(device->pipelines, &creation->items[i].identity, info->stageCount, info->pStages);
        add_libraries(device->pipelines, &creation->items[i].identity, info->pLibraryInfo);
        gpulap_ask_for_feedback(creation, i, &info->pNext, &info->flags, info->stageCount);
    }
    const VkResult result = device->next.CreateRayTracingPipelinesKHR(
        handle, operation, cache, count, start_creation_clock(creation, infos), allocator, made);
    if (creation && result == VK_OPERATION_DEFERRED_KHR)
        gpulap_defer_creation(creation, operation);
    else
        gpulap_end_creation(creation);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_create_shaders(VkDevice handle, uint32_t count,
                                                          const VkShaderCreateInfoEXT *infos,
                                                          const VkAllocationCallbacks *allocator, VkShaderEXT *made) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    struct creation *creation = gpulap_begin_creation(device, "vkCreateShadersEXT", count, infos, sizeof *infos, made);
    for (uint32_t i = 0; creation && i < count; i++) {
        const VkShaderCreateInfoEXT *info = &infos[i];
        const bool is_spirv = info->codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT;
        const struct shader_code code = gpulap_read_shader_code(info->pCode, info->codeSize, is_spirv);
        gpulap_identity_add_stage(&creation->items[i].identity, info->stage, &code, is_spirv ? info->pName : "main",
                                  is_spirv ? info->pSpecializationInfo : NULL);
        add_subgroup_size(&creation->items[i].identity, info->pNext);
        creation->kind = TRACKED_SHADER_OBJECTS;
    }
    const VkResult result =
        device->next.CreateShadersEXT(handle, count, start_creation_clock(creation, infos), allocator, made);
    gpulap_end_creation(creation);
    return result;
}

/* ---- Their ends ---- */

static VKAPI_ATTR void VKAPI_CALL hook_destroy_module(VkDevice handle, VkShaderModule module,
                                                      const VkAllocationCallbacks *allocator) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    gpulap_pipelines_forget(device->pipelines, &device->pipelines->modules[TRACKED_MODULES], GPULAP_HANDLE_KEY(module));
    device->next.DestroyShaderModule(handle, module, allocator);
}

static VKAPI_ATTR void VKAPI_CALL hook_destroy_pipeline(VkDevice handle, VkPipeline pipeline,
                                                        const VkAllocationCallbacks *allocator) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    gpulap_objects_forget(device->objects, OBJECT_PIPELINE, GPULAP_HANDLE_KEY(pipeline));
    gpulap_pipelines_forget(device->pipelines, &device->pipelines->pipelines[TRACKED_PIPELINES],
                            GPULAP_HANDLE_KEY(pipeline));
    device->next.DestroyPipeline(handle, pipeline, allocator);
}

static VKAPI_ATTR void VKAPI_CALL hook_destroy_shader(VkDevice handle, VkShaderEXT shader,
                                                      const VkAllocationCallbacks *allocator) {
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    gpulap_pipelines_forget(device->pipelines, &device->pipelines->pipelines[TRACKED_SHADER_OBJECTS],
                            GPULAP_HANDLE_KEY(shader));
    device->next.DestroyShaderEXT(handle, shader, allocator);
}

const struct hook gpulap_pipeline_hooks[] = {
    GPULAP_HOOK(CreateShaderModule, hook_create_module),
    GPULAP_HOOK(GetShaderModuleIdentifierEXT, hook_identify_module),
    GPULAP_HOOK(GetShaderModuleCreateInfoIdentifierEXT, hook_identify_code),
    GPULAP_HOOK(CreateGraphicsPipelines, hook_create_graphics),
    GPULAP_HOOK(CreateComputePipelines, hook_create_compute),
    GPULAP_HOOK(CreateRayTracingPipelinesKHR, hook_create_ray_tracing),
    GPULAP_HOOK(CreateShadersEXT, hook_create_shaders),
    GPULAP_HOOK(DestroyShaderModule, hook_destroy_module),
    GPULAP_HOOK(DestroyPipeline, hook_destroy_pipeline),
    GPULAP_HOOK(DestroyShaderEXT, hook_destroy_shader),
    {0},
};
