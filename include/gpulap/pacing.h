/* Why frames take as long as they do: frame time, what bounds it, why the GPU is idle, and what caused each hitch.
 * `gpulap report` and the overlay show this. Needs no Vulkan, and no profiler.
 *
 * A frame's time runs from the end of the frame before to its own end. The frame thread is the one that ends it. Its
 * waits are known from the categories in cpu.h. A frame is judged once its GPU work and the next 30 frames are in. */
#ifndef GPULAP_PACING_H
#define GPULAP_PACING_H

#include <gpulap/stats.h>

#define GPULAP_MAX_HITCHES 10 /* in a summary */
#define GPULAP_MAX_CAUSES 6   /* of a hitch */

typedef struct gpulap_pacing gpulap_pacing;

typedef enum gpulap_bound {
    GPULAP_BOUND_UNKNOWN,
    GPULAP_BOUND_CPU,
    GPULAP_BOUND_GPU,
    GPULAP_BOUND_PRESENT, /* vsync, or a cap on the frame rate */
    GPULAP_BOUND_COUNT
} gpulap_bound;

/* Where the time of one frame went. The CPU and the GPU overlap, so the parts do not add up. */
typedef struct gpulap_frame_time {
    gpulap_frame_id id;
    int64_t duration_ns;
    int64_t usual_ns;   /* the median of the 61 frames around it */
    int64_t cpu_ns;     /* the frame thread waited neither for the GPU nor for the display; or GPULAP_UNKNOWN */
    int64_t gpu_ns;     /* any queue was busy, with the work of any frame; or GPULAP_UNKNOWN */
    int64_t present_ns; /* the frame thread or a queue waited for the display; or GPULAP_UNKNOWN */
    uint8_t bound;      /* a gpulap_bound */
    bool is_hitch;      /* at least 1.5 times as long as usual, and 2 ms longer */
    bool is_stutter;    /* a hitch that is at least 2.5 times as long as usual */
    bool is_submit;     /* the program neither presented nor marked frames, so this is one submit */
    uint64_t reserved[2];
} gpulap_frame_time;

typedef struct gpulap_pacing_options {
    /* A summary covers between this many of the latest frames and twice as many. Default 1,000; or GPULAP_ALL_FRAMES.
     */
    uint32_t window_frames;
    gpulap_frame_id first_frame; /* only frames with ids from this to `last_frame` count; 0 leaves an end open */
    gpulap_frame_id last_frame;
    /* Gets each frame that counts, in order, on the thread that feeds. It may be null, and must not call gpulap. */
    void (*on_frame)(void *user, const gpulap_frame_time *frame);
    void *user;
    gpulap_host host;
    uint64_t reserved[4];
} gpulap_pacing_options;

/* `options` may be null. On failure *pacing is null, which every call accepts. */
GPULAP_API gpulap_result gpulap_create_pacing(const gpulap_pacing_options *options, gpulap_pacing **pacing);

/* It may still be attached by gpulap_add_pacing_sink. Threads: no other call that names `pacing` may be running. */
GPULAP_API void gpulap_destroy_pacing(gpulap_pacing *pacing);

/* ---- Feeding ---- */

/* Adds all that the profiler delivers. `id` may be null. Threads: any. */
GPULAP_API gpulap_result gpulap_add_pacing_sink(gpulap_profiler *profiler, gpulap_pacing *pacing, gpulap_sink_id *id);

/* A sink for gpulap_replay. It needs no closing, and is valid until gpulap_destroy_pacing. */
GPULAP_API gpulap_sink gpulap_pacing_sink(gpulap_pacing *pacing);

/* Judges the frames that are still waiting, as at the end of a capture. Threads: any. */
GPULAP_API void gpulap_finish_pacing(gpulap_pacing *pacing);

/* ---- Reading. A long name keeps its end. ---- */

typedef enum gpulap_cause_kind {
    GPULAP_CAUSE_UNEXPLAINED,
    GPULAP_CAUSE_PIPELINE, /* creating pipelines or shaders */
    GPULAP_CAUSE_ALLOCATION,
    GPULAP_CAUSE_WAIT,
    GPULAP_CAUSE_PRESENT,
    GPULAP_CAUSE_CPU_SCOPE,
    GPULAP_CAUSE_GPU_SCOPE
} gpulap_cause_kind;

