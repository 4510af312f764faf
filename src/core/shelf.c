/* Queries for reusable buffers. */
#include "core/shelf.h"

#include "core/gpu.h"

#define LOTS_PER_PAGE 64
#define LOT_QUERIES (GPULAP_PAGE_QUERIES / LOTS_PER_PAGE)

static uint64_t lot_bits(uint32_t first_lot, uint32_t lots) {
    return (((uint64_t)1 << lots) - 1) << first_lot;
}

static bool take_lots(struct shelf_page *from, uint32_t lots, struct run *run) {
    for (uint32_t first = 0; from->taken != UINT64_MAX && first + lots <= LOTS_PER_PAGE; first++) {
        if (!(from->taken & lot_bits(first, lots))) {
            from->taken |= lot_bits(first, lots);
            from->idle_frames = 0;
            *run = (struct run){&from->page->unit, first * LOT_QUERIES, lots * LOT_QUERIES};
            return true;
        }
    }
    return false;
}

bool gpulap_shelf_take(struct gpu *gpu, struct shelf *shelf, uint32_t count, struct run *run) {
    const uint32_t lots = (count + LOT_QUERIES - 1) / LOT_QUERIES;
    while (shelf->first_with_room < shelf->pages.count &&
           shelf->pages.items[shelf->first_with_room].taken == UINT64_MAX)
        shelf->first_with_room++;
    for (size_t i = shelf->first_with_room; i < shelf->pages.count; i++)
        if (take_lots(&shelf->pages.items[i], lots, run))
            return true;
    if (!gpulap_array_reserve(gpu->host, &shelf->pages, shelf->pages.count + 1))
        return false;
    struct page *page = gpulap_page_create(gpu, SUPPLY_TIMESTAMPS);
    if (!page)
        return false;
    page->shelf_index = (uint32_t)shelf->pages.count;
    shelf->pages.items[shelf->pages.count] = (struct shelf_page){.page = page};
    return take_lots(&shelf->pages.items[shelf->pages.count++], lots, run);
}

void gpulap_shelf_put(struct shelf *shelf, struct run run) {
    const size_t index = ((struct page *)run.unit)->shelf_index;
    shelf->first_with_room = GPULAP_MIN(shelf->first_with_room, index);
    shelf->pages.items[index].taken &= ~lot_bits(run.first / LOT_QUERIES, run.count / LOT_QUERIES);
}

void gpulap_shelf_trim(struct gpu *gpu, struct shelf *shelf, bool all) {
    for (size_t i = shelf->pages.count; i-- > 0;) {
        struct shelf_page *entry = &shelf->pages.items[i];
        if (entry->taken || (!all && ++entry->idle_frames < 2 * GPULAP_DEMAND_PERIOD_FRAMES))
            continue;
        struct page *page = entry->page;
        *entry = shelf->pages.items[--shelf->pages.count];
        entry->page->shelf_index = (uint32_t)i;
        gpulap_page_destroy(gpu, page);
    }
}
