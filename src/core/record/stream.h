/* The record stream: appends records to a recording, and writes their stamps into its command buffer.
 *
 * The memory in hand always holds one word for each open scope, so an end is never lost. While the fast path is open,
 * the queries in hand hold one for each too, and both hold two more for each unit of `room`. With markers the memory
 * holds four. */
#ifndef GPULAP_CORE_RECORD_STREAM_H
#define GPULAP_CORE_RECORD_STREAM_H

#include "core/record/reusable.h"
#include "vulkan/pass_state.h"

/* Whether a scope that begins or ends here can share a stamp. Only src/track, which sees the work, can know that. */
enum last_stamp {
    STAMP_STALE,  /* work may have followed it */
    STAMP_FRESH,  /* none has */
    STAMP_EARLIER /* the buffer has had neither work nor a stamp, so it is that of the buffer before */
};

enum marker_mode {
    MARKERS_OFF,
    MARKERS_ON,
    MARKERS_HUNTING
};

/* What the recorders of one device share. */
struct marker_settings {
    _Atomic uint8_t mode;           /* for buffers that begin from now on */
    _Atomic uint32_t wanted_count;  /* buffers that have come to their first marker since the frame began */
    _Atomic uint32_t skipped_count; /* of those that go without, after each that has markers */
    struct marker_slots slots;
};

/* See markers.h. Zero writes none. */
struct stream_markers {
    PFN_vkCmdWriteBufferMarkerAMD write; /* null where the device has none */
    VkBuffer buffer;                     /* null until the first */
    VkDeviceSize offset_bytes;
    struct marker_settings *settings;
    uint32_t count;
    uint8_t mode;
    bool is_held;
};

/* What a scope writes as it begins on the fast path. */
enum fast_marking {
    FAST_STAMP,
    FAST_STAMP_AND_MARKER,
    FAST_MARKER /* in a frame that is not timed */
};

struct record_stream {
    /* All that the fast path touches. */
    uint64_t *cursor;
    VkCommandBuffer commands;
    VkQueryPool pool;
    PFN_vkCmdWriteTimestamp write_timestamp;
    uint32_t query;
    uint32_t room;  /* how many scopes may begin without a check */
    uint32_t depth; /* open scopes */
    uint32_t floor; /* scopes deeper than this may end without a check */
    uint8_t last_stamp;
    uint8_t after_stamp; /* what `last_stamp` becomes with a stamp: FRESH only while all work is seen */
    uint8_t marking;     /* an enum fast_marking */
    struct stream_markers markers;

    const struct device *device;
    struct recording *recording; /* null when there are only labels to write */
    struct pending_frame *frame; /* memory and queries come from one of these two */
    struct reusable *reusable;
    struct block *block;
    struct page *page;
    uint64_t *cursor_end;
    uint32_t query_end;
    uint32_t next_range_words; /* ranges double in size, so that busy recorders seldom meet */
    uint32_t next_range_queries;
    uint32_t expected_stamps; /* beyond the queries taken so far */
    uint32_t granted_room;    /* `room` when it was last set */
    uint32_t reported_scopes; /* those that the frame's count includes */
    uint8_t status;           /* TIMED, or why no scope can be */
    bool forbids_queries;     /* it may not even copy or reset them */
    bool forbids_statistics;
    struct pass_state pass;
};

/* Starts the recording's first block in `memory`. */
void gpulap_stream_start(struct record_stream *stream, struct recording *recording, uint64_t *memory, uint32_t words);

static inline void gpulap_stream_close_fast_path(struct record_stream *stream) {
    if (stream->granted_room)
        stream->recording->counts.scopes += stream->granted_room - stream->room;
    stream->granted_room = stream->room = 0;
    stream->floor = UINT32_MAX;
    stream->marking = FAST_STAMP;
}

/* Whether it belongs to a frame that is recorded only for the sake of its markers. */
static inline bool gpulap_has_only_markers(const struct record_stream *stream) {
    return stream->status == GPULAP_STATUS_FILTERED && stream->frame;
}

/* Opens it as far as the memory and queries in hand allow, if a stamp is a plain call at this place. */
void gpulap_stream_open_fast_path(struct record_stream *stream);

/* Makes room for `words` of records and then one gpulap_stream_reserve_stamps. False if there is no recording. */
bool gpulap_stream_reserve_words(struct record_stream *stream, uint32_t words);

/* Makes room for this many stamps at this place, and returns TIMED, or else why not. */
gpulap_status gpulap_stream_reserve_stamps(struct record_stream *stream, uint32_t stamps);

/* The same for the end of a timed scope, whose word is in reserve. */
gpulap_status gpulap_stream_reserve_end(struct record_stream *stream);

/* Goes on with these queries. There is room for a block. */
void gpulap_stream_use_queries(struct record_stream *stream, struct segment_range queries);

/* Appends a record and one word after it, and returns the record's place, or null. */
uint64_t *gpulap_stream_put_pair(struct record_stream *stream, uint64_t record, uint64_t word);

/* Brings the counts in the current block up to date. */
void gpulap_stream_seal_block(struct record_stream *stream);

/* Makes sure, if memory allows, that the next stamp is the first of its block. */
void gpulap_stream_end_block(struct record_stream *stream);

/* Whether a copy or a reset may be recorded at this place. */
bool gpulap_stream_can_transfer(const struct record_stream *stream);

/* Appends a record and writes its stamp, on the fast path. */
static GPULAP_INLINE void gpulap_stream_stamp(struct record_stream *stream, uint64_t record) {
    const uint32_t query = stream->query;
    *stream->cursor++ = record;
    stream->query = query + 1;
    stream->write_timestamp(stream->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, stream->pool, query);
}

/* Whether a record here can share the last stamp. If so, it must. */
static inline bool gpulap_stream_share_stamp(struct record_stream *stream) {
    if (stream->last_stamp == STAMP_EARLIER)
        stream->recording->needs_earlier_stamp = true;
    return stream->last_stamp != STAMP_STALE;
}

/* The same as gpulap_stream_stamp, off the fast path: in any pass, and on any driver. */
void gpulap_stream_stamp_anywhere(struct record_stream *stream, uint64_t record);

#endif
