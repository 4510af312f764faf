/* One tree from many command buffers: secondaries, spanning scopes, explicit parents and several queues. */
#include "mock/fixture.h"

static const gpulap_commands_options secondary_options = {.flags = GPULAP_COMMANDS_SECONDARY};

/* A whole recording of one scope. */
static struct recording record_one(struct fixture *f, gpulap_frame_id frame, const gpulap_commands_options *options,
                                   const char *name, uint64_t ticks) {
    const struct recording r = fixture_record(f, frame, options);
    record_scope(r, name, ticks);
    record_end(r);
    return r;
}

/* gpulap_submit is optional, so the tree must not depend on it. */
static void submit_unannounced(struct fixture *f, struct recording r) {
    mock_submit(f->mock, f->mock_queues[r.queue], 1, &r.commands);
}

static void secondaries_are_children_of_the_scope_that_executes_them(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording primary = fixture_begin_frame(f);
    const VkCommandBuffer both[] = {record_one(f, primary.frame, &secondary_options, "b", 2).commands,
                                    record_one(f, primary.frame, &secondary_options, "a", 1).commands};
    record_one(f, primary.frame, &secondary_options, "unused", 9);
    GPULAP_BEGIN(primary.rec, "pass");
    record_scope(primary, "before", 10);
    gpulap_execute_commands(f->profiler, primary.rec, 2, both);
    mock_execute(primary.commands, 2, both);
    record_scope(primary, "after", 20);
    GPULAP_END(primary.rec);
    assert_tree(f, fixture_finish(f, primary), "pass=33(before=10 b=2 a=1 after=20) unused:not executed");
}

