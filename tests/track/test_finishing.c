/* Each way in which an engine learns that work has finished delivers that work, and no other. */
#include "track/app.h"

#define MILLISECOND 1000000

/* Two submits, of which the GPU has run neither. Each signals a fence and a value of the timeline. */
struct pair {
    struct app *app;
    VkCommandBuffer buffers[2];
    VkFence fences[2];
    VkSemaphore timeline;
};

static struct pair submit_pair(void **state) {
    struct app *app = *state;
    app_start(app);
    const struct pair pair = {app,
                              {app_record_scope(app, "first", 1), app_record_scope(app, "second", 2)},
                              {app_create_fence(app), app_create_fence(app)},
                              app_create_timeline(app)};
    for (uint32_t i = 0; i < 2; i++) {
        const struct app_batch batch = {1, &pair.buffers[i], .signal = pair.timeline, .signal_value = i + 1};
        MUST(app_submit_batches(app, MOCK_GRAPHICS, 1, &batch, pair.fences[i]));
    }
    return pair;
}

static void assert_delivered(const struct app *app, size_t count, const char *last_tree) {
    assert_int_equal(app->f->frames.count, count);
    assert_tree(app->f, app_last_frame(app), last_tree);
}

static uint64_t poll_value(const struct app *app, VkSemaphore timeline) {
    uint64_t value;
    MUST(app->vk.GetSemaphoreCounterValue(app->device, timeline, &value));
    return value;
}

static void a_wait_for_a_fence(void **state) {
    const struct pair pair = submit_pair(state);
    app_wait(pair.app, pair.fences[0]);
    assert_delivered(pair.app, 1, "first=1");
    app_wait(pair.app, pair.fences[1]);
    assert_delivered(pair.app, 2, "second=2");
}

static void a_wait_for_a_later_fence(void **state) {
    const struct pair pair = submit_pair(state);
    app_wait(pair.app, pair.fences[1]);
    assert_delivered(pair.app, 2, "second=2");
}

static void a_wait_for_any_of_several_fences(void **state) {
    const struct pair pair = submit_pair(state);
    const VkFence fences[] = {pair.fences[1], pair.fences[0]};
    MUST(WAITING(pair.app->vk.WaitForFences(pair.app->device, 2, fences, VK_FALSE, UINT64_MAX)));
    assert_delivered(pair.app, 1, "first=1");
}

static void the_status_of_a_fence(void **state) {
    const struct pair pair = submit_pair(state);
    mock_run_next(pair.app->f->mock, MOCK_GRAPHICS);
    assert_int_equal(pair.app->vk.GetFenceStatus(pair.app->device, pair.fences[0]), VK_SUCCESS);
    assert_int_equal(pair.app->vk.GetFenceStatus(pair.app->device, pair.fences[1]), VK_NOT_READY);
    assert_delivered(pair.app, 1, "first=1");
}

static void the_fence_of_a_later_submit_without_work(void **state) {
    const struct pair pair = submit_pair(state);
    const VkFence fence = app_create_fence(pair.app);
    MUST(app_submit_batches(pair.app, MOCK_GRAPHICS, 0, NULL, fence));
    app_wait(pair.app, fence);
    assert_delivered(pair.app, 2, "second=2");
}

static void a_wait_for_a_timeline(void **state) {
    const struct pair pair = submit_pair(state);
    app_wait_for_value(pair.app, pair.timeline, 1);
    assert_delivered(pair.app, 1, "first=1");
    app_wait_for_value(pair.app, pair.timeline, 2);
    assert_delivered(pair.app, 2, "second=2");
}

static void a_wait_for_any_of_several_timelines(void **state) {
    ((struct app *)*state)->options.uses_submit_2 = true;
    const struct pair pair = submit_pair(state);
    const VkSemaphore timelines[] = {pair.timeline, app_create_timeline(pair.app)};
    const VkSemaphoreWaitInfo info = {
        VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, NULL, VK_SEMAPHORE_WAIT_ANY_BIT, 2, timelines, (uint64_t[]){2, 0}};
    mock_run_next(pair.app->f->mock, MOCK_GRAPHICS);
    MUST(WAITING(pair.app->vk.WaitSemaphores(pair.app->device, &info, UINT64_MAX)));
    assert_null(fixture_frame(pair.app->f, 2));
    app_wait_idle(pair.app);
    assert_delivered(pair.app, 2, "second=2");
}

static void the_value_of_a_timeline(void **state) {
    const struct pair pair = submit_pair(state);
    mock_run_next(pair.app->f->mock, MOCK_GRAPHICS);
    assert_int_equal(poll_value(pair.app, pair.timeline), 1);
    assert_delivered(pair.app, 1, "first=1");
}

