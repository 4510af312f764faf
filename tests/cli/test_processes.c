/* gpulap mem and gpulap run. Shell scripts play the programs, and leave captures as the layer does. */
#include "fixture.h"

/* `run` only looks for the manifest, so these tests need no layer. */
#define INSTALLED                                                                                                      \
    "mkdir -p ../bin ../share/vulkan/explicit_layer.d; cp -u \"$(command -v gpulap)\" ../bin; PATH=$PWD/../bin:$PATH;" \
    "touch ../share/vulkan/explicit_layer.d/VkLayer_gpulap.json;"

static void mem_reads_a_gpu_client_from_another_proc(void **state) {
    (void)state;
    shell("mkdir -p proc/42/fd proc/42/fdinfo proc/42/task/42; cd proc/42; ln -s /dev/dri/renderD128 fd/3; echo game "
          ">comm;"
          "echo '42 (game) S 1 42 42 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 100 4096000 300' >stat; echo '1000 300 0 0 0 0 0' "
          ">statm;"
          "printf 'drm-driver:\\tamdgpu\\ndrm-client-id:\\t5\\ndrm-total-vram:\\t2 MiB\\ndrm-total-gtt:\\t8 KiB\\n' "
          ">fdinfo/3");
    json_t *sample = shell_json("gpulap mem --all --proc proc --once --json");
    assert_near(number_at(sample, "vram_bytes"), 2 << 20, 0);
    assert_near(number_at(sample, "processes.0.system_bytes"), 8192, 0);
    assert_true(json_is_null(value_at(sample, "processes.0.busy_percent")));
    assert_holds(shell("gpulap mem --pid 42 --proc proc --once")->out, "42  amdgpu    game\n");
}

static void mem_follows_a_process_until_it_ends(void **state) {
    (void)state;
    assert_true(number_at(shell_json("gpulap mem --pid $$ --once --json"), "rss_bytes") > 0);
    const struct result *result = shell("gpulap mem --json --interval 10 --pid $(sh -c 'sleep 0.3 >&2 & echo $!')");
    assert_int_equal(result->code, 0);
    assert_holds(result->out, "}\n{");
}

static void mem_names_what_is_wrong(void **state) {
    (void)state;
    expect_refusal("gpulap mem", 2, "either --pid N or --all");
    expect_refusal("gpulap mem --pid game", 2, "not 'game'");
    expect_refusal("gpulap mem --pid 2147483647", 2, "no process 2147483647");
    expect_refusal("gpulap mem --all --once --proc nowhere", 2, "nowhere");
}

static void run_adds_the_layer_and_keeps_the_users_own(void **state) {
    (void)state;
    const char *environment = shell(INSTALLED "unset VK_LAYER_PATH; VK_INSTANCE_LAYERS=mine VK_ADD_LAYER_PATH=/mine "
                                              "gpulap run --budget 1.5% --draws env")
                                  ->out;
    assert_holds(environment, "VK_INSTANCE_LAYERS=VK_LAYER_GPULAP_profiler:mine\n");
    assert_holds(environment, "/share/vulkan/explicit_layer.d:/mine\n");
    assert_holds(environment, "/work/gpulap-run-");
    assert_holds(environment, "GPULAP_BUDGET_PERCENT=1.5");
    assert_holds(environment, "GPULAP_DRAWS=1\n");
    assert_holds(shell(INSTALLED "VK_LAYER_PATH=/mine gpulap run printenv VK_LAYER_PATH")->out,
                 "explicit_layer.d:/mine\n");
}

static void run_uses_no_shell_and_passes_on_the_exit_code(void **state) {
    (void)state;
    assert_holds(shell(INSTALLED "gpulap run printf '%s|' '$HOME; *' --json")->out, "$HOME; *|--json|");
    const struct result *result = shell(INSTALLED "gpulap run --json -- sh -c 'echo noise; exit 7'");
    assert_int_equal(result->code, 7);
    assert_true(number_at(result->json, "peaks.rss_bytes") > 0);
    assert_holds(result->err, "so there is no capture");
    assert_holds(shell(INSTALLED "gpulap run sh -c true")->err, "sh gave Vulkan no work");
    expect_refusal(INSTALLED "gpulap run ./missing", 127, "No such file");
    expect_refusal(INSTALLED "touch plain; gpulap run ./plain", 126, "Permission denied");
}

static void run_passes_on_signals(void **state) {
    (void)state;
    assert_int_equal(
        shell(INSTALLED "gpulap run sh -c 'trap \"exit 9\" TERM; kill $PPID; while :; do sleep 0.01; done'")->code, 9);
    const struct result *result = shell(INSTALLED "gpulap run sh -c 'kill -HUP $PPID; exec sleep 60'");
    assert_int_equal(result->code, 129);
    assert_holds(result->out, "resident memory");
}

