/* The GPU time that profiling adds, with and without a budget. Contenders alternate frame by frame, and each frame
 * is timed from outside by two timestamps of the suite's own. */
#include "budget_uneven.h"
#include "budget_workloads.h"
#include "device.h"

#include "support/basics.h"

#include <stdlib.h>
#include <string.h>

#define FRAMES 360
#define MAX_TRACKED_SCOPES 1024
#define MAX_SAMPLES 64

enum contender_kind {
    UNPROFILED,
    BUDGETED,
    TWO_STAMPS, /* what Tracy writes */
    SHARED_STAMPS,
    CONTENDER_COUNT
};

/* A scope is known from frame to frame by its path, and its place among neighbours of the same name. */
struct tracked_scope {
    uint64_t key;
    uint32_t first_frame; /* in which it was timed, from 1 */
    uint32_t count;
    double samples_ns[MAX_SAMPLES];
};

struct budget_contender {
    gpulap_profiler *profiler;
    uint32_t frames;
    double added_ns[FRAMES]; /* over the unprofiled frame of the same round */
    double estimates_ns[FRAMES];
    uint32_t scope_count;
    struct tracked_scope scopes[MAX_TRACKED_SCOPES];
};

struct budget_figures {
    double frame_ns;
    double added_ns[CONTENDER_COUNT];
    double estimate_ns[CONTENDER_COUNT];
    double worst_added_ns;
    double coverage_frames;
    double median_error; /* the largest, of any scope */
};

static struct tracked_scope *find_tracked(struct budget_contender *contender, uint64_t key) {
    for (uint32_t i = 0; i < contender->scope_count; i++)
        if (contender->scopes[i].key == key)
            return &contender->scopes[i];
    BENCH_REQUIRE(contender->scope_count < MAX_TRACKED_SCOPES);
    contender->scopes[contender->scope_count].key = key;
    return &contender->scopes[contender->scope_count++];
}

static void note_frame(struct budget_contender *contender, double added_ns) {
    const gpulap_frame *frame = gpulap_latest_frame(contender->profiler);
    BENCH_REQUIRE(frame && frame->duration_ns > 0 && frame->scope_count <= MAX_TRACKED_SCOPES);
    contender->added_ns[contender->frames] = added_ns;
    contender->estimates_ns[contender->frames++] = frame->added_ns == GPULAP_UNKNOWN ? NAN : (double)frame->added_ns;
    uint64_t keys[MAX_TRACKED_SCOPES];
    for (uint32_t i = 0; i < frame->scope_count; i++) {
        const gpulap_scope *scope = &frame->scopes[i];
        const bool repeats = i && scope[-1].parent == scope->parent && strcmp(scope[-1].name, scope->name) == 0;
        const uint64_t seed = repeats ? keys[i - 1] : scope->depth ? keys[scope->parent] : 0;
        keys[i] = hash_text(seed, scope->name);
        struct tracked_scope *tracked = find_tracked(contender, keys[i]);
        if (scope->status != GPULAP_STATUS_TIMED)
            continue;
        tracked->first_frame = tracked->first_frame ? tracked->first_frame : contender->frames;
        if (tracked->count < MAX_SAMPLES)
            tracked->samples_ns[tracked->count++] = (double)scope->duration_ns;
    }
}

static double mean_of(const double *values, uint32_t count) {
    double sum = 0;
    uint32_t known = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (isnan(values[i]))
            continue;
        known++;
        sum += values[i];
    }
    return known ? sum / known : NAN;
}

static void compare_scopes(struct budget_contender *sampled, struct budget_contender *full,
                           struct budget_figures *figures) {
    for (uint32_t i = 0; i < sampled->scope_count; i++) {
        struct tracked_scope *scope = &sampled->scopes[i], *reference = find_tracked(full, scope->key);
        figures->coverage_frames =
            fmax(figures->coverage_frames, scope->first_frame ? (double)scope->first_frame : INFINITY);
        if (!scope->count || !reference->count)
            continue;
        const double ratio = bench_summarise(scope->samples_ns, scope->count).median /
                             bench_summarise(reference->samples_ns, reference->count).median;
        figures->median_error = fmax(figures->median_error, fabs(ratio - 1));
    }
}

