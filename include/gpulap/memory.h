/* The allocation ledger: what is using the memory of one device. It works alone, and attached to a profiler it puts
 * each change and the counters on the timeline. monitor.h measures whole processes from outside.
 *
 * Tell it through any mix of the gpulap_track_* calls and the adapters; memory that several report is counted once.
 * Report a start after the Vulkan call that made it, and an end before the call that destroys it.
 *
 * A null ledger is valid and does nothing. Threads: any, unless a function says otherwise. Only attaching and
 * destroying run a sink or wait for one. */
#ifndef GPULAP_MEMORY_H
#define GPULAP_MEMORY_H

#include <gpulap/memory_event.h>

#include <stdio.h>
#include <vulkan/vulkan_core.h>

/* ---- The ledger ---- */

typedef struct gpulap_ledger gpulap_ledger;

typedef struct gpulap_ledger_desc {
    const char *name; /* goes before each counter's name; at most 63 bytes. Several unnamed ledgers get numbers. */
    /* How much may wait for the profiler's next frame or flush; default 16 MiB. Past it the sinks miss what comes
     * and goes in between, and are then brought up to date. */
    size_t buffer_bytes;
    const VkAllocationCallbacks *vulkan_allocator; /* what gpulap_ledger_allocator wraps; default: host.allocate */
    gpulap_host host;
    uint64_t reserved[4];
} gpulap_ledger_desc;

/* Needs no Vulkan object, so it can come first and go last. `desc` may be null. On failure *ledger is null. */
GPULAP_API gpulap_result gpulap_create_ledger(const gpulap_ledger_desc *desc, gpulap_ledger **ledger);

/* Threads: nothing else may be using the ledger or its adapters, nor destroying its profiler. */
GPULAP_API void gpulap_destroy_ledger(gpulap_ledger *ledger);

/* Says which heap each memory type is in, and where to ask for the budget. Earlier allocations join their heaps. */
GPULAP_API gpulap_result gpulap_set_ledger_device(gpulap_ledger *ledger,
                                                  PFN_vkGetInstanceProcAddr get_instance_proc_addr, VkInstance instance,
                                                  VkPhysicalDevice physical_device);

/* Gives the profiler's sinks what is alive now, and each change until either is destroyed, in either order.
 * A ledger has one profiler at a time. A profiler may have 256, and adds up their counters. */
GPULAP_API gpulap_result gpulap_attach_ledger(gpulap_ledger *ledger, gpulap_profiler *profiler);

/* ---- Telling it ---- */

GPULAP_API void gpulap_track_allocation(gpulap_ledger *ledger, VkDeviceMemory memory, VkDeviceSize size_bytes,
                                        uint32_t memory_type);
GPULAP_API void gpulap_track_import(gpulap_ledger *ledger, VkDeviceMemory memory, VkDeviceSize size_bytes,
                                    uint32_t memory_type);
GPULAP_API void gpulap_track_failure(gpulap_ledger *ledger, VkDeviceSize size_bytes, uint32_t memory_type);

/* Ends an allocation or an import, and its bindings. One that is not alive is GPULAP_ERROR_UNKNOWN_ALLOCATION. */
GPULAP_API void gpulap_track_free(gpulap_ledger *ledger, VkDeviceMemory memory);

/* Moves an allocation, which starts as GPULAP_STATE_IN_USE, to another state. */
GPULAP_API void gpulap_track_state(gpulap_ledger *ledger, VkDeviceMemory memory, gpulap_memory_state state);

/* Binds a VK_OBJECT_TYPE_BUFFER or _IMAGE. Ranges may overlap, and a sparse or disjoint object may have several. */
GPULAP_API void gpulap_track_bind(gpulap_ledger *ledger, VkObjectType type, uint64_t object, VkDeviceMemory memory,
                                  VkDeviceSize offset_bytes, VkDeviceSize size_bytes);

/* Says that an object is being destroyed: ends its bindings, if it has any, and forgets its name. */
GPULAP_API void gpulap_track_unbind(gpulap_ledger *ledger, VkObjectType type, uint64_t object);

/* Names a VkDeviceMemory, a buffer, an image, or an object that owns driver memory. The name is copied, and may come
 * before the allocation or the binding. Null or "" removes it. */
GPULAP_API void gpulap_track_name(gpulap_ledger *ledger, VkObjectType type, uint64_t object, const char *name);

/* ---- Adapters ---- */

