/* Divides pages among reusable buffers. */
#include "core/queries/suballocator.h"

#include "core/queries/peak.h"

#define BITS_PER_PAGE 64
#define FRAMES_PER_TRIM 16

static uint32_t queries_per_bit(const struct suballocator *suballocator) {
    return gpulap_page_query_count(suballocator->kind) / BITS_PER_PAGE;
}

static uint64_t bit_range(uint32_t first, uint32_t count) {
    return (((uint64_t)1 << count) - 1) << first;
}

void gpulap_suballocator_init(struct suballocator *suballocator, struct page_allocator *allocator,
                              enum segment_kind kind) {
    suballocator->allocator = allocator;
    suballocator->kind = kind;
    gpulap_mutex_init(&suballocator->lock);
}

void gpulap_suballocator_free(struct suballocator *suballocator) {
    gpulap_suballocator_trim(suballocator, true);
    gpulap_array_free(suballocator->allocator->device->host, &suballocator->pages);
    gpulap_mutex_destroy(&suballocator->lock);
}

/* This and the next give `queries` in bits of the bitmap, which the caller scales. */
static bool take_from_page(struct suballocated_page *from, uint32_t bits, struct segment_range *queries) {
    for (uint32_t first = 0; from->taken != UINT64_MAX && first + bits <= BITS_PER_PAGE; first++) {
        if (!(from->taken & bit_range(first, bits))) {
            from->taken |= bit_range(first, bits);
            from->idle_trims = 0;
            *queries = (struct segment_range){&from->page->segment, first, bits};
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
    struct page *page = gpulap_page_create(suballocator->allocator, suballocator->kind);
    if (!page)
        return false;
    page->suballocator_index = (uint32_t)count;
    atomic_store(&suballocator->has_pages, true);
    suballocator->pages.items[suballocator->pages.count++] = (struct suballocated_page){.page = page};
    return take_from_page(&suballocator->pages.items[count], bits, queries);
}

bool gpulap_suballocator_take(struct suballocator *suballocator, uint32_t count, struct segment_range *queries) {
    const uint32_t unit = queries_per_bit(suballocator);
    gpulap_lock(&suballocator->lock);
    const bool is_taken = take_from_any_page(suballocator, (count + unit - 1) / unit, queries);
    gpulap_unlock(&suballocator->lock);
    if (is_taken)
        *queries = (struct segment_range){queries->segment, queries->first * unit, queries->count * unit};
    return is_taken;
}

void gpulap_suballocator_put(struct suballocator *suballocator, struct segment_range queries) {
    const uint32_t unit = queries_per_bit(suballocator);
    gpulap_lock(&suballocator->lock);
    const size_t index = ((struct page *)queries.segment)->suballocator_index;
    suballocator->first_with_room = GPULAP_MIN(suballocator->first_with_room, index);
    suballocator->pages.items[index].taken &= ~bit_range(queries.first / unit, queries.count / unit);
    gpulap_unlock(&suballocator->lock);
}

void gpulap_suballocator_trim(struct suballocator *suballocator, bool all) {
    if (!atomic_load_explicit(&suballocator->has_pages, memory_order_relaxed))
        return;
    gpulap_lock(&suballocator->lock);
    const bool is_due = all || ++suballocator->frames_since_trim % FRAMES_PER_TRIM == 0;
    for (size_t i = is_due ? suballocator->pages.count : 0; i-- > 0;) {
        struct suballocated_page *entry = &suballocator->pages.items[i];
        if (entry->taken || (!all && ++entry->idle_trims < 2 * GPULAP_DEMAND_PERIOD_FRAMES / FRAMES_PER_TRIM))
            continue;
        struct page *page = entry->page;
        *entry = suballocator->pages.items[--suballocator->pages.count];
        entry->page->suballocator_index = (uint32_t)i;
        gpulap_page_destroy(suballocator->allocator, page);
    }
    gpulap_unlock(&suballocator->lock);
}
