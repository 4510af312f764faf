/* Begins and ends frames. */
#include "track/submit/frames.h"

#include "core/record/markers.h"

#include <string.h>

/* A program that stops presenting must not fill the memory with one frame. */
#define MAX_FRAME_BATCHES 4096

/* Uploads may signal some before the swapchain is created. */
#define MAX_SIGNALS_WITHOUT_SWAPCHAIN 100

#define MEMORY_BUDGET_PERIOD_NS 100000000

/* An id of 0 takes the next number. */
static struct tracked_frame *new_tracked_frame(struct frame_tracker *frames, gpulap_frame_id id) {
    struct ring *ring = frames->collector->ring;
    struct tracked_frame *frame = gpulap_allocate_zeroed(&frames->profiler->host, sizeof *frame);
    if (!frame)
        return NULL;
    if (!id)
        id = gpulap_ring_begin_without_slot(ring, false);
    frame->info = (struct frame_info){.id = id, .shown_id = id, .cpu_begin_ns = gpulap_now_ns()};
    frame->is_timed = gpulap_ring_is_timing(ring);
    gpulap_plan_markers(frames->collector->recording->markers, gpulap_ring_is_sparing(ring));
    if (frame->is_timed)
        gpulap_budget_plan_frame(ring->budget, id, &frame->plan);
    atomic_init(&frame->holders, 1);
    atomic_init(&frame->wants_probe, frame->is_timed && frame->plan.probe == PROBE_STAMP);
    return frame;
}

static struct tracked_frame *begin_tracked_frame(struct frame_tracker *frames) {
    struct tracked_frame *frame = new_tracked_frame(frames, 0);
    if (frame)
        frames->open[frames->open_count++] = frame;
    return frame;
}

/* The mark of a frame that is only one submit says so, for the report. */
static void close_tracked_frame(struct frame_tracker *frames, uint32_t index) {
    struct tracked_frame *frame = frames->open[index];
    memmove(&frames->open[index], &frames->open[index + 1],
            (--frames->open_count - index) * sizeof(struct tracked_frame *));
    frame->info.cpu_end_ns = gpulap_now_ns();
    if (atomic_exchange(&frames->has_lost_work, false))
        atomic_store(&frame->is_incomplete, true);
    if (frame->batch_count) {
        const gpulap_event mark = gpulap_frame_mark(
            frame->info.id, frames->frame_end == END_AT_SUBMIT ? "submit" : "frame", frame->info.cpu_end_ns);
        gpulap_emit_events(frames->profiler, &mark, 1);
    }
    gpulap_release_frame(frames->collector, frame);
}

/* The next frame begins at once, so that it covers the CPU's work on it too. A frame without work goes on. */
static void end_tracked_frame(struct frame_tracker *frames, uint32_t index) {
    if (index >= frames->open_count || !frames->open[index]->batch_count)
        return;
    if (frames->budget_ledger && frames->open[index]->info.cpu_begin_ns >= frames->budget_due_ns) {
        frames->budget_due_ns = gpulap_now_ns() + MEMORY_BUDGET_PERIOD_NS;
        gpulap_sample_memory_budget(frames->budget_ledger);
    }
    close_tracked_frame(frames, index);
    if (!frames->open_count)
        begin_tracked_frame(frames);
}

void gpulap_frames_open(struct frame_tracker *frames) {
    gpulap_mutex_init(&frames->lock);
    if (frames->profiler)
        begin_tracked_frame(frames);
}

void gpulap_frames_flush(struct frame_tracker *frames) {
    if (!frames->profiler || !gpulap_try_lock(&frames->lock))
        return;
    gpulap_note_arrivals(frames->collector->queues);
    gpulap_collect(frames->collector, true);
    while (frames->open_count)
        close_tracked_frame(frames, 0);
    gpulap_unlock(&frames->lock);
}

void gpulap_frames_close(struct frame_tracker *frames) {
    if (frames->profiler)
        gpulap_note_idle(frames->collector->queues, NULL);
    gpulap_frames_flush(frames);
    gpulap_mutex_destroy(&frames->lock);
}

const VkFrameBoundaryEXT *gpulap_take_boundary(const struct tracked_device *device, struct call_scratch *scratch,
                                               const void **chain) {
    const VkFrameBoundaryEXT *boundary = gpulap_pnext_find(*chain, VK_STRUCTURE_TYPE_FRAME_BOUNDARY_EXT);
    if (boundary && device->hides_frame_boundary)
        gpulap_pnext_remove(scratch, chain, VK_STRUCTURE_TYPE_FRAME_BOUNDARY_EXT);
    return boundary;
}

/* The index of the open frame that has the boundary's number, or else of the newest if it may take any. */
static uint32_t find_open_frame(const struct frame_tracker *frames, const VkFrameBoundaryEXT *boundary) {
    for (uint32_t i = 0; boundary && i < frames->open_count; i++)
        if (frames->open[i]->has_boundary_id && frames->open[i]->boundary_id == boundary->frameID)
            return i;
    const uint32_t newest = frames->open_count - 1;
    return frames->open_count && !(boundary && frames->open[newest]->has_boundary_id) ? newest : UINT32_MAX;
}

