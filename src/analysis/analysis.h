/* Everything that the report says about a capture, gathered in one pass and in constant memory. */
#ifndef GPULAP_ANALYSIS_ANALYSIS_H
#define GPULAP_ANALYSIS_ANALYSIS_H

#include "analysis/capture_info.h"
#include "analysis/common/frame_range.h"
#include "analysis/common/unknown.h"
#include "analysis/cpu_paths.h"
#include "analysis/details.h"
#include "analysis/diagnostics.h"
#include "analysis/event_totals.h"
#include "analysis/hang.h"
#include "analysis/memory/memory_use.h"
#include "analysis/paths.h"
#include "analysis/pipelines/pipeline_totals.h"
#include "analysis/submit_frames.h"
#include "analysis/tags/frame_choice.h"
#include "analysis/worst_frames.h"
#include "stats/totals.h"

#define COST_BASIS_COUNT (GPULAP_COST_COMPARED_FRAMES + 1)

struct queue_totals {
    char *name;
    uint64_t frames_used, frames_known;
    double busy_ns, idle_ns; /* over the frames in which they are known */
};

/* The frames whose estimate of the profiler's own cost has one basis. */
struct cost_totals {
    uint64_t frames;
    double added_ns, frame_ns, stamps;
};

struct analysis {
    struct host *host;
    struct capture_info capture;
    struct frame_choice choice;   /* its conditions may be set before the replay */
    struct frame_range ids, seen; /* of the chosen frames, and of all */
    struct tag_counts tags;       /* of the chosen frames */
    gpulap_frame_id latest_id;    /* the frame that the CPU last ended */
    bool has_frame_marks;
    uint64_t marked_frames, marked_submits; /* that the CPU ended and that are chosen, lost ones too */
    struct submit_frames submits;
    int64_t latest_event_ns;

    gpulap_stats *stats;
    const gpulap_summary *summary;            /* once it is finished */
    struct distribution gpu_times, cpu_times; /* of frames */
    struct series frame_times;                /* by id */
    gpulap_interval elapsed;                  /* on the GPU, side work included */
    double side_work_ns;
    struct queue_totals queues[GPULAP_MAX_QUEUES];
    struct cost_totals costs[COST_BASIS_COUNT];
    uint64_t dropped_scopes, uncalibrated_frames;

    gpulap_pacing *pacing;
    const gpulap_pacing_summary *pacing_summary; /* once it is finished */
    struct series paced_times;                   /* from one frame's end to the next, by id */
    struct series hitch_times;                   /* those of them that are hitches */
    bool has_paced_whole_frames;
    struct cpu_paths cpu_paths;

    struct worst_frames worst;
    struct details details;
    struct event_totals events;
    struct memory_use memory;
    struct pipeline_totals pipelines;
    struct diagnostics diagnostics;
    struct capture_hang hang;
};

/* Create it, replay a capture into its sink, and finish it. `host` and `path` must outlive it. */
struct analysis *create_analysis(struct host *host, const char *path, struct frame_range range);
gpulap_sink analysis_sink(struct analysis *analysis);
void finish_analysis(struct analysis *analysis, bool is_cut_short);
void free_analysis(struct analysis *analysis);

/* ---- Figures that follow from it. What is not known is NAN. ---- */

/* Whether any scope sat out under a GPU budget. */
bool has_sampled_scopes(const struct analysis *analysis);

/* The share of all frames' GPU time that a path takes, given a mean over the frames in which it ran. For side work, it
 * is of the frames and the side work together. */
double share_of_frames(const struct analysis *analysis, const gpulap_path *path, int64_t mean_ns);

/* A path over the whole run. */
struct run_totals {
    double gpu_ns, share, call_ns; /* the last is a mean */
    uint64_t calls;
    double gpu_low_ns, gpu_high_ns; /* the 95% interval of gpu_ns */
};

struct run_totals total_of_path(const struct analysis *analysis, const gpulap_path *path);

/* From the first timestamp of all to the last. */
double elapsed_ns(const struct analysis *analysis);

/* A sum over the CPU's events, per frame. */
double per_cpu_frame(const struct analysis *analysis, double total);

/* Means over all frames. */
struct queue_load {
    double busy_ns, idle_ns;
    double busy_share; /* of the time from one frame to the next */
};

struct queue_load queue_load(const struct analysis *analysis, const struct queue_totals *queue);

/* The GPU time that the profiler added to a frame, by the best basis that the capture has. */
struct overhead {
    double added_ns, share, stamps;
    uint64_t frames;
    const char *basis;
    bool is_lower_bound;
    const char *warning; /* a sentence, or null */
};

struct overhead estimate_overhead(const struct analysis *analysis);

/* Paths by their share of the frame, or by that of their self time: the largest first, and never a child before its
 * parent in the first order. For gpulap_free. */
uint32_t *rank_paths(const struct analysis *analysis, bool by_self_time);

/* Picks the `most` largest paths, or all for 0. Gives each path its row in the tree of those, or GPULAP_NO_PATH. For
 * gpulap_free. */
uint32_t *pick_rows(const struct analysis *analysis, uint32_t most);

#endif
