/* The flight recorder. */
#include "model/profiler.h"
#include "os/file.h"
#include "sinks/support.h"

#include <gpulap/flight_recorder.h>

#define SECOND_NS INT64_C(1000000000)

struct flight {
    gpulap_profiler *profiler;
    gpulap_flight_recorder *recorder;
    gpulap_sink sink;
    struct story story;
    _Atomic unsigned dumps;
    char last_path[64];
};

static void note_dump(void *user, const char *path, gpulap_result result) {
    struct flight *flight = user;
    (void)snprintf(flight->last_path, sizeof flight->last_path, "%s", path);
    flight->dumps += result == GPULAP_OK;
}

static void take_off(struct flight *flight, gpulap_flight_desc desc) {
    gpulap_file_remove("hitch-1.gpulap");
    gpulap_file_remove("hitch-2.gpulap");
    desc.path = "hitch.gpulap";
    desc.on_dump = note_dump;
    desc.user = flight;
    assert_int_equal(gpulap_create_without_gpu(&counting_host, &flight->profiler), GPULAP_OK);
    assert_int_equal(gpulap_add_flight_recorder(flight->profiler, &desc, &flight->recorder), GPULAP_OK);
    flight->sink = flight->profiler->router.sinks.items[0].sink;
    assert_null(gpulap_file_open("hitch-1.gpulap"));
}

static struct audit dump_now(struct flight *flight) {
    gpulap_request_dump(flight->recorder);
    assert_int_equal(gpulap_flush(flight->profiler), GPULAP_OK);
    const struct audit audit = audit_capture(flight->last_path, GPULAP_OK);
    assert_audit_matches(&audit, &flight->story);
    return audit;
}

static void dump_has_the_window_after_what_was_alive_at_its_start(void **state) {
    (void)state;
    struct flight flight = {.story.seed = 1};
    take_off(&flight, (gpulap_flight_desc){.window_ns = SECOND_NS, .memory_bytes = 64 << 20});
    for (int i = 1; i <= 2; i++) {
        story_emit(&flight.story, &flight.sink,
                   i == 1 ? 130 : 30); /* too few to fill the memory, even if none leaves */
        const struct audit audit = dump_now(&flight);
        assert_int_equal(audit.last_frame, flight.story.frame);
        assert_int_equal(audit.frames, audit.last_frame - audit.first_frame + 1);
        assert_in_range(audit.frames, SECOND_NS / STORY_FRAME_NS, 130);
        assert_true(i == 1 || (audit.first_frame > 1 && audit.names_before_counters > 0));
    }
    assert_string_equal(flight.last_path, "hitch-2.gpulap");
    assert_int_equal(gpulap_remove_flight_recorder(flight.recorder), GPULAP_OK);
    assert_int_equal(gpulap_destroy(flight.profiler), GPULAP_OK);
    assert_int_equal(flight.dumps, 2);
}

static void memory_stays_fixed_and_totals_right_while_dumps_are_written(void **state) {
    (void)state;
    struct flight flight = {.story.seed = 2};
    take_off(&flight, (gpulap_flight_desc){.window_ns = 1000 * SECOND_NS, .memory_bytes = 256 << 10});
    story_emit(&flight.story, &flight.sink, 5000);
    assert_in_range(host_record.peak_bytes, 1, 512 << 10);
    gpulap_request_dump(flight.recorder);
    story_emit(&flight.story, &flight.sink, 5000);
    assert_int_equal(gpulap_flush(flight.profiler), GPULAP_OK);
    assert_in_range(audit_capture("hitch-1.gpulap", GPULAP_OK).frames, 1, 1000);
    assert_in_range(dump_now(&flight).frames, 1, 1000);
    assert_int_equal(gpulap_destroy(flight.profiler), GPULAP_OK);
}

