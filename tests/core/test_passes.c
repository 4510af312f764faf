/* Special render passes, and pipeline statistics. */
#include "mock/fixture.h"

#define SIX_VIEWS 0x3fu
#define SECONDARIES VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT

/* The scopes outside the pass shift those inside to every place at the end of a block and of a page. */
static void assert_six_views_are_timed(struct fixture *f, enum mock_extra_views extra_views) {
    f->config.extra_views = extra_views;
    f->forget_frames = true;
    fixture_start(f);
    for (uint32_t shift = 0; shift < 12; shift++) {
        const struct recording r = fixture_begin_frame(f);
        GPULAP_BEGIN(r.rec, "shift");
        for (uint32_t i = 0; i < shift; i++)
            GPULAP_NEXT(r.rec, "shift");
        GPULAP_END(r.rec);
        record_begin_pass(r, SIX_VIEWS, 0);
        for (uint32_t i = 0; i < 700; i++)
            record_scope(r, "face", i + 1);
        record_end_pass(r);
        const gpulap_frame *frame = fixture_finish(f, r);
        assert_int_equal(frame->scope_count, shift + 701);
        for (uint32_t i = 0; i < 700; i++)
            assert_int_equal(frame->scopes[shift + 1 + i].duration_ns, i + 1);
    }
}

static void six_views_whose_extra_queries_hold_times(void **state) {
    assert_six_views_are_timed(*state, MOCK_VIEWS_TIMES);
}

static void six_views_whose_extra_queries_hold_zeros(void **state) {
    assert_six_views_are_timed(*state, MOCK_VIEWS_ZERO);
}

static void six_views_whose_extra_queries_never_become_available(void **state) {
    assert_six_views_are_timed(*state, MOCK_VIEWS_NEVER_AVAILABLE);
}

static void a_scope_may_begin_and_end_under_different_view_masks(void **state) {
    struct fixture *f = *state;
    f->config.extra_views = MOCK_VIEWS_NEVER_AVAILABLE;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    GPULAP_BEGIN(r.rec, "into");
    mock_work(r.commands, 1);
    record_begin_pass(r, UINT32_MAX, 0);
    GPULAP_NEXT(r.rec, "between subpasses");
    mock_work(r.commands, 2);
    mock_end_pass(r.commands);
    record_begin_pass(r, 0x5, 0);
    GPULAP_NEXT(r.rec, "out of");
    record_end_pass(r);
    mock_work(r.commands, 3);
    GPULAP_END(r.rec);
    assert_tree(f, fixture_finish(f, r), "into=1 between subpasses=2 out of=3");
}

static struct recording record_continuation(struct fixture *f, gpulap_frame_id frame, uint32_t view_mask) {
    const gpulap_commands_options options = {.usage = VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT,
                                             .view_mask = view_mask};
    const struct recording r = fixture_record(f, frame, &options);
    record_scope(r, "a", 1);
    record_scope(r, "b", 2);
    record_end(r);
    return r;
}

static void a_pass_of_secondaries_takes_no_stamp_or_label_and_keeps_children(void **state) {
    struct fixture *f = *state;
    f->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    GPULAP_BEGIN(r.rec, "around");
    GPULAP_BEGIN(r.rec, "ends inside");
    record_begin_pass(r, SIX_VIEWS, SECONDARIES);
    GPULAP_NEXT(r.rec, "inside");
    fixture_execute(f, r, record_continuation(f, r.frame, SIX_VIEWS));
    GPULAP_NEXT(r.rec, "begins inside");
    record_end_pass(r);
    GPULAP_END(r.rec);
    GPULAP_END(r.rec);
    assert_string_equal(mock_recorded(r.commands).labels, "around(ends inside())");
    assert_tree(f, fixture_finish(f, r),
                "around=3(ends inside:unsupported inside:unsupported(a=1 b=2) begins inside:unsupported)");
    assert_logged(f, GPULAP_ERROR_QUERY_NOT_ALLOWED, "\"ends inside\" is not timed");
}

static void nothing_is_added_between_a_suspended_pass_and_its_resumption(void **state) {
    struct fixture *f = *state;
    f->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    fixture_start(f);
    const struct recording first = fixture_begin_frame(f);
    GPULAP_BEGIN(first.rec, "ends in gap");
    record_begin_pass(first, 0, VK_RENDERING_SUSPENDING_BIT);
    record_scope(first, "first part", 1);
    record_end_pass(first);
    GPULAP_END(first.rec);
    gpulap_resolve(first.rec);
    record_end(first);

    const struct recording second =
        fixture_record(f, first.frame, &(gpulap_commands_options){.flags = GPULAP_COMMANDS_RESUMING});
    GPULAP_BEGIN(second.rec, "begins in gap");
    record_begin_pass(second, 0, VK_RENDERING_RESUMING_BIT);
    record_scope(second, "second part", 2);
    record_end_pass(second);
    GPULAP_END(second.rec);
    record_scope(second, "after", 3);
    gpulap_resolve(second.rec);
    record_end(second);

    mock_submit(f->mock, MOCK_GRAPHICS, 2, (VkCommandBuffer[]){first.commands, second.commands});
    assert_tree(f, fixture_retire(f, first.frame),
                "ends in gap:unsupported(first part=1) begins in gap:unsupported(second part=2) after=3");
    assert_logged(f, GPULAP_ERROR_QUERY_NOT_ALLOWED, "\"ends in gap\" is not timed");
}

