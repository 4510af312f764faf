/* A random engine on a random device. */
#ifndef TESTS_MODEL_ENGINE_H
#define TESTS_MODEL_ENGINE_H

#include <gpulap/frame.h>

struct coverage {
    uint64_t frames;
    uint64_t frames_compared;
    uint64_t frames_exact;   /* compared without leniency */
    uint64_t frames_matched; /* and held against the other way's */
    uint64_t frames_skipped;
    uint64_t scopes[GPULAP_STATUS_COUNT];
};

/* Runs one profiler from create to destroy, with all that the explicit calls offer. Returns false, having printed why,
 * if it differs from the model. */
bool engine_run(uint64_t seed, struct coverage *coverage);

/* Runs one engine twice, the explicit way and then the automatic, and also holds each tree against the other way's.
 *
 * It leaves out what the automatic way has no counterpart of: explicit parents, submits that gpulap is not told of,
 * the ring's depth, and discarding one part of a scope that spans buffers. Settings change only between frames, and
 * each frame has a scope. The scopes of a discarded buffer and of a secondary for SIMULTANEOUS_USE are recorded, and
 * must be missing from the automatic way's tree. */
bool engine_run_both_ways(uint64_t seed, struct coverage *explicit_way, struct coverage *automatic_way);

#endif
