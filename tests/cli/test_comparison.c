/* The comparison of diff, on seeded runs whose truth is known: how often it raises a false alarm, and how often it
 * misses.
 *
 * test_cli_comparison [SEED [PAIRS]] tries other runs. */
#include "analysis/comparison/comparison.h"
#include "analysis/comparison/noise.h"
#include "game.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define THRESHOLD 0.05
#define LIFT (3 * THRESHOLD)

static uint64_t first_seed = 1;
static int pairs = 300;
static struct host host;

/* What one comparison said, and its row for the scope that the new game slows. */
struct finding {
    enum gate_result result;
    struct row row;
    bool is_named_first;
};

static void add_frame(void *run, const gpulap_frame *frame) {
    add_run_frame(run, frame);
}

static struct run_times *record(const struct game *game) {
    struct run_times *run = begin_run(&host, ALL_FRAMES);
    play_game(game, &(gpulap_sink){.user = run, .frame = add_frame});
    finish_run(run);
    return run;
}

static struct finding compare_games(const struct game *before, const struct game *after) {
    struct run_times *old = record(before), *new = record(after);
    struct run_comparison comparison = {.old = old, .new = new, .threshold = THRESHOLD};
    compare_runs(&comparison);
    struct finding finding = {.result = comparison.result};
    for (size_t i = 0; i < comparison.rows.count; i++) {
        const struct row *row = &comparison.rows.items[i];
        if (strcmp(row->summary->paths[row->path].name, game_scope_names[after->slowdown.scope]) == 0) {
            finding.row = *row;
            finding.is_named_first = i == 0 && row->verdict == VERDICT_REGRESSION;
        }
    }
    free_comparison(&comparison);
    free_run(new);
    free_run(old);
    return finding;
}

/* ---- Games of all kinds ---- */

static double random_between(uint64_t *seed, double low, double high) {
    return low + (high - low) * random_share(seed);
}

/* Two runs of one build. Half of the pairs differ in length, with a scene that follows the frame number, follows the
 * clock, or comes after a load. */
static void invent_games(uint64_t *seed, struct game games[2]) {
    struct game game = {.frames = (uint32_t)random_between(seed, 600, 900), .clock_noise = 0.003};
    game.noise = random_between(seed, 0, 0.2);
    game.drift = random_between(seed, 0, 0.02);
    game.hitch_chance = random_between(seed, 0, 0.005);
    for (size_t i = 0, scenes = (size_t)random_between(seed, 0, GAME_MAX_SCENES + 1); i < scenes; i++) {
        game.scenes[i].from_frame = game.frames * random_between(seed, (double)i + 0.1, (double)i + 1) / (double)scenes;
        for (size_t pass = 0; pass < GAME_PASSES; pass++)
            game.scenes[i].factors[pass] = exp(random_between(seed, -0.7, 0.7));
    }
    const int script = (int)random_between(seed, 0, 6);
    for (int side = 0; side < 2; side++) {
        games[side] = game;
        games[side].seed = (uint64_t)(random_share(seed) * 0x1p53);
        games[side].warm_up_frames = (uint32_t)random_between(seed, 0, 30);
        games[side].warm_up_factor = random_between(seed, 1, 3);
        games[side].only_lighting_warms_up = random_share(seed) < 0.3;
    }
    const double stretch = script < 3 ? random_between(seed, 0.9, 1.1) : 1;
    games[1].frames = (uint32_t)(game.frames * stretch);
    for (size_t i = 0; i < GAME_MAX_SCENES && game.scenes[i].from_frame > 0; i++) {
        double *from_frame = &games[1].scenes[i].from_frame;
        *from_frame = script == 1   ? *from_frame * stretch
                      : script == 2 ? fmax(*from_frame + games[1].frames - game.frames, 1)
                                    : *from_frame;
    }
}

