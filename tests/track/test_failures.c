/* What happens when a call fails, memory runs out, the device is lost, or the engine breaks a rule of Vulkan. */
#include "track/app.h"

static struct app *start(void **state) {
    app_start(*state);
    return *state;
}

static VkResult try_submit(const struct app *app, VkCommandBuffer commands, VkFence fence) {
    return app_submit_batches(app, MOCK_GRAPHICS, 1, &(struct app_batch){.count = 1, .commands = &commands}, fence);
}

static void check_failed_submit(struct app *app) {
    app_start(app);
    gpulap_mark_frame(app->f->profiler);
    const VkCommandBuffer buffers[] = {app_record_scope(app, "before", 1), app_record_scope(app, "tried twice", 2),
                                       app_record_scope(app, "given up", 3)};
    const VkFence fence = app_create_fence(app);
    MUST(try_submit(app, buffers[0], VK_NULL_HANDLE));
    mock_settings(app->f->mock)->failing_submits = 2;
    assert_int_equal(try_submit(app, buffers[1], fence), VK_ERROR_OUT_OF_DEVICE_MEMORY);
    assert_int_equal(try_submit(app, buffers[2], VK_NULL_HANDLE), VK_ERROR_OUT_OF_DEVICE_MEMORY);
    MUST(try_submit(app, buffers[1], fence));
    gpulap_mark_frame(app->f->profiler);
    assert_int_equal(app->f->frames.count, 0);
    app_wait(app, fence);
    assert_tree(app->f, app_last_frame(app), "before=1 tried twice=2");
    assert_int_equal(mock_totals(app->f->mock).submit_calls, 4);

    app_submit(app, 3, buffers, fence);
    gpulap_mark_frame(app->f->profiler);
    app_wait(app, fence);
    assert_tree(app->f, app_last_frame(app), "before=1 tried twice=2 given up=3");
}

static void a_submit_that_fails_leaves_no_trace(void **state) {
    check_failed_submit(*state);
}

static void nor_does_it_where_results_are_copied(void **state) {
    struct app *app = *state;
    app->f->config.lavapipe = app->f->config.host_read_waits = app->options.uses_submit_2 = true;
    check_failed_submit(app);
}

static void nor_does_it_where_queries_are_reset_by_commands(void **state) {
    struct app *app = *state;
    app->f->config.api_version = VK_API_VERSION_1_1;
    app->f->config.features = 0;
    check_failed_submit(app);
}

static void check_lost_device(struct app *app) {
    app_start(app);
    const VkCommandBuffer finished = app_record_scope(app, "finished", 1), hung = app_record_scope(app, "hung", 2);
    const VkFence fence = app_create_fence(app);
    app_run(app, 1, &finished);
    MUST(try_submit(app, hung, fence));
    mock_lose_device(app->f->mock);
    assert_int_equal(WAITING(app->vk.WaitForFences(app->device, 1, &fence, VK_TRUE, UINT64_MAX)), VK_ERROR_DEVICE_LOST);
    assert_true(gpulap_get_counters(app->f->profiler).device_lost);
    assert_int_equal(gpulap_get_counters(app->f->profiler).frames_lost, 1);

    app_begin(app, hung, 0);
    app_scope(app, hung, "afterwards", 3);
    app_end(app, hung);
    assert_int_equal(try_submit(app, hung, VK_NULL_HANDLE), VK_ERROR_DEVICE_LOST);
    app_stop(app);
    assert_int_equal(app->f->frames.count, 1);
    assert_logged(app->f, GPULAP_ERROR_DEVICE_LOST, "lost");
    assert_logged(app->f, GPULAP_ERROR_HANG, "The device was lost in \"hung\"");
}

static void a_lost_device_delivers_no_garbage(void **state) {
    check_lost_device(*state);
}

static void nor_does_it_from_mapped_memory(void **state) {
    struct app *app = *state;
    app->f->config.lavapipe = true;
    check_lost_device(app);
}

/* The mock never runs such a recording. */
static void a_buffer_that_is_reset_while_pending_gives_no_wrong_time(void **state) {
    struct app *app = *state;
    app->f->config.quiet = true;
    start(state);
    const VkCommandBuffer commands = app_record_scope(app, "abandoned", 1);
    app_run(app, 1, &commands);
    app_submit(app, 1, &commands, VK_NULL_HANDLE);
    MUST(app->vk.ResetCommandBuffer(commands, 0));
    app_begin(app, commands, 0);
    app_scope(app, commands, "next", 20);
    app_end(app, commands);
    app_wait_idle(app);
    assert_string_not_equal(mock_take_violation(app->f->mock), "");
    assert_logged(app->f, GPULAP_ERROR_RETIRED_TOO_SOON, "reused a command buffer");
    assert_int_equal(count_scopes(fixture_frame(app->f, 2), GPULAP_STATUS_TIMED), 0);
    for (int i = 0; i < 3; i++)
        assert_tree(app->f, app_run(app, 1, &commands), "next=20");
}

/* ---- Each allocation and each Vulkan call fails in turn ---- */

