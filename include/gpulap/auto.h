/* The automatic way: gpulap follows the engine's Vulkan calls, and the engine writes only scopes.
 *
 *     vkCreateDevice(gpu, &info, NULL, &device);
 *     gpulap_add_file_sink(gpulap_profiler_of(device), "game.gpulap");
 *     GPULAP_CMD_BEGIN(commands, "shadows");
 *     GPULAP_CMD_NEXT(commands, "lighting");
 *     GPULAP_CMD_END(commands);
 *
 * For gpulap to see those calls, link gpulap::auto ahead of the Vulkan loader, or load Vulkan through gpulap_intercept.
 * C++ also gets auto.hpp, with which these calls take vulkan.hpp's handles and strings.
 * Threads: a call that takes a command buffer belongs to whoever may record it. The others may be made from any. */
#ifndef GPULAP_AUTO_H
#define GPULAP_AUTO_H

#include <gpulap/gpulap.h>
#include <gpulap/sinks.h>

/* ---- Hooking up ---- */

/* Takes the loader's vkGetInstanceProcAddr, and returns one to give to volkInitializeCustom or to vulkan.hpp.
 * Call it before vkCreateInstance. A function that already leads to gpulap is returned as it is, and so is null. */
GPULAP_API PFN_vkGetInstanceProcAddr gpulap_intercept(PFN_vkGetInstanceProcAddr loader);

/* Scopes that gpulap can add to the engine's own and its debug labels. */
#define GPULAP_AUTO_SUBMITS 0x1u /* one for each batch that is submitted */
#define GPULAP_AUTO_PASSES 0x2u  /* one for each render pass */
#define GPULAP_AUTO_DRAWS 0x4u   /* one for each draw and dispatch, which slows the GPU down without a budget */

/* What else it can record. */
#define GPULAP_AUTO_COMMAND_COUNTS 0x8u /* the draws, dispatches and barriers in each scope: see gpulap_detail */
/* The compiler's statistics for each pipeline, as GPULAP_EVENT_PIPELINE. A driver may then cache no pipelines. */
#define GPULAP_AUTO_SHADER_STATISTICS 0x10u

typedef struct gpulap_auto_options {
    uint32_t scopes;  /* GPULAP_AUTO_* */
    bool memory_off;  /* no ledger follows the device's memory */
    gpulap_host host; /* the engine's allocator and log */
    uint64_t reserved[8];
} gpulap_auto_options;

/* Optional. It applies to the instances that are created afterwards; null restores the defaults. */
GPULAP_API gpulap_result gpulap_set_auto_options(const gpulap_auto_options *options);

/* ---- Devices and frames ---- */

/* The device's profiler, for sinks, CPU scopes and settings. It lasts until vkDestroyDevice, which destroys it.
 * Null, with a diagnostic, for a device that gpulap never saw. */
GPULAP_API gpulap_profiler *gpulap_profiler_of(VkDevice device);

/* The same for its ledger, which memory.h describes. */
GPULAP_API struct gpulap_ledger *gpulap_ledger_of(VkDevice device);

/* Ends a frame, after its last submit. Once it has been called, nothing else ends one. A program that presents needs no
 * such call, and in one that does neither, each submit with a scope, a dispatch or a pass is a frame. */
GPULAP_API void gpulap_mark_frame(gpulap_profiler *profiler);

/* ---- Scopes ----
 * They mean what GPULAP_BEGIN and its kin do in gpulap.h, and take a VkCommandBuffer that is being recorded. A scope of
 * a primary may end in a later primary on the same queue, within its frame. */

#define GPULAP_CMD_BEGIN(commands, name) GPULAP_CMD_BEGIN_IN(commands, name, "", 0)
#define GPULAP_CMD_NEXT(commands, name) GPULAP_CMD_NEXT_IN(commands, name, "", 0)
#define GPULAP_CMD_END(commands) gpulap_cmd_end(commands)

#define GPULAP_CMD_BEGIN_IN(commands, name, category, flags) \
    GPULAP_CMD_AT_SITE(name, category, flags, gpulap_cmd_begin(commands, &gpulap_site_))
