/* The fixture of the driver tests; rig.h describes it. */
#include "rig.h"

#include "cover.frag.h"
#include "cover.vert.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WARM_UP_FRAMES 3
#define CHECKED_FRAMES 6

struct rig rig;

bool rig_open(void) {
    if (!gpu_open(&rig.gpu, &(struct gpu_options){.validate = rig.validate, .vulkan_1_0 = rig.mode == RIG_VULKAN_1_0}))
        return false;
    rig.workload = workload_create(&rig.gpu);
    rig.pass = gpu_create_pass(&rig.gpu, RIG_TARGET_SIZE, 1, false);
    rig.cover = create_cover_pipeline(&rig.pass, NULL);
    return true;
}

bool rig_close(void) {
    gpu_close(&rig.gpu);
    return rig.gpu.messages == 0;
}

static void note_diagnostic(void *user, const gpulap_diagnostic *diagnostic) {
    (void)user;
    if (rig.mode == RIG_VULKAN_1_0 && diagnostic->code == GPULAP_ERROR_NEEDS_RESET &&
        diagnostic->severity == GPULAP_SEVERITY_WARNING)
        return; /* any first frame gets this; the trees show what went untimed */
    rig.diagnostics[diagnostic->code]++;
    printf("gpulap: %s\n", diagnostic->message);
}

static void *allocate_counted(void *user, size_t size_bytes) {
    (void)user;
    rig.live_allocations++;
    return malloc(size_bytes);
}

static void free_counted(void *user, void *memory) {
    (void)user;
    rig.live_allocations -= memory != NULL;
    free(memory);
}

int rig_begin_test(void **state) {
    (void)state;
    rig.mark = rig.gpu.objects;
    for (uint32_t i = 0; i < RIG_BUFFERS; i++) {
        rig.primaries[i] = gpu_create_commands(&rig.gpu, &rig.gpu.graphics, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
        rig.secondaries[i] = gpu_create_commands(&rig.gpu, &rig.gpu.graphics, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    }
    spy = (struct spy){0};
    gpulap_desc desc = gpu_profiler_desc(&rig.gpu);
    desc.get_instance_proc_addr = spy_get_instance_proc_addr;
    desc.host = (gpulap_host){.allocate = allocate_counted, .free = free_counted, .log = note_diagnostic};
    return gpulap_create(&desc, &rig.profiler) == GPULAP_OK ? 0 : -1;
}

void rig_run_test(void **state) {
    ((const struct rig_test *)*state)->run();
}

int rig_end_test(void **state) {
    (void)state;
    gpu_destroy_objects(&rig.gpu, rig.mark);
    unsigned faults = gpulap_destroy(rig.profiler) != GPULAP_OK;
    for (uint32_t code = 0; code < MAX_RESULT_CODES; code++)
        faults += atomic_exchange(&rig.diagnostics[code], 0);
    const int leaks = atomic_exchange(&rig.live_allocations, 0);
    if (leaks)
        printf("gpulap leaked %d allocations\n", leaks);
    faults += rig.gpu.messages + (leaks != 0);
    rig.gpu.messages = 0;
    return faults ? -1 : 0;
}

void skip_unless(bool condition, const char *need) {
    if (condition)
        return;
    printf("skipped: this needs %s\n", need);
    skip();
}

void expect_diagnostic(gpulap_result code) {
    assert_int_not_equal(atomic_exchange(&rig.diagnostics[code], 0), 0);
}

/* ---- Recording ---- */

static void begin_buffer(VkCommandBuffer handle, VkCommandBufferUsageFlags usage) {
    const bool in_pass = usage & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    const VkCommandBufferInheritanceInfo inherited = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
                                                      .renderPass = in_pass ? rig.pass.handle : VK_NULL_HANDLE};
    const VkCommandBufferBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, .flags = usage, .pInheritanceInfo = &inherited};
    VK_CHECK(vkBeginCommandBuffer(handle, &info));
}

