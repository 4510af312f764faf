/* What a scope costs the thread that records it. gpulap's figures include beginning and ending its recorder. */
#include "contenders/rig.h"

#include <unistd.h>

enum {
    BARE,
    GPULAP,
    TRACY,
    LANES
};
enum {
    USUAL_SCOPES = 1000,
    MANY_SCOPES = 100000,
    THREADS = 8
};

/* Returns gpulap's cost. The targets hold at the usual size. */
static double compare_recording(struct workload workload, double most_of_bare, double most_of_tracy) {
    struct lane lanes[] = {
        {.contender = workload.timing_off ? NULL : contender_bare(), .workload = workload},
        {.contender = contender_gpulap(), .workload = workload},
        {.contender = contender_tracy(), .workload = workload},
    };
    const bool is_usual = workload.scopes == USUAL_SCOPES;
    rig_compare(lanes, LANES, rig_record_cost);
    rig_print_row(lanes, LANES);
    bench_figure(lane_ratio(&lanes[GPULAP], &lanes[BARE]), is_usual ? most_of_bare : BENCH_NO_TARGET);
    bench_figure(lane_ratio(&lanes[GPULAP], &lanes[TRACY]), is_usual ? most_of_tracy : BENCH_NO_TARGET);
    return lanes[GPULAP].result.median;
}

#define COLUMNS "bare|gpulap|Tracy|gpulap/bare|gpulap/Tracy"

static void on_the_idle_driver(void) {
    static const char *const shapes[] = {"flat static", "nested static", "flat run-time", "nested run-time"};
    double growth[COUNT_OF(shapes)];
    struct workload workload = {.device = bench_idle_device()};

    bench_table("Begin and end on a driver that does nothing, ns per scope", COLUMNS);
    for (size_t shape = 0; shape < COUNT_OF(shapes); shape++) {
        double costs_ns[3];
        workload.nested = shape & 1;
        workload.named = shape & 2;
        workload.scopes = 10;
        for (size_t size = 0; size < COUNT_OF(costs_ns); size++, workload.scopes *= 100)
            costs_ns[size] = compare_recording(workload, BENCH_NO_TARGET, 1.0 / 8);
        growth[shape] = costs_ns[2] / costs_ns[1];
    }
    workload = (struct workload){.device = workload.device, .threads = THREADS};
    for (workload.scopes = USUAL_SCOPES; workload.scopes <= MANY_SCOPES; workload.scopes *= 100)
        compare_recording(workload, BENCH_NO_TARGET, 1.0 / 8);

    bench_table("gpulap's cost per scope as the frame grows", "100000/1000");
    for (size_t shape = 0; shape < COUNT_OF(shapes); shape++) {
        bench_row("%s", shapes[shape]);
        bench_figure(growth[shape], 2);
    }

    bench_table("With gpulap's timing and labels off, and Tracy on, ns per scope", COLUMNS);
    workload = (struct workload){.device = workload.device, .scopes = USUAL_SCOPES, .timing_off = true};
    compare_recording(workload, BENCH_NO_TARGET, 1.0 / 25);
    workload.named = true;
    compare_recording(workload, BENCH_NO_TARGET, 1.0 / 25);
}

static void on_the_real_driver(const struct bench_device *device) {
    static const struct workload workloads[] = {
        {.scopes = 10},
        {.scopes = USUAL_SCOPES},
        {.scopes = USUAL_SCOPES, .nested = true},
        {.scopes = USUAL_SCOPES, .named = true},
        {.scopes = USUAL_SCOPES, .named = true, .nested = true},
        {.scopes = MANY_SCOPES},
        {.scopes = USUAL_SCOPES, .threads = THREADS},
        {.scopes = USUAL_SCOPES, .threads = THREADS, .named = true, .nested = true},
        {.scopes = THREADS * USUAL_SCOPES, .threads = THREADS},
    };
    bench_table("Begin and end on the real driver, ns per scope", COLUMNS);
    for (size_t i = 0; i < COUNT_OF(workloads); i++) {
        struct workload workload = workloads[i];
        workload.device = device;
        compare_recording(workload, 1.10, BENCH_NO_TARGET);
    }
    bench_note("Device: %s", device->name);
}

void bench_suite_scopes(void) {
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    contender_tracy();
    if (cores < THREADS)
        bench_note("With %ld cores, %d threads mostly take turns instead of contending.", cores, THREADS);
    on_the_idle_driver();
    if (bench_real_device())
        on_the_real_driver(bench_real_device());
}
