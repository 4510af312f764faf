/* The recorder: the state of one command buffer while it is being recorded. It is a record stream, the stack of open
 * scopes, and the parts that add commands of their own to the stream. */
#ifndef GPULAP_CORE_RECORD_RECORDER_H
#define GPULAP_CORE_RECORD_RECORDER_H

#include "core/record/frame_stamps.h"
#include "core/record/resolve.h"
#include "core/record/statistics_query.h"

/* What sets an open scope apart from those of the fast path, which have no flag. */
enum scope_flag {
    SCOPE_UNTIMED = 1,
    SCOPE_UNRECORDED = 2,
    SCOPE_LABELLED = 4,
    SCOPE_HAS_STATISTICS = 8,
    SCOPE_ANCHORED = 16
};

struct gpulap_recorder {
    struct record_stream stream;
    struct statistics_query statistics;
    struct frame_stamps frame_stamps;
    struct resolver resolver;
    struct recording *last_secondary;
    uint64_t *last_commands;     /* its latest OP_COMMANDS, or null */
    uint32_t flagged_scopes;     /* open scopes that have a flag */
    uint32_t too_deep_scopes;    /* open scopes past the depth limit */
    uint32_t pending_label_ends; /* labels whose scope ended where no command may be added */
    uint32_t late_ends;          /* scopes that were still open when it ended or carried them */
    bool is_ended;
    bool has_labels;
    bool is_secondary;

    /* The rest is not cleared between uses. */
    struct {
        struct recorder_pool *owner;
        gpulap_recorder *next;
        _Atomic gpulap_frame_id taken_for; /* 0 while it is idle */
        uint32_t place;                    /* among those that await late ends */
    } pool;
    uint8_t scope_flags[GPULAP_MAX_DEPTH]; /* zero beyond the stream's depth */
    struct sampler sampler;
    uint64_t *anchors[GPULAP_MAX_DEPTH]; /* of the scopes with SCOPE_ANCHORED */
    char padding[GPULAP_CACHE_LINE_BYTES];
};

/* Makes it a recorder that writes labels at most. The options have been checked. */
void gpulap_recorder_reset(gpulap_recorder *recorder, const struct device *device, VkCommandBuffer commands,
                           const gpulap_commands_options *options, bool has_labels);

/* Makes it record into the frame, and returns the new recording. Null if memory ran out. */
struct recording *gpulap_record_into_frame(gpulap_recorder *recorder, struct pending_frame *frame,
                                           const gpulap_commands_options *options);

/* Makes it record into a reusable recording that is zeroed or has been restarted. */
void gpulap_record_into_reusable(gpulap_recorder *recorder, struct reusable *reusable,
                                 const gpulap_commands_options *options, const struct plan *plan, bool is_timing);

/* Ends what open scopes have begun in the command buffer, and leaves their records open. */
void gpulap_recorder_abandon_scopes(gpulap_recorder *recorder);

/* Adds the buffer's last commands. */
void gpulap_recorder_finish(gpulap_recorder *recorder);

/* Completes its recording as it stands. From then on it only ends its labels. */
void gpulap_recorder_detach(gpulap_recorder *recorder);

/* Whether it is used after gpulap_end_commands, with a diagnostic if so. */
bool gpulap_recorder_has_ended(const gpulap_recorder *recorder, const char *call);

/* For a diagnostic: the name of its first scope, if that is at hand. */
const char *gpulap_recorder_first_name(const gpulap_recorder *recorder);

/* Adds the commands that have been waiting for a place where they are allowed, if this is one. */
void gpulap_recorder_add_pending_commands(gpulap_recorder *recorder);

/* Every call but the fast path's own does this first. The next scope to begin or end reopens the fast path. */
static inline void gpulap_enter_slow_path(gpulap_recorder *recorder) {
    gpulap_stream_close_fast_path(&recorder->stream);
    if (recorder->pending_label_ends || recorder->statistics.is_overdue)
        gpulap_recorder_add_pending_commands(recorder);
}

/* Opens the fast path, if nothing needs the slow one. */
static inline void gpulap_leave_slow_path(gpulap_recorder *recorder) {
    if (!recorder->has_labels && !recorder->sampler.plan.is_selective && !recorder->flagged_scopes &&
        !recorder->too_deep_scopes && !recorder->statistics.block && !recorder->pending_label_ends)
        gpulap_stream_open_fast_path(&recorder->stream);
}

/* Takes the innermost scope off the stack, and ends its label and its pipeline statistics. */
static inline void gpulap_pop_scope(gpulap_recorder *recorder) {
    struct record_stream *stream = &recorder->stream;
    const uint8_t flags = recorder->scope_flags[--stream->depth];
    recorder->scope_flags[stream->depth] = 0;
    recorder->flagged_scopes -= flags != 0;
    if (flags & SCOPE_HAS_STATISTICS)
        gpulap_statistics_end(&recorder->statistics, stream, true);
    if (flags & SCOPE_LABELLED && gpulap_pass_forbids_commands(&stream->pass))
        recorder->pending_label_ends++;
    else if (flags & SCOPE_LABELLED)
        stream->device->CmdEndLabel(stream->commands);
}

/* Goes before vkCmdExecuteCommands. */
void gpulap_recorder_before_secondaries(gpulap_recorder *recorder);

#endif
