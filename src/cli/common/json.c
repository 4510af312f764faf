/* Writes JSON as it goes. The command never sets a locale, so printf's decimal point is JSON's. */
#include "cli/common/json.h"

#include "base/escape.h"
#include "cli/common/program.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define NAME_END_BYTES 60
#define FEW_ESCAPES 20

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

/* The characters that take more room in JSON than in the name. */
static size_t count_escapes(const char *name) {
    size_t count = 0;
    while (*name) {
        const size_t length = gpulap_utf8_sequence_length(name);
        count += !length || (unsigned char)*name < ' ' || strchr("<\"\\\x7f\xc2", *name);
        name += length ? length : 1;
    }
    return count;
}

void json_name(struct json *json, const char *key, const char *name) {
    const size_t length = name ? strlen(name) : 0;
    const size_t end = json->is_bounded && length && count_escapes(name) > FEW_ESCAPES ? FEW_ESCAPES : NAME_END_BYTES;
    const bool is_cut = json->is_bounded && length > 2 * end;
    char *cut = is_cut ? format_text("%.*s...%s", (int)end, name, name + length - end) : NULL;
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