static void a_secondary_executed_twice_is_refused_by_name(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording primary = fixture_begin_frame(f);
    const gpulap_commands_options options = {.flags = GPULAP_COMMANDS_SECONDARY,
                                             .usage = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
    const struct recording twice = record_one(f, primary.frame, &options, "twice", 5);
    GPULAP_BEGIN(primary.rec, "pass");
    fixture_execute(f, primary, twice);
    fixture_execute(f, primary, twice);
    GPULAP_END(primary.rec);
    const gpulap_frame *frame = fixture_finish(f, primary);
    assert_int_equal(count_scopes(frame, GPULAP_STATUS_TIMED), 1);
    assert_int_equal(frame->scopes[0].duration_ns, 10);
    assert_int_equal(gpulap_find_scope(frame, "twice")->status, GPULAP_STATUS_UNSUPPORTED);
    assert_logged(f, GPULAP_ERROR_SIMULTANEOUS_USE, "");
}

static void a_protected_buffer_takes_no_query(void **state) {
    struct fixture *f = *state;
    f->config.features |= GPULAP_FEATURE_PIPELINE_STATISTICS;
    const gpulap_frame_id id = gpulap_begin_frame(fixture_start(f));
    const struct recording r = fixture_record(f, id, &(gpulap_commands_options){.flags = GPULAP_COMMANDS_UNTIMED});
    GPULAP_BEGIN(r.rec, "protected");
    gpulap_count_pipeline(r.rec);
    GPULAP_END(r.rec);
    assert_tree(f, fixture_finish(f, r), "protected:unsupported");
}

static void the_tree_follows_the_gpus_order_and_not_the_recordings(void **state) {
    struct fixture *f = *state;
    const gpulap_frame_id id = gpulap_begin_frame(fixture_start(f));
    const struct recording c = record_one(f, id, NULL, "c", 3), b = record_one(f, id, NULL, "b", 2);
    submit_unannounced(f, record_one(f, id, NULL, "a", 1));
    submit_unannounced(f, b);
    submit_unannounced(f, c);
    assert_tree(f, fixture_retire(f, id), "a=1 b=2 c=3");
}

static void a_handle_that_is_recorded_twice_in_a_frame_gives_both_recordings(void **state) {
    struct fixture *f = *state;
    const gpulap_frame_id id = gpulap_begin_frame(fixture_start(f));
    const struct recording discarded = record_one(f, id, NULL, "discarded", 1);
    mock_free(discarded.commands);
    const struct recording again = record_one(f, id, NULL, "again", 2);
    assert_ptr_equal(again.commands, discarded.commands);
    fixture_submit(f, again);
    assert_tree(f, fixture_finish(f, fixture_record(f, id, NULL)), "again=2 discarded:not executed");
}

/* ---- Scopes that span buffers ---- */

struct span {
    struct recording a, b, c;
};

/* They are recorded in the reverse of their order. */
static struct span record_span(struct fixture *f) {
    f->config.features |= GPULAP_FEATURE_DEBUG_UTILS;
    const gpulap_frame_id id = gpulap_begin_frame(fixture_start(f));
    struct span span = {.c = fixture_record(f, id, NULL)};
    record_scope(span.c, "in c", 30);
    gpulap_end_carried(span.c.rec);
    record_scope(span.c, "after inner", 4);
    gpulap_end_carried(span.c.rec);
    record_scope(span.c, "after", 5);
    record_end(span.c);
    span.b = record_one(f, id, NULL, "in b", 20);
    span.a = fixture_record(f, id, NULL);
    GPULAP_BEGIN(span.a.rec, "outer");
    GPULAP_BEGIN(span.a.rec, "inner");
    record_scope(span.a, "in a", 10);
    gpulap_carry_scopes(span.a.rec);
    record_end(span.a);
    assert_string_equal(mock_recorded(span.a.commands).labels, "outer(inner(in a()))");
    return span;
}

static void a_scope_that_spans_buffers_adopts_what_runs_between_them(void **state) {
    struct fixture *f = *state;
    const struct span span = record_span(f);
    submit_unannounced(f, span.a);
    submit_unannounced(f, span.b);
    submit_unannounced(f, span.c);
    assert_tree(f, fixture_retire(f, span.a.frame),
                "outer=64(inner=60(in a=10 in b=20 in c=30) after inner=4) after=5");
}

static void carried_scopes_are_not_executed_when_their_end_is_discarded(void **state) {
    struct fixture *f = *state;
    const struct span span = record_span(f);
    fixture_submit(f, span.a);
    fixture_submit(f, span.b);
    const gpulap_frame *frame = fixture_retire(f, span.a.frame);
    assert_int_equal(gpulap_find_scope(frame, "outer")->status, GPULAP_STATUS_NOT_EXECUTED);
    assert_int_equal(gpulap_find_scope(frame, "inner")->status, GPULAP_STATUS_NOT_EXECUTED);
    assert_int_equal(gpulap_find_scope(frame, "in a")->duration_ns, 10);
    assert_int_equal(gpulap_find_scope(frame, "in b")->duration_ns, 20);
}

static void the_end_of_a_discarded_carry_harms_nothing(void **state) {
    struct fixture *f = *state;
    const struct span span = record_span(f);
    fixture_submit(f, span.b);
    fixture_submit(f, span.c);
    assert_tree(f, fixture_retire(f, span.a.frame),
                "in b=20 in c=30 after inner=4 after=5 outer:not executed(inner:not executed(in a:not executed))");
}

static void a_span_that_got_no_queries_is_not_blamed_on_the_engine(void **state) {
    struct fixture *f = *state;
    f->config.max_pools = 0;
    const struct span span = record_span(f);
    submit_unannounced(f, span.a);
    submit_unannounced(f, span.b);
    submit_unannounced(f, span.c);
    assert_int_equal(fixture_retire(f, span.a.frame)->scope_count, 7);
    assert_logged(f, GPULAP_ERROR_VULKAN, "vkCreateQueryPool");
    assert_int_equal(f->log[GPULAP_ERROR_EXTRA_END].lines + f->log[GPULAP_ERROR_SCOPE_LEFT_OPEN].lines, 0);
}

static void a_carried_scope_that_nothing_ends_is_left_open(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    GPULAP_BEGIN(r.rec, "carried");
    record_scope(r, "child", 1);
    gpulap_carry_scopes(r.rec);
    record_end(r);
    fixture_submit(f, r);
    assert_tree(f, fixture_retire(f, r.frame), "carried:left open(child=1)");
    assert_logged(f, GPULAP_ERROR_SCOPE_LEFT_OPEN, "carried");
}

static void ending_a_scope_that_nothing_carried_is_an_extra_end(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    gpulap_end_carried(r.rec);
    record_scope(r, "after", 1);
    assert_tree(f, fixture_finish(f, r), "after=1");
    assert_logged(f, GPULAP_ERROR_EXTRA_END, "");
}

/* ---- Queues ---- */

static void an_explicit_parent_adopts_work_on_another_queue_in_gpu_order(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    gpulap_commands_options options = {.queue = fixture_add_queue(f, NULL, MOCK_COMPUTE)};
    const struct recording r = fixture_begin_frame(f);
    assert_null(gpulap_current_scope(r.rec).anchor);
    GPULAP_BEGIN(r.rec, "lighting");
    options.parent = gpulap_current_scope(r.rec);
    record_scope(r, "early", 10);
    record_scope(r, "late", 10);
    GPULAP_END(r.rec);
    const struct recording async = fixture_record(f, r.frame, &options);
    mock_work(async.commands, 5);
    record_scope(async, "culling", 100);
    fixture_flush(f, async);
    const gpulap_frame *frame = fixture_finish(f, r);
    assert_tree(f, frame, "lighting=20(early=10 culling=100 late=10)");
    assert_int_equal(frame->scopes[2].queue, options.queue);
    assert_int_equal(frame->scopes[0].self_ns, 0);
}

static void a_parent_from_another_frame_is_refused(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording old = fixture_begin_frame(f);
    GPULAP_BEGIN(old.rec, "old");
    const gpulap_commands_options options = {.parent = gpulap_current_scope(old.rec)};
    GPULAP_END(old.rec);
    fixture_finish(f, old);
    const struct recording r = fixture_record(f, gpulap_begin_frame(f->profiler), &options);
    record_scope(r, "orphan", 1);
    assert_tree(f, fixture_finish(f, r), "orphan=1");
    assert_logged(f, GPULAP_ERROR_STALE_FRAME, "parent");
}

static void queues_overlap_on_one_timeline_with_their_own_bits_busy_time_and_gaps(void **state) {
    struct fixture *f = *state;
    f->config.families[MOCK_COMPUTE].valid_bits = 36;
    f->config.families[MOCK_TRANSFER].valid_bits = 32;
    const gpulap_frame_id id = gpulap_begin_frame(fixture_start(f));
    const gpulap_commands_options on_compute = {.queue = fixture_add_queue(f, "async", MOCK_COMPUTE)};
    const gpulap_commands_options on_transfer = {.queue = fixture_add_queue(f, NULL, MOCK_TRANSFER)};
    const int64_t start_ns = gpulap_now_ns();

    const struct recording transfer = fixture_record(f, id, &on_transfer), compute = fixture_record(f, id, &on_compute);
    mock_work(transfer.commands, 7);
    record_scope(transfer, "upload", 200);
    fixture_flush(f, transfer);
    mock_work(compute.commands, 50);
    record_scope(compute, "particles", 100);
    fixture_flush(f, compute);
    const struct recording graphics = fixture_record(f, id, NULL);
    record_scope(graphics, "shadows", 60);
    mock_work(graphics.commands, 15);
    record_scope(graphics, "post", 25);
    const gpulap_frame *frame = fixture_finish(f, graphics);

    assert_tree(f, frame, "shadows=60 post=25 particles=100 upload=200");
    assert_int_equal(frame->scopes[2].begin_ns, start_ns + 50);
    assert_int_equal(frame->scopes[3].begin_ns, start_ns + 7);
    assert_int_equal(frame->duration_ns, 207);
    assert_int_equal(frame->queue_count, 3);
    assert_string_equal(frame->queues[0].name, "graphics");
    assert_string_equal(frame->queues[1].name, "async");
    assert_string_equal(frame->queues[2].name, "transfer");
    assert_int_equal(frame->queues[0].busy_ns, 85);
    assert_int_equal(frame->queues[0].idle_ns, 15);
    assert_int_equal(frame->queues[0].gap_count, 1);
    assert_int_equal(frame->queues[0].gaps[0].begin_ns, start_ns + 60);
    assert_int_equal(frame->queues[1].busy_ns, 100);
}

static void submit_may_name_another_queue_of_the_family(void **state) {
    struct fixture *f = *state;
    const gpulap_frame_id id = gpulap_begin_frame(fixture_start(f));
    struct recording moved = record_one(f, id, NULL, "moved", 4);
    moved.queue = fixture_add_queue(f, "second", MOCK_SECOND_GRAPHICS);
    fixture_submit(f, moved);
    const gpulap_frame *frame = fixture_finish(f, fixture_record(f, id, NULL));
    assert_tree(f, frame, "moved=4");
    assert_int_equal(frame->scopes[0].queue, moved.queue);
}

static void transfer_and_video_queues_are_timed_through_the_host(void **state) {
    struct fixture *f = *state;
    f->config.features |= GPULAP_FEATURE_DEBUG_UTILS | GPULAP_FEATURE_PIPELINE_STATISTICS;
    f->desc.queue_family = MOCK_TRANSFER;
    fixture_start(f);
    const gpulap_commands_options on_video = {.queue = fixture_add_queue(f, "decode", MOCK_VIDEO)};
    for (int i = 0; i < 6; i++) {
        const struct recording r = fixture_begin_frame(f), video = fixture_record(f, r.frame, &on_video);
        GPULAP_BEGIN(r.rec, "upload");
        gpulap_count_pipeline(r.rec);
        mock_work(r.commands, 8);
        GPULAP_END(r.rec);
        record_scope(video, "picture", 9);
        fixture_flush(f, video);
        const gpulap_frame *frame = fixture_finish(f, r);
        assert_tree(f, frame, "upload=8 picture=9");
        assert_int_equal(frame->scopes[0].detail->counts_status, GPULAP_STATUS_UNSUPPORTED);
    }
    assert_logged(f, GPULAP_ERROR_QUERY_NOT_ALLOWED, "\"upload\" has no pipeline counts");
}

static void a_family_without_timestamps_is_untimed_and_keeps_its_children(void **state) {
    struct fixture *f = *state;
    f->desc.queue_family = MOCK_NO_TIMESTAMPS;
    fixture_start(f);
    gpulap_commands_options options = {.queue = fixture_add_queue(f, NULL, MOCK_COMPUTE)};
    const struct recording r = fixture_begin_frame(f);
    GPULAP_BEGIN(r.rec, "blind");
    record_scope(r, "child", 1);
    options.parent = gpulap_current_scope(r.rec);
    GPULAP_END(r.rec);
    fixture_submit(f, record_one(f, r.frame, &options, "elsewhere", 6));
    const gpulap_frame *frame = fixture_finish(f, r);
    assert_tree(f, frame, "blind:unsupported(child:unsupported elsewhere=6)");
    assert_int_equal(frame->queues[0].busy_ns, GPULAP_UNKNOWN);
    assert_logged(f, GPULAP_ERROR_NO_TIMESTAMPS, "family");
}

static void long_async_work_does_not_hold_up_its_neighbours(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    const gpulap_commands_options on_compute = {.queue = fixture_add_queue(f, NULL, MOCK_COMPUTE)};
    const gpulap_frame_id bake = gpulap_begin_frame(profiler);
    fixture_submit(f, record_one(f, bake, &on_compute, "bake", 1000000));
    for (int i = 0; i < 100; i++) {
        const struct recording r = fixture_begin_frame(f);
        record_scope(r, "work", 10);
        fixture_flush(f, r);
        gpulap_end_frame(profiler, r.frame);
        mock_run_queue(f->mock, MOCK_GRAPHICS);
        gpulap_retire_frame(profiler, r.frame);
        assert_tree(f, fixture_frame(f, r.frame), "work=10");
    }
    assert_tree(f, fixture_retire(f, bake), "bake=1000000");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(secondaries_are_children_of_the_scope_that_executes_them),
        FIXTURE_TEST(a_secondary_executed_twice_is_refused_by_name),
        FIXTURE_TEST(a_protected_buffer_takes_no_query),
        FIXTURE_TEST(the_tree_follows_the_gpus_order_and_not_the_recordings),
        FIXTURE_TEST(a_handle_that_is_recorded_twice_in_a_frame_gives_both_recordings),
        FIXTURE_TEST(a_scope_that_spans_buffers_adopts_what_runs_between_them),
        FIXTURE_TEST(carried_scopes_are_not_executed_when_their_end_is_discarded),
        FIXTURE_TEST(the_end_of_a_discarded_carry_harms_nothing),
        FIXTURE_TEST(a_span_that_got_no_queries_is_not_blamed_on_the_engine),
        FIXTURE_TEST(a_carried_scope_that_nothing_ends_is_left_open),
        FIXTURE_TEST(ending_a_scope_that_nothing_carried_is_an_extra_end),
        FIXTURE_TEST(an_explicit_parent_adopts_work_on_another_queue_in_gpu_order),
        FIXTURE_TEST(a_parent_from_another_frame_is_refused),
        FIXTURE_TEST(queues_overlap_on_one_timeline_with_their_own_bits_busy_time_and_gaps),
        FIXTURE_TEST(submit_may_name_another_queue_of_the_family),
        FIXTURE_TEST(transfer_and_video_queues_are_timed_through_the_host),
        FIXTURE_TEST(a_family_without_timestamps_is_untimed_and_keeps_its_children),
        FIXTURE_TEST(long_async_work_does_not_hold_up_its_neighbours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
