/* gpulap diff --fail-above, as a team would meet it, and the figures that it shares with the report. */
#include "fixture.h"
#include "game.h"

#include <gpulap/sinks.h>

#include <stdlib.h>

#define GATE "gpulap diff old.gpulap new.gpulap --fail-above 5%"

static gpulap_sink open_capture(const char *path) {
    gpulap_sink sink;
    assert_int_equal(gpulap_open_file_sink(path, &(gpulap_file_options){.lossless = true}, &sink), GPULAP_OK);
    sink.start(sink.user, &(gpulap_timeline_info){.process_name = "game", .device_name = "Test GPU"});
    return sink;
}

static void capture_game(const char *path, struct game game) {
    const gpulap_sink sink = open_capture(path);
    game.frames = game.frames ? game.frames : 600;
    game.noise = game.noise > 0 ? game.noise : 0.01;
    play_game(&game, &sink);
    assert_int_equal(sink.close(sink.user), GPULAP_OK);
}

static const struct result *gate(struct game old, struct game new) {
    new.seed += 1000;
    capture_game("old.gpulap", old);
    capture_game("new.gpulap", new);
    return shell(GATE " --json");
}

static void expect_regression(const struct result *result, const char *path, uint32_t first, uint32_t last,
                              uint32_t every) {
    assert_int_equal(result->code, 1);
    assert_string_equal(text_at(result->json, "scopes.0.path"), path);
    assert_near(number_at(result->json, "scopes.0.slow_frames.first"), first, 0);
    assert_near(number_at(result->json, "scopes.0.slow_frames.last"), last, 0);
    assert_near(number_at(result->json, "scopes.0.slow_frames.every"), every, 0);
}

static void a_slow_part_of_any_length_fails_with_its_frames(void **state) {
    (void)state;
    expect_regression(gate((struct game){0}, (struct game){.slowdown = {LIGHTING, .factor = 10, .last = 420}}),
                      "frame/lighting", 1, 420, 1);
    assert_holds(shell(GATE)->out, "%, in frames 1 to 420, and 2 more.\n");
    for (uint32_t length = 120; length <= 450; length += 30)
        for (uint32_t first = 1; first <= 601 - length; first += (600 - length) / 2)
            expect_regression(gate((struct game){0}, (struct game){.slowdown = {LIGHTING, 1.5, .first = first,
                                                                                .last = first + length - 1}}),
                              "frame/lighting", first, first + length - 1, 1);
}

static void every_nth_frame_fails_in_runs_of_unequal_length(void **state) {
    (void)state;
    expect_regression(
        gate((struct game){0}, (struct game){.frames = 620, .slowdown = {POST, 5, .first = 30, .every = 30}}),
        "frame/post", 30, 600, 30);
    assert_holds(shell(GATE)->out, "in one frame in every 30 from 30 to 600");
    const struct game old = {.probes_every = 60};
    expect_regression(gate(old, (struct game){.frames = 620, .probes_every = 60, .slowdown = {PROBES, .factor = 3}}),
                      "frame/probes", 60, 600, 1);
    assert_int_equal(gate(old, (struct game){.frames = 620, .probes_every = 60})->code, 0);
}

static void a_warm_up_or_a_hitch_passes_and_is_pointed_out(void **state) {
    (void)state;
    const struct result *result = gate((struct game){0}, (struct game){.hitch_frame = 300});
    assert_int_equal(result->code, 0);
    assert_near(number_at(scope_at(result->json, "frame/lighting"), "hitches"), 1, 0);
    assert_holds(result->err, "the mean of frame/lighting changed by +16");
    struct game cold = {.warm_up_frames = 40, .warm_up_factor = 8, .only_lighting_warms_up = true};
    assert_int_equal(gate((struct game){0}, cold)->code, 0);
    cold.only_lighting_warms_up = false;
    result = gate((struct game){0}, cold);
    assert_int_equal(result->code, 0);
    assert_holds(result->err, "left out as a warm-up");
}

static void a_slow_start_of_all_passes_fails_once_it_lasts_a_tenth_of_the_run(void **state) {
    (void)state;
    assert_int_equal(gate((struct game){0}, (struct game){.warm_up_frames = 60, .warm_up_factor = 10})->code, 1);
    assert_int_equal(gate((struct game){0}, (struct game){.warm_up_frames = 60, .warm_up_factor = 1.7})->code, 1);
    assert_int_equal(gate((struct game){0}, (struct game){.warm_up_frames = 140, .warm_up_factor = 3})->code, 1);
    assert_int_equal(shell(GATE " --frames 100:")->code, 1);
    assert_int_equal(shell(GATE " --frames 141:")->code, 0);
}

