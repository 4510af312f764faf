/* Plays a made-up game into a sink: a frame thread, one worker and a GPU that runs two frames behind.
 *
 *     on the CPU: wait for the frame before last, "update" 3 ms around "physics" 1 ms, and submit
 *     on the GPU: "scene" around "shadows" 2 ms and "lighting" 4 ms */
#ifndef TESTS_PACING_PLAYER_H
#define TESTS_PACING_PLAYER_H

#include "model/tree.h"

#include <gpulap/sink.h>

#define MS INT64_C(1000000)
#define FRAME_THREAD 7
#define WORKER_THREAD 8

/* Set the first two, and leave the rest zero. The settings may change between frames. */
struct pacing_player {
    gpulap_sink sink;
    struct host *host;

    int64_t extra_physics_ns, extra_lighting_ns;
    int64_t semaphore_wait_ns; /* the submit waits this long for "upload" from the host */
    int64_t start_delay_ns;    /* before each frame's work, as while another process has the GPU */
    const char *wait_category; /* of the wait for the GPU; by default that for one */
    bool hides_submits;        /* as the explicit calls do without gpulap_submit */
    bool loses_frame;          /* its GPU times are not delivered */
    bool lighting_sits_out;
    double noise;
    uint64_t random;

    gpulap_frame_id id;
    int64_t now_ns;
    int64_t gpu_end_ns[2]; /* of the last two frames, the older first */
};

/* A CPU scope from now. One on the frame thread moves the time on. */
void play_cpu_scope(struct pacing_player *player, uint32_t thread_id, const char *name, const char *category,
                    int64_t duration_ns);

void play_cpu_event(const struct pacing_player *player, gpulap_event event, const char *category);

void play_frames(struct pacing_player *player, uint32_t count);

/* 101 frames that are bound by the CPU at 10 ms. In frame 51, physics takes 90 ms more. */
void play_game_with_hitch(gpulap_sink sink, struct host *host);

/* In [0, 1). */
double player_random(struct pacing_player *player);

#endif
