/* Mapped memory for buffer markers: a slot for each recording that has any. */
#ifndef GPULAP_CORE_QUERIES_MARKER_SLOTS_H
#define GPULAP_CORE_QUERIES_MARKER_SLOTS_H

#include "core/queries/readback.h"

/* Vulkan orders only the markers of one stage, so each stage has a word of its own. */
enum marker_word {
    WORD_TOP,
    WORD_BOTTOM,
    MARKER_WORDS
};

struct marker_slot {
    VkBuffer buffer;
    VkDeviceSize offset_bytes;
    _Atomic uint32_t *words; /* MARKER_WORDS of them; null for no slot */
};

/* The memory lasts as long as the profiler, so a slot can be read at any time. */
struct marker_slots {
    struct readback memory;
    _Atomic(const uint64_t *) canary; /* a word of mapped memory that nothing writes again; null until there is any */
    struct mutex lock;                /* guards the rest */
    GPULAP_ARRAY(struct readback_slot) pages;
    GPULAP_ARRAY(_Atomic uint32_t *) idle; /* it has room for every slot that has been handed out */
    uint32_t taken_count;                  /* of the last page's */
};

void gpulap_marker_slots_init(struct marker_slots *slots, const struct device *device);
void gpulap_marker_slots_free(struct marker_slots *slots);

/* A slot that is zero, or no slot if memory ran out. */
struct marker_slot gpulap_marker_slot_take(struct marker_slots *slots);

/* `words` may be null. */
void gpulap_marker_slot_put(struct marker_slots *slots, _Atomic uint32_t *words);

/* Goes before each run of a buffer that can be submitted again. `words` may be null. */
static inline void gpulap_clear_markers(_Atomic uint32_t *words) {
    for (int word = 0; words && word < MARKER_WORDS; word++)
        atomic_store_explicit(&words[word], 0, memory_order_relaxed);
}

/* A lost device leaves mapped memory undefined. This says whether it is seen to have left it as it was. */
bool gpulap_is_mapped_memory_intact(const struct marker_slots *slots);

#endif
