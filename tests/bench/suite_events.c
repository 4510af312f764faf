/* What a CPU event costs its thread, beside two readings of the clock and Tracy's ZoneScoped, and what the drain costs.
 */
#include "contenders/contender.h"

#include "os/cycles.h"

#include <gpulap/cpu.h>
#include <gpulap/sink.h>

#include <dlfcn.h>
#include <stdlib.h>

struct event_rig {
    gpulap_profiler *profiler;
    struct cycle_counter cycles;
    void (*run_tracy_zones)(uint32_t count);
    uint32_t count;
    uint64_t delivered;
};

/* Defines a trial that does `work` for each event of a frame, and drains them afterwards. */
#define EVENT_TRIAL(name, work)                           \
    static double name(void *user) {                      \
        const struct event_rig *rig = user;               \
        const int64_t start_ns = gpulap_now_ns();         \
        for (uint32_t i = 0; i < rig->count; i++) {       \
            work;                                         \
            ENGINE_WORK();                                \
        }                                                 \
        const double taken_ns = bench_since_ns(start_ns); \
        gpulap_flush(rig->profiler);                      \
        return taken_ns / rig->count;                     \
    }

EVENT_TRIAL(time_clock_reads, gpulap_now_ns(); gpulap_now_ns())
EVENT_TRIAL(time_counter_reads, gpulap_cycles_read(&rig->cycles); gpulap_cycles_read(&rig->cycles))
EVENT_TRIAL(time_cpu_scopes, GPULAP_CPU_BEGIN(rig->profiler, "work"); GPULAP_CPU_END(rig->profiler))
EVENT_TRIAL(time_named_scopes, GPULAP_CPU_BEGIN_NAMED(rig->profiler, "rocks/granite_04.png");
            GPULAP_CPU_END(rig->profiler))
EVENT_TRIAL(time_filtered_scopes, GPULAP_CPU_BEGIN_IN(rig->profiler, "work", "off"); GPULAP_CPU_END(rig->profiler))
EVENT_TRIAL(time_instants, GPULAP_INSTANT(rig->profiler, "miss"))
EVENT_TRIAL(time_counters, GPULAP_COUNTER(rig->profiler, "draws", i, GPULAP_UNIT_NONE))

static double time_tracy_zones(void *user) {
    const struct event_rig *rig = user;
    const int64_t start_ns = gpulap_now_ns();
    rig->run_tracy_zones(rig->count);
    return bench_since_ns(start_ns) / rig->count;
}

static double time_drain(void *user) {
    struct event_rig *rig = user;
    rig->delivered = 0;
    for (uint32_t i = 0; i < rig->count; i++) {
        GPULAP_CPU_BEGIN(rig->profiler, "work");
        GPULAP_CPU_END(rig->profiler);
    }
    const int64_t start_ns = gpulap_now_ns();
    gpulap_flush(rig->profiler);
    BENCH_REQUIRE(rig->delivered == 2 * rig->count);
    return bench_since_ns(start_ns) / rig->count;
}

static void count_delivered(void *user, const gpulap_event *events, size_t count) {
    (void)events;
    ((struct event_rig *)user)->delivered += count;
}

static void load_tracy_zones(struct event_rig *rig) {
    if (!contender_tracy())
        return;
    char *path = bench_path_beside("gpulap-bench-zones.so");
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    free(path);
    BENCH_REQUIRE(module);
    rig->run_tracy_zones = (void (*)(uint32_t))dlsym(module, "bench_run_tracy_zones");
}

static void measure_cpu_scopes(struct event_rig *rig) {
    struct bench_entry entries[] = {
        {.trial = time_clock_reads, .user = rig},
        {.trial = time_counter_reads, .user = rig},
        {.trial = rig->run_tracy_zones ? time_tracy_zones : NULL, .user = rig},
        {.trial = time_cpu_scopes, .user = rig},
        {.trial = time_drain, .user = rig},
    };
    bench_measure(entries, COUNT_OF(entries), 3, 41);
    bench_row("%u a frame", rig->count);
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        bench_cell(entries[i].result);
    bench_figure(entries[3].result.median / entries[2].result.median, 1);
    bench_figure(entries[3].result.median / entries[0].result.median, 1.25);
}

static void measure_other_events(struct event_rig *rig) {
    struct bench_entry entries[] = {
        {.trial = time_named_scopes, .user = rig}, {.trial = time_instants, .user = rig},
        {.trial = time_counters, .user = rig},     {.trial = time_filtered_scopes, .user = rig},
        {.trial = time_cpu_scopes, .user = rig},
    };
    bench_table("Other CPU events, ns each", "run-time name|instant|counter|filtered out|past a filter");
    bench_measure(entries, 3, 3, 41);
    gpulap_set_cpu_category(rig->profiler, "off", false);
    bench_measure(entries + 3, 2, 3, 41);
    bench_row("%u a frame", rig->count);
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        bench_cell(entries[i].result);
}

void bench_suite_events(void) {
    struct event_rig rig = {.cycles = gpulap_cycles_choose_counter()};
    BENCH_REQUIRE(gpulap_create_without_gpu(NULL, &rig.profiler) == GPULAP_OK);
    gpulap_add_sink(rig.profiler, &(gpulap_sink){.user = &rig, .events = count_delivered}, NULL);
    bench_table("CPU scopes, ns each",
                "2 clock reads|2 counter reads|Tracy|gpulap|its drain|gpulap/Tracy|gpulap/clock");
    load_tracy_zones(&rig);
    for (rig.count = 1000; rig.count <= 100000; rig.count *= 10)
        measure_cpu_scopes(&rig);
    rig.count = 10000;
    measure_other_events(&rig);
    gpulap_destroy(rig.profiler);
}
