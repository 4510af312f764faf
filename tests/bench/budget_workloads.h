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

#endif
