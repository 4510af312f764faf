/* The statistics of uneven frames whose scopes are sampled: every figure is possible, and the means are true. */
#include "stats/sampled_game.h"
#include "support/basics.h"

#include <gpulap/stats.h>

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

#define MAX_PATHS 32
#define EVERY_TRAIT ((1u << TRAIT_COUNT) - 1)

static double total_of(const gpulap_path *path) {
    return fmax((double)path->time.mean_ns, 0) * (double)path->frames_run;
}

static void assert_timing_is_in_order(const gpulap_timing *time, int64_t most_ns) {
    int64_t least_ns = 0;
    const int64_t figures[] = {time->min_ns, time->p50_ns, time->p95_ns, time->p99_ns, time->max_ns};
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        if (figures[i] != GPULAP_UNKNOWN) {
            assert_in_range(figures[i], least_ns, most_ns);
            least_ns = figures[i];
        }
    }
    assert_in_range(time->last_ns, 0, most_ns);
    assert_in_range(time->mean_ns, MAX(time->min_ns, 0), time->max_ns < 0 ? most_ns : time->max_ns);
}

/* Means are rounded to a nanosecond, and percentiles to their stated error. */
static void assert_summary_is_possible(const gpulap_summary *summary) {
    double children_ns[MAX_PATHS] = {0}, roots_ns[2] = {0};
    for (uint32_t place = summary->order_count; place-- > 0;) {
        const gpulap_path *path = &summary->paths[summary->order[place]];
        const double inside_ns = children_ns[summary->order[place]];
        const double own_ns = path->time.frame_count ? total_of(path) - (double)path->frames_run : inside_ns;
        if (path->parent != GPULAP_NO_PATH)
            children_ns[path->parent] += own_ns;
        else if (!path->side_work_runs)
            roots_ns[path->queue] += own_ns;
        if (!path->time.frame_count)
            continue;
        assert_true(inside_ns <= total_of(path) + (double)path->frames_run);
        assert_timing_is_in_order(&path->time, path->side_work_runs ? INT64_MAX : summary->frame.max_ns + 1);
        assert_in_range(path->time.mean_ns, path->mean_low_ns, path->mean_high_ns);
        assert_true(path->self_ns <= path->time.mean_ns);
        assert_true(path->calls[GPULAP_STATUS_SAT_OUT] || path->mean_low_ns == path->mean_high_ns);
        assert_true(path->side_work_runs || path->mean_high_ns <= summary->frame.max_ns + 1);
        const gpulap_timing *outer = path->parent == GPULAP_NO_PATH ? NULL : &summary->paths[path->parent].time;
        assert_true(!outer || outer->max_ns < 0 || path->time.max_ns <= outer->max_ns + 1);
        assert_true(!outer || outer->p95_ns < 0 || (double)path->time.p95_ns <= (double)outer->p95_ns * 1.008);
    }
    for (size_t queue = 0; queue < COUNT_OF(roots_ns); queue++)
        assert_true(roots_ns[queue] <= (double)(summary->frame.mean_ns + 1) * (double)summary->frame_count);
}

static void add_frame_and_check_it(void *stats, const gpulap_frame *frame) {
    const gpulap_frame_paths *paths = gpulap_stats_add_frame(stats, frame);
    int64_t times_ns[MAX_PATHS], timed_ns[MAX_PATHS] = {0};
    for (uint32_t i = 0; i < paths->time_count; i++)
        times_ns[paths->times[i].path] = paths->times[i].time_ns;
    for (uint32_t i = 0; i < frame->scope_count; i++) {
        const uint32_t path = paths->scope_paths[i], parent = frame->scopes[i].parent;
        const int64_t outer_ns = parent == GPULAP_NO_SCOPE ? GPULAP_UNKNOWN : times_ns[paths->scope_paths[parent]];
        timed_ns[path] += MAX(frame->scopes[i].duration_ns, 0);
        if (times_ns[path] != GPULAP_UNKNOWN)
            assert_in_range(times_ns[path], timed_ns[path], outer_ns < 0 ? frame->duration_ns : outer_ns);
    }
    if (frame->id < 20 || frame->id % 97 == 0) {
        const gpulap_summary *summary = gpulap_summarise(stats);
        assert_summary_is_possible(summary);
        gpulap_free_summary(summary);
    }
}

static const gpulap_summary *summarise_game(struct sampled_game game, uint32_t window_frames) {
    gpulap_stats *stats;
    gpulap_create_stats(&(gpulap_stats_options){.window_frames = window_frames}, &stats);
    play_sampled_game(&game, &(gpulap_sink){.user = stats, .frame = add_frame_and_check_it});
    const gpulap_summary *summary = gpulap_summarise(stats);
    gpulap_destroy_stats(stats);
    assert_summary_is_possible(summary);
    return summary;
}

static const gpulap_summary *find_truth(struct sampled_game game, uint32_t window_frames) {
    game.chance = 0;
    return summarise_game(game, window_frames);
}

static void every_figure_is_possible(void **state) {
    (void)state;
    static const double chances[] = {0, 0.003, 0.02, 0.1, 0.5, 0.9};
    static const uint32_t windows[] = {1, 7, 60, 240, GPULAP_ALL_FRAMES};
    for (uint64_t seed = 1; seed <= 120; seed++) {
        const struct sampled_game game = {seed, hash_number(hash_number(seed)) & EVERY_TRAIT, 300,
                                          chances[seed % COUNT_OF(chances)], .favours_large = seed / 30 % 2};
        gpulap_free_summary(summarise_game(game, windows[seed % COUNT_OF(windows)]));
    }
}

