/* A 1% budget on uneven frames. Each frame runs in every way in turn. The run without a profiler is the truth for added
 * time, and the run with full timing says how that run's time is shared among the dispatches. */
#include "budget_uneven.h"

#include "budget_program.h"

#include "budget/score.h"

#include <gpulap/capture.h>

#include <stdio.h>
#include <stdlib.h>

#ifdef BENCH_HAS_LAYER
#define HAS_LAYER true
#else
#define HAS_LAYER false
#endif

#define MAX_FRAMES 2000
#define MIN_FRAMES 3
#define DEFAULT_SECONDS 8
#define SEED 1

/* Their frames take about 5 ms. */
static const struct uneven_workload {
    struct workload frames;
    struct workload_size size;
    bool has_barriers;
} workloads[] = {
    {{"5% noise, barriers", .passes = 10, .frame_noise = 0.05}, {300, 17000}, true},
    {{"5% noise, no barriers", .passes = 10, .frame_noise = 0.05}, {300, 17000}, false},
    {{"20% noise, barriers", .passes = 10, .frame_noise = 0.2}, {300, 17000}, true},
    {{"20% noise, no barriers", .passes = 10, .frame_noise = 0.2}, {300, 17000}, false},
    {{"menu and hitch", .passes = 10, .opening = OPENING_SAME_SCOPES}, {300, 17000}, true},
    {{"150 to 450 dispatches", .count_noise = 0.5}, {300, 17000}, true},
    {{"culling, a heavy one", .passes = 10, .culled = 0.3, .has_heavy_draw = true}, {300, 17000}, true},
    {{"rare passes", .passes = 10, .has_rare_passes = true}, {300, 17000}, true},
    {{"unlike submits", .has_unlike_submit = true, .has_no_draws = true}, {0, 90000}, true},
    {{"200 buffers, 1 submit", .buffers = 200}, {200, 25000}, true},
    {{"200 buffers, 20 submits", .buffers = 200, .submits = 20}, {200, 25000}, true},
};

static const char *const way_names[BUDGET_WAY_COUNT] = {"explicit", "automatic", "layer"};

struct outcome {
    uint32_t frame_count;
    double planned_scopes;
    struct frame_times totals[BUDGET_PROGRAM_COUNT];
    double squares[BUDGET_PROGRAM_COUNT]; /* of the GPU time that was added to each frame */
    struct score scores[BUDGET_WAY_COUNT];
};

struct uneven_run {
    struct budget_program *programs[BUDGET_PROGRAM_COUNT];
    char captures[BUDGET_PROGRAM_COUNT][48];
    struct dispatch_shape shape;
    double limit_ns;
    struct frame_plan plans[MAX_FRAMES];
    struct scorer *scorer; /* these two while a capture is replayed */
    uint32_t replayed;
};

/* ---- Measuring ---- */

/* Replaces the planned time of each dispatch with its share of the unprofiled frame. Each has a scope of its own. */
static void put_measured_work(struct frame_plan *plan, const gpulap_frame *full, double unprofiled_ns) {
    struct step *const end = plan->steps.items + plan->steps.count;
    uint32_t scope_count = 0;
    double total_ns = 0;
    for (struct step *step = plan->steps.items; step < end; step++) {
        scope_count += step->kind == STEP_BEGIN_SCOPE;
        BENCH_REQUIRE(full && scope_count <= full->scope_count);
        if (step->kind == STEP_WORK)
            step->work_ns = (uint32_t)MAX(full->scopes[scope_count - 1].duration_ns, 1);
        total_ns += step->work_ns;
    }
    for (struct step *step = plan->steps.items; step < end; step++)
        step->work_ns = (uint32_t)(step->work_ns * unprofiled_ns / total_ns);
    plan->work_ns = (uint64_t)unprofiled_ns;
}

