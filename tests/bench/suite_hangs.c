/* What breadcrumbs and the watchdog cost: on the GPU, while recording, and while idle. */
#include "budget_workloads.h"
#include "device.h"

#include <gpulap/hang.h>

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define GPU_ROUNDS 101
#define CPU_ROUNDS 1001
#define SCOPES 1000

static PFN_vkCmdWriteBufferMarkerAMD write_marker;

/* ---- GPU time ---- */

/* What other tools write: one marker where a scope ends, and one where the next begins. */
static VKAPI_ATTR void VKAPI_CALL write_pair(VkCommandBuffer commands, VkPipelineStageFlagBits stage, VkBuffer buffer,
                                             VkDeviceSize offset, uint32_t marker) {
    write_marker(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, buffer, offset + sizeof marker, marker);
    write_marker(commands, stage, buffer, offset, marker);
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL device_function_with_pair(VkDevice device, const char *name) {
    return strstr(name, "BufferMarker") ? (PFN_vkVoidFunction)write_pair : vkGetDeviceProcAddr(device, name);
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL instance_function_with_pair(VkInstance instance, const char *name) {
    return strcmp(name, "vkGetDeviceProcAddr") == 0 ? (PFN_vkVoidFunction)device_function_with_pair
                                                    : vkGetInstanceProcAddr(instance, name);
}

enum crumb_kind {
    NO_CRUMBS,
    MARKERS,
    STAMPS,
    STAMPS_AND_MARKERS,
    MARKER_PAIRS,
    CRUMB_KINDS
};

/* Scopes without work take so little that no budget can be held. */
static void ignore_diagnostic(void *user, const gpulap_diagnostic *diagnostic) {
    (void)user, (void)diagnostic;
}

static gpulap_profiler *create_profiler(enum crumb_kind kind, float budget_percent) {
    gpulap_desc desc = gpu_profiler_desc(bench_gpu());
    desc.labels_off = true;
    desc.timing_off = kind != STAMPS && kind != STAMPS_AND_MARKERS;
    desc.gpu_budget_percent = budget_percent;
    desc.host.log = budget_percent > 0 ? ignore_diagnostic : NULL;
    desc.features |= kind != NO_CRUMBS && kind != STAMPS ? GPULAP_FEATURE_BUFFER_MARKERS : 0;
    if (kind == MARKER_PAIRS)
        desc.get_instance_proc_addr = instance_function_with_pair;
    gpulap_profiler *profiler;
    BENCH_REQUIRE(gpulap_create(&desc, &profiler) == GPULAP_OK);
    return profiler;
}

static double median_difference(double times_ns[][CRUMB_KINDS], uint32_t rounds, int kind, int other) {
    double differences[GPU_ROUNDS];
    for (uint32_t round = 0; round < rounds; round++)
        differences[round] = times_ns[round][kind] - (other < 0 ? 0 : times_ns[round][other]);
    return bench_summarise(differences, rounds).median;
}

static void measure_gpu_time(struct budget_run *run, const struct budget_workload *workload) {
    const uint32_t rounds = bench_is_quick() ? 1 : GPU_ROUNDS;
    gpulap_profiler *profilers[CRUMB_KINDS];
    double times_ns[GPU_ROUNDS][CRUMB_KINDS];
    for (int kind = 0; kind < CRUMB_KINDS; kind++)
        profilers[kind] = create_profiler((enum crumb_kind)kind, 0);
    for (uint32_t round = 0; round < rounds; round++) {
        for (int turn = 0; turn < CRUMB_KINDS; turn++) {
            const int kind = (int)(hash_number(round) >> 60) % CRUMB_KINDS + turn * (int)(1 + round % 4);
            times_ns[round][kind % CRUMB_KINDS] =
                budget_time_frame(run, workload, profilers[kind % CRUMB_KINDS], round, false);
        }
    }
    for (int kind = 0; kind < CRUMB_KINDS; kind++)
        gpulap_destroy(profilers[kind]);
    const double frame_ns = median_difference(times_ns, rounds, NO_CRUMBS, -1);
    bench_row("%s", workload->name);
    bench_figure(frame_ns / 1e6, BENCH_NO_TARGET);
    bench_figure(100 * median_difference(times_ns, rounds, MARKERS, NO_CRUMBS) / frame_ns, 0.1);
    bench_figure(100 * median_difference(times_ns, rounds, STAMPS_AND_MARKERS, STAMPS) / frame_ns, 0.1);
    bench_figure(100 * median_difference(times_ns, rounds, MARKER_PAIRS, NO_CRUMBS) / frame_ns, BENCH_NO_TARGET);
}

/* ---- CPU time ---- */

struct scope_loop {
    struct budget_run *run;
    enum crumb_kind kind;
    gpulap_profiler *profiler; /* null for the bare calls */
    VkQueryPool pool;
};

static void record_bare_scopes(const struct scope_loop *loop) {
    const PFN_vkCmdWriteTimestamp write_timestamp = BENCH_FUNCTION(bench_real_device(), vkCmdWriteTimestamp);
    const VkCommandBuffer commands = loop->run->commands;
    const bool stamps = loop->kind >= STAMPS, marks = loop->kind == MARKERS || loop->kind == STAMPS_AND_MARKERS;
    for (uint32_t i = 0; i < SCOPES; i++) {
        if (stamps)
            write_timestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, loop->pool, 2 * i);
        if (marks)
            write_marker(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, loop->run->rig.target.handle, 0, i);
        if (stamps)
            write_timestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, loop->pool, 2 * i + 1);
    }
}

