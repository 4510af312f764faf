/* CPU events on the real clock. */
#include "cpu/listener.h"

#include "support/basics.h"
#include "support/thread.h"

#include <stdio.h>
#include <string.h>

static struct listener listener;

static int set_up(void **state) {
    gpulap_profiler *profiler;
    gpulap_create_without_gpu(NULL, &profiler);
    *state = listen_to(profiler, &listener);
    return 0;
}

static int tear_down(void **state) {
    return gpulap_destroy(*state) != GPULAP_OK;
}

static void times_are_on_the_host_clock(void **state) {
    gpulap_profiler *profiler = *state;
    for (int64_t wait_ns = 1000; wait_ns < 40000000; wait_ns *= 2) {
        memset(&listener, 0, sizeof listener);
        const int64_t before_ns = gpulap_now_ns();
        GPULAP_INSTANT(profiler, "now");
        const int64_t after_ns = gpulap_now_ns();
        while (gpulap_now_ns() < after_ns + wait_ns) {
        }
        assert_heard(profiler, &listener, "!now ");
        assert_in_range(listener.first[0].time_ns, before_ns - 5000, after_ns + 5000);
    }
}

static void program_without_frames_loses_nothing(void **state) {
    gpulap_profiler *profiler = *state;
    record_scopes(profiler, 300000);
    assert_heard(profiler, &listener, NULL);
    assert_int_equal(listener.event_count, 600000);

    const int64_t give_up_ns = gpulap_now_ns() + 5000000000;
    while (!listener.kind_counts[GPULAP_EVENT_INSTANT] && gpulap_now_ns() < give_up_ns) {
        GPULAP_INSTANT(profiler, "trickle");
        for (const int64_t until_ns = gpulap_now_ns() + 1000000; gpulap_now_ns() < until_ns;) {
        }
    }
    assert_int_not_equal(listener.kind_counts[GPULAP_EVENT_INSTANT], 0);
}

#define BUSY_ROUNDS 20000

static void record_mixed_events(void *profiler) {
    char name[300];
    for (unsigned i = 0; i < BUSY_ROUNDS; i++) {
        (void)snprintf(name, sizeof name, "%0*u", (int)(i % 97), i);
        GPULAP_CPU_BEGIN_NAMED(profiler, name);
        record_scopes(profiler, 1);
        GPULAP_CPU_END(profiler);
    }
    GPULAP_INSTANT(profiler, "done");
}

static void threads_record_while_another_drains(void **state) {
    gpulap_profiler *profiler = *state;
    struct test_thread threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_true(test_thread_start(&threads[i], record_mixed_events, profiler));
    while (listener.kind_counts[GPULAP_EVENT_INSTANT] < COUNT_OF(threads))
        gpulap_flush(profiler);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        test_thread_join(&threads[i]);
    assert_heard(profiler, &listener, NULL);
    assert_int_equal(listener.kind_counts[GPULAP_EVENT_END], COUNT_OF(threads) * BUSY_ROUNDS * 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(times_are_on_the_host_clock, set_up, tear_down),
        cmocka_unit_test_setup_teardown(program_without_frames_loses_nothing, set_up, tear_down),
        cmocka_unit_test_setup_teardown(threads_record_while_another_drains, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
