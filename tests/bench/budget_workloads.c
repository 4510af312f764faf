/* The frames that the budget suite times. The controller was not tuned on the last two. */
#include "budget_workloads.h"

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
