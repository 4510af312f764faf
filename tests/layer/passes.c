/* Render passes and dynamic rendering. */
#include "rig.h"

#include "cover.frag.h"
#include "cover.vert.h"

#include <dlfcn.h>
#include <unistd.h>

#define SIZE ((VkExtent2D){16, 8})

static void pass_with_labels(VkCommandBuffer commands, const struct gpu_pass *pass) {
    gpu_begin_pass(commands, pass, VK_SUBPASS_CONTENTS_INLINE);
    begin_label(commands, "sky");
    end_label(commands);
    vkCmdEndRenderPass(commands);
    gpu_barrier(commands);
}

/* `view` may be null. */
static void begin_rendering(VkCommandBuffer commands, VkRenderingFlags flags, uint32_t view_mask, VkImageView view) {
    const VkRenderingAttachmentInfo color = {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                             .imageView = view,
                                             .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                             .loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE};
    const VkRenderingInfo info = {.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                  .flags = flags,
                                  .renderArea.extent = SIZE,
                                  .layerCount = 1,
                                  .viewMask = view_mask,
                                  .colorAttachmentCount = view != VK_NULL_HANDLE,
                                  .pColorAttachments = &color};
    vkCmdBeginRendering(commands, &info);
}

static VkCommandBuffer render_part(VkCommandBuffer commands, const char *name, VkRenderingFlags flags) {
    begin_label(commands, name);
    begin_rendering(commands, flags, 0, VK_NULL_HANDLE);
    vkCmdEndRendering(commands);
    end_label(commands);
    return commands;
}

static void a_pass_is_named_after_itself_or_its_framebuffer(void) {
    open_device();
    const struct gpu_pass pass = gpu_create_pass(&gpu, SIZE, 1, false);
    VkCommandBuffer commands = begin_primary(0);
    pass_with_labels(commands, &pass);
    set_name(VK_OBJECT_TYPE_FRAMEBUFFER, (uint64_t)pass.framebuffer, "screen(1)");
    pass_with_labels(commands, &pass);
    set_name(VK_OBJECT_TYPE_RENDER_PASS, (uint64_t)pass.handle, "forward 2");
    pass_with_labels(commands, &pass);
    RUN(end(commands));
    EXPECT_FRAMES("submit(render pass 1 16x8 RGBA8(sky), screen(sky), forward 2(sky))");
}

static void a_pass_that_is_made_again_keeps_its_name(void) {
    open_device();
    const struct gpu_object *mark = gpu.objects;
    for (int frame = 0; frame < 3; frame++) {
        VkCommandBuffer commands = begin_primary(0);
        for (int i = 0; i < 2; i++) {
            const struct gpu_pass pass = gpu_create_pass(&gpu, SIZE, 1, frame == 2);
            pass_with_labels(commands, &pass);
        }
        RUN(end(commands));
        gpu_destroy_objects(&gpu, mark);
    }
    EXPECT_FRAMES("submit(render pass 1 16x8 RGBA8(sky), render pass 2 16x8 RGBA8(sky))",
                  "submit(render pass 1 16x8 RGBA8(sky), render pass 2 16x8 RGBA8(sky))",
                  "submit(render pass 1 16x8 RGBA8+D16(sky), render pass 2 16x8 RGBA8+D16(sky))");
}

static void rendering_is_named_after_its_attachment_or_its_size(void) {
    open_device();
    const struct gpu_image image =
        gpu_create_image(&gpu, GPU_COLOR_FORMAT, SIZE, 1, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
    VkCommandBuffer commands = begin_primary(0);
    const VkImageMemoryBarrier to_general = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                             .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                             .image = image.handle,
                                             .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL,
                         0, NULL, 1, &to_general);
    for (int i = 0; i < 2; i++) {
        gpu_barrier(commands);
        begin_rendering(commands, 0, 0, image.view);
        vkCmdEndRendering(commands);
        set_name(VK_OBJECT_TYPE_IMAGE, (uint64_t)image.handle, "albedo 16");
    }
    RUN(end(commands));
    EXPECT_FRAMES("submit(rendering 16x8 RGBA8, albedo 16)");
}