static void a_few_bursts_fail_and_one_does_not(void **state) {
    (void)state;
    assert_int_not_equal(gate((struct game){0}, (struct game){.stalls = {10, 3, {83, 171, 310, 377, 529}}})->code, 0);
    for (uint32_t length = 4; length <= 12; length++)
        assert_int_equal(gate((struct game){0}, (struct game){.stalls = {10, length, {83, 171, 310, 377, 529}}})->code,
                         1);
    assert_int_equal(gate((struct game){0}, (struct game){.stalls = {10, 8, {171}}})->code, 0);
    const struct game once = {.stalls = {10, 8, {350}}};
    assert_int_equal(gate(once, (struct game){.stalls = {10, 8, {171, 529}}})->code, 0);
    assert_int_equal(gate(once, (struct game){.stalls = {10, 8, {83, 171, 310, 377, 529}}})->code, 2);
}

static void spikes_in_the_same_frames_of_both_runs_fail_when_they_grow(void **state) {
    (void)state;
    const struct game old = {.stalls = {2, 1, {83, 171, 310, 377, 529}}};
    struct game new = old;
    assert_int_equal(gate(old, new)->code, 0);
    new.stalls.factor = 30;
    const struct result *result = gate(old, new);
    assert_int_equal(result->code, 1);
    assert_string_equal(text_at(result->json, "scopes.0.path"), "frame/lighting");
    assert_int_equal(gate(new, new)->code, 0);
    assert_int_equal(gate((struct game){.stalls = {20, 1, {83, 171, 310, 377, 529}}}, new)->code, 1);
    assert_int_equal(gate((struct game){.stalls = {2, 1, {61, 200, 290, 410, 577}}}, new)->code, 1);
    assert_int_equal(gate((struct game){.stalls = {2, 1, {310}}}, (struct game){.hitch_frame = 310})->code, 0);
}

static void a_pass_without_a_time_in_part_of_a_run_is_left_unjudged(void **state) {
    (void)state;
    static const gpulap_status statuses[] = {GPULAP_STATUS_LEFT_OPEN, GPULAP_STATUS_NO_CAPACITY,
                                             GPULAP_STATUS_IMPLAUSIBLE, GPULAP_STATUS_FILTERED};
    for (uint32_t i = 0; i < 4; i++) {
        const struct game troubled = {.untimed = {statuses[i], 61 + 90 * i, .last = 600}};
        const struct result *result = gate((struct game){0}, troubled);
        assert_int_equal(result->code, 2);
        assert_holds(result->err, "cannot judge frame/lighting");
        assert_holds(result->err, "has no time in too many frames");
        assert_int_equal(gate(troubled, (struct game){0})->code, 2);
        assert_int_equal(gate(troubled, troubled)->code, 2);
    }
    const struct game briefly = {.untimed = {GPULAP_STATUS_NO_CAPACITY, 300, .last = 305}};
    assert_int_equal(gate(briefly, briefly)->code, 0);
}

/* As on a device without host query reset. */
static void untimed_frames_in_flight_at_the_start_pass(void **state) {
    (void)state;
    struct game game = {.frames = 100, .untimed = {GPULAP_STATUS_NO_CAPACITY, 1, 3, .is_whole_frame = true}};
    for (; game.untimed.last <= 8; game.untimed.last++) {
        assert_int_equal(gate(game, game)->code, 0);
        assert_int_equal(gate((struct game){.frames = 100}, game)->code, 0);
    }
    game.untimed.last = 30;
    assert_int_equal(gate(game, game)->code, 2);
}

static void one_slow_scope_of_many_under_a_budget_never_passes(void **state) {
    (void)state;
    static const struct {
        uint32_t timed_every;
        int code;
    } budgets[] = {{50, 1}, {200, 2}, {1000, 2}};
    for (size_t i = 0; i < 3; i++) {
        const struct game old = {.draws = 200, .timed_every = budgets[i].timed_every};
        struct game new = old;
        new.slowdown = (struct slowdown){FIRST_DRAW + 7, .factor = 8};
        const struct result *result = gate(old, new);
        assert_int_equal(result->code, budgets[i].code);
        assert_holds(result->code == 1 ? text_at(result->json, "scopes.0.path") : result->err,
                     result->code == 1 ? "draw 7" : "too few samples; capture more frames");
        assert_int_equal(gate(old, old)->code, 0);
    }
}

