/* A swapchain with vsync for any driver, since neither Xvfb nor a headless surface has a refresh. A timer stands for
 * the display, and the images are only numbers. */
#ifndef TESTS_VERDICTS_TIMED_DISPLAY_H
#define TESTS_VERDICTS_TIMED_DISPLAY_H

#include "verdicts/programs.h"

#include <vulkan/vulkan_core.h>

/* The loader's functions, with these in place of its swapchain. It presents from the family's first queue. */
PFN_vkGetInstanceProcAddr timed_display_over_loader(enum display kind, uint32_t family);

#endif
