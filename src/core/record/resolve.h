/* A resolve: has the GPU copy to mapped memory the results that are certain to have been written by then. */
#ifndef GPULAP_CORE_RECORD_RESOLVE_H
#define GPULAP_CORE_RECORD_RESOLVE_H

#include "core/record/stream.h"

/* What a recorder's resolves cover, and how far they have got. */
struct resolver {
    bool covers_queue;         /* what was submitted before it; a secondary cannot know where it runs */
    bool covers_reusable_runs; /* it is in one VkSubmitInfo with them, so its copy cannot outlast them */
    struct block *next_block;  /* null before the first resolve */
    struct block *copied_statistics;
    struct recording *copied_secondary;
};

/* For a stream into a frame, at a place where it can transfer. */
void gpulap_record_resolve(struct resolver *resolver, struct record_stream *stream);

/* Records copies of a complete reusable recording and of its secondaries. */
void gpulap_record_reusable_resolve(struct reusable *reusable, const struct device *device);

#endif
