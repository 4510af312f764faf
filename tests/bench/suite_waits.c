/* What a hooked wait or submit gains from being a CPU scope, with a capture being written. The driver's own calls
 * are left out, since they vary by more than that. */
#include "device.h"

#include "common/objects.h"
#include "model/profiler.h"

#include <gpulap/auto.h>
#include <gpulap/capture.h>
#include <gpulap/cpu.h>
#include <gpulap/sinks.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FRAMES = 20,
    CALLS_A_FRAME = 10,
    MOST_GAIN_NS = 300
};

enum waiting_call {
    CALL_WAIT,
    CALL_SUBMIT,
    CALL_POLL,
    CALL_KINDS
};

static struct {
    struct bench_device device;
    gpulap_profiler *profiler;
    PFN_vkWaitForFences wait;
    PFN_vkQueueSubmit submit;
    VkFence fence;
    enum waiting_call call;
    uint64_t scopes; /* that the capture should have */
} rig;

static VKAPI_ATTR VkResult VKAPI_CALL wait_for_nothing(VkDevice device, uint32_t count, const VkFence *fences,
                                                       VkBool32 all, uint64_t timeout_ns) {
    (void)device, (void)count, (void)fences, (void)all;
    return timeout_ns ? VK_SUCCESS : VK_TIMEOUT;
}

static VKAPI_ATTR VkResult VKAPI_CALL submit_nothing(VkQueue queue, uint32_t count, const VkSubmitInfo *infos,
                                                     VkFence fence) {
    (void)queue, (void)count, (void)infos, (void)fence;
    return VK_SUCCESS;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL idle_device_function(VkDevice device, const char *name) {
    if (strcmp(name, "vkWaitForFences") == 0)
        return (PFN_vkVoidFunction)wait_for_nothing;
    return strcmp(name, "vkQueueSubmit") == 0 ? (PFN_vkVoidFunction)submit_nothing : vkGetDeviceProcAddr(device, name);
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL idle_instance_function(VkInstance instance, const char *name) {
    return strcmp(name, "vkGetDeviceProcAddr") == 0 ? (PFN_vkVoidFunction)idle_device_function
                                                    : vkGetInstanceProcAddr(instance, name);
}

/* The events of each frame go to the sink within the time. */
static double time_calls(void *is_recorded) {
    static const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO};
    gpulap_set_cpu_category(rig.profiler, GPULAP_CATEGORY_GPU_WAIT, is_recorded != NULL);
    gpulap_set_cpu_category(rig.profiler, GPULAP_CATEGORY_SUBMIT, is_recorded != NULL);
    const int64_t start_ns = gpulap_now_ns();
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int i = 0; i < CALLS_A_FRAME; i++)
            if (rig.call == CALL_SUBMIT)
                rig.submit(rig.device.queue, 1, &info, rig.fence);
            else
                rig.wait(rig.device.device, 1, &rig.fence, VK_TRUE, rig.call == CALL_WAIT);
        gpulap_emit_events(rig.profiler, NULL, 0);
    }
    const double call_ns = bench_since_ns(start_ns) / (FRAMES * CALLS_A_FRAME);
    rig.submit(rig.device.queue, 1, &info, rig.fence); /* so a spin has come to nothing, and gets no scope */
    rig.wait(rig.device.device, 1, &rig.fence, VK_TRUE, 1);
    if (is_recorded)
        rig.scopes += rig.call == CALL_POLL ? 2 : 2 + FRAMES * CALLS_A_FRAME;
    return call_ns;
}

static void count_call_scopes(void *count, const gpulap_event *events, size_t event_count) {
    for (size_t i = 0; i < event_count; i++)
        *(uint64_t *)count +=
            events[i].kind == GPULAP_EVENT_END && strcmp(events[i].site->category, GPULAP_CATEGORY_ALLOCATION) != 0;
}

static void open_rig(struct gpu *gpu, const char *path) {
    bench_open_device_over(&rig.device, gpu, BENCH_INTERCEPTED, idle_instance_function);
    rig.profiler = gpulap_profiler_of(gpu->device);
    BENCH_REQUIRE(rig.profiler && gpulap_add_file_sink(rig.profiler, path) == GPULAP_OK);
    rig.wait = BENCH_FUNCTION(&rig.device, vkWaitForFences);
    rig.submit = BENCH_FUNCTION(&rig.device, vkQueueSubmit);
    rig.fence = gpu_create_fence(gpu, false);

    /* Calls are recorded once the device is in use. */
    const VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = 256};
    VkDeviceMemory memory;
    VK_CHECK(BENCH_FUNCTION(&rig.device, vkAllocateMemory)(gpu->device, &info, NULL, &memory));
    BENCH_FUNCTION(&rig.device, vkFreeMemory)(gpu->device, memory, NULL);
}

void bench_suite_waits(void) {
    static const char *const names[CALL_KINDS] = {"vkWaitForFences", "vkQueueSubmit", "one poll of a spin"};
    if (!bench_gpu())
        return;
    char path[64];
    (void)snprintf(path, sizeof path, "/tmp/gpulap-bench-%d.gpulap", (int)getpid());
    struct gpu gpu = {0};
    open_rig(&gpu, path);
    struct bench_entry entries[CALL_KINDS][2];
    for (rig.call = 0; rig.call < CALL_KINDS; rig.call++) {
        entries[rig.call][0] = (struct bench_entry){.trial = time_calls};
        entries[rig.call][1] = (struct bench_entry){.trial = time_calls, .user = &rig};
        bench_measure(entries[rig.call], 2, 5, 201);
    }
    bench_close_device(&rig.device, &gpu);
    uint64_t captured = 0;
    BENCH_REQUIRE(gpulap_replay(path, &(gpulap_sink){&captured, .events = count_call_scopes}, NULL) == GPULAP_OK);
    (void)remove(path);

    bench_table("A hooked call without the driver's part, ns", "category off|recorded|recorded/off|gain");
    for (enum waiting_call call = 0; call < CALL_KINDS; call++) {
        const struct bench_result off = entries[call][0].result, on = entries[call][1].result;
        if (captured != rig.scopes)
            bench_invalidate("the capture has %.0f of %.0f scopes", (double)captured, (double)rig.scopes);
        bench_row("%s", names[call]);
        bench_cell(off);
        bench_cell(on);
        bench_figure(on.median / off.median, BENCH_NO_TARGET);
        /* A poll is watched whether or not its category is on, so all of its time counts. */
        bench_figure(call == CALL_POLL ? on.median : on.median - off.median, MOST_GAIN_NS);
    }
}
