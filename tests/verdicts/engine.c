/* Runs the programs, each into NAME.gpulap, and prints what is true of them.   usage: PROGRAM [PART OF A NAME] */
#include "verdicts/platform.h"

#include "support/array.h"
#include "support/basics.h"

#include <gpulap/auto.h>
#include <gpulap/commands.h>
#include <gpulap/cpu.h>
#include <gpulap/sinks.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
#define ENGINE_FUNCTIONS(X) \
    X(DestroyDevice) X(GetDeviceQueue) X(DeviceWaitIdle) X(QueueWaitIdle) X(QueueSubmit) X(SetDebugUtilsObjectNameEXT) \
    X(CreateCommandPool) X(DestroyCommandPool) X(AllocateCommandBuffers) X(BeginCommandBuffer) X(EndCommandBuffer) \
    X(CmdDispatch) X(CmdPipelineBarrier) X(CreateFence) X(DestroyFence) X(ResetFences) X(WaitForFences) \
    X(GetFenceStatus) X(CreateSemaphore) X(DestroySemaphore) X(SignalSemaphore) X(AllocateMemory) X(FreeMemory) \
    X(CreateShaderModule) X(DestroyShaderModule) X(CreateComputePipelines) X(DestroyPipeline) \
    X(CreateSwapchainKHR) X(DestroySwapchainKHR) X(GetSwapchainImagesKHR) X(AcquireNextImageKHR) X(QueuePresentKHR)
/* clang-format on */

#define MUST(call) ((call) >= 0 ? (void)0 : fail(#call))
#define MUST_GPULAP(call) ((call) == GPULAP_OK ? (void)0 : fail(#call))

#define MAX_FRAMES_IN_FLIGHT 2
#define MAX_IMAGES 8
#define POLL_PAUSE_NS 20000

enum {
    FIRST_HALF,
    SECOND_HALF,
    READBACK,
    PARTICLES, /* the only one for the compute queue */
    BUFFERS_A_FRAME
};

struct frame_slot {
    gpulap_frame_id frame; /* the last that used it, or 0 */
    VkCommandBuffer buffers[BUFFERS_A_FRAME];
    VkFence fence;
    VkSemaphore acquired;
};

static struct engine {
    const struct program *program;
    struct platform platform;
    PFN_vkGetInstanceProcAddr proc_addr;
    VkInstance instance;
    VkDevice device;
    VkQueue graphics, compute;
    VkCommandPool pools[2]; /* for those two */
    gpulap_profiler *profiler;
    uint64_t seed;

    struct frame_slot slots[MAX_FRAMES_IN_FLIGHT];
    VkSemaphore particles, drawn, streamed; /* timelines, which count frames */
    VkSwapchainKHR swapchain;
    VkImage images[MAX_IMAGES];
    VkSemaphore rendered[MAX_IMAGES];
    VkComputePipelineCreateInfo pipeline_info;
    ARRAY(VkSemaphore) semaphores;
    ARRAY(VkPipeline) pipelines;
} engine;

static struct {
#define DECLARE(name) PFN_vk##name name;
    ENGINE_FUNCTIONS(DECLARE)
} vk;

static void fail(const char *call) {
    (void)fprintf(stderr, "%s: %s failed\n", engine.program->name, call);
    _Exit(EXIT_FAILURE);
}

/* ---- Starting and stopping ---- */

#define INSTANCE_FUNCTION(name) ((PFN_vk##name)engine.proc_addr(engine.instance, "vk" #name))

static VkPhysicalDevice create_instance(void) {
    const char *const *more = engine.platform.instance_extensions;
    const char *const extensions[] = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME, more[0], more[1]};
    const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2};
    const VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application,
                                       .enabledExtensionCount = 1u + !!more[0] + !!more[1],
                                       .ppEnabledExtensionNames = extensions};
    MUST(INSTANCE_FUNCTION(CreateInstance)(&info, NULL, &engine.instance));
    return platform_enter_instance(engine.instance);
}

