/* Hands out a frame's queries and memory without a lock, and has the GPU reset pages where the host cannot. */
#include "core/queries/frame_arenas.h"

#include "base/prefetch.h"
#include "core/queries/block.h"

#include <string.h>

/* After this many failures a frame stops asking, or each of its scopes would pay for a failing driver call. */
#define MAX_ARENA_FAILURES 8

static const struct device *device_of_arenas(const struct frame_arenas *arenas) {
    return arenas->of_kind[0].free_list->pages->device;
}

/* The word in mapped memory that the GPU sets after it has reset the page. */
static uint64_t *reset_marker(struct segment *page) {
    return ((struct page *)page)->readback.results + GPULAP_SLOT_RESULTS;
}

void gpulap_arenas_begin(struct frame_arenas *arenas, struct free_list *free_lists, enum arena_use use) {
    const bool is_side_work = use == ARENAS_FOR_SIDE_WORK;
    for (int kind = 0; kind < SEGMENT_KINDS; kind++) {
        struct arena *arena = &arenas->of_kind[kind];
        struct segment *segments = is_side_work ? NULL : gpulap_free_list_take_for_frame(&free_lists[kind]);
        arena->free_list = &free_lists[kind];
        arena->is_side_work = is_side_work;
        atomic_init(&arena->head.next, segments);
        atomic_init(&arena->head.used, free_lists[kind].segment_size);
        atomic_init(&arena->current, segments ? segments : &arena->head);
        atomic_init(&arena->failures, 0);
    }
    atomic_init(&arenas->has_recorded_resets, false);
    for (int kind = 0; kind < PAGE_KINDS; kind++) {
        /* A page of timestamps is reset before any scope asks for one, which halves the untimed frames at the start. */
        const bool is_surely_needed = kind == SEGMENT_TIMESTAMPS && device_of_arenas(arenas)->queues[0].valid_bits;
        const bool resets = free_lists[kind].needs_gpu_reset && use == ARENAS_FOR_FRAME;
        arenas->to_reset[kind] = resets ? gpulap_free_list_take_dirty(&free_lists[kind], is_surely_needed) : NULL;
        for (struct segment *page = arenas->to_reset[kind]; page; page = gpulap_segment_next(page))
            *reset_marker(page) = 0;
    }
}

bool gpulap_arena_take(struct arena *arena, uint32_t least, uint32_t most, struct segment_range *range) {
    const uint32_t size = gpulap_segment_used(&arena->head);
    for (;;) {
        struct segment *segment = atomic_load_explicit(&arena->current, memory_order_acquire);
        gpulap_prefetch(&segment->used, 1, true); /* one move of the cache line rather than two */
        uint32_t used = gpulap_segment_used(segment);
        while (size - used >= least) {
            const uint32_t count = GPULAP_MIN(most, size - used);
            if (atomic_compare_exchange_weak_explicit(&segment->used, &used, used + count, memory_order_relaxed,
                                                      memory_order_relaxed)) {
                *range = (struct segment_range){segment, used, count};
                return true;
            }
        }
        struct segment *next = gpulap_segment_next(segment);
        if (!next && atomic_load_explicit(&arena->failures, memory_order_relaxed) < MAX_ARENA_FAILURES)
            next = gpulap_free_list_extend(arena->free_list, segment, arena->is_side_work);
        if (!next) {
            atomic_fetch_add_explicit(&arena->failures, 1, memory_order_relaxed);
            return false;
        }
        atomic_compare_exchange_strong(&arena->current, &segment, next);
    }
}

uint64_t *gpulap_arenas_take_words(struct frame_arenas *arenas, uint32_t least, uint32_t *words) {
    struct segment_range range;
    if (!gpulap_arena_take(&arenas->of_kind[SEGMENT_MEMORY], least, *words, &range))
        return NULL;
    *words = range.count;
    /* Another core read this memory last. Fetching it now spares each store, and the driver behind it, the wait. */
    uint64_t *memory = ((struct chunk *)range.segment)->words + range.first;
    gpulap_prefetch(memory, range.count * sizeof *memory, true);
    return memory;
}