/* A program that leaves a copy of a file as its capture, and one that leaves a second beside it. */
#define LEAVING(file) "cp " file " \"$GPULAP_OUTPUT\";"
#define LEAVING_BESIDE(file) "cp " file " \"${GPULAP_OUTPUT%.*}.77.gpulap\";"

/* What a script prints, and then the folder's files, with N for each number. */
static const char *files_after(const char *script) {
    char line[2048];
    (void)snprintf(line, sizeof line, "%s %s; LC_ALL=C ls -A | sed 's/[0-9][0-9]*/N/g'", INSTALLED, script);
    return shell(line)->out;
}

static void run_gives_the_name_to_the_main_capture_and_reports_it(void **state) {
    (void)state;
    make_capture("../probe.gpulap", (struct scene){.frames = 1, .draws = 5000});
    make_capture("../game.gpulap", (struct scene){.frames = 30});
    make_capture("a[1].5.gpulap", (struct scene){.frames = 900});
    json_t *outcome = shell_json(INSTALLED "gpulap run --json -o 'a[1].gpulap' sh -c '" LEAVING("../probe.gpulap")
                                     LEAVING_BESIDE("../game.gpulap") "'");
    assert_int_equal(json_array_size(value_at(outcome, "files")), 2);
    assert_near(number_at(outcome, "report.frames.count"), 30, 0);
    assert_int_equal(shell("cmp ../game.gpulap 'a[1].gpulap'")->code, 0);
    assert_string_equal(files_after("rm a*; gpulap run -o b-%p.gpulap sh -c '" LEAVING("../game.gpulap") "' >&2"),
                        "b-N.gpulap\n");
}

static void run_reports_whatever_the_format(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 30});
    json_t *outcome =
        shell_json(INSTALLED "gpulap run --json -o a.csv sh -c '" LEAVING("a.gpulap") LEAVING_BESIDE("a.gpulap") "'");
    assert_near(number_at(outcome, "report.frames.count"), 30, 0);
    assert_holds(text_at(outcome, "report.capture.path"), "/work/a.csv");
    assert_string_equal(files_after("gpulap convert a.gpulap -o ../b.csv; cmp a.csv ../b.csv"),
                        "a.N.csv\na.csv\na.gpulap\n");

    outcome = shell_json(INSTALLED "gpulap run --json -o b.csv sh -c 'head -c -9 a.gpulap >\"$GPULAP_OUTPUT\"'");
    assert_holds(text_at(outcome, "files.0"), "/work/b.csv");
    assert_holds(text_at(outcome, "files.1"), ".gpulap");
}

static void run_writes_to_a_pipe_and_reports_on_stderr(void **state) {
    (void)state;
    make_capture("../a.gpulap", (struct scene){.frames = 30});
    assert_string_equal(
        files_after("gpulap run -o - --format csv sh -c 'echo noise;" LEAVING(
            "../a.gpulap") "' "
                           ">../a.csv; gpulap convert ../a.gpulap -o - --format csv | cmp - ../a.csv 2>&1"),
        "");
    const struct result *result =
        shell(INSTALLED "gpulap run -o - sh -c '" LEAVING("../a.gpulap") "' | gpulap report - --json");
    assert_near(number_at(result->json, "frames.count"), 30, 0);
    assert_holds(result->err, "frames 1 to 30");
    expect_refusal(INSTALLED "gpulap run -o - sh -c '" LEAVING("../a.gpulap") "' >/dev/full", 125, "No space left");
    assert_string_equal(files_after("true"), "sh.N.gpulap\n");
    expect_refusal(INSTALLED "gpulap run --json -o - echo started", 125, "both need stdout");
}

