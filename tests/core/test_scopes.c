/* Scopes in one command buffer: the tree, names, labels and what the numbers mean. */
#include "mock/fixture.h"

#include "support/thread.h"

#include <string.h>

static void a_frame_gives_a_tree_with_places_and_times(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    int64_t begin_ns = 0;
    mock_probe(r.commands, &begin_ns);
    const uint32_t line = __LINE__ + 1;
    GPULAP_BEGIN_IN(r.rec, "lighting", "pass", 0);
    mock_work(r.commands, 5);
    record_scope(r, "sun", 100);
    record_scope(r, "lamps", 20);
    GPULAP_END(r.rec);
    record_scope(r, "post", 7);
    const gpulap_frame *frame = fixture_finish(f, r);

    assert_tree(f, frame, "lighting=125(sun=100 lamps=20) post=7");
    assert_int_equal(frame->id, 1);
    assert_int_equal(frame->process_id, test_process_id());
    assert_int_equal(frame->begin_ns, begin_ns);
    assert_int_equal(frame->duration_ns, 132);
    assert_int_equal(frame->stamp_count, mock_totals(f->mock).stamps_run);
    const gpulap_scope *lighting = &frame->scopes[0];
    assert_string_equal(lighting->site->file, __FILE__);
    assert_string_equal(lighting->site->category, "pass");
    assert_int_equal(lighting->site->line, line);
    assert_int_equal(lighting->thread_id, test_thread_id());
    assert_int_equal(lighting->self_ns, 5);
    assert_null(lighting->detail);
    assert_int_equal(frame->scopes[2].begin_ns, begin_ns + 105);
    assert_string_equal(frame->scopes[2].site->file, "");
}

static void next_shares_one_timestamp_between_siblings(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    GPULAP_BEGIN(r.rec, "a");
    mock_work(r.commands, 1);
    GPULAP_NEXT(r.rec, "b");
    mock_work(r.commands, 2);
    GPULAP_NEXT_NAMED(r.rec, "c");
    mock_work(r.commands, 3);
    GPULAP_END(r.rec);
    assert_int_equal(mock_recorded(r.commands).stamps, 4);
    assert_tree(f, fixture_finish(f, r), "a=1 b=2 c=3");
}

static void a_chain_of_siblings_crosses_blocks_and_pages(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    GPULAP_BEGIN(r.rec, "link");
    for (uint32_t i = 0; i < 10000; i++) {
        mock_work(r.commands, i);
        GPULAP_NEXT(r.rec, "link");
    }
    GPULAP_END(r.rec);
    const gpulap_frame *frame = fixture_finish(f, r);
    assert_int_equal(frame->scope_count, 10001);
    for (uint32_t i = 0; i < 10000; i++)
        assert_int_equal(frame->scopes[i].duration_ns, i);
}

static void a_name_made_at_run_time_is_copied(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    char name[] = "lamp 1";
    GPULAP_BEGIN_NAMED(r.rec, name);
    name[5] = '2';
    GPULAP_NEXT_NAMED(r.rec, name);
    name[5] = '3';
    GPULAP_END(r.rec);
    const gpulap_frame *frame = fixture_finish(f, r);
    assert_tree(f, frame, "lamp 1=0 lamp 2=0");
    assert_string_equal(frame->scopes[1].site->file, __FILE__);
}

static void a_value_belongs_to_the_open_scope(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    GPULAP_BEGIN(r.rec, "outer");
    gpulap_set_value(r.rec, 1);
    record_scope(r, "inner", 1);
    gpulap_set_value(r.rec, INT64_MIN);
    GPULAP_END(r.rec);
    const gpulap_frame *frame = fixture_finish(f, r);
    assert_true(frame->scopes[0].detail->has_value);
    assert_false(frame->scopes[0].detail->has_counts);
    assert_int_equal(frame->scopes[0].detail->value, INT64_MIN);
    assert_null(frame->scopes[1].detail);
}

static void a_heavy_scope_keeps_its_time_from_the_empty_one_after_it(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    record_scope(r, "heavy", 5000000);
    GPULAP_BEGIN(r.rec, "empty");
    GPULAP_END(r.rec);
    assert_tree(f, fixture_finish(f, r), "heavy=5000000 empty=0");
}

/* Stamps alternate between begin and end here, and each begin reads as the first did. */
static uint64_t repeat_first_begin(void *user, uint64_t ticks) {
    uint64_t *first_and_count = user;
    if (first_and_count[1] == 0)
        first_and_count[0] = ticks;
    return first_and_count[1]++ % 2 ? ticks : first_and_count[0];
}

