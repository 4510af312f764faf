/* When each queue was busy, across frames, and what that work had waited for. */
#ifndef GPULAP_PACING_GPU_TIMELINE_H
#define GPULAP_PACING_GPU_TIMELINE_H

#include "model/names.h"

#include <gpulap/pacing.h>

#define MAX_WORK_WAITS 4

/* Why a queue was idle. */
struct gap_reason {
    uint8_t cause; /* a gpulap_gap_cause */
    uint8_t queue;
    uint8_t signaller_queue;
    uint32_t semaphore; /* a number in the timeline's names, or GPULAP_NO_NAME */
};

struct work_wait {
    struct gap_reason reason;
    uint32_t signaller_number;
    int64_t signal_ns;
};

/* A stretch in which a queue was busy: a submission, or scopes with no gap between them. */
struct queue_work {
    gpulap_interval time;
    int64_t submit_ns;    /* it had not been submitted before this */
    uint32_t number;      /* of its last submission, or 0 */
    bool has_submit;      /* and it was submitted then */
    bool has_hidden_gaps; /* submissions sat out, so the queue may have been idle inside it */
    uint8_t wait_count;
    struct work_wait waits[MAX_WORK_WAITS];
};

struct queue_timeline {
    char *name;                           /* null until it has work */
    GPULAP_ARRAY(struct queue_work) work; /* by beginning */
    size_t first;                         /* all before it has ended */
    uint32_t last_number;                 /* the highest that its work has had */
};

/* Set `host`, and leave the rest zero. */
struct gpu_timeline {
    struct host *host;
    struct queue_timeline queues[GPULAP_MAX_QUEUES];
    uint32_t queue_count;
    struct names semaphores;
    bool is_tracked;         /* so work that lists no semaphore waited for none */
    uint32_t earlier_queues; /* a bit for each that had work before the first frame that is added */
};

/* Returns the queue on which the frame's last work was submitted, or GPULAP_MAX_QUEUES if it has no time. */
uint32_t gpulap_gpu_timeline_add(struct gpu_timeline *timeline, const gpulap_frame *frame);

void gpulap_gpu_timeline_free(struct gpu_timeline *timeline);

#endif
