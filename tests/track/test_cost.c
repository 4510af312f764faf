/* What the automatic way adds to an engine's work: allocations, locks, calls, stamps and copies. */
#include "track/app.h"

#define BUFFERS 200

static void record_all(const struct app *app, const VkCommandBuffer *buffers, VkCommandBufferUsageFlags usage) {
    for (uint32_t i = 0; i < BUFFERS; i++) {
        app_begin(app, buffers[i], usage);
        GPULAP_CMD_BEGIN(buffers[i], "object");
        gpulap_cmd_set_value(buffers[i], i);
        app_scope(app, buffers[i], "a name that is copied", 10);
        app_begin_rendering(app, buffers[i], 0, 0);
        app->vk.CmdDraw(buffers[i], 3, 5, 0, 0);
        app->vk.CmdEndRendering(buffers[i]);
        GPULAP_CMD_END(buffers[i]);
        app_end(app, buffers[i]);
    }
}

static void allocate_all(struct app *app, VkCommandBuffer *buffers) {
    app->pools[MOCK_GRAPHICS] = app_create_pool(app, MOCK_GRAPHICS, 0);
    for (uint32_t i = 0; i < BUFFERS; i++)
        buffers[i] = app_allocate_from(app, app->pools[MOCK_GRAPHICS], VK_COMMAND_BUFFER_LEVEL_PRIMARY);
}

