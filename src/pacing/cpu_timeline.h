/* Follows the CPU scopes of every thread, and cuts them into frames. */
#ifndef GPULAP_PACING_CPU_TIMELINE_H
#define GPULAP_PACING_CPU_TIMELINE_H

#include "pacing/time_tree.h"

/* Time in a scope that waits, outside its children. */
struct cpu_wait {
    gpulap_interval time;
    uint32_t path;
};

/* What all threads did between the ends of two frames. Zero is empty. */
struct cpu_frame {
    struct time_tree tree;
    GPULAP_ARRAY(struct cpu_wait) waits; /* those of one thread are in order */
};

/* Set `host`, and leave the rest zero. */
struct cpu_timeline {
    struct host *host;
    struct cpu_frame frame; /* the one that has not ended */
    struct map indices;     /* of its paths */
    struct map threads;     /* by id, a struct followed_thread */
    bool has_waits;         /* the program marks its waits, so time in none is taken to be work */
};

enum scope_role gpulap_role_of_category(const char *category);

void gpulap_cpu_timeline_add(struct cpu_timeline *timeline, const gpulap_event *event);

/* Ends the frame, and swaps it with `ended`, whose memory serves the next. Scopes that are open go on there. */
void gpulap_cpu_timeline_cut(struct cpu_timeline *timeline, int64_t time_ns, struct cpu_frame *ended);

/* Says which thread ended a frame. Its waits of any kind set `has_waits`, unlike a worker's wait for a job. */
void gpulap_note_frame_thread(struct cpu_timeline *timeline, const struct cpu_frame *ended, uint32_t thread_id);

void gpulap_cpu_frame_free(struct host *host, struct cpu_frame *frame);
void gpulap_cpu_timeline_free(struct cpu_timeline *timeline);

#endif
