/* The frames that the budget suite times on a real device. */
#ifndef BENCH_BUDGET_WORKLOADS_H
#define BENCH_BUDGET_WORKLOADS_H

#include "common/workload.h"
#include "renderer/scene.h"

struct budget_rig {
    struct gpu *gpu;
    struct gpu_pipeline dispatch;
    struct scene scene;
    struct gpu_buffer source, target;
    uint32_t groups;
    uint32_t iterations; /* for a dispatch of about 20 microseconds */
    uint32_t dispatches;
};

struct budget_workload {
    const char *name;
    /* With `shares_stamps`, neighbours are parted by GPULAP_NEXT. `recorder` may be null. */
    void (*record)(const struct budget_rig *rig, VkCommandBuffer commands, gpulap_recorder *recorder, uint32_t frame,
                   bool shares_stamps);
    bool is_serial; /* a barrier follows each scope, so that its time does not depend on its neighbours' stamps */
};

#define BUDGET_WORKLOAD_COUNT 5
extern const struct budget_workload budget_workloads[BUDGET_WORKLOAD_COUNT];

#define BUDGET_COPY_BYTES (32u << 20)
#define DISPATCH_NS 20000

struct budget_run {
    struct budget_rig rig;
    VkCommandBuffer commands;
    VkFence fence;
    VkQueryPool pool;
};

/* Set the rig's `gpu` first. The caller destroys the pool. */
void budget_open_run(struct budget_run *run);

/* The GPU time of one frame, between two timestamps of the suite's own. `profiler` may be null. */
double budget_time_frame(struct budget_run *run, const struct budget_workload *workload, gpulap_profiler *profiler,
                         uint32_t number, bool shares_stamps);

#endif
