/* The budget suite's program for uneven frames. */
#include "budget_program.h"

#include "common/workload.h"
#include "layer/manifest.h"
#include "track/dispatch/newer.h"

#include <gpulap/auto.h>
#include <gpulap/budget.h>
#include <gpulap/commands.h>
#include <gpulap/sinks.h>

#define WAIT_LIMIT_NS 20000000000

/* The calls that the automatic way has to see. */
/* clang-format off */
#define FRAME_FUNCTIONS(X)                                                                                     \
    X(ResetCommandPool) X(BeginCommandBuffer) X(EndCommandBuffer) X(CmdDispatch) X(CmdPipelineBarrier)         \
    X(QueueSubmit) X(WaitForFences) X(ResetFences) X(ResetQueryPool)
/* clang-format on */

struct budget_program {
    enum budget_way way;
    struct gpu gpu;
    struct bench_device device;
#define DECLARE(name) PFN_vk##name name;
    FRAME_FUNCTIONS(DECLARE)
    PFN_vkCmdBeginDebugUtilsLabelEXT begin_label;
    PFN_vkCmdEndDebugUtilsLabelEXT end_label;
    struct gpu_pipeline workload;
    struct bench_commands commands;
    VkQueryPool queries;
    VkFence fence;

    gpulap_profiler *profiler;          /* null under the layer */
    gpulap_profiler *explicit_profiler; /* the same, in the ways that make the explicit calls */
    gpulap_recorder *recorder;
    gpulap_frame_id frame;
};

/* ---- The device and the profiler ---- */

static void open_device(struct budget_program *program, uint32_t flags) {
    struct bench_device *device = &program->device;
    bench_open_device(device, &program->gpu, flags);
#define LOAD(name) program->name = BENCH_FUNCTION(device, vk##name);
    FRAME_FUNCTIONS(LOAD)
    if (flags & BENCH_LABELS) {
        program->begin_label = BENCH_FUNCTION(device, vkCmdBeginDebugUtilsLabelEXT);
        program->end_label = BENCH_FUNCTION(device, vkCmdEndDebugUtilsLabelEXT);
    }
    program->workload = workload_create(&program->gpu);
    program->commands = bench_commands_create(device, WORKLOAD_MAX_BUFFERS);
    program->fence = gpu_create_fence(&program->gpu, false);
    const VkQueryPoolCreateInfo queries = {
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2};
    VK_CHECK(vkCreateQueryPool(device->device, &queries, NULL, &program->queries));
}

static void close_device(struct budget_program *program) {
    bench_commands_destroy(&program->commands);
    vkDestroyQueryPool(program->device.device, program->queries, NULL);
    bench_close_device(&program->device, &program->gpu);
    *program = (struct budget_program){.way = program->way};
}

/* Then a new profiler takes a new device. */
static bool is_tracked(const struct budget_program *program) {
    return program->way == BUDGET_AUTOMATIC || program->way == BUDGET_LAYER;
}

struct budget_program *budget_program_create(enum budget_way way) {
    struct budget_program *program = bench_allocate(1, sizeof *program);
    program->way = way;
    if (!is_tracked(program))
        open_device(program, 0);
    return program;
}

void budget_program_destroy(struct budget_program *program) {
    if (!is_tracked(program))
        close_device(program);
    free(program);
}

static void start_explicit(struct budget_program *program) {
    gpulap_desc desc = bench_desc(&program->device);
    desc.gpu_budget_percent = program->way == BUDGET_EXPLICIT ? 1 : 0;
    BENCH_REQUIRE(gpulap_create(&desc, &program->profiler) == GPULAP_OK);
    gpulap_set_depth_filter(program->profiler, program->way == BUDGET_REFERENCE ? 1 : 0);
    program->explicit_profiler = program->profiler;
}

static void start_automatic(struct budget_program *program) {
    open_device(program, BENCH_INTERCEPTED);
    program->profiler = gpulap_profiler_of(program->device.device);
    BENCH_REQUIRE(gpulap_set_gpu_budget(program->profiler, 1) == GPULAP_OK);
    gpulap_mark_frame(program->profiler); /* until the first mark, each submit is a frame */
}

static void start_layer(struct budget_program *program, const char *capture) {
    setenv("GPULAP_OUTPUT", capture, 1);
    setenv("GPULAP_BUDGET_PERCENT", "1", 1);
    enable_layer();
    open_device(program, BENCH_LABELS | BENCH_FRAME_BOUNDARIES);
    unsetenv("VK_INSTANCE_LAYERS");
    unsetenv("GPULAP_BUDGET_PERCENT");
}

void budget_program_start(struct budget_program *program, const char *capture) {
    if (program->way == BUDGET_LAYER)
        start_layer(program, capture);
    else if (program->way == BUDGET_AUTOMATIC)
        start_automatic(program);
    else if (program->way != BUDGET_UNPROFILED)
        start_explicit(program);
    if (program->way == BUDGET_EXPLICIT || program->way == BUDGET_AUTOMATIC)
        BENCH_REQUIRE(gpulap_add_file_sink(program->profiler, capture) == GPULAP_OK);
}

void budget_program_stop(struct budget_program *program) {
    gpulap_destroy(program->explicit_profiler);
    if (is_tracked(program))
        close_device(program);
}

const gpulap_frame *budget_program_frame(const struct budget_program *program) {
    return gpulap_latest_frame(program->profiler);
}

/* ---- Recording ---- */

static void begin_buffer(struct budget_program *program, VkCommandBuffer commands, bool is_first, bool is_last) {
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    const gpulap_commands_options options = {.usage = info.flags,
                                             .flags = is_first || is_last ? 0 : GPULAP_COMMANDS_INTERIOR};
    BENCH_REQUIRE(!program->BeginCommandBuffer(commands, &info));
    if (is_first)
        vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, program->queries, 0);
    program->recorder = gpulap_begin_commands(program->explicit_profiler, program->frame, commands, &options);
    gpu_bind(commands, &program->workload);
}

