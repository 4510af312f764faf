/* gpulap::auto: defines those of the loader's exports that gpulap hooks, so that the program's calls end up here.
 * Each looks its target up by name at its first call, and from then on is one jump. */
#include "track/dispatch/functions.h"

#include <gpulap/auto.h>

#include <stdatomic.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

/* Hidden, so that the loader and the layers, which have the same names, never call these. Weak, so that volk, which
 * gives the names to its pointers, can still be linked. */
#ifdef __ELF__
#define EXPORT_LINKAGE __attribute__((visibility("hidden"), weak))
#elif defined(__APPLE__)
#define EXPORT_LINKAGE __attribute__((visibility("hidden")))
#else
#define EXPORT_LINKAGE
#endif

/* A weak reference takes nothing from a static libgpulap. So a program that makes no call of auto.h, as under
 * GPULAP_DISABLE, has none of gpulap, and its calls go straight to the loader. */
#if defined(__ELF__) && !defined(GPULAP_SHARED) && !defined(GPULAP_BUILDING)
#pragma weak gpulap_intercept
#pragma weak gpulap_intercept_function
#define IS_GPULAP_LINKED (gpulap_intercept != NULL)
#else
#define IS_GPULAP_LINKED true
#endif

/* The link options ask for this name. */
const char gpulap_exports_anchor = 0;

/* Null if there is no loader, or it is too old. It is opened by name and for good, since a linker drops a library of
 * which the program calls only what is defined here. */
static PFN_vkVoidFunction find_loader_export(const char *name) {
#ifdef _WIN32
    const HMODULE loader = LoadLibraryA("vulkan-1.dll");
    return loader ? (PFN_vkVoidFunction)GetProcAddress(loader, name) : NULL;
#else
#if defined(__APPLE__)
    void *loader = dlopen("libvulkan.1.dylib", RTLD_NOW | RTLD_LOCAL);
#elif defined(__ANDROID__)
    void *loader = dlopen("libvulkan.so", RTLD_NOW | RTLD_LOCAL);
#else
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
#endif
    void *symbol = loader ? dlsym(loader, name) : NULL;
    PFN_vkVoidFunction function;
    memcpy(&function, &symbol, sizeof function);
    return function;
#endif
}

static PFN_vkVoidFunction find_export_target(const char *name) {
    const PFN_vkVoidFunction function = find_loader_export(name);
    if (!IS_GPULAP_LINKED)
        return function;
    const PFN_vkGetInstanceProcAddr proc_addr =
        gpulap_intercept((PFN_vkGetInstanceProcAddr)find_loader_export("vkGetInstanceProcAddr"));
    return strcmp(name, "vkGetInstanceProcAddr") == 0 ? (PFN_vkVoidFunction)proc_addr
                                                      : gpulap_intercept_function(name, function);
}

/* What a call gives on a machine without a loader. */
#define NO_LOADER_void
#define NO_LOADER_VkResult VK_ERROR_INCOMPATIBLE_DRIVER
#define NO_LOADER_PFN_vkVoidFunction NULL
#define GPULAP_RETURN_PFN_vkVoidFunction return

/* NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */
#define DEFINE_EXPORT(result, name, parameters, arguments)                                           \
    static VKAPI_ATTR result VKAPI_CALL first_call_##name parameters;                                \
    static _Atomic(PFN_vk##name) target_##name = first_call_##name;                                  \
    static VKAPI_ATTR result VKAPI_CALL first_call_##name parameters {                               \
        const PFN_vk##name target = (PFN_vk##name)find_export_target("vk" #name);                    \
        if (!target)                                                                                 \
            return NO_LOADER_##result;                                                               \
        atomic_store(&target_##name, target);                                                        \
        GPULAP_RETURN_##result target arguments;                                                     \
    }                                                                                                \
    EXPORT_LINKAGE VKAPI_ATTR result VKAPI_CALL vk##name parameters {                                \
        GPULAP_RETURN_##result atomic_load_explicit(&target_##name, memory_order_acquire) arguments; \
    }

GPULAP_HOOKED_EXPORTS(DEFINE_EXPORT)
DEFINE_EXPORT(PFN_vkVoidFunction, GetInstanceProcAddr, (VkInstance handle, const char *name), (handle, name))
DEFINE_EXPORT(PFN_vkVoidFunction, GetDeviceProcAddr, (VkDevice handle, const char *name), (handle, name))
DEFINE_EXPORT(VkResult, CreateInstance,
              (const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator, VkInstance *made),
              (info, allocator, made))
DEFINE_EXPORT(void, DestroyInstance, (VkInstance handle, const VkAllocationCallbacks *allocator), (handle, allocator))
DEFINE_EXPORT(VkResult, CreateDevice,
              (VkPhysicalDevice handle, const VkDeviceCreateInfo *info, const VkAllocationCallbacks *allocator,
               VkDevice *made),
              (handle, info, allocator, made))
/* NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */
