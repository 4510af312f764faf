/* Replays a range of frames from the middle of a capture, by its index. */
#ifndef GPULAP_CLI_EXCERPT_H
#define GPULAP_CLI_EXCERPT_H

#include "cli/view/reading/follower.h"

/* Says whether the answer is still awaited, so that a long read can be given up. */
struct asker {
    bool (*is_waiting)(void *user);
    void *user;
};

/* Its follower is between begin_reading, which gave `progress`, and end_reading. */
struct excerpt {
    struct follower *follower;
    struct progress progress;
    struct asker asker;
    struct frame_range range;
};

/* What a sink gets. It begins with what earlier events established, such as the threads' names and the live memory. */
enum excerpt_content {
    EXCERPT_EXACT,           /* the frames of the range, and the events between their marks */
    EXCERPT_WITH_NEIGHBOURS, /* also the frames and CPU scopes on either side, which the pacing needs */
    EXCERPT_WITHOUT_MEMORY   /* the same without memory, losses and earlier pipelines, which is quicker */
};

/* `pacing` is any that the sink feeds, or null. False if the file has been overwritten, or the asker has left. */
bool replay_excerpt(const struct excerpt *excerpt, enum excerpt_content content, const gpulap_sink *sink,
                    gpulap_pacing *pacing);

static inline bool is_whole_capture(const struct excerpt *excerpt) {
    return excerpt->range.first <= excerpt->progress.ids.first && excerpt->range.last >= excerpt->progress.ids.last;
}

static inline bool is_cut_short(const struct excerpt *excerpt) {
    return excerpt->progress.state > CAPTURE_ENDED;
}

#endif
