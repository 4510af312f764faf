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
    assert_holds(environment, "/work/env.gpulap\n");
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
    assert_holds(result->err, "sh gave Vulkan no work");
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

static void run_reports_the_largest_new_capture(void **state) {
    (void)state;
    make_capture("probe.gpulap", (struct scene){0});
    make_capture("game.gpulap", (struct scene){.frames = 30});
    make_capture("a[1].5.gpulap", (struct scene){.frames = 900});
    json_t *outcome = shell_json(INSTALLED "gpulap run --json -o 'a[1].gpulap' sh -c "
                                           "'cp probe.gpulap \"$GPULAP_OUTPUT\"; cp game.gpulap a\\[1].77-2.gpulap'");
    assert_int_equal(json_array_size(value_at(outcome, "files")), 2);
    assert_near(number_at(outcome, "report.frames.count"), 30, 0);
    assert_holds(shell(INSTALLED "gpulap run -o b-%p.gpulap cp game.gpulap b-12.gpulap")->out, "frames 1 to 30");
}

static void run_reports_whatever_the_format(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 30});
    json_t *outcome =
        shell_json(INSTALLED "gpulap run --json -o a.csv sh -c "
                             "'cp a.gpulap \"$GPULAP_OUTPUT\"; cp a.gpulap \"${GPULAP_OUTPUT%.*}.77.gpulap\"'");
    assert_near(number_at(outcome, "report.frames.count"), 30, 0);
    assert_holds(text_at(outcome, "report.capture.path"), "/work/a.csv");
    assert_string_equal(shell("gpulap convert a.gpulap -o ../b.csv; cmp a.csv ../b.csv && ls -A")->out,
                        "a.77.csv\na.csv\na.gpulap\n");

    outcome = shell_json(INSTALLED "gpulap run --json -o b.csv sh -c 'head -c -9 a.gpulap >\"$GPULAP_OUTPUT\"'");
    assert_holds(text_at(outcome, "files.0"), "/work/b.csv");
    assert_holds(text_at(outcome, "files.1"), "-b.gpulap");
}

static void run_keeps_an_earlier_capture_until_there_is_a_new_one(void **state) {
    (void)state;
    assert_string_equal(shell(INSTALLED "echo old >a.gpulap; gpulap run -o a.gpulap true >&2;"
                                        "gpulap run -o a.gpulap ./missing; cat a.gpulap; ls -A")
                            ->out,
                        "old\na.gpulap\n");
    assert_string_equal(shell(INSTALLED "gpulap run -o a.gpulap sh -c 'set -C; echo new >\"$GPULAP_OUTPUT\"' >&2;"
                                        "cat a.gpulap; ls -A")
                            ->out,
                        "new\na.gpulap\n");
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
        COMMAND_TEST(run_reports_the_largest_new_capture),
        COMMAND_TEST(run_reports_whatever_the_format),
        COMMAND_TEST(run_keeps_an_earlier_capture_until_there_is_a_new_one),
        COMMAND_TEST(run_refuses_before_it_starts_the_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
