/* Frames: the ring, resolving, retiring, discarded work and a lost device. */
#include "mock/fixture.h"

#include <string.h>

/* Records and submits a frame of one scope, and leaves it pending. */
static gpulap_frame_id submit_frame(struct fixture *f, uint64_t ticks) {
    const struct recording r = fixture_begin_frame(f);
    record_scope(r, "work", ticks);
    fixture_flush(f, r);
    gpulap_end_frame(f->profiler, r.frame);
    return r.frame;
}

static void frames_in_flight_never_wait_even_where_a_host_read_would(void **state) {
    struct fixture *f = *state;
    f->config.host_read_waits = true;
    gpulap_profiler *profiler = fixture_start(f);
    for (gpulap_frame_id id = 1; id <= 20; id++) {
        assert_int_equal(submit_frame(f, id), id);
        if (id <= 2)
            continue;
        mock_run_next(f->mock, MOCK_GRAPHICS);
        gpulap_retire_frame(profiler, id - 2);
        assert_int_equal(fixture_frame(f, id - 2)->scopes[0].duration_ns, id - 2);
    }
    assert_int_equal(mock_totals(f->mock).host_reads, 0);
    assert_int_equal(gpulap_get_counters(profiler).readback_bytes > 0, true);
}

static void without_a_resolve_results_are_read_on_the_host(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    record_scope(r, "a", 3);
    record_end(r);
    mock_submit(f->mock, MOCK_GRAPHICS, 1, &r.commands);
    assert_tree(f, fixture_retire(f, r.frame), "a=3");
}

static void a_scope_that_is_open_at_a_resolve_or_ends_just_before_it_is_right(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    for (int frame = 0; frame < 6; frame++) {
        const struct recording r = fixture_begin_frame(f);
        GPULAP_BEGIN(r.rec, "open");
        record_scope(r, "before", 10);
        gpulap_resolve(r.rec);
        record_scope(r, "between", 20);
        gpulap_resolve(r.rec);
        gpulap_resolve(r.rec);
        mock_work(r.commands, 3);
        GPULAP_END(r.rec);
        if (frame % 2)
            gpulap_resolve(r.rec);
        record_end(r);
        fixture_submit(f, r);
        assert_tree(f, fixture_retire(f, r.frame), "open=33(before=10 between=20)");
    }
}

static void a_resolve_covers_secondaries_and_what_was_submitted_before_it(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording first = fixture_begin_frame(f);
    const struct recording secondary =
        fixture_record(f, first.frame, &(gpulap_commands_options){.flags = GPULAP_COMMANDS_SECONDARY});
    record_scope(secondary, "secondary", 1);
    record_end(secondary);
    fixture_execute(f, first, secondary);
    record_scope(first, "first", 2);
    record_end(first);
    fixture_submit(f, first);
    assert_tree(f, fixture_finish(f, fixture_record(f, first.frame, NULL)), "secondary=1 first=2");
    assert_int_equal(mock_totals(f->mock).host_reads, 0);
}

static void a_discarded_resolve_loses_nothing_that_ran(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    for (int i = 0; i < 5; i++)
        fixture_run_frame(f, 1);
    const struct recording ran = fixture_begin_frame(f), discarded = fixture_record(f, ran.frame, NULL);
    record_scope(ran, "ran", 2);
    record_end(ran);
    fixture_submit(f, ran);
    record_scope(discarded, "discarded", 3);
    gpulap_resolve(discarded.rec);
    record_end(discarded);
    assert_tree(f, fixture_retire(f, ran.frame), "ran=2 discarded:not executed");
}

