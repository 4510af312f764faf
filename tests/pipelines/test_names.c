/* The names of pipelines, shader objects and passes that the program has not named. */
#include "pipelines/rig.h"

#include <stdio.h>

#define IGNORED ((void *)(uintptr_t)8) /* reading it crashes */

struct name {
    char text[256];
};

/* The name of the scope that a command gets. */
static struct name name_of(VkPipelineBindPoint point, VkPipeline pipeline) {
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    VK(CmdBindPipeline)(commands, point, pipeline);
    if (point == VK_PIPELINE_BIND_POINT_GRAPHICS) {
        app_begin_rendering(app, commands, 0, 0);
        app->vk.CmdDraw(commands, 3, 1, 0, 0);
        app->vk.CmdEndRendering(commands);
    } else if (point == VK_PIPELINE_BIND_POINT_COMPUTE) {
        app->vk.CmdDispatch(commands, 1, 1, 1);
    } else {
        VK(CmdTraceRaysIndirect2KHR)(commands, 1);
    }
    app_end(app, commands);
    struct name name;
    (void)snprintf(name.text, sizeof name.text, "%s", app_run(app, 1, &commands)->scopes[0].name);
    return name;
}

static struct name compute_name(VkComputePipelineCreateInfo info) {
    return name_of(VK_PIPELINE_BIND_POINT_COMPUTE, create_compute(info));
}

static void assert_name(struct name name, const char *expected) {
    assert_string_equal(without_hashes(name.text), expected);
}

static void assert_same(struct name one, struct name other, bool are_same) {
    if ((strcmp(one.text, other.text) == 0) != are_same)
        fail_msg("\"%s\" and \"%s\" should %s", one.text, other.text, are_same ? "be the same" : "differ");
}

/* ---- Compute ---- */

static void a_name_has_the_best_of_what_the_module_says(void **state) {
    static const struct {
        struct source source;
        const char *entry_point, *expected;
    } cases[] = {
        {{.file = "/src/shaders/blur.comp", .string = "other.h", .function = "gauss(vf2;"}, "main", "blur.comp HASH"},
        {{.file = "C:\\fx\\post.hlsl"}, "Bloom", "post.hlsl:Bloom HASH"},
        {{.string = "shaders/sky.slang"}, "main", "sky.slang HASH"},
        {{.string = "x is %.2f", .function = "gauss(vf2;", .block = "Pixels"}, "main", "comp(gauss Pixels) HASH"},
        {{.function = "main", .block = "Pixels"}, "main", "comp(Pixels) HASH"},
        {{.function = "gauss("}, "Reduce", "comp(Reduce) HASH"},
        {{.file = "a\033[2J.comp"}, "main", "a?[2J.comp HASH"},
        {{0}, "main", "comp HASH"},
    };
    start(state, GPULAP_AUTO_DRAWS);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        VkComputePipelineCreateInfo info = compute_info(cases[i].source);
        info.stage.pName = cases[i].entry_point;
        assert_name(compute_name(info), cases[i].expected);
    }
}

static void a_name_is_the_same_on_every_machine_and_follows_the_code(void **state) {
    start(state, GPULAP_AUTO_DRAWS);
    const struct name name = compute_name(compute_info((struct source){.file = "blur.comp"}));
    assert_string_equal(name.text, "blur.comp e1176030");
    assert_same(name, compute_name(compute_info((struct source){.file = "blur.comp"})), true);
    assert_same(name, compute_name(compute_info((struct source){.file = "blur.comp", .body = 1})), false);
}

static void constants_count_but_neither_their_order_nor_the_bytes_between(void **state) {
    start(state, GPULAP_AUTO_DRAWS);
    VkSpecializationMapEntry entries[] = {{0, 0, 4}, {1, 8, 4}};
    uint32_t data[] = {16, 0, 32};
    VkComputePipelineCreateInfo info = compute_info((struct source){0});
    info.stage.pSpecializationInfo = &(VkSpecializationInfo){2, entries, sizeof data, data};
    const struct name first = compute_name(info);
    data[0] = 32, data[2] = 16;
    assert_same(first, compute_name(info), false);
    entries[0].constantID = 1, entries[1].constantID = 0, data[1] = 99;
    assert_same(first, compute_name(info), true);
}

