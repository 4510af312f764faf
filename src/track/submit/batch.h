/* A batch: gpulap's part in one VkSubmitInfo, from the submit until its results are collected. It is then reused. */
#ifndef GPULAP_TRACK_SUBMIT_BATCH_H
#define GPULAP_TRACK_SUBMIT_BATCH_H

#include "core/budget/batch_sampling.h"
#include "core/frame/frame_info.h"
#include "track/objects/semaphores.h"
#include "track/record/buffer.h"

/* A frame, as long as it is open or has a batch that is not collected. */
struct tracked_frame {
    struct frame_info info;
    struct plan plan;
    bool is_timed;
    _Atomic uint32_t holders; /* its batches, and one more while it is open */
    _Atomic bool wants_probe;
    _Atomic bool is_incomplete;    /* memory ran out for some of its work */
    struct frame_results *results; /* the collector's; null until the first batch has finished */

    /* Under the lock of the frames. */
    uint64_t boundary_id; /* the program's number for it */
    bool has_boundary_id;
    uint32_t batch_count;
    bool is_side_work; /* it has left its number to the next frame, and gets another when it retires */
};

/* One buffer of a batch: one of the program's that has records, or one of gpulap's own. */
struct batch_entry {
    struct tracked_buffer *buffer;
    uint32_t position; /* how many of the program's buffers come before it */
    bool is_own;
    bool is_after_stamp; /* no work lies between the last stamp and it */
    bool begins_part;    /* see batch.c */
};

/* A fence, or a value of a timeline semaphore, that shows a batch to have finished. */
struct batch_signal {
    uint64_t handle;
    uint64_t value;
    bool is_fence;
    struct tracked_batch *batch;
    struct batch_signal *previous, *next; /* in a ring of those with its handle; null once it has left that */
};

struct tracked_batch {
    struct tracked_batch *next;
    struct tracked_queue *queue;
    struct tracked_frame *frame; /* null if it has no buffers */
    uint64_t number;             /* on its queue, from 1 */
    uint32_t submission_number;  /* the same among those with buffers; see gpulap_submission */
    int64_t submit_ns;
    uint32_t thread_id;
    bool has_wait, has_signal; /* of a semaphore; a fence counts as a signal too */
    bool sits_out;             /* under a budget: it has no stamp at either end, unless a scope needs one */
    uint16_t chance;           /* that it had of not sitting out; see gpulap_scope */
    bool ends_with_stamp;
    bool has_scopes;
    bool has_dispatch;
    bool has_pass;
    bool is_incomplete;
    bool is_unfinished; /* it was taken to have finished, and a result was missing */
    GPULAP_ARRAY(struct batch_entry) entries;
    GPULAP_ARRAY(struct batch_signal) signals;
    semaphore_uses semaphores;              /* its waits, and then its signals */
    struct open_scopes outer_scopes;        /* the queue's labels and the scope of the submit */
    GPULAP_ARRAY(uint64_t *) copied_blocks; /* where the results of each block that is copied will arrive */

    /* These outlast one use. */
    GPULAP_ARRAY(struct own_buffer *) own_buffers;
    GPULAP_ARRAY(struct segment_range) readback; /* queries that are taken only for their mapped memory */
    GPULAP_ARRAY(char) submitted;                /* the array of buffers that goes to the driver */
};

/* What the thread that submits to a queue has to itself. */
struct batch_context {
    struct recording_context *recording;
    const VkAllocationCallbacks *allocator;
    uint32_t family;
    gpulap_queue queue;
    VkCommandPool pool; /* of gpulap's own buffers */
    uint64_t part_count;
    size_t open_scopes; /* those that its batches have left open */
    struct batch_sampler sampler;
    struct tracked_buffer *unfollowed; /* a list of secondaries whose queries the next batch must reset too */
};

/* Calls `visit` for each block with queries of one recording, always in the same order. */
void gpulap_visit_query_blocks(const struct recording *recording, void (*visit)(void *user, struct block *block),
                               void *user);

/* Makes a batch ready for its next use, but for its place in a queue. */
void gpulap_batch_clear(struct tracked_batch *batch);
void gpulap_batch_free(struct tracked_batch *batch, const struct batch_context *context);

/* Lists the program's buffers, any of which may be null, and adds gpulap's own where a stamp, a reset or a copy is
 * needed, if `may_add`. False if memory ran out. */
bool gpulap_batch_prepare(struct tracked_batch *batch, struct batch_context *context,
                          struct tracked_buffer *const *buffers, uint32_t count, bool may_add);

/* Marks its buffers as pending, or no longer. */
void gpulap_batch_hold_buffers(const struct tracked_batch *batch, bool is_pending);

/* Whether its last stamp is known to have been written. That does not yet allow its buffers to be used again. */
bool gpulap_batch_has_arrived(const struct tracked_batch *batch);

/* Whether the batch runs this buffer, as a primary or a secondary. */
bool gpulap_batch_has_buffer(const struct tracked_batch *batch, const struct tracked_buffer *buffer);

#endif
