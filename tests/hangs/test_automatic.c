/* Hangs and lost devices under tracking, and the watchdog's thread. */
#include "hangs/reports.h"
#include "model/hang_text.h"
#include "os/thread.h"
#include "track/app.h"

#include <gpulap/budget.h>

#include <stdio.h>
#include <string.h>

#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

static void start(struct app *app, uint32_t features, bool is_hunting) {
    app->f->config.features |= features;
    app->f->config.keeps_memory = true;
    app_start(app);
    watch(app->f, (gpulap_hang_options){.no_thread = true, .is_hunting = is_hunting});
}

static VkCommandBuffer record_scene(struct app *app) {
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    for (int i = 0; i < 3; i++) {
        app_scope(app, commands, (const char *[]){"shadows", "lighting", "post"}[i], 100);
        mock_barrier(commands);
    }
    app_end(app, commands);
    return commands;
}

static void submit_scene(struct app *app, VkFence fence) {
    app_submit(app, 1, (VkCommandBuffer[]){record_scene(app)}, fence);
}

static void a_hang_is_named_and_the_next_wait_withdraws_it(void **state) {
    struct app *app = *state;
    start(app, GPULAP_FEATURE_BUFFER_MARKERS, false);
    submit_scene(app, VK_NULL_HANDLE);
    run_until(app->f, (struct mock_stop){.skipped = 1, .lookahead = 100});
    pass_time(app->f, 2 * SECOND_NS);
    assert_report(app->f, GPULAP_HANG_STUCK, "Queue \"graphics\" is stuck\n  frame 1, submit 1\n");
    assert_string_equal(reports.scopes, "+shadows !lighting -post");
    mock_resume(app->f->mock);
    app_wait_idle(app);
    assert_report(app->f, GPULAP_HANG_RECOVERED, "");
}

static void a_program_that_never_waits_has_no_hang(void **state) {
    struct app *app = *state;
    start(app, GPULAP_FEATURE_BUFFER_MARKERS, false);
    record_scene(app); /* and never submits it */
    for (int timing = 1; timing >= 0; timing--) {
        gpulap_set_timing(app->f->profiler, timing);
        for (int i = 0; i < 3; i++) {
            submit_scene(app, app_create_fence(app));
            mock_run(app->f->mock);
            pass_time(app->f, 3 * SECOND_NS);
        }
    }
    assert_int_equal(reports.count, 0);
}

static void a_budget_marks_few_of_many_buffers_and_a_hang_is_still_found(void **state) {
    struct app *app = *state;
    start(app, GPULAP_FEATURE_BUFFER_MARKERS, false);
    gpulap_set_gpu_budget(app->f->profiler, 1);
    for (int frame = 0; frame < 3; frame++) {
        VkCommandBuffer buffers[40];
        uint32_t marked = 0;
        for (int i = 0; i < 40; i++) {
            buffers[i] = app_record_scope(app, i == 25 ? "smoke" : "tile", 100);
            marked += mock_recorded(buffers[i]).markers != 0;
        }
        assert_int_equal(marked, frame ? 4 : 40);
        app_submit(app, 40, buffers, VK_NULL_HANDLE);
        if (frame < 2)
            app_wait_idle(app);
    }
    run_until(app->f, (struct mock_stop){.skipped = 25});
    pass_time(app->f, 2 * SECOND_NS);
    assert_report(app->f, GPULAP_HANG_STUCK, "is stuck");
    assert_non_null(strstr(reports.scopes, "!smoke"));
    assert_non_null(strstr(reports.scopes, "-tile"));
    mock_resume(app->f->mock);
}

static void check_wait_for_host(struct app *app) {
    start(app, 0, false);
    const VkSemaphore timeline = app_create_timeline(app);
    const VkCommandBuffer commands = record_scene(app);
    const struct app_batch batch = {1, &commands, .wait = timeline, .wait_value = 7};
    MUST(app_submit_batches(app, MOCK_GRAPHICS, 1, &batch, VK_NULL_HANDLE));
    mock_run(app->f->mock);
    pass_time(app->f, 6 * SECOND_NS);
    assert_report(app->f, GPULAP_HANG_WAITING, "for the value 7 of the semaphore \"semaphore 1\".");
    assert_string_equal(reports.scopes, "-shadows -lighting -post");

    const VkSemaphoreSignalInfo signal = {VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, .semaphore = timeline, .value = 7};
    MUST(app->vk.SignalSemaphore(app->device, &signal));
    run_until(app->f, (struct mock_stop){.skipped = 2});
    pass_time(app->f, SECOND_NS);
    assert_int_not_equal(reports.kind, GPULAP_HANG_STUCK); /* the wait does not count towards a hang */
    pass_time(app->f, 5 * SECOND_NS);
    assert_report(app->f, GPULAP_HANG_STUCK, "\"post\"");
    mock_resume(app->f->mock);
}

