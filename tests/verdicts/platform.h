/* What the engine runs on. on_mock.c and on_driver.c each define these. */
#ifndef TESTS_VERDICTS_PLATFORM_H
#define TESTS_VERDICTS_PLATFORM_H

#include "verdicts/programs.h"

#include <gpulap/gpulap.h>

struct platform {
    PFN_vkGetInstanceProcAddr proc_addr;
    const char *instance_extensions[2]; /* for a display; each may be null */
    const char *calibration;            /* the extension for calibrated timestamps, or null */
    uint32_t graphics_family, compute_family;
    VkDeviceSize block_bytes; /* of an allocation that takes a while */
    const uint32_t *shader;
    size_t shader_bytes;
};

/* Returns why the program cannot run here, or null. */
const char *platform_open(struct platform *platform, const struct program *program);
void platform_close(void);

/* Picks the physical device. */
VkPhysicalDevice platform_enter_instance(VkInstance instance);

/* The first returns a layout for the shader. */
VkPipelineLayout platform_enter_device(VkDevice device);
void platform_leave_device(void);

/* Fills in the surface, the format and the extent. */
void platform_open_window(VkSwapchainCreateInfoKHR *info);

/* Lets time pass on this thread. */
void platform_spend(int64_t duration_ns);

/* Binds what a dispatch needs, and returns how many groups take this long. */
uint32_t platform_bind_work(VkCommandBuffer commands, int64_t duration_ns);

#endif
