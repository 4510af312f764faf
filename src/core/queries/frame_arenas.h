/* The queries and the host memory of one frame: an arena for each kind of segment.
 *
 * An arena begins with as many segments as recent frames needed, and recorders take ranges from it with one
 * compare-and-swap. Only a frame that outgrows it takes a lock. Nothing leaves an arena until the frame retires, so
 * there is no ABA problem.
 *
 * On a device without host query reset, a frame is also given the dirty pages. Its first resolve records their reset,
 * and then a write to each page's readback slot. A page is ready only once that frame has retired and the write is
 * seen, so a reset that runs late or is discarded can never let an old value through. */
#ifndef GPULAP_CORE_QUERIES_FRAME_ARENAS_H
#define GPULAP_CORE_QUERIES_FRAME_ARENAS_H

#include "core/queries/free_list.h"

struct arena {
    struct free_list *free_list;
    struct segment head; /* always full; the segments follow it */
    _Atomic(struct segment *) current;
    _Atomic uint32_t failures; /* requests that found no segment */
    bool is_side_work;
};

struct frame_arenas {
    struct arena of_kind[SEGMENT_KINDS];
    struct segment *to_reset[PAGE_KINDS];
    _Atomic bool has_recorded_resets;
};

/* The lists of pages that a frame's commands refer to. */
struct frame_pages {
    struct segment *written[PAGE_KINDS];
    struct segment *reset[PAGE_KINDS];
};

enum arena_use {
    ARENAS_FOR_FRAME,
    ARENAS_FOR_SIDE_WORK, /* it is small and may be pending for long, so it begins with nothing */
    ARENAS_FOR_RESULTS    /* the frame holds only recordings without queries of their own, and takes no page */
};

/* `free_lists` has one of each kind. */
void gpulap_arenas_begin(struct frame_arenas *arenas, struct free_list *free_lists, enum arena_use use);

/* Takes between `least` and `most` queries or words, both at most a segment's. False if no segment can be had. */
bool gpulap_arena_take(struct arena *arena, uint32_t least, uint32_t most, struct segment_range *range);

/* Between `least` and `*words` words, or null. Sets `*words` to how many. */
uint64_t *gpulap_arenas_take_words(struct frame_arenas *arenas, uint32_t least, uint32_t *words);

/* Zeroed memory for one struct, or null. */
void *gpulap_arenas_allocate(struct frame_arenas *arenas, size_t size_bytes);

/* Records the reset of the dirty pages, the first time that it is called. True if the host must see a write of it. */
bool gpulap_arenas_record_resets(struct frame_arenas *arenas, VkCommandBuffer commands);

/* Gives back the segments that were not touched, and hands over the others: the pages, and the list of chunks. */
struct segment *gpulap_arenas_end(struct frame_arenas *arenas, struct frame_pages *pages);

#endif