static void a_discarded_buffer_does_not_hold_back_its_frame_or_later_ones(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    for (int i = 0; i < 10; i++) {
        const struct recording discarded = fixture_begin_frame(f), kept = fixture_record(f, discarded.frame, NULL);
        GPULAP_BEGIN(discarded.rec, "discarded");
        record_scope(discarded, "child", 1);
        GPULAP_END(discarded.rec);
        record_end(discarded);
        record_scope(kept, "kept", 5);
        const gpulap_frame *frame = fixture_finish(f, kept);
        assert_tree(f, frame, "kept=5 discarded:not executed(child:not executed)");
        assert_int_equal(frame->scopes[1].duration_ns, GPULAP_UNKNOWN);
        assert_int_equal(frame->queues[0].busy_ns, 5);
    }
    const gpulap_counters counters = gpulap_get_counters(profiler);
    assert_int_equal(counters.scopes[GPULAP_STATUS_TIMED], 10);
    assert_int_equal(counters.scopes[GPULAP_STATUS_NOT_EXECUTED], 20);
}

static void a_stall_longer_than_the_ring_skips_new_frames_and_keeps_ids(void **state) {
    struct fixture *f = *state;
    f->desc.ring_depth = 4;
    gpulap_profiler *profiler = fixture_start(f);
    for (gpulap_frame_id id = 1; id <= 10; id++)
        assert_int_equal(submit_frame(f, id), id);
    mock_run(f->mock);
    for (gpulap_frame_id id = 1; id <= 10; id++)
        gpulap_retire_frame(profiler, id);
    assert_int_equal(f->frames.count, 4);
    for (gpulap_frame_id id = 1; id <= 4; id++)
        assert_int_equal(fixture_frame(f, id)->scopes[0].duration_ns, id);
    assert_int_equal(fixture_run_frame(f, 1)->id, 11);

    const gpulap_counters counters = gpulap_get_counters(profiler);
    assert_int_equal(counters.frames_begun, 11);
    assert_int_equal(counters.frames_skipped, 6);
    assert_int_equal(counters.frames_delivered, 5);
    assert_logged(f, GPULAP_ERROR_RING_FULL, "");
}

static void a_skipped_frame_keeps_its_labels(void **state) {
    struct fixture *f = *state;
    f->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    f->desc.ring_depth = 1;
    fixture_start(f);
    submit_frame(f, 1);
    const struct recording r = fixture_begin_frame(f);
    record_scope(r, "a", 1);
    assert_string_equal(mock_recorded(r.commands).labels, "a()");
    assert_int_equal(mock_recorded(r.commands).stamps, 0);
    assert_null(fixture_finish(f, r));
    assert_logged(f, GPULAP_ERROR_RING_FULL, "");
}

static void the_ring_changes_depth_while_frames_are_pending(void **state) {
    struct fixture *f = *state;
    f->desc.ring_depth = 2;
    gpulap_profiler *profiler = fixture_start(f);
    submit_frame(f, 1);
    submit_frame(f, 2);
    assert_int_equal(gpulap_set_ring_depth(profiler, GPULAP_MAX_RING_DEPTH), GPULAP_OK);
    for (uint64_t i = 3; i <= GPULAP_MAX_RING_DEPTH; i++)
        submit_frame(f, i);
    assert_int_equal(gpulap_set_ring_depth(profiler, 1), GPULAP_OK);
    submit_frame(f, 1);
    assert_int_equal(gpulap_set_ring_depth(profiler, GPULAP_MAX_RING_DEPTH + 1), GPULAP_ERROR_INVALID_ARGUMENT);
    fixture_stop(f);
    assert_int_equal(f->frames.count, GPULAP_MAX_RING_DEPTH);
    assert_logged(f, GPULAP_ERROR_RING_FULL, "");
    assert_logged(f, GPULAP_ERROR_INVALID_ARGUMENT, "depth");
}