static void create_device(VkPhysicalDevice gpu) {
    const struct platform *platform = &engine.platform;
    const uint32_t families[] = {platform->graphics_family, platform->compute_family};
    const uint32_t queue_count = engine.program->compute_ms ? 2 : 1;
    VkDeviceQueueCreateInfo queues[2];
    const float priority = 1;
    for (uint32_t i = 0; i < queue_count; i++)
        queues[i] =
            (VkDeviceQueueCreateInfo){VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, NULL, 0, families[i], 1, &priority};
    const char *extensions[2];
    uint32_t extension_count = 0;
    if (engine.program->display)
        extensions[extension_count++] = VK_KHR_SWAPCHAIN_EXTENSION_NAME;
    if (engine.program->is_explicit && platform->calibration)
        extensions[extension_count++] = platform->calibration;
    const VkPhysicalDeviceVulkan12Features features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                       .hostQueryReset = VK_TRUE, .timelineSemaphore = VK_TRUE};
    const VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     &features,
                                     0,
                                     queue_count,
                                     queues,
                                     .enabledExtensionCount = extension_count,
                                     .ppEnabledExtensionNames = extensions};
    MUST(INSTANCE_FUNCTION(CreateDevice)(gpu, &info, NULL, &engine.device));
#define LOAD(name) vk.name = (PFN_vk##name)INSTANCE_FUNCTION(GetDeviceProcAddr)(engine.device, "vk" #name);
    ENGINE_FUNCTIONS(LOAD)
    for (uint32_t i = 0; i < queue_count; i++) {
        const VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                              VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, families[i]};
        vk.GetDeviceQueue(engine.device, families[i], 0, i ? &engine.compute : &engine.graphics);
        MUST(vk.CreateCommandPool(engine.device, &pool, NULL, &engine.pools[i]));
    }
}

static void start_profiler(VkPhysicalDevice gpu) {
    const gpulap_desc desc = {
        .get_instance_proc_addr = engine.proc_addr,
        .instance = engine.instance,
        .physical_device = gpu,
        .device = engine.device,
        .queue_family = engine.platform.graphics_family,
        .features =
            GPULAP_FEATURE_HOST_QUERY_RESET | (engine.platform.calibration ? GPULAP_FEATURE_CALIBRATED_TIMESTAMPS : 0),
    };
    if (engine.program->is_explicit)
        MUST_GPULAP(gpulap_create(&desc, &engine.profiler));
    else
        engine.profiler = gpulap_profiler_of(engine.device);
    char path[128];
    (void)snprintf(path, sizeof path, "%s.gpulap", engine.program->name);
    gpulap_sink sink; /* lossless, since virtual time leaves the writer none */
    MUST_GPULAP(gpulap_open_file_sink(path, &(gpulap_file_options){.lossless = true}, &sink));
    MUST_GPULAP(gpulap_add_sink(engine.profiler, &sink, NULL));
}

/* One with a name is a timeline. */
static VkSemaphore create_semaphore(const char *name) {
    const VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                            .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, name ? &type : NULL, 0};
    VkSemaphore *made = array_push(&engine.semaphores);
    MUST(vk.CreateSemaphore(engine.device, &info, NULL, made));
    const VkDebugUtilsObjectNameInfoEXT naming = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL,
                                                  VK_OBJECT_TYPE_SEMAPHORE, (uint64_t)*made, name};
    if (name)
        MUST(vk.SetDebugUtilsObjectNameEXT(engine.device, &naming));
    return *made;
}

static void create_slot(struct frame_slot *slot) {
    for (uint32_t i = 0; i < BUFFERS_A_FRAME && engine.pools[i == PARTICLES]; i++) {
        const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                  .commandPool = engine.pools[i == PARTICLES], .commandBufferCount = 1};
        MUST(vk.AllocateCommandBuffers(engine.device, &info, &slot->buffers[i]));
    }
    MUST(vk.CreateFence(engine.device, &(VkFenceCreateInfo){.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, NULL,
                        &slot->fence));
    slot->acquired = create_semaphore(NULL);
}