static void run_round(struct uneven_run *run, const struct uneven_workload *workload, struct outcome *outcome) {
    const uint32_t frame = outcome->frame_count++;
    struct frame_plan *plan = &run->plans[frame];
    plan_frame(plan, &workload->frames, workload->size, SEED, frame);

    /* The number of programs is a prime, so any stride reaches them all. */
    const uint64_t random = hash_number(hash_number(frame + 1)) >> 32;
    const uint64_t first = random / BUDGET_PROGRAM_COUNT, stride = 1 + random % (BUDGET_PROGRAM_COUNT - 1);
    struct frame_times times[BUDGET_PROGRAM_COUNT] = {0};
    for (uint64_t turn = 0; turn < BUDGET_PROGRAM_COUNT; turn++) {
        const uint64_t way = (first + turn * stride) % BUDGET_PROGRAM_COUNT;
        times[way] = budget_program_run(run->programs[way], plan, run->shape);
    }
    for (int way = 0; way < BUDGET_PROGRAM_COUNT; way++) {
        outcome->totals[way].gpu_ns += times[way].gpu_ns;
        outcome->totals[way].idle_ns += times[way].idle_ns;
        outcome->squares[way] += pow(times[way].gpu_ns - times[BUDGET_UNPROFILED].gpu_ns, 2);
    }
    const gpulap_frame *full = budget_program_frame(run->programs[BUDGET_FULL_TIMING]);
    put_measured_work(plan, full, times[BUDGET_UNPROFILED].gpu_ns);
    outcome->planned_scopes += full->scope_count;
}

static double added_ns(const struct outcome *outcome, enum budget_way way) {
    return outcome->totals[way].gpu_ns - outcome->totals[BUDGET_UNPROFILED].gpu_ns;
}

static void score_frame(void *user, const gpulap_frame *frame) {
    struct uneven_run *run = user;
    scorer_add_frame(run->scorer, &run->plans[run->replayed++ % MAX_FRAMES], frame);
}

static void measure_workload(struct uneven_run *run, const struct uneven_workload *workload, struct outcome *outcome) {
    const int64_t start_ns = gpulap_now_ns();
    run->shape.has_barrier = workload->has_barriers;
    for (int way = 0; way < BUDGET_PROGRAM_COUNT; way++)
        budget_program_start(run->programs[way], run->captures[way]);
    while (outcome->frame_count < (bench_since_ns(start_ns) < run->limit_ns ? MAX_FRAMES : MIN_FRAMES))
        run_round(run, workload, outcome);
    for (int way = 0; way < BUDGET_PROGRAM_COUNT; way++)
        budget_program_stop(run->programs[way]);

    const double scope_cost_ns = fmax(added_ns(outcome, BUDGET_FULL_TIMING), 0) / outcome->planned_scopes;
    for (int way = 0; way < BUDGET_WAY_COUNT; way++) {
        run->scorer = scorer_create(way == BUDGET_LAYER, scope_cost_ns);
        run->replayed = 0;
        const gpulap_sink sink = {.user = run, .frame = score_frame};
        BENCH_REQUIRE(gpulap_replay(run->captures[way], &sink, NULL) == GPULAP_OK);
        const struct score score = outcome->scores[way] = scorer_finish(run->scorer);
        if (score.wrong_frames || score.frame_count != outcome->frame_count)
            bench_invalidate("%s: %s: %u of %u frames arrived, %u of them with a wrong tree", workload->frames.name,
                             way_names[way], score.frame_count, outcome->frame_count, score.wrong_frames);
        (void)remove(run->captures[way]);
    }
}

/* ---- Tables ---- */

static void print_truth(const struct outcome *outcomes) {
    bench_table("Uneven frames", "frames|frame ms|scopes a frame|full timing adds, %|ns a scope");
    for (uint32_t i = 0; i < COUNT_OF(workloads); i++) {
        const struct outcome *outcome = &outcomes[i];
        const double total_ns = outcome->totals[BUDGET_UNPROFILED].gpu_ns;
        bench_row("%s", workloads[i].frames.name);
        bench_figure(outcome->frame_count, BENCH_NO_TARGET);
        bench_figure(total_ns / outcome->frame_count / 1e6, BENCH_NO_TARGET);
        bench_figure(outcome->planned_scopes / outcome->frame_count, BENCH_NO_TARGET);
        bench_figure(100 * added_ns(outcome, BUDGET_FULL_TIMING) / total_ns, BENCH_NO_TARGET);
        bench_figure(added_ns(outcome, BUDGET_FULL_TIMING) / outcome->planned_scopes, BENCH_NO_TARGET);
    }
}

