/* Makes users' text safe for JSON, for CSV and for a terminal. */
#include "base/escape.h"

#include <stdbool.h>
#include <string.h>

size_t gpulap_utf8_sequence_length(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text, lead = bytes[0];
    if (lead < 0x80)
        return 1;
    /* The range of the second byte rules out overlong forms, surrogates and what lies past U+10FFFF. */
    const unsigned lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    const unsigned highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (lead < 0xc2 || lead > 0xf4 || bytes[1] < lowest || bytes[1] > highest)
        return 0;
    const size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    for (size_t i = 2; i < length; i++)
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

static char *put_json_code_point(char *out, unsigned code_point) {
    *out++ = '\\';
    *out++ = 'u';
    for (int shift = 12; shift >= 0; shift -= 4)
        *out++ = "0123456789abcdef"[code_point >> shift & 0xf];
    return out;
}

char *gpulap_json_escape(char *out, const char *text) {
    while (*text) {
        const size_t length = gpulap_utf8_sequence_length(text);
        const unsigned char lead = (unsigned char)text[0], next = (unsigned char)text[1];
        if (!length) {
            out = put_json_code_point(out, 0xfffd);
        } else if (lead < 0x20 || lead == 0x7f || (lead == 0xc2 && next < 0xa0)) {
            out = put_json_code_point(out, length == 1 ? lead : next);
        } else {
            if (lead == '"' || lead == '\\')
                *out++ = '\\';
            out = (char *)memcpy(out, text, length) + length;
        }
        text += length ? length : 1;
    }
    return out;
}

/* U+202A to U+202E and U+2066 to U+2069, which would reorder the rest of the line. */
static bool is_direction_override(const unsigned char *byte) {
    return byte[0] == 0xe2 && ((byte[1] == 0x80 && byte[2] >= 0xaa && byte[2] <= 0xae) ||
                               (byte[1] == 0x81 && byte[2] >= 0xa6 && byte[2] <= 0xa9));
}

void gpulap_text_make_printable(char *text) {
    for (unsigned char *byte = (unsigned char *)text; *byte; byte++) {
        if (byte[0] == 0xc2 && byte[1] >= 0x80 && byte[1] < 0xa0)
            byte[0] = byte[1] = '?';
        else if (is_direction_override(byte))
            memset(byte, '?', 3);
        else if (*byte < 0x20 || *byte == 0x7f)
            *byte = '?';
    }
}

/* A spreadsheet makes a formula of a cell that begins with one of these, and a number or a date of one that has no
 * letter. An apostrophe in front keeps it text. */
static bool needs_apostrophe(const char *text) {
    const char *first = text + strspn(text, " ");
    return *first && (strchr("=+-@\t\r\n'", *first) || !first[strspn(first, "0123456789 .,:/%eE+-")]);
}

char *gpulap_csv_escape(char *out, const char *text) {
    const bool is_quoted = text[strcspn(text, "\",;\t\r\n")] != '\0';
    if (is_quoted)
        *out++ = '"';
    if (needs_apostrophe(text))
        *out++ = '\'';
    while (*text) {
        const size_t length = (unsigned char)*text < 0x80 ? 1 : gpulap_utf8_sequence_length(text);
        if (*text == '"')
            *out++ = '"';
        const char *bytes = length ? text : "\xef\xbf\xbd";
        for (size_t i = 0; i < (length ? length : 3); i++)
            *out++ = bytes[i];
        text += length ? length : 1;
    }
    if (is_quoted)
        *out++ = '"';
    return out;
}
