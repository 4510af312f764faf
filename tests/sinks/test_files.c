/* Paths, and the text formats. tests/readers has the formats that need a real reader. */
#include "base/escape.h"
#include "model/tree.h"
#include "os/path.h"
#include "os/process.h"
#include "sinks/support.h"

#include <gpulap/flight_recorder.h>

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <unistd.h>

static const gpulap_site site = {"", "draw", "a.c", 12, 0};

static gpulap_scope timed(const char *name, uint16_t depth, int64_t begin_ns, int64_t duration_ns) {
    return (gpulap_scope){name,           &site,         .begin_ns = begin_ns, .duration_ns = duration_ns,
                          .thread_id = 7, .depth = depth};
}

static gpulap_scope untimed(const char *name, uint16_t depth, gpulap_status status) {
    gpulap_scope scope = timed(name, depth, GPULAP_UNKNOWN, GPULAP_UNKNOWN);
    scope.status = (uint8_t)status;
    return scope;
}

static void emit_scopes(const gpulap_sink *sink, gpulap_scope *scopes, uint32_t count) {
    struct host host;
    gpulap_host_init(&host, NULL);
    struct activity activity = {.queues = {{.name = "graphics"}}};
    gpulap_tree_summarise(&host, scopes, count, &activity, 1);
    sink->frame(sink->user, &(gpulap_frame){3, .scopes = scopes, .scope_count = count, .queues = activity.queues,
                                            .queue_count = 1, .duration_ns = scopes[0].duration_ns});
    gpulap_activity_free(&host, &activity);
}

#define EMIT(sink, ...) \
    emit_scopes(sink, (gpulap_scope[]){__VA_ARGS__}, sizeof((gpulap_scope[]){__VA_ARGS__}) / sizeof(gpulap_scope))

static void extension_picks_the_format_in_any_case_and_path_takes_the_process_id(void **state) {
    (void)state;
    gpulap_profiler *profiler;
    assert_int_equal(gpulap_create_without_gpu(&counting_host, &profiler), GPULAP_OK);
    assert_int_equal(gpulap_add_file_sink(profiler, "100% \xc3\xa9-%p.JsOn"), GPULAP_OK);
    assert_int_equal(gpulap_add_file_sink(profiler, "empty.GPULAP"), GPULAP_OK);
    assert_int_equal(gpulap_destroy(profiler), GPULAP_OK);
    char path[64];
    (void)snprintf(path, sizeof path, "100%% \xc3\xa9-%" PRIu32 ".JsOn", gpulap_process_id());
    assert_non_null(strstr(read_file(path, NULL), "\"traceEvents\""));
    assert_true(gpulap_file_remove(path));
    assert_int_equal(audit_capture("empty.GPULAP", GPULAP_OK).frames, 0);
}

static void bad_path_is_named_with_its_cause(void **state) {
    (void)state;
    gpulap_profiler *profiler;
    assert_int_equal(gpulap_create_without_gpu(&counting_host, &profiler), GPULAP_OK);
    assert_int_equal(gpulap_add_file_sink(profiler, "no/such/folder.json"), GPULAP_ERROR_FILE);
    assert_said(GPULAP_ERROR_FILE, "no/such/folder.json: No such file");
    write_file("precious.txt", "mine", 4);
    assert_int_equal(gpulap_add_file_sink(profiler, "precious.txt"), GPULAP_ERROR_UNKNOWN_FORMAT);
    assert_said(GPULAP_ERROR_UNKNOWN_FORMAT, "\"precious.txt\" must end in .gpulap");
    assert_string_equal(read_file("precious.txt", NULL), "mine");
    assert_int_equal(gpulap_add_file_sink(profiler, NULL), GPULAP_ERROR_INVALID_ARGUMENT);
    char long_path[2 * GPULAP_MAX_PATH_BYTES] = "";
    memset(long_path, 'a', sizeof long_path - 1);
    assert_int_equal(gpulap_add_file_sink(profiler, long_path), GPULAP_ERROR_FILE);
    assert_int_equal(gpulap_destroy(profiler), GPULAP_OK);
}

