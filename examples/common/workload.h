/* A dispatch that keeps the GPU busy for as long as you ask. */
#ifndef EXAMPLES_WORKLOAD_H
#define EXAMPLES_WORKLOAD_H

#include "pipelines.h"

#ifdef __cplusplus
extern "C" {
#endif

#define WORKLOAD_GROUP_SIZE 64
#define WORKLOAD_MAX_ITERATIONS 65535 /* lavapipe leaves a loop after this many */

struct gpu_pipeline workload_create(struct gpu *gpu);

/* Each invocation runs a chain of `iterations` dependent steps, so the time grows in proportion to that. It writes
 * nothing, so two dispatches overlap unless you put gpu_barrier between them. gpu_bind it first. */
void workload_dispatch(VkCommandBuffer commands, const struct gpu_pipeline *workload, uint32_t groups,
                       uint32_t iterations);

/* Records a barrier, binds the workload and dispatches it. */
void workload_run(VkCommandBuffer commands, const struct gpu_pipeline *workload, uint32_t groups, uint32_t iterations);

#ifdef __cplusplus
}
#endif

#endif
