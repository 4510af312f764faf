/* A 1% budget on frames as uneven as a game's, on the mock, where the truth is known.
 *
 * `test_budget_uneven SEED [WORD...]` asserts nothing, and prints the figures of the runs whose names have all the
 * words. score.h explains them. */
#include "budget/player.h"
#include "budget/score.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FRAMES 2000
#define BUDGET_PERCENT 1

/* As measured on an NVIDIA H200. */
#define STAMP_NS 1400
#define LOST_OVERLAP_NS 6000

static const struct workload_size size = {.draws = 200, .draw_ns = 50000};

static const struct workload workloads[] = {
    {"steady", .passes = 10},
    {"menu, slow frame", .passes = 10, .opening = OPENING_SAME_SCOPES},
    {"menu, upload", .passes = 10, .opening = OPENING_NEW_SCOPES},
    {"5% frame noise", .passes = 10, .frame_noise = 0.05},
    {"20% frame noise", .passes = 10, .frame_noise = 0.2},
    {"5% draw noise", .passes = 10, .draw_noise = 0.05},
    {"20% draw noise", .passes = 10, .draw_noise = 0.2},
    {"drift", .passes = 10, .drift = 0.5},
    {"100 to 300 draws", .count_noise = 0.5},
    {"culling, one name", .passes = 10, .culled = 0.3},
    {"culling, many names", .passes = 10, .culled = 0.3, .has_distinct_names = true},
    {"heavy draw, one name", .passes = 10, .culled = 0.3, .has_heavy_draw = true},
    {"heavy draw, many names", .passes = 10, .culled = 0.3, .has_heavy_draw = true, .has_distinct_names = true},
    {"rare passes", .passes = 10, .has_rare_passes = true},
    {"unlike submits", .has_unlike_submit = true, .has_no_draws = true},
    {"spikes", .passes = 10, .has_spikes = true},
    {"secondaries", .passes = 10, .has_secondaries = true},
    {"200 buffers, 1 submit", .buffers = 200},
    {"200 buffers, 20 submits", .buffers = 200, .submits = 20},
    {"everything", .passes = 10, .buffers = 10, .submits = 2, .has_secondaries = true, .opening = OPENING_NEW_SCOPES,
     .frame_noise = 0.1, .draw_noise = 0.2, .drift = 0.5, .count_noise = 0.5, .culled = 0.3, .has_heavy_draw = true,
     .has_spikes = true, .has_rare_passes = true, .has_unlike_submit = true},
};

static const char *const way_names[WAY_COUNT] = {"explicit", "automatic", "layer"};

struct run {
    const struct workload *workload;
    enum way way;
    bool loses_overlap;
    char name[64];
};

#define RUN_COUNT (COUNT_OF(workloads) * WAY_COUNT * 2)

struct figures {
    struct score score;
    double added_percent;
    double reported_error; /* a ratio, with its sign */
    bool was_over_budget;  /* as the log says */
};

static struct run describe_run(const struct workload *workload, enum way way, bool loses_overlap) {
    struct run run = {workload, way, .loses_overlap = loses_overlap};
    (void)snprintf(run.name, sizeof run.name, "%s: %s: %s", run.loses_overlap ? "overlap" : "flat", way_names[run.way],
                   run.workload->name);
    return run;
}

/* Plans each frame again when it is delivered, and scores it. */
struct listener {
    const struct workload *workload;
    uint64_t seed;
    struct scorer *scorer;
    struct frame_plan plan;
    uint32_t frame_count;
};

static void score_frame(void *user, const gpulap_frame *frame) {
    struct listener *listener = user;
    plan_frame(&listener->plan, listener->workload, size, listener->seed, listener->frame_count++);
    scorer_add_frame(listener->scorer, &listener->plan, frame);
}

static struct figures measure(const struct run *run, uint64_t seed) {
    struct fixture *fixture = fixture_open();
    fixture->forget_frames = true;
    fixture->config.stamp_cost_ticks = fixture->config.copy_cost_ticks = STAMP_NS;
    fixture->config.lost_overlap_ticks = run->loses_overlap ? LOST_OVERLAP_NS : 0;
    struct player *player = player_open(fixture, run->way, BUDGET_PERCENT);
    const double stamp_ns = STAMP_NS + (double)fixture->config.lost_overlap_ticks;
    struct listener listener = {run->workload, seed, .scorer = scorer_create(run->way == WAY_LAYER, stamp_ns)};
    const gpulap_sink sink = {.user = &listener, .frame = score_frame};
    assert_int_equal(gpulap_add_sink(fixture->profiler, &sink, NULL), GPULAP_OK);

