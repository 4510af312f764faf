/* The allocation ledger. In each test a reader replays the events and checks every counter sample. */
#include "engine.h"
#include "reader.h"

#include "support/thread.h"

#include <gpulap/capture.h>
#include <gpulap/flight_recorder.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define BUFFER VK_OBJECT_TYPE_BUFFER
#define IMAGE VK_OBJECT_TYPE_IMAGE
#define DEVICE_MEMORY VK_OBJECT_TYPE_DEVICE_MEMORY

static gpulap_profiler *profiler;
static gpulap_ledger *ledger;
static struct reader reader, late_reader;
static _Atomic int blocks, allocations, refused_allocation, complaints;
static _Atomic gpulap_result last_complaint;

static void *allocate_counted(void *user, size_t size_bytes) {
    (void)user;
    if (++allocations == refused_allocation)
        return NULL;
    blocks++;
    return malloc(size_bytes);
}

static void free_counted(void *user, void *memory) {
    (void)user;
    blocks--;
    free(memory);
}

static void count_complaint(void *user, const gpulap_diagnostic *diagnostic) {
    (void)user;
    complaints++;
    last_complaint = diagnostic->code;
}

static void add_reader(struct reader *added) {
    const gpulap_sink sink = reader_sink(added);
    assert_int_equal(gpulap_add_sink(profiler, &sink, NULL), GPULAP_OK);
}

static void open_profiler(void) {
    assert_int_equal(gpulap_create_without_gpu(NULL, &profiler), GPULAP_OK);
    add_reader(&reader);
    assert_int_equal(gpulap_attach_ledger(ledger, profiler), GPULAP_OK);
}

static void open_ledger(size_t buffer_bytes) {
    const gpulap_ledger_desc desc = {
        .buffer_bytes = buffer_bytes,
        .host = {.allocate = allocate_counted, .free = free_counted, .log = count_complaint}};
    complaints = refused_allocation = 0;
    assert_int_equal(gpulap_create_ledger(&desc, &ledger), GPULAP_OK);
    assert_int_equal(set_fake_device(ledger), GPULAP_OK);
    open_profiler();
}

static int set_up(void **state) {
    (void)state;
    open_ledger(0);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    gpulap_destroy_ledger(ledger);
    gpulap_destroy(profiler);
    return blocks;
}

static void reopen_ledger(size_t buffer_bytes) {
    assert_int_equal(tear_down(NULL), 0);
    open_ledger(buffer_bytes);
}

/* What has been told since the last time. */
static void assert_story(struct reader *told, const char *story) {
    gpulap_flush(profiler);
    assert_reader_agrees(told, ledger);
    if (story)
        assert_string_equal(told->story, story);
    *told->story = '\0';
}

#define BYTES(group, index) gpulap_get_memory_counter(ledger, GPULAP_GROUP_##group, index).bytes
#define PEAK(group, index) gpulap_get_memory_counter(ledger, GPULAP_GROUP_##group, index).peak_bytes
#define TEST(name)                   \
    static void name##_body(void);   \
    static void name(void **state) { \
        (void)state;                 \
        name##_body();               \
    }                                \
    static void name##_body(void)

static void bind_two_aliases(void) {
    gpulap_track_allocation(ledger, MEMORY(1), 200, 3);
    gpulap_track_name(ledger, IMAGE, 7, "sky");
    gpulap_track_bind(ledger, BUFFER, 7, MEMORY(1), 0, 100);
    gpulap_track_bind(ledger, IMAGE, 7, MEMORY(1), 60, 90);
}

TEST(aliased_bytes_count_once_and_a_free_ends_the_bindings_first) {
    bind_two_aliases();
    assert_story(&reader, "allocate() = bind() = bind(sky) = ");
    assert_int_equal(BYTES(USE, GPULAP_USE_BUFFER), 60);
    assert_int_equal(BYTES(USE, GPULAP_USE_IMAGE), 90);
    assert_int_equal(BYTES(USE, GPULAP_USE_UNBOUND), 50);
    gpulap_track_free(ledger, MEMORY(1));
    gpulap_track_unbind(ledger, IMAGE, 7);
    assert_story(&reader, "unbind() unbind(sky) free() = ");
    assert_int_equal(BYTES(HEAP, 1), 0);
    assert_int_equal(PEAK(HEAP, 1), 200);
}

