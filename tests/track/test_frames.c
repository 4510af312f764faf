/* Where frames end: at gpulap_mark_frame, else at a present, else at each submit with a scope. */
#include "track/app.h"

static struct app *start(void **state) {
    app_start(*state);
    return *state;
}

static void submit_scope(struct app *app, const char *name, uint32_t ticks) {
    const VkCommandBuffer commands = app_record_scope(app, name, ticks);
    app_submit(app, 1, &commands, VK_NULL_HANDLE);
}

#define assert_frame(app, id, tree) assert_tree((app)->f, fixture_frame((app)->f, id), tree)

static void with_nothing_else_each_submit_with_a_scope_is_a_frame(void **state) {
    struct app *app = start(state);
    const VkCommandBuffer plain = app_record(app, MOCK_GRAPHICS, 0);
    app_work(app, plain, 100);
    app_end(app, plain);
    submit_scope(app, "first", 1);
    app_submit(app, 1, &plain, VK_NULL_HANDLE);
    app_submit(app, 0, NULL, VK_NULL_HANDLE);
    submit_scope(app, "second", 2);
    app_wait_idle(app);
    assert_int_equal(app->f->frames.count, 2);
    assert_frame(app, 1, "first=1");
    assert_frame(app, 2, "second=2");
}

static void a_submit_that_renders_is_no_upload(void **state) {
    struct app *app = start(state);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    app_begin_rendering(app, commands, 0, 0);
    app->vk.CmdDraw(commands, 3, 7, 0, 0);
    app->vk.CmdEndRendering(commands);
    app_end(app, commands);
    for (size_t frames = 1; frames <= 3; frames++) {
        app_run(app, 1, &commands);
        assert_int_equal(app->f->frames.count, frames);
        assert_int_equal(app_last_frame(app)->duration_ns, 7);
    }
}

static void a_dispatch_in_a_secondary_is_no_upload(void **state) {
    struct app *app = start(state);
    app_create_swapchain(app);
    const VkCommandBuffer secondary = app_record_secondary(app, 0);
    app->vk.CmdDispatch(secondary, 7, 1, 1);
    app_end(app, secondary);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    app->vk.CmdExecuteCommands(commands, 1, &secondary);
    app_end(app, commands);
    for (gpulap_frame_id id = 1; id <= 3; id++) {
        const gpulap_frame *frame = app_run(app, 1, &commands);
        assert_false(frame->is_side_work);
        assert_int_equal(frame->id, id);
    }
}

static void nor_is_one_that_is_a_scope(void **state) {
    ((struct app *)*state)->options.scopes = GPULAP_AUTO_DRAWS;
    a_dispatch_in_a_secondary_is_no_upload(state);
}

static void a_present_ends_a_frame(void **state) {
    struct app *app = start(state);
    const VkSwapchainKHR swapchain = app_create_swapchain(app);
    MUST(app_present(app, 1, &swapchain)); /* with no work, it only chooses where frames end */
    for (uint32_t frame = 1; frame <= 3; frame++) {
        submit_scope(app, "shadows", frame);
        submit_scope(app, "light", 10 * frame);
        MUST(app_present(app, 1, &swapchain));
    }
    app_wait_idle(app);
    assert_int_equal(app->f->frames.count, 3);
    assert_frame(app, 1, "shadows=1 light=10");
    assert_frame(app, 3, "shadows=3 light=30");
}

static void a_mark_overrules_presents_and_the_first_only_chooses_that(void **state) {
    struct app *app = start(state);
    const VkSwapchainKHR swapchain = app_create_swapchain(app);
    gpulap_mark_frame(app->f->profiler);
    for (uint32_t frame = 1; frame <= 2; frame++) {
        submit_scope(app, "left eye", frame);
        MUST(app_present(app, 1, &swapchain));
        submit_scope(app, "right eye", frame);
        MUST(app_present(app, 1, &swapchain));
        app_wait_idle(app);
        assert_int_equal(app->f->frames.count, frame - 1);
        gpulap_mark_frame(app->f->profiler);
        assert_int_equal(app->f->frames.count, frame);
    }
    assert_frame(app, 1, "left eye=1 right eye=1");
    assert_frame(app, 2, "left eye=2 right eye=2");
}

static void windows_that_are_presented_together_share_a_frame(void **state) {
    struct app *app = start(state);
    const VkSwapchainKHR windows[] = {app_create_swapchain(app), app_create_swapchain(app)};
    MUST(app_present(app, 2, windows));
    for (uint32_t frame = 1; frame <= 5; frame++) {
        submit_scope(app, "scene", 100);
        submit_scope(app, "tools", frame);
        MUST(app_present(app, 2, windows));
    }
    app_wait_idle(app);
    assert_int_equal(app->f->frames.count, 5);
    assert_frame(app, 5, "scene=100 tools=5");
}

