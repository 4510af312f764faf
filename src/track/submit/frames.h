/* A device's queues and frames: which frame a submit belongs to, and when that frame's work has finished. */
#ifndef GPULAP_TRACK_FRAMES_H
#define GPULAP_TRACK_FRAMES_H

#include "os/thread.h"
#include "track/dispatch/table.h"
#include "track/record/open_scopes.h"

#define MAX_OPEN_FRAMES 8 /* VK_EXT_frame_boundary lets frames interleave */

/* gpulap's part in one VkSubmitInfo. It is reused, with its fence and its buffers. */
struct tracked_batch {
    struct tracked_batch *next;
    struct tracked_frame *frame;
    GPULAP_ARRAY(VkCommandBuffer) buffers;
    size_t used_buffers;
    VkFence fence;
    bool is_fenced;               /* it was last in its call, and its fence stands for the batches before it too */
    VkSemaphoreSubmitInfo signal; /* a timeline value that marks the end of its call, or zero */
};

struct tracked_queue {
    VkQueue handle;
    uint32_t family, index;
    gpulap_queue id; /* the profiler learns of a queue when it is first used */
    bool has_id;
    VkCommandPool pool;
    struct tracked_batch *running, *last_running; /* in the order of submitting */
    struct tracked_batch *idle;
    struct open_scopes queue_labels, buffer_labels; /* those that are open between submits */
    bool leaks_labels;                              /* the program has left too many open in its buffers */
    uint32_t dropped_labels;                        /* queue labels that are open, but not in `queue_labels` */
};

/* A program moves down this list as it shows what it does. */
enum frame_end {
    END_AT_SUBMIT,
    END_AT_PRESENT,
    END_AT_BOUNDARY
};

/* Fill in the first five and `frame_end`, and open it. */
struct frame_tracker {
    struct host *host;
    const struct next_device *next;
    gpulap_profiler *profiler;
    gpulap_ledger *budget_ledger; /* samples the driver's memory budget; null if that cannot be asked for */
    struct device_activity *activity;
    GPULAP_ARRAY(struct tracked_queue) queues; /* as many as the device was created with */
    struct mutex lock; /* guards the rest, and what changes in a queue; never held over a submit */
    enum frame_end frame_end;
    struct tracked_frame *open[MAX_OPEN_FRAMES]; /* the newest last */
    uint32_t open_count;
    int64_t budget_due_ns; /* when to ask for the memory budget again */
};

/* Close it whatever the result. */
bool gpulap_frames_open(struct frame_tracker *frames, const VkDeviceCreateInfo *info);
void gpulap_frames_close(struct frame_tracker *frames);

/* Ends the open frames and retires those that have finished, without waiting. It calls only the device's functions,
 * since the program may have unloaded the loader. */
void gpulap_frames_flush(struct frame_tracker *frames);

struct tracked_queue *gpulap_frames_find_queue(struct frame_tracker *frames, VkQueue handle);

/* Returns how many queues the device has in a family, and sets `*id` to the first of them, if any. */
uint32_t gpulap_frames_find_family(struct frame_tracker *frames, uint32_t family, gpulap_queue *id);

/* ---- These need the lock ---- */

gpulap_queue gpulap_frames_queue_id(struct frame_tracker *frames, struct tracked_queue *queue);

/* A batch in the frame that `boundary` names, or in the newest if that is null. Null if memory ran out. */
struct tracked_batch *gpulap_frames_begin_batch(struct frame_tracker *frames, struct tracked_queue *queue,
                                                const VkFrameBoundaryEXT *boundary);
gpulap_frame_id gpulap_frames_id_of(const struct tracked_batch *batch);

/* Takes back a list of batches that have finished, or that were never submitted. */
void gpulap_frames_finish_batches(struct frame_tracker *frames, struct tracked_queue *queue,
                                  struct tracked_batch *batches);

/* Retires the frames whose work has finished, without waiting. */
void gpulap_frames_collect(struct frame_tracker *frames);

/* Each ends a frame if this is where the program's frames end. `boundary` may be null. */
void gpulap_frames_note_boundary(struct frame_tracker *frames, const VkFrameBoundaryEXT *boundary);
void gpulap_frames_note_present(struct frame_tracker *frames);
void gpulap_frames_note_submit(struct frame_tracker *frames);

#endif
