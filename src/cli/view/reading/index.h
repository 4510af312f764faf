/* An index of a capture file, with which any frames can be read without all that come before them. */
#ifndef GPULAP_CLI_INDEX_H
#define GPULAP_CLI_INDEX_H

#include "analysis/common/frame_range.h"
#include "capture/replay.h"
#include "pacing/pacing.h"
#include "sinks/state_snapshot.h"

/* What earlier events established is kept in two parts, since a single frame needs only the small one. */
enum past_part {
    PAST_THREADS, /* and all else but the next */
    PAST_OBJECTS, /* the live memory, and the facts about pipelines */
    PAST_PART_COUNT
};

static inline enum past_part part_of(const gpulap_event *event) {
    return event->kind == GPULAP_EVENT_MEMORY || event->kind == GPULAP_EVENT_PIPELINE ? PAST_OBJECTS : PAST_THREADS;
}

/* Neighbouring chunks of the file, and what a reader needs to start at the first. */
struct section {
    uint64_t offset_bytes, size_bytes;
    uint8_t first_bytes[CAPTURE_CHUNK_HEADER_BYTES]; /* to notice that the file has been overwritten */
    struct frame_range ids;                          /* of its frames and their marks */
    bool has_reset;
    uint64_t name_bytes; /* of its records that add names or reset them */
    byte_array names;    /* a copy of those records, unless they are a large part of it */

    struct capture_history history;
    struct pacing_past pacing;
    /* The past as records. Where a part is large, only some sections have it; and one that has the second part has the
     * first. */
    byte_array snapshots[PAST_PART_COUNT];
};

/* Begin with NO_FRAMES marked, and the rest zero. Only the last section still changes. */
struct capture_index {
    GPULAP_ARRAY(struct section) sections;
    gpulap_timeline_info info; /* it owns the names, which are null until the capture has started */
    bool lacks_chances;

    struct state_snapshot past[PAST_PART_COUNT];
    uint64_t snapshot_offsets[PAST_PART_COUNT]; /* of the last section that has one */
    struct frame_range marked, chunk_ids;
};

/* Call these around each attempt to replay a chunk, and the second only if it succeeded. */
void begin_indexed_chunk(struct capture_index *index, const struct replay *replay, struct pacing_past pacing);
void end_indexed_chunk(struct capture_index *index, const struct replay *replay);

/* These take what the chunk holds. They change nothing that a reader of sections uses. */
void index_frame(struct capture_index *index, const gpulap_frame *frame);
void index_events(struct capture_index *index, const gpulap_event *events, size_t count);

void index_start(struct capture_index *index, const gpulap_timeline_info *info);

/* False if the file no longer has what was indexed. */
bool is_index_current(const struct capture_index *index, FILE *file);

void free_index(struct capture_index *index);

#endif
