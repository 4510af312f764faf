/* The tracking suite's program. In a frame it calls Vulkan only through its device's own functions, as an engine does.
 */
#include "tracking_program.h"

#include "common/workload.h"
#include "track/dispatch/newer.h"

#include <gpulap/auto.h>
#include <gpulap/commands.h>

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#define WAIT_LIMIT_NS 20000000000

/* clang-format off */
#define FRAME_FUNCTIONS(X) \
    X(ResetCommandPool) X(BeginCommandBuffer) X(EndCommandBuffer) X(CmdBindPipeline) X(CmdBindDescriptorSets) \
    X(CmdPushConstants) X(CmdDispatch) X(CmdWriteTimestamp) X(QueueSubmit) X(WaitForFences) \
    X(ResetFences) X(GetQueryPoolResults) X(ResetQueryPool)
/* clang-format on */

/* In every way the program has two timestamps of its own around the frame. The bare scopes' come after them. */
enum {
    QUERY_FRAME_BEGIN,
    QUERY_FRAME_END,
    QUERY_FIRST_SCOPE,
    QUERY_COUNT = QUERY_FIRST_SCOPE + 2 * TRACKING_MAX_SCOPES
};

/* The first is the caller's own thread. */
struct recording_thread {
    struct tracking_program *program;
    pthread_t thread;
    struct bench_commands commands;
    double scopes_ns, record_ns;
};

struct tracking_program {
    enum tracking_way way;
    struct gpu gpu;
    struct bench_device device;
#define DECLARE(name) PFN_vk##name name;
    FRAME_FUNCTIONS(DECLARE)
    PFN_vkCmdBeginDebugUtilsLabelEXT begin_label;
    PFN_vkCmdEndDebugUtilsLabelEXT end_label;
    PFN_vkCmdWriteBufferMarkerAMD write_marker; /* where tracking writes a marker for each scope, every way does */
    VkBuffer markers;
    struct gpu_pipeline workload;
    VkQueryPool queries;
    uint64_t ticks[QUERY_COUNT];
    VkFence fences[2];             /* of the frame's last submit, and of `closing` */
    struct bench_commands closing; /* submitted after the frame, so its timestamp follows all that gpulap adds */
    gpulap_profiler *profiler;
    gpulap_frame_id frame;

    struct frame_shape shape;
    VkCommandBuffer *buffers; /* of all threads */
    struct recording_thread threads[TRACKING_MAX_THREADS];
    pthread_barrier_t barrier;
    atomic_uint awake;
    bool is_leaving;
};

/* ---- The device ---- */

struct tracking_program *tracking_open(enum tracking_way way) {
    struct tracking_program *program = bench_allocate(1, sizeof *program);
    struct bench_device *device = &program->device;
    const bool has_labels = way == WAY_BARE_LABELLED || way == WAY_LAYER;
    program->way = way;
    bench_open_device(device, &program->gpu,
                      (way == WAY_AUTOMATIC ? BENCH_INTERCEPTED : 0) | (has_labels ? BENCH_LABELS : 0) |
                          (way == WAY_LAYER ? BENCH_FRAME_BOUNDARIES : 0));
#define LOAD(name) program->name = BENCH_FUNCTION(device, vk##name);
    FRAME_FUNCTIONS(LOAD)
    if (has_labels) {
        program->begin_label = BENCH_FUNCTION(device, vkCmdBeginDebugUtilsLabelEXT);
        program->end_label = BENCH_FUNCTION(device, vkCmdEndDebugUtilsLabelEXT);
    }

