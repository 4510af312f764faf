/* Where frames end, and how the layer learns that they have finished. */
#include "rig.h"

#include "track/dispatch/newer.h"

static void open_with_boundaries(void) {
    static const VkPhysicalDeviceFrameBoundaryFeaturesEXT feature = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT, .frameBoundary = VK_TRUE};
    open_device_with(
        (struct gpu_options){.device_extensions = (const char *const[]){VK_EXT_FRAME_BOUNDARY_EXTENSION_NAME, NULL},
                             .device_next = &feature});
}

/* Without a name it has no buffer. */
static void submit_in_frame(const char *name, uint64_t frame, bool is_last) {
    VkCommandBuffer commands = name ? record_labelled(name, 0) : NULL;
    const VkFrameBoundaryEXT boundary = {.sType = VK_STRUCTURE_TYPE_FRAME_BOUNDARY_EXT,
                                         .flags = is_last ? VK_FRAME_BOUNDARY_FRAME_END_BIT_EXT : 0,
                                         .frameID = frame};
    const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .pNext = &boundary,
                               .commandBufferCount = name != NULL,
                               .pCommandBuffers = &commands};
    VK_CHECK(vkQueueSubmit(gpu.graphics.handle, 1, &info, VK_NULL_HANDLE));
    VK_CHECK(vkQueueWaitIdle(gpu.graphics.handle));
}

static void the_layer_offers_frame_boundaries(void) {
    open_device();
    assert_true(gpu_has_extension(&gpu, VK_EXT_FRAME_BOUNDARY_EXTENSION_NAME));
    VkPhysicalDeviceFrameBoundaryFeaturesEXT feature = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT};
    vkGetPhysicalDeviceFeatures2(
        gpu.physical_device,
        &(VkPhysicalDeviceFeatures2){.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &feature});
    assert_true(feature.frameBoundary);
    close_device();
}

static void a_boundary_ends_a_frame_of_several_submits(void) {
    open_with_boundaries();
    RUN(record_labelled("a", 0));
    submit_in_frame("b", 1, true);
    RUN(record_labelled("c", 0));
    submit_in_frame(NULL, 2, true);
    RUN(record_labelled("d", 0));
    EXPECT_FRAMES("submit(a), submit(b)", "submit(c)", "submit(d)");
}

static void frames_with_boundaries_may_interleave(void) {
    open_with_boundaries();
    submit_in_frame("a1", 1, false);
    submit_in_frame("b1", 2, false);
    submit_in_frame("a2", 1, true);
    submit_in_frame("b2", 2, true);
    EXPECT_FRAMES("submit(a1), submit(a2)", "submit(b1), submit(b2)");
}

static void submits_never_wait_for_work_that_is_held_up(void) {
    open_device();
    VkSemaphore timeline = create_timeline();
    submit_between(record_labelled("a", 0), timeline, 1, 2);
    submit_between(record_labelled("b", 0), timeline, 2, 3);
    release(timeline);
    EXPECT_FRAMES("submit(a)", "submit(b)");
}

static void a_submit_without_buffers_signals_its_fence_and_is_no_frame(void) {
    open_device();
    run((const VkCommandBuffer[]){NULL});
    RUN(record_labelled("a", 0));
    EXPECT_FRAMES("submit(a)");
}

static void each_queue_has_its_own_scopes(void) {
    open_with_boundaries();
    if (!gpu.compute.handle || !gpu.transfer.timestamp_bits)
        skip();
    VkCommandBuffer async = gpu_create_commands(&gpu, &gpu.compute, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    VkCommandBuffer upload = gpu_create_commands(&gpu, &gpu.transfer, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    gpu_begin_commands(async, 0);
    labelled_work(async, "async");
    gpu_begin_commands(upload, 0);
    gpu_barrier(upload);
    set_name(VK_OBJECT_TYPE_COMMAND_BUFFER, (uint64_t)(uintptr_t)upload, "upload");
    gpu_submit(&gpu.compute, 1, &(VkCommandBuffer){end(async)}, VK_NULL_HANDLE);
    gpu_submit(&gpu.transfer, 1, &(VkCommandBuffer){end(upload)}, VK_NULL_HANDLE);
    submit_in_frame("a", 1, true);
    EXPECT_FRAMES("submit(a), submit(async), upload");
}

static void frames_past_the_limit_of_unfinished_ones_are_counted(void) {
    enum {
        FRAMES = 1200
    };
    open_device();
    VkSemaphore timeline = create_timeline();
    VkCommandBuffer commands = end(begin_primary(VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT));
    for (uint64_t i = 1; i <= FRAMES; i++)
        submit_between(commands, timeline, i, i + 1);
    release(timeline);
    const struct capture *capture = finish();
    assert_int_equal(capture->frame_count, GPULAP_MAX_RING_DEPTH);
    assert_int_equal(capture->frame_count + capture->lost_frames, FRAMES);
    assert_string_equal(printed(), "gpulap: the program runs too many frames ahead of the GPU, so some are skipped\n");
}

int run_frame_tests(void) {
    const struct CMUnitTest tests[] = {
        LAYER_TEST(each_queue_has_its_own_scopes),
        LAYER_TEST(frames_past_the_limit_of_unfinished_ones_are_counted),
        LAYER_TEST(the_layer_offers_frame_boundaries),
        LAYER_TEST(a_boundary_ends_a_frame_of_several_submits),
        LAYER_TEST(frames_with_boundaries_may_interleave),
        LAYER_TEST(submits_never_wait_for_work_that_is_held_up),
        LAYER_TEST(a_submit_without_buffers_signals_its_fence_and_is_no_frame),
    };
    return cmocka_run_group_tests_name("frames", tests, NULL, NULL);
}