TEST(what_comes_before_its_allocation_waits_for_it) {
    gpulap_track_name(ledger, DEVICE_MEMORY, 1, "early");
    gpulap_track_bind(ledger, BUFFER, 7, MEMORY(1), 10, VK_WHOLE_SIZE);
    gpulap_track_bind(ledger, BUFFER, 8, MEMORY(2), 0, 10);
    gpulap_track_unbind(ledger, BUFFER, 8);
    assert_story(&reader, "");
    gpulap_track_allocation(ledger, MEMORY(1), 100, 0);
    assert_story(&reader, "allocate(early) bind() = ");
    assert_int_equal(BYTES(USE, GPULAP_USE_BUFFER), 90);
}

TEST(an_unknown_or_double_free_is_a_diagnostic_and_changes_nothing) {
    gpulap_track_allocation(ledger, MEMORY(1), 100, 0);
    gpulap_track_free(ledger, MEMORY(1));
    gpulap_track_bind(ledger, BUFFER, 7, MEMORY(2), 0, 10);
    assert_story(&reader, NULL);
    gpulap_track_free(ledger, MEMORY(1));
    gpulap_track_free(ledger, MEMORY(2));
    REPORT(ledger, FREE, 3, 0, DEVICE_MEMORY, 3, 0);
    assert_story(&reader, "");
    assert_int_equal(complaints, 3);
    assert_int_equal(last_complaint, GPULAP_ERROR_UNKNOWN_ALLOCATION);
}

TEST(a_double_free_is_reported_by_its_own_call_and_no_mistake_is_lost) {
    gpulap_track_allocation(ledger, MEMORY(1), 100, 0);
    gpulap_track_free(ledger, MEMORY(1));
    gpulap_track_free(ledger, MEMORY(1));
    assert_int_equal(complaints, 1);
    for (uint64_t size = 1; size <= 4; size++)
        gpulap_track_allocation(ledger, MEMORY(1), size, 0);
    assert_int_equal(BYTES(DEVICE, 0), 4);
    assert_int_equal(complaints, 4);
    gpulap_on_vma_free(NULL, 0, MEMORY(1), 4, ledger);
    gpulap_destroy_ledger(ledger);
    ledger = NULL;
    assert_int_equal(complaints, 5);
}

TEST(reserved_room_must_be_zero) {
    gpulap_ledger *refused = ledger;
    const gpulap_ledger_desc desc = {.host.log = count_complaint, .reserved[3] = 1};
    assert_int_equal(gpulap_create_ledger(&desc, &refused), GPULAP_ERROR_INVALID_ARGUMENT);
    assert_null(refused);
    assert_int_equal(complaints, 1);
}

TEST(diagnostics_reach_each_sink_with_their_counts) {
    for (int i = 0; i < 3; i++) {
        gpulap_track_free(ledger, MEMORY(1));
        gpulap_flush(profiler);
    }
    add_reader(&late_reader);
    assert_string_equal(late_reader.diagnostic,
                        "2: VkDeviceMemory 0x1 is freed, but was never allocated or is already freed");
    gpulap_destroy(profiler);
    assert_memory_equal(reader.diagnostic, "3: VkDeviceMemory", 17);
    open_profiler();
    assert_memory_equal(reader.diagnostic, "3: VkDeviceMemory", 17);
}

static void keep_first_event(void *first, const gpulap_event *events, size_t count) {
    if (count && !((gpulap_event *)first)->time_ns)
        *(gpulap_event *)first = *events;
}

static void allocate_one(void *unused) {
    (void)unused;
    gpulap_track_allocation(ledger, MEMORY(2), 10, 0);
}

TEST(an_event_has_the_time_and_thread_of_its_call) {
    static gpulap_event first;
    struct test_thread thread;
    gpulap_add_sink(profiler, &(gpulap_sink){.user = &first, .events = keep_first_event}, NULL);
    const int64_t before_ns = gpulap_now_ns();
    assert_true(test_thread_start(&thread, allocate_one, NULL));
    test_thread_join(&thread);
    const int64_t after_ns = gpulap_now_ns();
    assert_story(&reader, "allocate() = ");
    assert_in_range(first.time_ns, before_ns, after_ns);
    assert_int_not_equal(first.thread_id, test_thread_id());
}

TEST(allocations_join_their_heaps_when_the_device_comes_late) {
    assert_int_equal(tear_down(NULL), 0);
    assert_int_equal(gpulap_create_ledger(NULL, &ledger), GPULAP_OK);
    open_profiler();
    bind_two_aliases();
    assert_story(&reader, NULL);
    assert_int_equal(set_fake_device(ledger), GPULAP_OK);
    assert_story(&reader, "unbind() unbind(sky) free() allocate() bind() bind(sky) = ");
    assert_int_equal(BYTES(HEAP, 1), 200);
}

