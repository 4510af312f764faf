/* The largest allocations that ever lived. */
#ifndef GPULAP_ANALYSIS_LARGEST_H
#define GPULAP_ANALYSIS_LARGEST_H

#include "model/allocations.h"

#define MAX_LARGEST_ALLOCATIONS 10

struct large_allocation {
    gpulap_memory_event memory, binding; /* its start, and that of the largest binding that it has had */
    char *name, *binding_name;           /* either may be null */
    bool freed, is_bound;
};

/* Zero is empty. */
struct largest_allocations {
    struct large_allocation items[MAX_LARGEST_ALLOCATIONS]; /* largest first */
    size_t count;
};

/* Call it before the change is applied to `live`, since an end takes the names away. */
void follow_largest(struct host *host, struct largest_allocations *largest, const struct live_allocations *live,
                    const gpulap_memory_event *change);
void finish_largest(struct host *host, struct largest_allocations *largest, const struct live_allocations *live);
void free_largest(struct host *host, struct largest_allocations *largest);

/* Its own, or else its binding's, or "". */
const char *allocation_name(const struct large_allocation *allocation);

#endif
