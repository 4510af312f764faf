/* Makes users' text safe for a terminal. */
#include "base/printable.h"

#include <stdbool.h>
#include <string.h>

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
