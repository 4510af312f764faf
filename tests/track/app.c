/* The Vulkan calls of an engine that knows nothing of gpulap but how to hook it up. */
#include "track/app.h"

#include "mock/frames.h"

#include <stdio.h>
#include <stdlib.h>

#define INSTANCE_FUNCTION(name) ((PFN_vk##name)app->proc_addr(app->instance, "vk" #name))

void app_check(VkResult result, const char *call) {
    if (result != VK_SUCCESS) {
        (void)fprintf(stderr, "%s returned %d\n", call, result);
        abort();
    }
}

VkResult app_end_wait(VkResult result) {
    mock_allow_waits(0);
    return result;
}

/* ---- Starting and stopping ---- */

static void create_instance(struct app *app) {
    const char *const debug_utils = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = app->f->config.api_version};
    const VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application,
                                       .enabledExtensionCount =
                                           !!(app->f->config.features & GPULAP_FEATURE_DEBUG_UTILS),
                                       .ppEnabledExtensionNames = &debug_utils};
    app->proc_addr = gpulap_intercept(app->options.loader ? app->options.loader : mock_get_instance_proc_addr);
    MUST(INSTANCE_FUNCTION(CreateInstance)(&info, NULL, &app->instance));
}

static bool has_queue(const struct app *app, uint32_t queue) {
    return (app->options.queues | 1u << MOCK_GRAPHICS) >> queue & 1;
}

/* It enables nothing that only gpulap needs. */
static void create_device(struct app *app) {
    static const float priorities[] = {1, 1};
    static const char *const extensions[] = {"VK_KHR_swapchain", "VK_KHR_timeline_semaphore", "VK_KHR_synchronization2",
                                             "VK_KHR_dynamic_rendering"};
    VkDeviceQueueCreateInfo families[MOCK_FAMILY_COUNT];
    uint32_t family_count = 0;
    for (uint32_t family = 0; family < MOCK_FAMILY_COUNT; family++)
        if (has_queue(app, family))
            families[family_count++] = (VkDeviceQueueCreateInfo){
                VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = family,
                .queueCount = has_queue(app, family + MOCK_FAMILY_COUNT) ? 2 : 1, .pQueuePriorities = priorities};

    const uint32_t version = app->f->config.api_version;
    VkPhysicalDeviceVulkan12Features all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                            .timelineSemaphore = VK_TRUE};
    VkPhysicalDeviceTimelineSemaphoreFeatures timelines = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES, NULL, VK_TRUE};
    VkPhysicalDeviceSynchronization2Features submit_2 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SYNCHRONIZATION_2_FEATURES,
        app->options.chains_1_2 && version >= VK_API_VERSION_1_2 ? (void *)&all : &timelines, VK_TRUE};
    const VkPhysicalDeviceDynamicRenderingFeatures rendering = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES, &submit_2, VK_TRUE};
    const VkPhysicalDeviceFeatures statistics = {.pipelineStatisticsQuery = VK_TRUE};
    const VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     &rendering,
                                     .pEnabledFeatures = app->options.has_statistics ? &statistics : NULL,
                                     .queueCreateInfoCount = family_count,
                                     .pQueueCreateInfos = families,
                                     .enabledExtensionCount = version >= VK_API_VERSION_1_3 ? 1 : COUNT_OF(extensions),
                                     .ppEnabledExtensionNames = extensions};
    VkPhysicalDevice gpu;
    MUST(INSTANCE_FUNCTION(EnumeratePhysicalDevices)(app->instance, &(uint32_t){1}, &gpu));
    MUST(INSTANCE_FUNCTION(CreateDevice)(gpu, &info, NULL, &app->device));
}

static PFN_vkVoidFunction load(const struct app *app, const char *name) {
    return app->options.asks_instance ? app->proc_addr(app->instance, name)
                                      : INSTANCE_FUNCTION(GetDeviceProcAddr)(app->device, name);
}

