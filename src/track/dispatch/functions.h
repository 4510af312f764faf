/* The Vulkan functions that gpulap calls, as the next layer, the driver or the loader provides them. */
#ifndef GPULAP_TRACK_FUNCTIONS_H
#define GPULAP_TRACK_FUNCTIONS_H

#include "track/dispatch/lists.h"
#include "track/dispatch/newer.h"

/* In the amalgamation, windows.h has made macros of these members of struct next_device. */
#undef CreateEvent
#undef CreateSemaphore

/* Device functions of an instance extension, which the loader asks the instance for. */
#define DEBUG_UTILS_FUNCTIONS(X)    \
    X(CmdBeginDebugUtilsLabelEXT)   \
    X(CmdEndDebugUtilsLabelEXT)     \
    X(QueueBeginDebugUtilsLabelEXT) \
    X(QueueEndDebugUtilsLabelEXT)   \
    X(SetDebugUtilsObjectNameEXT)

#define NEXT_INSTANCE_FUNCTIONS(X)                  \
    X(DestroyInstance)                              \
    X(EnumerateDeviceExtensionProperties)           \
    X(GetPhysicalDeviceProperties)                  \
    X(GetPhysicalDeviceQueueFamilyProperties)       \
    X(GetPhysicalDeviceMemoryProperties)            \
    X(GetPhysicalDeviceMemoryProperties2)           \
    X(GetPhysicalDeviceFeatures)                    \
    X(GetPhysicalDeviceFeatures2)                   \
    X(GetPhysicalDeviceCalibrateableTimeDomainsEXT) \
    X(GetPhysicalDeviceCalibrateableTimeDomainsKHR) \
    X(CreateDebugUtilsMessengerEXT)                 \
    X(DestroyDebugUtilsMessengerEXT)                \
    DEBUG_UTILS_FUNCTIONS(X)

/* Those that lists.h does not have. */
#define NEXT_EXTENSION_FUNCTIONS(X)           \
    X(CreateRayTracingPipelinesKHR)           \
    X(DeferredOperationJoinKHR)               \
    X(GetDeferredOperationResultKHR)          \
    X(DestroyDeferredOperationKHR)            \
    X(GetShaderModuleIdentifierEXT)           \
    X(GetShaderModuleCreateInfoIdentifierEXT) \
    X(GetPipelineExecutablePropertiesKHR)     \
    X(GetPipelineExecutableStatisticsKHR)     \
    X(CreateShadersEXT)                       \
    X(DestroyShaderEXT)                       \
    X(CmdBindShadersEXT)                      \
    X(CreateSwapchainKHR)                     \
    X(GetSwapchainImagesKHR)                  \
    X(DestroySwapchainKHR)                    \
    X(AcquireNextImageKHR)                    \
    X(AcquireNextImage2KHR)                   \
    X(WaitForPresentKHR)                      \
    X(QueuePresentKHR)                        \
    DEBUG_UTILS_FUNCTIONS(X)

/* GPULAP_RETURN_##result begins the statement that passes a call on: C lets no void function return an expression. */
#define GPULAP_RETURN_void
#define GPULAP_RETURN_VkResult return

#define NEXT_FUNCTION(name) PFN_vk##name name;
#define NEXT_COMMAND(name, parameters, arguments) void(VKAPI_PTR * name) parameters; /* NOLINT(*-macro-parentheses) */

struct next_instance {
    NEXT_INSTANCE_FUNCTIONS(NEXT_FUNCTION)
};

struct next_device {
    VkDevice handle;
    PFN_vkGetDeviceProcAddr proc_addr;
    VkResult(VKAPI_PTR *set_loader_data)(VkDevice device, void *object); /* may be null; see struct tracker_link */
    void(VKAPI_PTR *CmdEndRendering2)(VkCommandBuffer commands, const void *info);
    GPULAP_CORE_FUNCTIONS(NEXT_FUNCTION)
    NEXT_EXTENSION_FUNCTIONS(NEXT_FUNCTION)
    GPULAP_WORK_COMMANDS(NEXT_COMMAND, NEXT_COMMAND, NEXT_COMMAND)
};

#endif