static void labels_may_cross_the_ends_of_a_pass(void) {
    open_device();
    VkCommandBuffer commands = begin_primary(0);
    begin_label(commands, "into");
    begin_rendering(commands, 0, 0, VK_NULL_HANDLE);
    end_label(commands);
    begin_label(commands, "out of");
    vkCmdEndRendering(commands);
    labelled_work(commands, "a");
    end_label(commands);
    RUN(end(commands));
    EXPECT_FRAMES("submit(into(rendering 16x8(out of)), out of(a))");
}

static void draws_go_straight_to_the_driver_unless_they_are_timed(void) {
    for (int timed = 0; timed < 2; timed++) {
        setenv("GPULAP_DRAWS", timed ? "1" : "0", 1);
        open_device();
        Dl_info draw, bind;
        assert_true(dladdr((void *)vkGetDeviceProcAddr(gpu.device, "vkCmdDraw"), &draw));
        assert_true(dladdr((void *)vkGetDeviceProcAddr(gpu.device, "vkCmdBindDescriptorSets"), &bind));
        assert_int_equal(strstr(draw.dli_fname, "VkLayer_gpulap") != NULL, timed);
        assert_null(strstr(bind.dli_fname, "VkLayer_gpulap"));
        close_device();
    }
}

static void timed_draws_share_their_timestamps(void) {
    setenv("GPULAP_DRAWS", "1", 1);
    open_device();
    const struct gpu_pass pass = gpu_create_pass(&gpu, SIZE, 1, false);
    const struct gpu_graphics_desc desc = {.bindings = gpu_create_bindings(&gpu, 0, NULL),
                                           .vertex = {cover_vert, sizeof cover_vert},
                                           .fragment = {cover_frag, sizeof cover_frag},
                                           .pass = &pass};
    const struct gpu_pipeline pipeline = gpu_create_graphics_pipeline(&gpu, &desc);
    VkCommandBuffer commands = begin_primary(0);
    gpu_begin_pass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
    gpu_bind(commands, &pipeline);
    for (int i = 0; i < 3; i++)
        vkCmdDraw(commands, 3, 1, 0, 0);
    vkCmdEndRenderPass(commands);
    RUN(end(commands));
    assert_int_equal(
        EXPECT_FRAMES("submit(render pass 1 16x8 RGBA8(vert+frag, vert+frag, vert+frag))")->frames[0].stamp_count, 6);
}

static void secondaries_that_continue_a_pass_are_timed(void) {
    open_device();
    const struct gpu_pass pass = gpu_create_pass(&gpu, SIZE, 1, false);
    VkCommandBuffer secondary = begin_secondary(&(VkCommandBufferInheritanceInfo){
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO, .renderPass = pass.handle});
    begin_label(secondary, "trees");
    end_label(secondary);
    end(secondary);
    VkCommandBuffer commands = begin_primary(0);
    gpu_begin_pass(commands, &pass, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    vkCmdExecuteCommands(commands, 1, &secondary);
    vkCmdEndRenderPass(commands);
    RUN(end(commands));
    EXPECT_FRAMES("submit(render pass 1 16x8 RGBA8(trees))");
}

static void labels_under_multiview_are_timed(void) {
    open_device();
    const uint32_t masks[] = {0x1, 0x7};
    const VkSubpassDescription subpasses[2] = {{0}, {0}};
    const VkRenderPassMultiviewCreateInfo views = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO, .subpassCount = 2, .pViewMasks = masks};
    const VkRenderPassCreateInfo pass_info = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                              .pNext = &views,
                                              .subpassCount = 2,
                                              .pSubpasses = subpasses};
    struct gpu_pass pass = {.size = SIZE};
    VK_CHECK(vkCreateRenderPass(gpu.device, &pass_info, NULL, &pass.handle));
    gpu_own(&gpu, VK_OBJECT_TYPE_RENDER_PASS, (uint64_t)pass.handle);
    const VkFramebufferCreateInfo target = {
        VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, NULL, 0, pass.handle, 0, NULL, SIZE.width, SIZE.height, 1};
    VK_CHECK(vkCreateFramebuffer(gpu.device, &target, NULL, &pass.framebuffer));
    gpu_own(&gpu, VK_OBJECT_TYPE_FRAMEBUFFER, (uint64_t)pass.framebuffer);

    VkCommandBuffer commands = begin_primary(0);
    gpu_begin_pass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdNextSubpass(commands, VK_SUBPASS_CONTENTS_INLINE);
    begin_label(commands, "three");
    end_label(commands);
    vkCmdEndRenderPass(commands);
    begin_rendering(commands, 0, 0x3, VK_NULL_HANDLE);
    begin_label(commands, "two");
    end_label(commands);
    vkCmdEndRendering(commands);
    RUN(end(commands));
    EXPECT_FRAMES("submit(render pass 1 16x8(three), rendering 16x8(two))");
}