/* Of the paths that take more than 1% of the frame and sat out. */
struct accuracy {
    int means, near, held;
    double worst_error, widths;
    char worst_name[16];
};

static void add_accuracy(struct accuracy *accuracy, struct sampled_game game, uint32_t window_frames) {
    const gpulap_summary *summary = summarise_game(game, window_frames), *truth = find_truth(game, window_frames);
    for (uint32_t place = 0; place < truth->order_count; place++) {
        const gpulap_path *real = &truth->paths[truth->order[place]], *path = gpulap_find_path(summary, real->name);
        if (total_of(real) < 0.01 * (double)truth->frame.mean_ns * (double)truth->frame_count ||
            !path->calls[GPULAP_STATUS_SAT_OUT] || !path->time.frame_count)
            continue;
        const double error = fabs((double)path->time.mean_ns / (double)real->time.mean_ns - 1);
        accuracy->means++;
        accuracy->near += error <= 0.05;
        accuracy->held += path->mean_low_ns <= real->time.mean_ns && real->time.mean_ns <= path->mean_high_ns;
        accuracy->widths += (double)(path->mean_high_ns - path->mean_low_ns) / (double)real->time.mean_ns;
        if (error > accuracy->worst_error) {
            accuracy->worst_error = error;
            (void)snprintf(accuracy->worst_name, sizeof accuracy->worst_name, "%s", real->name);
        }
    }
    gpulap_free_summary(summary);
    gpulap_free_summary(truth);
}

static struct accuracy measure_accuracy(struct sampled_game game, uint32_t window_frames, uint64_t seeds) {
    struct accuracy accuracy = {0};
    for (game.seed = 1; game.seed <= seeds; game.seed++)
        add_accuracy(&accuracy, game, window_frames);
    printf("traits %03x, chance %.2f: of %d means, %d are within 5%% and %d in their interval, which is %.1f%% wide; "
           "the worst is %s, by %.1f%%\n",
           game.traits, game.chance, accuracy.means, accuracy.near, accuracy.held,
           100 * accuracy.widths / accuracy.means, accuracy.worst_name, 100 * accuracy.worst_error);
    return accuracy;
}

/* As the profiler does it, large paths are favoured. */
static void means_are_within_5_percent_after_2000_frames(void **state) {
    (void)state;
    static const unsigned traits[] = {TRAIT_MENU,
                                      TRAIT_HITCH,
                                      TRAIT_DRIFT | TRAIT_DRAW_COUNTS,
                                      TRAIT_CULLING,
                                      TRAIT_SUBMITS | TRAIT_SKIPPING,
                                      TRAIT_QUEUES | TRAIT_SIDE_WORK};
    for (size_t i = 0; i < COUNT_OF(traits); i++) {
        const struct sampled_game game = {0, traits[i] | TRAIT_NOISE, 2000, 0.1, .favours_large = true};
        const struct accuracy accuracy = measure_accuracy(game, GPULAP_ALL_FRAMES, 5);
        assert_int_equal(accuracy.near, accuracy.means);
        assert_true(accuracy.held >= 0.9 * accuracy.means && accuracy.widths < 0.15 * accuracy.means);
    }
}

/* The few samples of 30 frames cannot show a rare slow call that none of them met, so those frames have none. */
static void intervals_hold_the_truth_with_few_samples(void **state) {
    (void)state;
    static const uint32_t windows[] = {30, 240, GPULAP_ALL_FRAMES};
    for (size_t i = 0; i < 2 * COUNT_OF(windows); i++) {
        const unsigned left_out = windows[i / 2] == 30 ? TRAIT_SPIKES | TRAIT_CULLING : 0;
        const struct sampled_game game = {0, EVERY_TRAIT & ~left_out, 400, 0.025, .favours_large = i % 2};
        const struct accuracy accuracy = measure_accuracy(game, windows[i / 2], 15);
        assert_true(accuracy.held >= 0.9 * accuracy.means);
    }
}

static void samples_that_all_read_long_are_fitted_into_the_frame(void **state) {
    (void)state;
    for (int favours_large = 0; favours_large <= 1; favours_large++) {
        const struct sampled_game game = {0, TRAIT_OVERLAP | TRAIT_NOISE, 2000, 0.025, favours_large};
        const struct accuracy accuracy = measure_accuracy(game, GPULAP_ALL_FRAMES, 3);
        assert_true(accuracy.near == accuracy.means && accuracy.held >= 0.9 * accuracy.means);
    }
}

static void percentile_of_a_rare_spike_is_true_or_unknown(void **state) {
    (void)state;
    static const double chances[] = {0.0075, 0.05, 0.2, 0.5};
    int known = 0;
    for (uint64_t seed = 1; seed <= 12; seed++) {
        const struct sampled_game game = {seed, TRAIT_SPIKES, 2000, chances[seed % COUNT_OF(chances)], false};
        const gpulap_summary *summary = summarise_game(game, GPULAP_ALL_FRAMES);
        const gpulap_timing *time = &gpulap_find_path(summary, "particles")->time;
        if (time->p99_ns != GPULAP_UNKNOWN)
            assert_in_range(time->p99_ns, 4950000, 5050000);
        if (game.chance >= 0.05)
            assert_in_range(time->p50_ns, 49500, 50500);
        known += time->p99_ns != GPULAP_UNKNOWN;
        gpulap_free_summary(summary);
    }
    assert_true(known >= 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_figure_is_possible),
        cmocka_unit_test(means_are_within_5_percent_after_2000_frames),
        cmocka_unit_test(intervals_hold_the_truth_with_few_samples),
        cmocka_unit_test(samples_that_all_read_long_are_fitted_into_the_frame),
        cmocka_unit_test(percentile_of_a_rare_spike_is_true_or_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
