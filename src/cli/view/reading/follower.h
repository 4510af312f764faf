/* Reads a capture on a thread of its own, to index and analyse it. It follows a file that grows, and starts again with
 * one that is replaced. */
#ifndef GPULAP_CLI_FOLLOWER_H
#define GPULAP_CLI_FOLLOWER_H

#include "analysis/analysis.h"
#include "cli/view/reading/index.h"
#include "os/thread.h"

enum capture_state {
    CAPTURE_READING, /* the file has more than has been read */
    CAPTURE_LIVE,    /* all has been read, and more is being written */
    CAPTURE_ENDED,
    CAPTURE_CUT_SHORT,
    CAPTURE_DAMAGED
};

/* How far a capture has been read. */
struct progress {
    enum capture_state state;
    uint64_t starts; /* how often it has been read from the beginning */
    uint64_t read_bytes;
    struct frame_range ids;
    struct series frame_times, gpu_times; /* by id */
};

struct follower {
    char *path, *name; /* the name is the one to show */
    struct thread thread;
    _Atomic bool should_stop;

    struct mutex mutex; /* guards the next three, and the index's sections and info */
    struct condition readers_left;
    uint32_t reader_count; /* it starts again only while there is none */
    struct progress progress;
    struct capture_index index;

    struct replay replay;
    struct analysis *analysis; /* of all frames. Readers may use it once the state is that of an end. */
};

/* Null, having said why, if the file cannot be opened or is not a capture. */
struct follower *start_follower(const char *path, const char *name);
void stop_follower(struct follower *follower);

/* Between these two, the file, the analysis and the sections that there are stay in place. */
void begin_reading(struct follower *follower, struct progress *progress);
void end_reading(struct follower *follower);

static inline bool has_ended(const struct progress *progress) {
    return progress->state >= CAPTURE_ENDED;
}

#endif