TEST(the_states_join_the_timeline_with_the_first_that_is_given) {
    gpulap_track_allocation(ledger, MEMORY(1), 100, 0);
    assert_story(&reader, NULL);
    gpulap_track_state(ledger, MEMORY(1), GPULAP_STATE_IN_USE);
    assert_story(&reader, "= ");
}

TEST(memory_that_is_allocated_and_imported_counts_once_until_both_end) {
    REPORT(ledger, ALLOCATE, 9, 100, DEVICE_MEMORY, 1, 1);
    REPORT(ledger, IMPORT, 9, 100, DEVICE_MEMORY, 2, 77);
    gpulap_track_import(ledger, MEMORY(2), 100, 2);
    assert_story(&reader, "allocate() = ");
    REPORT(ledger, FREE, 9, 0, DEVICE_MEMORY, 1, 0);
    assert_story(&reader, "free() allocate() = ");
    assert_int_equal(BYTES(IMPORTED, 0), 100);
    gpulap_track_free(ledger, MEMORY(2));
    REPORT(ledger, UNIMPORT, 9, 0, DEVICE_MEMORY, 2, 0);
    REPORT(ledger, ALLOCATION_FAILED, 0, 1 << 30, DEVICE_MEMORY, 0, 1);
    assert_story(&reader, "free() = failure() ");
    assert_int_equal(PEAK(DEVICE, 0), 100);
}

/* The driver rounds sizes up, and reports other handles than the engine has. */
static void report_wrapped_memory(void *sizes) {
    for (uint64_t i = 0; i < 6; i++)
        REPORT(ledger, ALLOCATE, i, (((uint64_t *)sizes)[i] + 15) / 16 * 16, DEVICE_MEMORY, 100 + i, (uint32_t)i % 2);
}

TEST(wrapped_handles_count_once_in_any_order_and_from_any_thread) {
    uint64_t sizes[6] = {64, 64, 64, 60, 200, 10};
    for (uint64_t first = 0; first < 6; first++) {
        struct test_thread thread;
        int64_t heaps[2] = {64 + 64 + 208, 64 + 64 + 16};
        assert_true(test_thread_start(&thread, report_wrapped_memory, sizes));
        test_thread_join(&thread);
        for (uint64_t step = 0, i = first; step < 6; step++, i = (i + 5) % 6)
            gpulap_track_allocation(ledger, MEMORY(1 + i), sizes[i], (uint32_t)i % 2 * 2);
        for (uint64_t step = 0, i = first; step < 6; step++, i = (i + 1) % 6) {
            assert_int_equal(BYTES(TYPE, 0), heaps[0]);
            assert_int_equal(BYTES(HEAP, 1), heaps[1]);
            gpulap_track_free(ledger, MEMORY(1 + i));
            REPORT(ledger, FREE, i, 0, DEVICE_MEMORY, 100 + i, 0);
            heaps[i % 2] -= (int64_t)(sizes[i] + 15) / 16 * 16;
        }
        assert_story(&reader, NULL);
    }
    assert_int_equal(BYTES(DEVICE, 0), 0);
    assert_int_equal(PEAK(DEVICE, 0), 480);
    assert_int_equal(complaints, 0);
}

TEST(regrouping_driver_memory_is_an_end_and_a_start_before_the_counters) {
    REPORT(ledger, ALLOCATE, 9, 100, VK_OBJECT_TYPE_PIPELINE, 1, 0);
    gpulap_track_name(ledger, VK_OBJECT_TYPE_PIPELINE, 1, "bloom");
    REPORT(ledger, ALLOCATE, 9, 100, VK_OBJECT_TYPE_COMMAND_POOL, 2, 0);
    assert_story(&reader, "allocate() = name(bloom) free(bloom) allocate() = ");
    assert_int_equal(BYTES(USE, GPULAP_USE_COMMAND), 100);
    assert_int_equal(PEAK(DEVICE, 0), 100);
}

TEST(a_late_sink_and_a_later_profiler_start_with_what_is_alive) {
    bind_two_aliases();
    gpulap_track_state(ledger, MEMORY(1), GPULAP_STATE_CACHED);
    add_reader(&late_reader);
    assert_story(&late_reader, "allocate() move() bind() bind(sky) = ");
    gpulap_destroy(profiler);
    gpulap_track_unbind(ledger, BUFFER, 7);
    open_profiler();
    assert_story(&reader, "allocate() move() bind(sky) = ");
}

