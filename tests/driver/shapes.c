/* Shapes of command buffer on a real driver: secondaries, scopes that span buffers, and buffers that run many times. */
#include "rig.h"

#include "support/thread.h"

static const gpulap_commands_options primary = {0};
static const gpulap_commands_options secondary = {.flags = GPULAP_COMMANDS_SECONDARY};

static void fill(struct commands c, const char *name) {
    timed_work(c, name);
    end_commands(c);
}

static void record_worker_secondary(void *unused) {
    (void)unused;
    fill(begin_with(rig.secondaries[1], secondary), "worker");
}

static void record_secondaries(void) {
    struct test_thread worker;
    assert_true(test_thread_start(&worker, record_worker_secondary, NULL));
    test_thread_join(&worker);
    fill(begin_with(rig.secondaries[0], secondary), "local");
    fill(begin_with(rig.secondaries[2], secondary), "unused");

    const struct commands c = begin_primary(0);
    GPULAP_BEGIN(c.rec, "parent");
    timed_work(c, "before");
    execute(c, 2, rig.secondaries);
    timed_work(c, "after");
    GPULAP_END(c.rec);
    submit_last(c);
}

static void secondaries_go_under_the_scope_that_executes_them(void) {
    expect_tree(record_secondaries, "parent(before local worker after) unused:not executed");
}

