/* Keeps users' names within GPULAP_MAX_NAME_BYTES. */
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
