/* Very many submits in flight lose nothing, and cost time and memory in proportion. */
#include "track/app.h"

#ifdef _WIN32
#include <time.h>
#else
#include <sys/resource.h>
#endif

#define DEPTH 100000

struct tally {
    uint64_t frames;
    uint64_t right; /* those with one scope that took as long as its submit's work */
    bool is_one_buffer;
};

struct cost {
    uint64_t cpu_us;
    uint64_t bytes; /* of the host, of the device, and 8 for each query */
};

/* The kernel's time is left out where that can be done: it goes on page faults, whose cost varies tenfold. */
static uint64_t cpu_time_us(void) {
#ifdef _WIN32
    return (uint64_t)clock() * (1000000 / CLOCKS_PER_SEC);
#else
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (uint64_t)usage.ru_utime.tv_sec * 1000000 + (uint64_t)usage.ru_utime.tv_usec;
#endif
}

static uint32_t ticks_of(const struct tally *tally, uint64_t submit) {
    return tally->is_one_buffer ? 7 : 1 + (uint32_t)(submit % 1000);
}

static void count_frame(void *user, const gpulap_frame *frame) {
    struct tally *tally = user;
    tally->frames++;
    tally->right += frame->scope_count == 1 && frame->scopes[0].duration_ns == ticks_of(tally, frame->id);
}

/* Every submit waits for a value that the host signals after the last. */
static struct cost run_at_depth(const struct app *like, uint32_t depth, bool is_one_buffer) {
    struct app app = {.f = fixture_open()};
    struct tally tally = {.is_one_buffer = is_one_buffer};
    app.f->config = like->f->config;
    app.f->forget_frames = true;
    app_start(&app);
    gpulap_add_sink(app.f->profiler, &(gpulap_sink){.user = &tally, .frame = count_frame}, NULL);
    const VkSemaphore gate = app_create_timeline(&app), progress = app_create_timeline(&app);
    const uint64_t start_us = cpu_time_us();
    VkCommandBuffer commands = VK_NULL_HANDLE;
    for (uint32_t i = 1; i <= depth; i++) {
        if (!commands || !is_one_buffer) {
            commands =
                app_record(&app, MOCK_GRAPHICS, is_one_buffer ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT : 0);
            app_scope(&app, commands, "kernel", ticks_of(&tally, i));
            app_end(&app, commands);
        }
        const struct app_batch batch = {1, &commands, gate, progress, .wait_value = 1, .signal_value = i};
        MUST(app_submit_batches(&app, MOCK_GRAPHICS, 1, &batch, VK_NULL_HANDLE));
        MUST(app.vk.GetSemaphoreCounterValue(app.device, progress, &(uint64_t){0}));
        mock_sleep(10000);
    }
    const struct device_totals totals = mock_totals(app.f->mock);
    struct cost cost = {.bytes = app.f->live_bytes + totals.live_memory_bytes + 8 * totals.live_queries};
    assert_int_equal(tally.frames, 0);

    MUST(app.vk.SignalSemaphore(app.device,
                                &(VkSemaphoreSignalInfo){VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, gate, 1}));
    for (uint32_t i = 1; i <= depth / 2; i++)
        app_wait_for_value(&app, progress, i);
    assert_int_equal(tally.frames, depth / 2);
    app_wait_idle(&app);
    assert_int_equal(tally.frames, depth);
    assert_int_equal(tally.right, depth);
    app_stop(&app);
    cost.cpu_us = cpu_time_us() - start_us;
    assert_true(fixture_close(app.f));
    return cost;
}

/* Ten times the depth would take a hundred times as long if each submit looked at all the others. */
static void check_growth(const struct app *like, bool is_one_buffer) {
    const struct cost shallow = run_at_depth(like, DEPTH / 10, is_one_buffer);
    const struct cost deep = run_at_depth(like, DEPTH, is_one_buffer);
    print_message("%u bytes and %.1f us for each submit\n", (unsigned)(deep.bytes / DEPTH),
                  (double)deep.cpu_us / DEPTH);
    assert_in_range(deep.bytes, 0, 12 * shallow.bytes);
    assert_in_range(deep.cpu_us, 0, 30 * MAX(shallow.cpu_us, 40000));
}

static void distinct_buffers(void **state) {
    check_growth(*state, false);
}

static void distinct_buffers_whose_results_are_copied(void **state) {
    struct app *app = *state;
    app->f->config.lavapipe = app->f->config.host_read_waits = true;
    check_growth(app, false);
}

static void one_buffer_for_simultaneous_use(void **state) {
    check_growth(*state, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        APP_TEST(distinct_buffers),
        APP_TEST(distinct_buffers_whose_results_are_copied),
        APP_TEST(one_buffer_for_simultaneous_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
