/* gpulap report, and what all commands share: the command line, bad files and the terminal. */
#include "fixture.h"

#include <gpulap/cpu.h>
#include <gpulap/memory.h>
#include <gpulap/sinks.h>

#define HOSTILE_NAME "</script><b>\"=1+1\\\033[2J\n\xff\xc3\xa9"

static const gpulap_site plain_site = {"", "", "", 0, 0};

static void the_tree_has_each_paths_figures(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 100});
    json_t *report = shell_json("gpulap report a.gpulap --json");
    assert_string_equal(text_at(report, "capture.device_name"), "Test GPU");
    assert_near(number_at(report, "frames.gpu.mean_ns"), 8.5e6, 0);
    assert_near(number_at(report, "frames.gpu.p50_ns"), 8.4e6, number_at(report, "percentile_error"));
    assert_near(number_at(report, "frames.gpu.p95_ns"), 9.4e6, number_at(report, "percentile_error"));
    assert_near(number_at(report, "frames.cpu.max_ns"), 4e6, 0);
    assert_near(number_at(scope_at(report, "frame/geometry"), "mean_ns"), 3e6, 0);
    assert_near(number_at(scope_at(report, "frame/geometry"), "self_ns"), 0.5e6, 0);
    assert_near(number_at(scope_at(report, "frame/geometry"), "share"), 3 / 8.5, 1e-5);
    assert_near(number_at(scope_at(report, "frame/shadows/cascade"), "calls_per_frame"), 4, 0);
    assert_near(number_at(scope_at(report, "frame/probes"), "p50_ns"), 1e6, 0);
    assert_near(number_at(scope_at(report, "frame/probes"), "share"), 0.1 / 8.5, 1e-5);
    assert_string_equal(text_at(scope_at(report, "particles"), "queue"), "compute");
    assert_int_equal(json_array_size(value_at(report, "notes")), 0);
}

static void a_lost_device_comes_first_with_its_suspects(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 5});
    assert_true(json_is_null(value_at(shell_json("gpulap report --json a.gpulap"), "hang")));

    make_capture("a.gpulap", (struct scene){.frames = 5, .extra_name = "fog\x1b", .loses_device = true});
    json_t *hang = value_at(shell_json("gpulap report --json a.gpulap"), "hang");
    assert_string_equal(text_at(hang, "kind"), "device lost");
    assert_int_equal(json_array_size(value_at(hang, "suspects")), 2);
    assert_string_equal(text_at(hang, "suspects.1"), "post/bloom");
    assert_string_equal(text_at(hang, "lines.2.state"), "around a suspect");
    assert_near(number_at(hang, "time_ns"), 5 * SCENE_PERIOD_NS, 0);
    const char *text = shell("gpulap report a.gpulap")->out;
    assert_ptr_equal(strstr(text, "\n\nThe device was lost.\n"), strstr(text, "\n\n"));
    assert_holds(text, "    SUSPECT        bloom  (post.c:12)\n");
    assert_holds(text, "1 stall that the watchdog reported");
    assert_null(strchr(text, '\x1b'));
}

static void a_compute_job_leads_with_totals_for_the_whole_run(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 100, .submits = 100});
    json_t *run = value_at(shell_json("gpulap report a.gpulap --json"), "whole_run");
    assert_near(number_at(run, "submits"), 100, 0);
    assert_near(number_at(run, "gpu_ns"), 850e6, 0);
    assert_near(number_at(run, "elapsed_ns"), 99 * SCENE_PERIOD_NS + 9.4e6, 0);
    assert_string_equal(text_at(run, "scopes.1.path"), "frame/geometry");
    assert_near(number_at(scope_at(run, "frame/shadows/cascade"), "gpu_ns"), 200e6, 0);
    assert_near(number_at(scope_at(run, "frame/shadows/cascade"), "calls"), 400, 0);
    assert_near(number_at(scope_at(run, "frame/shadows/cascade"), "call_ns"), 0.5e6, 0);
    assert_near(number_at(scope_at(run, "frame/probes"), "share"), 10 / 850.0, 1e-5);
    assert_string_equal(shell("gpulap report a.gpulap | sed '1,/^$/d' | sed '1,/^$/d' | sed -n '1p;4p'")->out,
                        "The whole run\n   300 ms   35.3%       100   3.00 ms  frame/geometry\n");
}