/* Asks the driver for each heap's budget and usage; once a frame is plenty. The instance must have Vulkan 1.1 or
 * VK_KHR_get_physical_device_properties2. GPULAP_ERROR_UNSUPPORTED, unlogged, without VK_EXT_memory_budget. */
GPULAP_API gpulap_result gpulap_sample_memory_budget(gpulap_ledger *ledger);

/* Callbacks to pass as any pAllocator, which count the driver's host memory. Valid until the ledger is destroyed. */
GPULAP_API const VkAllocationCallbacks *gpulap_ledger_allocator(gpulap_ledger *ledger);

/* The pfnUserCallback of a VkDeviceDeviceMemoryReportCreateInfoEXT whose pUserData is the ledger. */
GPULAP_API VKAPI_ATTR void VKAPI_CALL gpulap_on_memory_report(const VkDeviceMemoryReportCallbackDataEXT *report,
                                                              void *ledger);

/* The pfnAllocate and pfnFree of Vulkan Memory Allocator's VmaDeviceMemoryCallbacks whose pUserData is the ledger. */
struct VmaAllocator_T;
GPULAP_API VKAPI_ATTR void VKAPI_CALL gpulap_on_vma_allocate(struct VmaAllocator_T *allocator, uint32_t memory_type,
                                                             VkDeviceMemory memory, VkDeviceSize size_bytes,
                                                             void *ledger);
GPULAP_API VKAPI_ATTR void VKAPI_CALL gpulap_on_vma_free(struct VmaAllocator_T *allocator, uint32_t memory_type,
                                                         VkDeviceMemory memory, VkDeviceSize size_bytes, void *ledger);

/* ---- Asking it ---- */

/* The uses add up to the device's total. Bytes that an image and a buffer share are the image's. */
typedef enum gpulap_memory_use {
    GPULAP_USE_UNBOUND,
    GPULAP_USE_BUFFER,
    GPULAP_USE_IMAGE,
    GPULAP_USE_COMMAND, /* driver memory of command pools and command buffers */
    GPULAP_USE_DRIVER   /* all other driver memory */
} gpulap_memory_use;

/* A counter is a group and an index, which is 0 unless the group says otherwise. */
typedef enum gpulap_memory_group {
    GPULAP_GROUP_DEVICE,       /* all device memory: allocated, imported and the driver's */
    GPULAP_GROUP_HEAP,         /* of that, by heap index */
    GPULAP_GROUP_TYPE,         /* by memory type index, which VK_EXT_device_memory_report alone does not give */
    GPULAP_GROUP_USE,          /* by gpulap_memory_use */
    GPULAP_GROUP_STATE,        /* by gpulap_memory_state */
    GPULAP_GROUP_IMPORTED,     /* what is imported */
    GPULAP_GROUP_DRIVER,       /* the driver's, by its owner's VkObjectType; an extension's is _UNKNOWN */
    GPULAP_GROUP_HOST,         /* all host memory from gpulap_ledger_allocator */
    GPULAP_GROUP_HOST_SCOPE,   /* of that, by VkSystemAllocationScope */
    GPULAP_GROUP_BUDGET,       /* what the driver says that the process may use, by heap index */
    GPULAP_GROUP_BUDGET_USAGE, /* what it says that the process does use, which overlaps GPULAP_GROUP_HEAP */
    GPULAP_GROUP_MAX_ENUM = 0x7fffffff
} gpulap_memory_group;

typedef struct gpulap_memory_counter {
    const char *name; /* as on the timeline while the ledger is alone; valid until the ledger is destroyed */
    gpulap_memory_group group;
    uint32_t index;
    int64_t bytes; /* both are GPULAP_UNKNOWN for a budget that was never sampled, or a counter that does not exist */
    int64_t peak_bytes;
    uint64_t reserved[2];
} gpulap_memory_counter;

GPULAP_API gpulap_memory_counter gpulap_get_memory_counter(gpulap_ledger *ledger, gpulap_memory_group group,
                                                           uint32_t index);

/* Copies up to `capacity` of the counters that are on the timeline, as of one moment. Returns how many there are. */
GPULAP_API size_t gpulap_list_memory_counters(gpulap_ledger *ledger, gpulap_memory_counter *counters, size_t capacity);

