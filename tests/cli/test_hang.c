/* Real hangs on software drivers, with the program then killed, and what the command says of them. */
#include "fixture.h"

#include <stdio.h>
#include <unistd.h>

#define SWIFTSHADER "/usr/lib/chromium/vk_swiftshader_icd.json"
#define ON_SWIFTSHADER "VK_ICD_FILENAMES=" SWIFTSHADER " VK_DRIVER_FILES=" SWIFTSHADER /* old loaders, and new */

/* Runs a program until a capture says that it hangs in the fourth frame, for a minute at most, and kills it. */
#define UNTIL_HUNG(program, capture)                                                                                   \
    program " >/dev/null & for i in $(seq 600); do gpulap report " capture " 2>/dev/null | grep -A9 \"no progress\" |" \
            " grep -q \"^  frame 4\" && break; sleep 0.1; done; kill -9 $!; wait $!"

static void use_swiftshader(void) {
    if (access(SWIFTSHADER, R_OK) != 0)
        skip();
}

static void assert_suspects(json_t *report, const char *expected) {
    char *suspects = json_dumps(value_at(report, "hang.suspects"), JSON_COMPACT);
    char copy[256];
    (void)snprintf(copy, sizeof copy, "%s", suspects);
    free(suspects);
    assert_string_equal(text_at(report, "hang.kind"), "stuck");
    assert_string_equal(copy, expected);
}

static void check_linked(const char *environment, const char *program, const char *expected) {
    char line[1024];
    (void)snprintf(line, sizeof line, UNTIL_HUNG("%s %s --timeout-ms 300 a.gpulap", "a.gpulap"), environment, program);
    assert_holds(shell(line)->err, "The GPU has made no progress");
    assert_suspects(shell_json("gpulap report --json a.gpulap; rm a.gpulap"), expected);
}

static json_t *run_under_layer(const char *environment, const char *options, const char *program) {
    char line[1024];
    (void)snprintf(
        line, sizeof line,
        "%s gpulap run --json -o a.gpulap --hang-timeout 300 %s sh -c '" UNTIL_HUNG("%s", "\"$GPULAP_OUTPUT\"") "'",
        environment, options, program);
    const struct result *result = shell(line);
    assert_int_equal(result->code, 128 + 9);
    return value_at(result->json, "report");
}

static void swiftshader_names_the_scope_in_each_way(void **state) {
    (void)state;
    use_swiftshader();
    check_linked(ON_SWIFTSHADER, "gpulap-hang explicit", "[\"lighting\"]");
    check_linked(ON_SWIFTSHADER, "gpulap-hang-auto automatic", "[\"lighting\"]");
    assert_suspects(run_under_layer(ON_SWIFTSHADER, "", "gpulap-hang labels"), "[\"submit/lighting\"]");
}

static void lavapipe_names_the_submit_and_a_hunt_the_scope(void **state) {
    (void)state;
    check_linked("GPULAP_DEVICE=llvmpipe", "gpulap-hang explicit", "[\"shadows\",\"lighting\",\"post\"]");
    check_linked("GPULAP_DEVICE=llvmpipe", "gpulap-hang-auto automatic", "[\"shadows\",\"lighting\",\"post\"]");
    check_linked("GPULAP_DEVICE=llvmpipe", "gpulap-hang explicit --hunt", "[\"lighting\"]");
    assert_suspects(run_under_layer("GPULAP_DEVICE=llvmpipe", "--hunt", "gpulap-hang labels"), "[\"submit/lighting\"]");

    const char *text = shell("gpulap report a.gpulap")->out, *summary = strstr(text, "The GPU has made no progress");
    assert_true(summary && summary < strstr(text, "Scope"));
    assert_holds(summary, "\n    finished       shadows\n    SUSPECT        lighting\n    not reached    post\n");
    assert_null(strstr(summary + 1, "The GPU has made no progress"));
    assert_holds(text_at(shell_json("gpulap report --json a.gpulap"), "verdict.0"), "in \"lighting\"");
    assert_holds(shell("gpulap convert a.gpulap -o a.json && cat a.json")->out, "SUSPECT: lighting");
}

static void the_capture_has_the_report_when_the_callback_ends_the_program(void **state) {
    (void)state;
    assert_int_equal(shell("GPULAP_DEVICE=llvmpipe gpulap-hang explicit --crash --timeout-ms 300 a.gpulap")->code, 3);
    assert_suspects(shell_json("gpulap report --json a.gpulap"), "[\"shadows\",\"lighting\",\"post\"]");
}

static void the_commands_options_win_over_the_programs(void **state) {
    (void)state;
    json_t *report =
        run_under_layer("GPULAP_DEVICE=llvmpipe", "--hunt", "gpulap-hang-auto automatic --timeout-ms 99000");
    assert_suspects(report, "[\"lighting\"]");
}

static void a_slow_frame_leaves_no_hang_and_a_hunt_is_valid_vulkan(void **state) {
    (void)state;
    const struct result *result =
        shell("GPULAP_DEVICE=llvmpipe gpulap-hang-auto automatic --slow --hunt --validate --timeout-ms 20 a.gpulap");
    assert_int_equal(result->code, 0);
    assert_holds(result->out, "slow, and not hung");
    json_t *report = shell_json("gpulap report --json a.gpulap");
    assert_true(json_is_null(value_at(report, "hang")));
    assert_holds(shell("gpulap report a.gpulap")->out, "that the watchdog reported");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COMMAND_TEST(swiftshader_names_the_scope_in_each_way),
        COMMAND_TEST(lavapipe_names_the_submit_and_a_hunt_the_scope),
        COMMAND_TEST(the_capture_has_the_report_when_the_callback_ends_the_program),
        COMMAND_TEST(the_commands_options_win_over_the_programs),
        COMMAND_TEST(a_slow_frame_leaves_no_hang_and_a_hunt_is_valid_vulkan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
