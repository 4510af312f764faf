/* The CPU scopes of hooked calls, and what each submission waits for. */
#include "track/app.h"

#include "cpu/listener.h"

#include <stdio.h>

/* ---- CPU scopes ---- */

static struct listener listener;

struct heard_scope {
    const char *category;
    int64_t duration_ns;
};
static struct heard_scope heard[16];
static size_t heard_count;

static void keep_scopes(void *user, const gpulap_event *events, size_t count) {
    (void)user;
    for (size_t i = 0; i < count; i++)
        if (events[i].kind == GPULAP_EVENT_END && heard_count < COUNT_OF(heard))
            heard[heard_count++] = (struct heard_scope){events[i].site->category, events[i].as.value};
}

static void listen_from_now(const struct app *app) {
    listen_to(app->f->profiler, &listener);
    heard_count = 0;
    gpulap_add_sink(app->f->profiler, &(gpulap_sink){.events = keep_scopes}, NULL);
}

static void assert_scope(size_t index, const char *category, int64_t duration_ns) {
    assert_string_equal(heard[index].category, category);
    assert_int_equal(heard[index].duration_ns, duration_ns);
}

static VkFence submit_with_fence(struct app *app, uint32_t ticks) {
    const VkFence fence = app_create_fence(app);
    const VkCommandBuffer commands = app_record_scope(app, "work", ticks);
    app_submit(app, 1, &commands, fence);
    return fence;
}

static struct app *start(void **state) {
    struct app *app = *state;
    app->options.queues = 1u << MOCK_COMPUTE;
    app->options.memory_off = true;
    app->f->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    app_start(app);
    return app;
}

static void each_call_is_a_scope_that_ends_before_its_frame(void **state) {
    struct app *app = start(state);
    const VkSwapchainKHR swapchain = app_create_swapchain(app);
    listen_from_now(app);
    MUST(app_present(app, 1, &swapchain)); /* a device that is only probed has no scopes */
    app_wait_idle(app);
    VkDeviceMemory memory;
    MUST(app->vk.AllocateMemory(
        app->device, &(VkMemoryAllocateInfo){VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, 64, 0}, NULL, &memory));
    app->vk.FreeMemory(app->device, memory, NULL);
    app_wait(app, submit_with_fence(app, 700));
    const VkFence fence = submit_with_fence(app, 300);
    MUST(app_present(app, 1, &swapchain));
    MUST(WAITING(app->vk.QueueWaitIdle(app->queues[MOCK_GRAPHICS])));
    MUST(app->vk.GetFenceStatus(app->device, fence));
    assert_heard(app->f->profiler, &listener,
                 "+vkAllocateMemory -vkAllocateMemory +vkFreeMemory -vkFreeMemory +vkQueueSubmit -vkQueueSubmit "
                 "+vkWaitForFences -vkWaitForFences +vkQueueSubmit -vkQueueSubmit "
                 "+vkAcquireNextImageKHR -vkAcquireNextImageKHR +vkQueuePresentKHR -vkQueuePresentKHR |frame "
                 "+vkQueueWaitIdle -vkQueueWaitIdle ");
    assert_scope(0, GPULAP_CATEGORY_ALLOCATION, 0);
    assert_scope(2, GPULAP_CATEGORY_SUBMIT, 0);
    assert_scope(3, GPULAP_CATEGORY_GPU_WAIT, 700);
    assert_scope(7, GPULAP_CATEGORY_GPU_WAIT, 300);
}

