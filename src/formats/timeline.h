/* Lays frames and events out on tracks, so that every trace viewer's format has the same content.
 * On one track slices nest strictly; what would not is put on a sibling track, with its times unchanged. */
#ifndef GPULAP_FORMATS_TIMELINE_H
#define GPULAP_FORMATS_TIMELINE_H

#include "capture/labels.h"
#include "formats/format.h"

/* A thread's id, doubled, plus 1; or an even number from 2 for any other track. */
typedef uint64_t track_id;

static inline bool gpulap_is_thread_track(track_id track) {
    return track & 1;
}

struct argument {
    const char *key;
    const char *text; /* or null for the number */
    int64_t number;
};

/* The beginning of a slice, or an instant. */
struct mark {
    track_id track;
    int64_t time_ns;
    uint32_t label; /* in `timeline.labels`; a new one is the last there */
    bool is_instant;
    bool ends_arrow;
    uint64_t arrow; /* one that starts or ends here, or 0 */
    const struct argument *arguments;
    size_t argument_count;
};

struct timeline;

/* What a format does with the layout. Marks of equal time come in the order that a reader must keep. */
struct painter {
    void (*forget_labels)(struct timeline *timeline);
    /* Comes before a track is used, with "" for a thread that has no name yet, and again when it gets one. */
    void (*name_track)(struct timeline *timeline, track_id track, const char *name);
    void (*mark)(struct timeline *timeline, const struct mark *mark);
    void (*end_slice)(struct timeline *timeline, track_id track, int64_t time_ns);
    void (*counter)(struct timeline *timeline, const gpulap_event *event);
    void (*memory)(struct timeline *timeline, const gpulap_event *event); /* beside its instant; may be null */
};

struct lane {
    track_id track;
    int64_t free_from_ns;
};

/* The sibling tracks of one queue. */
struct lanes {
    GPULAP_ARRAY(struct lane) list;
    size_t turn;
    track_id untimed;
};

/* The state of a format begins with this, and its `start` sets the painter and the process. */
struct timeline {
    struct output *output;
    const struct painter *painter;
    uint32_t process_id;
    struct labels labels;
    track_id last_track, memory_track, loss_track, diagnostic_track;
    uint32_t last_arrow;
    struct lanes queues[GPULAP_MAX_QUEUES], frames, side_work;
    GPULAP_ARRAY(uint64_t) arrows; /* by the scope that each ends at, in a frame with submissions */
    struct map threads;            /* the living that have recorded CPU events */
    struct map announced_threads;  /* those whose tracks were named lately */
};

/* The callbacks of a format. */
void gpulap_timeline_frame(void *state, const gpulap_frame *frame);
void gpulap_timeline_events(void *state, const gpulap_event *events, size_t count);
void gpulap_timeline_release(struct timeline *timeline);

#endif
