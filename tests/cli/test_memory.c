/* What report and diff say about device memory, from a real ledger's events. */
#include "fixture.h"

#include "model/profiler.h"

#include <gpulap/memory.h>
#include <gpulap/sinks.h>

#include <stdio.h>

#define MIB (UINT64_C(1) << 20)

static gpulap_profiler *profiler;
static gpulap_ledger *ledger;
static int64_t frame_id;

static gpulap_ledger *attach_ledger(const gpulap_ledger_desc *desc) {
    gpulap_ledger *attached;
    assert_int_equal(gpulap_create_ledger(desc, &attached), GPULAP_OK);
    assert_int_equal(gpulap_attach_ledger(attached, profiler), GPULAP_OK);
    return attached;
}

static void begin_capture(const char *path, const gpulap_ledger_desc *desc) {
    gpulap_sink sink;
    assert_int_equal(gpulap_create_without_gpu(NULL, &profiler), GPULAP_OK);
    assert_int_equal(gpulap_open_file_sink(path, &(gpulap_file_options){.lossless = true}, &sink), GPULAP_OK);
    assert_int_equal(gpulap_add_sink(profiler, &sink, NULL), GPULAP_OK);
    ledger = attach_ledger(desc);
    frame_id = 0;
}

static void end_capture(void) {
    assert_int_equal(gpulap_destroy(profiler), GPULAP_OK);
    gpulap_destroy_ledger(ledger);
}

static void end_frame_as(const char *name) {
    const gpulap_event mark = {.kind = GPULAP_EVENT_FRAME_MARK,
                               .time_ns = gpulap_now_ns(),
                               .name = name,
                               .site = &gpulap_no_site,
                               .as.value = ++frame_id};
    gpulap_emit_events(profiler, &mark, 1);
}

static void end_frame(void) {
    end_frame_as("frame");
}

static void allocate(uintptr_t memory, uint64_t mebibytes) {
    gpulap_track_allocation(ledger, (VkDeviceMemory)memory, mebibytes * MIB, 0);
}

static void free_memory(uintptr_t memory) {
    gpulap_track_free(ledger, (VkDeviceMemory)memory);
}

static void bind_object(VkObjectType type, uint64_t object, uintptr_t memory, uint64_t offset_mib, uint64_t size_mib,
                        const char *name) {
    gpulap_track_bind(ledger, type, object, (VkDeviceMemory)memory, offset_mib * MIB, size_mib * MIB);
    if (name)
        gpulap_track_name(ledger, type, object, name);
}

/* The next 4 MiB of blocks of 64. */
static void add_tile(unsigned index) {
    char name[32];
    (void)snprintf(name, sizeof name, "bc7 tile %u", index);
    if (index % 16 == 0)
        allocate(1000 + index / 16, 64);
    bind_object(VK_OBJECT_TYPE_IMAGE, 1000 + index, 1000 + index / 16, index % 16 * 4u, 4, name);
}

/* The groups at `keys`, a line each: mebibytes, aliased mebibytes, count, kind, name and the memory's name. */
static const char *list_groups(json_t *report, const char *keys) {
    static char text[1000];
    size_t index, length = 0;
    json_t *group;
    text[0] = '\0';
    json_array_foreach(value_at(report, keys), index, group) {
        const char *name = json_string_value(value_at(group, "name"));
        const char *memory_name = json_string_value(value_at(group, "memory_name"));
        length += (size_t)snprintf(text + length, sizeof text - length, "%g %g %g %s %s/%s\n",
                                   number_at(group, "size_bytes") / MIB, number_at(group, "aliased_bytes") / MIB,
                                   number_at(group, "count"), text_at(group, "kind"), name ? name : "",
                                   memory_name ? memory_name : "");
        assert_true(length < sizeof text);
    }
    return text;
}

static void the_peak_lists_the_textures_in_the_blocks_when_those_are_fullest(void **state) {
    (void)state;
    begin_capture("a.gpulap", NULL);
    allocate(1, 32);
    gpulap_track_name(ledger, VK_OBJECT_TYPE_DEVICE_MEMORY, 1, "staging");
    bind_object(VK_OBJECT_TYPE_BUFFER, 1, 1, 0, 30, NULL);
    for (unsigned tile = 0; tile < 40; tile++) {
        add_tile(tile);
        end_frame();
    }
    for (unsigned tile = 0; tile < 40; tile++)
        gpulap_track_unbind(ledger, VK_OBJECT_TYPE_IMAGE, 1000 + tile);
    bind_object(VK_OBJECT_TYPE_IMAGE, 1000, 1000, 0, 64, "a later image with the same handle");
    end_capture();

    json_t *report = shell_json("gpulap report - --json <a.gpulap");
    assert_near(number_at(report, "memory.peak.size_bytes"), 224 * MIB, 0);
    assert_near(number_at(report, "memory.peak.frame"), 40, 0);
    assert_near(number_at(report, "memory.peak.bytes_by_kind.unbound"), 34 * MIB, 0);
    assert_string_equal(list_groups(report, "memory.peak.groups"), "160 0 40 images bc7 tile #/\n"
                                                                   "32 0 1 unbound /\n"
                                                                   "30 0 1 buffers /staging\n"
                                                                   "2 0 1 unbound /staging\n");
    const char *text = shell("gpulap report a.gpulap")->out;
    assert_holds(text, "\nDevice memory peaked at 224 MiB in frame 40; ");
    assert_holds(text, "  224 MiB in frame 40, ");
    assert_holds(text, "   160 MiB   71.4%      40  images   bc7 tile #\n");
    assert_holds(text, "  30.0 MiB   13.4%       1  buffers  (in staging)\n");
}

