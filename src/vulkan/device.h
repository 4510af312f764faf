/* The Vulkan device as the core sees it: its functions, its queues, what it can do, and whether it is lost. */
#ifndef GPULAP_VULKAN_DEVICE_H
#define GPULAP_VULKAN_DEVICE_H

#include "base/array.h"
#include "os/thread.h"

#include <gpulap/commands.h>

#define GPULAP_INSTANCE_FUNCTIONS(X)          \
    X(GetDeviceProcAddr)                      \
    X(GetPhysicalDeviceProperties)            \
    X(GetPhysicalDeviceQueueFamilyProperties) \
    X(GetPhysicalDeviceMemoryProperties)      \
    X(EnumerateDeviceExtensionProperties)

#define GPULAP_DEVICE_FUNCTIONS(X) \
    X(CreateQueryPool)             \
    X(DestroyQueryPool)            \
    X(GetQueryPoolResults)         \
    X(CreateBuffer)                \
    X(DestroyBuffer)               \
    X(GetBufferMemoryRequirements) \
    X(AllocateMemory)              \
    X(FreeMemory)                  \
    X(BindBufferMemory)            \
    X(MapMemory)                   \
    X(CreateFence)                 \
    X(DestroyFence)                \
    X(GetFenceStatus)              \
    X(CmdWriteTimestamp)           \
    X(CmdBeginQuery)               \
    X(CmdEndQuery)                 \
    X(CmdResetQueryPool)           \
    X(CmdCopyQueryPoolResults)     \
    X(CmdFillBuffer)               \
    X(CmdPipelineBarrier)

/* Copies, query resets and debug labels need a queue with one of these. */
#define GPULAP_WORK_QUEUE_FLAGS (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)

struct queue {
    char *name;
    uint32_t family;
    VkQueueFlags flags;
    uint32_t valid_bits;                /* of its timestamps; 0 if it has none */
    _Atomic uint32_t submission_number; /* the latest */
};

/* Numbers a submission. 0 is for none, so it is skipped when the count wraps. */
static inline uint32_t gpulap_next_submission_number(struct queue *queue) {
    const uint32_t number = atomic_fetch_add_explicit(&queue->submission_number, 1, memory_order_relaxed) + 1;
    return number ? number : gpulap_next_submission_number(queue);
}

struct device {
#define GPULAP_DECLARE_FUNCTION(name) PFN_vk##name name;
    GPULAP_INSTANCE_FUNCTIONS(GPULAP_DECLARE_FUNCTION)
    GPULAP_DEVICE_FUNCTIONS(GPULAP_DECLARE_FUNCTION)
#undef GPULAP_DECLARE_FUNCTION
    /* Null unless their feature is declared and works. */
    PFN_vkResetQueryPool ResetQueryPool;
    PFN_vkGetCalibratedTimestampsEXT GetCalibratedTimestamps;
    PFN_vkCmdBeginDebugUtilsLabelEXT CmdBeginLabel;
    PFN_vkCmdEndDebugUtilsLabelEXT CmdEndLabel;
    PFN_vkCmdWriteBufferMarkerAMD CmdWriteBufferMarker;
    PFN_vkGetDeviceFaultInfoEXT GetDeviceFaultInfo;

    struct host *host;
    VkDevice handle;
    VkPhysicalDevice physical;
    const VkAllocationCallbacks *allocator; /* null, or `allocator_copy` */
    VkAllocationCallbacks allocator_copy;

    char name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
    GPULAP_ARRAY(VkQueueFamilyProperties) families;
    VkTimeDomainEXT host_domain;
    uint32_t pool_limit; /* the most query pools that the driver can be trusted with */
    bool has_statistics;
    bool has_coherent_memory; /* AMD's device-coherent memory types may be used */
    bool is_software;
    bool counts_commands; /* tracking does, so every scope gets a gpulap_detail */
    /* Once it has run a render pass, lavapipe takes a timestamp only at the next barrier or timestamp, and so after any
     * dispatch that comes first. A barrier is invalid inside a pass, so each stamp is followed by a second one.
     * It also waits for the whole device in vkGetQueryPoolResults. */
    bool is_lavapipe;

    VkFence signalled_fence; /* its status tells, without waiting, whether the device is lost */
    _Atomic bool is_lost;

    struct mutex queues_lock;               /* for adding one */
    struct queue queues[GPULAP_MAX_QUEUES]; /* each is constant once it is counted */
    _Atomic uint32_t queue_count;
};

/* Whether a physical device offers an extension. After an error, which it logs, `is_found` is false. */
gpulap_result gpulap_find_device_extension(struct host *host, PFN_vkEnumerateDeviceExtensionProperties enumerate,
                                           VkPhysicalDevice physical_device, const char *name, bool *is_found);

/* Checks the desc, naming the field at fault, and adds queue 0. Close the device whatever the result. */
gpulap_result gpulap_device_open(struct device *device, struct host *host, const gpulap_desc *desc);
void gpulap_device_close(struct device *device);

/* `argument` is what a diagnostic calls the family. */
gpulap_result gpulap_device_add_queue(struct device *device, const char *name, uint32_t family, const char *argument,
                                      gpulap_queue *index);

/* Whether the queue exists, with a diagnostic that names `call` if not. */
bool gpulap_device_has_queue(const struct device *device, gpulap_queue queue, const char *call);

/* Sets `is_lost` and reports the loss, if that is what `result` says. */
void gpulap_device_note_result(struct device *device, VkResult result);

/* Asks the driver, without waiting. */
bool gpulap_device_is_lost(struct device *device);

VkPhysicalDeviceProperties gpulap_device_properties(const struct device *device);

/* Of the types in `type_bits`, a host-coherent one, which Vulkan promises for every buffer; cached if possible.
 * With `is_device_coherent` it is one that the GPU does not cache, if there is any. */
uint32_t gpulap_device_readback_type(const struct device *device, uint32_t type_bits, bool is_device_coherent);

#endif