static double time_scopes(void *user) {
    const struct scope_loop *loop = user;
    const struct budget_run *run = loop->run;
    const gpulap_frame_id frame = gpulap_begin_frame(loop->profiler);
    gpu_begin_commands(run->commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    vkCmdResetQueryPool(run->commands, loop->pool, 0, 2 * SCOPES);
    const int64_t start_ns = gpulap_now_ns();
    gpulap_recorder *volatile recorder = gpulap_begin_commands(loop->profiler, frame, run->commands, NULL);
    for (uint32_t i = 0; loop->profiler && i < SCOPES; i++) {
        GPULAP_BEGIN(recorder, "scope");
        GPULAP_END(recorder);
    }
    gpulap_end_commands(recorder);
    if (!loop->profiler)
        record_bare_scopes(loop);
    const double cost_ns = bench_since_ns(start_ns) / SCOPES;
    VK_CHECK(vkEndCommandBuffer(run->commands));
    gpu_submit(&run->rig.gpu->graphics, 1, &run->commands, run->fence);
    gpulap_end_frame(loop->profiler, frame);
    gpu_wait(run->rig.gpu, run->fence);
    gpulap_retire_frame(loop->profiler, frame);
    return cost_ns;
}

/* The bare calls and gpulap, each with the markers and without. */
static void measure_cpu_time(struct budget_run *run, VkQueryPool pool, const char *name, enum crumb_kind bare,
                             enum crumb_kind without, float budget_percent) {
    struct scope_loop loops[] = {{run, bare, NULL, pool},
                                 {run, bare + 1, NULL, pool},
                                 {run, without, create_profiler(without, budget_percent), pool},
                                 {run, without + 1, create_profiler(without + 1, budget_percent), pool}};
    struct bench_entry entries[COUNT_OF(loops)];
    for (size_t i = 0; i < COUNT_OF(loops); i++)
        entries[i] = (struct bench_entry){.trial = time_scopes, .user = &loops[i]};
    bench_measure(entries, COUNT_OF(entries), 20, CPU_ROUNDS);
    bench_row("%s", name);
    for (size_t i = 0; i < COUNT_OF(loops); i++) {
        bench_figure(entries[i].result.median, BENCH_NO_TARGET);
        gpulap_destroy(loops[i].profiler);
    }
    bench_figure((entries[3].result.median - entries[2].result.median) /
                     (entries[1].result.median - entries[0].result.median),
                 1.1);
}

static void measure_markers(struct budget_run *run) {
    bench_table("GPU time that markers add, % of the unprofiled frame",
                "frame ms|timing off|beside stamps|a TOP and BOTTOM pair");
    for (int i = 0; i < BUDGET_WORKLOAD_COUNT; i++)
        measure_gpu_time(run, &budget_workloads[i]);

    const VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                        .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                        .queryCount = 2 * SCOPES};
    VkQueryPool pool;
    VK_CHECK(vkCreateQueryPool(run->rig.gpu->device, &info, NULL, &pool));
    bench_table("Recording, ns per scope", "bare|bare, marker|gpulap|gpulap, marker|added/marker's call");
    measure_cpu_time(run, pool, "timed", STAMPS, STAMPS, 0);
    measure_cpu_time(run, pool, "1% budget", NO_CRUMBS, STAMPS, 1);
    measure_cpu_time(run, pool, "timing off", NO_CRUMBS, NO_CRUMBS, 0);
    vkDestroyQueryPool(run->rig.gpu->device, pool, NULL);
}