/* The whole run, a tenth of it, a larger part, or every Nth frame, by just enough to lift the mean by LIFT. */
static void invent_slowdown(uint64_t *seed, int shape, struct game *game) {
    struct slowdown *slow = &game->slowdown;
    *slow = (struct slowdown){.scope = (uint32_t)random_between(seed, 0, GAME_PASSES), .factor = 2};
    if (shape == 1 || shape == 2) {
        const uint32_t length = (uint32_t)ceil(game->frames * (shape == 1 ? 0.1 : random_between(seed, 0.1, 0.9)));
        const double place = fmin(fmax(random_between(seed, -0.1, 1.1), 0), 1); /* some at the very ends */
        slow->first = 1 + (uint32_t)(place * (game->frames - length));
        slow->last = slow->first + length - 1;
    } else if (shape == 3) {
        slow->every = (uint32_t)exp(random_between(seed, log(2), log(121)));
        slow->first = 1 + (uint32_t)random_between(seed, 0, slow->every);
    }
    slow->factor = 1 + LIFT / play_game(game, NULL);
}

static bool names_the_frames(struct slow_frames found, const struct game *game) {
    const struct slowdown *slow = &game->slowdown;
    const double last = slow->last ? slow->last : game->frames, slack = game->frames * 0.12;
    if (slow->every)
        return found.every == slow->every && found.first % slow->every == slow->first % slow->every;
    return found.every == 1 && fabs((double)found.first - slow->first) < slack &&
           fabs((double)found.last - last) < slack;
}

static void at_most_one_equal_pair_in_a_hundred_fails_or_is_unjudged(void **state) {
    (void)state;
    int counts[3] = {0};
    for (int pair = 0; pair < pairs; pair++) {
        struct game games[2];
        invent_games(&(uint64_t){first_seed + (uint64_t)pair}, games);
        counts[compare_games(&games[0], &games[1]).result]++;
    }
    print_message("of %d equal pairs, %d failed and %d were unjudged\n", pairs, counts[GATE_REGRESSION],
                  counts[GATE_UNJUDGED]);
    assert_in_range(pairs - counts[GATE_PASS], 0, pairs / 100);
}

static void every_lift_of_three_times_the_threshold_fails_whatever_its_shape(void **state) {
    (void)state;
    int counts[3] = {0}, named = 0, located = 0;
    for (int pair = 0; pair < pairs; pair++) {
        struct game games[2];
        uint64_t seed = first_seed + (uint64_t)pair;
        invent_games(&seed, games);
        invent_slowdown(&seed, pair % 4, &games[1]);
        const struct finding finding = compare_games(&games[0], &games[1]);
        counts[finding.result]++;
        named += finding.is_named_first;
        located += names_the_frames(finding.row.frames, &games[1]);
    }
    print_message(
        "of %d regressions, %d passed and %d were unjudged; %d were named first, and %d had their frames named\n",
        pairs, counts[GATE_PASS], counts[GATE_UNJUDGED], named, located);
    assert_int_equal(counts[GATE_REGRESSION], pairs);
    assert_in_range(named, pairs * 99 / 100, pairs);
    assert_in_range(located, pairs * 9 / 10, pairs);
}

/* ---- One trouble at a time ---- */

struct rates {
    int alarms, passes, misses_truth;
    double mean_change;
};

static struct rates compare_pairs(struct game game, struct slowdown slowdown) {
    struct rates rates = {0};
    for (int pair = 0; pair < pairs; pair++) {
        struct game slower = game;
        game.seed = first_seed + 2 * (uint64_t)pair;
        slower.seed = game.seed + 1;
        slower.slowdown = slowdown;
        const struct finding finding = compare_games(&game, &slower);
        const struct change change = finding.row.change;
        rates.alarms += finding.row.verdict == VERDICT_REGRESSION;
        rates.passes += finding.result == GATE_PASS;
        rates.misses_truth += !(change.low <= slowdown.factor - 1 && slowdown.factor - 1 <= change.high);
        rates.mean_change += change.fraction / pairs;
    }
    return rates;
}

