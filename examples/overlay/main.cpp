// Shows the overlay in a window, over a made-up frame of compute work. Its C++ guards time the GPU and the CPU.
#include "common/workload.h"
#include "window.h"

#include <gpulap/gpulap.hpp>
#include <gpulap/memory.h>
#include <gpulap/overlay.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

// A scene whose lighting swells and fades, and whose probes are renewed now and then.
void record_scene(gpulap_recorder *rec, VkCommandBuffer commands, const gpu_pipeline &work, unsigned long index) {
    const auto run = [&](double weight) { workload_run(commands, &work, 16, uint32_t(weight * 100)); };
    {
        GPULAP_SCOPE(rec, "shadows");
        for (int cascade = 1; cascade <= 3; cascade++) {
            GPULAP_SCOPE(rec, "cascade");
            run(cascade * 3);
        }
    }
    {
        GPULAP_SCOPE(rec, "lighting");
        run(3);
        if (index % 50 == 49) {
            GPULAP_SCOPE(rec, "probes");
            run(100);
        }
        GPULAP_BEGIN(rec, "sun");
        run(10);
        GPULAP_NEXT(rec, "lamps");
        run(25 + 15 * std::sin(double(index) / 25));
        GPULAP_END(rec);
    }
    GPULAP_SCOPE(rec, "post");
    GPULAP_BEGIN(rec, "bloom");
    run(12);
    GPULAP_NEXT(rec, "tonemap");
    run(8);
    GPULAP_END(rec);
}

// Gives the overlay some memory to show. An engine would hook the ledger to its allocator.
void load_assets(gpu &device, gpulap_ledger *ledger) {
    const auto track = [&](const gpu_memory &memory, VkObjectType type, uint64_t object) {
        gpulap_track_allocation(ledger, memory.handle, memory.size_bytes, memory.type);
        gpulap_track_bind(ledger, type, object, memory.handle, 0, memory.size_bytes);
    };
    const gpu_image texture = gpu_create_image(&device, GPU_COLOR_FORMAT, {2048, 2048}, 2, VK_IMAGE_USAGE_SAMPLED_BIT);
    track(texture.memory, VK_OBJECT_TYPE_IMAGE, uint64_t(texture.handle));
    const gpu_buffer mesh = gpu_create_buffer(&device, 12 << 20, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT, false);
    track(mesh.memory, VK_OBJECT_TYPE_BUFFER, uint64_t(mesh.handle));
}

void run_frames(window &screen, gpulap_profiler *profiler, gpulap_overlay *overlay, unsigned long frame_count) {
    gpu &device = screen.gpu;
    const gpu_pipeline work = workload_create(&device);
    VkCommandBuffer commands = gpu_create_commands(&device, &device.graphics, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    VkFence fence = gpu_create_fence(&device, false);
    for (unsigned long index = 0; (!frame_count || index < frame_count) && screen.begin_frame(); index++) {
        const gpulap_frame_id frame = gpulap_begin_frame(profiler);
        ImGui::SetNextWindowPos({20, 20}, ImGuiCond_FirstUseEver);
        gpulap_draw_overlay(overlay, nullptr);

        gpu_begin_commands(commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
        gpulap_recorder *rec = gpulap_begin_commands(profiler, frame, commands, nullptr);
        {
            GPULAP_CPU_SCOPE(profiler, "record");
            GPULAP_SCOPE(rec, "scene");
            record_scene(rec, commands, work, index);
        }
        screen.draw(commands);
        gpulap_resolve(rec);
        gpulap_end_commands(rec);
        VK_CHECK(vkEndCommandBuffer(commands));
        screen.submit_and_present(commands, fence);
        gpulap_end_frame(profiler, frame);

        GPULAP_CPU_SCOPE_IN(profiler, "fence", "wait");
        gpu_wait(&device, fence);
        gpulap_retire_frame(profiler, frame);
    }
}

} // namespace

int main(int argc, char **argv) {
    bool validate = false;
    unsigned long frame_count = 0;
    for (int i = 1; i < argc; i++) {
        char *rest = argv[i];
        if (!std::strcmp(argv[i], "--frames") && i + 1 < argc)
            frame_count = std::strtoul(argv[++i], &rest, 10);
        if (!std::strcmp(argv[i], "--validate")) {
            validate = true;
        } else if (*rest) {
            (void)std::fprintf(stderr, "unexpected \"%s\"\nusage: %s [--frames N] [--validate]\n", argv[i], argv[0]);
            return 2;
        }
    }
    window screen;
    if (!screen.open(validate))
        return 1;

    const gpulap_desc desc = gpu_profiler_desc(&screen.gpu);
    gpulap_profiler *profiler;
    gpulap_create(&desc, &profiler);
    gpulap_overlay_desc overlay_desc = {};
    overlay_desc.target_ns = 16666667;
    gpulap_overlay *overlay;
    gpulap_add_overlay(profiler, &overlay_desc, &overlay);

    gpulap_ledger *ledger;
    gpulap_create_ledger(nullptr, &ledger);
    gpulap_set_ledger_device(ledger, vkGetInstanceProcAddr, screen.gpu.instance, screen.gpu.physical_device);
    gpulap_attach_ledger(ledger, profiler);
    load_assets(screen.gpu, ledger);

    run_frames(screen, profiler, overlay, frame_count);

    const gpulap_result result = gpulap_destroy(profiler);
    gpulap_destroy_ledger(ledger);
    screen.close();
    return !overlay || result != GPULAP_OK || screen.gpu.messages;
}