void app_start(struct app *app) {
    struct fixture *f = app->f;
    f->mock = mock_create(&f->config);
    assert_int_equal(gpulap_set_auto_options(&(gpulap_auto_options){
                         .scopes = app->options.scopes, .memory_off = app->options.memory_off, .host = f->desc.host}),
                     GPULAP_OK);
    create_instance(app);
    create_device(app);
#define LOAD(name)                                      \
    app->vk.name = (PFN_vk##name)load(app, "vk" #name); \
    if (!app->vk.name)                                  \
        app->vk.name = (PFN_vk##name)load(app, "vk" #name "KHR");
    APP_FUNCTIONS(LOAD)
    for (uint32_t queue = 0; queue < MOCK_QUEUE_COUNT; queue++)
        if (has_queue(app, queue))
            app->vk.GetDeviceQueue(app->device, queue % MOCK_FAMILY_COUNT, queue / MOCK_FAMILY_COUNT,
                                   &app->queues[queue]);
    f->profiler = gpulap_profiler_of(app->device);
    gpulap_watch_for_hangs(f->profiler, &(gpulap_hang_options){.no_thread = true}); /* the clock is virtual */
    if (f->profiler)
        gpulap_add_sink(f->profiler, &(gpulap_sink){.user = f, .frame = fixture_keep_frame}, NULL);
}

void app_stop(struct app *app) {
    if (!app->device)
        return;
    mock_run(app->f->mock);
    for (uint32_t family = 0; family < MOCK_FAMILY_COUNT; family++)
        app->vk.DestroyCommandPool(app->device, app->pools[family], NULL);
#define DESTROY_ALL(array, function)                              \
    for (size_t i = 0; i < app->array.count; i++)                 \
        app->vk.function(app->device, app->array.items[i], NULL); \
    array_free(&app->array);
    DESTROY_ALL(fences, DestroyFence)
    DESTROY_ALL(semaphores, DestroySemaphore)
    DESTROY_ALL(swapchains, DestroySwapchainKHR)
    DESTROY_ALL(passes, DestroyRenderPass)
    mock_allow_waits(UINT32_MAX); /* for gpulap's own fences, before it destroys them */
    app->vk.DestroyDevice(app->device, NULL);
    mock_allow_waits(0);
    INSTANCE_FUNCTION(DestroyInstance)(app->instance, NULL);
    gpulap_set_auto_options(NULL);
    app->f->profiler = NULL;
    app->device = VK_NULL_HANDLE;
}

int app_setup(void **state) {
    struct app *app = *state = calloc(1, sizeof *app);
    if (!app)
        abort();
    app->f = fixture_open();
    return 0;
}

int app_teardown(void **state) {
    struct app *app = *state;
    app_stop(app);
    const bool well = fixture_close(app->f);
    free(app);
    return well ? 0 : -1;
}

/* ---- Objects ---- */

VkCommandPool app_create_pool(const struct app *app, uint32_t family, VkCommandPoolCreateFlags flags) {
    const VkCommandPoolCreateInfo info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, &mock_never_fails,
                                          flags | VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family};
    VkCommandPool pool;
    MUST(app->vk.CreateCommandPool(app->device, &info, NULL, &pool));
    return pool;
}

VkCommandBuffer app_allocate_from(const struct app *app, VkCommandPool pool, VkCommandBufferLevel level) {
    const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL, pool, level, 1};
    VkCommandBuffer commands;
    MUST(app->vk.AllocateCommandBuffers(app->device, &info, &commands));
    return commands;
}

VkFence app_create_fence(struct app *app) {
    const VkFenceCreateInfo info = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, &mock_never_fails, 0};
    VkFence *fence = array_push(&app->fences);
    MUST(app->vk.CreateFence(app->device, &info, NULL, fence));
    return *fence;
}

static VkSemaphore create_semaphore(struct app *app, VkSemaphoreType kind) {
    const VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, &mock_never_fails, kind, 0};
    const VkSemaphoreCreateInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type, 0};
    VkSemaphore *semaphore = array_push(&app->semaphores);
    MUST(app->vk.CreateSemaphore(app->device, &info, NULL, semaphore));
    return *semaphore;
}

VkSemaphore app_create_timeline(struct app *app) {
    return create_semaphore(app, VK_SEMAPHORE_TYPE_TIMELINE);
}

VkSemaphore app_create_binary_semaphore(struct app *app) {
    return create_semaphore(app, VK_SEMAPHORE_TYPE_BINARY);
}

VkSwapchainKHR app_create_swapchain(struct app *app) {
    const VkSwapchainCreateInfoKHR info = {
        VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR, &mock_never_fails, .minImageCount = 3,
        .presentMode = app->options.has_no_vsync ? VK_PRESENT_MODE_MAILBOX_KHR : VK_PRESENT_MODE_FIFO_KHR};
    VkSwapchainKHR *swapchain = array_push(&app->swapchains);
    MUST(app->vk.CreateSwapchainKHR(app->device, &info, NULL, swapchain));
    return *swapchain;
}

