/* The frame loop on a real driver: readback, growth, discards, stalls, labels and settings. */
#include "rig.h"

#include "support/thread.h"

#include <stdio.h>

#define NESTED_TREE "outer(first second) last"
#define NESTED_LABELS "outer(first()second())last()"

static struct commands record_nested_into(uint32_t index) {
    const struct commands c = begin_primary(index);
    GPULAP_BEGIN(c.rec, "outer");
    GPULAP_BEGIN(c.rec, "first");
    work(c);
    GPULAP_NEXT(c.rec, "second");
    work(c);
    GPULAP_END(c.rec);
    GPULAP_END(c.rec);
    timed_work(c, "last");
    return c;
}

static void record_nested(void) {
    submit_last(record_nested_into(0));
}

static void scopes_form_a_tree_in_every_frame(void) {
    const gpulap_frame *frame = expect_tree(record_nested, NESTED_TREE);
    const gpulap_scope *outer = scope_named(frame, "outer"), *first = outer + 1, *second = outer + 2;
    assert_true(first->duration_ns > 0);
    assert_int_equal(end_of(first), second->begin_ns);
    assert_int_equal(outer->self_ns, outer->duration_ns - first->duration_ns - second->duration_ns);
    if (rig.mode == RIG_HOST_READ)
        assert_int_not_equal(spy.host_reads, 0);
    else
        assert_int_equal(spy.host_reads, 0);
}

static void the_validation_layer_is_heard(void) {
    skip_unless(rig.validate, "the validation layer");
    const struct gpu_buffer buffer = gpu_create_buffer(&rig.gpu, 4, VK_BUFFER_USAGE_TRANSFER_DST_BIT, false);
    VkCommandBuffer commands = rig.primaries[0];
    gpu_begin_commands(commands, 0);
    puts("a write-after-write hazard follows on purpose");
    vkCmdFillBuffer(commands, buffer.handle, 0, 4, 1);
    vkCmdFillBuffer(commands, buffer.handle, 0, 4, 2);
    assert_int_not_equal(rig.gpu.messages, 0);
    rig.gpu.messages = 0;
}

/* Submits a frame without naming it to gpulap, as the simplest loop does. */
static gpulap_frame_id submit_nested_frame(uint32_t index, VkFence fence) {
    rig.frame = gpulap_begin_frame(rig.profiler);
    const struct commands c = record_nested_into(index);
    resolve(c);
    end_commands(c);
    gpu_submit(&rig.gpu.graphics, 1, &c.handle, fence);
    gpulap_end_frame(rig.profiler, rig.frame);
    return rig.frame;
}

static void frames_in_flight_keep_their_own_times(void) {
    enum {
        IN_FLIGHT = 3,
        FRAMES = 40,
        SETTLED = 12
    };
    gpulap_frame_id ids[IN_FLIGHT];
    VkFence fences[IN_FLIGHT];
    for (uint32_t slot = 0; slot < IN_FLIGHT; slot++) {
        fences[slot] = gpu_create_fence(&rig.gpu, false);
        ids[slot] = submit_nested_frame(slot, fences[slot]);
    }
    int64_t previous_begin_ns = 0;
    for (uint32_t i = 0; i < FRAMES; i++) {
        const uint32_t slot = i % IN_FLIGHT;
        gpu_wait(&rig.gpu, fences[slot]);
        gpulap_retire_frame(rig.profiler, ids[slot]);
        const gpulap_frame *frame = gpulap_latest_frame(rig.profiler);
        assert_int_equal(frame->id, ids[slot]);
        if (rig.mode != RIG_VULKAN_1_0 || i >= SETTLED) {
            assert_tree(frame, NESTED_TREE);
            assert_true(frame->begin_ns > previous_begin_ns);
            previous_begin_ns = frame->begin_ns;
        }
        ids[slot] = submit_nested_frame(slot, fences[slot]);
    }
}

static void record_heavy_then_empty(void) {
    const struct commands c = begin_primary(0);
    GPULAP_BEGIN(c.rec, "heavy");
    workload_run(c.handle, &rig.workload, 8, 30000); /* with no barrier after it */
    GPULAP_END(c.rec);
    GPULAP_BEGIN(c.rec, "empty");
    GPULAP_END(c.rec);
    submit_last(c);
}

static void heavy_scope_keeps_its_time_from_the_empty_one_after_it(void) {
    warm_up(record_heavy_then_empty);
    int clear_wins = 0;
    for (int i = 0; i < 5; i++) {
        const gpulap_frame *frame = run_frame(record_heavy_then_empty);
        assert_tree(frame, "heavy empty");
        clear_wins += frame->scopes[0].duration_ns > 10 * frame->scopes[1].duration_ns;
    }
    assert_true(clear_wins >= 3); /* a busy host can pause a software driver anywhere */
}

