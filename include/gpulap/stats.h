/* Statistics of GPU scopes, over the latest frames or a whole capture. Needs no Vulkan, and no profiler.
 *
 * A path is a name on a queue under a parent path. Its time in a frame is the sum of its calls there, and its figures
 * are over the frames in which it ran. A frame in which a call has no time stays out of the path's figures, unless
 * the call sat out under a GPU budget. Then the mean is estimated from the calls that were timed, and has an interval.
 * No estimate puts children above their parent, or the roots of a queue above the frame.
 *
 * Side work is no frame: it is in no count or time of frames. Its paths have figures like any other, in which each
 * piece of side work stands for a frame. */
#ifndef GPULAP_STATS_H
#define GPULAP_STATS_H

#include <gpulap/sink.h>

#define GPULAP_NO_PATH UINT32_MAX
#define GPULAP_ALL_FRAMES UINT32_MAX /* a window that never ends, in constant memory for each path */
#define GPULAP_MAX_WINDOW_FRAMES 100000
#define GPULAP_PERCENTILE_ERROR 0.004 /* the most that a percentile differs from the nearest-rank one, as a ratio */

typedef struct gpulap_stats gpulap_stats;

typedef struct gpulap_stats_options {
    uint32_t window_frames; /* default 240 */
    uint32_t max_paths;     /* in the window; the scopes of further ones are only counted. Default 16,384. */
    gpulap_host host;
    bool omit_percentiles; /* those of paths are then GPULAP_UNKNOWN, which saves time and most of the memory */
    uint64_t reserved[3];
} gpulap_stats_options;

/* `options` may be null. On failure *stats is null, which every call accepts. */
GPULAP_API gpulap_result gpulap_create_stats(const gpulap_stats_options *options, gpulap_stats **stats);

/* It may still be attached by gpulap_add_stats_sink. Threads: no other call that names `stats` may be running. */
GPULAP_API void gpulap_destroy_stats(gpulap_stats *stats);

/* ---- Feeding ---- */

/* Adds each frame that the profiler delivers. `id` may be null. Threads: any. */
GPULAP_API gpulap_result gpulap_add_stats_sink(gpulap_profiler *profiler, gpulap_stats *stats, gpulap_sink_id *id);

/* A sink for gpulap_replay. It needs no closing, and is valid until gpulap_destroy_stats. */
GPULAP_API gpulap_sink gpulap_stats_sink(gpulap_stats *stats);

/* One path in one frame. */
typedef struct gpulap_path_time {
    int64_t time_ns; /* with an estimate for calls that sat out; GPULAP_UNKNOWN if a call has neither */
    int64_t self_ns; /* GPULAP_UNKNOWN unless each call that ran has a self time */
    uint32_t path;
    uint32_t untracked_children; /* scopes directly inside it that have no path */
    uint32_t calls[9];           /* by gpulap_status */
    uint32_t reserved[1];
} gpulap_path_time;

typedef struct gpulap_frame_paths {
    const gpulap_path_time *times; /* one for each path in the frame, a parent before its children */
    uint32_t time_count;
    const uint32_t *scope_paths; /* the path of each of the frame's scopes, or GPULAP_NO_PATH */
} gpulap_frame_paths;

/* Adds one frame, for a sink of your own, and returns its paths, which are valid until the next frame is added. Null
 * if memory ran out. Threads: any. */
GPULAP_API const gpulap_frame_paths *gpulap_stats_add_frame(gpulap_stats *stats, const gpulap_frame *frame);

/* ---- Reading ---- */

/* The times are GPULAP_UNKNOWN when `frame_count` is 0. Where calls sat out, min, max and the percentiles come from
 * the frames in which none did, and each is GPULAP_UNKNOWN if those are too few for it. */
typedef struct gpulap_timing {
    uint64_t frame_count; /* frames that have a time */
    int64_t last_ns;
    int64_t mean_ns;
    int64_t min_ns;
    int64_t max_ns;
    int64_t p50_ns;
    int64_t p95_ns;
    int64_t p99_ns;
} gpulap_timing;

typedef struct gpulap_path {
    const char *name; /* null if this index is not in use */
    const char *queue_name;
    gpulap_site site; /* of its first call */
    uint32_t parent;  /* or GPULAP_NO_PATH */
    uint16_t depth;
    uint8_t queue;
    bool self_estimated;       /* scopes sat out, so self_ns is its mean less the means of its children */
    int64_t self_ns;           /* the mean, or GPULAP_UNKNOWN */
    uint64_t self_frame_count; /* frames behind self_ns */
    gpulap_timing time;
    uint64_t frames_run;     /* frames in which it ran, timed or not */
    double calls_per_frame;  /* calls that ran, over all the frames of the window */
    uint64_t calls[12];      /* by gpulap_status: those that are TIMED are the samples behind its figures */
    uint64_t side_work_runs; /* those of `frames_run` that were side work */
    int64_t mean_low_ns;     /* the 95% interval of time.mean_ns. Both equal it if none of its calls sat out. */
    int64_t mean_high_ns;
    uint64_t reserved[3];
} gpulap_path;

typedef struct gpulap_summary {
    uint64_t frame_count;      /* in the window */
    gpulap_timing frame;       /* of gpulap_frame.duration_ns */
    uint64_t untracked_scopes; /* past max_paths, or memory ran out */

    /* A path keeps its index while it is in the window. With GPULAP_ALL_FRAMES every index is in use. */
    const gpulap_path *paths;
    uint32_t path_count;
    const uint32_t *order; /* the indices in use, in pre-order, with siblings as they first ran */
    uint32_t order_count;

    uint64_t side_work_count; /* pieces of side work in the window */
} gpulap_summary;

/* Works out the figures as of one frame, into a copy that is yours until gpulap_free_summary. Null if memory ran out.
 * Threads: any. With a rolling window, a thread that adds a frame waits only while the names are copied. */
GPULAP_API const gpulap_summary *gpulap_summarise(gpulap_stats *stats);
GPULAP_API void gpulap_free_summary(const gpulap_summary *summary);

/* The first path in `order` with this name, or null. `summary` may be null. */
GPULAP_API const gpulap_path *gpulap_find_path(const gpulap_summary *summary, const char *name);

#ifdef GPULAP_DISABLE
static inline gpulap_result gpulap_off_create_stats(const gpulap_stats_options *options, gpulap_stats **stats) {
    (void)options;
    if (!stats)
        return GPULAP_ERROR_INVALID_ARGUMENT;
    *stats = NULL;
    return GPULAP_OK;
}
#define gpulap_create_stats gpulap_off_create_stats
#define gpulap_destroy_stats(...) GPULAP_OFF_VOID(gpulap_destroy_stats(__VA_ARGS__))
#define gpulap_add_stats_sink gpulap_off_add_sink
#define gpulap_stats_sink gpulap_off_sink
#define gpulap_stats_add_frame(...) GPULAP_OFF_POINTER(gpulap_stats_add_frame(__VA_ARGS__))
#define gpulap_summarise(...) GPULAP_OFF_POINTER(gpulap_summarise(__VA_ARGS__))
#define gpulap_free_summary(...) GPULAP_OFF_VOID(gpulap_free_summary(__VA_ARGS__))
#define gpulap_find_path(...) GPULAP_OFF_POINTER(gpulap_find_path(__VA_ARGS__))
#endif

#endif
