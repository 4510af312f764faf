/* gpulap convert: nothing is skipped, and no file is harmed. */
#include "fixture.h"

#include <gpulap/sinks.h>

static void each_format_is_what_the_sink_writes_directly(void **state) {
    (void)state;
    const struct scene scene = {.frames = 300, .draws = 100, .noise = 0.1, .troubled = true};
    const char *const direct[] = {"a.gpulap", "a.pftrace", "a.json", "a.csv", "a.folded"};
    for (size_t i = 0; i < 5; i++)
        make_capture(direct[i], scene);
    assert_string_equal(
        shell("for x in pftrace json csv folded; do gpulap convert a.gpulap -o b.$x && cmp a.$x b.$x && echo $x; done")
            ->out,
        "pftrace\njson\ncsv\nfolded\n");
    assert_string_equal(shell("gpulap convert -oB.CSV a.gpulap; grep -c 'draw ' B.CSV")->out, "30000\n");
}

static void the_input_is_never_overwritten(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 10});
    expect_refusal("cp a.gpulap copy; gpulap convert a.gpulap -o ./a.gpulap", 2, "being read");
    expect_refusal("ln -s a.gpulap soft.csv; gpulap convert a.gpulap -o soft.csv", 2, "being read");
    expect_refusal("ln a.gpulap hard.csv; gpulap convert a.gpulap -o hard.csv", 2, "being read");
    expect_refusal("gpulap convert - -o a.gpulap <a.gpulap", 2, "being read");
    expect_refusal("gpulap convert a.gpulap -o - --format csv >>a.gpulap", 2, "being read");
    assert_int_equal(shell("cmp a.gpulap copy")->code, 0);
}

static void a_failure_leaves_the_output_as_it_was(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 1000});
    expect_refusal("echo old >b.csv; trap '' XFSZ; ulimit -f 8; gpulap convert a.gpulap -o b.csv", 2, "b.csv");
    expect_refusal("gpulap convert a.gpulap -o b.txt", 2, "b.txt");
    expect_refusal("gpulap convert a.gpulap -o .", 2, "it is a folder");
    expect_refusal("chmod a-w b.csv; gpulap convert a.gpulap -o b.csv", 2, "b.csv: it is read-only");
    expect_refusal("chmod u+w b.csv; gpulap convert a.gpulap", 2, "needs -o FILE");
    expect_refusal("printf XXXX | dd of=a.gpulap bs=1 seek=9000 conv=notrunc; gpulap convert a.gpulap -o b.csv", 2,
                   "damaged");
    assert_string_equal(shell("cat b.csv; ls -A")->out, "old\na.gpulap\nb.csv\n");
}

static void a_link_and_a_mode_outlast_the_replacement(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 10});
    assert_string_equal(shell("touch real; chmod 600 real; ln -s real b.csv; gpulap convert a.gpulap -o b.csv;"
                              "test -L b.csv && test -s real && stat -c %a real")
                            ->out,
                        "600\n");
}

static void a_file_that_is_being_written_and_a_broken_link_are_left_alone(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 10});
    gpulap_sink sink;
    assert_int_equal(gpulap_open_file_sink("live.csv", NULL, &sink), GPULAP_OK);
    expect_refusal("gpulap convert a.gpulap -o live.csv", 2, "live.csv: another program is writing it");
    assert_int_equal(sink.close(sink.user), GPULAP_OK);
    expect_refusal("ln -s nowhere/b.csv b.csv; gpulap convert a.gpulap -o b.csv", 2, "leads to no file");
}

