/* Calls for engines that go beyond one primary command buffer on one queue: more queues, secondaries, buffers that are
 * submitted many times, scopes that span buffers, special render passes and pipeline statistics.
 *
 * A call that mirrors a Vulkan command goes just before that command. */
#ifndef GPULAP_COMMANDS_H
#define GPULAP_COMMANDS_H

#include <gpulap/gpulap.h>

/* ---- Queues ---- */

/* An index in gpulap_frame.queues. Queue 0 is the one in gpulap_desc. */
typedef uint32_t gpulap_queue;

/* Adds a queue to the timeline, one for each VkQueue that runs scopes. The name is copied; null names it after its
 * family. On failure *queue is an index that no call accepts, so that its work is left alone. */
GPULAP_API gpulap_result gpulap_add_queue(gpulap_profiler *profiler, const char *name, uint32_t family,
                                          gpulap_queue *queue);

/* Promises that these primaries, whose recorders have ended, go to this queue next and in this order. Call it before
 * vkQueueSubmit, and let no other thread submit to the queue in between. Buffers without a recorder are ignored.
 *
 * It is required for reusable buffers. For others it is optional: it draws the arrow from the CPU to the GPU, and lets
 * a later gpulap_resolve on this queue cover them. The buffer with that resolve waits for their timestamps, so it must
 * be submitted with or after them, and not at all if they were not. */
GPULAP_API void gpulap_submit(gpulap_profiler *profiler, gpulap_frame_id frame, gpulap_queue queue, uint32_t count,
                              const VkCommandBuffer *commands);

/* ---- Options of a recorder ---- */

/* Names a scope as the parent of work that is recorded elsewhere in the same frame. Zero is no scope. */
typedef struct gpulap_scope_ref {
    gpulap_frame_id frame;
    void *anchor;
} gpulap_scope_ref;

#define GPULAP_COMMANDS_SECONDARY 0x1u  /* a secondary command buffer; RENDER_PASS_CONTINUE in `usage` implies it */
#define GPULAP_COMMANDS_RESUMING 0x2u   /* it begins between a suspended render pass and its resumption */
#define GPULAP_COMMANDS_UNTIMED 0x4u    /* no query may be written: it is protected, or runs on several devices */
#define GPULAP_COMMANDS_INTERIOR 0x8u   /* neither first nor last in its frame: under a budget it needs no stamp */
#define GPULAP_COMMANDS_ONE_QUEUE 0x10u /* a reusable primary with SIMULTANEOUS_USE that only one queue ever runs */
/* Its gpulap_resolve covers reusable buffers too, since they are all in one VkSubmitInfo with it. */
#define GPULAP_COMMANDS_SAME_BATCH 0x20u

struct gpulap_commands_options {
    gpulap_queue queue; /* where it will run; if it has no gpulap_resolve, any queue of that family will do */
    uint32_t flags;     /* GPULAP_COMMANDS_* */
    VkCommandBufferUsageFlags
        usage;               /* as given to vkBeginCommandBuffer. SIMULTANEOUS_USE is untimed, but see ONE_QUEUE. */
    uint32_t view_mask;      /* of the render pass that a secondary continues */
    gpulap_scope_ref parent; /* puts its scopes under that one, whichever queue runs them */
    uint64_t reserved[4];
};

/* The open scope, for gpulap_commands_options.parent. Zero if there is none, or the recorder is reusable. */
GPULAP_API gpulap_scope_ref gpulap_current_scope(gpulap_recorder *recorder);

/* ---- Secondaries ---- */

/* Goes before vkCmdExecuteCommands, and makes the scopes of the secondaries children of the open scope. Their
 * recorders have ended. It takes the profiler because reusable secondaries need it even when `recorder` is null. */
GPULAP_API void gpulap_execute_commands(gpulap_profiler *profiler, gpulap_recorder *recorder, uint32_t count,
                                        const VkCommandBuffer *secondaries);

/* ---- Scopes that span command buffers ---- */

/* Goes just before gpulap_end_commands: the scopes that are open stay open on the queue, around whatever runs next.
 * Their debug labels end here, so that each buffer's labels balance. */
GPULAP_API void gpulap_carry_scopes(gpulap_recorder *recorder);

/* Ends the innermost scope that an earlier buffer of the frame carried. This recorder has no scope open. */
GPULAP_API void gpulap_end_carried(gpulap_recorder *recorder);

/* ---- Buffers that are recorded once and submitted many times ---- */

