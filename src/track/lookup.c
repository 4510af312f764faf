/* Chooses which Vulkan functions go through gpulap. The others go straight to what lies below. */
#include "track/instance.h"
#include "track/record/buffers.h"
#include "track/record/work.h"

extern const struct hook gpulap_instance_hooks[], gpulap_device_hooks[], gpulap_queue_hooks[], gpulap_present_hooks[],
    gpulap_wait_hooks[], gpulap_buffer_hooks[], gpulap_pass_hooks[], gpulap_object_hooks[], gpulap_semaphore_hooks[],
    gpulap_memory_hooks[], gpulap_name_hooks[], gpulap_pipeline_hooks[], gpulap_deferred_hooks[];

static PFN_vkVoidFunction find_device_hook(const char *name) {
    const struct hook *const lists[] = {gpulap_device_hooks, gpulap_queue_hooks,     gpulap_present_hooks,
                                        gpulap_wait_hooks,   gpulap_buffer_hooks,    gpulap_pass_hooks,
                                        gpulap_object_hooks, gpulap_semaphore_hooks, gpulap_memory_hooks,
                                        gpulap_name_hooks,   gpulap_pipeline_hooks,  gpulap_deferred_hooks};
    PFN_vkVoidFunction hook = NULL;
    for (size_t i = 0; i < GPULAP_COUNT_OF(lists) && !hook; i++)
        hook = gpulap_find_hook(lists[i], name);
    return hook;
}

PFN_vkVoidFunction gpulap_tracker_device_function(VkDevice device, const char *name) {
    const struct tracked_device *tracked = gpulap_dispatch_find(device);
    const PFN_vkVoidFunction below = tracked->next.proc_addr(device, name);
    PFN_vkVoidFunction hook = below ? find_device_hook(name) : NULL;
    if (below && !hook)
        hook = gpulap_find_work_hook(&tracked->buffers->context, name);
    return hook ? hook : below;
}

PFN_vkVoidFunction gpulap_tracker_instance_function(VkInstance instance, const char *name) {
    PFN_vkVoidFunction hook = gpulap_find_hook(gpulap_instance_hooks, name);
    if (hook || !instance)
        return hook;
    /* The loader asks here for the device functions of VK_EXT_debug_utils, which is an instance extension. */
    const struct tracked_instance *tracked = gpulap_dispatch_find(instance);
    const PFN_vkVoidFunction below = tracked ? tracked->entry.next_proc_addr(instance, name) : NULL;
    hook = below ? find_device_hook(name) : NULL;
    return hook ? hook : below;
}