static void json_is_whole_after_each_flush(void **state) {
    (void)state;
    const gpulap_sink sink = open_sink("flushed.json");
    for (int i = 0; i < 2; i++) {
        EMIT(&sink, timed("pass", 0, 1000001, 5));
        assert_int_equal(sink.flush(sink.user), GPULAP_OK);
        assert_string_equal(strchr(read_file("flushed.json", NULL), ']'), "]}\n");
    }
    close_sink(sink);
    assert_non_null(strstr(read_file("flushed.json", NULL), "\"ts\":1000.006}\n]}\n"));
}

static void json_escapes_all_that_is_not_plain_text(void **state) {
    (void)state;
    char escaped[256];
    *gpulap_json_escape(escaped,
                        "\"\\\n\x7f\xc2\x9b \xc3\xa9\xf0\x9f\x8e\xae \xc0\xaf \xed\xa0\x80 \xf4\x90 \xe2\x82") = '\0';
    assert_string_equal(escaped, "\\\"\\\\\\u000a\\u007f\\u009b \xc3\xa9\xf0\x9f\x8e\xae \\ufffd\\ufffd "
                                 "\\ufffd\\ufffd\\ufffd \\ufffd\\ufffd \\ufffd\\ufffd");
}

/* Where the locale with a decimal comma is not installed, this runs in the usual one. */
static void json_counters_are_numbers_whatever_the_locale(void **state) {
    (void)state;
    (void)setlocale(LC_NUMERIC, "de_DE.UTF-8");
    const gpulap_sink sink = open_sink("counters.json");
    const double numbers[] = {-1.5, HUGE_VAL, 0x1p70};
    for (size_t i = 0; i < GPULAP_COUNT_OF(numbers); i++)
        sink.events(sink.user, &(gpulap_event){0, "c", &site, .as.number = numbers[i], .kind = GPULAP_EVENT_COUNTER},
                    1);
    close_sink(sink);
    (void)setlocale(LC_NUMERIC, "C");
    const char *json = read_file("counters.json", NULL);
    assert_non_null(strstr(json, "{\"value\":-1.5}"));
    assert_non_null(strstr(json, "{\"value\":1.1805916207174113e+"));
    assert_null(strstr(json, "\"value\":."));
}

static void slice_whose_end_was_lost_does_not_take_another_end(void **state) {
    (void)state;
    const gpulap_sink sink = open_sink("lost.json");
    const gpulap_event events[] = {
        {1000, "first", &site, .kind = GPULAP_EVENT_BEGIN},
        {9000, "second", &site, .as.value = 500, .kind = GPULAP_EVENT_END},
        {9500, "third", &site, .as.value = 100, .kind = GPULAP_EVENT_END},
    };
    sink.events(sink.user, events, GPULAP_COUNT_OF(events));
    close_sink(sink);
    assert_string_equal(strstr(read_file("lost.json", NULL), "{\"ph\":\"E\""),
                        "{\"ph\":\"E\",\"pid\":4242,\"tid\":0,\"ts\":1.000}\n]}\n");
}

static void csv_has_a_row_for_each_scope_and_names_stay_text(void **state) {
    (void)state;
    const gpulap_sink sink = open_sink("rows.csv");
    gpulap_scope counted = timed("1/2", 1, 110, 20);
    counted.chance = GPULAP_CHANCE_SCALE / 32;
    counted.detail = &(gpulap_detail){true, true, GPULAP_STATUS_TIMED, -4, {1, 2, GPULAP_UNKNOWN, 0}, true, {5, 0, 6}};
    EMIT(&sink, timed("=SUM(A1,\"b\")", 0, 100, 50), counted, untimed("@\xff", 1, GPULAP_STATUS_NOT_EXECUTED));
    sink.events(sink.user, &(gpulap_event){0, "", &site, .as.value = 9, .kind = GPULAP_EVENT_FRAMES_LOST}, 1);
    close_sink(sink);
    assert_string_equal(
        read_file("rows.csv", NULL),
        "frame,queue,depth,name,begin_ns,duration_ns,status,self_ns,category,thread,file,line,value,"
        "vertices,primitives,fragment_invocations,compute_invocations,chance,draws,dispatches,barriers\n"
        "3,graphics,0,\"'=SUM(A1,\"\"b\"\")\",100,50,timed,30,draw,7,a.c,12,,,,,,1,,,\n"
        "3,graphics,1,'1/2,110,20,timed,20,draw,7,a.c,12,-4,1,2,,0,0.031250,5,0,6\n"
        "3,graphics,1,'@\xef\xbf\xbd,,,not executed,,draw,7,a.c,12,,,,,,,,,\n"
        ",,,,,,frames lost,,,,,,9,,,,,,,,\n");
}

