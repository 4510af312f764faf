/* The render loop: a thread for each pass, several frames in flight, and one vkQueueSubmit for each frame. */
#ifndef RENDERER_FRAMES_H
#define RENDERER_FRAMES_H

#include "scene.h"

#ifdef __cplusplus
extern "C" {
#endif

#define FRAMES_IN_FLIGHT 3

struct frames;

/* Starts the threads. `profiler` may be null. */
struct frames *frames_start(struct gpu *gpu, const struct scene *scene, gpulap_profiler *profiler);

/* Waits for the oldest frame if all are in flight, then records and submits a new one. */
void frames_render(struct frames *frames);

/* Waits for every frame and retires it, stops the threads, and frees `frames`. */
void frames_finish(struct frames *frames);

#ifdef __cplusplus
}
#endif

#endif
