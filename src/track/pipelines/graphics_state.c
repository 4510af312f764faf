/* Reads a graphics pipeline's state. A pointer that Vulkan ignores may point anywhere, and state that is dynamic may
 * hold anything, so each is read only where the driver must read it too. */
#include "track/pipelines/graphics_state.h"

#include "track/dispatch/pnext.h"

#define SUBSET_VERTEX_INPUT VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT
#define SUBSET_PRE_RASTERISATION VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT
#define SUBSET_FRAGMENT_SHADER VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT
#define SUBSET_FRAGMENT_OUTPUT VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT

/* Pieces of state go by the VkDynamicState that would replace them. This one has none. */
#define STATE_ATTACHMENT_FORMATS VK_DYNAMIC_STATE_MAX_ENUM

/* Evaluates `value` only if the state is static. */
#define ADD_IF_STATIC(state, value)             \
    (is_dynamic(info, VK_DYNAMIC_STATE_##state) \
         ? (void)0                              \
         : gpulap_identity_add_state(identity, VK_DYNAMIC_STATE_##state, value))

VkGraphicsPipelineLibraryFlagsEXT gpulap_graphics_subsets(const VkGraphicsPipelineCreateInfo *info, bool is_library) {
    const VkGraphicsPipelineLibraryCreateInfoEXT *chosen =
        gpulap_pnext_find(info->pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    const VkPipelineLibraryCreateInfoKHR *linked =
        gpulap_pnext_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
    if (chosen)
        return chosen->flags;
    if (is_library || (linked && linked->libraryCount))
        return 0;
    return SUBSET_VERTEX_INPUT | SUBSET_PRE_RASTERISATION | SUBSET_FRAGMENT_SHADER | SUBSET_FRAGMENT_OUTPUT;
}

static bool is_dynamic(const VkGraphicsPipelineCreateInfo *info, VkDynamicState state) {
    for (uint32_t i = 0; info->pDynamicState && i < info->pDynamicState->dynamicStateCount; i++)
        if (info->pDynamicState->pDynamicStates[i] == state)
            return true;
    return false;
}

static uint64_t hash_vertex_attributes(const VkPipelineVertexInputStateCreateInfo *input) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < input->vertexAttributeDescriptionCount; i++)
        sum += gpulap_hash_bytes(0, &input->pVertexAttributeDescriptions[i], sizeof(VkVertexInputAttributeDescription));
    return sum;
}

static void add_vertex_input(struct pipeline_identity *identity, const VkGraphicsPipelineCreateInfo *info) {
    if (info->pVertexInputState)
        ADD_IF_STATIC(VERTEX_INPUT_EXT, hash_vertex_attributes(info->pVertexInputState));
    if (info->pInputAssemblyState)
        ADD_IF_STATIC(PRIMITIVE_TOPOLOGY, info->pInputAssemblyState->topology);
}

static void add_rasterisation(struct pipeline_identity *identity, const VkGraphicsPipelineCreateInfo *info) {
    const VkPipelineRasterizationStateCreateInfo *state = info->pRasterizationState;
    ADD_IF_STATIC(RASTERIZER_DISCARD_ENABLE, identity->discards = state->rasterizerDiscardEnable);
    ADD_IF_STATIC(POLYGON_MODE_EXT, state->polygonMode);
    ADD_IF_STATIC(CULL_MODE, state->cullMode);
    ADD_IF_STATIC(FRONT_FACE, state->frontFace);
    ADD_IF_STATIC(DEPTH_BIAS_ENABLE, state->depthBiasEnable);
}

/* A test that is off adds nothing, like one without an attachment, which a library cannot tell from it. */
static void add_depth_and_stencil(struct pipeline_identity *identity, const VkGraphicsPipelineCreateInfo *info) {
    const VkPipelineDepthStencilStateCreateInfo *state = info->pDepthStencilState;
    if (!is_dynamic(info, VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE) && state->depthTestEnable) {
        ADD_IF_STATIC(DEPTH_WRITE_ENABLE, state->depthWriteEnable);
        ADD_IF_STATIC(DEPTH_COMPARE_OP, state->depthCompareOp);
    }
    if (!is_dynamic(info, VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE) && state->stencilTestEnable)
        ADD_IF_STATIC(STENCIL_OP, (uint64_t)state->front.compareOp << 32 | state->front.passOp);
}

static void add_blending(struct pipeline_identity *identity, const VkGraphicsPipelineCreateInfo *info) {
    const bool has_mask = !is_dynamic(info, VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT);
    const bool has_enable = !is_dynamic(info, VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT);
    const bool has_equation = !is_dynamic(info, VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT) &&
                              !is_dynamic(info, VK_DYNAMIC_STATE_COLOR_BLEND_ADVANCED_EXT);
    for (uint32_t i = 0; (has_mask || has_enable) && i < info->pColorBlendState->attachmentCount; i++) {
        const VkPipelineColorBlendAttachmentState *own = &info->pColorBlendState->pAttachments[i];
        const VkBool32 blends = has_enable && own->blendEnable;
        VkPipelineColorBlendAttachmentState used =
            blends && has_equation ? *own : (VkPipelineColorBlendAttachmentState){0};
        used.blendEnable = blends;
        used.colorWriteMask = has_mask ? own->colorWriteMask : 0;
        gpulap_identity_add_state(identity, VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT,
                                  gpulap_hash_bytes(i, &used, sizeof used));
    }
}

/* What a pipeline draws into. */
struct pipeline_targets {
    uint64_t formats; /* a hash */
    bool has_colour, has_depth;
};

static struct pipeline_targets find_targets(const VkGraphicsPipelineCreateInfo *info, bool has_output,
                                            const struct tracked_pass *pass) {
    if (pass && info->subpass < pass->subpass_count)
        return (struct pipeline_targets){pass->formats + info->subpass, pass->subpasses[info->subpass].has_colour,
                                         pass->subpasses[info->subpass].has_depth};
    if (info->renderPass)
        return (struct pipeline_targets){0};
    if (!has_output) /* the formats are another library's, so the depth state must be there in case */
        return (struct pipeline_targets){.has_depth = true};
    const VkPipelineRenderingCreateInfo *rendering =
        gpulap_pnext_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO);
    if (!rendering)
        return (struct pipeline_targets){0};
    struct pipeline_targets targets = {
        .formats = (uint64_t)rendering->depthAttachmentFormat << 32 | rendering->stencilAttachmentFormat,
        .has_depth = rendering->depthAttachmentFormat || rendering->stencilAttachmentFormat};
    for (uint32_t i = 0; i < rendering->colorAttachmentCount; i++) {
        targets.formats = gpulap_hash_bytes(targets.formats, &rendering->pColorAttachmentFormats[i], sizeof(VkFormat));
        targets.has_colour |= rendering->pColorAttachmentFormats[i] != VK_FORMAT_UNDEFINED;
    }
    return targets;
}

void gpulap_identity_add_graphics_state(struct pipeline_identity *identity, const VkGraphicsPipelineCreateInfo *info,
                                        VkGraphicsPipelineLibraryFlagsEXT subsets, const struct tracked_pass *pass) {
    if (subsets & SUBSET_VERTEX_INPUT && !(identity->stages & VK_SHADER_STAGE_MESH_BIT_EXT))
        add_vertex_input(identity, info);
    if (subsets & SUBSET_PRE_RASTERISATION && info->pRasterizationState)
        add_rasterisation(identity, info);
    if (identity->discards || !(subsets & (SUBSET_FRAGMENT_SHADER | SUBSET_FRAGMENT_OUTPUT)))
        return;
    const struct pipeline_targets targets = find_targets(info, subsets & SUBSET_FRAGMENT_OUTPUT, pass);
    if (subsets & SUBSET_FRAGMENT_SHADER && targets.has_depth && info->pDepthStencilState)
        add_depth_and_stencil(identity, info);
    if (!(subsets & SUBSET_FRAGMENT_OUTPUT))
        return;
    gpulap_identity_add_state(identity, STATE_ATTACHMENT_FORMATS, targets.formats);
    if (info->pMultisampleState) {
        ADD_IF_STATIC(RASTERIZATION_SAMPLES_EXT, info->pMultisampleState->rasterizationSamples);
        ADD_IF_STATIC(ALPHA_TO_COVERAGE_ENABLE_EXT, info->pMultisampleState->alphaToCoverageEnable);
    }
    if (targets.has_colour && info->pColorBlendState)
        add_blending(identity, info);
}
