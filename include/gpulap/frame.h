/* The timing tree of one frame, as sinks and gpulap_latest_frame give it. Needs no Vulkan. */
#ifndef GPULAP_FRAME_H
#define GPULAP_FRAME_H

#include <gpulap/base.h>

#define GPULAP_MAX_SCOPES 1000000 /* in one frame; the rest are dropped and counted */
#define GPULAP_MAX_DEPTH 256      /* levels of nesting; deeper scopes are dropped and counted */
#define GPULAP_MAX_QUEUES 32
#define GPULAP_NO_SCOPE UINT32_MAX
#define GPULAP_CHANCE_SCALE 65536

/* Frames are numbered from 1, skipped ones too. 0 is no frame. */
typedef uint64_t gpulap_frame_id;

/* Whether a measurement exists, and if not, why. */
typedef enum gpulap_status {
    GPULAP_STATUS_TIMED,
    GPULAP_STATUS_NOT_EXECUTED, /* its command buffer never ran */
    GPULAP_STATUS_NO_CAPACITY,  /* no query could be had */
    GPULAP_STATUS_UNSUPPORTED,  /* Vulkan allows no query at this place, or on this queue */
    GPULAP_STATUS_IMPLAUSIBLE,  /* the driver's answer cannot be right */
    GPULAP_STATUS_LEFT_OPEN,    /* it was never ended */
    GPULAP_STATUS_SAT_OUT,      /* it was not sampled under the GPU budget */
    GPULAP_STATUS_FILTERED,     /* a filter left it out, or its reusable buffer was recorded with timing off */
    GPULAP_STATUS_NESTED,       /* counts only: a scope around it is counting already */
    GPULAP_STATUS_COUNT
} gpulap_status;

/* Pipeline statistics. Each is GPULAP_UNKNOWN where the queue has no such stage. */
typedef struct gpulap_pipeline_counts {
    int64_t vertices;
    int64_t primitives;
    int64_t fragment_invocations;
    int64_t compute_invocations;
} gpulap_pipeline_counts;

/* The commands in a scope and its children. An indirect command counts once. */
typedef struct gpulap_command_counts {
    uint32_t draws;
    uint32_t dispatches; /* and traces of rays */
    uint32_t barriers;   /* vkCmdPipelineBarrier and vkCmdWaitEvents */
} gpulap_command_counts;

/* What only some scopes have. */
typedef struct gpulap_detail {
    bool has_value;        /* gpulap_set_value was called */
    bool has_counts;       /* gpulap_count_pipeline was called */
    uint8_t counts_status; /* a gpulap_status: `counts` holds numbers only when TIMED */
    int64_t value;
    gpulap_pipeline_counts counts;
    bool has_commands; /* tracking was asked for GPULAP_AUTO_COMMAND_COUNTS */
    gpulap_command_counts commands;
} gpulap_detail;

typedef struct gpulap_scope {
    const char *name;
    const gpulap_site *site;     /* category, file and line; never null */
    const gpulap_detail *detail; /* or null */
    int64_t begin_ns;            /* these three are GPULAP_UNKNOWN unless the status is TIMED */
    int64_t duration_ns;
    int64_t self_ns;    /* less what children and earlier siblings cover; unknown if a child ran untimed */
    uint32_t parent;    /* an index in the frame's scopes, or GPULAP_NO_SCOPE */
    uint32_t thread_id; /* the thread that began its recorder, as the operating system numbers it */
    uint16_t depth;     /* 0 for a root */
    uint8_t queue;      /* an index in the frame's queues */
    uint8_t status;     /* a gpulap_status */
    /* Under a GPU budget, the chance that this timed scope had of being timed, in units of 1 / GPULAP_CHANCE_SCALE. So
     * it stands for GPULAP_CHANCE_SCALE / chance calls. 0 if it was sure to be timed, or was not timed. */
    uint16_t chance;
    uint16_t reserved;
} gpulap_scope;

typedef struct gpulap_interval {
    int64_t begin_ns;
    int64_t end_ns;
} gpulap_interval;

/* What one queue did in one frame, from its first timed scope to its last. */
typedef struct gpulap_queue_activity {
    const char *name;
    int64_t busy_ns; /* the union of its scopes. Both are GPULAP_UNKNOWN if work ran outside every timed scope. */
    int64_t idle_ns; /* the sum of the gaps */
    const gpulap_interval *gaps; /* in time order; none when idle_ns is unknown */
    uint32_t gap_count;
    uint64_t reserved[4];
} gpulap_queue_activity;

