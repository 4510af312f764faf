/* The JSON escaper. */
#include "base/json.h"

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
