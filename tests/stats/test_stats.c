/* The statistics, on frames that are built by hand. */
#include "model/profiler.h"
#include "model/tree.h"
#include "support/basics.h"
#include "support/thread.h"

#include <gpulap/stats.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static struct {
    gpulap_stats *stats;
    const gpulap_summary *summary;
    gpulap_scope scopes[600];
    uint32_t scope_count;
    int64_t next_begin_ns[8]; /* by depth */
    struct activity activity;
    struct host host;
    _Atomic int64_t live_bytes;
    _Atomic int64_t allocations_left;
    gpulap_result last_code;
} fixture;

static void *counted_allocate(void *user, size_t size_bytes) {
    (void)user;
    size_t *memory = fixture.allocations_left-- == 0 ? NULL : malloc(size_bytes + 16);
    if (!memory)
        return NULL;
    fixture.live_bytes += (int64_t)(*memory = size_bytes);
    return (char *)memory + 16;
}

static void counted_free(void *user, void *memory) {
    (void)user;
    size_t *block = (size_t *)((char *)memory - 16);
    fixture.live_bytes -= (int64_t)*block;
    free(block);
}

static void keep_code(void *user, const gpulap_diagnostic *diagnostic) {
    (void)user;
    fixture.last_code = diagnostic->code;
}

static gpulap_result create(uint32_t window_frames, uint32_t max_paths) {
    const gpulap_stats_options options = {
        .window_frames = window_frames,
        .max_paths = max_paths,
        .host = {.allocate = counted_allocate, .free = counted_free, .log = keep_code}};
    return gpulap_create_stats(&options, &fixture.stats);
}

static int set_up(void **state) {
    (void)state;
    memset(&fixture, 0, sizeof fixture);
    fixture.allocations_left = -1;
    fixture.activity.queues[0].name = "graphics";
    fixture.activity.queues[1].name = "compute";
    return gpulap_host_init(&fixture.host, NULL) != GPULAP_OK;
}

static int tear_down(void **state) {
    (void)state;
    gpulap_destroy_stats(fixture.stats);
    gpulap_free_summary(fixture.summary);
    gpulap_activity_free(&fixture.host, &fixture.activity);
    return fixture.live_bytes != 0;
}

/* Appends a scope that begins where its earlier sibling ends. */
static gpulap_scope *scope_with(gpulap_status status, uint16_t depth, const char *name, int64_t duration_ns) {
    const bool is_timed = status == GPULAP_STATUS_TIMED;
    gpulap_scope *scope = &fixture.scopes[fixture.scope_count++];
    *scope = (gpulap_scope){.name = name, .site = &gpulap_no_site, .depth = depth, .status = (uint8_t)status};
    scope->begin_ns = is_timed ? fixture.next_begin_ns[depth] : GPULAP_UNKNOWN;
    scope->duration_ns = is_timed ? duration_ns : GPULAP_UNKNOWN;
    fixture.next_begin_ns[depth + 1] = fixture.next_begin_ns[depth];
    fixture.next_begin_ns[depth] += duration_ns;
    return scope;
}

static gpulap_scope *timed(uint16_t depth, const char *name, int64_t duration_ns) {
    return scope_with(GPULAP_STATUS_TIMED, depth, name, duration_ns);
}

static void timed_if(bool is_its_turn, uint16_t depth, const char *name, int64_t duration_ns) {
    scope_with(is_its_turn ? GPULAP_STATUS_TIMED : GPULAP_STATUS_SAT_OUT, depth, name, duration_ns);
}

static void timed_one_in(int count, bool is_its_turn, uint16_t depth, const char *name, int64_t duration_ns) {
    timed_if(is_its_turn, depth, name, duration_ns);
    fixture.scopes[fixture.scope_count - 1].chance = (uint16_t)(is_its_turn ? GPULAP_CHANCE_SCALE / count : 0);
}

static gpulap_frame take_frame(void) {
    gpulap_tree_summarise(&fixture.host, fixture.scopes, fixture.scope_count, &fixture.activity, 2);
    const gpulap_frame frame = {.scopes = fixture.scopes,
                                .scope_count = fixture.scope_count,
                                .queues = fixture.activity.queues,
                                .queue_count = 2,
                                .duration_ns = fixture.next_begin_ns[0]};
    fixture.scope_count = 0;
    fixture.next_begin_ns[0] = 0;
    return frame;
}

