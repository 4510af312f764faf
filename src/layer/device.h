/* A device as the layer sees it. */
#ifndef GPULAP_LAYER_DEVICE_H
#define GPULAP_LAYER_DEVICE_H

#include "layer/capture.h"
#include "layer/instance.h"
#include "layer/objects.h"
#include "layer/timeline.h"
#include "vulkan_lists.h"

#include <gpulap/memory.h>

#define DEVICE_FUNCTIONS(X)        \
    X(DestroyDevice)               \
    X(GetDeviceQueue)              \
    X(GetDeviceQueue2)             \
    X(QueueSubmit)                 \
    X(QueueSubmit2)                \
    X(QueueBindSparse)             \
    X(QueuePresentKHR)             \
    X(QueueWaitIdle)               \
    X(DeviceWaitIdle)              \
    X(CreateSwapchainKHR)          \
    X(GetSwapchainImagesKHR)       \
    X(DestroySwapchainKHR)         \
    X(CreateFence)                 \
    X(DestroyFence)                \
    X(ResetFences)                 \
    X(GetFenceStatus)              \
    X(WaitForFences)               \
    X(WaitSemaphores)              \
    X(GetSemaphoreCounterValue)    \
    X(CreateCommandPool)           \
    X(DestroyCommandPool)          \
    X(ResetCommandPool)            \
    X(AllocateCommandBuffers)      \
    X(FreeCommandBuffers)          \
    X(BeginCommandBuffer)          \
    X(EndCommandBuffer)            \
    X(ResetCommandBuffer)          \
    X(CmdBeginRenderPass)          \
    X(CmdBeginRenderPass2)         \
    X(CmdNextSubpass)              \
    X(CmdNextSubpass2)             \
    X(CmdEndRenderPass)            \
    X(CmdEndRenderPass2)           \
    X(CmdBeginRendering)           \
    X(CmdEndRendering)             \
    X(CmdExecuteCommands)          \
    X(CmdBindPipeline)             \
    X(CreateRenderPass)            \
    X(CreateRenderPass2)           \
    X(DestroyRenderPass)           \
    X(DestroyFramebuffer)          \
    X(CreateImageView)             \
    X(DestroyImageView)            \
    X(DestroyPipeline)             \
    X(AllocateMemory)              \
    X(FreeMemory)                  \
    X(BindBufferMemory)            \
    X(BindBufferMemory2)           \
    X(BindImageMemory)             \
    X(BindImageMemory2)            \
    X(GetBufferMemoryRequirements) \
    X(GetImageMemoryRequirements)  \
    X(GetImageMemoryRequirements2) \
    X(DestroyBuffer)               \
    X(DestroyImage)

#define DEBUG_UTILS_FUNCTIONS(X)    \
    X(CmdBeginDebugUtilsLabelEXT)   \
    X(CmdEndDebugUtilsLabelEXT)     \
    X(QueueBeginDebugUtilsLabelEXT) \
    X(QueueEndDebugUtilsLabelEXT)   \
    X(SetDebugUtilsObjectNameEXT)

#define DECLARE_COMMAND(name, parameters, arguments) DECLARE_FUNCTION(name)

struct device {
    VkDevice handle;
    const struct instance *instance; /* null if the program has destroyed it first */
    struct device *next_watched;     /* see leftovers.h */
    PFN_vkGetDeviceProcAddr next_proc_addr;
    PFN_vkSetDeviceLoaderData set_loader_data;
    struct {
        DEVICE_FUNCTIONS(DECLARE_FUNCTION)
        DEBUG_UTILS_FUNCTIONS(DECLARE_FUNCTION)
        WORK_COMMANDS(DECLARE_COMMAND, DECLARE_COMMAND, DECLARE_COMMAND)
        end_rendering_2 CmdEndRendering2;
    } next; /* of the layer or driver below */

    uint32_t api_version;
    bool times_draws;
    bool stamps_late;             /* see take_stamps_now */
    bool is_group;                /* it spans several GPUs, on which no one query can be written */
    bool hides_frame_boundary;    /* the program uses the extension, and nothing below offers it */
    _Atomic bool has_unseen_work; /* it has a command that is newer than the layer */

    gpulap_profiler *profiler; /* either may be null */
    gpulap_ledger *ledger;
    struct capture capture;
    struct timeline timeline;
    struct objects objects;

    struct mutex buffers_lock;
    struct map pools;   /* struct pool by handle */
    struct map buffers; /* struct buffer by handle */
};

/* Once it has run a render pass, lavapipe takes a timestamp only at its next barrier, and so after any dispatch that
 * comes first. This follows timestamps that are outside a pass, and does nothing on other drivers. */
void take_stamps_now(const struct device *device, VkCommandBuffer commands);

VKAPI_ATTR VkResult VKAPI_CALL create_device(VkPhysicalDevice physical_device, const VkDeviceCreateInfo *info,
                                             const VkAllocationCallbacks *allocator, VkDevice *handle);

#endif