static void submits_before_the_first_frame_are_left_out_and_can_be_shown(void **state) {
    (void)state;
    make_capture("a.gpulap",
                 (struct scene){.frames = 110, .submits = 10, .slowed = "lighting", .factor = 101, .slowed_frame = 3});
    json_t *report = shell_json("gpulap report a.gpulap --json");
    assert_true(json_is_null(value_at(report, "whole_run")));
    assert_near(number_at(report, "frames.count"), 100, 0);
    assert_near(number_at(report, "frames.first_id"), 11, 0);
    assert_near(number_at(report, "worst_frames.0.duration_ns"), 9.4e6, 0);
    assert_near(number_at(report, "queues.0.busy_ns"), 8.5e6, 0);
    assert_near(number_at(scope_at(report, "frame/lighting"), "max_ns"), 2.5e6, 0);
    assert_string_equal(text_at(report, "notes.0.message"),
                        "10 submits before the first frame left out: 335.000 ms on the GPU, which --frames :10 shows");
    report = shell_json("gpulap report a.gpulap --json --frames :10");
    assert_near(number_at(report, "whole_run.gpu_ns"), 335e6, 0);
    assert_int_equal(json_array_size(value_at(report, "notes")), 0);
}

static void queues_cpu_time_memory_and_overhead_are_summed_up(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 100});
    json_t *report = shell_json("gpulap report a.gpulap --json");
    assert_near(number_at(report, "queues.0.busy_ns"), 8.5e6, 0);
    assert_near(number_at(report, "queues.1.busy_share"), 1e6 / SCENE_PERIOD_NS, 0.01);
    assert_string_equal(text_at(report, "cpu_categories.0.category"), "game");
    assert_near(number_at(report, "cpu_categories.0.self_ns_per_frame"), 2e6, 0);
    assert_near(number_at(report, "cpu_categories.1.self_ns"), 100e6, 0);
    assert_near(number_at(report, "memory.counters.0.peak_bytes"), 320 << 20, 0);
    assert_near(number_at(report, "memory.counters.0.last_bytes"), 256 << 20, 0);
    assert_string_equal(text_at(report, "memory.largest_allocations.0.name"), "terrain heap");
    assert_true(json_is_false(value_at(report, "memory.largest_allocations.0.freed")));
    assert_string_equal(text_at(report, "memory.largest_allocations.1.name"), "upload");
    assert_true(json_is_true(value_at(report, "memory.largest_allocations.1.freed")));
    assert_near(number_at(report, "overhead.share"), 0.005, 1e-5);
    assert_holds(text_at(report, "overhead.basis"), "more and fewer timestamps");
}

static void a_real_ledger_and_cpu_scopes_need_no_frames(void **state) {
    (void)state;
    gpulap_profiler *profiler;
    gpulap_ledger *ledger;
    assert_int_equal(gpulap_create_without_gpu(NULL, &profiler), GPULAP_OK);
    assert_int_equal(gpulap_add_file_sink(profiler, "a.gpulap"), GPULAP_OK);
    assert_int_equal(gpulap_create_ledger(NULL, &ledger), GPULAP_OK);
    assert_int_equal(gpulap_attach_ledger(ledger, profiler), GPULAP_OK);
    GPULAP_CPU_BEGIN_IN(profiler, "load", "disk");
    for (uintptr_t i = 1; i <= 30; i++)
        gpulap_track_allocation(ledger, (VkDeviceMemory)i, i << 20, 0);
    gpulap_track_name(ledger, VK_OBJECT_TYPE_DEVICE_MEMORY, 30, "heap");
    gpulap_track_bind(ledger, VK_OBJECT_TYPE_IMAGE, 100, (VkDeviceMemory)29, 0, 4096);
    gpulap_track_name(ledger, VK_OBJECT_TYPE_IMAGE, 100, "shadow map");
    gpulap_track_free(ledger, (VkDeviceMemory)29);
    gpulap_track_failure(ledger, 1 << 30, 0);
    GPULAP_CPU_END(profiler);
    assert_int_equal(gpulap_destroy(profiler), GPULAP_OK);
    gpulap_destroy_ledger(ledger);

    json_t *report = shell_json("gpulap report a.gpulap --json");
    assert_near(number_at(report, "memory.counters.0.peak_bytes"), 465 << 20, 0);
    assert_string_equal(text_at(report, "memory.largest_allocations.0.name"), "heap");
    assert_string_equal(text_at(report, "memory.largest_allocations.1.name"), "shadow map");
    assert_true(json_is_true(value_at(report, "memory.largest_allocations.1.freed")));
    assert_near(number_at(report, "memory.largest_allocations.9.size_bytes"), 21 << 20, 0);
    assert_string_equal(text_at(report, "cpu_categories.0.category"), "disk");
    assert_string_equal(text_at(report, "notes.0.kind"), "failed allocations");
}

