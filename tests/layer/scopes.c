/* Labels, dispatches, secondaries, and the reuse of command buffers. */
#include "rig.h"

#include <pthread.h>

static void labels_nest_under_their_submit(void) {
    open_device();
    VkCommandBuffer commands = begin_primary(0);
    begin_label(commands, "lighting");
    labelled_work(commands, "sun");
    labelled_work(commands, "lamps");
    end_label(commands);
    RUN(end(commands), record_labelled("post", 0));
    assert_true(EXPECT_FRAMES("submit(lighting(sun, lamps), post)")->frames[0].calibrated);
}

static void neighbours_share_a_timestamp_unless_work_is_between(void) {
    open_device();
    for (int has_gap = 0; has_gap < 2; has_gap++) {
        VkCommandBuffer commands = begin_primary(0);
        for (int i = 0; i < 10; i++) {
            labelled_work(commands, "step");
            if (has_gap)
                gpu_barrier(commands);
        }
        RUN(end(commands));
    }
    const struct capture *capture = finish();
    /* The first label shares the submit's stamp. After a gap the submit's end needs one of its own. */
    assert_int_equal(capture->frames[0].stamp_count, 11);
    assert_int_equal(capture->frames[1].stamp_count, 21);
}

static void heavy_work(VkCommandBuffer commands) {
    workload_dispatch(commands, &workload, 8, 20000);
    gpu_barrier(commands);
}

/* The pass is there because lavapipe takes timestamps late once it has run one. */
static void work_is_charged_to_its_own_label_alone(void) {
    enum {
        SUBMIT,
        PASS,
        BEFORE,
        HEAVY,
        AFTER,
        RUNS = 5
    };
    open_device();
    const struct gpu_pass pass = gpu_create_pass(&gpu, (VkExtent2D){16, 16}, 1, false);
    VkCommandBuffer commands = begin_primary(0);
    gpu_begin_pass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdEndRenderPass(commands);
    labelled_work(commands, "before");
    begin_label(commands, "heavy");
    heavy_work(commands);
    end_label(commands);
    labelled_work(commands, "after");
    heavy_work(commands);
    end(commands);
    for (int i = 0; i < RUNS; i++)
        RUN(commands);
    const struct capture *capture = finish();
    int64_t least_ns[] = {INT64_MAX, INT64_MAX, INT64_MAX, INT64_MAX, INT64_MAX};
    for (int i = 0; i < RUNS; i++) {
        assert_string_equal(capture->frames[i].tree, "submit(render pass 1 16x16 RGBA8, before, heavy, after)");
        for (int scope = SUBMIT; scope <= AFTER; scope++)
            if (capture->frames[i].durations_ns[scope] < least_ns[scope])
                least_ns[scope] = capture->frames[i].durations_ns[scope];
    }
    assert_true(least_ns[HEAVY] > 4 * least_ns[BEFORE]);
    assert_true(least_ns[HEAVY] > 4 * least_ns[AFTER]);
}

static void a_label_may_span_buffers_and_submits(void) {
    open_device();
    VkCommandBuffer first = begin_primary(0), last = begin_primary(0);
    begin_label(first, "world");
    labelled_work(first, "a");
    labelled_work(last, "c");
    end_label(last);
    work(last);
    VkCommandBuffer middle = record_labelled("b", 0);
    VkCommandBuffer after = record_labelled("d", 0);
    RUN(end(first), middle, end(last), after);
    RUN(first);
    RUN(middle);
    RUN(last, after);
    EXPECT_FRAMES("submit(world(a, b, c), d)", "submit(world(a))", "submit(world(b))", "submit(world(c), d)");
}

static void buffers_with_nothing_but_a_label_are_timed(void) {
    open_device();
    VkCommandBuffer opener = begin_primary(0), closer = begin_primary(0);
    begin_label(opener, "world");
    end_label(closer);
    RUN(record_labelled("a", 0), end(opener), record_labelled("b", 0), end(closer), record_labelled("c", 0));
    EXPECT_FRAMES("submit(a, world(b), c)");
}

