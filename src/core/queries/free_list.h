/* The idle segments of one kind. It grows to what recent frames needed, and shrinks again. */
#ifndef GPULAP_CORE_QUERIES_FREE_LIST_H
#define GPULAP_CORE_QUERIES_FREE_LIST_H

#include "core/queries/page.h"
#include "core/queries/peak.h"

struct free_list {
    struct page_allocator *pages;
    enum segment_kind kind;
    uint32_t segment_size; /* in queries or words */
    /* The device lacks host query reset. New and used pages then wait in `dirty` for a frame to reset them, so none can
     * be made at the moment when it is needed. */
    bool needs_gpu_reset;
    _Atomic uint32_t total; /* idle or not */

    struct mutex lock; /* guards the rest, and changes of `total` */
    struct segment *ready;
    struct segment *dirty;
    struct recent_peak demand; /* the segments that one frame wants */
    uint32_t spare;            /* with `needs_gpu_reset`: how many more to keep ready for side work */
};

void gpulap_free_list_init(struct free_list *list, struct page_allocator *pages, enum segment_kind kind);

/* Every segment has come back. */
void gpulap_free_list_free(struct free_list *list);

/* Takes a list of as many as recent frames needed, or as are ready. */
struct segment *gpulap_free_list_take_for_frame(struct free_list *list);

/* Links one more after `last`, unless another thread has just done so, and returns it. Null if none can be had. */
struct segment *gpulap_free_list_extend(struct free_list *list, struct segment *last, bool is_side_work);

/* Says how many a frame wanted, or that side work found none. */
void gpulap_free_list_note_demand(struct free_list *list, uint32_t wanted, bool needs_spare);

/* Takes back a list. The used queries of a page are reset now if the host can do that. */
void gpulap_free_list_put(struct free_list *list, struct segment *segments);

/* Takes the list of dirty pages, with new ones added while the ready ones would not cover another frame. */
struct segment *gpulap_free_list_take_dirty(struct free_list *list, uint32_t least_demand);

/* Destroys idle segments beyond what this many frames need; with 0, all of them. */
void gpulap_free_list_trim(struct free_list *list, uint32_t frame_count);

#endif