static void frames_are_open_together_and_retire_in_any_order(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    assert_null(gpulap_latest_frame(profiler));
    const struct recording a = fixture_begin_frame(f), b = fixture_begin_frame(f);
    GPULAP_BEGIN(a.rec, "a");
    record_scope(b, "b", 2);
    mock_work(a.commands, 1);
    GPULAP_END(a.rec);
    assert_tree(f, fixture_finish(f, b), "b=2");
    assert_tree(f, gpulap_latest_frame(profiler), "b=2");
    assert_tree(f, fixture_finish(f, a), "a=1");
    gpulap_retire_frame(profiler, 0);
    assert_int_equal(gpulap_latest_frame(profiler)->id, a.frame);
    assert_int_equal(gpulap_find_scope(gpulap_latest_frame(profiler), "a")->duration_ns, 1);
}

static void the_latest_frame_stays_valid_while_the_next_is_recorded(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    record_scope(r, "made at run time", 1);
    fixture_finish(f, r);
    const gpulap_frame *latest = gpulap_latest_frame(profiler);
    for (int i = 0; i < 3; i++)
        submit_frame(f, 2);
    assert_tree(f, latest, "made at run time=1");
}

static void a_frame_knows_when_the_cpu_began_submitted_and_ended_it(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const int64_t start_ns = gpulap_now_ns();
    const struct recording r = fixture_begin_frame(f);
    record_scope(r, "a", 1);
    mock_sleep(100);
    fixture_flush(f, r);
    mock_sleep(50);
    const gpulap_frame *frame = fixture_retire(f, r.frame);
    assert_int_equal(frame->cpu_begin_ns, start_ns);
    assert_int_equal(frame->cpu_end_ns, start_ns + 150);
    assert_int_equal(frame->submission_count, 1);
    assert_int_equal(frame->submissions[0].time_ns, start_ns + 100);
    assert_int_equal(frame->submissions[0].first_scope, 0);
}

static void destroy_delivers_what_is_pending_in_order(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    fixture_run_frame(f, 1);
    for (uint64_t id = 2; id <= 5; id++)
        submit_frame(f, id);
    fixture_stop(f);
    assert_int_equal(f->frames.count, 5);
    for (uint64_t id = 2; id <= 5; id++)
        assert_int_equal(f->frames.items[id - 1]->scopes[0].duration_ns, id);
}

static void a_lost_device_delivers_no_garbage_and_is_latched(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    fixture_run_frame(f, 1);
    const gpulap_frame_id finished = submit_frame(f, 2);
    mock_run(f->mock);
    const struct recording r = fixture_begin_frame(f);
    GPULAP_BEGIN(r.rec, "in mid-frame");
    mock_lose_device(f->mock);
    gpulap_retire_frame(profiler, finished);
    GPULAP_END(r.rec);
    fixture_finish(f, r);
    const uint64_t pools_created = mock_totals(f->mock).pools_created;
    for (int i = 0; i < 10; i++)
        fixture_run_frame(f, 5000);

    const gpulap_counters counters = gpulap_get_counters(profiler);
    assert_true(counters.device_lost);
    assert_int_equal(counters.frames_lost, 2);
    assert_int_equal(mock_totals(f->mock).pools_created, pools_created);
    fixture_stop(f);
    assert_int_equal(f->frames.count, 1);
    assert_tree(f, f->frames.items[0], "work=10");
    assert_logged(f, GPULAP_ERROR_DEVICE_LOST, "");
    assert_int_equal(f->log[GPULAP_ERROR_DEVICE_LOST].lines, 1);
    assert_logged(f, GPULAP_ERROR_HANG, "The device was lost");
}

static void a_device_lost_just_before_destroy_delivers_no_garbage(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    submit_frame(f, 2);
    mock_lose_device(f->mock);
    fixture_stop(f);
    assert_int_equal(f->frames.count, 0);
    assert_logged(f, GPULAP_ERROR_DEVICE_LOST, "");
    assert_logged(f, GPULAP_ERROR_HANG, "The device was lost");
}

