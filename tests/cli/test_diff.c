/* gpulap diff, on captures whose differences are known. */
#include "fixture.h"

#define GATE "gpulap diff old.gpulap new.gpulap --json --fail-above 5%"

static const struct result *diff_scenes(struct scene old, struct scene new, const char *line) {
    old.frames = old.frames ? old.frames : 400;
    new.frames = new.frames ? new.frames : 400;
    old.noise = new.noise = 0.02;
    new.seed = old.seed + 1000;
    make_capture("old.gpulap", old);
    make_capture("new.gpulap", new);
    return shell(line);
}

static void twenty_pairs_raise_no_alarm_and_a_slower_pass_is_named_first_in_each(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < 20; seed++) {
        assert_int_equal(diff_scenes((struct scene){.seed = seed}, (struct scene){0}, GATE)->code, 0);
        const struct result *result =
            diff_scenes((struct scene){.seed = seed}, (struct scene){.slowed = "lighting", .factor = 1.1}, GATE);
        assert_int_equal(result->code, 1);
        assert_string_equal(text_at(result->json, "scopes.0.path"), "frame/lighting");
        assert_true(number_at(result->json, "scopes.0.change_low") < 0.1);
        assert_true(number_at(result->json, "scopes.0.change_high") > 0.1);
    }
}

static void the_scope_that_changed_comes_before_those_around_it(void **state) {
    (void)state;
    const struct result *result = diff_scenes((struct scene){0}, (struct scene){.slowed = "meshes", .factor = 2},
                                              "gpulap diff old.gpulap new.gpulap --fail-above=5");
    assert_int_equal(result->code, 1);
    assert_holds(result->out, "Regression above 5%: frame/geometry/meshes +");
}

static void only_a_slowdown_over_the_threshold_fails(void **state) {
    (void)state;
    const struct result *result = diff_scenes((struct scene){0}, (struct scene){.slowed = "bloom", .factor = 1.2},
                                              "gpulap diff old.gpulap new.gpulap --json --fail-above '25 %'");
    assert_int_equal(result->code, 0);
    assert_string_equal(text_at(result->json, "scopes.0.verdict"), "slower");
    assert_int_equal(shell("gpulap diff old.gpulap new.gpulap")->code, 0);
    assert_string_equal(
        text_at(shell_json("gpulap diff new.gpulap old.gpulap --json --fail-above 5"), "scopes.0.verdict"), "faster");
    expect_refusal("gpulap diff old.gpulap new.gpulap --fail-above 2,5", 2, "such as 5% or 2.5%");
}

static void sampling_biases_nothing_and_shows_its_samples(void **state) {
    (void)state;
    const struct result *result =
        diff_scenes((struct scene){.frames = 700},
                    (struct scene){.frames = 1400, .timed_every = 7, .slowed = "cascade", .factor = 1.1}, GATE);
    assert_int_equal(result->code, 1);
    assert_string_equal(text_at(result->json, "scopes.0.path"), "frame/shadows/cascade");
    assert_near(number_at(result->json, "scopes.0.new_ns"), 2.2e6, 0.01);
    assert_near(number_at(scope_at(result->json, "frame/lighting"), "new_samples"), 200, 0);
    assert_near(number_at(scope_at(result->json, "frame/probes"), "new_mean_ns"), 0.1e6, 0.02);
    assert_near(number_at(result->json, "regressions"), 2, 0);
    assert_holds(result->err, "only new.gpulap was taken under a GPU budget");
}

static void scopes_added_and_removed_are_listed(void **state) {
    (void)state;
    json_t *diff = diff_scenes((struct scene){.extra_name = "fog"}, (struct scene){.extra_name = "rain"}, GATE)->json;
    assert_string_equal(text_at(scope_at(diff, "frame/rain"), "verdict"), "added");
    assert_near(number_at(scope_at(diff, "frame/rain"), "new_ns"), 0.1e6, 0.02);
    assert_string_equal(text_at(scope_at(diff, "frame/fog"), "verdict"), "removed");
    assert_near(number_at(diff, "regressions"), 0, 0);
}

static void another_device_or_driver_gets_a_warning(void **state) {
    (void)state;
    const struct result *result =
        diff_scenes((struct scene){0}, (struct scene){.device = "Other", .driver_version = 2}, GATE);
    assert_holds(result->err, "the device differs: Test GPU");
    assert_holds(text_at(result->json, "warnings.1"), "the driver differs");
}

static void a_change_of_clocks_is_pointed_out_and_a_rerun_tells_it_from_a_regression(void **state) {
    (void)state;
    const struct result *result = diff_scenes((struct scene){0}, (struct scene){.slowed = "", .factor = 1.08}, GATE);
    assert_int_equal(result->code, 1);
    assert_holds(result->err, "clocks");
    make_capture("steady.gpulap", (struct scene){.frames = 400});
    make_capture("unsteady.gpulap", (struct scene){.frames = 400, .slowed = "", .factor = 0.94});
    assert_int_equal(shell(GATE " --rerun steady.gpulap")->code, 1);
    assert_int_equal(shell(GATE " --rerun steady.gpulap --rerun unsteady.gpulap")->code, 2);
}

static void a_pass_that_noise_could_explain_comes_with_a_warning(void **state) {
    (void)state;
    assert_string_equal(diff_scenes((struct scene){0}, (struct scene){0}, GATE)->err, "");
    make_capture("new.gpulap", (struct scene){.frames = 400, .noise = 0.3});
    const struct result *result = shell(GATE);
    assert_int_equal(result->code, 0);
    assert_holds(result->err, "the noise could hide a regression");
}

