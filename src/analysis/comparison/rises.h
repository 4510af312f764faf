/* Two runs, compared by what each has one figure for: its stutters, and its peak of device memory. */
#ifndef GPULAP_ANALYSIS_RISES_H
#define GPULAP_ANALYSIS_RISES_H

#include "analysis/comparison/comparison.h"
#include "analysis/comparison/frame_times.h"
#include "analysis/memory/memory_use.h"

/* Why the verdict on a rise is unknown. */
enum rise_doubt {
    RISE_CERTAIN,
    RISE_NOT_RECORDED,
    RISE_ONLY_SUBMITS,
    RISE_MISSING_FRAMES,
    RISE_ONE_CAPTURE, /* has both sides, and only one peak */
    RISE_CUT_SHORT,
    RISE_LOST_EVENTS,
    RISE_FAILED_ALLOCATIONS,
    RISE_AMONG_RERUNS /* it is over the limit, but so is the difference between runs of one build */
};

/* What is not known is NAN. */
struct rise {
    double old, new;
    double amount;        /* the difference; of stutters, allowing for the lengths of the runs */
    double limit;         /* on the amount, or NAN for none */
    enum verdict verdict; /* "slower" is more, and "faster" less */
    enum rise_doubt doubt;
};

/* One run. */
struct run_amounts {
    const struct frame_times *times;
    const struct memory_use *memory;
    bool is_cut_short;
};

/* For both, `runs` are the old one, the new one, and any reruns of the old. */
struct rise compare_stutters(const struct run_amounts *runs, size_t count, double limit);
struct rise compare_peaks(const struct run_amounts *runs, size_t count, double limit_bytes);

enum gate_result result_of_rise(const struct rise *rise);

static inline struct rise unknown_rise(struct rise rise, enum rise_doubt doubt) {
    rise.verdict = VERDICT_UNKNOWN;
    rise.doubt = doubt;
    return rise;
}

#endif
