/* The budget, the filters, switching timing off, gpulap_flush, and the scopes that gpulap can add. */
#include "track/app.h"

#include <gpulap/budget.h>

#include <string.h>

#define SCOPES 200
#define SCOPE_NS 50000
#define STAMP_NS 3000

static struct app *start_marked(void **state) {
    struct app *app = *state;
    app_start(app);
    gpulap_mark_frame(app->f->profiler);
    return app;
}

static const gpulap_frame *run_frame(const struct app *app, uint32_t count, const VkCommandBuffer *commands) {
    app_submit(app, count, commands, VK_NULL_HANDLE);
    gpulap_mark_frame(app->f->profiler);
    app_wait_idle(app);
    return app_last_frame(app);
}

/* ---- The budget ---- */

static void check_budget(void **state, uint32_t buffer_count) {
    struct app *app = *state;
    VkCommandBuffer buffers[SCOPES];
    uint32_t samples[SCOPES] = {0};
    app->f->config.stamp_cost_ticks = STAMP_NS;
    app->f->forget_frames = true;
    start_marked(state);
    assert_int_equal(gpulap_set_gpu_budget(app->f->profiler, 1), GPULAP_OK);
    for (uint32_t i = 0; i < buffer_count; i++)
        buffers[i] = app_record_scope(app, "unused", 1);
    uint64_t warm_stamps = 0;
    for (uint32_t frames = 0; frames < 360; frames++) {
        for (uint32_t i = 0, scope = 0; i < buffer_count; i++) {
            app_begin(app, buffers[i], VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
            for (; scope < (i + 1) * SCOPES / buffer_count; scope++) {
                GPULAP_CMD_BEGIN(buffers[i], "draw");
                gpulap_cmd_set_value(buffers[i], scope);
                app_work(app, buffers[i], SCOPE_NS);
                GPULAP_CMD_END(buffers[i]);
            }
            app_end(app, buffers[i]);
        }
        const gpulap_frame *frame = run_frame(app, buffer_count, buffers);
        assert_int_equal(frame->scope_count, SCOPES);
        assert_in_range(frame->duration_ns, SCOPES * SCOPE_NS, SCOPES * (SCOPE_NS + 2 * STAMP_NS));
        for (const gpulap_scope *scope = frame->scopes; scope < frame->scopes + SCOPES; scope++)
            if (scope->status != GPULAP_STATUS_SAT_OUT) {
                assert_in_range(scope->duration_ns, SCOPE_NS, SCOPE_NS + STAMP_NS);
                samples[scope->detail->value] += frames >= 120;
            }
        if (frames == 119)
            warm_stamps = mock_totals(app->f->mock).stamps_run;
    }
    const uint64_t added_ns = (mock_totals(app->f->mock).stamps_run - warm_stamps) * STAMP_NS / 240;
    assert_in_range(added_ns, SCOPES * SCOPE_NS / 500, SCOPES * SCOPE_NS / 100);
    for (uint32_t i = 0; i < SCOPES; i++)
        assert_int_not_equal(samples[i], 0);
}

static void the_budget_holds_and_each_scope_gets_its_turn(void **state) {
    check_budget(state, 1);
}

static void it_holds_with_a_buffer_for_each_scope(void **state) {
    check_budget(state, SCOPES);
}

/* ---- Filters and switches ---- */

static const gpulap_frame *run_nested(struct app *app) {
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    GPULAP_CMD_BEGIN(commands, "outer");
    app_work(app, commands, 1);
    GPULAP_CMD_BEGIN_IN(commands, "fog", "effects", 0);
    app_work(app, commands, 2);
    GPULAP_CMD_NEXT_IN(commands, "pinned", "effects", GPULAP_SITE_PINNED);
    app_work(app, commands, 4);
    GPULAP_CMD_NEXT(commands, "plain");
    app_work(app, commands, 8);
    GPULAP_CMD_END(commands);
    app_work(app, commands, 16);
    GPULAP_CMD_END(commands);
    app_end(app, commands);
    return run_frame(app, 1, &commands);
}

#define ALL_TIMED "outer=31(fog=2 pinned=4 plain=8)"

/* A setting applies from the next frame, and the frame after a mark has begun already. */
static const gpulap_frame *run_with_new_settings(struct app *app) {
    run_nested(app);
    return run_nested(app);
}

static void filters_leave_scopes_untimed(void **state) {
    struct app *app = start_marked(state);
    gpulap_profiler *profiler = app->f->profiler;
    gpulap_set_depth_filter(profiler, 1);
    assert_tree(app->f, run_with_new_settings(app), "outer=31(fog:filtered pinned=4 plain:filtered)");
    gpulap_set_depth_filter(profiler, 0);
    gpulap_set_category_timing(profiler, "effects", false);
    assert_tree(app->f, run_with_new_settings(app), "outer=31(fog:filtered pinned=4 plain=8)");
    gpulap_time_everything(profiler, 1);
    assert_tree(app->f, run_with_new_settings(app), ALL_TIMED);
    assert_tree(app->f, run_nested(app), "outer=31(fog:filtered pinned=4 plain=8)");
}

static void timing_that_is_off_adds_no_stamp_and_comes_back(void **state) {
    struct app *app = start_marked(state);
    assert_tree(app->f, run_nested(app), ALL_TIMED);
    gpulap_set_timing(app->f->profiler, false);
    run_nested(app);
    const size_t frames = app->f->frames.count;
    const uint64_t stamps = mock_totals(app->f->mock).stamps_run;
    for (int i = 0; i < 10; i++)
        run_nested(app);
    assert_int_equal(app->f->frames.count, frames);
    assert_int_equal(mock_totals(app->f->mock).stamps_run, stamps);
    gpulap_set_timing(app->f->profiler, true);
    assert_tree(app->f, run_with_new_settings(app), ALL_TIMED);
    assert_int_equal(app_last_frame(app)->id, 14);
}

static void timing_comes_back_where_each_submit_is_a_frame(void **state) {
    struct app *app = *state;
    app_start(app);
    for (int round = 0; round < 4; round++) {
        const size_t frames = app->f->frames.count;
        gpulap_set_timing(app->f->profiler, round % 2);
        for (int i = 0; i < 10; i++)
            app_run(app, 1, (VkCommandBuffer[]){app_record_scope(app, "kernel", 3)});
        assert_in_range(app->f->frames.count - frames, round % 2 ? 9 : 0, round % 2 ? 10 : 1);
    }
    assert_tree(app->f, app_last_frame(app), "kernel=3");
}

static void a_recording_outlasts_switches_of_timing(void **state) {
    struct app *app = start_marked(state);
    const VkCommandBuffer commands = app_record_scope(app, "kept", 6);
    for (int round = 0; round < 6; round++) {
        gpulap_set_timing(app->f->profiler, round % 2);
        run_frame(app, 1, &commands);
        const size_t frames = app->f->frames.count;
        run_frame(app, 1, &commands);
        assert_int_equal(app->f->frames.count - frames, round % 2);
        assert_tree(app->f, app_last_frame(app), "kept=6");
    }
}

static void labels_balance_when_they_are_switched_inside_a_scope(void **state) {
    struct app *app = *state;
    app->f->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    start_marked(state);
    for (int on = 0; on < 2; on++) {
        const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
        GPULAP_CMD_BEGIN(commands, "slow to record");
        gpulap_set_labels(app->f->profiler, on);
        run_with_new_settings(app);
        app_work(app, commands, 5);
        GPULAP_CMD_END(commands);
        app_end(app, commands);
        assert_string_equal(mock_recorded(commands).labels, on ? "" : "slow to record()");
        assert_tree(app->f, run_frame(app, 1, &commands), "slow to record=5");
    }
}

/* ---- Sites ---- */

static void after_a_flush_no_site_is_used_again(void **state) {
    struct app *app = start_marked(state);
    struct {
        gpulap_site site;
        char name[8], file[8];
    } library = {{library.name, "", library.file, 1, 0}, "water", "water.c"};
    VkCommandBuffer buffers[3]; /* delivered, pending, and not yet submitted */
    for (uint32_t i = 0; i < 3; i++) {
        buffers[i] = app_record(app, MOCK_GRAPHICS, 0);
        gpulap_cmd_begin(buffers[i], &library.site);
        app_work(app, buffers[i], i + 1);
        GPULAP_CMD_END(buffers[i]);
        app_end(app, buffers[i]);
    }
    run_frame(app, 1, &buffers[0]);
    app_submit(app, 1, &buffers[1], VK_NULL_HANDLE);
    assert_int_equal(gpulap_flush(app->f->profiler), GPULAP_OK);
    memset(&library, 0xff, sizeof library);

    assert_tree(app->f, gpulap_latest_frame(app->f->profiler), "water=1");
    assert_tree(app->f, run_frame(app, 2, (VkCommandBuffer[]){buffers[2], buffers[0]}), "water=2 water=3 water=1");
    for (uint32_t i = 0; i < 3; i++)
        assert_string_equal(gpulap_latest_frame(app->f->profiler)->scopes[i].site->file, "water.c");
}

/* ---- Added scopes ---- */

static void gpulap_adds_the_scopes_that_it_is_asked_for(void **state) {
    struct app *app = *state;
    app->options.scopes = GPULAP_AUTO_SUBMITS | GPULAP_AUTO_PASSES | GPULAP_AUTO_DRAWS;
    app_start(app);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    app->vk.CmdDispatch(commands, 1, 1, 1);
    app_begin_rendering(app, commands, 0, 0);
    app->vk.CmdDraw(commands, 3, 2, 0, 0);
    app->vk.CmdDraw(commands, 3, 4, 0, 0);
    app->vk.CmdEndRendering(commands);
    app_end(app, commands);
    const gpulap_frame *frame = app_run(app, 1, &commands);
    static const struct {
        uint16_t depth;
        int64_t duration_ns;
    } expected[] = {{0, 7}, {1, 1}, {1, 6}, {2, 2}, {2, 4}};
    assert_int_equal(frame->scope_count, COUNT_OF(expected));
    for (uint32_t i = 0; i < COUNT_OF(expected); i++) {
        assert_int_equal(frame->scopes[i].depth, expected[i].depth);
        assert_int_equal(frame->scopes[i].duration_ns, expected[i].duration_ns);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        APP_TEST(the_budget_holds_and_each_scope_gets_its_turn),
        APP_TEST(it_holds_with_a_buffer_for_each_scope),
        APP_TEST(filters_leave_scopes_untimed),
        APP_TEST(timing_that_is_off_adds_no_stamp_and_comes_back),
        APP_TEST(timing_comes_back_where_each_submit_is_a_frame),
        APP_TEST(a_recording_outlasts_switches_of_timing),
        APP_TEST(labels_balance_when_they_are_switched_inside_a_scope),
        APP_TEST(after_a_flush_no_site_is_used_again),
        APP_TEST(gpulap_adds_the_scopes_that_it_is_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
