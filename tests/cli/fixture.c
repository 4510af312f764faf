/* Runs the real command in a scratch folder, and reads what it printed. */
#include "fixture.h"

#include <math.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static struct result result;
static char scratch[64];

static char *read_whole(const char *path) {
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    char *text = NULL;
    size_t size = 0;
    if (getdelim(&text, &size, '\0', file) < 0) {
        free(text);
        text = strdup("");
    }
    assert_int_equal(fclose(file), 0);
    return text;
}

static void forget_result(void) {
    free((void *)result.out);
    free((void *)result.err);
    json_decref(result.json);
    result = (struct result){0};
}

const struct result *shell(const char *line) {
    forget_result();
    setenv("TEST_LINE", line, true);
    setenv("TEST_PROGRAMS", PROGRAM_FOLDER, true);
    const int status = system("PATH=\"$TEST_PROGRAMS:$PATH\"; (eval \"$TEST_LINE\") >../out 2>../err </dev/null");
    result.code = WEXITSTATUS(status);
    result.out = read_whole("../out");
    result.err = read_whole("../err");
    result.json = json_loads(result.out, JSON_REJECT_DUPLICATES, NULL);
    return &result;
}

json_t *shell_json(const char *line) {
    if (shell(line)->code != 0 || !result.json)
        fail_msg("%s gave %d:\n%s%s", line, result.code, result.out, result.err);
    return result.json;
}

void expect_refusal(const char *line, int code, const char *cause) {
    if (shell(line)->code != code || *result.out || !strstr(result.err, cause))
        fail_msg("%s gave %d, not %d and \"%s\":\n%s%s", line, result.code, code, cause, result.out, result.err);
}

void make_capture(const char *path, struct scene scene) {
    assert_true(write_scene(path, scene));
}

json_t *value_at(json_t *json, const char *keys) {
    for (const char *key = keys; json && *key;) {
        const size_t length = strcspn(key, ".");
        json = json_is_array(json) ? json_array_get(json, strtoul(key, NULL, 10)) : json_object_getn(json, key, length);
        key += length + (key[length] == '.');
    }
    if (!json)
        fail_msg("there is no %s in\n%.2000s", keys, result.out);
    return json;
}

double number_at(json_t *json, const char *keys) {
    assert_true(json_is_number(value_at(json, keys)));
    return json_number_value(value_at(json, keys));
}

const char *text_at(json_t *json, const char *keys) {
    assert_true(json_is_string(value_at(json, keys)));
    return json_string_value(value_at(json, keys));
}

json_t *scope_at(json_t *json, const char *path) {
    json_t *scopes = value_at(json, "scopes");
    for (size_t i = 0; i < json_array_size(scopes); i++)
        if (strcmp(text_at(json_array_get(scopes, i), "path"), path) == 0)
            return json_array_get(scopes, i);
    fail_msg("there is no scope %s", path);
    return NULL;
}

void assert_near(double value, double expected, double tolerance_fraction) {
    if (!(fabs(value - expected) <= fabs(expected) * tolerance_fraction))
        fail_msg("%g is not within %g%% of %g", value, tolerance_fraction * 100, expected);
}

void assert_holds(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in\n%s", part, text);
}

int enter_scratch_folder(void **state) {
    (void)state;
    (void)snprintf(scratch, sizeof scratch, "scratch-XXXXXX");
    return !mkdtemp(scratch) || chdir(scratch) || system("mkdir work") || chdir("work");
}

int leave_scratch_folder(void **state) {
    (void)state;
    forget_result();
    return chdir("../..") || setenv("TEST_SCRATCH", scratch, true) || system("rm -r \"$TEST_SCRATCH\"");
}
