/* A 1% budget on uneven frames. Each frame runs in every way in turn. The run without a profiler is the truth for added
 * time, and a run that times only the outermost scopes says how they share that run's time.
 * GPULAP_BENCH_WORKLOADS="20%|menu" runs only the uneven workloads whose names begin so. */
#include "budget_uneven.h"

#include "budget_program.h"

#include "budget/score.h"

#include <gpulap/capture.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
    {{"steady, no barriers", .passes = 10}, {300, 17000}, false},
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
    double planned_scopes, root_scopes;
    struct frame_times totals[BUDGET_PROGRAM_COUNT];
    double squares[BUDGET_PROGRAM_COUNT]; /* of the GPU time that was added to each frame */
    struct score scores[BUDGET_WAY_COUNT];
    double most_waits[BUDGET_WAY_COUNT]; /* the target */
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

static int64_t gap_before(const gpulap_scope *scope) {
    return scope->begin_ns - scope[-1].begin_ns - scope[-1].duration_ns;
}

/* How much longer the GPU pauses between the frame's submits than between other buffers. The scopes are roots. */
static double submit_gaps_ns(const struct frame_plan *plan, const gpulap_frame *frame) {
    const uint32_t gaps = plan->submit_count - 1, per_submit = frame->scope_count / plan->submit_count;
    double sums_ns[2] = {0};
    for (uint32_t i = 1; gaps && i < frame->scope_count; i++)
        sums_ns[i % per_submit == 0] += (double)gap_before(&frame->scopes[i]);
    return gaps ? sums_ns[1] - gaps * sums_ns[0] / (frame->scope_count - 1 - gaps) : 0;
}

/* Replaces the planned time of each dispatch with its share of the unprofiled frame. The outermost scopes share that as
 * they were measured, and the dispatches in each as they were planned. Returns the number of those scopes. */
static uint32_t put_measured_work(struct frame_plan *plan, const gpulap_frame *reference, double unprofiled_ns) {
    static double planned_ns[WORKLOAD_MAX_SCOPES];
    struct step *const end = plan->steps.items + plan->steps.count;
    const double work_ns = unprofiled_ns - submit_gaps_ns(plan, reference);
    uint32_t root_count = 0;
    double roots_ns = 0;
    for (int pass = 0; pass < 2; pass++) {
        uint32_t index = 0, root = 0;
        for (struct step *step = plan->steps.items; step < end; step++) {
            BENCH_REQUIRE(step->kind != STEP_BEGIN_SCOPE || index < reference->scope_count);
            const bool begins_root = step->kind == STEP_BEGIN_SCOPE && !reference->scopes[index++].depth;
            root = begins_root ? index - 1 : root;
            const double root_ns = (double)MAX(reference->scopes[root].duration_ns, 1);
            if (pass) {
                step->work_ns = (uint32_t)(step->work_ns / planned_ns[root] * root_ns / roots_ns * work_ns);
                continue;
            }
            planned_ns[root] = begins_root ? 0 : planned_ns[root] + step->work_ns;
            roots_ns += begins_root ? root_ns : 0;
            root_count += begins_root;
        }
    }
    plan->work_ns = (uint64_t)work_ns;
    return root_count;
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
        outcome->totals[way].done_ns += times[way].done_ns;
        outcome->totals[way].idle_ns += times[way].idle_ns;
        outcome->squares[way] += pow(times[way].gpu_ns - times[BUDGET_UNPROFILED].gpu_ns, 2);
    }
    const gpulap_frame *reference = budget_program_frame(run->programs[BUDGET_REFERENCE]);
    BENCH_REQUIRE(reference);
    outcome->root_scopes += put_measured_work(plan, reference, times[BUDGET_UNPROFILED].gpu_ns);
    outcome->planned_scopes += reference->scope_count;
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

    const double scope_cost_ns = fmax(added_ns(outcome, BUDGET_REFERENCE), 0) / outcome->root_scopes;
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
    bench_table("Uneven frames", "frames|frame ms|scopes a frame|timing the roots adds, %|ns a scope");
    for (uint32_t i = 0; i < COUNT_OF(workloads); i++) {
        const struct outcome *outcome = &outcomes[i];
        const double total_ns = outcome->totals[BUDGET_UNPROFILED].gpu_ns;
        if (!outcome->frame_count)
            continue;
        bench_row("%s", workloads[i].frames.name);
        bench_figure(outcome->frame_count, BENCH_NO_TARGET);
        bench_figure(total_ns / outcome->frame_count / 1e6, BENCH_NO_TARGET);
        bench_figure(outcome->planned_scopes / outcome->frame_count, BENCH_NO_TARGET);
        bench_figure(100 * added_ns(outcome, BUDGET_REFERENCE) / total_ns, BENCH_NO_TARGET);
        bench_figure(added_ns(outcome, BUDGET_REFERENCE) / outcome->root_scopes, BENCH_NO_TARGET);
    }
}

