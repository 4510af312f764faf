/* report and diff with tags and with many captures, and the export, through the real command. */
#include "cli/fixture.h"
#include "tags/tagged_game.h"

#include <math.h>
#include <stdio.h>

#define DAMAGE(path) \
    "printf 'xxxxxxxx' | dd of=" path " bs=1 seek=40 conv=notrunc 2>/dev/null; cat " path " " path " >x; mv x " path

static void make_game(const char *path, struct tagged_game game) {
    assert_true(write_tagged_game(path, game));
}

/* Four captures of each of two builds on each of two devices. Build 100 has 20% more lighting on the small GPU. */
static void make_playtest(void) {
    shell("mkdir all; echo notes >all/notes.txt; echo junk >all/._0.gpulap");
    for (uint32_t i = 0; i < 16; i++) {
        char path[64];
        const bool is_new = i & 1, is_small = i & 2;
        (void)snprintf(path, sizeof path, "all/%s-%u.gpulap", is_new ? "new" : "old", (unsigned)i);
        make_game(path, (struct tagged_game){100, i, is_small ? "Small GPU" : "Big GPU", is_new ? "100" : "99", 50,
                                             .fog_cost = is_new && is_small ? 0.2 : 0, .noise = 0.01,
                                             .run_noise = 0.005, .memory_bytes = is_new ? 3e9 : 2e9});
    }
}

static void where_picks_frames_that_retire_late_and_out_of_order(void **state) {
    (void)state;
    make_game("a.gpulap", (struct tagged_game){120, .build = "7", .level_frames = 60, .flip_frames = 5, .fog_cost = 1,
                                               .swaps_frames = true});
    json_t *report = shell_json("gpulap report a.gpulap --json --where fog=on --where level=docks");
    assert_int_equal(number_at(report, "frames.count"), 30);
    assert_int_equal(number_at(report, "frames.time.samples"), 30);
    assert_int_equal(number_at(scope_at(report, "frame/lighting"), "min_ns"), 5000000);
    assert_int_equal(number_at(scope_at(report, "frame/lighting"), "max_ns"), 5000000);
    assert_string_equal(text_at(report, "capture.driver"), "NVIDIA 580.82.07");
    assert_string_equal(text_at(report, "tags.1.value"), "on");
    assert_int_equal(number_at(report, "tags.1.first"), 6);
    assert_holds(shell("gpulap report a.gpulap")->out, "  build: 7\n  fog: off (60 frames), on (60 frames)\n");

    const char *const ways[] = {"--where ' fog = on '", "--where=fog=on --where none=", "--where fog=on --where fog=x",
                                "--where fog=on --where 'device=Test GPU'",
                                "--where fog=on --where fog=off --frames 61:"};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        char line[128];
        (void)snprintf(line, sizeof line, "gpulap report - --json %s <a.gpulap", ways[i]);
        assert_int_equal(number_at(shell_json(line), "frames.count"), 60);
    }
    assert_holds(shell("gpulap convert a.gpulap -o - --format json")->out, "\"name\":\"level=roof\"");
}

static void tag_that_matches_nothing_lists_those_that_there_are(void **state) {
    (void)state;
    make_game("a.gpulap", (struct tagged_game){100, .build = "7", .level_frames = 60});
    const char *const lines[] = {
        "gpulap report a.gpulap --where level=dock",
        "gpulap report a.gpulap a.gpulap --where Level=docks",
        "gpulap report a.gpulap --where level=dock --per-frame",
        "gpulap report a.gpulap --where level=dock --per-path",
        "gpulap report a.gpulap --by levle --json",
        "gpulap diff a.gpulap a.gpulap --where level=dock --json",
        "gpulap diff a.gpulap --old level=docks --new level=rooof --json",
    };
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        expect_refusal(lines[i], 2, "gpulap:   level: docks, roof\n");
}

