/* Shows presents in order, one at each refresh. Two timelines count those that are rendered and those that are shown.
 */
#include "verdicts/timed_display.h"

#include "common/gpu.h"
#include "support/thread.h"

#include <string.h>
#include <time.h>

static struct {
    enum display kind;
    uint32_t family;
    VkDevice device;
    VkQueue queue;
    VkSemaphore rendered, shown;
    uint64_t present_count;
    struct test_thread thread;
    atomic_bool is_closing;
} display;

static void refresh(void *unused) {
    (void)unused;
    for (uint64_t shown = 0, rendered; !display.is_closing;) {
        const int64_t next_ns = (gpulap_now_ns() / REFRESH_NS + 1) * REFRESH_NS;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){next_ns / 1000000000, next_ns % 1000000000},
                        NULL);
        VK_CHECK(vkGetSemaphoreCounterValue(display.device, display.rendered, &rendered));
        if (rendered > shown)
            VK_CHECK(vkSignalSemaphore(display.device, &(VkSemaphoreSignalInfo){VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO,
                                                                                NULL, display.shown, ++shown}));
    }
}

static VKAPI_ATTR VkResult VKAPI_CALL create_swapchain(VkDevice device, const VkSwapchainCreateInfoKHR *info,
                                                       const VkAllocationCallbacks *allocator, VkSwapchainKHR *made) {
    (void)info, (void)allocator;
    const VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                            .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo timeline = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type, 0};
    display.device = device;
    display.present_count = 0;
    display.is_closing = false;
    vkGetDeviceQueue(device, display.family, 0, &display.queue);
    VK_CHECK(vkCreateSemaphore(device, &timeline, NULL, &display.rendered));
    VK_CHECK(vkCreateSemaphore(device, &timeline, NULL, &display.shown));
    *made = (VkSwapchainKHR)(uintptr_t)&display;
    return test_thread_start(&display.thread, refresh, NULL) ? VK_SUCCESS : VK_ERROR_INITIALIZATION_FAILED;
}

static VKAPI_ATTR void VKAPI_CALL destroy_swapchain(VkDevice device, VkSwapchainKHR swapchain,
                                                    const VkAllocationCallbacks *allocator) {
    (void)swapchain, (void)allocator;
    display.is_closing = true;
    test_thread_join(&display.thread);
    vkDestroySemaphore(device, display.rendered, NULL);
    vkDestroySemaphore(device, display.shown, NULL);
}

static VKAPI_ATTR VkResult VKAPI_CALL get_images(VkDevice device, VkSwapchainKHR swapchain, uint32_t *count,
                                                 VkImage *images) {
    (void)device, (void)swapchain;
    *count = IMAGE_COUNT;
    if (images)
        memset(images, 0, IMAGE_COUNT * sizeof(VkImage));
    return VK_SUCCESS;
}

/* The next image is free once the present after its last one is shown. */
static uint64_t shown_when_next_is_free(void) {
    return display.present_count < IMAGE_COUNT ? 0 : display.present_count + 2 - IMAGE_COUNT;
}

static void wait_for_next_image(void) {
    const VkSemaphoreWaitInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, NULL, 0, 1, &display.shown,
                                      &(uint64_t){shown_when_next_is_free()}};
    VK_CHECK(vkWaitSemaphores(display.device, &info, UINT64_MAX));
}

static VkResult pass_signal_on(VkSemaphore from, uint64_t from_value, VkSemaphore to, uint64_t to_value) {
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkTimelineSemaphoreSubmitInfo values = {
        VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, NULL, 1, &from_value, 1, &to_value};
    const VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, 1, &from, &stage, 0, NULL, 1, &to};
    return vkQueueSubmit(display.queue, 1, &info, VK_NULL_HANDLE);
}

static VKAPI_ATTR VkResult VKAPI_CALL acquire(VkDevice device, VkSwapchainKHR swapchain, uint64_t timeout_ns,
                                              VkSemaphore semaphore, VkFence fence, uint32_t *index) {
    (void)device, (void)swapchain, (void)timeout_ns, (void)fence;
    if (display.kind == VSYNC_IN_ACQUIRE)
        wait_for_next_image();
    *index = (uint32_t)(display.present_count % IMAGE_COUNT);
    return pass_signal_on(display.shown, shown_when_next_is_free(), semaphore, 0);
}

static VKAPI_ATTR VkResult VKAPI_CALL present(VkQueue queue, const VkPresentInfoKHR *info) {
    (void)queue;
    const VkResult result = pass_signal_on(info->pWaitSemaphores[0], 0, display.rendered, ++display.present_count);
    if (display.kind == VSYNC_IN_PRESENT)
        wait_for_next_image();
    return result;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL device_function(VkDevice device, const char *name) {
    static const struct {
        const char *name;
        PFN_vkVoidFunction function;
    } own[] = {
        {"vkCreateSwapchainKHR", (PFN_vkVoidFunction)create_swapchain},
        {"vkDestroySwapchainKHR", (PFN_vkVoidFunction)destroy_swapchain},
        {"vkGetSwapchainImagesKHR", (PFN_vkVoidFunction)get_images},
        {"vkAcquireNextImageKHR", (PFN_vkVoidFunction)acquire},
        {"vkQueuePresentKHR", (PFN_vkVoidFunction)present},
    };
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (strcmp(name, own[i].name) == 0)
            return own[i].function;
    return vkGetDeviceProcAddr(device, name);
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL instance_function(VkInstance instance, const char *name) {
    return strcmp(name, "vkGetDeviceProcAddr") == 0 ? (PFN_vkVoidFunction)device_function
                                                    : vkGetInstanceProcAddr(instance, name);
}

PFN_vkGetInstanceProcAddr timed_display_over_loader(enum display kind, uint32_t family) {
    display.kind = kind;
    display.family = family;
    return instance_function;
}
