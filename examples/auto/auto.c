/* gpulap-auto-example [TRACE]: an engine that calls the loader's exports, links gpulap::auto, and writes only scopes.
 * The gpu_ and workload_ calls stand in for its own Vulkan code, which knows nothing of gpulap. */
#include "common/workload.h"

#include <gpulap/auto.h>
#include <gpulap/memory.h>
#include <gpulap/sinks.h>

static void record_frame(VkCommandBuffer commands, const struct gpu_pipeline *work) {
    GPULAP_CMD_BEGIN(commands, "simulation");
    GPULAP_CMD_BEGIN(commands, "cloth");
    workload_run(commands, work, 64, 1000);
    GPULAP_CMD_NEXT(commands, "water"); /* ends "cloth" and begins its sibling */
    workload_run(commands, work, 64, 2000);
    GPULAP_CMD_END(commands);
    GPULAP_CMD_NEXT(commands, "lighting");
    workload_run(commands, work, 64, 4000);
    GPULAP_CMD_END(commands);
}

int main(int argc, char **argv) {
    struct gpu gpu;
    if (!gpu_open(&gpu, NULL))
        return 1;
    gpulap_profiler *profiler = gpulap_profiler_of(gpu.device);
    const gpulap_result opened = argc > 1 ? gpulap_add_file_sink(profiler, argv[1]) : GPULAP_OK;

    const struct gpu_buffer terrain = gpu_create_buffer(&gpu, 16 << 20, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT, false);
    gpu_name(&gpu, VK_OBJECT_TYPE_BUFFER, (uint64_t)terrain.handle, "terrain");
    const struct gpu_pipeline work = workload_create(&gpu);
    VkCommandBuffer commands = gpu_create_commands(&gpu, &gpu.graphics, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    VkFence fence = gpu_create_fence(&gpu, false);

    for (int i = 0; i < 10; i++) {
        gpu_begin_commands(commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
        record_frame(commands, &work);
        VK_CHECK(vkEndCommandBuffer(commands));
        gpu_submit(&gpu.graphics, 1, &commands, fence);
        gpulap_mark_frame(profiler); /* a program that presents leaves this out */
        gpu_wait(&gpu, fence);
    }
    gpulap_print_frame(gpulap_latest_frame(profiler), stdout);
    gpulap_print_ledger(gpulap_ledger_of(gpu.device), 1, stdout);

    gpu_close(&gpu); /* vkDestroyDevice destroys the profiler, and finishes the trace */
    return opened != GPULAP_OK;
}
