/* What tracking records about the creation of pipelines, the compiler's statistics, and the counts of commands. */
#include "mock/frames.h"
#include "pipelines/rig.h"

#include <gpulap/capture.h>
#include <gpulap/flight_recorder.h>

#include <stdio.h>

#define BLUR ((struct source){.file = "blur.comp"})
#define CACHE ((VkPipelineCache)1)

/* ---- Creation ---- */

static void a_creation_is_a_cpu_scope_and_its_facts_add_up(void **state) {
    start(state, 0);
    const VkComputePipelineCreateInfo info = compute_info(BLUR);
    assert_string_equal(take_heard(), "vkCreateShaderModule blur.comp=0\n");
    VkPipeline pipeline = create_compute(info);
    const char *lines = take_heard();
    assert_non_null(strstr(lines, "vkCreateComputePipelines blur.comp HASH=1000\n"));
    assert_non_null(strstr(lines, "blur.comp HASH: creations=1\nblur.comp HASH: creation time=1000\n"
                                  "blur.comp HASH: cache hits=0\nblur.comp HASH: code size=64\n"));
    MUST(VK(CreateComputePipelines)(app->device, CACHE, 1, &info, NULL, &pipeline));
    set_name(VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, "bloom");
    lines = take_heard();
    assert_non_null(strstr(lines, "vkCreateComputePipelines blur.comp HASH (cache hit)=1\n"));
    assert_non_null(strstr(lines, "creations=2\nblur.comp HASH: creation time=1001\nblur.comp HASH: cache hits=1\n"));
    assert_non_null(strstr(lines, "blur.comp HASH: debug name/bloom=0\n"));
}

static void a_batch_is_named_after_its_slowest_and_shares_out_its_time(void **state) {
    start(state, 0);
    VkComputePipelineCreateInfo infos[] = {compute_info((struct source){0}), compute_info(BLUR),
                                           compute_info((struct source){.file = "later.comp"})};
    infos[2].flags = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
    VkPipeline pipelines[3];
    take_heard();
    MUST(VK(CreateComputePipelines)(app->device, VK_NULL_HANDLE, 3, infos, NULL, pipelines));
    const char *lines = take_heard();
    assert_non_null(strstr(lines, "vkCreateComputePipelines blur.comp HASH and 2 more=3000\n"));
    assert_true(strstr(lines, "comp HASH: creation time=1000\n") &&
                strstr(lines, "blur.comp HASH: creation time=2000\n"));
    assert_null(strstr(lines, "later"));
    assert_int_equal(VK(CreateComputePipelines)(app->device, VK_NULL_HANDLE, 1, &infos[2], NULL, pipelines),
                     VK_PIPELINE_COMPILE_REQUIRED);
    assert_string_equal(take_heard(), "vkCreateComputePipelines later.comp HASH (not created)=0\n");
}

static void the_programs_own_feedback_serves_both(void **state) {
    start(state, 0);
    VkPipelineCreationFeedback feedback = {0};
    const VkPipelineCreationFeedbackCreateInfo request = {VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO,
                                                          .pPipelineCreationFeedback = &feedback};
    VkComputePipelineCreateInfo info = compute_info(BLUR);
    info.pNext = &request;
    VkPipeline pipeline;
    MUST(VK(CreateComputePipelines)(app->device, CACHE, 1, &info, NULL, &pipeline));
    assert_true(feedback.flags & VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT);
    assert_non_null(strstr(take_heard(), "cache hits=1\n"));
}

static void without_feedback_the_hits_are_unknown(void **state) {
    ((struct app *)*state)->f->config.api_version = VK_API_VERSION_1_2;
    start(state, 0);
    create_compute(compute_info(BLUR));
    const char *lines = take_heard();
    assert_true(strstr(lines, "creation time=1000\n") && !strstr(lines, "cache hits"));
}

/* ---- The compiler's statistics ---- */

#define STATISTICS \
    "blur.comp HASH: Registers/CS=40\nblur.comp HASH: Spills/CS=2\nblur.comp HASH: Local Memory Size/CS=800\n"

static void statistics_come_only_on_request(void **state) {
    compiler_has_statistics = true;
    start(state, 0);
    create_compute(compute_info(BLUR));
    assert_null(strstr(take_heard(), "Registers"));
}

