// A window with a swapchain and Dear ImGui, from GLFW and the helpers of ImGui's Vulkan back end.
#include "window.h"

#include <GLFW/glfw3.h>
#include <backends/imgui_impl_glfw.h>

#include <cstdio>
#include <vector>

constexpr uint32_t least_images = 2;

bool window::open(bool validate) {
    glfwSetErrorCallback([](int, const char *message) { (void)std::fprintf(stderr, "GLFW: %s\n", message); });
    uint32_t count = 0;
    const char **needed = glfwInit() ? glfwGetRequiredInstanceExtensions(&count) : nullptr;
    if (!needed)
        return false;
    std::vector<const char *> instance_extensions(needed, needed + count);
    instance_extensions.push_back(nullptr);
    const char *const device_extensions[] = {VK_KHR_SWAPCHAIN_EXTENSION_NAME, nullptr};
    gpu_options options = {};
    options.validate = validate;
    options.instance_extensions = instance_extensions.data();
    options.device_extensions = device_extensions;
    glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
    glfw_ = glfwCreateWindow(768, 690, "gpulap", nullptr, nullptr);
    if (!glfw_ || !gpu_open(&gpu, &options))
        return false;

    VK_CHECK(glfwCreateWindowSurface(gpu.instance, glfw_, nullptr, &swapchain_.Surface));
    VkBool32 can_present = VK_FALSE;
    VK_CHECK(vkGetPhysicalDeviceSurfaceSupportKHR(gpu.physical_device, gpu.graphics.family, swapchain_.Surface,
                                                  &can_present));
    if (!can_present) {
        (void)std::fprintf(stderr, "%s cannot present to this display\n", gpu.properties.deviceName);
        return false;
    }
    const VkFormat formats[] = {VK_FORMAT_B8G8R8A8_UNORM, VK_FORMAT_R8G8B8A8_UNORM};
    swapchain_.SurfaceFormat = ImGui_ImplVulkanH_SelectSurfaceFormat(
        gpu.physical_device, swapchain_.Surface, formats, COUNT_OF(formats), VK_COLOR_SPACE_SRGB_NONLINEAR_KHR);
    swapchain_.PresentMode = VK_PRESENT_MODE_FIFO_KHR;
    swapchain_.ClearValue.color = {{0.16f, 0.2f, 0.26f, 1}};
    fit_swapchain();
    start_imgui();
    return true;
}

void window::start_imgui() {
    const VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1};
    const VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &size};
    VK_CHECK(vkCreateDescriptorPool(gpu.device, &pool, nullptr, &descriptors_));

    ImGui::CreateContext();
    ImGui::GetIO().IniFilename = nullptr;
    ImGui_ImplGlfw_InitForVulkan(glfw_, true);
    ImGui_ImplVulkan_InitInfo info = {};
    info.Instance = gpu.instance;
    info.PhysicalDevice = gpu.physical_device;
    info.Device = gpu.device;
    info.QueueFamily = gpu.graphics.family;
    info.Queue = gpu.graphics.handle;
    info.DescriptorPool = descriptors_;
    info.MinImageCount = least_images;
    info.ImageCount = swapchain_.ImageCount;
    ImGui_ImplVulkan_Init(&info, swapchain_.RenderPass);

    VkCommandBuffer commands = gpu_create_commands(&gpu, &gpu.graphics, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    gpu_begin_commands(commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    ImGui_ImplVulkan_CreateFontsTexture(commands);
    VK_CHECK(vkEndCommandBuffer(commands));
    gpu_submit(&gpu.graphics, 1, &commands, VK_NULL_HANDLE);
    VK_CHECK(vkDeviceWaitIdle(gpu.device));
}

void window::close() {
    VK_CHECK(vkDeviceWaitIdle(gpu.device));
    ImGui_ImplVulkan_Shutdown();
    ImGui_ImplGlfw_Shutdown();
    ImGui::DestroyContext();
    ImGui_ImplVulkanH_DestroyWindow(gpu.instance, gpu.device, &swapchain_, nullptr);
    vkDestroyDescriptorPool(gpu.device, descriptors_, nullptr);
    gpu_close(&gpu);
    glfwTerminate();
}

void window::fit_swapchain() {
    int width = 0, height = 0;
    for (glfwGetFramebufferSize(glfw_, &width, &height); !width || !height;
         glfwGetFramebufferSize(glfw_, &width, &height))
        glfwWaitEvents(); // it is minimised
    if (!is_stale_ && width == swapchain_.Width && height == swapchain_.Height)
        return;
    ImGui_ImplVulkanH_CreateOrResizeWindow(gpu.instance, gpu.physical_device, gpu.device, &swapchain_,
                                           gpu.graphics.family, nullptr, width, height, least_images);
    swapchain_.SemaphoreIndex = 0;
    is_stale_ = false;
}

bool window::begin_frame() {
    glfwPollEvents();
    if (glfwWindowShouldClose(glfw_))
        return false;
    VkResult result;
    do {
        fit_swapchain();
        swapchain_.SemaphoreIndex = (swapchain_.SemaphoreIndex + 1) % swapchain_.ImageCount;
        acquired_ = swapchain_.FrameSemaphores[swapchain_.SemaphoreIndex].ImageAcquiredSemaphore;
        result = vkAcquireNextImageKHR(gpu.device, swapchain_.Swapchain, UINT64_MAX, acquired_, VK_NULL_HANDLE,
                                       &swapchain_.FrameIndex);
        is_stale_ = result == VK_ERROR_OUT_OF_DATE_KHR;
    } while (is_stale_);
    if (result != VK_SUBOPTIMAL_KHR)
        gpu_check(result, "vkAcquireNextImageKHR");
    ImGui_ImplVulkan_NewFrame();
    ImGui_ImplGlfw_NewFrame();
    ImGui::NewFrame();
    return true;
}

void window::draw(VkCommandBuffer commands) {
    ImGui::Render();
    VkRenderPassBeginInfo pass = {};
    pass.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO;
    pass.renderPass = swapchain_.RenderPass;
    pass.framebuffer = swapchain_.Frames[swapchain_.FrameIndex].Framebuffer;
    pass.renderArea.extent = {uint32_t(swapchain_.Width), uint32_t(swapchain_.Height)};
    pass.clearValueCount = 1;
    pass.pClearValues = &swapchain_.ClearValue;
    vkCmdBeginRenderPass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
    ImGui_ImplVulkan_RenderDrawData(ImGui::GetDrawData(), commands);
    vkCmdEndRenderPass(commands);
}

void window::submit_and_present(VkCommandBuffer commands, VkFence fence) {
    VkSemaphore drawn = swapchain_.FrameSemaphores[swapchain_.FrameIndex].RenderCompleteSemaphore;
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
    const VkSubmitInfo submit = {
        VK_STRUCTURE_TYPE_SUBMIT_INFO, nullptr, 1, &acquired_, &stage, 1, &commands, 1, &drawn};
    VK_CHECK(vkQueueSubmit(gpu.graphics.handle, 1, &submit, fence));
    const VkPresentInfoKHR present = {VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                                      nullptr,
                                      1,
                                      &drawn,
                                      1,
                                      &swapchain_.Swapchain,
                                      &swapchain_.FrameIndex,
                                      nullptr};
    const VkResult result = vkQueuePresentKHR(gpu.graphics.handle, &present);
    is_stale_ = result == VK_ERROR_OUT_OF_DATE_KHR || result == VK_SUBOPTIMAL_KHR;
    if (!is_stale_)
        gpu_check(result, "vkQueuePresentKHR");
}
