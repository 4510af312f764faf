/* CPU events, as a sink receives them. The clock is the mock's, which stands still. */
#include "mock/fixture.h"

#include "cpu/cpu.h"
#include "cpu/listener.h"
#include "model/profiler.h"

#include <string.h>

static struct listener listener, late_listener;

static gpulap_profiler *start(void **state) {
    struct fixture *fixture = *state;
    assert_int_equal(gpulap_create_without_gpu(&fixture->desc.host, &fixture->profiler), GPULAP_OK);
    return listen_to(fixture->profiler, &listener);
}

static void events_arrive_before_the_mark_of_their_frame(void **state) {
    gpulap_profiler *profiler = listen_to(fixture_start(*state), &listener);
    const gpulap_frame_id frame = gpulap_begin_frame(profiler);
    char name[] = "rock.png";
    GPULAP_CPU_BEGIN_IN(profiler, "load", "disk");
    GPULAP_CPU_BEGIN_NAMED(profiler, name);
    name[0] = 's';
    GPULAP_INSTANT(profiler, "miss");
    GPULAP_CPU_END(profiler);
    GPULAP_COUNTER(profiler, "cached", 4096, GPULAP_UNIT_BYTES);
    GPULAP_CPU_END(profiler);
    gpulap_end_frame(profiler, frame);
    assert_string_equal(listener.text, "+load +rock.png !miss -rock.png #cached -load |frame ");
    assert_string_equal(listener.first[5].site->category, "disk");
    assert_true(listener.first[4].as.number == 4096 && listener.first[4].unit == GPULAP_UNIT_BYTES);
}

static void late_sink_is_told_of_thread_names_and_open_scopes(void **state) {
    gpulap_profiler *profiler = start(state);
    gpulap_name_thread(profiler, "first");
    GPULAP_CPU_BEGIN_NAMED(profiler, "level 1");
    gpulap_name_thread(profiler, "loader");
    for (int round = 0; round < 3; round++) { /* so that the chunk with the scope's name is written over */
        record_scopes(profiler, 5000);
        gpulap_flush(profiler);
    }
    listen_to(profiler, &late_listener);
    GPULAP_CPU_END(profiler);
    assert_heard(profiler, &late_listener, "@loader +level 1 -level 1 ");
    assert_heard(profiler, &listener, NULL);
}

static void filter_leaves_out_whole_scopes_and_keeps_their_children(void **state) {
    gpulap_profiler *profiler = start(state);
    GPULAP_CPU_BEGIN_IN(profiler, "open", "wait");
    gpulap_set_cpu_category(profiler, "wait", false);
    GPULAP_CPU_BEGIN_IN(profiler, "hidden", "wait");
    GPULAP_INSTANT_IN(profiler, "hidden", "wait");
    gpulap_instant(profiler, gpulap_register_name(profiler, "pinned", "wait", GPULAP_SITE_PINNED), NULL);
    record_scopes(profiler, 1);
    gpulap_set_cpu_category(profiler, "wait", true);
    GPULAP_CPU_END(profiler);
    GPULAP_INSTANT_IN(profiler, "back", "wait");
    GPULAP_CPU_END(profiler);
    assert_heard(profiler, &listener, "+open !pinned +work -work !back -open ");
}

static void scope_added_afterwards_begins_no_earlier_than_the_last_event(void **state) {
    static const gpulap_site site = GPULAP_SITE("spin", "wait", 0);
    gpulap_profiler *profiler = start(state);
    const int64_t start_ns = gpulap_now_ns();
    mock_sleep(1000);
    gpulap_cpu_add_scope(profiler, &site, NULL, start_ns + 100, start_ns + 900);
    GPULAP_CPU_BEGIN(profiler, "outer");
    mock_sleep(1000);
    gpulap_cpu_add_scope(profiler, &site, "named", start_ns, start_ns + 1500);
    gpulap_set_cpu_category(profiler, "wait", false);
    gpulap_cpu_add_scope(profiler, &site, "hidden", start_ns, start_ns + 2000);
    GPULAP_CPU_END(profiler);
    assert_heard(profiler, &listener, "+spin -spin +outer +named -named -outer ");
    const int64_t expected_ns[] = {100, 900, 1000, 1000, 1500, 2000};
    for (size_t i = 0; i < 6; i++)
        assert_int_equal(listener.first[i].time_ns - start_ns, expected_ns[i]);
}

