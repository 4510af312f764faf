/* Commands and structs of Vulkan 1.4.341, in terms that older headers have. By generate_lists.py. */
/* clang-format off */
#ifndef GPULAP_TRACK_LISTS_H
#define GPULAP_TRACK_LISTS_H

/* Commands that act or synchronise: name, parameters, arguments. */
#define GPULAP_WORK_COMMANDS(DRAW, DISPATCH, WORK) \
    WORK(CmdBeginConditionalRenderingEXT, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdBeginCustomResolveEXT, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdBeginQuery, (VkCommandBuffer commands, uint64_t a, uint32_t b, uint32_t c), (commands, a, b, c)) \
    WORK(CmdBeginQueryIndexedEXT, (VkCommandBuffer commands, uint64_t a, uint32_t b, uint32_t c, uint32_t d), (commands, a, b, c, d)) \
    WORK(CmdBeginVideoCodingKHR, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdBlitImage, (VkCommandBuffer commands, uint64_t a, uint32_t b, uint64_t c, uint32_t d, uint32_t e, const void *f, uint32_t g), (commands, a, b, c, d, e, f, g)) \
    WORK(CmdBlitImage2, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdBlitImage2KHR, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdBuildAccelerationStructureNV, (VkCommandBuffer commands, const void *a, uint64_t b, uint64_t c, uint32_t d, uint64_t e, uint64_t f, uint64_t g, uint64_t h), (commands, a, b, c, d, e, f, g, h)) \
    WORK(CmdBuildAccelerationStructuresIndirectKHR, (VkCommandBuffer commands, uint32_t a, const void *b, const void *c, const void *d, const void *e), (commands, a, b, c, d, e)) \
    WORK(CmdBuildAccelerationStructuresKHR, (VkCommandBuffer commands, uint32_t a, const void *b, const void *c), (commands, a, b, c)) \
    WORK(CmdBuildClusterAccelerationStructureIndirectNV, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdBuildMicromapsEXT, (VkCommandBuffer commands, uint32_t a, const void *b), (commands, a, b)) \
    WORK(CmdBuildPartitionedAccelerationStructuresNV, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdClearAttachments, (VkCommandBuffer commands, uint32_t a, const void *b, uint32_t c, const void *d), (commands, a, b, c, d)) \
    WORK(CmdClearColorImage, (VkCommandBuffer commands, uint64_t a, uint32_t b, const void *c, uint32_t d, const void *e), (commands, a, b, c, d, e)) \
    WORK(CmdClearDepthStencilImage, (VkCommandBuffer commands, uint64_t a, uint32_t b, const void *c, uint32_t d, const void *e), (commands, a, b, c, d, e)) \
    WORK(CmdControlVideoCodingKHR, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdConvertCooperativeVectorMatrixNV, (VkCommandBuffer commands, uint32_t a, const void *b), (commands, a, b)) \
    WORK(CmdCopyAccelerationStructureKHR, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdCopyAccelerationStructureNV, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint32_t c), (commands, a, b, c)) \
    WORK(CmdCopyAccelerationStructureToMemoryKHR, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdCopyBuffer, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint32_t c, const void *d), (commands, a, b, c, d)) \
    WORK(CmdCopyBuffer2, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdCopyBuffer2KHR, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdCopyBufferToImage, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint32_t c, uint32_t d, const void *e), (commands, a, b, c, d, e)) \
    WORK(CmdCopyBufferToImage2, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdCopyBufferToImage2KHR, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdCopyImage, (VkCommandBuffer commands, uint64_t a, uint32_t b, uint64_t c, uint32_t d, uint32_t e, const void *f), (commands, a, b, c, d, e, f)) \
    WORK(CmdCopyImage2, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdCopyImage2KHR, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdCopyImageToBuffer, (VkCommandBuffer commands, uint64_t a, uint32_t b, uint64_t c, uint32_t d, const void *e), (commands, a, b, c, d, e)) \
    WORK(CmdCopyImageToBuffer2, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdCopyImageToBuffer2KHR, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdCopyMemoryIndirectKHR, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdCopyMemoryIndirectNV, (VkCommandBuffer commands, uint64_t a, uint32_t b, uint32_t c), (commands, a, b, c)) \
    WORK(CmdCopyMemoryToAccelerationStructureKHR, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdCopyMemoryToImageIndirectKHR, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdCopyMemoryToImageIndirectNV, (VkCommandBuffer commands, uint64_t a, uint32_t b, uint32_t c, uint64_t d, uint32_t e, const void *f), (commands, a, b, c, d, e, f)) \
    WORK(CmdCopyMemoryToMicromapEXT, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdCopyMicromapEXT, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdCopyMicromapToMemoryEXT, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdCopyQueryPoolResults, (VkCommandBuffer commands, uint64_t a, uint32_t b, uint32_t c, uint64_t d, uint64_t e, uint64_t f, uint32_t g), (commands, a, b, c, d, e, f, g)) \
    WORK(CmdCopyTensorARM, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdCuLaunchKernelNVX, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdCudaLaunchKernelNV, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdDecodeVideoKHR, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdDecompressMemoryEXT, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdDecompressMemoryIndirectCountEXT, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint64_t c, uint32_t d, uint32_t e), (commands, a, b, c, d, e)) \
    WORK(CmdDecompressMemoryIndirectCountNV, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint32_t c), (commands, a, b, c)) \
    WORK(CmdDecompressMemoryNV, (VkCommandBuffer commands, uint32_t a, const void *b), (commands, a, b)) \
    DISPATCH(CmdDispatch, (VkCommandBuffer commands, uint32_t a, uint32_t b, uint32_t c), (commands, a, b, c)) \
    DISPATCH(CmdDispatchBase, (VkCommandBuffer commands, uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e, uint32_t f), (commands, a, b, c, d, e, f)) \
    DISPATCH(CmdDispatchBaseKHR, (VkCommandBuffer commands, uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e, uint32_t f), (commands, a, b, c, d, e, f)) \
    DISPATCH(CmdDispatchDataGraphARM, (VkCommandBuffer commands, uint64_t a, const void *b), (commands, a, b)) \
    DISPATCH(CmdDispatchGraphAMDX, (VkCommandBuffer commands, uint64_t a, uint64_t b, const void *c), (commands, a, b, c)) \
    DISPATCH(CmdDispatchGraphIndirectAMDX, (VkCommandBuffer commands, uint64_t a, uint64_t b, const void *c), (commands, a, b, c)) \
    DISPATCH(CmdDispatchGraphIndirectCountAMDX, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint64_t c), (commands, a, b, c)) \
    DISPATCH(CmdDispatchIndirect, (VkCommandBuffer commands, uint64_t a, uint64_t b), (commands, a, b)) \
    DISPATCH(CmdDispatchTileQCOM, (VkCommandBuffer commands, const void *a), (commands, a)) \
    DRAW(CmdDraw, (VkCommandBuffer commands, uint32_t a, uint32_t b, uint32_t c, uint32_t d), (commands, a, b, c, d)) \
    DRAW(CmdDrawClusterHUAWEI, (VkCommandBuffer commands, uint32_t a, uint32_t b, uint32_t c), (commands, a, b, c)) \
    DRAW(CmdDrawClusterIndirectHUAWEI, (VkCommandBuffer commands, uint64_t a, uint64_t b), (commands, a, b)) \
    DRAW(CmdDrawIndexed, (VkCommandBuffer commands, uint32_t a, uint32_t b, uint32_t c, int32_t d, uint32_t e), (commands, a, b, c, d, e)) \
    DRAW(CmdDrawIndexedIndirect, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint32_t c, uint32_t d), (commands, a, b, c, d)) \
    DRAW(CmdDrawIndexedIndirectCount, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint32_t e, uint32_t f), (commands, a, b, c, d, e, f)) \
    DRAW(CmdDrawIndexedIndirectCountAMD, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint32_t e, uint32_t f), (commands, a, b, c, d, e, f)) \
    DRAW(CmdDrawIndexedIndirectCountKHR, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint32_t e, uint32_t f), (commands, a, b, c, d, e, f)) \
    DRAW(CmdDrawIndirect, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint32_t c, uint32_t d), (commands, a, b, c, d)) \
    DRAW(CmdDrawIndirectByteCountEXT, (VkCommandBuffer commands, uint32_t a, uint32_t b, uint64_t c, uint64_t d, uint32_t e, uint32_t f), (commands, a, b, c, d, e, f)) \
    DRAW(CmdDrawIndirectCount, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint32_t e, uint32_t f), (commands, a, b, c, d, e, f)) \
    DRAW(CmdDrawIndirectCountAMD, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint32_t e, uint32_t f), (commands, a, b, c, d, e, f)) \
    DRAW(CmdDrawIndirectCountKHR, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint32_t e, uint32_t f), (commands, a, b, c, d, e, f)) \
    DRAW(CmdDrawMeshTasksEXT, (VkCommandBuffer commands, uint32_t a, uint32_t b, uint32_t c), (commands, a, b, c)) \
    DRAW(CmdDrawMeshTasksIndirectCountEXT, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint32_t e, uint32_t f), (commands, a, b, c, d, e, f)) \
    DRAW(CmdDrawMeshTasksIndirectCountNV, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint32_t e, uint32_t f), (commands, a, b, c, d, e, f)) \
    DRAW(CmdDrawMeshTasksIndirectEXT, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint32_t c, uint32_t d), (commands, a, b, c, d)) \
    DRAW(CmdDrawMeshTasksIndirectNV, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint32_t c, uint32_t d), (commands, a, b, c, d)) \
    DRAW(CmdDrawMeshTasksNV, (VkCommandBuffer commands, uint32_t a, uint32_t b), (commands, a, b)) \
    DRAW(CmdDrawMultiEXT, (VkCommandBuffer commands, uint32_t a, const void *b, uint32_t c, uint32_t d, uint32_t e), (commands, a, b, c, d, e)) \
    DRAW(CmdDrawMultiIndexedEXT, (VkCommandBuffer commands, uint32_t a, const void *b, uint32_t c, uint32_t d, uint32_t e, const void *f), (commands, a, b, c, d, e, f)) \
    WORK(CmdEncodeVideoKHR, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdEndConditionalRenderingEXT, (VkCommandBuffer commands), (commands)) \
    WORK(CmdEndQuery, (VkCommandBuffer commands, uint64_t a, uint32_t b), (commands, a, b)) \
    WORK(CmdEndQueryIndexedEXT, (VkCommandBuffer commands, uint64_t a, uint32_t b, uint32_t c), (commands, a, b, c)) \
    WORK(CmdEndVideoCodingKHR, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdExecuteGeneratedCommandsEXT, (VkCommandBuffer commands, uint32_t a, const void *b), (commands, a, b)) \
    WORK(CmdExecuteGeneratedCommandsNV, (VkCommandBuffer commands, uint32_t a, const void *b), (commands, a, b)) \
    WORK(CmdFillBuffer, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint64_t c, uint32_t d), (commands, a, b, c, d)) \
    WORK(CmdInitializeGraphScratchMemoryAMDX, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint64_t c), (commands, a, b, c)) \
    WORK(CmdOpticalFlowExecuteNV, (VkCommandBuffer commands, uint64_t a, const void *b), (commands, a, b)) \
    WORK(CmdPipelineBarrier, (VkCommandBuffer commands, uint32_t a, uint32_t b, uint32_t c, uint32_t d, const void *e, uint32_t f, const void *g, uint32_t h, const void *i), (commands, a, b, c, d, e, f, g, h, i)) \
    WORK(CmdPipelineBarrier2, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdPipelineBarrier2KHR, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdPreprocessGeneratedCommandsEXT, (VkCommandBuffer commands, const void *a, VkCommandBuffer b), (commands, a, b)) \
    WORK(CmdPreprocessGeneratedCommandsNV, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdResetEvent, (VkCommandBuffer commands, uint64_t a, uint32_t b), (commands, a, b)) \
    WORK(CmdResetEvent2, (VkCommandBuffer commands, uint64_t a, uint64_t b), (commands, a, b)) \
    WORK(CmdResetEvent2KHR, (VkCommandBuffer commands, uint64_t a, uint64_t b), (commands, a, b)) \
    WORK(CmdResetQueryPool, (VkCommandBuffer commands, uint64_t a, uint32_t b, uint32_t c), (commands, a, b, c)) \
    WORK(CmdResolveImage, (VkCommandBuffer commands, uint64_t a, uint32_t b, uint64_t c, uint32_t d, uint32_t e, const void *f), (commands, a, b, c, d, e, f)) \
    WORK(CmdResolveImage2, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdResolveImage2KHR, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdSetCheckpointNV, (VkCommandBuffer commands, const void *a), (commands, a)) \
    WORK(CmdSetEvent, (VkCommandBuffer commands, uint64_t a, uint32_t b), (commands, a, b)) \
    WORK(CmdSetEvent2, (VkCommandBuffer commands, uint64_t a, const void *b), (commands, a, b)) \
    WORK(CmdSetEvent2KHR, (VkCommandBuffer commands, uint64_t a, const void *b), (commands, a, b)) \
    WORK(CmdSubpassShadingHUAWEI, (VkCommandBuffer commands), (commands)) \
    DISPATCH(CmdTraceRaysIndirect2KHR, (VkCommandBuffer commands, uint64_t a), (commands, a)) \
    DISPATCH(CmdTraceRaysIndirectKHR, (VkCommandBuffer commands, const void *a, const void *b, const void *c, const void *d, uint64_t e), (commands, a, b, c, d, e)) \
    DISPATCH(CmdTraceRaysKHR, (VkCommandBuffer commands, const void *a, const void *b, const void *c, const void *d, uint32_t e, uint32_t f, uint32_t g), (commands, a, b, c, d, e, f, g)) \
    DISPATCH(CmdTraceRaysNV, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, uint64_t g, uint64_t h, uint64_t i, uint64_t j, uint64_t k, uint32_t l, uint32_t m, uint32_t n), (commands, a, b, c, d, e, f, g, h, i, j, k, l, m, n)) \
    WORK(CmdUpdateBuffer, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint64_t c, const void *d), (commands, a, b, c, d)) \
    WORK(CmdUpdatePipelineIndirectBufferNV, (VkCommandBuffer commands, uint32_t a, uint64_t b), (commands, a, b)) \
    WORK(CmdWaitEvents, (VkCommandBuffer commands, uint32_t a, const void *b, uint32_t c, uint32_t d, uint32_t e, const void *f, uint32_t g, const void *h, uint32_t i, const void *j), (commands, a, b, c, d, e, f, g, h, i, j)) \
    WORK(CmdWaitEvents2, (VkCommandBuffer commands, uint32_t a, const void *b, const void *c), (commands, a, b, c)) \
    WORK(CmdWaitEvents2KHR, (VkCommandBuffer commands, uint32_t a, const void *b, const void *c), (commands, a, b, c)) \
    WORK(CmdWriteAccelerationStructuresPropertiesKHR, (VkCommandBuffer commands, uint32_t a, const void *b, uint32_t c, uint64_t d, uint32_t e), (commands, a, b, c, d, e)) \
    WORK(CmdWriteAccelerationStructuresPropertiesNV, (VkCommandBuffer commands, uint32_t a, const void *b, uint32_t c, uint64_t d, uint32_t e), (commands, a, b, c, d, e)) \
    WORK(CmdWriteBufferMarker2AMD, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint64_t c, uint32_t d), (commands, a, b, c, d)) \
    WORK(CmdWriteBufferMarkerAMD, (VkCommandBuffer commands, uint32_t a, uint64_t b, uint64_t c, uint32_t d), (commands, a, b, c, d)) \
    WORK(CmdWriteMicromapsPropertiesEXT, (VkCommandBuffer commands, uint32_t a, const void *b, uint32_t c, uint64_t d, uint32_t e), (commands, a, b, c, d, e)) \
    WORK(CmdWriteTimestamp, (VkCommandBuffer commands, uint32_t a, uint64_t b, uint32_t c), (commands, a, b, c)) \
    WORK(CmdWriteTimestamp2, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint32_t c), (commands, a, b, c)) \
    WORK(CmdWriteTimestamp2KHR, (VkCommandBuffer commands, uint64_t a, uint64_t b, uint32_t c), (commands, a, b, c))

