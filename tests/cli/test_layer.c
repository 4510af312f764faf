/* gpulap run with the real layer, on a real driver. */
#include "fixture.h"

#define RENDERER "gpulap-renderer --no-profiler --size 32x32 "

static void a_program_that_never_heard_of_gpulap_gets_a_report(void **state) {
    (void)state;
    json_t *outcome = shell_json("echo old >a.gpulap; gpulap run --json -o a.gpulap " RENDERER "--frames 3 --validate");
    assert_int_equal(json_array_size(value_at(outcome, "files")), 1);
    assert_true(number_at(scope_at(value_at(outcome, "report"), "submit/lighting"), "mean_ns") > 0);
    assert_near(number_at(scope_at(value_at(outcome, "report.whole_run"), "submit/lighting"), "calls"), 3, 0);
    assert_true(number_at(outcome, "peaks.rss_bytes") > 10e6);
}

static void each_process_of_a_script_leaves_a_capture(void **state) {
    (void)state;
    json_t *outcome = shell_json("gpulap run --json sh -c 'cd /; " RENDERER "--frames 1; " RENDERER "--frames 6'");
    assert_int_equal(json_array_size(value_at(outcome, "files")), 2);
    assert_holds(text_at(outcome, "files.0"), "/work/sh.gpulap");
    assert_string_equal(text_at(outcome, "report.capture.path"), text_at(outcome, "files.0"));
}

static void any_characters_may_be_in_a_path(void **state) {
    (void)state;
    json_t *outcome =
        shell_json("mkdir '100%pass [*] \"x\"'; cd 100*; ln -s \"$(command -v gpulap-renderer)\" '50%p%% ?';"
                   "gpulap run --json ./50* --no-profiler --size 32x32 --frames 3");
    assert_holds(text_at(outcome, "files.0"), "/100%pass [*] \"x\"/50%p%% ?.gpulap");
    assert_true(number_at(outcome, "report.frames.count") >= 3);
}

static void unnamed_pipelines_have_the_same_names_in_the_next_run(void **state) {
    (void)state;
    const char *names =
        shell("for run in 1 2; do gpulap run --draws --counts -o $run.csv " RENDERER "--frames 2 --validate >/dev/null;"
              "grep -E ',(draw|dispatch),' $run.csv | cut -d, -f4 | sort -u >$run; done; cmp 1 2 && wc -l <1")
            ->out;
    assert_string_equal(names, "6\n");
}

static void tags_reach_the_capture_from_the_option_the_variable_and_the_engine(void **state) {
    (void)state;
    const struct result *result =
        shell("GPULAP_TAGS='a=1, b = old ,oops,' gpulap run --json --tag 'b=x,y\\' " RENDERER "--frames 3");
    assert_holds(result->err, "\"oops\" and is ignored");
    assert_int_equal(json_array_size(value_at(result->json, "report.tags")), 2);
    assert_string_equal(text_at(result->json, "report.tags.0.value"), "1");
    assert_string_equal(text_at(result->json, "report.tags.1.value"), "x,y\\");
    assert_true(number_at(result->json, "report.tags.1.frames") == number_at(result->json, "report.frames.count"));

    json_t *diff =
        shell_json("gpulap-renderer --size 32x32 --frames 60 --flip 2 --extra-work post=10 --trace f.gpulap >&2;"
                   "gpulap diff f.gpulap --old extra=off --new extra=on --json");
    assert_string_equal(text_at(diff, "compared"), "stretches");
    assert_int_equal(number_at(diff, "new.frames"), 30);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COMMAND_TEST(a_program_that_never_heard_of_gpulap_gets_a_report),
        COMMAND_TEST(unnamed_pipelines_have_the_same_names_in_the_next_run),
        COMMAND_TEST(tags_reach_the_capture_from_the_option_the_variable_and_the_engine),
        COMMAND_TEST(any_characters_may_be_in_a_path),
        COMMAND_TEST(each_process_of_a_script_leaves_a_capture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