static void mistakes_with_the_new_options_are_named(void **state) {
    (void)state;
    make_game("a.gpulap", (struct tagged_game){1100, .build = "7", .flip_frames = 5});
    expect_refusal("gpulap report a.gpulap --where fog", 2, "KEY=VALUE");
    expect_refusal("gpulap report a.gpulap --where =on", 2, "a key of 1 to 128 bytes");
    expect_refusal("gpulap report a.gpulap --by fog=on", 2, "without '='");
    expect_refusal("gpulap report a.gpulap --by fog --html a.html", 2, "--html shows one capture");
    expect_refusal("gpulap report a.gpulap --per-frame --per-path", 2, "give one of them");
    expect_refusal("gpulap report a.gpulap --per-frame --by fog", 2, "takes no --by");
    expect_refusal("gpulap report - -", 2, "only one capture");
    expect_refusal("gpulap report x y", 2, "none of the 2 captures");
    expect_refusal("mkdir empty; gpulap report empty", 2, "has no .gpulap file");
    expect_refusal("gpulap diff a.gpulap", 2, "needs OLD NEW");
    expect_refusal("gpulap diff a b c", 2, "'c' is one argument too many; for more, put --vs");
    expect_refusal("gpulap diff a --vs", 2, "--vs goes once");
    expect_refusal("gpulap diff a --vs b --vs c", 2, "--vs goes once");
    expect_refusal("gpulap diff a.gpulap --old fog=off", 2, "--old needs --new");
    expect_refusal("gpulap diff a.gpulap --old fog=off --new build=7", 2, "550 frames meet both");
    expect_refusal("gpulap diff a.gpulap --old fog=off --new fog=on --where fog=on", 2, "different values");
    expect_refusal("gpulap diff a a --vs b --rerun c", 2, "--rerun goes with one capture");
    expect_refusal("gpulap run --tag build true", 125, "KEY=VALUE");
}

static void report_groups_many_captures_as_each_alone_would_give(void **state) {
    (void)state;
    make_playtest();
    double sum_ns = 0, most_ns = 0, longest_ns = 0;
    for (int i = 3; i < 16; i += 4) {
        char line[128];
        (void)snprintf(line, sizeof line, "gpulap report all/new-%d.gpulap --where level=roof --json", i);
        json_t *one = shell_json(line);
        sum_ns += number_at(scope_at(one, "frame/lighting"), "mean_ns");
        most_ns = fmax(most_ns, number_at(scope_at(one, "frame/lighting"), "mean_ns"));
        longest_ns = fmax(longest_ns, number_at(one, "frames.time.max_ns"));
    }
    json_t *report = shell_json("gpulap report all --where level=roof --by build --by device --json");
    assert_int_equal(number_at(report, "captures"), 16);
    assert_int_equal(json_array_size(value_at(report, "groups")), 4);
    json_t *group = value_at(report, "groups.3");
    assert_string_equal(text_at(group, "by.0.value"), "100"); /* after 99 */
    assert_string_equal(text_at(group, "by.1.value"), "Small GPU");
    assert_int_equal(number_at(group, "captures"), 4);
    assert_int_equal(number_at(group, "frames.count"), 200);
    assert_int_equal(number_at(group, "frames.time.max_ns"), longest_ns);
    assert_near(number_at(group, "frames.gpu.p50_ns"), 18e6, 0.02);
    assert_true(number_at(group, "most_peak_bytes") == 3e9);
    assert_near(number_at(scope_at(group, "frame/lighting"), "mean_ns"), sum_ns / 4, 1e-6);
    assert_int_equal(number_at(scope_at(group, "frame/lighting"), "most_mean_ns"), most_ns);
    assert_holds(shell("gpulap report all/*.gpulap --by driver")->out, "  driver=NVIDIA 580.82.07\n");
    assert_string_equal(shell("gpulap report all --by capture >many; taskset -c \"$(taskset -cp $$ | grep -o "
                              "'[0-9]*$')\" gpulap report all --by capture >one;"
                              "cmp many one && grep -c ^capture= one")
                            ->out,
                        "16\n");
}

static void diff_takes_many_captures_on_each_side(void **state) {
    (void)state;
    make_playtest();
    const struct result *result =
        shell("gpulap diff all --old build=99 --new build=100 --by device --fail-above 5% --json");
    assert_int_equal(result->code, 1);
    assert_int_equal(number_at(result->json, "groups.0.regressions"), 0);
    json_t *small = value_at(result->json, "groups.1");
    assert_string_equal(text_at(small, "compared"), "captures");
    assert_int_equal(number_at(small, "new.captures"), 4);
    assert_string_equal(text_at(small, "scopes.0.path"), "frame/lighting");
    assert_near(number_at(small, "scopes.0.change"), 0.2, 0.1);
    assert_string_equal(text_at(small, "peak_memory.verdict"), "higher");

    assert_int_equal(shell("gpulap diff all/old* --vs all/new* --where 'device=Big GPU' --fail-above 5%")->code, 0);
    assert_holds(shell("gpulap diff all/old* --vs all/new*")->err, "try --by device");
    assert_int_equal(shell("mkdir a b; cp all/old* a; cp all/new* b; gpulap diff a b/ --fail-memory-rise 10%")->code,
                     1);
    assert_int_equal(shell("gpulap diff a b --by build")->code, 2);
}