    program->workload = workload_create(&program->gpu);
    program->closing = bench_commands_create(device, 1);
    for (size_t i = 0; i < COUNT_OF(program->fences); i++)
        program->fences[i] = gpu_create_fence(&program->gpu, false);
    const VkQueryPoolCreateInfo queries = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                           .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                           .queryCount = QUERY_COUNT};
    VK_CHECK(vkCreateQueryPool(device->device, &queries, NULL, &program->queries));
    program->ResetQueryPool(device->device, program->queries, 0, QUERY_COUNT);

    gpulap_desc desc = bench_desc(device);
    desc.features |= bench_has_markers() ? GPULAP_FEATURE_BUFFER_MARKERS : 0;
    if (bench_has_markers() && (way == WAY_BARE || way == WAY_BARE_LABELLED)) {
        program->write_marker = BENCH_FUNCTION(device, vkCmdWriteBufferMarkerAMD);
        program->markers = gpu_create_buffer(&program->gpu, 4, VK_BUFFER_USAGE_TRANSFER_DST_BIT, true).handle;
    }
    if (way == WAY_EXPLICIT)
        BENCH_REQUIRE(gpulap_create(&desc, &program->profiler) == GPULAP_OK);
    if (way == WAY_AUTOMATIC)
        BENCH_REQUIRE(program->profiler = gpulap_profiler_of(device->device));
    return program;
}

void tracking_close(struct tracking_program *program) {
    const struct bench_device *device = &program->device;
    if (program->way == WAY_EXPLICIT)
        gpulap_destroy(program->profiler);
    bench_commands_destroy(&program->closing);
    vkDestroyQueryPool(device->device, program->queries, NULL);
    bench_close_device(device, &program->gpu);
    free(program);
}

/* ---- Recording ---- */

static void begin_buffer(const struct tracking_program *program, VkCommandBuffer commands) {
    static const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                                  .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    BENCH_REQUIRE(!program->BeginCommandBuffer(commands, &info));
}

static void write_stamp(const struct tracking_program *program, VkCommandBuffer commands, uint32_t query) {
    program->CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, program->queries, query);
}

static void record_scopes(const struct tracking_program *program, VkCommandBuffer commands, uint32_t query) {
    static const VkDebugUtilsLabelEXT label = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
                                               .pLabelName = TRACKING_SCOPE_NAME};
    const enum tracking_way way = program->way;
    gpulap_recorder *recorder =
        way == WAY_EXPLICIT ? gpulap_begin_commands(program->profiler, program->frame, commands, NULL) : NULL;
    for (uint32_t i = 0; i < program->shape.scopes; i++) {
        if (program->begin_label)
            program->begin_label(commands, &label);
        if (way == WAY_AUTOMATIC)
            GPULAP_CMD_BEGIN(commands, TRACKING_SCOPE_NAME);
        else if (way == WAY_EXPLICIT)
            GPULAP_BEGIN(recorder, TRACKING_SCOPE_NAME);
        else if (way != WAY_LAYER)
            write_stamp(program, commands, query++);
        if (program->write_marker)
            program->write_marker(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, program->markers, 0, i);

        program->CmdDispatch(commands, 1, 1, 1);

        if (way == WAY_AUTOMATIC)
            GPULAP_CMD_END(commands);
        else if (way == WAY_EXPLICIT)
            GPULAP_END(recorder);
        else if (way != WAY_LAYER)
            write_stamp(program, commands, query++);
        if (program->end_label)
            program->end_label(commands);
    }
    if (recorder)
        gpulap_end_commands(recorder);
}

static void record_share(struct recording_thread *thread) {
    static const uint32_t constants[] = {10, 0}; /* of workload.comp */
    struct tracking_program *program = thread->program;
    const struct gpu_pipeline *workload = &program->workload;
    const uint32_t count = thread->commands.count, first = (uint32_t)(thread - program->threads) * count;

    /* Waking a thread takes longer than its share, and the threads are meant to contend. */
    atomic_fetch_add(&program->awake, 1);
    while (atomic_load(&program->awake) < program->shape.threads)
        sched_yield();

    const int64_t start_ns = gpulap_now_ns();
    BENCH_REQUIRE(!program->ResetCommandPool(program->gpu.device, thread->commands.pool, 0));
    for (uint32_t i = first; i < first + count; i++) {
        VkCommandBuffer commands = program->buffers[i];
        begin_buffer(program, commands);
        if (i == 0)
            write_stamp(program, commands, QUERY_FRAME_BEGIN);
        program->CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, workload->handle);
        program->CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, workload->bindings.layout, 0, 1,
                                       &workload->bindings.set, 0, NULL);
        program->CmdPushConstants(commands, workload->bindings.layout, VK_SHADER_STAGE_ALL, 0, sizeof constants,
                                  constants);
        const int64_t scopes_start_ns = count == 1 ? gpulap_now_ns() : 0;
        record_scopes(program, commands, QUERY_FIRST_SCOPE + 2 * i * program->shape.scopes);
        thread->scopes_ns = count == 1 ? bench_since_ns(scopes_start_ns) : 0;
        BENCH_REQUIRE(!program->EndCommandBuffer(commands));
    }
    thread->record_ns = bench_since_ns(start_ns);
}

