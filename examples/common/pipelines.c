/* Fills in Vulkan's long structs for descriptors, render passes and pipelines. */
#include "pipelines.h"

/* ---- Descriptors ---- */

static VkDescriptorType descriptor_type(const struct gpu_resource *resource) {
    return resource->buffer ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
}

static VkDescriptorSet create_set(struct gpu *gpu, VkDescriptorSetLayout layout, uint32_t count,
                                  const struct gpu_resource *resources) {
    const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, count},
                                          {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, count}};
    const VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                             .maxSets = 1,
                                             .poolSizeCount = COUNT_OF(sizes),
                                             .pPoolSizes = sizes};
    VkDescriptorSetAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorSetCount = 1, .pSetLayouts = &layout};
    VK_CHECK(vkCreateDescriptorPool(gpu->device, &pool, NULL, &info.descriptorPool));
    gpu_own(gpu, VK_OBJECT_TYPE_DESCRIPTOR_POOL, (uint64_t)info.descriptorPool);
    VkDescriptorSet set;
    VK_CHECK(vkAllocateDescriptorSets(gpu->device, &info, &set));

    for (uint32_t i = 0; i < count; i++) {
        const VkWriteDescriptorSet write = {
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .dstSet = set,
            .dstBinding = i,
            .descriptorCount = 1,
            .descriptorType = descriptor_type(&resources[i]),
            .pBufferInfo = &(VkDescriptorBufferInfo){resources[i].buffer, 0, VK_WHOLE_SIZE},
            .pImageInfo = &(VkDescriptorImageInfo){.imageView = resources[i].image,
                                                   .imageLayout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL},
        };
        vkUpdateDescriptorSets(gpu->device, 1, &write, 0, NULL);
    }
    return set;
}

struct gpu_bindings gpu_create_bindings(struct gpu *gpu, uint32_t count, const struct gpu_resource *resources) {
    VkDescriptorSetLayoutBinding slots[GPU_MAX_BINDINGS];
    for (uint32_t i = 0; i < count; i++)
        slots[i] = (VkDescriptorSetLayoutBinding){i, descriptor_type(&resources[i]), 1, VK_SHADER_STAGE_ALL, NULL};
    const VkDescriptorSetLayoutCreateInfo set_info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = count, .pBindings = slots};
    VkDescriptorSetLayout set_layout;
    VK_CHECK(vkCreateDescriptorSetLayout(gpu->device, &set_info, NULL, &set_layout));
    gpu_own(gpu, VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT, (uint64_t)set_layout);

    const VkPipelineLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &set_layout,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_ALL, 0, GPU_CONSTANT_BYTES},
    };
    struct gpu_bindings bindings = {.set = count ? create_set(gpu, set_layout, count, resources) : VK_NULL_HANDLE};
    VK_CHECK(vkCreatePipelineLayout(gpu->device, &info, NULL, &bindings.layout));
    gpu_own(gpu, VK_OBJECT_TYPE_PIPELINE_LAYOUT, (uint64_t)bindings.layout);
    return bindings;
}

/* ---- Render passes ---- */

static VkRenderPass create_render_pass(struct gpu *gpu, uint32_t color_count, uint32_t image_count) {
    VkAttachmentDescription attachments[GPU_MAX_COLORS + 1];
    VkAttachmentReference references[GPU_MAX_COLORS + 1];
    for (uint32_t i = 0; i < image_count; i++) {
        attachments[i] = (VkAttachmentDescription){
            .format = i < color_count ? GPU_COLOR_FORMAT : GPU_DEPTH_FORMAT,
            .samples = VK_SAMPLE_COUNT_1_BIT,
            .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
            .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
            .stencilStoreOp = VK_ATTACHMENT_STORE_OP_DONT_CARE,
            .finalLayout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL,
        };
        references[i] = (VkAttachmentReference){i, i < color_count ? VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL
                                                                   : VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL};
    }
    const VkSubpassDescription subpass = {
        .colorAttachmentCount = color_count,
        .pColorAttachments = references,
        .pDepthStencilAttachment = image_count > color_count ? &references[color_count] : NULL,
    };
    const VkPipelineStageFlags outside = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkPipelineStageFlags inside = VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT;
    const VkAccessFlags write = VK_ACCESS_MEMORY_WRITE_BIT, any = write | VK_ACCESS_MEMORY_READ_BIT;
    const VkSubpassDependency dependencies[] = {{VK_SUBPASS_EXTERNAL, 0, outside, inside, write, any, 0},
                                                {0, VK_SUBPASS_EXTERNAL, inside, outside, write, any, 0}};
    const VkRenderPassCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
        .attachmentCount = image_count,
        .pAttachments = attachments,
        .subpassCount = 1,
        .pSubpasses = &subpass,
        .dependencyCount = COUNT_OF(dependencies),
        .pDependencies = dependencies,
    };
    VkRenderPass pass;
    VK_CHECK(vkCreateRenderPass(gpu->device, &info, NULL, &pass));
    gpu_own(gpu, VK_OBJECT_TYPE_RENDER_PASS, (uint64_t)pass);
    return pass;
}

struct gpu_pass gpu_create_pass(struct gpu *gpu, VkExtent2D size, uint32_t color_count, bool depth) {
    struct gpu_pass pass = {.size = size, .color_count = color_count, .image_count = color_count + depth};
    pass.handle = create_render_pass(gpu, color_count, pass.image_count);