static void the_worst_frame_names_the_deepest_scope_that_made_it_so(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 100, .slowed = "meshes", .factor = 5, .slowed_frame = 37});
    json_t *report = shell_json("gpulap report a.gpulap --json");
    assert_near(number_at(report, "worst_frames.0.id"), 37, 0);
    assert_int_equal(json_array_size(value_at(report, "worst_frames.0.causes")), 1);
    assert_string_equal(text_at(report, "worst_frames.0.causes.0.path"), "frame/geometry/meshes");
    assert_near(number_at(report, "worst_frames.0.causes.0.excess_ns"), 6e6, 0.002);
    assert_string_equal(text_at(report, "worst_frames.1.causes.0.path"), "frame/probes");
    assert_holds(shell("gpulap report a.gpulap")->out, "37   14.4 ms  frame/geometry/meshes +6.00 ms\n");
}

static void the_error_of_a_median_is_blamed_on_no_scope(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 9, .noise = 0.001});
    assert_string_equal(shell("gpulap report a.gpulap | grep -c 'no timed scope stands out'")->out, "5\n");
}

static void a_frame_range_leaves_out_the_warm_up_however_it_is_typed(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 100, .slowed = "", .factor = 9, .slowed_frame = 1});
    const char *const lines[] = {
        "gpulap report --json a.gpulap --frames 21:", "gpulap report --json --frames=21-100 a.gpulap",
        "gpulap report --json --frames ' 21 .. ' -- a.gpulap", "gpulap report a.gpulap --frames 21- --json"};
    for (size_t i = 0; i < 4; i++) {
        json_t *report = shell_json(lines[i]);
        assert_near(number_at(report, "frames.count"), 80, 0);
        assert_near(number_at(report, "frames.gpu.max_ns"), 9.4e6, 0);
        assert_near(number_at(report, "cpu_categories.0.calls"), 80, 0);
        assert_near(number_at(report, "memory.counters.0.peak_bytes"), 320 << 20, 0);
    }
    expect_refusal("gpulap report a.gpulap --frames 500:", 2, "has frames 1 to 100");
    expect_refusal("gpulap report a.gpulap --frames 50", 2, "a range such as");
    expect_refusal("gpulap report a.gpulap --frames -50", 2, "a range such as");
    expect_refusal("gpulap report a.gpulap --frames 9:3", 2, "the earlier frame first");
}

static void scopes_that_sit_out_keep_their_figures_and_show_their_samples(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 700, .timed_every = 7});
    json_t *report = shell_json("gpulap report a.gpulap --json");
    assert_near(number_at(scope_at(report, "frame/geometry"), "samples"), 100, 0);
    assert_near(number_at(scope_at(report, "frame/geometry"), "share"), 3 / 8.5, 1e-5);
    assert_near(number_at(scope_at(report, "frame/geometry"), "self_ns"), 0.5e6, 0);
    assert_near(number_at(scope_at(report, "frame/shadows/cascade"), "mean_ns"), 2e6, 0);
    assert_near(number_at(scope_at(report, "frame/probes"), "share"), 0.1 / 8.5, 1e-5);
    assert_string_equal(text_at(report, "notes.0.kind"), "sat out");
    assert_holds(shell("gpulap report a.gpulap")->out, "~500 us   35.3%       100    geometry\n");
    assert_holds(shell("gpulap report a.gpulap --frames :300")->out, "1 path with few samples");
}

