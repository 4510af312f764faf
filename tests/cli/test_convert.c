/* gpulap convert: nothing is skipped, and no file is harmed. */
#include "fixture.h"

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

int main(void) {
    const struct CMUnitTest tests[] = {
        COMMAND_TEST(each_format_is_what_the_sink_writes_directly),
        COMMAND_TEST(the_input_is_never_overwritten),
        COMMAND_TEST(a_failure_leaves_the_output_as_it_was),
        COMMAND_TEST(a_link_and_a_mode_outlast_the_replacement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