static void folded_stacks_are_the_same_when_scopes_take_turns(void **state) {
    (void)state;
    const gpulap_scope root = timed("all", 0, 0, 100), left = timed("a;b", 1, 0, 30), right = timed("c\n", 1, 30, 50);
    const gpulap_scope hidden = untimed("hidden", 2, GPULAP_STATUS_FILTERED);
    const gpulap_sink whole = open_sink("whole.folded"), sampled = open_sink("sampled.folded");
    for (int i = 0; i < 4; i++) {
        EMIT(&whole, root, left, right);
        EMIT(&sampled, root, i ? left : untimed("a;b", 1, GPULAP_STATUS_SAT_OUT), hidden,
             i ? untimed("c\n", 1, GPULAP_STATUS_SAT_OUT) : right, untimed("never", 1, GPULAP_STATUS_NOT_EXECUTED));
        assert_int_equal(sampled.flush(sampled.user), GPULAP_OK);
    }
    close_sink(whole);
    close_sink(sampled);
    const char *expected = "graphics;all 80\ngraphics;all;a,b 120\ngraphics;all;c? 200\n";
    assert_string_equal(read_file("whole.folded", NULL), expected);
    assert_string_equal(read_file("sampled.folded", NULL), expected);
}

static void folded_stacks_keep_the_time_of_endless_new_paths(void **state) {
    (void)state;
    const gpulap_sink sink = open_sink("endless.folded");
    for (int i = 0; i < 70000; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "%d", i);
        EMIT(&sink, timed(name, 0, 0, 3), timed("child", 1, 0, 1));
    }
    close_sink(sink);
    const char *text = read_file("endless.folded", NULL);
    long total_ns = 0;
    for (const char *at = text; *at; at++)
        total_ns += *at == ' ' ? strtol(at, NULL, 10) : 0;
    assert_int_equal(total_ns, 3 * 70000);
    assert_non_null(strstr(text, "graphics;(others) "));
}

static void print_to_stream(void *stream, const gpulap_frame *frame) {
    gpulap_print_frame(frame, stream);
}

static void printed_tree_is_aligned_and_safe_for_a_terminal(void **state) {
    (void)state;
    FILE *stream = fopen("tree.txt", "wb");
    const gpulap_sink printer = {.user = stream, .frame = print_to_stream};
    gpulap_print_frame(NULL, stream);
    EMIT(&printer, timed("sc\xc3\xa8ne", 0, 0, 12345678), timed("\x1b[2J", 1, 0, 1500),
         untimed("bloom", 1, GPULAP_STATUS_SAT_OUT));
    gpulap_print_frame(&(gpulap_frame){3, .is_side_work = true}, stream);
    assert_int_equal(fclose(stream), 0);
    assert_string_equal(read_file("tree.txt", NULL), "frame 3: 12.346 ms on the GPU\n"
                                                     "queue graphics: busy 12.346 ms, idle 0.000 ms\n"
                                                     "  sc\xc3\xa8ne     12.346 ms  self          ?\n"
                                                     "    ?[2J     0.002 ms  self   0.002 ms\n"
                                                     "    bloom    sat out\n"
                                                     "side work after frame 3: 0.000 ms on the GPU\n");
}

static void failed_allocation_is_an_error_or_a_marked_loss_in_every_format(void **state) {
    (void)state;
    static const char *const paths[] = {"short.pftrace", "short.json", "short.csv", "short.folded"};
    for (size_t i = 0; i < GPULAP_COUNT_OF(paths); i++) {
        unsigned errors = 0;
        for (uint64_t failing = 1; failing <= host_record.allocations + 1; failing++) {
            host_record.allocations = 0;
            host_record.failing_allocation = failing;
            gpulap_sink sink;
            gpulap_result result =
                gpulap_open_file_sink(paths[i], &(gpulap_file_options){.host = counting_host}, &sink);
            if (result == GPULAP_OK) {
                story_emit(&(struct story){.seed = 2}, &sink, 2);
                result = sink.close(sink.user);
            }
            assert_true(result == GPULAP_OK || result == GPULAP_ERROR_OUT_OF_MEMORY);
            assert_true(gpulap_file_remove(paths[i]) || result != GPULAP_OK);
            errors += result != GPULAP_OK;
        }
        assert_true(errors > 5);
    }
}