static const gpulap_frame_paths *add_frame(void) {
    const gpulap_frame frame = take_frame();
    return gpulap_stats_add_frame(fixture.stats, &frame);
}

static const gpulap_summary *summarise(void) {
    gpulap_free_summary(fixture.summary);
    return fixture.summary = gpulap_summarise(fixture.stats);
}

static const gpulap_path *path_of(const char *name) {
    const gpulap_path *path = gpulap_find_path(summarise(), name);
    assert_non_null(path);
    return path;
}

static void assert_near(int64_t actual, int64_t expected, double ratio) {
    const int64_t error = (int64_t)((double)expected * ratio);
    assert_in_range(actual, expected - error, expected + error);
}

static void calls_of_a_path_add_up_within_a_frame(void **state) {
    (void)state;
    create(0, 0);
    for (int64_t extra_ns = 0; extra_ns <= 200; extra_ns += 100) {
        timed(0, "frame", 1000 + extra_ns);
        timed(1, "cascade", 100);
        timed(1, "cascade", 300 + extra_ns);
        const gpulap_frame_paths *paths = add_frame();
        assert_int_equal(paths->time_count, 2);
        assert_int_equal(paths->times[1].time_ns, 400 + extra_ns);
        assert_int_equal(paths->scope_paths[2], paths->times[1].path);
    }
    const gpulap_path *cascade = path_of("cascade"), *parent = &fixture.summary->paths[cascade->parent];
    const gpulap_timing expected = {3, 600, 500, 400, 600, cascade->time.p50_ns, 600, 600};
    assert_memory_equal(&cascade->time, &expected, sizeof expected);
    assert_near(cascade->time.p50_ns, 500, GPULAP_PERCENTILE_ERROR);
    assert_true(cascade->calls_per_frame == 2);
    assert_string_equal(parent->name, "frame");
    assert_int_equal(parent->self_ns, 600);
    assert_false(parent->self_estimated);
    assert_int_equal(fixture.summary->frame.mean_ns, 1100);
}

static void paths_differ_by_parent_and_queue_and_keep_the_order_of_the_frame(void **state) {
    (void)state;
    create(0, 0);
    for (int frame = 0; frame < 2; frame++) {
        timed(0, "a", 10);
        timed(1, "blur", 1);
        if (frame)
            timed(0, "late", 10);
        timed(0, "b", 10);
        timed(1, "blur", 2);
        timed(0, "b", 30)->queue = 1;
        add_frame();
    }
    char text[256] = "";
    const gpulap_summary *summary = summarise();
    for (uint32_t i = 0; i < summary->order_count; i++) {
        const gpulap_path *path = &summary->paths[summary->order[i]];
        (void)snprintf(text + strlen(text), 32, "%c/%s=%d ", path->queue_name[0], path->name, (int)path->time.mean_ns);
    }
    assert_string_equal(text, "g/a=10 g/blur=1 g/late=10 g/b=10 g/blur=2 c/b=30 ");
}

static void old_frames_and_their_paths_leave_the_window(void **state) {
    (void)state;
    create(10, 0);
    timed(0, "loading", 5);
    timed(1, "upload", 5);
    for (int frame = 0; frame < 11; frame++) {
        assert_int_equal(summarise()->order_count, frame ? 3 : 0);
        timed(0, "scene", frame ? 100 : 9000);
        add_frame();
    }
    assert_int_equal(path_of("scene")->time.max_ns, 100);
    assert_int_equal(fixture.summary->frame_count, 10);
    assert_int_equal(fixture.summary->order_count, 1);
    assert_int_equal(fixture.summary->order[0], 2);
}

