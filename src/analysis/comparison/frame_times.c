/* A run's frame times and stutters. */
#include "analysis/comparison/frame_times.h"

#define BURST_GAP_FRAMES 3

static void add_frame_time(void *user, const gpulap_frame_time *frame) {
    struct frame_times *times = user;
    if (!frame->is_submit && !times->has_whole_frames) { /* the submits before it loaded the program */
        struct run_times *submits = times->run;
        times->run = begin_run(submits->host, submits->range);
        times->stutters = (struct stutter_counts){0};
        times->has_whole_frames = true;
        free_run(submits);
    }
    add_run_frame(times->run, &(gpulap_frame){.id = frame->id, .duration_ns = frame->duration_ns});
    struct stutter_counts *stutters = &times->stutters;
    stutters->usual_ns += (double)frame->usual_ns;
    if (frame->is_stutter) {
        stutters->bursts += !stutters->latest || frame->id - stutters->latest > BURST_GAP_FRAMES;
        stutters->latest = frame->id;
    }
}

void begin_frame_times(struct host *host, struct frame_times *times, struct frame_range range) {
    times->run = begin_run(host, range);
    times->pacing = create_capture_pacing(host, range, add_frame_time, times);
}

void finish_frame_times(struct frame_times *times, const struct run_times *gpu_run) {
    gpulap_finish_pacing(times->pacing);
    times->summary = gpulap_summarise_pacing(times->pacing);
    times->run->starts_late = gpu_run->starts_late;
    times->run->passed_over = gpu_run->passed_over;
    finish_run(times->run);
}

void free_frame_times(struct frame_times *times) {
    gpulap_free_pacing_summary(times->summary);
    gpulap_destroy_pacing(times->pacing);
    free_run(times->run);
}