static void meet_threads(struct tracking_program *program) {
    if (program->shape.threads > 1)
        pthread_barrier_wait(&program->barrier);
}

static void *run_thread(void *user) {
    struct recording_thread *thread = user;
    for (;;) {
        meet_threads(thread->program);
        if (thread->program->is_leaving)
            return NULL;
        record_share(thread);
        meet_threads(thread->program);
    }
}

void tracking_begin_shape(struct tracking_program *program, struct frame_shape shape) {
    const uint32_t share = shape.buffers / shape.threads;
    BENCH_REQUIRE(shape.buffers * shape.scopes <= TRACKING_MAX_SCOPES && shape.threads <= TRACKING_MAX_THREADS);
    program->shape = shape;
    program->is_leaving = false;
    program->buffers = bench_allocate(shape.buffers, sizeof(VkCommandBuffer));
    BENCH_REQUIRE(!pthread_barrier_init(&program->barrier, NULL, shape.threads));
    for (uint32_t i = 0; i < shape.threads; i++) {
        struct recording_thread *thread = &program->threads[i];
        *thread =
            (struct recording_thread){.program = program, .commands = bench_commands_create(&program->device, share)};
        for (uint32_t buffer = 0; buffer < share; buffer++)
            program->buffers[i * share + buffer] = thread->commands.buffers[buffer];
        BENCH_REQUIRE(i == 0 || !pthread_create(&thread->thread, NULL, run_thread, thread));
    }
}

void tracking_end_shape(struct tracking_program *program) {
    program->is_leaving = true;
    meet_threads(program);
    for (uint32_t i = 0; i < program->shape.threads; i++) {
        if (i > 0)
            pthread_join(program->threads[i].thread, NULL);
        bench_commands_destroy(&program->threads[i].commands);
    }
    pthread_barrier_destroy(&program->barrier);
    free(program->buffers);
}

/* ---- The frame ---- */

static void submit_frame(const struct tracking_program *program) {
    const uint32_t count = program->shape.buffers / program->shape.calls;
    const VkFrameBoundaryEXT boundary = {.sType = VK_STRUCTURE_TYPE_FRAME_BOUNDARY_EXT,
                                         .flags = VK_FRAME_BOUNDARY_FRAME_END_BIT_EXT,
                                         .frameID = program->frame};
    for (uint32_t first = 0; first < program->shape.buffers; first += count) {
        const bool is_last = first + count == program->shape.buffers;
        const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                   .pNext = is_last && program->way == WAY_LAYER ? &boundary : NULL,
                                   .commandBufferCount = count,
                                   .pCommandBuffers = program->buffers + first};
        if (program->way == WAY_EXPLICIT)
            gpulap_submit(program->profiler, program->frame, 0, count, info.pCommandBuffers);
        BENCH_REQUIRE(
            !program->QueueSubmit(program->device.queue, 1, &info, is_last ? program->fences[0] : VK_NULL_HANDLE));
    }
}