static void too_many_filtered_categories_are_refused(void **state) {
    gpulap_profiler *profiler = start(state);
    for (char name[] = "a"; name[0] < 'a' + GPULAP_MAX_FILTERED_CPU_CATEGORIES; name[0]++)
        assert_int_equal(gpulap_set_cpu_category(profiler, name, false), GPULAP_OK);
    assert_int_equal(gpulap_set_cpu_category(profiler, "z", false), GPULAP_ERROR_INVALID_ARGUMENT);
    assert_logged(*state, GPULAP_ERROR_INVALID_ARGUMENT, "\"z\" stays on");
    gpulap_set_cpu_category(profiler, "c", true);
    assert_int_equal(gpulap_set_cpu_category(profiler, "z", false), GPULAP_OK);
}

static void registered_name_serves_a_gpu_scope_that_is_pending_at_destroy(void **state) {
    gpulap_profiler *profiler = listen_to(fixture_start(*state), &listener);
    char name[] = "water";
    const gpulap_site *site = gpulap_register_name(profiler, name, "pass", 0);
    name[0] = 'l';
    assert_ptr_equal(gpulap_register_name(profiler, "water", "pass", 0), site);
    assert_ptr_not_equal(gpulap_register_name(profiler, "water", NULL, 0), site);
    const struct recording recording = fixture_begin_frame(*state);
    gpulap_begin(recording.rec, site);
    gpulap_end(recording.rec);
    fixture_flush(*state, recording);
    gpulap_end_frame(profiler, recording.frame);
    fixture_stop(*state);
    assert_non_null(gpulap_find_scope(fixture_frame(*state, recording.frame), "water"));
}

static void misuse_is_named_and_leaves_the_rest_whole(void **state) {
    gpulap_profiler *profiler = start(state);
    GPULAP_CPU_END(profiler);
    assert_logged(*state, GPULAP_ERROR_EXTRA_END, "no scope open");
    for (int depth = 0; depth < GPULAP_MAX_DEPTH + 5; depth++)
        GPULAP_CPU_BEGIN(profiler, "deep");
    for (int depth = 1; depth < GPULAP_MAX_DEPTH + 5; depth++)
        GPULAP_CPU_END(profiler);
    assert_heard(profiler, &listener, NULL);
    assert_int_equal(listener.lost_count, 10);
    assert_int_equal(listener.kind_counts[GPULAP_EVENT_END], GPULAP_MAX_DEPTH - 1);
    fixture_stop(*state);
    assert_logged(*state, GPULAP_ERROR_DEPTH_LIMIT, "deep");
    assert_logged(*state, GPULAP_ERROR_BUFFER_FULL, "10 CPU events");
    assert_logged(*state, GPULAP_ERROR_SCOPE_LEFT_OPEN, "deep");
}

static void flood_with_scopes(void *profiler) {
    GPULAP_CPU_BEGIN(profiler, "outer");
    record_scopes(profiler, 300000);
    GPULAP_CPU_END(profiler);
}

static void run_thread(void (*run)(void *), void *argument) {
    struct test_thread thread;
    assert_true(test_thread_start(&thread, run, argument));
    test_thread_join(&thread);
}

static void flood_from_another_thread(void *profiler) {
    run_thread(flood_with_scopes, profiler);
}

static void stuck_sink_costs_counted_events_and_never_a_wait(void **state) {
    struct fixture *fixture = *state;
    gpulap_profiler *profiler = start(state);
    record_scopes(profiler, 1);
    const uint64_t live_bytes = fixture->live_bytes;
    gpulap_router_run(&profiler->router, flood_from_another_thread, profiler);
    assert_in_range(fixture->live_bytes - live_bytes, 7 << 20, 9 << 20);
    assert_heard(profiler, &listener, NULL);
    assert_logged(fixture, GPULAP_ERROR_BUFFER_FULL, "buffer was full");
    assert_int_equal(listener.kind_counts[GPULAP_EVENT_BEGIN], listener.kind_counts[GPULAP_EVENT_END]);
    assert_int_equal(2 * listener.kind_counts[GPULAP_EVENT_END] + listener.lost_count, 2 * 300002);
}

static void record_one_scope(void *profiler) {
    record_scopes(profiler, 1);
}

static void buffers_of_threads_that_exited_are_freed(void **state) {
    struct fixture *fixture = *state;
    gpulap_profiler *profiler = start(state);
    const uint64_t live_bytes = fixture->live_bytes;
    for (int i = 0; i < 300; i++)
        run_thread(record_one_scope, profiler);
    assert_in_range(fixture->live_bytes - live_bytes, 0, 2 << 20);
    assert_heard(profiler, &listener, NULL);
    assert_int_equal(listener.event_count, 600);
    assert_in_range(listener.kind_counts[GPULAP_EVENT_THREAD_EXIT], 250, 300);
}