/* The explicit calls tell gpulap of each buffer as it ends, so that one resolve in the last covers them all. */
static void end_buffer(const struct budget_program *program, VkCommandBuffer commands, bool is_last) {
    if (is_last)
        gpulap_resolve(program->recorder);
    gpulap_end_commands(program->recorder);
    gpulap_submit(program->explicit_profiler, program->frame, 0, 1, &commands);
    if (is_last)
        vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, program->queries, 1);
    BENCH_REQUIRE(!program->EndCommandBuffer(commands));
}

static void begin_scope(const struct budget_program *program, VkCommandBuffer commands, const char *name) {
    const VkDebugUtilsLabelEXT label = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = name};
    if (program->way == BUDGET_LAYER)
        program->begin_label(commands, &label);
    else if (program->way == BUDGET_AUTOMATIC)
        GPULAP_CMD_BEGIN_NAMED(commands, name);
    else
        GPULAP_BEGIN_NAMED(program->recorder, name);
}

static void end_scope(const struct budget_program *program, VkCommandBuffer commands) {
    if (program->way == BUDGET_LAYER)
        program->end_label(commands);
    else if (program->way == BUDGET_AUTOMATIC)
        GPULAP_CMD_END(commands);
    else
        GPULAP_END(program->recorder);
}

static void dispatch(const struct budget_program *program, VkCommandBuffer commands, struct dispatch_shape shape,
                     uint32_t work_ns) {
    const uint32_t constants[] = {(uint32_t)ceil(work_ns * shape.iterations_per_ns), 0}; /* of workload.comp */
    const VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                     .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    gpu_push(commands, &program->workload, constants, sizeof constants);
    program->CmdDispatch(commands, shape.groups, 1, 1);
    if (shape.has_barrier)
        program->CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0,
                                    1, &barrier, 0, NULL, 0, NULL);
}

static void record_frame(struct budget_program *program, const struct frame_plan *plan, struct dispatch_shape shape) {
    uint32_t index = 0;
    BENCH_REQUIRE(!program->ResetCommandPool(program->gpu.device, program->commands.pool, 0));
    for (const struct step *step = plan->steps.items; step < plan->steps.items + plan->steps.count; step++) {
        VkCommandBuffer commands = program->commands.buffers[index];
        if (step->kind == STEP_BEGIN_BUFFER)
            begin_buffer(program, commands, index == 0, index + 1 == plan->primary_count);
        else if (step->kind == STEP_END_BUFFER)
            end_buffer(program, commands, ++index == plan->primary_count);
        else if (step->kind == STEP_BEGIN_SCOPE)
            begin_scope(program, commands, step->name);
        else if (step->kind == STEP_END_SCOPE)
            end_scope(program, commands);
        else if (step->kind == STEP_WORK)
            dispatch(program, commands, shape, step->work_ns);
    }
}

/* ---- The frame ---- */

static void submit_frame(const struct budget_program *program, const struct frame_plan *plan) {
    const VkFrameBoundaryEXT boundary = {.sType = VK_STRUCTURE_TYPE_FRAME_BOUNDARY_EXT,
                                         .flags = VK_FRAME_BOUNDARY_FRAME_END_BIT_EXT};
    VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .pCommandBuffers = program->commands.buffers};
    uint32_t submits_left = plan->submit_count;
    for (const struct step *step = plan->steps.items; submits_left; step++) {
        info.commandBufferCount += step->kind == STEP_END_BUFFER;
        if (step->kind != STEP_END_SUBMIT)
            continue;
        const bool is_last = --submits_left == 0;
        info.pNext = is_last && program->way == BUDGET_LAYER ? &boundary : NULL;
        BENCH_REQUIRE(
            !program->QueueSubmit(program->device.queue, 1, &info, is_last ? program->fence : VK_NULL_HANDLE));
        info.pCommandBuffers += info.commandBufferCount;
        info.commandBufferCount = 0;
    }
}

struct frame_times budget_program_run(struct budget_program *program, const struct frame_plan *plan,
                                      struct dispatch_shape shape) {
    VkDevice device = program->gpu.device;
    program->ResetQueryPool(device, program->queries, 0, 2);
    program->frame = gpulap_begin_frame(program->explicit_profiler);
    record_frame(program, plan, shape);

    const int64_t start_ns = gpulap_now_ns();
    submit_frame(program, plan);
    gpulap_end_frame(program->explicit_profiler, program->frame);
    if (program->way == BUDGET_AUTOMATIC)
        gpulap_mark_frame(program->profiler);
    uint64_t ticks[2];
    while (vkGetQueryPoolResults(device, program->queries, 0, 2, sizeof ticks, ticks, sizeof *ticks,
                                 VK_QUERY_RESULT_64_BIT) != VK_SUCCESS)
        BENCH_REQUIRE(bench_since_ns(start_ns) < WAIT_LIMIT_NS);
    const double done_ns = bench_since_ns(start_ns);
    BENCH_REQUIRE(!program->WaitForFences(device, 1, &program->fence, VK_TRUE, WAIT_LIMIT_NS));
    const double idle_ns = bench_since_ns(start_ns);

    gpulap_retire_frame(program->explicit_profiler, program->frame);
    BENCH_REQUIRE(!program->ResetFences(device, 1, &program->fence));
    return (struct frame_times){(double)(ticks[1] - ticks[0]) * program->gpu.properties.limits.timestampPeriod, done_ns,
                                idle_ns};
}
