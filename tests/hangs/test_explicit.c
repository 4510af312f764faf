/* Hangs and lost devices with the explicit calls. */
#include "hangs/reports.h"

#include <gpulap/budget.h>
#include <gpulap/flight_recorder.h>

#include <stdio.h>
#include <string.h>

static const gpulap_hang_options by_hand = {.no_thread = true};

static void start(struct fixture *f, uint32_t features) {
    f->config.features |= features;
    f->config.keeps_memory = true;
    fixture_start(f);
    watch(f, by_hand);
}

/* Four commands of work: shadows, lighting, bloom and ui. */
static struct recording record_scene(struct fixture *f, bool has_barriers) {
    const struct recording r = fixture_begin_frame(f);
    static const char *const names[] = {"shadows", "lighting", "bloom", "ui"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (i == 2)
            GPULAP_BEGIN(r.rec, "post");
        GPULAP_BEGIN_NAMED(r.rec, names[i]);
        mock_work(r.commands, 100);
        if (has_barriers)
            mock_barrier(r.commands);
        GPULAP_END(r.rec);
        if (i == 2)
            GPULAP_END(r.rec);
    }
    return r;
}

static gpulap_frame_id submit_scene(struct fixture *f, bool has_barriers) {
    const struct recording r = record_scene(f, has_barriers);
    fixture_flush(f, r);
    gpulap_end_frame(f->profiler, r.frame);
    return r.frame;
}

static void finish(struct fixture *f, gpulap_frame_id frame) {
    mock_resume(f->mock);
    mock_run(f->mock);
    gpulap_retire_frame(f->profiler, frame);
}

/* ---- The watchdog ---- */

static void stamps_alone_name_the_scope_before_the_system_resets(void **state) {
    struct fixture *f = *state;
    start(f, 0);
    submit_scene(f, false);
    run_until(f, (struct mock_stop){.skipped = 2});
    pass_time(f, SECOND_NS * 15 / 10);
    assert_int_equal(reports.count, 0);
    pass_time(f, SECOND_NS * 3 / 10);
    assert_report(f, GPULAP_HANG_STUCK, "no progress for 1.50 s, in \"bloom\" (" __FILE__ ":");
    assert_string_equal(reports.scopes, "+shadows +lighting ?post(!bloom) -ui");
    assert_logged(f, GPULAP_ERROR_HANG, "in \"bloom\"");
    pass_time(f, 10 * SECOND_NS);
    assert_int_equal(reports.count, 1);
    mock_resume(f->mock);
}

static void work_that_finishes_after_all_is_a_long_frame(void **state) {
    struct fixture *f = *state;
    start(f, 0);
    const gpulap_frame_id frame = submit_scene(f, false);
    run_until(f, (struct mock_stop){.skipped = 1});
    pass_time(f, 3 * SECOND_NS);
    finish(f, frame);
    assert_report(f, GPULAP_HANG_RECOVERED, "slow, and not hung");
    assert_int_equal(reports.sink_count, 2);
    assert_in_range(gpulap_find_scope(fixture_frame(f, frame), "lighting")->duration_ns, 3 * SECOND_NS, 4 * SECOND_NS);
}

static void a_long_frame_that_makes_progress_is_no_hang(void **state) {
    struct fixture *f = *state;
    start(f, 0);
    const gpulap_frame_id frame = submit_scene(f, false);
    for (int i = 0; i < 4; i++) {
        run_until(f, (struct mock_stop){.skipped = i != 0});
        pass_time(f, SECOND_NS * 12 / 10);
    }
    finish(f, frame);
    assert_int_equal(reports.count, 0);
}

static void a_pause_of_the_program_is_no_hang(void **state) {
    struct fixture *f = *state;
    start(f, 0);
    const gpulap_frame_id frame = submit_scene(f, false);
    run_until(f, (struct mock_stop){.skipped = 1});
    pass_time(f, SECOND_NS / 2);
    mock_sleep(600 * SECOND_NS);
    pass_time(f, SECOND_NS / 2);
    finish(f, frame);
    assert_int_equal(reports.count, 0);
}

static void finished_and_discarded_work_is_no_hang(void **state) {
    struct fixture *f = *state;
    start(f, GPULAP_FEATURE_BUFFER_MARKERS);
    submit_scene(f, false);
    mock_run(f->mock);
    pass_time(f, SECOND_NS);
    const uint64_t reads = mock_totals(f->mock).host_reads, allocations = f->allocations;
    pass_time(f, 10 * SECOND_NS);
    assert_int_equal(mock_totals(f->mock).host_reads, reads); /* it is not looked at again */
    assert_int_equal(f->allocations, allocations);

    const struct recording discarded = record_scene(f, false);
    record_end(discarded);
    gpulap_end_frame(f->profiler, discarded.frame);
    pass_time(f, 10 * SECOND_NS);
    assert_int_equal(reports.count, 0);
}