static void a_name_that_comes_after_the_peak_counts_and_a_reused_handles_does_not(void **state) {
    (void)state;
    begin_capture("a.gpulap", NULL);
    for (unsigned i = 1; i <= 3; i++) {
        allocate(i, 10 * (uint64_t)i);
        bind_object(VK_OBJECT_TYPE_BUFFER, i, i, 0, 10 * (uint64_t)i, NULL);
    }
    free_memory(3);
    end_frame();
    gpulap_track_name(ledger, VK_OBJECT_TYPE_BUFFER, 1, "still alive");
    gpulap_track_name(ledger, VK_OBJECT_TYPE_BUFFER, 2, "freed later");
    free_memory(2);
    allocate(3, 5);
    bind_object(VK_OBJECT_TYPE_BUFFER, 3, 3, 0, 5, "too late");
    end_capture();
    assert_string_equal(list_groups(shell_json("gpulap report a.gpulap --json"), "memory.peak.groups"),
                        "30 0 1 buffers /\n20 0 1 buffers freed later/\n10 0 1 buffers still alive/\n");
}

static void aliased_bytes_count_once(void **state) {
    (void)state;
    begin_capture("a.gpulap", NULL);
    allocate(1, 100);
    bind_object(VK_OBJECT_TYPE_BUFFER, 1, 1, 0, 90, "whole block");
    bind_object(VK_OBJECT_TYPE_IMAGE, 2, 1, 0, 48, "gbuffer");
    bind_object(VK_OBJECT_TYPE_IMAGE, 3, 1, 0, 16, "bloom 1920x1080 at 0x7fa0");
    bind_object(VK_OBJECT_TYPE_IMAGE, 4, 1, 0, 16, "bloom 1920x540 at 0x7fb0");
    bind_object(VK_OBJECT_TYPE_IMAGE, 5, 1, 60, 1, "sparse");
    bind_object(VK_OBJECT_TYPE_IMAGE, 5, 1, 70, 1, NULL);
    end_capture();
    json_t *report = shell_json("gpulap report a.gpulap --json");
    assert_string_equal(list_groups(report, "memory.peak.groups"), "40 50 1 buffers whole block/\n"
                                                                   "32 16 1 images gbuffer/\n"
                                                                   "16 16 2 images bloom 1920x# at #/\n"
                                                                   "10 0 1 unbound /\n"
                                                                   "2 0 1 images sparse/\n");
    assert_true(json_is_null(value_at(report, "memory.peak.frame")));
    assert_holds(shell("gpulap report a.gpulap")->out, "  32.0 MiB   32.0%   16.0 MiB       1  images   gbuffer\n");
}

static void two_devices_with_the_same_handles_add_up(void **state) {
    (void)state;
    begin_capture("a.gpulap", NULL);
    gpulap_ledger *first = ledger;
    allocate(1, 40);
    bind_object(VK_OBJECT_TYPE_IMAGE, 1, 1, 0, 40, "first");
    ledger = attach_ledger(NULL);
    allocate(1, 30);
    bind_object(VK_OBJECT_TYPE_IMAGE, 1, 1, 0, 30, "second");
    gpulap_destroy_ledger(first);
    end_capture();
    json_t *report = shell_json("gpulap report a.gpulap --json");
    assert_near(number_at(report, "memory.peak.size_bytes"), 70 * MIB, 0);
    assert_string_equal(list_groups(report, "memory.peak.groups"), "40 0 1 images first/\n30 0 1 images second/\n");
}

