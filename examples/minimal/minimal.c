/* The explicit calls, with no interception: times three dispatches in each frame, and prints the last frame's tree.
 * The gpu_ and workload_ calls stand in for an engine's own Vulkan code. */
#include "common/workload.h"

#include <gpulap/gpulap.h>
#include <gpulap/sinks.h>

int main(void) {
    struct gpu gpu;
    if (!gpu_open(&gpu, NULL))
        return 1;
    const struct gpu_pipeline work = workload_create(&gpu);
    VkCommandBuffer commands = gpu_create_commands(&gpu, &gpu.graphics, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    VkFence fence = gpu_create_fence(&gpu, false);

    const gpulap_desc desc = {
        .get_instance_proc_addr = vkGetInstanceProcAddr,
        .instance = gpu.instance,
        .physical_device = gpu.physical_device,
        .device = gpu.device,
        .queue_family = gpu.graphics.family,
        .features = gpu.features, /* the GPULAP_FEATURE_* that the device was created with */
    };
    gpulap_profiler *profiler;
    const gpulap_result result = gpulap_create(&desc, &profiler); /* if it fails, the calls below do nothing */

    for (int i = 0; i < 10; i++) {
        const gpulap_frame_id frame = gpulap_begin_frame(profiler);
        gpu_begin_commands(commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
        gpulap_recorder *rec = gpulap_begin_commands(profiler, frame, commands, NULL);

        GPULAP_BEGIN(rec, "simulation");
        GPULAP_BEGIN(rec, "cloth");
        workload_run(commands, &work, 64, 1000);
        GPULAP_NEXT(rec, "water"); /* ends "cloth" and begins its sibling */
        workload_run(commands, &work, 64, 2000);
        GPULAP_END(rec);
        GPULAP_NEXT(rec, "lighting");
        workload_run(commands, &work, 64, 4000);
        GPULAP_END(rec);

        gpulap_resolve(rec);
        gpulap_end_commands(rec);
        VK_CHECK(vkEndCommandBuffer(commands));
        gpu_submit(&gpu.graphics, 1, &commands, fence);
        gpulap_end_frame(profiler, frame);

        gpu_wait(&gpu, fence); /* an engine waits a few frames later, and retires the frame there */
        gpulap_retire_frame(profiler, frame);
    }
    gpulap_print_frame(gpulap_latest_frame(profiler), stdout);

    gpulap_destroy(profiler);
    gpu_close(&gpu);
    return result != GPULAP_OK;
}
