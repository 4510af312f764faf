/* What the layer adds to a program's own calls: the same work on a device with it and on one without. */
#include "bench.h"

#include "common/workload.h"
#include "cover.vert.h"
#include "layer/manifest.h"

#ifdef BENCH_HAS_LAYER
#define HAS_LAYER true
#else
#define HAS_LAYER false
#endif

#define DRAWS_A_PASS 200

struct job {
    const char *name;
    double (*trial)(void *program);
    uint32_t count; /* of passes, or of dispatches */
    bool pushes;    /* each draw has constants of its own */
    double at_most;
};

struct program {
    struct gpu gpu;
    struct gpu_pass pass;
    struct gpu_pipeline cover, workload;
    VkCommandBuffer commands;
    VkFence fence;
    PFN_vkCmdDraw draw; /* the device's own, as an engine has them: the loader's stubs would dilute the ratio */
    PFN_vkCmdPushConstants push;
    const struct job *job;
};

static bool open_program(struct program *program) {
    struct gpu *gpu = &program->gpu;
    if (!gpu_open(gpu, NULL))
        return false;
    program->pass = gpu_create_pass(gpu, (VkExtent2D){16, 16}, 0, true);
    const struct gpu_graphics_desc cover = {.bindings = gpu_create_bindings(gpu, 0, NULL),
                                            .vertex = {cover_vert, sizeof cover_vert},
                                            .pass = &program->pass};
    program->cover = gpu_create_graphics_pipeline(gpu, &cover);
    program->workload = workload_create(gpu);
    program->commands = gpu_create_commands(gpu, &gpu->graphics, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    program->fence = gpu_create_fence(gpu, false);
    program->draw = (PFN_vkCmdDraw)vkGetDeviceProcAddr(gpu->device, "vkCmdDraw");
    program->push = (PFN_vkCmdPushConstants)vkGetDeviceProcAddr(gpu->device, "vkCmdPushConstants");
    return true;
}

static double record_passes(void *user) {
    const struct program *program = user;
    VkCommandBuffer commands = program->commands;
    const int64_t start_ns = gpulap_now_ns();
    gpu_begin_commands(commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    for (uint32_t pass = 0; pass < program->job->count; pass++) {
        gpu_begin_pass(commands, &program->pass, VK_SUBPASS_CONTENTS_INLINE);
        gpu_bind(commands, &program->cover);
        for (uint32_t draw = 0; draw < DRAWS_A_PASS; draw++) {
            if (program->job->pushes)
                program->push(commands, program->cover.bindings.layout, VK_SHADER_STAGE_ALL, 0, sizeof draw, &draw);
            program->draw(commands, 3, 1, 0, 0);
        }
        vkCmdEndRenderPass(commands);
    }
    VK_CHECK(vkEndCommandBuffer(commands));
    return bench_since_ns(start_ns) / 1000;
}

static double record_dispatches(void *user) {
    const struct program *program = user;
    const int64_t start_ns = gpulap_now_ns();
    gpu_begin_commands(program->commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    for (uint32_t i = 0; i < program->job->count; i++)
        workload_run(program->commands, &program->workload, 1, 1);
    VK_CHECK(vkEndCommandBuffer(program->commands));
    return bench_since_ns(start_ns) / 1000;
}

static double submit_and_wait(void *user) {
    const struct program *program = user;
    record_dispatches(user);
    const int64_t start_ns = gpulap_now_ns();
    gpu_submit(&program->gpu.graphics, 1, &program->commands, program->fence);
    gpu_wait(&program->gpu, program->fence);
    return bench_since_ns(start_ns) / 1000;
}

static void compare(struct program *bare, struct program *layered) {
    static const struct job jobs[] = {
        {"record 10,000 draws in 50 passes", record_passes, 50, false, 1.05},
        {"the same, with push constants", record_passes, 50, true, 1.05},
        {"record 100,000 draws in 500 passes", record_passes, 500, false, 1.05},
        {"record 1,000 dispatches and barriers", record_dispatches, 1000, false, BENCH_NO_TARGET},
        {"submit one dispatch and wait", submit_and_wait, 1, false, BENCH_NO_TARGET},
    };
    bench_table("The layer, microseconds", "without|with|with/without");
    for (const struct job *job = jobs; job != jobs + COUNT_OF(jobs); job++) {
        struct bench_entry entries[] = {{.trial = job->trial, .user = bare}, {.trial = job->trial, .user = layered}};
        bare->job = layered->job = job;
        bench_measure(entries, 2, 3, job->count == 500 ? 21 : 201);
        bench_row("%s", job->name);
        bench_cell(entries[0].result);
        bench_cell(entries[1].result);
        bench_figure(entries[1].result.median / entries[0].result.median, job->at_most);
    }
    bench_note("on %s", bare->gpu.properties.deviceName);
}

void bench_suite_layer(void) {
    struct program bare, layered;
    if (!HAS_LAYER || !open_program(&bare))
        return;
    char folder[] = "/tmp/gpulap-bench-XXXXXX", path[sizeof folder + 16];
    BENCH_REQUIRE(mkdtemp(folder));
    (void)snprintf(path, sizeof path, "%s/layer.gpulap", folder);
    setenv("GPULAP_OUTPUT", path, 1);
    enable_layer();
    BENCH_REQUIRE(open_program(&layered));
    unsetenv("VK_INSTANCE_LAYERS");
    compare(&bare, &layered);
    gpu_close(&layered.gpu);
    gpu_close(&bare.gpu);
    BENCH_REQUIRE(remove(path) == 0); /* so the layer was there */
    (void)remove(folder);
}