static void a_wait_for_a_semaphore_is_reported_as_that(void **state) {
    check_wait_for_host(*state);
}

static void so_it_is_on_lavapipe_which_is_never_read(void **state) {
    struct app *app = *state;
    app->f->config.lavapipe = app->f->config.host_read_waits = true;
    check_wait_for_host(app);
    assert_string_equal(reports.scopes, "!shadows !lighting !post");
}

static void the_queue_that_waits_for_a_hung_one_has_no_suspects(void **state) {
    struct app *app = *state;
    app->options.queues = 1u << MOCK_COMPUTE;
    start(app, 0, false);
    const VkSemaphore timeline = app_create_timeline(app);
    const VkCommandBuffer culling = app_record(app, MOCK_COMPUTE, 0), scene = record_scene(app);
    app_scope(app, culling, "culling", 10);
    app_end(app, culling);
    MUST(app_submit_batches(app, MOCK_COMPUTE, 1,
                            &(struct app_batch){1, &culling, .signal = timeline, .signal_value = 1}, VK_NULL_HANDLE));
    MUST(app_submit_batches(app, MOCK_GRAPHICS, 1, &(struct app_batch){1, &scene, .wait = timeline, .wait_value = 1},
                            VK_NULL_HANDLE));
    run_until(app->f, (struct mock_stop){0});
    pass_time(app->f, 2 * SECOND_NS);
    assert_report(app->f, GPULAP_HANG_STUCK, "in \"culling\"");
    assert_report(app->f, GPULAP_HANG_STUCK,
                  "It waits for the value 1 of the semaphore \"semaphore 1\", from the queue \"compute\".");
    assert_string_equal(reports.scopes, "-shadows -lighting -post !culling");
    mock_resume(app->f->mock);
}

static void a_queue_hangs_while_another_goes_on(void **state) {
    struct app *app = *state;
    app->options.queues = 1u << MOCK_COMPUTE;
    start(app, 0, false);
    const VkCommandBuffer baking = app_record(app, MOCK_COMPUTE, 0), scene = record_scene(app);
    app_scope(app, baking, "baking", 10);
    app_end(app, baking);
    MUST(app_submit_batches(app, MOCK_COMPUTE, 1, &(struct app_batch){1, .commands = &baking}, VK_NULL_HANDLE));
    run_until(app->f, (struct mock_stop){0});
    const VkFence fence = app_create_fence(app);
    for (int i = 0; i < 30; i++) {
        app_submit(app, 1, &scene, fence);
        pass_time(app->f, SECOND_NS / 10);
        app_wait(app, fence);
    }
    assert_report(app->f, GPULAP_HANG_STUCK, "Queue \"graphics\" is making progress");
    assert_string_equal(reports.scopes, "!baking");
    assert_int_equal(reports.count, 1);
    mock_resume(app->f->mock);
}

static void a_scope_from_a_batch_that_has_finished_is_still_the_parent(void **state) {
    struct app *app = *state;
    start(app, 0, false);
    const VkCommandBuffer first = app_record(app, MOCK_GRAPHICS, 0), second = app_record(app, MOCK_GRAPHICS, 0);
    gpulap_mark_frame(app->f->profiler);
    GPULAP_CMD_BEGIN(first, "view");
    app_work(app, first, 1);
    app_end(app, first);
    app_scope(app, second, "sky", 1);
    GPULAP_CMD_END(second);
    app_end(app, second);
    app_run(app, 1, &first);
    app_submit(app, 1, &second, VK_NULL_HANDLE);
    run_until(app->f, (struct mock_stop){0});
    pass_time(app->f, 2 * SECOND_NS);
    assert_report(app->f, GPULAP_HANG_STUCK, "");
    assert_string_equal(reports.scopes, "?view(!sky)");
    mock_resume(app->f->mock);
}

