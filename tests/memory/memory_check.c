/* gpulap-memory-check [--validate]: allocates 1 GiB on a real device, and checks that it shows in the ledger and in
 * each other source that this driver has. It also prints what watching costs, briefly with --validate. */
#include "common/objects.h"

#include <gpulap/memory.h>
#include <gpulap/monitor.h>

#include <string.h>
#ifdef __linux__
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>
#endif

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

#ifdef __linux__
/* The watcher's CPU time at the end of its first sample, and of the last two. Stopping forces the very last. */
struct watch_cost {
    struct cost_reading {
        int64_t time_ns, cpu_ns;
    } first, last_paced, last;
};

/* It runs on the watcher's thread, so the driver's own threads are left out. */
static void read_watch_cost(void *user, const gpulap_monitor_sample *sample) {
    struct watch_cost *cost = user;
    struct timespec cpu;
    (void)sample;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    cost->last_paced = cost->last;
    cost->last = (struct cost_reading){gpulap_now_ns(), (int64_t)cpu.tv_sec * 1000000000 + cpu.tv_nsec};
    if (!cost->first.time_ns)
        cost->first = cost->last;
}

static void print_watcher_cost(bool is_brief) {
    struct rlimit limit; /* the usual 1024 would leave the watcher none */
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    int descriptors[1000], count = 0;
    while (count < 1000 && (descriptors[count] = dup(STDERR_FILENO)) >= 0)
        count++;
    struct watch_cost cost = {0};
    gpulap_watcher *watcher;
    gpulap_start_watcher(&(gpulap_watcher_desc){.on_sample = read_watch_cost, .user = &cost}, &watcher);
    const int64_t started_ns = gpulap_now_ns();
    nanosleep(&(struct timespec){is_brief ? 0 : 3, 150000000}, NULL);
    const gpulap_usage peaks = gpulap_stop_watcher(watcher);
    const double cpu_ns = (double)cost.last_paced.cpu_ns, span_ns = (double)(cost.last_paced.time_ns - started_ns);
    printf("with %d descriptors the watcher took %.3f%% of a core over %.1f s (target 0.5%%), and %.3f%% without its "
           "first sample\n",
           count, cpu_ns / span_ns * 100, span_ns / 1e9, (cpu_ns - (double)cost.first.cpu_ns) / span_ns * 100);
    if (peaks.dedicated_bytes != GPULAP_UNKNOWN)
        printf("its peak was %.1f MiB\n", (double)peaks.dedicated_bytes / (1 << 20));
    while (count)
        close(descriptors[--count]);
}
#else
static void print_watcher_cost(bool is_brief) {
    (void)is_brief;
}
#endif

static bool check_one_gib(struct gpu *gpu, gpulap_ledger *ledger, gpulap_monitor *monitor, bool is_brief) {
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
    printf("a sample that is not paced takes %.0f us\n", (double)(gpulap_now_ns() - started_ns) / 10000);
    print_watcher_cost(is_brief);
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
    const bool ok = check_one_gib(&gpu, ledger, monitor, options.validate);
    gpu_close(&gpu);
    const size_t leaks = gpulap_list_allocations(ledger, NULL, 0);
    printf("%zu allocations outlive the device\n", leaks);
    gpulap_destroy_monitor(monitor);
    gpulap_destroy_ledger(ledger);
    return !ok || leaks || gpu.messages;
}
