/* The explicit calls, which time the GPU work of a Vulkan render loop. auto.h needs only scopes, and shares the rest.
 *
 *     wait for the slot's fence;   gpulap_retire_frame(profiler, slot->frame);
 *     slot->frame = gpulap_begin_frame(profiler);
 *     gpulap_recorder *rec = gpulap_begin_commands(profiler, slot->frame, commands, NULL);
 *     GPULAP_BEGIN(rec, "shadows");  ...  GPULAP_NEXT(rec, "lighting");  ...  GPULAP_END(rec);
 *     gpulap_resolve(rec);         gpulap_end_commands(rec);
 *     submit;                      gpulap_end_frame(profiler, slot->frame);
 *
 * Threads: a recorder belongs to whoever may record its command buffer. Every call that takes the profiler may be
 * made from any thread. base.h gives the conventions, commands.h the calls for other shapes of command buffer. */
#ifndef GPULAP_GPULAP_H
#define GPULAP_GPULAP_H

#include <gpulap/frame.h>

#include <vulkan/vulkan_core.h>

/* ---- The profiler ---- */

/* What the device and instance have enabled. Vulkan cannot be asked, so the engine says. */
#define GPULAP_FEATURE_HOST_QUERY_RESET 0x1u      /* hostQueryReset: pools grow within the frame that needs them */
#define GPULAP_FEATURE_CALIBRATED_TIMESTAMPS 0x2u /* the KHR or EXT extension: GPU times lie on the host's clock */
#define GPULAP_FEATURE_DEBUG_UTILS 0x4u           /* VK_EXT_debug_utils: scopes are also debug labels */
#define GPULAP_FEATURE_PIPELINE_STATISTICS 0x8u   /* pipelineStatisticsQuery: gpulap_count_pipeline works */
/* These three make a report of a hang or a lost device say more; see hang.h. */
#define GPULAP_FEATURE_BUFFER_MARKERS 0x10u  /* VK_AMD_buffer_marker: each scope also writes a marker */
#define GPULAP_FEATURE_DEVICE_FAULT 0x20u    /* deviceFault, of VK_EXT_device_fault */
#define GPULAP_FEATURE_COHERENT_MEMORY 0x40u /* deviceCoherentMemory: on AMD, markers then outlast a fault */

#define GPULAP_MAX_RING_DEPTH 64
#define GPULAP_MAX_SIDE_WORK 128 /* pending at once */

typedef struct gpulap_desc {
    PFN_vkGetInstanceProcAddr get_instance_proc_addr; /* the only way that gpulap reaches Vulkan */
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    uint32_t queue_family; /* of queue 0; gpulap_add_queue adds others */
    uint32_t features;     /* GPULAP_FEATURE_* */

    const char *queue_name;   /* default: "graphics", "compute" or "transfer", after the family */
    uint32_t ring_depth;      /* the most frames that may be pending; default: GPULAP_MAX_RING_DEPTH */
    bool timing_off;          /* start as after gpulap_set_timing(profiler, false) */
    bool labels_off;          /* start as after gpulap_set_labels(profiler, false) */
    float gpu_budget_percent; /* the most that timestamps may add to a frame; default: time everything */

    gpulap_host host;
    const VkAllocationCallbacks *vulkan_allocator; /* copied, and passed to the driver */
    uint64_t reserved[8];
} gpulap_desc;

/* Creates a profiler for one device; gpulap_destroy ends it. No query pool exists until a scope needs one.
 * On failure *profiler is null and a diagnostic names the field. */
GPULAP_API gpulap_result gpulap_create(const gpulap_desc *desc, gpulap_profiler **profiler);

/* Settings apply from the next gpulap_begin_frame, so whatever is open closes as it began. */
GPULAP_API void gpulap_set_timing(gpulap_profiler *profiler, bool on);
GPULAP_API void gpulap_set_labels(gpulap_profiler *profiler, bool on);
GPULAP_API gpulap_result gpulap_set_ring_depth(gpulap_profiler *profiler, uint32_t depth);

/* ---- Frames ---- */

/* Begins a frame; several may be open. If the ring is full the frame is skipped: it is counted and not timed, and its
 * id is used like any other. */
GPULAP_API gpulap_frame_id gpulap_begin_frame(gpulap_profiler *profiler);

/* Begins work that is not part of a frame, such as a batch of uploads, and may take many frames. Use the id wherever a
 * frame's goes, and end and retire it like one. It has no frame number, does not count against the ring's depth, and
 * reaches the sinks with gpulap_frame.is_side_work set. */
GPULAP_API gpulap_frame_id gpulap_begin_side_work(gpulap_profiler *profiler);

