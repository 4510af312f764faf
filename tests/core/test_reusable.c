/* Command buffers that are recorded once and submitted many times. */
#include "mock/fixture.h"

static const gpulap_commands_options secondary_options = {.flags = GPULAP_COMMANDS_SECONDARY};

static struct recording record_reusable(struct fixture *f, const gpulap_commands_options *options, const char *name,
                                        uint64_t ticks) {
    const struct recording r = fixture_record_reusable(f, options);
    record_scope(r, name, ticks);
    record_end(r);
    return r;
}

static gpulap_frame_id submit_in_new_frame(struct fixture *f, struct recording r) {
    r.frame = gpulap_begin_frame(f->profiler);
    fixture_submit(f, r);
    return r.frame;
}

static const gpulap_frame *run_in_new_frame(struct fixture *f, struct recording r) {
    return fixture_retire(f, submit_in_new_frame(f, r));
}

static void assert_fresh_samples(struct fixture *f) {
    fixture_start(f);
    const struct recording r = fixture_record_reusable(f, NULL);
    int64_t begin_ns = 0;
    mock_probe(r.commands, &begin_ns);
    GPULAP_BEGIN(r.rec, "static");
    record_scope(r, "child", 5);
    GPULAP_END(r.rec);
    record_end(r);
    for (gpulap_frame_id id = 1; id <= 100; id++) {
        mock_sleep(1000);
        const gpulap_frame *frame = run_in_new_frame(f, r);
        assert_tree(f, frame, "static=5(child=5)");
        assert_int_equal(frame->id, id);
        assert_int_equal(frame->scopes[0].begin_ns, begin_ns);
    }
    assert_int_equal(mock_totals(f->mock).host_reads, 0);
}

static void a_hundred_submissions_give_a_hundred_fresh_samples(void **state) {
    assert_fresh_samples(*state);
}

static void samples_are_fresh_without_host_reset_too(void **state) {
    struct fixture *f = *state;
    f->config.features = GPULAP_FEATURE_CALIBRATED_TIMESTAMPS;
    assert_fresh_samples(f);
}

static void a_sample_is_kept_when_the_buffer_runs_again_before_its_frame_retires(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    const struct recording r = record_reusable(f, NULL, "static", 5);
    const int64_t start_ns = gpulap_now_ns();
    const gpulap_frame_id first = submit_in_new_frame(f, r);
    gpulap_end_frame(profiler, first);
    mock_run(f->mock);
    assert_int_equal(run_in_new_frame(f, r)->begin_ns, start_ns + 5);
    gpulap_retire_frame(profiler, first);
    assert_tree(f, fixture_frame(f, first), "static=5");
    assert_int_equal(fixture_frame(f, first)->begin_ns, start_ns);
}

static void two_runs_in_one_frame_give_two_samples(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    struct recording r = record_reusable(f, NULL, "static", 5);
    r.frame = submit_in_new_frame(f, r);
    mock_run(f->mock);
    fixture_submit(f, r);
    const gpulap_frame *frame = fixture_retire(f, r.frame);
    assert_tree(f, frame, "static=5 static=5");
    assert_int_equal(frame->duration_ns, 10);
}

static void assert_failed_submission_is_not_executed(struct fixture *f) {
    gpulap_profiler *profiler = fixture_start(f);
    const struct recording r = record_reusable(f, NULL, "static", 5);
    run_in_new_frame(f, r);
    const gpulap_frame_id failed = gpulap_begin_frame(profiler);
    gpulap_submit(profiler, failed, 0, 1, &r.commands);
    assert_tree(f, fixture_retire(f, failed), "static:not executed");
    assert_logged(f, GPULAP_ERROR_RETIRED_TOO_SOON, "or its submit failed");
    assert_tree(f, run_in_new_frame(f, r), "static=5");
}

static void a_submission_that_failed_does_not_repeat_the_last_sample(void **state) {
    assert_failed_submission_is_not_executed(*state);
}

static void a_submission_that_failed_repeats_nothing_without_host_reset(void **state) {
    struct fixture *f = *state;
    f->config.features = 0;
    assert_failed_submission_is_not_executed(f);
}

static void a_reusable_secondary_gives_a_sample_to_each_primary(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording secondary = record_reusable(f, &secondary_options, "scenery", 7);
    for (int i = 0; i < 10; i++) {
        const struct recording primary = fixture_begin_frame(f);
        GPULAP_BEGIN(primary.rec, "pass");
        fixture_execute(f, primary, secondary);
        GPULAP_END(primary.rec);
        assert_tree(f, fixture_finish(f, primary), "pass=7(scenery=7)");
    }
}

