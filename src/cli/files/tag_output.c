/* Tags as text and as JSON. */
#include "cli/files/tag_output.h"

#include "cli/common/program.h"
#include "cli/common/terminal.h"

#include <inttypes.h>
#include <string.h>

#define PAGE_TAGS 100
#define MOST_LISTED_VALUES 12 /* of one key, in text */

/* With the frames of each value, unless one value has all `frames`, or that is 0. For release(). */
static char *values_text(const struct tag_count *first, const struct tag_count *end, uint64_t frames) {
    char *text = format_text("%s", "");
    for (const struct tag_count *row = first; row != end; row++) {
        if (row - first == MOST_LISTED_VALUES || !row->value) {
            append_text(&program_host, &text, ", and %s%d more", end[-1].value ? "" : "at least ", (int)(end - row));
            break;
        }
        append_text(&program_host, &text, "%s%.200s", row == first ? "" : ", ", row->value);
        if (frames && row->frames != frames)
            append_text(&program_host, &text, " (%" PRIu64 " frame%s)", row->frames, row->frames == 1 ? "" : "s");
    }
    return text;
}

static bool is_path_of_capture(const struct tag_count *row) {
    return row->is_built_in && strcmp(row->key, CAPTURE_KEY) == 0;
}

void print_tags(const struct tag_counts *counts, uint64_t frames, bool is_device_named) {
    for (size_t i = 0; i < counts->rows.count;) {
        const struct tag_count *first = &counts->rows.items[i], *end = end_of_key(counts, first);
        i += (size_t)(end - first);
        if (is_path_of_capture(first) || (is_device_named && first->is_built_in && end == first + 1))
            continue;
        char *values = values_text(first, end, frames);
        print(STYLE_DIM, "  %s: ", first->key);
        print(STYLE_PLAIN, "%s\n", values);
        release(values);
    }
}

void write_tags(struct json *json, const struct tag_counts *counts, bool is_one_capture) {
    json_array(json, "tags");
    for (size_t i = 0; i < counts->rows.count && (i < PAGE_TAGS || !json->is_bounded); i++) {
        const struct tag_count *row = &counts->rows.items[i];
        if (is_one_capture ? row->is_built_in : is_path_of_capture(row))
            continue;
        json_object(json, NULL);
        json_name(json, "key", row->key);
        if (row->value)
            json_name(json, "value", row->value);
        else
            json_text(json, "value", NULL);
        json_count(json, "frames", row->frames);
        if (is_one_capture) {
            json_count(json, "first", row->ids.first);
            json_count(json, "last", row->ids.last);
        }
        json_end(json);
    }
    json_end(json);
}

void print_conditions(const tag_conditions *conditions) {
    char *text = conditions_text(&program_host, conditions);
    print(STYLE_PLAIN, "%s%s", *text ? " with " : "", text);
    release(text);
}

void say_known_tags(struct tag_counts *counts) {
    sort_tag_counts(counts);
    for (size_t i = 0; i < counts->rows.count;) {
        const struct tag_count *first = &counts->rows.items[i], *end = end_of_key(counts, first);
        i += (size_t)(end - first);
        char *values = values_text(first, end, 0);
        if (!is_path_of_capture(first))
            say("  %s: %s", first->key, values);
        release(values);
    }
}

void say_no_match(const char *source, const tag_conditions *conditions, struct tag_counts *counts) {
    char *text = conditions_text(&program_host, conditions);
    say_error("no frame of %s has %s.%s", source, text, counts->rows.count ? " The keys and their values are:" : "");
    release(text);
    say_known_tags(counts);
}