static void profilers_side_by_side_share_nothing(void **state) {
    struct fixture *f = *state, *other = fixture_open();
    other->config.period_ns = 2;
    fixture_start(f);
    fixture_start(other);
    fixture_run_frame(f, 1);
    const struct recording a = fixture_begin_frame(f), b = fixture_begin_frame(other);
    GPULAP_BEGIN(a.rec, "a");
    record_scope(b, "b", 4);
    mock_work(a.commands, 3);
    GPULAP_END(a.rec);
    assert_tree(other, fixture_finish(other, b), "b=8");
    assert_true(fixture_close(other));
    assert_tree(f, fixture_finish(f, a), "a=3");
    assert_int_equal(a.frame, 2);
    assert_int_equal(b.frame, 1);
}

static void by_default_the_ring_grows_to_the_frames_in_flight(void **state) {
    (void)state;
    for (gpulap_frame_id in_flight = 5; in_flight <= GPULAP_MAX_RING_DEPTH; in_flight += 59) {
        struct fixture *f = fixture_open();
        gpulap_profiler *profiler = fixture_start(f);
        for (gpulap_frame_id id = 1; id <= 600; id++) {
            if (id > in_flight) {
                mock_run_next(f->mock, MOCK_GRAPHICS);
                gpulap_retire_frame(profiler, id - in_flight);
                assert_int_equal(gpulap_latest_frame(profiler)->scopes[0].duration_ns, id - in_flight);
            }
            submit_frame(f, id);
        }
        assert_int_equal(gpulap_get_counters(profiler).frames_skipped, 0);
        assert_int_equal(mock_totals(f->mock).pools_created, in_flight);
        assert_true(fixture_close(f));
    }
}

static void a_ring_that_grew_in_a_stall_gives_its_pools_back(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    for (int i = 0; i <= GPULAP_MAX_RING_DEPTH; i++)
        submit_frame(f, 1);
    assert_logged(f, GPULAP_ERROR_RING_FULL, "frame 65 is skipped");
    mock_run(f->mock);
    for (gpulap_frame_id id = 1; id <= GPULAP_MAX_RING_DEPTH + 1; id++)
        gpulap_retire_frame(profiler, id);
    for (int i = 0; i < 300; i++)
        fixture_run_frame(f, 1);
    assert_in_range(gpulap_get_counters(profiler).query_pools, 1, 5);
}

static gpulap_frame_id submit_upload(struct fixture *f, gpulap_queue queue) {
    const struct recording r =
        fixture_record(f, gpulap_begin_side_work(f->profiler), &(gpulap_commands_options){.queue = queue});
    record_scope(r, "upload", 7);
    fixture_flush(f, r);
    gpulap_end_frame(f->profiler, r.frame);
    return r.frame;
}

static void side_work_is_timed_and_is_no_frame(void **state) {
    struct fixture *f = *state;
    f->desc.ring_depth = 1;
    f->desc.gpu_budget_percent = 100;
    gpulap_profiler *profiler = fixture_start(f);
    const gpulap_queue transfer = fixture_add_queue(f, "uploads", MOCK_TRANSFER);
    gpulap_frame_id uploads[3];
    for (gpulap_frame_id id = 1; id <= 300; id++) {
        if (id <= 3)
            uploads[id - 1] = submit_upload(f, transfer);
        assert_int_equal(fixture_run_frame(f, 1)->id, id);
    }
    for (gpulap_frame_id i = 0; i < 3; i++) {
        gpulap_retire_frame(profiler, uploads[i]);
        const gpulap_frame *upload = f->frames.items[f->frames.count - 1];
        assert_true(upload->is_side_work);
        assert_int_equal(upload->id, i);
        assert_tree(f, upload, "upload=7");
    }
    assert_int_equal(gpulap_latest_frame(profiler)->id, 300);
    assert_string_equal(gpulap_latest_frame(profiler)->scopes[0].name, "work");
    const gpulap_counters counters = gpulap_get_counters(profiler);
    assert_int_equal(counters.frames_begun, 300);
    assert_int_equal(counters.frames_delivered, 300);
}

