/* Writes JSON as it goes. The command never sets a locale, so printf's decimal point is JSON's. */
#include "cli/common/json.h"

#include "base/escape.h"
#include "cli/common/program.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define NAME_END_BYTES 60

static void break_line(struct json *json) {
    if (!json->compact)
        (void)fprintf(json->stream, "\n%*s", (int)json->depth * 2, "");
}

static FILE *begin_value(struct json *json, const char *key) {
    if (json->follows_value)
        (void)fputc(',', json->stream);
    if (json->depth)
        break_line(json);
    if (key)
        (void)fprintf(json->stream, json->compact ? "\"%s\":" : "\"%s\": ", key);
    json->follows_value = true;
    return json->stream;
}

static void open_level(struct json *json, const char *key, bool is_array) {
    (void)fputc(is_array ? '[' : '{', begin_value(json, key));
    json->arrays = json->arrays << 1 | is_array;
    json->depth++;
    json->follows_value = false;
}

void json_object(struct json *json, const char *key) {
    open_level(json, key, false);
}

void json_array(struct json *json, const char *key) {
    open_level(json, key, true);
}

void json_end(struct json *json) {
    json->depth--;
    if (json->follows_value)
        break_line(json);
    (void)fputs(json->arrays & 1 ? "]" : json->depth ? "}" : "}\n", json->stream);
    json->arrays >>= 1;
    json->follows_value = true;
}

void json_text(struct json *json, const char *key, const char *text) {
    FILE *stream = begin_value(json, key);
    if (!text) {
        (void)fputs("null", stream);
        return;
    }
    char *escaped = allocate_zeroed(strlen(text) + 1, GPULAP_JSON_BYTES_PER_BYTE);
    gpulap_json_escape(escaped, text);
    (void)fputc('"', stream);
    for (const char *at = escaped; *at; at++)
        (void)(*at == '<' && json->compact ? fputs("\\u003c", stream) : fputc(*at, stream));
    (void)fputc('"', stream);
    release(escaped);
}

void json_name(struct json *json, const char *key, const char *name) {
    const size_t length = name ? strlen(name) : 0;
    const bool is_cut = json->is_bounded && length > (size_t)2 * NAME_END_BYTES;
    char *cut = is_cut ? format_text("%.*s...%s", NAME_END_BYTES, name, name + length - NAME_END_BYTES) : NULL;
    json_text(json, key, is_cut ? cut : name);
    release(cut);
}

void json_number(struct json *json, const char *key, double number) {
    if (isfinite(number))
        (void)fprintf(begin_value(json, key), "%.*g", number == round(number) ? 19 : 6, number);
    else
        json_text(json, key, NULL);
}

void json_rounded(struct json *json, const char *key, double number) {
    json_number(json, key, round(number));
}

void json_count(struct json *json, const char *key, uint64_t count) {
    (void)fprintf(begin_value(json, key), "%" PRIu64, count);
}

void json_bool(struct json *json, const char *key, bool value) {
    (void)fputs(value ? "true" : "false", begin_value(json, key));
}
