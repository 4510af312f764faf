/* The engine on the best Vulkan device present, or on the one that GPULAP_DEVICE names. Without vsync it presents to a
 * headless surface, or else to an X server. With vsync it presents to timed_display.c. */
#include "common/workload.h"

#include "verdicts/platform.h"
#include "verdicts/timed_display.h"

#define workload_comp hitch_shader /* the bootstrap has one of that name */
#include "workload.comp.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Xlib is loaded at run time, so that this builds without it. */
typedef struct x_display Display;
typedef unsigned long Window, VisualID;
#include <vulkan/vulkan_xlib.h>

#define GROUP_ITERATIONS 2000
#define CALIBRATION_NS 20000000
#define SLEEP_OVERSHOOT_NS 100000
#define WINDOW_SIZE 64

static struct gpu probed; /* a device of its own, which tells what there is and how fast it is */
static double group_ns;
static Display *x_server;
static Window x_window;

static struct run {
    const char *surface_extension;
    VkSurfaceKHR surface;
    struct gpu gpu; /* the engine's, for the functions of examples/common */
    struct gpu_pipeline workload;
} run;

static int64_t time_groups(VkCommandBuffer commands, VkFence fence, const struct gpu_pipeline *workload,
                           uint32_t groups) {
    gpu_begin_commands(commands, 0);
    workload_run(commands, workload, groups, GROUP_ITERATIONS);
    VK_CHECK(vkEndCommandBuffer(commands));
    const int64_t start_ns = gpulap_now_ns();
    gpu_submit(&probed.graphics, 1, &commands, fence);
    gpu_wait(&probed, fence);
    return gpulap_now_ns() - start_ns;
}