static void a_hitch_that_a_call_keeps_while_it_sits_out_is_not_blamed_again(void **state) {
    (void)state;
    make_capture("a.gpulap",
                 (struct scene){.frames = 100, .timed_every = 3, .slowed = "cascade", .factor = 9, .slowed_frame = 39});
    json_t *report = shell_json("gpulap report a.gpulap --json --frames 31:49");
    assert_near(number_at(report, "worst_frames.1.id"), 40, 0);
    json_t *causes = value_at(report, "worst_frames.1.causes");
    for (size_t i = 0; i < json_array_size(causes); i++)
        assert_null(strstr(text_at(json_array_get(causes, i), "path"), "cascade"));
    assert_string_equal(text_at(report, "worst_frames.0.causes.1.path"), "frame/shadows/cascade");
    assert_near(number_at(report, "worst_frames.0.causes.1.excess_ns"), 4e6, 0.01);
}

static void a_queue_whose_work_sat_out_says_why_its_load_is_unknown(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 70, .timed_every = 7, .all_take_turns = true});
    assert_holds(shell("gpulap report a.gpulap")->out, "60 frames without an idle time for graphics");
    json_t *report = shell_json("gpulap report a.gpulap --json");
    assert_near(number_at(report, "queues.0.busy_ns"), 8.5e6, 0.001);
    assert_true(json_is_null(value_at(report, "queues.0.idle_ns")));
}

static void a_mean_from_samples_has_its_interval_and_no_made_up_percentile(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 700, .timed_every = 7});
    json_t *lighting = scope_at(shell_json("gpulap report a.gpulap --json"), "frame/lighting");
    assert_near(number_at(lighting, "mean_low_ns"), 2.5e6 - 42500 / 20.0, 1e-6); /* a timestamp less */
    assert_near(number_at(lighting, "mean_high_ns"), 2.5e6, 1e-6);
    assert_near(number_at(lighting, "p50_ns"), 2.5e6, 0);
    assert_true(json_is_null(value_at(lighting, "p99_ns")));
    const char *text = shell("gpulap report a.gpulap")->out;
    assert_holds(text, "     mean      95% interval           p50       p95       p99       max");
    assert_holds(text, "  2.50 ms   2.50 ms to 2.50 ms    2.50 ms   2.50 ms         -   2.50 ms");
}

static void overhead_says_when_it_is_a_lower_bound_too_large_or_over_the_budget(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 10, .least_added_ns = 85000});
    const char *text = shell("gpulap report a.gpulap")->out;
    assert_holds(text, "at least 85.0 us a frame (1.0%)");
    assert_null(strstr(text, "budget"));
    make_capture("a.gpulap", (struct scene){.frames = 10, .least_added_ns = 100000000});
    assert_holds(shell("gpulap report a.gpulap")->out, "Set a GPU budget");
    assert_near(number_at(shell_json("gpulap report a.gpulap --json"), "overhead.share"), 1, 0);
    make_capture("a.gpulap", (struct scene){.frames = 10, .least_added_ns = 850000, .is_over_budget = true});
    assert_holds(shell("gpulap report a.gpulap")->out, "The GPU budget was not held");
    assert_holds(text_at(shell_json("gpulap report a.gpulap --json"), "overhead.warning"), "not held");
}

static void lost_frames_do_not_inflate_cpu_time_per_frame(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 100, .lost_every = 4});
    assert_near(number_at(shell_json("gpulap report a.gpulap --json"), "cpu_categories.0.self_ns_per_frame"), 2e6, 0);
    assert_holds(shell("gpulap report a.gpulap --frames 51:")->out, "2.00 ms    100 ms   66.7%  game");
}

static void what_was_skipped_is_listed_and_unknown_is_not_zero(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 20, .troubled = true});
    assert_true(json_is_null(value_at(scope_at(shell_json("gpulap report a.gpulap --json"), "readback"), "mean_ns")));
    const char *text = shell("gpulap report a.gpulap")->out;
    assert_holds(text, "3 frames lost: the ring was full");
    assert_holds(text, "20 scopes marked \"not executed\": the command buffer never ran (most often readback)");
}

static void many_scopes_are_cut_to_the_largest(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 10, .draws = 300});
    assert_holds(shell("gpulap report a.gpulap")->out, "212 smaller scopes are not shown");
    assert_string_equal(shell("gpulap report a.gpulap --rows 0 | grep -c '   draw [0-9]'")->out, "300\n");
}

