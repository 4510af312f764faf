/* The live allocations, with their bindings, names and states, as a reader of memory events knows them. */
#ifndef GPULAP_MODEL_ALLOCATIONS_H
#define GPULAP_MODEL_ALLOCATIONS_H

#include "model/event_list.h"

/* Zero is empty. */
struct live_allocations {
    /* The fewest events that have the effect of all that were applied. An end cancels its start, and is itself kept
     * only if that start was never applied. */
    struct event_list events;
    struct map object_uses; /* how many bindings and driver allocations each object has */
};

/* `event` is a GPULAP_EVENT_MEMORY. */
void gpulap_allocations_apply(struct host *host, struct live_allocations *live, const gpulap_event *event);

/* The ALLOCATE or BIND that is alive and that this start would replace, or this end would end. Null if none is. */
const gpulap_event *gpulap_allocations_start(const struct live_allocations *live, const gpulap_memory_event *change);

/* The latest name of what an ALLOCATE or a BIND started, which may be "". Null if that has ended. */
const char *gpulap_allocations_name(const struct live_allocations *live, const gpulap_memory_event *start);

void gpulap_allocations_free(struct host *host, struct live_allocations *live);

static inline bool gpulap_is_same_allocation(const gpulap_memory_event *a, const gpulap_memory_event *b) {
    return a->allocation == b->allocation && a->origin == b->origin && a->ledger == b->ledger;
}

static inline bool gpulap_is_image(const gpulap_memory_event *binding) {
    return binding->object_type == 10; /* VK_OBJECT_TYPE_IMAGE */
}

/* The word for a gpulap_memory_origin in reports and traces. */
const char *gpulap_origin_name(uint8_t origin);

#endif
