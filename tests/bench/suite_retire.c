/* What it costs to get a frame's results: for gpulap every call outside the recorders, with the tree and no sink; for
 * Tracy its collect, which leaves the tree to the viewer; for the bare driver one read and one reset. */
#include "contenders/rig.h"

enum {
    BARE,
    RESOLVED,
    HOST_READ,
    TRACY,
    LANES
};

/* Returns gpulap's cost with a resolve. */
static double compare_retiring(struct workload workload) {
    struct lane lanes[] = {
        {.contender = contender_bare(), .workload = workload},
        {.contender = contender_gpulap(), .workload = workload},
        {.contender = contender_gpulap(), .workload = workload},
        {.contender = contender_tracy(), .workload = workload},
    };
    const double target = workload.scopes == 1000 && !workload.threads ? 0.5 : BENCH_NO_TARGET;
    lanes[HOST_READ].workload.host_read = true;
    rig_compare(lanes, LANES, rig_retire_cost);
    rig_print_row(lanes, LANES);
    bench_figure(lane_ratio(&lanes[RESOLVED], &lanes[TRACY]), target);
    bench_figure(lane_ratio(&lanes[HOST_READ], &lanes[TRACY]), target);
    return lanes[RESOLVED].result.median;
}

/* Returns how gpulap's cost per scope grows from 1,000 scopes to 100,000. */
static double retire_on(const struct bench_device *device, const char *title) {
    bench_table(title, "bare|gpulap resolve|gpulap host read|Tracy|resolve/Tracy|host read/Tracy");
    compare_retiring((struct workload){.device = device, .scopes = 10});
    const double usual_ns = compare_retiring((struct workload){.device = device, .scopes = 1000});
    compare_retiring((struct workload){.device = device, .scopes = 1000, .nested = true});
    compare_retiring((struct workload){.device = device, .scopes = 1000, .nested = true, .named = true});
    compare_retiring((struct workload){.device = device, .scopes = 1000, .threads = 8});
    return compare_retiring((struct workload){.device = device, .scopes = 100000}) / usual_ns;
}

void bench_suite_retire(void) {
    contender_tracy();
    const struct bench_device *real = bench_real_device();
    const double null_growth = retire_on(bench_null_device(), "Retire on a driver with no GPU, ns per scope");
    const double real_growth = real ? retire_on(real, "Retire on the real driver, ns per scope") : NAN;

    bench_table("gpulap's cost per scope as the frame grows", "100000/1000");
    bench_row("null driver");
    bench_figure(null_growth, 2);
    bench_row("%s", real ? real->name : "no real driver");
    bench_figure(real_growth, 2);
}