static void damaged_capture_is_named_and_skipped_and_no_gate_passes(void **state) {
    (void)state;
    make_playtest();
    make_game("all/old-0.gpulap", (struct tagged_game){6000, 0, "Big GPU", "99", 50, .noise = 0.01}); /* many chunks */
    shell(DAMAGE("all/new-1.gpulap") "; head -c -30 all/old-0.gpulap >x; mv x all/old-0.gpulap");
    const struct result *result = shell("gpulap report all --json");
    assert_int_equal(result->code, 0);
    assert_holds(result->err, "skipped: all/new-1.gpulap fails its checks");
    assert_holds(result->err, "all/old-0.gpulap was cut short");
    assert_string_equal(text_at(result->json, "skipped.0.path"), "all/new-1.gpulap");
    assert_string_equal(shell("gpulap report all --per-frame | grep -c new-1.gpulap")->out, "0\n");

    result = shell("gpulap diff all/old* --vs all/new* --where 'device=Big GPU' --fail-above 5%");
    assert_int_equal(result->code, 2);
    assert_holds(result->out, "neither shown nor ruled out");
    assert_holds(result->err, "1 of the captures skipped");
    assert_int_equal(shell("gpulap diff all/old* --vs all/new* --where 'device=Big GPU'")->code, 0);
    assert_int_equal(shell("gpulap diff all/old* --vs all/new* --where 'device=Small GPU' --fail-above 5%")->code, 1);
}

static void lost_frames_keep_a_gate_from_passing(void **state) {
    (void)state;
    make_game("a.gpulap", (struct tagged_game){600, .flip_frames = 8, .lost_every = 11});
    const struct result *result = shell("gpulap diff a.gpulap --old fog=off --new fog=on --fail-above 5%");
    assert_int_equal(result->code, 2);
    assert_holds(result->err, "missing could hide a regression");

    make_game("whole.gpulap", (struct tagged_game){.frames = 600});
    make_game("half.gpulap", (struct tagged_game){.frames = 300});
    assert_int_equal(shell("gpulap diff whole* whole* --vs whole* half* --fail-above 5%")->code, 0);
    result = shell("(cat half*; echo rubbish) >cut.gpulap; gpulap diff whole* whole* --vs whole* cut* --fail-above 5%");
    assert_int_equal(result->code, 2);
    assert_holds(result->err, "missing could hide a regression");
}

static void diff_of_flips_finds_one_percent_through_drift(void **state) {
    (void)state;
    const struct tagged_game game = {2000, 1, .flip_frames = 8, .fog_cost = 0.01, .noise = 0.01, .wander = 0.1};
    make_game("a.gpulap", game);
    const struct result *result = shell("gpulap diff - --old fog=off --new fog=on --fail-above 0.5% --json <a.gpulap");
    assert_int_equal(result->code, 1);
    assert_string_equal(text_at(result->json, "compared"), "stretches");
    assert_string_equal(text_at(result->json, "scopes.0.path"), "frame/lighting");
    assert_near(number_at(result->json, "scopes.0.change"), 0.01, 0.2);
    assert_int_equal(shell("gpulap diff a.gpulap --old fog=on --new fog=off --fail-above 0.5%")->code, 0);
    assert_holds(shell("gpulap diff a.gpulap --old fog=on --new fog=off --fail-memory-rise 1%")->err, "only one peak");

    make_game("b.gpulap", (struct tagged_game){200, .level_frames = 100, .flip_frames = 2, .has_fog_pass = true});
    result = shell("gpulap diff b.gpulap --old fog=off --new fog=on --by level --json");
    assert_string_equal(text_at(scope_at(value_at(result->json, "groups.1"), "frame/fog"), "verdict"), "added");
    assert_holds(result->err, "flip less often");
}

static void one_capture_on_each_side_is_compared_as_two_runs(void **state) {
    (void)state;
    struct tagged_game game = {1200, 1, .build = "1", .level_frames = 200, .noise = 0.02};
    make_game("a.gpulap", game);
    game.build = "2", game.seed = 2, game.fog_cost = 0.2, game.first_foggy = 201, game.last_foggy = 400;
    make_game("b.gpulap", game);
    const struct result *result = shell("gpulap diff a.gpulap b.gpulap --where level=docks --fail-above 5% "
                                        "--fail-frame-time-rise 5% --json");
    assert_int_equal(result->code, 0);
    assert_int_equal(number_at(result->json, "new.frames"), 600);
    assert_int_equal(number_at(result->json, "new.missing_frames"), 0);

    result = shell("gpulap diff b.gpulap a.gpulap --old build=1 --new build=2 --by level --fail-above 5% --json");
    assert_int_equal(result->code, 1);
    assert_int_equal(number_at(result->json, "groups.0.regressions"), 0);
    assert_string_equal(text_at(result->json, "groups.1.compared"), "frames");
    assert_near(number_at(result->json, "groups.1.scopes.0.change"), 0.2 / 3, 0.1);

    result = shell("gpulap diff a.gpulap --old level=docks --new level=roof --json");
    assert_near(number_at(result->json, "frame.change"), 1, 0.02);
    assert_holds(result->err, "too seldom");
}