static void inline_code_and_an_identifier_stand_for_their_module(void **state) {
    start(state, GPULAP_AUTO_DRAWS);
    const struct source source = {.file = "blur.comp"};
    VkComputePipelineCreateInfo info = compute_info(source);
    const struct name name = compute_name(info);
    VkShaderModuleIdentifierEXT identifier;
    VK(GetShaderModuleIdentifierEXT)(app->device, info.stage.module, &identifier);
    VK(DestroyShaderModule)(app->device, info.stage.module, NULL);
    info.stage.module = VK_NULL_HANDLE;

    const VkShaderModuleCreateInfo code = assemble(source);
    info.stage.pNext = &code;
    assert_same(name, compute_name(info), true);
    info.stage.pNext = &(VkDebugUtilsObjectNameInfoEXT){VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, &code,
                                                        .pObjectName = "soften"};
    assert_name(compute_name(info), "soften HASH");
    info.stage.pNext = &(VkPipelineShaderStageModuleIdentifierCreateInfoEXT){
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT, NULL, identifier.identifierSize,
        identifier.identifier};
    assert_same(name, compute_name(info), true);
    identifier.identifier[7]++;
    const struct name unseen = compute_name(info);
    assert_name(unseen, "comp HASH");
    identifier.identifier[7]++;
    assert_same(unseen, compute_name(info), false);
}

static void the_programs_names_come_first(void **state) {
    start(state, GPULAP_AUTO_DRAWS);
    const VkComputePipelineCreateInfo info = compute_info((struct source){.file = "blur.comp"});
    set_name(VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)info.stage.module, "soften");
    const VkPipeline pipeline = create_compute(info);
    assert_name(name_of(VK_PIPELINE_BIND_POINT_COMPUTE, pipeline), "soften HASH");
    set_name(VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, "bloom 2");
    assert_name(name_of(VK_PIPELINE_BIND_POINT_COMPUTE, pipeline), "bloom 2");
    set_name(VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, NULL);
    assert_name(name_of(VK_PIPELINE_BIND_POINT_COMPUTE, pipeline), "soften HASH");
    VK(DestroyPipeline)(app->device, pipeline, NULL);
    assert_name(name_of(VK_PIPELINE_BIND_POINT_COMPUTE, pipeline), "Dispatch");
}

static void binding_and_dispatching_take_no_lock_and_outlast_the_pipeline(void **state) {
    start(state, GPULAP_AUTO_DRAWS);
    const VkPipeline pipelines[] = {create_compute(compute_info((struct source){.file = "light.comp"})),
                                    create_compute(compute_info((struct source){.file = "heavy.comp"}))};
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    uint64_t locks = 0;
    for (uint32_t i = 0; i < 4; i++) {
        locks = i == 2 ? mock_locks_taken() : locks;
        VK(CmdBindPipeline)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipelines[i % 2]);
        app->vk.CmdDispatch(commands, i % 2 ? 100 : 1, 1, 1);
    }
    assert_int_equal(mock_locks_taken(), locks);
    app_end(app, commands);
    app_submit(app, 1, &commands, VK_NULL_HANDLE);
    mock_run(app->f->mock);
    VK(DestroyPipeline)(app->device, pipelines[0], NULL);
    app_wait_idle(app);
    assert_string_equal(without_hashes(fixture_tree(app->f, app_last_frame(app))),
                        "light.comp HASH=1 heavy.comp HASH=100 light.comp HASH=1 heavy.comp HASH=100");
}

/* ---- Graphics ---- */

struct graphics {
    VkGraphicsPipelineCreateInfo info;
    VkPipelineShaderStageCreateInfo stages[2];
    VkPipelineVertexInputStateCreateInfo input;
    VkPipelineInputAssemblyStateCreateInfo assembly;
    VkPipelineRasterizationStateCreateInfo raster;
    VkPipelineMultisampleStateCreateInfo samples;
    VkPipelineDepthStencilStateCreateInfo depth;
    VkPipelineColorBlendAttachmentState attachment;
    VkPipelineColorBlendStateCreateInfo blend;
    VkFormat colour;
    VkPipelineRenderingCreateInfo rendering;
};

static void describe_graphics(struct graphics *g) {
    *g = (struct graphics){.info = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, &g->rendering, .stageCount = 2,
                                    .pStages = g->stages, .pVertexInputState = &g->input,
                                    .pInputAssemblyState = &g->assembly, .pTessellationState = IGNORED,
                                    .pRasterizationState = &g->raster, .pMultisampleState = &g->samples,
                                    .pDepthStencilState = &g->depth, .pColorBlendState = &g->blend},
                           .stages = {stage_of(VK_SHADER_STAGE_FRAGMENT_BIT, (struct source){.file = "sky.frag"}),
                                      stage_of(VK_SHADER_STAGE_VERTEX_BIT, (struct source){.file = "sky.vert"})},
                           .depth.depthTestEnable = VK_TRUE,
                           .blend = {.attachmentCount = 1, .pAttachments = &g->attachment},
                           .colour = VK_FORMAT_R8G8B8A8_UNORM,
                           .rendering = {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, NULL, 0, 1, &g->colour,
                                         VK_FORMAT_D32_SFLOAT, VK_FORMAT_UNDEFINED}};
}

