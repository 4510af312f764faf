/* What device memory was alive at earlier moments of a capture.
 *
 * A moment copies nothing when it is set. What was alive then is what began no later and is still alive, and what has
 * ended since, which the moment keeps. So each has the name that it was given last. */
#ifndef GPULAP_ANALYSIS_MOMENTS_H
#define GPULAP_ANALYSIS_MOMENTS_H

#include "analysis/common/allocate.h"
#include "model/allocations.h"

/* An allocation or a binding. */
struct memory_item {
    gpulap_memory_event start;
    const char *name;
};

struct memory_items {
    GPULAP_ARRAY(struct memory_item) list;
};

enum moment {
    MOMENT_PEAK,
    MOMENT_FIRST_FRAME,
    MOMENT_LAST_FRAME,
    MOMENT_COUNT
};

/* Zero is the start of a capture. */
struct moments {
    struct live_allocations live; /* the time of each event in it is its place among the starts */
    int64_t start_count;
    uint64_t allocated_bytes, bound_bytes; /* of device memory, now. Aliased bytes are bound more than once. */

    int64_t starts_before[MOMENT_COUNT];
    struct memory_items ended[MOMENT_COUNT]; /* which own their names */
};

/* `event` is a GPULAP_EVENT_MEMORY. */
void apply_memory_event(struct host *host, struct moments *moments, const gpulap_event *event);

/* Moves a moment to now. */
void set_moment(struct host *host, struct moments *moments, enum moment moment);

/* In no order. Free the list; the names last until the next event. */
struct memory_items list_alive(struct host *host, const struct moments *moments, enum moment moment);

void free_moments(struct host *host, struct moments *moments);

#endif