static struct budget_figures measure_workload(struct budget_run *run, const struct budget_workload *workload,
                                              uint32_t rounds) {
    struct budget_contender *contenders = bench_allocate(CONTENDER_COUNT, sizeof *contenders);
    for (int kind = BUDGETED; kind < CONTENDER_COUNT; kind++) {
        gpulap_desc desc = gpu_profiler_desc(run->rig.gpu);
        desc.labels_off = true;
        desc.gpu_budget_percent = kind == BUDGETED ? 1 : 0;
        BENCH_REQUIRE(gpulap_create(&desc, &contenders[kind].profiler) == GPULAP_OK);
    }
    for (uint32_t round = 0; round < rounds / 20; round++)
        budget_time_frame(run, workload, NULL, round, false);
    double frames_ns[FRAMES];
    for (uint32_t round = 0; round < rounds; round++) {
        /* Full timing needs few rounds. Every seventh meets each phase of the passes that skip frames. */
        const int kinds = round % 7 ? TWO_STAMPS : CONTENDER_COUNT;
        double times_ns[CONTENDER_COUNT];
        for (int turn = 0; turn < kinds; turn++) {
            const int kind = (turn + (int)(hash_number(round) >> 60)) % kinds;
            times_ns[kind] = budget_time_frame(run, workload, contenders[kind].profiler, round, kind == SHARED_STAMPS);
        }
        frames_ns[round] = times_ns[UNPROFILED];
        for (int kind = BUDGETED; kind < kinds; kind++)
            note_frame(&contenders[kind], times_ns[kind] - times_ns[UNPROFILED]);
    }

    struct budget_figures figures = {.frame_ns = mean_of(frames_ns, rounds)};
    compare_scopes(&contenders[BUDGETED], &contenders[TWO_STAMPS], &figures);
    for (int kind = BUDGETED; kind < CONTENDER_COUNT; kind++) {
        /* The last two thirds, once the budget has learnt enough to be spent. */
        struct budget_contender *contender = &contenders[kind];
        const uint32_t from = contender->frames / 3, count = contender->frames - from;
        figures.added_ns[kind] = mean_of(contender->added_ns + from, count);
        figures.estimate_ns[kind] = mean_of(contender->estimates_ns + from, count);
        gpulap_destroy(contender->profiler);
    }
    figures.worst_added_ns = bench_summarise(contenders[BUDGETED].added_ns, rounds).worst;
    free(contenders);
    return figures;
}

static void print_budget_tables(const struct budget_figures *all) {
    bench_table("GPU time added, % of the unprofiled frame",
                "frame ms|two stamps|NEXT|NEXT/two|1% budget|worst frame|two/budget");
    for (int i = 0; i < BUDGET_WORKLOAD_COUNT; i++) {
        const double *added_ns = all[i].added_ns, percent = 100 / all[i].frame_ns;
        bench_row("%s", budget_workloads[i].name);
        bench_figure(all[i].frame_ns / 1e6, BENCH_NO_TARGET);
        bench_figure(added_ns[TWO_STAMPS] * percent, BENCH_NO_TARGET);
        bench_figure(i < 2 ? added_ns[SHARED_STAMPS] * percent : NAN, BENCH_NO_TARGET);
        bench_figure(i < 2 ? added_ns[SHARED_STAMPS] / added_ns[TWO_STAMPS] : NAN, i == 0 ? 0.7 : BENCH_NO_TARGET);
        bench_figure(added_ns[BUDGETED] * percent, 1);
        bench_figure(all[i].worst_added_ns * percent, BENCH_NO_TARGET);
        bench_figure_at_least(added_ns[TWO_STAMPS] / added_ns[BUDGETED], 10);
    }
    bench_table("Sampling, and the estimate of added time",
                "frames to cover all|worst median, % off|estimate % off: budget|no budget");
    for (int i = 0; i < BUDGET_WORKLOAD_COUNT; i++) {
        bench_row("%s", budget_workloads[i].name);
        bench_figure(all[i].coverage_frames, 120);
        bench_figure(100 * all[i].median_error, budget_workloads[i].is_serial ? 5 : BENCH_NO_TARGET);
        for (int kind = BUDGETED; kind <= TWO_STAMPS; kind++)
            bench_figure(100 * fabs(all[i].estimate_ns[kind] / all[i].added_ns[kind] - 1), 30);
    }
}

void bench_suite_budget(void) {
    struct budget_run run = {.rig.gpu = bench_gpu()};
    if (!run.rig.gpu)
        return;
    const struct gpu_object *mark = run.rig.gpu->objects;
    budget_open_run(&run);
    const bool is_cpu = run.rig.gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    const bool runs_steady = !getenv("GPULAP_BENCH_WORKLOADS");
    struct budget_figures figures[BUDGET_WORKLOAD_COUNT];
    for (int i = 0; runs_steady && i < BUDGET_WORKLOAD_COUNT; i++)
        figures[i] = measure_workload(&run, &budget_workloads[i], is_cpu || bench_is_quick() ? 1 : FRAMES);
    if (is_cpu)
        bench_note("The budget's figures need a GPU: %s only showed that its workloads run.",
                   run.rig.gpu->properties.deviceName);
    else if (runs_steady)
        print_budget_tables(figures);
    budget_measure_uneven(run.rig.groups, is_cpu ? 1e-4 : run.rig.iterations / (double)DISPATCH_NS);
    vkDestroyQueryPool(run.rig.gpu->device, run.pool, NULL);
    gpu_destroy_objects(run.rig.gpu, mark);
}
