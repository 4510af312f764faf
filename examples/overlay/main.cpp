// An engine on vulkan.hpp, Vulkan Memory Allocator and Dear ImGui that links gpulap::auto. It shows the overlay over a
// made-up frame of compute work, and prints the last frame and the memory when it ends.
#include "common/workload.h"
#include "window.h"

#include <gpulap/auto.h>
#include <gpulap/memory.h>
#include <gpulap/overlay.h>
#include <gpulap/sinks.h>

#include <vk_mem_alloc.h>
#include <vulkan/vulkan.hpp>

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

// A scene whose lighting swells and fades, and whose probes are renewed now and then.
void record_scene(vk::CommandBuffer commands, const gpu_pipeline &work, unsigned long index) {
    const auto run = [&](std::string_view name, double weight) {
        GPULAP_CMD_SCOPE_NAMED(commands, name);
        workload_run(commands, &work, 16, uint32_t(weight * 100));
    };
    {
        GPULAP_CMD_SCOPE(commands, "shadows");
        for (int cascade = 1; cascade <= 3; cascade++)
            run("cascade", cascade * 3);
    }
    {
        GPULAP_CMD_SCOPE(commands, "lighting");
        if (index % 50 == 49)
            run("probes", 100);
        run("sun", 10);
        run("lamps", 25 + 15 * std::sin(double(index) / 25));
    }
    GPULAP_CMD_SCOPE(commands, "post");
    run("bloom", 12);
    run("tonemap", 8);
}

// Some memory to show. gpulap sees the allocator's Vulkan calls, so nothing here mentions it.
class assets {
public:
    explicit assets(const gpu &device) {
        VmaAllocatorCreateInfo info = {};
        info.instance = device.instance;
        info.physicalDevice = device.physical_device;
        info.device = device.device;
        VK_CHECK(vmaCreateAllocator(&info, &allocator_));

        const VkBufferCreateInfo terrain = vk::BufferCreateInfo({}, 12 << 20, vk::BufferUsageFlagBits::eVertexBuffer);
        VmaAllocationCreateInfo wish = {};
        wish.usage = VMA_MEMORY_USAGE_AUTO;
        VK_CHECK(vmaCreateBuffer(allocator_, &terrain, &wish, &terrain_, &allocation_, nullptr));
        gpu_name(&device, VK_OBJECT_TYPE_BUFFER, uint64_t(terrain_), "terrain");
    }
    ~assets() {
        vmaDestroyBuffer(allocator_, terrain_, allocation_);
        vmaDestroyAllocator(allocator_);
    }

private:
    VmaAllocator allocator_ = nullptr;
    VkBuffer terrain_ = VK_NULL_HANDLE;
    VmaAllocation allocation_ = nullptr;
};

void run_frames(window &screen, gpulap_overlay *overlay, unsigned long frame_count) {
    const vk::Device device = screen.gpu.device;
    gpulap_profiler *profiler = gpulap_profiler_of(device);
    const assets level(screen.gpu);
    const gpu_pipeline work = workload_create(&screen.gpu);
    const vk::UniqueCommandPool pool = device.createCommandPoolUnique({{}, screen.gpu.graphics.family});
    const vk::CommandBuffer commands = device.allocateCommandBuffers({*pool, vk::CommandBufferLevel::ePrimary, 1})[0];
    VkFence fence = gpu_create_fence(&screen.gpu, false);

    for (unsigned long index = 0; (!frame_count || index < frame_count) && screen.begin_frame(); index++) {
        ImGui::SetNextWindowPos({20, 20}, ImGuiCond_FirstUseEver);
        gpulap_draw_overlay(overlay, nullptr);

        device.resetCommandPool(*pool);
        commands.begin({vk::CommandBufferUsageFlagBits::eOneTimeSubmit});
        {
            GPULAP_CPU_SCOPE(profiler, "record");
            GPULAP_CMD_SCOPE(commands, "scene");
            record_scene(commands, work, index);
        }
        GPULAP_CMD_BEGIN(commands, "interface");
        screen.draw(commands);
        GPULAP_CMD_END(commands);
        commands.end();
        screen.submit_and_present(commands, fence);

        GPULAP_CPU_SCOPE_IN(profiler, "fence", GPULAP_CATEGORY_GPU_WAIT);
        gpu_wait(&screen.gpu, fence);
    }
    gpulap_print_frame(gpulap_latest_frame(profiler), stdout);
    gpulap_print_ledger(gpulap_ledger_of(device), 3, stdout);
}

} // namespace

int main(int argc, char **argv) try {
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

    gpulap_overlay_desc desc = {};
    desc.target_ns = 16666667;
    gpulap_overlay *overlay;
    gpulap_add_overlay(gpulap_profiler_of(screen.gpu.device), &desc, &overlay);
    run_frames(screen, overlay, frame_count);
    screen.close();
    return !overlay || screen.gpu.messages;
} catch (const std::exception &error) {
    (void)std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
