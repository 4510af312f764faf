/* An engine that reaches the mock through gpulap_intercept, with short ways to make its Vulkan calls. Each of those
 * calls must succeed, and aborts otherwise, since it may be made on a thread where cmocka cannot fail a test. */
#ifndef TESTS_TRACK_APP_H
#define TESTS_TRACK_APP_H

#include "mock/fixture.h"

#include <gpulap/auto.h>
#include <gpulap/hang.h>

/* clang-format off */
#define APP_FUNCTIONS(X)                                                                                               \
    X(DestroyDevice) X(GetDeviceQueue) X(DeviceWaitIdle) X(QueueWaitIdle) X(QueueSubmit) X(QueueSubmit2)               \
    X(CreateCommandPool) X(DestroyCommandPool) X(ResetCommandPool) X(AllocateCommandBuffers) X(FreeCommandBuffers)     \
    X(BeginCommandBuffer) X(EndCommandBuffer) X(ResetCommandBuffer)                                                    \
    X(CmdDispatch) X(CmdDraw) X(CmdCopyBuffer) X(CmdExecuteCommands) X(CmdBeginRendering) X(CmdEndRendering)           \
    X(CreateRenderPass) X(DestroyRenderPass) X(CmdBeginRenderPass) X(CmdNextSubpass) X(CmdEndRenderPass)               \
    X(CmdBeginDebugUtilsLabelEXT) X(CmdEndDebugUtilsLabelEXT)                                                          \
    X(CreateFence) X(DestroyFence) X(ResetFences) X(WaitForFences) X(GetFenceStatus)                                   \
    X(CreateSemaphore) X(DestroySemaphore) X(WaitSemaphores) X(GetSemaphoreCounterValue) X(SignalSemaphore)            \
    X(CreateSwapchainKHR) X(DestroySwapchainKHR) X(AcquireNextImageKHR) X(QueuePresentKHR)                             \
    X(AllocateMemory) X(FreeMemory) X(CreateQueryPool) X(DestroyQueryPool) X(GetQueryPoolResults)
/* clang-format on */

#undef CreateSemaphore /* windows.h has a macro of this name */

struct app_functions {
#define APP_MEMBER(name) PFN_vk##name name;
    APP_FUNCTIONS(APP_MEMBER)
};

/* What the device is created with, apart from the fixture's `config`. Zero is a device with one graphics queue. */
struct app_options {
    uint32_t queues;     /* a bit for each further queue of the mock */
    uint32_t scopes;     /* GPULAP_AUTO_* */
    bool uses_submit_2;  /* app_submit calls vkQueueSubmit2 */
    bool asks_instance;  /* the device's functions come from vkGetInstanceProcAddr */
    bool has_statistics; /* it enables pipelineStatisticsQuery for queries of its own */
    bool memory_off;
    bool has_no_vsync; /* in the swapchains that it creates */
    bool chains_1_2;   /* from Vulkan 1.2 on, features are in VkPhysicalDeviceVulkan12Features */

    PFN_vkGetInstanceProcAddr loader; /* one that adds to the mock, or null */
};

struct app {
    struct fixture *f; /* its profiler is the device's */
    struct app_options options;
    struct app_functions vk;
    PFN_vkGetInstanceProcAddr proc_addr;
    VkInstance instance;
    VkDevice device;
    VkQueue queues[MOCK_QUEUE_COUNT];

    /* These go with the device. */
    VkCommandPool pools[MOCK_FAMILY_COUNT];
    ARRAY(VkFence) fences;
    ARRAY(VkSemaphore) semaphores;
    ARRAY(VkSwapchainKHR) swapchains;
    ARRAY(VkRenderPass) passes;
};

#define MUST(call) app_check(call, #call)
void app_check(VkResult result, const char *call);

/* Makes a call that may wait once. */
#define WAITING(call) (mock_allow_waits(1), app_end_wait(call))
VkResult app_end_wait(VkResult result);

