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
#define LARGE_MODULE_WORDS (1024 * 1024 / 4)

struct job {
    const char *name;
    double (*trial)(void *program);
    uint32_t count; /* of passes, of dispatches, or of the words of a module that are names */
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

/* The shader with its first OpName repeated, which the layer reads, and then OpNop in its function, which it hashes. */
static void make_large_module(uint32_t *words, uint32_t name_words) {
    enum {
        OP_NAME = 5,
        HEADER_WORDS = 5,
        LAST_WORDS = 2 /* OpReturn and OpFunctionEnd */
    };
    size_t name = HEADER_WORDS;
    while ((cover_vert[name] & 0xffff) != OP_NAME)
        name += cover_vert[name] >> 16;
    const size_t length = cover_vert[name] >> 16, middle = COUNT_OF(cover_vert) - LAST_WORDS - name;
    size_t count = name;
    memcpy(words, cover_vert, name * sizeof *words);
    for (; count < name_words; count += length)
        memcpy(words + count, cover_vert + name, length * sizeof *words);
    memcpy(words + count, cover_vert + name, middle * sizeof *words);
    for (count += middle; count < LARGE_MODULE_WORDS - LAST_WORDS; count++)
        words[count] = 1 << 16;
    memcpy(words + count, cover_vert + name + middle, LAST_WORDS * sizeof *words);
}

static double create_module(void *user) {
    const struct program *program = user;
    static uint32_t words[LARGE_MODULE_WORDS];
    make_large_module(words, program->job->count);
    const VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = sizeof words,
                                           .pCode = words};
    VkShaderModule module;
    const int64_t start_ns = gpulap_now_ns();
    VK_CHECK(vkCreateShaderModule(program->gpu.device, &info, NULL, &module));
    const double time_us = bench_since_ns(start_ns) / 1000;
    vkDestroyShaderModule(program->gpu.device, module, NULL);
    return time_us;
}

static double create_pipeline(void *user) {
    struct program *program = user;
    const struct gpu_object *mark = program->gpu.objects;
    const int64_t start_ns = gpulap_now_ns();
    gpu_create_graphics_pipeline(&program->gpu, &(struct gpu_graphics_desc){.bindings = program->cover.bindings,
                                                                            .vertex = {cover_vert, sizeof cover_vert},
                                                                            .pass = &program->pass});
    const double time_us = bench_since_ns(start_ns) / 1000;
    gpu_destroy_objects(&program->gpu, mark);
    return time_us;
}

static void compare(struct program *bare, struct program *layered) {
    static const struct job jobs[] = {
        {"record 10,000 draws in 50 passes", record_passes, 50, false, 1.05},
        {"the same, with push constants", record_passes, 50, true, 1.05},
        {"record 100,000 draws in 500 passes", record_passes, 500, false, 1.05},
        {"record 1,000 dispatches and barriers", record_dispatches, 1000, false, BENCH_NO_TARGET},
        {"submit one dispatch and wait", submit_and_wait, 1, false, BENCH_NO_TARGET},
        {"create a small pipeline and its module", create_pipeline, 1, false, BENCH_NO_TARGET},
        {"create a module of 1 MiB", create_module, 0, false, BENCH_NO_TARGET},
        {"the same, of which half is names", create_module, LARGE_MODULE_WORDS / 2, false, BENCH_NO_TARGET},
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
