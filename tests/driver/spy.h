/* Watches a few of the calls that gpulap makes, on their way to the real driver. */
#ifndef TESTS_DRIVER_SPY_H
#define TESTS_DRIVER_SPY_H

#include <vulkan/vulkan_core.h>

struct spy {
    unsigned host_reads; /* calls of vkGetQueryPoolResults */
    char labels[256];    /* such as "a(b())", from one recording thread, for as long as there is room */
};

extern _Thread_local struct spy spy;

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL spy_get_instance_proc_addr(VkInstance instance, const char *name);

#endif