static void a_queue_that_is_idle_says_nothing_of_another(void **state) {
    ((struct app *)*state)->options.queues = 1u << MOCK_COMPUTE;
    const struct pair pair = submit_pair(state);
    MUST(WAITING(pair.app->vk.QueueWaitIdle(pair.app->queues[MOCK_COMPUTE])));
    assert_int_equal(pair.app->f->frames.count, 0);
    MUST(WAITING(pair.app->vk.QueueWaitIdle(pair.app->queues[MOCK_GRAPHICS])));
    assert_delivered(pair.app, 2, "second=2");
}

static void a_fence_that_is_used_again_speaks_of_its_latest_submit(void **state) {
    const struct pair pair = submit_pair(state);
    struct app *app = pair.app;
    mock_run_next(app->f->mock, MOCK_GRAPHICS);
    MUST(app->vk.ResetFences(app->device, 1, &pair.fences[0]));
    const VkCommandBuffer third = app_record_scope(app, "third", 3);
    app_submit(app, 1, &third, pair.fences[0]);
    assert_int_equal(app->vk.GetFenceStatus(app->device, pair.fences[0]), VK_NOT_READY);
    assert_null(fixture_frame(app->f, 2));
    app_wait(app, pair.fences[0]);
    assert_delivered(app, 3, "third=3");
}

/* A poll may not wait: the mock would count it as a violation. */
static void a_poll_never_waits(void **state) {
    const struct pair pair = submit_pair(state);
    const struct app *app = pair.app;
    for (size_t ran = 0; ran < 2; ran++) {
        mock_sleep(200 * MILLISECOND);
        assert_int_equal(poll_value(app, pair.timeline), ran);
        assert_int_equal(app->vk.GetFenceStatus(app->device, pair.fences[1]), VK_NOT_READY);
        assert_int_equal(app->vk.WaitForFences(app->device, 2, pair.fences, VK_TRUE, 0), VK_TIMEOUT);
        assert_int_equal(app->f->frames.count, ran);
        mock_run_next(app->f->mock, MOCK_GRAPHICS);
    }
}

/* ---- An engine that knows by means that gpulap cannot see, such as a value in mapped memory ---- */

static void recording_a_buffer_again(void **state) {
    const struct pair pair = submit_pair(state);
    mock_run_next(pair.app->f->mock, MOCK_GRAPHICS);
    app_begin(pair.app, pair.buffers[0], 0);
    app_scope(pair.app, pair.buffers[0], "third", 3);
    app_end(pair.app, pair.buffers[0]);
    app_submit(pair.app, 1, &pair.buffers[0], VK_NULL_HANDLE);
    assert_delivered(pair.app, 1, "first=1");
    app_wait_idle(pair.app);
    assert_delivered(pair.app, 3, "third=3");
}

static void submitting_a_buffer_again(void **state) {
    const struct pair pair = submit_pair(state);
    mock_run_next(pair.app->f->mock, MOCK_GRAPHICS);
    app_submit(pair.app, 1, &pair.buffers[0], VK_NULL_HANDLE);
    assert_delivered(pair.app, 1, "first=1");
    app_wait_idle(pair.app);
    assert_delivered(pair.app, 3, "first=1");
}

/* It may be so that the rest of its batch has not finished, if the buffer set an event. Here all of it has. */
static void freeing_a_buffer_or_its_pool(void **state) {
    const struct pair pair = submit_pair(state);
    struct app *app = pair.app;
    mock_run_next(app->f->mock, MOCK_GRAPHICS);
    app->vk.FreeCommandBuffers(app->device, app->pools[MOCK_GRAPHICS], 1, &pair.buffers[0]);
    mock_run_next(app->f->mock, MOCK_GRAPHICS);
    app->vk.DestroyCommandPool(app->device, app->pools[MOCK_GRAPHICS], NULL);
    app->pools[MOCK_GRAPHICS] = VK_NULL_HANDLE;
    app_stop(app);
    assert_tree(app->f, fixture_frame(app->f, 1), "first=1");
    assert_delivered(app, 2, "second=2");
}

static void none_at_all(void **state) {
    struct app *app = *state;
    app_start(app);
    for (uint32_t i = 1; i <= 1000; i++) {
        const VkCommandBuffer commands = app_record_scope(app, "kernel", i);
        app_submit(app, 1, &commands, VK_NULL_HANDLE);
        mock_sleep(5 * MILLISECOND);
        mock_run(app->f->mock);
        assert_in_range(i - app->f->frames.count, 0, 50); /* a quarter of a second */
    }
    assert_int_equal(mock_totals(app->f->mock).submit_calls, 1000);
    app_stop(app);
    assert_int_equal(app->f->frames.count, 1000);
    for (uint32_t i = 1; i <= 1000; i++)
        assert_int_equal(fixture_frame(app->f, i)->scopes[0].duration_ns, i);
}