    VkImageView views[GPU_MAX_COLORS + 1];
    for (uint32_t i = 0; i < pass.image_count; i++) {
        const bool color = i < color_count;
        const VkImageUsageFlags usage =
            color ? VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT : VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
        pass.images[i] = gpu_create_image(gpu, color ? GPU_COLOR_FORMAT : GPU_DEPTH_FORMAT, size, 1,
                                          usage | VK_IMAGE_USAGE_SAMPLED_BIT);
        views[i] = pass.images[i].view;
    }
    const VkFramebufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
        .renderPass = pass.handle,
        .attachmentCount = pass.image_count,
        .pAttachments = views,
        .width = size.width,
        .height = size.height,
        .layers = 1,
    };
    VK_CHECK(vkCreateFramebuffer(gpu->device, &info, NULL, &pass.framebuffer));
    gpu_own(gpu, VK_OBJECT_TYPE_FRAMEBUFFER, (uint64_t)pass.framebuffer);
    return pass;
}

void gpu_begin_pass(VkCommandBuffer commands, const struct gpu_pass *pass, VkSubpassContents contents) {
    VkClearValue clears[GPU_MAX_COLORS + 1] = {0};
    clears[pass->color_count].depthStencil.depth = 1;
    const VkRenderPassBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
        .renderPass = pass->handle,
        .framebuffer = pass->framebuffer,
        .renderArea.extent = pass->size,
        .clearValueCount = pass->image_count,
        .pClearValues = clears,
    };
    vkCmdBeginRenderPass(commands, &info, contents);
}

/* ---- Pipelines ---- */

static VkPipelineShaderStageCreateInfo create_stage(struct gpu *gpu, VkShaderStageFlagBits stage,
                                                    struct gpu_shader shader) {
    const VkShaderModuleCreateInfo module = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = shader.size_bytes, .pCode = shader.code};
    VkPipelineShaderStageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = stage, .pName = "main"};
    VK_CHECK(vkCreateShaderModule(gpu->device, &module, NULL, &info.module));
    gpu_own(gpu, VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)info.module);
    return info;
}

struct gpu_pipeline gpu_create_graphics_pipeline(struct gpu *gpu, const struct gpu_graphics_desc *desc) {
    VkPipelineShaderStageCreateInfo stages[2] = {create_stage(gpu, VK_SHADER_STAGE_VERTEX_BIT, desc->vertex)};
    if (desc->fragment.code)
        stages[1] = create_stage(gpu, VK_SHADER_STAGE_FRAGMENT_BIT, desc->fragment);

    const VkExtent2D size = desc->pass->size;
    const VkPipelineViewportStateCreateInfo viewport = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
        .viewportCount = 1,
        .pViewports = &(VkViewport){.width = (float)size.width, .height = (float)size.height, .maxDepth = 1},
        .scissorCount = 1,
        .pScissors = &(VkRect2D){.extent = size},
    };
    VkPipelineColorBlendAttachmentState opaque[GPU_MAX_COLORS];
    for (uint32_t i = 0; i < GPU_MAX_COLORS; i++)
        opaque[i] = (VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xf};
    const VkPipelineColorBlendStateCreateInfo blend = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = desc->pass->color_count,
        .pAttachments = opaque,
    };
    const VkPipelineVertexInputStateCreateInfo input = {.sType =
                                                            VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    const VkPipelineInputAssemblyStateCreateInfo assembly = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    const VkPipelineRasterizationStateCreateInfo rasterization = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    const VkPipelineMultisampleStateCreateInfo multisample = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    const VkPipelineDepthStencilStateCreateInfo depth = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
        .depthTestEnable = VK_TRUE,
        .depthWriteEnable = VK_TRUE,
        .depthCompareOp = VK_COMPARE_OP_LESS_OR_EQUAL,
    };
    const VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = desc->next,
        .stageCount = desc->fragment.code ? 2 : 1,
        .pStages = stages,
        .pVertexInputState = &input,
        .pInputAssemblyState = &assembly,
        .pViewportState = &viewport,
        .pRasterizationState = &rasterization,
        .pMultisampleState = &multisample,
        .pDepthStencilState = &depth,
        .pColorBlendState = &blend,
        .layout = desc->bindings.layout,
        .renderPass = desc->pass->handle,
    };
    struct gpu_pipeline pipeline = {.bind_point = VK_PIPELINE_BIND_POINT_GRAPHICS, .bindings = desc->bindings};
    VK_CHECK(vkCreateGraphicsPipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline.handle));
    gpu_own(gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline.handle);
    return pipeline;
}

struct gpu_pipeline gpu_create_compute_pipeline(struct gpu *gpu, struct gpu_bindings bindings,
                                                struct gpu_shader shader) {
    const VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                              .stage = create_stage(gpu, VK_SHADER_STAGE_COMPUTE_BIT, shader),
                                              .layout = bindings.layout};
    struct gpu_pipeline pipeline = {.bind_point = VK_PIPELINE_BIND_POINT_COMPUTE, .bindings = bindings};
    VK_CHECK(vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline.handle));
    gpu_own(gpu, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline.handle);
    return pipeline;
}

void gpu_bind(VkCommandBuffer commands, const struct gpu_pipeline *pipeline) {
    const struct gpu_bindings *bindings = &pipeline->bindings;
    vkCmdBindPipeline(commands, pipeline->bind_point, pipeline->handle);
    if (bindings->set)
        vkCmdBindDescriptorSets(commands, pipeline->bind_point, bindings->layout, 0, 1, &bindings->set, 0, NULL);
}

void gpu_push(VkCommandBuffer commands, const struct gpu_pipeline *pipeline, const void *constants,
              uint32_t size_bytes) {
    vkCmdPushConstants(commands, pipeline->bindings.layout, VK_SHADER_STAGE_ALL, 0, size_bytes, constants);
}