/* Any other command whose name begins with one of these only sets state. */
#define GPULAP_STATE_PREFIXES \
    "vkCmdBind", \
    "vkCmdSet", \
    "vkCmdPush", \
    "vkCmdBeginPerTileExecutionQCOM", \
    "vkCmdBeginTransformFeedbackEXT", \
    "vkCmdDebugMarkerBeginEXT", \
    "vkCmdDebugMarkerEndEXT", \
    "vkCmdDebugMarkerInsertEXT", \
    "vkCmdEndPerTileExecutionQCOM", \
    "vkCmdEndTransformFeedbackEXT", \
    "vkCmdInsertDebugUtilsLabelEXT",

/* The other device functions of Vulkan 1.3. */
#define GPULAP_CORE_FUNCTIONS(X) \
    X(AllocateCommandBuffers) \
    X(AllocateDescriptorSets) \
    X(AllocateMemory) \
    X(BeginCommandBuffer) \
    X(BindBufferMemory) \
    X(BindBufferMemory2) \
    X(BindImageMemory) \
    X(BindImageMemory2) \
    X(CmdBeginRenderPass) \
    X(CmdBeginRenderPass2) \
    X(CmdBeginRendering) \
    X(CmdBindDescriptorSets) \
    X(CmdBindIndexBuffer) \
    X(CmdBindPipeline) \
    X(CmdBindVertexBuffers) \
    X(CmdBindVertexBuffers2) \
    X(CmdEndRenderPass) \
    X(CmdEndRenderPass2) \
    X(CmdEndRendering) \
    X(CmdExecuteCommands) \
    X(CmdNextSubpass) \
    X(CmdNextSubpass2) \
    X(CmdPushConstants) \
    X(CmdSetBlendConstants) \
    X(CmdSetCullMode) \
    X(CmdSetDepthBias) \
    X(CmdSetDepthBiasEnable) \
    X(CmdSetDepthBounds) \
    X(CmdSetDepthBoundsTestEnable) \
    X(CmdSetDepthCompareOp) \
    X(CmdSetDepthTestEnable) \
    X(CmdSetDepthWriteEnable) \
    X(CmdSetDeviceMask) \
    X(CmdSetFrontFace) \
    X(CmdSetLineWidth) \
    X(CmdSetPrimitiveRestartEnable) \
    X(CmdSetPrimitiveTopology) \
    X(CmdSetRasterizerDiscardEnable) \
    X(CmdSetScissor) \
    X(CmdSetScissorWithCount) \
    X(CmdSetStencilCompareMask) \
    X(CmdSetStencilOp) \
    X(CmdSetStencilReference) \
    X(CmdSetStencilTestEnable) \
    X(CmdSetStencilWriteMask) \
    X(CmdSetViewport) \
    X(CmdSetViewportWithCount) \
    X(CreateBuffer) \
    X(CreateBufferView) \
    X(CreateCommandPool) \
    X(CreateComputePipelines) \
    X(CreateDescriptorPool) \
    X(CreateDescriptorSetLayout) \
    X(CreateDescriptorUpdateTemplate) \
    X(CreateEvent) \
    X(CreateFence) \
    X(CreateFramebuffer) \
    X(CreateGraphicsPipelines) \
    X(CreateImage) \
    X(CreateImageView) \
    X(CreatePipelineCache) \
    X(CreatePipelineLayout) \
    X(CreatePrivateDataSlot) \
    X(CreateQueryPool) \
    X(CreateRenderPass) \
    X(CreateRenderPass2) \
    X(CreateSampler) \
    X(CreateSamplerYcbcrConversion) \
    X(CreateSemaphore) \
    X(CreateShaderModule) \
    X(DestroyBuffer) \
    X(DestroyBufferView) \
    X(DestroyCommandPool) \
    X(DestroyDescriptorPool) \
    X(DestroyDescriptorSetLayout) \
    X(DestroyDescriptorUpdateTemplate) \
    X(DestroyDevice) \
    X(DestroyEvent) \
    X(DestroyFence) \
    X(DestroyFramebuffer) \
    X(DestroyImage) \
    X(DestroyImageView) \
    X(DestroyPipeline) \
    X(DestroyPipelineCache) \
    X(DestroyPipelineLayout) \
    X(DestroyPrivateDataSlot) \
    X(DestroyQueryPool) \
    X(DestroyRenderPass) \
    X(DestroySampler) \
    X(DestroySamplerYcbcrConversion) \
    X(DestroySemaphore) \
    X(DestroyShaderModule) \
    X(DeviceWaitIdle) \
    X(EndCommandBuffer) \
    X(FlushMappedMemoryRanges) \
    X(FreeCommandBuffers) \
    X(FreeDescriptorSets) \
    X(FreeMemory) \
    X(GetBufferDeviceAddress) \
    X(GetBufferMemoryRequirements) \
    X(GetBufferMemoryRequirements2) \
    X(GetBufferOpaqueCaptureAddress) \
    X(GetDescriptorSetLayoutSupport) \
    X(GetDeviceBufferMemoryRequirements) \
    X(GetDeviceGroupPeerMemoryFeatures) \
    X(GetDeviceImageMemoryRequirements) \
    X(GetDeviceImageSparseMemoryRequirements) \
    X(GetDeviceMemoryCommitment) \
    X(GetDeviceMemoryOpaqueCaptureAddress) \
    X(GetDeviceProcAddr) \
    X(GetDeviceQueue) \
    X(GetDeviceQueue2) \
    X(GetEventStatus) \
    X(GetFenceStatus) \
    X(GetImageMemoryRequirements) \
    X(GetImageMemoryRequirements2) \
    X(GetImageSparseMemoryRequirements) \
    X(GetImageSparseMemoryRequirements2) \
    X(GetImageSubresourceLayout) \
    X(GetPipelineCacheData) \
    X(GetPrivateData) \
    X(GetQueryPoolResults) \
    X(GetRenderAreaGranularity) \
    X(GetSemaphoreCounterValue) \
    X(InvalidateMappedMemoryRanges) \
    X(MapMemory) \
    X(MergePipelineCaches) \
    X(QueueBindSparse) \
    X(QueueSubmit) \
    X(QueueSubmit2) \
    X(QueueWaitIdle) \
    X(ResetCommandBuffer) \
    X(ResetCommandPool) \
    X(ResetDescriptorPool) \
    X(ResetEvent) \
    X(ResetFences) \
    X(ResetQueryPool) \
    X(SetEvent) \
    X(SetPrivateData) \
    X(SignalSemaphore) \
    X(TrimCommandPool) \
    X(UnmapMemory) \
    X(UpdateDescriptorSetWithTemplate) \
    X(UpdateDescriptorSets) \
    X(WaitForFences) \
    X(WaitSemaphores)

