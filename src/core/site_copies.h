/* Copies of the sites that recordings point to, so that the library which holds the originals can be unloaded. */
#ifndef GPULAP_CORE_SITE_COPIES_H
#define GPULAP_CORE_SITE_COPIES_H

#include "base/map.h"

struct gpu;

/* Zero is empty. A copy lasts as long as the profiler, and serves every site with the same content. */
struct site_copies {
    struct map by_content;
    struct map by_address; /* during one gpulap_copy_sites: later, another library may lie at the same address */
};

/* Points the latest frame, and each recording that has ended, at copies. */
void gpulap_copy_sites(struct gpu *gpu);

void gpulap_site_copies_free(struct host *host, struct site_copies *copies);

#endif