static void a_swapchain_gives_its_mode_to_its_calls_and_its_fence(void **state) {
    struct app *app = start(state);
    const VkSwapchainKHR with_vsync = app_create_swapchain(app);
    app->options.has_no_vsync = true;
    const VkSwapchainKHR without = app_create_swapchain(app);
    const VkFence fence = submit_with_fence(app, 1);
    app_wait(app, fence);
    listen_from_now(app);
    MUST(app_present(app, 1, &with_vsync));
    uint32_t image;
    MUST(app->vk.AcquireNextImageKHR(app->device, without, UINT64_MAX, VK_NULL_HANDLE, fence, &image));
    app_wait(app, fence);
    app_submit(app, 0, NULL, fence);
    app_wait(app, fence);
    assert_heard(app->f->profiler, &listener, NULL);
    const char *const categories[] = {
        GPULAP_CATEGORY_PRESENT,           GPULAP_CATEGORY_PRESENT, GPULAP_CATEGORY_IMMEDIATE_PRESENT,
        GPULAP_CATEGORY_IMMEDIATE_PRESENT, GPULAP_CATEGORY_SUBMIT,  GPULAP_CATEGORY_GPU_WAIT};
    for (size_t i = 0; i < COUNT_OF(categories); i++)
        assert_scope(i, categories[i], 0);
}

static void a_category_can_be_switched_off(void **state) {
    struct app *app = start(state);
    listen_from_now(app);
    gpulap_set_cpu_category(app->f->profiler, GPULAP_CATEGORY_SUBMIT, false);
    app_wait(app, submit_with_fence(app, 1));
    assert_heard(app->f->profiler, &listener, "|submit +vkWaitForFences -vkWaitForFences ");
}

enum poll {
    POLL_FENCE,
    POLL_FENCE_WITHOUT_TIMEOUT,
    POLL_VALUE,
    POLL_VALUE_WITHOUT_TIMEOUT
};

struct polled_work {
    VkFence fence;
    VkSemaphore timeline;
};

static struct polled_work submit_polled_work(struct app *app) {
    const struct polled_work work = {app_create_fence(app), app_create_timeline(app)};
    const VkCommandBuffer commands = app_record_scope(app, "work", 0);
    MUST(app_submit_batches(app, MOCK_GRAPHICS, 1,
                            &(struct app_batch){1, &commands, .signal = work.timeline, .signal_value = 1}, work.fence));
    return work;
}

static void poll_work(const struct app *app, struct polled_work work, enum poll way, int count, int64_t pause_ns) {
    for (uint64_t value = 1; count--; mock_sleep(pause_ns)) {
        const VkSemaphoreWaitInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, NULL, 0, 1, &work.timeline, &value};
        if (way == POLL_FENCE)
            app->vk.GetFenceStatus(app->device, work.fence);
        else if (way == POLL_FENCE_WITHOUT_TIMEOUT)
            app->vk.WaitForFences(app->device, 1, &work.fence, VK_TRUE, 0);
        else if (way == POLL_VALUE)
            app->vk.GetSemaphoreCounterValue(app->device, work.timeline, &value);
        else
            app->vk.WaitSemaphores(app->device, &info, 0);
    }
}

static void finish_and_poll(const struct app *app, struct polled_work work, enum poll way) {
    mock_run(app->f->mock);
    poll_work(app, work, way, 1, 0);
}

static void a_spin_is_one_wait(void **state) {
    struct app *app = start(state);
    gpulap_set_cpu_category(app->f->profiler, GPULAP_CATEGORY_SUBMIT, false);
    listen_from_now(app);
    for (enum poll way = POLL_FENCE; way <= POLL_VALUE_WITHOUT_TIMEOUT; way++) {
        const struct polled_work work = submit_polled_work(app);
        mock_sleep(500);
        poll_work(app, work, way, 1000, 400);
        mock_sleep(5000000); /* preempted */
        finish_and_poll(app, work, way);
    }
    const struct polled_work with_sleeps = submit_polled_work(app);
    poll_work(app, with_sleeps, POLL_FENCE, 4, 1100000);
    finish_and_poll(app, with_sleeps, POLL_FENCE);
    const struct polled_work then_blocking = submit_polled_work(app);
    poll_work(app, then_blocking, POLL_FENCE, 10, 100);
    app_wait(app, then_blocking.fence);
    assert_heard(app->f->profiler, &listener,
                 "|submit +vkGetFenceStatus -vkGetFenceStatus |submit +vkWaitForFences -vkWaitForFences "
                 "|submit +vkGetSemaphoreCounterValue -vkGetSemaphoreCounterValue "
                 "|submit +vkWaitSemaphores -vkWaitSemaphores |submit +vkGetFenceStatus -vkGetFenceStatus "
                 "|submit +vkGetFenceStatus -vkGetFenceStatus +vkWaitForFences -vkWaitForFences ");
    for (size_t i = 0; i < 4; i++)
        assert_scope(i, GPULAP_CATEGORY_GPU_WAIT, 5400000);
    assert_scope(4, GPULAP_CATEGORY_GPU_WAIT, 4400000);
    assert_scope(5, GPULAP_CATEGORY_GPU_WAIT, 1000);
}