static void a_driver_without_statistics_is_reported(void **state) {
    compiler_has_statistics = false;
    start(state, GPULAP_AUTO_SHADER_STATISTICS);
    create_compute(compute_info(BLUR));
    assert_null(strstr(take_heard(), "Registers"));
    assert_logged(app->f, GPULAP_ERROR_UNSUPPORTED, "VK_KHR_pipeline_executable_properties");
}

static void wider_flags_are_changed_in_a_copy(void **state) {
    static const VkPipelineCreateFlags2CreateInfoKHR wider = {VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR,
                                                              NULL, 0};
    compiler_has_statistics = true;
    start(state, GPULAP_AUTO_SHADER_STATISTICS);
    VkComputePipelineCreateInfo info = compute_info(BLUR);
    info.pNext = &wider;
    create_compute(info);
    assert_non_null(strstr(take_heard(), STATISTICS));
}

static void statistics_reach_a_late_sink_and_a_dump(void **state) {
    compiler_has_statistics = true;
    start(state, GPULAP_AUTO_SHADER_STATISTICS);
    gpulap_flight_recorder *recorder;
    (void)remove("dump-1.gpulap");
    assert_int_equal(
        gpulap_add_flight_recorder(app->f->profiler, &(gpulap_flight_desc){.path = "dump.gpulap"}, &recorder),
        GPULAP_OK);
    VK(DestroyPipeline)(app->device, create_compute(compute_info(BLUR)), NULL);
    assert_non_null(strstr(take_heard(), STATISTICS));
    for (int i = 0; i < 400; i++)
        app_run(app, 1, (VkCommandBuffer[]){app_record_scope(app, "work", 100000000)});

    const gpulap_sink sink = listener();
    assert_int_equal(gpulap_add_sink(app->f->profiler, &sink, NULL), GPULAP_OK);
    assert_non_null(strstr(take_heard(), STATISTICS));

    gpulap_request_dump(recorder);
    assert_int_equal(gpulap_remove_flight_recorder(recorder), GPULAP_OK);
    assert_int_equal(gpulap_replay("dump-1.gpulap", &sink, NULL), GPULAP_OK);
    const char *lines = take_heard();
    assert_true(strstr(lines, STATISTICS) && !strstr(lines, "vkCreate"));
}

/* ---- Out of memory ---- */

static void any_allocation_may_fail(void **state) {
    compiler_has_statistics = true;
    start(state, GPULAP_AUTO_DRAWS | GPULAP_AUTO_SHADER_STATISTICS);
    struct fixture *f = app->f;
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    for (uint32_t failing = 1; failing <= 24; failing++) {
        f->first_failing_allocation = f->allocations + failing;
        f->failing_allocation_count = 1;
        const VkPipeline pipeline = create_compute(compute_info((struct source){.body = failing}));
        set_name(VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, "bloom");
        VK(CmdBindPipeline)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
        f->failing_allocation_count = 0;
        app->vk.CmdDispatch(commands, 1, 1, 1);
    }
    app_end(app, commands);
    const gpulap_frame *frame = app_run(app, 1, &commands);
    assert_int_equal(count_scopes(frame, GPULAP_STATUS_TIMED), 24);
    assert_string_equal(frame->scopes[23].name, "bloom");
    assert_logged(f, GPULAP_ERROR_OUT_OF_MEMORY, "");
    assert_logged(f, GPULAP_ERROR_BUFFER_FULL, "CPU events were lost");
}

/* ---- Counts of commands ---- */

static void barrier(VkCommandBuffer commands) {
    VK(CmdPipelineBarrier)
    (commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 0, NULL);
}

static void assert_counts(const gpulap_frame *frame, const char *name, gpulap_command_counts expected) {
    const gpulap_scope *scope = gpulap_find_scope(frame, name);
    assert_true(scope && scope->detail && scope->detail->has_commands);
    assert_memory_equal(&scope->detail->commands, &expected, sizeof expected);
}

