/* The frames that the budget suite times. The controller was not tuned on the last two. */
#include "budget_workloads.h"

#include <math.h>
#include <stdio.h>

static void record_dispatches(const struct budget_rig *rig, VkCommandBuffer commands, gpulap_recorder *recorder,
                              bool shares_stamps, bool barriers) {
    gpu_bind(commands, &rig->dispatch);
    for (uint32_t i = 0; i < rig->dispatches; i++) {
        if (i && shares_stamps)
            GPULAP_NEXT(recorder, "dispatch");
        else
            GPULAP_BEGIN(recorder, "dispatch");
        workload_dispatch(commands, &rig->dispatch, rig->groups, rig->iterations);
        if (barriers)
            gpu_barrier(commands);
        if (!shares_stamps || i + 1 == rig->dispatches)
            GPULAP_END(recorder);
    }
}

static void record_with_barriers(const struct budget_rig *rig, VkCommandBuffer commands, gpulap_recorder *recorder,
                                 uint32_t frame, bool shares_stamps) {
    (void)frame;
    record_dispatches(rig, commands, recorder, shares_stamps, true);
}

static void record_without_barriers(const struct budget_rig *rig, VkCommandBuffer commands, gpulap_recorder *recorder,
                                    uint32_t frame, bool shares_stamps) {
    (void)frame;
    record_dispatches(rig, commands, recorder, shares_stamps, false);
}

static void record_renderer(const struct budget_rig *rig, VkCommandBuffer commands, gpulap_recorder *recorder,
                            uint32_t frame, bool shares_stamps) {
    (void)shares_stamps;
    for (int pass = 0; pass < SCENE_PASS_COUNT; pass++)
        scene_record(&rig->scene, (enum scene_pass)pass, frame, commands, recorder);
}

/* Passes of overlapping jobs of many lengths, of which one runs every other frame and one every tenth. */
static void record_nested_passes(const struct budget_rig *rig, VkCommandBuffer commands, gpulap_recorder *recorder,
                                 uint32_t frame, bool shares_stamps) {
    (void)shares_stamps;
    gpu_bind(commands, &rig->dispatch);
    for (uint32_t pass = 0; pass < rig->dispatches / 16 + 2; pass++) {
        if ((pass == 1 && frame % 2) || (pass == 2 && frame % 10))
            continue;
        char name[32];
        (void)snprintf(name, sizeof name, "pass %u", pass);
        GPULAP_BEGIN_NAMED(recorder, name);
        for (uint32_t job = 0; job < 2 + pass % 7; job++) {
            (void)snprintf(name, sizeof name, "job %u", job);
            GPULAP_BEGIN_NAMED(recorder, name);
            workload_dispatch(commands, &rig->dispatch, rig->groups << job % 3,
                              rig->iterations * (1 + (pass + job) % 9) / 2);
            GPULAP_END(recorder);
        }
        gpu_barrier(commands);
        GPULAP_END(recorder);
    }
}

/* Buffer copies of many sizes, each waited for, with dispatches between them that are not in any scope. */
static void record_copies(const struct budget_rig *rig, VkCommandBuffer commands, gpulap_recorder *recorder,
                          uint32_t frame, bool shares_stamps) {
    (void)frame, (void)shares_stamps;
    for (uint32_t i = 0; i < rig->dispatches / 2; i++) {
        GPULAP_BEGIN(recorder, "copy");
        vkCmdCopyBuffer(commands, rig->source.handle, rig->target.handle, 1,
                        &(VkBufferCopy){.size = BUDGET_COPY_BYTES >> i % 4});
        gpu_barrier(commands);
        GPULAP_END(recorder);
        if (i % 5 == 2)
            workload_run(commands, &rig->dispatch, rig->groups, 2 * rig->iterations);
    }
}

const struct budget_workload budget_workloads[BUDGET_WORKLOAD_COUNT] = {
    {"dispatches, barriers", record_with_barriers, true},
    {"dispatches, no barriers", record_without_barriers, false},
    {"renderer", record_renderer, false},
    {"nested passes", record_nested_passes, false},
    {"copies, barriers", record_copies, true},
};

/* ---- Running them ---- */

double budget_time_frame(struct budget_run *run, const struct budget_workload *workload, gpulap_profiler *profiler,
                         uint32_t number, bool shares_stamps) {
    const struct gpu *gpu = run->rig.gpu;
    const gpulap_frame_id frame = gpulap_begin_frame(profiler);
    gpu_begin_commands(run->commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    vkCmdResetQueryPool(run->commands, run->pool, 0, 2);
    vkCmdWriteTimestamp(run->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, run->pool, 0);
    gpulap_recorder *recorder = gpulap_begin_commands(profiler, frame, run->commands, NULL);
    workload->record(&run->rig, run->commands, recorder, number, shares_stamps);
    gpulap_resolve(recorder);
    gpulap_end_commands(recorder);
    vkCmdWriteTimestamp(run->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, run->pool, 1);
    VK_CHECK(vkEndCommandBuffer(run->commands));
    gpu_submit(&gpu->graphics, 1, &run->commands, run->fence);
    gpulap_end_frame(profiler, frame);
    gpu_wait(gpu, run->fence);
    gpulap_retire_frame(profiler, frame);
    uint64_t ticks[2];
    VK_CHECK(vkGetQueryPoolResults(gpu->device, run->pool, 0, 2, sizeof ticks, ticks, sizeof *ticks,
                                   VK_QUERY_RESULT_64_BIT));
    return (double)(ticks[1] - ticks[0]) * gpu->properties.limits.timestampPeriod;
}

static void size_dispatches(struct budget_run *run) {
    struct budget_rig *rig = &run->rig;
    for (int step = 0; step < 6; step++) {
        const double each_ns = budget_time_frame(run, &budget_workloads[0], NULL, 0, false) / rig->dispatches;
        rig->iterations =
            (uint32_t)fmin(fmax(rig->iterations * (double)DISPATCH_NS / each_ns, 1), WORKLOAD_MAX_ITERATIONS / 8.0);
    }
}

void budget_open_run(struct budget_run *run) {
    struct budget_rig *rig = &run->rig;
    const bool is_cpu = rig->gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    rig->dispatch = workload_create(rig->gpu);
    rig->scene = scene_create(rig->gpu, &(struct scene_options){0});
    rig->source = gpu_create_buffer(rig->gpu, BUDGET_COPY_BYTES, VK_BUFFER_USAGE_TRANSFER_SRC_BIT, false);
    rig->target = gpu_create_buffer(rig->gpu, BUDGET_COPY_BYTES, VK_BUFFER_USAGE_TRANSFER_DST_BIT, false);
    rig->groups = is_cpu ? 1 : 2048;
    rig->iterations = 256;
    rig->dispatches = is_cpu ? 4 : 500;
    run->commands = gpu_create_commands(rig->gpu, &rig->gpu->graphics, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    run->fence = gpu_create_fence(rig->gpu, false);
    const VkQueryPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2};
    VK_CHECK(vkCreateQueryPool(rig->gpu->device, &info, NULL, &run->pool));
    size_dispatches(run);
}