static void polls_between_other_work_are_no_wait(void **state) {
    struct app *app = start(state);
    gpulap_set_cpu_category(app->f->profiler, GPULAP_CATEGORY_SUBMIT, false);
    listen_from_now(app);
    struct polled_work work = submit_polled_work(app);
    poll_work(app, work, POLL_FENCE, 10, 4000000); /* now and then */
    finish_and_poll(app, work, POLL_FENCE);

    work = submit_polled_work(app);
    poll_work(app, work, POLL_VALUE, 500, 200); /* once for each object that awaits its end, and then it works */
    mock_sleep(1500000);
    finish_and_poll(app, work, POLL_VALUE);

    work = submit_polled_work(app);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    poll_work(app, work, POLL_VALUE, 1000, 2000); /* before each draw */
    finish_and_poll(app, work, POLL_VALUE);
    app_end(app, commands);
    assert_heard(app->f->profiler, &listener, "|submit |submit |submit ");
}

/* ---- Submissions ---- */

/* Such as "0.1=10-30(wait a=2 by 1.1)": the queue, the number, the times since `start_ns`, and the semaphores. */
static const char *submissions_of(const gpulap_frame *frame, int64_t start_ns) {
    static const char *const signallers[] = {" by unknown", " by %d.%d", " by host at %d", " by display"};
    static char text[1024];
    char *end = text;
    for (const gpulap_submission *each = frame->submissions; each != frame->submissions + frame->submission_count;
         each++) {
        end += sprintf(end, "%s%d.%d=%d-%d", end == text ? "" : " ", each->queue, (int)each->number,
                       (int)(each->begin_ns - start_ns), (int)(each->end_ns - start_ns));
        for (uint32_t i = 0; i < each->semaphore_count; i++) {
            const gpulap_semaphore_use *use = &each->semaphores[i];
            end += sprintf(end, "(%s %s=%d", use->is_signal ? "signal" : "wait", use->name, (int)use->value);
            if (!use->is_signal)
                end += sprintf(end, signallers[use->signaller],
                               use->signaller == GPULAP_SIGNALLER_HOST ? (int)(use->signal_ns - start_ns)
                                                                       : use->signaller_queue,
                               (int)use->signaller_number);
            end += sprintf(end, ")");
        }
    }
    return text;
}

/* With no scope. Zero ticks is a batch without buffers. */
static void submit_work(struct app *app, uint32_t queue, uint32_t ticks, struct app_batch batch) {
    const VkCommandBuffer commands = app_record(app, queue, 0);
    app_work(app, commands, ticks);
    app_end(app, commands);
    batch.commands = &commands;
    batch.count = ticks != 0;
    MUST(app_submit_batches(app, queue, 1, &batch, VK_NULL_HANDLE));
}

static const gpulap_frame *finish_frame(struct app *app) {
    gpulap_mark_frame(app->f->profiler);
    app_wait_idle(app);
    return app_last_frame(app);
}

static void signal_on_host(const struct app *app, VkSemaphore timeline, uint64_t value) {
    MUST(app->vk.SignalSemaphore(
        app->device, &(VkSemaphoreSignalInfo){VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, timeline, value}));
}

