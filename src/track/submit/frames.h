/* Where a device's frames end, and so which frame a batch belongs to. Any thread may call these. */
#ifndef GPULAP_TRACK_SUBMIT_FRAMES_H
#define GPULAP_TRACK_SUBMIT_FRAMES_H

#include "track/dispatch/pnext.h"
#include "track/submit/collector.h"

#define MAX_OPEN_FRAMES 8 /* VK_EXT_frame_boundary lets frames interleave */

/* A program moves down this list as it shows what it does. */
enum frame_end {
    END_AT_SUBMIT,
    END_AT_PRESENT,
    END_AT_BOUNDARY
};

/* What one call submits. */
struct submit_contents {
    bool has_scopes;
    bool has_dispatch;
    bool has_pass;
    bool signals_binary_semaphore; /* as one before a present does */
};

/* Fill in all before the lock, and open it. */
struct frame_tracker {
    gpulap_profiler *profiler; /* if it is null, nothing here does anything */
    struct collector *collector;
    gpulap_ledger *budget_ledger; /* samples the driver's memory budget; null if that cannot be asked for */
    bool joins_uploads;           /* a submit with no scope, dispatch or pass is no frame by itself */
    bool has_submit_scopes;       /* so uploads have the path of the frames' submits, and cannot be side work */
    bool may_miss_swapchain;      /* the program could have one that gpulap never saw */
    enum frame_end frame_end;

    struct mutex lock;
    struct tracked_frame *open[MAX_OPEN_FRAMES]; /* the newest last */
    uint32_t open_count;
    _Atomic bool has_lost_work; /* since the last frame ended, buffers were submitted that no batch follows */
    int64_t budget_due_ns;      /* when to ask for the memory budget again */
    /* Of several windows, one ends the frames. Another takes over if it is presented twice in one. */
    VkSwapchainKHR leader, other_window;
    VkSurfaceKHR leader_surface; /* null if it is not known */
    bool has_presented;
    uint32_t binary_signal_count; /* while may_miss_swapchain holds */
};

void gpulap_frames_open(struct frame_tracker *frames);

/* The device is idle. Retires every frame. */
void gpulap_frames_close(struct frame_tracker *frames);

/* For a device that the program has left behind: retires the frames whose results have arrived, without waiting. */
void gpulap_frames_flush(struct frame_tracker *frames);

/* Returns the chain's boundary, if it has one, and takes it out if nothing below knows it. */
const VkFrameBoundaryEXT *gpulap_take_boundary(const struct tracked_device *device, struct call_scratch *scratch,
                                               const void **chain);

/* The frame that `boundary` names, or the newest if that is null, with a hold for one more batch. May be null. */
struct tracked_frame *gpulap_join_frame(struct frame_tracker *frames, const VkFrameBoundaryEXT *boundary);

/* Each ends a frame if this is where the program's frames end. `boundary` may be null. */
void gpulap_frames_note_boundary(struct frame_tracker *frames, const VkFrameBoundaryEXT *boundary);
void gpulap_frames_note_mark(struct frame_tracker *frames);
void gpulap_frames_note_present(struct frame_tracker *frames, uint32_t count, const VkSwapchainKHR *swapchains);
void gpulap_frames_note_submit(struct frame_tracker *frames, struct submit_contents contents);

void gpulap_frames_note_swapchain(struct frame_tracker *frames, const VkSwapchainCreateInfoKHR *info,
                                  VkSwapchainKHR swapchain);
void gpulap_frames_note_acquire(struct frame_tracker *frames);

#endif
