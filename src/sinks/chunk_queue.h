/* The bounded buffer between the render thread and a thread of a sink: a queue of chunks of capture records.
 * What does not fit is skipped, and marked once there is room again.
 *
 * A memory event and the counter samples that it causes must stay together, or a state snapshot would hold counters
 * that do not match its allocations. So a loss ends, and a chunk that can be decoded alone begins, only at a safe
 * point: one that cannot lie between the two. */
#ifndef GPULAP_SINKS_CHUNK_QUEUE_H
#define GPULAP_SINKS_CHUNK_QUEUE_H

#include "capture/encoder.h"
#include "os/thread.h"
#include "sinks/state_snapshot.h"

struct record_chunk {
    struct record_chunk *next;
    byte_array records;
    int64_t first_ns; /* the time on the timeline when its first record came, and its last */
    int64_t last_ns;
    int64_t earliest_ns; /* of anything in it */
};

struct chunk_queue {
    /* Its owner sets these, zeroes the rest, and calls gpulap_chunks_init. */
    struct host *host;
    const char *path; /* for messages */
    size_t limit_bytes;
    size_t chunk_bytes;
    int64_t chunk_span_ns; /* if not 0, a chunk spans about this long at most, and can be decoded alone */
    bool lossless;

    struct mutex mutex; /* guards the rest. Nobody holds it while waiting for the disk. */
    struct condition changed;
    bool is_stopping;                  /* the sink's thread is to finish */
    bool is_abandoned;                 /* nobody takes chunks any more, so all input is ignored */
    struct record_chunk *first, *last; /* sealed: the sink's thread may read their records without the lock */
    struct record_chunk *open, *spare;
    size_t sealed_bytes, spare_bytes;
    struct encoder encoder;
    int64_t now_ns; /* the latest time seen on the timeline */
    bool has_data;  /* a frame has come, or an event other than a thread's name or a diagnostic */

    uint8_t last_kind; /* of the last event, unless a safe point has come since */
    size_t events_since_safe_point;
    bool wants_seal; /* at the next safe point */

    uint64_t lost_frames, lost_events;
    const char *loss_cause;
    struct state_snapshot backlog; /* of the lost events */
};

void gpulap_chunks_init(struct chunk_queue *chunks);
void gpulap_chunks_destroy(struct chunk_queue *chunks);

/* The callbacks of a sink whose `user` is a chunk queue, or a struct that begins with one. They take the lock. */
void gpulap_chunks_start(void *user, const gpulap_timeline_info *info);
void gpulap_chunks_frame(void *user, const gpulap_frame *frame);
void gpulap_chunks_events(void *user, const gpulap_event *events, size_t count);

/* These need the lock. */

/* Marks a safe point. Call it only while no delivery is under way, as in `flush` and `close`. */
void gpulap_chunks_safe_point(struct chunk_queue *chunks);

/* The same, and wakes the sink's thread. The second has it finish. */
void gpulap_chunks_wake(struct chunk_queue *chunks);
void gpulap_chunks_stop(struct chunk_queue *chunks);

/* For the sink's thread: seals the open chunk, with the marks of any loss. It may wait for a safe point. */
void gpulap_chunks_seal(struct chunk_queue *chunks);

void gpulap_chunks_release_first(struct chunk_queue *chunks);

#endif