    /* The clock moves only as the GPU runs. */
    const int64_t start_ns = gpulap_now_ns();
    struct frame_plan plan = {0};
    double work_ns = 0;
    for (uint32_t frame = 0; frame < FRAMES; frame++) {
        plan_frame(&plan, run->workload, size, seed, frame);
        player_play(player, &plan);
        work_ns += (double)plan.work_ns;
    }
    player_close(player);
    array_free(&plan.steps);
    array_free(&listener.plan.steps);
    const double added_ns = (double)(gpulap_now_ns() - start_ns) - work_ns;

    struct figures figures = {scorer_finish(listener.scorer), .added_percent = 100 * added_ns / work_ns};
    figures.reported_error = figures.score.reported_ns * FRAMES / added_ns - 1;
    figures.was_over_budget = fixture->log[GPULAP_ERROR_OVER_BUDGET].lines;
    fixture->log[GPULAP_ERROR_OVER_BUDGET].expected = true;
    assert_true(fixture_close(fixture));
    assert_int_equal(figures.score.frame_count, FRAMES);
    assert_int_equal(figures.score.wrong_frames, 0);
    return figures;
}

static void print_table(uint64_t seed, char **words) {
    printf("%-44s %7s %6s %6s %7s %7s %9s %9s\n", "", "added", "first", "later", "mean", "of work", "intervals",
           "reported");
    for (uint32_t i = 0; i < RUN_COUNT; i++) {
        const struct run run = describe_run(&workloads[i % COUNT_OF(workloads)],
                                            (enum way)(i / COUNT_OF(workloads) % WAY_COUNT), i >= RUN_COUNT / 2);
        char **word = words;
        while (*word && strstr(run.name, *word))
            word++;
        if (*word)
            continue;
        const struct figures figures = measure(&run, seed);
        const struct score *score = &figures.score;
        printf("%-44s %6.2f%% %6u %6u %6.1f%% %6.1f%% %5u/%-3u %+8.0f%% %s%s\n", run.name, figures.added_percent,
               score->first_wait, score->later_wait, 100 * score->mean_error, 100 * score->work_error,
               score->intervals_held, score->large_paths, 100 * figures.reported_error, score->worst_path,
               figures.was_over_budget ? " (over budget)" : "");
    }
}

/* ---- Targets ---- */

enum target {
    ADDS_AT_MOST_THE_BUDGET,
    USES_HALF_OF_IT,
    SAMPLES_EVERY_SCOPE,
    HAS_TRUE_MEANS,
    REPORTS_ITS_COST,
    WARNS_ONLY_IF_OVER,
    TARGET_COUNT
};

/* The targets that are not met yet, and so not asserted, with what each reads. */
static const struct {
    const char *run;
    enum target target;
} known_misses[] = {
    {"flat: explicit: everything", USES_HALF_OF_IT},                   /* 0.44% */
    {"flat: automatic: culling, many names", USES_HALF_OF_IT},         /* 0.47% */
    {"flat: automatic: everything", USES_HALF_OF_IT},                  /* 0.21% */
    {"flat: layer: culling, many names", USES_HALF_OF_IT},             /* 0.46% */
    {"flat: layer: everything", USES_HALF_OF_IT},                      /* 0.42% */
    {"flat: explicit: culling, one name", SAMPLES_EVERY_SCOPE},        /* 157 frames */
    {"flat: explicit: everything", SAMPLES_EVERY_SCOPE},               /* 194 frames */
    {"overlap: explicit: culling, one name", SAMPLES_EVERY_SCOPE},     /* 390 frames */
    {"overlap: explicit: culling, many names", SAMPLES_EVERY_SCOPE},   /* 140 frames */
    {"overlap: explicit: heavy draw, one name", SAMPLES_EVERY_SCOPE},  /* 237 frames */
    {"overlap: explicit: everything", SAMPLES_EVERY_SCOPE},            /* 356 frames */
    {"flat: automatic: everything", SAMPLES_EVERY_SCOPE},              /* 332 frames */
    {"overlap: automatic: culling, one name", SAMPLES_EVERY_SCOPE},    /* 357 frames */
    {"overlap: automatic: culling, many names", SAMPLES_EVERY_SCOPE},  /* 167 frames */
    {"overlap: automatic: heavy draw, one name", SAMPLES_EVERY_SCOPE}, /* 171 frames */
    {"overlap: automatic: everything", SAMPLES_EVERY_SCOPE},           /* 377 frames */
    {"flat: layer: everything", SAMPLES_EVERY_SCOPE},                  /* 254 frames */
    {"overlap: layer: culling, one name", SAMPLES_EVERY_SCOPE},        /* 367 frames */
    {"overlap: layer: culling, many names", SAMPLES_EVERY_SCOPE},      /* 173 frames */
    {"overlap: layer: heavy draw, one name", SAMPLES_EVERY_SCOPE},     /* 171 frames */
    {"overlap: layer: everything", SAMPLES_EVERY_SCOPE},               /* 518 frames */
    {"flat: explicit: everything", HAS_TRUE_MEANS},                    /* 32.39% off */
    {"overlap: explicit: everything", HAS_TRUE_MEANS},                 /* 40.45% off */
    {"flat: automatic: everything", HAS_TRUE_MEANS},                   /* 52.44% off */
    {"overlap: automatic: everything", HAS_TRUE_MEANS},                /* 29.37% off */
    {"flat: layer: everything", HAS_TRUE_MEANS},                       /* 9.56% off */
    {"overlap: layer: everything", HAS_TRUE_MEANS},                    /* 70.63% off */
    {"overlap: explicit: everything", REPORTS_ITS_COST},               /* -40% */
    {"overlap: automatic: everything", REPORTS_ITS_COST},              /* -59% */
};

