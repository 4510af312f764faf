/* What gpulap needs of extensions that are newer than the oldest Vulkan headers it builds with. */
#ifndef GPULAP_TRACK_NEWER_H
#define GPULAP_TRACK_NEWER_H

#include <vulkan/vulkan_core.h>

#ifndef VK_EXT_frame_boundary
#define VK_EXT_FRAME_BOUNDARY_EXTENSION_NAME "VK_EXT_frame_boundary"
#define VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT ((VkStructureType)1000375000)
#define VK_STRUCTURE_TYPE_FRAME_BOUNDARY_EXT ((VkStructureType)1000375001)
#define VK_FRAME_BOUNDARY_FRAME_END_BIT_EXT 1u

typedef struct VkPhysicalDeviceFrameBoundaryFeaturesEXT {
    VkStructureType sType;
    void *pNext;
    VkBool32 frameBoundary;
} VkPhysicalDeviceFrameBoundaryFeaturesEXT;

typedef struct VkFrameBoundaryEXT {
    VkStructureType sType;
    const void *pNext;
    VkFlags flags;
    uint64_t frameID;
    uint32_t imageCount;
    const VkImage *pImages;
    uint32_t bufferCount;
    const VkBuffer *pBuffers;
    uint64_t tagName;
    size_t tagSize;
    const void *pTag;
} VkFrameBoundaryEXT;
#endif

#ifndef VK_KHR_calibrated_timestamps
typedef PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsKHR;
#endif

/* VK_RENDERING_CONTENTS_INLINE_BIT_KHR: a pass with secondaries takes other commands too. */
#define RENDERING_CONTENTS_INLINE 0x10u

#endif