static void a_healthy_program_costs_the_watchdog_no_call(void **state) {
    struct fixture *f = *state;
    start(f, 0);
    for (int i = 0; i < 200; i++) {
        const gpulap_frame_id frame = submit_scene(f, false);
        mock_sleep(SECOND_NS / 60);
        gpulap_check_for_hang(f->profiler);
        finish(f, frame);
    }
    assert_int_equal(mock_totals(f->mock).host_reads, 0);
}

static void a_buffer_that_gpulap_submit_never_named_is_watched_once_it_begins(void **state) {
    struct fixture *f = *state;
    start(f, 0);
    const struct recording r = record_scene(f, false);
    record_end(r);
    mock_submit(f->mock, MOCK_GRAPHICS, 1, &r.commands);
    run_until(f, (struct mock_stop){.skipped = 3});
    pass_time(f, 2 * SECOND_NS);
    assert_report(f, GPULAP_HANG_STUCK, "in \"ui\"");
    mock_resume(f->mock);
}

static void a_submit_that_has_not_begun_is_waiting(void **state) {
    struct fixture *f = *state;
    start(f, 0);
    submit_scene(f, false);
    pass_time(f, 2 * SECOND_NS);
    assert_report(f, GPULAP_HANG_WAITING, "has waited 1.50 s for a semaphore");
    assert_int_equal(f->log[GPULAP_ERROR_HANG].severity, GPULAP_SEVERITY_WARNING);
    assert_int_equal(reports.suspect_count, 0);
}

static void lavapipe_is_never_read_and_gives_the_submit(void **state) {
    struct fixture *f = *state;
    f->config.lavapipe = f->config.host_read_waits = true;
    start(f, 0);
    submit_scene(f, false);
    submit_scene(f, false);
    submit_scene(f, false);
    run_until(f, (struct mock_stop){.skipped = 5});
    pass_time(f, 4 * SECOND_NS);
    assert_int_equal(reports.count, 0);
    pass_time(f, 2 * SECOND_NS);
    assert_report(f, GPULAP_HANG_STUCK, "in one of 5 scopes, from \"shadows\" to \"ui\"");
    assert_string_equal(reports.scopes, "+shadows +lighting +post(+bloom) +ui !shadows !lighting !post(!bloom) !ui "
                                        "-shadows -lighting -post(-bloom) -ui");
    mock_resume(f->mock);
}

/* ---- Markers ---- */

static void each_scope_costs_one_marker_and_no_lock(void **state) {
    struct fixture *f = *state;
    start(f, GPULAP_FEATURE_BUFFER_MARKERS | GPULAP_FEATURE_COHERENT_MEMORY);
    for (int timing = 1; timing >= 0; timing--) {
        gpulap_set_timing(f->profiler, timing);
        for (int i = 0; i < 5; i++)
            fixture_run_frame(f, 1000);
        const struct recording r = fixture_begin_frame(f);
        record_scope(r, "first", 1);
        const uint64_t locks = mock_locks_taken();
        for (int i = 1; i < 1000; i++) {
            GPULAP_BEGIN(r.rec, "work");
            GPULAP_END(r.rec);
        }
        assert_int_equal(mock_locks_taken(), locks);
        assert_int_equal(mock_recorded(r.commands).markers, 1000);
        assert_int_equal(mock_recorded(r.commands).stamps > 0, timing);
        assert_int_equal(fixture_finish(f, r) != NULL, timing);
    }
    assert_int_equal(gpulap_get_counters(f->profiler).frames_lost, 0);

    gpulap_watch_for_hangs(f->profiler, &(gpulap_hang_options){.no_thread = true, .markers_off = true});
    const struct recording r = fixture_begin_frame(f);
    assert_null(r.rec);
    fixture_finish(f, r);
}

static void where_work_overlaps_the_suspects_are_a_range(void **state) {
    struct fixture *f = *state;
    start(f, GPULAP_FEATURE_BUFFER_MARKERS);
    submit_scene(f, false);
    run_until(f, (struct mock_stop){.skipped = 0, .lookahead = 4});
    pass_time(f, 2 * SECOND_NS);
    assert_report(f, GPULAP_HANG_STUCK, "from \"shadows\" to \"lighting\"");
    assert_string_equal(reports.scopes, "!shadows !lighting -post(-bloom) -ui");
    mock_resume(f->mock);
}

