/* The entry to the tracker that lies above the loader. Whatever it cannot track is created and used without gpulap. */
#include "auto/auto.h"

#include "auto/trampolines.h"
#include "track/instance.h"

#include <string.h>

/* Only gpulap's vkGetInstanceProcAddr, or one that passes names on to it, has a function of this name. */
#define INTERCEPTED_MARK "gpulap_intercept"

/* ---- Options ---- */

static gpulap_auto_options auto_options;
static atomic_flag auto_options_lock = ATOMIC_FLAG_INIT; /* held only over a copy */
static _Atomic bool has_reported_unseen;

static void copy_auto_options(gpulap_auto_options *to, const gpulap_auto_options *from) {
    while (atomic_flag_test_and_set(&auto_options_lock))
        continue;
    *to = *from;
    atomic_flag_clear(&auto_options_lock);
}

gpulap_result gpulap_set_auto_options(const gpulap_auto_options *options) {
    const gpulap_auto_options chosen = options ? *options : (gpulap_auto_options){0};
    struct host host;
    gpulap_result result = gpulap_host_init(&host, &chosen.host);
    if (result == GPULAP_OK)
        result = gpulap_check_reserved(&host, gpulap_auto_options, &chosen);
    if (result != GPULAP_OK)
        return result;
    if (chosen.scopes & ~(GPULAP_AUTO_SUBMITS | GPULAP_AUTO_PASSES | GPULAP_AUTO_DRAWS | GPULAP_AUTO_COMMAND_COUNTS |
                          GPULAP_AUTO_SHADER_STATISTICS))
        return gpulap_fail(&host, GPULAP_ERROR_INVALID_ARGUMENT, "options.scopes has a bit that is no GPULAP_AUTO_*");
    copy_auto_options(&auto_options, &chosen);
    atomic_store(&has_reported_unseen, false); /* there may be a new log, which has not heard it */
    return GPULAP_OK;
}

static gpulap_auto_options current_auto_options(void) {
    gpulap_auto_options options;
    copy_auto_options(&options, &auto_options);
    return options;
}

static GPULAP_NOINLINE void log_unseen(const char *what) {
    const gpulap_auto_options options = current_auto_options();
    struct host host;
    gpulap_host_init(&host, &options.host);
    gpulap_fail(&host, GPULAP_ERROR_NOT_INTERCEPTED,
                "gpulap never saw this %s, and leaves it alone. It must see vkCreateInstance and vkCreateDevice: link "
                "gpulap::auto ahead of the Vulkan loader, and give whatever opens the loader itself, such as volk, "
                "vulkan.hpp or vk-bootstrap, the result of gpulap_intercept(vkGetInstanceProcAddr)",
                what);
}

void gpulap_report_unseen(const char *what) {
    if (!atomic_load_explicit(&has_reported_unseen, memory_order_relaxed) &&
        !atomic_exchange(&has_reported_unseen, true))
        log_unseen(what);
}

/* ---- The loader ---- */

static _Atomic(PFN_vkGetInstanceProcAddr) loader_proc_addr;

/* For the instances and devices that gpulap never saw. */
static _Atomic(PFN_vkCreateDevice) loader_create_device;
static _Atomic(PFN_vkGetDeviceProcAddr) loader_device_proc_addr;

/* An instance keeps the loader that made it. */
static PFN_vkVoidFunction loader_function(VkInstance handle, const char *name) {
    const struct tracked_instance *instance = handle ? gpulap_dispatch_find(handle) : NULL;
    return (instance ? instance->entry.next_proc_addr : atomic_load(&loader_proc_addr))(handle, name);
}

static void report_untracked(struct host *host, const char *function, VkResult result) {
    gpulap_log_warning(host, result == VK_ERROR_OUT_OF_HOST_MEMORY ? GPULAP_ERROR_OUT_OF_MEMORY : GPULAP_ERROR_VULKAN,
                       "%s succeeded only without gpulap (VkResult %d with it), so nothing of it is measured", function,
                       result);
}

/* ---- Instances ---- */

static void free_instance_host(void *host) {
    gpulap_free(host, host);
}