static void expect_rates(struct game game, int most_false_percent, int least_caught_percent) {
    const struct rates same = compare_pairs(game, (struct slowdown){.scope = LIGHTING, .factor = 1});
    const struct rates slower = compare_pairs(game, (struct slowdown){.scope = LIGHTING, .factor = 1.1});
    print_message("of %d pairs: %d false alarms; +10%% caught in %d, as %+.1f%% on average; %d outside the interval\n",
                  pairs, same.alarms, slower.alarms, slower.mean_change * 100, slower.misses_truth);
    assert_in_range(same.alarms, 0, pairs * most_false_percent / 100);
    assert_in_range(slower.alarms, pairs * least_caught_percent / 100, pairs);
    assert_in_range(slower.misses_truth, 0, pairs * COMPARISON_RISK);
    assert_true(fabs(slower.mean_change - 0.10) < 0.015);
}

static void correlated_frames_raise_no_alarm_and_hide_no_regression(void **state) {
    (void)state;
    expect_rates((struct game){.frames = 600, .noise = 0.03, .correlation = 0.9}, 0, 99);
}

static void slow_wander_far_over_the_threshold_seldom_raises_an_alarm(void **state) {
    (void)state;
    expect_rates((struct game){.frames = 600, .noise = 0.12, .correlation = 0.98}, 1, 0);
}

static void clocks_that_differ_between_runs_raise_no_alarm(void **state) {
    (void)state;
    const struct game game = {.frames = 300, .noise = 0.01, .correlation = 0.8, .clock_noise = 0.01};
    assert_int_equal(compare_pairs(game, (struct slowdown){.scope = LIGHTING}).alarms, 0);
    const struct rates slower = compare_pairs(game, (struct slowdown){.scope = LIGHTING, .factor = 1.1});
    assert_int_equal(slower.alarms, pairs);
    assert_true(fabs(slower.mean_change - 0.10) < 0.015);
}

static void warm_up_and_hitches_hide_no_regression(void **state) {
    (void)state;
    expect_rates(
        (struct game){.frames = 400, .noise = 0.02, .hitch_chance = 0.002, .warm_up_frames = 30, .warm_up_factor = 5},
        0, 97);
}

static void a_scene_that_varies_alike_in_both_runs_hides_no_regression(void **state) {
    (void)state;
    expect_rates((struct game){.frames = 400, .noise = 0.02, .scenes = {{70, {1, 1.7, 1}}, {210, {2, 0.3, 1}}}}, 0,
                 100);
}

static void sitting_out_does_not_bias_the_change(void **state) {
    (void)state;
    expect_rates((struct game){.frames = 1000, .noise = 0.02, .timed_every = 33}, 0, 97);
}

static void a_scope_that_runs_at_random_seldom_raises_an_alarm(void **state) {
    (void)state;
    const struct game game = {.frames = 400, .noise = 0.02, .probes_chance = 0.1};
    assert_in_range(compare_pairs(game, (struct slowdown){.scope = PROBES}).alarms, 0, pairs / 100);
}

/* Does the interval for two runs of one build, each 640 frames with 5% noise, leave out zero? */
static bool interval_misses(uint64_t *seed, double correlation, const struct confidence *confidence) {
    struct segment_pair fine[FINE_SEGMENTS] = {0}, coarse[COARSE_SEGMENTS];
    const size_t span = FINE_SEGMENTS / COARSE_SEGMENTS, frames_a_segment = 5;
    double wander[] = {random_normal(seed), random_normal(seed)};
    for (size_t frame = 0; frame < FINE_SEGMENTS * frames_a_segment; frame++) {
        for (size_t side = 0; side < 2; side++)
            wander[side] = correlation * wander[side] + sqrt(1 - correlation * correlation) * random_normal(seed);
        struct segment_pair *segment = &fine[frame / frames_a_segment];
        segment->old_ns += 1e6 * (1 + 0.05 * wander[0]) / (double)frames_a_segment;
        segment->new_ns += 1e6 * (1 + 0.05 * wander[1]) / (double)frames_a_segment;
        segment->frames++;
    }
    for (size_t i = 0; i < COARSE_SEGMENTS; i++)
        coarse[i] = mean_of_segments(&fine[i * span], span);
    const struct segment_pair level = mean_of_segments(fine, FINE_SEGMENTS);
    return !(fabs(log(level.new_ns / level.old_ns)) <=
             find_level_margin(fine, FINE_SEGMENTS, coarse, COARSE_SEGMENTS, confidence));
}

