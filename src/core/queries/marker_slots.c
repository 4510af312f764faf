/* Divides mapped memory into slots for markers. */
#include "core/queries/marker_slots.h"

#define MARKER_CANARY UINT64_C(0x6d61726b65727321)

_Static_assert(MARKER_WORDS * sizeof(uint32_t) == sizeof(uint64_t), "a slot takes the place of one result");

void gpulap_marker_slots_init(struct marker_slots *slots, const struct device *device) {
    slots->memory.device = device;
    slots->memory.is_device_coherent = device->has_coherent_memory;
    gpulap_mutex_init(&slots->memory.lock);
    gpulap_mutex_init(&slots->lock);
}

void gpulap_marker_slots_free(struct marker_slots *slots) {
    for (size_t i = 0; i < slots->pages.count; i++)
        gpulap_readback_put(&slots->memory, &slots->pages.items[i]);
    gpulap_array_free(slots->memory.device->host, &slots->pages);
    gpulap_array_free(slots->memory.device->host, &slots->idle);
    gpulap_mutex_destroy(&slots->memory.lock);
    gpulap_mutex_destroy(&slots->lock);
}

static bool add_marker_page(struct marker_slots *slots) {
    if (!gpulap_array_reserve(slots->memory.device->host, &slots->pages, slots->pages.count + 1))
        return false;
    struct readback_slot *page = &slots->pages.items[slots->pages.count];
    if (!gpulap_readback_take(&slots->memory, page))
        return false;
    if (!slots->pages.count++) {
        page->results[GPULAP_SLOT_RESULTS] = MARKER_CANARY;
        atomic_store(&slots->canary, &page->results[GPULAP_SLOT_RESULTS]);
    }
    slots->taken_count = 0;
    return true;
}

static _Atomic uint32_t *take_marker_words(struct marker_slots *slots) {
    if (slots->idle.count)
        return slots->idle.items[--slots->idle.count];
    if ((!slots->pages.count || slots->taken_count == GPULAP_SLOT_RESULTS) && !add_marker_page(slots))
        return NULL;
    const size_t last = slots->pages.count - 1;
    if (!gpulap_array_reserve(slots->memory.device->host, &slots->idle,
                              last * GPULAP_SLOT_RESULTS + slots->taken_count + 1))
        return NULL;
    return (_Atomic uint32_t *)&slots->pages.items[last].results[slots->taken_count++];
}

struct marker_slot gpulap_marker_slot_take(struct marker_slots *slots) {
    gpulap_lock(&slots->lock);
    struct marker_slot slot = {.words = take_marker_words(slots)};
    for (const struct readback_slot *page = slots->pages.items; slot.words && !slot.buffer; page++) {
        const uintptr_t offset_bytes = (uintptr_t)slot.words - (uintptr_t)page->results;
        if (offset_bytes < GPULAP_SLOT_RESULTS * sizeof *page->results)
            slot = (struct marker_slot){page->buffer, page->offset_bytes + offset_bytes, slot.words};
    }
    gpulap_unlock(&slots->lock);
    gpulap_clear_markers(slot.words);
    return slot;
}

void gpulap_marker_slot_put(struct marker_slots *slots, _Atomic uint32_t *words) {
    if (!words)
        return;
    gpulap_lock(&slots->lock);
    slots->idle.items[slots->idle.count++] = words;
    gpulap_unlock(&slots->lock);
}

bool gpulap_is_mapped_memory_intact(const struct marker_slots *slots) {
    const uint64_t *canary = atomic_load(&slots->canary);
    return canary && *canary == MARKER_CANARY;
}