static void play_frames(struct app *app) {
    const VkSwapchainKHR swapchain = app_create_swapchain(app);
    MUST(app_present(app, 1, &swapchain));
    const VkRenderPass pass = app_create_pass(app, 1, (uint32_t[]){0x3});
    const VkFence fence = app_create_fence(app);
    const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &mock_never_fails, 1024, 0};
    VkDeviceMemory memory;
    MUST(app->vk.AllocateMemory(app->device, &info, NULL, &memory));
    for (int frame = 0; frame < 3; frame++) {
        const VkCommandBuffer secondary = app_record_secondary(app, 0);
        app_scope(app, secondary, "1", 1);
        app_end(app, secondary);
        const VkCommandBuffer buffers[] = {app_record(app, MOCK_GRAPHICS, 0), app_record_scope(app, "2", 2),
                                           app_record(app, MOCK_GRAPHICS, 0)};
        GPULAP_CMD_BEGIN(buffers[0], "7");
        app->vk.CmdExecuteCommands(buffers[0], 1, &secondary);
        app_end(app, buffers[0]);
        app->vk.CmdBeginRenderPass(buffers[2], &(VkRenderPassBeginInfo){.renderPass = pass},
                                   VK_SUBPASS_CONTENTS_INLINE);
        GPULAP_CMD_BEGIN(buffers[2], "4");
        app->vk.CmdDraw(buffers[2], 3, 4, 0, 0);
        GPULAP_CMD_END(buffers[2]);
        app->vk.CmdEndRenderPass(buffers[2]);
        GPULAP_CMD_END(buffers[2]);
        app_end(app, buffers[2]);
        app->options.uses_submit_2 = frame == 1;
        const VkResult result =
            app_submit_batches(app, MOCK_GRAPHICS, 1, &(struct app_batch){.count = 3, buffers}, fence);
        /* Without host query reset only a buffer of gpulap's own makes the engine's valid, so the submit needs one. */
        if (result == VK_ERROR_OUT_OF_HOST_MEMORY &&
            !(mock_settings(app->f->mock)->features & GPULAP_FEATURE_HOST_QUERY_RESET))
            continue;
        MUST(result);
        MUST(app_present(app, 1, &swapchain));
        app_wait(app, fence);
    }
    app->vk.FreeMemory(app->device, memory, NULL);
}

/* Each scope is named after its ticks. Returns whether the failure was reached. */
static bool play_with_failure(const struct mock_config *config, bool of_host, uint64_t first, uint64_t count) {
    struct app app = {.f = fixture_open()};
    struct fixture *f = app.f;
    f->config = *config;
    f->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    *(of_host ? &f->first_failing_allocation : &f->config.first_failing_call) = first;
    *(of_host ? &f->failing_allocation_count : &f->config.failing_call_count) = count;
    app_start(&app);
    play_frames(&app);
    app_stop(&app);
    const bool is_reached = of_host ? f->allocations >= first : mock_totals(f->mock).failed_calls != 0;
    uint32_t timed = 0, wrong = 0;
    for (size_t i = 0; i < f->frames.count; i++)
        for (uint32_t j = 0; j < f->frames.items[i]->scope_count; j++) {
            const gpulap_scope *scope = &f->frames.items[i]->scopes[j];
            timed += scope->status == GPULAP_STATUS_TIMED;
            wrong += scope->status == GPULAP_STATUS_TIMED && *scope->name && scope->duration_ns != *scope->name - '0';
        }
    f->log[GPULAP_ERROR_OUT_OF_MEMORY].expected = f->log[GPULAP_ERROR_NOT_INTERCEPTED].expected = of_host;
    f->log[GPULAP_ERROR_VULKAN].expected = f->log[GPULAP_ERROR_UNSUPPORTED].expected = !of_host;
    f->log[GPULAP_ERROR_UNKNOWN_ALLOCATION].expected = f->log[GPULAP_ERROR_BUFFER_FULL].expected =
        of_host; /* the ledger's */
    f->log[GPULAP_ERROR_NEEDS_RESET].expected = is_reached;
    if (!fixture_close(f) || wrong || (!is_reached && timed != 12))
        fail_msg("%u of %u times are wrong when %s %u and %u after it fail", wrong, timed,
                 of_host ? "allocation" : "call", (unsigned)first, (unsigned)count - 1);
    return is_reached;
}

static void fail_each_in_turn(const struct app *like, bool of_host) {
    struct mock_config configs[] = {like->f->config, like->f->config, like->f->config};
    configs[1].lavapipe = true;
    configs[2].api_version = VK_API_VERSION_1_0;
    configs[2].features = 0;
    for (uint32_t i = 0; i < COUNT_OF(configs); i++) {
        uint64_t first = 1;
        while (play_with_failure(&configs[i], of_host, first, 1) &&
               play_with_failure(&configs[i], of_host, first, 1000000))
            first++;
        assert_in_range(first, 10, 10000);
    }
}

static void the_engine_outlives_each_failing_allocation(void **state) {
    fail_each_in_turn(*state, true);
}

static void the_engine_outlives_each_failing_call_of_gpulaps(void **state) {
    fail_each_in_turn(*state, false);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        APP_TEST(a_submit_that_fails_leaves_no_trace),
        APP_TEST(nor_does_it_where_results_are_copied),
        APP_TEST(nor_does_it_where_queries_are_reset_by_commands),
        APP_TEST(a_lost_device_delivers_no_garbage),
        APP_TEST(nor_does_it_from_mapped_memory),
        APP_TEST(a_buffer_that_is_reset_while_pending_gives_no_wrong_time),
        APP_TEST(the_engine_outlives_each_failing_allocation),
        APP_TEST(the_engine_outlives_each_failing_call_of_gpulaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
