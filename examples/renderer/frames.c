/* The render loop, with each gpulap call where an engine would put it. */
#include "frames.h"

#include <gpulap/commands.h>
#include <gpulap/cpu.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* What one frame in flight owns. */
struct slot {
    VkCommandBuffer commands[SCENE_PASS_COUNT + 1]; /* the passes, then the resolve */
    VkFence fence;
    gpulap_frame_id frame;
};

struct worker {
    struct frames *frames;
    enum scene_pass pass;
    pthread_t thread;
};

struct frames {
    struct gpu *gpu;
    const struct scene *scene;
    gpulap_profiler *profiler;
    struct slot slots[FRAMES_IN_FLIGHT];
    uint32_t number; /* of the frame being recorded */

    struct worker workers[SCENE_PASS_COUNT];
    pthread_barrier_t meeting; /* all threads meet before a frame is recorded, and after */
    bool stopping;
};

static void record_pass(const struct frames *frames, enum scene_pass pass) {
    const struct slot *slot = &frames->slots[frames->number % FRAMES_IN_FLIGHT];
    VkCommandBuffer commands = slot->commands[pass];
    gpu_begin_commands(commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    gpulap_recorder *recorder = gpulap_begin_commands(frames->profiler, slot->frame, commands, NULL);
    scene_record(frames->scene, pass, frames->number, commands, recorder);
    gpulap_end_commands(recorder);
    VK_CHECK(vkEndCommandBuffer(commands));
}

static void *run_worker(void *argument) {
    const struct worker *worker = argument;
    struct frames *frames = worker->frames;
    char name[32];
    snprintf(name, sizeof name, "%s worker", scene_pass_names[worker->pass]);
    gpulap_name_thread(frames->profiler, name);
    for (;;) {
        pthread_barrier_wait(&frames->meeting);
        if (frames->stopping)
            return NULL;
        GPULAP_CPU_BEGIN_IN(frames->profiler, "record pass", "work");
        record_pass(frames, worker->pass);
        GPULAP_CPU_END(frames->profiler);
        pthread_barrier_wait(&frames->meeting);
    }
}

struct frames *frames_start(struct gpu *gpu, const struct scene *scene, gpulap_profiler *profiler) {
    struct frames *frames = gpu_allocate(1, sizeof *frames);
    *frames = (struct frames){.gpu = gpu, .scene = scene, .profiler = profiler};
    for (struct slot *slot = frames->slots; slot < frames->slots + FRAMES_IN_FLIGHT; slot++) {
        for (uint32_t i = 0; i < COUNT_OF(slot->commands); i++)
            slot->commands[i] = gpu_create_commands(gpu, &gpu->graphics, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
        slot->fence = gpu_create_fence(gpu, true);
    }

    gpulap_name_thread(profiler, "main");
    pthread_barrier_init(&frames->meeting, NULL, SCENE_PASS_COUNT + 1);
    for (enum scene_pass pass = 0; pass < SCENE_PASS_COUNT; pass++) {
        struct worker *worker = &frames->workers[pass];
        *worker = (struct worker){.frames = frames, .pass = pass};
        if (pthread_create(&worker->thread, NULL, run_worker, worker) != 0)
            gpu_check(VK_ERROR_OUT_OF_HOST_MEMORY, "pthread_create");
    }
    return frames;
}

/* Waits for the frame that last used this number's slot, and hands its times to the sinks. */
static struct slot *reclaim_slot(struct frames *frames, uint32_t number) {
    struct slot *slot = &frames->slots[number % FRAMES_IN_FLIGHT];
    GPULAP_CPU_BEGIN_IN(frames->profiler, "wait for the GPU", GPULAP_CATEGORY_GPU_WAIT);
    gpu_wait(frames->gpu, slot->fence);
    GPULAP_CPU_END(frames->profiler);
    gpulap_retire_frame(frames->profiler, slot->frame);
    return slot;
}

/* The passes are named to gpulap first, so that one resolve in a last buffer covers them all. */
static void submit(const struct frames *frames, const struct slot *slot) {
    gpulap_submit(frames->profiler, slot->frame, 0, SCENE_PASS_COUNT, slot->commands);

    VkCommandBuffer last = slot->commands[SCENE_PASS_COUNT];
    gpu_begin_commands(last, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    gpulap_recorder *recorder = gpulap_begin_commands(frames->profiler, slot->frame, last, NULL);
    gpulap_resolve(recorder);
    gpulap_end_commands(recorder);
    VK_CHECK(vkEndCommandBuffer(last));

    gpu_submit(&frames->gpu->graphics, COUNT_OF(slot->commands), slot->commands, slot->fence);
}

void frames_render(struct frames *frames) {
    struct slot *slot = reclaim_slot(frames, frames->number);
    slot->frame = gpulap_begin_frame(frames->profiler);

    GPULAP_CPU_BEGIN_IN(frames->profiler, "wait for the workers", "wait");
    pthread_barrier_wait(&frames->meeting);
    pthread_barrier_wait(&frames->meeting);
    GPULAP_CPU_END(frames->profiler);

    GPULAP_CPU_BEGIN_IN(frames->profiler, "submit", GPULAP_CATEGORY_SUBMIT);
    submit(frames, slot);
    GPULAP_CPU_END(frames->profiler);
    gpulap_sample_memory_budget(frames->gpu->ledger);
    gpulap_end_frame(frames->profiler, slot->frame);
    frames->number++;
}

void frames_finish(struct frames *frames) {
    for (uint32_t i = 0; i < FRAMES_IN_FLIGHT; i++)
        reclaim_slot(frames, frames->number + i);

    frames->stopping = true;
    pthread_barrier_wait(&frames->meeting);
    for (uint32_t i = 0; i < SCENE_PASS_COUNT; i++)
        pthread_join(frames->workers[i].thread, NULL);
    pthread_barrier_destroy(&frames->meeting);
    free(frames);
}
