/* Query pools and host memory: growth, steady state, giving back, and devices that cannot reset on the host. */
#include "mock/fixture.h"

#include <stdio.h>

static void pools_start_from_nothing_and_grow_inside_a_render_pass(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    fixture_run_frame(f, 0);
    assert_int_equal(mock_totals(f->mock).pools_created, 0);
    const struct recording r = fixture_begin_frame(f);
    mock_begin_pass(r.commands, 0, 0);
    for (int i = 0; i < 10000; i++)
        record_scope(r, "draw", 1);
    mock_end_pass(r.commands);
    assert_int_equal(count_scopes(fixture_finish(f, r), GPULAP_STATUS_TIMED), 10000);
    assert_int_equal(gpulap_get_counters(profiler).query_pools, mock_totals(f->mock).live_pools);
}

static void steady_state_neither_allocates_nor_locks_while_recording(void **state) {
    struct fixture *f = *state;
    f->config.features |= GPULAP_FEATURE_DEBUG_UTILS | GPULAP_FEATURE_PIPELINE_STATISTICS;
    f->forget_frames = true;
    fixture_start(f);
    for (int frame = 0; frame < 40; frame++) {
        const uint64_t allocations = f->allocations, calls = mock_totals(f->mock).pools_created;
        const struct recording r = fixture_begin_frame(f);
        const uint64_t locks = mock_locks_taken();
        for (int i = 0; i < 1500; i++) {
            GPULAP_BEGIN(r.rec, "outer");
            gpulap_set_value(r.rec, i);
            record_scope(r, "made at run time", 1);
            GPULAP_NEXT(r.rec, "next");
            gpulap_count_pipeline(r.rec);
            GPULAP_END(r.rec);
        }
        gpulap_resolve(r.rec);
        const uint64_t locks_while_recording = mock_locks_taken() - locks;
        assert_int_equal(count_scopes(fixture_finish(f, r), GPULAP_STATUS_TIMED), 4500);
        if (frame < 10)
            continue;
        assert_int_equal(locks_while_recording, 0);
        assert_int_equal(f->allocations, allocations);
        assert_int_equal(mock_totals(f->mock).pools_created, calls);
    }
    assert_int_not_equal(mock_locks_taken(), 0);
}

static void pools_and_memory_are_given_back_after_demand_has_stayed_low(void **state) {
    struct fixture *f = *state;
    f->forget_frames = true;
    fixture_start(f);
    fixture_run_frame(f, 200000);
    const struct device_totals peak = mock_totals(f->mock);
    const uint64_t peak_bytes = f->live_bytes;
    for (int i = 0; i < 20; i++)
        fixture_run_frame(f, 10);
    assert_int_equal(mock_totals(f->mock).live_pools, peak.live_pools);
    for (int i = 0; i < 1000; i++)
        assert_int_equal(count_scopes(fixture_run_frame(f, 10), GPULAP_STATUS_TIMED), 10);
    assert_in_range(mock_totals(f->mock).live_queries, 1, peak.live_queries / 4);
    assert_in_range(mock_totals(f->mock).live_memory_bytes, 1, peak.live_memory_bytes / 4);
    assert_in_range(f->live_bytes, 1, peak_bytes / 4);
}

static void idle_pools_are_freed_when_timing_goes_off(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    fixture_run_frame(f, 5000);
    gpulap_set_timing(profiler, false);
    fixture_run_frame(f, 5000);
    assert_int_equal(mock_totals(f->mock).live_pools, 0);
    assert_int_equal(mock_totals(f->mock).live_memory_bytes, 0);
    assert_int_equal(gpulap_get_counters(profiler).readback_bytes, 0);
    gpulap_set_timing(profiler, true);
    assert_tree(f, fixture_run_frame(f, 1), "work=10");
}

static void memory_is_bounded_when_every_frame_brings_new_names(void **state) {
    struct fixture *f = *state;
    f->forget_frames = true;
    fixture_start(f);
    uint64_t early_bytes = 0;
    for (int frame = 0; frame < 5000; frame++) {
        const struct recording r = fixture_begin_frame(f);
        char name[40];
        for (int i = 0; i < 10; i++) {
            (void)snprintf(name, sizeof name, "frame %05d, part %d", frame, i);
            record_scope(r, name, 1);
        }
        assert_string_equal(fixture_finish(f, r)->scopes[9].name, name);
        early_bytes = frame < 100 ? f->live_bytes : early_bytes;
    }
    assert_in_range(f->live_bytes, 1, early_bytes);
}

