/* The trees that GPULAP_CMD_* and debug labels give, in each shape of command buffer, and after the engine's slips. */
#include "track/app.h"

#define SECONDARIES VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT
#define CONTINUES VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT
#define SIMULTANEOUS VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT

static struct app *start(void **state) {
    app_start(*state);
    return *state;
}

static struct app *start_with_labels(void **state) {
    ((struct app *)*state)->f->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    return start(state);
}

static const gpulap_frame *finish(struct app *app, VkCommandBuffer commands) {
    app_end(app, commands);
    return app_run(app, 1, &commands);
}

static void draw(const struct app *app, VkCommandBuffer commands, const char *name, uint32_t ticks) {
    GPULAP_CMD_BEGIN_NAMED(commands, name);
    app->vk.CmdDraw(commands, 3, ticks, 0, 0);
    GPULAP_CMD_END(commands);
}

static void begin_label(const struct app *app, VkCommandBuffer commands, const char *name) {
    app->vk.CmdBeginDebugUtilsLabelEXT(
        commands, &(VkDebugUtilsLabelEXT){VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = name});
}

static void scopes_nest_and_carry_their_details(void **state) {
    struct app *app = *state;
    app->f->config.features |= GPULAP_FEATURE_PIPELINE_STATISTICS;
    app_start(app);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    GPULAP_CMD_BEGIN_IN(commands, "post", "effects", 0);
    gpulap_cmd_set_value(commands, 1080);
    GPULAP_CMD_BEGIN(commands, "blur");
    gpulap_cmd_count_pipeline(commands);
    app->vk.CmdDispatch(commands, 10, 64, 1);
    GPULAP_CMD_NEXT_NAMED(commands, "bloom");
    app->vk.CmdDispatch(commands, 20, 1, 1);
    GPULAP_CMD_END(commands);
    app_work(app, commands, 5);
    GPULAP_CMD_END(commands);
    const gpulap_frame *frame = finish(app, commands);
    assert_tree(app->f, frame, "post=35(blur=10 bloom=20)");
    assert_string_equal(frame->scopes[0].site->category, "effects");
    assert_int_equal(frame->scopes[0].self_ns, 5);
    assert_int_equal(frame->scopes[0].detail->value, 1080);
    assert_int_equal(frame->scopes[1].detail->counts.compute_invocations, 64);
    assert_true(frame->calibrated);
}

static void a_frame_covers_its_unscoped_work(void **state) {
    struct app *app = start(state);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    app_work(app, commands, 100);
    app_scope(app, commands, "scoped", 10);
    app_work(app, commands, 1000);
    const gpulap_frame *frame = finish(app, commands);
    assert_tree(app->f, frame, "scoped=10");
    assert_int_equal(frame->duration_ns, 1110);
    assert_int_equal(frame->scopes[0].begin_ns - frame->begin_ns, 100);
}

/* Another library of the program may record through the loader. */
static void work_that_gpulap_did_not_see_is_timed(void **state) {
    struct app *app = start(state);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    app_work(app, commands, 1);
    GPULAP_CMD_BEGIN(commands, "upscaler");
    mock_work(commands, 70);
    GPULAP_CMD_NEXT(commands, "interface");
    mock_work(commands, 8);
    GPULAP_CMD_END(commands);
    assert_tree(app->f, finish(app, commands), "upscaler=70 interface=8");

    app_begin(app, commands, 0);
    GPULAP_CMD_BEGIN(commands, "alone");
    mock_work(commands, 9);
    GPULAP_CMD_END(commands);
    assert_tree(app->f, finish(app, commands), "alone=9");
}

static void scopes_are_debug_labels_and_debug_labels_are_scopes(void **state) {
    struct app *app = start_with_labels(state);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    begin_label(app, commands, "label");
    GPULAP_CMD_BEGIN(commands, "first");
    app_work(app, commands, 1);
    GPULAP_CMD_NEXT(commands, "second");
    app_work(app, commands, 2);
    GPULAP_CMD_END(commands);
    app->vk.CmdEndDebugUtilsLabelEXT(commands);
    assert_string_equal(mock_recorded(commands).labels, "label(first()second())");
    assert_tree(app->f, finish(app, commands), "label=3(first=1 second=2)");
}