/* It is always a memory event that makes a chunk old enough to be sealed. */
static void window_never_starts_between_a_memory_event_and_its_counter(void **state) {
    (void)state;
    struct flight flight = {0};
    take_off(&flight, (gpulap_flight_desc){.window_ns = 80});
    for (int64_t i = 0; i < 13; i++) {
        const gpulap_memory_event memory = {.allocation = 64 * (uint64_t)i, .size_bytes = 1};
        const gpulap_event events[] = {
            {20 * i, "", &gpulap_no_site, .as.memory = &memory, .kind = GPULAP_EVENT_MEMORY},
            {20 * i, "total", &gpulap_no_site, .as.number = (double)i + 1, .kind = GPULAP_EVENT_COUNTER},
        };
        flight.sink.events(flight.sink.user, &events[0], 1);
        flight.sink.events(flight.sink.user, &events[1], 1);
    }
    gpulap_request_dump(flight.recorder);
    assert_int_equal(gpulap_destroy(flight.profiler), GPULAP_OK);
    assert_int_equal(audit_capture("hitch-1.gpulap", GPULAP_OK).counter_bytes, 13);
}

static void emit_gpu_frame(struct flight *flight, gpulap_frame_id id, int64_t duration_ns) {
    flight->sink.frame(flight->sink.user, &(gpulap_frame){.id = id, .duration_ns = duration_ns});
}

static void await_first_dump(struct flight *flight) {
    for (int i = 0; i < 20000 && !flight->dumps; i++)
        gpulap_sleep_a_millisecond();
}

static void gpu_hitch_is_dumped_by_itself_and_turns_on_full_timing(void **state) {
    (void)state;
    struct flight flight = {0};
    take_off(&flight, (gpulap_flight_desc){.gpu_threshold_ns = 1000, .full_timing_frames = 30, .max_hitch_dumps = 1});
    write_file("hitch-1.gpulap", "earlier", 7);
    emit_gpu_frame(&flight, 1, 1000);
    assert_int_equal(gpulap_flush(flight.profiler), GPULAP_OK);
    assert_int_equal(flight.dumps + flight.profiler->full_timing_frames, 0);

    emit_gpu_frame(&flight, 2, 1001);
    assert_int_equal(flight.profiler->full_timing_frames, 30);
    await_first_dump(&flight);
    assert_int_equal(audit_capture("hitch-2.gpulap", GPULAP_OK).frames, 2);
    assert_string_equal(read_file("hitch-1.gpulap", NULL), "earlier");

    emit_gpu_frame(&flight, 3, 1001);
    assert_int_equal(gpulap_destroy(flight.profiler), GPULAP_OK);
    assert_int_equal(flight.dumps, 1);
}

static void hang_longer_than_the_window_is_dumped_with_what_led_up_to_it(void **state) {
    (void)state;
    struct flight flight = {.story.seed = 3};
    take_off(&flight, (gpulap_flight_desc){.window_ns = SECOND_NS, .cpu_threshold_ns = 2 * STORY_FRAME_NS});
    story_emit(&flight.story, &flight.sink, 50);
    flight.story.frame += 1000;
    story_emit(&flight.story, &flight.sink, 1);
    assert_int_equal(gpulap_destroy(flight.profiler), GPULAP_OK);
    assert_int_equal(flight.dumps, 1);
    assert_int_equal(audit_capture("hitch-1.gpulap", GPULAP_OK).first_frame, 1);
}

static void frame_that_never_ends_is_dumped_once(void **state) {
    (void)state;
    struct flight flight = {.story.seed = 4};
    take_off(&flight, (gpulap_flight_desc){.cpu_threshold_ns = 2 * STORY_FRAME_NS});
    story_emit(&flight.story, &flight.sink, 5);
    await_first_dump(&flight);
    assert_int_equal(audit_capture("hitch-1.gpulap", GPULAP_OK).last_frame, 5);
    assert_int_equal(gpulap_destroy(flight.profiler), GPULAP_OK);
    assert_int_equal(flight.dumps, 1);
}

static void emit_eight_seconds(struct flight *flight) {
    for (int64_t second = 1; second <= 8; second++)
        flight->sink.frame(flight->sink.user, &(gpulap_frame){(uint64_t)second, .cpu_begin_ns = second * SECOND_NS,
                                                              .cpu_end_ns = second * SECOND_NS});
}

