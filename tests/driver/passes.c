/* Special render passes, and pipeline statistics, on a real driver. */
#include "rig.h"

/* ---- Secondaries as contents ---- */

static const gpulap_commands_options in_pass = {.usage = VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT};

static void fill_with_draw(struct commands c) {
    timed_draw(c, &rig.cover, "draw");
    end_commands(c);
}

static void record_pass_around_secondary(void) {
    const struct commands c = begin_primary(0);
    GPULAP_BEGIN(c.rec, "pass");
    gpulap_begin_pass(c.rec, 0, GPULAP_PASS_SECONDARIES);
    gpu_begin_pass(c.handle, &rig.pass, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    GPULAP_BEGIN(c.rec, "inside");
    execute(c, 1, rig.secondaries);
    GPULAP_END(c.rec);
    gpulap_end_pass(c.rec);
    vkCmdEndRenderPass(c.handle);
    GPULAP_END(c.rec);
    submit_last(c);
}

static void record_pass_and_secondary(void) {
    fill_with_draw(begin_with(rig.secondaries[0], in_pass));
    record_pass_around_secondary();
}

static void pass_of_secondaries_gets_no_command_from_its_primary(void) {
    expect_tree(record_pass_and_secondary, "pass(inside:unsupported(draw))");
    expect_diagnostic(GPULAP_ERROR_QUERY_NOT_ALLOWED);
}

static void reusable_secondary_continues_a_pass(void) {
    fill_with_draw(begin_reusable(rig.secondaries[0], in_pass));
    const bool can_reset = rig.mode != RIG_VULKAN_1_0; /* a pass may hold no reset, so only the host can do it */
    expect_tree(record_pass_around_secondary,
                can_reset ? "pass(inside:unsupported(draw))" : "pass(inside:unsupported(draw:unsupported))");
    expect_diagnostic(GPULAP_ERROR_QUERY_NOT_ALLOWED);
}

/* ---- Work after a pass ---- */

static void dispatch_then_barrier(struct commands c, const char *name, uint32_t iterations) {
    gpulap_begin_named(c.rec, name);
    workload_dispatch(c.handle, &rig.workload, 32, iterations);
    gpu_barrier(c.handle);
    GPULAP_END(c.rec);
}

static void record_dispatches_after_a_pass(void) {
    const struct commands c = begin_primary(0);
    gpu_begin_pass(c.handle, &rig.pass, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdEndRenderPass(c.handle);
    gpu_bind(c.handle, &rig.workload);
    dispatch_then_barrier(c, "light", 1);
    dispatch_then_barrier(c, "heavy", WORKLOAD_MAX_ITERATIONS);
    dispatch_then_barrier(c, "last", 1);
    workload_dispatch(c.handle, &rig.workload, 32, WORKLOAD_MAX_ITERATIONS); /* in no scope */
    submit_last(c);
}

/* Lavapipe would take each stamp only at the next barrier. Noise only adds time, so the least of each is compared. */
static void a_dispatch_after_a_pass_is_charged_to_its_own_scope(void) {
    warm_up(record_dispatches_after_a_pass);
    int64_t least_ns[] = {INT64_MAX, INT64_MAX, INT64_MAX};
    for (int run = 0; run < 9; run++) {
        const gpulap_frame *frame = run_frame(record_dispatches_after_a_pass);
        assert_tree(frame, "light heavy last");
        for (int i = 0; i < 3; i++)
            least_ns[i] = MIN(least_ns[i], frame->scopes[i].duration_ns);
    }
    assert_true(least_ns[1] > 4 * least_ns[0] && least_ns[1] > 4 * least_ns[2]);
}

/* ---- Dynamic rendering ---- */

#define THREE_VIEWS 0x7u

static struct {
    uint32_t view_mask;
    struct gpu_image image;
    struct gpu_pipeline cover;
} target;

static void create_target(uint32_t view_mask) {
    skip_unless(rig.gpu.dynamic_rendering && rig.gpu.multiview, "dynamic rendering and multiview");
    const VkFormat format = GPU_COLOR_FORMAT;
    const VkPipelineRenderingCreateInfo formats = {.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                   .viewMask = view_mask,
                                                   .colorAttachmentCount = 1,
                                                   .pColorAttachmentFormats = &format};
    target.view_mask = view_mask;
    target.image = gpu_create_image(&rig.gpu, format, RIG_TARGET_SIZE, 3, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
    target.cover = create_cover_pipeline(&(struct gpu_pass){.size = RIG_TARGET_SIZE, .color_count = 1}, &formats);
}

static struct commands begin_primary_for_target(void) {
    const struct commands c = begin_primary(0);
    const VkImageMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
        .newLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
        .image = target.image.handle,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, VK_REMAINING_ARRAY_LAYERS},
    };
    vkCmdPipelineBarrier(c.handle, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL,
                         0, NULL, 1, &barrier);
    return c;
}

static void begin_rendering(struct commands c, VkRenderingFlags flags) {
    const VkRenderingAttachmentInfo color = {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                             .imageView = target.image.view,
                                             .imageLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
                                             .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
    const VkRenderingInfo info = {.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                  .flags = flags,
                                  .renderArea.extent = RIG_TARGET_SIZE,
                                  .layerCount = 1,
                                  .viewMask = target.view_mask,
                                  .colorAttachmentCount = 1,
                                  .pColorAttachments = &color};
    gpulap_begin_pass(c.rec, info.viewMask, info.flags);
    vkCmdBeginRendering(c.handle, &info);
}

static void end_rendering(struct commands c) {
    gpulap_end_pass(c.rec);
    vkCmdEndRendering(c.handle);
}

static void record_multiview(void) {
    const struct commands c = begin_primary_for_target();
    GPULAP_BEGIN(c.rec, "views");
    GPULAP_BEGIN(c.rec, "entering");
    begin_rendering(c, 0);
    timed_draw(c, &target.cover, "near");
    GPULAP_NEXT(c.rec, "leaving");
    timed_draw(c, &target.cover, "far");
    end_rendering(c);
    GPULAP_END(c.rec);
    GPULAP_END(c.rec);
    timed_work(c, "after");
    submit_last(c);
}

static void multiview_stamps_do_not_collide(void) {
    create_target(THREE_VIEWS);
    expect_tree(record_multiview, "views(entering(near) leaving(far)) after");
}

#define CROWD 800 /* of three views each, which is more than one pool holds */

static void record_crowded_multiview(void) {
    const struct commands c = begin_primary_for_target();
    begin_rendering(c, 0);
    for (int i = 0; i < CROWD; i++) {
        GPULAP_BEGIN(c.rec, "one of many");
        GPULAP_END(c.rec);
    }
    end_rendering(c);
    submit_last(c);
}

static void multiview_stamps_cross_the_end_of_a_pool(void) {
    create_target(THREE_VIEWS);
    run_frame(record_crowded_multiview);
    assert_int_equal(gpulap_get_counters(rig.profiler).scopes[GPULAP_STATUS_TIMED], CROWD);
}

static void record_suspended(void) {
    const struct commands first = begin_primary_for_target();
    GPULAP_BEGIN(first.rec, "pass");
    begin_rendering(first, VK_RENDERING_SUSPENDING_BIT);
    timed_draw(first, &target.cover, "first");
    end_rendering(first);
    GPULAP_BEGIN(first.rec, "gap");
    GPULAP_END(first.rec);
    gpulap_carry_scopes(first.rec);
    end_commands(first);

    const struct commands second =
        begin_with(rig.primaries[1], (gpulap_commands_options){.flags = GPULAP_COMMANDS_RESUMING});
    begin_rendering(second, VK_RENDERING_RESUMING_BIT);
    timed_draw(second, &target.cover, "second");
    end_rendering(second);
    gpulap_end_carried(second.rec);
    resolve(second);
    end_commands(second);
    submit(2, rig.primaries);
}

static void suspended_pass_gets_no_command_in_its_gap(void) {
    create_target(0);
    expect_tree(record_suspended, "pass(first gap:unsupported second)");
    expect_diagnostic(GPULAP_ERROR_QUERY_NOT_ALLOWED);
}

/* ---- Pipeline statistics ---- */

#define TRIANGLES 5
#define GROUPS 7

static void record_counted(void) {
    const struct commands c = begin_primary(0);
    GPULAP_BEGIN(c.rec, "draws");
    gpulap_count_pipeline(c.rec);
    gpu_begin_pass(c.handle, &rig.pass, VK_SUBPASS_CONTENTS_INLINE);
    gpu_bind(c.handle, &rig.cover);
    GPULAP_BEGIN(c.rec, "nested");
    gpulap_count_pipeline(c.rec);
    vkCmdDraw(c.handle, 3, TRIANGLES, 0, 0);
    GPULAP_END(c.rec);
    vkCmdEndRenderPass(c.handle);
    GPULAP_NEXT(c.rec, "dispatch");
    gpulap_count_pipeline(c.rec);
    workload_run(c.handle, &rig.workload, GROUPS, 1);
    GPULAP_END(c.rec);
    submit_last(c);
}

static const gpulap_detail *detail_of(const gpulap_frame *frame, const char *name, gpulap_status counts_status) {
    const gpulap_detail *detail = scope_named(frame, name)->detail;
    assert_true(detail && detail->has_counts);
    assert_int_equal(detail->counts_status, counts_status);
    return detail;
}

static void pipeline_statistics_count_what_was_recorded(void) {
    skip_unless(rig.gpu.features & GPULAP_FEATURE_PIPELINE_STATISTICS, "pipeline statistics");
    const gpulap_frame *frame = expect_tree(record_counted, "draws(nested) dispatch");

    const gpulap_pipeline_counts draws = detail_of(frame, "draws", GPULAP_STATUS_TIMED)->counts;
    assert_int_equal(draws.vertices, 3 * TRIANGLES);
    assert_int_equal(draws.primitives, TRIANGLES);
    assert_true(draws.fragment_invocations >= RIG_TARGET_SIZE.width * RIG_TARGET_SIZE.height);
    assert_int_equal(draws.compute_invocations, 0);
    detail_of(frame, "nested", GPULAP_STATUS_NESTED);

    const gpulap_pipeline_counts dispatch = detail_of(frame, "dispatch", GPULAP_STATUS_TIMED)->counts;
    assert_int_equal(dispatch.vertices, 0);
    assert_int_equal(dispatch.compute_invocations, GROUPS * WORKLOAD_GROUP_SIZE);
    expect_diagnostic(GPULAP_ERROR_QUERY_NOT_ALLOWED);
}

int run_pass_tests(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(pass_of_secondaries_gets_no_command_from_its_primary),
        RIG_TEST(reusable_secondary_continues_a_pass),
        RIG_TEST(a_dispatch_after_a_pass_is_charged_to_its_own_scope),
        RIG_TEST(multiview_stamps_do_not_collide),
        RIG_TEST(multiview_stamps_cross_the_end_of_a_pool),
        RIG_TEST(suspended_pass_gets_no_command_in_its_gap),
        RIG_TEST(pipeline_statistics_count_what_was_recorded),
    };
    return cmocka_run_group_tests_name("passes", tests, NULL, NULL);
}