static const char *write_side_work_and_diagnostic(const char *path) {
    const gpulap_sink sink = open_sink(path);
    const gpulap_scope scope = timed("upload", 0, 100, 50);
    sink.frame(sink.user, &(gpulap_frame){3, .scopes = &scope, .scope_count = 1, .begin_ns = 100, .duration_ns = 50,
                                          .queues = &(gpulap_queue_activity){.name = "copy"}, .queue_count = 1,
                                          .is_side_work = true});
    emit_diagnostic(&sink, 10);
    close_sink(sink);
    return read_file(path, NULL);
}

static void side_work_is_no_frame_and_a_diagnostic_is_an_instant(void **state) {
    (void)state;
    const char *json = write_side_work_and_diagnostic("side.json");
    assert_true(strstr(json, "GPU side work") && strstr(json, "\"upload\"") && !strstr(json, "GPU frame"));
    assert_non_null(
        strstr(json, "\"s\":\"t\",\"name\":\"the ring is full\",\"cat\":\"ring full\",\"args\":{\"count\":10}"));
    assert_string_equal(strchr(write_side_work_and_diagnostic("side.csv"), '\n') + 1,
                        ",copy,0,upload,100,50,timed,50,draw,7,a.c,12,,,,,,1,,,\n"
                        ",,,the ring is full,500,,diagnostic,,ring full,,,,10,,,,,,,,\n");
    write_side_work_and_diagnostic("side.gpulap");
    const struct audit audit = audit_capture("side.gpulap", GPULAP_OK);
    assert_true(audit.frames == 0 && audit.side_works == 1 && audit.diagnostic_count == 10);
}

static void percent_signs_are_special_only_in_the_file_name(void **state) {
    (void)state;
    struct host host;
    gpulap_host_init(&host, NULL);
    char expanded[GPULAP_MAX_PATH_BYTES], expected[64];
    assert_int_equal(gpulap_expand_path(&host, "100%pass/%%/%%p-%%%p-%d%", expanded), GPULAP_OK);
    (void)snprintf(expected, sizeof expected, "%s%" PRIu32 "%s", "100%pass/%%/%p-%", gpulap_process_id(), "-%d%");
    assert_string_equal(expanded, expected);
}

static void format_option_stands_in_for_the_extension(void **state) {
    (void)state;
    gpulap_sink sink;
    gpulap_file_options options = {.host = counting_host, .format = ".CsV"};
    assert_int_equal(gpulap_open_file_sink("rows.json", &options, &sink), GPULAP_OK);
    EMIT(&sink, timed("pass", 0, 0, 5));
    close_sink(sink);
    options.format = "xml";
    assert_int_equal(gpulap_open_file_sink("rows.json", &options, &sink), GPULAP_ERROR_UNKNOWN_FORMAT);
    assert_said(GPULAP_ERROR_UNKNOWN_FORMAT, "the format \"xml\"");
    assert_memory_equal(read_file("rows.json", NULL), "frame,queue", 11);
}

/* Returns a copy of what the descriptor was. The file is in text mode, as the standard streams are on Windows. */
static int redirect(int descriptor, const char *path, const char *mode) {
    (void)fflush(stdout);
    const int before = dup(descriptor);
    FILE *file = fopen(path, mode);
    assert_true(dup2(fileno(file), descriptor) >= 0 && fclose(file) == 0);
    return before;
}

static void restore(int descriptor, int before) {
    assert_true(dup2(before, descriptor) >= 0 && close(before) == 0);
}

static void dash_is_stdout_for_one_sink_and_stdin_for_a_replay(void **state) {
    (void)state;
    int before = redirect(STDOUT_FILENO, "piped.bin", "w");
    gpulap_sink sink = open_sink("-"), second;
    const gpulap_result refusal = gpulap_open_file_sink("-", &(gpulap_file_options){.host = counting_host}, &second);
    story_emit(&(struct story){.seed = 1}, &sink, 50);
    close_sink(sink);
    restore(STDOUT_FILENO, before);
    assert_int_equal(refusal, GPULAP_ERROR_FILE_IN_USE);
    before = redirect(STDIN_FILENO, "piped.bin", "r");
    assert_int_equal(audit_capture("-", GPULAP_OK).frames, 50);
    restore(STDIN_FILENO, before);

    write_file("piped.txt", "mine;", 5);
    before = redirect(STDOUT_FILENO, "piped.txt", "a");
    const gpulap_result result = gpulap_open_file_sink("-", &(gpulap_file_options){.format = "folded"}, &sink);
    for (int i = 0; i < 2 && result == GPULAP_OK; i++) {
        EMIT(&sink, timed("pass", 0, 0, 5));
        sink.flush(sink.user);
    }
    close_sink(sink);
    restore(STDOUT_FILENO, before);
    assert_string_equal(read_file("piped.txt", NULL), "mine;graphics;pass 10\n");
}

