/* What a capture's events come to: CPU time by category, memory, and what was lost. */
#ifndef GPULAP_ANALYSIS_EVENT_TOTALS_H
#define GPULAP_ANALYSIS_EVENT_TOTALS_H

#include "analysis/common/allocate.h"
#include "analysis/common/series.h"
#include "base/map.h"
#include "model/allocations.h"

#include <gpulap/event.h>

#define MAX_TOTALS 256 /* names in one table */
#define MAX_LARGEST_ALLOCATIONS 10

struct total {
    char *name;
    uint64_t count;
    double amount;         /* a category's self time, a counter's peak, or how much was lost */
    double last;           /* these two for counters alone */
    struct series *series; /* over nanoseconds since the capture began */
};

struct totals {
    GPULAP_ARRAY(struct total) rows;
    struct map indices; /* by the hash of the name, until the rows are sorted */
};

struct large_allocation {
    gpulap_memory_event memory, binding; /* its start, and that of the largest binding that it has had */
    char *name, *binding_name;           /* either may be null */
    bool freed, is_bound;
    struct live_allocations live; /* given only the events about this one, so that the others take no memory */
};

/* Set `host`, and leave the rest zero. */
struct event_totals {
    struct host *host;
    struct totals categories, memory_counters, lost_frames, lost_events;
    struct map children_ns;   /* of each open CPU scope, by thread and depth */
    uint64_t unlisted_events; /* their table was full */

    struct large_allocation allocations[MAX_LARGEST_ALLOCATIONS]; /* largest first */
    size_t allocation_count;
    uint64_t failed_allocations;
};

/* CPU time counts only `in_range`. Memory always does: most of it is allocated during the warm-up. */
void add_event(struct event_totals *totals, const gpulap_event *event, int64_t start_ns, bool in_range);

/* Puts each table in order, largest first. No event can be added afterwards. */
void finish_event_totals(struct event_totals *totals);
void free_event_totals(struct event_totals *totals);

double sum_of_totals(const struct totals *totals);
const char *allocation_name(const struct large_allocation *allocation);

#endif
