/* Follows a program's Vulkan calls, and turns them into calls of a profiler and a ledger for each device.
 *
 * This header is all that an entry needs. An entry, such as the layer, is the code through which the program reaches
 * the tracker: it defines vkCreateInstance, vkCreateDevice and both vkGet*ProcAddr, and says what lies below. */
#ifndef GPULAP_TRACK_TRACKER_H
#define GPULAP_TRACK_TRACKER_H

#include "track/dispatch/table.h"

#include <gpulap/auto.h>
#include <gpulap/hang.h>

/* What an entry gives for an instance and its devices. */
struct tracker_entry {
    struct host *host; /* must outlive the instance */
    PFN_vkGetInstanceProcAddr next_proc_addr;
    const char *layer_name; /* under which the program may ask for gpulap's own extensions, or null */
    float budget_percent;
    uint32_t scopes; /* GPULAP_AUTO_* */
    gpulap_hang_options hangs;
    bool memory_off;      /* devices get no ledger */
    bool is_above_loader; /* other libraries of the program may then call Vulkan without gpulap seeing it */

    /* Each may be null. The first two are called only for a device that has a profiler: before its first event, and
     * before the profiler is destroyed. `activity` lasts until the profiler's sinks have closed. */
    void (*device_created)(void *user, gpulap_profiler *profiler, const struct device_activity *activity);
    void (*device_destroyed)(void *user, gpulap_profiler *profiler);
    void (*instance_destroyed)(void *user);
    void *user;
};

/* What lies below one device. */
struct tracker_link {
    PFN_vkCreateDevice create_device;
    PFN_vkGetDeviceProcAddr next_proc_addr;
    /* The function that makes a new queue or command buffer dispatchable and, only below the loader, the size of the
     * structs that the loader adds to the pNext chain. */
    VkResult(VKAPI_PTR *set_loader_data)(VkDevice device, void *object);
    size_t loader_struct_bytes;
};

/* Copies `entry`. After a failure none of its callbacks is called. */
VkResult gpulap_tracker_create_instance(const struct tracker_entry *entry, const VkInstanceCreateInfo *info,
                                        const VkAllocationCallbacks *allocator, VkInstance *handle);

/* The instance that a physical device came from. */
VkInstance gpulap_tracker_instance_of(VkPhysicalDevice physical_device);

VkResult gpulap_tracker_create_device(const struct tracker_link *link, VkPhysicalDevice physical_device,
                                      const VkDeviceCreateInfo *info, const VkAllocationCallbacks *allocator,
                                      VkDevice *handle);

/* Destroys the profiler and the ledger of a device that has not been used yet. Its hooks then only pass calls on. */
void gpulap_tracker_stop_profiling(struct tracked_device *device);

/* For any name but the entry's own four: gpulap's hook, or else the function below, or null. */
PFN_vkVoidFunction gpulap_tracker_instance_function(VkInstance instance, const char *name);
PFN_vkVoidFunction gpulap_tracker_device_function(VkDevice device, const char *name);

#endif