struct commands begin_primary(uint32_t index) {
    begin_buffer(rig.primaries[index], VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    return (struct commands){rig.primaries[index],
                             gpulap_begin_commands(rig.profiler, rig.frame, rig.primaries[index], NULL)};
}

struct commands begin_with(VkCommandBuffer handle, gpulap_commands_options options) {
    begin_buffer(handle, options.usage);
    return (struct commands){handle, gpulap_begin_commands(rig.profiler, rig.frame, handle, &options)};
}

struct commands begin_reusable(VkCommandBuffer handle, gpulap_commands_options options) {
    begin_buffer(handle, options.usage);
    return (struct commands){handle, gpulap_begin_reusable(rig.profiler, handle, &options)};
}

void end_commands(struct commands commands) {
    gpulap_end_commands(commands.rec);
    VK_CHECK(vkEndCommandBuffer(commands.handle));
}

void work(struct commands commands) {
    workload_run(commands.handle, &rig.workload, 2, 100);
}

void timed_work(struct commands commands, const char *name) {
    GPULAP_BEGIN_NAMED(commands.rec, name);
    work(commands);
    GPULAP_END(commands.rec);
}

void timed_draw(struct commands commands, const struct gpu_pipeline *pipeline, const char *name) {
    GPULAP_BEGIN_NAMED(commands.rec, name);
    gpu_bind(commands.handle, pipeline);
    vkCmdDraw(commands.handle, 3, 1, 0, 0);
    GPULAP_END(commands.rec);
}

struct gpu_pipeline create_cover_pipeline(const struct gpu_pass *pass, const void *next) {
    const struct gpu_graphics_desc desc = {.bindings = gpu_create_bindings(&rig.gpu, 0, NULL),
                                           .vertex = {cover_vert, sizeof cover_vert},
                                           .fragment = {cover_frag, sizeof cover_frag},
                                           .pass = pass,
                                           .next = next};
    return gpu_create_graphics_pipeline(&rig.gpu, &desc);
}

void execute(struct commands primary, uint32_t count, const VkCommandBuffer *secondaries) {
    gpulap_execute_commands(rig.profiler, primary.rec, count, secondaries);
    vkCmdExecuteCommands(primary.handle, count, secondaries);
}

static void note_submit(void) {
    if (!rig.first_submit_ns)
        rig.first_submit_ns = gpulap_now_ns();
}

void submit(uint32_t count, const VkCommandBuffer *commands) {
    gpulap_submit(rig.profiler, rig.frame, 0, count, commands);
    note_submit();
    gpu_submit(&rig.gpu.graphics, count, commands, VK_NULL_HANDLE);
}

void resolve(struct commands commands) {
    if (rig.mode != RIG_HOST_READ)
        gpulap_resolve(commands.rec);
}

void submit_last(struct commands commands) {
    resolve(commands);
    end_commands(commands);
    submit(1, &commands.handle);
}

VkSemaphore create_timeline(void) {
    skip_unless(rig.gpu.timeline_semaphores, "timeline semaphores");
    const VkSemaphoreTypeCreateInfo type = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                            .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &type};
    VkSemaphore timeline;
    VK_CHECK(vkCreateSemaphore(rig.gpu.device, &info, NULL, &timeline));
    gpu_own(&rig.gpu, VK_OBJECT_TYPE_SEMAPHORE, (uint64_t)timeline);
    return timeline;
}

void submit_after(const struct gpu_queue *queue, VkCommandBuffer commands, VkSemaphore timeline, uint64_t wait,
                  uint64_t signal) {
    const VkTimelineSemaphoreSubmitInfo values = {.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                                  .waitSemaphoreValueCount = 1,
                                                  .pWaitSemaphoreValues = &wait,
                                                  .signalSemaphoreValueCount = signal != 0,
                                                  .pSignalSemaphoreValues = &signal};
    const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .pNext = &values,
                               .waitSemaphoreCount = 1,
                               .pWaitSemaphores = &timeline,
                               .pWaitDstStageMask = &(VkPipelineStageFlags){VK_PIPELINE_STAGE_ALL_COMMANDS_BIT},
                               .commandBufferCount = 1,
                               .pCommandBuffers = &commands,
                               .signalSemaphoreCount = signal != 0,
                               .pSignalSemaphores = &timeline};
    note_submit();
    VK_CHECK(vkQueueSubmit(queue->handle, 1, &info, VK_NULL_HANDLE));
}

