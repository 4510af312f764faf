/* Guards against a frame that is retired before its fence.
 *
 * A command buffer whose results are missing at retire was either discarded or is still running, and Vulkan cannot be
 * asked which. So the frame's pages are not reset or destroyed until later work on the same queue has finished. If the
 * results turn up meanwhile, the engine is told that it retired too soon. */
#ifndef GPULAP_CORE_UNFINISHED_H
#define GPULAP_CORE_UNFINISHED_H

#include "core/frame.h"

/* Where no later work proves anything, pages are held for this many retires. */
#define GPULAP_MAX_UNFINISHED 16

/* Lists of pages. */
struct frame_pages {
    struct unit *written[SUPPLY_PAGE_KINDS];
    struct unit *reset[SUPPLY_PAGE_KINDS]; /* see resets.h */
};

/* What a retiring frame's results show. Queues are sets of bits. */
struct unfinished_work {
    gpulap_frame_id id;
    uint64_t held_before;     /* `held_total` when the frame began */
    uint32_t finished_queues; /* a stamp has arrived from these */
    uint32_t missing_queues;  /* and one is missing from these */

    /* One of the missing stamps, to look for later. Null once it has turned up. */
    struct page *page;
    uint32_t query;
    uint32_t queue;
    bool is_copied; /* it would turn up in mapped memory */
    bool is_reported;

    uint64_t number; /* `held_total` once it was held */
    uint32_t age;    /* in retires */
    struct frame_pages pages;
};

struct unfinished {
    struct mutex lock;
    _Atomic uint32_t count;
    _Atomic uint64_t held_total;
    struct unfinished_work held[GPULAP_MAX_UNFINISHED + 1]; /* the oldest first */
};

/* Fills in `work` for a frame whose results have been read. */
void gpulap_unfinished_find(struct gpu *gpu, struct frame *frame, gpulap_frame_id id, struct unfinished_work *work);

/* Gives a retired frame's pages back, or holds them if its work may be running. Then does as the next. */
void gpulap_unfinished_put_pages(struct gpu *gpu, struct unfinished_work *work, const struct frame_pages *pages);

/* Call at each retire. Gives back what `retired`, which may be null, shows to be unused. */
void gpulap_unfinished_check(struct gpu *gpu, const struct unfinished_work *retired);

/* The GPU is idle. */
void gpulap_unfinished_release_all(struct gpu *gpu);

#endif
