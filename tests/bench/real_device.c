/* The machine's own Vulkan device, opened when a suite first asks for it. */
#include "device.h"

#include "common/gpu.h"

#include <stdlib.h>

static struct gpu gpu;

static void close_gpu(void) {
    gpu_close(&gpu);
}

struct gpu *bench_gpu(void) {
    static bool tried;
    if (!tried && gpu_open(&gpu, &(struct gpu_options){
                                     .device_extensions = (const char *[]){VK_AMD_BUFFER_MARKER_EXTENSION_NAME, NULL}}))
        BENCH_REQUIRE(!atexit(close_gpu));
    tried = true;
    return gpu.device ? &gpu : NULL;
}

bool bench_has_markers(void) {
    return bench_gpu() && gpu_has_extension(&gpu, VK_AMD_BUFFER_MARKER_EXTENSION_NAME);
}

const struct bench_device *bench_real_device(void) {
    static struct bench_device device;
    if (!bench_gpu())
        return NULL;
    device = (struct bench_device){
        .name = gpu.properties.deviceName,
        .get_instance_proc_addr = vkGetInstanceProcAddr,
        .instance = gpu.instance,
        .physical_device = gpu.physical_device,
        .device = gpu.device,
        .queue = gpu.graphics.handle,
        .queue_family = gpu.graphics.family,
        .features = gpu.features,
        .is_software = gpu.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU,
    };
    return &device;
}
