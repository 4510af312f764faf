/* gpulap-memory-check [--validate]: allocates 1 GiB on a real device, and checks that it shows in the ledger and in
 * each other source that this driver has. */
#include "common/objects.h"

#include <gpulap/memory.h>
#include <gpulap/monitor.h>

#include <string.h>

#define GIB ((int64_t)1 << 30)

struct reading {
    int64_t ledger, budget, monitor;
};

static struct reading take_reading(gpulap_ledger *ledger, gpulap_monitor *monitor) {
    const gpulap_monitor_sample *sample = gpulap_sample_monitor(monitor);
    struct reading reading = {gpulap_get_memory_counter(ledger, GPULAP_GROUP_DEVICE, 0).bytes, GPULAP_UNKNOWN,
                              sample ? sample->total.dedicated_bytes : GPULAP_UNKNOWN};
    if (gpulap_sample_memory_budget(ledger) == GPULAP_OK) {
        reading.budget = 0;
        for (uint32_t heap = 0; heap < VK_MAX_MEMORY_HEAPS; heap++) {
            const int64_t bytes = gpulap_get_memory_counter(ledger, GPULAP_GROUP_BUDGET_USAGE, heap).bytes;
            reading.budget += bytes > 0 ? bytes : 0;
        }
    }
    return reading;
}

static bool check_growth(const char *source, int64_t before, int64_t after, const char *why_unknown) {
    const int64_t growth = after - (before > 0 ? before : 0);
    const bool is_right = growth > GIB - GIB / 16 && growth < GIB + GIB / 16;
    if (after == GPULAP_UNKNOWN)
        printf("%-8s not checked: %s\n", source, why_unknown);
    else
        printf("%-8s grew by %.1f MiB: %s\n", source, (double)growth / (1 << 20), is_right ? "ok" : "WRONG");
    return is_right || after == GPULAP_UNKNOWN;
}

/* Drivers may count memory only once the GPU has used it. */
static void fill_buffer(struct gpu *gpu, VkBuffer buffer, VkDeviceSize size_bytes) {
    VkCommandBuffer commands = gpu_create_commands(gpu, &gpu->graphics, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    VkFence fence = gpu_create_fence(gpu, false);
    gpu_begin_commands(commands, 0);
    vkCmdFillBuffer(commands, buffer, 0, size_bytes, 1);
    VK_CHECK(vkEndCommandBuffer(commands));
    gpu_submit(&gpu->graphics, 1, &commands, fence);
    gpu_wait(gpu, fence);
}

static bool check_one_gib(struct gpu *gpu, gpulap_ledger *ledger, gpulap_monitor *monitor) {
    const bool is_software = gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    const struct reading before = take_reading(ledger, monitor);
    const struct gpu_buffer buffer = gpu_create_buffer(gpu, GIB, VK_BUFFER_USAGE_TRANSFER_DST_BIT, false);
    gpulap_track_allocation(ledger, buffer.memory.handle, buffer.memory.size_bytes, buffer.memory.type);
    gpulap_track_bind(ledger, VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer.handle, buffer.memory.handle, 0, GIB);
    gpulap_track_name(ledger, VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer.handle, "one GiB");
    fill_buffer(gpu, buffer.handle, is_software ? 4096 : GIB);
    const struct reading after = take_reading(ledger, monitor);
    gpulap_print_ledger(ledger, 3, stdout);

    bool ok = check_growth("ledger", before.ledger, after.ledger, "");
    ok &= check_growth("budget", before.budget, is_software ? GPULAP_UNKNOWN : after.budget,
                       is_software ? "a software device reports the whole machine" : "no VK_EXT_memory_budget");
    ok &= check_growth("monitor", before.monitor, after.monitor, "neither fdinfo nor NVML lists this process");
    const int64_t started_ns = gpulap_now_ns();
    for (int i = 0; i < 10; i++)
        gpulap_sample_monitor(monitor);
    printf("a sample of the monitor takes %.0f us\n", (double)(gpulap_now_ns() - started_ns) / 10000);
    gpulap_track_free(ledger, buffer.memory.handle);
    return ok;
}

int main(int argc, char **argv) {
    gpulap_ledger *ledger;
    gpulap_monitor *monitor;
    struct gpu gpu;
    if (gpulap_create_ledger(NULL, &ledger) != GPULAP_OK)
        return 1;
    struct gpu_options options = {.validate = argc > 1 && strcmp(argv[1], "--validate") == 0};
    if (!gpu_open(&gpu, &options))
        return 1;
    VkDeviceDeviceMemoryReportCreateInfoEXT report = {.sType =
                                                          VK_STRUCTURE_TYPE_DEVICE_DEVICE_MEMORY_REPORT_CREATE_INFO_EXT,
                                                      .pfnUserCallback = gpulap_on_memory_report,
                                                      .pUserData = ledger};
    VkPhysicalDeviceDeviceMemoryReportFeaturesEXT feature = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DEVICE_MEMORY_REPORT_FEATURES_EXT, &report, VK_TRUE};
    const char *const extensions[] = {VK_EXT_DEVICE_MEMORY_REPORT_EXTENSION_NAME, NULL};
    if (gpu_has_extension(&gpu, extensions[0])) {
        gpu_close(&gpu);
        options.device_extensions = extensions;
        options.device_next = &feature;
        if (!gpu_open(&gpu, &options))
            return 1;
    }
    printf("%s, %s %s\n", gpu.properties.deviceName, options.device_next ? "with" : "without", extensions[0]);
    gpulap_set_ledger_device(ledger, vkGetInstanceProcAddr, gpu.instance, gpu.physical_device);
    gpulap_create_monitor(NULL, &monitor);
    const bool ok = check_one_gib(&gpu, ledger, monitor);
    gpu_close(&gpu);
    const size_t leaks = gpulap_list_allocations(ledger, NULL, 0);
    printf("%zu allocations outlive the device\n", leaks);
    gpulap_destroy_monitor(monitor);
    gpulap_destroy_ledger(ledger);
    return !ok || leaks || gpu.messages;
}
