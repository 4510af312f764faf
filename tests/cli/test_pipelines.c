/* The report's sections on pipelines. */
#include "fixture.h"

#include <gpulap/cpu.h>
#include <gpulap/sinks.h>

#define FRAMES 400
#define US INT64_C(1000)

static const gpulap_site submit = {"", "submit", "", 0, 0}, pass = {"", "pass", "", 0, 0},
                         draw = {"", "draw", "", 0, 0}, engines_draw = {"", "draw", "scene.c", 12, 0};

static void tell(const gpulap_sink *sink, const char *name, const char *fact, const char *text, int64_t value) {
    const gpulap_site site = {"", fact, text, 0, 0};
    sink->events(sink->user,
                 &(gpulap_event){.name = name, .site = &site, .as.value = value, .kind = GPULAP_EVENT_PIPELINE}, 1);
}

static void tell_facts(const gpulap_sink *sink) {
    for (int64_t count = 1; count <= 2; count++) {
        tell(sink, "vert+frag 11111111", GPULAP_PIPELINE_CREATIONS, "", count);
        tell(sink, "vert+frag 11111111", GPULAP_PIPELINE_CREATION_TIME, "", count * 2000 * US);
        tell(sink, "vert+frag 11111111", GPULAP_PIPELINE_CACHE_HITS, "", count - 1);
        tell(sink, "vert+frag 11111111", "VGPRs", "Fragment", count * 32);
    }
    tell(sink, "vert+frag 11111111", GPULAP_PIPELINE_CODE_SIZE, "", 4242);
    tell(sink, "sky.vert 22222222", GPULAP_PIPELINE_CREATIONS, "", 1);
    tell(sink, "sky.vert 22222222", GPULAP_PIPELINE_CREATION_TIME, "", 30000 * US);
    tell(sink, "sky.vert 22222222", GPULAP_PIPELINE_DEBUG_NAME, "sky", 0);
}

/* Frames end 10 ms apart, but for one that creates a pipeline. Returns when this one does. */
static int64_t end_frame(const gpulap_sink *sink, uint32_t id) {
    static const gpulap_site creation = {"", GPULAP_CATEGORY_PIPELINE, "", 0, 0};
    const char *const name = "vkCreateGraphicsPipelines sky.vert 22222222";
    const int64_t end_ns = ((int64_t)id * 10000 + (id >= FRAMES / 2 ? 30000 : 0)) * US;
    const gpulap_event events[] = {
        {end_ns - 31000 * US, name, &creation, .thread_id = 1, .kind = GPULAP_EVENT_BEGIN},
        {end_ns - 1000 * US, name, &creation, {30000 * US}, .thread_id = 1, .kind = GPULAP_EVENT_END},
        {end_ns, "", &submit, {id}, .thread_id = 1, .kind = GPULAP_EVENT_FRAME_MARK}};
    sink->events(sink->user, id == FRAMES / 2 ? events : &events[2], id == FRAMES / 2 ? 3 : 1);
    return end_ns;
}

/* One pipeline takes 300 us in each of two passes, and another 400 us in one. `timed_every` frames have each draw. */
static void write_capture(uint32_t scope_count, uint32_t timed_every) {
    gpulap_sink sink;
    assert_int_equal(gpulap_open_file_sink("a.gpulap", NULL, &sink), GPULAP_OK);
    sink.start(sink.user, &(gpulap_timeline_info){.process_name = "game", .device_name = ""});
    tell_facts(&sink);
    for (uint32_t id = 1; id <= FRAMES; id++) {
        const int64_t t = end_frame(&sink, id);
        gpulap_scope scopes[] = {
            {"submit", &submit, .begin_ns = t, .duration_ns = 2000 * US, .depth = 0},
            {"shadows", &pass, .begin_ns = t, .duration_ns = 500 * US, .depth = 1},
            {"vert+frag 11111111", &draw, .begin_ns = t, .duration_ns = 300 * US, .depth = 2},
            {"forward", &pass, .begin_ns = t + 500 * US, .duration_ns = 1500 * US, .depth = 1},
            {"vert+frag 11111111", &draw, .begin_ns = t + 500 * US, .duration_ns = 300 * US, .depth = 2},
            {"sky", &draw, .begin_ns = t + 800 * US, .duration_ns = 400 * US, .depth = 2},
            {"trees", &engines_draw, .begin_ns = t + 1200 * US, .duration_ns = 700 * US, .depth = 2}};
        for (uint32_t i = 0; i < scope_count; i++) {
            if (scopes[i].site == &draw && (id + i) % timed_every)
                scopes[i].status = GPULAP_STATUS_SAT_OUT;
            else if (scopes[i].site == &draw)
                scopes[i].chance = (uint16_t)(GPULAP_CHANCE_SCALE / timed_every);
        }
        sink.frame(sink.user, &(gpulap_frame){.id = id,
                                              .scopes = scopes,
                                              .scope_count = scope_count,
                                              .queues = &(gpulap_queue_activity){.name = "graphics"},
                                              .queue_count = 1,
                                              .begin_ns = t,
                                              .duration_ns = 2000 * US,
                                              .cpu_begin_ns = t - 10000 * US,
                                              .cpu_end_ns = t,
                                              .added_ns = GPULAP_UNKNOWN});
    }
    assert_int_equal(sink.close(sink.user), GPULAP_OK);
}