typedef struct gpulap_allocation {
    gpulap_memory_event memory; /* as in its GPULAP_MEMORY_ALLOCATE, with the state that it has now */
    uint64_t reserved[4];       /* here, so that the event can grow into it too */
    uint64_t bound_bytes;
    char name[GPULAP_MAX_NAME_BYTES + 1]; /* its own, else its owner's, else that of its largest named binding */
} gpulap_allocation;

/* Copies up to `capacity` of the largest live allocations, largest first, and returns how many are alive. After
 * vkDestroyDevice these are the leaks. */
GPULAP_API size_t gpulap_list_allocations(gpulap_ledger *ledger, gpulap_allocation *allocations, size_t capacity);

/* Prints the counters with their peaks, and that many of the largest live allocations. */
GPULAP_API void gpulap_print_ledger(gpulap_ledger *ledger, size_t allocation_count, FILE *stream);

#ifdef GPULAP_DISABLE
static inline gpulap_result gpulap_off_create_ledger(const gpulap_ledger_desc *desc, gpulap_ledger **ledger) {
    (void)desc;
    if (!ledger)
        return GPULAP_ERROR_INVALID_ARGUMENT;
    *ledger = NULL;
    return GPULAP_OK;
}
static inline gpulap_memory_counter gpulap_off_memory_counter(gpulap_ledger *ledger, gpulap_memory_group group,
                                                              uint32_t index) {
    const gpulap_memory_counter unknown = {"", group, index, GPULAP_UNKNOWN, GPULAP_UNKNOWN, {0}};
    (void)ledger;
    return unknown;
}
static inline VKAPI_ATTR void VKAPI_CALL gpulap_off_memory_report(const VkDeviceMemoryReportCallbackDataEXT *report,
                                                                  void *ledger) {
    (void)report, (void)ledger;
}
static inline VKAPI_ATTR void VKAPI_CALL gpulap_off_vma(struct VmaAllocator_T *allocator, uint32_t memory_type,
                                                        VkDeviceMemory memory, VkDeviceSize size_bytes, void *ledger) {
    (void)allocator, (void)memory_type, (void)memory, (void)size_bytes, (void)ledger;
}
#define gpulap_create_ledger gpulap_off_create_ledger
#define gpulap_get_memory_counter gpulap_off_memory_counter
#define gpulap_on_memory_report gpulap_off_memory_report
#define gpulap_on_vma_allocate gpulap_off_vma
#define gpulap_on_vma_free gpulap_off_vma
#define gpulap_destroy_ledger(...) GPULAP_OFF_VOID(gpulap_destroy_ledger(__VA_ARGS__))
#define gpulap_set_ledger_device(...) GPULAP_OFF_RESULT(gpulap_set_ledger_device(__VA_ARGS__))
#define gpulap_attach_ledger(...) GPULAP_OFF_RESULT(gpulap_attach_ledger(__VA_ARGS__))
#define gpulap_track_allocation(...) GPULAP_OFF_VOID(gpulap_track_allocation(__VA_ARGS__))
#define gpulap_track_import(...) GPULAP_OFF_VOID(gpulap_track_import(__VA_ARGS__))
#define gpulap_track_failure(...) GPULAP_OFF_VOID(gpulap_track_failure(__VA_ARGS__))
#define gpulap_track_free(...) GPULAP_OFF_VOID(gpulap_track_free(__VA_ARGS__))
#define gpulap_track_state(...) GPULAP_OFF_VOID(gpulap_track_state(__VA_ARGS__))
#define gpulap_track_bind(...) GPULAP_OFF_VOID(gpulap_track_bind(__VA_ARGS__))
#define gpulap_track_unbind(...) GPULAP_OFF_VOID(gpulap_track_unbind(__VA_ARGS__))
#define gpulap_track_name(...) GPULAP_OFF_VOID(gpulap_track_name(__VA_ARGS__))
#define gpulap_sample_memory_budget(...) GPULAP_OFF_RESULT(gpulap_sample_memory_budget(__VA_ARGS__))
#define gpulap_ledger_allocator(...) GPULAP_OFF_POINTER(gpulap_ledger_allocator(__VA_ARGS__))
#define gpulap_list_memory_counters(...) ((size_t)GPULAP_OFF_NUMBER(gpulap_list_memory_counters(__VA_ARGS__)))
#define gpulap_list_allocations(...) ((size_t)GPULAP_OFF_NUMBER(gpulap_list_allocations(__VA_ARGS__)))
#define gpulap_print_ledger(...) GPULAP_OFF_VOID(gpulap_print_ledger(__VA_ARGS__))
#endif

#endif