static void present_in_turn(struct app *app, uint32_t frames, uint32_t count, const VkSwapchainKHR *windows) {
    static const char *const names[] = {"scene", "tools", "map"};
    for (; frames; frames--)
        for (uint32_t i = 0; i < count; i++) {
            submit_scope(app, names[i], i + 1);
            MUST(app_present(app, 1, &windows[i]));
        }
    app_wait_idle(app);
}

static void windows_that_are_presented_in_turn_share_a_frame(void **state) {
    struct app *app = start(state);
    const VkSwapchainKHR windows[] = {app_create_swapchain(app), app_create_swapchain(app), app_create_swapchain(app)};
    present_in_turn(app, 20, 3, windows);
    app_stop(app);
    assert_in_range(app->f->frames.count, 20, 21); /* the first round shows how many windows there are */
    for (gpulap_frame_id id = 3; id < 20; id++) {
        const gpulap_frame *frame = fixture_frame(app->f, id);
        assert_int_equal(count_scopes(frame, GPULAP_STATUS_TIMED), 3);
        assert_int_equal(frame->duration_ns, 6);
    }
}

static void frames_go_on_when_a_window_is_no_longer_presented(void **state) {
    struct app *app = start(state);
    const VkSwapchainKHR windows[] = {app_create_swapchain(app), app_create_swapchain(app)};
    for (uint32_t kept = 0; kept < 2; kept++) {
        present_in_turn(app, 5, 2, windows);
        const size_t before = app->f->frames.count;
        present_in_turn(app, 20, 1, &windows[kept]);
        assert_in_range(app->f->frames.count - before, 18, 21);
        assert_tree(app->f, app_last_frame(app), "scene=1");
    }
}

static void a_swapchain_that_is_never_presented_loses_no_sample(void **state) {
    struct app *app = start(state);
    app_create_swapchain(app);
    for (int i = 0; i < 100; i++) {
        submit_scope(app, "kernel", 5);
        app_wait_idle(app);
    }
    app_stop(app);
    uint32_t samples = 0;
    for (size_t i = 0; i < app->f->frames.count; i++)
        samples += count_scopes(app->f->frames.items[i], GPULAP_STATUS_TIMED);
    assert_int_equal(samples, 100);
}

static void uploads_before_the_first_image_is_acquired_are_side_work(void **state) {
    struct app *app = start(state);
    const VkSwapchainKHR swapchain = app_create_swapchain(app);
    const VkCommandBuffer unscoped = app_record(app, MOCK_GRAPHICS, 0);
    app_work(app, unscoped, 1000);
    app_end(app, unscoped);
    submit_scope(app, "textures", 300);
    submit_scope(app, "meshes", 200);
    app_run(app, 1, &unscoped);
    assert_int_equal(app->f->frames.count, 3);
    for (size_t i = 0; i < 3; i++)
        assert_true(app->f->frames.items[i]->is_side_work);
    assert_tree(app->f, app->f->frames.items[0], "textures=300");
    assert_tree(app->f, app->f->frames.items[1], "meshes=200");

    MUST(app_present(app, 1, &swapchain));
    submit_scope(app, "scene", 5);
    MUST(app_present(app, 1, &swapchain));
    app_wait_idle(app);
    const gpulap_frame *first = app_last_frame(app);
    assert_false(first->is_side_work);
    assert_int_equal(first->id, 1);
    assert_int_equal(first->duration_ns, 5);
    assert_int_equal(gpulap_get_counters(app->f->profiler).frames_delivered, 1);
}

static void no_path_is_both_side_work_and_part_of_a_frame(void **state) {
    ((struct app *)*state)->options.scopes = GPULAP_AUTO_SUBMITS;
    struct app *app = start(state);
    app_create_swapchain(app);
    submit_scope(app, "textures", 300);
    app_wait_idle(app);
    assert_false(app_last_frame(app)->is_side_work);
    assert_non_null(gpulap_find_scope(app_last_frame(app), "textures"));
}

static void rendering_beside_a_swapchain_that_is_never_presented_is_a_frame(void **state) {
    struct app *app = start(state);
    app_create_swapchain(app);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    GPULAP_CMD_BEGIN(commands, "offscreen");
    app_begin_rendering(app, commands, 0, 0);
    app->vk.CmdEndRendering(commands);
    GPULAP_CMD_END(commands);
    app_end(app, commands);
    const gpulap_frame *frame = app_run(app, 1, &commands);
    assert_false(frame->is_side_work);
    assert_int_equal(frame->id, 1);
}

