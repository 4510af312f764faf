/* Threads that record, submit, wait, poll and end frames on one device at once. */
#include "track/app.h"

#define ROUNDS 1500
#define BUFFERS 4

struct shared {
    struct app *app;
    _Atomic uint32_t running;
    uint64_t right, wrong; /* scopes, whose value is the ticks that they must take */
};

struct worker {
    struct test_thread thread;
    struct shared *shared;
    uint32_t queue;
    VkFence fence;
    VkSemaphore timeline;
};

static void check_scopes(void *user, const gpulap_frame *frame) {
    struct shared *shared = user;
    for (uint32_t i = 0; i < frame->scope_count; i++) {
        const gpulap_scope *scope = &frame->scopes[i];
        ++*(scope->detail && scope->duration_ns == scope->detail->value ? &shared->right : &shared->wrong);
    }
}

static void record(const struct app *app, VkCommandBuffer commands, uint32_t ticks) {
    app_begin(app, commands, 0);
    GPULAP_CMD_BEGIN_NAMED(commands, "job");
    gpulap_cmd_set_value(commands, ticks);
    app_work(app, commands, ticks);
    GPULAP_CMD_END(commands);
    app_end(app, commands);
}

/* Has a queue of its own, and makes its pool anew now and then. */
static void work(void *argument) {
    const struct worker *worker = argument;
    const struct app *app = worker->shared->app;
    VkCommandPool pool = VK_NULL_HANDLE;
    VkCommandBuffer buffers[BUFFERS];
    for (uint32_t round = 0; round < ROUNDS; round++) {
        if (round % 50 == 0) {
            app->vk.DestroyCommandPool(app->device, pool, NULL);
            pool = app_create_pool(app, worker->queue % MOCK_FAMILY_COUNT, 0);
            for (uint32_t i = 0; i < BUFFERS; i++)
                buffers[i] = app_allocate_from(app, pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
        }
        for (uint32_t i = 0; i < BUFFERS && round % 5 != 4; i++)
            record(app, buffers[i], 1 + (uint32_t)(hash_number(round * 64 + worker->queue * BUFFERS + i) % 1000));
        const struct app_batch batch = {BUFFERS, buffers, .signal = worker->timeline, .signal_value = round + 1};
        MUST(app_submit_batches(app, worker->queue, 1, &batch, round % 3 ? VK_NULL_HANDLE : worker->fence));
        if (round % 3 == 0)
            app_wait(app, worker->fence);
        else if (round % 3 == 1)
            app_wait_for_value(app, worker->timeline, round + 1);
        else
            mock_run_queue(app->f->mock, worker->queue); /* which gpulap does not see */
    }
    app->vk.DestroyCommandPool(app->device, pool, NULL);
    worker->shared->running--;
}

static void run_workers(struct app *app, bool marks_frames) {
    static const uint32_t queues[] = {MOCK_GRAPHICS, MOCK_SECOND_GRAPHICS, MOCK_COMPUTE, MOCK_TRANSFER};
    struct worker workers[COUNT_OF(queues)];
    struct shared shared = {app, COUNT_OF(queues), 0, 0};
    for (uint32_t i = 0; i < COUNT_OF(queues); i++)
        app->options.queues |= 1u << queues[i];
    app->f->forget_frames = true;
    app_start(app);
    gpulap_profiler *profiler = app->f->profiler;
    gpulap_add_sink(profiler, &(gpulap_sink){.user = &shared, .frame = check_scopes}, NULL);
    for (uint32_t i = 0; i < COUNT_OF(queues); i++) {
        workers[i] = (struct worker){.shared = &shared,
                                     .queue = queues[i],
                                     .fence = app_create_fence(app),
                                     .timeline = app_create_timeline(app)};
        assert_true(test_thread_start(&workers[i].thread, work, &workers[i]));
    }
    for (uint32_t turn = 0; shared.running; turn++) {
        MUST(app->vk.GetSemaphoreCounterValue(app->device, workers[turn % COUNT_OF(queues)].timeline, &(uint64_t){0}));
        if (marks_frames)
            gpulap_mark_frame(profiler);
        gpulap_free_frame(profiler, gpulap_copy_latest_frame(profiler));
        if (turn % 16 == 0)
            gpulap_flush(profiler);
        if (turn % 256 == 0)
            test_sleep_a_millisecond();
    }
    for (uint32_t i = 0; i < COUNT_OF(queues); i++)
        test_thread_join(&workers[i].thread);
    app_stop(app);
    assert_int_equal(shared.wrong, 0);
    assert_int_equal(shared.right, COUNT_OF(queues) * ROUNDS * BUFFERS);
}

static void each_thread_submits_frames_of_its_own(void **state) {
    run_workers(*state, false);
}

static void one_thread_marks_frames_while_others_submit(void **state) {
    struct app *app = *state;
    app->f->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    run_workers(app, true);
}

static void the_same_where_results_are_copied(void **state) {
    struct app *app = *state;
    app->f->config.families[MOCK_TRANSFER].flags |= VK_QUEUE_COMPUTE_BIT; /* so that it can copy results */
    app->f->config.lavapipe = app->options.uses_submit_2 = true;
    run_workers(app, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        APP_TEST(each_thread_submits_frames_of_its_own),
        APP_TEST(one_thread_marks_frames_while_others_submit),
        APP_TEST(the_same_where_results_are_copied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