static void pipes_carry_what_files_do(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 300, .draws = 10});
    assert_string_equal(
        shell("gpulap convert a.gpulap -o a.csv; check() { cmp - a.csv && echo $1; };"
              "cat a.gpulap | gpulap convert - -o b.csv; check stdin <b.csv;"
              "gpulap convert a.gpulap -o - --format ' .CSV ' | check stdout;"
              "mkfifo 5%p; gpulap convert a.gpulap -o 5%p --format csv & check fifo <5%p;"
              "echo old >log; gpulap convert a.gpulap -o /dev/stdout --format csv >>log; tail -n +2 log | check log")
            ->out,
        "stdin\nstdout\nfifo\nlog\n");
    assert_near(number_at(shell_json("cat a.gpulap | gpulap report - --json"), "frames.count"), 300, 0);
    expect_refusal("gpulap convert a.gpulap -o -", 2, "needs --format");
    expect_refusal("gpulap convert a.gpulap -o - --format xml", 2, "not 'xml'");
    expect_refusal("gpulap convert a.gpulap -o c.json --format csv", 2, "does not agree");
    expect_refusal("gpulap convert a.gpulap -o /dev/full --format csv", 2, "No space left");
    expect_refusal("gpulap convert - -o a.csv", 2, "is empty");
    expect_refusal("head -c 12 a.gpulap | gpulap convert - -o a.csv", 2, "nothing to convert");
    assert_int_equal(shell("cmp a.csv b.csv")->code, 0);
}

static void a_tail_of_zeros_costs_only_its_chunks(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 3000, .draws = 100, .noise = 0.1});
    shell("gpulap convert a.gpulap -o whole.csv; { head -c -4096 a.gpulap; head -c 4096 /dev/zero; } >torn.gpulap");
    const struct result *result = shell("gpulap report torn.gpulap --json");
    assert_int_equal(result->code, 0);
    assert_holds(result->err, "warning");
    assert_in_range(number_at(result->json, "frames.count"), 2400, 2999);
    result = shell("gpulap convert torn.gpulap -o torn.csv && head -c $(wc -c <torn.csv) whole.csv | cmp - torn.csv");
    assert_int_equal(result->code, 0);
    assert_holds(result->err, "warning");
}

static void a_page_goes_where_a_conversion_would(void **state) {
    (void)state;
    make_capture("a.gpulap", (struct scene){.frames = 10});
    assert_string_equal(shell("gpulap report a.gpulap --html a.html; gpulap report a.gpulap --html - | cmp - a.html;"
                              "echo old >log; gpulap report a.gpulap --html /dev/stdout >>log;"
                              "tail -n +2 log | cmp - a.html && head -n 1 log")
                            ->out,
                        "old\n");
    expect_refusal("gpulap report a.gpulap --html /dev/stdout --json", 2, "cannot both go to stdout");
    expect_refusal("cp a.gpulap copy; gpulap report - --html copy <copy", 2, "being read");
    expect_refusal("gpulap report copy --html - >>copy", 2, "being read");
    expect_refusal("chmod a-w a.html; gpulap report a.gpulap --html a.html", 2, "read-only");
    expect_refusal("ln -s nowhere link.html; gpulap report a.gpulap --html link.html", 2, "leads to no file");
    gpulap_sink sink;
    assert_int_equal(gpulap_open_file_sink("live.gpulap", NULL, &sink), GPULAP_OK);
    expect_refusal("ln live.gpulap live.html; gpulap report a.gpulap --html live.html", 2, "is writing it");
    assert_int_equal(sink.close(sink.user), GPULAP_OK);
    assert_int_equal(shell("cmp a.gpulap copy")->code, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COMMAND_TEST(each_format_is_what_the_sink_writes_directly),
        COMMAND_TEST(the_input_is_never_overwritten),
        COMMAND_TEST(a_failure_leaves_the_output_as_it_was),
        COMMAND_TEST(a_file_that_is_being_written_and_a_broken_link_are_left_alone),
        COMMAND_TEST(pipes_carry_what_files_do),
        COMMAND_TEST(a_tail_of_zeros_costs_only_its_chunks),
        COMMAND_TEST(a_page_goes_where_a_conversion_would),
        COMMAND_TEST(a_link_and_a_mode_outlast_the_replacement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