static VkPipeline create_graphics(const VkGraphicsPipelineCreateInfo *info) {
    VkPipeline pipeline;
    MUST(VK(CreateGraphicsPipelines)(app->device, VK_NULL_HANDLE, 1, info, NULL, &pipeline));
    return pipeline;
}

static struct name graphics_name(const VkGraphicsPipelineCreateInfo *info) {
    return name_of(VK_PIPELINE_BIND_POINT_GRAPHICS, create_graphics(info));
}

static void static_state_counts_and_dynamic_state_does_not(void **state) {
    start(state, GPULAP_AUTO_DRAWS);
    struct graphics g;
    describe_graphics(&g);
    assert_name(graphics_name(&g.info), "sky.vert+sky.frag HASH");
    const struct {
        void *field;
        VkDynamicState state;
    } cases[] = {{&g.assembly.topology, VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY},
                 {&g.raster.cullMode, VK_DYNAMIC_STATE_CULL_MODE},
                 {&g.depth.depthWriteEnable, VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE},
                 {&g.samples.rasterizationSamples, VK_DYNAMIC_STATE_RASTERIZATION_SAMPLES_EXT},
                 {&g.attachment.blendEnable, VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (uint32_t is_dynamic = 0; is_dynamic < 2; is_dynamic++) {
            const VkPipelineDynamicStateCreateInfo dynamic = {.dynamicStateCount = is_dynamic,
                                                              .pDynamicStates = &cases[i].state};
            g.info.pDynamicState = &dynamic;
            const struct name before = graphics_name(&g.info);
            *(unsigned char *)cases[i].field ^= 1;
            assert_same(before, graphics_name(&g.info), is_dynamic);
        }
    }
}

static void pointers_that_vulkan_ignores_are_not_followed(void **state) {
    start(state, GPULAP_AUTO_DRAWS);
    struct graphics g;
    describe_graphics(&g);
    g.raster.rasterizerDiscardEnable = VK_TRUE;
    g.info.pMultisampleState = IGNORED, g.info.pDepthStencilState = IGNORED, g.info.pColorBlendState = IGNORED;
    g.rendering.pColorAttachmentFormats = IGNORED;
    assert_name(graphics_name(&g.info), "sky.vert+sky.frag HASH");

    g.raster.rasterizerDiscardEnable = VK_FALSE;
    g.info.pMultisampleState = &g.samples;
    g.info.renderPass = app_create_pass(app, 1, (uint32_t[]){0}); /* whose subpass has no attachment */
    assert_name(graphics_name(&g.info), "sky.vert+sky.frag HASH");

    g.info.renderPass = VK_NULL_HANDLE;
    g.rendering.colorAttachmentCount = 0, g.rendering.depthAttachmentFormat = VK_FORMAT_UNDEFINED;
    g.stages[1] = stage_of(VK_SHADER_STAGE_MESH_BIT_EXT, (struct source){0});
    g.info.pVertexInputState = IGNORED, g.info.pInputAssemblyState = IGNORED;
    assert_name(graphics_name(&g.info), "mesh+sky.frag HASH");

    describe_graphics(&g);
    const VkDynamicState states[] = {VK_DYNAMIC_STATE_VERTEX_INPUT_EXT, VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT,
                                     VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT, VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT};
    g.info.pDynamicState =
        &(VkPipelineDynamicStateCreateInfo){.dynamicStateCount = COUNT_OF(states), .pDynamicStates = states};
    g.info.pVertexInputState = IGNORED, g.blend.pAttachments = IGNORED;
    assert_name(graphics_name(&g.info), "sky.vert+sky.frag HASH");
}

static void a_linked_pipeline_has_the_name_of_a_whole_one(void **state) {
    start(state, GPULAP_AUTO_DRAWS);
    struct graphics g;
    describe_graphics(&g);
    VkPipeline parts[4];
    for (uint32_t part = 0; part < 4; part++) {
        VkPipelineRenderingCreateInfo rendering = g.rendering;
        rendering.pColorAttachmentFormats = part == 3 ? &g.colour : IGNORED;
        const VkGraphicsPipelineLibraryCreateInfoEXT subset = {
            VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, &rendering, 1u << part};
        parts[3 - part] = create_graphics(&(VkGraphicsPipelineCreateInfo){
            g.info.sType, &subset, VK_PIPELINE_CREATE_LIBRARY_BIT_KHR, 1,
            part == 1 || part == 2 ? &g.stages[2 - part] : IGNORED, .pVertexInputState = part == 0 ? &g.input : IGNORED,
            .pInputAssemblyState = part == 0 ? &g.assembly : IGNORED,
            .pRasterizationState = part == 1 ? &g.raster : IGNORED,
            .pDepthStencilState = part == 2 ? &g.depth : IGNORED, .pMultisampleState = part >= 2 ? &g.samples : IGNORED,
            .pColorBlendState = part == 3 ? &g.blend : IGNORED});
    }
    const VkPipelineLibraryCreateInfoKHR libraries = {VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, NULL, 4,
                                                      parts};
    const VkGraphicsPipelineCreateInfo linked = {g.info.sType, &libraries, .stageCount = 1, .pStages = IGNORED,
                                                 .pRasterizationState = IGNORED};
    assert_same(graphics_name(&linked), graphics_name(&g.info), true);
}

static void shader_objects_are_named_as_they_are_bound_together(void **state) {
    start(state, GPULAP_AUTO_DRAWS);
    const VkShaderStageFlagBits stages[] = {VK_SHADER_STAGE_VERTEX_BIT, VK_SHADER_STAGE_FRAGMENT_BIT,
                                            VK_SHADER_STAGE_COMPUTE_BIT};
    const char *const files[] = {"sky.vert", "sky.frag", "blur.comp"};
    VkShaderEXT shaders[3];
    for (size_t i = 0; i < COUNT_OF(shaders); i++) {
        const VkShaderModuleCreateInfo code = assemble((struct source){.file = files[i]});
        const VkShaderCreateInfoEXT info = {.stage = stages[i],
                                            .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
                                            .codeSize = code.codeSize,
                                            .pCode = code.pCode,
                                            .pName = "main"};
        MUST(VK(CreateShadersEXT)(app->device, 1, &info, NULL, &shaders[i]));
    }
    set_name(VK_OBJECT_TYPE_SHADER_EXT, (uint64_t)shaders[1], "clouds");
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    VK(CmdBindShadersEXT)(commands, 3, stages, shaders);
    app->vk.CmdDispatch(commands, 1, 1, 1);
    app_begin_rendering(app, commands, 0, 0);
    app->vk.CmdDraw(commands, 3, 2, 0, 0);
    VK(CmdBindShadersEXT)(commands, 1, &stages[1], NULL);
    app->vk.CmdDraw(commands, 3, 4, 0, 0);
    app->vk.CmdEndRendering(commands);
    app_end(app, commands);
    assert_string_equal(without_hashes(fixture_tree(app->f, app_run(app, 1, &commands))),
                        "blur.comp HASH=1 sky.vert+clouds HASH=2 sky.vert HASH=4");
    VK(DestroyShaderEXT)(app->device, shaders[0], NULL);
}

/* ---- Ray tracing ---- */

static void a_deferred_pipeline_is_named_once_it_exists(void **state) {
    start(state, GPULAP_AUTO_DRAWS);
    const VkPipelineShaderStageCreateInfo stages[] = {
        stage_of(VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, (struct source){.file = "metal.rchit"}),
        stage_of(VK_SHADER_STAGE_MISS_BIT_KHR, (struct source){0}),
        stage_of(VK_SHADER_STAGE_RAYGEN_BIT_KHR, (struct source){.file = "path.rgen"})};
    VkRayTracingPipelineCreateInfoKHR info = {VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR, .stageCount = 2,
                                              .pStages = stages};
    VkPipeline library, pipeline;
    MUST(VK(CreateRayTracingPipelinesKHR)(app->device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1, &info, NULL, &library));
    take_heard();

    const VkDeferredOperationKHR operation = (VkDeferredOperationKHR)77;
    info.stageCount = 1, info.pStages = &stages[2];
    info.pLibraryInfo = &(VkPipelineLibraryCreateInfoKHR){.libraryCount = 1, .pLibraries = &library};
    assert_int_equal(
        VK(CreateRayTracingPipelinesKHR)(app->device, operation, VK_NULL_HANDLE, 1, &info, NULL, &pipeline),
        VK_OPERATION_DEFERRED_KHR);
    mock_sleep(50000);
    MUST(VK(DeferredOperationJoinKHR)(app->device, operation));
    VK(DestroyDeferredOperationKHR)(app->device, operation, NULL);
    const char *lines = take_heard();
    assert_non_null(strstr(lines, "vkDeferredOperationJoinKHR path.rgen+metal.rchit+1 HASH=1000\n"));
    assert_non_null(strstr(lines, "path.rgen+metal.rchit+1 HASH: creation time=1000\n"));
    assert_name(name_of(VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, pipeline), "path.rgen+metal.rchit+1 HASH");
}

/* ---- Passes ---- */

static void render_into(VkCommandBuffer commands, VkFormat colour, VkFormat depth, VkRenderingFlags flags,
                        uint32_t ticks) {
    VkRenderingAttachmentInfo attachments[2] = {{0}, {0}};
    for (size_t i = 0; i < 2; i++)
        if (i ? depth : colour)
            MUST(VK(CreateImageView)(app->device, &(VkImageViewCreateInfo){.format = i ? depth : colour}, NULL,
                                     &attachments[i].imageView));
    const VkRenderingInfo info = {VK_STRUCTURE_TYPE_RENDERING_INFO, .flags = flags,
                                  .renderArea.extent = {640, 480},  .colorAttachmentCount = 1,
                                  .pColorAttachments = attachments, .pDepthAttachment = &attachments[1]};
    app->vk.CmdBeginRendering(commands, &info);
    app->vk.CmdDraw(commands, 3, ticks, 0, 0);
    app->vk.CmdEndRendering(commands);
}

static void passes_of_one_size_differ_by_formats_and_then_by_order(void **state) {
    start(state, GPULAP_AUTO_PASSES);
    const VkCommandBuffer buffers[] = {app_record(app, MOCK_GRAPHICS, 0), app_record(app, MOCK_GRAPHICS, 0)};
    render_into(buffers[1], VK_FORMAT_R16G16B16A16_SFLOAT, VK_FORMAT_UNDEFINED, VK_RENDERING_SUSPENDING_BIT, 4);
    render_into(buffers[1], VK_FORMAT_R16G16B16A16_SFLOAT, VK_FORMAT_UNDEFINED, VK_RENDERING_RESUMING_BIT, 5);
    GPULAP_CMD_BEGIN(buffers[1], "post");
    render_into(buffers[1], VK_FORMAT_R16G16B16A16_SFLOAT, VK_FORMAT_UNDEFINED, 0, 6);
    GPULAP_CMD_END(buffers[1]);
    render_into(buffers[0], VK_FORMAT_R8_SINT, VK_FORMAT_D32_SFLOAT, 0, 1);
    render_into(buffers[0], VK_FORMAT_R16G16B16A16_SFLOAT, VK_FORMAT_UNDEFINED, 0, 2);
    app_end(app, buffers[0]);
    app_end(app, buffers[1]);
    for (int frame = 0; frame < 2; frame++)
        assert_tree(app->f, app_run(app, 2, buffers),
                    "rendering 640x480 VkFormat14+D32F=1 rendering 640x480 RGBA16F=2 rendering 640x480 RGBA16F #2=4 "
                    "rendering 640x480 RGBA16F #2=5 post=6(rendering 640x480 RGBA16F=6)");
}

static void a_loop_of_passes_gets_few_names(void **state) {
    start(state, GPULAP_AUTO_PASSES);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    for (int i = 0; i < 100; i++)
        render_into(commands, VK_FORMAT_UNDEFINED, VK_FORMAT_D16_UNORM, 0, 1);
    app_end(app, commands);
    const gpulap_frame *frame = app_run(app, 1, &commands);
    assert_string_equal(frame->scopes[14].name, "rendering 640x480 D16 #15");
    assert_string_equal(frame->scopes[15].name, "rendering 640x480 D16 #16+");
    assert_string_equal(frame->scopes[99].name, "rendering 640x480 D16 #16+");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        APP_TEST(a_name_has_the_best_of_what_the_module_says),
        APP_TEST(a_name_is_the_same_on_every_machine_and_follows_the_code),
        APP_TEST(constants_count_but_neither_their_order_nor_the_bytes_between),
        APP_TEST(inline_code_and_an_identifier_stand_for_their_module),
        APP_TEST(the_programs_names_come_first),
        APP_TEST(binding_and_dispatching_take_no_lock_and_outlast_the_pipeline),
        APP_TEST(static_state_counts_and_dynamic_state_does_not),
        APP_TEST(pointers_that_vulkan_ignores_are_not_followed),
        APP_TEST(a_linked_pipeline_has_the_name_of_a_whole_one),
        APP_TEST(shader_objects_are_named_as_they_are_bound_together),
        APP_TEST(a_deferred_pipeline_is_named_once_it_exists),
        APP_TEST(passes_of_one_size_differ_by_formats_and_then_by_order),
        APP_TEST(a_loop_of_passes_gets_few_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
