/* The bounded buffer between the render thread and a thread of a sink: a queue of chunks of capture records.
 * What does not fit is skipped, and marked once there is room again.
 *
 * A digest that ended between a memory event and the counter samples that it causes would hold counters that do not
 * match its allocations. So a loss ends, and a chunk that can be decoded alone begins, only at a "rest": a point that
 * is certain not to be such a place. */
#ifndef GPULAP_SINKS_SPOOL_H
#define GPULAP_SINKS_SPOOL_H

#include "capture/encoder.h"
#include "os/thread.h"
#include "sinks/state_snapshot.h"

struct spool_chunk {
    struct spool_chunk *next;
    byte_array records;
    int64_t first_ns; /* the time on the timeline when its first record came, and its last */
    int64_t last_ns;
    int64_t earliest_ns; /* of anything in it */
};

struct spool {
    /* Its owner sets these, zeroes the rest, and calls gpulap_spool_init. */
    struct host *host;
    const char *path; /* for messages */
    size_t limit_bytes;
    size_t chunk_bytes;
    int64_t chunk_span_ns; /* if not 0, a chunk spans about this long at most, and can be decoded alone */
    bool lossless;

    struct mutex mutex; /* guards the rest. Nobody holds it while waiting for the disk. */
    struct condition changed;
    bool is_abandoned;                /* nobody takes chunks any more, so all input is ignored */
    struct spool_chunk *first, *last; /* sealed: the sink's thread may read their records without the lock */
    struct spool_chunk *open, *spare;
    size_t sealed_bytes, spare_bytes;
    struct encoder encoder;
    int64_t now_ns; /* the latest time seen on the timeline */

    uint8_t last_kind; /* of the last event, unless a rest has come since */
    size_t events_since_rest;
    bool wants_seal; /* at the next rest */

    uint64_t lost_frames, lost_events;
    const char *loss_cause;
    struct digest backlog; /* of the lost events */
};

void gpulap_spool_init(struct spool *spool);
void gpulap_spool_destroy(struct spool *spool);

/* The callbacks of a sink whose `user` is a spool, or a struct that begins with one. They take the lock. */
void gpulap_spool_start(void *user, const gpulap_timeline_info *info);
void gpulap_spool_frame(void *user, const gpulap_frame *frame);
void gpulap_spool_events(void *user, const gpulap_event *events, size_t count);

/* These need the lock. */

/* Says that no delivery is under way, as in `flush` and `close`. */
void gpulap_spool_rest(struct spool *spool);

/* For the sink's thread: puts all that has come in the queue, with the marks of any loss. May wait for a rest. */
void gpulap_spool_seal(struct spool *spool);

void gpulap_spool_release_first(struct spool *spool);

#endif