/* Only the label, which an earlier batch began, shows that the untimed batch before the wait holds a scope. */
static void a_hang_in_a_carried_label_before_a_wait_is_reported(void **state) {
    struct app *app = *state;
    start(app, GPULAP_FEATURE_BUFFER_MARKERS | GPULAP_FEATURE_DEBUG_UTILS, false);
    gpulap_set_timing(app->f->profiler, false);
    const VkCommandBuffer first = app_record(app, MOCK_GRAPHICS, 0), second = app_record(app, MOCK_GRAPHICS, 0);
    app->vk.CmdBeginDebugUtilsLabelEXT(
        first, &(VkDebugUtilsLabelEXT){VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = "view"});
    app_end(app, first);
    app_work(app, second, 1);
    app_end(app, second);
    app_run(app, 1, &first);
    app_submit(app, 1, &second, VK_NULL_HANDLE);
    const VkCommandBuffer third = record_scene(app);
    const VkSemaphore timeline = app_create_timeline(app);
    MUST(app_submit_batches(app, MOCK_GRAPHICS, 1, &(struct app_batch){1, &third, .wait = timeline, .wait_value = 1},
                            VK_NULL_HANDLE));
    run_until(app->f, (struct mock_stop){0});
    pass_time(app->f, 2 * SECOND_NS);
    assert_report(app->f, GPULAP_HANG_STUCK, "\"view\"");
    const VkSemaphoreSignalInfo signal = {VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, .semaphore = timeline, .value = 1};
    MUST(app->vk.SignalSemaphore(app->device, &signal));
    mock_resume(app->f->mock);
    const VkCommandBuffer last = app_record(app, MOCK_GRAPHICS, 0);
    app->vk.CmdEndDebugUtilsLabelEXT(last);
    app_end(app, last);
    app_run(app, 1, &last);
}

static void hunting_names_one_draw(void **state) {
    struct app *app = *state;
    app->options.scopes = GPULAP_AUTO_DRAWS;
    start(app, GPULAP_FEATURE_BUFFER_MARKERS, true);
    gpulap_set_timing(app->f->profiler, false);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    app_begin_rendering(app, commands, 0, 0);
    for (int i = 0; i < 4; i++)
        app->vk.CmdDraw(commands, 3, 10, 0, 0);
    app->vk.CmdEndRendering(commands);
    app_end(app, commands);
    app_submit(app, 1, &commands, VK_NULL_HANDLE);
    run_until(app->f, (struct mock_stop){.skipped = 2, .lookahead = 100});
    pass_time(app->f, 2 * SECOND_NS);
    assert_report(app->f, GPULAP_HANG_STUCK, "");
    assert_string_equal(reports.scopes, "+Draw +Draw !Draw -Draw");
    mock_resume(app->f->mock);
}

/* ---- A lost device ---- */

static VkResult read_own_query(const struct app *app) {
    const VkQueryPoolCreateInfo info = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                        .queryCount = 1};
    VkQueryPool pool;
    uint64_t stamp;
    MUST(app->vk.CreateQueryPool(app->device, &info, NULL, &pool));
    const VkResult result = app->vk.GetQueryPoolResults(app->device, pool, 0, 1, sizeof stamp, &stamp, sizeof stamp,
                                                        VK_QUERY_RESULT_64_BIT);
    app->vk.DestroyQueryPool(app->device, pool, NULL);
    return result;
}

static VkResult call_that_can_tell(struct app *app, int which, VkFence fence, VkSwapchainKHR swapchain) {
    switch (which) {
    case 0:
        return WAITING(app->vk.WaitForFences(app->device, 1, &fence, VK_TRUE, UINT64_MAX));
    case 1:
        return app->vk.GetFenceStatus(app->device, fence);
    case 2:
        return WAITING(app->vk.DeviceWaitIdle(app->device));
    case 3:
        return app_submit_batches(app, MOCK_GRAPHICS, 0, NULL, VK_NULL_HANDLE);
    case 4:
        return read_own_query(app);
    default:
        return app->vk.AcquireNextImageKHR(app->device, swapchain, UINT64_MAX, VK_NULL_HANDLE, VK_NULL_HANDLE,
                                           &(uint32_t){0});
    }
}