static void create_swapchain(void) {
    VkSwapchainCreateInfoKHR info = {
        VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
        .minImageCount = IMAGE_COUNT,
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
        .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
        .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
        .presentMode = engine.program->display == NO_VSYNC ? VK_PRESENT_MODE_MAILBOX_KHR : VK_PRESENT_MODE_FIFO_KHR,
    };
    platform_open_window(&info);
    MUST(vk.CreateSwapchainKHR(engine.device, &info, NULL, &engine.swapchain));
    uint32_t count;
    MUST(vk.GetSwapchainImagesKHR(engine.device, engine.swapchain, &count, NULL));
    count = MIN(count, MAX_IMAGES);
    MUST(vk.GetSwapchainImagesKHR(engine.device, engine.swapchain, &count, engine.images));
    for (uint32_t i = 0; i < count; i++)
        engine.rendered[i] = create_semaphore(NULL);
}

static void start_engine(void) {
    const struct platform *platform = &engine.platform;
    engine.proc_addr = engine.program->is_explicit ? platform->proc_addr : gpulap_intercept(platform->proc_addr);
    const VkPhysicalDevice gpu = create_instance();
    create_device(gpu);
    start_profiler(gpu);
    engine.pipeline_info =
        (VkComputePipelineCreateInfo){VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                      .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"},
                                      .layout = platform_enter_device(engine.device)};
    const VkShaderModuleCreateInfo shader = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                             .codeSize = platform->shader_bytes, .pCode = platform->shader};
    MUST(vk.CreateShaderModule(engine.device, &shader, NULL, &engine.pipeline_info.stage.module));
    for (size_t i = 0; i < MAX_FRAMES_IN_FLIGHT; i++)
        create_slot(&engine.slots[i]);
    engine.particles = create_semaphore("particles");
    engine.drawn = create_semaphore("drawn");
    engine.streamed = create_semaphore("streamed");
    if (engine.program->display)
        create_swapchain();
}

static void stop_engine(void) {
    MUST(vk.DeviceWaitIdle(engine.device));
    if (engine.program->is_explicit)
        MUST_GPULAP(gpulap_destroy(engine.profiler));
    if (engine.swapchain)
        vk.DestroySwapchainKHR(engine.device, engine.swapchain, NULL);
    for (size_t i = 0; i < MAX_FRAMES_IN_FLIGHT; i++)
        vk.DestroyFence(engine.device, engine.slots[i].fence, NULL);
    for (size_t i = 0; i < COUNT_OF(engine.pools); i++)
        vk.DestroyCommandPool(engine.device, engine.pools[i], NULL);
    for (size_t i = 0; i < engine.semaphores.count; i++)
        vk.DestroySemaphore(engine.device, engine.semaphores.items[i], NULL);
    for (size_t i = 0; i < engine.pipelines.count; i++)
        vk.DestroyPipeline(engine.device, engine.pipelines.items[i], NULL);
    vk.DestroyShaderModule(engine.device, engine.pipeline_info.stage.module, NULL);
    array_free(&engine.semaphores);
    array_free(&engine.pipelines);
    platform_leave_device();
    vk.DestroyDevice(engine.device, NULL);
    INSTANCE_FUNCTION(DestroyInstance)(engine.instance, NULL);
}

/* ---- Work ---- */

struct frame {
    gpulap_frame_id id;
    struct frame_slot *slot;
    uint32_t hitches;
    uint32_t image;
};

static int64_t with_noise_ns(double duration_ms) {
    engine.seed = engine.seed * 6364136223846793005u + 1442695040888963407u;
    return (int64_t)(duration_ms * (900000 + (double)((engine.seed >> 33) % 200001)));
}

static void work_on_cpu(const char *name, const char *category, double duration_ms) {
    gpulap_cpu_begin(engine.profiler, gpulap_register_name(engine.profiler, name, category, 0));
    platform_spend(with_noise_ns(duration_ms));
    gpulap_cpu_end(engine.profiler);
}

/* One without a name is in no scope. */
struct pass {
    const char *name;
    double duration_ms;
};

static void record_pass(VkCommandBuffer commands, gpulap_recorder *recorder, struct pass pass) {
    if (pass.name && engine.program->is_explicit)
        GPULAP_BEGIN_NAMED(recorder, pass.name);
    else if (pass.name)
        GPULAP_CMD_BEGIN_NAMED(commands, pass.name);
    vk.CmdDispatch(commands, platform_bind_work(commands, with_noise_ns(pass.duration_ms)), 1, 1);
    vk.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL,
                          0, NULL, 0, NULL);
    if (pass.name && engine.program->is_explicit)
        GPULAP_END(recorder);
    else if (pass.name)
        GPULAP_CMD_END(commands);
}

