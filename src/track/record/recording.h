/* Turns the labels, passes and draws of one command buffer into well-nested scopes.
 *
 * A buffer may begin between the parts of a suspended pass, where Vulkan allows labels but no timestamp, and only its
 * first work shows whether it does. So the recorder is told of an open scope only once a timestamp is known to be
 * allowed. The end of a scope is deferred too, so that a scope which follows at once can share its timestamp. */
#ifndef GPULAP_TRACK_RECORDING_H
#define GPULAP_TRACK_RECORDING_H

#include "track/record/open_scopes.h"
#include "vulkan/pass_state.h"

/* What the recordings of one device share. */
struct recording_context {
    struct host *host;
    gpulap_profiler *profiler;
    PFN_vkCmdPipelineBarrier stamp_barrier; /* null except on lavapipe; see gpulap_force_stamps */
    bool times_draws;
    _Atomic bool has_unhooked_work; /* the program has asked for a command that is newer than gpulap */
};

/* One recording of a command buffer. Only the thread that records it may change it. */
struct tracked_recording {
    const struct recording_context *context;
    VkCommandBuffer handle;
    struct open_scopes open; /* once the recording has ended, the labels that it leaves open */

    gpulap_commands_options options;
    gpulap_recorder *recorder; /* from the first scope to the end of the recording */
    bool has_scopes;           /* gpulap_begin_reusable has been called */

    bool has_work;       /* it has had a command that cannot stand between the parts of a suspended pass */
    bool begins_resumed; /* the first such command resumed a pass */
    struct pass_state pass;
    bool is_pass_declared;   /* the recorder has been told of the current pass */
    VkPipeline pipelines[3]; /* bound for graphics, compute and any other; kept only if draws are timed */

    uint32_t begun_scopes;          /* how many of `open` the recorder has begun */
    bool has_deferred_end;          /* the recorder has one more scope open, which has left `open` */
    bool has_stamped;               /* since its last work */
    uint32_t dropped_labels;        /* open, but not in `open`, since memory ran out */
    uint32_t carried_ends;          /* how many labels of earlier buffers this one ends */
    uint32_t deferred_carried_ends; /* those of them that the recorder has not been told of */
};

/* Follows timestamps outside a pass. Once it has run a render pass, lavapipe takes a timestamp on another thread, which
 * only a barrier waits for, so the time could be that of later work. On other drivers this does nothing. */
void gpulap_force_stamps(const struct recording_context *context, VkCommandBuffer commands);

/* Goes before any command that gives the GPU work. */
void gpulap_recording_before_work(struct tracked_recording *recording);

void gpulap_recording_begin_label(struct tracked_recording *recording, const char *name);
void gpulap_recording_end_label(struct tracked_recording *recording);

/* These go around a draw or a dispatch that is a scope. */
void gpulap_recording_begin_command(struct tracked_recording *recording, const gpulap_site *site, const char *name);
void gpulap_recording_end_command(struct tracked_recording *recording);

/* These go around the commands of a render pass, and the second follows the one that begins it. `flags` are
 * VkRenderingFlags. */
void gpulap_recording_before_pass(struct tracked_recording *recording, const char *name, uint32_t view_mask,
                                  uint32_t flags);
void gpulap_recording_note_work(struct tracked_recording *recording);
void gpulap_recording_before_subpass(struct tracked_recording *recording, uint32_t view_mask, uint32_t flags);
void gpulap_recording_before_pass_end(struct tracked_recording *recording);
void gpulap_recording_after_pass_end(struct tracked_recording *recording);

/* What the secondaries of one vkCmdExecuteCommands add up to. */
struct executed_secondaries {
    uint32_t count;
    const VkCommandBuffer *handles;
    bool have_scopes, begin_resumed, end_suspended;
};

/* Goes before vkCmdExecuteCommands, if any of the secondaries has work. */
void gpulap_recording_before_secondaries(struct tracked_recording *recording,
                                         const struct executed_secondaries *secondaries);

/* Goes before vkEndCommandBuffer. A buffer without work gets no recorder: the submit wrapper times its labels. */
void gpulap_recording_finish(struct tracked_recording *recording);

/* Goes with each reset of the buffer. Keeps the context, the handle and the memory of `open`. */
void gpulap_recording_reset(struct tracked_recording *recording);

#endif
