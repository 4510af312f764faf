/* Makes users' text safe for JSON, for CSV and for a terminal. */
#ifndef GPULAP_BASE_ESCAPE_H
#define GPULAP_BASE_ESCAPE_H

#include <stddef.h>

#define GPULAP_JSON_BYTES_PER_BYTE 6

/* Writes `text` without quotes or terminator, and returns the end. What is not UTF-8 becomes U+FFFD, and no control
 * character is left for a terminal to obey. `out` has GPULAP_JSON_BYTES_PER_BYTE for each byte of the text. */
char *gpulap_json_escape(char *out, const char *text);

#define GPULAP_CSV_BYTES_PER_BYTE 3

/* Writes `text` as a cell that a spreadsheet takes for text, without a terminator, and returns the end. `out` has
 * GPULAP_CSV_BYTES_PER_BYTE for each byte of the text and for one more. */
char *gpulap_csv_escape(char *out, const char *text);

/* Replaces what a terminal would obey, C0 and C1 controls and direction overrides, with '?'. */
void gpulap_text_make_printable(char *text);

/* The length of the UTF-8 sequence that `text` begins with, or 0 if that is not a valid one. */
size_t gpulap_utf8_sequence_length(const char *text);

#endif
