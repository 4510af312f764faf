/* The hooks of the calls that create a swapchain, acquire and present its images, and wait for a present. */
#include "track/objects/swapchains.h"
#include "track/submit/frames.h"

static VKAPI_ATTR VkResult VKAPI_CALL hook_create_swapchain(VkDevice handle, const VkSwapchainCreateInfoKHR *info,
                                                            const VkAllocationCallbacks *allocator,
                                                            VkSwapchainKHR *made) {
    static const gpulap_site site = GPULAP_CALL_SITE(CreateSwapchainKHR, ALLOCATION);
    struct tracked_device *device = gpulap_dispatch_find(handle);
    gpulap_profiler *profiler = gpulap_begin_call(device, &site);
    const VkResult result = device->next.CreateSwapchainKHR(handle, info, allocator, made);
    gpulap_cpu_end(profiler);
    if (result == VK_SUCCESS) {
        gpulap_set_present_mode(device->swapchains, GPULAP_HANDLE_KEY(*made), info->presentMode);
        gpulap_frames_note_swapchain(device->frames, info, *made);
    }
    return result;
}

/* ---- Acquiring ---- */

/* `is_second_form` calls vkAcquireNextImage2KHR. */
static VkResult acquire_image(VkDevice handle, const VkAcquireNextImageInfoKHR *info, bool is_second_form,
                              uint32_t *index) {
    static const gpulap_site sites[][2] = {GPULAP_PRESENT_SITES(AcquireNextImageKHR),
                                           GPULAP_PRESENT_SITES(AcquireNextImage2KHR)};
    struct tracked_device *device = gpulap_dispatch_find(handle);
    const uint64_t swapchain = GPULAP_HANDLE_KEY(info->swapchain);
    const gpulap_site *site = gpulap_swapchain_site(device->swapchains, swapchain, sites[is_second_form]);
    gpulap_frames_note_acquire(device->frames);
    gpulap_profiler *profiler = info->timeout ? gpulap_begin_call(device, site) : NULL;
    const VkResult result = is_second_form ? device->next.AcquireNextImage2KHR(handle, info, index)
                                           : device->next.AcquireNextImageKHR(handle, info->swapchain, info->timeout,
                                                                              info->semaphore, info->fence, index);
    gpulap_cpu_end(profiler);
    gpulap_watch_result(device->collector, result);
    const bool is_acquired = result == VK_SUCCESS || result == VK_SUBOPTIMAL_KHR;
    if (!info->timeout)
        gpulap_note_poll(device, site, swapchain, is_acquired);
    if (is_acquired && info->semaphore)
        gpulap_add_semaphore_signal(device->semaphores, GPULAP_HANDLE_KEY(info->semaphore),
                                    (struct semaphore_signal){.signaller = GPULAP_SIGNALLER_DISPLAY}, NULL);
    if (is_acquired && info->fence) {
        atomic_store(&device->swapchains->acquired_swapchain, swapchain);
        atomic_store(&device->swapchains->acquire_fence, GPULAP_HANDLE_KEY(info->fence));
    }
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_acquire(VkDevice handle, VkSwapchainKHR swapchain, uint64_t timeout_ns,
                                                   VkSemaphore semaphore, VkFence fence, uint32_t *index) {
    const VkAcquireNextImageInfoKHR info = {
        .swapchain = swapchain, .timeout = timeout_ns, .semaphore = semaphore, .fence = fence};
    return acquire_image(handle, &info, false, index);
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_acquire_2(VkDevice handle, const VkAcquireNextImageInfoKHR *info,
                                                     uint32_t *index) {
    return acquire_image(handle, info, true, index);
}

/* ---- Presenting ---- */

/* With several swapchains, the call can wait for the display if any of them can. */
static const gpulap_site *site_of_present(struct swapchain_table *table, const VkPresentInfoKHR *info) {
    static const gpulap_site sites[] = GPULAP_PRESENT_SITES(QueuePresentKHR);
    const VkSwapchainPresentModeInfoEXT *modes =
        gpulap_pnext_find(info->pNext, VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_MODE_INFO_EXT);
    bool has_vsync = false;
    for (uint32_t i = 0; i < info->swapchainCount; i++) {
        const uint64_t swapchain = GPULAP_HANDLE_KEY(info->pSwapchains[i]);
        if (modes)
            gpulap_set_present_mode(table, swapchain, modes->pPresentModes[i]);
        has_vsync |= gpulap_swapchain_site(table, swapchain, sites) == sites;
    }
    return &sites[!has_vsync];
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_present(VkQueue handle, const VkPresentInfoKHR *given) {
    struct tracked_device *device = gpulap_dispatch_find(handle);
    struct call_scratch scratch = {.host = device->host};
    VkPresentInfoKHR info = *given;
    const VkFrameBoundaryEXT *boundary = gpulap_take_boundary(device, &scratch, &info.pNext);
    gpulap_profiler *profiler = gpulap_begin_call(device, site_of_present(device->swapchains, given));
    const VkResult result = device->next.QueuePresentKHR(handle, &info);
    gpulap_cpu_end(profiler);
    gpulap_scratch_free(&scratch);
    gpulap_watch_result(device->collector, result);
    gpulap_frames_note_boundary(device->frames, boundary);
    gpulap_frames_note_present(device->frames, info.swapchainCount, info.pSwapchains);
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_wait_for_present(VkDevice handle, VkSwapchainKHR swapchain, uint64_t id,
                                                            uint64_t timeout_ns) {
    static const gpulap_site sites[] = GPULAP_PRESENT_SITES(WaitForPresentKHR);
    const struct tracked_device *device = gpulap_dispatch_find(handle);
    const gpulap_site *site = gpulap_swapchain_site(device->swapchains, GPULAP_HANDLE_KEY(swapchain), sites);
    gpulap_profiler *profiler = timeout_ns ? gpulap_begin_call(device, site) : NULL;
    const VkResult result = device->next.WaitForPresentKHR(handle, swapchain, id, timeout_ns);
    gpulap_cpu_end(profiler);
    if (!timeout_ns)
        gpulap_note_poll(device, site, id, result != VK_TIMEOUT);
    return gpulap_watch_result(device->collector, result);
}

const struct hook gpulap_present_hooks[] = {
    GPULAP_HOOK(CreateSwapchainKHR, hook_create_swapchain), GPULAP_HOOK(AcquireNextImageKHR, hook_acquire),
    GPULAP_HOOK(AcquireNextImage2KHR, hook_acquire_2),      GPULAP_HOOK(QueuePresentKHR, hook_present),
    GPULAP_HOOK(WaitForPresentKHR, hook_wait_for_present),  {0},
};