/* Vulkan forbids this, but drivers let it pass, so programs do it. */
static void an_end_without_a_beginning_does_not_end_the_submit(void) {
    const char *const extensions[] = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME, NULL};
    assert_true(gpu_open(&gpu, &(struct gpu_options){.instance_extensions = extensions}));
    workload = workload_create(&gpu);
    VkCommandBuffer commands = begin_primary(0), closer = begin_primary(0);
    labelled_work(commands, "a");
    end_label(commands);
    end_label(closer);
    RUN(end(commands), end(closer), record_labelled("b", 0));
    EXPECT_FRAMES("submit(unmatched label(a), unmatched label, b)");
}

static void labels_that_are_never_ended_do_not_pile_up(void) {
    open_device();
    VkCommandBuffer commands = begin_primary(0);
    begin_label(commands, "x");
    labelled_work(commands, "a");
    end(commands);
    for (int i = 0; i < 40; i++)
        RUN(commands);
    assert_string_equal(finish()->frames[39].tree, "submit(x(a))");
    assert_non_null(strstr(printed(), "does not end labels such as \"x\""));
}

static void queue_labels_and_buffer_names_describe_submits(void) {
    open_device();
    VkCommandBuffer commands = record_labelled("a", 0);
    const VkDebugUtilsLabelEXT label = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = "loading"};
    GPU_FUNCTION(&gpu, vkQueueBeginDebugUtilsLabelEXT)(gpu.graphics.handle, &label);
    RUN(commands);
    GPU_FUNCTION(&gpu, vkQueueEndDebugUtilsLabelEXT)(gpu.graphics.handle);
    set_name(VK_OBJECT_TYPE_COMMAND_BUFFER, (uint64_t)(uintptr_t)commands, "uploads [2]");
    RUN(commands);
    EXPECT_FRAMES("loading(submit(a))", "uploads(a)");
}

static void dispatches_are_scopes_on_request(void) {
    setenv("GPULAP_DRAWS", " On ", 1);
    open_device();
    VkCommandBuffer commands = begin_primary(0);
    work(commands);
    set_name(VK_OBJECT_TYPE_PIPELINE, (uint64_t)workload.handle, "cloth");
    labelled_work(commands, "physics");
    RUN(end(commands));
    EXPECT_FRAMES("submit(comp(Result), physics(cloth))");
}

static void secondaries_are_timed_in_each_run_of_their_primary(void) {
    open_device();
    VkCommandBuffer secondaries[] = {begin_secondary(NULL), begin_secondary(NULL)}, primary = begin_primary(0);
    labelled_work(secondaries[0], "a");
    work(secondaries[1]);
    end(secondaries[0]);
    end(secondaries[1]);
    vkCmdExecuteCommands(primary, 2, secondaries);
    RUN(end(primary));
    RUN(primary);
    gpu_begin_commands(primary, 0);
    begin_label(primary, "outer");
    vkCmdExecuteCommands(primary, 1, secondaries);
    end_label(primary);
    RUN(end(primary));
    EXPECT_FRAMES("submit(a)", "submit(a)", "submit(outer(a))");
}

static void a_secondary_for_one_submit_may_run_twice_in_it(void) {
    open_device();
    VkCommandBuffer secondary = gpu_create_commands(&gpu, &gpu.graphics, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    gpu_begin_commands(secondary,
                       VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT | VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    labelled_work(secondary, "a");
    end(secondary);
    VkCommandBuffer primary = begin_primary(0);
    begin_label(primary, "twice");
    vkCmdExecuteCommands(primary, 1, &secondary);
    vkCmdExecuteCommands(primary, 1, &secondary);
    end_label(primary);
    RUN(end(primary));
    assert_true(finish()->frames[0].durations_ns[1] > 0);
    assert_non_null(strstr(printed(), "SIMULTANEOUS_USE"));
}

static void a_buffer_forgets_its_scopes_however_it_is_reset(void) {
    open_device();
    const VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                               VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, gpu.graphics.family};
    VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandBufferCount = 1};
    VkCommandBuffer commands;
    VK_CHECK(vkCreateCommandPool(gpu.device, &pool_info, NULL, &info.commandPool));
    VK_CHECK(vkAllocateCommandBuffers(gpu.device, &info, &commands));
    for (int way = 0; way < 4; way++) {
        gpu_begin_commands(commands, 0);
        begin_label(commands, "abandoned");
        work(commands);
        if (way == 0)
            VK_CHECK(vkResetCommandBuffer(commands, 0));
        else if (way == 1)
            VK_CHECK(vkResetCommandPool(gpu.device, info.commandPool, 0));
        else if (way == 2)
            end(commands);
        else {
            vkFreeCommandBuffers(gpu.device, info.commandPool, 1, &commands);
            VK_CHECK(vkAllocateCommandBuffers(gpu.device, &info, &commands));
        }
        gpu_begin_commands(commands, 0);
        work(commands);
        RUN(end(commands));
    }
    vkDestroyCommandPool(gpu.device, info.commandPool, NULL);
    EXPECT_FRAMES("submit", "submit", "submit", "submit");
}