static void close_frame(const struct tracking_program *program) {
    VkCommandBuffer commands = program->closing.buffers[0];
    if (program->way == WAY_AUTOMATIC)
        gpulap_mark_frame(program->profiler);
    begin_buffer(program, commands);
    if (program->way == WAY_EXPLICIT) {
        gpulap_recorder *recorder = gpulap_begin_commands(program->profiler, program->frame, commands, NULL);
        gpulap_resolve(recorder);
        gpulap_end_commands(recorder);
        gpulap_end_frame(program->profiler, program->frame);
    }
    write_stamp(program, commands, QUERY_FRAME_END);
    BENCH_REQUIRE(!program->EndCommandBuffer(commands));
    const VkSubmitInfo info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    BENCH_REQUIRE(!program->QueueSubmit(program->device.queue, 1, &info, program->fences[1]));
}

static VkResult read_queries(struct tracking_program *program, uint32_t first, uint32_t count) {
    return program->GetQueryPoolResults(program->gpu.device, program->queries, first, count, count * sizeof(uint64_t),
                                        program->ticks + first, sizeof(uint64_t), VK_QUERY_RESULT_64_BIT);
}

static void collect_frame(struct tracking_program *program) {
    BENCH_REQUIRE(!program->WaitForFences(program->gpu.device, 2, program->fences, VK_TRUE, WAIT_LIMIT_NS));
    if (program->way == WAY_EXPLICIT)
        gpulap_retire_frame(program->profiler, program->frame);
    if (program->way == WAY_BARE || program->way == WAY_BARE_LABELLED) {
        const uint32_t count = 2 * program->shape.buffers * program->shape.scopes;
        BENCH_REQUIRE(read_queries(program, QUERY_FIRST_SCOPE, count) == VK_SUCCESS);
        program->ResetQueryPool(program->gpu.device, program->queries, QUERY_FIRST_SCOPE, count);
    }
}

const gpulap_frame *tracking_run_frame(struct tracking_program *program, double figures[FIGURE_COUNT]) {
    int64_t start_ns = gpulap_now_ns();
    program->frame = program->way == WAY_EXPLICIT ? gpulap_begin_frame(program->profiler) : program->frame + 1;
    double other_ns = bench_since_ns(start_ns), scopes_ns = 0, record_ns = 0;

    atomic_store(&program->awake, 0);
    meet_threads(program);
    record_share(&program->threads[0]);
    meet_threads(program);
    for (uint32_t i = 0; i < program->shape.threads; i++) {
        scopes_ns += program->threads[i].scopes_ns;
        record_ns += program->threads[i].record_ns;
    }

    start_ns = gpulap_now_ns();
    submit_frame(program);
    const double submit_ns = bench_since_ns(start_ns);
    start_ns = gpulap_now_ns();
    close_frame(program);
    other_ns += bench_since_ns(start_ns);

    /* gpulap does not follow this way of waiting, so all of its collecting is left for the next one. */
    while (read_queries(program, QUERY_FRAME_BEGIN, 2) != VK_SUCCESS) {
        BENCH_REQUIRE(gpulap_now_ns() - start_ns < WAIT_LIMIT_NS);
        sched_yield();
    }
    start_ns = gpulap_now_ns();
    collect_frame(program);
    const double collect_ns = bench_since_ns(start_ns);

    BENCH_REQUIRE(!program->ResetFences(program->gpu.device, 2, program->fences));
    program->ResetQueryPool(program->gpu.device, program->queries, QUERY_FRAME_BEGIN, 2);

    figures[FIGURE_SCOPE_NS] = scopes_ns / (program->shape.buffers * program->shape.scopes);
    figures[FIGURE_RECORD_US] = record_ns / 1000;
    figures[FIGURE_SUBMIT_US] = submit_ns / 1000;
    figures[FIGURE_COLLECT_US] = collect_ns / 1000;
    figures[FIGURE_FRAME_US] = (record_ns + submit_ns + collect_ns + other_ns) / 1000;
    figures[FIGURE_GPU_US] = (double)(program->ticks[QUERY_FRAME_END] - program->ticks[QUERY_FRAME_BEGIN]) *
                             (double)program->gpu.properties.limits.timestampPeriod / 1000;
    return program->profiler ? gpulap_latest_frame(program->profiler) : NULL;
}
