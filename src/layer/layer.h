/* What every file of the layer shares: its allocator and log, its hooks, and the way from a handle to its state. */
#ifndef GPULAP_LAYER_LAYER_H
#define GPULAP_LAYER_LAYER_H

#include "base/array.h"
#include "layer/newer.h"

#include <vulkan/vk_layer.h>

#define LAYER_NAME "VK_LAYER_GPULAP_profiler"

extern struct host layer_host;

/* A function that the layer puts in place of Vulkan's, and of its KHR alias. A table ends with a null name. */
struct hook {
    const char *name;
    PFN_vkVoidFunction function;
};

/* The conditional makes the compiler check the function's type. */
#define HOOK(name, function) \
    { "vk" #name, (PFN_vkVoidFunction)(1 ? (function) : (PFN_vk##name)NULL) }

extern const struct hook instance_hooks[], device_hooks[], queue_hooks[], wait_hooks[], buffer_hooks[], pass_hooks[],
    object_hooks[], memory_hooks[];

/* The hook for a function's name, or null. */
PFN_vkVoidFunction find_hook(const struct hook *table, const char *name);

/* Gives an instance or a device its state. Physical devices share their instance's, and queues and command buffers
 * their device's. Finding takes no lock. */
bool register_state(const void *handle, void *state);
void unregister_state(const void *handle);
void *find_state(const void *handle);

#endif
