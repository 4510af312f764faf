/* Decides what bounds a frame. A wait is not taken at its name, since a full GPU queue holds a thread up in present,
 * and vsync does in a fence. It goes to whatever the queues were doing meanwhile. */
#include "pacing/bound.h"

#include "stats/totals.h"

#include <math.h>

#define WAKING_NS 500000         /* a thread runs again within about this long of what it waited for */
#define LEAST_WAITING_SHARE 0.02 /* of a frame: less is the cost of calls that did not have to wait */
#define LEAST_VSYNC_SHARE 0.1    /* of a frame: a present can take up to this without waiting for the display */
#define DISPLAY_HISTORY_FRAMES 16

/* The index of the first interval that ends after this time. */
static size_t first_interval_after(const interval_array *intervals, int64_t time_ns) {
    size_t low = 0, high = intervals->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (intervals->items[middle].end_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static double overlap_ns(const interval_array *intervals, gpulap_interval time) {
    double sum_ns = 0;
    for (size_t i = first_interval_after(intervals, time.begin_ns);
         i < intervals->count && intervals->items[i].begin_ns < time.end_ns; i++)
        sum_ns += (double)(GPULAP_MIN(intervals->items[i].end_ns, time.end_ns) -
                           GPULAP_MAX(intervals->items[i].begin_ns, time.begin_ns));
    return sum_ns;
}

struct wait_parts {
    double gpu_ns, display_ns; /* the rest of the wait is the CPU's: another thread, or a late signal from the host */
};

static struct wait_parts split_wait(const struct gpu_stretch *gpu, gpulap_interval wait, enum scope_role role) {
    const double whole_ns = (double)(wait.end_ns - wait.begin_ns);
    const size_t ends_before = first_interval_after(&gpu->ends, wait.end_ns);
    const int64_t last_end_ns =
        GPULAP_MAX(ends_before ? gpu->ends.items[ends_before - 1].end_ns : INT64_MIN, wait.begin_ns);
    if (role >= ROLE_PRESENT) {
        /* Up to the end of the last work, the image may not have been ready. After it, the display kept it. */
        const double gpu_ns = overlap_ns(&gpu->busy, (gpulap_interval){wait.begin_ns, last_end_ns});
        return (struct wait_parts){gpu_ns, whole_ns - gpu_ns};
    }
    const bool ends_with_work = last_end_ns > wait.begin_ns && wait.end_ns - last_end_ns <= WAKING_NS;
    if (role == ROLE_WAIT && !ends_with_work)
        return (struct wait_parts){0, 0};
    const double gpu_ns = overlap_ns(&gpu->occupied, wait);
    return (struct wait_parts){gpu_ns, fmin(overlap_ns(&gpu->display, wait), whole_ns - gpu_ns)};
}

struct frame_waits {
    double any_thread_ns;
    double vsync_ns;      /* the frame thread's time in presents that may wait for the display */
    double longest_ns[2]; /* of the parts for the GPU, and of those for the display */
};

static void add_wait_part(double part_ns, uint32_t path, double *sum_ns, double *longest_ns, uint32_t *longest_path) {
    *sum_ns += part_ns;
    if (part_ns > *longest_ns) {
        *longest_ns = part_ns;
        *longest_path = path;
    }
}

static struct frame_waits add_up_waits(struct paced_frame *frame, const struct gpu_stretch *gpu, gpulap_interval time) {
    struct frame_waits waits = {0};
    struct timed_path *paths = frame->cpu.tree.paths.items;
    for (size_t i = 0; i < frame->cpu.waits.count; i++) {
        const uint32_t path = frame->cpu.waits.items[i].path;
        gpulap_interval wait = frame->cpu.waits.items[i].time;
        wait = (gpulap_interval){GPULAP_MAX(wait.begin_ns, time.begin_ns), GPULAP_MIN(wait.end_ns, time.end_ns)};
        if (wait.end_ns <= wait.begin_ns)
            continue;
        const double whole_ns = (double)(wait.end_ns - wait.begin_ns);
        waits.any_thread_ns += whole_ns;
        if (!gpu || paths[path].place != frame->thread_id)
            continue;
        const struct wait_parts parts = split_wait(gpu, wait, paths[path].role);
        add_wait_part(parts.gpu_ns, path, &frame->gpu_wait_ns, &waits.longest_ns[0], &frame->gpu_wait_path);
        add_wait_part(parts.display_ns, path, &frame->display_wait_ns, &waits.longest_ns[1], &frame->display_wait_path);
        frame->stall_ns += paths[path].role == ROLE_GPU_WAIT ? whole_ns - parts.gpu_ns - parts.display_ns : 0;
        waits.vsync_ns += paths[path].role == ROLE_PRESENT ? whole_ns : 0;
        for (uint32_t outer = path; outer != GPULAP_NO_PATH; outer = paths[outer].parent)
            paths[outer].time_ns -= parts.gpu_ns + parts.display_ns;
    }
    return waits;
}

/* A display holds up frame after frame. A thread or a queue that is slow to wake looks the same, but only now and then.
 * Adds a frame, and returns whether the display held up three in four of the latest. */
static bool is_paced_by_display(struct display_history *history, bool has_waited) {
    history->waited_count += has_waited - (history->waited >> (DISPLAY_HISTORY_FRAMES - 1) & 1);
    history->waited = history->waited << 1 | has_waited;
    history->frame_count += history->frame_count < DISPLAY_HISTORY_FRAMES;
    return 4 * history->waited_count >= 3 * history->frame_count;
}

static bool has_waited_for_display(const struct paced_frame *frame, const struct frame_waits *waits,
                                   double queue_display_ns) {
    const double whole_ns = (double)frame->time.duration_ns;
    const bool has_vsync =
        waits->vsync_ns >= LEAST_VSYNC_SHARE * whole_ns && frame->display_wait_ns >= LEAST_WAITING_SHARE * whole_ns;
    return has_vsync || queue_display_ns >= (1 - SATURATED_SHARE) * whole_ns;
}

static bool is_never_waiting(const gpulap_frame_time *time, const struct frame_waits *waits) {
    return time->cpu_ns != GPULAP_UNKNOWN && waits->any_thread_ns < LEAST_WAITING_SHARE * (double)time->duration_ns;
}

static gpulap_bound choose_bound(const struct paced_frame *frame, const struct gpu_stretch *gpu,
                                 const struct frame_waits *waits, bool is_paced) {
    const gpulap_frame_time *time = &frame->time;
    const double whole_ns = (double)time->duration_ns;
    const bool has_waits = time->cpu_ns != GPULAP_UNKNOWN;
    if ((double)time->gpu_ns >= SATURATED_SHARE * whole_ns) {
        /* Otherwise it may be work in the background that fills the time, or a gap that was not measured. */
        const bool is_sure =
            !gpu->has_hidden_gaps && gpu->queue_busy_ns[frame->last_queue] >= SATURATED_SHARE * whole_ns;
        if (gpu->has_hidden_gaps && !has_waits)
            return GPULAP_BOUND_UNKNOWN;
        return is_sure || !is_never_waiting(time, waits) ? GPULAP_BOUND_GPU : GPULAP_BOUND_CPU;
    }
    if (is_paced)
        return GPULAP_BOUND_PRESENT;
    if (!has_waits)
        return GPULAP_BOUND_UNKNOWN;
    /* They take turns, and the longest part is the one to shorten. */
    if (time->present_ns > GPULAP_MAX(time->cpu_ns, time->gpu_ns))
        return GPULAP_BOUND_PRESENT;
    return time->gpu_ns > time->cpu_ns ? GPULAP_BOUND_GPU : GPULAP_BOUND_CPU;
}

void gpulap_find_bound(struct paced_frame *frame, const struct gpu_stretch *gpu, bool has_waits,
                       struct display_history *history) {
    gpulap_frame_time *time = &frame->time;
    const gpulap_interval whole = {frame->end_ns - time->duration_ns, frame->end_ns};
    const double whole_ns = (double)time->duration_ns;
    const struct frame_waits waits = add_up_waits(frame, gpu, whole);
    if (!gpu) {
        if (has_waits && waits.any_thread_ns < LEAST_WAITING_SHARE * whole_ns) {
            time->cpu_ns = gpulap_round_ns(whole_ns - waits.any_thread_ns);
            time->bound = GPULAP_BOUND_CPU;
        }
        return;
    }
    const double queue_display_ns = overlap_ns(&gpu->display, whole);
    time->gpu_ns = gpulap_round_ns(overlap_ns(&gpu->busy, whole));
    if (has_waits) {
        time->cpu_ns = gpulap_round_ns(whole_ns - frame->gpu_wait_ns - frame->display_wait_ns);
        time->present_ns = gpulap_round_ns(fmax(frame->display_wait_ns, queue_display_ns));
    }
    const bool has_waited = has_waited_for_display(frame, &waits, queue_display_ns);
    const bool is_paced = is_paced_by_display(history, has_waited && !is_never_waiting(time, &waits)) && has_waited;
    time->bound = (uint8_t)choose_bound(frame, gpu, &waits, is_paced);
    if (gpu->has_hidden_gaps && time->bound != GPULAP_BOUND_GPU)
        time->gpu_ns = GPULAP_UNKNOWN;
}
