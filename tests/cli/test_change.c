/* The statistics of diff, on seeded series whose truth is known: how often they cry wolf, and how often they miss. */
#include "cli/change.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

#include <cmocka.h>

#define PAIRS 300
#define THRESHOLD 0.05
#define RISK 0.005 /* what diff gives each of ten scopes */
#define RUN_NOISE 0.02

/* A scope of 1 ms. Noise is a fraction of its time. */
struct workload {
    uint32_t frames;
    double noise, correlation; /* between neighbouring frames */
    double clock_noise;        /* one draw for the whole run */
    double scene_swing;        /* the same in every run */
    double hitch_chance;       /* of a frame that takes 30 times as long */
    uint32_t warm_up_frames;   /* these take 5 times as long */
    double skip_chance;        /* of a frame that does not run it */
    double sit_out_chance;
};

struct run {
    struct stretch stretches[STRETCH_COUNT];
    uint32_t frames[STRETCH_COUNT];
};

struct outcome {
    int alarms, misses_truth;
    double mean_change;
};

static double uniform(uint64_t *seed) {
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return ((double)(*seed >> 11) + 0.5) / 9007199254740992.0;
}

static double normal(uint64_t *seed) {
    const double radius = sqrt(-2 * log(uniform(seed)));
    return radius * cos(6.283185307179586 * uniform(seed));
}

static struct observations simulate(struct run *run, const struct workload *load, double factor, uint64_t *seed) {
    *run = (struct run){0};
    const double level_ns = 1e6 * factor * (1 + load->clock_noise * normal(seed));
    double wander = normal(seed);
    for (uint32_t frame = 0; frame < load->frames; frame++) {
        const size_t index = stretch_of(frame, load->frames);
        run->frames[index]++;
        wander = load->correlation * wander + sqrt(1 - load->correlation * load->correlation) * normal(seed);
        if (uniform(seed) < load->skip_chance)
            continue;
        run->stretches[index].ran++;
        if (uniform(seed) < load->sit_out_chance)
            continue;
        const double scene = 1 + load->scene_swing * sin(9.0 * frame / load->frames);
        const double mishap = uniform(seed) < load->hitch_chance ? 30 : frame < load->warm_up_frames ? 5 : 1;
        run->stretches[index].sum_ns += level_ns * scene * mishap * (1 + load->noise * wander);
        run->stretches[index].samples++;
    }
    return (struct observations){run->stretches, run->frames};
}

static struct outcome compare_pairs(struct workload load, double truth, double risk, double run_noise) {
    struct outcome outcome = {0};
    uint64_t seed = 1;
    for (int pair = 0; pair < PAIRS; pair++) {
        struct run before, after;
        const struct observations old = simulate(&before, &load, 1, &seed);
        const struct change change = estimate_change(old, simulate(&after, &load, 1 + truth, &seed), risk, run_noise);
        outcome.alarms += change.fraction > THRESHOLD && change.low > 0;
        outcome.misses_truth += !(change.low <= truth && truth <= change.high);
        outcome.mean_change += change.fraction / PAIRS;
    }
    return outcome;
}

static void expect_rates(struct workload load, int most_false_alarms, int least_caught) {
    const struct outcome same = compare_pairs(load, 0, RISK, RUN_NOISE);
    const struct outcome slower = compare_pairs(load, 0.10, RISK, RUN_NOISE);
    print_message("of %d pairs: %d false alarms; +10%% caught in %d, as %+.1f%% on average\n", PAIRS, same.alarms,
                  slower.alarms, slower.mean_change * 100);
    assert_in_range(same.alarms, 0, most_false_alarms);
    assert_in_range(slower.alarms, least_caught, PAIRS);
    assert_true(fabs(slower.mean_change - 0.10) < 0.015);
}

static void correlated_frames_raise_no_alarm_and_hide_no_regression(void **state) {
    (void)state;
    expect_rates((struct workload){.frames = 600, .noise = 0.03, .correlation = 0.9}, 0, PAIRS * 99 / 100);
}