static void scopes_older_than_the_window_are_in_the_dump(void **state) {
    (void)state;
    struct flight flight = {0};
    take_off(&flight, (gpulap_flight_desc){.window_ns = SECOND_NS, .memory_bytes = 64 << 20});
    const gpulap_event events[] = {
        {1, "stuck", &gpulap_no_site, .thread_id = 1, .kind = GPULAP_EVENT_BEGIN},
        {1, "load level", &gpulap_no_site, .thread_id = 2, .kind = GPULAP_EVENT_BEGIN},
        {1, "over", &gpulap_no_site, .thread_id = 2, .depth = 1, .kind = GPULAP_EVENT_BEGIN},
        {2, "over", &gpulap_no_site, {1}, .thread_id = 2, .depth = 1, .kind = GPULAP_EVENT_END},
        {9 * SECOND_NS, "load level", &gpulap_no_site, {9 * SECOND_NS - 1}, .thread_id = 2, .kind = GPULAP_EVENT_END},
    };
    flight.sink.events(flight.sink.user, events, 3);
    flight.sink.events(flight.sink.user, events + 3, 1);
    emit_eight_seconds(&flight);
    flight.sink.events(flight.sink.user, events + 4, 1);
    gpulap_request_dump(flight.recorder);
    assert_int_equal(gpulap_destroy(flight.profiler), GPULAP_OK);
    assert_true(audit_capture("hitch-1.gpulap", GPULAP_OK).first_frame > 1);

    const gpulap_sink sink = open_sink("hitch.json");
    assert_int_equal(replay_to("hitch-1.gpulap", (gpulap_sink){sink.user, .events = sink.events}), GPULAP_OK);
    close_sink(sink);
    const char *json = read_file("hitch.json", NULL);
    assert_true(strstr(json, "\"stuck\"") && strstr(json, "\"load level\"") && !strstr(json, "\"over\""));
    assert_non_null(strstr(json, "{\"ph\":\"E\",\"pid\":4242,\"tid\":2,\"ts\":9000000.000}"));
}

static void threads_that_came_and_went_do_not_crowd_out_a_counter(void **state) {
    (void)state;
    struct flight flight = {.story.seed = 5};
    take_off(&flight, (gpulap_flight_desc){.window_ns = SECOND_NS, .memory_bytes = 64 << 20});
    gpulap_event event = {1, "job", &gpulap_no_site, .kind = GPULAP_EVENT_THREAD_NAME};
    for (event.thread_id = 1; event.thread_id <= 20000; event.thread_id++)
        flight.sink.events(flight.sink.user, &event, 1);
    const gpulap_memory_event memory = {.size_bytes = 7};
    const gpulap_event events[] = {
        {2, "", &gpulap_no_site, .as.memory = &memory, .kind = GPULAP_EVENT_MEMORY},
        {2, "total", &gpulap_no_site, .as.number = 7, .kind = GPULAP_EVENT_COUNTER},
    };
    flight.sink.events(flight.sink.user, events, 2);
    emit_eight_seconds(&flight);
    gpulap_request_dump(flight.recorder);
    assert_int_equal(gpulap_destroy(flight.profiler), GPULAP_OK);
    const struct audit audit = audit_capture("hitch-1.gpulap", GPULAP_OK);
    assert_true(audit.first_frame > 1);
    assert_int_equal(audit.counter_bytes, 7);
}

static void bad_desc_is_refused_at_once(void **state) {
    (void)state;
    gpulap_profiler *profiler;
    assert_int_equal(gpulap_create_without_gpu(&counting_host, &profiler), GPULAP_OK);
    assert_int_equal(gpulap_add_flight_recorder(profiler, &(gpulap_flight_desc){.path = "no/such.json"}, NULL),
                     GPULAP_ERROR_FILE);
    assert_said(GPULAP_ERROR_FILE, "no/such-1.json");
    assert_int_equal(gpulap_add_flight_recorder(profiler, &(gpulap_flight_desc){.path = "hitch"}, NULL),
                     GPULAP_ERROR_UNKNOWN_FORMAT);
    assert_int_equal(gpulap_add_flight_recorder(profiler, &(gpulap_flight_desc){"a.json", .memory_bytes = 32}, NULL),
                     GPULAP_ERROR_INVALID_ARGUMENT);
    assert_said(GPULAP_ERROR_INVALID_ARGUMENT, "memory_bytes");
    assert_int_equal(gpulap_destroy(profiler), GPULAP_OK);
}

