/* The other ways that engines record scopes: the C++ guard, the shared library, debug labels, and many small command
 * buffers. */
#include "contenders/rig.h"

static void compare_bindings(struct workload workload) {
    struct lane lanes[] = {
        {.contender = contender_gpulap(), .workload = workload},
        {.contender = contender_guard(), .workload = workload},
        {.contender = contender_shared(), .workload = workload},
    };
    rig_compare(lanes, COUNT_OF(lanes), rig_record_cost);
    rig_print_row(lanes, COUNT_OF(lanes));
    bench_figure(lane_ratio(&lanes[1], &lanes[0]), BENCH_NO_TARGET);
    bench_figure(lane_ratio(&lanes[2], &lanes[0]), BENCH_NO_TARGET);
}

/* Tracy writes no labels, so it sits those rows out. */
static void compare_whole_frames(struct workload workload) {
    struct lane lanes[] = {
        {.contender = contender_bare(), .workload = workload},
        {.contender = contender_gpulap(), .workload = workload},
        {.contender = workload.labels ? NULL : contender_tracy(), .workload = workload},
    };
    rig_compare(lanes, COUNT_OF(lanes), rig_whole_cost);
    rig_print_row(lanes, COUNT_OF(lanes));
    bench_figure(lane_ratio(&lanes[1], &lanes[0]), BENCH_NO_TARGET);
    bench_figure(lane_ratio(&lanes[1], &lanes[2]), BENCH_NO_TARGET);
}

static void whole_frames_on(const struct bench_device *device, const char *title) {
    bench_table(title, "bare|gpulap|Tracy|gpulap/bare|gpulap/Tracy");
    compare_whole_frames((struct workload){.device = device, .scopes = 1000});
    for (uint32_t scopes = 1000; scopes <= 10000 && device->features & GPULAP_FEATURE_DEBUG_UTILS; scopes *= 10)
        compare_whole_frames((struct workload){.device = device, .scopes = scopes, .labels = true});
    for (uint32_t buffers = 2000; buffers <= 20000; buffers *= 10)
        compare_whole_frames((struct workload){.device = device, .scopes = SCOPE_GROUP * buffers, .buffers = buffers});
}

void bench_suite_interfaces(void) {
    contender_tracy();
    contender_shared();
    bench_table("Begin and end on a driver that does nothing, ns per scope",
                "C macros|C++ guard|shared library|guard/C|shared/C");
    for (uint32_t scopes = 1000; scopes <= 10000; scopes *= 10) {
        compare_bindings((struct workload){.device = bench_idle_device(), .scopes = scopes});
        compare_bindings((struct workload){.device = bench_idle_device(), .scopes = scopes, .named = true});
    }

    whole_frames_on(bench_null_device(), "Record and retire on a driver with no GPU, ns per scope");
    if (bench_real_device())
        whole_frames_on(bench_real_device(), "Record and retire on the real driver, ns per scope");
}
