/* gpulap-vma [TRACE]: feeds a ledger from Vulkan Memory Allocator, and prints what is using the memory. */
#include "common/gpu.h"

#include <gpulap/memory.h>
#include <gpulap/sinks.h>

#include <vk_mem_alloc.h>

struct buffer {
    VkBuffer handle;
    VmaAllocation allocation;
};

/* The allocator's callbacks report its blocks. What lies in them is ours to say. */
static struct buffer create_buffer(VmaAllocator allocator, gpulap_ledger *ledger, const char *name, VkDeviceSize mib) {
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = mib << 20, .usage = VK_BUFFER_USAGE_VERTEX_BUFFER_BIT};
    const VmaAllocationCreateInfo wish = {.usage = VMA_MEMORY_USAGE_AUTO};
    struct buffer buffer;
    VmaAllocationInfo place;
    VK_CHECK(vmaCreateBuffer(allocator, &info, &wish, &buffer.handle, &buffer.allocation, &place));
    gpulap_track_name(ledger, VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer.handle, name);
    gpulap_track_bind(ledger, VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer.handle, place.deviceMemory, place.offset,
                      place.size);
    return buffer;
}

static void destroy_buffer(VmaAllocator allocator, gpulap_ledger *ledger, struct buffer buffer) {
    gpulap_track_unbind(ledger, VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer.handle);
    vmaDestroyBuffer(allocator, buffer.handle, buffer.allocation);
}

static void load_level(const struct gpu *gpu, gpulap_ledger *ledger) {
    const VmaDeviceMemoryCallbacks callbacks = {gpulap_on_vma_allocate, gpulap_on_vma_free, ledger};
    const VmaAllocatorCreateInfo info = {
        .instance = gpu->instance,
        .physicalDevice = gpu->physical_device,
        .device = gpu->device,
        .pAllocationCallbacks = gpulap_ledger_allocator(ledger),
        .pDeviceMemoryCallbacks = &callbacks,
    };
    VmaAllocator allocator;
    VK_CHECK(vmaCreateAllocator(&info, &allocator));
    const struct buffer terrain = create_buffer(allocator, ledger, "terrain", 16);
    const struct buffer trees = create_buffer(allocator, ledger, "trees", 8);
    gpulap_sample_memory_budget(ledger);
    gpulap_print_ledger(ledger, 3, stdout);
    destroy_buffer(allocator, ledger, trees);
    destroy_buffer(allocator, ledger, terrain);
    vmaDestroyAllocator(allocator);
}

int main(int argc, char **argv) {
    struct gpu gpu;
    if (!gpu_open(&gpu, NULL))
        return 1;
    gpulap_ledger *ledger;
    gpulap_profiler *profiler;
    gpulap_create_ledger(NULL, &ledger);
    gpulap_set_ledger_device(ledger, vkGetInstanceProcAddr, gpu.instance, gpu.physical_device);
    gpulap_create_without_gpu(NULL, &profiler);
    gpulap_attach_ledger(ledger, profiler);
    const gpulap_result opened = argc > 1 ? gpulap_add_file_sink(profiler, argv[1]) : GPULAP_OK;

    load_level(&gpu, ledger);
    gpu_close(&gpu);

    printf("\nAt shutdown:\n");
    gpulap_print_ledger(ledger, 10, stdout);
    gpulap_destroy_ledger(ledger);
    return gpulap_destroy(profiler) != GPULAP_OK || opened != GPULAP_OK;
}
