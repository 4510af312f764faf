/* A made-up timeline with everything in it that a sink can be given, the same for the same seed. */
#ifndef TESTS_SINKS_STORY_H
#define TESTS_SINKS_STORY_H

#include <gpulap/sink.h>

#define STORY_ALLOCATIONS 24
#define STORY_THREADS 3
#define STORY_FRAME_NS 10000000

/* Zero, with a seed, is the beginning. */
struct story {
    uint64_t seed;
    gpulap_frame_id frame;
    struct {
        gpulap_memory_event memory;
        bool is_live, is_bound;
    } allocations[STORY_ALLOCATIONS];
    int64_t total_bytes; /* the counter "total", which follows each change */
};

extern const gpulap_timeline_info story_info;

uint64_t story_random(uint64_t *seed, uint64_t limit);

/* Gives a sink the next frames, each after its events. */
void story_emit(struct story *story, const gpulap_sink *sink, unsigned frame_count);

#endif