static void a_rise_that_noise_could_explain_is_left_unjudged(void **state) {
    (void)state;
    const struct game old = {.frames = 40, .noise = 0.3};
    const struct result *result =
        gate(old, (struct game){.frames = 40, .noise = 0.3, .slowdown = {POST, .factor = 1.15}});
    assert_int_equal(result->code, 2);
    assert_holds(result->err, "noise could explain it; capture more frames");
    assert_string_equal(text_at(scope_at(result->json, "frame/post"), "verdict"), "unknown");
    assert_int_equal(shell("gpulap diff old.gpulap new.gpulap")->code, 0);
}

static void lost_frames_are_said_and_do_not_pass_if_they_could_hide_a_regression(void **state) {
    (void)state;
    const struct result *result = gate((struct game){0}, (struct game){.lost_every = 5});
    assert_int_equal(result->code, 2);
    assert_holds(result->err, "120 of the frames of new.gpulap were lost");
    assert_holds(text_at(result->json, "errors.0"), "could hide a regression");
    assert_int_equal(gate((struct game){.lost_every = 5}, (struct game){0})->code, 2);
    assert_int_equal(gate((struct game){0}, (struct game){.lost_every = 5, .slowdown = {POST, .factor = 1.2}})->code,
                     1);
    result = gate((struct game){0}, (struct game){.lost_every = 300});
    assert_int_equal(result->code, 0);
    assert_holds(result->err, "2 of the frames of new.gpulap were lost");
}

static void frames_lost_at_the_end_count_too(void **state) {
    (void)state;
    capture_game("old.gpulap", (struct game){0});
    const gpulap_sink sink = open_capture("new.gpulap");
    play_game(&(struct game){.frames = 480}, &sink);
    const gpulap_site site = {"", "", "", 0, 0};
    sink.events(sink.user,
                &(gpulap_event){0, "the disk was slow", &site, .as.value = 120, .kind = GPULAP_EVENT_FRAMES_LOST}, 1);
    assert_int_equal(sink.close(sink.user), GPULAP_OK);
    assert_int_equal(shell(GATE)->code, 2);
    assert_int_equal(shell(GATE " --frames :480")->code, 0);
}

/* The report, diff and .folded must agree on a scope of new.gpulap that has no children. */
static void expect_one_figure(const char *path, const char *stack, double true_ns) {
    json_t *scope = scope_at(shell_json("gpulap report new.gpulap --json"), path);
    const double mean_ns = number_at(scope, "mean_ns"), frames = number_at(scope, "frames");
    assert_near(mean_ns, true_ns, 0.01);
    assert_near(number_at(scope_at(shell_json("gpulap diff old.gpulap new.gpulap --json"), path), "new_ns"), mean_ns,
                0);
    const char *folded = shell("gpulap convert new.gpulap -o new.folded && cat new.folded")->out;
    assert_holds(folded, stack);
    assert_near(strtod(strstr(folded, stack) + strlen(stack), NULL), mean_ns * frames, 0);
}

static void side_work_changes_no_figure(void **state) {
    (void)state;
    const struct game old = {.upload_chance = 0.3, .probes_every = 10};
    struct game new = old;
    new.upload_chance = 0.9;
    const struct result *result = gate(old, new);
    assert_int_equal(result->code, 0);
    assert_near(number_at(result->json, "new.frames"), 600, 0);
    assert_near(number_at(result->json, "frame.new_ns"), 8.8e6, 0.01);
    assert_true(json_is_true(value_at(scope_at(result->json, "streaming/upload"), "side_work")));
    assert_string_equal(shell(GATE " | grep -c 'in noise'")->out, "8\n");
    expect_one_figure("frame/shadows", "graphics;frame;shadows ", 2e6);
    expect_one_figure("frame/probes", "graphics;frame;probes ", 3e6);
    expect_one_figure("streaming/upload", "graphics;streaming;upload ", 0.3e6);
    new.slowdown = (struct slowdown){SHADOWS, .factor = 1.1};
    assert_int_equal(gate(old, new)->code, 1);
}

static void frames_of_another_kind_count_as_in_the_report(void **state) {
    (void)state;
    const struct game loads = {.loading = {50e6, 201, 400}};
    const struct result *result = gate((struct game){0}, loads);
    assert_int_equal(result->code, 1);
    assert_near(number_at(result->json, "new.frames"), 600, 0);
    const double frame_ns = number_at(result->json, "frame.new_ns");
    assert_near(frame_ns, 22.3e6, 0.01);
    assert_near(number_at(shell_json("gpulap report new.gpulap --json"), "frames.gpu.mean_ns"), frame_ns, 0);
    expect_one_figure("loading/spinner", "graphics;loading;spinner ", 50e6);
    assert_int_equal(gate(loads, loads)->code, 0);
}

