/* Writes the capture of a made-up game whose times are known, for the command's tests and its benchmark.
 *
 *     frame 8.4 ms: shadows 2 (4 cascades of 0.5), geometry 3 (terrain 1, meshes 1.5, 0.5 of its own),
 *                   lighting 2.5, post 0.9 (bloom 0.6, tonemap 0.3); in every tenth frame also probes 1
 *     on the compute queue: particles 1
 *     on the CPU, each frame: update 3 (category "game") around wait 1 (category "wait")
 *     memory: 256 MiB "terrain heap" for good, and 64 MiB "upload" from frame 10 to 20 */
#ifndef TESTS_CLI_SCENE_H
#define TESTS_CLI_SCENE_H

#include <stdbool.h>
#include <stdint.h>

#define SCENE_PERIOD_NS 16000000

/* A zero field changes nothing. */
struct scene {
    uint32_t frames;
    uint32_t seed;
    double noise; /* a fraction of each time, correlated from frame to frame */

    const char *slowed; /* this scope, or "" for all, takes `factor` times as long, in `slowed_frame` alone if given */
    double factor;
    uint32_t slowed_frame;
    uint32_t slowed_from; /* or from this frame on */

    uint32_t timed_every;   /* scopes inside the frame are timed in one frame of this many, and sit out otherwise */
    bool all_take_turns;    /* so does "frame" itself */
    const char *extra_name; /* one more scope of 0.1 ms */
    uint32_t draws;         /* that many scopes of 1 us, each with its own name, which starts with `extra_name` */
    bool draws_renamed;     /* their names hold the frame's id too */
    uint32_t lost_every;    /* one frame in this many has only its CPU events */
    uint32_t submits;       /* this many frames at the start are marked as one submit each */
    uint32_t stalled_frame; /* it loads `extra_name`: a pipeline, for 100 ms, and a buffer of 8 MiB */
    bool troubled;          /* frames are lost, and the last scope is not executed */
    int64_t least_added_ns; /* what timestamps add to a frame, as a lower bound */
    bool loses_device;      /* at the end, in `extra_name` or in "bloom", which are both in "post" */
    bool is_over_budget;    /* the profiler logs that */

    const char *device;
    uint32_t driver_version;
};

bool write_scene(const char *path, struct scene scene);

#endif