static void a_tilers_shared_begin_stamp_is_not_counted_twice(void **state) {
    struct fixture *f = *state;
    uint64_t first_and_count[2] = {0};
    f->config.distort_stamp = repeat_first_begin;
    f->config.user = first_and_count;
    fixture_start(f);
    const gpulap_frame *frame = fixture_run_frame(f, 3);
    assert_tree(f, frame, "work=10 work=20 work=30");
    assert_int_equal(frame->scopes[0].self_ns + frame->scopes[1].self_ns + frame->scopes[2].self_ns, 30);
    assert_int_equal(frame->duration_ns, 30);
    assert_int_equal(frame->queues[0].busy_ns, 30);
}

static void scopes_are_labels_until_labels_are_switched_off(void **state) {
    struct fixture *f = *state;
    f->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    gpulap_profiler *profiler = fixture_start(f);
    struct recording r = fixture_begin_frame(f);
    GPULAP_BEGIN(r.rec, "a");
    record_scope(r, "b", 1);
    gpulap_set_labels(profiler, false);
    GPULAP_NEXT(r.rec, "c");
    GPULAP_END(r.rec);
    assert_string_equal(mock_recorded(r.commands).labels, "a(b())c()");
    fixture_finish(f, r);

    r = fixture_begin_frame(f);
    record_scope(r, "d", 1);
    assert_string_equal(mock_recorded(r.commands).labels, "");
    assert_tree(f, fixture_finish(f, r), "d=1");
}

static void with_timing_off_labels_work_and_no_pool_exists(void **state) {
    struct fixture *f = *state;
    f->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    f->desc.timing_off = true;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    record_scope(r, "a", 1);
    gpulap_resolve(r.rec);
    assert_string_equal(mock_recorded(r.commands).labels, "a()");
    assert_int_equal(mock_recorded(r.commands).commands, 2);
    assert_int_equal(count_scopes(fixture_finish(f, r), GPULAP_STATUS_TIMED), 0);
    assert_int_equal(mock_totals(f->mock).pools_created, 0);
}

static void with_timing_and_labels_off_there_is_no_recorder_and_no_name_is_made(void **state) {
    struct fixture *f = *state;
    f->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    f->desc.timing_off = f->desc.labels_off = true;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    int names_made = 0;
    assert_null(r.rec);
    GPULAP_BEGIN_NAMED(r.rec, (names_made++, "a"));
    GPULAP_END(r.rec);
    fixture_finish(f, r);
    assert_int_equal(names_made, 0);
}

static void timing_switched_in_mid_scope_applies_from_the_next_frame(void **state) {
    struct fixture *f = *state;
    f->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    gpulap_profiler *profiler = fixture_start(f);
    bool was_on = true;
    for (uint32_t pattern = 0x2d38u; pattern; pattern >>= 1) {
        const struct recording r = fixture_begin_frame(f);
        GPULAP_BEGIN(r.rec, "a");
        gpulap_set_timing(profiler, pattern & 1);
        record_scope(r, "b", 4);
        GPULAP_END(r.rec);
        assert_string_equal(mock_recorded(r.commands).labels, "a(b())");
        assert_int_equal(count_scopes(fixture_finish(f, r), GPULAP_STATUS_TIMED), was_on ? 2 : 0);
        was_on = pattern & 1;
    }
}

static void a_recorder_adds_no_command_of_its_own(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    record_end(r);
    assert_int_equal(mock_recorded(r.commands).commands, 0);
    const gpulap_frame *frame = fixture_retire(f, r.frame);
    assert_tree(f, frame, "");
    assert_int_equal(frame->begin_ns, GPULAP_UNKNOWN);
    assert_int_equal(frame->duration_ns, GPULAP_UNKNOWN);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_frame_gives_a_tree_with_places_and_times),
        FIXTURE_TEST(next_shares_one_timestamp_between_siblings),
        FIXTURE_TEST(a_chain_of_siblings_crosses_blocks_and_pages),
        FIXTURE_TEST(a_name_made_at_run_time_is_copied),
        FIXTURE_TEST(a_value_belongs_to_the_open_scope),
        FIXTURE_TEST(a_heavy_scope_keeps_its_time_from_the_empty_one_after_it),
        FIXTURE_TEST(a_tilers_shared_begin_stamp_is_not_counted_twice),
        FIXTURE_TEST(scopes_are_labels_until_labels_are_switched_off),
        FIXTURE_TEST(with_timing_off_labels_work_and_no_pool_exists),
        FIXTURE_TEST(with_timing_and_labels_off_there_is_no_recorder_and_no_name_is_made),
        FIXTURE_TEST(timing_switched_in_mid_scope_applies_from_the_next_frame),
        FIXTURE_TEST(a_recorder_adds_no_command_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