/* Two sets of buffers take turns, so that one is pending while the other is recorded. */
static void check_steady_state(struct app *app) {
    VkCommandBuffer buffers[2][BUFFERS];
    app_start(app);
    const VkFence fences[] = {app_create_fence(app), app_create_fence(app)};
    allocate_all(app, buffers[0]);
    for (uint32_t i = 0; i < BUFFERS; i++)
        buffers[1][i] = app_allocate_from(app, app->pools[MOCK_GRAPHICS], VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    uint64_t warm_pools = 0;
    for (uint32_t frame = 0; frame < 40; frame++) {
        if (frame >= 2)
            app_wait(app, fences[frame % 2]);
        const uint64_t locks = mock_locks_taken(), allocations = app->f->allocations;
        record_all(app, buffers[frame % 2], frame % 3 ? VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT : 0);
        if (frame < 10) {
            warm_pools = mock_totals(app->f->mock).pools_created;
        } else {
            assert_int_equal(mock_locks_taken(), locks);
            assert_int_equal(app->f->allocations, allocations);
            assert_int_equal(count_scopes(app_last_frame(app), GPULAP_STATUS_TIMED), 2 * BUFFERS);
        }
        app_submit(app, BUFFERS, buffers[frame % 2], fences[frame % 2]);
    }
    assert_int_equal(mock_totals(app->f->mock).pools_created, warm_pools);
}

static void steady_recording_makes_no_allocation_and_takes_no_lock(void **state) {
    check_steady_state(*state);
}

static void nor_does_it_with_labels_and_vkQueueSubmit2(void **state) {
    struct app *app = *state;
    app->f->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    app->options.uses_submit_2 = true;
    check_steady_state(app);
}

static void nor_does_it_in_a_render_pass_object_after_its_pool_was_reset(void **state) {
    struct app *app = *state;
    app_start(app);
    const VkRenderPassBeginInfo pass = {.renderPass = app_create_pass(app, 1, (uint32_t[]){0x3})};
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0), secondary = app_record_secondary(app, 0);
    for (int frame = 0; frame < 20; frame++) {
        MUST(app->vk.ResetCommandPool(app->device, app->pools[MOCK_GRAPHICS], 0));
        const uint64_t locks = mock_locks_taken(), allocations = app->f->allocations;
        app_begin_in(app, secondary, VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT, pass.renderPass, 0);
        GPULAP_CMD_BEGIN(secondary, "draw");
        app->vk.CmdDraw(secondary, 3, 5, 0, 0);
        GPULAP_CMD_END(secondary);
        app_end(app, secondary);
        app_begin(app, commands, 0);
        app->vk.CmdBeginRenderPass(commands, &pass, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
        app->vk.CmdExecuteCommands(commands, 1, &secondary);
        app->vk.CmdEndRenderPass(commands);
        app_end(app, commands);
        if (frame >= 5) {
            assert_int_equal(mock_locks_taken(), locks);
            assert_int_equal(app->f->allocations, allocations);
        }
        assert_tree(app->f, app_run(app, 1, &commands), "draw=5");
    }
}

/* Submits all the buffers in each of these ways, and returns how many calls that took. */
static uint64_t submit_in_every_way(struct app *app) {
    VkCommandBuffer buffers[BUFFERS];
    struct app_batch batches[APP_MAX_BATCHES];
    uint64_t calls = 1;
    app_start(app);
    allocate_all(app, buffers);
    record_all(app, buffers, 0);
    gpulap_mark_frame(app->f->profiler);
    const VkFence fence = app_create_fence(app);
    app_submit(app, 0, NULL, fence); /* which shows gpulap that the engine waits for this queue */
    app_wait(app, fence);
    for (uint32_t i = 0; i < APP_MAX_BATCHES; i++)
        batches[i] = (struct app_batch){.count = BUFFERS / APP_MAX_BATCHES, &buffers[i * (BUFFERS / APP_MAX_BATCHES)]};
    for (uint32_t way = 0; way < 8; way++) {
        const uint32_t per_call = way & 1 ? APP_MAX_BATCHES : 1;
        app->options.uses_submit_2 = way & 2;
        for (uint32_t i = 0; i < APP_MAX_BATCHES; i += per_call, calls++)
            MUST(app_submit_batches(app, MOCK_GRAPHICS, per_call, &batches[i],
                                    way & 4 && i + per_call == APP_MAX_BATCHES ? fence : VK_NULL_HANDLE));
        gpulap_mark_frame(app->f->profiler);
        (way & 4 ? app_wait(app, fence) : app_wait_idle(app));
        assert_int_equal(app->f->frames.count, way + 1);
        assert_int_equal(count_scopes(app_last_frame(app), GPULAP_STATUS_TIMED), 2 * BUFFERS);
        assert_int_equal(app_last_frame(app)->duration_ns, 15 * BUFFERS);
    }
    return calls;
}

static void a_submit_is_one_call_with_no_copy_and_no_fence_added(void **state) {
    struct app *app = *state;
    const uint64_t calls = submit_in_every_way(app);
    const struct device_totals totals = mock_totals(app->f->mock);
    assert_int_equal(totals.submit_calls, calls);
    assert_int_equal(totals.copies_run, 0);
    assert_int_equal(totals.fences_submitted, 5);
}

static void where_a_host_read_would_wait_it_is_still_one_call(void **state) {
    struct app *app = *state;
    app->f->config.lavapipe = app->f->config.host_read_waits = true;
    const uint64_t calls = submit_in_every_way(app);
    assert_int_equal(mock_totals(app->f->mock).submit_calls, calls);
    assert_int_equal(mock_totals(app->f->mock).host_reads, 0);
}

/* Each end has a stamp of its own, since gpulap may not have seen the work before it. */
static void neighbours_share_a_stamp(void **state) {
    struct app *app = *state;
    app_start(app);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    GPULAP_CMD_BEGIN(commands, "all");
    app_scope(app, commands, "a", 1);
    app_scope(app, commands, "b", 2);
    GPULAP_CMD_BEGIN(commands, "around");
    app_scope(app, commands, "c", 3);
    GPULAP_CMD_END(commands);
    GPULAP_CMD_END(commands);
    app_end(app, commands);
    const gpulap_frame *frame = app_run(app, 1, &commands);
    assert_tree(app->f, frame, "all=6(a=1 b=2 around=3(c=3))");
    assert_int_equal(mock_recorded(commands).commands, 5);
    assert_int_equal(mock_totals(app->f->mock).stamps_run, 6);
    assert_int_equal(frame->stamp_count, 6);
}

static void neighbours_share_a_stamp_across_buffers(void **state) {
    struct app *app = *state;
    VkCommandBuffer buffers[BUFFERS];
    app_start(app);
    for (uint32_t i = 0; i < BUFFERS; i++)
        buffers[i] = app_record_scope(app, "object", i + 1);
    const gpulap_frame *frame = app_run(app, BUFFERS, buffers);
    assert_int_equal(mock_totals(app->f->mock).stamps_run, BUFFERS + 1);
    assert_int_equal(frame->stamp_count, BUFFERS + 1);
    assert_int_equal(frame->scope_count, BUFFERS);
    for (uint32_t i = 0; i < BUFFERS; i++) {
        assert_int_equal(frame->scopes[i].duration_ns, i + 1);
        assert_int_equal(mock_recorded(buffers[i]).commands, 1);
    }
}

static void work_between_buffers_gets_a_stamp_between_them(void **state) {
    struct app *app = *state;
    app_start(app);
    const VkCommandBuffer buffers[] = {app_record_scope(app, "first", 1), app_record(app, MOCK_GRAPHICS, 0),
                                       app_record_scope(app, "second", 2)};
    app_work(app, buffers[1], 500);
    app_end(app, buffers[1]);
    assert_tree(app->f, app_run(app, 3, buffers), "first=1 second=2");
    assert_int_equal(mock_totals(app->f->mock).stamps_run, 4);
}

static void in_a_pass_only_next_shares_a_stamp(void **state) {
    struct app *app = *state;
    app_start(app);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    app_begin_rendering(app, commands, 0, 0);
    GPULAP_CMD_BEGIN(commands, "a");
    app->vk.CmdDraw(commands, 3, 1, 0, 0);
    GPULAP_CMD_NEXT(commands, "b");
    app->vk.CmdDraw(commands, 3, 2, 0, 0);
    GPULAP_CMD_END(commands);
    assert_int_equal(mock_recorded(commands).stamps, 3);
    app->vk.CmdEndRendering(commands);
    app_end(app, commands);
    assert_tree(app->f, app_run(app, 1, &commands), "a=1 b=2");
}

static void buffers_that_come_and_go_leave_nothing_behind(void **state) {
    struct app *app = *state;
    uint64_t warm_bytes = 0;
    struct device_totals warm = {0};
    app->f->forget_frames = true;
    app_start(app);
    for (uint32_t frame = 0; frame < 3000; frame++) {
        const VkCommandBuffer commands = app_record_scope(app, "upload", 9);
        assert_tree(app->f, app_run(app, 1, &commands), "upload=9");
        app_record_scope(app, "discarded", 1);
        if (frame % 2)
            app->vk.FreeCommandBuffers(app->device, app->pools[MOCK_GRAPHICS], 1, &commands);
        app->vk.DestroyCommandPool(app->device, app->pools[MOCK_GRAPHICS], NULL);
        app->pools[MOCK_GRAPHICS] = VK_NULL_HANDLE;
        if (frame == 1000) {
            warm_bytes = app->f->live_bytes;
            warm = mock_totals(app->f->mock);
        }
    }
    assert_in_range(app->f->live_bytes, 0, warm_bytes);
    assert_in_range(mock_totals(app->f->mock).live_queries, 0, warm.live_queries);
    assert_in_range(mock_totals(app->f->mock).live_command_buffers, 0, warm.live_command_buffers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        APP_TEST(steady_recording_makes_no_allocation_and_takes_no_lock),
        APP_TEST(nor_does_it_with_labels_and_vkQueueSubmit2),
        APP_TEST(nor_does_it_in_a_render_pass_object_after_its_pool_was_reset),
        APP_TEST(a_submit_is_one_call_with_no_copy_and_no_fence_added),
        APP_TEST(where_a_host_read_would_wait_it_is_still_one_call),
        APP_TEST(neighbours_share_a_stamp),
        APP_TEST(neighbours_share_a_stamp_across_buffers),
        APP_TEST(work_between_buffers_gets_a_stamp_between_them),
        APP_TEST(in_a_pass_only_next_shares_a_stamp),
        APP_TEST(buffers_that_come_and_go_leave_nothing_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