#define GPULAP_CMD_NEXT_IN(commands, name, category, flags) \
    GPULAP_CMD_AT_SITE(name, category, flags, gpulap_cmd_next(commands, &gpulap_site_))

#define GPULAP_CMD_BEGIN_NAMED(commands, name) \
    GPULAP_CMD_AT_SITE("", "", 0, gpulap_cmd_begin_named(commands, &gpulap_site_, name, GPULAP_TERMINATED))
#define GPULAP_CMD_NEXT_NAMED(commands, name) \
    GPULAP_CMD_AT_SITE("", "", 0, gpulap_cmd_next_named(commands, &gpulap_site_, name, GPULAP_TERMINATED))

/* As gpulap_set_value and gpulap_count_pipeline. */
GPULAP_API void gpulap_cmd_set_value(VkCommandBuffer commands, int64_t value);
GPULAP_API void gpulap_cmd_count_pipeline(VkCommandBuffer commands);

/* In place of the length of a name that ends with a null character. */
#define GPULAP_TERMINATED SIZE_MAX

/* What the macros call. The named ones copy the name, and accept a null site. */
GPULAP_API void gpulap_cmd_begin(VkCommandBuffer commands, const gpulap_site *site);
GPULAP_API void gpulap_cmd_next(VkCommandBuffer commands, const gpulap_site *site);
GPULAP_API void gpulap_cmd_begin_named(VkCommandBuffer commands, const gpulap_site *site, const char *name,
                                       size_t length);
GPULAP_API void gpulap_cmd_next_named(VkCommandBuffer commands, const gpulap_site *site, const char *name,
                                      size_t length);
GPULAP_API void gpulap_cmd_end(VkCommandBuffer commands);

/* What gpulap::auto calls: gives the function that takes the place of one of the loader's. */
GPULAP_API PFN_vkVoidFunction gpulap_intercept_function(const char *name, PFN_vkVoidFunction function);

#define GPULAP_CMD_AT_SITE(name, category, flags, call)                             \
    do {                                                                            \
        static const gpulap_site gpulap_site_ = GPULAP_SITE(name, category, flags); \
        (call);                                                                     \
    } while (0)

#ifdef GPULAP_DISABLE
static inline PFN_vkGetInstanceProcAddr gpulap_off_intercept(PFN_vkGetInstanceProcAddr loader) {
    return loader;
}
#define gpulap_intercept gpulap_off_intercept
#define gpulap_intercept_function(name, function) (function)
#define gpulap_set_auto_options(...) GPULAP_OFF_RESULT(gpulap_set_auto_options(__VA_ARGS__))
#define gpulap_profiler_of(...) GPULAP_OFF_POINTER(gpulap_profiler_of(__VA_ARGS__))
#define gpulap_ledger_of(...) GPULAP_OFF_POINTER(gpulap_ledger_of(__VA_ARGS__))
#define gpulap_mark_frame(...) GPULAP_OFF_VOID(gpulap_mark_frame(__VA_ARGS__))
#define gpulap_cmd_set_value(...) GPULAP_OFF_VOID(gpulap_cmd_set_value(__VA_ARGS__))
#define gpulap_cmd_count_pipeline(...) GPULAP_OFF_VOID(gpulap_cmd_count_pipeline(__VA_ARGS__))
#define gpulap_cmd_begin(...) GPULAP_OFF_VOID(gpulap_cmd_begin(__VA_ARGS__))
#define gpulap_cmd_next(...) GPULAP_OFF_VOID(gpulap_cmd_next(__VA_ARGS__))
#define gpulap_cmd_begin_named(...) GPULAP_OFF_VOID(gpulap_cmd_begin_named(__VA_ARGS__))
#define gpulap_cmd_next_named(...) GPULAP_OFF_VOID(gpulap_cmd_next_named(__VA_ARGS__))
#define gpulap_cmd_end(...) GPULAP_OFF_VOID(gpulap_cmd_end(__VA_ARGS__))
#endif

#ifdef __cplusplus
extern "C++" {
#include <gpulap/auto.hpp>
}
#endif

#endif
