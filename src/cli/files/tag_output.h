/* Tags as text and as JSON, for the report and the diff. */
#ifndef GPULAP_CLI_TAG_OUTPUT_H
#define GPULAP_CLI_TAG_OUTPUT_H

#include "analysis/tags/tag_counts.h"
#include "cli/common/json.h"

/* Both take sorted counts. The first prints a line for each key, of `frames` in all, and for the device and the
 * driver too unless they are named already. */
void print_tags(const struct tag_counts *counts, uint64_t frames, bool is_device_named);
void write_tags(struct json *json, const struct tag_counts *counts, bool is_one_capture);

/* Prints " with KEY=VALUE, ...", or nothing if there are none. */
void print_conditions(const tag_conditions *conditions);

/* Lists on stderr which keys and values there are, after an error that no frame has the tags that were asked for. It
 * sorts the counts. */
void say_known_tags(struct tag_counts *counts);

/* Says that no frame of `source` meets the conditions of an option, and lists the tags as above. */
void say_no_match(const char *source, const tag_conditions *conditions, struct tag_counts *counts);

#endif