/* The device functions that have a hook and that the loader exports: result, name, parameters, arguments. */
#define GPULAP_HOOKED_EXPORTS(X) \
    X(VkResult, AcquireNextImage2KHR, (VkDevice handle, const VkAcquireNextImageInfoKHR *a, uint32_t *b), (handle, a, b)) \
    X(VkResult, AcquireNextImageKHR, (VkDevice handle, VkSwapchainKHR a, uint64_t b, VkSemaphore c, VkFence d, uint32_t *e), (handle, a, b, c, d, e)) \
    X(VkResult, AllocateCommandBuffers, (VkDevice handle, const VkCommandBufferAllocateInfo *a, VkCommandBuffer *b), (handle, a, b)) \
    X(VkResult, AllocateMemory, (VkDevice handle, const VkMemoryAllocateInfo *a, const VkAllocationCallbacks *b, VkDeviceMemory *c), (handle, a, b, c)) \
    X(VkResult, BeginCommandBuffer, (VkCommandBuffer handle, const VkCommandBufferBeginInfo *a), (handle, a)) \
    X(VkResult, BindBufferMemory, (VkDevice handle, VkBuffer a, VkDeviceMemory b, VkDeviceSize c), (handle, a, b, c)) \
    X(VkResult, BindBufferMemory2, (VkDevice handle, uint32_t a, const VkBindBufferMemoryInfo *b), (handle, a, b)) \
    X(VkResult, BindImageMemory, (VkDevice handle, VkImage a, VkDeviceMemory b, VkDeviceSize c), (handle, a, b, c)) \
    X(VkResult, BindImageMemory2, (VkDevice handle, uint32_t a, const VkBindImageMemoryInfo *b), (handle, a, b)) \
    X(void, CmdBeginQuery, (VkCommandBuffer handle, VkQueryPool a, uint32_t b, VkQueryControlFlags c), (handle, a, b, c)) \
    X(void, CmdBeginRenderPass, (VkCommandBuffer handle, const VkRenderPassBeginInfo *a, VkSubpassContents b), (handle, a, b)) \
    X(void, CmdBeginRenderPass2, (VkCommandBuffer handle, const VkRenderPassBeginInfo *a, const VkSubpassBeginInfo *b), (handle, a, b)) \
    X(void, CmdBeginRendering, (VkCommandBuffer handle, const VkRenderingInfo *a), (handle, a)) \
    X(void, CmdBindPipeline, (VkCommandBuffer handle, VkPipelineBindPoint a, VkPipeline b), (handle, a, b)) \
    X(void, CmdBlitImage, (VkCommandBuffer handle, VkImage a, VkImageLayout b, VkImage c, VkImageLayout d, uint32_t e, const VkImageBlit *f, VkFilter g), (handle, a, b, c, d, e, f, g)) \
    X(void, CmdBlitImage2, (VkCommandBuffer handle, const VkBlitImageInfo2 *a), (handle, a)) \
    X(void, CmdClearAttachments, (VkCommandBuffer handle, uint32_t a, const VkClearAttachment *b, uint32_t c, const VkClearRect *d), (handle, a, b, c, d)) \
    X(void, CmdClearColorImage, (VkCommandBuffer handle, VkImage a, VkImageLayout b, const VkClearColorValue *c, uint32_t d, const VkImageSubresourceRange *e), (handle, a, b, c, d, e)) \
    X(void, CmdClearDepthStencilImage, (VkCommandBuffer handle, VkImage a, VkImageLayout b, const VkClearDepthStencilValue *c, uint32_t d, const VkImageSubresourceRange *e), (handle, a, b, c, d, e)) \
    X(void, CmdCopyBuffer, (VkCommandBuffer handle, VkBuffer a, VkBuffer b, uint32_t c, const VkBufferCopy *d), (handle, a, b, c, d)) \
    X(void, CmdCopyBuffer2, (VkCommandBuffer handle, const VkCopyBufferInfo2 *a), (handle, a)) \
    X(void, CmdCopyBufferToImage, (VkCommandBuffer handle, VkBuffer a, VkImage b, VkImageLayout c, uint32_t d, const VkBufferImageCopy *e), (handle, a, b, c, d, e)) \
    X(void, CmdCopyBufferToImage2, (VkCommandBuffer handle, const VkCopyBufferToImageInfo2 *a), (handle, a)) \
    X(void, CmdCopyImage, (VkCommandBuffer handle, VkImage a, VkImageLayout b, VkImage c, VkImageLayout d, uint32_t e, const VkImageCopy *f), (handle, a, b, c, d, e, f)) \
    X(void, CmdCopyImage2, (VkCommandBuffer handle, const VkCopyImageInfo2 *a), (handle, a)) \
    X(void, CmdCopyImageToBuffer, (VkCommandBuffer handle, VkImage a, VkImageLayout b, VkBuffer c, uint32_t d, const VkBufferImageCopy *e), (handle, a, b, c, d, e)) \
    X(void, CmdCopyImageToBuffer2, (VkCommandBuffer handle, const VkCopyImageToBufferInfo2 *a), (handle, a)) \
    X(void, CmdCopyQueryPoolResults, (VkCommandBuffer handle, VkQueryPool a, uint32_t b, uint32_t c, VkBuffer d, VkDeviceSize e, VkDeviceSize f, VkQueryResultFlags g), (handle, a, b, c, d, e, f, g)) \
    X(void, CmdDispatch, (VkCommandBuffer handle, uint32_t a, uint32_t b, uint32_t c), (handle, a, b, c)) \
    X(void, CmdDispatchBase, (VkCommandBuffer handle, uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e, uint32_t f), (handle, a, b, c, d, e, f)) \
    X(void, CmdDispatchIndirect, (VkCommandBuffer handle, VkBuffer a, VkDeviceSize b), (handle, a, b)) \
    X(void, CmdDraw, (VkCommandBuffer handle, uint32_t a, uint32_t b, uint32_t c, uint32_t d), (handle, a, b, c, d)) \
    X(void, CmdDrawIndexed, (VkCommandBuffer handle, uint32_t a, uint32_t b, uint32_t c, int32_t d, uint32_t e), (handle, a, b, c, d, e)) \
    X(void, CmdDrawIndexedIndirect, (VkCommandBuffer handle, VkBuffer a, VkDeviceSize b, uint32_t c, uint32_t d), (handle, a, b, c, d)) \
    X(void, CmdDrawIndexedIndirectCount, (VkCommandBuffer handle, VkBuffer a, VkDeviceSize b, VkBuffer c, VkDeviceSize d, uint32_t e, uint32_t f), (handle, a, b, c, d, e, f)) \
    X(void, CmdDrawIndirect, (VkCommandBuffer handle, VkBuffer a, VkDeviceSize b, uint32_t c, uint32_t d), (handle, a, b, c, d)) \
    X(void, CmdDrawIndirectCount, (VkCommandBuffer handle, VkBuffer a, VkDeviceSize b, VkBuffer c, VkDeviceSize d, uint32_t e, uint32_t f), (handle, a, b, c, d, e, f)) \
    X(void, CmdEndQuery, (VkCommandBuffer handle, VkQueryPool a, uint32_t b), (handle, a, b)) \
    X(void, CmdEndRenderPass, (VkCommandBuffer handle), (handle)) \
    X(void, CmdEndRenderPass2, (VkCommandBuffer handle, const VkSubpassEndInfo *a), (handle, a)) \
    X(void, CmdEndRendering, (VkCommandBuffer handle), (handle)) \
    X(void, CmdExecuteCommands, (VkCommandBuffer handle, uint32_t a, const VkCommandBuffer *b), (handle, a, b)) \
    X(void, CmdFillBuffer, (VkCommandBuffer handle, VkBuffer a, VkDeviceSize b, VkDeviceSize c, uint32_t d), (handle, a, b, c, d)) \
    X(void, CmdNextSubpass, (VkCommandBuffer handle, VkSubpassContents a), (handle, a)) \
    X(void, CmdNextSubpass2, (VkCommandBuffer handle, const VkSubpassBeginInfo *a, const VkSubpassEndInfo *b), (handle, a, b)) \
    X(void, CmdPipelineBarrier, (VkCommandBuffer handle, VkPipelineStageFlags a, VkPipelineStageFlags b, VkDependencyFlags c, uint32_t d, const VkMemoryBarrier *e, uint32_t f, const VkBufferMemoryBarrier *g, uint32_t h, const VkImageMemoryBarrier *i), (handle, a, b, c, d, e, f, g, h, i)) \
    X(void, CmdPipelineBarrier2, (VkCommandBuffer handle, const VkDependencyInfo *a), (handle, a)) \
    X(void, CmdResetEvent, (VkCommandBuffer handle, VkEvent a, VkPipelineStageFlags b), (handle, a, b)) \
    X(void, CmdResetEvent2, (VkCommandBuffer handle, VkEvent a, VkPipelineStageFlags2 b), (handle, a, b)) \
    X(void, CmdResetQueryPool, (VkCommandBuffer handle, VkQueryPool a, uint32_t b, uint32_t c), (handle, a, b, c)) \
    X(void, CmdResolveImage, (VkCommandBuffer handle, VkImage a, VkImageLayout b, VkImage c, VkImageLayout d, uint32_t e, const VkImageResolve *f), (handle, a, b, c, d, e, f)) \
    X(void, CmdResolveImage2, (VkCommandBuffer handle, const VkResolveImageInfo2 *a), (handle, a)) \
    X(void, CmdSetEvent, (VkCommandBuffer handle, VkEvent a, VkPipelineStageFlags b), (handle, a, b)) \
    X(void, CmdSetEvent2, (VkCommandBuffer handle, VkEvent a, const VkDependencyInfo *b), (handle, a, b)) \
    X(void, CmdUpdateBuffer, (VkCommandBuffer handle, VkBuffer a, VkDeviceSize b, VkDeviceSize c, const void *d), (handle, a, b, c, d)) \
    X(void, CmdWaitEvents, (VkCommandBuffer handle, uint32_t a, const VkEvent *b, VkPipelineStageFlags c, VkPipelineStageFlags d, uint32_t e, const VkMemoryBarrier *f, uint32_t g, const VkBufferMemoryBarrier *h, uint32_t i, const VkImageMemoryBarrier *j), (handle, a, b, c, d, e, f, g, h, i, j)) \
    X(void, CmdWaitEvents2, (VkCommandBuffer handle, uint32_t a, const VkEvent *b, const VkDependencyInfo *c), (handle, a, b, c)) \
    X(void, CmdWriteTimestamp, (VkCommandBuffer handle, VkPipelineStageFlagBits a, VkQueryPool b, uint32_t c), (handle, a, b, c)) \
    X(void, CmdWriteTimestamp2, (VkCommandBuffer handle, VkPipelineStageFlags2 a, VkQueryPool b, uint32_t c), (handle, a, b, c)) \
    X(VkResult, CreateCommandPool, (VkDevice handle, const VkCommandPoolCreateInfo *a, const VkAllocationCallbacks *b, VkCommandPool *c), (handle, a, b, c)) \
    X(VkResult, CreateComputePipelines, (VkDevice handle, VkPipelineCache a, uint32_t b, const VkComputePipelineCreateInfo *c, const VkAllocationCallbacks *d, VkPipeline *e), (handle, a, b, c, d, e)) \
    X(VkResult, CreateFramebuffer, (VkDevice handle, const VkFramebufferCreateInfo *a, const VkAllocationCallbacks *b, VkFramebuffer *c), (handle, a, b, c)) \
    X(VkResult, CreateGraphicsPipelines, (VkDevice handle, VkPipelineCache a, uint32_t b, const VkGraphicsPipelineCreateInfo *c, const VkAllocationCallbacks *d, VkPipeline *e), (handle, a, b, c, d, e)) \
    X(VkResult, CreateImageView, (VkDevice handle, const VkImageViewCreateInfo *a, const VkAllocationCallbacks *b, VkImageView *c), (handle, a, b, c)) \
    X(VkResult, CreateRenderPass, (VkDevice handle, const VkRenderPassCreateInfo *a, const VkAllocationCallbacks *b, VkRenderPass *c), (handle, a, b, c)) \
    X(VkResult, CreateRenderPass2, (VkDevice handle, const VkRenderPassCreateInfo2 *a, const VkAllocationCallbacks *b, VkRenderPass *c), (handle, a, b, c)) \
    X(VkResult, CreateSemaphore, (VkDevice handle, const VkSemaphoreCreateInfo *a, const VkAllocationCallbacks *b, VkSemaphore *c), (handle, a, b, c)) \
    X(VkResult, CreateShaderModule, (VkDevice handle, const VkShaderModuleCreateInfo *a, const VkAllocationCallbacks *b, VkShaderModule *c), (handle, a, b, c)) \
    X(VkResult, CreateSwapchainKHR, (VkDevice handle, const VkSwapchainCreateInfoKHR *a, const VkAllocationCallbacks *b, VkSwapchainKHR *c), (handle, a, b, c)) \
    X(void, DestroyBuffer, (VkDevice handle, VkBuffer a, const VkAllocationCallbacks *b), (handle, a, b)) \
    X(void, DestroyCommandPool, (VkDevice handle, VkCommandPool a, const VkAllocationCallbacks *b), (handle, a, b)) \
    X(void, DestroyDevice, (VkDevice handle, const VkAllocationCallbacks *a), (handle, a)) \
    X(void, DestroyFramebuffer, (VkDevice handle, VkFramebuffer a, const VkAllocationCallbacks *b), (handle, a, b)) \
    X(void, DestroyImage, (VkDevice handle, VkImage a, const VkAllocationCallbacks *b), (handle, a, b)) \
    X(void, DestroyImageView, (VkDevice handle, VkImageView a, const VkAllocationCallbacks *b), (handle, a, b)) \
    X(void, DestroyPipeline, (VkDevice handle, VkPipeline a, const VkAllocationCallbacks *b), (handle, a, b)) \
    X(void, DestroyRenderPass, (VkDevice handle, VkRenderPass a, const VkAllocationCallbacks *b), (handle, a, b)) \
    X(void, DestroySemaphore, (VkDevice handle, VkSemaphore a, const VkAllocationCallbacks *b), (handle, a, b)) \
    X(void, DestroyShaderModule, (VkDevice handle, VkShaderModule a, const VkAllocationCallbacks *b), (handle, a, b)) \
    X(void, DestroySwapchainKHR, (VkDevice handle, VkSwapchainKHR a, const VkAllocationCallbacks *b), (handle, a, b)) \
    X(VkResult, DeviceWaitIdle, (VkDevice handle), (handle)) \
    X(VkResult, EndCommandBuffer, (VkCommandBuffer handle), (handle)) \
    X(void, FreeCommandBuffers, (VkDevice handle, VkCommandPool a, uint32_t b, const VkCommandBuffer *c), (handle, a, b, c)) \
    X(void, FreeMemory, (VkDevice handle, VkDeviceMemory a, const VkAllocationCallbacks *b), (handle, a, b)) \
    X(VkResult, GetEventStatus, (VkDevice handle, VkEvent a), (handle, a)) \
    X(VkResult, GetFenceStatus, (VkDevice handle, VkFence a), (handle, a)) \
    X(VkResult, GetQueryPoolResults, (VkDevice handle, VkQueryPool a, uint32_t b, uint32_t c, size_t d, void *e, VkDeviceSize f, VkQueryResultFlags g), (handle, a, b, c, d, e, f, g)) \
    X(VkResult, GetSemaphoreCounterValue, (VkDevice handle, VkSemaphore a, uint64_t *b), (handle, a, b)) \
    X(VkResult, QueueBindSparse, (VkQueue handle, uint32_t a, const VkBindSparseInfo *b, VkFence c), (handle, a, b, c)) \
    X(VkResult, QueuePresentKHR, (VkQueue handle, const VkPresentInfoKHR *a), (handle, a)) \
    X(VkResult, QueueSubmit, (VkQueue handle, uint32_t a, const VkSubmitInfo *b, VkFence c), (handle, a, b, c)) \
    X(VkResult, QueueSubmit2, (VkQueue handle, uint32_t a, const VkSubmitInfo2 *b, VkFence c), (handle, a, b, c)) \
    X(VkResult, QueueWaitIdle, (VkQueue handle), (handle)) \
    X(VkResult, ResetCommandBuffer, (VkCommandBuffer handle, VkCommandBufferResetFlags a), (handle, a)) \
    X(VkResult, ResetCommandPool, (VkDevice handle, VkCommandPool a, VkCommandPoolResetFlags b), (handle, a, b)) \
    X(VkResult, SignalSemaphore, (VkDevice handle, const VkSemaphoreSignalInfo *a), (handle, a)) \
    X(VkResult, WaitForFences, (VkDevice handle, uint32_t a, const VkFence *b, VkBool32 c, uint64_t d), (handle, a, b, c, d)) \
    X(VkResult, WaitSemaphores, (VkDevice handle, const VkSemaphoreWaitInfo *a, uint64_t b), (handle, a, b))