static void print_cost(const struct outcome *outcome, enum budget_way way) {
    const struct score *score = &outcome->scores[way];
    const struct frame_times unprofiled = outcome->totals[BUDGET_UNPROFILED];
    const double added = added_ns(outcome, way), percent = 100 / unprofiled.gpu_ns;
    bench_figure(added * percent, 1);
    bench_figure_at_least(added * percent, score->sat_out_scopes ? 0.5 : BENCH_NO_TARGET);
    bench_figure(sqrt(outcome->squares[way] - added * added / outcome->frame_count) * percent, BENCH_NO_TARGET);
    bench_figure(100 * (outcome->totals[way].idle_ns / unprofiled.idle_ns - 1), BENCH_NO_TARGET);
    bench_figure(score->reported_ns * outcome->frame_count * percent, BENCH_NO_TARGET);
    bench_figure(100 * fabs(score->reported_ns * outcome->frame_count / added - 1), 30);
}

static void print_sampling(const struct outcome *outcome, enum budget_way way) {
    const struct score *score = &outcome->scores[way];
    bench_figure((double)score->timed_scopes / outcome->frame_count, BENCH_NO_TARGET);
    bench_figure(score->first_wait, 120);
    bench_figure(score->later_wait, 120);
    bench_figure(100 * score->mean_error, outcome->frame_count == MAX_FRAMES ? 5 : BENCH_NO_TARGET);
    bench_figure(100 * score->work_error, BENCH_NO_TARGET);
    bench_figure_at_least(100.0 * score->intervals_held / score->large_paths, 90);
}

static void print_rows(const struct outcome *outcomes, void (*print_cells)(const struct outcome *, enum budget_way)) {
    for (uint32_t i = 0; i < COUNT_OF(workloads); i++)
        for (enum budget_way way = 0; way < BUDGET_WAY_COUNT; way++) {
            bench_row("%s: %s", workloads[i].frames.name, way_names[way]);
            print_cells(&outcomes[i], way);
        }
}

static void print_tables(const struct outcome *outcomes) {
    print_truth(outcomes);
    bench_table("Uneven frames under a 1% budget: time added, % of the unprofiled frame",
                "on the GPU|the same|its standard error|submit to idle|as reported|reported, % off");
    print_rows(outcomes, print_cost);
    bench_note("\"On the GPU\" leaves out what gpulap runs before a frame's first buffer and after its last.");
    bench_note("\"Submit to idle\" includes that, and gpulap's CPU time in the submits and in the wait.");
    bench_table("Uneven frames under a 1% budget: sampling, and the paths above 1% of the frame",
                "timed a frame|frames to time all|longest wait later|worst mean, % off|of the work alone|"
                "intervals held, %");
    print_rows(outcomes, print_sampling);
    bench_note("A true mean lies between a path's work alone, and that with its timestamps.");
    bench_note("Its target applies after %d frames, for which GPULAP_BENCH_SECONDS can allow the time.", MAX_FRAMES);
}

void budget_measure_uneven(uint32_t groups, double iterations_per_ns) {
    if (!HAS_LAYER)
        return;
    struct uneven_run *run = bench_allocate(1, sizeof *run);
    const char *seconds = getenv("GPULAP_BENCH_SECONDS");
    const bool only_shows = bench_is_quick() || bench_real_device()->is_software;
    run->limit_ns = 1e9 * (seconds ? strtod(seconds, NULL) : only_shows ? 0 : DEFAULT_SECONDS);
    run->shape = (struct dispatch_shape){.groups = groups, .iterations_per_ns = iterations_per_ns};
    char folder[] = "/tmp/gpulap-bench-XXXXXX";
    BENCH_REQUIRE(mkdtemp(folder));
    for (enum budget_way way = 0; way < BUDGET_PROGRAM_COUNT; way++) {
        run->programs[way] = budget_program_create(way);
        (void)snprintf(run->captures[way], sizeof *run->captures, "%s/%u.gpulap", folder, (unsigned)way);
    }

    struct outcome outcomes[COUNT_OF(workloads)] = {0};
    for (uint32_t i = 0; i < COUNT_OF(workloads); i++)
        measure_workload(run, &workloads[i], &outcomes[i]);
    if (seconds || !bench_real_device()->is_software)
        print_tables(outcomes);

    for (int way = 0; way < BUDGET_PROGRAM_COUNT; way++)
        budget_program_destroy(run->programs[way]);
    for (uint32_t frame = 0; frame < MAX_FRAMES; frame++)
        array_free(&run->plans[frame].steps);
    (void)remove(folder);
    free(run);
}