static void side_work_past_its_limit_is_skipped_and_frames_go_on(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    fixture_run_frame(f, 10000);
    const uint64_t pools = gpulap_get_counters(profiler).query_pools;
    gpulap_frame_id skipped = 0;
    for (int i = 0; i <= GPULAP_MAX_SIDE_WORK; i++)
        skipped = submit_upload(f, 0);
    assert_logged(f, GPULAP_ERROR_RING_FULL, "side work is skipped");
    assert_in_range(gpulap_get_counters(profiler).query_pools, 1, pools + GPULAP_MAX_SIDE_WORK);
    assert_tree(f, fixture_run_frame(f, 1), "work=10");
    gpulap_retire_frame(profiler, skipped);
    fixture_stop(f);
    assert_int_equal(f->frames.count, 2 + GPULAP_MAX_SIDE_WORK);
}

static void side_work_is_timed_without_host_query_reset(void **state) {
    struct fixture *f = *state;
    f->config.features = 0;
    gpulap_profiler *profiler = fixture_start(f);
    const gpulap_queue compute = fixture_add_queue(f, "streaming", MOCK_COMPUTE);
    for (int i = 0; i < 100; i++) {
        const gpulap_frame_id upload = i >= 10 && i % 5 == 0 ? submit_upload(f, compute) : 0;
        const gpulap_frame *frame = fixture_run_frame(f, 1);
        if (i >= 10)
            assert_tree(f, frame, "work=10");
        gpulap_retire_frame(profiler, upload);
        if (upload && i > 10) /* the first shows that a pool must be kept ready for it */
            assert_tree(f, f->frames.items[f->frames.count - 1], "upload=7");
    }
    assert_logged(f, GPULAP_ERROR_NEEDS_RESET, "");
}

/* The mock fails a test in which a query is reset or destroyed while it is in flight. */
static void frames_retired_before_their_fence_are_named_and_their_queries_left_alone(void **state) {
    (void)state;
    for (int way = 0; way < 8; way++) {
        const bool announces = way & 1, resolves = way & 2, resets_on_host = way & 4;
        if (!resolves && !resets_on_host)
            continue;
        struct fixture *f = fixture_open();
        f->config.features = resets_on_host ? f->config.features : 0;
        f->log[GPULAP_ERROR_NEEDS_RESET].expected = !resets_on_host;
        gpulap_profiler *profiler = fixture_start(f);
        for (int i = 0; i < 4; i++)
            fixture_run_frame(f, 1);
        for (int i = 0; i < 300; i++) {
            const struct recording r = fixture_begin_frame(f);
            record_scope(r, "work", 3);
            if (resolves)
                gpulap_resolve(r.rec);
            record_end(r);
            gpulap_submit(profiler, r.frame, 0, announces, &r.commands);
            mock_submit(f->mock, MOCK_GRAPHICS, 1, &r.commands);
            gpulap_end_frame(profiler, r.frame);
            gpulap_retire_frame(profiler, r.frame);
            if (i >= 2)
                mock_run_next(f->mock, MOCK_GRAPHICS);
        }
        assert_logged(f, GPULAP_ERROR_RETIRED_TOO_SOON, "frame 5 was retired before");
        assert_in_range(mock_totals(f->mock).live_pools, 1, 24);
        for (int i = 0; i < 4; i++)
            fixture_run_frame(f, 1);
        assert_tree(f, fixture_run_frame(f, 1), "work=10");
        assert_true(fixture_close(f));
    }
}

static void discarding_a_buffer_in_every_frame_holds_few_pools(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    for (int i = 0; i < 300; i++) {
        const struct recording discarded = fixture_begin_frame(f), kept = fixture_record(f, discarded.frame, NULL);
        record_scope(discarded, "discarded", 1);
        record_end(discarded);
        record_scope(kept, "kept", 5);
        fixture_finish(f, kept);
    }
    assert_in_range(mock_totals(f->mock).pools_created, 1, 3);
}

