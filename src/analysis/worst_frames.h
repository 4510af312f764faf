/* The slowest frames of a capture, and the scopes that made them so. */
#ifndef GPULAP_ANALYSIS_WORST_FRAMES_H
#define GPULAP_ANALYSIS_WORST_FRAMES_H

#include "analysis/common/allocate.h"

#include <gpulap/stats.h>

#define MAX_WORST_FRAMES 5
#define MAX_CAUSES 3
#define MAX_SPANS 2000 /* of one frame; the longest are kept */

struct path_duration {
    uint32_t path;
    double duration_ns;   /* as the statistics count it, or NAN */
    double timed_ns;      /* of the calls that were timed in this frame */
    double sat_out_share; /* of its calls */
};

/* A timed scope, for the page to draw. */
struct span {
    uint32_t path;
    int64_t begin_ns; /* since the frame began */
    int64_t duration_ns;
};

struct cause {
    uint32_t path;
    double duration_ns;
    double excess_ns; /* over its usual time, less what causes inside it account for */
};

struct worst_frame {
    gpulap_frame_id id;
    int64_t duration_ns;
    uint32_t scope_count;
    GPULAP_ARRAY(struct path_duration) times; /* a parent before its children */
    GPULAP_ARRAY(struct span) spans;
    GPULAP_ARRAY(struct cause) causes; /* largest first */
};

/* Zero is empty. */
struct worst_frames {
    struct worst_frame frames[MAX_WORST_FRAMES]; /* slowest first */
    size_t count;
};

/* Keeps the frame if it is among the slowest so far. */
void consider_frame(struct host *host, struct worst_frames *worst, const gpulap_frame *frame,
                    const gpulap_frame_paths *paths);

/* Finds the causes, once the usual times are known. */
void explain_worst_frames(struct host *host, struct worst_frames *worst, const gpulap_summary *summary);
void free_worst_frames(struct host *host, struct worst_frames *worst);

#endif