/* ---- The watchdog ---- */

static double process_cpu_share(double seconds) {
    const clock_t start = clock();
    nanosleep(&(struct timespec){(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)}, NULL);
    return (double)(clock() - start) / CLOCKS_PER_SEC / seconds;
}

/* With a frame that has finished and is not retired, as when an editor sits idle. Many share the measuring, since one
 * takes less than a coarse clock can show. */
static void measure_idle_watchdog(void) {
    enum {
        WATCHDOGS = 16
    };
    const double seconds = bench_is_quick() ? 0.1 : 4;
    struct bench_commands commands = bench_commands_create(bench_null_device(), 1);
    gpulap_profiler *profilers[WATCHDOGS];
    const double without = process_cpu_share(seconds / 2);
    for (int i = 0; i < WATCHDOGS; i++) {
        const gpulap_desc desc = bench_desc(bench_null_device());
        BENCH_REQUIRE(gpulap_create(&desc, &profilers[i]) == GPULAP_OK);
        bench_commands_begin(&commands);
        const gpulap_frame_id frame = gpulap_begin_frame(profilers[i]);
        gpulap_recorder *recorder = gpulap_begin_commands(profilers[i], frame, commands.buffers[0], NULL);
        for (int scope = 0; scope < SCOPES; scope++) {
            GPULAP_BEGIN(recorder, "scope");
            GPULAP_END(recorder);
        }
        gpulap_end_commands(recorder);
        bench_commands_run(&commands);
        BENCH_REQUIRE(gpulap_watch_for_hangs(profilers[i], NULL) == GPULAP_OK);
        process_cpu_share(0.007); /* so that they do not wake together */
    }
    bench_table("The idle watchdog", "% of a core");
    bench_row("a frame of %d scopes pending", SCOPES);
    bench_figure(100 * (process_cpu_share(seconds) - without) / WATCHDOGS, 0.1);
    for (int i = 0; i < WATCHDOGS; i++)
        gpulap_destroy(profilers[i]);
    bench_commands_destroy(&commands);
}

void bench_suite_hangs(void) {
    measure_idle_watchdog();
    struct budget_run run = {.rig.gpu = bench_gpu()};
    if (!run.rig.gpu || !bench_has_markers()) {
        bench_note("The markers' figures need a device with VK_AMD_buffer_marker.");
        return;
    }
    write_marker = BENCH_FUNCTION(bench_real_device(), vkCmdWriteBufferMarkerAMD);
    const struct gpu_object *mark = run.rig.gpu->objects;
    budget_open_run(&run);
    measure_markers(&run);
    bench_note("Device: %s", run.rig.gpu->properties.deviceName);
    vkDestroyQueryPool(run.rig.gpu->device, run.pool, NULL);
    gpu_destroy_objects(run.rig.gpu, mark);
}
