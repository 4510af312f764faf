/* The categories that are switched off. */
#include "model/category_filter.h"

#include "base/compiler.h"
#include "base/hash.h"

static uint64_t hash_category(const char *category) {
    return gpulap_hash_bytes(0, category, strlen(category));
}

/* The slot that holds `hash`, or `count`. */
static uint32_t find_category_slot(const struct category_filter *filter, uint64_t hash, uint32_t count) {
    uint32_t slot = 0;
    while (slot < count && atomic_load_explicit(&filter->hashes[slot], memory_order_relaxed) != hash)
        slot++;
    return slot;
}

bool gpulap_category_filter_is_off(const struct category_filter *filter, const char *category) {
    const uint32_t count = atomic_load_explicit(&filter->count, memory_order_relaxed);
    return count && find_category_slot(filter, hash_category(category), count) < count;
}

bool gpulap_category_filter_set(struct category_filter *filter, const char *category, bool on) {
    const uint64_t hash = hash_category(category);
    uint32_t count = atomic_load(&filter->count), slot = find_category_slot(filter, hash, count);
    if (slot == count && !on)
        slot = find_category_slot(filter, 0, count);
    if (slot == GPULAP_CATEGORY_FILTER_SLOTS)
        return on;
    atomic_store(&filter->hashes[slot], on ? 0 : hash);
    count = GPULAP_MAX(count, slot + 1);
    while (count && !atomic_load(&filter->hashes[count - 1]))
        count--;
    atomic_store(&filter->count, count);
    return true;
}