/* Creates the mock, an instance and a device, and attaches the fixture's sink. Set `f` and `options` first. */
void app_start(struct app *app);

/* Lets the GPU finish without telling gpulap, and destroys all but the fixture. Does nothing a second time. */
void app_stop(struct app *app);

/* Lists a test whose `*state` is an app that has not started, with a fresh fixture. */
#define APP_TEST(test) cmocka_unit_test_setup_teardown(test, app_setup, app_teardown)
int app_setup(void **state);
int app_teardown(void **state);

/* ---- Objects ---- */

/* Its buffers can be reset one by one. The caller destroys it. */
VkCommandPool app_create_pool(const struct app *app, uint32_t family, VkCommandPoolCreateFlags flags);
VkCommandBuffer app_allocate_from(const struct app *app, VkCommandPool pool, VkCommandBufferLevel level);

VkFence app_create_fence(struct app *app);
VkSemaphore app_create_timeline(struct app *app);
VkSemaphore app_create_binary_semaphore(struct app *app);
VkSwapchainKHR app_create_swapchain(struct app *app);
VkRenderPass app_create_pass(struct app *app, uint32_t subpass_count, const uint32_t *view_masks);

/* Needs GPULAP_FEATURE_DEBUG_UTILS. */
void app_name(const struct app *app, VkObjectType type, uint64_t handle, const char *name);

/* ---- Recording ---- */

/* A secondary continues `pass` if `usage` says so, or dynamic rendering with `view_mask` if that is null. */
void app_begin_in(const struct app *app, VkCommandBuffer commands, VkCommandBufferUsageFlags usage, VkRenderPass pass,
                  uint32_t view_mask);
void app_begin(const struct app *app, VkCommandBuffer commands, VkCommandBufferUsageFlags usage);
void app_end(const struct app *app, VkCommandBuffer commands);

/* Allocates a buffer from the app's pool of that family, and begins it. */
VkCommandBuffer app_record(struct app *app, uint32_t family, VkCommandBufferUsageFlags usage);
VkCommandBuffer app_record_secondary(struct app *app, VkCommandBufferUsageFlags usage);

void app_work(const struct app *app, VkCommandBuffer commands, uint32_t ticks);
void app_scope(const struct app *app, VkCommandBuffer commands, const char *name, uint32_t ticks);
void app_begin_rendering(const struct app *app, VkCommandBuffer commands, uint32_t view_mask, VkRenderingFlags flags);

/* An ended graphics primary with one scope around some work. */
VkCommandBuffer app_record_scope(struct app *app, const char *name, uint32_t ticks);

/* ---- Submitting ---- */

struct app_batch {
    uint32_t count;
    const VkCommandBuffer *commands;
    VkSemaphore wait, signal; /* or null */
    uint64_t wait_value, signal_value;
    bool is_protected;
};

#define APP_MAX_BATCHES 20

/* One call, whose result is returned. */
VkResult app_submit_batches(const struct app *app, uint32_t queue, uint32_t count, const struct app_batch *batches,
                            VkFence fence);

/* One batch for the first graphics queue. */
void app_submit(const struct app *app, uint32_t count, const VkCommandBuffer *commands, VkFence fence);

/* Acquires an image of each swapchain, and presents them in one call. */
VkResult app_present(const struct app *app, uint32_t count, const VkSwapchainKHR *swapchains);

/* Waits for a fence, and resets it. */
void app_wait(const struct app *app, VkFence fence);
void app_wait_for_value(const struct app *app, VkSemaphore timeline, uint64_t value);
void app_wait_idle(const struct app *app);

/* Submits one batch, waits until the device is idle, and returns the frame that was delivered last, or null. */
const gpulap_frame *app_run(const struct app *app, uint32_t count, const VkCommandBuffer *commands);
const gpulap_frame *app_last_frame(const struct app *app);

#endif
