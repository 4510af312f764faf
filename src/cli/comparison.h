/* Two captures, compared path by path. */
#ifndef GPULAP_CLI_COMPARISON_H
#define GPULAP_CLI_COMPARISON_H

#include "base/map.h"
#include "cli/change.h"
#include "cli/input.h"

/* The chance that any of a comparison's intervals misses its true change. */
#define COMPARISON_RISK 0.05

/* Scopes with a smaller share of the frame are judged, but give rise to no warning. */
#define REAL_PART_OF_FRAME 0.01

struct path_stretches {
    struct stretch stretches[STRETCH_COUNT];
};

/* One capture, cut into stretches. */
struct run {
    struct origin origin;
    struct frame_range range;
    uint64_t frame_count, frames_read; /* that are in the range and have a GPU time */
    bool has_budget;                   /* scopes sat out */

    uint32_t frames[STRETCH_COUNT];
    struct path_stretches whole_frame;
    GPULAP_ARRAY(struct path_stretches) paths;

    gpulap_stats *stats;
    const gpulap_summary *summary;
    uint64_t *keys;     /* by path; the same path has the same key in every run */
    struct map indices; /* by key */
};

/* False, having said why, if the capture cannot be read or has no timed frame in the range. Free it either way. */
bool load_run(struct run *run, const char *path, struct frame_range range);
void free_run(struct run *run);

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
    struct row frame;
    GPULAP_ARRAY(struct row) rows; /* regressions first, and then by the size of the change */
    size_t regressions;            /* the frame counts too */
    double common_change;          /* if the scopes moved together, as they do with the clocks; else NAN */
};

void compare_runs(struct comparison *comparison);

#endif