static void name_thread_old(void *profiler) {
    gpulap_name_thread(profiler, "old");
}

/* The dead thread is made to look as it does when the system has given its id to this one. */
static void thread_whose_id_is_reused_exits_before_its_successor_begins(void **state) {
    gpulap_profiler *profiler = start(state);
    run_thread(name_thread_old, profiler);
    gpulap_name_thread(profiler, "new");
    struct cpu_thread *old = profiler->cpu->threads.slots[0].thread,
                      *successor = profiler->cpu->threads.slots[1].thread;
    old->id = successor->id;
    gpulap_thread_watch_close(&old->watch);
    old->watch = gpulap_thread_watch_open();
    assert_heard(profiler, &listener, "@old @new ");
    assert_int_equal(listener.kind_counts[GPULAP_EVENT_THREAD_EXIT], 1);
    assert_heard(listen_to(profiler, &late_listener), &late_listener, "@new ");
}

static void open_scope_needs_no_site_after_a_flush(void **state) {
    gpulap_profiler *profiler = start(state);
    char name[] = "plug-in";
    gpulap_site site = {name, "", "", 1, 0};
    gpulap_cpu_begin(profiler, &site);
    gpulap_flush(profiler);
    name[0] = 's';
    site = (gpulap_site){0};
    GPULAP_CPU_END(profiler);
    assert_heard(profiler, &listener, "+plug-in -plug-in ");
}

static void profilers_side_by_side_keep_their_own_scopes(void **state) {
    gpulap_profiler *profiler = start(state), *other;
    run_thread(record_one_scope, profiler); /* so that this thread has another slot in each */
    gpulap_flush(profiler);
    memset(&listener, 0, sizeof listener);
    for (int round = 0; round < 2; round++) {
        gpulap_create_without_gpu(NULL, &other);
        listen_to(other, &late_listener);
        GPULAP_CPU_BEGIN(profiler, "a");
        GPULAP_CPU_BEGIN(other, "b");
        GPULAP_CPU_END(profiler);
        GPULAP_CPU_END(other);
        gpulap_destroy(other);
        assert_string_equal(late_listener.text, "+b -b ");
    }
    assert_heard(profiler, &listener, "+a -a +a -a ");
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    bool has_failed = true;
    for (uint64_t failing = 1; has_failed; failing++) {
        struct fixture *fixture = fixture_open();
        gpulap_profiler *profiler = listen_to(fixture_start(fixture), &listener);
        fixture->first_failing_allocation = fixture->allocations + failing;
        fixture->failing_allocation_count = 1;
        gpulap_cpu_begin(profiler, gpulap_register_name(profiler, "outer", NULL, 0));
        gpulap_name_thread(profiler, "main");
        record_scopes(profiler, 2000);
        GPULAP_CPU_END(profiler);
        assert_heard(profiler, &listener, NULL);
        assert_int_equal(listener.event_count - (listener.lost_count > 0) + listener.lost_count, 4003);
        has_failed = fixture->allocations >= fixture->first_failing_allocation;
        if (has_failed)
            assert_logged(fixture, GPULAP_ERROR_OUT_OF_MEMORY, "refused");
        if (listener.lost_count)
            assert_logged(fixture, GPULAP_ERROR_BUFFER_FULL, "lost");
        assert_true(fixture_close(fixture));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(events_arrive_before_the_mark_of_their_frame),
        FIXTURE_TEST(late_sink_is_told_of_thread_names_and_open_scopes),
        FIXTURE_TEST(filter_leaves_out_whole_scopes_and_keeps_their_children),
        FIXTURE_TEST(scope_added_afterwards_begins_no_earlier_than_the_last_event),
        FIXTURE_TEST(too_many_filtered_categories_are_refused),
        FIXTURE_TEST(registered_name_serves_a_gpu_scope_that_is_pending_at_destroy),
        FIXTURE_TEST(misuse_is_named_and_leaves_the_rest_whole),
        FIXTURE_TEST(stuck_sink_costs_counted_events_and_never_a_wait),
        FIXTURE_TEST(buffers_of_threads_that_exited_are_freed),
        FIXTURE_TEST(thread_whose_id_is_reused_exits_before_its_successor_begins),
        FIXTURE_TEST(open_scope_needs_no_site_after_a_flush),
        FIXTURE_TEST(profilers_side_by_side_keep_their_own_scopes),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