static void a_reusable_primary_brings_its_reusable_secondaries(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording secondary = record_reusable(f, &secondary_options, "scenery", 7);
    const struct recording primary = fixture_record_reusable(f, NULL);
    GPULAP_BEGIN(primary.rec, "pass");
    assert_null(gpulap_current_scope(primary.rec).anchor);
    fixture_execute(f, primary, secondary);
    GPULAP_END(primary.rec);
    record_end(primary);
    for (int i = 0; i < 10; i++)
        assert_tree(f, run_in_new_frame(f, primary), "pass=7(scenery=7)");
}

static void a_reusable_primary_that_got_no_recorder_leaves_its_secondaries_valid(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording secondary = record_reusable(f, &secondary_options, "scenery", 7);
    f->failing_allocation_count = UINT64_MAX;
    const struct recording primary = fixture_record_reusable(f, NULL);
    f->failing_allocation_count = 0;
    assert_logged(f, GPULAP_ERROR_OUT_OF_MEMORY, "");
    fixture_execute(f, primary, secondary);
    record_end(primary);
    for (int i = 0; i < 3; i++)
        run_in_new_frame(f, primary);
    assert_string_equal(mock_take_violation(f->mock), "");
}

static void reusable_buffers_stay_valid_while_timing_is_off_or_the_ring_is_full(void **state) {
    struct fixture *f = *state;
    f->desc.ring_depth = 1;
    gpulap_profiler *profiler = fixture_start(f);
    const struct recording r = record_reusable(f, NULL, "static", 5);
    const struct recording secondary = record_reusable(f, &secondary_options, "scenery", 7);
    gpulap_set_timing(profiler, false);
    for (int i = 0; i < 3; i++) {
        const struct recording primary = fixture_record(f, submit_in_new_frame(f, r), NULL);
        fixture_execute(f, primary, secondary);
        assert_int_equal(count_scopes(fixture_finish(f, primary), GPULAP_STATUS_TIMED), 0);
    }
    gpulap_set_timing(profiler, true);
    for (int i = 0; i < 3; i++) {
        const gpulap_frame_id blocking = gpulap_begin_frame(profiler);
        assert_null(run_in_new_frame(f, r));
        fixture_retire(f, blocking);
    }
    assert_tree(f, run_in_new_frame(f, r), "static=5");
    assert_logged(f, GPULAP_ERROR_RING_FULL, "");
}

