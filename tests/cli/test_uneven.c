/* The report, diff and .folded on uneven frames, with and without a GPU budget: no figure that cannot be true. */
#include "fixture.h"
#include "stats/sampled_game.h"
#include "support/basics.h"

#include <gpulap/sinks.h>

#include <math.h>
#include <stdlib.h>

#define EVERY_TRAIT ((1u << TRAIT_COUNT) - 1)
#define ROUNDING 1.00002 /* JSON has six digits */

static void capture_game(const char *path, struct sampled_game game) {
    gpulap_sink sink;
    assert_int_equal(gpulap_open_file_sink(path, &(gpulap_file_options){.lossless = true}, &sink), GPULAP_OK);
    sink.start(sink.user, &(gpulap_timeline_info){.process_name = "game", .device_name = "Test GPU"});
    play_sampled_game(&game, &sink);
    assert_int_equal(sink.close(sink.user), GPULAP_OK);
}

/* NAN if it is unknown. */
static double figure_at(json_t *json, const char *keys) {
    return json_is_null(value_at(json, keys)) ? (double)NAN : number_at(json, keys);
}

#define assert_not_above(figure, limit) assert_false((figure) > (limit)*ROUNDING || (figure) < 0)

static void assert_scope_is_possible(json_t *report, json_t *scope) {
    const double parent = figure_at(scope, "parent"), mean_ns = figure_at(scope, "mean_ns");
    json_t *outer = isnan(parent) ? NULL : json_array_get(value_at(report, "scopes"), (size_t)parent);
    assert_not_above(figure_at(scope, "share"), outer ? fmin(figure_at(outer, "share"), 1) : 1);
    assert_not_above(figure_at(scope, "mean_low_ns"), mean_ns);
    assert_not_above(figure_at(scope, "min_ns"), mean_ns);
    assert_not_above(figure_at(scope, "self_ns"), mean_ns);
    assert_not_above(mean_ns, fmin(figure_at(scope, "mean_high_ns"), figure_at(scope, "max_ns")));
    static const char *const keys[] = {"mean_high_ns", "p50_ns", "p95_ns", "p99_ns", "max_ns"};
    for (size_t i = 0; i < COUNT_OF(keys) && number_at(scope, "side_work_runs") == 0; i++)
        assert_not_above(figure_at(scope, keys[i]), number_at(report, "frames.gpu.max_ns"));
}

static void assert_report_is_possible(json_t *report) {
    json_t *item, *cause;
    size_t i, k;
    double roots = 0;
    json_array_foreach(value_at(report, "scopes"), i, item) {
        assert_scope_is_possible(report, item);
        if (number_at(item, "depth") + number_at(item, "side_work_runs") == 0 && *text_at(item, "queue") == 'g')
            roots += fmax(figure_at(item, "share"), 0);
    }
    assert_not_above(roots, 1);
    json_array_foreach(value_at(report, "queues"), i, item) {
        assert_not_above(figure_at(item, "busy_share"), 1);
    }
    json_array_foreach(value_at(report, "worst_frames"), i, item) {
        double excess_ns = 0;
        json_array_foreach(value_at(item, "causes"), k, cause) {
            assert_not_above(number_at(cause, "duration_ns"), number_at(item, "duration_ns"));
            excess_ns = fmax(excess_ns, number_at(cause, "excess_ns"));
        }
        assert_not_above(excess_ns, number_at(item, "duration_ns"));
    }
    assert_not_above(number_at(report, "overhead.added_ns"), number_at(report, "frames.gpu.mean_ns"));
}

static void every_figure_of_a_report_is_possible(void **state) {
    (void)state;
    static const double chances[] = {0, 0.003, 0.02, 0.1, 0.6};
    static const uint32_t lengths[] = {3, 12, 100, 400};
    for (uint64_t seed = 1; seed <= 60; seed++) {
        capture_game("a.gpulap", (struct sampled_game){seed, hash_number(hash_number(seed)) & EVERY_TRAIT,
                                                       lengths[seed % COUNT_OF(lengths)],
                                                       chances[seed % COUNT_OF(chances)], seed % 3 == 0});
        assert_report_is_possible(shell_json("gpulap report a.gpulap --json"));
    }
}

static void load_under_a_budget_is_near_the_load_without(void **state) {
    (void)state;
    struct sampled_game game = {1, TRAIT_MENU | TRAIT_NOISE | TRAIT_CULLING | TRAIT_QUEUES, 1000, 0, true};
    capture_game("a.gpulap", game);
    const double share = number_at(shell_json("gpulap report a.gpulap --json"), "queues.0.busy_share");
    game.chance = 0.1;
    capture_game("a.gpulap", game);
    assert_near(number_at(shell_json("gpulap report a.gpulap --json"), "queues.0.busy_share"), share, 0.02);
}

static void report_diff_and_folded_stacks_give_one_figure(void **state) {
    (void)state;
    capture_game("a.gpulap", (struct sampled_game){1, EVERY_TRAIT, 500, 0.05, true});
    json_t *draw = scope_at(shell_json("gpulap report a.gpulap --json"), "opaque/draw");
    const double mean_ns = number_at(draw, "mean_ns"), low_ns = number_at(draw, "mean_low_ns");
    draw = scope_at(shell_json("gpulap diff a.gpulap a.gpulap --json"), "opaque/draw");
    assert_near(number_at(draw, "new_ns"), mean_ns, 0);
    assert_near(number_at(draw, "new_low_ns"), low_ns, 0);
    const char *line = shell("gpulap convert a.gpulap -o a.folded && grep ';draw ' a.folded")->out;
    assert_holds(line, "graphics;opaque;draw ");
    assert_near(strtod(strchr(line, ' '), NULL), 500 * mean_ns, 0);
}

static void equal_runs_that_are_sampled_differently_are_no_regression(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 10; seed++) {
        const unsigned traits = TRAIT_MENU | TRAIT_NOISE | TRAIT_CULLING | TRAIT_SUBMITS | TRAIT_QUEUES;
        capture_game("old.gpulap", (struct sampled_game){seed, traits, 2000, 0.1, true});
        capture_game("new.gpulap", (struct sampled_game){seed, traits, 2000, 0.09, true});
        const struct result *result = shell("gpulap diff old.gpulap new.gpulap --fail-above 5%");
        if (result->code)
            fail_msg("%s", result->out);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COMMAND_TEST(every_figure_of_a_report_is_possible),
        COMMAND_TEST(load_under_a_budget_is_near_the_load_without),
        COMMAND_TEST(report_diff_and_folded_stacks_give_one_figure),
        COMMAND_TEST(equal_runs_that_are_sampled_differently_are_no_regression),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