static void side_work_is_no_hitch_and_old_diagnostics_are_in_each_dump(void **state) {
    (void)state;
    struct flight flight = {.story.seed = 6};
    take_off(&flight,
             (gpulap_flight_desc){.window_ns = SECOND_NS, .gpu_threshold_ns = SECOND_NS, .memory_bytes = 64 << 20});
    emit_diagnostic(&flight.sink, 1);
    emit_diagnostic(&flight.sink, 10);
    flight.sink.frame(flight.sink.user, &(gpulap_frame){.duration_ns = 2 * SECOND_NS, .is_side_work = true});
    assert_int_equal(gpulap_flush(flight.profiler), GPULAP_OK);
    assert_int_equal(flight.dumps, 0);
    for (int i = 0; i < 2; i++) {
        story_emit(&flight.story, &flight.sink, i ? 30 : 130);
        const struct audit audit = dump_now(&flight);
        assert_true(audit.diagnostic_count == 10 && audit.side_works == 0);
    }
    assert_int_equal(gpulap_destroy(flight.profiler), GPULAP_OK);
}

static void living_thread_keeps_its_name_after_many_have_come_and_gone(void **state) {
    (void)state;
    struct flight flight = {0};
    take_off(&flight, (gpulap_flight_desc){.window_ns = SECOND_NS, .memory_bytes = 64 << 20});
    for (uint32_t first = 1; first < 17000; first += 200) {
        emit_passing_threads(&flight.sink, first, 200);
        gpulap_request_dump(flight.recorder); /* which lets the recorder's thread catch up */
        assert_int_equal(gpulap_flush(flight.profiler), GPULAP_OK);
        assert_true(gpulap_file_remove(flight.last_path));
    }
    const gpulap_event name = {story_info.start_ns + 17 * SECOND_NS, "render", &gpulap_no_site, .thread_id = 5,
                               .kind = GPULAP_EVENT_THREAD_NAME};
    flight.sink.events(flight.sink.user, &name, 1);
    for (int64_t second = 18; second < 25; second++)
        flight.sink.frame(flight.sink.user, &(gpulap_frame){1, .cpu_end_ns = story_info.start_ns + second * SECOND_NS});
    gpulap_request_dump(flight.recorder);
    assert_int_equal(gpulap_destroy(flight.profiler), GPULAP_OK);
    size_t size;
    read_file(flight.last_path, &size);
    assert_in_range(size, 1, 1000);
    assert_int_equal(audit_capture(flight.last_path, GPULAP_OK).thread_names, 1);
    assert_true(gpulap_file_remove(flight.last_path));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SINK_TEST(dump_has_the_window_after_what_was_alive_at_its_start),
        SINK_TEST(memory_stays_fixed_and_totals_right_while_dumps_are_written),
        SINK_TEST(window_never_starts_between_a_memory_event_and_its_counter),
        SINK_TEST(gpu_hitch_is_dumped_by_itself_and_turns_on_full_timing),
        SINK_TEST(hang_longer_than_the_window_is_dumped_with_what_led_up_to_it),
        SINK_TEST(frame_that_never_ends_is_dumped_once),
        SINK_TEST(scopes_older_than_the_window_are_in_the_dump),
        SINK_TEST(threads_that_came_and_went_do_not_crowd_out_a_counter),
        SINK_TEST(bad_desc_is_refused_at_once),
        SINK_TEST(side_work_is_no_hitch_and_old_diagnostics_are_in_each_dump),
        SINK_TEST(living_thread_keeps_its_name_after_many_have_come_and_gone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
