/* How the analysis allocates. It checks for no failure: the allocator of a host that it is given must never return
 * null. */
#ifndef GPULAP_ANALYSIS_ALLOCATE_H
#define GPULAP_ANALYSIS_ALLOCATE_H

#include "base/array.h"

/* Appends an item that is not initialised to a GPULAP_ARRAY, and returns its address. */
#define APPEND_TO(host, array) \
    ((void)gpulap_array_reserve(host, array, (array)->count + 1), &(array)->items[(array)->count++])

/* A new string, for gpulap_free. */
GPULAP_PRINTF(2) char *allocate_text(struct host *host, const char *format, ...);

/* Replaces such a string with a longer one. */
GPULAP_PRINTF(3) void append_text(struct host *host, char **text, const char *format, ...);

#endif