/* Who signals a semaphore that a submission waits for. */
typedef enum gpulap_signaller {
    GPULAP_SIGNALLER_UNKNOWN, /* such as another API */
    GPULAP_SIGNALLER_QUEUE,
    GPULAP_SIGNALLER_HOST,   /* vkSignalSemaphore */
    GPULAP_SIGNALLER_DISPLAY /* the acquire of a swapchain image */
} gpulap_signaller;

/* A semaphore that a submission waits for or signals. */
typedef struct gpulap_semaphore_use {
    const char *name; /* the program's name for it, or one such as "semaphore 3" */
    uint64_t value;   /* of a timeline semaphore; 0 for a binary one */
    bool is_signal;

    /* These are for a wait. */
    uint8_t signaller;         /* a gpulap_signaller */
    uint8_t signaller_queue;   /* QUEUE: an index in the frame's queues */
    uint32_t signaller_number; /* QUEUE: the `number` of the submission on that queue, or 0 if it has none */
    int64_t signal_ns;         /* HOST: when it signalled. Otherwise GPULAP_UNKNOWN. */
    uint64_t reserved[2];
} gpulap_semaphore_use;

/* One call of gpulap_submit that had scopes or timestamps, or one tracked batch with command buffers, and the GPU work
 * that it started. */
typedef struct gpulap_submission {
    int64_t time_ns;
    uint32_t thread_id;
    uint32_t first_scope; /* its first timed scope, or GPULAP_NO_SCOPE */

    /* Counts the submissions of its queue from 1, and may skip. If it is 0, as in a capture of 0.1.0, so is the rest.
     */
    uint32_t number;
    uint8_t queue; /* an index in the frame's queues */
    uint16_t semaphore_count;
    const gpulap_semaphore_use *semaphores; /* only tracking sees them */
    int64_t begin_ns;                       /* its first and last timestamps. Either may be GPULAP_UNKNOWN. */
    int64_t end_ns;
    uint64_t reserved[2];
} gpulap_submission;

/* Where gpulap_frame.added_ns comes from. */
typedef enum gpulap_cost_basis {
    GPULAP_COST_UNKNOWN,
    GPULAP_COST_ADJACENT_STAMPS, /* the gap between stamps with no work between them: a lower bound */
    GPULAP_COST_COMPARED_FRAMES  /* frames with more stamps against frames with fewer */
} gpulap_cost_basis;

typedef struct gpulap_frame {
    gpulap_frame_id id;
    uint32_t process_id;

    /* In pre-order: a parent comes before its children, and siblings are in the order that the GPU ran them.
     * Roots are grouped by queue, followed by those that never ran. */
    const gpulap_scope *scopes;
    uint32_t scope_count;
    uint32_t dropped_scopes; /* not in the tree: past a limit, out of memory, or a shared secondary's */

    const gpulap_queue_activity *queues; /* every queue of the profiler, used or not */
    uint32_t queue_count;
    const gpulap_submission *submissions;
    uint32_t submission_count;

    int64_t begin_ns; /* from the first GPU timestamp on any queue to the last; GPULAP_UNKNOWN if there is none */
    int64_t duration_ns;
    int64_t cpu_begin_ns; /* when gpulap_begin_frame and gpulap_end_frame were called */
    int64_t cpu_end_ns;

    bool calibrated;            /* false: GPU times are placed on the host clock only approximately */
    int64_t alignment_error_ns; /* how far any begin_ns may be off. Durations do not depend on it. */

    uint32_t stamp_count; /* timestamps that the profiler wrote */
    int64_t added_ns;     /* an estimate of the GPU time that they and the resolves added, or GPULAP_UNKNOWN */
    uint8_t added_basis;  /* a gpulap_cost_basis */

    /* It comes from gpulap_begin_side_work and is not a frame of the game, so leave it out of frame counts and frame
     * times. Its `id` is that of the frame that was begun last before it, or 0. */
    bool is_side_work;
    uint64_t reserved[8];
} gpulap_frame;

/* The first scope with this name, or null. `frame` may be null. */
GPULAP_API const gpulap_scope *gpulap_find_scope(const gpulap_frame *frame, const char *name);

/* A status as lower-case words, such as "not executed". */
GPULAP_API const char *gpulap_status_name(gpulap_status status);

#ifdef GPULAP_DISABLE
#define gpulap_find_scope(...) GPULAP_OFF_POINTER(gpulap_find_scope(__VA_ARGS__))
#define gpulap_status_name(...) (0 ? gpulap_status_name(__VA_ARGS__) : "")
#endif

#endif