void *gpulap_arenas_allocate(struct frame_arenas *arenas, size_t size_bytes) {
    uint32_t words = GPULAP_WORDS(size_bytes);
    void *memory = gpulap_arenas_take_words(arenas, words, &words);
    return memory ? memset(memory, 0, size_bytes) : NULL;
}

bool gpulap_arenas_record_resets(struct frame_arenas *arenas, VkCommandBuffer commands) {
    const struct device *device = device_of_arenas(arenas);
    if (device->ResetQueryPool || atomic_exchange(&arenas->has_recorded_resets, true))
        return false;
    bool wrote = false;
    for (int kind = 0; kind < PAGE_KINDS; kind++) {
        for (struct segment *page = arenas->to_reset[kind]; page; page = gpulap_segment_next(page)) {
            const struct readback_slot *slot = &((struct page *)page)->readback;
            gpulap_reset_queries(device, commands, (struct segment_range){page, 0, gpulap_segment_used(page)});
            device->CmdFillBuffer(commands, slot->buffer, slot->offset_bytes + GPULAP_SLOT_RESULTS * sizeof(uint64_t),
                                  sizeof(uint64_t), 1);
            wrote = true;
        }
    }
    return wrote;
}

/* Returns the list of the segments that were touched. */
static struct segment *end_arena(struct arena *arena) {
    struct free_list *free_list = arena->free_list;
    struct segment *last = atomic_load(&arena->current);
    if (last == gpulap_segment_next(&arena->head) && !gpulap_segment_used(last))
        last = &arena->head;
    gpulap_free_list_put(free_list, gpulap_segment_next(last));
    atomic_store_explicit(&last->next, NULL, memory_order_relaxed);

    /* Without host reset no page can be added during a frame, so each request that failed counts as demand: for the two
     * queries of a scope, and two more to spare. */
    const uint64_t failures = free_list->needs_gpu_reset ? atomic_load(&arena->failures) : 0;
    uint32_t wanted = failures ? (uint32_t)(failures * 4 / free_list->segment_size) + 1 : 0;
    struct segment *touched = gpulap_segment_next(&arena->head);
    for (struct segment *segment = touched; segment; segment = gpulap_segment_next(segment))
        wanted++;
    gpulap_free_list_note_demand(free_list, arena->is_side_work ? 0 : wanted, arena->is_side_work && failures);
    return touched;
}

static void explain_missing_resets(const struct frame_arenas *arenas) {
    struct host *host = device_of_arenas(arenas)->host;
    if (atomic_load(&arenas->has_recorded_resets) || arenas->of_kind[0].is_side_work)
        gpulap_log_warning(
            host, GPULAP_ERROR_NEEDS_RESET,
            "scopes are untimed until the resets from gpulap_resolve have run; enable hostQueryReset and "
            "declare GPULAP_FEATURE_HOST_QUERY_RESET to time them at once");
    else
        gpulap_log_misuse(host, GPULAP_ERROR_NEEDS_RESET,
                          "scopes are untimed: call gpulap_resolve in each frame, on a graphics or compute queue, or "
                          "enable hostQueryReset and declare GPULAP_FEATURE_HOST_QUERY_RESET");
}

struct segment *gpulap_arenas_end(struct frame_arenas *arenas, struct frame_pages *pages) {
    bool lacked_resets = false;
    for (int kind = 0; kind < PAGE_KINDS; kind++) {
        struct arena *arena = &arenas->of_kind[kind];
        for (struct segment *page = arenas->to_reset[kind]; page; page = gpulap_segment_next(page))
            if (*reset_marker(page))
                atomic_store(&page->used, 0);
        lacked_resets |= arena->free_list->needs_gpu_reset && atomic_load(&arena->failures);
        pages->reset[kind] = arenas->to_reset[kind];
        pages->written[kind] = end_arena(arena);
    }
    if (lacked_resets)
        explain_missing_resets(arenas);
    return end_arena(&arenas->of_kind[SEGMENT_MEMORY]);
}
