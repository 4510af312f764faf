/* Copies users' names and sites, and keeps the names within GPULAP_MAX_NAME_BYTES. */
#ifndef GPULAP_BASE_TEXT_H
#define GPULAP_BASE_TEXT_H

#include "base/escape.h"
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

#define GPULAP_ELLIPSIS "..."

/* Copies a name, or an ellipsis and as much of its end as fits. */
void gpulap_copy_name_end(char *text, size_t size, const char *name);

/* A copy of a site needs this many bytes for its texts. The second puts them at `texts`, and returns their end. */
size_t gpulap_site_text_bytes(const gpulap_site *site);
char *gpulap_site_copy(gpulap_site *copy, const gpulap_site *site, char *texts);

#endif
