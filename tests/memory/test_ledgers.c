/* Several ledgers on one profiler, whose devices give the same handles. A reader checks every sample and total. */
#include "engine.h"
#include "reader.h"

#include "support/thread.h"

#include <gpulap/capture.h>
#include <gpulap/flight_recorder.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>

#include <cmocka.h>

#define TOTAL "Device memory"
#define FIRST "Device 1 / Device memory"
#define SECOND "Device 2 / Device memory"

static gpulap_profiler *profiler;
static gpulap_ledger *ledgers[3];
static struct reader reader, late_reader;

static void add_reader(struct reader *added) {
    const gpulap_sink sink = reader_sink(added);
    assert_int_equal(gpulap_add_sink(profiler, &sink, NULL), GPULAP_OK);
}

static gpulap_ledger *open_ledger(size_t index, const char *name) {
    assert_int_equal(gpulap_create_ledger(&(gpulap_ledger_desc){.name = name}, &ledgers[index]), GPULAP_OK);
    assert_int_equal(set_fake_device(ledgers[index]), GPULAP_OK);
    return ledgers[index];
}

static void attach_with(size_t index, const char *name, uint64_t size_bytes) {
    gpulap_track_allocation(open_ledger(index, name), MEMORY(1), size_bytes, 0);
    assert_int_equal(gpulap_attach_ledger(ledgers[index], profiler), GPULAP_OK);
}

static void close_ledger(size_t index) {
    gpulap_destroy_ledger(ledgers[index]);
    ledgers[index] = NULL;
}

static int set_up(void **state) {
    (void)state;
    assert_int_equal(gpulap_create_without_gpu(NULL, &profiler), GPULAP_OK);
    add_reader(&reader);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    close_ledger(0);
    gpulap_destroy(profiler);
    close_ledger(1);
    close_ledger(2);
    return *reader.fault;
}

static void assert_counter(struct reader *told, const char *name, int64_t last, int64_t peak) {
    gpulap_flush(profiler);
    assert_string_equal(told->fault, "");
    assert_int_equal(reader_series(told, name)->last, last);
    assert_int_equal(reader_series(told, name)->peak, peak);
}

static void the_plain_names_are_the_totals_and_each_device_has_its_own(void **state) {
    (void)state;
    attach_with(0, NULL, 1000);
    assert_counter(&reader, TOTAL, 1000, 1000);
    assert_counter(&reader, FIRST, 0, 0);
    attach_with(1, NULL, 610);
    add_reader(&late_reader);
    for (struct reader *told = &reader; told; told = told == &reader ? &late_reader : NULL) {
        assert_counter(told, TOTAL, 1610, 1610);
        assert_counter(told, FIRST, 1000, 1000);
        assert_counter(told, SECOND, 610, 610);
    }
}

static void the_peak_of_a_total_follows_the_order_of_calls_between_two_frames(void **state) {
    (void)state;
    attach_with(0, NULL, 1);
    attach_with(1, NULL, 1);
    for (size_t i = 0; i < 2; i++) {
        gpulap_track_allocation(ledgers[i], MEMORY(2), 1000, 0);
        gpulap_track_free(ledgers[i], MEMORY(2));
    }
    assert_counter(&reader, TOTAL, 2, 1002);
    gpulap_track_allocation(ledgers[1], MEMORY(2), 610, 0);
    for (const int64_t start_ns = gpulap_now_ns(); gpulap_now_ns() == start_ns;)
        continue;
    gpulap_track_allocation(ledgers[0], MEMORY(2), 1000, 0);
    for (const int64_t start_ns = gpulap_now_ns(); gpulap_now_ns() == start_ns;)
        continue;
    gpulap_track_free(ledgers[1], MEMORY(2));
    gpulap_track_free(ledgers[0], MEMORY(2));
    assert_counter(&reader, TOTAL, 2, 1612);
}

static void a_device_keeps_the_peak_that_it_had_while_alone(void **state) {
    (void)state;
    attach_with(0, NULL, 1000);
    gpulap_track_allocation(ledgers[0], MEMORY(2), 2000, 0);
    gpulap_track_free(ledgers[0], MEMORY(2));
    reader.expects_peaks = true;
    attach_with(1, NULL, 610);
    assert_counter(&reader, FIRST, 1000, 3000);
    assert_counter(&reader, TOTAL, 1610, 3000);
    assert_int_equal(gpulap_get_memory_counter(ledgers[0], GPULAP_GROUP_DEVICE, 0).peak_bytes, 3000);
}

static void a_destroyed_ledger_leaves_the_total_unless_it_is_the_last(void **state) {
    (void)state;
    attach_with(0, NULL, 1000);
    attach_with(1, NULL, 610);
    close_ledger(0);
    assert_counter(&reader, TOTAL, 610, 1610);
    assert_counter(&reader, FIRST, 0, 1000);
    close_ledger(1);
    assert_counter(&reader, TOTAL, 610, 1610);
    attach_with(0, NULL, 7);
    assert_counter(&reader, TOTAL, 7, 1610);
    assert_counter(&reader, SECOND, 0, 610);
    close_ledger(0);
    add_reader(&late_reader);
    attach_with(0, NULL, 9);
    assert_counter(&late_reader, TOTAL, 9, 9);
}

