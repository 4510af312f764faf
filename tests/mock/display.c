/* Swapchains, and the display that shows their images at each refresh. */
#include "mock/internal.h"

#define ON_SCREEN INT64_MAX

static VKAPI_ATTR VkResult VKAPI_CALL create_swapchain(VkDevice device, const VkSwapchainCreateInfoKHR *info,
                                                       const VkAllocationCallbacks *allocator, VkSwapchainKHR *handle) {
    struct swapchain *swapchain =
        mock_create_handle(mock_of(device), "a swapchain", sizeof *swapchain, info->pNext, allocator, handle);
    if (swapchain) {
        swapchain->image_count = MIN(info->minImageCount, MOCK_MAX_IMAGES);
        swapchain->has_vsync = info->presentMode == VK_PRESENT_MODE_FIFO_KHR && mock_of(device)->config.refresh_ns;
    }
    return swapchain ? VK_SUCCESS : VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

static VKAPI_ATTR void VKAPI_CALL destroy_swapchain(VkDevice device, VkSwapchainKHR swapchain,
                                                    const VkAllocationCallbacks *allocator) {
    mock_destroy_handle(mock_of(device), FROM_HANDLE(object, swapchain), allocator);
}

/* An image is only a handle that no other object has. */
static VKAPI_ATTR VkResult VKAPI_CALL get_images(VkDevice device, VkSwapchainKHR handle, uint32_t *count,
                                                 VkImage *images) {
    const struct swapchain *swapchain = FROM_HANDLE(swapchain, handle);
    if (!mock_check_alive(mock_of(device), (const struct object *)swapchain))
        return VK_ERROR_UNKNOWN;
    *count = images ? MIN(*count, swapchain->image_count) : swapchain->image_count;
    for (uint32_t i = 0; images && i < *count; i++)
        images[i] = TO_HANDLE(VkImage, (const char *)swapchain + 1 + i);
    return *count < swapchain->image_count ? VK_INCOMPLETE : VK_SUCCESS;
}

/* Of the images that are not acquired, the one that is free first. Their count if there is none. */
static uint32_t next_image(const struct swapchain *swapchain) {
    uint32_t next = swapchain->image_count;
    for (uint32_t i = swapchain->image_count; i-- > 0;)
        if (!(swapchain->acquired >> i & 1) &&
            (next == swapchain->image_count || swapchain->free_ns[i] <= swapchain->free_ns[next]))
            next = i;
    return next;
}

static VKAPI_ATTR VkResult VKAPI_CALL acquire(VkDevice device, VkSwapchainKHR handle, uint64_t timeout_ns,
                                              VkSemaphore semaphore_handle, VkFence fence_handle, uint32_t *index) {
    struct mock *mock = mock_of(device);
    struct swapchain *swapchain = FROM_HANDLE(swapchain, handle);
    struct semaphore *semaphore = FROM_HANDLE(semaphore, semaphore_handle);
    (void)timeout_ns;
    mock_lock(mock);
    int64_t free_ns = 0;
    *index = next_image(swapchain);
    if (REQUIRE(mock, *index < swapchain->image_count && swapchain->free_ns[*index] != ON_SCREEN, "07783",
                "every image has been acquired")) {
        swapchain->acquired |= 1u << *index;
        free_ns = swapchain->free_ns[*index];
    }
    if (mock->config.image_wait != MOCK_WAIT_IN_SEMAPHORE || fence_handle)
        mock_advance_clock_to(free_ns);
    if (semaphore && REQUIRE(mock, !semaphore->value, "01286", "the semaphore is signalled"))
        mock_signal_outside_queue(mock, semaphore, 1, free_ns);
    if (fence_handle)
        FROM_HANDLE(fence, fence_handle)->signalled = true;
    const bool lost = mock->lost;
    mock_unlock(mock);
    return lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

/* Without vsync an image is free as soon as it has been presented. With it, only when the next has taken its place. */
void mock_show(struct mock *mock, struct swapchain *swapchain, uint32_t image, int64_t rendered_ns) {
    if (!REQUIRE(mock, swapchain->acquired >> image & 1, "01430", "an image is presented that was not acquired"))
        return;
    swapchain->acquired &= ~(1u << image);
    if (!swapchain->has_vsync)
        return;
    const int64_t refresh_ns = mock->config.refresh_ns;
    swapchain->shown_ns = (MAX(MAX(rendered_ns, gpulap_now_ns()), swapchain->shown_ns) / refresh_ns + 1) * refresh_ns;
    for (uint32_t i = 0; i < swapchain->image_count; i++)
        swapchain->free_ns[i] = swapchain->free_ns[i] == ON_SCREEN ? swapchain->shown_ns : swapchain->free_ns[i];
    swapchain->free_ns[image] = ON_SCREEN;
    if (mock->config.image_wait == MOCK_WAIT_IN_PRESENT && next_image(swapchain) != image)
        mock_advance_clock_to(swapchain->free_ns[next_image(swapchain)]);
}

const struct entry_point mock_display_entries[] = {
    ENTRY(vkCreateSwapchainKHR, create_swapchain),
    ENTRY(vkDestroySwapchainKHR, destroy_swapchain),
    ENTRY(vkGetSwapchainImagesKHR, get_images),
    ENTRY(vkAcquireNextImageKHR, acquire),
    {0},
};