/* The manual of 0.1.0 advises frames of their own for uploads. */
static void upload_frames_change_no_figure_or_verdict_of_a_pass(void **state) {
    (void)state;
    const struct game few = {.upload_chance = 0.3, .uploads_are_frames = true, .probes_every = 10};
    struct game many = few;
    many.upload_chance = 0.9;
    assert_int_equal(gate(few, few)->code, 0);
    assert_int_equal(gate(many, few)->code, 0);
    assert_string_equal(shell(GATE " | grep -c 'in noise  *frame'")->out, "5\n");
    const struct result *result = gate(few, many);
    assert_int_equal(result->code, 1);
    assert_string_equal(text_at(result->json, "scopes.0.path"), "streaming/upload");
    assert_string_equal(shell(GATE " | grep -c 'in noise'")->out, "6\n");
    expect_one_figure("frame/shadows", "graphics;frame;shadows ", 2e6);
    expect_one_figure("frame/probes", "graphics;frame;probes ", 3e6);
    expect_one_figure("streaming/upload", "graphics;streaming;upload ", 0.3e6);
    many.slowdown = (struct slowdown){SHADOWS, .factor = 1.1};
    assert_string_equal(text_at(scope_at(gate(few, many)->json, "frame/shadows"), "verdict"), "regression");
}

static void more_side_work_is_said_and_fails_once_it_costs_the_frame_the_threshold(void **state) {
    (void)state;
    const struct result *result = gate((struct game){.upload_chance = 0.03}, (struct game){.upload_chance = 0.9});
    assert_int_equal(result->code, 0);
    assert_holds(result->err, "side work streaming takes");
    result = gate((struct game){.upload_chance = 0.3}, (struct game){.upload_chance = 0.3, .upload_count = 30});
    assert_int_equal(result->code, 1);
    assert_string_equal(text_at(result->json, "scopes.0.path"), "streaming/upload");
    assert_string_equal(gate((struct game){.upload_chance = 0.3}, (struct game){.upload_chance = 0.3})->err, "");
}

static void a_converted_capture_is_still_cut_short(void **state) {
    (void)state;
    gate((struct game){.draws = 200}, (struct game){.draws = 200});
    shell("head -c $(($(wc -c <new.gpulap) * 2 / 3)) new.gpulap >cut.gpulap; gpulap convert cut.gpulap -o new.gpulap");
    assert_true(json_is_true(value_at(shell_json("gpulap report new.gpulap --json"), "capture.cut_short")));
    assert_int_equal(shell(GATE)->code, 2);
    assert_holds(shell("gpulap convert cut.gpulap -o - --format gpulap 2>log | gpulap report -")->err, "cut short");
    assert_string_equal(shell("gpulap convert old.gpulap -o - --format gpulap | gpulap report -")->err, "");
}

static void a_budget_gives_one_figure_too(void **state) {
    (void)state;
    assert_int_equal(gate((struct game){0}, (struct game){.timed_every = 7, .noise = 0.02})->code, 0);
    expect_one_figure("frame/lighting", "graphics;frame;lighting ", 2.5e6);
}

static void side_work_is_no_frame_in_the_report(void **state) {
    (void)state;
    capture_game("a.gpulap", (struct game){.frames = 4, .upload_chance = 1});
    json_t *report = shell_json("gpulap report a.gpulap --json");
    assert_near(number_at(report, "frames.count"), 4, 0);
    assert_near(number_at(report, "frames.side_work_count"), 4, 0);
    assert_near(number_at(report, "frames.gpu.min_ns"), 8.5e6, 0.03);
    assert_int_equal(json_array_size(value_at(report, "worst_frames")), 4);
    assert_holds(shell("gpulap report a.gpulap")->out, "streaming (side work)");
}

