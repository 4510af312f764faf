/* Guards against a frame that is retired before its fence.
 *
 * A command buffer whose results are missing at retire was either discarded or is still running, and Vulkan cannot be
 * asked which. So the frame's pages are not reset or destroyed until later work on the same queue has finished. If the
 * results turn up meanwhile, the engine is told that it retired too soon. */
#ifndef GPULAP_CORE_FRAME_UNFINISHED_H
#define GPULAP_CORE_FRAME_UNFINISHED_H

#include "core/frame/frame_info.h"
#include "core/record/pending_frame.h"

/* Where no later work proves anything, pages are held for this many retires: twice the most frames in flight. */
#define GPULAP_MAX_HELD_FRAMES (2 * GPULAP_MAX_RING_DEPTH)

/* What a retiring frame's results show. Queues are sets of bits. */
struct unfinished_work {
    struct frame_info frame;
    uint32_t finished_queues; /* a stamp has arrived from these */
    uint32_t missing_queues;  /* and one is missing from these */

    /* One of the missing stamps, to look for later. Null once it has turned up. */
    struct page *page;
    uint32_t query;
    uint32_t queue;
    bool is_copied; /* it would turn up in mapped memory */
    bool is_reported;

    uint32_t age; /* in retires */
    struct frame_pages pages;
};

struct unfinished {
    struct device *device;
    struct free_list *free_lists;
    _Atomic uint32_t count;
    struct mutex lock;                                       /* guards the next, and changes of the count */
    struct unfinished_work held[GPULAP_MAX_HELD_FRAMES + 1]; /* the oldest first */
};

void gpulap_unfinished_init(struct unfinished *unfinished, struct device *device, struct free_list *free_lists);

/* The GPU is idle. */
void gpulap_unfinished_free(struct unfinished *unfinished);

/* Fills in all but the pages of `work`, from recordings whose results have been collected. */
void gpulap_find_unfinished(struct device *device, const struct frame_info *frame, const struct recording *recordings,
                            struct unfinished_work *work);

/* Call at each retire; `retired` is null if the frame was not timed. Gives its pages back, or holds them if its work
 * may be running, and gives back the held ones that are now known to be unused. */
void gpulap_unfinished_update(struct unfinished *unfinished, const struct unfinished_work *retired);

#endif