/* As gpulap_begin_commands, for a recording that belongs to no frame. Each gpulap_submit of it, and each
 * gpulap_execute_commands if it is a secondary, gives a fresh sample, and is required before each run, even while
 * timing is off. Its secondaries must be reusable too. It replaces any earlier reusable recording of this buffer.
 * gpulap_end_commands resolves a primary.
 *
 * Without host query reset, or with GPULAP_COMMANDS_ONE_QUEUE, a primary begins with a reset and has 512 stamps.
 * Without host query reset a secondary is not timed.
 * A run of a ONE_QUEUE buffer is timed only if it overlaps no other: retire each run's frame before the next.
 * Under a budget its scopes take turns only if `usage` has ONE_TIME_SUBMIT. */
GPULAP_API gpulap_recorder *gpulap_begin_reusable(gpulap_profiler *profiler, VkCommandBuffer commands,
                                                  const gpulap_commands_options *options);

/* Call when a reusable buffer is reset or freed, even in the middle of its recording, which takes the place of
 * gpulap_end_commands. Its last sample is kept. */
GPULAP_API void gpulap_release_commands(gpulap_profiler *profiler, VkCommandBuffer commands);

/* ---- Render passes ----
 * An ordinary pass needs no call. Declare one that has a view mask, secondaries as contents, or suspension, and one in
 * which a scope that counts pipeline statistics could outlast a subpass. */

#define GPULAP_PASS_SECONDARIES 0x1u /* its contents are secondary command buffers */
#define GPULAP_PASS_SUSPENDING 0x2u  /* it ends by being suspended; the gap lasts until the next gpulap_begin_pass */
/* These match VkRenderingFlags, which may be passed as they are. */

/* Goes before vkCmdBeginRendering, vkCmdBeginRenderPass and each vkCmdNextSubpass. Where Vulkan allows no timestamp,
 * a scope that begins or ends is GPULAP_STATUS_UNSUPPORTED, and keeps its children. */
GPULAP_API void gpulap_begin_pass(gpulap_recorder *recorder, uint32_t view_mask, uint32_t flags);

/* Goes before vkCmdEndRendering or vkCmdEndRenderPass. */
GPULAP_API void gpulap_end_pass(gpulap_recorder *recorder);

/* ---- Pipeline statistics ---- */

/* Counts vertices, primitives and shader invocations from here to the end of the open scope; see gpulap_detail.
 * One scope counts at a time, and one that is reusable, or would enclose secondaries or a suspension, has no counts.
 * While it counts, Vulkan allows no statistics query of your own, no mesh shader, and no change to a subpass of
 * secondaries. */
GPULAP_API void gpulap_count_pipeline(gpulap_recorder *recorder);

#ifdef GPULAP_DISABLE
static inline gpulap_scope_ref gpulap_off_scope(const gpulap_recorder *recorder) {
    const gpulap_scope_ref none = {0, NULL};
    (void)recorder;
    return none;
}
static inline gpulap_result gpulap_off_queue(gpulap_queue *queue) {
    if (queue)
        *queue = 0;
    return GPULAP_OK;
}
#define gpulap_current_scope gpulap_off_scope
#define gpulap_add_queue(profiler, name, family, queue) \
    (GPULAP_OFF_VOID(gpulap_add_queue(profiler, name, family, queue)), gpulap_off_queue(queue))
#define gpulap_begin_reusable(...) GPULAP_OFF_POINTER(gpulap_begin_reusable(__VA_ARGS__))
#define gpulap_submit(...) GPULAP_OFF_VOID(gpulap_submit(__VA_ARGS__))
#define gpulap_execute_commands(...) GPULAP_OFF_VOID(gpulap_execute_commands(__VA_ARGS__))
#define gpulap_carry_scopes(...) GPULAP_OFF_VOID(gpulap_carry_scopes(__VA_ARGS__))
#define gpulap_end_carried(...) GPULAP_OFF_VOID(gpulap_end_carried(__VA_ARGS__))
#define gpulap_release_commands(...) GPULAP_OFF_VOID(gpulap_release_commands(__VA_ARGS__))
#define gpulap_begin_pass(...) GPULAP_OFF_VOID(gpulap_begin_pass(__VA_ARGS__))
#define gpulap_end_pass(...) GPULAP_OFF_VOID(gpulap_end_pass(__VA_ARGS__))
#define gpulap_count_pipeline(...) GPULAP_OFF_VOID(gpulap_count_pipeline(__VA_ARGS__))
#endif

#endif