static bool is_known_miss(const struct run *run, enum target target) {
    for (uint32_t i = 0; i < COUNT_OF(known_misses); i++)
        if (known_misses[i].target == target && strcmp(known_misses[i].run, run->name) == 0)
            return true;
    return false;
}

static uint32_t longest_wait(const struct figures *figures) {
    return MAX(figures->score.first_wait, figures->score.later_wait);
}

/* Prints each, and returns how many there are. */
static uint32_t count_misses(const struct run *run, const struct figures *figures, const struct figures *steady) {
    const struct score *score = &figures->score;
    const struct {
        const char *name;
        double value, least, most;
    } targets[TARGET_COUNT] = {
        [ADDS_AT_MOST_THE_BUDGET] = {"% added", figures->added_percent, 0, BUDGET_PERCENT},
        [USES_HALF_OF_IT] = {"% used", figures->added_percent, score->sat_out_scopes ? BUDGET_PERCENT / 2.0 : 0, 100},
        [SAMPLES_EVERY_SCOPE] = {"frames to wait", longest_wait(figures), 0, fmax(120, 1.5 * longest_wait(steady))},
        [HAS_TRUE_MEANS] = {"% error of a mean", 100 * score->work_error, 0, 5},
        [REPORTS_ITS_COST] = {"% error of the reported cost", 100 * figures->reported_error, -30, 30},
        [WARNS_ONLY_IF_OVER] = {"warnings", figures->was_over_budget, figures->added_percent > BUDGET_PERCENT,
                                figures->added_percent > BUDGET_PERCENT},
    };
    uint32_t misses = 0;
    for (enum target i = 0; i < TARGET_COUNT; i++)
        if (!(targets[i].value >= targets[i].least && targets[i].value <= targets[i].most) && !is_known_miss(run, i)) {
            print_error("%s: %.2f %s, outside %g to %g\n", run->name, targets[i].value, targets[i].name,
                        targets[i].least, targets[i].most);
            misses++;
        }
    return misses;
}

/* An interval may miss by chance, so those of all the workloads are counted together. */
static void check_targets(enum way way) {
    uint32_t misses = 0;
    for (int loses_overlap = 0; loses_overlap < 2; loses_overlap++) {
        struct figures figures[COUNT_OF(workloads)];
        uint32_t intervals = 0, intervals_held = 0;
        for (uint32_t i = 0; i < COUNT_OF(workloads); i++) {
            const struct run run = describe_run(&workloads[i], way, loses_overlap);
            figures[i] = measure(&run, 1);
            misses += count_misses(&run, &figures[i], &figures[0]);
            intervals += figures[i].score.large_paths;
            intervals_held += figures[i].score.intervals_held;
        }
        assert_in_range(100 * intervals_held, 90 * intervals, 100 * intervals);
    }
    assert_int_equal(misses, 0);
}

static void the_explicit_calls_meet_the_targets(void **state) {
    (void)state;
    check_targets(WAY_EXPLICIT);
}

static void the_automatic_way_meets_the_targets(void **state) {
    (void)state;
    check_targets(WAY_AUTOMATIC);
}

static void labels_and_the_scopes_of_the_layer_meet_the_targets(void **state) {
    (void)state;
    check_targets(WAY_LAYER);
}

int main(int argc, char **argv) {
    if (argc > 1) {
        print_table(strtoull(argv[1], NULL, 10), argv + 2);
        return 0;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_explicit_calls_meet_the_targets),
        cmocka_unit_test(the_automatic_way_meets_the_targets),
        cmocka_unit_test(labels_and_the_scopes_of_the_layer_meet_the_targets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