static void sites_may_go_after_a_flush(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    struct {
        gpulap_site site;
        char name[8], file[8];
    } library = {{library.name, "", library.file, 12, 0}, "water", "water.c"};
    struct recording recordings[3] = {fixture_begin_frame(f), fixture_begin_frame(f), fixture_record_reusable(f, NULL)};
    recordings[2].frame = recordings[1].frame;
    for (int i = 0; i < 3; i++) {
        gpulap_begin(recordings[i].rec, &library.site);
        mock_work(recordings[i].commands, 2);
        gpulap_next_named_at(recordings[i].rec, &library.site, "foam");
        gpulap_set_value(recordings[i].rec, 0);
        mock_work(recordings[i].commands, 1);
        GPULAP_END(recordings[i].rec);
        fixture_flush(f, recordings[i]);
    }
    fixture_retire(f, recordings[0].frame);
    assert_int_equal(gpulap_flush(profiler), GPULAP_OK);

    memcpy(library.name, "other", sizeof "other");
    memcpy(library.file, "other.c", sizeof "other.c");
    assert_int_equal(gpulap_flush(profiler), GPULAP_OK);
    memset(&library, 0xff, sizeof library);
    assert_tree(f, gpulap_latest_frame(profiler), "water=2 foam=1");
    assert_tree(f, fixture_retire(f, recordings[1].frame), "water=2 foam=1 water=2 foam=1");
    recordings[2].frame = gpulap_begin_frame(profiler);
    fixture_submit(f, recordings[2]);
    assert_tree(f, fixture_retire(f, recordings[2].frame), "water=2 foam=1");
    assert_string_equal(gpulap_latest_frame(profiler)->scopes[1].site->file, "water.c");
}

static void frames_retired_too_soon_are_left_alone_at_the_greatest_depth(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    for (int i = 0; i < 400; i++) {
        const struct recording r = fixture_begin_frame(f);
        record_scope(r, "work", 3);
        fixture_flush(f, r);
        gpulap_end_frame(profiler, r.frame);
        gpulap_retire_frame(profiler, r.frame);
        if (i >= GPULAP_MAX_RING_DEPTH)
            mock_run_next(f->mock, MOCK_GRAPHICS);
    }
    assert_logged(f, GPULAP_ERROR_RETIRED_TOO_SOON, "frame 1 was retired before");
    assert_string_equal(mock_take_violation(f->mock), "");
}

static void a_copy_of_the_latest_frame_outlasts_later_frames(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    assert_null(gpulap_copy_latest_frame(profiler));
    const struct recording r = fixture_begin_frame(f);
    GPULAP_BEGIN(r.rec, "literal");
    gpulap_set_value(r.rec, 42);
    mock_work(r.commands, 5);
    gpulap_next_named(r.rec, "made at run time");
    mock_work(r.commands, 7);
    GPULAP_END(r.rec);
    mock_work(r.commands, 100);
    record_scope(r, "after a gap", 2);
    assert_int_equal(fixture_finish(f, r)->stamp_count, 5);

    gpulap_frame *copy = gpulap_copy_latest_frame(profiler);
    for (int i = 0; i < 10; i++)
        fixture_run_frame(f, 2000);
    assert_int_equal(copy->id, r.frame);
    assert_tree(f, copy, "literal=5 made at run time=7 after a gap=2");
    assert_int_equal(copy->scopes[0].detail->value, 42);
    assert_string_equal(copy->scopes[0].site->file, __FILE__);
    assert_int_equal(copy->queues[0].gap_count, 1);
    assert_int_equal(copy->queues[0].gaps[0].end_ns - copy->queues[0].gaps[0].begin_ns, 100);
    assert_int_equal(copy->submission_count, 1);
    assert_int_equal(copy->submissions[0].first_scope, 0);
    gpulap_free_frame(profiler, copy);
}