static void the_interval_holds_the_truth_about_as_often_as_it_says(void **state) {
    (void)state;
    const struct confidence confidence = make_confidence(0.05);
    const double correlations[] = {0, 0.9, 0.98};
    const int trials = 5000; /* enough to know a rate to a percentage point */
    for (size_t i = 0; i < 3; i++) {
        uint64_t seed = first_seed;
        int misses = 0;
        for (int trial = 0; trial < trials; trial++)
            misses += interval_misses(&seed, correlations[i], &confidence);
        print_message("correlation %.2f: the 95%% interval missed in %d of %d\n", correlations[i], misses, trials);
        assert_in_range(misses, trials / 100, trials * 9 / 100);
    }
}

static void two_hundred_noisy_scopes_seldom_raise_an_alarm(void **state) {
    (void)state;
    int passes = 0;
    for (int pair = 0; pair < pairs / 10; pair++) {
        struct game games[2];
        invent_games(&(uint64_t){first_seed + (uint64_t)pair}, games);
        games[0].draws = games[1].draws = GAME_MAX_DRAWS;
        passes += compare_games(&games[0], &games[1]).result == GATE_PASS;
    }
    print_message("of %d equal pairs, %d passed\n", pairs / 10, passes);
    assert_in_range(passes, pairs / 10 * 95 / 100, pairs / 10);
}

static void several_slow_parts_fail_together(void **state) {
    (void)state;
    for (int pair = 0; pair < pairs; pair++) {
        uint64_t seed = first_seed + (uint64_t)pair;
        const struct game old = {.frames = 600, .seed = seed, .noise = random_between(&seed, 0, 0.2)};
        struct game new = old;
        new.seed = ~seed;
        const double first = random_between(&seed, 60, 200), second = random_between(&seed, 350, 500);
        const double starts[] = {first, first + 45, second, second + 45};
        for (size_t i = 0; i < GAME_MAX_SCENES; i++) {
            new.scenes[i].from_frame = starts[i];
            memcpy(new.scenes[i].factors, (double[]){i % 2 ? 1 : 2, 1, 1}, sizeof new.scenes[i].factors);
        }
        assert_true(compare_games(&old, &new).is_named_first);
    }
}

static void stutter_at_random_frames_fails(void **state) {
    (void)state;
    const struct game game = {.frames = 600, .noise = 0.05, .hitch_chance = 0.002};
    const struct rates rates = compare_pairs(game, (struct slowdown){.scope = POST, .factor = 4, .chance = 0.05});
    assert_int_equal(rates.passes, 0);
    assert_in_range(rates.alarms, pairs * 97 / 100, pairs);
}

static void frequent_hitches_in_both_runs_raise_no_alarm_and_hide_no_regression(void **state) {
    (void)state;
    const struct game game = {.frames = 600, .noise = 0.01, .hitch_chance = 0.02, .hitch_factor = 10};
    const struct rates same = compare_pairs(game, (struct slowdown){.scope = LIGHTING});
    const struct rates slower = compare_pairs(game, (struct slowdown){.scope = LIGHTING, .factor = 1.2});
    print_message("of %d pairs: %d equal ones passed; +20%% caught in %d\n", pairs, same.passes, slower.alarms);
    assert_in_range(same.passes, pairs - pairs / 100, pairs);
    assert_int_equal(slower.alarms, pairs);
}