static void export_has_tags_and_keeps_text_as_text(void **state) {
    (void)state;
    make_game("=a,1.gpulap", (struct tagged_game){4, .device = "-1", .build = "\"x\"\n\\", .flip_frames = 2});
#define SOURCE "\"'=a,1.gpulap\",game,'-1,NVIDIA 580.82.07,\"{\"\"build\"\":\"\"\\\"\"x\\\"\"\\u000a\\\\\"\""
    assert_string_equal(shell("gpulap report =a* --per-frame --frames 2:3 | cut -d, -f1,10-")->out,
                        "frame,capture,program,device,driver,tags\n"
                        "2," SOURCE ",\"\"fog\"\":\"\"off\"\"}\"\n"
                        "3," SOURCE ",\"\"fog\"\":\"\"on\"\"}\"\n");
    assert_string_equal(shell("gpulap report =a* --per-path | grep shadows")->out,
                        "frame/shadows,graphics,1,0,4,4,4,4,2000000,2000000,2000000,2000000,2000000,2000000,2000000,"
                        "2000000,2000000," SOURCE "}\"\n");
    assert_string_equal(shell("gpulap report =a* --per-path --by fog | grep -c 'shadows.*fog'")->out, "2\n");
    assert_string_equal(shell("gpulap report =a* --per-frame >one; gpulap report =a* =a* --per-frame >two;"
                              "tail -n +2 one | cat one - | cmp - two && wc -l <two")
                            ->out,
                        "7\n");
}

static void capture_cut_before_its_first_frame_keeps_a_gate_from_passing(void **state) {
    (void)state;
    make_playtest();
    shell("head -c 100 all/new-1.gpulap >all/new-crash.gpulap");
    const struct result *result = shell("gpulap diff all/old* --vs all/new* --where 'device=Big GPU' --fail-above 5%");
    assert_int_equal(result->code, 2);
    assert_holds(result->err, "skipped: all/new-crash.gpulap was cut short before its first frame");
    assert_holds(shell("gpulap report all")->out, "16 captures, and 1 skipped");

    make_game("whole.gpulap", (struct tagged_game){.frames = 600});
    result = shell("echo rubbish >>all/new-1.gpulap;"
                   "gpulap diff whole* whole* --vs whole* all/new-1.gpulap --frames 200: --fail-above 5%");
    assert_int_equal(result->code, 2);
    assert_holds(result->err, "skipped: all/new-1.gpulap was cut short before frame 200");
}

static void export_leaves_out_the_submits_that_load_a_program(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 100, .submits = 60});
    make_capture("job.gpulap", (struct scene){.frames = 20, .submits = 20});
    assert_int_equal(number_at(shell_json("gpulap report a.gpulap --json"), "frames.time.samples"), 39);
    assert_string_equal(shell("gpulap report a.gpulap --per-frame | grep -c a.gpulap")->out, "39\n");
    assert_string_equal(shell("gpulap report a.gpulap job.gpulap --per-frame | grep -c gpulap")->out, "58\n");
    assert_string_equal(shell("gpulap report a.gpulap --per-frame --frames :4 | cut -d, -f1")->out, "frame\n2\n3\n4\n");
}

static void capture_that_is_given_twice_gets_a_warning(void **state) {
    (void)state;
    make_playtest();
    assert_string_equal(shell("gpulap report all")->err, "");
    assert_string_equal(shell("gpulap report all ./all/new-1.gpulap")->err,
                        "gpulap: warning: ./all/new-1.gpulap is given more than once, and counts each time\n");
    assert_holds(shell("gpulap diff all/*.gpulap --vs all/new*")->err, "all/new-3.gpulap is given more than once");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COMMAND_TEST(where_picks_frames_that_retire_late_and_out_of_order),
        COMMAND_TEST(tag_that_matches_nothing_lists_those_that_there_are),
        COMMAND_TEST(mistakes_with_the_new_options_are_named),
        COMMAND_TEST(report_groups_many_captures_as_each_alone_would_give),
        COMMAND_TEST(diff_takes_many_captures_on_each_side),
        COMMAND_TEST(damaged_capture_is_named_and_skipped_and_no_gate_passes),
        COMMAND_TEST(lost_frames_keep_a_gate_from_passing),
        COMMAND_TEST(diff_of_flips_finds_one_percent_through_drift),
        COMMAND_TEST(one_capture_on_each_side_is_compared_as_two_runs),
        COMMAND_TEST(export_has_tags_and_keeps_text_as_text),
        COMMAND_TEST(capture_cut_before_its_first_frame_keeps_a_gate_from_passing),
        COMMAND_TEST(export_leaves_out_the_submits_that_load_a_program),
        COMMAND_TEST(capture_that_is_given_twice_gets_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