VkRenderPass app_create_pass(struct app *app, uint32_t subpass_count, const uint32_t *view_masks) {
    static const VkSubpassDescription subpasses[4];
    const VkRenderPassMultiviewCreateInfo views = {VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO,
                                                   &mock_never_fails, .subpassCount = subpass_count,
                                                   .pViewMasks = view_masks};
    const VkRenderPassCreateInfo info = {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, &views,
                                         .subpassCount = subpass_count, .pSubpasses = subpasses};
    VkRenderPass *pass = array_push(&app->passes);
    MUST(app->vk.CreateRenderPass(app->device, &info, NULL, pass));
    return *pass;
}

void app_name(const struct app *app, VkObjectType type, uint64_t handle, const char *name) {
    const VkDebugUtilsObjectNameInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL, type, handle,
                                                name};
    MUST(INSTANCE_FUNCTION(SetDebugUtilsObjectNameEXT)(app->device, &info));
}

/* ---- Recording ---- */

void app_begin_in(const struct app *app, VkCommandBuffer commands, VkCommandBufferUsageFlags usage, VkRenderPass pass,
                  uint32_t view_mask) {
    const VkCommandBufferInheritanceRenderingInfo rendering = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO, .viewMask = view_mask};
    const VkCommandBufferInheritanceInfo inherited = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
                                                      pass ? NULL : &rendering, .renderPass = pass};
    const VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL, usage, &inherited};
    MUST(app->vk.BeginCommandBuffer(commands, &info));
}

void app_begin(const struct app *app, VkCommandBuffer commands, VkCommandBufferUsageFlags usage) {
    app_begin_in(app, commands, usage, VK_NULL_HANDLE, 0);
}

void app_end(const struct app *app, VkCommandBuffer commands) {
    MUST(app->vk.EndCommandBuffer(commands));
}

static VkCommandBuffer begin_new(struct app *app, uint32_t family, VkCommandBufferLevel level,
                                 VkCommandBufferUsageFlags usage) {
    if (!app->pools[family])
        app->pools[family] = app_create_pool(app, family, 0);
    const VkCommandBuffer commands = app_allocate_from(app, app->pools[family], level);
    app_begin(app, commands, usage);
    return commands;
}

VkCommandBuffer app_record(struct app *app, uint32_t family, VkCommandBufferUsageFlags usage) {
    return begin_new(app, family, VK_COMMAND_BUFFER_LEVEL_PRIMARY, usage);
}

VkCommandBuffer app_record_secondary(struct app *app, VkCommandBufferUsageFlags usage) {
    return begin_new(app, MOCK_GRAPHICS, VK_COMMAND_BUFFER_LEVEL_SECONDARY, usage);
}

/* A copy, which every family but video can run. */
void app_work(const struct app *app, VkCommandBuffer commands, uint32_t ticks) {
    app->vk.CmdCopyBuffer(commands, VK_NULL_HANDLE, VK_NULL_HANDLE, 1, &(VkBufferCopy){.size = ticks});
}

void app_scope(const struct app *app, VkCommandBuffer commands, const char *name, uint32_t ticks) {
    GPULAP_CMD_BEGIN_NAMED(commands, name);
    app_work(app, commands, ticks);
    GPULAP_CMD_END(commands);
}

void app_begin_rendering(const struct app *app, VkCommandBuffer commands, uint32_t view_mask, VkRenderingFlags flags) {
    const VkRenderingInfo info = {VK_STRUCTURE_TYPE_RENDERING_INFO, .flags = flags, .viewMask = view_mask};
    app->vk.CmdBeginRendering(commands, &info);
}

VkCommandBuffer app_record_scope(struct app *app, const char *name, uint32_t ticks) {
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    app_scope(app, commands, name, ticks);
    app_end(app, commands);
    return commands;
}

/* ---- Submitting ---- */

static VkResult submit_1(const struct app *app, VkQueue queue, uint32_t count, const struct app_batch *batches,
                         VkFence fence) {
    static const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    static const VkProtectedSubmitInfo protection = {VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO, NULL, VK_TRUE};
    VkTimelineSemaphoreSubmitInfo values[APP_MAX_BATCHES];
    VkSubmitInfo infos[APP_MAX_BATCHES];
    for (uint32_t i = 0; i < count; i++) {
        const struct app_batch *batch = &batches[i];
        const uint32_t waits = !!batch->wait, signals = !!batch->signal;
        values[i] = (VkTimelineSemaphoreSubmitInfo){VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                                    batch->is_protected ? &protection : NULL,
                                                    waits,
                                                    &batch->wait_value,
                                                    signals,
                                                    &batch->signal_value};
        infos[i] = (VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                  waits || signals ? &values[i] : values[i].pNext,
                                  waits,
                                  &batch->wait,
                                  &stage,
                                  batch->count,
                                  batch->commands,
                                  signals,
                                  &batch->signal};
    }
    return app->vk.QueueSubmit(queue, count, infos, fence);
}