/* Those that it does not export. */
#define GPULAP_HOOKED_EXTENSIONS(X) \
    X(VkResult, BindBufferMemory2KHR, (VkDevice handle, uint32_t a, const void *b), (handle, a, b)) \
    X(VkResult, BindImageMemory2KHR, (VkDevice handle, uint32_t a, const void *b), (handle, a, b)) \
    X(void, CmdBeginConditionalRenderingEXT, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdBeginCustomResolveEXT, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdBeginDebugUtilsLabelEXT, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdBeginQueryIndexedEXT, (VkCommandBuffer handle, uint64_t a, uint32_t b, uint32_t c, uint32_t d), (handle, a, b, c, d)) \
    X(void, CmdBeginRenderPass2KHR, (VkCommandBuffer handle, const void *a, const void *b), (handle, a, b)) \
    X(void, CmdBeginRenderingKHR, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdBeginVideoCodingKHR, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdBindShadersEXT, (VkCommandBuffer handle, uint32_t a, const void *b, const void *c), (handle, a, b, c)) \
    X(void, CmdBlitImage2KHR, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdBuildAccelerationStructureNV, (VkCommandBuffer handle, const void *a, uint64_t b, uint64_t c, uint32_t d, uint64_t e, uint64_t f, uint64_t g, uint64_t h), (handle, a, b, c, d, e, f, g, h)) \
    X(void, CmdBuildAccelerationStructuresIndirectKHR, (VkCommandBuffer handle, uint32_t a, const void *b, const void *c, const void *d, const void *e), (handle, a, b, c, d, e)) \
    X(void, CmdBuildAccelerationStructuresKHR, (VkCommandBuffer handle, uint32_t a, const void *b, const void *c), (handle, a, b, c)) \
    X(void, CmdBuildClusterAccelerationStructureIndirectNV, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdBuildMicromapsEXT, (VkCommandBuffer handle, uint32_t a, const void *b), (handle, a, b)) \
    X(void, CmdBuildPartitionedAccelerationStructuresNV, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdControlVideoCodingKHR, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdConvertCooperativeVectorMatrixNV, (VkCommandBuffer handle, uint32_t a, const void *b), (handle, a, b)) \
    X(void, CmdCopyAccelerationStructureKHR, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdCopyAccelerationStructureNV, (VkCommandBuffer handle, uint64_t a, uint64_t b, uint32_t c), (handle, a, b, c)) \
    X(void, CmdCopyAccelerationStructureToMemoryKHR, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdCopyBuffer2KHR, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdCopyBufferToImage2KHR, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdCopyImage2KHR, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdCopyImageToBuffer2KHR, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdCopyMemoryIndirectKHR, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdCopyMemoryIndirectNV, (VkCommandBuffer handle, uint64_t a, uint32_t b, uint32_t c), (handle, a, b, c)) \
    X(void, CmdCopyMemoryToAccelerationStructureKHR, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdCopyMemoryToImageIndirectKHR, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdCopyMemoryToImageIndirectNV, (VkCommandBuffer handle, uint64_t a, uint32_t b, uint32_t c, uint64_t d, uint32_t e, const void *f), (handle, a, b, c, d, e, f)) \
    X(void, CmdCopyMemoryToMicromapEXT, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdCopyMicromapEXT, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdCopyMicromapToMemoryEXT, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdCopyTensorARM, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdCuLaunchKernelNVX, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdCudaLaunchKernelNV, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdDecodeVideoKHR, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdDecompressMemoryEXT, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdDecompressMemoryIndirectCountEXT, (VkCommandBuffer handle, uint64_t a, uint64_t b, uint64_t c, uint32_t d, uint32_t e), (handle, a, b, c, d, e)) \
    X(void, CmdDecompressMemoryIndirectCountNV, (VkCommandBuffer handle, uint64_t a, uint64_t b, uint32_t c), (handle, a, b, c)) \
    X(void, CmdDecompressMemoryNV, (VkCommandBuffer handle, uint32_t a, const void *b), (handle, a, b)) \
    X(void, CmdDispatchBaseKHR, (VkCommandBuffer handle, uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e, uint32_t f), (handle, a, b, c, d, e, f)) \
    X(void, CmdDispatchDataGraphARM, (VkCommandBuffer handle, uint64_t a, const void *b), (handle, a, b)) \
    X(void, CmdDispatchGraphAMDX, (VkCommandBuffer handle, uint64_t a, uint64_t b, const void *c), (handle, a, b, c)) \
    X(void, CmdDispatchGraphIndirectAMDX, (VkCommandBuffer handle, uint64_t a, uint64_t b, const void *c), (handle, a, b, c)) \
    X(void, CmdDispatchGraphIndirectCountAMDX, (VkCommandBuffer handle, uint64_t a, uint64_t b, uint64_t c), (handle, a, b, c)) \
    X(void, CmdDispatchTileQCOM, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdDrawClusterHUAWEI, (VkCommandBuffer handle, uint32_t a, uint32_t b, uint32_t c), (handle, a, b, c)) \
    X(void, CmdDrawClusterIndirectHUAWEI, (VkCommandBuffer handle, uint64_t a, uint64_t b), (handle, a, b)) \
    X(void, CmdDrawIndexedIndirectCountAMD, (VkCommandBuffer handle, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint32_t e, uint32_t f), (handle, a, b, c, d, e, f)) \
    X(void, CmdDrawIndexedIndirectCountKHR, (VkCommandBuffer handle, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint32_t e, uint32_t f), (handle, a, b, c, d, e, f)) \
    X(void, CmdDrawIndirectByteCountEXT, (VkCommandBuffer handle, uint32_t a, uint32_t b, uint64_t c, uint64_t d, uint32_t e, uint32_t f), (handle, a, b, c, d, e, f)) \
    X(void, CmdDrawIndirectCountAMD, (VkCommandBuffer handle, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint32_t e, uint32_t f), (handle, a, b, c, d, e, f)) \
    X(void, CmdDrawIndirectCountKHR, (VkCommandBuffer handle, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint32_t e, uint32_t f), (handle, a, b, c, d, e, f)) \
    X(void, CmdDrawMeshTasksEXT, (VkCommandBuffer handle, uint32_t a, uint32_t b, uint32_t c), (handle, a, b, c)) \
    X(void, CmdDrawMeshTasksIndirectCountEXT, (VkCommandBuffer handle, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint32_t e, uint32_t f), (handle, a, b, c, d, e, f)) \
    X(void, CmdDrawMeshTasksIndirectCountNV, (VkCommandBuffer handle, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint32_t e, uint32_t f), (handle, a, b, c, d, e, f)) \
    X(void, CmdDrawMeshTasksIndirectEXT, (VkCommandBuffer handle, uint64_t a, uint64_t b, uint32_t c, uint32_t d), (handle, a, b, c, d)) \
    X(void, CmdDrawMeshTasksIndirectNV, (VkCommandBuffer handle, uint64_t a, uint64_t b, uint32_t c, uint32_t d), (handle, a, b, c, d)) \
    X(void, CmdDrawMeshTasksNV, (VkCommandBuffer handle, uint32_t a, uint32_t b), (handle, a, b)) \
    X(void, CmdDrawMultiEXT, (VkCommandBuffer handle, uint32_t a, const void *b, uint32_t c, uint32_t d, uint32_t e), (handle, a, b, c, d, e)) \
    X(void, CmdDrawMultiIndexedEXT, (VkCommandBuffer handle, uint32_t a, const void *b, uint32_t c, uint32_t d, uint32_t e, const void *f), (handle, a, b, c, d, e, f)) \
    X(void, CmdEncodeVideoKHR, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdEndConditionalRenderingEXT, (VkCommandBuffer handle), (handle)) \
    X(void, CmdEndDebugUtilsLabelEXT, (VkCommandBuffer handle), (handle)) \
    X(void, CmdEndQueryIndexedEXT, (VkCommandBuffer handle, uint64_t a, uint32_t b, uint32_t c), (handle, a, b, c)) \
    X(void, CmdEndRenderPass2KHR, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdEndRendering2EXT, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdEndRendering2KHR, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdEndRenderingKHR, (VkCommandBuffer handle), (handle)) \
    X(void, CmdEndVideoCodingKHR, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdExecuteGeneratedCommandsEXT, (VkCommandBuffer handle, uint32_t a, const void *b), (handle, a, b)) \
    X(void, CmdExecuteGeneratedCommandsNV, (VkCommandBuffer handle, uint32_t a, const void *b), (handle, a, b)) \
    X(void, CmdInitializeGraphScratchMemoryAMDX, (VkCommandBuffer handle, uint64_t a, uint64_t b, uint64_t c), (handle, a, b, c)) \
    X(void, CmdNextSubpass2KHR, (VkCommandBuffer handle, const void *a, const void *b), (handle, a, b)) \
    X(void, CmdOpticalFlowExecuteNV, (VkCommandBuffer handle, uint64_t a, const void *b), (handle, a, b)) \
    X(void, CmdPipelineBarrier2KHR, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdPreprocessGeneratedCommandsEXT, (VkCommandBuffer handle, const void *a, VkCommandBuffer b), (handle, a, b)) \
    X(void, CmdPreprocessGeneratedCommandsNV, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdResetEvent2KHR, (VkCommandBuffer handle, uint64_t a, uint64_t b), (handle, a, b)) \
    X(void, CmdResolveImage2KHR, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdSetCheckpointNV, (VkCommandBuffer handle, const void *a), (handle, a)) \
    X(void, CmdSetEvent2KHR, (VkCommandBuffer handle, uint64_t a, const void *b), (handle, a, b)) \
    X(void, CmdSubpassShadingHUAWEI, (VkCommandBuffer handle), (handle)) \
    X(void, CmdTraceRaysIndirect2KHR, (VkCommandBuffer handle, uint64_t a), (handle, a)) \
    X(void, CmdTraceRaysIndirectKHR, (VkCommandBuffer handle, const void *a, const void *b, const void *c, const void *d, uint64_t e), (handle, a, b, c, d, e)) \
    X(void, CmdTraceRaysKHR, (VkCommandBuffer handle, const void *a, const void *b, const void *c, const void *d, uint32_t e, uint32_t f, uint32_t g), (handle, a, b, c, d, e, f, g)) \
    X(void, CmdTraceRaysNV, (VkCommandBuffer handle, uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, uint64_t g, uint64_t h, uint64_t i, uint64_t j, uint64_t k, uint32_t l, uint32_t m, uint32_t n), (handle, a, b, c, d, e, f, g, h, i, j, k, l, m, n)) \
    X(void, CmdUpdatePipelineIndirectBufferNV, (VkCommandBuffer handle, uint32_t a, uint64_t b), (handle, a, b)) \
    X(void, CmdWaitEvents2KHR, (VkCommandBuffer handle, uint32_t a, const void *b, const void *c), (handle, a, b, c)) \
    X(void, CmdWriteAccelerationStructuresPropertiesKHR, (VkCommandBuffer handle, uint32_t a, const void *b, uint32_t c, uint64_t d, uint32_t e), (handle, a, b, c, d, e)) \
    X(void, CmdWriteAccelerationStructuresPropertiesNV, (VkCommandBuffer handle, uint32_t a, const void *b, uint32_t c, uint64_t d, uint32_t e), (handle, a, b, c, d, e)) \
    X(void, CmdWriteBufferMarker2AMD, (VkCommandBuffer handle, uint64_t a, uint64_t b, uint64_t c, uint32_t d), (handle, a, b, c, d)) \
    X(void, CmdWriteBufferMarkerAMD, (VkCommandBuffer handle, uint32_t a, uint64_t b, uint64_t c, uint32_t d), (handle, a, b, c, d)) \
    X(void, CmdWriteMicromapsPropertiesEXT, (VkCommandBuffer handle, uint32_t a, const void *b, uint32_t c, uint64_t d, uint32_t e), (handle, a, b, c, d, e)) \
    X(void, CmdWriteTimestamp2KHR, (VkCommandBuffer handle, uint64_t a, uint64_t b, uint32_t c), (handle, a, b, c)) \
    X(VkResult, CreateRayTracingPipelinesKHR, (VkDevice handle, uint64_t a, uint64_t b, uint32_t c, const void *d, const void *e, const void *f), (handle, a, b, c, d, e, f)) \
    X(VkResult, CreateRenderPass2KHR, (VkDevice handle, const void *a, const void *b, const void *c), (handle, a, b, c)) \
    X(VkResult, CreateShadersEXT, (VkDevice handle, uint32_t a, const void *b, const void *c, const void *d), (handle, a, b, c, d)) \
    X(VkResult, DeferredOperationJoinKHR, (VkDevice handle, uint64_t a), (handle, a)) \
    X(void, DestroyDeferredOperationKHR, (VkDevice handle, uint64_t a, const void *b), (handle, a, b)) \
    X(void, DestroyShaderEXT, (VkDevice handle, uint64_t a, const void *b), (handle, a, b)) \
    X(VkResult, GetDeferredOperationResultKHR, (VkDevice handle, uint64_t a), (handle, a)) \
    X(VkResult, GetSemaphoreCounterValueKHR, (VkDevice handle, uint64_t a, const void *b), (handle, a, b)) \
    X(void, GetShaderModuleCreateInfoIdentifierEXT, (VkDevice handle, const void *a, const void *b), (handle, a, b)) \
    X(void, GetShaderModuleIdentifierEXT, (VkDevice handle, uint64_t a, const void *b), (handle, a, b)) \
    X(void, QueueBeginDebugUtilsLabelEXT, (VkQueue handle, const void *a), (handle, a)) \
    X(void, QueueEndDebugUtilsLabelEXT, (VkQueue handle), (handle)) \
    X(VkResult, QueueSubmit2KHR, (VkQueue handle, uint32_t a, const void *b, uint64_t c), (handle, a, b, c)) \
    X(VkResult, SetDebugUtilsObjectNameEXT, (VkDevice handle, const void *a), (handle, a)) \
    X(VkResult, SignalSemaphoreKHR, (VkDevice handle, const void *a), (handle, a)) \
    X(VkResult, WaitForPresentKHR, (VkDevice handle, uint64_t a, uint64_t b, uint64_t c), (handle, a, b, c)) \
    X(VkResult, WaitSemaphoresKHR, (VkDevice handle, const void *a, uint64_t b), (handle, a, b))

