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

struct sample_counts {
    int frames, light, heavy;
    int64_t light_ns, heavy_ns;
};

static void count_samples(void *user, const gpulap_frame *frame) {
    struct sample_counts *counts = user;
    const gpulap_scope *light = gpulap_find_scope(frame, "light"), *heavy = gpulap_find_scope(frame, "heavy");
    counts->frames++;
    counts->light += light && light->status == GPULAP_STATUS_TIMED;
    counts->heavy += heavy && heavy->status == GPULAP_STATUS_TIMED;
    counts->light_ns += light ? light->duration_ns : 0;
    counts->heavy_ns += heavy ? heavy->duration_ns : 0;
}

static struct sample_counts read_samples(void) {
    struct sample_counts counts = {0};
    close_device();
    assert_int_equal(gpulap_replay(OUTPUT, &(gpulap_sink){.user = &counts, .frame = count_samples}, NULL), GPULAP_OK);
    assert_string_equal(printed(), "");
    return counts;
}

static void submits_that_wait_for_the_host_are_all_timed(void) {
    open_device();
    VkSemaphore timeline = create_timeline();
    VkCommandBuffer commands = record_labelled("light", VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    for (uint64_t i = 1; i <= 1200; i++)
        submit_between(commands, timeline, i, i + 1);
    release(timeline);
    const struct sample_counts counts = read_samples();
    assert_int_equal(counts.frames, 1200);
    assert_int_equal(counts.light, 1200);
}

static void many_submits_before_one_wait_keep_their_ranking(void) {
    open_device();
    for (int i = 0; i < 400; i++) {
        VkCommandBuffer commands = begin_primary(0);
        begin_label(commands, i < 200 ? "light" : "heavy");
        for (int step = 0; step < (i < 200 ? 1 : 40); step++)
            work(commands);
        end_label(commands);
        gpu_submit(&gpu.graphics, 1, &(VkCommandBuffer){end(commands)}, VK_NULL_HANDLE);
    }
    const struct sample_counts counts = read_samples();
    assert_int_equal(counts.light, 200);
    assert_int_equal(counts.heavy, 200);
    assert_true(counts.heavy_ns > counts.light_ns);
}

static void a_queue_label_that_is_never_ended_keeps_one_path(void) {
    open_device();
    const PFN_vkQueueBeginDebugUtilsLabelEXT begin =
        (PFN_vkQueueBeginDebugUtilsLabelEXT)vkGetInstanceProcAddr(gpu.instance, "vkQueueBeginDebugUtilsLabelEXT");
    for (int step = 0; step < 3; step++) {
        begin(gpu.graphics.handle,
              &(VkDebugUtilsLabelEXT){.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = "step"});
        RUN(record_labelled("kernel", 0));
    }
    const struct capture *capture = finish();
    assert_int_equal(capture->frame_count, 3);
    for (int step = 0; step < 3; step++)
        assert_string_equal(capture->frames[step].tree, "step(submit(kernel))");
    assert_non_null(strstr(printed(), "does not end queue labels such as \"step\""));
}

int run_frame_tests(void) {
    const struct CMUnitTest tests[] = {
        LAYER_TEST(each_queue_has_its_own_scopes),
        LAYER_TEST(submits_that_wait_for_the_host_are_all_timed),
        LAYER_TEST(many_submits_before_one_wait_keep_their_ranking),
        LAYER_TEST(a_queue_label_that_is_never_ended_keeps_one_path),
        LAYER_TEST(the_layer_offers_frame_boundaries),
        LAYER_TEST(a_boundary_ends_a_frame_of_several_submits),
        LAYER_TEST(frames_with_boundaries_may_interleave),
        LAYER_TEST(submits_never_wait_for_work_that_is_held_up),
        LAYER_TEST(a_submit_without_buffers_signals_its_fence_and_is_no_frame),
    };
    return cmocka_run_group_tests_name("frames", tests, NULL, NULL);
}
