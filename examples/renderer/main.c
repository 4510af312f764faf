/* A small headless renderer that profiles itself. frames.c has its loop and scene.c its scopes. */
#include "frames.h"
#include "options.h"

#include <gpulap/sinks.h>
#include <gpulap/tags.h>

#include <inttypes.h>
#include <stdlib.h>

/* The first frames compile shaders and fill the queue, so they are left out of the frame time. */
#define WARM_UP_FRAMES (2 * FRAMES_IN_FLIGHT)

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_frame_time(double *times_ms, uint32_t count) {
    if (count <= WARM_UP_FRAMES) {
        printf("frame time: unknown, since the first %d frames only warm up\n", WARM_UP_FRAMES);
        return;
    }
    times_ms += WARM_UP_FRAMES;
    count -= WARM_UP_FRAMES;
    qsort(times_ms, count, sizeof *times_ms, compare_times);
    double total_ms = 0;
    for (uint32_t i = 0; i < count; i++)
        total_ms += times_ms[i];
    printf("frame time: mean %.4f ms, median %.4f ms, by the wall clock over %u frames\n", total_ms / count,
           (times_ms[(count - 1) / 2] + times_ms[count / 2]) / 2, count);
}

/* For `gpulap diff FILE --old extra=off --new extra=on`. */
static void flip_extra_work(struct scene *scene, gpulap_profiler *profiler, const struct options *options,
                            uint32_t frame) {
    const bool is_on = frame / options->flip_frames % 2;
    for (int pass = 0; pass < SCENE_PASS_COUNT; pass++)
        scene->options.extra_work_percent[pass] = is_on ? options->scene.extra_work_percent[pass] : 0;
    gpulap_set_tag(profiler, "extra", is_on ? "on" : "off");
}

static void render(struct gpu *gpu, gpulap_profiler *profiler, const struct options *options) {
    struct scene scene = scene_create(gpu, &options->scene);
    printf("%s: %u frames at %ux%u\n", gpu->properties.deviceName, options->frames, scene.options.size.width,
           scene.options.size.height);

    double *times_ms = gpu_allocate(options->frames, sizeof *times_ms);
    struct frames *frames = frames_start(gpu, &scene, profiler);
    int64_t before_ns = gpulap_now_ns();
    for (uint32_t i = 0; i < options->frames; i++) {
        if (options->flip_frames)
            flip_extra_work(&scene, profiler, options, i);
        frames_render(frames);
        const int64_t now_ns = gpulap_now_ns();
        times_ms[i] = (double)(now_ns - before_ns) / 1e6;
        before_ns = now_ns;
    }
    frames_finish(frames);

    if (profiler) {
        gpulap_print_ledger(gpu->ledger, 3, stdout);
        gpulap_print_frame(gpulap_latest_frame(profiler), stdout);
    }
    print_frame_time(times_ms, options->frames);
    free(times_ms);
    if (options->checksum)
        printf("checksum: %016" PRIx64 "\n", scene_checksum(&scene, gpu));
}

/* gpulap itself says why, if this fails. */
static bool start_profiler(struct gpu *gpu, const struct options *options, gpulap_profiler **profiler) {
    gpulap_desc desc = gpu_profiler_desc(gpu);
    desc.gpu_budget_percent = options->budget_percent;
    gpulap_result result = gpulap_create(&desc, profiler);
    for (uint32_t i = 0; i < options->trace_count && result == GPULAP_OK; i++)
        result = gpulap_add_file_sink(*profiler, options->traces[i]);
    return result == GPULAP_OK && gpulap_create_ledger(NULL, &gpu->ledger) == GPULAP_OK &&
           gpulap_set_ledger_device(gpu->ledger, vkGetInstanceProcAddr, gpu->instance, gpu->physical_device) ==
               GPULAP_OK &&
           gpulap_attach_ledger(gpu->ledger, *profiler) == GPULAP_OK;
}

int main(int argc, char **argv) {
    const struct options options = options_parse(argc, argv);
    struct gpu gpu;
    if (!gpu_open(&gpu, &options.gpu))
        return 1;

    gpulap_profiler *profiler = NULL;
    const bool started = options.no_profiler || start_profiler(&gpu, &options, &profiler);
    if (started)
        render(&gpu, profiler, &options);
    gpu_destroy_objects(&gpu, NULL); /* while the traces can still show it */
    const bool written = gpulap_destroy(profiler) == GPULAP_OK;
    gpulap_destroy_ledger(gpu.ledger);
    gpu_close(&gpu);

    if (gpu.messages)
        fprintf(stderr, "gpulap-renderer: the validation layer reported %u messages\n", gpu.messages);
    return started && written && !gpu.messages ? 0 : 1;
}