static void each_call_that_sees_the_loss_has_reported_it_when_it_returns(void **state) {
    (void)state;
    for (int which = 0; which <= 6; which++) {
        struct app app = {.f = fixture_open()};
        start(&app, GPULAP_FEATURE_BUFFER_MARKERS | GPULAP_FEATURE_COHERENT_MEMORY, false);
        const VkFence fence = app_create_fence(&app);
        const VkSwapchainKHR swapchain = app_create_swapchain(&app);
        submit_scene(&app, fence);
        run_until(app.f, (struct mock_stop){.skipped = 1, .lookahead = 100, .is_fault = true});
        if (which < 6)
            assert_int_equal(call_that_can_tell(&app, which, fence, swapchain), VK_ERROR_DEVICE_LOST);
        else
            app_stop(&app);
        assert_report(app.f, GPULAP_HANG_DEVICE_LOST, "");
        assert_string_equal(reports.scopes, "!shadows !lighting -post");
        app_stop(&app);
        assert_int_equal(reports.count, 1);
        assert_true(fixture_close(app.f));
    }
}

static void name_object(const struct app *app, VkObjectType type, uint64_t handle, const char *name) {
    const VkDebugUtilsObjectNameInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL, type, handle,
                                                name};
    MUST(((PFN_vkSetDebugUtilsObjectNameEXT)app->proc_addr(app->instance, "vkSetDebugUtilsObjectNameEXT"))(app->device,
                                                                                                           &info));
}

static void the_drivers_bindings_turn_an_address_into_names(void **state) {
    struct app *app = *state;
    struct fixture *f = app->f;
    f->config.reports_addresses = true;
    start(app, GPULAP_FEATURE_DEVICE_FAULT | GPULAP_FEATURE_DEBUG_UTILS, false);
    mock_report_binding(f->mock, VK_OBJECT_TYPE_IMAGE, 0x51, 0x200000, 0x100000, true);
    name_object(app, VK_OBJECT_TYPE_IMAGE, 0x51, "shadow map");
    mock_report_binding(f->mock, VK_OBJECT_TYPE_IMAGE, 0x51, 0x200000, 0x100000, false);
    name_object(app, VK_OBJECT_TYPE_BUFFER, 0x52, "particles");
    mock_report_binding(f->mock, VK_OBJECT_TYPE_BUFFER, 0x52, 0x280000, 0x1000, true);
    submit_scene(app, VK_NULL_HANDLE);
    run_until(f, (struct mock_stop){.is_fault = true, .address = 0x280010});
    assert_int_equal(WAITING(app->vk.DeviceWaitIdle(app->device)), VK_ERROR_DEVICE_LOST);
    assert_report(f, GPULAP_HANG_DEVICE_LOST, "The buffer \"particles\", of 4.00 KiB at 0x280000, lies there.");
    assert_report(f, GPULAP_HANG_DEVICE_LOST, "The image \"shadow map\", of 1.00 MiB at 0x200000, was freed there");
}

/* ---- The log ---- */

static void append_line(void *user, const char *line) {
    char *text = user;
    (void)snprintf(text + strlen(text), 4096 - strlen(text), "%s\n", line);
}

static void the_log_gets_both_ends_of_a_long_range(void **state) {
    (void)state;
    static const gpulap_site site = {.name = "", .category = "", .file = ""};
    struct host host;
    struct event_list lines = {0};
    gpulap_host_init(&host, NULL);
    for (int i = 0; i <= 100; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "line %d", i);
        const gpulap_hang_line kind = !i ? GPULAP_HANG_QUEUE : i == 50 ? GPULAP_HANG_SUBMIT : GPULAP_HANG_SUSPECT;
        gpulap_event_list_put(
            &host, &lines, 0,
            &(gpulap_event){.name = name, .site = &site, .as.value = kind, .kind = GPULAP_EVENT_HANG});
    }
    char text[4096] = "";
    gpulap_print_hang(lines.first, true, append_line, text);
    gpulap_event_list_free(&host, &lines);
    assert_non_null(strstr(text, "line 12\n    ... more suspects"));
    assert_non_null(strstr(text, "callback get\n  line 50\n    SUSPECT      line 89\n"));
    assert_non_null(strstr(text, "line 100\n"));
}