/* Name, sType, and size with 64-bit pointers, with 32-bit ones, and if uint64_t also aligns to 4. */
#define GPULAP_CHAINED_STRUCTS(X) \
    X(VkAmigoProfilingSubmitInfoSEC, 1000485001, 32, 24, 24) \
    X(VkAttachmentSampleCountInfoAMD, 1000044008, 40, 20, 20) \
    X(VkComputePipelineIndirectBufferInfoNV, 1000428001, 40, 32, 32) \
    X(VkCustomResolveCreateInfoEXT, 1000628002, 40, 28, 28) \
    X(VkD3D12FenceSubmitInfoKHR, 1000078002, 48, 24, 24) \
    X(VkDeviceDeviceMemoryReportCreateInfoEXT, 1000284001, 40, 20, 20) \
    X(VkDeviceDiagnosticsConfigCreateInfoNV, 1000300001, 24, 12, 12) \
    X(VkDeviceGroupBindSparseInfo, 1000060006, 24, 16, 16) \
    X(VkDeviceGroupDeviceCreateInfo, 1000070001, 32, 16, 16) \
    X(VkDeviceGroupPresentInfoKHR, 1000060011, 40, 20, 20) \
    X(VkDeviceGroupSubmitInfo, 1000060005, 64, 32, 32) \
    X(VkDeviceMemoryOverallocationCreateInfoAMD, 1000189000, 24, 12, 12) \
    X(VkDevicePipelineBinaryInternalCacheControlKHR, 1000483008, 24, 12, 12) \
    X(VkDevicePrivateDataCreateInfo, 1000295001, 24, 12, 12) \
    X(VkDeviceQueueShaderCoreControlCreateInfoARM, 1000417000, 24, 12, 12) \
    X(VkDisplayPresentInfoKHR, 1000003000, 56, 44, 44) \
    X(VkExternalComputeQueueDeviceCreateInfoNV, 1000556000, 24, 12, 12) \
    X(VkExternalFormatANDROID, 1000129005, 24, 16, 16) \
    X(VkExternalFormatOHOS, 1000452005, 24, 16, 16) \
    X(VkFrameBoundaryEXT, 1000375001, 88, 56, 52) \
    X(VkFrameBoundaryTensorsARM, 1000460023, 32, 16, 16) \
    X(VkGraphicsPipelineLibraryCreateInfoEXT, 1000320002, 24, 12, 12) \
    X(VkGraphicsPipelineShaderGroupsCreateInfoNV, 1000277002, 48, 24, 24) \
    X(VkLatencySubmissionPresentIdNV, 1000505005, 24, 16, 16) \
    X(VkMultiviewPerViewAttributesInfoNVX, 1000044009, 24, 16, 16) \
    X(VkPerformanceQuerySubmitInfoKHR, 1000116003, 24, 12, 12) \
    X(VkPhysicalDevice16BitStorageFeatures, 1000083000, 32, 24, 24) \
    X(VkPhysicalDevice4444FormatsFeaturesEXT, 1000340000, 24, 16, 16) \
    X(VkPhysicalDevice8BitStorageFeatures, 1000177000, 32, 20, 20) \
    X(VkPhysicalDeviceASTCDecodeFeaturesEXT, 1000067001, 24, 12, 12) \
    X(VkPhysicalDeviceAccelerationStructureFeaturesKHR, 1000150013, 40, 28, 28) \
    X(VkPhysicalDeviceAddressBindingReportFeaturesEXT, 1000354000, 24, 12, 12) \
    X(VkPhysicalDeviceAmigoProfilingFeaturesSEC, 1000485000, 24, 12, 12) \
    X(VkPhysicalDeviceAntiLagFeaturesAMD, 1000476000, 24, 12, 12) \
    X(VkPhysicalDeviceAttachmentFeedbackLoopDynamicStateFeaturesEXT, 1000524000, 24, 12, 12) \
    X(VkPhysicalDeviceAttachmentFeedbackLoopLayoutFeaturesEXT, 1000339000, 24, 12, 12) \
    X(VkPhysicalDeviceBlendOperationAdvancedFeaturesEXT, 1000148000, 24, 12, 12) \
    X(VkPhysicalDeviceBorderColorSwizzleFeaturesEXT, 1000411000, 24, 16, 16) \
    X(VkPhysicalDeviceBufferDeviceAddressFeatures, 1000257000, 32, 20, 20) \
    X(VkPhysicalDeviceBufferDeviceAddressFeaturesEXT, 1000244000, 32, 20, 20) \
    X(VkPhysicalDeviceClusterAccelerationStructureFeaturesNV, 1000569000, 24, 12, 12) \
    X(VkPhysicalDeviceClusterCullingShaderFeaturesHUAWEI, 1000404000, 24, 16, 16) \
    X(VkPhysicalDeviceCoherentMemoryFeaturesAMD, 1000229000, 24, 12, 12) \
    X(VkPhysicalDeviceColorWriteEnableFeaturesEXT, 1000381000, 24, 12, 12) \
    X(VkPhysicalDeviceCommandBufferInheritanceFeaturesNV, 1000559000, 24, 12, 12) \
    X(VkPhysicalDeviceComputeOccupancyPriorityFeaturesNV, 1000645001, 24, 12, 12) \
    X(VkPhysicalDeviceComputeShaderDerivativesFeaturesKHR, 1000201000, 24, 16, 16) \
    X(VkPhysicalDeviceConditionalRenderingFeaturesEXT, 1000081001, 24, 16, 16) \
    X(VkPhysicalDeviceCooperativeMatrix2FeaturesNV, 1000593000, 48, 36, 36) \
    X(VkPhysicalDeviceCooperativeMatrixFeaturesKHR, 1000506000, 24, 16, 16) \
    X(VkPhysicalDeviceCooperativeMatrixFeaturesNV, 1000249000, 24, 16, 16) \
    X(VkPhysicalDeviceCooperativeVectorFeaturesNV, 1000491000, 24, 16, 16) \
    X(VkPhysicalDeviceCopyMemoryIndirectFeaturesKHR, 1000549000, 24, 16, 16) \
    X(VkPhysicalDeviceCopyMemoryIndirectFeaturesNV, 1000426000, 24, 12, 12) \
    X(VkPhysicalDeviceCornerSampledImageFeaturesNV, 1000050000, 24, 12, 12) \
    X(VkPhysicalDeviceCoverageReductionModeFeaturesNV, 1000250000, 24, 12, 12) \
    X(VkPhysicalDeviceCubicClampFeaturesQCOM, 1000521000, 24, 12, 12) \
    X(VkPhysicalDeviceCubicWeightsFeaturesQCOM, 1000519001, 24, 12, 12) \
    X(VkPhysicalDeviceCudaKernelLaunchFeaturesNV, 1000307003, 24, 12, 12) \
    X(VkPhysicalDeviceCustomBorderColorFeaturesEXT, 1000287002, 24, 16, 16) \
    X(VkPhysicalDeviceCustomResolveFeaturesEXT, 1000628000, 24, 12, 12) \
    X(VkPhysicalDeviceDataGraphFeaturesARM, 1000507006, 40, 28, 28) \
    X(VkPhysicalDeviceDataGraphModelFeaturesQCOM, 1000629000, 24, 12, 12) \
    X(VkPhysicalDeviceDedicatedAllocationImageAliasingFeaturesNV, 1000240000, 24, 12, 12) \
    X(VkPhysicalDeviceDenseGeometryFormatFeaturesAMDX, 1000478000, 24, 12, 12) \
    X(VkPhysicalDeviceDepthBiasControlFeaturesEXT, 1000283000, 32, 24, 24) \
    X(VkPhysicalDeviceDepthClampControlFeaturesEXT, 1000582000, 24, 12, 12) \
    X(VkPhysicalDeviceDepthClampZeroOneFeaturesKHR, 1000421000, 24, 12, 12) \
    X(VkPhysicalDeviceDepthClipControlFeaturesEXT, 1000355000, 24, 12, 12) \
    X(VkPhysicalDeviceDepthClipEnableFeaturesEXT, 1000102000, 24, 12, 12) \
    X(VkPhysicalDeviceDescriptorBufferFeaturesEXT, 1000316002, 32, 24, 24) \
    X(VkPhysicalDeviceDescriptorBufferTensorFeaturesARM, 1000460018, 24, 12, 12) \
    X(VkPhysicalDeviceDescriptorHeapFeaturesEXT, 1000135009, 24, 16, 16) \
    X(VkPhysicalDeviceDescriptorIndexingFeatures, 1000161001, 96, 88, 88) \
    X(VkPhysicalDeviceDescriptorPoolOverallocationFeaturesNV, 1000546000, 24, 12, 12) \
    X(VkPhysicalDeviceDescriptorSetHostMappingFeaturesVALVE, 1000420000, 24, 12, 12) \
    X(VkPhysicalDeviceDeviceGeneratedCommandsComputeFeaturesNV, 1000428000, 32, 20, 20) \
    X(VkPhysicalDeviceDeviceGeneratedCommandsFeaturesEXT, 1000572000, 24, 16, 16) \
    X(VkPhysicalDeviceDeviceGeneratedCommandsFeaturesNV, 1000277007, 24, 12, 12) \
    X(VkPhysicalDeviceDeviceMemoryReportFeaturesEXT, 1000284000, 24, 12, 12) \
    X(VkPhysicalDeviceDiagnosticsConfigFeaturesNV, 1000300000, 24, 12, 12) \
    X(VkPhysicalDeviceDisplacementMicromapFeaturesNV, 1000397000, 24, 12, 12) \
    X(VkPhysicalDeviceDynamicRenderingFeatures, 1000044003, 24, 12, 12) \
    X(VkPhysicalDeviceDynamicRenderingLocalReadFeatures, 1000232000, 24, 12, 12) \
    X(VkPhysicalDeviceDynamicRenderingUnusedAttachmentsFeaturesEXT, 1000499000, 24, 12, 12) \
    X(VkPhysicalDeviceExclusiveScissorFeaturesNV, 1000205002, 24, 12, 12) \
    X(VkPhysicalDeviceExtendedDynamicState2FeaturesEXT, 1000377000, 32, 20, 20) \
    X(VkPhysicalDeviceExtendedDynamicState3FeaturesEXT, 1000455000, 144, 132, 132) \
    X(VkPhysicalDeviceExtendedDynamicStateFeaturesEXT, 1000267000, 24, 12, 12) \
    X(VkPhysicalDeviceExtendedSparseAddressSpaceFeaturesNV, 1000492000, 24, 12, 12) \
    X(VkPhysicalDeviceExternalFormatResolveFeaturesANDROID, 1000468000, 24, 12, 12) \
    X(VkPhysicalDeviceExternalMemoryRDMAFeaturesNV, 1000371001, 24, 12, 12) \
    X(VkPhysicalDeviceExternalMemoryScreenBufferFeaturesQNX, 1000529004, 24, 12, 12) \
    X(VkPhysicalDeviceFaultFeaturesEXT, 1000341000, 24, 16, 16) \
    X(VkPhysicalDeviceFeatures2, 1000059000, 240, 228, 228) \
    X(VkPhysicalDeviceFormatPackFeaturesARM, 1000609000, 24, 12, 12) \
    X(VkPhysicalDeviceFragmentDensityMap2FeaturesEXT, 1000332000, 24, 12, 12) \
    X(VkPhysicalDeviceFragmentDensityMapFeaturesEXT, 1000218000, 32, 20, 20) \
    X(VkPhysicalDeviceFragmentDensityMapLayeredFeaturesVALVE, 1000611000, 24, 12, 12) \
    X(VkPhysicalDeviceFragmentDensityMapOffsetFeaturesEXT, 1000425000, 24, 12, 12) \
    X(VkPhysicalDeviceFragmentShaderBarycentricFeaturesKHR, 1000203000, 24, 12, 12) \
    X(VkPhysicalDeviceFragmentShaderInterlockFeaturesEXT, 1000251000, 32, 20, 20) \
    X(VkPhysicalDeviceFragmentShadingRateEnumsFeaturesNV, 1000326001, 32, 20, 20) \
    X(VkPhysicalDeviceFragmentShadingRateFeaturesKHR, 1000226003, 32, 20, 20) \
    X(VkPhysicalDeviceFrameBoundaryFeaturesEXT, 1000375000, 24, 12, 12) \
    X(VkPhysicalDeviceGlobalPriorityQueryFeatures, 1000388000, 24, 12, 12) \
    X(VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT, 1000320000, 24, 12, 12) \
    X(VkPhysicalDeviceHdrVividFeaturesHUAWEI, 1000590000, 24, 12, 12) \
    X(VkPhysicalDeviceHostImageCopyFeatures, 1000270000, 24, 12, 12) \
    X(VkPhysicalDeviceHostQueryResetFeatures, 1000261000, 24, 12, 12) \
    X(VkPhysicalDeviceImage2DViewOf3DFeaturesEXT, 1000393000, 24, 16, 16) \
    X(VkPhysicalDeviceImageAlignmentControlFeaturesMESA, 1000575000, 24, 12, 12) \
    X(VkPhysicalDeviceImageCompressionControlFeaturesEXT, 1000338000, 24, 12, 12) \
    X(VkPhysicalDeviceImageCompressionControlSwapchainFeaturesEXT, 1000437000, 24, 12, 12) \
    X(VkPhysicalDeviceImageProcessing2FeaturesQCOM, 1000518000, 24, 12, 12) \
    X(VkPhysicalDeviceImageProcessingFeaturesQCOM, 1000440000, 32, 20, 20) \
    X(VkPhysicalDeviceImageRobustnessFeatures, 1000335000, 24, 12, 12) \
    X(VkPhysicalDeviceImageSlicedViewOf3DFeaturesEXT, 1000418000, 24, 12, 12) \
    X(VkPhysicalDeviceImageViewMinLodFeaturesEXT, 1000391000, 24, 12, 12) \
    X(VkPhysicalDeviceImagelessFramebufferFeatures, 1000108000, 24, 12, 12) \
    X(VkPhysicalDeviceIndexTypeUint8Features, 1000265000, 24, 12, 12) \
    X(VkPhysicalDeviceInheritedViewportScissorFeaturesNV, 1000278000, 24, 12, 12) \
    X(VkPhysicalDeviceInlineUniformBlockFeatures, 1000138000, 24, 16, 16) \
    X(VkPhysicalDeviceInternallySynchronizedQueuesFeaturesKHR, 1000504000, 24, 12, 12) \
    X(VkPhysicalDeviceInvocationMaskFeaturesHUAWEI, 1000370000, 24, 12, 12) \
    X(VkPhysicalDeviceLegacyDitheringFeaturesEXT, 1000465000, 24, 12, 12) \
    X(VkPhysicalDeviceLegacyVertexAttributesFeaturesEXT, 1000495000, 24, 12, 12) \
    X(VkPhysicalDeviceLineRasterizationFeatures, 1000259000, 40, 32, 32) \
    X(VkPhysicalDeviceLinearColorAttachmentFeaturesNV, 1000430000, 24, 12, 12) \
    X(VkPhysicalDeviceMaintenance10FeaturesKHR, 1000630000, 24, 12, 12) \
    X(VkPhysicalDeviceMaintenance4Features, 1000413000, 24, 12, 12) \
    X(VkPhysicalDeviceMaintenance5Features, 1000470000, 24, 12, 12) \
    X(VkPhysicalDeviceMaintenance6Features, 1000545000, 24, 12, 12) \
    X(VkPhysicalDeviceMaintenance7FeaturesKHR, 1000562000, 24, 12, 12) \
    X(VkPhysicalDeviceMaintenance8FeaturesKHR, 1000574000, 24, 12, 12) \
    X(VkPhysicalDeviceMaintenance9FeaturesKHR, 1000584000, 24, 12, 12) \
    X(VkPhysicalDeviceMapMemoryPlacedFeaturesEXT, 1000272000, 32, 20, 20) \
    X(VkPhysicalDeviceMemoryDecompressionFeaturesEXT, 1000427000, 24, 12, 12) \
    X(VkPhysicalDeviceMemoryPriorityFeaturesEXT, 1000238000, 24, 12, 12) \
    X(VkPhysicalDeviceMeshShaderFeaturesEXT, 1000328000, 40, 28, 28) \
    X(VkPhysicalDeviceMeshShaderFeaturesNV, 1000202000, 24, 16, 16) \
    X(VkPhysicalDeviceMultiDrawFeaturesEXT, 1000392000, 24, 12, 12) \
    X(VkPhysicalDeviceMultisampledRenderToSingleSampledFeaturesEXT, 1000376000, 24, 12, 12) \
    X(VkPhysicalDeviceMultiviewFeatures, 1000053001, 32, 20, 20) \
    X(VkPhysicalDeviceMultiviewPerViewRenderAreasFeaturesQCOM, 1000510000, 24, 12, 12) \
    X(VkPhysicalDeviceMultiviewPerViewViewportsFeaturesQCOM, 1000488000, 24, 12, 12) \
    X(VkPhysicalDeviceMutableDescriptorTypeFeaturesEXT, 1000351000, 24, 12, 12) \
    X(VkPhysicalDeviceNestedCommandBufferFeaturesEXT, 1000451000, 32, 20, 20) \
    X(VkPhysicalDeviceNonSeamlessCubeMapFeaturesEXT, 1000422000, 24, 12, 12) \
    X(VkPhysicalDeviceOpacityMicromapFeaturesEXT, 1000396005, 32, 20, 20) \
    X(VkPhysicalDeviceOpticalFlowFeaturesNV, 1000464000, 24, 12, 12) \
    X(VkPhysicalDevicePageableDeviceLocalMemoryFeaturesEXT, 1000412000, 24, 12, 12) \
    X(VkPhysicalDevicePartitionedAccelerationStructureFeaturesNV, 1000570000, 24, 12, 12) \
    X(VkPhysicalDevicePerStageDescriptorSetFeaturesNV, 1000516000, 24, 16, 16) \
    X(VkPhysicalDevicePerformanceCountersByRegionFeaturesARM, 1000605000, 24, 12, 12) \
    X(VkPhysicalDevicePerformanceQueryFeaturesKHR, 1000116000, 24, 16, 16) \
    X(VkPhysicalDevicePipelineBinaryFeaturesKHR, 1000483000, 24, 12, 12) \
    X(VkPhysicalDevicePipelineCacheIncrementalModeFeaturesSEC, 1000637000, 24, 12, 12) \
    X(VkPhysicalDevicePipelineCreationCacheControlFeatures, 1000297000, 24, 12, 12) \
    X(VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR, 1000269000, 24, 12, 12) \
    X(VkPhysicalDevicePipelineLibraryGroupHandlesFeaturesEXT, 1000498000, 24, 12, 12) \
    X(VkPhysicalDevicePipelineOpacityMicromapFeaturesARM, 1000596000, 24, 12, 12) \
    X(VkPhysicalDevicePipelinePropertiesFeaturesEXT, 1000372001, 24, 12, 12) \
    X(VkPhysicalDevicePipelineProtectedAccessFeatures, 1000466000, 24, 12, 12) \
    X(VkPhysicalDevicePipelineRobustnessFeatures, 1000068001, 24, 12, 12) \
    X(VkPhysicalDevicePortabilitySubsetFeaturesKHR, 1000163000, 80, 68, 68) \
    X(VkPhysicalDevicePresentBarrierFeaturesNV, 1000292000, 24, 12, 12) \
    X(VkPhysicalDevicePresentId2FeaturesKHR, 1000479002, 24, 12, 12) \
    X(VkPhysicalDevicePresentIdFeaturesKHR, 1000294001, 24, 12, 12) \
    X(VkPhysicalDevicePresentMeteringFeaturesNV, 1000613001, 24, 12, 12) \
    X(VkPhysicalDevicePresentModeFifoLatestReadyFeaturesKHR, 1000361000, 24, 12, 12) \
    X(VkPhysicalDevicePresentTimingFeaturesEXT, 1000208000, 32, 20, 20) \
    X(VkPhysicalDevicePresentWait2FeaturesKHR, 1000480001, 24, 12, 12) \
    X(VkPhysicalDevicePresentWaitFeaturesKHR, 1000248000, 24, 12, 12) \
    X(VkPhysicalDevicePrimitiveTopologyListRestartFeaturesEXT, 1000356000, 24, 16, 16) \
    X(VkPhysicalDevicePrimitivesGeneratedQueryFeaturesEXT, 1000382000, 32, 20, 20) \
    X(VkPhysicalDevicePrivateDataFeatures, 1000295000, 24, 12, 12) \
    X(VkPhysicalDeviceProtectedMemoryFeatures, 1000145001, 24, 12, 12) \
    X(VkPhysicalDeviceProvokingVertexFeaturesEXT, 1000254000, 24, 16, 16) \
    X(VkPhysicalDevicePushConstantBankFeaturesNV, 1000580001, 24, 12, 12) \
    X(VkPhysicalDeviceRGBA10X6FormatsFeaturesEXT, 1000344000, 24, 12, 12) \
    X(VkPhysicalDeviceRasterizationOrderAttachmentAccessFeaturesEXT, 1000342000, 32, 20, 20) \
    X(VkPhysicalDeviceRawAccessChainsFeaturesNV, 1000555000, 24, 12, 12) \
    X(VkPhysicalDeviceRayQueryFeaturesKHR, 1000348013, 24, 12, 12) \
    X(VkPhysicalDeviceRayTracingInvocationReorderFeaturesEXT, 1000581000, 24, 12, 12) \
    X(VkPhysicalDeviceRayTracingInvocationReorderFeaturesNV, 1000490000, 24, 12, 12) \
    X(VkPhysicalDeviceRayTracingLinearSweptSpheresFeaturesNV, 1000429008, 24, 16, 16) \
    X(VkPhysicalDeviceRayTracingMaintenance1FeaturesKHR, 1000386000, 24, 16, 16) \
    X(VkPhysicalDeviceRayTracingMotionBlurFeaturesNV, 1000327001, 24, 16, 16) \
    X(VkPhysicalDeviceRayTracingPipelineFeaturesKHR, 1000347000, 40, 28, 28) \
    X(VkPhysicalDeviceRayTracingPositionFetchFeaturesKHR, 1000481000, 24, 12, 12) \
    X(VkPhysicalDeviceRayTracingValidationFeaturesNV, 1000568000, 24, 12, 12) \
    X(VkPhysicalDeviceRelaxedLineRasterizationFeaturesIMG, 1000110000, 24, 12, 12) \
    X(VkPhysicalDeviceRenderPassStripedFeaturesARM, 1000424000, 24, 12, 12) \
    X(VkPhysicalDeviceRepresentativeFragmentTestFeaturesNV, 1000166000, 24, 12, 12) \
    X(VkPhysicalDeviceRobustness2FeaturesKHR, 1000286000, 32, 20, 20) \
    X(VkPhysicalDeviceSamplerYcbcrConversionFeatures, 1000156004, 24, 12, 12) \
    X(VkPhysicalDeviceScalarBlockLayoutFeatures, 1000221000, 24, 12, 12) \
    X(VkPhysicalDeviceSchedulingControlsFeaturesARM, 1000417001, 24, 12, 12) \
    X(VkPhysicalDeviceSeparateDepthStencilLayoutsFeatures, 1000241000, 24, 12, 12) \
    X(VkPhysicalDeviceShader64BitIndexingFeaturesEXT, 1000627000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderAtomicFloat16VectorFeaturesNV, 1000563000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderAtomicFloat2FeaturesEXT, 1000273000, 64, 56, 56) \
    X(VkPhysicalDeviceShaderAtomicFloatFeaturesEXT, 1000260000, 64, 56, 56) \
    X(VkPhysicalDeviceShaderAtomicInt64Features, 1000180000, 24, 16, 16) \
    X(VkPhysicalDeviceShaderBfloat16FeaturesKHR, 1000141000, 32, 20, 20) \
    X(VkPhysicalDeviceShaderClockFeaturesKHR, 1000181000, 24, 16, 16) \
    X(VkPhysicalDeviceShaderCoreBuiltinsFeaturesARM, 1000497000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderDemoteToHelperInvocationFeatures, 1000276000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderDrawParametersFeatures, 1000063000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderEarlyAndLateFragmentTestsFeaturesAMD, 1000321000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderEnqueueFeaturesAMDX, 1000134000, 24, 16, 16) \
    X(VkPhysicalDeviceShaderExpectAssumeFeatures, 1000544000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderFloat16Int8Features, 1000082000, 24, 16, 16) \
    X(VkPhysicalDeviceShaderFloat8FeaturesEXT, 1000567000, 24, 16, 16) \
    X(VkPhysicalDeviceShaderFloatControls2Features, 1000528000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderFmaFeaturesKHR, 1000579000, 32, 20, 20) \
    X(VkPhysicalDeviceShaderImageAtomicInt64FeaturesEXT, 1000234000, 24, 16, 16) \
    X(VkPhysicalDeviceShaderImageFootprintFeaturesNV, 1000204000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderIntegerDotProductFeatures, 1000280000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderIntegerFunctions2FeaturesINTEL, 1000209000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderLongVectorFeaturesEXT, 1000635000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderMaximalReconvergenceFeaturesKHR, 1000434000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderModuleIdentifierFeaturesEXT, 1000462000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderObjectFeaturesEXT, 1000482000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderQuadControlFeaturesKHR, 1000235000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderRelaxedExtendedInstructionFeaturesKHR, 1000558000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderReplicatedCompositesFeaturesEXT, 1000564000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderSMBuiltinsFeaturesNV, 1000154000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderSubgroupExtendedTypesFeatures, 1000175000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderSubgroupPartitionedFeaturesEXT, 1000662000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderSubgroupRotateFeatures, 1000416000, 24, 16, 16) \
    X(VkPhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR, 1000323000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderTerminateInvocationFeatures, 1000215000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderTileImageFeaturesEXT, 1000395000, 32, 20, 20) \
    X(VkPhysicalDeviceShaderUniformBufferUnsizedArrayFeaturesEXT, 1000642000, 24, 12, 12) \
    X(VkPhysicalDeviceShaderUntypedPointersFeaturesKHR, 1000387000, 24, 12, 12) \
    X(VkPhysicalDeviceShadingRateImageFeaturesNV, 1000164001, 24, 16, 16) \
    X(VkPhysicalDeviceSubgroupSizeControlFeatures, 1000225002, 24, 16, 16) \
    X(VkPhysicalDeviceSubpassMergeFeedbackFeaturesEXT, 1000458000, 24, 12, 12) \
    X(VkPhysicalDeviceSubpassShadingFeaturesHUAWEI, 1000369001, 24, 12, 12) \
    X(VkPhysicalDeviceSwapchainMaintenance1FeaturesKHR, 1000275000, 24, 12, 12) \
    X(VkPhysicalDeviceSynchronization2Features, 1000314007, 24, 12, 12) \
    X(VkPhysicalDeviceTensorFeaturesARM, 1000460009, 40, 32, 32) \
    X(VkPhysicalDeviceTexelBufferAlignmentFeaturesEXT, 1000281000, 24, 12, 12) \
    X(VkPhysicalDeviceTextureCompressionASTC3DFeaturesEXT, 1000288000, 24, 12, 12) \
    X(VkPhysicalDeviceTextureCompressionASTCHDRFeatures, 1000066000, 24, 12, 12) \
    X(VkPhysicalDeviceTileMemoryHeapFeaturesQCOM, 1000547000, 24, 12, 12) \
    X(VkPhysicalDeviceTilePropertiesFeaturesQCOM, 1000484000, 24, 12, 12) \
    X(VkPhysicalDeviceTileShadingFeaturesQCOM, 1000309000, 72, 64, 64) \
    X(VkPhysicalDeviceTimelineSemaphoreFeatures, 1000207000, 24, 12, 12) \
    X(VkPhysicalDeviceTransformFeedbackFeaturesEXT, 1000028000, 24, 16, 16) \
    X(VkPhysicalDeviceUnifiedImageLayoutsFeaturesKHR, 1000527000, 24, 16, 16) \
    X(VkPhysicalDeviceUniformBufferStandardLayoutFeatures, 1000253000, 24, 12, 12) \
    X(VkPhysicalDeviceVariablePointersFeatures, 1000120000, 24, 16, 16) \
    X(VkPhysicalDeviceVertexAttributeDivisorFeatures, 1000190002, 24, 16, 16) \
    X(VkPhysicalDeviceVertexAttributeRobustnessFeaturesEXT, 1000608000, 24, 12, 12) \
    X(VkPhysicalDeviceVertexInputDynamicStateFeaturesEXT, 1000352000, 24, 12, 12) \
    X(VkPhysicalDeviceVideoDecodeVP9FeaturesKHR, 1000514000, 24, 12, 12) \
    X(VkPhysicalDeviceVideoEncodeAV1FeaturesKHR, 1000513004, 24, 12, 12) \
    X(VkPhysicalDeviceVideoEncodeIntraRefreshFeaturesKHR, 1000552004, 24, 12, 12) \
    X(VkPhysicalDeviceVideoEncodeQuantizationMapFeaturesKHR, 1000553009, 24, 12, 12) \
    X(VkPhysicalDeviceVideoEncodeRgbConversionFeaturesVALVE, 1000390000, 24, 12, 12) \
    X(VkPhysicalDeviceVideoMaintenance1FeaturesKHR, 1000515000, 24, 12, 12) \
    X(VkPhysicalDeviceVideoMaintenance2FeaturesKHR, 1000586000, 24, 12, 12) \
    X(VkPhysicalDeviceVulkan11Features, 49, 64, 56, 56) \
    X(VkPhysicalDeviceVulkan12Features, 51, 208, 196, 196) \
    X(VkPhysicalDeviceVulkan13Features, 53, 80, 68, 68) \
    X(VkPhysicalDeviceVulkan14Features, 55, 104, 92, 92) \
    X(VkPhysicalDeviceVulkanMemoryModelFeatures, 1000211000, 32, 20, 20) \
    X(VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR, 1000336000, 32, 24, 24) \
    X(VkPhysicalDeviceYcbcr2Plane444FormatsFeaturesEXT, 1000330000, 24, 12, 12) \
    X(VkPhysicalDeviceYcbcrDegammaFeaturesQCOM, 1000520000, 24, 12, 12) \
    X(VkPhysicalDeviceYcbcrImageArraysFeaturesEXT, 1000252000, 24, 12, 12) \
    X(VkPhysicalDeviceZeroInitializeDeviceMemoryFeaturesEXT, 1000620000, 24, 12, 12) \
    X(VkPhysicalDeviceZeroInitializeWorkgroupMemoryFeatures, 1000325000, 24, 12, 12) \
    X(VkPipelineBinaryInfoKHR, 1000483002, 32, 16, 16) \
    X(VkPipelineCompilerControlCreateInfoAMD, 1000183000, 24, 12, 12) \
    X(VkPipelineCreateFlags2CreateInfo, 1000470005, 24, 16, 16) \
    X(VkPipelineCreationFeedbackCreateInfo, 1000192000, 40, 20, 20) \
    X(VkPipelineDiscardRectangleStateCreateInfoEXT, 1000099001, 40, 24, 24) \
    X(VkPipelineFragmentDensityMapLayeredCreateInfoVALVE, 1000611002, 24, 12, 12) \
    X(VkPipelineFragmentShadingRateEnumStateCreateInfoNV, 1000326002, 32, 24, 24) \
    X(VkPipelineFragmentShadingRateStateCreateInfoKHR, 1000226001, 32, 24, 24) \
    X(VkPipelineLibraryCreateInfoKHR, 1000290000, 32, 16, 16) \
    X(VkPipelineRenderingCreateInfo, 1000044002, 40, 28, 28) \
    X(VkPipelineRepresentativeFragmentTestStateCreateInfoNV, 1000166001, 24, 12, 12) \
    X(VkPipelineRobustnessCreateInfo, 1000068000, 32, 24, 24) \
    X(VkPresentFrameTokenGGP, 1000191000, 24, 16, 16) \
    X(VkPresentId2KHR, 1000479001, 32, 16, 16) \
    X(VkPresentIdKHR, 1000294000, 32, 16, 16) \
    X(VkPresentRegionsKHR, 1000084000, 32, 16, 16) \
    X(VkPresentTimesInfoGOOGLE, 1000092000, 32, 16, 16) \
    X(VkPresentTimingsInfoEXT, 1000208003, 32, 16, 16) \
    X(VkProtectedSubmitInfo, 1000145000, 24, 12, 12) \
    X(VkRayTracingPipelineClusterAccelerationStructureCreateInfoNV, 1000569007, 24, 12, 12) \
    X(VkRenderingAttachmentLocationInfo, 1000232001, 32, 16, 16) \
    X(VkRenderingInputAttachmentIndexInfo, 1000232002, 48, 24, 24) \
    X(VkSetPresentConfigNV, 1000613000, 24, 16, 16) \
    X(VkSubpassShadingPipelineCreateInfoHUAWEI, 1000369000, 32, 24, 20) \
    X(VkSwapchainPresentFenceInfoKHR, 1000275001, 32, 16, 16) \
    X(VkSwapchainPresentModeInfoKHR, 1000275003, 32, 16, 16) \
    X(VkTimelineSemaphoreSubmitInfo, 1000207003, 48, 24, 24) \
    X(VkWin32KeyedMutexAcquireReleaseInfoKHR, 1000075000, 72, 36, 36) \
    X(VkWin32KeyedMutexAcquireReleaseInfoNV, 1000058000, 72, 36, 36)

#endif