static void keep_dump_path(void *user, const char *path, gpulap_result result) {
    (void)result;
    (void)snprintf(user, 256, "%s", path);
}

TEST(a_flight_recorder_dump_starts_with_what_is_alive) {
    char path[256] = "";
    gpulap_flight_recorder *recorder;
    const gpulap_flight_desc desc = {
        .path = "ledger-%p.gpulap", .memory_bytes = 1 << 20, .on_dump = keep_dump_path, .user = path};
    assert_int_equal(gpulap_add_flight_recorder(profiler, &desc, &recorder), GPULAP_OK);
    bind_two_aliases();
    for (int i = 0; i < 40000; i++) { /* far more than the recorder holds */
        gpulap_track_allocation(ledger, MEMORY(2), 10, 0);
        gpulap_track_free(ledger, MEMORY(2));
        if (i % 100 == 99)
            gpulap_flush(profiler);
    }
    gpulap_request_dump(recorder);
    assert_int_equal(gpulap_remove_flight_recorder(recorder), GPULAP_OK);
    const gpulap_sink sink = reader_sink(&late_reader);
    assert_int_equal(gpulap_replay(path, &sink, NULL), GPULAP_OK);
    (void)remove(path);
    assert_in_range(late_reader.samples, 1, reader.samples / 2);
    assert_reader_agrees(&late_reader, ledger);
}

TEST(the_budget_is_unknown_until_it_is_sampled) {
    assert_int_equal(BYTES(BUDGET, 0), GPULAP_UNKNOWN);
    assert_int_equal(gpulap_sample_memory_budget(ledger), GPULAP_OK);
    assert_story(&reader, "= ");
    assert_int_equal(reader.samples, 4);
    assert_int_equal(BYTES(BUDGET, 1), 8000);
    assert_int_equal(BYTES(BUDGET_USAGE, 0), 500);
    assert_int_equal(BYTES(BUDGET_USAGE, 1), 0);
    assert_int_equal(BYTES(BUDGET_USAGE, 2), GPULAP_UNKNOWN);
}

TEST(the_largest_allocations_are_listed_by_name) {
    gpulap_allocation largest[2];
    for (uint64_t size = 1; size < 100; size++)
        gpulap_track_allocation(ledger, MEMORY(size + 1), size * 37 % 100, 0);
    bind_two_aliases();
    assert_int_equal(gpulap_list_allocations(ledger, largest, 2), 100);
    assert_string_equal(largest[0].name, "sky");
    assert_int_equal(largest[0].bound_bytes, 150);
    assert_int_equal(largest[1].memory.size_bytes, 99);
}

TEST(host_memory_is_aligned_and_survives_reallocation) {
    const VkAllocationCallbacks *host = gpulap_ledger_allocator(ledger);
    char *text = host->pfnAllocation(host->pUserData, 4, 4096, VK_SYSTEM_ALLOCATION_SCOPE_CACHE);
    memcpy(text, "sky", 4);
    assert_null(host->pfnReallocation(host->pUserData, text, SIZE_MAX, 4096, VK_SYSTEM_ALLOCATION_SCOPE_CACHE));
    text = host->pfnReallocation(host->pUserData, text, 900, 4096, VK_SYSTEM_ALLOCATION_SCOPE_CACHE);
    assert_string_equal(text, "sky");
    assert_int_equal((uintptr_t)text % 4096, 0);
    assert_int_equal(BYTES(HOST_SCOPE, VK_SYSTEM_ALLOCATION_SCOPE_CACHE), 900);
    host->pfnFree(host->pUserData, text);
    assert_story(&reader, "allocate() = failure() allocate() = free() = free() = ");
}

TEST(waiting_events_are_bounded_and_no_peak_is_missed) {
    reopen_ledger(4096);
    int allocations_when_full = 0;
    for (int i = 0; i < 100000; i++) {
        gpulap_track_allocation(ledger, MEMORY(2), 10, 0);
        gpulap_track_free(ledger, MEMORY(2));
        allocations_when_full = i == 100 ? allocations : allocations_when_full;
    }
    assert_int_equal(allocations, allocations_when_full);
    gpulap_track_allocation(ledger, MEMORY(2), 5000, 0);
    gpulap_track_free(ledger, MEMORY(2));
    bind_two_aliases();
    assert_story(&reader, NULL);
    assert_int_equal(reader_series(&reader, "Device memory")->peak, 5000);
    assert_int_equal(reader.losses, 1);
    assert_int_equal(last_complaint, GPULAP_ERROR_BUFFER_FULL);
}