/* The short run could be the first scene of the long one, or the second. */
static void noise_never_picks_how_runs_are_lined_up(void **state) {
    (void)state;
    for (int pair = 0; pair < pairs / 3; pair++) {
        const double second = pair % 2 ? 1.5 : 0.7;
        const uint64_t seed = first_seed + 2 * (uint64_t)pair;
        struct game whole = {.frames = 600, .seed = seed, .noise = 0.01, .scenes = {{300, {second, second, second}}}};
        struct game start = whole;
        start.frames = 290;
        start.seed++;
        assert_int_not_equal(compare_games(&whole, &start).result, GATE_REGRESSION);
        assert_int_not_equal(compare_games(&start, &whole).result, GATE_REGRESSION);
        struct game slower = start;
        slower.slowdown = (struct slowdown){LIGHTING, .factor = 1.2};
        assert_int_not_equal(compare_games(&whole, &slower).result, GATE_PASS);
        slower = whole;
        slower.slowdown = (struct slowdown){LIGHTING, .factor = 1.2};
        assert_int_not_equal(compare_games(&start, &slower).result, GATE_PASS);

        /* A change of scene in both runs settles it. */
        whole.scenes[1] = whole.scenes[0];
        whole.scenes[0].from_frame = 100;
        whole.scenes[0].factors[POST] = 2;
        memcpy(start.scenes, whole.scenes, sizeof whole.scenes);
        assert_int_equal(compare_games(&whole, &start).result, GATE_PASS);
        start.slowdown = slower.slowdown;
        assert_true(compare_games(&whole, &start).is_named_first);
    }
}

static void a_short_warm_up_passes_at_any_length_of_the_runs(void **state) {
    (void)state;
    const struct game old = {.frames = 600, .noise = 0.01};
    struct game new = {.frames = 400, .seed = 1, .noise = 0.01, .warm_up_frames = 30, .warm_up_factor = 3};
    for (; new.frames < 1000; new.frames += 13, new.only_lighting_warms_up ^= true) {
        assert_int_equal(compare_games(&old, &new).result, GATE_PASS);
        assert_int_equal(compare_games(&new, &old).result, GATE_PASS);
    }
}

static void running_more_often_is_a_change(void **state) {
    (void)state;
    const struct finding finding =
        compare_games(&(struct game){.frames = 2000, .probes_chance = 0.5},
                      &(struct game){.frames = 900, .probes_every = 1, .slowdown.scope = PROBES});
    assert_true(finding.row.change.low > 0.6 && finding.row.change.low < 1 && finding.row.change.high > 1);
    assert_true(finding.row.old.mean_ns == 3e6 && finding.row.new.mean_ns == 3e6);
    assert_true(compare_games(&(struct game){.frames = 600, .probes_every = 60},
                              &(struct game){.frames = 600, .probes_every = 30, .slowdown.scope = PROBES})
                    .is_named_first);
}

static void where_a_run_is_cut_changes_nothing_that_recurs(void **state) {
    (void)state;
    const struct game old = {.frames = 599, .probes_every = 60, .slowdown = {LIGHTING, .factor = 60, .every = 100}};
    for (struct game new = old; new.frames < 700; new.frames += 7)
        assert_int_equal(compare_games(&old, &new).result, GATE_PASS);
}

static void a_long_slow_start_fails_in_the_new_run_and_hides_nothing_in_the_old(void **state) {
    (void)state;
    const struct game steady = {.frames = 2000, .noise = 0.002};
    struct game cold = {.frames = 2000, .seed = 1, .noise = 0.002, .warm_up_frames = 400, .warm_up_factor = 1.6};
    assert_int_equal(compare_games(&steady, &cold).result, GATE_REGRESSION);
    assert_int_equal(compare_games(&cold, &steady).result, GATE_PASS);
    const struct game slower = {.frames = 2000, .seed = 2, .noise = 0.002, .slowdown = {POST, .factor = 1.1}};
    assert_true(compare_games(&cold, &slower).is_named_first);
    cold.warm_up_frames = 800;
    assert_int_equal(compare_games(&steady, &cold).result, GATE_REGRESSION);
}