static void check_counts(void **state, uint32_t scopes) {
    start(state, scopes | GPULAP_AUTO_SUBMITS | GPULAP_AUTO_COMMAND_COUNTS);
    VkCommandBuffer secondaries[2];
    for (int i = 0; i < 2; i++) {
        secondaries[i] = app_record_secondary(app, i ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT : 0);
        app->vk.CmdDispatch(secondaries[i], 1, 1, 1);
        barrier(secondaries[i]);
        app_end(app, secondaries[i]);
    }
    const VkCommandBuffer buffers[] = {app_record(app, MOCK_GRAPHICS, 0), app_record(app, MOCK_GRAPHICS, 0),
                                       app_record(app, MOCK_GRAPHICS, 0)};
    GPULAP_CMD_BEGIN(buffers[0], "empty");
    GPULAP_CMD_NEXT(buffers[0], "scene");
    barrier(buffers[0]);
    app_begin_rendering(app, buffers[0], 0, 0);
    GPULAP_CMD_BEGIN(buffers[0], "sky");
    app->vk.CmdDraw(buffers[0], 3, 1, 0, 0);
    GPULAP_CMD_NEXT(buffers[0], "trees");
    for (int i = 0; i < 500; i++)
        app->vk.CmdDraw(buffers[0], 3, 1, 0, 0);
    GPULAP_CMD_END(buffers[0]);
    app->vk.CmdEndRendering(buffers[0]);
    app->vk.CmdDispatch(buffers[1], 1, 1, 1);
    GPULAP_CMD_NEXT(buffers[2], "post");
    app->vk.CmdExecuteCommands(buffers[2], 2, secondaries);
    GPULAP_CMD_END(buffers[2]);
    barrier(buffers[2]);
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        app_end(app, buffers[i]);
    for (int run = 0; run < 2; run++) {
        const gpulap_frame *frame = app_run(app, COUNT_OF(buffers), buffers);
        assert_counts(frame, "submit", (gpulap_command_counts){501, 3, 4});
        assert_counts(frame, "empty", (gpulap_command_counts){0, 0, 0});
        assert_counts(frame, "scene", (gpulap_command_counts){501, 1, 1});
        assert_counts(frame, "trees", (gpulap_command_counts){500, 0, 0});
        assert_counts(frame, "post", (gpulap_command_counts){0, 2, 2});
    }
    assert_logged(app->f, GPULAP_ERROR_SIMULTANEOUS_USE, "");
}

static void counts_include_children_secondaries_and_later_buffers(void **state) {
    check_counts(state, 0);
}

static void they_are_the_same_where_draws_are_scopes(void **state) {
    check_counts(state, GPULAP_AUTO_DRAWS | GPULAP_AUTO_PASSES);
}

static void counts_come_back_from_a_capture(void **state) {
    check_counts(state, 0);
    gpulap_sink file;
    assert_int_equal(gpulap_open_file_sink("counts.gpulap", NULL, &file), GPULAP_OK);
    file.start(file.user, &(gpulap_timeline_info){.process_name = "", .device_name = ""});
    file.frame(file.user, app_last_frame(app));
    assert_int_equal(file.close(file.user), GPULAP_OK);
    const size_t frames = app->f->frames.count;
    assert_int_equal(gpulap_replay("counts.gpulap", &(gpulap_sink){.user = app->f, .frame = fixture_keep_frame}, NULL),
                     GPULAP_OK);
    assert_int_equal(app->f->frames.count, frames + 1);
    assert_counts(app_last_frame(app), "submit", (gpulap_command_counts){501, 3, 4});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        APP_TEST(a_creation_is_a_cpu_scope_and_its_facts_add_up),
        APP_TEST(a_batch_is_named_after_its_slowest_and_shares_out_its_time),
        APP_TEST(the_programs_own_feedback_serves_both),
        APP_TEST(without_feedback_the_hits_are_unknown),
        APP_TEST(statistics_come_only_on_request),
        APP_TEST(a_driver_without_statistics_is_reported),
        APP_TEST(wider_flags_are_changed_in_a_copy),
        APP_TEST(statistics_reach_a_late_sink_and_a_dump),
        APP_TEST(any_allocation_may_fail),
        APP_TEST(counts_include_children_secondaries_and_later_buffers),
        APP_TEST(they_are_the_same_where_draws_are_scopes),
        APP_TEST(counts_come_back_from_a_capture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
