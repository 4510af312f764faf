/* Lays frames and events out on tracks, so that every trace viewer's format has the same content.
 * On one track slices nest strictly; what would not is put on a sibling track, with its times unchanged. */
#ifndef GPULAP_FORMATS_TRACK_LAYOUT_H
#define GPULAP_FORMATS_TRACK_LAYOUT_H

#include "capture/labels.h"
#include "formats/format.h"
#include "formats/signal_times.h"

/* A thread's id, doubled, plus 1; or an even number from 2 for any other track. */
typedef uint64_t track_id;

static inline bool gpulap_is_thread_track(track_id track) {
    return track & 1;
}

struct mark_argument {
    const char *key;
    const char *text; /* or null for the number */
    int64_t number;
};

/* The beginning of a slice, or an instant. */
struct track_mark {
    track_id track;
    int64_t time_ns;
    uint32_t label; /* in `layout.labels`; a new one is the last there */
    bool is_instant;
    bool ends_arrow;
    uint64_t arrow; /* one that starts or ends here, or 0 */
    const struct mark_argument *arguments;
    size_t argument_count;
};

struct track_layout;

/* What a format does with the layout. Marks of equal time come in the order that a reader must keep. */
struct track_encoder {
    void (*forget_labels)(struct track_layout *layout);
    /* Comes before a track is used, with "" for a thread that has no name yet, and again when it gets one. */
    void (*name_track)(struct track_layout *layout, track_id track, const char *name);
    void (*mark)(struct track_layout *layout, const struct track_mark *mark);
    void (*end_slice)(struct track_layout *layout, track_id track, int64_t time_ns);
    void (*counter)(struct track_layout *layout, const gpulap_event *event);
    void (*memory)(struct track_layout *layout, const gpulap_event *event); /* beside its instant; may be null */
};

/* One of the sibling tracks that hold overlapping slices. */
struct track_lane {
    track_id track;
    int64_t free_from_ns;
};

/* The lanes of one queue, of the frames or of side work. */
struct track_lanes {
    GPULAP_ARRAY(struct track_lane) list;
    size_t next_tried;
    track_id untimed, semaphores;
};

/* The state of a format begins with this, and its `start` sets the encoder and the process. */
struct track_layout {
    struct output_file *output;
    const struct track_encoder *encoder;
    uint32_t process_id;
    struct labels labels;
    track_id last_track, host_signal_track, memory_track, loss_track, diagnostic_track, pipeline_track, tag_track;
    uint32_t last_arrow;
    struct track_lanes queues[GPULAP_MAX_QUEUES], frames, side_work;
    GPULAP_ARRAY(uint64_t) arrows; /* by the scope that each ends at, in a frame with submissions */
    struct signal_times signal_times;
    struct map threads;           /* live threads that have recorded CPU events */
    struct map announced_threads; /* those whose tracks were named lately */
};

/* The callbacks of a format. */
void gpulap_lay_out_frame(void *state, const gpulap_frame *frame);
void gpulap_lay_out_events(void *state, const gpulap_event *events, size_t count);
void gpulap_track_layout_free(struct track_layout *layout);

#endif