static void run_keeps_an_earlier_capture_unless_the_new_one_is_worth_more(void **state) {
    (void)state;
    make_capture("../none.gpulap", (struct scene){0});
    make_capture("../few.gpulap", (struct scene){.frames = 5});
    make_capture("../many.gpulap", (struct scene){.frames = 200});
    shell("echo old >a.gpulap; head -c 12 ../few.gpulap >../header; head -c -9 ../few.gpulap >../cut");
    const struct {
        const char *program, *left;
    } cases[] = {
        {"", "old\na.gpulap\n"},
        {LEAVING("../header") "kill -KILL $$", "old\na.gpulap\n"},
        {LEAVING("../none.gpulap"), "old\na.N.gpulap\na.gpulap\n"},
        {LEAVING("../cut"), "old\na.N.gpulap\na.gpulap\n"},
        {LEAVING("../few.gpulap") "exit 1", "old\na.N.gpulap\na.gpulap\n"},
        {LEAVING("../few.gpulap"), "a.gpulap\n"},
        {LEAVING("../many.gpulap") "kill -KILL $$", "a.gpulap\n"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char script[512];
        (void)snprintf(script, sizeof script,
                       "rm a*; echo old >a.gpulap; gpulap run -o a.gpulap sh -c '%s' >&2; grep -ax old a.gpulap",
                       cases[i].program);
        assert_string_equal(files_after(script), cases[i].left);
    }
    assert_string_equal(files_after("echo old >a.gpulap; gpulap run -o a.gpulap ./missing; cat a.gpulap"),
                        "old\na.gpulap\n");
    assert_string_equal(files_after("gpulap run -o a.gpulap sh -c 'set -C; cat ../few.gpulap >\"$GPULAP_OUTPUT\"' >&2;"
                                    "cmp a.gpulap ../few.gpulap 2>&1"),
                        "a.gpulap\n");
}

/* The program of one run is the whole of another, so that they overlap. */
static void overlapping_runs_each_keep_and_report_their_own(void **state) {
    (void)state;
    make_capture("../outer.gpulap", (struct scene){.frames = 30});
    make_capture("../inner.gpulap", (struct scene){.frames = 200});
    const char *const options[][2] = {{"", ""}, {"-o b.gpulap", "-o b.1080p.gpulap"}, {"-o c.csv", "-o c.csv"}};
    shell("echo old >sh.gpulap; echo '" LEAVING("../inner.gpulap") "' >../inner.sh");
    for (size_t i = 0; i < 3; i++) {
        char line[1024];
        (void)snprintf(line, sizeof line,
                       "%s gpulap run --json %s sh -c '%s gpulap run --json %s sh ../inner.sh >inner'", INSTALLED,
                       options[i][0], LEAVING("../outer.gpulap"), options[i][1]);
        json_t *outcome = shell_json(line);
        assert_near(number_at(outcome, "report.frames.count"), 30, 0);
        assert_int_equal(json_array_size(value_at(outcome, "files")), 1);
        assert_near(number_at(shell_json("cat inner"), "report.frames.count"), 200, 0);
    }
    assert_string_equal(files_after("rm inner; cmp sh.gpulap ../inner.gpulap; cmp sh.*.gpulap ../outer.gpulap;"
                                    "cmp b.gpulap ../outer.gpulap; cmp b.1080p.gpulap ../inner.gpulap"),
                        "b.Np.gpulap\nb.gpulap\nc.N.csv\nc.csv\nsh.N.gpulap\nsh.gpulap\n");
}

static void a_run_that_is_killed_loses_neither_file(void **state) {
    (void)state;
    make_capture("../a.gpulap", (struct scene){.frames = 30});
    assert_string_equal(shell(INSTALLED "echo old >a.gpulap; gpulap run -o a.gpulap sh -c '" LEAVING(
                                  "../a.gpulap") "kill -KILL $PPID'; cmp gpulap-run-* ../a.gpulap && cat a.gpulap")
                            ->out,
                        "old\n");
}

static void run_keeps_a_link_and_a_mode(void **state) {
    (void)state;
    make_capture("../a.gpulap", (struct scene){.frames = 30});
    assert_string_equal(
        files_after("echo old >real; chmod 600 real; ln -s real a.gpulap; gpulap run -o a.gpulap sh -c '" LEAVING(
            "../a.gpulap") "' >&2; cmp real ../a.gpulap && stat -c %a real"),
        "600\na.gpulap\nreal\n");
}

static void run_refuses_before_it_starts_the_program(void **state) {
    (void)state;
    expect_refusal(INSTALLED "gpulap run -o a.txt echo started", 125, "a.txt");
    expect_refusal(INSTALLED "gpulap run -o nowhere/a.gpulap echo started", 125, "nowhere/a.gpulap");
    expect_refusal(INSTALLED "gpulap run --budget 200 echo started", 125, "at most 100%");
    expect_refusal(INSTALLED "rm -r ../share; gpulap run echo started", 125, "cannot find the layer");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COMMAND_TEST(mem_reads_a_gpu_client_from_another_proc),
        COMMAND_TEST(mem_follows_a_process_until_it_ends),
        COMMAND_TEST(mem_names_what_is_wrong),
        COMMAND_TEST(run_adds_the_layer_and_keeps_the_users_own),
        COMMAND_TEST(run_uses_no_shell_and_passes_on_the_exit_code),
        COMMAND_TEST(run_passes_on_signals),
        COMMAND_TEST(run_gives_the_name_to_the_main_capture_and_reports_it),
        COMMAND_TEST(run_reports_whatever_the_format),
        COMMAND_TEST(run_writes_to_a_pipe_and_reports_on_stderr),
        COMMAND_TEST(run_keeps_an_earlier_capture_unless_the_new_one_is_worth_more),
        COMMAND_TEST(overlapping_runs_each_keep_and_report_their_own),
        COMMAND_TEST(a_run_that_is_killed_loses_neither_file),
        COMMAND_TEST(run_keeps_a_link_and_a_mode),
        COMMAND_TEST(run_refuses_before_it_starts_the_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
