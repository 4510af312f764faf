/* Recording on several threads. Only the main thread asserts. */
#include "mock/fixture.h"

#include "support/thread.h"

#define WORKER_COUNT 8

struct worker {
    struct test_thread thread;
    struct fixture *f;
    gpulap_frame_id frame;
    gpulap_commands_options options;
    uint32_t scope_count;
    uint64_t ticks;
    struct recording recording;
    uint32_t thread_id;
};

static void record_on_worker(void *argument) {
    struct worker *worker = argument;
    worker->thread_id = test_thread_id();
    worker->recording = fixture_record(worker->f, worker->frame, &worker->options);
    for (uint32_t i = 0; i < worker->scope_count; i++)
        record_scope(worker->recording, "on worker", worker->ticks);
    record_end(worker->recording);
}

static void start(struct worker *worker, void (*run)(void *)) {
    assert_true(test_thread_start(&worker->thread, run, worker));
}

static void a_jump_from_10_scopes_to_100000_on_8_threads_is_timed_at_once(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    fixture_run_frame(f, 10);
    const gpulap_frame_id id = gpulap_begin_frame(profiler);
    const uint32_t each = 100000 / WORKER_COUNT;
    struct worker workers[WORKER_COUNT];
    for (uint32_t i = 0; i < WORKER_COUNT; i++) {
        workers[i] = (struct worker){.f = f, .frame = id, .scope_count = each, .ticks = i + 1};
        start(&workers[i], record_on_worker);
    }
    for (uint32_t i = 0; i < WORKER_COUNT; i++) {
        test_thread_join(&workers[i].thread);
        fixture_submit(f, workers[i].recording);
    }
    const gpulap_frame *frame = fixture_finish(f, fixture_record(f, id, NULL));
    assert_int_equal(frame->scope_count, 100000);
    for (uint32_t i = 0; i < frame->scope_count; i++) {
        assert_int_equal(frame->scopes[i].duration_ns, i / each + 1);
        assert_int_equal(frame->scopes[i].thread_id, workers[i / each].thread_id);
    }
}

static void a_secondary_from_a_worker_goes_under_the_scope_that_executes_it(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    struct worker worker = {
        .f = f, .frame = r.frame, .options.flags = GPULAP_COMMANDS_SECONDARY, .scope_count = 1, .ticks = 4};
    start(&worker, record_on_worker);
    GPULAP_BEGIN(r.rec, "pass");
    test_thread_join(&worker.thread);
    fixture_execute(f, r, worker.recording);
    GPULAP_END(r.rec);
    const gpulap_frame *frame = fixture_finish(f, r);
    assert_tree(f, frame, "pass=4(on worker=4)");
    assert_int_equal(frame->scopes[0].thread_id, test_thread_id());
    assert_int_equal(frame->scopes[1].thread_id, worker.thread_id);
}

static void workers_share_an_explicit_parent_that_is_still_being_recorded(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    const struct recording r = fixture_begin_frame(f);
    GPULAP_BEGIN(r.rec, "parent");
    struct worker workers[3];
    for (uint32_t i = 0; i < 3; i++) {
        workers[i] = (struct worker){
            .f = f, .frame = r.frame, .options.parent = gpulap_current_scope(r.rec), .scope_count = 1, .ticks = i + 1};
        start(&workers[i], record_on_worker);
    }
    record_scope(r, "own", 9);
    GPULAP_END(r.rec);
    fixture_flush(f, r);
    for (uint32_t i = 3; i-- > 0;) {
        test_thread_join(&workers[i].thread);
        fixture_submit(f, workers[i].recording);
    }
    assert_tree(f, fixture_retire(f, r.frame), "parent=9(own=9 on worker=3 on worker=2 on worker=1)");
}

static void continue_on_worker(void *argument) {
    const struct worker *worker = argument;
    record_scope(worker->recording, "on worker", 2);
    GPULAP_NEXT(worker->recording.rec, "second");
}

static void a_recorder_moves_between_threads(void **state) {
    struct fixture *f = *state;
    fixture_start(f);
    struct worker worker = {.recording = fixture_begin_frame(f)};
    GPULAP_BEGIN(worker.recording.rec, "first");
    start(&worker, continue_on_worker);
    test_thread_join(&worker.thread);
    mock_work(worker.recording.commands, 3);
    GPULAP_END(worker.recording.rec);
    assert_tree(f, fixture_finish(f, worker.recording), "first=2(on worker=2) second=3");
}

static void the_next_frame_is_recorded_while_this_one_closes(void **state) {
    struct fixture *f = *state;
    gpulap_profiler *profiler = fixture_start(f);
    struct recording closing = {0};
    for (uint32_t i = 1; i <= 50; i++) {
        struct worker worker = {.f = f, .frame = gpulap_begin_frame(profiler), .scope_count = 100 * i, .ticks = i};
        start(&worker, record_on_worker);
        const gpulap_frame *frame = NULL;
        if (closing.frame) {
            fixture_submit(f, closing);
            frame = fixture_finish(f, fixture_record(f, closing.frame, NULL));
        }
        const uint64_t delivered = gpulap_get_counters(profiler).frames_delivered;
        test_thread_join(&worker.thread);
        assert_int_equal(delivered, i - 1);
        assert_int_equal(count_scopes(frame, GPULAP_STATUS_TIMED), 100 * (i - 1));
        closing = worker.recording;
    }
}

struct frame_reader {
    gpulap_profiler *profiler;
    uint32_t torn_frames;
};

static void copy_frames_until_the_hundredth(void *user) {
    struct frame_reader *reader = user;
    for (gpulap_frame_id id = 0; id < 100;) {
        gpulap_frame *copy = gpulap_copy_latest_frame(reader->profiler);
        id = copy ? copy->id : 0;
        reader->torn_frames += copy && (copy->scope_count != id || copy->scopes[id - 1].duration_ns != 10);
        gpulap_free_frame(reader->profiler, copy);
    }
}

static void another_thread_copies_whole_frames_while_they_retire(void **state) {
    struct fixture *f = *state;
    struct frame_reader reader = {.profiler = fixture_start(f)};
    struct test_thread thread;
    assert_true(test_thread_start(&thread, copy_frames_until_the_hundredth, &reader));
    for (uint32_t i = 1; i <= 100; i++)
        fixture_run_frame(f, i);
    test_thread_join(&thread);
    assert_int_equal(reader.torn_frames, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_jump_from_10_scopes_to_100000_on_8_threads_is_timed_at_once),
        FIXTURE_TEST(a_secondary_from_a_worker_goes_under_the_scope_that_executes_it),
        FIXTURE_TEST(workers_share_an_explicit_parent_that_is_still_being_recorded),
        FIXTURE_TEST(a_recorder_moves_between_threads),
        FIXTURE_TEST(the_next_frame_is_recorded_while_this_one_closes),
        FIXTURE_TEST(another_thread_copies_whole_frames_while_they_retire),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
