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

#ifndef VK_KHR_maintenance5
#define VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR ((VkStructureType)1000470005)

typedef struct VkPipelineCreateFlags2CreateInfoKHR {
    VkStructureType sType;
    const void *pNext;
    VkFlags64 flags;
} VkPipelineCreateFlags2CreateInfoKHR;
#endif

#ifndef VK_EXT_shader_object
#define VK_OBJECT_TYPE_SHADER_EXT ((VkObjectType)1000482000)
#define VK_SHADER_CODE_TYPE_SPIRV_EXT 1

VK_DEFINE_NON_DISPATCHABLE_HANDLE(VkShaderEXT)

typedef struct VkShaderCreateInfoEXT {
    VkStructureType sType;
    const void *pNext;
    VkFlags flags;
    VkShaderStageFlagBits stage;
    VkShaderStageFlags nextStage;
    uint32_t codeType;
    size_t codeSize;
    const void *pCode;
    const char *pName;
    uint32_t setLayoutCount;
    const VkDescriptorSetLayout *pSetLayouts;
    uint32_t pushConstantRangeCount;
    const VkPushConstantRange *pPushConstantRanges;
    const VkSpecializationInfo *pSpecializationInfo;
} VkShaderCreateInfoEXT;

typedef VkResult(VKAPI_PTR *PFN_vkCreateShadersEXT)(VkDevice, uint32_t, const VkShaderCreateInfoEXT *,
                                                    const VkAllocationCallbacks *, VkShaderEXT *);
typedef void(VKAPI_PTR *PFN_vkDestroyShaderEXT)(VkDevice, VkShaderEXT, const VkAllocationCallbacks *);
typedef void(VKAPI_PTR *PFN_vkCmdBindShadersEXT)(VkCommandBuffer, uint32_t, const VkShaderStageFlagBits *,
                                                 const VkShaderEXT *);
#endif

/* VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR */
#define PIPELINE_BINARY_INFO ((VkStructureType)1000483002)

/* VK_RENDERING_CONTENTS_INLINE_BIT_KHR: a pass with secondaries takes other commands too. */
#define RENDERING_CONTENTS_INLINE 0x10u

#endif