/* Each part of the pass is timed from inside. A label that ends between two parts has no time. */
static void nothing_is_written_between_the_parts_of_a_suspended_pass(void) {
    open_device();
    VkCommandBuffer opener = begin_primary(0), closer = begin_primary(0);
    begin_label(opener, "gap");
    end_label(closer);
    RUN(end(render_part(begin_primary(0), "a", VK_RENDERING_SUSPENDING_BIT)), end(opener),
        end(render_part(begin_primary(0), "b", VK_RENDERING_RESUMING_BIT)), end(closer));
    EXPECT_FRAMES("submit(a(rendering 16x8), gap(b(rendering 16x8)))");
}

static void secondaries_may_suspend_and_resume_a_pass(void) {
    open_device();
    VkCommandBuffer parts[] = {end(render_part(begin_secondary(NULL), "a", VK_RENDERING_SUSPENDING_BIT)),
                               end(render_part(begin_secondary(NULL), "b", VK_RENDERING_RESUMING_BIT))};
    VkCommandBuffer first = begin_primary(0), second = begin_primary(0);
    begin_label(first, "first");
    vkCmdExecuteCommands(first, 1, &parts[0]);
    end_label(first);
    begin_label(second, "second");
    vkCmdExecuteCommands(second, 1, &parts[1]);
    end_label(second);
    labelled_work(second, "c");
    RUN(end(first), end(second));
    EXPECT_FRAMES("submit(first(a(rendering 16x8)), second(b(rendering 16x8)), c)");
}

/* Such a buffer cannot copy its own results, and reading them on the host would make lavapipe wait for all work. */
static void a_buffer_that_ends_suspended_does_not_wait_for_later_work(void) {
    open_device();
    const VkCommandBuffer parts[] = {end(render_part(begin_primary(0), "a", VK_RENDERING_SUSPENDING_BIT)),
                                     end(render_part(begin_primary(0), "b", VK_RENDERING_RESUMING_BIT))};
    VkSemaphore timeline = create_timeline();
    VkFence fence = gpu_create_fence(&gpu, false);
    gpu_submit(&gpu.graphics, 2, parts, fence);
    submit_between(record_labelled("held", 0), timeline, 1, 2);
    alarm(20);
    gpu_wait(&gpu, fence);
    alarm(0);
    release(timeline);
    EXPECT_FRAMES("submit(a(rendering 16x8), b(rendering 16x8))", "submit(held)");
}

int run_pass_tests(void) {
    const struct CMUnitTest tests[] = {
        LAYER_TEST(a_pass_is_named_after_itself_or_its_framebuffer),
        LAYER_TEST(a_pass_that_is_made_again_keeps_its_name),
        LAYER_TEST(rendering_is_named_after_its_attachment_or_its_size),
        LAYER_TEST(labels_may_cross_the_ends_of_a_pass),
        LAYER_TEST(draws_go_straight_to_the_driver_unless_they_are_timed),
        LAYER_TEST(timed_draws_share_their_timestamps),
        LAYER_TEST(secondaries_that_continue_a_pass_are_timed),
        LAYER_TEST(labels_under_multiview_are_timed),
        LAYER_TEST(nothing_is_written_between_the_parts_of_a_suspended_pass),
        LAYER_TEST(secondaries_may_suspend_and_resume_a_pass),
        LAYER_TEST(a_buffer_that_ends_suspended_does_not_wait_for_later_work),
    };
    return cmocka_run_group_tests_name("passes", tests, NULL, NULL);
}