static void simultaneous_use_is_timed_even_twice_in_a_batch(void) {
    open_device();
    VkCommandBuffer commands = record_labelled("a", VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    RUN(commands);
    RUN(commands);
    RUN(commands, commands);
    RUN(commands);
    EXPECT_FRAMES("submit(a)", "submit(a)", "submit(a, a)", "submit(a)");
}

static void *record_on_thread(void *commands) {
    for (int i = 0; i < 50; i++) {
        gpu_begin_commands(commands, 0);
        labelled_work(commands, "part");
        end(commands);
    }
    return NULL;
}

static void threads_record_while_another_submits(void) {
    open_device();
    VkCommandBuffer other = record_labelled("other", 0), parts[2];
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) {
        parts[i] = end(begin_primary(0));
        assert_int_equal(pthread_create(&threads[i], NULL, record_on_thread, parts[i]), 0);
    }
    RUN(other);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    RUN(parts[0], parts[1]);
    EXPECT_FRAMES("submit(other)", "submit(part, part)");
}

/* No flag says so, but the layer sees that the buffer is recorded anew for each run. */
static void under_a_budget_scopes_take_turns_and_submits_do_not(void) {
    setenv("GPULAP_BUDGET_PERCENT", "0.5%", 1);
    open_device();
    VkCommandBuffer commands = end(begin_primary(0));
    for (int frame = 0; frame < 60; frame++) {
        gpu_begin_commands(commands, 0);
        for (int i = 0; i < 8; i++)
            labelled_work(commands, "a");
        RUN(end(commands));
    }
    const struct capture *capture = finish();
    int sat_out = 0, timed = 0;
    for (uint32_t frame = 10; frame < capture->frame_count; frame++) {
        assert_true(capture->frames[frame].durations_ns[0] > 0);
        for (int i = 1; i <= 8; i++)
            ++*(capture->frames[frame].durations_ns[i] == GPULAP_UNKNOWN ? &sat_out : &timed);
    }
    assert_true(timed > 0 && sat_out > timed);
}

int run_scope_tests(void) {
    const struct CMUnitTest tests[] = {
        LAYER_TEST(labels_nest_under_their_submit),
        LAYER_TEST(neighbours_share_a_timestamp_unless_work_is_between),
        LAYER_TEST(work_is_charged_to_its_own_label_alone),
        LAYER_TEST(a_label_may_span_buffers_and_submits),
        LAYER_TEST(buffers_with_nothing_but_a_label_are_timed),
        LAYER_TEST(an_end_without_a_beginning_does_not_end_the_submit),
        LAYER_TEST(labels_that_are_never_ended_do_not_pile_up),
        LAYER_TEST(queue_labels_and_buffer_names_describe_submits),
        LAYER_TEST(dispatches_are_scopes_on_request),
        LAYER_TEST(secondaries_are_timed_in_each_run_of_their_primary),
        LAYER_TEST(a_secondary_for_one_submit_may_run_twice_in_it),
        LAYER_TEST(a_buffer_forgets_its_scopes_however_it_is_reset),
        LAYER_TEST(simultaneous_use_is_timed_even_twice_in_a_batch),
        LAYER_TEST(threads_record_while_another_submits),
        LAYER_TEST(under_a_budget_scopes_take_turns_and_submits_do_not),
    };
    return cmocka_run_group_tests_name("scopes", tests, NULL, NULL);
}