static void gpulap_adds_a_fence_only_while_the_engine_sees_nothing_finish(void **state) {
    const struct pair pair = submit_pair(state);
    struct app *app = pair.app;
    app_wait(app, pair.fences[1]);
    mock_sleep(99 * MILLISECOND);
    app_submit(app, 1, &pair.buffers[0], VK_NULL_HANDLE);
    assert_int_equal(mock_totals(app->f->mock).fences_submitted, 2);
    mock_sleep(2 * MILLISECOND);
    app_submit(app, 1, &pair.buffers[1], VK_NULL_HANDLE);
    assert_int_equal(mock_totals(app->f->mock).fences_submitted, 3);
    MUST(WAITING(app->vk.QueueWaitIdle(app->queues[MOCK_GRAPHICS])));
    app_submit(app, 1, &pair.buffers[0], VK_NULL_HANDLE);
    assert_int_equal(mock_totals(app->f->mock).fences_submitted, 3);
}

/* ---- Other devices ---- */

/* Three frames are in flight, each with a secondary. Returns how many scopes were timed, all of them rightly. */
static uint64_t run_pipelined(struct app *app) {
    VkCommandBuffer primaries[3], secondaries[3];
    VkFence fences[3];
    app_start(app);
    for (uint32_t frame = 0; frame < 100; frame++) {
        const uint32_t slot = frame % 3;
        if (frame < 3) {
            primaries[slot] = app_record(app, MOCK_GRAPHICS, 0);
            secondaries[slot] = app_record_secondary(app, 0);
            fences[slot] = app_create_fence(app);
        } else {
            app_wait(app, fences[slot]);
            assert_int_equal(app->f->frames.count, frame - 2);
            app_begin(app, primaries[slot], 0);
            app_begin(app, secondaries[slot], 0);
        }
        app_scope(app, secondaries[slot], "inner", frame + 1);
        app_end(app, secondaries[slot]);
        GPULAP_CMD_BEGIN(primaries[slot], "outer");
        app->vk.CmdExecuteCommands(primaries[slot], 1, &secondaries[slot]);
        GPULAP_CMD_END(primaries[slot]);
        app_end(app, primaries[slot]);
        app_submit(app, 1, &primaries[slot], fences[slot]);
    }
    app_stop(app);
    uint64_t timed = 0;
    for (gpulap_frame_id id = 1; id <= 100; id++) {
        const gpulap_frame *frame = fixture_frame(app->f, id);
        assert_int_equal(frame->scope_count, 2);
        assert_int_equal(frame->scopes[0].duration_ns, id);
        assert_true(frame->scopes[1].status != GPULAP_STATUS_TIMED || frame->scopes[1].duration_ns == (int64_t)id);
        timed += count_scopes(frame, GPULAP_STATUS_TIMED);
    }
    return timed;
}

static void a_device_whose_host_reads_wait(void **state) {
    struct app *app = *state;
    app->f->config.lavapipe = app->f->config.host_read_waits = true;
    assert_int_equal(run_pipelined(app), 200);
    assert_int_not_equal(mock_totals(app->f->mock).copies_run, 0);
}

static void a_device_with_host_query_reset_as_an_extension(void **state) {
    struct app *app = *state;
    app->f->config.api_version = VK_API_VERSION_1_0;
    assert_int_equal(run_pipelined(app), 200);
    assert_int_not_equal(mock_totals(app->f->mock).host_resets, 0);
}

static void a_device_without_host_query_reset(void **state) {
    struct app *app = *state;
    app->f->config.api_version = VK_API_VERSION_1_1;
    app->f->config.features = 0;
    assert_int_equal(run_pipelined(app), 200);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        APP_TEST(a_wait_for_a_fence),
        APP_TEST(a_wait_for_a_later_fence),
        APP_TEST(a_wait_for_any_of_several_fences),
        APP_TEST(the_status_of_a_fence),
        APP_TEST(the_fence_of_a_later_submit_without_work),
        APP_TEST(a_wait_for_a_timeline),
        APP_TEST(a_wait_for_any_of_several_timelines),
        APP_TEST(the_value_of_a_timeline),
        APP_TEST(a_queue_that_is_idle_says_nothing_of_another),
        APP_TEST(a_fence_that_is_used_again_speaks_of_its_latest_submit),
        APP_TEST(a_poll_never_waits),
        APP_TEST(recording_a_buffer_again),
        APP_TEST(submitting_a_buffer_again),
        APP_TEST(freeing_a_buffer_or_its_pool),
        APP_TEST(none_at_all),
        APP_TEST(gpulap_adds_a_fence_only_while_the_engine_sees_nothing_finish),
        APP_TEST(a_device_whose_host_reads_wait),
        APP_TEST(a_device_with_host_query_reset_as_an_extension),
        APP_TEST(a_device_without_host_query_reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
