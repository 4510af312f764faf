// A window with a swapchain and Dear ImGui. It stands in for an engine's own, and knows nothing of gpulap.
#ifndef EXAMPLES_OVERLAY_WINDOW_H
#define EXAMPLES_OVERLAY_WINDOW_H

#include "common/objects.h"

#include <backends/imgui_impl_vulkan.h>

struct GLFWwindow;

class window {
public:
    // Opens the device too. False, with the reason on stderr, if there is no display or no device.
    bool open(bool validate);
    void close();

    // Begins an ImGui frame and takes an image. False once the window is asked to close.
    bool begin_frame();

    // Records the render pass that draws ImGui into that image.
    void draw(VkCommandBuffer commands);

    void submit_and_present(VkCommandBuffer commands, VkFence fence);

    struct gpu gpu = {};

private:
    void fit_swapchain();
    void start_imgui();

    GLFWwindow *glfw_ = nullptr;
    ImGui_ImplVulkanH_Window swapchain_;
    VkDescriptorPool descriptors_ = VK_NULL_HANDLE;
    VkSemaphore acquired_ = VK_NULL_HANDLE;
    bool is_stale_ = true;
};

#endif