static void record_around_resolves(void) {
    const struct commands c = begin_primary(0);
    GPULAP_BEGIN(c.rec, "open");
    timed_work(c, "copied");
    gpulap_resolve(c.rec);
    GPULAP_BEGIN(c.rec, "split");
    gpulap_resolve(c.rec);
    work(c);
    GPULAP_NEXT(c.rec, "read");
    work(c);
    GPULAP_END(c.rec);
    GPULAP_END(c.rec);
    end_commands(c);
    submit(1, &c.handle);
}

static void copied_and_host_read_times_agree_within_a_frame(void) {
    expect_tree(record_around_resolves, "open(copied split read)");
}

/* ---- Growth ---- */

#define MANY_SCOPES 2500 /* more than one pool holds */
#define THREADS (RIG_BUFFERS - 1)

static void assert_all_timed(const gpulap_frame *frame, uint32_t count) {
    assert_non_null(frame);
    assert_int_equal(frame->scope_count, count);
    for (uint32_t i = 0; i < count; i++)
        assert_int_equal(frame->scopes[i].status, GPULAP_STATUS_TIMED);
    assert_true(gpulap_get_counters(rig.profiler).query_pools > 1);
}

static void record_empty_scopes(struct commands c, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        GPULAP_BEGIN(c.rec, "one of many");
        GPULAP_END(c.rec);
    }
}

static void record_crowded_pass(void) {
    const struct commands c = begin_primary(0);
    gpu_begin_pass(c.handle, &rig.pass, VK_SUBPASS_CONTENTS_INLINE);
    record_empty_scopes(c, MANY_SCOPES);
    timed_draw(c, &rig.cover, "draw");
    vkCmdEndRenderPass(c.handle);
    submit_last(c);
}

static void pools_grow_inside_a_render_pass(void) {
    run_frame(record_nested);
    warm_up(record_crowded_pass);
    assert_all_timed(run_frame(record_crowded_pass), MANY_SCOPES + 1);
}

static void record_share(void *buffer) {
    const struct commands c = begin_with(*(VkCommandBuffer *)buffer, (gpulap_commands_options){0});
    record_empty_scopes(c, MANY_SCOPES / THREADS);
    end_commands(c);
}

static void record_on_threads(void) {
    struct test_thread threads[THREADS];
    for (uint32_t i = 0; i < THREADS; i++)
        assert_true(test_thread_start(&threads[i], record_share, &rig.primaries[i]));
    for (uint32_t i = 0; i < THREADS; i++)
        test_thread_join(&threads[i]);
    submit(THREADS, rig.primaries);
    submit_last(begin_primary(THREADS));
}

static void pools_grow_from_many_threads(void) {
    run_frame(record_nested);
    warm_up(record_on_threads);
    const gpulap_frame *frame = run_frame(record_on_threads);
    assert_all_timed(frame, MANY_SCOPES / THREADS * THREADS);
    assert_int_not_equal(frame->scopes[0].thread_id, frame->scopes[frame->scope_count - 1].thread_id);
    if (rig.mode == RIG_RESOLVE)
        assert_int_equal(spy.host_reads, 0);
}

/* ---- Discards and stalls ---- */

static void record_with_discard(void) {
    const struct commands discarded = begin_primary(1);
    timed_work(discarded, "discarded");
    end_commands(discarded);
    record_nested();
}

static void discarded_buffer_holds_nothing_back(void) {
    expect_tree(record_with_discard, NESTED_TREE " discarded:not executed");
}

static void record_and_discard_all(void) {
    const struct commands c = record_nested_into(0);
    resolve(c);
    end_commands(c);
}

static void discarded_resolve_shows_no_older_time(void) {
    expect_tree(record_nested, NESTED_TREE);
    assert_tree(run_frame(record_and_discard_all),
                "outer:not executed(first:not executed second:not executed) last:not executed");
    expect_tree(record_nested, NESTED_TREE);
}

static void full_ring_skips_frames_and_recovers(void) {
    warm_up(record_nested);
    assert_int_equal(gpulap_set_ring_depth(rig.profiler, 2), GPULAP_OK);
    gpulap_frame_id ids[4];
    for (uint32_t i = 0; i < COUNT_OF(ids); i++)
        ids[i] = submit_nested_frame(i, VK_NULL_HANDLE);
    VK_CHECK(vkDeviceWaitIdle(rig.gpu.device));
    for (uint32_t i = 0; i < COUNT_OF(ids); i++)
        gpulap_retire_frame(rig.profiler, ids[i]);
    expect_diagnostic(GPULAP_ERROR_RING_FULL);
    assert_int_equal(gpulap_get_counters(rig.profiler).frames_skipped, 2);
    assert_int_equal(gpulap_latest_frame(rig.profiler)->id, ids[1]);
    expect_tree(record_nested, NESTED_TREE);
}

/* Holds a submit back until the retire is done, or until the test has plainly got stuck behind it. The opener does not
 * wait on the semaphore itself: validation layer 1.3.239 races with a signal from another thread. */