static void names_without_end_are_counted_in_one_note(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 20, .draws = 1000, .draws_renamed = true});
    const struct result *result = shell("gpulap report a.gpulap");
    assert_holds(result->out, "scopes not listed: the capture has too many different paths");
    assert_holds(result->out, "all that first ran after \"draw ");
    assert_string_equal(result->err, "");
}

static void names_stay_text(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 10, .extra_name = HOSTILE_NAME, .device = HOSTILE_NAME});
    assert_string_equal(text_at(shell_json("gpulap report a.gpulap --json"), "capture.device_name"),
                        "</script><b>\"=1+1\\\033[2J\n\xef\xbf\xbd\xc3\xa9");
    const char *text = shell("gpulap report a.gpulap; gpulap diff a.gpulap a.gpulap")->out;
    assert_holds(text, "  </script><b>\"=1+1\\?[2J?");
    assert_null(strchr(text, '\033'));
}

static void colour_needs_a_terminal_and_yields_to_no_color(void **state) {
    (void)state;
    assert_holds(shell("unset NO_COLOR; TERM=xterm script -qc 'gpulap --help' /dev/null")->out, "\033[1mCommands");
    assert_holds(shell("NO_COLOR=1 TERM=xterm script -qc 'gpulap --help' /dev/null")->out, "\nCommands\r\n");
}

static void each_bad_file_gets_its_cause(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 100});
    expect_refusal("gpulap report missing.gpulap", 2, "No such file");
    expect_refusal("mkdir empty; gpulap report empty", 2, "directory");
    expect_refusal("gpulap convert empty -o a.json", 2, "directory");
    expect_refusal(": >b.gpulap; gpulap report b.gpulap", 2, "empty");
    expect_refusal("gpulap convert a.gpulap -o a.json && gpulap report a.json", 2, "not a .gpulap capture");
    expect_refusal("printf XXXX | dd of=a.gpulap bs=1 seek=900 conv=notrunc; gpulap report a.gpulap", 2, "damaged");
}

static void a_cut_capture_is_read_as_far_as_it_goes(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 2000, .draws = 200, .noise = 0.1});
    const struct result *result = shell("head -c -100000 a.gpulap >cut.gpulap; gpulap report cut.gpulap --json");
    assert_int_equal(result->code, 0);
    assert_holds(result->err, "warning: ");
    assert_in_range(number_at(result->json, "frames.count"), 1000, 1999);
    assert_string_equal(text_at(result->json, "notes.0.kind"), "cut short");
}

static void a_capture_without_frames_says_so(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){0});
    assert_holds(shell("gpulap report a.gpulap")->out, "no frames");
    assert_true(json_is_null(value_at(shell_json("gpulap report a.gpulap --json"), "frames.gpu.mean_ns")));
}

static gpulap_sink start_capture(const char *path) {
    gpulap_sink sink;
    assert_int_equal(gpulap_open_file_sink(path, &(gpulap_file_options){.lossless = true}, &sink), GPULAP_OK);
    sink.start(sink.user, &(gpulap_timeline_info){.process_name = "game", .device_name = "Test GPU"});
    return sink;
}

static void a_run_without_scopes_has_no_empty_tables(void **state) {
    (void)state;
    const gpulap_sink sink = start_capture("a.gpulap");
    const gpulap_event mark = {.kind = GPULAP_EVENT_FRAME_MARK, .name = "submit", .site = &plain_site, .as.value = 1};
    sink.events(sink.user, &mark, 1);
    sink.frame(sink.user, &(gpulap_frame){.id = 1, .duration_ns = 2000000, .dropped_scopes = 3});
    assert_int_equal(sink.close(sink.user), GPULAP_OK);
    const char *text = shell("gpulap report a.gpulap")->out;
    assert_holds(text, "The whole run\n2.00 ms of GPU time in all");
    assert_null(strstr(text, "Queues"));
    assert_holds(text, "3 scopes dropped: past the limit on scopes or depth, in a secondary with SIMULTANEOUS_USE");
}