static void record_secondary_twice(void) {
    const gpulap_commands_options simultaneous = {.flags = GPULAP_COMMANDS_SECONDARY,
                                                  .usage = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
    fill(begin_with(rig.secondaries[0], simultaneous), "twice");
    const struct commands c = begin_primary(0);
    GPULAP_BEGIN(c.rec, "parent");
    execute(c, 1, rig.secondaries);
    execute(c, 1, rig.secondaries);
    GPULAP_END(c.rec);
    submit_last(c);
}

static void secondary_that_runs_twice_is_refused_by_name(void) {
    warm_up(record_secondary_twice);
    const gpulap_frame *frame = run_frame(record_secondary_twice);
    assert_int_equal(scope_named(frame, "parent")->status, GPULAP_STATUS_TIMED);
    assert_int_equal(scope_named(frame, "twice")->status, GPULAP_STATUS_UNSUPPORTED);
    expect_diagnostic(GPULAP_ERROR_SIMULTANEOUS_USE);
}

static void record_out_of_order(void) {
    fill(begin_primary(1), "second");
    fill(begin_primary(0), "first");
    submit(2, rig.primaries);
    submit_last(begin_primary(2));
}

static void tree_follows_the_order_on_the_gpu(void) {
    expect_tree(record_out_of_order, "first second");
}

static void record_carried(void) {
    fill(begin_primary(1), "between");

    const struct commands opening = begin_primary(0);
    GPULAP_BEGIN(opening.rec, "frame");
    GPULAP_BEGIN(opening.rec, "scene");
    timed_work(opening, "early");
    gpulap_carry_scopes(opening.rec);
    end_commands(opening);
    submit(2, rig.primaries);

    const struct commands closing = begin_primary(2);
    gpulap_end_carried(closing.rec);
    timed_work(closing, "late");
    gpulap_end_carried(closing.rec);
    timed_work(closing, "outside");
    submit_last(closing);
}

static void carried_scopes_enclose_the_buffers_between(void) {
    expect_tree(record_carried, "frame(scene(early between) late) outside");
}

static void record_with_explicit_parent(void) {
    const struct commands opening = begin_primary(0);
    GPULAP_BEGIN(opening.rec, "parent");
    fill(begin_with(rig.primaries[1], (gpulap_commands_options){.parent = gpulap_current_scope(opening.rec)}), "child");
    gpulap_carry_scopes(opening.rec);
    end_commands(opening);
    submit(2, rig.primaries);

    const struct commands closing = begin_primary(2);
    gpulap_end_carried(closing.rec);
    submit_last(closing);
}

static void explicit_parent_adopts_work_recorded_elsewhere(void) {
    expect_tree(record_with_explicit_parent, "parent(child)");
}

/* ---- Reuse, which for a secondary needs host query reset ---- */

static void submit_reusable(void) {
    submit(1, &rig.primaries[1]);
}

static void reusable_primary_gives_a_fresh_sample_each_time(void) {
    fill(begin_reusable(rig.secondaries[0], secondary), "inner");
    const struct commands c = begin_reusable(rig.primaries[1], primary);
    GPULAP_BEGIN(c.rec, "static");
    timed_work(c, "own");
    execute(c, 1, rig.secondaries);
    GPULAP_END(c.rec);
    end_commands(c);
    for (int i = 0; i < 100; i++)
        assert_tree(run_frame(submit_reusable),
                    rig.mode == RIG_VULKAN_1_0 ? "static(own inner:unsupported)" : "static(own inner)");
}

static void reusable_primary_can_be_recorded_again_and_released(void) {
    fill(begin_reusable(rig.primaries[1], primary), "old");
    expect_tree(submit_reusable, "old");
    fill(begin_reusable(rig.primaries[1], primary), "new");
    expect_tree(submit_reusable, "new");
    gpulap_release_commands(rig.profiler, rig.primaries[1]);
    expect_tree(record_out_of_order, "first second");
}

static void reusable_primary_stays_valid_while_timing_is_off(void) {
    fill(begin_reusable(rig.primaries[1], primary), "static");
    expect_tree(submit_reusable, "static");
    gpulap_set_timing(rig.profiler, false);
    for (int i = 0; i < 10; i++)
        run_frame(submit_reusable);
    gpulap_set_timing(rig.profiler, true);
    expect_tree(submit_reusable, "static");
}

static void reusable_primary_keeps_its_sample_until_a_late_retire(void) {
    fill(begin_reusable(rig.primaries[1], primary), "static");
    gpulap_frame_id ids[3];
    for (uint32_t i = 0; i < COUNT_OF(ids); i++) {
        ids[i] = rig.frame = gpulap_begin_frame(rig.profiler);
        submit_reusable();
        gpulap_end_frame(rig.profiler, rig.frame);
        VK_CHECK(vkDeviceWaitIdle(rig.gpu.device));
    }
    int64_t previous_begin_ns = 0;
    for (uint32_t i = 0; i < COUNT_OF(ids); i++) {
        gpulap_retire_frame(rig.profiler, ids[i]);
        const gpulap_frame *frame = gpulap_latest_frame(rig.profiler);
        assert_tree(frame, "static");
        assert_true(frame->begin_ns > previous_begin_ns);
        previous_begin_ns = frame->begin_ns;
    }
}

static void record_around_reusable_secondary(void) {
    const struct commands c = begin_primary(0);
    GPULAP_BEGIN(c.rec, "dynamic");
    execute(c, 1, rig.secondaries);
    GPULAP_END(c.rec);
    submit_last(c);
}

static void reusable_secondary_runs_in_a_new_primary_each_frame(void) {
    fill(begin_reusable(rig.secondaries[0], secondary), "static");
    expect_tree(record_around_reusable_secondary,
                rig.mode == RIG_VULKAN_1_0 ? "dynamic(static:unsupported)" : "dynamic(static)");
}

int run_shape_tests(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(secondaries_go_under_the_scope_that_executes_them),
        RIG_TEST(secondary_that_runs_twice_is_refused_by_name),
        RIG_TEST(tree_follows_the_order_on_the_gpu),
        RIG_TEST(carried_scopes_enclose_the_buffers_between),
        RIG_TEST(explicit_parent_adopts_work_recorded_elsewhere),
        RIG_TEST(reusable_primary_gives_a_fresh_sample_each_time),
        RIG_TEST(reusable_primary_can_be_recorded_again_and_released),
        RIG_TEST(reusable_primary_stays_valid_while_timing_is_off),
        RIG_TEST(reusable_primary_keeps_its_sample_until_a_late_retire),
        RIG_TEST(reusable_secondary_runs_in_a_new_primary_each_frame),
    };
    return cmocka_run_group_tests_name("shapes", tests, NULL, NULL);
}