static void assert_waits_find_their_signallers(struct app *app) {
    const VkSemaphore particles = app_create_timeline(app), streamed = app_create_timeline(app);
    const VkSemaphore image = app_create_binary_semaphore(app);
    app_name(app, VK_OBJECT_TYPE_SEMAPHORE, (uint64_t)particles, "particles");
    uint32_t index;
    MUST(
        app->vk.AcquireNextImageKHR(app->device, app_create_swapchain(app), UINT64_MAX, image, VK_NULL_HANDLE, &index));
    const int64_t start_ns = gpulap_now_ns();
    submit_work(app, MOCK_GRAPHICS, 10, (struct app_batch){.wait = particles, .wait_value = 2});
    submit_work(app, MOCK_GRAPHICS, 20, (struct app_batch){.wait = image, .wait_value = 99});
    submit_work(app, MOCK_COMPUTE, 30,
                (struct app_batch){.wait = streamed, .wait_value = 1, .signal = particles, .signal_value = 3});
    mock_sleep(100);
    signal_on_host(app, streamed, 1);
    const char *const expected = "0.1=130-140(wait particles=2 by 1.1) 0.2=140-160(wait semaphore 3=0 by display) "
                                 "1.1=100-130(wait semaphore 2=1 by host at 100)(signal particles=3)";
    assert_string_equal(submissions_of(finish_frame(app), start_ns), expected);

    gpulap_frame *copy = gpulap_copy_latest_frame(app->f->profiler);
    app_name(app, VK_OBJECT_TYPE_SEMAPHORE, (uint64_t)particles, "renamed");
    for (uint64_t value = 4; value < 8; value++) {
        submit_work(app, MOCK_GRAPHICS, 10, (struct app_batch){.signal = particles, .signal_value = value});
        finish_frame(app);
    }
    assert_string_equal(submissions_of(copy, start_ns), expected);
    gpulap_free_frame(app->f->profiler, copy);
}

static void each_wait_finds_its_signaller_even_if_that_comes_later(void **state) {
    assert_waits_find_their_signallers(start(state));
}

static void so_it_does_with_the_second_form_of_submit(void **state) {
    ((struct app *)*state)->options.uses_submit_2 = true;
    assert_waits_find_their_signallers(start(state));
}

static void a_batch_without_buffers_lends_its_semaphores_to_its_neighbours(void **state) {
    struct app *app = start(state);
    const VkSemaphore binary = app_create_binary_semaphore(app);
    const int64_t start_ns = gpulap_now_ns();
    submit_work(app, MOCK_COMPUTE, 30, (struct app_batch){0});
    submit_work(app, MOCK_COMPUTE, 0, (struct app_batch){.signal = binary});
    submit_work(app, MOCK_GRAPHICS, 0, (struct app_batch){.wait = binary});
    submit_work(app, MOCK_GRAPHICS, 10, (struct app_batch){0});
    assert_string_equal(submissions_of(finish_frame(app), start_ns), "0.1=30-40(wait semaphore 1=0 by 1.1) 1.1=0-30");
}

static void hundreds_of_pending_waits_keep_their_signals(void **state) {
    struct app *app = start(state);
    const VkSemaphore timeline = app_create_timeline(app);
    for (uint64_t value = 1; value <= 300; value++)
        submit_work(app, MOCK_GRAPHICS, 1, (struct app_batch){.wait = timeline, .wait_value = value});
    const int64_t start_ns = gpulap_now_ns();
    for (uint64_t value = 1; value <= 300; value++, mock_sleep(1))
        signal_on_host(app, timeline, value);
    const gpulap_frame *frame = finish_frame(app);
    assert_int_equal(frame->submission_count, 300);
    for (uint32_t i = 0; i < 300; i++)
        assert_int_equal(frame->submissions[i].semaphores[0].signal_ns, start_ns + i);
}

