/* Copies of the sites that recordings point to, so that the library which holds the originals can be unloaded. */
#ifndef GPULAP_CORE_FRAME_SITE_COPIES_H
#define GPULAP_CORE_FRAME_SITE_COPIES_H

#include "base/map.h"
#include "core/record/recording.h"

/* Set the host and leave the rest zero. A copy lasts as long as the profiler, and serves all sites like it. */
struct site_copies {
    struct host *host;
    struct map by_content;
    struct map by_address; /* a cache, until gpulap_forget_site_addresses */
};

/* Points a scope, and its name if that is its site's, at the copy. */
void gpulap_copy_site_of_scope(struct site_copies *copies, gpulap_scope *scope);

/* Does the same in a recording that has ended. `copies` is a struct site_copies. */
void gpulap_copy_sites_of_recording(void *copies, struct recording *recording);

/* Call after those: later, another library may lie at the same address. */
static inline void gpulap_forget_site_addresses(struct site_copies *copies) {
    gpulap_map_free(copies->host, &copies->by_address);
}

void gpulap_site_copies_free(struct site_copies *copies);

#endif