static void markers_bound_the_suspects_while_timing_is_off(void **state) {
    struct fixture *f = *state;
    f->desc.timing_off = true;
    start(f, GPULAP_FEATURE_BUFFER_MARKERS);
    submit_scene(f, true);
    run_until(f, (struct mock_stop){.skipped = 1, .lookahead = 100});
    pass_time(f, 2 * SECOND_NS);
    assert_report(f, GPULAP_HANG_STUCK, "to \"lighting\"");
    assert_string_equal(reports.scopes, "!shadows !lighting -post(-bloom) -ui");
    mock_resume(f->mock);
}

static void markers_cover_the_scopes_that_are_left_out(void **state) {
    struct fixture *f = *state;
    start(f, GPULAP_FEATURE_BUFFER_MARKERS);
    gpulap_set_depth_filter(f->profiler, 1);
    const struct recording r = fixture_begin_frame(f);
    GPULAP_BEGIN(r.rec, "draws");
    for (int i = 0; i < 3; i++) {
        record_scope(r, (const char *[]){"a", "b", "c"}[i], 1);
        mock_barrier(r.commands);
    }
    GPULAP_END(r.rec);
    fixture_flush(f, r);
    run_until(f, (struct mock_stop){.skipped = 1, .lookahead = 100});
    pass_time(f, 2 * SECOND_NS);
    assert_report(f, GPULAP_HANG_STUCK, "");
    assert_string_equal(reports.scopes, "!draws(!a !b -c)");
    mock_resume(f->mock);
}

/* ---- A lost device ---- */

static void retiring_a_frame_of_a_lost_device_reports_it(void **state) {
    struct fixture *f = *state;
    start(f, GPULAP_FEATURE_BUFFER_MARKERS);
    const gpulap_frame_id first = submit_scene(f, true);
    submit_scene(f, true);
    run_until(f, (struct mock_stop){.skipped = 5, .lookahead = 100, .is_fault = true});
    gpulap_retire_frame(f->profiler, first);
    assert_report(f, GPULAP_HANG_DEVICE_LOST, "from \"shadows\" to \"lighting\"");
    assert_string_equal(reports.scopes, "+shadows +lighting +post(+bloom) +ui !shadows !lighting -post(-bloom) -ui");
    gpulap_report_device_lost(f->profiler);
    assert_int_equal(reports.count, 1);
}

static void what_the_watchdog_saw_outlasts_a_driver_that_refuses_every_read(void **state) {
    struct fixture *f = *state;
    start(f, 0);
    mock_settings(f->mock)->keeps_memory = false;
    submit_scene(f, false);
    run_until(f, (struct mock_stop){.skipped = 1});
    pass_time(f, 2 * SECOND_NS);
    mock_lose_device(f->mock);
    pass_time(f, SECOND_NS);
    gpulap_report_device_lost(f->profiler);
    assert_report(f, GPULAP_HANG_DEVICE_LOST, "lost in \"lighting\"");
    assert_int_equal(reports.count, 2);
}

static void spoilt_memory_proves_nothing(void **state) {
    struct fixture *f = *state;
    start(f, GPULAP_FEATURE_BUFFER_MARKERS);
    mock_settings(f->mock)->keeps_memory = false;
    submit_scene(f, true);
    run_until(f, (struct mock_stop){.skipped = 1, .is_fault = true});
    gpulap_report_device_lost(f->profiler);
    assert_report(f, GPULAP_HANG_DEVICE_LOST, "in one of 5 scopes");
}

static void hunting_needs_neither_markers_nor_stamps(void **state) {
    struct fixture *f = *state;
    f->desc.timing_off = f->config.keeps_memory = true;
    fixture_start(f);
    watch(f, (gpulap_hang_options){.no_thread = true, .is_hunting = true});
    submit_scene(f, false);
    run_until(f, (struct mock_stop){.skipped = 2, .lookahead = 100, .overlap = 100, .is_fault = true});
    gpulap_report_device_lost(f->profiler);
    assert_report(f, GPULAP_HANG_DEVICE_LOST, "lost in \"bloom\"");
    assert_string_equal(reports.scopes, "+shadows +lighting ?post(!bloom) -ui");
}