/* Says that all of the frame's work has been recorded and submitted. */
GPULAP_API void gpulap_end_frame(gpulap_profiler *profiler, gpulap_frame_id frame);

/* Says that each command buffer of the frame has finished, as a fence or semaphore showed, or will never be submitted.
 * Builds the tree and gives it to the sinks. Frames retire in any order; id 0 does nothing. */
GPULAP_API void gpulap_retire_frame(gpulap_profiler *profiler, gpulap_frame_id frame);

/* The frame that was delivered last, side work aside, or null.
 * It is valid until the next gpulap_retire_frame on any thread. */
GPULAP_API const gpulap_frame *gpulap_latest_frame(gpulap_profiler *profiler);

/* A copy of the latest frame that any thread may take, and keep until it frees it, before gpulap_destroy.
 * Null if there is no frame yet, or no memory. */
GPULAP_API gpulap_frame *gpulap_copy_latest_frame(gpulap_profiler *profiler);
GPULAP_API void gpulap_free_frame(gpulap_profiler *profiler, gpulap_frame *copy);

/* ---- Recorders ---- */

/* Records the scopes of one command buffer. Null when there is nothing to record, which every call accepts. */
typedef struct gpulap_recorder gpulap_recorder;

/* Defined in commands.h. Null means a primary command buffer for queue 0. */
typedef struct gpulap_commands_options gpulap_commands_options;

/* Call after vkBeginCommandBuffer, for a recording that is submitted at most once, in this frame. Adds no command. */
GPULAP_API gpulap_recorder *gpulap_begin_commands(gpulap_profiler *profiler, gpulap_frame_id frame,
                                                  VkCommandBuffer commands, const gpulap_commands_options *options);

/* Has the GPU copy the results so far to mapped memory, which is the fast way to read them. Call it outside a render
 * pass, once or several times. It covers this recorder, its secondaries, and what gpulap_submit has named on the same
 * queue. Anything else is read on the host at retire. Without GPULAP_FEATURE_HOST_QUERY_RESET it is required in each
 * frame, since it also resets queries for later ones. */
GPULAP_API void gpulap_resolve(gpulap_recorder *recorder);

/* Call before vkEndCommandBuffer. The recorder must not be used afterwards. */
GPULAP_API void gpulap_end_commands(gpulap_recorder *recorder);

/* ---- Scopes ---- */

/* Begins a scope inside the open one. `name` is a string literal. */
#define GPULAP_BEGIN(recorder, name) GPULAP_BEGIN_IN(recorder, name, "", 0)

/* Ends the open scope and begins its sibling, with one timestamp instead of two. */
#define GPULAP_NEXT(recorder, name) GPULAP_NEXT_IN(recorder, name, "", 0)

/* Ends the open scope. */
#define GPULAP_END(recorder) GPULAP_IF_RECORDING(recorder, gpulap_end(gpulap_recorder_))

/* The same with a category, a literal too, and GPULAP_SITE_* flags. */
#define GPULAP_BEGIN_IN(recorder, name, category, flags) \
    GPULAP_AT_SITE(recorder, name, category, flags, gpulap_begin(gpulap_recorder_, &gpulap_site_))
#define GPULAP_NEXT_IN(recorder, name, category, flags) \
    GPULAP_AT_SITE(recorder, name, category, flags, gpulap_next(gpulap_recorder_, &gpulap_site_))

/* The same with a name made at run time, which is copied. It is evaluated only while something is being recorded. */
#define GPULAP_BEGIN_NAMED(recorder, name) \
    GPULAP_AT_SITE(recorder, "", "", 0, gpulap_begin_named_at(gpulap_recorder_, &gpulap_site_, name))
#define GPULAP_NEXT_NAMED(recorder, name) \
    GPULAP_AT_SITE(recorder, "", "", 0, gpulap_next_named_at(gpulap_recorder_, &gpulap_site_, name))

/* The same as functions, for bindings and for names that have no file or line. */
GPULAP_API void gpulap_begin_named(gpulap_recorder *recorder, const char *name);
GPULAP_API void gpulap_next_named(gpulap_recorder *recorder, const char *name);

/* Gives the open scope a number, such as a draw count or a resolution. */
GPULAP_API void gpulap_set_value(gpulap_recorder *recorder, int64_t value);

/* What the macros call. The named ones accept a null site. */
GPULAP_API void gpulap_begin(gpulap_recorder *recorder, const gpulap_site *site);
GPULAP_API void gpulap_next(gpulap_recorder *recorder, const gpulap_site *site);
GPULAP_API void gpulap_begin_named_at(gpulap_recorder *recorder, const gpulap_site *site, const char *name);
GPULAP_API void gpulap_next_named_at(gpulap_recorder *recorder, const gpulap_site *site, const char *name);
GPULAP_API void gpulap_end(gpulap_recorder *recorder);

