/* The way from a Vulkan call to gpulap's state: hooks by name, and instances and devices by dispatch key. */
#ifndef GPULAP_TRACK_TABLE_H
#define GPULAP_TRACK_TABLE_H

#include "base/array.h"
#include "track/dispatch/functions.h"

#include <gpulap/commands.h>
#include <gpulap/memory.h>

/* A function that takes the place of Vulkan's, and of its KHR alias. A list of hooks ends with a null name. */
struct hook {
    const char *name;
    PFN_vkVoidFunction function;
};

/* The conditional makes the compiler check the function's type. */
#define GPULAP_HOOK(name, function) \
    { "vk" #name, (PFN_vkVoidFunction)(1 ? (function) : (PFN_vk##name)NULL) }

/* Null if the list has none for this name. */
PFN_vkVoidFunction gpulap_find_hook(const struct hook *hooks, const char *name);

/* The device functions that can have a hook, as X(result, name, parameters, arguments), and a number for each. */
#define GPULAP_HOOKED_FUNCTIONS(X) GPULAP_HOOKED_EXPORTS(X) GPULAP_HOOKED_EXTENSIONS(X)
#define NUMBER_HOOKED_FUNCTION(result, name, parameters, arguments) HOOKED_##name,
enum {
    GPULAP_HOOKED_FUNCTIONS(NUMBER_HOOKED_FUNCTION) HOOKED_FUNCTION_COUNT
};

/* A non-dispatchable handle as VkDebugUtilsObjectNameInfoEXT has it. */
#if VK_USE_64_BIT_PTR_DEFINES
#define GPULAP_HANDLE_KEY(handle) ((uint64_t)(uintptr_t)(handle))
#else
#define GPULAP_HANDLE_KEY(handle) ((uint64_t)(handle))
#endif

/* What the program has done with a device so far. Any thread may read it, even at exit. */
struct device_activity {
    _Atomic bool is_used;               /* it has submitted or allocated something */
    _Atomic bool presents;              /* it has presented, or marked the end of a frame */
    _Atomic uint32_t unfinished_frames; /* that have work and are not retired */
};

/* Where each hook of a device starts. Only `activity` changes after vkCreateDevice; each part has its own lock. */
struct tracked_device {
    struct next_device next;
    const struct tracked_instance *instance;
    struct host *host;
    gpulap_profiler *profiler; /* null if it could not be created, as is the ledger */
    gpulap_ledger *ledger;
    struct object_table *objects;
    struct semaphore_table *semaphores;
    struct swapchain_table *swapchains;
    struct pipeline_table *pipelines;
    struct buffer_table *buffers;
    struct queue_table *queues;
    struct collector *collector;
    struct frame_tracker *frames;
    struct address_map *addresses; /* null unless `messenger` feeds it */
    VkDebugUtilsMessengerEXT messenger;
    struct device_activity activity;
    bool spans_gpus;           /* it is a device group, on which no query can be written */
    bool hides_frame_boundary; /* the program uses that extension, and nothing below gpulap offers it */
    /* Above the loader: what vkGetDeviceProcAddr gives for each, for the calls that do not come by way of it. */
    PFN_vkVoidFunction hooked[HOOKED_FUNCTION_COUNT];
};

/* Gives an instance or a device its state. `parent` is the state of a device's instance. False if the table is full. */
bool gpulap_dispatch_add(struct host *host, void *handle, void *state, const void *parent);
void gpulap_dispatch_remove(const void *handle);

struct dispatch_entry {
    _Atomic(void *) key; /* null while the entry is free */
    _Atomic(const void *) parent;
    void *state;
};

/* The first entry is kept for a device, and most programs have no other. */
extern struct dispatch_entry gpulap_dispatch_entries[];
void *gpulap_dispatch_search(const void *key);

/* A dispatchable handle begins with the address of the loader's table for its instance or device. */
static inline void *gpulap_dispatch_key(const void *handle) {
    return *(void *const *)handle;
}

/* The state for a dispatchable handle, or null. Takes no lock. Physical devices share the state of their instance, and
 * queues and command buffers that of their device. */
static inline void *gpulap_dispatch_find(const void *handle) {
    const void *key = gpulap_dispatch_key(handle);
    const bool is_first = atomic_load_explicit(&gpulap_dispatch_entries[0].key, memory_order_relaxed) == key;
    return GPULAP_LIKELY(is_first) ? gpulap_dispatch_entries[0].state : gpulap_dispatch_search(key);
}

/* A driver leaves the place of the key to the loader. Where no loader fills it, as under Wine, gpulap_dispatch_add
 * does, with the address of the state. That key must then be passed on to each child of the instance or device. */
static inline bool gpulap_dispatch_gave_key(const void *handle) {
    return gpulap_dispatch_find(handle) == gpulap_dispatch_key(handle);
}

static inline void gpulap_dispatch_pass_key(const void *parent, void *child) {
    if (gpulap_dispatch_gave_key(parent))
        *(void **)child = gpulap_dispatch_key(parent);
}

/* Any device of this instance that is still in the table, or null. */
struct tracked_device *gpulap_dispatch_find_child(const struct tracked_instance *instance);

#endif
