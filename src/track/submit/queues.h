/* A device's queues, and which of their batches have finished.
 *
 * gpulap learns that as the program does: from its fences, its timeline semaphores and its waits for idle, and from its
 * reuse of a buffer. So it adds no submit, and asks the driver nothing that would change what a validation layer knows.
 * Only where the program seems never to wait for a queue does a submit without a fence get one of gpulap's own.
 *
 * The lock is held only briefly, and never over a call that can wait. */
#ifndef GPULAP_TRACK_SUBMIT_QUEUES_H
#define GPULAP_TRACK_SUBMIT_QUEUES_H

#include "base/map.h"
#include "track/submit/batch.h"

#define MAX_OWN_FENCES 64

struct own_fence {
    VkFence handle;
    uint64_t batch_number;
    int64_t submit_ns; /* INT64_MAX until its submit has returned */
};

/* The scopes that are open on a queue between its batches. Only the collector uses them. */
struct carried_scopes {
    struct open_scopes open; /* those that buffers have left open */
    gpulap_frame_id frame;   /* in whose tree they are open now, or 0 */
    size_t outer_count;      /* how many of the last batch's outer scopes are open around them there */
    bool has_ended_any;      /* the program has ended a scope of an earlier buffer */
    bool leaks_labels;       /* the program has left too many open, so they end with their batch */
};

struct tracked_queue {
    VkQueue handle;
    uint32_t index;      /* in its family */
    _Atomic bool has_id; /* the profiler learns of a queue when it is first used */

    /* The program keeps other threads from a queue while it submits to it. */
    struct batch_context batches;
    GPULAP_ARRAY(struct tracked_buffer *) found; /* the buffers of the batch being submitted */
    GPULAP_ARRAY(char) infos;                    /* the array of infos that goes to the driver */
    semaphore_uses waits;                        /* those that the next batch with buffers will have */
    uint32_t last_submission_number;
    struct open_scopes labels;
    size_t submitted_labels; /* how many of them were open at the last submit */
    uint32_t dropped_labels; /* open, but not in `labels` */

    /* Under the lock. */
    struct tracked_batch *pending, *last_pending; /* in the order of submitting */
    uint64_t submitted_number, finished_number;
    int64_t seen_ns; /* when the program last saw a batch finish */
    struct tracked_batch *idle;
    struct tracked_batch *unfinished; /* their own buffers may still be pending */
    size_t idle_count, unfinished_count;
    struct own_fence own_fences[MAX_OWN_FENCES]; /* a ring */
    uint64_t fences_taken, fences_signalled;

    struct carried_scopes carried;
};

struct queue_table {
    struct host *host;
    const struct next_device *next;
    const VkAllocationCallbacks *allocator;
    GPULAP_ARRAY(struct tracked_queue) queues; /* as many as the device was created with; none without a profiler */
    _Atomic uint32_t own_fence_count;          /* in use */
    _Atomic bool has_finished;                 /* batches wait for gpulap_take_finished_batches */
    struct mutex lock;
    struct map signals[2]; /* of semaphores and of fences: by handle, the oldest struct batch_signal */
};

/* The first three members are set, and the rest zero. `recording` is null for a device without a profiler. */
void gpulap_queues_open(struct queue_table *table, const VkDeviceCreateInfo *info, struct recording_context *recording);

/* Every batch has been collected. */
void gpulap_queues_close(struct queue_table *table);

/* Null if the device has no profiler. */
struct tracked_queue *gpulap_find_queue(const struct queue_table *table, VkQueue handle);

/* Gives the queue its number in the profiler, if it has none yet. False if the profiler has too many. */
bool gpulap_name_queue(struct queue_table *table, struct tracked_queue *queue);

/* ---- Submitting ---- */

/* A cleared batch, or null. */
struct tracked_batch *gpulap_take_batch(struct queue_table *table, struct tracked_queue *queue);

/* Takes back a list of batches of any queues. */
void gpulap_put_batches(struct queue_table *table, struct tracked_batch *batches);

/* Goes before the driver's submit, since another thread may see the batches finish before that returns. Returns the
 * fence to submit with. */
VkFence gpulap_add_pending(struct queue_table *table, struct tracked_batch *batches, VkFence fence);

/* Follow it: the first if the driver has gpulap's fence now, the second if it failed. That takes the batches out. */
void gpulap_confirm_own_fence(struct queue_table *table, struct tracked_queue *queue, int64_t now_ns);
void gpulap_cancel_pending(struct queue_table *table, struct tracked_batch *batches, bool has_own_fence);

/* ---- Finishing ---- */

/* The program has seen a fence signalled, or a semaphore at this value. */
void gpulap_note_signal(struct queue_table *table, uint64_t handle, bool is_fence, uint64_t value);

/* `queue` is null for all. */
void gpulap_note_idle(struct queue_table *table, const struct tracked_queue *queue);

/* The program does something with the buffer that it may do only once each run of it has finished. */
void gpulap_note_buffer_finished(struct queue_table *table, const struct tracked_buffer *buffer);

/* For a device that will not be used again: takes the batches whose results have arrived to have finished. */
void gpulap_note_arrivals(struct queue_table *table);

/* Asks for the state of gpulap's own fences: those that are no longer young at `now_ns`. */
void gpulap_poll_own_fences(struct queue_table *table, int64_t now_ns);

/* A list, in which the batches of each queue are in order. */
struct tracked_batch *gpulap_take_finished_batches(struct queue_table *table);

#endif
