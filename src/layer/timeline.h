/* A device's queues and frames: which frame a submit belongs to, and when that frame's work has finished. */
#ifndef GPULAP_LAYER_TIMELINE_H
#define GPULAP_LAYER_TIMELINE_H

#include "layer/stack.h"
#include "os/thread.h"

#include <gpulap/commands.h>

#define MAX_OPEN_FRAMES 8 /* VK_EXT_frame_boundary lets frames interleave */

struct device;

/* The layer's part in one VkSubmitInfo. It is reused, with its fence and its buffers. */
struct batch {
    struct batch *next;
    struct frame *frame;
    GPULAP_ARRAY(VkCommandBuffer) buffers;
    size_t used_buffers;
    VkFence fence;
    bool is_fenced;               /* it was last in its call, and its fence stands for the batches before it too */
    VkSemaphoreSubmitInfo signal; /* a timeline value that marks the end of its call, or zero */
};

struct queue {
    VkQueue handle;
    uint32_t family, index;
    gpulap_queue id; /* the profiler learns of a queue when it is first used */
    bool has_id;
    VkCommandPool pool;
    struct batch *running, *last_running; /* in the order of submitting */
    struct batch *idle;
    struct stack queue_labels, buffer_labels; /* those that are open between submits */
    bool forgets_labels;                      /* the program has left too many open in its buffers */
    uint32_t lost_labels;                     /* queue labels that are open, and not on their stack */
};

/* A program moves down this list as it shows what it does. */
enum frame_end {
    END_AT_SUBMIT,
    END_AT_PRESENT,
    END_AT_BOUNDARY
};

struct timeline {
    GPULAP_ARRAY(struct queue) queues; /* as many as the device was created with */
    struct mutex lock;                 /* guards the rest, and what changes in a queue; never held over a submit */
    enum frame_end frame_end;
    struct frame *open[MAX_OPEN_FRAMES]; /* the newest last */
    uint32_t open_count;
    int64_t budget_due_ns; /* when to ask for the memory budget again */
};

/* Close it whatever the result. */
bool timeline_open(struct device *device, const VkDeviceCreateInfo *info);
void timeline_start(struct device *device);
void timeline_close(struct device *device);

/* Ends the open frames and retires those that have finished, without waiting. It calls only the device's functions,
 * since the program may have unloaded the loader. */
void timeline_settle(struct device *device);

struct queue *timeline_find_queue(struct timeline *timeline, VkQueue handle);
uint32_t timeline_count_queues(const struct timeline *timeline, uint32_t family);
gpulap_queue timeline_queue_of_family(struct device *device, uint32_t family);

/* ---- These need the lock ---- */

gpulap_queue timeline_queue_id(struct device *device, struct queue *queue);

/* A batch in the frame that `boundary` names, or in the newest if that is null. Null if memory ran out. */
struct batch *timeline_begin_batch(struct device *device, struct queue *queue, const VkFrameBoundaryEXT *boundary);
gpulap_frame_id timeline_frame_id(const struct batch *batch);

/* Takes back a list of batches that have finished, or that were never submitted. */
void timeline_finish_batches(struct device *device, struct queue *queue, struct batch *batches);

/* Retires the frames whose work has finished, without waiting. */
void timeline_collect(struct device *device);

/* Each ends a frame if this is where the program's frames end. `boundary` may be null. */
void timeline_note_boundary(struct device *device, const VkFrameBoundaryEXT *boundary);
void timeline_note_present(struct device *device);
void timeline_note_submit(struct device *device);

#endif