void signal_timeline(VkSemaphore timeline, uint64_t value) {
    const VkSemaphoreSignalInfo info = {
        .sType = VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, .semaphore = timeline, .value = value};
    VK_CHECK(vkSignalSemaphore(rig.gpu.device, &info));
}

/* ---- Frames ---- */

static void assert_between(const gpulap_scope *scope, int64_t begin_ns, int64_t end_ns, const char *what) {
    if (scope->duration_ns < 0 || scope->begin_ns < begin_ns || end_of(scope) > end_ns)
        fail_msg("\"%s\" lasts %lld ns, begins %lld ns after %s begins, and ends %lld ns before it ends", scope->name,
                 (long long)scope->duration_ns, (long long)(scope->begin_ns - begin_ns), what,
                 (long long)(end_ns - end_of(scope)));
}

static void assert_times_fit(const gpulap_frame *frame, int64_t finished_ns) {
    const gpulap_scope *latest[GPULAP_MAX_DEPTH] = {0}; /* the last timed scope at each depth */
    for (const gpulap_scope *scope = frame->scopes; scope < frame->scopes + frame->scope_count; scope++) {
        if (scope->status != GPULAP_STATUS_TIMED)
            continue;
        const gpulap_scope *parent = scope->depth ? &frame->scopes[scope->parent] : NULL;
        if (parent && parent->status == GPULAP_STATUS_TIMED)
            assert_between(scope, parent->begin_ns, end_of(parent), "its parent");
        const gpulap_scope *before = latest[scope->depth];
        if (before && before->queue == scope->queue)
            assert_between(scope, end_of(before), frame->begin_ns + frame->duration_ns, "the rest of the frame");
        latest[scope->depth] = scope;
        assert_true(frame->alignment_error_ns >= 0);
        assert_between(scope, rig.first_submit_ns - frame->alignment_error_ns, finished_ns + frame->alignment_error_ns,
                       "the host's wait");
    }
}

const gpulap_frame *run_frame(void (*record)(void)) {
    rig.frame = gpulap_begin_frame(rig.profiler);
    rig.first_submit_ns = 0;
    record();
    gpulap_end_frame(rig.profiler, rig.frame);
    VK_CHECK(vkDeviceWaitIdle(rig.gpu.device));
    const int64_t finished_ns = gpulap_now_ns();
    gpulap_retire_frame(rig.profiler, rig.frame);

    const gpulap_frame *frame = gpulap_latest_frame(rig.profiler);
    if (!frame || frame->id != rig.frame)
        return NULL;
    assert_times_fit(frame, finished_ns);
    return frame;
}

void warm_up(void (*record)(void)) {
    for (int i = 0; i < WARM_UP_FRAMES && rig.mode == RIG_VULKAN_1_0; i++)
        run_frame(record);
}

void assert_tree(const gpulap_frame *frame, const char *expected) {
    assert_non_null(frame);
    char text[1024] = "";
    for (uint32_t i = 0; i < frame->scope_count; i++) {
        const gpulap_scope *scope = &frame->scopes[i];
        const bool last = i + 1 == frame->scope_count, timed = scope->status == GPULAP_STATUS_TIMED;
        const int rise = scope->depth - (last ? 0 : scope[1].depth);
        const char *separator = last ? "" : " ";
        const size_t length = strlen(text);
        snprintf(text + length, sizeof text - length, "%s%s%s%.*s%s", scope->name, timed ? "" : ":",
                 timed ? "" : gpulap_status_name(scope->status), MAX(rise, 0), "))))))))", rise < 0 ? "(" : separator);
    }
    assert_string_equal(text, expected);
}

const gpulap_frame *expect_tree(void (*record)(void), const char *expected) {
    warm_up(record);
    for (int i = 0; i < CHECKED_FRAMES; i++)
        assert_tree(run_frame(record), expected);
    return gpulap_latest_frame(rig.profiler);
}

const gpulap_scope *scope_named(const gpulap_frame *frame, const char *name) {
    const gpulap_scope *scope = gpulap_find_scope(frame, name);
    assert_non_null(scope);
    return scope;
}
