/* Copies users' names and sites, and keeps the names within GPULAP_MAX_NAME_BYTES. */
#include "base/text.h"

#include <stdio.h>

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

void gpulap_copy_name_end(char *text, size_t size, const char *name) {
    const size_t length = strlen(name);
    const char *end = length < size ? name : name + length - (size - sizeof GPULAP_ELLIPSIS);
    while (end != name && (*end & 0xc0) == 0x80) /* inside a UTF-8 sequence */
        end++;
    (void)snprintf(text, size, "%s%s", end == name ? "" : GPULAP_ELLIPSIS, end);
}

size_t gpulap_site_text_bytes(const gpulap_site *site) {
    return strlen(site->name) + strlen(site->category) + strlen(site->file) + 3;
}

char *gpulap_site_copy(gpulap_site *copy, const gpulap_site *site, char *texts) {
    *copy = *site;
    const char **const fields[] = {&copy->name, &copy->category, &copy->file};
    for (size_t i = 0; i < GPULAP_COUNT_OF(fields); i++) {
        const size_t size_bytes = strlen(*fields[i]) + 1;
        *fields[i] = memcpy(texts, *fields[i], size_bytes);
        texts += size_bytes;
    }
    return texts;
}