struct gate {
    VkSemaphore timeline;
    _Atomic bool is_retired;
    bool timed_out;
};

static void open_gate_after_retire(void *argument) {
    struct gate *gate = argument;
    const int64_t deadline_ns = gpulap_now_ns() + 5000000000;
    while (!gate->is_retired && gpulap_now_ns() < deadline_ns)
        test_sleep_a_millisecond();
    gate->timed_out = !gate->is_retired;
    signal_timeline(gate->timeline, 1);
}

static void retire_does_not_wait_for_a_later_submit(void) {
    skip_unless(rig.mode == RIG_RESOLVE, "resolve and timeline semaphores");
    struct gate gate = {.timeline = create_timeline()};
    VkFence fence = gpu_create_fence(&rig.gpu, false);
    const gpulap_frame_id finished = submit_nested_frame(0, fence);
    gpu_wait(&rig.gpu, fence);

    rig.frame = gpulap_begin_frame(rig.profiler);
    const struct commands held = record_nested_into(1);
    resolve(held);
    end_commands(held);
    submit_after(&rig.gpu.graphics, held.handle, gate.timeline, 1, 0);
    gpulap_end_frame(rig.profiler, rig.frame);

    struct test_thread opener;
    assert_true(test_thread_start(&opener, open_gate_after_retire, &gate));
    gpulap_retire_frame(rig.profiler, finished);
    gate.is_retired = true;
    test_thread_join(&opener);
    assert_false(gate.timed_out);
    assert_tree(gpulap_latest_frame(rig.profiler), NESTED_TREE);
}

/* ---- Settings ---- */

static void assert_labels(bool on) {
    assert_string_equal(spy.labels, on && rig.gpu.features & GPULAP_FEATURE_DEBUG_UTILS ? NESTED_LABELS : "");
    spy.labels[0] = '\0';
}

static void labels_work_without_timing_or_pools(void) {
    gpulap_set_timing(rig.profiler, false);
    run_frame(record_nested);
    assert_labels(true);
    assert_int_equal(gpulap_get_counters(rig.profiler).query_pools, 0);
}

static bool next_timing, next_labels;

static void record_while_settings_change(void) {
    const struct commands c = begin_primary(0);
    GPULAP_BEGIN(c.rec, "outer");
    timed_work(c, "first");
    gpulap_set_timing(rig.profiler, next_timing);
    gpulap_set_labels(rig.profiler, next_labels);
    timed_work(c, "second");
    GPULAP_END(c.rec);
    timed_work(c, "last");
    submit_last(c);
}

static void settings_change_inside_open_scopes(void) {
    next_timing = next_labels = true;
    uint32_t random = 1;
    for (int i = 0; i < 60; i++) {
        const bool timing = next_timing, labels = next_labels;
        random = random * 1664525 + 1013904223;
        next_timing = random >> 31;
        next_labels = random >> 30 & 1;
        const gpulap_frame *frame = run_frame(record_while_settings_change);
        assert_labels(labels);
        if (!timing)
            assert_true(!frame || frame->stamp_count == 0);
        else if (rig.mode != RIG_VULKAN_1_0)
            assert_tree(frame, NESTED_TREE);
    }
    gpulap_set_timing(rig.profiler, true);
    expect_tree(record_nested, NESTED_TREE);
}

static void record_without_resolve(void) {
    const struct commands c = begin_primary(0);
    timed_work(c, "work");
    end_commands(c);
    submit(1, &c.handle);
}

static void forgotten_resolve_costs_results_only_without_host_reset(void) {
    const bool can_reset = rig.mode != RIG_VULKAN_1_0;
    expect_tree(record_without_resolve, can_reset ? "work" : "work:no capacity");
    if (!can_reset)
        expect_diagnostic(GPULAP_ERROR_NEEDS_RESET);
}

int run_loop_tests(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(the_validation_layer_is_heard),
        RIG_TEST(scopes_form_a_tree_in_every_frame),
        RIG_TEST(frames_in_flight_keep_their_own_times),
        RIG_TEST(heavy_scope_keeps_its_time_from_the_empty_one_after_it),
        RIG_TEST(copied_and_host_read_times_agree_within_a_frame),
        RIG_TEST(pools_grow_inside_a_render_pass),
        RIG_TEST(pools_grow_from_many_threads),
        RIG_TEST(discarded_buffer_holds_nothing_back),
        RIG_TEST(discarded_resolve_shows_no_older_time),
        RIG_TEST(full_ring_skips_frames_and_recovers),
        RIG_TEST(retire_does_not_wait_for_a_later_submit),
        RIG_TEST(labels_work_without_timing_or_pools),
        RIG_TEST(settings_change_inside_open_scopes),
        RIG_TEST(forgotten_resolve_costs_results_only_without_host_reset),
    };
    return cmocka_run_group_tests_name("loop", tests, NULL, NULL);
}