static void pipelines_are_ranked_over_all_passes_with_their_facts(void **state) {
    (void)state;
    write_capture(7, 1);
    json_t *report = shell_json("gpulap report --json a.gpulap");
    assert_int_equal(json_array_size(value_at(report, "pipelines")), 2);
    assert_string_equal(text_at(report, "pipelines.0.name"), "vert+frag 11111111");
    assert_near(number_at(report, "pipelines.0.calls"), 2 * FRAMES, 0);
    assert_near(number_at(report, "pipelines.0.total_ns"), FRAMES * 600 * US, 0);
    assert_near(number_at(report, "pipelines.0.statistics.0.value"), 64, 0);
    assert_string_equal(text_at(report, "pipelines.1.generated_name"), "sky.vert 22222222");
    assert_near(number_at(report, "pipelines.1.creation_ns"), 30000 * US, 0);
    assert_true(json_is_null(value_at(report, "pipelines.1.cache_hits")));
    assert_string_equal(text_at(report, "pipeline_creation.pipelines.0.debug_names.0"), "sky");

    const char *text = shell("gpulap report a.gpulap")->out;
    assert_holds(
        text, "   240 ms   30.0%       800    300 us   4.00 ms     1/2  vert+frag 11111111  (4242 bytes of SPIR-V)\n");
    assert_holds(text, "The pipeline \"vert+frag 11111111\" takes the most GPU time: 30.0%, in 800 calls.\n");
    assert_holds(text, " Fragment: VGPRs 64\n");
    assert_holds(text, "  30.0 ms       -  sky  (sky.vert 22222222)\n");
    assert_holds(text, "3 pipelines were created in 34.0 ms, with 1 hit in the program's cache.\n");
    assert_holds(shell("gpulap convert a.gpulap -o - --format json")->out,
                 "\"fact\":\"VGPRs\",\"shader\":\"Fragment\",\"value\":64");
}

static void under_a_budget_the_totals_are_estimates(void **state) {
    (void)state;
    write_capture(7, 8);
    json_t *report = shell_json("gpulap report --json a.gpulap");
    assert_true(json_is_true(value_at(report, "pipelines.0.estimated")));
    assert_near(number_at(report, "pipelines.0.calls"), 2 * FRAMES, 0);
    assert_near(number_at(report, "pipelines.0.total_ns"), FRAMES * 600 * US, 0.01);
}

static void without_draws_the_list_is_empty(void **state) {
    (void)state;
    write_capture(1, 1);
    json_t *pipelines = value_at(shell_json("gpulap report --json a.gpulap"), "pipelines");
    assert_true(json_is_array(pipelines) && !json_array_size(pipelines));
    const char *text = shell("gpulap report a.gpulap")->out;
    assert_holds(text, " Fragment: VGPRs 64\n");
    assert_holds(text, "Only whole submits are timed. To see which pipeline takes the time, use gpulap run --draws.\n");
}

static void a_hitch_has_the_name_that_its_pipeline_got_later(void **state) {
    (void)state;
    write_capture(1, 1);
    assert_holds(text_at(shell_json("gpulap report --json a.gpulap"), "hitches.0.cause"),
                 "vkCreateGraphicsPipelines sky (sky.vert 22222222)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COMMAND_TEST(pipelines_are_ranked_over_all_passes_with_their_facts),
        COMMAND_TEST(under_a_budget_the_totals_are_estimates),
        COMMAND_TEST(a_hitch_has_the_name_that_its_pipeline_got_later),
        COMMAND_TEST(without_draws_the_list_is_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