static void a_pending_scope_takes_at_most_64_bytes(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const uint64_t before_bytes = f->live_bytes;
    const struct recording r = fixture_begin_frame(f);
    for (int i = 0; i < 100000; i++) {
        GPULAP_BEGIN(r.rec, "draw");
        GPULAP_END(r.rec);
    }
    fixture_flush(f, r);
    assert_in_range(f->live_bytes - before_bytes, 1, 64 * 100000);
}

static void when_a_pool_cannot_be_created_only_what_does_not_fit_is_untimed(void **state) {
    struct fixture *f = *state;
    f->config.max_pools = 1;
    fixture_start(f);
    const gpulap_frame *frame = fixture_run_frame(f, 5000);
    const uint64_t fit = mock_totals(f->mock).live_queries / 2;
    assert_in_range(count_scopes(frame, GPULAP_STATUS_TIMED), fit * 9 / 10, fit);
    assert_int_equal(count_scopes(frame, GPULAP_STATUS_TIMED) + count_scopes(frame, GPULAP_STATUS_NO_CAPACITY), 5000);
    assert_logged(f, GPULAP_ERROR_VULKAN, "vkCreateQueryPool");
    assert_in_range(mock_totals(f->mock).fallible_calls, 1, 100);

    mock_settings(f->mock)->max_pools = UINT32_MAX;
    assert_int_equal(count_scopes(fixture_run_frame(f, 5000), GPULAP_STATUS_TIMED), 5000);
}

static void moltenvk_is_never_asked_for_pools_that_it_would_fake(void **state) {
    struct fixture *f = *state;
    f->config.moltenvk = true;
    fixture_start(f);
    const gpulap_frame *frame = fixture_run_frame(f, 70000);
    assert_in_range(count_scopes(frame, GPULAP_STATUS_TIMED), 40000, 32 * 2048);
    assert_int_equal(count_scopes(frame, GPULAP_STATUS_TIMED) + count_scopes(frame, GPULAP_STATUS_NO_CAPACITY), 70000);
    assert_logged(f, GPULAP_ERROR_POOL_LIMIT, "MoltenVK");
}

static void every_vulkan_object_gets_the_callers_allocator(void **state) {
    struct fixture *f = *state;
    f->config.needs_allocator = true;
    f->desc.vulkan_allocator = &(VkAllocationCallbacks){0};
    fixture_start(f);
    assert_tree(f, fixture_run_frame(f, 1), "work=10");
}

static void host_reset_is_found_under_its_extension_name(void **state) {
    struct fixture *f = *state;
    f->config.api_version = VK_API_VERSION_1_1;
    fixture_start(f);
    assert_tree(f, fixture_run_frame(f, 1), "work=10");
}

/* ---- Vulkan 1.0 with no feature ---- */

static void start_without_features(struct fixture *f) {
    f->config.features = 0;
    f->config.api_version = VK_API_VERSION_1_0;
    f->log[GPULAP_ERROR_NEEDS_RESET].expected = true;
    fixture_start(f);
}

static void without_host_reset_resolve_resets_queries_ahead_of_use(void **state) {
    struct fixture *f = *state;
    start_without_features(f);
    assert_tree(f, fixture_run_frame(f, 2), "work:no capacity work:no capacity");
    fixture_run_frame(f, 2);
    for (int i = 0; i < 600; i++)
        assert_tree(f, fixture_run_frame(f, 2), "work=10 work=10");
}

static void without_host_reset_capacity_follows_demand_with_frames_in_flight(void **state) {
    struct fixture *f = *state;
    f->forget_frames = true;
    start_without_features(f);
    for (gpulap_frame_id id = 1; id <= 40; id++) {
        const struct recording r = fixture_begin_frame(f);
        for (int i = 0; i < 5000; i++)
            record_scope(r, "work", 1);
        fixture_flush(f, r);
        gpulap_end_frame(f->profiler, id);
        if (id <= 2)
            continue;
        mock_run_next(f->mock, MOCK_GRAPHICS);
        gpulap_retire_frame(f->profiler, id - 2);
        if (id > 15)
            assert_int_equal(count_scopes(fixture_frame(f, id - 2), GPULAP_STATUS_TIMED), 5000);
    }
}

