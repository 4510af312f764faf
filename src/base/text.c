/* Users' text: measuring a name, and making one safe to show. */
#include "base/text.h"

size_t gpulap_text_cut_name(struct host *host, const char *name) {
    gpulap_log_misuse(host, GPULAP_ERROR_NAME_LIMIT, "the name \"%.48s...\" is cut to the limit of %d bytes", name,
                      GPULAP_MAX_NAME_BYTES);
    size_t length = GPULAP_MAX_NAME_BYTES;
    while (length > GPULAP_MAX_NAME_BYTES - 3 && ((unsigned char)name[length] & 0xc0) == 0x80)
        length--;
    return length;
}

char *gpulap_text_copy_name(struct host *host, const char *name) {
    const size_t length = gpulap_text_name_length(host, name);
    char *copy = gpulap_allocate_zeroed(host, length + 1);
    return copy ? memcpy(copy, name, length) : NULL;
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