static void slow_wander_far_over_the_threshold_seldom_raises_an_alarm(void **state) {
    (void)state;
    expect_rates((struct workload){.frames = 600, .noise = 0.12, .correlation = 0.98}, PAIRS / 100, 0);
}

static void clocks_that_differ_between_runs_raise_no_alarm(void **state) {
    (void)state;
    expect_rates((struct workload){.frames = 300, .noise = 0.01, .correlation = 0.8, .clock_noise = 0.01}, 0, PAIRS);
}

static void warm_up_and_hitches_hide_no_regression(void **state) {
    (void)state;
    expect_rates((struct workload){.frames = 400, .noise = 0.02, .hitch_chance = 0.002, .warm_up_frames = 30}, 0,
                 PAIRS * 97 / 100);
}

static void a_scene_that_varies_alike_in_both_runs_hides_no_regression(void **state) {
    (void)state;
    expect_rates((struct workload){.frames = 400, .noise = 0.02, .scene_swing = 0.7}, 0, PAIRS);
}

static void sitting_out_does_not_bias_the_change(void **state) {
    (void)state;
    expect_rates((struct workload){.frames = 1000, .noise = 0.02, .sit_out_chance = 0.97}, 0, PAIRS * 97 / 100);
}

static void a_scope_that_runs_at_random_seldom_raises_an_alarm(void **state) {
    (void)state;
    const struct workload load = {.frames = 400, .noise = 0.02, .skip_chance = 0.9};
    assert_in_range(compare_pairs(load, 0, RISK, RUN_NOISE).alarms, 0, PAIRS / 100);
}

static void the_interval_holds_the_truth_about_as_often_as_it_says(void **state) {
    (void)state;
    const double correlations[] = {0, 0.9, 0.98};
    for (size_t i = 0; i < 3; i++) {
        const struct workload load = {.frames = 600, .noise = 0.05, .correlation = correlations[i]};
        const int misses = compare_pairs(load, 0.10, 0.05, 0).misses_truth;
        print_message("correlation %.2f: the 95%% interval missed in %d of %d\n", correlations[i], misses, PAIRS);
        assert_in_range(misses, PAIRS / 100, PAIRS * 9 / 100);
    }
}

static void running_more_often_is_a_change(void **state) {
    (void)state;
    struct run before, after;
    uint64_t seed = 1;
    const struct observations old = simulate(&before, &(struct workload){.frames = 2000, .skip_chance = 0.5}, 1, &seed);
    const struct change change =
        estimate_change(old, simulate(&after, &(struct workload){.frames = 900}, 1, &seed), RISK, RUN_NOISE);
    assert_true(change.low > 0.6 && change.low < 1 && change.high > 1);
    assert_true(fabs(change.new_ns - 1e6) < 1);
}

static void a_few_samples_give_a_change_without_an_interval(void **state) {
    (void)state;
    struct run before, after;
    uint64_t seed = 1;
    const struct workload load = {.frames = MIN_TIMED_STRETCHES - 1};
    const struct observations old = simulate(&before, &load, 1, &seed);
    const struct change change = estimate_change(old, simulate(&after, &load, 2, &seed), RISK, RUN_NOISE);
    assert_true(fabs(change.fraction - 1) < 1e-9);
    assert_true(isnan(change.low) && isnan(change.high));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(correlated_frames_raise_no_alarm_and_hide_no_regression),
        cmocka_unit_test(slow_wander_far_over_the_threshold_seldom_raises_an_alarm),
        cmocka_unit_test(clocks_that_differ_between_runs_raise_no_alarm),
        cmocka_unit_test(warm_up_and_hitches_hide_no_regression),
        cmocka_unit_test(a_scene_that_varies_alike_in_both_runs_hides_no_regression),
        cmocka_unit_test(sitting_out_does_not_bias_the_change),
        cmocka_unit_test(a_scope_that_runs_at_random_seldom_raises_an_alarm),
        cmocka_unit_test(the_interval_holds_the_truth_about_as_often_as_it_says),
        cmocka_unit_test(running_more_often_is_a_change),
        cmocka_unit_test(a_few_samples_give_a_change_without_an_interval),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