static void a_path_in_both_frames_and_side_work_has_shares_of_both(void **state) {
    (void)state;
    const gpulap_sink sink = start_capture("a.gpulap");
    const gpulap_queue_activity queue = {.name = "graphics", .busy_ns = 10000};
    const gpulap_scope scopes[] = {
        {.name = "commands", .site = &plain_site, .duration_ns = 10000, .parent = GPULAP_NO_SCOPE},
        {.name = "draw", .site = &plain_site, .duration_ns = 8000, .depth = 1},
    };
    gpulap_frame frame = {
        .id = 1, .scopes = scopes, .scope_count = 2, .queues = &queue, .queue_count = 1, .duration_ns = 10000};
    sink.frame(sink.user, &frame);
    frame.is_side_work = true;
    frame.scope_count = 1;
    frame.duration_ns = 90000;
    sink.frame(sink.user, &frame);
    assert_int_equal(sink.close(sink.user), GPULAP_OK);
    json_t *report = shell_json("gpulap report a.gpulap --json");
    assert_near(number_at(scope_at(report, "commands"), "share"), 0.2, 1e-5);
    assert_near(number_at(scope_at(report, "commands/draw"), "share"), 0.08, 1e-5);
    assert_holds(shell("gpulap report a.gpulap")->out, "commands (partly side work)");
}

static void values_and_counts_are_summed_up_for_each_path(void **state) {
    (void)state;
    const gpulap_sink sink = start_capture("a.gpulap");
    const gpulap_queue_activity queue = {.name = "graphics"};
    for (uint32_t id = 1; id <= 4; id++) {
        const gpulap_detail pass = {.has_commands = true, .commands = {.draws = 10 * id, .barriers = 2}};
        const gpulap_detail cascade = {.has_value = true,
                                       .value = id == 4 ? -1 : 2048,
                                       .has_counts = true,
                                       .counts_status = id == 1 ? GPULAP_STATUS_NO_CAPACITY : GPULAP_STATUS_TIMED,
                                       .counts = {300, 100, 5000000, GPULAP_UNKNOWN}};
        const gpulap_scope scopes[] = {
            {.name = "shadows", .site = &plain_site, .detail = &pass, .duration_ns = 900, .parent = GPULAP_NO_SCOPE},
            {.name = "cascade", .site = &plain_site, .detail = &cascade, .duration_ns = 400, .depth = 1},
            {.name = "cascade", .site = &plain_site, .detail = &cascade, .duration_ns = 400, .depth = 1},
            {.name = "cascade",
             .site = &plain_site,
             .detail = &cascade,
             .status = GPULAP_STATUS_NOT_EXECUTED,
             .depth = 1},
            {.name = "plain", .site = &plain_site, .duration_ns = 100, .parent = GPULAP_NO_SCOPE},
        };
        sink.frame(
            sink.user,
            &(gpulap_frame){
                .id = id, .scopes = scopes, .scope_count = 5, .queues = &queue, .queue_count = 1, .duration_ns = 1000});
    }
    assert_int_equal(sink.close(sink.user), GPULAP_OK);
    json_t *report = shell_json("gpulap report a.gpulap --json");
    json_t *cascade = value_at(scope_at(report, "shadows/cascade"), "details");
    assert_near(number_at(cascade, "value.min"), -1, 0);
    assert_near(number_at(cascade, "value.per_call"), (3 * 2048 - 1) / 4.0, 0);
    assert_near(number_at(cascade, "vertices.samples"), 6, 0);
    assert_near(number_at(cascade, "vertices.per_frame"), 600, 0);
    assert_null(json_object_get(cascade, "compute_invocations"));
    assert_near(number_at(scope_at(report, "shadows"), "details.draws.max"), 40, 0);
    assert_int_equal(json_object_size(value_at(scope_at(report, "plain"), "details")), 0);
    assert_holds(shell("gpulap report a.gpulap")->out,
                 "     value      draws   barriers   vertices primitives  fragments  scope\n"
                 "         -         25          2          -          -          -  shadows\n"
                 "      1536          -          -        600        200   10000000  shadows/cascade\n\n");
    assert_near(number_at(shell_json("gpulap report a.gpulap --json --frames 3:"), "scopes.0.details.draws.per_frame"),
                35, 0);
}

static void the_page_never_replaces_a_capture_or_an_earlier_page_in_vain(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 10});
    expect_refusal("gpulap report a.gpulap --html b.GPULAP", 2, "the name of a capture");
    expect_refusal("ln a.gpulap a.html; gpulap report a.gpulap --html a.html", 2, "being read");
    expect_refusal("gpulap report a.gpulap --html nowhere/a.html", 2, "nowhere/a.html: No such file");
    assert_string_equal(shell("echo old >b.html; gpulap report none --html b.html; cat b.html; ls -A")->out,
                        "old\na.gpulap\na.html\nb.html\n");
}