static VKAPI_ATTR VkResult VKAPI_CALL intercept_create_instance(const VkInstanceCreateInfo *info,
                                                                const VkAllocationCallbacks *allocator,
                                                                VkInstance *handle) {
    const gpulap_auto_options options = current_auto_options();
    struct host first_host;
    gpulap_host_init(&first_host, &options.host);
    struct host *host = gpulap_allocate(&first_host, sizeof *host);
    VkResult tracked = VK_ERROR_OUT_OF_HOST_MEMORY;
    if (host) {
        gpulap_host_init(host, &options.host);
        const struct tracker_entry entry = {.host = host,
                                            .next_proc_addr = atomic_load(&loader_proc_addr),
                                            .scopes = options.scopes,
                                            .memory_off = options.memory_off,
                                            .is_above_loader = true,
                                            .instance_destroyed = free_instance_host,
                                            .user = host};
        tracked = gpulap_tracker_create_instance(&entry, info, allocator, handle);
        if (tracked == VK_SUCCESS)
            return VK_SUCCESS;
        free_instance_host(host);
    }
    const VkResult result = ((PFN_vkCreateInstance)loader_function(NULL, "vkCreateInstance"))(info, allocator, handle);
    if (result == VK_SUCCESS)
        report_untracked(&first_host, "vkCreateInstance", tracked);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL intercept_destroy_instance(VkInstance handle,
                                                             const VkAllocationCallbacks *allocator) {
    if (!handle)
        return;
    const PFN_vkVoidFunction destroy = gpulap_dispatch_find(handle)
                                           ? gpulap_tracker_instance_function(handle, "vkDestroyInstance")
                                           : loader_function(handle, "vkDestroyInstance");
    ((PFN_vkDestroyInstance)destroy)(handle, allocator);
}

/* ---- Devices ---- */

static VKAPI_ATTR VkResult VKAPI_CALL pass_device_key(VkDevice device, void *child) {
    gpulap_dispatch_pass_key(device, child);
    return VK_SUCCESS;
}

static VKAPI_ATTR VkResult VKAPI_CALL intercept_create_device(VkPhysicalDevice physical_device,
                                                              const VkDeviceCreateInfo *info,
                                                              const VkAllocationCallbacks *allocator,
                                                              VkDevice *handle) {
    const struct tracked_instance *instance = gpulap_dispatch_find(physical_device);
    if (!instance) {
        gpulap_report_unseen("instance");
        return atomic_load(&loader_create_device)(physical_device, info, allocator, handle);
    }
    const struct tracker_link link = {
        .create_device = (PFN_vkCreateDevice)loader_function(instance->handle, "vkCreateDevice"),
        .next_proc_addr = (PFN_vkGetDeviceProcAddr)loader_function(instance->handle, "vkGetDeviceProcAddr"),
        .set_loader_data = pass_device_key};
    const VkResult tracked = gpulap_tracker_create_device(&link, physical_device, info, allocator, handle);
    if (tracked == VK_SUCCESS) {
        gpulap_connect_trampolines(gpulap_dispatch_find(*handle));
        return VK_SUCCESS;
    }
    const VkResult result = link.create_device(physical_device, info, allocator, handle);
    if (result == VK_SUCCESS)
        report_untracked(instance->entry.host, "vkCreateDevice", tracked);
    return result;
}

static const struct tracked_device *find_seen_device(VkDevice handle) {
    const struct tracked_device *device = handle ? gpulap_dispatch_find(handle) : NULL;
    if (handle && !device)
        gpulap_report_unseen("device");
    return device;
}

gpulap_profiler *gpulap_profiler_of(VkDevice device) {
    const struct tracked_device *seen = find_seen_device(device);
    return seen ? seen->profiler : NULL;
}

gpulap_ledger *gpulap_ledger_of(VkDevice device) {
    const struct tracked_device *seen = find_seen_device(device);
    return seen ? seen->ledger : NULL;
}

/* ---- Functions by name ---- */

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL intercept_device_proc_addr(VkDevice handle, const char *name) {
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)intercept_device_proc_addr;
    const struct tracked_device *device = find_seen_device(handle);
    if (!device)
        return atomic_load(&loader_device_proc_addr)(handle, name);
    /* Without a loader, a buffer that was allocated unseen has no key, which only a trampoline allows for. */
    return gpulap_dispatch_gave_key(handle) ? gpulap_intercept_function(name, device->next.proc_addr(handle, name))
                                            : gpulap_tracker_device_function(handle, name);
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL intercept_instance_proc_addr(VkInstance handle, const char *name) {
    if (strcmp(name, "vkGetInstanceProcAddr") == 0 || strcmp(name, INTERCEPTED_MARK) == 0)
        return (PFN_vkVoidFunction)intercept_instance_proc_addr;
    return gpulap_intercept_function(name, loader_function(handle, name));
}

PFN_vkVoidFunction gpulap_intercept_function(const char *name, PFN_vkVoidFunction function) {
    if (!function)
        return NULL;
    if (strcmp(name, "vkCreateInstance") == 0)
        return (PFN_vkVoidFunction)intercept_create_instance;
    if (strcmp(name, "vkDestroyInstance") == 0)
        return (PFN_vkVoidFunction)intercept_destroy_instance;
    if (strcmp(name, "vkCreateDevice") == 0) {
        atomic_store(&loader_create_device, (PFN_vkCreateDevice)function);
        return (PFN_vkVoidFunction)intercept_create_device;
    }
    if (strcmp(name, "vkGetDeviceProcAddr") == 0) {
        atomic_store(&loader_device_proc_addr, (PFN_vkGetDeviceProcAddr)function);
        return (PFN_vkVoidFunction)intercept_device_proc_addr;
    }
    return gpulap_find_trampoline(name, function);
}

PFN_vkGetInstanceProcAddr gpulap_intercept(PFN_vkGetInstanceProcAddr loader) {
    if (!loader || loader(NULL, INTERCEPTED_MARK) == (PFN_vkVoidFunction)intercept_instance_proc_addr)
        return loader;
    atomic_store(&loader_proc_addr, loader);
    return intercept_instance_proc_addr;
}