static VkSemaphoreSubmitInfo describe_semaphore(VkSemaphore semaphore, uint64_t value) {
    return (VkSemaphoreSubmitInfo){VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, NULL, semaphore, value,
                                   VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,    0};
}

static VkResult submit_2(const struct app *app, VkQueue queue, uint32_t count, const struct app_batch *batches,
                         VkFence fence) {
    VkSemaphoreSubmitInfo waits[APP_MAX_BATCHES], signals[APP_MAX_BATCHES];
    VkSubmitInfo2 infos[APP_MAX_BATCHES];
    ARRAY(VkCommandBufferSubmitInfo) buffers = {0};
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < batches[i].count; j++)
            *array_push(&buffers) = (VkCommandBufferSubmitInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, NULL,
                                                                batches[i].commands[j], 0};
    for (uint32_t i = 0, first = 0; i < count; first += batches[i++].count) {
        const struct app_batch *batch = &batches[i];
        waits[i] = describe_semaphore(batch->wait, batch->wait_value);
        signals[i] = describe_semaphore(batch->signal, batch->signal_value);
        infos[i] = (VkSubmitInfo2){VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
                                   .flags = batch->is_protected ? VK_SUBMIT_PROTECTED_BIT : 0,
                                   .waitSemaphoreInfoCount = !!batch->wait,
                                   .pWaitSemaphoreInfos = &waits[i],
                                   .commandBufferInfoCount = batch->count,
                                   .pCommandBufferInfos = batch->count ? &buffers.items[first] : NULL,
                                   .signalSemaphoreInfoCount = !!batch->signal,
                                   .pSignalSemaphoreInfos = &signals[i]};
    }
    const VkResult result = app->vk.QueueSubmit2(queue, count, infos, fence);
    array_free(&buffers);
    return result;
}

VkResult app_submit_batches(const struct app *app, uint32_t queue, uint32_t count, const struct app_batch *batches,
                            VkFence fence) {
    return (app->options.uses_submit_2 ? submit_2 : submit_1)(app, app->queues[queue], count, batches, fence);
}

void app_submit(const struct app *app, uint32_t count, const VkCommandBuffer *commands, VkFence fence) {
    MUST(app_submit_batches(app, MOCK_GRAPHICS, 1, &(struct app_batch){.count = count, .commands = commands}, fence));
}

VkResult app_present(const struct app *app, uint32_t count, const VkSwapchainKHR *swapchains) {
    uint32_t images[8];
    for (uint32_t i = 0; i < count; i++)
        app->vk.AcquireNextImageKHR(app->device, swapchains[i], UINT64_MAX, VK_NULL_HANDLE, VK_NULL_HANDLE, &images[i]);
    const VkPresentInfoKHR info = {VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, .swapchainCount = count,
                                   .pSwapchains = swapchains, .pImageIndices = images};
    return app->vk.QueuePresentKHR(app->queues[MOCK_GRAPHICS], &info);
}

void app_wait(const struct app *app, VkFence fence) {
    MUST(WAITING(app->vk.WaitForFences(app->device, 1, &fence, VK_TRUE, UINT64_MAX)));
    MUST(app->vk.ResetFences(app->device, 1, &fence));
}

void app_wait_for_value(const struct app *app, VkSemaphore timeline, uint64_t value) {
    const VkSemaphoreWaitInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, NULL, 0, 1, &timeline, &value};
    MUST(WAITING(app->vk.WaitSemaphores(app->device, &info, UINT64_MAX)));
}

void app_wait_idle(const struct app *app) {
    MUST(WAITING(app->vk.DeviceWaitIdle(app->device)));
}

const gpulap_frame *app_last_frame(const struct app *app) {
    return app->f->frames.count ? app->f->frames.items[app->f->frames.count - 1] : NULL;
}

const gpulap_frame *app_run(const struct app *app, uint32_t count, const VkCommandBuffer *commands) {
    app_submit(app, count, commands, VK_NULL_HANDLE);
    app_wait_idle(app);
    return app_last_frame(app);
}