static void a_faulting_address_names_what_lies_there_or_lately_did(void **state) {
    struct fixture *f = *state;
    start(f, GPULAP_FEATURE_DEVICE_FAULT);
    gpulap_bind_address(f->profiler, 1, "old terrain", 0x10000, 0x8000);
    gpulap_bind_address(f->profiler, 2, "far away", 0x90000, 0x1000);
    gpulap_unbind_address(f->profiler, 1);
    mock_sleep(20000000);
    gpulap_bind_address(f->profiler, 3, "lights", 0x14000, 0x100); /* within the precision of the address */
    submit_scene(f, false);
    run_until(f, (struct mock_stop){.is_fault = true, .address = 0x14800});
    gpulap_report_device_lost(f->profiler);
    assert_report(f, GPULAP_HANG_DEVICE_LOST, "The driver says: page fault\nAn invalid read is at 0x14800");
    assert_report(f, GPULAP_HANG_DEVICE_LOST, "\"lights\", of 256 B at 0x14000, lies there");
    assert_report(f, GPULAP_HANG_DEVICE_LOST, "\"old terrain\", of 32.0 KiB at 0x10000, was freed there 20.0 ms ago");
    assert_report(f, GPULAP_HANG_DEVICE_LOST, "unit 3 (code 0x1f");
    assert_null(strstr(reports.text, "far away"));
}

static void keep_dump_path(void *kept, const char *path, gpulap_result result) {
    (void)snprintf(kept, 256, "%s", result == GPULAP_OK ? path : "");
}

static void the_flight_recorder_has_dumped_when_the_call_returns(void **state) {
    struct fixture *f = *state;
    char path[256] = "", trace[65536] = "";
    start(f, GPULAP_FEATURE_BUFFER_MARKERS);
    const gpulap_flight_desc desc = {.path = "lost-device-%p.json", .on_dump = keep_dump_path, .user = path};
    assert_int_equal(gpulap_add_flight_recorder(f->profiler, &desc, NULL), GPULAP_OK);
    submit_scene(f, true);
    run_until(f, (struct mock_stop){.is_fault = true});
    gpulap_report_device_lost(f->profiler);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    assert_true(fread(trace, 1, sizeof trace - 1, file) > 0 && fclose(file) == 0 && remove(path) == 0);
    assert_non_null(strstr(trace, "The device was lost in \\\"shadows\\\""));
    assert_report(f, GPULAP_HANG_DEVICE_LOST, "");
    fixture_stop(f);
}

static void a_huge_frame_keeps_every_suspect_and_little_else(void **state) {
    struct fixture *f = *state;
    start(f, 0);
    const struct recording r = fixture_begin_frame(f);
    for (int i = 0; i < 20000; i++)
        record_scope(r, i == 9000 ? "culprit" : "x", 1);
    fixture_flush(f, r);
    run_until(f, (struct mock_stop){.skipped = 9000});
    pass_time(f, 2 * SECOND_NS);
    assert_report(f, GPULAP_HANG_STUCK, "... 8800 more scopes and submits");
    assert_report(f, GPULAP_HANG_STUCK, "SUSPECT      culprit");
    assert_in_range(f->log[GPULAP_ERROR_HANG].lines, 3, 5);
    mock_resume(f->mock);
}

static void a_report_survives_any_failure_of_memory(void **state) {
    (void)state;
    for (uint64_t failing = 1; failing < 60; failing++) {
        struct fixture *f = fixture_open();
        start(f, GPULAP_FEATURE_BUFFER_MARKERS | GPULAP_FEATURE_DEVICE_FAULT);
        submit_scene(f, true);
        run_until(f, (struct mock_stop){.skipped = 1});
        pass_time(f, SECOND_NS * 16 / 10);
        f->first_failing_allocation = f->allocations + failing;
        f->failing_allocation_count = 1 + failing % 3;
        pass_time(f, SECOND_NS / 10);
        mock_lose_device(f->mock);
        gpulap_report_device_lost(f->profiler);
        f->log[GPULAP_ERROR_OUT_OF_MEMORY].expected = true;
        assert_report(f, GPULAP_HANG_DEVICE_LOST, "");
        assert_true(fixture_close(f));
    }
}

struct checker {
    struct fixture *f;
    _Atomic bool is_done;
};

/* Each check finds every frame old, and no stall lasts. */
static void check_all_the_time(void *user) {
    struct checker *checker = user;
    while (!checker->is_done) {
        mock_sleep(SECOND_NS);
        gpulap_check_for_hang(checker->f->profiler);
    }
}