/* ---- Passes and secondaries ---- */

static void each_subpass_has_its_own_views_and_contents(void **state) {
    struct app *app = *state;
    app->f->config.extra_views = MOCK_VIEWS_NEVER_AVAILABLE;
    app_start(app);
    const VkRenderPass pass = app_create_pass(app, 3, (uint32_t[]){0x3f, 0x1, 0x7});
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    const VkCommandBuffer secondary =
        app_allocate_from(app, app->pools[MOCK_GRAPHICS], VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    app_begin_in(app, secondary, CONTINUES, pass, 0);
    draw(app, secondary, "cube", 6);
    app_end(app, secondary);

    GPULAP_CMD_BEGIN(commands, "pass");
    app->vk.CmdBeginRenderPass(commands, &(VkRenderPassBeginInfo){.renderPass = pass},
                               VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    app->vk.CmdExecuteCommands(commands, 1, &secondary);
    app->vk.CmdNextSubpass(commands, VK_SUBPASS_CONTENTS_INLINE);
    draw(app, commands, "one", 1);
    app->vk.CmdNextSubpass(commands, VK_SUBPASS_CONTENTS_INLINE);
    draw(app, commands, "three", 3);
    app->vk.CmdEndRenderPass(commands);
    GPULAP_CMD_END(commands);
    assert_tree(app->f, finish(app, commands), "pass=10(cube=6 one=1 three=3)");
}

static void draws_between_scopes_belong_to_neither(void **state) {
    struct app *app = start(state);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    app_begin_rendering(app, commands, 0, 0);
    draw(app, commands, "first", 1);
    app->vk.CmdDraw(commands, 3, 500, 0, 0);
    draw(app, commands, "second", 2);
    app->vk.CmdDraw(commands, 3, 500, 0, 0);
    app->vk.CmdEndRendering(commands);
    app_scope(app, commands, "third", 3);
    assert_tree(app->f, finish(app, commands), "first=1 second=2 third=3");
}

static void a_scope_encloses_a_pass_that_is_suspended_across_buffers(void **state) {
    struct app *app = start_with_labels(state);
    const VkRenderingFlags flags[] = {VK_RENDERING_SUSPENDING_BIT,
                                      VK_RENDERING_RESUMING_BIT | VK_RENDERING_SUSPENDING_BIT,
                                      VK_RENDERING_RESUMING_BIT};
    VkCommandBuffer parts[3];
    for (uint32_t i = 0; i < 3; i++) {
        parts[i] = app_record(app, MOCK_GRAPHICS, 0);
        if (i == 0)
            GPULAP_CMD_BEGIN(parts[i], "pass");
        app_begin_rendering(app, parts[i], 0x3, flags[i]);
        draw(app, parts[i], "part", i + 1);
        app->vk.CmdEndRendering(parts[i]);
        if (i == 2)
            GPULAP_CMD_END(parts[i]);
        app_end(app, parts[i]);
    }
    assert_tree(app->f, app_run(app, 3, parts), "pass=6(part=1 part=2 part=3)");
}

static void scopes_of_a_simultaneous_secondary_are_dropped_and_counted(void **state) {
    struct app *app = start(state);
    const VkCommandBuffer secondary = app_record_secondary(app, SIMULTANEOUS);
    app_scope(app, secondary, "shared", 4);
    app_end(app, secondary);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    GPULAP_CMD_BEGIN(commands, "twice");
    app->vk.CmdExecuteCommands(commands, 2, (VkCommandBuffer[]){secondary, secondary});
    GPULAP_CMD_END(commands);
    const gpulap_frame *frame = finish(app, commands);
    assert_tree(app->f, frame, "twice=8");
    assert_int_equal(frame->dropped_scopes, 2);
    app->f->log[GPULAP_ERROR_SIMULTANEOUS_USE].expected = true;
}

static void a_secondary_that_inherits_the_engines_statistics_query_begins_none(void **state) {
    struct app *app = *state;
    app->f->config.features |= GPULAP_FEATURE_PIPELINE_STATISTICS;
    app->options.has_statistics = true;
    app_start(app);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    const VkCommandBuffer secondary =
        app_allocate_from(app, app->pools[MOCK_GRAPHICS], VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    const VkCommandBufferInheritanceInfo inherited = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
                                                      .pipelineStatistics =
                                                          VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT};
    MUST(app->vk.BeginCommandBuffer(secondary, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                                                           .pInheritanceInfo = &inherited}));
    GPULAP_CMD_BEGIN(secondary, "counted");
    gpulap_cmd_count_pipeline(secondary);
    app->vk.CmdDispatch(secondary, 10, 64, 1);
    GPULAP_CMD_END(secondary);
    app_end(app, secondary);
    app->vk.CmdExecuteCommands(commands, 1, &secondary);
    const gpulap_frame *frame = finish(app, commands);
    assert_tree(app->f, frame, "counted=10");
    assert_int_equal(frame->scopes[0].detail->counts_status, GPULAP_STATUS_UNSUPPORTED);
    assert_logged(app->f, GPULAP_ERROR_QUERY_NOT_ALLOWED, "counted");
}

static void a_simultaneous_primary_is_untimed_where_two_queues_could_run_it(void **state) {
    struct app *app = *state;
    app->options.queues = 1u << MOCK_SECOND_GRAPHICS;
    app_start(app);
    gpulap_mark_frame(app->f->profiler);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, SIMULTANEOUS);
    GPULAP_CMD_BEGIN(commands, "outer");
    app_work(app, commands, 1);
    app_scope(app, commands, "inner", 4);
    app_work(app, commands, 1);
    GPULAP_CMD_END(commands);
    app_end(app, commands);
    const struct app_batch batch = {.count = 1, .commands = &commands};
    MUST(app_submit_batches(app, MOCK_GRAPHICS, 1, &batch, VK_NULL_HANDLE));
    MUST(app_submit_batches(app, MOCK_SECOND_GRAPHICS, 1, &batch, VK_NULL_HANDLE));
    gpulap_mark_frame(app->f->profiler);
    app_wait_idle(app);
    const gpulap_frame *frame = app_last_frame(app);
    assert_int_equal(mock_recorded(commands).stamps, 0);
    assert_int_equal(frame->scope_count, 4);
    assert_int_equal(frame->scopes[1].status, GPULAP_STATUS_UNSUPPORTED);
    assert_int_equal(frame->scopes[3].status, GPULAP_STATUS_UNSUPPORTED);
    app->f->log[GPULAP_ERROR_SIMULTANEOUS_USE].expected = true;
}

