/* Two captures, compared path by path. */
#ifndef GPULAP_ANALYSIS_COMPARISON_H
#define GPULAP_ANALYSIS_COMPARISON_H

#include "analysis/comparison/run_times.h"
#include "analysis/comparison/slow_frames.h"

#include <math.h>

/* The chance that any of a comparison's intervals misses its true change. */
#define COMPARISON_RISK 0.05

/* Scopes with a smaller share of the frame are judged, but give rise to no warning. */
#define SIGNIFICANT_SHARE 0.01

#define USUAL_THRESHOLD 0.05 /* for warnings, where none is given */

/* In the order that they are listed. */
enum verdict {
    VERDICT_REGRESSION, /* slower, and over the threshold */
    VERDICT_SLOWER,
    VERDICT_FASTER,
    VERDICT_SAME,
    VERDICT_UNKNOWN,
    VERDICT_ADDED,
    VERDICT_REMOVED
};

/* Why a verdict is unknown. */
enum doubt {
    DOUBT_NONE,
    DOUBT_FEW_SAMPLES,
    DOUBT_NOISE,     /* it is over the threshold, and its interval holds zero */
    DOUBT_UNMATCHED, /* it is slow in frames that the old run has no counterpart of */
    DOUBT_MATCHING,  /* it depends on how the runs are lined up */
    DOUBT_UNTIMED    /* it has no time in enough frames to hide a regression */
};

/* One path in one run, as the statistics give it. */
struct figures {
    double mean_ns;   /* in a frame that has it, or NAN */
    double frequency; /* the frames that have it, over all frames */
    uint64_t samples;
    double low_ns, high_ns; /* the 95% interval of mean_ns, where calls sat out */
};

struct row {
    const gpulap_summary *summary; /* that `path` is in; null for the whole frame */
    uint32_t path;
    struct figures old, new;
    struct change change;
    enum verdict verdict;
    enum doubt doubt;
    bool is_side_work;
    bool is_unjudged;          /* it is unknown, and matters too much to let pass */
    struct slow_frames frames; /* if it is slower, or may be */
    double rank_ns;
};

/* Whether the comparison passes its threshold. */
enum gate_result {
    GATE_PASS,
    GATE_REGRESSION,
    GATE_UNJUDGED
};

struct run_comparison {
    /* Set by the caller. The runs must outlive it. */
    const struct run_times *old, *new;
    const struct run_times *const *reruns; /* of `old` */
    size_t rerun_count;
    double threshold; /* a fraction, or NAN for none */
    bool new_is_cut_short;

    /* Set by compare_runs. */
    struct host *host;
    struct row frame;
    GPULAP_ARRAY(struct row) rows; /* regressions first, then unjudged rows, then the rest by size */
    size_t regressions, unjudged;  /* the frame counts too */
    struct slow_frames warm_up;    /* that is left out of the whole frame */
    struct slow_frames unmatched;  /* frames that the old run has no counterpart of */
    double common_change;          /* if the scopes moved together, as they do with the clocks; else NAN */
    bool misses_scopes;            /* some are past the limit on paths, and in no row */
    bool misses_frames;            /* enough of them to hide a regression */
    enum gate_result result;
};

/* Each run has a timed frame. */
void compare_runs(struct run_comparison *comparison);

/* In place of that, for runs that cannot be compared: the whole frame is unknown, and there are no rows. */
void leave_uncompared(struct run_comparison *comparison);

void free_comparison(struct run_comparison *comparison);

/* ---- The steps that a comparison of many captures shares ---- */

/* Gives a row the verdict that its change has earned, and any doubt. */
void judge_change(struct row *row, double threshold);

/* Each completes a row: one that has been judged, which `lacks_times` if enough are missing to hide a regression, or
 * one of a path that only one side runs. The whole frame's comes first. A side with too many paths may have had that
 * path among those that it could not keep. */
void conclude_row(const struct run_comparison *comparison, struct row *row, bool lacks_times);
void conclude_lone_row(struct row *row, bool may_be_untracked);

/* The new side's missing frames may have been its slowest. The old side's can at most have been free. */
bool could_hide_regression(double old_missing, double old_frames, double new_missing, double new_frames,
                           double threshold);

/* A parent changes at least as much as its child. Where one child accounts for that change, it is named first. The
 * rows begin with the paths of `summary`. */
void rank_causes_first(struct run_comparison *comparison, const gpulap_summary *summary);

/* Sorts the rows, and sets the result. */
void conclude_comparison(struct run_comparison *comparison);

static inline double threshold_or_usual(const struct run_comparison *comparison) {
    return isnan(comparison->threshold) ? USUAL_THRESHOLD : comparison->threshold;
}

/* What a path costs in the mean of all frames, or NAN. */
static inline double time_per_frame(struct figures figures) {
    return figures.mean_ns * figures.frequency;
}

#endif
