/* Two captures, compared path by path. */
#ifndef GPULAP_CLI_COMPARISON_H
#define GPULAP_CLI_COMPARISON_H

#include "cli/stretches.h"

/* The chance that any of a comparison's intervals misses its true change. */
#define COMPARISON_RISK 0.05

/* Scopes with a smaller share of the frame are judged, but give rise to no warning. */
#define REAL_PART_OF_FRAME 0.01

/* In the order that they are listed. */
enum verdict {
    VERDICT_REGRESSION, /* slower, and over the threshold */
    VERDICT_SLOWER,
    VERDICT_FASTER,
    VERDICT_SAME,
    VERDICT_UNKNOWN, /* too few samples */
    VERDICT_ADDED,
    VERDICT_REMOVED
};

struct row {
    const struct run *run; /* that `path` is in */
    uint32_t path;
    enum verdict verdict;
    struct change change;
    double old_mean_ns, new_mean_ns; /* with no stretch set aside */
    uint64_t old_samples, new_samples;
    double rank_ns;
};

struct comparison {
    /* Given. */
    const struct run *old, *new;
    const struct run *reruns; /* of `old` */
    size_t rerun_count;
    double threshold; /* a fraction, or NAN for none */

    /* Found. */
    double risk; /* of each interval */
    struct row frame;
    GPULAP_ARRAY(struct row) rows; /* regressions first, and then by the size of the change */
    size_t regressions;            /* the frame counts too */
    double common_change;          /* if the scopes moved together, as they do with the clocks; else NAN */
};

void compare_runs(struct comparison *comparison);

/* The row whose mean rose the most beyond what its verdict owns to, which happens when only a short part of the run is
 * slower, and the frames of that part in the new run. Null if no such rise matters. */
const struct row *find_partial_slowdown(const struct comparison *comparison, struct frame_range *frames);

#endif