/* ---- Threads ---- */

static _Atomic bool is_sink_stuck, may_sink_return;

static void get_stuck(void *user, const gpulap_frame *frame) {
    (void)user, (void)frame;
    for (is_sink_stuck = true; !may_sink_return;)
        gpulap_sleep_a_millisecond();
}

static void poll_fence(void *user) {
    const struct app *app = user;
    MUST(app->vk.GetFenceStatus(app->device, app->fences.items[0]));
}

static void a_thread_that_is_stuck_in_a_sink_does_not_hold_up_the_watchdog(void **state) {
    struct app *app = *state;
    start(app, 0, false);
    gpulap_add_sink(app->f->profiler, &(gpulap_sink){.frame = get_stuck}, NULL);
    submit_scene(app, app_create_fence(app));
    submit_scene(app, app_create_fence(app));
    run_until(app->f, (struct mock_stop){.skipped = 4});
    struct test_thread thread;
    assert_true(test_thread_start(&thread, poll_fence, app));
    while (!is_sink_stuck)
        gpulap_sleep_a_millisecond();
    pass_time(app->f, 2 * SECOND_NS);
    may_sink_return = true;
    test_thread_join(&thread);
    assert_report(app->f, GPULAP_HANG_STUCK, "in \"lighting\"");
    assert_int_equal(reports.sink_count, 0);
    pass_time(app->f, SECOND_NS / 10);
    assert_string_equal(reports.scopes, "+shadows !lighting -post");
    mock_resume(app->f->mock);
}

/* The thread's interval is on the virtual clock, and it looks at that once in each real millisecond. */
static void the_thread_reports_while_frames_come_and_go(void **state) {
    struct app *app = *state;
    app->f->config.features |= GPULAP_FEATURE_BUFFER_MARKERS;
    app_start(app);
    watch(app->f, (gpulap_hang_options){.timeout_ns = 12000000});
    const VkCommandBuffer commands = record_scene(app);
    for (uint32_t round = 0; round < 5; round++) {
        app_submit(app, 1, &commands, VK_NULL_HANDLE);
        run_until(app->f, (struct mock_stop){.skipped = round % 3});
        while (reports.count == 2 * round) {
            record_scene(app);
            gpulap_flush(app->f->profiler);
            mock_sleep(1000000);
            gpulap_sleep_a_millisecond();
        }
        mock_resume(app->f->mock);
        app_wait_idle(app);
        for (; reports.count == 2 * round + 1; mock_sleep(1000000))
            gpulap_sleep_a_millisecond();
    }
#if !defined(_WIN32) && !defined(__SANITIZE_THREAD__)
    const pid_t child = fork();
    if (!child) {
        app_stop(app);
        _exit(0);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
#endif
    app_stop(app);
    assert_report(app->f, GPULAP_HANG_RECOVERED, "");
    assert_int_equal(reports.sink_count, 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        APP_TEST(a_hang_is_named_and_the_next_wait_withdraws_it),
        APP_TEST(a_program_that_never_waits_has_no_hang),
        APP_TEST(a_budget_marks_few_of_many_buffers_and_a_hang_is_still_found),
        APP_TEST(a_wait_for_a_semaphore_is_reported_as_that),
        APP_TEST(so_it_is_on_lavapipe_which_is_never_read),
        APP_TEST(the_queue_that_waits_for_a_hung_one_has_no_suspects),
        APP_TEST(a_queue_hangs_while_another_goes_on),
        APP_TEST(a_scope_from_a_batch_that_has_finished_is_still_the_parent),
        APP_TEST(a_hang_in_a_carried_label_before_a_wait_is_reported),
        APP_TEST(hunting_names_one_draw),
        cmocka_unit_test(each_call_that_sees_the_loss_has_reported_it_when_it_returns),
        APP_TEST(the_drivers_bindings_turn_an_address_into_names),
        cmocka_unit_test(the_log_gets_both_ends_of_a_long_range),
        APP_TEST(a_thread_that_is_stuck_in_a_sink_does_not_hold_up_the_watchdog),
        APP_TEST(the_thread_reports_while_frames_come_and_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
