/* The worst frames: the first, one that is suddenly ten times larger, and a long run after that, in which gpulap
 * recalibrates its clock and gives pools back. The bare driver and Tracy make their pools before the first frame. */
#include "contenders/rig.h"

#include <unistd.h>

enum {
    CONTENDERS = 3,
    USUAL_SCOPES = 1000,
    SPIKE_SCOPES = 10000,
    RING_FRAMES = 5
};

struct runner {
    const struct contender *contender;
    struct workload workload;
    struct rig *rig;
};

static double frame_us(const struct runner *runner, uint32_t scopes) {
    const struct frame_cost cost = rig_run_frame(runner->rig, scopes);
    return (cost.record_ns + cost.retire_ns) / 1000;
}

static double first_frame(void *user) {
    struct runner *runner = user;
    rig_close(runner->rig);
    runner->rig = rig_open(runner->contender, &runner->workload);
    return frame_us(runner, USUAL_SCOPES);
}

static double sudden_frame(void *runner) {
    first_frame(runner);
    for (int frame = 0; frame < RING_FRAMES; frame++)
        frame_us(runner, USUAL_SCOPES);
    return frame_us(runner, SPIKE_SCOPES);
}

static double usual_frame(void *runner) {
    usleep(300);
    return frame_us(runner, USUAL_SCOPES);
}

static void compare_frames(struct runner *runners, const char *label, double (*trial)(void *), unsigned rounds) {
    struct bench_entry entries[CONTENDERS];
    for (size_t i = 0; i < CONTENDERS; i++)
        entries[i] = (struct bench_entry){.trial = runners[i].contender ? trial : NULL, .user = &runners[i]};
    bench_measure(entries, CONTENDERS, 0, rounds);
    bench_row("%s", label);
    for (size_t i = 0; i < CONTENDERS; i++)
        bench_cell(entries[i].result);
}

static void hitches_on(const struct bench_device *device, const char *title, unsigned long_run_frames) {
    const struct workload workload = {.device = device, .scopes = SPIKE_SCOPES};
    struct runner runners[CONTENDERS] = {
        {contender_bare(), workload, NULL}, {contender_gpulap(), workload, NULL}, {contender_tracy(), workload, NULL}};
    bench_table(title, "bare|gpulap|Tracy");
    compare_frames(runners, "the first frame, of 1000 scopes", first_frame, 5);
    compare_frames(runners, "10000 scopes after frames of 1000", sudden_frame, 5);
    compare_frames(runners, "a long run of 1000 after that", usual_frame, long_run_frames);
    for (size_t i = 0; i < CONTENDERS; i++)
        rig_close(runners[i].rig);
}

void bench_suite_hitches(void) {
    hitches_on(bench_null_device(), "Record and retire on a driver with no GPU, us per frame", 1000);
    if (bench_real_device() && !bench_real_device()->is_software)
        hitches_on(bench_real_device(), "Record and retire on the real driver, us per frame", 600);
}