static void without_host_reset_or_resolve_the_diagnostic_says_what_to_do(void **state) {
    struct fixture *f = *state;
    start_without_features(f);
    for (int i = 0; i < 10; i++) {
        const struct recording r = fixture_begin_frame(f);
        record_scope(r, "work", 1);
        record_end(r);
        fixture_submit(f, r);
        assert_tree(f, fixture_retire(f, r.frame), "work:no capacity");
    }
    assert_logged(f, GPULAP_ERROR_NEEDS_RESET, "gpulap_resolve");
    assert_logged(f, GPULAP_ERROR_NEEDS_RESET, "HOST_QUERY_RESET");
}

static void without_host_reset_a_transfer_queue_uses_what_graphics_has_reset(void **state) {
    struct fixture *f = *state;
    start_without_features(f);
    const gpulap_commands_options on_transfer = {.queue = fixture_add_queue(f, NULL, MOCK_TRANSFER)};
    for (int i = 0; i < 20; i++) {
        const struct recording r = fixture_begin_frame(f), upload = fixture_record(f, r.frame, &on_transfer);
        record_scope(upload, "upload", 8);
        fixture_flush(f, upload);
        const gpulap_frame *frame = fixture_finish(f, r);
        if (i >= 3)
            assert_tree(f, frame, "upload=8");
    }
}

static void a_late_or_discarded_reset_never_shows_an_earlier_frames_value(void **state) {
    struct fixture *f = *state;
    start_without_features(f);
    gpulap_frame_id late = 0;
    for (uint64_t id = 1; id <= 200; id++) {
        const bool is_discarded = id % 3 == 0 || id % 11 == 0;
        const struct recording r = fixture_begin_frame(f);
        record_scope(r, "work", id);
        gpulap_resolve(r.rec);
        record_end(r);
        if (!is_discarded)
            fixture_submit(f, r);
        if (id % 7 == 0) {
            late = id;
            gpulap_end_frame(f->profiler, id);
            continue;
        }
        fixture_retire(f, id);
        gpulap_retire_frame(f->profiler, late);
        late = 0;
    }
    uint32_t timed = 0;
    for (uint64_t id = 1; id <= 200; id++) {
        const gpulap_scope *scope = &fixture_frame(f, id)->scopes[0];
        if (scope->status != GPULAP_STATUS_TIMED)
            continue;
        timed++;
        assert_true(id % 3 && id % 11);
        assert_int_equal(scope->duration_ns, id);
    }
    assert_in_range(timed, 100, 122);
}

static void a_frame_of_another_shape_does_not_inflate_the_next(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    fixture_run_frame(f, 500);
    const gpulap_frame_id frame = gpulap_begin_frame(f->profiler);
    for (int i = 0; i < 2000; i++) {
        const struct recording r = fixture_record(f, frame, NULL);
        record_scope(r, "small", 1);
        fixture_flush(f, r);
    }
    assert_int_equal(count_scopes(fixture_retire(f, frame), GPULAP_STATUS_TIMED), 2000);
    assert_in_range(gpulap_get_counters(f->profiler).query_pools, 1, 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(pools_start_from_nothing_and_grow_inside_a_render_pass),
        FIXTURE_TEST(steady_state_neither_allocates_nor_locks_while_recording),
        FIXTURE_TEST(pools_and_memory_are_given_back_after_demand_has_stayed_low),
        FIXTURE_TEST(idle_pools_are_freed_when_timing_goes_off),
        FIXTURE_TEST(memory_is_bounded_when_every_frame_brings_new_names),
        FIXTURE_TEST(a_pending_scope_takes_at_most_64_bytes),
        FIXTURE_TEST(when_a_pool_cannot_be_created_only_what_does_not_fit_is_untimed),
        FIXTURE_TEST(moltenvk_is_never_asked_for_pools_that_it_would_fake),
        FIXTURE_TEST(every_vulkan_object_gets_the_callers_allocator),
        FIXTURE_TEST(host_reset_is_found_under_its_extension_name),
        FIXTURE_TEST(without_host_reset_resolve_resets_queries_ahead_of_use),
        FIXTURE_TEST(without_host_reset_capacity_follows_demand_with_frames_in_flight),
        FIXTURE_TEST(without_host_reset_or_resolve_the_diagnostic_says_what_to_do),
        FIXTURE_TEST(without_host_reset_a_transfer_queue_uses_what_graphics_has_reset),
        FIXTURE_TEST(a_late_or_discarded_reset_never_shows_an_earlier_frames_value),
        FIXTURE_TEST(a_frame_of_another_shape_does_not_inflate_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
