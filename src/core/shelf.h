/* Queries for reusable buffers. These come and go one by one, so their pages are divided into lots, not bumped. */
#ifndef GPULAP_CORE_SHELF_H
#define GPULAP_CORE_SHELF_H

#include "core/page.h"

struct shelf_page {
    struct page *page;
    uint64_t taken;       /* a bit for each lot */
    uint32_t idle_frames; /* for which it has been empty */
};

struct shelf {
    GPULAP_ARRAY(struct shelf_page) pages;
    size_t first_with_room; /* those before it are full */
};

/* Takes at least `count` queries, at most a quarter of a page, which have not been reset. */
bool gpulap_shelf_take(struct gpu *gpu, struct shelf *shelf, uint32_t count, struct run *run);
void gpulap_shelf_put(struct shelf *shelf, struct run run);

/* Called once a frame, it destroys the pages that have long been empty; with `all`, every empty one. */
void gpulap_shelf_trim(struct gpu *gpu, struct shelf *shelf, bool all);

#endif
