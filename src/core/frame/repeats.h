/* Tells apart the scopes of one frame that have nothing but their order to go by, by adding " #2" and so on. */
#ifndef GPULAP_CORE_FRAME_REPEATS_H
#define GPULAP_CORE_FRAME_REPEATS_H

#include "model/names.h"

#include <gpulap/frame.h>

/* Zero is empty. It holds the new names until it is cleared. */
struct repeats {
    struct map counts; /* by a hash of the path */
    struct names names;
};

/* Renames a scope unless it is the first of its path. One that `continues` the last has the same number. */
void gpulap_number_repeat(struct host *host, struct repeats *repeats, gpulap_scope *scopes, uint32_t index,
                          bool continues);

void gpulap_repeats_clear(struct repeats *repeats);
void gpulap_repeats_free(struct host *host, struct repeats *repeats);

#endif