TEST(any_history_replays_to_every_sample) {
    for (uint64_t seed = 0; seed < 24; seed++) {
        const bool overflows = seed % 2;
        reopen_ledger(overflows ? 2000 : 0);
        struct engine engine = {.ledger = ledger, .random = seed};
        for (int step = 1; step <= 1000; step++) {
            engine_step(&engine);
            if (seed % 4 < 2 || step % 50 == 0) /* asking finishes the calls that were postponed */
                assert_int_equal(BYTES(DEVICE, 0), engine_device_bytes(&engine));
            if (step == 333)
                add_reader(&late_reader);
            if (step % 50 == 0)
                assert_story(&reader, NULL);
        }
        assert_story(&late_reader, NULL);
        assert_int_equal(reader.losses > 0, overflows);
        assert_int_equal(complaints > 0, overflows);
        engine_free_host_memory(&engine);
    }
}

TEST(running_out_of_memory_anywhere_leaks_nothing) {
    for (int refused = 1; refused < 80; refused++) {
        reopen_ledger(0);
        refused_allocation = allocations + refused;
        struct engine engine = {.ledger = ledger, .random = 5};
        for (int step = 1; step <= 300; step++) {
            engine_step(&engine);
            if (step == 200)
                add_reader(&late_reader);
        }
        assert_true(complaints > 0);
        engine_free_host_memory(&engine);
    }
}

static _Atomic int running_engines;

static void run_engine(void *engine) {
    for (int step = 0; step < 1500; step++)
        engine_step(engine);
    running_engines--;
}

TEST(the_order_holds_with_many_threads) {
    struct engine engines[4];
    struct test_thread threads[4];
    int64_t bytes = 0;
    running_engines = 4;
    for (size_t i = 0; i < 4; i++) {
        engines[i] = (struct engine){.ledger = ledger, .number = i, .random = i, .has_memory_report = true};
        assert_true(test_thread_start(&threads[i], run_engine, &engines[i]));
    }
    add_reader(&late_reader);
    while (running_engines)
        gpulap_flush(profiler);
    for (size_t i = 0; i < 4; i++) {
        test_thread_join(&threads[i]);
        engine_free_host_memory(&engines[i]);
        bytes += engine_device_bytes(&engines[i]);
    }
    assert_story(&reader, NULL);
    assert_story(&late_reader, NULL);
    assert_int_equal(BYTES(DEVICE, 0), bytes);
}

static void wait_for_a_driver_thread(void *user, const gpulap_event *events, size_t count) {
    (void)user, (void)events, (void)count;
    struct test_thread thread;
    if (!BYTES(HEAP, 0) && test_thread_start(&thread, allocate_one, NULL))
        test_thread_join(&thread);
}

TEST(a_thread_can_report_while_a_sink_is_stuck) {
    bind_two_aliases();
    gpulap_add_sink(profiler, &(gpulap_sink){.events = wait_for_a_driver_thread}, NULL);
    assert_int_equal(BYTES(HEAP, 0), 10);
    assert_story(&reader, NULL);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(aliased_bytes_count_once_and_a_free_ends_the_bindings_first),
        CASE(what_comes_before_its_allocation_waits_for_it),
        CASE(an_unknown_or_double_free_is_a_diagnostic_and_changes_nothing),
        CASE(a_double_free_is_reported_by_its_own_call_and_no_mistake_is_lost),
        CASE(diagnostics_reach_each_sink_with_their_counts),
        CASE(reserved_room_must_be_zero),
        CASE(an_event_has_the_time_and_thread_of_its_call),
        CASE(allocations_join_their_heaps_when_the_device_comes_late),
        CASE(the_states_join_the_timeline_with_the_first_that_is_given),
        CASE(memory_that_is_allocated_and_imported_counts_once_until_both_end),
        CASE(wrapped_handles_count_once_in_any_order_and_from_any_thread),
        CASE(regrouping_driver_memory_is_an_end_and_a_start_before_the_counters),
        CASE(a_late_sink_and_a_later_profiler_start_with_what_is_alive),
        CASE(a_flight_recorder_dump_starts_with_what_is_alive),
        CASE(the_budget_is_unknown_until_it_is_sampled),
        CASE(the_largest_allocations_are_listed_by_name),
        CASE(host_memory_is_aligned_and_survives_reallocation),
        CASE(waiting_events_are_bounded_and_no_peak_is_missed),
        CASE(any_history_replays_to_every_sample),
        CASE(running_out_of_memory_anywhere_leaks_nothing),
        CASE(the_order_holds_with_many_threads),
        CASE(a_thread_can_report_while_a_sink_is_stuck),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