static void a_reserved_field_that_is_not_zero_is_refused(void **state) {
    struct fixture *f = *state;
    fixture_create_device(f);
    f->desc.reserved[7] = 1;
    assert_int_equal(fixture_try_start(f), GPULAP_ERROR_INVALID_ARGUMENT);
    assert_logged(f, GPULAP_ERROR_INVALID_ARGUMENT, "gpulap_desc.reserved");
    f->desc.reserved[7] = 0;
    const gpulap_frame_id frame = gpulap_begin_frame(fixture_start(f));
    assert_null(fixture_record(f, frame, &(gpulap_commands_options){.reserved = {0, 1}}).rec);
    assert_int_equal(f->log[GPULAP_ERROR_INVALID_ARGUMENT].lines, 2);
}

/* Programs index these arrays with the sizes that they were compiled with. */
static void structs_that_come_in_arrays_keep_their_sizes(void **state) {
    (void)state;
    if (sizeof(void *) != 8)
        skip();
    assert_int_equal(sizeof(gpulap_scope), 64);
    assert_int_equal(sizeof(gpulap_queue_activity), 72);
    assert_int_equal(sizeof(gpulap_submission), 64);
    assert_int_equal(sizeof(gpulap_semaphore_use), 48);
    assert_int_equal(sizeof(gpulap_event), 48);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(frames_in_flight_never_wait_even_where_a_host_read_would),
        FIXTURE_TEST(without_a_resolve_results_are_read_on_the_host),
        FIXTURE_TEST(a_scope_that_is_open_at_a_resolve_or_ends_just_before_it_is_right),
        FIXTURE_TEST(a_resolve_covers_secondaries_and_what_was_submitted_before_it),
        FIXTURE_TEST(a_discarded_resolve_loses_nothing_that_ran),
        FIXTURE_TEST(a_discarded_buffer_does_not_hold_back_its_frame_or_later_ones),
        FIXTURE_TEST(a_stall_longer_than_the_ring_skips_new_frames_and_keeps_ids),
        FIXTURE_TEST(a_skipped_frame_keeps_its_labels),
        FIXTURE_TEST(the_ring_changes_depth_while_frames_are_pending),
        FIXTURE_TEST(frames_are_open_together_and_retire_in_any_order),
        FIXTURE_TEST(the_latest_frame_stays_valid_while_the_next_is_recorded),
        FIXTURE_TEST(a_frame_knows_when_the_cpu_began_submitted_and_ended_it),
        FIXTURE_TEST(destroy_delivers_what_is_pending_in_order),
        FIXTURE_TEST(a_lost_device_delivers_no_garbage_and_is_latched),
        FIXTURE_TEST(a_device_lost_just_before_destroy_delivers_no_garbage),
        FIXTURE_TEST(profilers_side_by_side_share_nothing),
        FIXTURE_TEST(by_default_the_ring_grows_to_the_frames_in_flight),
        FIXTURE_TEST(a_ring_that_grew_in_a_stall_gives_its_pools_back),
        FIXTURE_TEST(side_work_is_timed_and_is_no_frame),
        FIXTURE_TEST(side_work_past_its_limit_is_skipped_and_frames_go_on),
        FIXTURE_TEST(side_work_is_timed_without_host_query_reset),
        FIXTURE_TEST(frames_retired_before_their_fence_are_named_and_their_queries_left_alone),
        FIXTURE_TEST(discarding_a_buffer_in_every_frame_holds_few_pools),
        FIXTURE_TEST(sites_may_go_after_a_flush),
        FIXTURE_TEST(frames_retired_too_soon_are_left_alone_at_the_greatest_depth),
        FIXTURE_TEST(a_copy_of_the_latest_frame_outlasts_later_frames),
        FIXTURE_TEST(a_reserved_field_that_is_not_zero_is_refused),
        FIXTURE_TEST(structs_that_come_in_arrays_keep_their_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
