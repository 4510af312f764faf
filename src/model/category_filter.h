/* The categories that are switched off, as a small set of hashes. */
#ifndef GPULAP_MODEL_CATEGORY_FILTER_H
#define GPULAP_MODEL_CATEGORY_FILTER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define GPULAP_CATEGORY_FILTER_SLOTS 16

/* Zero is empty. Its owner's lock guards setting it and copying it by assignment. Testing needs no lock, since a hash
 * never moves to another slot. */
struct category_filter {
    _Atomic uint32_t count;                                /* of slots up to the last that is in use */
    _Atomic uint64_t hashes[GPULAP_CATEGORY_FILTER_SLOTS]; /* 0 in a free slot */
};

/* Switches a category on or off. False if it stays on because the filter is full. */
bool gpulap_category_filter_set(struct category_filter *filter, const char *category, bool on);

bool gpulap_category_filter_is_off(const struct category_filter *filter, const char *category);

static inline bool gpulap_category_filter_is_empty(const struct category_filter *filter) {
    return !atomic_load_explicit(&filter->count, memory_order_relaxed);
}

#endif