static void frames_that_only_the_new_run_has_are_not_passed_unseen(void **state) {
    (void)state;
    const struct game old = {.frames = 600, .noise = 0.01, .scenes = {{200, {2, 2, 2}}, {400, {1, 1, 1}}}};
    struct game new = old;
    new.frames = 900;
    assert_int_equal(compare_games(&old, &new).result, GATE_PASS);
    new.slowdown = (struct slowdown){LIGHTING, .factor = 3, .first = 811};
    assert_true(compare_games(&old, &new).is_named_first);
    new = (struct game){.frames = 900, .noise = 0.01, .scenes = {old.scenes[0], old.scenes[1], {601, {3, 4, 3}}}};
    assert_int_equal(compare_games(&old, &new).result, GATE_UNJUDGED);
}

static void a_long_run_keeps_its_bound_and_its_slow_frames(void **state) {
    (void)state;
    const struct game old = {.frames = 100000, .noise = 0.05, .hitch_chance = 0.0005};
    struct game new = old;
    new.seed = 1;
    assert_int_equal(compare_games(&old, &new).result, GATE_PASS);
    new.slowdown = (struct slowdown){LIGHTING, .factor = 10, .first = 7, .every = 60};
    const struct finding finding = compare_games(&old, &new);
    assert_true(finding.is_named_first && names_the_frames(finding.row.frames, &new));
    struct run_times *run = record(&old);
    assert_in_range(run->bucket_count, 1, (run->paths.count + 1) * MAX_BUCKETS);
    free_run(run);
}

static void a_few_samples_give_a_change_without_an_interval(void **state) {
    (void)state;
    const struct finding finding =
        compare_games(&(struct game){.frames = MIN_SEGMENTS - 1},
                      &(struct game){.frames = MIN_SEGMENTS - 1, .slowdown = {POST, .factor = 2}});
    assert_true(fabs(finding.row.change.fraction - 1) < 1e-9);
    assert_true(isnan(finding.row.change.low) && isnan(finding.row.change.high));
    assert_int_equal(finding.result, GATE_UNJUDGED);
}

int main(int count, char **arguments) {
    gpulap_host_init(&host, NULL);
    first_seed = count > 1 ? strtoull(arguments[1], NULL, 10) : first_seed;
    pairs = count > 2 ? (int)strtol(arguments[2], NULL, 10) : pairs;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(at_most_one_equal_pair_in_a_hundred_fails_or_is_unjudged),
        cmocka_unit_test(every_lift_of_three_times_the_threshold_fails_whatever_its_shape),
        cmocka_unit_test(correlated_frames_raise_no_alarm_and_hide_no_regression),
        cmocka_unit_test(slow_wander_far_over_the_threshold_seldom_raises_an_alarm),
        cmocka_unit_test(clocks_that_differ_between_runs_raise_no_alarm),
        cmocka_unit_test(warm_up_and_hitches_hide_no_regression),
        cmocka_unit_test(a_scene_that_varies_alike_in_both_runs_hides_no_regression),
        cmocka_unit_test(sitting_out_does_not_bias_the_change),
        cmocka_unit_test(a_scope_that_runs_at_random_seldom_raises_an_alarm),
        cmocka_unit_test(the_interval_holds_the_truth_about_as_often_as_it_says),
        cmocka_unit_test(two_hundred_noisy_scopes_seldom_raise_an_alarm),
        cmocka_unit_test(several_slow_parts_fail_together),
        cmocka_unit_test(stutter_at_random_frames_fails),
        cmocka_unit_test(frequent_hitches_in_both_runs_raise_no_alarm_and_hide_no_regression),
        cmocka_unit_test(noise_never_picks_how_runs_are_lined_up),
        cmocka_unit_test(a_short_warm_up_passes_at_any_length_of_the_runs),
        cmocka_unit_test(running_more_often_is_a_change),
        cmocka_unit_test(where_a_run_is_cut_changes_nothing_that_recurs),
        cmocka_unit_test(a_long_slow_start_fails_in_the_new_run_and_hides_nothing_in_the_old),
        cmocka_unit_test(frames_that_only_the_new_run_has_are_not_passed_unseen),
        cmocka_unit_test(a_long_run_keeps_its_bound_and_its_slow_frames),
        cmocka_unit_test(a_few_samples_give_a_change_without_an_interval),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