static void prepare_image(VkCommandBuffer commands, VkImage image) {
    const VkImageMemoryBarrier barrier = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                          .newLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR, .image = image,
                                          .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    vk.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL,
                          0, NULL, 1, &barrier);
}

struct semaphore_value {
    VkSemaphore handle; /* or null */
    uint64_t value;
};

static void run_pass(const struct frame *frame, uint32_t buffer, struct pass pass, struct semaphore_value wait,
                     struct semaphore_value signal) {
    const VkCommandBuffer commands = frame->slot->buffers[buffer];
    const bool is_explicit = engine.program->is_explicit, is_last = buffer == SECOND_HALF;
    MUST(vk.BeginCommandBuffer(commands,
                               &(VkCommandBufferBeginInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
    gpulap_recorder *recorder = is_explicit ? gpulap_begin_commands(engine.profiler, frame->id, commands, NULL) : NULL;
    record_pass(commands, recorder, pass);
    if (is_last && engine.images[frame->image])
        prepare_image(commands, engine.images[frame->image]);
    if (is_last)
        gpulap_resolve(recorder);
    gpulap_end_commands(recorder);
    MUST(vk.EndCommandBuffer(commands));

    const uint32_t waits = !!wait.handle, signals = !!signal.handle;
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkTimelineSemaphoreSubmitInfo values = {
        VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, NULL, waits, &wait.value, signals, &signal.value};
    const VkSubmitInfo info = {
        VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, waits, &wait.handle, &stage, 1, &commands, signals, &signal.handle};
    if (is_explicit)
        gpulap_submit(engine.profiler, frame->id, 0, 1, &commands);
    MUST(vk.QueueSubmit(buffer == PARTICLES ? engine.compute : engine.graphics, 1, &info,
                        is_last ? frame->slot->fence : VK_NULL_HANDLE));
}

/* ---- Frames ---- */

static const struct semaphore_value no_semaphore;

static void wait_for_slot(const struct frame_slot *slot) {
    gpulap_profiler *explicit_profiler = engine.program->is_explicit ? engine.profiler : NULL;
    GPULAP_CPU_BEGIN_IN(explicit_profiler, "wait for the frame", GPULAP_CATEGORY_GPU_WAIT);
    if (engine.program->spins)
        while (vk.GetFenceStatus(engine.device, slot->fence) == VK_NOT_READY)
            platform_spend(POLL_PAUSE_NS);
    else
        MUST(vk.WaitForFences(engine.device, 1, &slot->fence, VK_TRUE, UINT64_MAX));
    GPULAP_CPU_END(explicit_profiler);
    MUST(vk.ResetFences(engine.device, 1, &slot->fence));
    gpulap_retire_frame(explicit_profiler, slot->frame);
}

/* How long one call takes is up to the driver, so it is made again until the time is spent. */
static void stall_on_cpu(const struct frame *frame) {
    const VkMemoryAllocateInfo block = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, engine.platform.block_bytes, 0};
    int64_t end_ns = gpulap_now_ns() + with_noise_ns(HITCH_MS);
    while (frame->hitches & HITCH_PIPELINE && gpulap_now_ns() < end_ns)
        MUST(vk.CreateComputePipelines(engine.device, VK_NULL_HANDLE, 1, &engine.pipeline_info, NULL,
                                       array_push(&engine.pipelines)));
    end_ns = gpulap_now_ns() + with_noise_ns(HITCH_MS);
    for (VkDeviceMemory memory; frame->hitches & HITCH_ALLOCATION && gpulap_now_ns() < end_ns;) {
        MUST(vk.AllocateMemory(engine.device, &block, NULL, &memory));
        vk.FreeMemory(engine.device, memory, NULL);
    }
    if (frame->hitches & HITCH_READBACK) {
        run_pass(frame, READBACK, (struct pass){NULL, HITCH_MS}, no_semaphore, no_semaphore);
        MUST(vk.QueueWaitIdle(engine.graphics));
    }
    if (frame->hitches & HITCH_LOADER)
        work_on_cpu("wait for the loader", GPULAP_CATEGORY_WAIT, HITCH_MS);
    if (frame->hitches & HITCH_CPU_SCOPE)
        work_on_cpu("collect garbage", "", HITCH_MS);
}

static void render(struct frame *frame, double gpu_ms) {
    const struct program *program = engine.program;
    struct semaphore_value wait = no_semaphore, signal = no_semaphore;
    if (program->display) {
        MUST(vk.AcquireNextImageKHR(engine.device, engine.swapchain, UINT64_MAX, frame->slot->acquired, VK_NULL_HANDLE,
                                    &frame->image));
        wait.handle = frame->slot->acquired;
        signal.handle = engine.rendered[frame->image];
    } else if (program->compute_ms) {
        wait = (struct semaphore_value){engine.particles, frame->id};
        signal = (struct semaphore_value){engine.drawn, frame->id};
        run_pass(frame, PARTICLES, (struct pass){"particles", program->compute_ms},
                 (struct semaphore_value){engine.drawn, frame->id - 1}, wait);
    } else if (program->streamed_ms) {
        wait = (struct semaphore_value){engine.streamed, frame->id};
    }
    run_pass(frame, FIRST_HALF, (struct pass){"shadows", gpu_ms / 2}, wait, no_semaphore);
    if (program->late_ms)
        work_on_cpu("physics", "", program->late_ms);
    run_pass(frame, SECOND_HALF,
             (struct pass){"lighting", gpu_ms / 2 + (frame->hitches & HITCH_GPU_SCOPE ? HITCH_MS : 0)}, no_semaphore,
             signal);
    if (program->streamed_ms) {
        work_on_cpu("stream", "", program->streamed_ms);
        const VkSemaphoreSignalInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, wait.handle, wait.value};
        MUST(vk.SignalSemaphore(engine.device, &info));
    }
}

static void end_frame(const struct frame *frame) {
    const VkPresentInfoKHR info = {VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                                   NULL,
                                   1,
                                   &engine.rendered[frame->image],
                                   1,
                                   &engine.swapchain,
                                   &frame->image,
                                   NULL};
    if (engine.program->display)
        MUST(vk.QueuePresentKHR(engine.graphics, &info));
    else if (engine.program->is_explicit)
        gpulap_end_frame(engine.profiler, frame->id);
    else
        gpulap_mark_frame(engine.profiler);
}

static void run_frames(void) {
    const struct program *program = engine.program;
    const uint32_t menu_frames = program->has_menu ? MENU_FRAMES : 0;
    if (!program->display && !program->is_explicit)
        gpulap_mark_frame(engine.profiler); /* or each of the first frame's submits would take a number */
    for (uint32_t id = 1; id <= menu_frames + GAME_FRAMES; id++) {
        const bool is_menu = id <= menu_frames;
        struct frame frame = {id, &engine.slots[program->takes_turns ? 0 : id % MAX_FRAMES_IN_FLIGHT],
                              .hitches =
                                  !is_menu && (id - menu_frames) % HITCH_PERIOD_FRAMES == 0 ? program->hitches : 0};
        if (frame.slot->frame)
            wait_for_slot(frame.slot);
        frame.slot->frame = id;
        stall_on_cpu(&frame);
        if (program->is_explicit)
            gpulap_begin_frame(engine.profiler);
        work_on_cpu(is_menu ? "menu" : "simulate", "", is_menu ? 5 : program->cpu_ms);
        render(&frame, is_menu ? 0.4 : program->gpu_ms);
        end_frame(&frame);
    }
}

int main(int argc, char **argv) {
    for (const struct program *program = programs; program != programs + program_count; program++) {
        if (argc > 1 && !strstr(program->name, argv[1]))
            continue;
        engine = (struct engine){.program = program, .seed = (uint64_t)(program - programs)};
        const char *obstacle = platform_open(&engine.platform, program);
        if (obstacle) {
            printf("{\"name\": \"%s\", \"skipped\": \"%s\"}\n", program->name, obstacle);
            continue;
        }
        start_engine();
        run_frames();
        stop_engine();
        platform_close();
        print_expectations(program);
    }
    return 0;
}