static void named_ledgers_keep_their_names_and_never_share_one(void **state) {
    (void)state;
    reader.expects_peaks = true; /* it knows devices only by number */
    attach_with(0, "render", 1000);
    assert_counter(&reader, TOTAL, 0, 0);
    attach_with(1, "render", 610);
    attach_with(2, NULL, 5);
    assert_counter(&reader, "render / Device memory", 1000, 1000);
    assert_counter(&reader, "render (2) / Device memory", 610, 610);
    assert_counter(&reader, "Device 3 / Device memory", 5, 5);
    assert_counter(&reader, TOTAL, 1615, 1615);
}

static void budgets_are_never_added(void **state) {
    (void)state;
    for (size_t i = 0; i < 2; i++) {
        attach_with(i, NULL, 1);
        assert_int_equal(gpulap_sample_memory_budget(ledgers[i]), GPULAP_OK);
    }
    assert_counter(&reader, "Memory budget: heap 1", 8000, 8000);
    assert_counter(&reader, "Device 2 / Memory budget: heap 1", 8000, 8000);
}

static void keep_dump_path(void *user, const char *path, gpulap_result result) {
    (void)result;
    (void)snprintf(user, 256, "%s", path);
}

static void a_dump_starts_with_what_each_device_has_alive(void **state) {
    (void)state;
    char path[256] = "";
    gpulap_flight_recorder *recorder;
    const gpulap_flight_desc desc = {
        .path = "ledgers-%p.gpulap", .memory_bytes = 1 << 20, .on_dump = keep_dump_path, .user = path};
    assert_int_equal(gpulap_add_flight_recorder(profiler, &desc, &recorder), GPULAP_OK);
    attach_with(0, NULL, 900);
    attach_with(1, NULL, 500);
    for (size_t i = 0; i < 2; i++)
        REPORT(ledgers[i], ALLOCATE, 9, 100, VK_OBJECT_TYPE_PIPELINE, 1, 0);
    for (int i = 0; i < 10000; i++) { /* more than the recorder holds */
        gpulap_track_allocation(ledgers[1], MEMORY(2), 10, 0);
        gpulap_track_free(ledgers[1], MEMORY(2));
        if (i % 100 == 99)
            gpulap_flush(profiler);
    }
    gpulap_request_dump(recorder);
    assert_int_equal(gpulap_remove_flight_recorder(recorder), GPULAP_OK);
    const gpulap_sink sink = reader_sink(&late_reader);
    assert_int_equal(gpulap_replay(path, &sink, NULL), GPULAP_OK);
    (void)remove(path);
    assert_in_range(late_reader.samples, 1, reader.samples * 9 / 10);
    assert_int_equal(late_reader.live_count, 4);
    assert_counter(&late_reader, TOTAL, 1600, 1610);
    assert_counter(&late_reader, FIRST, 1000, 1000);
    assert_counter(&late_reader, SECOND, 600, 610);
}

static _Atomic int running_engines;

static void run_engine(void *argument) {
    struct engine *engine = argument;
    for (int step = 0; step < 1500; step++) {
        if (step == 200)
            gpulap_attach_ledger(engine->ledger, profiler);
        engine_step(engine);
    }
    engine_free_host_memory(engine);
    running_engines--;
}

static void any_history_on_several_threads_replays_to_every_total(void **state) {
    (void)state;
    struct engine engines[3];
    struct test_thread threads[3];
    attach_with(0, NULL, 0);
    attach_with(1, NULL, 0);
    gpulap_track_free(ledgers[0], MEMORY(1));
    gpulap_track_free(ledgers[1], MEMORY(1));
    open_ledger(2, NULL);
    running_engines = 3;
    for (size_t i = 0; i < 3; i++) {
        engines[i] = (struct engine){.ledger = ledgers[i], .random = i};
        assert_true(test_thread_start(&threads[i], run_engine, &engines[i]));
    }
    add_reader(&late_reader);
    while (running_engines)
        gpulap_flush(profiler);
    for (size_t i = 0; i < 3; i++)
        test_thread_join(&threads[i]);
    close_ledger(1);
    const int64_t bytes = engine_device_bytes(&engines[0]) + engine_device_bytes(&engines[2]);
    assert_counter(&reader, TOTAL, bytes, reader_series(&reader, TOTAL)->peak);
    assert_counter(&late_reader, TOTAL, bytes, reader_series(&late_reader, TOTAL)->peak);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_plain_names_are_the_totals_and_each_device_has_its_own),
        CASE(the_peak_of_a_total_follows_the_order_of_calls_between_two_frames),
        CASE(a_device_keeps_the_peak_that_it_had_while_alone),
        CASE(a_destroyed_ledger_leaves_the_total_unless_it_is_the_last),
        CASE(named_ledgers_keep_their_names_and_never_share_one),
        CASE(budgets_are_never_added),
        CASE(a_dump_starts_with_what_each_device_has_alive),
        CASE(any_history_on_several_threads_replays_to_every_total),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