#define GPULAP_IF_RECORDING(recorder, call)                   \
    do {                                                      \
        gpulap_recorder *const gpulap_recorder_ = (recorder); \
        if (gpulap_recorder_)                                 \
            (call);                                           \
    } while (0)
#define GPULAP_AT_SITE(recorder, name, category, flags, call)                       \
    do {                                                                            \
        static const gpulap_site gpulap_site_ = GPULAP_SITE(name, category, flags); \
        GPULAP_IF_RECORDING(recorder, call);                                        \
    } while (0)

/* ---- Health ---- */

/* Totals since the profiler was created, and what it holds now. Side work counts only towards the scopes. */
typedef struct gpulap_counters {
    uint64_t frames_begun;
    uint64_t frames_delivered;
    uint64_t frames_skipped; /* the ring was full, or host memory ran out */
    uint64_t frames_lost;    /* pending when the device was lost */
    uint64_t scopes[16];     /* delivered, by gpulap_status */
    uint64_t scopes_dropped; /* the sum of gpulap_frame.dropped_scopes */
    uint64_t calibrations;
    uint64_t query_pools;    /* now */
    uint64_t readback_bytes; /* mapped Vulkan memory, now */
    bool device_lost;
    uint64_t reserved[8];
} gpulap_counters;

GPULAP_API gpulap_counters gpulap_get_counters(gpulap_profiler *profiler);

#ifdef GPULAP_DISABLE
static inline gpulap_counters gpulap_off_counters(const gpulap_profiler *profiler) {
    static gpulap_counters none;
    (void)profiler;
    return none;
}
#undef GPULAP_IF_RECORDING
#define GPULAP_IF_RECORDING(recorder, call)                                     \
    do {                                                                        \
        gpulap_recorder *const gpulap_recorder_ = GPULAP_OFF_POINTER(recorder); \
        (call);                                                                 \
    } while (0)
#define gpulap_create gpulap_off_create
#define gpulap_get_counters gpulap_off_counters
#define gpulap_set_ring_depth(...) GPULAP_OFF_RESULT(gpulap_set_ring_depth(__VA_ARGS__))
#define gpulap_begin_frame(...) GPULAP_OFF_NUMBER(gpulap_begin_frame(__VA_ARGS__))
#define gpulap_begin_side_work(...) GPULAP_OFF_NUMBER(gpulap_begin_side_work(__VA_ARGS__))
#define gpulap_latest_frame(...) GPULAP_OFF_POINTER(gpulap_latest_frame(__VA_ARGS__))
#define gpulap_begin_commands(...) GPULAP_OFF_POINTER(gpulap_begin_commands(__VA_ARGS__))
#define gpulap_set_timing(...) GPULAP_OFF_VOID(gpulap_set_timing(__VA_ARGS__))
#define gpulap_set_labels(...) GPULAP_OFF_VOID(gpulap_set_labels(__VA_ARGS__))
#define gpulap_end_frame(...) GPULAP_OFF_VOID(gpulap_end_frame(__VA_ARGS__))
#define gpulap_retire_frame(...) GPULAP_OFF_VOID(gpulap_retire_frame(__VA_ARGS__))
#define gpulap_resolve(...) GPULAP_OFF_VOID(gpulap_resolve(__VA_ARGS__))
#define gpulap_end_commands(...) GPULAP_OFF_VOID(gpulap_end_commands(__VA_ARGS__))
#define gpulap_begin_named(...) GPULAP_OFF_VOID(gpulap_begin_named(__VA_ARGS__))
#define gpulap_next_named(...) GPULAP_OFF_VOID(gpulap_next_named(__VA_ARGS__))
#define gpulap_copy_latest_frame(...) GPULAP_OFF_POINTER(gpulap_copy_latest_frame(__VA_ARGS__))
#define gpulap_free_frame(...) GPULAP_OFF_VOID(gpulap_free_frame(__VA_ARGS__))
#define gpulap_set_value(...) GPULAP_OFF_VOID(gpulap_set_value(__VA_ARGS__))
#define gpulap_begin(...) GPULAP_OFF_VOID(gpulap_begin(__VA_ARGS__))
#define gpulap_next(...) GPULAP_OFF_VOID(gpulap_next(__VA_ARGS__))
#define gpulap_begin_named_at(...) GPULAP_OFF_VOID(gpulap_begin_named_at(__VA_ARGS__))
#define gpulap_next_named_at(...) GPULAP_OFF_VOID(gpulap_next_named_at(__VA_ARGS__))
#define gpulap_end(...) GPULAP_OFF_VOID(gpulap_end(__VA_ARGS__))
#endif

#endif