static void a_buffer_that_is_pending_twice_at_once_is_refused_by_name(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const gpulap_commands_options options = {.usage = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
    const struct recording r = record_reusable(f, &options, "shared", 5);
    const gpulap_frame_id first = submit_in_new_frame(f, r);
    assert_tree(f, run_in_new_frame(f, r), "shared:unsupported");
    assert_tree(f, fixture_retire(f, first), "shared:unsupported");
    assert_logged(f, GPULAP_ERROR_SIMULTANEOUS_USE, "");
}

static void releasing_a_buffer_keeps_its_last_sample(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    const struct recording r = record_reusable(f, NULL, "static", 5);
    const gpulap_frame_id id = submit_in_new_frame(f, r);
    mock_run(f->mock);
    gpulap_release_commands(profiler, r.commands);
    mock_free(r.commands);
    record_reusable(f, NULL, "in its place", 6);
    assert_tree(f, fixture_retire(f, id), "static=5");
}

static void a_handle_may_be_recorded_for_one_run_and_then_as_reusable_in_the_same_frame(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording once = fixture_begin_frame(f);
    record_scope(once, "once", 2);
    fixture_flush(f, once);
    mock_run(f->mock);
    mock_free(once.commands);
    struct recording r = record_reusable(f, NULL, "static", 5);
    assert_ptr_equal(r.commands, once.commands);
    r.frame = once.frame;
    fixture_submit(f, r);
    assert_tree(f, fixture_retire(f, r.frame), "once=2 static=5");
}

static void recording_again_replaces_the_earlier_recording_and_its_memory(void **state) {
    struct fixture *f = *state;
    f->forget_frames = true;
    fixture_start(f);
    uint64_t early_bytes = 0, early_queries = 0;
    for (uint64_t i = 1; i <= 500; i++) {
        const struct recording r = record_reusable(f, NULL, "static", i);
        const gpulap_frame *frame = run_in_new_frame(f, r);
        assert_int_equal(frame->scope_count, 1);
        assert_int_equal(frame->duration_ns, i);
        mock_free(r.commands);
        early_bytes = i <= 20 ? f->live_bytes : early_bytes;
        early_queries = i <= 20 ? mock_totals(f->mock).live_queries : early_queries;
    }
    assert_in_range(f->live_bytes, 1, early_bytes);
    assert_in_range(mock_totals(f->mock).live_queries, 1, early_queries);
}

static const gpulap_frame *run_large_reusable(struct fixture *f) {
    fixture_start(f);
    const struct recording r = fixture_record_reusable(f, NULL);
    for (int i = 0; i < 5000; i++)
        record_scope(r, "draw", 1);
    record_end(r);
    run_in_new_frame(f, r);
    return run_in_new_frame(f, r);
}

static void a_reusable_buffer_grows_to_fit(void **state) {
    assert_int_equal(count_scopes(run_large_reusable(*state), GPULAP_STATUS_TIMED), 5000);
}

static void without_host_reset_a_reusable_buffer_has_512_stamps(void **state) {
    struct fixture *f = *state;
    f->config.features = 0;
    const gpulap_frame *frame = run_large_reusable(f);
    assert_int_equal(count_scopes(frame, GPULAP_STATUS_TIMED), 256);
    assert_int_equal(count_scopes(frame, GPULAP_STATUS_NO_CAPACITY), 5000 - 256);
    assert_logged(f, GPULAP_ERROR_NEEDS_RESET, "HOST_QUERY_RESET");
}

static void a_reusable_buffer_is_timed_on_a_transfer_queue(void **state) {
    struct fixture *f = *state;
    f->desc.queue_family = MOCK_TRANSFER;
    fixture_start(f);
    const struct recording r = record_reusable(f, NULL, "upload", 5);
    for (int i = 0; i < 3; i++)
        assert_tree(f, run_in_new_frame(f, r), "upload=5");
}

static void a_reusable_buffer_that_suspends_or_resumes_adds_nothing_in_the_gap(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    VkCommandBuffer both[2];
    for (int i = 0; i < 2; i++) {
        const struct recording r =
            fixture_record_reusable(f, &(gpulap_commands_options){.flags = i ? GPULAP_COMMANDS_RESUMING : 0});
        record_begin_pass(r, 0, i ? VK_RENDERING_RESUMING_BIT : VK_RENDERING_SUSPENDING_BIT);
        record_scope(r, "part", 3);
        record_end_pass(r);
        record_end(r);
        both[i] = r.commands;
    }
    for (int i = 0; i < 3; i++) {
        const gpulap_frame_id id = gpulap_begin_frame(profiler);
        gpulap_submit(profiler, id, 0, 2, both);
        mock_submit(f->mock, MOCK_GRAPHICS, 2, both);
        assert_tree(f, fixture_retire(f, id), "part=3 part=3");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_hundred_submissions_give_a_hundred_fresh_samples),
        FIXTURE_TEST(samples_are_fresh_without_host_reset_too),
        FIXTURE_TEST(a_sample_is_kept_when_the_buffer_runs_again_before_its_frame_retires),
        FIXTURE_TEST(two_runs_in_one_frame_give_two_samples),
        FIXTURE_TEST(a_submission_that_failed_does_not_repeat_the_last_sample),
        FIXTURE_TEST(a_submission_that_failed_repeats_nothing_without_host_reset),
        FIXTURE_TEST(a_reusable_secondary_gives_a_sample_to_each_primary),
        FIXTURE_TEST(a_reusable_primary_brings_its_reusable_secondaries),
        FIXTURE_TEST(a_reusable_primary_that_got_no_recorder_leaves_its_secondaries_valid),
        FIXTURE_TEST(reusable_buffers_stay_valid_while_timing_is_off_or_the_ring_is_full),
        FIXTURE_TEST(a_buffer_that_is_pending_twice_at_once_is_refused_by_name),
        FIXTURE_TEST(releasing_a_buffer_keeps_its_last_sample),
        FIXTURE_TEST(a_handle_may_be_recorded_for_one_run_and_then_as_reusable_in_the_same_frame),
        FIXTURE_TEST(recording_again_replaces_the_earlier_recording_and_its_memory),
        FIXTURE_TEST(a_reusable_buffer_grows_to_fit),
        FIXTURE_TEST(without_host_reset_a_reusable_buffer_has_512_stamps),
        FIXTURE_TEST(a_reusable_buffer_is_timed_on_a_transfer_queue),
        FIXTURE_TEST(a_reusable_buffer_that_suspends_or_resumes_adds_nothing_in_the_gap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
