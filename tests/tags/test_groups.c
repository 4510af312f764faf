/* How often a comparison of flips, or of many captures, finds a known change in seeded games, and how often a false
 * one. */
#include "analysis/groups/group_comparison.h"
#include "tags/tagged_game.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define SEEDS 100

static struct host host;

struct outcome {
    struct row lighting, shadows, frame_time;
    bool has_alarm; /* some row other than lighting and the totals is slower or faster */
    bool has_any_change;
};

static void add_game(struct groups *groups, const struct tagged_game *game, bool is_old, bool is_new) {
    struct capture_groups *capture = create_capture_groups(&host, "game", groups->grouping, is_old, is_new);
    const gpulap_sink sink = capture_groups_sink(capture);
    play_tagged_game(game, &sink);
    finish_capture_groups(capture, false);
    add_capture_groups(groups, capture);
    free_capture_groups(capture);
}

static struct outcome judge(struct groups *groups) {
    finish_groups(groups);
    const struct group *group = groups->list.items[0];
    struct run_comparison gpu = {.threshold = NAN}, frame_time = {.threshold = NAN};
    compare_group_gpu_times(&host, group, &gpu);
    compare_group_frame_times(&host, group, &frame_time);
    struct outcome outcome = {.frame_time = frame_time.frame, .has_any_change = gpu.frame.verdict != VERDICT_SAME};
    for (const struct row *row = gpu.rows.items; row != gpu.rows.items + gpu.rows.count; row++) {
        const char *name = row->summary->paths[row->path].name;
        outcome.has_any_change |= row->verdict != VERDICT_SAME;
        if (strcmp(name, "lighting") == 0)
            outcome.lighting = *row;
        else if (strcmp(name, "frame") != 0)
            outcome.has_alarm |= row->verdict != VERDICT_SAME;
        if (strcmp(name, "shadows") == 0)
            outcome.shadows = *row;
    }
    free_comparison(&gpu);
    free_comparison(&frame_time);
    free_groups(groups);
    return outcome;
}

static struct outcome compare_flips_of(struct tagged_game game, size_t runs) {
    struct tag off = {"fog", "off", false}, on = {"fog", "on", false};
    const struct frame_grouping grouping = {.sides = {{ALL_FRAMES, {&off, 1, 1}}, {ALL_FRAMES, {&on, 1, 1}}}};
    struct groups groups = {.host = &host, .grouping = &grouping};
    for (; runs; runs--, game.seed += 1000)
        add_game(&groups, &game, true, true);
    return judge(&groups);
}

/* Only the new side has the fog's cost. */
static struct outcome compare_runs_of(struct tagged_game game, size_t old_runs, size_t new_runs) {
    const struct frame_grouping grouping = {.sides = {{.range = ALL_FRAMES}, {.range = ALL_FRAMES}}};
    struct groups groups = {.host = &host, .grouping = &grouping};
    for (size_t run = 0; run < old_runs + new_runs; run++) {
        struct tagged_game own = game;
        own.seed += 1000 * run;
        own.fog_cost = run < old_runs ? 0 : game.fog_cost;
        add_game(&groups, &own, run < old_runs, run >= old_runs);
    }
    return judge(&groups);
}

static bool holds(const struct row *row, double change) {
    return row->change.low <= change && change <= row->change.high;
}

static void assert_rates(const char *name, int found, int least_found, int covered, int alarms) {
    print_message("%s: of %d, %d found, %d intervals hold the change, %d false alarms\n", name, SEEDS, found, covered,
                  alarms);
    assert_in_range(found, least_found, SEEDS);
    assert_in_range(covered, 95, SEEDS);
    assert_in_range(alarms, 0, 8); /* 5 are expected at most, and chance adds up to 3 in 19 cases of 20 */
}

static void try_flips(const char *name, struct tagged_game game, size_t runs) {
    int found = 0, covered = 0, alarms = 0;
    for (game.seed = 1; game.seed <= SEEDS; game.seed++) {
        game.fog_cost = 0.01;
        const struct outcome changed = compare_flips_of(game, runs);
        found += changed.lighting.verdict == VERDICT_SLOWER;
        covered += holds(&changed.lighting, 0.01);
        game.fog_cost = 0;
        alarms += compare_flips_of(game, runs).has_any_change;
    }
    assert_rates(name, found, 95, covered, alarms);
}

static void one_percent_is_found_through_drift_of_ten(void **state) {
    (void)state;
    try_flips("drift", (struct tagged_game){1200, .flip_frames = 8, .noise = 0.02, .slope = 0.2, .wander = 0.1}, 1);
}