/* ---- Scopes that span buffers ---- */

static VkCommandBuffer record_opening(struct app *app) {
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    GPULAP_CMD_BEGIN(commands, "world");
    app_work(app, commands, 1);
    app_end(app, commands);
    return commands;
}

static VkCommandBuffer record_closing(struct app *app) {
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    app_work(app, commands, 100);
    GPULAP_CMD_NEXT(commands, "menu");
    app_work(app, commands, 7);
    GPULAP_CMD_END(commands);
    app_end(app, commands);
    return commands;
}

static void a_scope_spans_buffers_in_the_order_of_submission(void **state) {
    struct app *app = start_with_labels(state);
    VkCommandBuffer buffers[3];
    buffers[2] = record_closing(app);
    buffers[1] = app_record_scope(app, "trees", 10);
    buffers[0] = record_opening(app);
    for (int run = 0; run < 3; run++)
        assert_tree(app->f, app_run(app, 3, buffers), "world=111(trees=10) menu=7");
    assert_int_equal(app->f->frames.count, 3);
}

static void a_label_outlasts_the_scope_and_the_buffer_that_it_began_in(void **state) {
    struct app *app = start_with_labels(state);
    VkCommandBuffer buffers[] = {record_opening(app), app_record(app, MOCK_GRAPHICS, 0), NULL};
    begin_label(app, buffers[1], "label");
    app_work(app, buffers[1], 10);
    GPULAP_CMD_END(buffers[1]);
    app_end(app, buffers[1]);
    buffers[2] = app_record(app, MOCK_GRAPHICS, 0);
    app_work(app, buffers[2], 100);
    app->vk.CmdEndDebugUtilsLabelEXT(buffers[2]);
    app_end(app, buffers[2]);
    assert_tree(app->f, app_run(app, 3, buffers), "world=11(label=10) label=100");
}

