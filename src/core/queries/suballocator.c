/* Divides pages among reusable buffers. */
#include "core/queries/suballocator.h"

#include "core/queries/peak.h"

#define BITS_A_PAGE 64
#define QUERIES_A_BIT (GPULAP_PAGE_QUERIES / BITS_A_PAGE)

static uint64_t bit_range(uint32_t first, uint32_t count) {
    return (((uint64_t)1 << count) - 1) << first;
}

void gpulap_suballocator_init(struct suballocator *suballocator, struct page_allocator *allocator) {
    suballocator->allocator = allocator;
    gpulap_mutex_init(&suballocator->lock);
}

void gpulap_suballocator_free(struct suballocator *suballocator) {
    gpulap_suballocator_trim(suballocator, true);
    gpulap_array_free(suballocator->allocator->device->host, &suballocator->pages);
    gpulap_mutex_destroy(&suballocator->lock);
}

static bool take_from_page(struct suballocated_page *from, uint32_t bits, struct segment_range *queries) {
    for (uint32_t first = 0; from->taken != UINT64_MAX && first + bits <= BITS_A_PAGE; first++) {
        if (!(from->taken & bit_range(first, bits))) {
            from->taken |= bit_range(first, bits);
            from->idle_frames = 0;
            *queries = (struct segment_range){&from->page->segment, first * QUERIES_A_BIT, bits * QUERIES_A_BIT};
            return true;
        }
    }
    return false;
}

static bool take_from_any_page(struct suballocator *suballocator, uint32_t bits, struct segment_range *queries) {
    const size_t count = suballocator->pages.count;
    while (suballocator->first_with_room < count &&
           suballocator->pages.items[suballocator->first_with_room].taken == UINT64_MAX)
        suballocator->first_with_room++;
    for (size_t i = suballocator->first_with_room; i < count; i++)
        if (take_from_page(&suballocator->pages.items[i], bits, queries))
            return true;
    if (!gpulap_array_reserve(suballocator->allocator->device->host, &suballocator->pages, count + 1))
        return false;
    struct page *page = gpulap_page_create(suballocator->allocator, SEGMENT_TIMESTAMPS);
    if (!page)
        return false;
    page->suballocator_index = (uint32_t)count;
    suballocator->pages.items[suballocator->pages.count++] = (struct suballocated_page){.page = page};
    return take_from_page(&suballocator->pages.items[count], bits, queries);
}

bool gpulap_suballocator_take(struct suballocator *suballocator, uint32_t count, struct segment_range *queries) {
    gpulap_lock(&suballocator->lock);
    const bool is_taken = take_from_any_page(suballocator, (count + QUERIES_A_BIT - 1) / QUERIES_A_BIT, queries);
    gpulap_unlock(&suballocator->lock);
    return is_taken;
}

void gpulap_suballocator_put(struct suballocator *suballocator, struct segment_range queries) {
    gpulap_lock(&suballocator->lock);
    const size_t index = ((struct page *)queries.segment)->suballocator_index;
    suballocator->first_with_room = GPULAP_MIN(suballocator->first_with_room, index);
    suballocator->pages.items[index].taken &= ~bit_range(queries.first / QUERIES_A_BIT, queries.count / QUERIES_A_BIT);
    gpulap_unlock(&suballocator->lock);
}

void gpulap_suballocator_trim(struct suballocator *suballocator, bool all) {
    gpulap_lock(&suballocator->lock);
    for (size_t i = suballocator->pages.count; i-- > 0;) {
        struct suballocated_page *entry = &suballocator->pages.items[i];
        if (entry->taken || (!all && ++entry->idle_frames < 2 * GPULAP_DEMAND_PERIOD_FRAMES))
            continue;
        struct page *page = entry->page;
        *entry = suballocator->pages.items[--suballocator->pages.count];
        entry->page->suballocator_index = (uint32_t)i;
        gpulap_page_destroy(suballocator->allocator, page);
    }
    gpulap_unlock(&suballocator->lock);
}
