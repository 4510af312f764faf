/* What a capture's events come to: CPU time by category, the counters of memory, and what was lost. */
#ifndef GPULAP_ANALYSIS_EVENT_TOTALS_H
#define GPULAP_ANALYSIS_EVENT_TOTALS_H

#include "analysis/common/allocate.h"
#include "analysis/common/frame_range.h"
#include "analysis/common/series.h"
#include "base/map.h"

#include <gpulap/event.h>

#define MAX_TOTALS 256 /* names in one table */

struct total {
    char *name;
    uint64_t count;
    double amount;           /* a category's self time, a counter's peak, or how much was lost */
    double last;             /* these three for counters alone */
    struct series *series;   /* over nanoseconds since the capture began */
    struct series *by_frame; /* over the ids of the range */
};

struct totals {
    GPULAP_ARRAY(struct total) rows;
    struct map indices; /* by the hash of the name, until the rows are sorted */
};

/* Set the first two, and leave the rest zero. */
struct event_totals {
    struct host *host;
    struct frame_range range;
    struct totals categories, memory_counters, lost_frames, lost_events;
    struct map children_ns;   /* of each open CPU scope, by thread and depth */
    uint64_t unlisted_events; /* their table was full */
};

/* `frame` is the next to end. CPU time counts only if that is chosen. Memory always does: most of it is allocated
 * during the warm-up. */
void add_event(struct event_totals *totals, const gpulap_event *event, int64_t start_ns, gpulap_frame_id frame,
               bool is_chosen);

/* Puts each table in order, largest first. No event can be added afterwards. */
void finish_event_totals(struct event_totals *totals);
void free_event_totals(struct event_totals *totals);

double sum_of_totals(const struct totals *totals);

#endif
