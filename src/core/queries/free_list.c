/* Grows and shrinks the idle segments of one kind. */
#include "core/queries/free_list.h"

/* Giving many segments back at once would be a hitch of its own. */
#define MAX_TRIMMED_AT_ONCE 16

#define MAX_SPARE_PAGES 16

static void push_segment(struct segment **list, struct segment *segment) {
    atomic_store_explicit(&segment->next, *list, memory_order_relaxed);
    *list = segment;
}

static struct segment *pop_segment(struct segment **list) {
    struct segment *segment = *list;
    if (segment) {
        *list = gpulap_segment_next(segment);
        atomic_store_explicit(&segment->next, NULL, memory_order_relaxed);
    }
    return segment;
}

static uint32_t count_segments(struct segment *list, uint32_t limit) {
    uint32_t count = 0;
    for (; list && count < limit; list = gpulap_segment_next(list))
        count++;
    return count;
}

void gpulap_free_list_init(struct free_list *list, struct page_allocator *pages, enum segment_kind kind) {
    list->pages = pages;
    list->kind = kind;
    list->segment_size = kind == SEGMENT_MEMORY ? GPULAP_CHUNK_WORDS : gpulap_page_query_count(kind);
    list->needs_gpu_reset = kind != SEGMENT_MEMORY && !pages->device->ResetQueryPool;
    gpulap_mutex_init(&list->lock);
}

void gpulap_free_list_free(struct free_list *list) {
    gpulap_free_list_trim(list, 0);
    gpulap_mutex_destroy(&list->lock);
}

/* Leaves `used` as it is where only the GPU can reset the page. */
static void reset_on_host(const struct free_list *list, struct segment *segment) {
    if (list->needs_gpu_reset)
        return;
    if (list->kind != SEGMENT_MEMORY)
        gpulap_reset_queries(list->pages->device, VK_NULL_HANDLE,
                             (struct segment_range){segment, 0, gpulap_segment_used(segment)});
    atomic_store_explicit(&segment->used, 0, memory_order_relaxed);
}

static struct segment *create_segment(struct free_list *list) {
    struct segment *segment = list->kind == SEGMENT_MEMORY
                                  ? gpulap_allocate(list->pages->device->host, sizeof(struct chunk))
                                  : (void *)gpulap_page_create(list->pages, list->kind);
    if (!segment)
        return NULL;
    atomic_init(&segment->next, NULL);
    atomic_init(&segment->used, list->segment_size);
    reset_on_host(list, segment);
    atomic_fetch_add(&list->total, 1);
    return segment;
}

struct segment *gpulap_free_list_take_for_frame(struct free_list *list) {
    struct segment *segments = NULL;
    if (!atomic_load_explicit(&list->total, memory_order_relaxed))
        return NULL; /* most programs never ask for pipeline statistics */
    gpulap_lock(&list->lock);
    gpulap_peak_tick(&list->demand);
    for (uint32_t wanted = gpulap_peak(&list->demand); wanted && list->ready; wanted--)
        push_segment(&segments, pop_segment(&list->ready));
    gpulap_unlock(&list->lock);
    return segments;
}

static struct segment *take_segment(struct free_list *list, bool is_side_work) {
    if (!list->needs_gpu_reset)
        return list->ready ? pop_segment(&list->ready) : create_segment(list);
    const uint32_t for_next_frame = is_side_work ? gpulap_peak(&list->demand) : 0;
    return count_segments(list->ready, for_next_frame + 1) > for_next_frame ? pop_segment(&list->ready) : NULL;
}

struct segment *gpulap_free_list_extend(struct free_list *list, struct segment *last, bool is_side_work) {
    gpulap_lock(&list->lock);
    struct segment *next = gpulap_segment_next(last);
    if (!next) {
        next = take_segment(list, is_side_work);
        atomic_store_explicit(&last->next, next, memory_order_release);
    }
    gpulap_unlock(&list->lock);
    return next;
}

void gpulap_free_list_note_demand(struct free_list *list, uint32_t wanted, bool needs_spare) {
    if (!wanted && !needs_spare)
        return;
    gpulap_lock(&list->lock);
    gpulap_peak_note(&list->demand, wanted);
    list->spare = GPULAP_MIN(list->spare + needs_spare, MAX_SPARE_PAGES);
    gpulap_unlock(&list->lock);
}

void gpulap_free_list_put(struct free_list *list, struct segment *segments) {
    if (!segments)
        return;
    for (struct segment *segment = segments; segment; segment = gpulap_segment_next(segment))
        reset_on_host(list, segment);
    gpulap_lock(&list->lock);
    while (segments) {
        struct segment *segment = pop_segment(&segments);
        push_segment(gpulap_segment_used(segment) ? &list->dirty : &list->ready, segment);
    }
    gpulap_unlock(&list->lock);
}

struct segment *gpulap_free_list_take_dirty(struct free_list *list, uint32_t least_demand) {
    gpulap_lock(&list->lock);
    gpulap_peak_note(&list->demand, least_demand);
    const uint32_t demand = gpulap_peak(&list->demand) + list->spare;
    struct segment *dirty = list->dirty;
    list->dirty = NULL;
    if (count_segments(list->ready, demand) < demand) {
        for (uint32_t count = count_segments(dirty, demand); count < demand; count++) {
            struct segment *segment = create_segment(list);
            if (!segment)
                break;
            push_segment(&dirty, segment);
        }
    }
    gpulap_unlock(&list->lock);
    return dirty;
}

void gpulap_free_list_trim(struct free_list *list, uint32_t frame_count) {
    if (!atomic_load_explicit(&list->total, memory_order_relaxed))
        return;
    gpulap_lock(&list->lock);
    /* A page that the GPU resets is away for twice as long. */
    const uint32_t kept = (gpulap_peak(&list->demand) + list->spare) * frame_count * (list->needs_gpu_reset ? 2 : 1);
    for (uint32_t left = frame_count ? MAX_TRIMMED_AT_ONCE : UINT32_MAX; left && atomic_load(&list->total) > kept;
         left--) {
        struct segment *segment = pop_segment(list->dirty ? &list->dirty : &list->ready);
        if (!segment)
            break;
        if (list->kind == SEGMENT_MEMORY)
            gpulap_free(list->pages->device->host, segment);
        else
            gpulap_page_destroy(list->pages, (struct page *)segment);
        atomic_fetch_sub(&list->total, 1);
    }
    gpulap_unlock(&list->lock);
}
