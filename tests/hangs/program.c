/* gpulap-hang: renders a few frames of shadows, lighting and post, and then gets stuck in lighting.
 *
 *     gpulap-hang explicit|automatic|labels [--hunt] [--slow] [--crash] [--timeout-ms N] [--validate] [CAPTURE]
 *
 * With `labels` it knows nothing of gpulap, and is for the layer. `automatic` needs the build that links gpulap::auto.
 * It waits for an event that is never set, which it does only on a software driver. With --slow, lighting is instead a
 * dispatch of about a quarter of a second, which is safe on any GPU, and the program then ends. With --crash, the
 * callback ends the process at once, as a crash reporter does. */
#include "common/workload.h"

#include <gpulap/auto.h>
#include <gpulap/commands.h>
#include <gpulap/hang.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SLOW_NS 250000000
#define SLOW_ITERATIONS 20000

static struct {
    bool is_explicit, is_automatic, is_slow, validates, crashes;
    gpulap_hang_options hangs;
    const char *capture;
} options;

static struct gpu gpu;
static struct gpu_pipeline work;
static gpulap_profiler *profiler;
static VkCommandBuffer commands;
static VkFence fence;

static void begin_scope(gpulap_recorder *recorder, const char *name) {
    const VkDebugUtilsLabelEXT label = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = name};
    if (options.is_explicit)
        GPULAP_BEGIN_NAMED(recorder, name);
    else if (options.is_automatic)
        GPULAP_CMD_BEGIN_NAMED(commands, name);
    else
        GPU_FUNCTION(&gpu, vkCmdBeginDebugUtilsLabelEXT)(commands, &label);
}

static void end_scope(gpulap_recorder *recorder) {
    gpu_barrier(commands);
    if (options.is_explicit)
        GPULAP_END(recorder);
    else if (options.is_automatic)
        GPULAP_CMD_END(commands);
    else
        GPU_FUNCTION(&gpu, vkCmdEndDebugUtilsLabelEXT)(commands);
}

/* Lighting has this many groups, and waits for the event unless that is null. Returns how long the frame took. */
static int64_t run_frame(uint32_t groups, VkEvent event) {
    const gpulap_frame_id frame = options.is_explicit ? gpulap_begin_frame(profiler) : 0;
    gpu_begin_commands(commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    gpulap_recorder *recorder = frame ? gpulap_begin_commands(profiler, frame, commands, NULL) : NULL;
    gpu_bind(commands, &work);
    for (int pass = 0; pass < 3; pass++) {
        begin_scope(recorder, (const char *[]){"shadows", "lighting", "post"}[pass]);
        if (pass == 1 && event)
            vkCmdWaitEvents(commands, 1, &event, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0,
                            NULL, 0, NULL, 0, NULL);
        workload_dispatch(commands, &work, pass == 1 ? groups : 1, pass == 1 ? SLOW_ITERATIONS : 10);
        end_scope(recorder);
    }
    gpulap_resolve(recorder);
    gpulap_end_commands(recorder);
    VK_CHECK(vkEndCommandBuffer(commands));
    if (frame)
        gpulap_submit(profiler, frame, 0, 1, &commands);
    const int64_t start_ns = gpulap_now_ns();
    gpu_submit(&gpu.graphics, 1, &commands, fence);
    if (frame)
        gpulap_end_frame(profiler, frame);
    gpu_wait(&gpu, fence);
    const int64_t duration_ns = gpulap_now_ns() - start_ns;
    if (frame)
        gpulap_retire_frame(profiler, frame);
    return duration_ns;
}

/* Doubles the dispatch until it takes a tenth of the time, and scales that up. A stall only makes it smaller. */
static void run_slow_frame(void) {
    uint32_t groups = 1;
    int64_t duration_ns;
    while ((duration_ns = run_frame(groups, VK_NULL_HANDLE)) < SLOW_NS / 20 && groups < 1u << 24)
        groups *= 2;
    const int64_t scaled = (int64_t)groups * SLOW_NS / duration_ns,
                  most = gpu.properties.limits.maxComputeWorkGroupCount[0];
    printf("the slow frame took %.0f ms\n",
           (double)run_frame((uint32_t)(scaled < most ? scaled : most), VK_NULL_HANDLE) / 1e6);
}

static void hang(void) {
    VkEvent event;
    VK_CHECK(
        vkCreateEvent(gpu.device, &(VkEventCreateInfo){.sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO}, NULL, &event));
    run_frame(1, event);
}

static void print_report(void *user, gpulap_hang_line kind, const char *text) {
    (void)user, (void)kind;
    (void)fputs(text, stdout);
    (void)fflush(stdout);
    if (options.crashes)
        _Exit(3);
}

static void read_options(char **arguments) {
    options.hangs.on_report = print_report;
    for (; *arguments; arguments++) {
        if (strcmp(*arguments, "explicit") == 0)
            options.is_explicit = true;
        else if (strcmp(*arguments, "automatic") == 0)
            options.is_automatic = true;
        else if (strcmp(*arguments, "--hunt") == 0)
            options.hangs.is_hunting = true;
        else if (strcmp(*arguments, "--crash") == 0)
            options.crashes = true;
        else if (strcmp(*arguments, "--slow") == 0)
            options.is_slow = true;
        else if (strcmp(*arguments, "--validate") == 0)
            options.validates = true;
        else if (strcmp(*arguments, "--timeout-ms") == 0 && arguments[1])
            options.hangs.timeout_ns = strtoll(*++arguments, NULL, 10) * 1000000;
        else if (strcmp(*arguments, "labels") != 0)
            options.capture = *arguments;
    }
}

int main(int argc, char **argv) {
    (void)argc;
    read_options(argv + 1);
    const char *const markers[] = {VK_AMD_BUFFER_MARKER_EXTENSION_NAME, NULL};
    if (!gpu_open(&gpu, &(struct gpu_options){.validate = options.validates,
                                              .device_extensions = options.is_explicit ? markers : NULL}))
        return 2;
    if (!options.is_slow && gpu.properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU) {
        (void)fprintf(stderr, "gpulap-hang: %s is a real GPU, so only --slow is allowed\n", gpu.properties.deviceName);
        return 2;
    }
    gpulap_desc desc = gpu_profiler_desc(&gpu);
    desc.features |= gpu_has_extension(&gpu, *markers) ? GPULAP_FEATURE_BUFFER_MARKERS : 0;
    if (options.is_explicit)
        gpulap_create(&desc, &profiler);
    else if (options.is_automatic)
        profiler = gpulap_profiler_of(gpu.device);
    if (options.capture)
        gpulap_add_file_sink(profiler, options.capture);
    gpulap_watch_for_hangs(profiler, &options.hangs);
    work = workload_create(&gpu);
    commands = gpu_create_commands(&gpu, &gpu.graphics, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    fence = gpu_create_fence(&gpu, false);

    for (int i = 0; i < 3; i++)
        run_frame(1, VK_NULL_HANDLE);
    if (options.is_slow)
        run_slow_frame();
    else
        hang();
    if (options.is_explicit)
        gpulap_destroy(profiler);
    gpu_close(&gpu);
    return gpu.messages != 0;
}