static void a_scope_spans_submits_but_not_other_queues(void **state) {
    struct app *app = *state;
    app->options.queues = 1u << MOCK_COMPUTE;
    start_with_labels(state);
    gpulap_mark_frame(app->f->profiler);
    const VkCommandBuffer buffers[] = {record_opening(app), app_record_scope(app, "trees", 10), record_closing(app)};
    const VkCommandBuffer compute = app_record(app, MOCK_COMPUTE, 0);
    app_scope(app, compute, "cloth", 50);
    app_end(app, compute);
    app_run(app, 1, &buffers[0]);
    app_submit(app, 1, &buffers[1], VK_NULL_HANDLE);
    MUST(app_submit_batches(app, MOCK_COMPUTE, 1, &(struct app_batch){.count = 1, .commands = &compute},
                            VK_NULL_HANDLE));
    app_submit(app, 1, &buffers[2], VK_NULL_HANDLE);
    gpulap_mark_frame(app->f->profiler);
    mock_run(app->f->mock);
    app_wait_idle(app);
    assert_tree(app->f, app_last_frame(app), "world=111(trees=10) menu=7 cloth=50");
}

/* ---- Slips ---- */

static void a_forgotten_end_spoils_only_its_own_scope(void **state) {
    struct app *app = start_with_labels(state);
    gpulap_mark_frame(app->f->profiler);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    app_scope(app, commands, "before", 2);
    GPULAP_CMD_BEGIN(commands, "forgotten");
    app_scope(app, commands, "child", 3);
    app_end(app, commands);
    for (int frame = 0; frame < 2 * GPULAP_MAX_DEPTH; frame++) {
        app_submit(app, 1, &commands, VK_NULL_HANDLE);
        gpulap_mark_frame(app->f->profiler);
        app_wait_idle(app);
        assert_tree(app->f, app_last_frame(app), "before=2 forgotten:left open(child=3)");
    }
    assert_logged(app->f, GPULAP_ERROR_SCOPE_LEFT_OPEN, "forgotten");
}

static void a_forgotten_label_does_not_spoil_the_scope_around_it(void **state) {
    struct app *app = start_with_labels(state);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    GPULAP_CMD_BEGIN(commands, "outer");
    begin_label(app, commands, "forgotten");
    app_work(app, commands, 3);
    GPULAP_CMD_END(commands);
    app_end(app, commands);
    for (int frame = 0; frame < 5; frame++)
        app_run(app, 1, &commands);
    assert_tree(app->f, app_last_frame(app), "outer=3(forgotten=3) forgotten=0");
    assert_logged(app->f, GPULAP_ERROR_SCOPE_LEFT_OPEN, "labels such as \"forgotten\"");

    app_begin(app, commands, 0); /* the mock wants each label ended at last */
    for (int frame = 0; frame < 5; frame++)
        app->vk.CmdEndDebugUtilsLabelEXT(commands);
    finish(app, commands);
}

static void a_forgotten_end_is_not_blamed_on_the_label_around_it(void **state) {
    struct app *app = start_with_labels(state);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    begin_label(app, commands, "outer");
    GPULAP_CMD_BEGIN(commands, "forgotten");
    app_work(app, commands, 3);
    app->vk.CmdEndDebugUtilsLabelEXT(commands);
    app_end(app, commands);
    for (int frame = 0; frame < 5; frame++)
        app_run(app, 1, &commands);
    assert_tree(app->f, app_last_frame(app), "outer=3(forgotten=3) forgotten:left open");
    assert_logged(app->f, GPULAP_ERROR_SCOPE_LEFT_OPEN, "the scope \"forgotten\"");
}