static void growth_runs_from_the_first_frame_to_the_last_without_loading_or_shutdown(void **state) {
    (void)state;
    begin_capture("a.gpulap", NULL);
    end_frame_as("submit");
    allocate(1, 50);
    bind_object(VK_OBJECT_TYPE_BUFFER, 1, 1, 0, 50, "level");
    for (unsigned tile = 0; tile < 32; tile++) {
        add_tile(tile);
        end_frame();
    }
    free_memory(1000);
    free_memory(1001);
    end_capture();
    json_t *report = shell_json("gpulap report a.gpulap --json");
    assert_near(number_at(report, "memory.growth.first_frame"), 2, 0);
    assert_near(number_at(report, "memory.growth.first_bytes"), 114 * MIB, 0);
    assert_near(number_at(report, "memory.growth.last_bytes"), 178 * MIB, 0);
    assert_string_equal(list_groups(report, "memory.growth.groups"), "124 0 31 images bc7 tile #/\n");
    assert_string_equal(text_at(report, "memory.summary"),
                        "Device memory peaked at 178 MiB in frame 33; the largest part is the images \"bc7 tile #\" "
                        "(128 MiB). It grew by 64.0 MiB from frame 2 to 33; what grew most is the images "
                        "\"bc7 tile #\" (124 MiB).");
    assert_string_equal(list_groups(shell_json("gpulap report a.gpulap --json --frames 20:25"), "memory.growth.groups"),
                        "20 0 5 images bc7 tile #/\n");
    assert_holds(shell("gpulap report a.gpulap")->out, "  +124 MiB     +31  images   bc7 tile #\n");
}

static void sample(int64_t time_ns, const char *counter, double mebibytes) {
    static const gpulap_site site = {"", "memory", "", 0, 0};
    const gpulap_event event = {.kind = GPULAP_EVENT_COUNTER,
                                .time_ns = time_ns,
                                .name = counter,
                                .site = &site,
                                .as.number = mebibytes * MIB,
                                .unit = GPULAP_UNIT_BYTES};
    gpulap_emit_events(profiler, &event, 1);
}

static void a_budget_is_set_against_the_use_of_its_time_and_is_not_shown_as_use(void **state) {
    (void)state;
    begin_capture("a.gpulap", NULL);
    allocate(1, 100);
    const double levels[][2] = {{4000, 2000}, {1000, 100}, {1000, 500}}; /* the first two are not 200% */
    const int64_t now_ns = gpulap_now_ns();
    for (int i = 0; i < 3; i++) {
        sample(now_ns + i, "Memory budget: heap 0", levels[i][0]);
        sample(now_ns + i, "Memory budget used: heap 0", levels[i][1]);
    }
    sample(now_ns + 3, "Device memory: heap 0", 900); /* between the driver's samples */
    sample(now_ns + 3, "Memory budget: heap 1", 8000);
    sample(now_ns + 4, "Device 2 / Memory budget: heap 0", 500);
    sample(now_ns + 4, "Device 2 / Device memory: heap 0", 200);
    sample(now_ns + 4, "Device memory: heap 0", 1100); /* of both devices */
    end_capture();
    json_t *report = shell_json("gpulap report a.gpulap --json");
    assert_int_equal(json_array_size(value_at(report, "memory.budgets")), 2);
    assert_near(number_at(report, "memory.budgets.0.share"), 0.9, 1e-9);
    assert_string_equal(text_at(report, "memory.budgets.1.name"), "Device 2 / heap 0");
    assert_near(number_at(report, "memory.budgets.1.share"), 0.4, 1e-9);
    assert_string_equal(text_at(report, "memory.counters.0.name"), "Device memory: heap 0");
    assert_holds(text_at(report, "memory.summary"), "heap 0 reached 90.0% of the driver's budget of 1000 MiB.");
    const char *text = shell("gpulap report a.gpulap")->out;
    assert_holds(text, "   900 MiB   1000 MiB   90.0% ");
    assert_null(strstr(text, "Memory budget"));
}

static void a_peak_whose_events_were_lost_has_its_true_size(void **state) {
    (void)state;
    begin_capture("a.gpulap", &(gpulap_ledger_desc){.buffer_bytes = 4096});
    for (unsigned i = 1; i <= 2000; i++)
        allocate(i, 1);
    for (unsigned i = 1; i <= 2000; i++)
        free_memory(i);
    end_capture();
    json_t *report = shell_json("gpulap report a.gpulap --json");
    assert_near(number_at(report, "memory.peak.size_bytes"), 2000 * MIB, 0);
    assert_true(number_at(report, "memory.peak.listed_bytes") < 2000 * MIB);
    assert_holds(shell("gpulap report a.gpulap")->out, "It reached 1.95 GiB while events were lost");
}

static void nothing_is_said_of_little_memory_or_none(void **state) {
    (void)state;
    begin_capture("a.gpulap", NULL);
    end_capture();
    assert_true(json_is_null(value_at(shell_json("gpulap report a.gpulap --json"), "memory.peak")));
    begin_capture("a.gpulap", NULL);
    allocate(1, 1);
    end_capture();
    assert_true(json_is_null(value_at(shell_json("gpulap report a.gpulap --json"), "memory.summary")));
}

