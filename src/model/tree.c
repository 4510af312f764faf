/* What follows from a frame's scopes: self times, and each queue's busy time and gaps. */
#include "model/tree.h"

#include "base/sort.h"

#include <string.h>

/* The scope that is open at one depth, as its children see it. */
struct ancestor {
    gpulap_scope *timed; /* the scope, or null if it has no time */
    uint32_t queue;      /* of the times below */
    int64_t from_ns;     /* the part of it that no earlier sibling covers */
    int64_t until_ns;
    int64_t covered_ns;       /* the latest end of its children so far */
    gpulap_interval enclosed; /* a span that it or an ancestor has already added to the queue's busy time */
};

static const struct ancestor no_ancestor = {.covered_ns = INT64_MIN, .enclosed = {INT64_MAX, INT64_MIN}};

static int compare_intervals(const void *left, const void *right) {
    return GPULAP_COMPARE(((const gpulap_interval *)left)->begin_ns, ((const gpulap_interval *)right)->begin_ns);
}

void gpulap_sort_intervals(gpulap_interval *intervals, size_t count) {
    size_t in_order = 1;
    while (in_order < count && intervals[in_order - 1].begin_ns <= intervals[in_order].begin_ns)
        in_order++;
    if (in_order < count)
        gpulap_sort(intervals, count, sizeof *intervals, compare_intervals);
}

/* Turns a queue's busy intervals, in place, into the gaps in their union. */
static void find_gaps(gpulap_queue_activity *queue, gpulap_interval *intervals, size_t count) {
    gpulap_sort_intervals(intervals, count);
    const int64_t first_ns = intervals[0].begin_ns;
    int64_t reached_ns = intervals[0].end_ns, idle_ns = 0;
    uint32_t gap_count = 0;
    for (size_t i = 1; i < count; i++) {
        const gpulap_interval busy = intervals[i];
        if (busy.begin_ns > reached_ns) {
            intervals[gap_count++] = (gpulap_interval){reached_ns, busy.begin_ns};
            idle_ns += busy.begin_ns - reached_ns;
        }
        reached_ns = GPULAP_MAX(reached_ns, busy.end_ns);
    }
    *queue = (gpulap_queue_activity){.name = queue->name,
                                     .busy_ns = reached_ns - first_ns - idle_ns,
                                     .idle_ns = idle_ns,
                                     .gaps = intervals,
                                     .gap_count = gap_count};
}

void gpulap_tree_summarise(struct host *host, gpulap_scope *scopes, uint32_t scope_count, struct activity *activity,
                           uint32_t queue_count) {
    struct ancestor ancestors[GPULAP_MAX_DEPTH + 1]; /* [0] stands above the roots */
    uint32_t unknown = 0;                            /* a bit for each queue */
    ancestors[0] = no_ancestor;
    for (uint32_t queue = 0; queue < queue_count; queue++)
        activity->intervals[queue].count = 0;

    for (uint32_t index = 0; index < scope_count; index++) {
        gpulap_scope *scope = &scopes[index];
        const uint32_t queue = scope->queue;
        struct ancestor *parent = &ancestors[scope->depth], *self = parent + 1, elsewhere;
        if (GPULAP_UNLIKELY(parent->queue != queue)) {
            /* Work on another queue runs beside its parent, and takes none of its time. */
            parent = scope->depth ? &elsewhere : parent;
            *parent = no_ancestor;
            parent->queue = queue;
        }
        if (GPULAP_UNLIKELY(scope->status != GPULAP_STATUS_TIMED)) {
            scope->self_ns = GPULAP_UNKNOWN;
            *self = (struct ancestor){.queue = queue, .covered_ns = INT64_MIN, .enclosed = parent->enclosed};
            if (scope->status == GPULAP_STATUS_NOT_EXECUTED)
                continue;
            if (parent->timed)
                parent->timed->self_ns = GPULAP_UNKNOWN;
            parent->timed = NULL;
            unknown |= (uint32_t)(parent->enclosed.begin_ns > parent->enclosed.end_ns) << queue;
            continue;
        }

        /* Time that siblings share goes to the first, so that self times never add up to more than the span. */
        const int64_t begin_ns = scope->begin_ns, end_ns = begin_ns + scope->duration_ns;
        const int64_t from_ns = GPULAP_MAX(begin_ns, parent->covered_ns);
        scope->self_ns = GPULAP_MAX(end_ns - from_ns, 0);
        parent->covered_ns = GPULAP_MAX(from_ns, end_ns);
        if (parent->timed) {
            const int64_t shared_ns = GPULAP_MIN(end_ns, parent->until_ns) - GPULAP_MAX(from_ns, parent->from_ns);
            parent->timed->self_ns -= GPULAP_MAX(shared_ns, 0);
        }
        if (index + 1 < scope_count && scope[1].depth > scope->depth)
            *self = (struct ancestor){
                scope, queue, from_ns, end_ns, from_ns > begin_ns ? from_ns : INT64_MIN, {begin_ns, end_ns}};

        if (begin_ns >= parent->enclosed.begin_ns && end_ns <= parent->enclosed.end_ns)
            continue;
        gpulap_interval *busy = gpulap_array_push(host, &activity->intervals[queue]);
        if (GPULAP_LIKELY(busy))
            *busy = (gpulap_interval){begin_ns, end_ns};
        else
            unknown |= 1u << queue;
    }

    for (uint32_t index = 0; index < queue_count; index++) {
        gpulap_queue_activity *queue = &activity->queues[index];
        const int64_t none_ns = unknown >> index & 1 ? GPULAP_UNKNOWN : 0;
        *queue = (gpulap_queue_activity){.name = queue->name, .busy_ns = none_ns, .idle_ns = none_ns};
        if (none_ns == 0 && activity->intervals[index].count)
            find_gaps(queue, activity->intervals[index].items, activity->intervals[index].count);
    }
}

void gpulap_activity_free(struct host *host, struct activity *activity) {
    for (uint32_t queue = 0; queue < GPULAP_MAX_QUEUES; queue++)
        gpulap_array_free(host, &activity->intervals[queue]);
}

const gpulap_scope *gpulap_find_scope(const gpulap_frame *frame, const char *name) {
    for (uint32_t i = 0; frame && name && i < frame->scope_count; i++)
        if (strcmp(frame->scopes[i].name, name) == 0)
            return &frame->scopes[i];
    return NULL;
}

const char *gpulap_status_name(gpulap_status status) {
    static const char *const names[GPULAP_STATUS_COUNT] = {
        [GPULAP_STATUS_TIMED] = "timed",
        [GPULAP_STATUS_NOT_EXECUTED] = "not executed",
        [GPULAP_STATUS_NO_CAPACITY] = "no capacity",
        [GPULAP_STATUS_UNSUPPORTED] = "unsupported",
        [GPULAP_STATUS_IMPLAUSIBLE] = "implausible",
        [GPULAP_STATUS_LEFT_OPEN] = "left open",
        [GPULAP_STATUS_SAT_OUT] = "sat out",
        [GPULAP_STATUS_FILTERED] = "filtered",
        [GPULAP_STATUS_NESTED] = "nested",
    };
    return (size_t)status < GPULAP_COUNT_OF(names) ? names[status] : "unknown status";
}
