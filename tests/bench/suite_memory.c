/* What the allocation ledger costs for each event, and the watcher for each second. */
#include "bench.h"

#include <gpulap/memory.h>
#include <gpulap/monitor.h>
#include <gpulap/sink.h>

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define PAIRS_A_FRAME 500
#define MEMORY(number) ((VkDeviceMemory)(uintptr_t)(number))

struct ledger_rig {
    gpulap_profiler *profiler;
    gpulap_ledger *ledger;
    uint64_t *handles; /* of the live allocations, or of the buffers in one block */
    size_t live;
    bool binds;
    uint64_t last_handle, random, events;
};

static void count_events(void *rig, const gpulap_event *events, size_t count) {
    (void)events;
    ((struct ledger_rig *)rig)->events += count;
}

static void start_item(struct ledger_rig *rig, size_t index) {
    const uint64_t handle = rig->handles[index] = rig->last_handle += 64;
    if (rig->binds)
        gpulap_track_bind(rig->ledger, VK_OBJECT_TYPE_BUFFER, handle, MEMORY(1), index * 4096, 4096);
    else
        gpulap_track_allocation(rig->ledger, MEMORY(handle), 4096 + index, (uint32_t)index % 4);
}

/* Replaces items at random, so that the caches do not help, and delivers the events. */
static double time_ledger_frame(void *user) {
    struct ledger_rig *rig = user;
    size_t indices[PAIRS_A_FRAME];
    uint64_t handles[PAIRS_A_FRAME];
    for (size_t i = 0, stride = rig->live / PAIRS_A_FRAME; i < PAIRS_A_FRAME; i++) {
        rig->random = rig->random * 6364136223846793005u + 1;
        indices[i] = i * 199 % PAIRS_A_FRAME * stride + (rig->random >> 33) % stride;
        handles[i] = rig->handles[indices[i]];
    }
    const int64_t start_ns = gpulap_now_ns();
    for (size_t i = 0; i < PAIRS_A_FRAME; i++) {
        if (rig->binds)
            gpulap_track_unbind(rig->ledger, VK_OBJECT_TYPE_BUFFER, handles[i]);
        else
            gpulap_track_free(rig->ledger, MEMORY(handles[i]));
        start_item(rig, indices[i]);
    }
    gpulap_flush(rig->profiler);
    return bench_since_ns(start_ns) / (2 * PAIRS_A_FRAME);
}

static void measure_ledger(const char *what, bool binds, size_t live, double target_ns) {
    struct ledger_rig rigs[2];
    struct bench_entry entries[2];
    for (size_t i = 0; i < 2; i++) {
        struct ledger_rig *rig = &rigs[i];
        *rig = (struct ledger_rig){.live = i ? live * 10 : live, .binds = binds};
        rig->handles = bench_allocate(rig->live, sizeof *rig->handles);
        BENCH_REQUIRE(gpulap_create_without_gpu(NULL, &rig->profiler) == GPULAP_OK);
        BENCH_REQUIRE(gpulap_create_ledger(NULL, &rig->ledger) == GPULAP_OK);
        gpulap_track_allocation(rig->ledger, MEMORY(1), rig->live * 4096, 0);
        for (size_t index = 0; index < rig->live; index++)
            start_item(rig, index);
        gpulap_attach_ledger(rig->ledger, rig->profiler);
        gpulap_add_sink(rig->profiler, &(gpulap_sink){.user = rig, .events = count_events}, NULL);
        rig->events = 0;
        entries[i] = (struct bench_entry){.trial = time_ledger_frame, .user = rig};
    }
    bench_measure(entries, 2, 5, 201);
    bench_row("%zu %s", live, what);
    bench_figure(entries[0].result.median, target_ns);
    bench_figure(entries[1].result.median, 2 * target_ns);
    bench_figure(entries[1].result.median / entries[0].result.median, BENCH_NO_TARGET);
    for (size_t i = 0; i < 2; i++) {
        BENCH_REQUIRE(rigs[i].events > 2 * PAIRS_A_FRAME);
        gpulap_destroy_ledger(rigs[i].ledger);
        gpulap_destroy(rigs[i].profiler);
        free(rigs[i].handles);
    }
}

static double process_cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* The process's share of a core, over a little more than this many seconds. */
static double percent_while_asleep(time_t seconds) {
    const int64_t start_ns = gpulap_now_ns();
    const double start_cpu_ns = process_cpu_ns();
    nanosleep(&(struct timespec){bench_is_quick() ? 0 : seconds, 250000000}, NULL);
    return (process_cpu_ns() - start_cpu_ns) / bench_since_ns(start_ns) * 100;
}

static void measure_watcher(void) {
    int descriptors[1000];
    for (size_t i = 0; i < COUNT_OF(descriptors); i++)
        BENCH_REQUIRE((descriptors[i] = dup(STDERR_FILENO)) >= 0);
    const double idle_percent = percent_while_asleep(1); /* a driver has threads of its own */
    gpulap_watcher *watcher;
    const double start_cpu_ns = process_cpu_ns();
    BENCH_REQUIRE(gpulap_start_watcher(NULL, &watcher) == GPULAP_OK);
    percent_while_asleep(0);
    bench_table("Watcher at 100 ms", "to start, ms|then, % of a core");
    bench_row("1000 descriptors");
    bench_figure((process_cpu_ns() - start_cpu_ns) / 1e6, BENCH_NO_TARGET);
    bench_figure(percent_while_asleep(3) - idle_percent, 0.5);
    BENCH_REQUIRE(gpulap_stop_watcher(watcher).resident_bytes > 0);
    for (size_t i = 0; i < COUNT_OF(descriptors); i++)
        close(descriptors[i]);
}

void bench_suite_memory(void) {
    bench_table("Ledger, ns an event with its counters and delivery", "as named|ten times as many|ratio");
    measure_ledger("live allocations", false, bench_is_quick() ? 10000 : 100000, 150);
    measure_ledger("bindings in one block", true, 1000, BENCH_NO_TARGET);
    measure_watcher();
}