static void a_resolve_inside_a_declared_pass_is_refused(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    record_begin_pass(r, 0, 0);
    record_scope(r, "a", 1);
    gpulap_resolve(r.rec);
    record_end_pass(r);
    assert_tree(f, fixture_finish(f, r), "a=1");
    assert_logged(f, GPULAP_ERROR_INVALID_ARGUMENT, "gpulap_resolve");
}

/* ---- Pipeline statistics ---- */

static struct recording begin_counting(struct fixture *f) {
    f->config.features |= GPULAP_FEATURE_PIPELINE_STATISTICS;
    if (!f->profiler)
        fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    GPULAP_BEGIN(r.rec, "counted");
    gpulap_count_pipeline(r.rec);
    return r;
}

static void assert_counts(const gpulap_scope *scope, gpulap_pipeline_counts counts) {
    assert_true(scope->detail->has_counts);
    assert_int_equal(scope->detail->counts_status, GPULAP_STATUS_TIMED);
    assert_memory_equal(&scope->detail->counts, &counts, sizeof counts);
}

static void assert_no_counts(const gpulap_scope *scope, gpulap_status why) {
    assert_int_equal(scope->status, GPULAP_STATUS_TIMED);
    assert_true(scope->detail->has_counts);
    assert_int_equal(scope->detail->counts_status, why);
}

static void each_scope_that_asks_gets_its_own_counts(void **state) {
    struct fixture *f = *state;
    for (int i = 0; i < 6; i++) {
        const struct recording r = begin_counting(f);
        mock_draw(r.commands, 300);
        GPULAP_NEXT(r.rec, "also counted");
        mock_dispatch(r.commands, 1);
        gpulap_count_pipeline(r.rec);
        mock_dispatch(r.commands, 64);
        GPULAP_END(r.rec);
        mock_draw(r.commands, 3);
        const gpulap_frame *frame = fixture_finish(f, r);
        assert_counts(&frame->scopes[0], (gpulap_pipeline_counts){300, 100, 3000, 0});
        assert_counts(&frame->scopes[1], (gpulap_pipeline_counts){0, 0, 0, 64});
    }
}

static void a_nested_scope_is_timed_and_says_why_it_has_no_counts(void **state) {
    struct fixture *f = *state;
    const struct recording r = begin_counting(f);
    GPULAP_BEGIN(r.rec, "inner");
    gpulap_count_pipeline(r.rec);
    mock_draw(r.commands, 3);
    GPULAP_END(r.rec);
    gpulap_resolve(r.rec);
    mock_draw(r.commands, 3);
    GPULAP_END(r.rec);
    const gpulap_frame *frame = fixture_finish(f, r);
    assert_counts(&frame->scopes[0], (gpulap_pipeline_counts){6, 2, 60, 0});
    assert_no_counts(&frame->scopes[1], GPULAP_STATUS_NESTED);
    assert_logged(f, GPULAP_ERROR_QUERY_NOT_ALLOWED, "\"inner\" has no pipeline counts");
}

static void a_compute_queue_counts_compute_alone(void **state) {
    struct fixture *f = *state;
    f->desc.queue_family = MOCK_COMPUTE;
    const struct recording r = begin_counting(f);
    mock_dispatch(r.commands, 64);
    GPULAP_END(r.rec);
    assert_counts(fixture_finish(f, r)->scopes,
                  (gpulap_pipeline_counts){GPULAP_UNKNOWN, GPULAP_UNKNOWN, GPULAP_UNKNOWN, 64});
}

static void counts_are_summed_over_views(void **state) {
    struct fixture *f = *state;
    f->config.extra_views = MOCK_VIEWS_TIMES;
    const struct recording r = begin_counting(f);
    GPULAP_END(r.rec);
    record_begin_pass(r, SIX_VIEWS, 0);
    for (int i = 0; i < 300; i++) {
        GPULAP_BEGIN(r.rec, "cube");
        gpulap_count_pipeline(r.rec);
        mock_draw(r.commands, 36);
        GPULAP_END(r.rec);
    }
    record_end_pass(r);
    const gpulap_frame *frame = fixture_finish(f, r);
    for (int i = 1; i <= 300; i++)
        assert_counts(&frame->scopes[i], (gpulap_pipeline_counts){36, 12, 360, 0});
}

static void counting_may_go_around_a_whole_pass(void **state) {
    struct fixture *f = *state;
    const struct recording r = begin_counting(f);
    record_begin_pass(r, SIX_VIEWS, 0);
    mock_draw(r.commands, 3);
    record_end_pass(r);
    GPULAP_END(r.rec);
    assert_counts(fixture_finish(f, r)->scopes, (gpulap_pipeline_counts){3, 1, 30, 0});
}

