/* A random engine on a random device. */
#ifndef TESTS_MODEL_ENGINE_H
#define TESTS_MODEL_ENGINE_H

#include <gpulap/frame.h>

struct coverage {
    uint64_t frames;
    uint64_t frames_compared;
    uint64_t frames_exact; /* compared without leniency */
    uint64_t frames_skipped;
    uint64_t scopes[GPULAP_STATUS_COUNT];
};

/* Runs one profiler from create to destroy. Returns false, having printed why, if it differs from the model. */
bool engine_run(uint64_t seed, struct coverage *coverage);

#endif