#define DIFF "gpulap diff old.gpulap new.gpulap"

static void capture_tiles(const char *path, unsigned tiles) {
    begin_capture(path, NULL);
    for (unsigned tile = 0; tile < tiles; tile++)
        add_tile(tile);
    end_capture();
}

static void diff_shows_what_raised_the_peak_and_fails_if_asked(void **state) {
    (void)state;
    capture_tiles("old.gpulap", 160);
    capture_tiles("new.gpulap", 176);
    const struct result *result = shell(DIFF);
    assert_int_equal(result->code, 0);
    assert_string_equal(result->err, "");
    assert_holds(result->out, "  640 MiB   704 MiB   +10.0%");
    assert_holds(result->out, " +64.0 MiB     +16  images   bc7 tile #\n");
    assert_holds(shell("gpulap diff new.gpulap old.gpulap --fail-memory-rise 0")->out, " -64.0 MiB     -16  images");
    result = shell(DIFF " --json --fail-memory-rise 5%");
    assert_int_equal(result->code, 1);
    assert_near(number_at(result->json, "peak_memory.limit_bytes"), 32 * MIB, 0);
    assert_string_equal(list_groups(result->json, "peak_memory.groups"), "64 0 16 images bc7 tile #/\n");
    assert_string_equal(shell("for limit in 0 9.9% '10 %' 63MiB '64 mib' 64M 64MB 0.1GiB 65535K; do " DIFF
                              " --fail-memory-rise \"$limit\" >/dev/null; printf $?; done")
                            ->out,
                        "110100101");
    expect_refusal(DIFF " --fail-memory-rise 64", 2, "a percentage or a size");
    expect_refusal(DIFF " --fail-memory-rise 1,5GiB", 2, "a percentage or a size");
    expect_refusal(DIFF " --fail-memory-rise=-5%", 2, "a percentage or a size");
    assert_int_equal(shell("gpulap diff old.gpulap old.gpulap --fail-memory-rise 0")->code, 0);
}

static void expect_unjudged(const char *line, const char *cause) {
    const struct result *result = shell(line);
    assert_int_equal(result->code, 2);
    assert_holds(result->out, "unknown     peak device memory");
    assert_holds(result->err, cause);
}

static void a_peak_that_is_not_known_does_not_pass(void **state) {
    (void)state;
    capture_tiles("old.gpulap", 160);
    capture_tiles("new.gpulap", 176);
    capture_tiles("again.gpulap", 144);
    expect_unjudged(DIFF " --fail-memory-rise 5% --rerun again.gpulap", "runs of one build differ");
    expect_unjudged("head -c -1 old.gpulap >new.gpulap; " DIFF " --fail-memory-rise 5%", "cut short");

    begin_capture("new.gpulap", NULL);
    allocate(1, 100);
    gpulap_track_failure(ledger, 4000 * MIB, 0);
    end_capture();
    expect_unjudged(DIFF " --fail-memory-rise 5%", "allocations failed");

    begin_capture("new.gpulap", NULL);
    allocate(1, 100);
    gpulap_emit_events(profiler,
                       &(gpulap_event){gpulap_now_ns(), "the disk was slow", &gpulap_no_site, .as.value = 9,
                                       .kind = GPULAP_EVENT_EVENTS_LOST},
                       1);
    end_capture();
    expect_unjudged(DIFF " --fail-memory-rise 5%", "lost events");

    begin_capture("new.gpulap", NULL);
    end_frame();
    end_frame();
    end_capture();
    expect_unjudged(DIFF " --fail-memory-rise 5%", "attach a ledger");
    expect_unjudged("gpulap diff new.gpulap old.gpulap --fail-memory-rise 5%", "attach a ledger");
    assert_int_equal(shell(DIFF)->code, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COMMAND_TEST(the_peak_lists_the_textures_in_the_blocks_when_those_are_fullest),
        COMMAND_TEST(a_name_that_comes_after_the_peak_counts_and_a_reused_handles_does_not),
        COMMAND_TEST(aliased_bytes_count_once),
        COMMAND_TEST(two_devices_with_the_same_handles_add_up),
        COMMAND_TEST(growth_runs_from_the_first_frame_to_the_last_without_loading_or_shutdown),
        COMMAND_TEST(a_budget_is_set_against_the_use_of_its_time_and_is_not_shown_as_use),
        COMMAND_TEST(a_peak_whose_events_were_lost_has_its_true_size),
        COMMAND_TEST(nothing_is_said_of_little_memory_or_none),
        COMMAND_TEST(diff_shows_what_raised_the_peak_and_fails_if_asked),
        COMMAND_TEST(a_peak_that_is_not_known_does_not_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
