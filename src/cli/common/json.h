/* Writes JSON as it goes. `key` names a member, and is null for an array's item or the whole document. */
#ifndef GPULAP_CLI_JSON_H
#define GPULAP_CLI_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Set the first three, and leave the rest zero. */
struct json {
    FILE *stream;
    bool compact;    /* one line, which is also safe inside an HTML <script> */
    bool is_bounded; /* long names and long lists are cut short, which bounds the size of the offline page */
    bool follows_value;
    unsigned depth;
    uint32_t arrays; /* a bit for each open level that is an array */
};

void json_object(struct json *json, const char *key);
void json_array(struct json *json, const char *key);
void json_end(struct json *json);

/* A null text and a number that is not finite are written as null. */
void json_text(struct json *json, const char *key, const char *text);
void json_number(struct json *json, const char *key, double number);
void json_rounded(struct json *json, const char *key, double number);
void json_count(struct json *json, const char *key, uint64_t count);
void json_bool(struct json *json, const char *key, bool value);

/* A name from the capture. Where the JSON is bounded, a long one keeps only its two ends. */
void json_name(struct json *json, const char *key, const char *name);

#endif
