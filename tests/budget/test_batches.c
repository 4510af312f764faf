/* Tracked frames of many submits, whose stamps alone would exceed the budget. */
#include "track/app.h"

#include <gpulap/budget.h>

#define BATCHES 20
#define BATCH_NS 800000
#define STAMP_NS 5000
#define FRAMES 200
#define MIDDLE 7

/* What the middle batch, or the last, does beyond its work. */
enum twist {
    TWIST_NONE,
    TWIST_WAITS,
    TWIST_SIGNALS,
    TWIST_INSIDE_LABEL,
    TWIST_NO_FENCE
};

struct engine {
    struct app *app;
    VkCommandBuffer buffers[BATCHES];
    VkFence fence;
    VkSemaphore timeline;
    uint64_t value;
};

static struct engine start_engine(void **state, float percent) {
    struct app *app = *state;
    app->f->config.stamp_cost_ticks = STAMP_NS;
    app->f->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    app->f->forget_frames = true;
    app->options.scopes = GPULAP_AUTO_SUBMITS;
    app_start(app);
    assert_int_equal(gpulap_set_gpu_budget(app->f->profiler, percent), GPULAP_OK);
    gpulap_mark_frame(app->f->profiler); /* until the first mark, each submit is a frame */
    struct engine engine = {app, .fence = app_create_fence(app), .timeline = app_create_timeline(app)};
    for (uint32_t i = 0; i < BATCHES; i++) {
        engine.buffers[i] = app_record(app, MOCK_GRAPHICS, 0);
        app_end(app, engine.buffers[i]);
    }
    return engine;
}

