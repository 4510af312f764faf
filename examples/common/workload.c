/* Creates and dispatches workload.comp. */
#include "workload.h"

#include "workload.comp.h"

struct gpu_pipeline workload_create(struct gpu *gpu) {
    const struct gpu_resource result = {
        .buffer = gpu_create_buffer(gpu, sizeof(uint32_t), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, false).handle};
    return gpu_create_compute_pipeline(gpu, gpu_create_bindings(gpu, 1, &result),
                                       (struct gpu_shader){workload_comp, sizeof workload_comp});
}

void workload_dispatch(VkCommandBuffer commands, const struct gpu_pipeline *workload, uint32_t groups,
                       uint32_t iterations) {
    const uint32_t constants[] = {iterations, 0};
    gpu_push(commands, workload, constants, sizeof constants);
    vkCmdDispatch(commands, groups, 1, 1);
}

void workload_run(VkCommandBuffer commands, const struct gpu_pipeline *workload, uint32_t groups, uint32_t iterations) {
    gpu_barrier(commands);
    gpu_bind(commands, workload);
    workload_dispatch(commands, workload, groups, iterations);
}