/* Each submit waits for a binary semaphore that the one before it signalled. */
static void submit_binary_signals(struct app *app, uint32_t count) {
    const VkSemaphoreCreateInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &mock_never_fails, 0};
    VkSemaphore semaphores[2];
    for (int i = 0; i < 2; i++) {
        MUST(app->vk.CreateSemaphore(app->device, &info, NULL, &semaphores[i]));
        *array_push(&app->semaphores) = semaphores[i];
    }
    for (uint32_t i = 0; i < count; i++) {
        const VkCommandBuffer commands = app_record_scope(app, "scene", 1);
        const struct app_batch batch = {.count = 1,
                                        .commands = &commands,
                                        .wait = i ? semaphores[(i + 1) % 2] : VK_NULL_HANDLE,
                                        .signal = semaphores[i % 2]};
        MUST(app_submit_batches(app, MOCK_GRAPHICS, 1, &batch, VK_NULL_HANDLE));
        app_wait_idle(app);
    }
}

static void presents_that_seem_to_bypass_gpulap_are_reported_once(void **state) {
    struct app *app = start(state);
    submit_binary_signals(app, 250);
    assert_logged(app->f, GPULAP_ERROR_NOT_INTERCEPTED, "through gpulap_intercept; if not, call gpulap_mark_frame");
    assert_int_equal(app->f->log[GPULAP_ERROR_NOT_INTERCEPTED].occurrences, 1);
}

static void they_are_reported_with_submit_2_too(void **state) {
    ((struct app *)*state)->options.uses_submit_2 = true;
    presents_that_seem_to_bypass_gpulap_are_reported_once(state);
}

static void nothing_is_reported_once_a_swapchain_is_seen(void **state) {
    struct app *app = start(state);
    submit_binary_signals(app, 50);
    app_create_swapchain(app);
    submit_binary_signals(app, 200);
    assert_int_equal(app->f->log[GPULAP_ERROR_NOT_INTERCEPTED].occurrences, 0);
}

static void nothing_is_reported_where_frames_are_marked(void **state) {
    struct app *app = start(state);
    gpulap_mark_frame(app->f->profiler);
    submit_binary_signals(app, 250);
    assert_int_equal(app->f->log[GPULAP_ERROR_NOT_INTERCEPTED].occurrences, 0);
}

static void destroying_the_device_delivers_the_frame_that_is_open(void **state) {
    struct app *app = start(state);
    gpulap_mark_frame(app->f->profiler);
    submit_scope(app, "last", 4);
    app_stop(app);
    assert_int_equal(app->f->frames.count, 1);
    assert_frame(app, 1, "last=4");
}

static void a_frame_spans_the_time_between_its_marks(void **state) {
    struct app *app = start(state);
    gpulap_mark_frame(app->f->profiler);
    submit_scope(app, "first", 1);
    gpulap_mark_frame(app->f->profiler);
    const int64_t begin_ns = gpulap_now_ns();
    mock_sleep(3000);
    submit_scope(app, "second", 1);
    mock_sleep(500);
    gpulap_mark_frame(app->f->profiler);
    app_wait_idle(app);
    const gpulap_frame *frame = fixture_frame(app->f, 2);
    assert_int_equal(frame->cpu_begin_ns, begin_ns);
    assert_int_equal(frame->cpu_end_ns, begin_ns + 3500);
    assert_int_equal(frame->submission_count, 1);
    assert_int_equal(frame->submissions[0].time_ns, begin_ns + 3000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        APP_TEST(with_nothing_else_each_submit_with_a_scope_is_a_frame),
        APP_TEST(a_submit_that_renders_is_no_upload),
        APP_TEST(a_dispatch_in_a_secondary_is_no_upload),
        APP_TEST(nor_is_one_that_is_a_scope),
        APP_TEST(a_present_ends_a_frame),
        APP_TEST(a_mark_overrules_presents_and_the_first_only_chooses_that),
        APP_TEST(windows_that_are_presented_together_share_a_frame),
        APP_TEST(windows_that_are_presented_in_turn_share_a_frame),
        APP_TEST(frames_go_on_when_a_window_is_no_longer_presented),
        APP_TEST(a_swapchain_that_is_never_presented_loses_no_sample),
        APP_TEST(uploads_before_the_first_image_is_acquired_are_side_work),
        APP_TEST(no_path_is_both_side_work_and_part_of_a_frame),
        APP_TEST(rendering_beside_a_swapchain_that_is_never_presented_is_a_frame),
        APP_TEST(presents_that_seem_to_bypass_gpulap_are_reported_once),
        APP_TEST(they_are_reported_with_submit_2_too),
        APP_TEST(nothing_is_reported_once_a_swapchain_is_seen),
        APP_TEST(nothing_is_reported_where_frames_are_marked),
        APP_TEST(destroying_the_device_delivers_the_frame_that_is_open),
        APP_TEST(a_frame_spans_the_time_between_its_marks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