static int compare_times(const void *left, const void *right) {
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static void percentiles_are_within_the_stated_error(void **state) {
    (void)state;
    static int64_t times_ns[997];
    for (uint64_t bits = 1; bits < 50; bits++) {
        const size_t count = 1 + hash_number(bits) % COUNT_OF(times_ns);
        gpulap_destroy_stats(fixture.stats);
        create(bits % 2 ? GPULAP_ALL_FRAMES : 1000, 0);
        for (size_t i = 0; i < count; i++) {
            const uint64_t random = hash_number(hash_number(bits << 16 | i));
            timed(0, "pass", times_ns[i] = (int64_t)(random >> (64 - bits) >> random % 4));
            add_frame();
        }
        qsort(times_ns, count, sizeof *times_ns, compare_times);
        const gpulap_timing *time = &path_of("pass")->time;
        assert_int_equal(time->min_ns, times_ns[0]);
        assert_near(time->p50_ns, times_ns[(count * 50 - 1) / 100], GPULAP_PERCENTILE_ERROR);
        assert_near(time->p95_ns, times_ns[(count * 95 - 1) / 100], GPULAP_PERCENTILE_ERROR);
        assert_near(time->p99_ns, times_ns[(count * 99 - 1) / 100], GPULAP_PERCENTILE_ERROR);
    }
}

static void pass_of_every_tenth_frame_keeps_its_median_and_p99(void **state) {
    (void)state;
    create(0, 0);
    for (int frame = 0; frame < 1000; frame++) {
        if (frame % 10 == 0)
            timed(0, "probes", frame == 900 ? 9000 : 2000);
        add_frame();
    }
    const gpulap_path *probes = path_of("probes");
    assert_near(probes->time.p50_ns, 2000, GPULAP_PERCENTILE_ERROR);
    assert_int_equal(probes->time.p99_ns, 9000);
    assert_int_equal(probes->frames_run, 24);
    assert_true(probes->calls_per_frame > 0.099 && probes->calls_per_frame < 0.101);
}

static void untimed_scopes_are_counted_and_stay_out(void **state) {
    (void)state;
    create(0, 0);
    for (int status = 0; status < GPULAP_STATUS_COUNT; status++) {
        timed(0, "parent", 1000);
        timed(1, "pass", 100);
        scope_with((gpulap_status)status, 1, "pass", 100);
        scope_with(GPULAP_STATUS_FILTERED, 0, "never", 0);
        const bool has_time = status <= GPULAP_STATUS_NOT_EXECUTED || status == GPULAP_STATUS_SAT_OUT;
        assert_int_equal(add_frame()->times[1].time_ns != GPULAP_UNKNOWN, has_time);
    }
    const gpulap_path *pass = path_of("pass");
    assert_int_equal(pass->time.frame_count, 3);
    assert_int_equal(pass->time.min_ns, 100);
    assert_int_equal(pass->calls[GPULAP_STATUS_IMPLAUSIBLE], 1);
    assert_int_equal(path_of("never")->time.p50_ns, GPULAP_UNKNOWN);
    assert_int_equal(path_of("never")->self_ns, GPULAP_UNKNOWN);
}

static void unlike_calls_that_take_turns_give_the_true_total(void **state) {
    (void)state;
    create(GPULAP_ALL_FRAMES, 0);
    static const int64_t cascades_ns[] = {1000, 2000, 3000, 10000};
    for (int frame = 0; frame < 1008; frame++) {
        timed(0, "shadows", 20000);
        for (int call = 0; call < 4; call++)
            timed_one_in(16, frame % 16 == call * call, 1, "cascade", cascades_ns[call]);
        if (frame % 2)
            timed_one_in(3, frame % 6 == 1, 1, "cache", 2000);
        timed(1, "async", 500)->queue = 1;
        add_frame();
    }
    const gpulap_path *cascade = path_of("cascade"), *shadows = &fixture.summary->paths[cascade->parent];
    assert_int_equal(cascade->time.mean_ns, 16000);
    assert_true(cascade->mean_low_ns < 16000 && cascade->mean_high_ns > 16000);
    assert_int_equal(cascade->time.min_ns, GPULAP_UNKNOWN); /* no frame had all four timed */
    assert_int_equal(cascade->time.max_ns, GPULAP_UNKNOWN);
    assert_int_equal(cascade->time.p50_ns, GPULAP_UNKNOWN);
    assert_true(shadows->mean_low_ns == 20000 && shadows->mean_high_ns == 20000);
    assert_int_equal(cascade->calls[GPULAP_STATUS_TIMED], 252);
    assert_int_equal(shadows->self_ns, 3000);
    assert_true(shadows->self_estimated);
}

static void burst_of_full_timing_weighs_no_more_than_its_frames(void **state) {
    (void)state;
    create(GPULAP_ALL_FRAMES, 0);
    for (int frame = 0; frame < 2000; frame++) {
        const bool is_slow = frame >= 1000 && frame < 1200;
        timed_one_in(is_slow ? 1 : 20, is_slow || frame % 20 == 0, 0, "pass", is_slow ? 11000 : 1000);
        add_frame();
    }
    assert_int_equal(path_of("pass")->time.mean_ns, 2000);
    assert_near(path_of("pass")->time.p50_ns, 1000, GPULAP_PERCENTILE_ERROR);
}

static void self_time_is_unknown_while_a_child_has_no_time(void **state) {
    (void)state;
    create(0, 3);
    timed(0, "waiting", 1000);
    timed_if(false, 1, "child", 100);
    timed(0, "overfull", 1000);
    timed_if(false, 1, "untracked", 100);
    add_frame();
    timed(0, "waiting", 1000);
    timed_if(false, 1, "child", 100);
    timed_if(false, 0, "overfull", 1000);
    add_frame();
    assert_int_equal(path_of("waiting")->self_ns, GPULAP_UNKNOWN);
    assert_int_equal(path_of("overfull")->self_ns, GPULAP_UNKNOWN);
}

static void add_frames_with_new_names(int count) {
    static unsigned serial;
    char names[10][32];
    while (count--) {
        timed(0, "steady", 1000);
        for (int i = 0; i < 10; i++) {
            (void)snprintf(names[i], sizeof names[i], "draw %08u", serial++);
            timed((uint16_t)(1 + i % 2), names[i], 10);
        }
        add_frame();
    }
}

static void new_names_in_every_frame_take_bounded_memory(void **state) {
    (void)state;
    static const uint32_t windows[] = {5, 50, GPULAP_ALL_FRAMES};
    for (size_t i = 0; i < COUNT_OF(windows); i++) {
        gpulap_destroy_stats(fixture.stats);
        create(windows[i], 100);
        add_frames_with_new_names(200);
        const int64_t live_bytes = fixture.live_bytes;
        add_frames_with_new_names(2000);
        assert_near(fixture.live_bytes, live_bytes, 0.01); /* a full table holds a few names more or less */
        assert_int_equal(path_of("steady")->time.mean_ns, 1000);
        assert_int_equal(fixture.summary->untracked_scopes > 0, i > 0);
        assert_int_equal(fixture.last_code, i ? GPULAP_ERROR_SCOPE_LIMIT : GPULAP_OK);
    }
}

static void names_of_one_frame_do_not_shut_out_a_later_pass(void **state) {
    (void)state;
    create(GPULAP_ALL_FRAMES, 100);
    add_frames_with_new_names(200);
    for (int frame = 0; frame < 5; frame++) {
        timed(0, "late pass", 2000);
        add_frames_with_new_names(1);
    }
    assert_int_equal(path_of("late pass")->time.mean_ns, 2000);
    assert_int_equal(path_of("late pass")->time.frame_count, 4);
}

static void window_grows_with_the_paths_and_not_with_their_calls(void **state) {
    (void)state;
    create(240, 0);
    for (int frame = 0; frame < 300; frame++) {
        for (int call = 0; call < 600; call++)
            timed(0, "draw", 10);
        add_frame();
    }
    assert_in_range(fixture.live_bytes, 1, 240 * 1024);
    assert_int_equal(path_of("draw")->time.mean_ns, 6000);
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    for (int64_t allowed = 0; allowed == 0 || fixture.allocations_left < 0; allowed++) {
        fixture.allocations_left = allowed / 2;
        fixture.last_code = GPULAP_OK;
        create(allowed % 2 ? GPULAP_ALL_FRAMES : 2, 0);
        add_frames_with_new_names(4);
        gpulap_free_summary(gpulap_summarise(fixture.stats));
        gpulap_destroy_stats(fixture.stats);
        fixture.stats = NULL;
        assert_int_equal(fixture.live_bytes, 0);
        assert_int_equal(fixture.last_code == GPULAP_ERROR_OUT_OF_MEMORY, fixture.allocations_left < 0);
    }
}

static void overlong_window_is_refused(void **state) {
    (void)state;
    assert_int_equal(create(GPULAP_MAX_WINDOW_FRAMES + 1, 0), GPULAP_ERROR_INVALID_ARGUMENT);
    assert_null(summarise());
}

static void nonzero_reserved_options_are_refused(void **state) {
    (void)state;
    assert_int_equal(gpulap_create_stats(&(gpulap_stats_options){.reserved[2] = 1}, &fixture.stats),
                     GPULAP_ERROR_INVALID_ARGUMENT);
    assert_null(fixture.stats);
}

static void sink_may_outlive_its_owner(void **state) {
    (void)state;
    gpulap_profiler *profiler;
    gpulap_create_without_gpu(NULL, &profiler);
    create(0, 0);
    assert_int_equal(gpulap_add_stats_sink(profiler, fixture.stats, NULL), GPULAP_OK);
    timed(0, "pass", 7);
    const gpulap_frame frame = take_frame();
    gpulap_emit_frame(profiler, &frame);
    assert_int_equal(path_of("pass")->time.last_ns, 7);
    gpulap_destroy_stats(fixture.stats);
    fixture.stats = NULL;
    gpulap_emit_frame(profiler, &frame);
    gpulap_destroy(profiler);
}

static void feed_frames(void *is_done) {
    add_frames_with_new_names(3000);
    *(atomic_bool *)is_done = true;
}

static void reader_on_another_thread_sees_whole_frames(void **state) {
    (void)state;
    create(8, 0);
    atomic_bool is_done = false;
    struct test_thread feeder;
    assert_true(test_thread_start(&feeder, feed_frames, &is_done));
    int torn_count = 0;
    do {
        const gpulap_summary *summary = summarise();
        const gpulap_path *steady = gpulap_find_path(summary, "steady");
        torn_count += steady && (steady->frames_run != summary->frame_count ||
                                 summary->order_count != 1 + 10 * summary->frame_count);
    } while (!is_done);
    test_thread_join(&feeder);
    assert_int_equal(torn_count, 0);
}

static void percentiles_can_be_left_out(void **state) {
    (void)state;
    gpulap_create_stats(&(gpulap_stats_options){.omit_percentiles = true}, &fixture.stats);
    for (int64_t time_ns = 100; time_ns <= 300; time_ns += 100) {
        timed(0, "pass", time_ns);
        add_frame();
    }
    const gpulap_timing time = gpulap_find_path(summarise(), "pass")->time;
    assert_true(time.min_ns == 100 && time.mean_ns == 200 && time.max_ns == 300);
    assert_true(time.p50_ns == GPULAP_UNKNOWN && time.p99_ns == GPULAP_UNKNOWN);
}

static void add_side_work(const char *name, int64_t duration_ns) {
    timed(0, name, duration_ns);
    gpulap_frame frame = take_frame();
    frame.is_side_work = true;
    assert_non_null(gpulap_stats_add_frame(fixture.stats, &frame));
}

static void side_work_is_no_frame_and_leaves_the_window_with_its_frame(void **state) {
    (void)state;
    create(4, 0);
    for (int frame = 1; frame <= 10; frame++) {
        timed(0, "pass", 100);
        add_frame();
        if (frame >= 6 && frame <= 8)
            add_side_work(frame == 6 ? "early" : "upload", 9000);
    }
    const gpulap_summary *summary = summarise();
    assert_int_equal(summary->frame_count, 4);
    assert_int_equal(summary->side_work_count, 2);
    assert_int_equal(summary->frame.max_ns, 100);
    assert_null(gpulap_find_path(summary, "early"));
    assert_true(path_of("pass")->calls_per_frame == 1);
    assert_int_equal(path_of("upload")->time.mean_ns, 9000);
    assert_int_equal(path_of("upload")->side_work_runs, 2);

    for (int i = 0; i < 100; i++)
        add_side_work("upload", 50);
    assert_int_equal(summarise()->side_work_count, 4);
    assert_int_equal(path_of("pass")->frames_run, 4);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(calls_of_a_path_add_up_within_a_frame),
        TEST(paths_differ_by_parent_and_queue_and_keep_the_order_of_the_frame),
        TEST(old_frames_and_their_paths_leave_the_window),
        TEST(percentiles_can_be_left_out),
        TEST(side_work_is_no_frame_and_leaves_the_window_with_its_frame),
        TEST(percentiles_are_within_the_stated_error),
        TEST(pass_of_every_tenth_frame_keeps_its_median_and_p99),
        TEST(untimed_scopes_are_counted_and_stay_out),
        TEST(unlike_calls_that_take_turns_give_the_true_total),
        TEST(burst_of_full_timing_weighs_no_more_than_its_frames),
        TEST(self_time_is_unknown_while_a_child_has_no_time),
        TEST(new_names_in_every_frame_take_bounded_memory),
        TEST(names_of_one_frame_do_not_shut_out_a_later_pass),
        TEST(window_grows_with_the_paths_and_not_with_their_calls),
        TEST(any_allocation_may_fail),
        TEST(overlong_window_is_refused),
        TEST(nonzero_reserved_options_are_refused),
        TEST(sink_may_outlive_its_owner),
        TEST(reader_on_another_thread_sees_whole_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