static void the_page_stays_under_five_megabytes(void **state) {
    (void)state;
    char name[1000] = "";
    memset(name, '<', sizeof name - 1);
    make_capture("names.gpulap", (struct scene){.frames = 6, .draws = 4000, .extra_name = name, .noise = 0.1});
    make_capture("hour.gpulap", (struct scene){.frames = 60 * 60 * 60, .noise = 0.1});
    assert_string_equal(shell("for n in names hour; do gpulap report $n.gpulap --html $n.html; done;"
                              "find . -name '*.html' -size -5000000c | wc -l")
                            ->out,
                        "2\n");
}

static void mistakes_on_the_command_line_are_named(void **state) {
    (void)state;
    expect_refusal("gpulap", 2, "gpulap --help");
    expect_refusal("gpulap rapport", 2, "'rapport' is not a command");
    expect_refusal("gpulap report", 2, "needs CAPTURE");
    expect_refusal("gpulap convert a b", 2, "'b' is one argument too many");
    expect_refusal("gpulap report a --jsn", 2, "no option '--jsn'");
    expect_refusal("gpulap report a --html --json", 2, "--html needs a value");
    expect_refusal("gpulap report a --json=no", 2, "takes no value");
    expect_refusal("gpulap --version >/dev/full", 2, "No space left");
    assert_string_equal(
        shell("for c in report diff convert mem run; do gpulap $c --help; done | grep -c ^Examples")->out, "5\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COMMAND_TEST(the_tree_has_each_paths_figures),
        COMMAND_TEST(a_lost_device_comes_first_with_its_suspects),
        COMMAND_TEST(a_compute_job_leads_with_totals_for_the_whole_run),
        COMMAND_TEST(submits_before_the_first_frame_are_left_out_and_can_be_shown),
        COMMAND_TEST(queues_cpu_time_memory_and_overhead_are_summed_up),
        COMMAND_TEST(a_real_ledger_and_cpu_scopes_need_no_frames),
        COMMAND_TEST(the_worst_frame_names_the_deepest_scope_that_made_it_so),
        COMMAND_TEST(the_error_of_a_median_is_blamed_on_no_scope),
        COMMAND_TEST(a_frame_range_leaves_out_the_warm_up_however_it_is_typed),
        COMMAND_TEST(scopes_that_sit_out_keep_their_figures_and_show_their_samples),
        COMMAND_TEST(a_hitch_that_a_call_keeps_while_it_sits_out_is_not_blamed_again),
        COMMAND_TEST(a_queue_whose_work_sat_out_says_why_its_load_is_unknown),
        COMMAND_TEST(a_mean_from_samples_has_its_interval_and_no_made_up_percentile),
        COMMAND_TEST(overhead_says_when_it_is_a_lower_bound_too_large_or_over_the_budget),
        COMMAND_TEST(lost_frames_do_not_inflate_cpu_time_per_frame),
        COMMAND_TEST(what_was_skipped_is_listed_and_unknown_is_not_zero),
        COMMAND_TEST(many_scopes_are_cut_to_the_largest),
        COMMAND_TEST(names_without_end_are_counted_in_one_note),
        COMMAND_TEST(names_stay_text),
        COMMAND_TEST(colour_needs_a_terminal_and_yields_to_no_color),
        COMMAND_TEST(each_bad_file_gets_its_cause),
        COMMAND_TEST(a_cut_capture_is_read_as_far_as_it_goes),
        COMMAND_TEST(a_capture_without_frames_says_so),
        COMMAND_TEST(a_run_without_scopes_has_no_empty_tables),
        COMMAND_TEST(a_path_in_both_frames_and_side_work_has_shares_of_both),
        COMMAND_TEST(values_and_counts_are_summed_up_for_each_path),
        COMMAND_TEST(the_page_never_replaces_a_capture_or_an_earlier_page_in_vain),
        COMMAND_TEST(the_page_stays_under_five_megabytes),
        COMMAND_TEST(mistakes_on_the_command_line_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
