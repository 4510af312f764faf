/* Runs the real command in a scratch folder, and reads what it printed. */
#ifndef TESTS_CLI_FIXTURE_H
#define TESTS_CLI_FIXTURE_H

#include "scene.h"

#include <jansson.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* Valid until the next command. */
struct result {
    int code; /* as a shell gives it */
    const char *out, *err;
    json_t *json; /* `out` parsed strictly, or null */
};

/* Runs a line of shell, in which `gpulap` is the command under test. */
const struct result *shell(const char *line);

/* Runs a line that must succeed and print JSON. */
json_t *shell_json(const char *line);

/* Runs a line that must exit with `code`, print nothing, and have `cause` in its error. */
void expect_refusal(const char *line, int code, const char *cause);

void make_capture(const char *path, struct scene scene);

/* A value by its keys and indices, as in "scopes.0.name". Fails if there is none. */
json_t *value_at(json_t *json, const char *keys);
double number_at(json_t *json, const char *keys);
const char *text_at(json_t *json, const char *keys);

/* The item of "scopes" with this path. */
json_t *scope_at(json_t *json, const char *path);

void assert_near(double value, double expected, double tolerance_fraction);
void assert_holds(const char *text, const char *part);

int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);
#define COMMAND_TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch_folder, leave_scratch_folder)

#endif