static void counting_that_would_straddle_a_pass_is_unsupported(void **state) {
    struct fixture *f = *state;
    const struct recording r = begin_counting(f);
    record_begin_pass(r, 0, 0);
    GPULAP_END(r.rec);
    record_end_pass(r);
    record_begin_pass(r, 0, 0);
    GPULAP_BEGIN(r.rec, "outlasts its pass");
    gpulap_count_pipeline(r.rec);
    record_end_pass(r);
    GPULAP_END(r.rec);
    const gpulap_frame *frame = fixture_finish(f, r);
    assert_no_counts(&frame->scopes[0], GPULAP_STATUS_UNSUPPORTED);
    assert_no_counts(&frame->scopes[1], GPULAP_STATUS_UNSUPPORTED);
    assert_logged(f, GPULAP_ERROR_QUERY_NOT_ALLOWED, "\"counted\" has no pipeline counts");
}

static void counting_around_secondaries_is_unsupported(void **state) {
    struct fixture *f = *state;
    const struct recording r = begin_counting(f);
    record_begin_pass(r, 0, SECONDARIES);
    fixture_execute(f, r, record_continuation(f, r.frame, 0));
    record_end_pass(r);
    GPULAP_NEXT(r.rec, "outside a pass");
    gpulap_count_pipeline(r.rec);
    const struct recording secondary =
        fixture_record(f, r.frame, &(gpulap_commands_options){.flags = GPULAP_COMMANDS_SECONDARY});
    record_end(secondary);
    fixture_execute(f, r, secondary);
    GPULAP_END(r.rec);
    const gpulap_frame *frame = fixture_finish(f, r);
    assert_no_counts(&frame->scopes[0], GPULAP_STATUS_UNSUPPORTED);
    assert_no_counts(gpulap_find_scope(frame, "outside a pass"), GPULAP_STATUS_UNSUPPORTED);
    assert_logged(f, GPULAP_ERROR_QUERY_NOT_ALLOWED, "\"counted\" has no pipeline counts");
}

static void counting_in_a_reusable_buffer_is_unsupported(void **state) {
    struct fixture *f = *state;
    f->config.features |= GPULAP_FEATURE_PIPELINE_STATISTICS;
    const gpulap_frame_id id = gpulap_begin_frame(fixture_start(f));
    struct recording r = fixture_record_reusable(f, NULL);
    GPULAP_BEGIN(r.rec, "static");
    gpulap_count_pipeline(r.rec);
    GPULAP_END(r.rec);
    record_end(r);
    r.frame = id;
    fixture_submit(f, r);
    assert_no_counts(fixture_retire(f, id)->scopes, GPULAP_STATUS_UNSUPPORTED);
    assert_logged(f, GPULAP_ERROR_QUERY_NOT_ALLOWED, "\"static\" has no pipeline counts");
}

static void counts_come_without_host_reset_too(void **state) {
    struct fixture *f = *state;
    f->config.features = 0;
    f->log[GPULAP_ERROR_NEEDS_RESET].expected = true;
    for (int64_t i = 0; i < 20; i++) {
        const struct recording r = begin_counting(f);
        mock_dispatch(r.commands, (uint64_t)i);
        GPULAP_END(r.rec);
        const gpulap_frame *frame = fixture_finish(f, r);
        if (i >= 3)
            assert_counts(frame->scopes, (gpulap_pipeline_counts){0, 0, 0, i});
    }
}

static void counting_without_the_feature_is_unsupported(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording r = begin_counting(f);
    GPULAP_END(r.rec);
    assert_no_counts(fixture_finish(f, r)->scopes, GPULAP_STATUS_UNSUPPORTED);
    assert_logged(f, GPULAP_ERROR_UNSUPPORTED, "PIPELINE_STATISTICS");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(six_views_whose_extra_queries_hold_times),
        FIXTURE_TEST(six_views_whose_extra_queries_hold_zeros),
        FIXTURE_TEST(six_views_whose_extra_queries_never_become_available),
        FIXTURE_TEST(a_scope_may_begin_and_end_under_different_view_masks),
        FIXTURE_TEST(a_pass_of_secondaries_takes_no_stamp_or_label_and_keeps_children),
        FIXTURE_TEST(nothing_is_added_between_a_suspended_pass_and_its_resumption),
        FIXTURE_TEST(a_resolve_inside_a_declared_pass_is_refused),
        FIXTURE_TEST(each_scope_that_asks_gets_its_own_counts),
        FIXTURE_TEST(a_nested_scope_is_timed_and_says_why_it_has_no_counts),
        FIXTURE_TEST(a_compute_queue_counts_compute_alone),
        FIXTURE_TEST(counts_are_summed_over_views),
        FIXTURE_TEST(counting_may_go_around_a_whole_pass),
        FIXTURE_TEST(counting_that_would_straddle_a_pass_is_unsupported),
        FIXTURE_TEST(counting_around_secondaries_is_unsupported),
        FIXTURE_TEST(counting_in_a_reusable_buffer_is_unsupported),
        FIXTURE_TEST(counts_come_without_host_reset_too),
        FIXTURE_TEST(counting_without_the_feature_is_unsupported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