static const gpulap_frame *run_frame(struct engine *engine, enum twist twist) {
    const struct app *app = engine->app;
    for (uint32_t i = 0; i < BATCHES; i++) {
        const VkCommandBuffer commands = engine->buffers[i];
        app_begin(app, commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
        if (twist == TWIST_INSIDE_LABEL && i == MIDDLE - 1)
            GPULAP_CMD_BEGIN_IN(commands, "carried", "", GPULAP_SITE_PINNED);
        app_work(app, commands, BATCH_NS);
        if (twist == TWIST_INSIDE_LABEL && i == MIDDLE + 1)
            GPULAP_CMD_END(commands);
        app_end(app, commands);
        const struct app_batch batch = {1,
                                        &commands,
                                        .wait = twist == TWIST_WAITS && i == MIDDLE ? engine->timeline : 0,
                                        .signal = twist == TWIST_SIGNALS && i == MIDDLE ? engine->timeline : 0,
                                        .wait_value = engine->value,
                                        .signal_value = engine->value + 1};
        const bool has_fence = i + 1 == BATCHES && twist != TWIST_NO_FENCE;
        MUST(app_submit_batches(app, MOCK_GRAPHICS, 1, &batch, has_fence ? engine->fence : VK_NULL_HANDLE));
    }
    engine->value += twist == TWIST_SIGNALS;
    gpulap_mark_frame(app->f->profiler);
    if (twist == TWIST_NO_FENCE)
        app_wait_idle(app);
    else
        app_wait(app, engine->fence);
    return app_last_frame(app);
}

static void assert_true_total(const gpulap_frame *frame) {
    assert_int_equal(frame->duration_ns, BATCHES * BATCH_NS + (frame->stamp_count - 1) * STAMP_NS);
}

static void middle_batches_are_sampled_with_a_known_chance(void **state) {
    struct engine engine = start_engine(state, 1);
    uint32_t stamps = 0, samples[BATCHES] = {0};
    double stood_for = 0;
    for (uint32_t count = 0; count < FRAMES; count++) {
        const gpulap_frame *frame = run_frame(&engine, TWIST_NONE);
        assert_true_total(frame);
        assert_int_equal(frame->scope_count, BATCHES);
        stamps += frame->stamp_count;
        for (uint32_t i = 0; i < BATCHES; i++) {
            const gpulap_scope *scope = &frame->scopes[i];
            if (scope->status == GPULAP_STATUS_SAT_OUT)
                continue;
            assert_int_equal(scope->duration_ns, BATCH_NS + STAMP_NS);
            samples[i]++;
            stood_for += scope->chance ? (double)GPULAP_CHANCE_SCALE / scope->chance : 1;
        }
    }
    assert_in_range(stamps * STAMP_NS / FRAMES, 0, BATCHES * BATCH_NS / 100);
    assert_in_range(stood_for, FRAMES * BATCHES * 95 / 100, FRAMES * BATCHES * 105 / 100);
    for (uint32_t i = 1; i + 1 < BATCHES; i++)
        assert_in_range(samples[i], FRAMES / 10, FRAMES / 2);
}

static void all_keep_their_stamps_where_the_budget_allows(void **state) {
    struct engine engine = start_engine(state, 20);
    for (uint32_t count = 0; count < 20; count++)
        assert_int_equal(count_scopes(run_frame(&engine, TWIST_NONE), GPULAP_STATUS_TIMED), BATCHES);
}

static void a_batch_that_waits_or_signals_keeps_its_stamps(void **state) {
    struct engine engine = start_engine(state, 1);
    for (uint32_t count = 0; count < 40; count++) {
        const gpulap_frame *frame = run_frame(&engine, count % 2 ? TWIST_WAITS : TWIST_SIGNALS);
        assert_int_equal(frame->scopes[MIDDLE].duration_ns, BATCH_NS + STAMP_NS);
        assert_int_equal(frame->scopes[MIDDLE].chance, 0);
        assert_true(count < 4 || count_scopes(frame, GPULAP_STATUS_SAT_OUT));
    }
}

static void so_does_one_that_a_scope_crosses(void **state) {
    struct engine engine = start_engine(state, 1);
    for (uint32_t count = 0; count < 24; count++) {
        const gpulap_frame *frame = run_frame(&engine, TWIST_INSIDE_LABEL);
        assert_in_range(gpulap_find_scope(frame, "carried")->duration_ns, 3 * BATCH_NS, 3 * BATCH_NS + 5 * STAMP_NS);
        assert_true(count < 4 || count_scopes(frame, GPULAP_STATUS_SAT_OUT));
    }
}

static void a_frame_that_ends_without_a_signal_has_no_wrong_total(void **state) {
    struct engine engine = start_engine(state, 1);
    for (uint32_t count = 0; count < 20; count++)
        run_frame(&engine, TWIST_NONE);
    assert_int_equal(run_frame(&engine, TWIST_NO_FENCE)->duration_ns, GPULAP_UNKNOWN);
    for (uint32_t count = 0; count < 60; count++)
        assert_true_total(run_frame(&engine, TWIST_NO_FENCE));
    assert_logged(engine.app->f, GPULAP_ERROR_OVER_BUDGET, "40 stamps a frame cannot sit out");
}

static void a_budget_applies_to_the_first_frame_of_a_device(void **state) {
    const struct app *app = start_engine(state, 1).app;
    const VkCommandBuffer commands = app_record(*state, MOCK_GRAPHICS, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    for (uint32_t i = 0; i < 100; i++)
        app_scope(app, commands, "draw", 1000);
    app_end(app, commands);
    app_submit(app, 1, &commands, VK_NULL_HANDLE);
    gpulap_mark_frame(app->f->profiler);
    app_wait_idle(app);
    assert_in_range(count_scopes(app_last_frame(app), GPULAP_STATUS_SAT_OUT), 90, 99);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        APP_TEST(middle_batches_are_sampled_with_a_known_chance),
        APP_TEST(all_keep_their_stamps_where_the_budget_allows),
        APP_TEST(a_batch_that_waits_or_signals_keeps_its_stamps),
        APP_TEST(so_does_one_that_a_scope_crosses),
        APP_TEST(a_frame_that_ends_without_a_signal_has_no_wrong_total),
        APP_TEST(a_budget_applies_to_the_first_frame_of_a_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