static void each_diagnostic_is_said_once_with_its_highest_count(void **state) {
    (void)state;
    capture_game("old.gpulap", (struct game){0});
    const gpulap_sink sink = open_capture("new.gpulap");
    play_game(&(struct game){.frames = 600}, &sink);
    const gpulap_site site = {"", "misuse", "", 0, 0};
    for (int i = 1; i <= 1000; i++) {
        char other[32];
        (void)snprintf(other, sizeof other, "message %d", i);
        const gpulap_event events[] = {
            {i, "retired early", &site, .as.value = i % 700, .kind = GPULAP_EVENT_DIAGNOSTIC},
            {i, other, &site, .as.value = 1, .kind = GPULAP_EVENT_DIAGNOSTIC}};
        sink.events(sink.user, events, 2);
    }
    assert_int_equal(sink.close(sink.user), GPULAP_OK);
    assert_near(number_at(shell_json("gpulap report new.gpulap --json"), "notes.0.count"), 699, 0);
    assert_string_equal(shell("(gpulap report new.gpulap; gpulap report new.gpulap --html -; " GATE " 2>&1) | "
                              "grep -o 'retired early[^)]*)\\|further messages' | sort | uniq -c | tr -s ' '")
                            ->out,
                        " 3 further messages\n 3 retired early (699 times)\n");
}

static void frames_given_twice_is_a_range_for_each_side_and_other_options_are_refused(void **state) {
    (void)state;
    gate((struct game){0}, (struct game){.slowdown = {POST, .factor = 2, .last = 300}});
    json_t *diff = shell_json(GATE " --json --frames :200 --frames 301:");
    assert_near(number_at(diff, "old.frames"), 200, 0);
    assert_near(number_at(diff, "new.frames"), 300, 0);
    expect_refusal(GATE " --frames 1: --frames 2: --frames 3:", 2, "at most two ranges");
    expect_refusal(GATE " --fail-above 50%", 2, "--fail-above is given twice");
    expect_refusal("gpulap report old.gpulap --frames 1: --frames 2:", 2, "--frames is given twice");
}

static void a_dash_is_stdin_or_stdout(void **state) {
    (void)state;
    gate((struct game){0}, (struct game){.slowdown = {POST, .factor = 2}});
    assert_int_equal(shell("cat new.gpulap | gpulap diff old.gpulap - --fail-above 5%")->code, 1);
    assert_int_equal(shell("cat new.gpulap | gpulap diff /dev/stdin old.gpulap --fail-above 5%")->code, 0);
    assert_near(number_at(shell_json("cat old.gpulap | gpulap report - --json"), "frames.count"), 600, 0);
    assert_string_equal(
        shell("gpulap report old.gpulap --html a.html && gpulap report old.gpulap --html - | cmp - a.html && ls")->out,
        "a.html\nnew.gpulap\nold.gpulap\n");
    expect_refusal("gpulap diff - -", 2, "only one capture");
    expect_refusal("gpulap report old.gpulap --html - --json", 2, "both go to stdout");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COMMAND_TEST(a_slow_part_of_any_length_fails_with_its_frames),
        COMMAND_TEST(every_nth_frame_fails_in_runs_of_unequal_length),
        COMMAND_TEST(a_warm_up_or_a_hitch_passes_and_is_pointed_out),
        COMMAND_TEST(one_slow_scope_of_many_under_a_budget_never_passes),
        COMMAND_TEST(a_rise_that_noise_could_explain_is_left_unjudged),
        COMMAND_TEST(lost_frames_are_said_and_do_not_pass_if_they_could_hide_a_regression),
        COMMAND_TEST(frames_lost_at_the_end_count_too),
        COMMAND_TEST(a_slow_start_of_all_passes_fails_once_it_lasts_a_tenth_of_the_run),
        COMMAND_TEST(a_few_bursts_fail_and_one_does_not),
        COMMAND_TEST(spikes_in_the_same_frames_of_both_runs_fail_when_they_grow),
        COMMAND_TEST(a_pass_without_a_time_in_part_of_a_run_is_left_unjudged),
        COMMAND_TEST(untimed_frames_in_flight_at_the_start_pass),
        COMMAND_TEST(side_work_changes_no_figure),
        COMMAND_TEST(frames_of_another_kind_count_as_in_the_report),
        COMMAND_TEST(upload_frames_change_no_figure_or_verdict_of_a_pass),
        COMMAND_TEST(more_side_work_is_said_and_fails_once_it_costs_the_frame_the_threshold),
        COMMAND_TEST(a_converted_capture_is_still_cut_short),
        COMMAND_TEST(a_budget_gives_one_figure_too),
        COMMAND_TEST(side_work_is_no_frame_in_the_report),
        COMMAND_TEST(each_diagnostic_is_said_once_with_its_highest_count),
        COMMAND_TEST(frames_given_twice_is_a_range_for_each_side_and_other_options_are_refused),
        COMMAND_TEST(a_dash_is_stdin_or_stdout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