struct tracked_frame *gpulap_join_frame(struct frame_tracker *frames, const VkFrameBoundaryEXT *boundary) {
    struct device_activity *activity = frames->collector->activity;
    gpulap_lock(&frames->lock);
    const uint32_t index = find_open_frame(frames, boundary);
    if (index == UINT32_MAX && frames->open_count == MAX_OPEN_FRAMES)
        close_tracked_frame(frames, 0);
    struct tracked_frame *frame = index == UINT32_MAX ? begin_tracked_frame(frames) : frames->open[index];
    if (frame && boundary) {
        frame->boundary_id = boundary->frameID;
        frame->has_boundary_id = true;
    }
    if (frame) {
        atomic_fetch_add(&frame->holders, 1);
        if (!frame->batch_count++) {
            atomic_fetch_add(&activity->unfinished_frames, 1);
            atomic_store(&activity->is_used, true);
        }
    }
    gpulap_unlock(&frames->lock);
    return frame;
}

static void end_at_boundary(struct frame_tracker *frames, const VkFrameBoundaryEXT *boundary) {
    if (!frames->profiler)
        return;
    gpulap_lock(&frames->lock);
    frames->frame_end = END_AT_BOUNDARY;
    atomic_store(&frames->collector->activity->presents, true);
    end_tracked_frame(frames, find_open_frame(frames, boundary));
    gpulap_unlock(&frames->lock);
}

void gpulap_frames_note_boundary(struct frame_tracker *frames, const VkFrameBoundaryEXT *boundary) {
    if (boundary && boundary->flags & VK_FRAME_BOUNDARY_FRAME_END_BIT_EXT)
        end_at_boundary(frames, boundary);
}

void gpulap_frames_note_mark(struct frame_tracker *frames) {
    end_at_boundary(frames, NULL);
}

/* What the only open frame holds becomes side work, and the frame begins again with the same number. */
static void end_as_side_work(struct frame_tracker *frames) {
    struct tracked_frame *loaded = frames->open[0];
    struct tracked_frame *frame = loaded->batch_count ? new_tracked_frame(frames, loaded->info.id) : NULL;
    if (!frame)
        return;
    frames->open[0] = frame;
    loaded->is_side_work = true;
    loaded->info.cpu_end_ns = frame->info.cpu_begin_ns;
    gpulap_release_frame(frames->collector, loaded);
}

static void warn_of_missed_swapchain(struct host *host) {
    gpulap_log_warning(host, GPULAP_ERROR_NOT_INTERCEPTED,
                       "gpulap has seen no swapchain, so each submit is a frame. If the program presents, pass the "
                       "vkGetInstanceProcAddr that it gets from SDL or the like through gpulap_intercept; if not, "
                       "call gpulap_mark_frame");
}

void gpulap_frames_note_submit(struct frame_tracker *frames, struct submit_contents contents) {
    gpulap_lock(&frames->lock);
    const bool is_by_submit = frames->frame_end == END_AT_SUBMIT;
    if (is_by_submit && frames->may_miss_swapchain && contents.signals_binary_semaphore &&
        ++frames->binary_signal_count == MAX_SIGNALS_WITHOUT_SWAPCHAIN)
        warn_of_missed_swapchain(&frames->profiler->host);
    const bool only_transfers = !contents.has_dispatch && !contents.has_pass;
    const bool is_loading = is_by_submit && frames->leader; /* it has a swapchain, and has yet to acquire an image */
    if (is_loading && only_transfers && !frames->has_submit_scopes && frames->open_count == 1)
        end_as_side_work(frames);
    const bool ends = is_by_submit && (contents.has_scopes || !only_transfers || !frames->joins_uploads);
    for (uint32_t i = frames->open_count; i-- > 0;)
        if (ends || frames->open[i]->batch_count >= MAX_FRAME_BATCHES)
            end_tracked_frame(frames, i);
    gpulap_unlock(&frames->lock);
}

/* ---- Windows ---- */

/* Windows are mostly presented in the order of their creation, so at the start the newest leads. */
void gpulap_frames_note_swapchain(struct frame_tracker *frames, const VkSwapchainCreateInfoKHR *info,
                                  VkSwapchainKHR swapchain) {
    gpulap_lock(&frames->lock);
    if (!frames->has_presented || info->oldSwapchain == frames->leader || info->surface == frames->leader_surface ||
        !frames->leader_surface) {
        frames->leader = swapchain;
        frames->leader_surface = info->surface;
    }
    frames->other_window = VK_NULL_HANDLE;
    frames->joins_uploads = true;
    frames->may_miss_swapchain = false;
    gpulap_unlock(&frames->lock);
}

void gpulap_frames_note_acquire(struct frame_tracker *frames) {
    gpulap_lock(&frames->lock);
    frames->frame_end = GPULAP_MAX(frames->frame_end, END_AT_PRESENT);
    gpulap_unlock(&frames->lock);
}

static bool presents_leader(struct frame_tracker *frames, uint32_t count, const VkSwapchainKHR *swapchains) {
    for (uint32_t i = 0; i < count; i++)
        if (swapchains[i] == frames->leader)
            return true;
    for (uint32_t i = 0; i < count; i++) {
        if (swapchains[i] == frames->other_window || !frames->leader) {
            frames->leader = swapchains[i];
            frames->leader_surface = VK_NULL_HANDLE;
            return true;
        }
    }
    if (count && !frames->other_window)
        frames->other_window = swapchains[0];
    return false;
}

void gpulap_frames_note_present(struct frame_tracker *frames, uint32_t count, const VkSwapchainKHR *swapchains) {
    atomic_store(&frames->collector->activity->presents, true);
    if (!frames->profiler)
        return;
    gpulap_lock(&frames->lock);
    frames->has_presented = true;
    frames->frame_end = GPULAP_MAX(frames->frame_end, END_AT_PRESENT);
    if (frames->frame_end == END_AT_PRESENT && presents_leader(frames, count, swapchains)) {
        frames->other_window = VK_NULL_HANDLE;
        end_tracked_frame(frames, 0);
    }
    gpulap_unlock(&frames->lock);
}
