/* Users' text: measuring a name, and making one safe to show. */
#ifndef GPULAP_BASE_TEXT_H
#define GPULAP_BASE_TEXT_H

#include "base/host.h"

#include <string.h>

/* Reports a name that is too long, and returns where to cut it so that no UTF-8 sequence is split. */
size_t gpulap_text_cut_name(struct host *host, const char *name);

/* How many bytes of a name to keep. */
static inline size_t gpulap_text_name_length(struct host *host, const char *name) {
    const size_t length = strlen(name);
    return GPULAP_LIKELY(length <= GPULAP_MAX_NAME_BYTES) ? length : gpulap_text_cut_name(host, name);
}

/* A copy of a name for gpulap_free, or null. */
char *gpulap_text_copy_name(struct host *host, const char *name);

/* Replaces what a terminal would obey, C0 and C1 controls and direction overrides, with '?'. */
void gpulap_text_make_printable(char *text);

#endif