static void second_writer_is_refused_and_a_reader_is_not(void **state) {
    (void)state;
    const gpulap_sink first = open_sink("twice.gpulap");
    story_emit(&(struct story){.seed = 1}, &first, 7);
    assert_int_equal(first.flush(first.user), GPULAP_OK);
    assert_int_equal(audit_capture("twice.gpulap", GPULAP_ERROR_TRUNCATED).frames, 7);
    gpulap_sink second;
    assert_int_equal(gpulap_open_file_sink("./twice.gpulap", &(gpulap_file_options){.host = counting_host}, &second),
                     GPULAP_ERROR_FILE_IN_USE);
    assert_said(GPULAP_ERROR_FILE_IN_USE, "./twice.gpulap: another sink is writing it");
    write_file("usurper.bin", "", 0);
    assert_false(gpulap_file_replace("usurper.bin", "twice.gpulap"));
    assert_null(gpulap_file_create("twice.gpulap"));
    close_sink(first);
    assert_false(gpulap_file_is_being_written("twice.gpulap"));
    assert_int_equal(audit_capture("twice.gpulap", GPULAP_OK).frames, 7);
    close_sink(open_sink("twice.gpulap"));
    assert_int_equal(audit_capture("twice.gpulap", GPULAP_OK).frames, 0);
}

static void failed_call_leaves_an_existing_file_as_it_was(void **state) {
    (void)state;
    write_file("kept.json", "mine", 4);
    gpulap_result result = GPULAP_ERROR_OUT_OF_MEMORY;
    for (uint64_t failing = 1; result != GPULAP_OK; failing++) {
        assert_string_equal(read_file("kept.json", NULL), "mine");
        gpulap_profiler *profiler;
        assert_int_equal(gpulap_create_without_gpu(&counting_host, &profiler), GPULAP_OK);
        host_record.failing_allocation = host_record.allocations + failing;
        result = gpulap_add_file_sink(profiler, "kept.json");
        gpulap_destroy(profiler);
    }
    assert_true(host_record.lines[GPULAP_ERROR_OUT_OF_MEMORY] >= 3);
}

static void threads_that_come_and_go_take_no_memory(void **state) {
    (void)state;
    static const char *const paths[] = {"jobs.gpulap", "jobs.pftrace", "jobs.json", "jobs.csv", "jobs.folded"};
    for (size_t i = 0; i < GPULAP_COUNT_OF(paths); i++) {
        gpulap_sink sink;
        const gpulap_file_options options = {.lossless = true, .buffer_bytes = 16384, .host = counting_host};
        assert_int_equal(gpulap_open_file_sink(paths[i], &options, &sink), GPULAP_OK);
        emit_passing_threads(&sink, 1, 2000);
        assert_int_equal(sink.flush(sink.user), GPULAP_OK);
        const uint64_t early_bytes = host_record.live_bytes;
        emit_passing_threads(&sink, 2001, 17000);
        assert_int_equal(sink.flush(sink.user), GPULAP_OK);
        assert_in_range(host_record.live_bytes, 1, early_bytes + 2 * options.buffer_bytes);
        close_sink(sink);
    }
}

static void begin_two_step_flush(void *steps) {
    *(int *)steps = *(int *)steps * 10 + 1;
}

static gpulap_result await_two_step_flush(void *steps) {
    *(int *)steps = *(int *)steps * 10 + 2;
    return GPULAP_ERROR_FILE;
}

