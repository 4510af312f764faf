/* The Vulkan device as the core sees it: its functions and what it can do. */
#ifndef GPULAP_VULKAN_DEVICE_H
#define GPULAP_VULKAN_DEVICE_H

#include "base/array.h"

#include <gpulap/gpulap.h>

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

    VkDevice handle;
    VkPhysicalDevice physical;
    const VkAllocationCallbacks *allocator; /* null, or `allocator_copy` */
    VkAllocationCallbacks allocator_copy;

    char name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
    GPULAP_ARRAY(VkQueueFamilyProperties) families;
    VkTimeDomainEXT host_domain;
    uint32_t pool_limit; /* the most query pools that the driver can be trusted with */
    bool has_statistics;
    /* Once it has run a render pass, lavapipe takes a timestamp only at the next barrier or timestamp, and so after any
     * dispatch that comes first. A barrier is invalid inside a pass, so each stamp is followed by a second one. */
    bool defers_stamps;

    VkFence probe; /* always signalled: its status tells, without waiting, whether the device is lost */
};

/* Checks the desc, naming the field at fault. Close the device whatever the result. */
gpulap_result gpulap_device_open(struct device *device, struct host *host, const gpulap_desc *desc);
void gpulap_device_close(struct device *device, struct host *host);

VkPhysicalDeviceProperties gpulap_device_properties(const struct device *device);

/* Of the types in `type_bits`, a host-coherent one, which Vulkan promises for every buffer; cached if possible. */
uint32_t gpulap_device_readback_type(const struct device *device, uint32_t type_bits);

#endif
