/* Threads that create, name, dispatch and destroy pipelines on one device, while sinks come and go. */
#include "pipelines/rig.h"

#include <gpulap/cpu.h>

#include <stdio.h>
#include <stdlib.h>

#define ROUNDS 300
#define KEPT_PIPELINES 40 /* by each thread, so that the table grows, and then reuses its entries */

static const uint32_t queues[] = {MOCK_GRAPHICS, MOCK_SECOND_GRAPHICS, MOCK_COMPUTE};

static _Atomic uint32_t running;

/* Found beforehand, since looking one up writes to the compiler's state. */
static struct {
    PFN_vkCreateShaderModule CreateShaderModule;
    PFN_vkDestroyShaderModule DestroyShaderModule;
    PFN_vkCreateComputePipelines CreateComputePipelines;
    PFN_vkDestroyPipeline DestroyPipeline;
    PFN_vkSetDebugUtilsObjectNameEXT SetDebugUtilsObjectNameEXT;
    PFN_vkCmdBindPipeline CmdBindPipeline;
} vk;

static VkComputePipelineCreateInfo common_info;

struct worker {
    struct test_thread thread;
    uint32_t queue;
    VkFence fence;
};

struct tally {
    int64_t common_creations, common_registers; /* the latest */
    uint64_t creation_scopes;
    uint64_t right, wrong; /* dispatches, whose pipeline's name begins with the ticks that they must take */
};

static void tally_events(void *user, const gpulap_event *events, size_t count) {
    struct tally *tally = user;
    for (const gpulap_event *event = events; event != events + count; event++) {
        if (event->kind == GPULAP_EVENT_END)
            tally->creation_scopes += strstr(event->name, "vkCreateComputePipelines ") != NULL;
        if (event->kind != GPULAP_EVENT_PIPELINE || !strstr(event->name, "common.comp"))
            continue;
        if (strcmp(event->site->category, GPULAP_PIPELINE_CREATIONS) == 0)
            tally->common_creations = event->as.value;
        else if (strcmp(event->site->category, "Registers") == 0)
            tally->common_registers = event->as.value;
    }
}

static void tally_dispatches(void *user, const gpulap_frame *frame) {
    struct tally *tally = user;
    for (const gpulap_scope *scope = frame->scopes; scope != frame->scopes + frame->scope_count; scope++)
        ++*(scope->duration_ns == strtol(scope->name, NULL, 10) ? &tally->right : &tally->wrong);
}

static gpulap_sink_id add_tally(struct tally *tally) {
    const gpulap_sink sink = {.user = tally, .frame = tally_dispatches, .events = tally_events};
    gpulap_sink_id id;
    assert_int_equal(gpulap_add_sink(app->f->profiler, &sink, &id), GPULAP_OK);
    return id;
}

/* In one call, with the one that all threads create. The first is named by its file, and the second by hand. */
static void create_pair(uint32_t ticks, VkPipeline made[2]) {
    char file[32], name[32];
    (void)snprintf(file, sizeof file, "%u.comp", (unsigned)ticks);
    (void)snprintf(name, sizeof name, "%u ticks", (unsigned)ticks + 1);
    VkComputePipelineCreateInfo infos[] = {common_info, common_info};
    const VkShaderModuleCreateInfo code = assemble((struct source){.file = file});
    MUST(vk.CreateShaderModule(app->device, &code, NULL, &infos[0].stage.module));
    MUST(vk.CreateComputePipelines(app->device, VK_NULL_HANDLE, 2, infos, NULL, made));
    vk.DestroyShaderModule(app->device, infos[0].stage.module, NULL);
    const VkDebugUtilsObjectNameInfoEXT naming = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL,
                                                  VK_OBJECT_TYPE_PIPELINE, (uint64_t)made[1], name};
    MUST(vk.SetDebugUtilsObjectNameEXT(app->device, &naming));
}

static void work(void *argument) {
    const struct worker *worker = argument;
    VkCommandPool pool = app_create_pool(app, worker->queue % MOCK_FAMILY_COUNT, 0);
    VkCommandBuffer commands = app_allocate_from(app, pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    VkPipeline kept[KEPT_PIPELINES] = {0};
    for (uint32_t round = 0; round < ROUNDS; round++) {
        VkPipeline *pair = &kept[2 * round % KEPT_PIPELINES];
        const uint32_t ticks = 1 + 2 * (round * MOCK_QUEUE_COUNT + worker->queue);
        for (uint32_t i = 0; i < 2; i++)
            vk.DestroyPipeline(app->device, pair[i], NULL);
        create_pair(ticks, pair);
        app_begin(app, commands, 0);
        for (uint32_t i = 0; i < 2; i++) {
            vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pair[i]);
            app->vk.CmdDispatch(commands, ticks + i, 1, 1);
        }
        app_end(app, commands);
        MUST(app_submit_batches(app, worker->queue, 1, &(struct app_batch){.count = 1, .commands = &commands},
                                worker->fence));
        app_wait(app, worker->fence);
    }
    app->vk.DestroyCommandPool(app->device, pool, NULL);
    running--;
}

static void no_creation_is_lost_and_each_dispatch_has_its_own_pipelines_name(void **state) {
    for (size_t i = 0; i < COUNT_OF(queues); i++)
        ((struct app *)*state)->options.queues |= 1u << queues[i];
    ((struct app *)*state)->f->forget_frames = compiler_has_statistics = true;
    start(state, GPULAP_AUTO_DRAWS | GPULAP_AUTO_SHADER_STATISTICS);
#define FIND(name) vk.name = VK(name)
    FIND(CreateShaderModule), FIND(DestroyShaderModule), FIND(CreateComputePipelines), FIND(DestroyPipeline);
    FIND(SetDebugUtilsObjectNameEXT), FIND(CmdBindPipeline);
    common_info = compute_info((struct source){.file = "common.comp"});
    struct tally tally = {0}, late = {0};
    add_tally(&tally);

    struct worker workers[COUNT_OF(queues)];
    running = COUNT_OF(queues);
    for (size_t i = 0; i < COUNT_OF(queues); i++) {
        workers[i] = (struct worker){.queue = queues[i], .fence = app_create_fence(app)};
        assert_true(test_thread_start(&workers[i].thread, work, &workers[i]));
    }
    while (running) {
        const gpulap_sink_id id = add_tally(&late);
        gpulap_flush(app->f->profiler);
        gpulap_remove_sink(app->f->profiler, id);
        test_sleep_a_millisecond();
    }
    for (size_t i = 0; i < COUNT_OF(queues); i++)
        test_thread_join(&workers[i].thread);
    add_tally(&late);
    app_stop(app);

    const uint64_t calls = COUNT_OF(queues) * ROUNDS;
    assert_int_equal(tally.creation_scopes, calls);
    assert_int_equal(tally.common_creations, calls);
    assert_int_equal(late.common_creations, calls);
    assert_int_equal(tally.common_registers, 40);
    assert_int_equal(tally.wrong, 0);
    assert_int_equal(tally.right, 2 * calls);
}

int main(void) {
    const struct CMUnitTest tests[] = {APP_TEST(no_creation_is_lost_and_each_dispatch_has_its_own_pipelines_name)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