static void any_sink_may_be_flushed_in_two_steps(void **state) {
    (void)state;
    gpulap_profiler *profiler;
    assert_int_equal(gpulap_create_without_gpu(&counting_host, &profiler), GPULAP_OK);
    int steps = 0;
    gpulap_writer writer = {&steps, .begin_flush = begin_two_step_flush};
    const gpulap_sink sink = {.user = &steps, .flush = await_two_step_flush, .writer = &writer};
    assert_int_equal(gpulap_add_sink(profiler, &sink, NULL), GPULAP_ERROR_INVALID_ARGUMENT);
    assert_said(GPULAP_ERROR_INVALID_ARGUMENT, "await_flush");
    writer.await_flush = await_two_step_flush;
    assert_int_equal(gpulap_add_sink(profiler, &sink, NULL), GPULAP_OK);
    assert_int_equal(gpulap_add_sink(profiler, &sink, NULL), GPULAP_OK);
    assert_int_equal(gpulap_flush(profiler), GPULAP_ERROR_FILE);
    assert_int_equal(steps, 1122); /* both write at once, and `flush` is not called */
    assert_int_equal(gpulap_destroy(profiler), GPULAP_OK);
}

static void nonzero_reserved_field_is_refused(void **state) {
    (void)state;
    gpulap_profiler *profiler;
    assert_int_equal(
        gpulap_create_without_gpu(&(gpulap_host){.log = counting_host.log, .reserved[1] = &profiler}, &profiler),
        GPULAP_ERROR_INVALID_ARGUMENT);
    assert_said(GPULAP_ERROR_INVALID_ARGUMENT, "gpulap_host.reserved");
    assert_int_equal(gpulap_create_without_gpu(&counting_host, &profiler), GPULAP_OK);
    gpulap_sink sink;
    const gpulap_sink later_sink = {.reserved[3] = &sink};
    gpulap_writer later_writer = {NULL, begin_two_step_flush, await_two_step_flush, .reserved[1] = 1};
    const gpulap_result results[] = {
        gpulap_add_sink(profiler, &later_sink, NULL),
        gpulap_add_sink(profiler, &(gpulap_sink){.writer = &later_writer}, NULL),
        gpulap_add_flight_recorder(profiler, &(gpulap_flight_desc){"later.json", .reserved[3] = 1}, NULL),
        gpulap_open_file_sink("later.json", &(gpulap_file_options){.host = counting_host, .reserved[23] = 1}, &sink),
        gpulap_replay("later.gpulap", &later_sink, &(gpulap_replay_options){.host = counting_host}),
        gpulap_replay("later.gpulap", &(gpulap_sink){0},
                      &(gpulap_replay_options){.host = counting_host, .reserved[3] = 1}),
    };
    for (size_t i = 0; i < GPULAP_COUNT_OF(results); i++)
        assert_int_equal(results[i], GPULAP_ERROR_INVALID_ARGUMENT);
    assert_int_equal(host_record.lines[GPULAP_ERROR_INVALID_ARGUMENT], 1 + GPULAP_COUNT_OF(results));
    assert_int_equal(gpulap_destroy(profiler), GPULAP_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SINK_TEST(extension_picks_the_format_in_any_case_and_path_takes_the_process_id),
        SINK_TEST(bad_path_is_named_with_its_cause),
        SINK_TEST(json_is_whole_after_each_flush),
        SINK_TEST(json_escapes_all_that_is_not_plain_text),
        SINK_TEST(json_counters_are_numbers_whatever_the_locale),
        SINK_TEST(slice_whose_end_was_lost_does_not_take_another_end),
        SINK_TEST(csv_has_a_row_for_each_scope_and_names_stay_text),
        SINK_TEST(folded_stacks_are_the_same_when_scopes_take_turns),
        SINK_TEST(folded_stacks_keep_the_time_of_endless_new_paths),
        SINK_TEST(printed_tree_is_aligned_and_safe_for_a_terminal),
        SINK_TEST(failed_allocation_is_an_error_or_a_marked_loss_in_every_format),
        SINK_TEST(side_work_is_no_frame_and_a_diagnostic_is_an_instant),
        SINK_TEST(percent_signs_are_special_only_in_the_file_name),
        SINK_TEST(format_option_stands_in_for_the_extension),
        SINK_TEST(dash_is_stdout_for_one_sink_and_stdin_for_a_replay),
        SINK_TEST(second_writer_is_refused_and_a_reader_is_not),
        SINK_TEST(failed_call_leaves_an_existing_file_as_it_was),
        SINK_TEST(threads_that_come_and_go_take_no_memory),
        SINK_TEST(any_sink_may_be_flushed_in_two_steps),
        SINK_TEST(nonzero_reserved_field_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
