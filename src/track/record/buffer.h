/* One command buffer, from one recording to the next. Its recorder sees every pass and every piece of work.
 *
 * A scope that begins or ends with no work since the last stamp shares that stamp. At the start of a buffer this is the
 * last stamp of whatever runs before it, which the submit provides. So a buffer writes no stamp before its first work,
 * which matters: it may lie between the parts of a suspended pass, where Vulkan allows none, and only that work shows
 * whether it does. */
#ifndef GPULAP_TRACK_RECORD_BUFFER_H
#define GPULAP_TRACK_RECORD_BUFFER_H

#include "core/frame/ring.h"
#include "core/record/recorder_pool.h"
#include "track/dispatch/functions.h"
#include "track/dispatch/handle_table.h"
#include "track/record/open_scopes.h"

#include <gpulap/auto.h>

/* What the buffers of one device share. */
struct recording_context {
    struct host *host;
    const struct next_device *next;
    struct device *device;
    struct recorder_pool *recorders;
    struct suballocator *suballocators;
    struct budget *budget;
    const struct ring *settings;
    struct marker_settings *markers;
    uint32_t scopes;            /* GPULAP_AUTO_* */
    _Atomic bool may_miss_work; /* gpulap lies above the loader, or the program uses a command that it does not know */
    _Atomic bool has_lost_buffers; /* there was no memory to follow one of the program's, or a recording of it */
    _Atomic bool has_unfollowed_secondaries;
    bool program_has_statistics; /* it has enabled pipelineStatisticsQuery itself */
};

/* What a buffer gets from its pool. */
struct pool_traits {
    gpulap_queue queue; /* any of the pool's family */
    bool is_only_queue; /* the device has no other of that family */
    bool is_untimed;    /* no query may be written in its buffers */
};

/* What a submit needs to know of a recording. Zero is a buffer that has been reset. */
struct buffer_summary {
    bool is_known; /* gpulap saw it begin and end, and had the memory to follow it */
    bool has_work; /* it has a command that cannot stand between the parts of a suspended pass */
    bool has_dispatch;
    bool has_pass;
    bool begins_resumed; /* the first such command resumes a pass */
    bool ends_suspended;
    bool has_records; /* it has scopes or stamps, or a secondary with some */
    bool has_queries; /* of its own */
    bool needs_earlier_stamp;
    bool ends_with_stamp; /* it has work, and a stamp after the last */
    bool is_simultaneous;
    bool is_copied;     /* the GPU copies its results, since the host cannot read them or would be too late */
    bool resets_on_gpu; /* before each run; otherwise the host resets its queries after each */
    bool is_incomplete; /* memory ran out, so its scopes may not pair up with those of other buffers */
    bool carries_macro_end;
    uint32_t carried_ends;          /* scopes of earlier buffers that its records end */
    uint32_t late_ends;             /* scopes that end after it, with no record of that */
    gpulap_command_counts commands; /* if they are counted */
};

/* The thread that records or submits the buffer changes it. While it has pending runs, all but `runs` is constant. */
struct tracked_buffer {
    struct handle_state key;
    struct buffer_summary summary;
    struct {
        _Atomic uint32_t pending; /* submitted, and not yet collected */
        _Atomic uint32_t count;   /* of this recording: submits, or executions of a secondary */
        _Atomic(struct tracked_queue *) last_queue;
        bool needs_reset;   /* its queries may have been written since their last reset */
        uint64_t last_part; /* see submit/batch.c */
    } runs;
    GPULAP_ARRAY(struct tracked_buffer *) secondaries; /* those with records */
    _Atomic(VkCommandBuffer) unfollowed_primary;       /* see submit/unfollowed.h */
    struct tracked_buffer *next_unfollowed;

    /* While it is being recorded. */
    gpulap_recorder *recorder;
    struct open_scopes open;    /* afterwards, the scopes that it leaves open */
    bool has_deferred_commands; /* a barrier, an end, a marker or a statistics query waits for the next work */
    bool needs_stamp_barrier;   /* see gpulap_put_stamp_barrier */
    uint32_t deferred_ends;     /* scopes that have left `open`, and whose ends wait for a stamp to be allowed */
    uint32_t open_before_deferred;
    uint32_t waiting_carried_ends; /* of earlier buffers' scopes, which wait for all of `open` to end */
    uint32_t dropped_scopes;       /* open, but not in `open`, since memory ran out */
    uint32_t program_queries;      /* active ones, which may be pipeline statistics too */
    bool follows_begin;            /* nothing has come since the innermost scope began */

    struct recording_context *context;
    VkCommandBuffer handle;
    struct pool_traits pool;
    bool is_secondary;
    uint32_t single_use_streak; /* recordings in a row that ran exactly once */
    _Atomic bool is_held;       /* by a restart, or by gpulap_flush, which copies its sites */
    struct reusable storage;
};

/* `buffer` is zero. */
void gpulap_tracked_buffer_init(struct tracked_buffer *buffer, struct recording_context *context,
                                VkCommandBuffer handle, struct pool_traits pool, bool is_secondary);

/* These three need a buffer without pending runs. The last goes with vkBeginCommandBuffer, and takes its usage. */
void gpulap_tracked_buffer_free(struct tracked_buffer *buffer);
void gpulap_buffer_reset(struct tracked_buffer *buffer);
void gpulap_buffer_begin(struct tracked_buffer *buffer, VkCommandBufferUsageFlags usage, uint32_t view_mask,
                         bool is_own);

/* Draws go straight to the driver unless they are scopes, so within a pass no stamp can be shared. */
static inline bool gpulap_sees_all_work(const struct tracked_buffer *buffer) {
    return !buffer->recorder->stream.pass.is_inside || buffer->context->scopes & GPULAP_AUTO_DRAWS;
}

/* Resets its queries on the host, if they need that and the device can. Returns whether they are now reset. */
bool gpulap_buffer_reset_queries(struct tracked_buffer *buffer);

/* Once it has run a render pass, lavapipe takes a timestamp on another thread, which only a barrier waits for. So this
 * follows stamps outside a pass, and does nothing on other drivers. */
void gpulap_put_stamp_barrier(struct tracked_buffer *buffer);

/* Goes before vkEndCommandBuffer, after gpulap_close_scopes. */
void gpulap_buffer_end(struct tracked_buffer *buffer);

/* Any thread may call this at any time but during a collection. */
void gpulap_buffer_visit(struct tracked_buffer *buffer, recording_visitor *visit, void *user);

#endif
