/* What gpulap report says of frame time, the bound, hitches and CPU scopes. */
#include "fixture.h"
#include "pacing/player.h"

#include <gpulap/cpu.h>
#include <gpulap/sinks.h>

#include <string.h>

static struct host host;

static gpulap_sink open_capture(void) {
    gpulap_sink sink;
    assert_int_equal(gpulap_host_init(&host, NULL), GPULAP_OK);
    assert_int_equal(gpulap_open_file_sink("a.gpulap", &(gpulap_file_options){.lossless = true}, &sink), GPULAP_OK);
    sink.start(sink.user, &(gpulap_timeline_info){.process_name = "game", .device_name = ""});
    return sink;
}

static void write_game_with_hitch(void) {
    const gpulap_sink sink = open_capture();
    play_game_with_hitch(sink, &host);
    assert_int_equal(sink.close(sink.user), GPULAP_OK);
}

static void the_report_opens_with_the_answer(void **state) {
    (void)state;
    write_game_with_hitch();
    assert_holds(shell("gpulap report a.gpulap | sed -n '3,/^$/p'")->out,
                 "Frames take 10.9 ms on average: 91.7 FPS, with a 1% low of 10.0 FPS and 1 stutter in 100 frames.\n"
                 "Bound by the CPU for 100% of the time, stutters aside");
    json_t *report = shell_json("gpulap report a.gpulap --json");
    assert_string_equal(text_at(report, "bound"), "cpu");
    assert_near(number_at(report, "bound_times.gpu_headroom_ns"), 4e6, 0);
    assert_near(number_at(report, "frames.time.max_ns"), 100e6, 0);
    assert_near(number_at(report, "hitches.0.frame"), 51, 0);
    assert_near(number_at(report, "hitches.0.duration_ns"), 100e6, 0);
    assert_string_equal(text_at(report, "hitches.0.cause"), "CPU scope \"update/physics\" (+90.0 ms)");
    assert_string_equal(text_at(report, "gaps.0.cause"), "not submitted");
    assert_int_equal(json_array_size(value_at(shell_json("gpulap report a.gpulap --json --frames 52:"), "hitches")), 0);
}

static void each_frame_has_a_row(void **state) {
    (void)state;
    write_game_with_hitch();
    assert_string_equal(
        shell("gpulap report a.gpulap --per-frame --frames 51:52")->out,
        "frame,duration_ns,usual_ns,cpu_ns,gpu_ns,present_ns,bound,hitch,stutter,capture,program,device,driver,tags\n"
        "51,100000000,10000000,100000000,6000000,0,cpu,1,1,a.gpulap,game,,,{}\n"
        "52,10000000,10000000,10000000,6000000,0,cpu,0,0,a.gpulap,game,,,{}\n");
    expect_refusal("gpulap report a.gpulap --per-frame --frames 500:", 2, "no frame");
    expect_refusal("gpulap report a.gpulap --per-frame --json", 2, "--per-frame");
}

static void a_long_name_keeps_its_end_and_whole_characters_in_a_sentence(void **state) {
    (void)state;
    char name[1000] = "";
    for (size_t i = 0; i < 300; i++)
        memcpy(name + 3 * i, "\xe6\x97\xa5", 4);
    static const gpulap_site site = {"", "", "game.c", 1, 0};
    const gpulap_scope scopes[] = {{name, &site, .duration_ns = MS, .parent = GPULAP_NO_SCOPE},
                                   {"fog", &site, .duration_ns = MS, .depth = 1}};
    const gpulap_sink sink = open_capture();
    sink.frame(sink.user, &(gpulap_frame){.id = 1,
                                          .scopes = scopes,
                                          .scope_count = 2,
                                          .queues = &(gpulap_queue_activity){.name = "graphics"},
                                          .queue_count = 1,
                                          .duration_ns = MS});
    assert_int_equal(sink.close(sink.user), GPULAP_OK);
    const char *text = shell("gpulap report a.gpulap")->out;
    assert_holds(text, "The largest GPU scope is \"...\xe6\x97\xa5");
    assert_holds(text, "\xe6\x97\xa5/fog\", with");
}

static void cpu_scopes_are_a_tree_over_all_threads(void **state) {
    (void)state;
    struct pacing_player player = {.sink = open_capture(), .host = &host, .extra_physics_ns = 7 * MS};
    play_cpu_event(&player, (gpulap_event){.name = "main", .kind = GPULAP_EVENT_THREAD_NAME}, "");
    play_cpu_event(&player, (gpulap_event){.name = "stream", .thread_id = WORKER_THREAD + 1}, "");
    for (int i = 0; i < 10; i++) {
        play_cpu_scope(&player, WORKER_THREAD, i % 2 ? "vkCreateShaderModule a" : "vkCreateShaderModule b",
                       GPULAP_CATEGORY_PIPELINE, MS);
        play_cpu_scope(&player, WORKER_THREAD, "fence", "", MS);
        play_frames(&player, 1);
    }
    assert_int_equal(player.sink.close(player.sink.user), GPULAP_OK);
    json_t *report = shell_json("gpulap report a.gpulap --json --frames :10");
    assert_string_equal(text_at(report, "cpu_scopes.0.path"), "stream"); /* it outlasts the frames */
    assert_near(number_at(report, "cpu_scopes.0.max_ns"), 10e6, 0);
    assert_near(number_at(report, "cpu_scopes.0.samples"), 1, 0);
    assert_string_equal(text_at(report, "cpu_scopes.1.thread"), "main");
    assert_near(number_at(report, "cpu_scopes.1.self_ns"), 2e6, 0);
    assert_string_equal(text_at(report, "cpu_scopes.2.path"), "update/physics");
    assert_near(number_at(report, "cpu_scopes.2.parent"), 1, 0);
    assert_string_equal(text_at(report, "cpu_scopes.3.name"), "vkCreateShaderModule");
    assert_near(number_at(report, "cpu_scopes.3.total_ns"), 10e6, 0);
    assert_string_equal(text_at(report, "cpu_scopes.4.thread"), "several threads");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COMMAND_TEST(the_report_opens_with_the_answer),
        COMMAND_TEST(each_frame_has_a_row),
        COMMAND_TEST(a_long_name_keeps_its_end_and_whole_characters_in_a_sentence),
        COMMAND_TEST(cpu_scopes_are_a_tree_over_all_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