static void one_percent_is_found_among_hitches_and_swapped_frames(void **state) {
    (void)state;
    try_flips("hitches",
              (struct tagged_game){1200, .flip_frames = 6, .noise = 0.02, .wander = 0.05, .hitch_chance = 0.005,
                                   .swaps_frames = true},
              1);
}

static void one_percent_is_found_with_a_flip_in_every_frame(void **state) {
    (void)state;
    try_flips("every frame", (struct tagged_game){900, .flip_frames = 1, .noise = 0.02, .wander = 0.05}, 1);
}

static void one_percent_is_found_under_a_budget(void **state) {
    (void)state;
    try_flips("budget", (struct tagged_game){1200, .flip_frames = 8, .noise = 0.01, .wander = 0.02, .timed_every = 4},
              1);
}

static void runs_at_unlike_speeds_each_compare_with_themselves(void **state) {
    (void)state;
    const struct tagged_game game = {200, .flip_frames = 5, .noise = 0.01, .run_noise = 0.5, .wander = 0.02};
    try_flips("3 runs", game, 3);
    try_flips("8 runs", game, 8);
}

static void steady_drift_leaves_no_bias_however_quiet_the_gpu(void **state) {
    (void)state;
    const struct outcome outcome = compare_flips_of((struct tagged_game){600, .flip_frames = 20, .slope = 0.5}, 1);
    assert_false(outcome.has_any_change);
    assert_true(fabs(outcome.lighting.change.fraction) < 1e-4);
}

static void change_in_a_tenth_of_a_long_run_is_not_trimmed_away(void **state) {
    (void)state;
    const struct tagged_game game = {30000,           .seed = 1,           .flip_frames = 8,   .noise = 0.02,
                                     .fog_cost = 0.6, .first_foggy = 9000, .last_foggy = 12000};
    const struct outcome outcome = compare_flips_of(game, 1);
    assert_int_equal(outcome.lighting.verdict, VERDICT_SLOWER);
    assert_true(fabs(outcome.lighting.change.fraction - 0.06) < 0.005);
    assert_false(outcome.has_alarm);
}

static void frames_that_straddle_a_flip_are_left_out(void **state) {
    (void)state;
    struct outcome outcome = compare_flips_of((struct tagged_game){600, .flip_frames = 6, .fog_cost = 0.34}, 1);
    assert_true(fabs(outcome.frame_time.change.fraction - 0.1) < 0.001); /* with those frames, a third of that */
    outcome = compare_flips_of((struct tagged_game){600, .flip_frames = 6, .flip_cost = 1}, 1);
    assert_true(fabs(outcome.shadows.change.fraction) < 1e-6);
    outcome = compare_flips_of((struct tagged_game){600, .flip_frames = 2, .fog_cost = 0.34}, 1);
    assert_int_equal(outcome.frame_time.verdict, VERDICT_UNKNOWN);
    assert_true(fabs(outcome.lighting.change.fraction - 0.34) < 1e-6);
}

/* Frames are steady and runs are not, so noise taken from frames would raise an alarm each time. */
static void noise_of_many_captures_is_how_their_runs_differ(void **state) {
    (void)state;
    const size_t sizes[][2] = {{6, 6}, {20, 3}, {20, 1}};
    for (size_t i = 0; i < GPULAP_COUNT_OF(sizes); i++) {
        struct tagged_game game = {20, .noise = 0.01, .run_noise = 0.02};
        int found = 0, covered = 0, alarms = 0;
        for (game.seed = 1; game.seed <= SEEDS; game.seed++) {
            game.fog_cost = 0.12;
            const struct outcome changed = compare_runs_of(game, sizes[i][0], sizes[i][1]);
            found += changed.lighting.verdict == VERDICT_SLOWER;
            covered += holds(&changed.lighting, 0.12);
            game.fog_cost = 0;
            alarms += compare_runs_of(game, sizes[i][0], sizes[i][1]).has_any_change;
        }
        assert_rates("captures", found, 95, covered, alarms);
    }
}

int main(void) {
    gpulap_host_init(&host, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_percent_is_found_through_drift_of_ten),
        cmocka_unit_test(one_percent_is_found_among_hitches_and_swapped_frames),
        cmocka_unit_test(one_percent_is_found_with_a_flip_in_every_frame),
        cmocka_unit_test(one_percent_is_found_under_a_budget),
        cmocka_unit_test(runs_at_unlike_speeds_each_compare_with_themselves),
        cmocka_unit_test(steady_drift_leaves_no_bias_however_quiet_the_gpu),
        cmocka_unit_test(change_in_a_tenth_of_a_long_run_is_not_trimmed_away),
        cmocka_unit_test(frames_that_straddle_a_flip_are_left_out),
        cmocka_unit_test(noise_of_many_captures_is_how_their_runs_differ),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