typedef struct gpulap_cause {
    char name[200];           /* a path, or "" */
    uint8_t kind;             /* a gpulap_cause_kind */
    int64_t excess_ns;        /* its part of the hitch's time over the usual; the parts add up to that */
    gpulap_frame_id frame_id; /* of a GPU scope: the CPU may have waited for it some frames later. Else the hitch's. */
    uint64_t reserved[2];
} gpulap_cause;

typedef struct gpulap_hitch {
    gpulap_frame_time frame;
    char text[480]; /* its causes in words */
    uint32_t cause_count;
    gpulap_cause causes[GPULAP_MAX_CAUSES]; /* the largest first, but for what is unexplained, which is last */
} gpulap_hitch;

typedef enum gpulap_gap_cause {
    GPULAP_GAP_UNKNOWN, /* the capture has no submit, or no semaphores, for the work that followed */
    GPULAP_GAP_NOT_SUBMITTED,
    GPULAP_GAP_STARTING,  /* the work was submitted, and waited for no semaphore */
    GPULAP_GAP_QUEUE,     /* it waited for a semaphore from another queue */
    GPULAP_GAP_HOST,      /* for one that the host signals */
    GPULAP_GAP_SEMAPHORE, /* for one whose signaller is not known */
    GPULAP_GAP_DISPLAY    /* for a swapchain image */
} gpulap_gap_cause;

/* The time for which a queue was idle for one reason, in frames and between them. */
typedef struct gpulap_gap {
    char queue[64];
    char semaphore[64];       /* or "" */
    char signaller_queue[64]; /* or "" */
    char text[200];           /* the cause in words */
    uint8_t cause;            /* a gpulap_gap_cause */
    int64_t total_ns;
    int64_t per_frame_ns;
    uint64_t reserved[2];
} gpulap_gap;

typedef struct gpulap_pacing_summary {
    const char *const *sentences; /* the answer in plain words, the most important first */
    uint32_t sentence_count;

    gpulap_timing frame_time;
    double fps;     /* frames over their time; 0 without frames */
    double low_fps; /* the "1% low": the same for the slowest 1% of frames */
    uint64_t hitch_count;
    uint64_t stutter_count;
    bool frames_are_submits;

    uint8_t bound;            /* the gpulap_bound that held for the longest time, stutters aside */
    uint64_t bound_frames[8]; /* by gpulap_bound */
    double bound_shares[8];   /* likewise, of the time, stutters aside */
    /* Means over the frames that have `bound`, stutters aside. A side's headroom is `duration_ns` less its time. */
    int64_t duration_ns;
    int64_t cpu_ns;
    int64_t gpu_ns;
    int64_t present_ns;

    const gpulap_hitch *hitches; /* the longest frames first */
    uint32_t listed_hitch_count;
    const gpulap_gap *gaps; /* by queue, the longest first */
    uint32_t gap_count;
} gpulap_pacing_summary;

/* A copy that is yours until gpulap_free_pacing_summary. Null if memory ran out. Threads: any. */
GPULAP_API const gpulap_pacing_summary *gpulap_summarise_pacing(gpulap_pacing *pacing);
GPULAP_API void gpulap_free_pacing_summary(const gpulap_pacing_summary *summary);

#ifdef GPULAP_DISABLE
static inline gpulap_result gpulap_off_create_pacing(const gpulap_pacing_options *options, gpulap_pacing **pacing) {
    (void)options;
    if (!pacing)
        return GPULAP_ERROR_INVALID_ARGUMENT;
    *pacing = NULL;
    return GPULAP_OK;
}
#define gpulap_create_pacing gpulap_off_create_pacing
#define gpulap_destroy_pacing(...) GPULAP_OFF_VOID(gpulap_destroy_pacing(__VA_ARGS__))
#define gpulap_add_pacing_sink gpulap_off_add_sink
#define gpulap_pacing_sink gpulap_off_sink
#define gpulap_finish_pacing(...) GPULAP_OFF_VOID(gpulap_finish_pacing(__VA_ARGS__))
#define gpulap_summarise_pacing(...) GPULAP_OFF_POINTER(gpulap_summarise_pacing(__VA_ARGS__))
#define gpulap_free_pacing_summary(...) GPULAP_OFF_VOID(gpulap_free_pacing_summary(__VA_ARGS__))
#endif

#endif