static void the_watchdog_reads_while_frames_are_recorded_submitted_and_retired(void **state) {
    struct fixture *f = *state;
    start(f, GPULAP_FEATURE_BUFFER_MARKERS);
    gpulap_watch_for_hangs(f->profiler, &(gpulap_hang_options){.timeout_ns = INT64_MAX, .no_thread = true});
    f->forget_frames = true;
    const gpulap_queue other = fixture_add_queue(f, "other", MOCK_SECOND_GRAPHICS);
    struct checker checker = {.f = f};
    struct test_thread thread;
    assert_true(test_thread_start(&thread, check_all_the_time, &checker));
    for (int i = 0; i < 300 || mock_totals(f->mock).host_reads < 1000; i++) {
        gpulap_set_timing(f->profiler, i % 5);
        const struct recording r = record_scene(f, false);
        struct recording reusable = fixture_record_reusable(f, NULL);
        const struct recording secondary =
            fixture_record(f, r.frame, &(gpulap_commands_options){.flags = GPULAP_COMMANDS_SECONDARY});
        record_scope(secondary, "inner", 1);
        record_end(secondary);
        fixture_execute(f, r, secondary);
        record_scope(reusable, "reused", 1);
        record_end(reusable);
        reusable.frame = r.frame;
        reusable.queue = other;
        fixture_flush(f, r);
        fixture_submit(f, reusable);
        gpulap_flush(f->profiler);
        mock_run(f->mock);
        gpulap_release_commands(f->profiler, reusable.commands);
        fixture_retire(f, r.frame);
        for (int j = 0; j < 3; j++)
            mock_free((VkCommandBuffer[]){r.commands, reusable.commands, secondary.commands}[j]);
    }
    checker.is_done = true;
    test_thread_join(&thread);
    assert_int_equal(reports.sink_count, 0);
    f->log[GPULAP_ERROR_IMPLAUSIBLE_TIME].expected = f->log[GPULAP_ERROR_CLOCK_MISMATCH].expected = true; /* it leaps */
}

static void bad_options_are_refused(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    assert_int_equal(gpulap_watch_for_hangs(f->profiler, &(gpulap_hang_options){.timeout_ns = -1}),
                     GPULAP_ERROR_INVALID_ARGUMENT);
    assert_int_equal(gpulap_watch_for_hangs(f->profiler, &(gpulap_hang_options){.reserved = {1}}),
                     GPULAP_ERROR_INVALID_ARGUMENT);
    assert_logged(f, GPULAP_ERROR_INVALID_ARGUMENT, "timeout_ns");
    assert_int_equal(gpulap_watch_for_hangs(NULL, NULL), GPULAP_OK);
    gpulap_check_for_hang(NULL);
    gpulap_report_device_lost(NULL);
    gpulap_bind_address(NULL, 1, NULL, 0, 0);
    gpulap_unbind_address(f->profiler, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(stamps_alone_name_the_scope_before_the_system_resets),
        FIXTURE_TEST(work_that_finishes_after_all_is_a_long_frame),
        FIXTURE_TEST(a_long_frame_that_makes_progress_is_no_hang),
        FIXTURE_TEST(a_pause_of_the_program_is_no_hang),
        FIXTURE_TEST(finished_and_discarded_work_is_no_hang),
        FIXTURE_TEST(a_healthy_program_costs_the_watchdog_no_call),
        FIXTURE_TEST(a_buffer_that_gpulap_submit_never_named_is_watched_once_it_begins),
        FIXTURE_TEST(a_submit_that_has_not_begun_is_waiting),
        FIXTURE_TEST(lavapipe_is_never_read_and_gives_the_submit),
        FIXTURE_TEST(each_scope_costs_one_marker_and_no_lock),
        FIXTURE_TEST(where_work_overlaps_the_suspects_are_a_range),
        FIXTURE_TEST(markers_bound_the_suspects_while_timing_is_off),
        FIXTURE_TEST(markers_cover_the_scopes_that_are_left_out),
        FIXTURE_TEST(retiring_a_frame_of_a_lost_device_reports_it),
        FIXTURE_TEST(what_the_watchdog_saw_outlasts_a_driver_that_refuses_every_read),
        FIXTURE_TEST(spoilt_memory_proves_nothing),
        FIXTURE_TEST(hunting_needs_neither_markers_nor_stamps),
        FIXTURE_TEST(a_faulting_address_names_what_lies_there_or_lately_did),
        FIXTURE_TEST(the_flight_recorder_has_dumped_when_the_call_returns),
        FIXTURE_TEST(a_huge_frame_keeps_every_suspect_and_little_else),
        cmocka_unit_test(a_report_survives_any_failure_of_memory),
        FIXTURE_TEST(the_watchdog_reads_while_frames_are_recorded_submitted_and_retired),
        FIXTURE_TEST(bad_options_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