static void a_gate_that_cannot_judge_does_not_pass(void **state) {
    (void)state;
    make_capture("old.gpulap", (struct scene){.frames = 100});
    make_capture("new.gpulap", (struct scene){.frames = 3});
    expect_refusal(GATE, 2, "new.gpulap has 3");
    expect_refusal(GATE " --frames 50:", 2, "new.gpulap has no timed frame within --frames");
    expect_refusal("rm new.gpulap; " GATE, 2, "new.gpulap");
}

static void a_slowdown_in_a_short_part_fails_with_its_frames(void **state) {
    (void)state;
    const struct result *result =
        diff_scenes((struct scene){0}, (struct scene){.slowed = "meshes", .factor = 2, .slowed_from = 341}, GATE);
    assert_int_equal(result->code, 1);
    assert_near(number_at(result->json, "scopes.0.slow_frames.first"), 341, 0);
    assert_near(number_at(scope_at(result->json, "frame/geometry/meshes"), "new_mean_ns"), 1.5e6 * 1.15, 0.02);
    assert_int_equal(shell(GATE " --frames 341:400")->code, 1);
}

static void a_gate_does_not_pass_scopes_past_the_limit_on_paths(void **state) {
    (void)state;
    struct scene renamed = {.frames = 20, .draws = 2000, .draws_renamed = true};
    const struct result *result =
        diff_scenes((struct scene){.frames = 20}, renamed, "gpulap diff old.gpulap new.gpulap --json --fail-above 50");
    assert_int_equal(result->code, 2);
    assert_holds(result->err, "cannot pass scopes that were not compared");
    /* It first runs when the table is full, so its absence proves nothing. */
    assert_string_equal(text_at(scope_at(result->json, "frame/probes"), "verdict"), "unknown");
    assert_int_equal(shell("gpulap diff old.gpulap new.gpulap")->code, 0);
    assert_int_equal(shell(GATE)->code, 1);
}

static void names_that_occur_once_widen_no_interval(void **state) {
    (void)state;
    struct scene scene = {.frames = 100, .draws = 20};
    const double high = number_at(scope_at(diff_scenes(scene, scene, GATE)->json, "frame/lighting"), "change_high");
    scene.draws_renamed = true;
    assert_true(number_at(scope_at(diff_scenes(scene, scene, GATE)->json, "frame/lighting"), "change_high") < high);
}

static void a_shorter_run_gets_a_warning(void **state) {
    (void)state;
    assert_holds(diff_scenes((struct scene){0}, (struct scene){.frames = 200}, GATE)->err, "400 and 200 frames");
}

static void compute_jobs_are_judged_by_the_submit_and_give_their_totals(void **state) {
    (void)state;
    const struct scene job = {.submits = 1000};
    assert_int_equal(diff_scenes(job, (struct scene){.submits = 1000, .slowed = "lighting", .factor = 1.1}, GATE)->code,
                     1);
    const struct result *result = diff_scenes(job, (struct scene){.frames = 800, .submits = 1000}, GATE);
    assert_near(number_at(result->json, "new.whole_run_ns") / number_at(result->json, "old.whole_run_ns"), 2, 0.02);
    assert_holds(result->err, "another number of submits");
    assert_holds(shell("gpulap diff old.gpulap new.gpulap")->out, "800 submits that take 6.");
    assert_holds(diff_scenes(job, (struct scene){0}, GATE)->err, "only old.gpulap has a frame for each submit");
}

static void more_submits_before_the_first_frame_shift_nothing_and_get_a_warning(void **state) {
    (void)state;
    const struct result *result = diff_scenes(
        (struct scene){.frames = 410, .submits = 10},
        (struct scene){.frames = 600, .submits = 200, .slowed = "", .factor = 100, .slowed_frame = 150}, GATE);
    assert_int_equal(result->code, 0);
    assert_near(number_at(result->json, "new.frames"), 400, 0);
    assert_near(number_at(result->json, "frame.new_ns"), 8.5e6, 0.02);
    assert_int_equal(json_array_size(value_at(result->json, "warnings")), 1);
    assert_holds(result->err, "the submits before the first frame");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COMMAND_TEST(twenty_pairs_raise_no_alarm_and_a_slower_pass_is_named_first_in_each),
        COMMAND_TEST(the_scope_that_changed_comes_before_those_around_it),
        COMMAND_TEST(only_a_slowdown_over_the_threshold_fails),
        COMMAND_TEST(sampling_biases_nothing_and_shows_its_samples),
        COMMAND_TEST(scopes_added_and_removed_are_listed),
        COMMAND_TEST(another_device_or_driver_gets_a_warning),
        COMMAND_TEST(a_change_of_clocks_is_pointed_out_and_a_rerun_tells_it_from_a_regression),
        COMMAND_TEST(a_pass_that_noise_could_explain_comes_with_a_warning),
        COMMAND_TEST(a_gate_that_cannot_judge_does_not_pass),
        COMMAND_TEST(a_slowdown_in_a_short_part_fails_with_its_frames),
        COMMAND_TEST(a_gate_does_not_pass_scopes_past_the_limit_on_paths),
        COMMAND_TEST(names_that_occur_once_widen_no_interval),
        COMMAND_TEST(a_shorter_run_gets_a_warning),
        COMMAND_TEST(compute_jobs_are_judged_by_the_submit_and_give_their_totals),
        COMMAND_TEST(more_submits_before_the_first_frame_shift_nothing_and_get_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
