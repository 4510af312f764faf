/* The largest allocations that ever lived. */
#include "analysis/memory/largest.h"

#include "base/text.h"

static void forget_last(struct host *host, struct largest_allocations *largest) {
    const struct large_allocation *last = &largest->items[--largest->count];
    gpulap_free(host, last->name);
    gpulap_free(host, last->binding_name);
}

static void rank_allocation(struct host *host, struct largest_allocations *largest, const gpulap_memory_event *start) {
    size_t rank = largest->count;
    while (rank && largest->items[rank - 1].memory.size_bytes < start->size_bytes)
        rank--;
    if (rank == MAX_LARGEST_ALLOCATIONS)
        return;
    if (largest->count == MAX_LARGEST_ALLOCATIONS)
        forget_last(host, largest);
    struct large_allocation *place = &largest->items[rank];
    memmove(place + 1, place, (largest->count++ - rank) * sizeof *place);
    *place = (struct large_allocation){.memory = *start};
}

/* The name of what has ended stays as it was. */
static void update_name(struct host *host, char **name, const struct live_allocations *live,
                        const gpulap_memory_event *start) {
    const char *text = gpulap_allocations_name(live, start);
    if (!text)
        return;
    gpulap_free(host, *name);
    *name = *text ? gpulap_text_copy_name(host, text) : NULL;
}

static void update_names(struct host *host, struct large_allocation *allocation, const struct live_allocations *live) {
    update_name(host, &allocation->name, live, &allocation->memory);
    if (allocation->is_bound)
        update_name(host, &allocation->binding_name, live, &allocation->binding);
}

void follow_largest(struct host *host, struct largest_allocations *largest, const struct live_allocations *live,
                    const gpulap_memory_event *change) {
    if (change->action == GPULAP_MEMORY_ALLOCATE)
        rank_allocation(host, largest, change);
    for (struct large_allocation *at = largest->items; at != largest->items + largest->count; at++) {
        if (at->freed || !gpulap_is_same_allocation(&at->memory, change))
            continue;
        const bool unbinds = change->action == GPULAP_MEMORY_UNBIND && change->object == at->binding.object;
        if (change->action == GPULAP_MEMORY_FREE || unbinds) {
            update_names(host, at, live);
            at->is_bound = false;
            at->freed = !unbinds;
        } else if (change->action == GPULAP_MEMORY_BIND && change->size_bytes > at->binding.size_bytes) {
            at->binding = *change;
            at->is_bound = true;
        }
    }
}

void finish_largest(struct host *host, struct largest_allocations *largest, const struct live_allocations *live) {
    for (size_t i = 0; i < largest->count; i++)
        if (!largest->items[i].freed)
            update_names(host, &largest->items[i], live);
}

void free_largest(struct host *host, struct largest_allocations *largest) {
    while (largest->count)
        forget_last(host, largest);
}

const char *allocation_name(const struct large_allocation *allocation) {
    return allocation->name ? allocation->name : allocation->binding_name ? allocation->binding_name : "";
}
