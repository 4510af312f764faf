/* A way of timing GPU scopes, behind one interface, so that a rig can run the same frames through each. */
#ifndef BENCH_CONTENDER_H
#define BENCH_CONTENDER_H

#ifdef __cplusplus
#include <gpulap/gpulap.h> /* has its own linkage */
#include <math.h>
extern "C" {
#endif

#include "device.h"

/* What a frame looks like. A zero count means 1. */
struct workload {
    const struct bench_device *device;
    uint32_t scopes; /* the most in one frame; a multiple of SCOPE_GROUP in each buffer */
    uint32_t threads;
    uint32_t buffers; /* a multiple of `threads` */
    bool nested;
    bool named; /* each scope has a name of its own, made at run time */
    bool labels;
    bool timing_off;
    bool host_read; /* gpulap_resolve is not called */
    gpulap_host host;
};

struct run_time_name {
    char text[24];
};

/* The part of a frame that goes into one command buffer. */
struct batch {
    const struct workload *workload;
    VkCommandBuffer commands;
    uint32_t first;
    uint32_t count;
    const struct run_time_name *names; /* of the whole frame */
};

/* Any but `open`, `record` and `close` may be null. */
struct contender {
    void *(*open)(const struct workload *workload);
    void (*begin_frame)(void *state);
    void (*record)(void *state, const struct batch *batch); /* from several threads at once */
    void (*submit)(void *state, const struct bench_commands *commands);
    void (*resolve)(void *state, VkCommandBuffer last);
    void (*collect)(void *state, uint32_t scopes); /* once the GPU has finished */
    void (*close)(void *state);
};

/* The two calls of vkCmdWriteTimestamp alone. */
const struct contender *contender_bare(void);

/* Through the C macros, the C++ guard, and the C macros with the shared library, which is null if it was not built. */
const struct contender *contender_gpulap(void);
const struct contender *contender_guard(void);
const struct contender *contender_shared(void);

/* Null, with the reason printed once, if Tracy is not installed or may not be started. */
const struct contender *contender_tracy(void);

/* What a module gives the benchmark that loads it. */
const struct contender *contender_of_module(void);

/* The state of gpulap's contenders. */
struct gpulap_state {
    struct workload workload;
    gpulap_profiler *profiler;
    gpulap_frame_id frame;
    uint64_t scopes_recorded;
};

/* Stands for the engine's draws: it costs nothing, but the compiler can carry no value in memory across it. */
#define ENGINE_WORK() __asm__ volatile("" ::: "memory")

/* The loop that every contender runs. SCOPE(index, literal, inside) records one scope around `inside`. Scopes come in
 * groups, as siblings or each inside the one before. */
#define SCOPE_GROUP 5
#define RECORD_SCOPES(batch, SCOPE)                                                                              \
    do {                                                                                                         \
        const uint32_t end = (batch)->first + (batch)->count;                                                    \
        if ((batch)->workload->nested) {                                                                         \
            for (uint32_t i = (batch)->first; i < end; i += SCOPE_GROUP)                                         \
                SCOPE(i, "view",                                                                                 \
                      SCOPE(i + 1, "pass",                                                                       \
                            SCOPE(i + 2, "layer", SCOPE(i + 3, "batch", SCOPE(i + 4, "draw", ENGINE_WORK();))))) \
        } else {                                                                                                 \
            for (uint32_t i = (batch)->first; i < end; i += SCOPE_GROUP) {                                       \
                SCOPE(i, "shadows", ENGINE_WORK();)                                                              \
                SCOPE(i + 1, "geometry", ENGINE_WORK();)                                                         \
                SCOPE(i + 2, "lighting", ENGINE_WORK();)                                                         \
                SCOPE(i + 3, "particles", ENGINE_WORK();)                                                        \
                SCOPE(i + 4, "post", ENGINE_WORK();)                                                             \
            }                                                                                                    \
        }                                                                                                        \
    } while (0)

#ifdef __cplusplus
}
#endif

#endif