static void a_secondary_keeps_its_slips_to_itself(void **state) {
    struct app *app = start_with_labels(state);
    const VkCommandBuffer secondary = app_record_secondary(app, 0);
    GPULAP_CMD_END(secondary);
    GPULAP_CMD_BEGIN(secondary, "forgotten");
    app_work(app, secondary, 3);
    app_end(app, secondary);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    GPULAP_CMD_BEGIN(commands, "outer");
    app->vk.CmdExecuteCommands(commands, 1, &secondary);
    app_scope(app, commands, "after", 4);
    GPULAP_CMD_END(commands);
    assert_tree(app->f, finish(app, commands), "outer=7(forgotten:left open after=4)");
    assert_logged(app->f, GPULAP_ERROR_SCOPE_LEFT_OPEN, "forgotten");
    assert_logged(app->f, GPULAP_ERROR_EXTRA_END, "");
}

static void an_extra_end_is_reported_and_ends_no_label(void **state) {
    struct app *app = start_with_labels(state);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    app_scope(app, commands, "first", 1);
    GPULAP_CMD_END(commands);
    app_scope(app, commands, "second", 2);
    assert_tree(app->f, finish(app, commands), "first=1 second=2");
    assert_logged(app->f, GPULAP_ERROR_EXTRA_END, "");
}

static void a_scope_outside_a_recording_adds_no_command(void **state) {
    struct app *app = start_with_labels(state);
    const VkCommandBuffer commands = app_record_scope(app, "inside", 5);
    GPULAP_CMD_BEGIN(commands, "late");
    gpulap_cmd_set_value(commands, 1);
    gpulap_cmd_count_pipeline(commands);
    GPULAP_CMD_END(commands);
    assert_tree(app->f, app_run(app, 1, &commands), "inside=5");
    app->f->log[GPULAP_ERROR_INVALID_ARGUMENT].expected = true;
}

static void a_buffer_that_gpulap_never_saw_is_left_alone(void **state) {
    struct app *app = start_with_labels(state);
    VkCommandBuffer buffers[] = {app_record_scope(app, "before", 1), mock_allocate(app->f->mock, MOCK_GRAPHICS, 0),
                                 app_record_scope(app, "after", 2)};
    mock_begin(buffers[1], 0, 0);
    for (int i = 0; i < 5; i++) {
        GPULAP_CMD_BEGIN(buffers[1], "unseen");
        mock_work(buffers[1], 100);
        GPULAP_CMD_END(buffers[1]);
    }
    mock_end(buffers[1]);
    assert_int_equal(mock_recorded(buffers[1]).commands, 0);
    assert_tree(app->f, app_run(app, 3, buffers), "before=1 after=2");
    assert_logged(app->f, GPULAP_ERROR_NOT_INTERCEPTED, "gpulap_intercept");
    assert_int_equal(app->f->log[GPULAP_ERROR_NOT_INTERCEPTED].lines, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        APP_TEST(scopes_nest_and_carry_their_details),
        APP_TEST(a_frame_covers_its_unscoped_work),
        APP_TEST(work_that_gpulap_did_not_see_is_timed),
        APP_TEST(scopes_are_debug_labels_and_debug_labels_are_scopes),
        APP_TEST(each_subpass_has_its_own_views_and_contents),
        APP_TEST(draws_between_scopes_belong_to_neither),
        APP_TEST(a_scope_encloses_a_pass_that_is_suspended_across_buffers),
        APP_TEST(scopes_of_a_simultaneous_secondary_are_dropped_and_counted),
        APP_TEST(a_secondary_that_inherits_the_engines_statistics_query_begins_none),
        APP_TEST(a_simultaneous_primary_is_untimed_where_two_queues_could_run_it),
        APP_TEST(a_scope_spans_buffers_in_the_order_of_submission),
        APP_TEST(a_label_outlasts_the_scope_and_the_buffer_that_it_began_in),
        APP_TEST(a_scope_spans_submits_but_not_other_queues),
        APP_TEST(a_forgotten_end_spoils_only_its_own_scope),
        APP_TEST(a_forgotten_label_does_not_spoil_the_scope_around_it),
        APP_TEST(a_forgotten_end_is_not_blamed_on_the_label_around_it),
        APP_TEST(a_secondary_keeps_its_slips_to_itself),
        APP_TEST(an_extra_end_is_reported_and_ends_no_label),
        APP_TEST(a_scope_outside_a_recording_adds_no_command),
        APP_TEST(a_buffer_that_gpulap_never_saw_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