static void calibrate(void) {
    const struct gpu_pipeline workload = workload_create(&probed);
    const VkCommandBuffer commands = gpu_create_commands(&probed, &probed.graphics, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    const VkFence fence = gpu_create_fence(&probed, false);
    uint32_t groups = 16;
    time_groups(commands, fence, &workload, groups); /* a software driver compiles it now */
    while (time_groups(commands, fence, &workload, groups) < CALIBRATION_NS)
        groups *= 2;
    int64_t least_ns = INT64_MAX;
    for (int i = 0; i < 10; i++) {
        const int64_t taken_ns = time_groups(commands, fence, &workload, groups);
        least_ns = taken_ns < least_ns ? taken_ns : least_ns;
    }
    group_ns = (double)least_ns / groups;
}

#define X_FUNCTION(library, name, result, ...) \
    result (*name)(__VA_ARGS__);               \
    memcpy(&(name), &(void *){dlsym(library, #name)}, sizeof(name))

static bool open_x_window(void) {
    void *library = x_server || !getenv("DISPLAY") ? NULL : dlopen("libX11.so.6", RTLD_NOW);
    if (!library)
        return x_server != NULL;
    X_FUNCTION(library, XOpenDisplay, Display *, const char *);
    X_FUNCTION(library, XDefaultRootWindow, Window, Display *);
    X_FUNCTION(library, XCreateSimpleWindow, Window, Display *, Window, int, int, unsigned, unsigned, unsigned,
               unsigned long, unsigned long);
    X_FUNCTION(library, XSync, int, Display *, int);
    x_server = XOpenDisplay(NULL);
    if (!x_server)
        return false;
    x_window = XCreateSimpleWindow(x_server, XDefaultRootWindow(x_server), 0, 0, WINDOW_SIZE, WINDOW_SIZE, 0, 0, 0);
    XSync(x_server, false);
    return true;
}

static const char *choose_surface_extension(void) {
    VkExtensionProperties all[64];
    uint32_t count = COUNT_OF(all);
    VK_CHECK(vkEnumerateInstanceExtensionProperties(NULL, &count, all));

    for (uint32_t i = 0; i < count; i++)
        if (strcmp(all[i].extensionName, VK_EXT_HEADLESS_SURFACE_EXTENSION_NAME) == 0)
            return VK_EXT_HEADLESS_SURFACE_EXTENSION_NAME;
    return open_x_window() ? VK_KHR_XLIB_SURFACE_EXTENSION_NAME : NULL;
}

const char *platform_open(struct platform *platform, const struct program *program) {
    if (!probed.device) {
        if (!gpu_open(&probed, NULL))
            _Exit(EXIT_FAILURE);
        calibrate();
    }
    run = (struct run){.surface_extension = program->display == NO_VSYNC ? choose_surface_extension() : NULL};
    *platform = (struct platform){
        .proc_addr = program->display > NO_VSYNC ? timed_display_over_loader(program->display, probed.graphics.family)
                                                 : vkGetInstanceProcAddr,
        .instance_extensions = {program->display ? VK_KHR_SURFACE_EXTENSION_NAME : NULL, run.surface_extension},
        .calibration = gpu_has_extension(&probed, VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME)
                           ? VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME
                           : NULL,
        .graphics_family = probed.graphics.family,
        .compute_family = probed.compute.family,
        .block_bytes = 64 << 20,
        .shader = workload_comp,
        .shader_bytes = sizeof workload_comp,
    };
    if (program->compute_ms && !probed.compute.handle)
        return "the device has one queue";
    return program->display == NO_VSYNC && !run.surface_extension ? "there is no X server" : NULL;
}

void platform_close(void) {}

VkPhysicalDevice platform_enter_instance(VkInstance instance) {
    VkPhysicalDevice all[16];
    uint32_t count = COUNT_OF(all);
    run.gpu.instance = instance;
    VK_CHECK(vkEnumeratePhysicalDevices(instance, &count, all));
    for (uint32_t i = 0; i < count && !run.gpu.physical_device; i++) {
        vkGetPhysicalDeviceProperties(all[i], &run.gpu.properties);
        if (strcmp(run.gpu.properties.deviceName, probed.properties.deviceName) == 0)
            run.gpu.physical_device = all[i];
    }
    return run.gpu.physical_device;
}

VkPipelineLayout platform_enter_device(VkDevice device) {
    run.gpu.device = device;
    run.workload = workload_create(&run.gpu);
    return run.workload.bindings.layout;
}

void platform_leave_device(void) {
    gpu_destroy_objects(&run.gpu, NULL);
    if (run.surface)
        vkDestroySurfaceKHR(run.gpu.instance, run.surface, NULL);
}

void platform_open_window(VkSwapchainCreateInfoKHR *info) {
    if (!run.surface_extension)
        return;
    const VkHeadlessSurfaceCreateInfoEXT headless = {.sType = VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
    const VkXlibSurfaceCreateInfoKHR xlib = {VK_STRUCTURE_TYPE_XLIB_SURFACE_CREATE_INFO_KHR, NULL, 0, x_server,
                                             x_window};
    if (strcmp(run.surface_extension, VK_KHR_XLIB_SURFACE_EXTENSION_NAME) == 0)
        VK_CHECK(GPU_FUNCTION(&run.gpu, vkCreateXlibSurfaceKHR)(run.gpu.instance, &xlib, NULL, &run.surface));
    else
        VK_CHECK(GPU_FUNCTION(&run.gpu, vkCreateHeadlessSurfaceEXT)(run.gpu.instance, &headless, NULL, &run.surface));
    VkSurfaceFormatKHR format;
    VK_CHECK(vkGetPhysicalDeviceSurfaceFormatsKHR(run.gpu.physical_device, run.surface, &(uint32_t){1}, &format));
    info->surface = run.surface;
    info->imageFormat = format.format;
    info->imageColorSpace = format.colorSpace;
    info->imageExtent = (VkExtent2D){WINDOW_SIZE, WINDOW_SIZE};
}

/* It sleeps, which gpulap cannot tell from work, so that a software driver has the cores to itself. */
void platform_spend(int64_t duration_ns) {
    const int64_t end_ns = gpulap_now_ns() + duration_ns;
    if (duration_ns > SLEEP_OVERSHOOT_NS)
        nanosleep(&(struct timespec){.tv_nsec = duration_ns - SLEEP_OVERSHOOT_NS}, NULL);
    while (gpulap_now_ns() < end_ns)
        continue;
}

uint32_t platform_bind_work(VkCommandBuffer commands, int64_t duration_ns) {
    gpu_bind(commands, &run.workload);
    gpu_push(commands, &run.workload, (uint32_t[]){GROUP_ITERATIONS, 0}, 2 * sizeof(uint32_t));
    return (uint32_t)((double)duration_ns / group_ns) + 1;
}