static void print_cost(const struct outcome *outcome, enum budget_way way) {
    const struct score *score = &outcome->scores[way];
    const struct frame_times unprofiled = outcome->totals[BUDGET_UNPROFILED];
    const double added = added_ns(outcome, way), percent = 100 / unprofiled.gpu_ns;
    bench_figure(added * percent, 1);
    bench_figure_at_least(added * percent, score->sat_out_scopes ? 0.5 : BENCH_NO_TARGET);
    bench_figure(sqrt(outcome->squares[way] - added * added / outcome->frame_count) * percent, BENCH_NO_TARGET);
    bench_figure(100 * (outcome->totals[way].done_ns / unprofiled.done_ns - 1), BENCH_NO_TARGET);
    bench_figure(100 * (outcome->totals[way].idle_ns / unprofiled.idle_ns - 1), BENCH_NO_TARGET);
    bench_figure(score->reported_ns * outcome->frame_count * percent, BENCH_NO_TARGET);
    bench_figure(100 * fabs(score->reported_ns * outcome->frame_count / added - 1), 30);
}

static void print_sampling(const struct outcome *outcome, enum budget_way way) {
    const struct score *score = &outcome->scores[way];
    bench_figure((double)score->timed_scopes / outcome->frame_count, BENCH_NO_TARGET);
    bench_figure(score->first_wait, outcome->most_waits[way]);
    bench_figure(score->later_wait, outcome->most_waits[way]);
    bench_figure(100 * score->mean_error, outcome->frame_count == MAX_FRAMES ? 5 : BENCH_NO_TARGET);
    bench_figure(100 * score->work_error, BENCH_NO_TARGET);
    bench_figure_at_least(100.0 * score->intervals_held / score->large_paths, 90);
}

static void print_rows(const struct outcome *outcomes, void (*print_cells)(const struct outcome *, enum budget_way)) {
    for (uint32_t i = 0; i < COUNT_OF(workloads); i++)
        for (enum budget_way way = 0; way < BUDGET_WAY_COUNT && outcomes[i].frame_count; way++) {
            bench_row("%s: %s", workloads[i].frames.name, way_names[way]);
            print_cells(&outcomes[i], way);
        }
}

static void print_tables(const struct outcome *outcomes) {
    print_truth(outcomes);
    bench_table("Uneven frames under a 1% budget: time added, % of the unprofiled frame",
                "on the GPU|the same|its standard error|submit to done|submit to idle|as reported|reported, % off");
    print_rows(outcomes, print_cost);
    bench_note("\"On the GPU\" leaves out what gpulap runs before a frame's first buffer and after its last.");
    bench_note("\"Submit to done\" includes the first of those, and gpulap's CPU time in the submits.");
    bench_note("\"Submit to idle\" includes both, and the CPU time of collecting in the wait, if gpulap tracks that.");
    bench_table("Uneven frames under a 1% budget: sampling, and the paths above 1% of the frame",
                "timed a frame|frames to time all|longest wait later|worst mean, % off|of the work alone|"
                "intervals held, %");
    print_rows(outcomes, print_sampling);
    bench_note("A true mean lies between a path's work alone, and that with its timestamps.");
    bench_note("Its target applies after %d frames, for which GPULAP_BENCH_SECONDS can allow the time.", MAX_FRAMES);
}

/* 120 frames, or one and a half times the wait in the steady twin of a workload. Only the first workload is a twin. */
static void set_wait_targets(struct outcome *outcomes) {
    for (uint32_t i = 0; i < COUNT_OF(workloads); i++)
        for (int way = 0; way < BUDGET_WAY_COUNT; way++) {
            const struct score *steady = &outcomes[0].scores[way];
            const bool has_twin = i && !workloads[i].has_barriers;
            outcomes[i].most_waits[way] = fmax(120, has_twin ? 1.5 * MAX(steady->first_wait, steady->later_wait) : 0);
        }
}

static bool is_picked(const char *name) {
    const char *words = getenv("GPULAP_BENCH_WORKLOADS");
    for (size_t length; words && *words; words += length + (words[length] == '|')) {
        length = strcspn(words, "|");
        if (strncmp(name, words, length) == 0)
            return true;
    }
    return !words;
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
        if (is_picked(workloads[i].frames.name))
            measure_workload(run, &workloads[i], &outcomes[i]);
    set_wait_targets(outcomes);
    if (seconds || !bench_real_device()->is_software)
        print_tables(outcomes);

    for (int way = 0; way < BUDGET_PROGRAM_COUNT; way++)
        budget_program_destroy(run->programs[way]);
    for (uint32_t frame = 0; frame < MAX_FRAMES; frame++)
        array_free(&run->plans[frame].steps);
    (void)remove(folder);
    free(run);
}
