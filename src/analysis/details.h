/* What the scopes of each path carry beside their times: values, pipeline statistics and counts of commands. */
#ifndef GPULAP_ANALYSIS_DETAILS_H
#define GPULAP_ANALYSIS_DETAILS_H

#include "analysis/common/allocate.h"

#include <gpulap/stats.h>

enum detail_kind {
    DETAIL_VALUE,
    DETAIL_DRAWS,
    DETAIL_DISPATCHES,
    DETAIL_BARRIERS,
    DETAIL_VERTICES,
    DETAIL_PRIMITIVES,
    DETAIL_FRAGMENT_INVOCATIONS,
    DETAIL_COMPUTE_INVOCATIONS,
    DETAIL_KIND_COUNT
};

/* One kind of detail of one path. */
struct detail_totals {
    uint64_t calls, frames; /* that asked for it */
    uint64_t last_frame;
    uint64_t samples; /* the calls for which it is known */
    double sum;
    int64_t min, max;
};

struct path_details {
    struct detail_totals kinds[DETAIL_KIND_COUNT];
};

/* Zero is empty. */
struct details {
    GPULAP_ARRAY(struct path_details *) paths; /* null for one that has none */
    uint64_t frame_count;
};

void add_details(struct host *host, struct details *details, const gpulap_frame *frame,
                 const gpulap_frame_paths *paths);

/* It is then empty. */
void free_details(struct host *host, struct details *details);

/* Null if no call of the path has it. */
const struct detail_totals *find_detail(const struct details *details, uint32_t path, enum detail_kind kind);

static inline double mean_per_call(const struct detail_totals *totals) {
    return totals->sum / (double)totals->samples;
}

/* Summed over the calls of a frame that has it. The calls for which it is known stand for the others. */
static inline double mean_per_frame(const struct detail_totals *totals) {
    return mean_per_call(totals) * (double)totals->calls / (double)totals->frames;
}

#endif