static void semaphores_of_each_frame_keep_their_names_and_take_no_more_memory(void **state) {
    struct app *app = start(state);
    app->f->forget_frames = true;
    const VkSemaphore timeline = app_create_timeline(app);
    const VkCommandBuffer commands = app_record_scope(app, "work", 1);
    uint64_t settled_bytes = 0;
    for (uint64_t value = 1; value <= 2000; value++) {
        const VkSemaphore made = app_create_binary_semaphore(app);
        signal_on_host(app, timeline, value);
        MUST(app_submit_batches(app, MOCK_GRAPHICS, 1,
                                &(struct app_batch){1, &commands, timeline, made, .wait_value = value},
                                VK_NULL_HANDLE));
        mock_run(app->f->mock);
        app->vk.DestroySemaphore(app->device, app->semaphores.items[--app->semaphores.count], NULL);
        const gpulap_submission *submission = finish_frame(app)->submissions;
        assert_int_equal(submission->semaphores[0].signaller, GPULAP_SIGNALLER_HOST);
        assert_string_equal(submission->semaphores[1].name, "semaphore 2");
        settled_bytes = value == 1000 ? app->f->live_bytes : settled_bytes;
    }
    assert_true(app->f->live_bytes <= settled_bytes);
}

static void without_calibration_work_is_placed_after_the_hosts_signal(void **state) {
    ((struct app *)*state)->f->config.features = GPULAP_FEATURE_HOST_QUERY_RESET;
    struct app *app = start(state);
    const VkSemaphore timeline = app_create_timeline(app);
    const int64_t start_ns = gpulap_now_ns();
    submit_work(app, MOCK_GRAPHICS, 5, (struct app_batch){.wait = timeline, .wait_value = 1});
    mock_sleep(10000);
    signal_on_host(app, timeline, 1);
    assert_string_equal(submissions_of(finish_frame(app), start_ns),
                        "0.1=10000-10005(wait semaphore 1=1 by host at 10000)");
}

static void a_submit_that_failed_signals_nothing(void **state) {
    struct app *app = start(state);
    const VkSemaphore timeline = app_create_timeline(app);
    const VkCommandBuffer commands = app_record(app, MOCK_GRAPHICS, 0);
    app_end(app, commands);
    mock_settings(app->f->mock)->failing_submits = 1;
    assert_int_not_equal(app_submit_batches(app, MOCK_GRAPHICS, 1,
                                            &(struct app_batch){1, &commands, .signal = timeline, .signal_value = 1},
                                            VK_NULL_HANDLE),
                         VK_SUCCESS);
    const int64_t start_ns = gpulap_now_ns();
    signal_on_host(app, timeline, 1);
    submit_work(app, MOCK_GRAPHICS, 5, (struct app_batch){.wait = timeline, .wait_value = 1});
    assert_string_equal(submissions_of(finish_frame(app), start_ns), "0.2=0-5(wait semaphore 1=1 by host at 0)");
}

static void explicit_submissions_have_numbers_and_times(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const gpulap_commands_options on_compute = {.queue = fixture_add_queue(f, "compute", MOCK_COMPUTE)};
    const char *const expected[] = {"0.1=0-10 1.1=0-25", "0.2=0-10 1.2=0-25"};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        const int64_t start_ns = gpulap_now_ns();
        const struct recording graphics = fixture_begin_frame(f),
                               compute = fixture_record(f, graphics.frame, &on_compute);
        record_scope(graphics, "draw", 10);
        record_scope(compute, "first", 5);
        record_scope(compute, "second", 20);
        fixture_flush(f, compute);
        assert_string_equal(submissions_of(fixture_finish(f, graphics), start_ns), expected[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        APP_TEST(each_call_is_a_scope_that_ends_before_its_frame),
        APP_TEST(a_swapchain_gives_its_mode_to_its_calls_and_its_fence),
        APP_TEST(a_category_can_be_switched_off),
        APP_TEST(a_spin_is_one_wait),
        APP_TEST(polls_between_other_work_are_no_wait),
        APP_TEST(each_wait_finds_its_signaller_even_if_that_comes_later),
        APP_TEST(so_it_does_with_the_second_form_of_submit),
        APP_TEST(a_batch_without_buffers_lends_its_semaphores_to_its_neighbours),
        APP_TEST(hundreds_of_pending_waits_keep_their_signals),
        APP_TEST(semaphores_of_each_frame_keep_their_names_and_take_no_more_memory),
        APP_TEST(without_calibration_work_is_placed_after_the_hosts_signal),
        APP_TEST(a_submit_that_failed_signals_nothing),
        FIXTURE_TEST(explicit_submissions_have_numbers_and_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
