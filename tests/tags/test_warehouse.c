/* Runs the manual's SQL recipe in DuckDB, and checks its figures against the report's. */
#include "cli/fixture.h"
#include "tags/tagged_game.h"

#include <stdio.h>
#include <stdlib.h>

/* The lines of the manual's Nth block in a language. */
#define BLOCK(language, number) \
    "awk '/^```/ { on = $0 == \"```" language "\" && ++n == " #number "; next } on' '" MANUAL "'"

static void recipe_gives_the_figures_of_the_report(void **state) {
    (void)state;
    shell("mkdir playtest");
    for (uint32_t i = 0; i < 6; i++) {
        char path[64];
        (void)snprintf(path, sizeof path, "playtest/%u, \"late\".gpulap", (unsigned)i);
        assert_true(
            write_tagged_game(path, (struct tagged_game){200 + 50 * i, i, "GPU; \"one\"", i % 2 ? "007" : "1e3", 100,
                                                         .noise = 0.1, .run_noise = 0.1, .hitch_chance = 0.02}));
    }
    json_t *report = json_incref(shell_json("gpulap report playtest --by build --by level --json"));
    assert_int_equal(shell("grep '^gpulap report playtest/ --per-' '" MANUAL "' | sh -e")->code, 0);
    assert_int_equal(shell(BLOCK("sql", 1) " | \"$GPULAP_DUCKDB\" -bail team.duckdb")->code, 0);

    json_t *rows = shell_json(BLOCK("sql", 2) " | \"$GPULAP_DUCKDB\" -bail -json team.duckdb");
    assert_int_equal(json_array_size(rows), 4);
    for (size_t i = 0; i < 4; i++) {
        json_t *row = json_array_get(rows, i), *group = json_array_get(value_at(report, "groups"), (i + 2) % 4);
        assert_string_equal(text_at(row, "build"), text_at(group, "by.0.value"));
        assert_string_equal(text_at(row, "level"), text_at(group, "by.1.value"));
        assert_string_equal(text_at(row, "device"), "GPU; \"one\"");
        assert_near(number_at(row, "fps"), number_at(group, "frames.time.fps"), 1e-5);
        assert_near(number_at(row, "p99_ms") * 1e6, number_at(group, "frames.time.p99_ns"), 0.004);
        assert_int_equal(number_at(row, "stutters"), number_at(group, "frames.time.stutters"));
    }
    json_decref(report);

    report = shell_json("gpulap report playtest --where build=007 --json");
    const double lighting_ns = number_at(scope_at(value_at(report, "groups.0"), "frame/lighting"), "mean_ns");
    rows = shell_json(BLOCK("sql", 3) " | \"$GPULAP_DUCKDB\" -bail -json team.duckdb");
    assert_string_equal(text_at(rows, "0.build"), "007");
    assert_near(number_at(rows, "0.mean_ms") * 1e6, lighting_ns, 1e-6);
}

int main(void) {
    if (!getenv("GPULAP_DUCKDB")) {
        puts("skipped: GPULAP_DUCKDB does not name DuckDB's program");
        const char *ci = getenv("CI");
        return ci && strcmp(ci, "true") == 0 ? 1 : 77;
    }
    const struct CMUnitTest tests[] = {COMMAND_TEST(recipe_gives_the_figures_of_the_report)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
