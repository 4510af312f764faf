/* Replays a range of frames from the middle of a capture: finds its sections, restores the decoder and the state of the
 * events for the first, and cuts what they hold to the range. */
#include "cli/view/reading/excerpt.h"

#include "cli/common/program.h"
#include "pacing/paced_frame.h"

#include <unistd.h>

/* Each neighbour is itself judged by the frames just before it. */
#define FRAMES_BEFORE (2 * NEIGHBOUR_FRAMES)
#define FRAMES_AFTER (NEIGHBOUR_FRAMES + 8)

/* ---- Cutting to the range ---- */

enum place {
    BEFORE_RANGE,
    IN_RANGE,
    AFTER_RANGE
};

struct cutter {
    const gpulap_sink *sink;
    enum excerpt_content content;
    struct frame_range range; /* an end of the capture is open, so that what lies beyond its frames is kept */
    enum place place;
    bool has_marks;
    struct state_snapshot held;    /* for the start of the range */
    struct state_snapshot earlier; /* for the start of its neighbours */
};

static bool is_for_range_alone(const struct cutter *cutter, const gpulap_event *event) {
    const uint8_t kind = event->kind;
    return cutter->content == EXCERPT_EXACT || kind == GPULAP_EVENT_MEMORY || kind == GPULAP_EVENT_COUNTER ||
           kind == GPULAP_EVENT_FRAMES_LOST || kind == GPULAP_EVENT_EVENTS_LOST;
}

static bool is_passed_on(const struct cutter *cutter, const gpulap_event *event) {
    return !is_for_range_alone(cutter, event) ||
           (cutter->place == IN_RANGE && cutter->content != EXCERPT_WITHOUT_MEMORY);
}

static void hold_back(struct cutter *cutter, const gpulap_event *event) {
    if (cutter->place == BEFORE_RANGE && cutter->content != EXCERPT_WITHOUT_MEMORY)
        gpulap_snapshot_add_past(&program_host, &cutter->held, event, 1);
}

static void pass_on(const struct cutter *cutter, const gpulap_event *first, const gpulap_event *end) {
    if (first != end && cutter->sink->events)
        cutter->sink->events(cutter->sink->user, first, (size_t)(end - first));
}

/* Moves on to the frame that ends next. */
static void reach_frame(struct cutter *cutter, gpulap_frame_id id, int64_t time_ns) {
    if (cutter->place == BEFORE_RANGE && id >= cutter->range.first) {
        cutter->place = IN_RANGE;
        if (cutter->sink->events)
            gpulap_snapshot_replay(&cutter->held, time_ns, cutter->sink);
        gpulap_snapshot_free(&program_host, &cutter->held);
    }
    if (id > cutter->range.last)
        cutter->place = AFTER_RANGE;
}

static void cut_events(void *user, const gpulap_event *events, size_t count) {
    struct cutter *cutter = user;
    const gpulap_event *waiting = events, *const end = events + count;
    for (const gpulap_event *event = events; event != end; event++) {
        const bool is_mark = event->kind == GPULAP_EVENT_FRAME_MARK;
        if (!is_mark && is_passed_on(cutter, event))
            continue;
        pass_on(cutter, waiting, event);
        waiting = event + 1;
        if (!is_mark) {
            hold_back(cutter, event);
            continue;
        }
        cutter->has_marks = true;
        reach_frame(cutter, (gpulap_frame_id)event->as.value, event->time_ns); /* the mark before may be lost */
        if (is_passed_on(cutter, event))
            pass_on(cutter, event, event + 1);
        reach_frame(cutter, (gpulap_frame_id)event->as.value + 1, event->time_ns);
    }
    pass_on(cutter, waiting, end);
}

static void cut_frame(void *user, const gpulap_frame *frame) {
    struct cutter *cutter = user;
    if (cutter->sink->frame && (cutter->content != EXCERPT_EXACT || range_holds(cutter->range, frame->id)))
        cutter->sink->frame(cutter->sink->user, frame);
    if (!cutter->has_marks && !frame->is_side_work)
        reach_frame(cutter, frame->id + 1, frame->cpu_end_ns);
}

static void keep_earlier_events(void *user, const gpulap_event *events, size_t count) {
    struct cutter *cutter = user;
    for (const gpulap_event *event = events; event != events + count; event++) {
        if (is_for_range_alone(cutter, event))
            hold_back(cutter, event);
        else
            gpulap_snapshot_add_past(&program_host, &cutter->earlier, event, 1);
    }
}

static void keep_earlier_objects(void *cutter, const gpulap_event *events, size_t count) {
    for (const gpulap_event *event = events; event != events + count; event++)
        if (part_of(event) == PAST_OBJECTS)
            keep_earlier_events(cutter, event, 1);
}

/* ---- Reading sections ---- */

/* Indices of sections, in the order in which they are read. */
struct route {
    size_t names;   /* the last with a reset before the next, or the first of all */
    size_t objects; /* the last with PAST_OBJECTS up to the next; or the next, if those are not needed */
    size_t threads; /* the last with PAST_THREADS up to `first` */
    size_t first, end;
};

struct section_reader {
    const struct excerpt *excerpt;
    struct decoder decoder;
    byte_array bytes;
};

static struct route find_route(const struct capture_index *index, struct frame_range ids, bool needs_objects) {
    const struct section *sections = index->sections.items;
    struct route route = {.end = index->sections.count};
    while (ids.first && route.first + 1 < route.end && sections[route.first].ids.last < ids.first)
        route.first++;
    while (ids.last != UINT64_MAX && route.end > route.first + 1 && sections[route.end - 1].ids.first > ids.last)
        route.end--;
    route.threads = route.first;
    while (route.threads && !sections[route.threads].snapshots[PAST_THREADS].items)
        route.threads--;
    route.objects = route.threads;
    while (needs_objects && route.objects && !sections[route.objects].snapshots[PAST_OBJECTS].items)
        route.objects--;
    route.names = route.objects ? route.objects - 1 : 0;
    while (route.names && !sections[route.names].has_reset)
        route.names--;
    return route;
}

static struct section copy_section(struct follower *follower, size_t number) {
    gpulap_lock(&follower->mutex);
    const struct section section = follower->index.sections.items[number];
    gpulap_unlock(&follower->mutex);
    return section;
}

/* The first pass has checked the chunks' sums. */
static bool decode_section(struct section_reader *reader, const struct section *section, const gpulap_sink *sink) {
    const struct excerpt *excerpt = reader->excerpt;
    const size_t size = (size_t)section->size_bytes;
    if (!size)
        return true;
    (void)gpulap_array_reserve(&program_host, &reader->bytes, size);
    const uint8_t *at = reader->bytes.items, *const end = at + size;
    if (!excerpt->asker.is_waiting(excerpt->asker.user) ||
        pread(fileno(excerpt->follower->replay.file), reader->bytes.items, size, (off_t)section->offset_bytes) !=
            (ssize_t)size ||
        memcmp(at, section->first_bytes, sizeof section->first_bytes) != 0)
        return false;
    while (end - at >= CAPTURE_CHUNK_HEADER_BYTES) {
        const uint32_t chunk_bytes = gpulap_load_word32(at);
        at += CAPTURE_CHUNK_HEADER_BYTES;
        if (chunk_bytes > (size_t)(end - at) || gpulap_decode(&reader->decoder, at, chunk_bytes, sink) != GPULAP_OK)
            return false;
        at += chunk_bytes;
    }
    return true;
}

/* Gives the decoder the names that it had where the first snapshot was taken. */
static bool restore_names(struct section_reader *reader, struct route route) {
    for (size_t number = route.names; number < route.objects; number++) {
        const struct section section = copy_section(reader->excerpt->follower, number);
        reader->decoder.awaits_reset = section.has_reset;
        if (section.names.count)
            gpulap_decode(&reader->decoder, section.names.items, section.names.count, &(gpulap_sink){0});
        else if (section.name_bytes && !decode_section(reader, &section, &(gpulap_sink){0}))
            return false;
    }
    return true;
}

/* With no callback for frames they are skipped, which leaves the decoder's history behind. */
static bool decode_sections(struct section_reader *reader, size_t first, size_t end, const gpulap_sink *sink) {
    for (size_t number = first; number < end; number++) {
        const struct section section = copy_section(reader->excerpt->follower, number);
        reader->decoder.history = section.history;
        if (!decode_section(reader, &section, sink))
            return false;
    }
    return true;
}

static void decode_snapshot(struct follower *follower, size_t number, enum past_part part, const gpulap_sink *sink) {
    const byte_array snapshot = copy_section(follower, number).snapshots[part];
    struct decoder decoder = {.host = &program_host};
    gpulap_decode(&decoder, snapshot.items, snapshot.count, sink);
    gpulap_decoder_free(&decoder);
}

static bool restore_events(struct section_reader *reader, struct route route, struct cutter *cutter) {
    const gpulap_sink keeper = {.user = cutter, .events = keep_earlier_events},
                      object_keeper = {.user = cutter, .events = keep_earlier_objects};
    struct follower *follower = reader->excerpt->follower;
    if (cutter->content != EXCERPT_WITHOUT_MEMORY)
        decode_snapshot(follower, route.objects, PAST_OBJECTS, &keeper);
    decode_snapshot(follower, route.threads, PAST_THREADS, &keeper);
    if (!decode_sections(reader, route.objects, route.threads, &object_keeper) ||
        !decode_sections(reader, route.threads, route.first, &keeper))
        return false;
    gpulap_snapshot_replay(&cutter->earlier, INT64_MIN, &(gpulap_sink){.user = cutter, .events = cut_events});
    return true;
}

static struct frame_range with_neighbours(struct frame_range range) {
    return (struct frame_range){range.first - GPULAP_MIN(range.first, FRAMES_BEFORE),
                                range.last + GPULAP_MIN(UINT64_MAX - range.last, FRAMES_AFTER)};
}

bool replay_excerpt(const struct excerpt *excerpt, enum excerpt_content content, const gpulap_sink *sink,
                    gpulap_pacing *pacing) {
    struct cutter cutter = {.sink = sink, .content = content, .range = excerpt->range};
    if (cutter.range.first <= excerpt->progress.ids.first) {
        cutter.range.first = 0;
        cutter.place = IN_RANGE;
    }
    if (has_ended(&excerpt->progress) && cutter.range.last >= excerpt->progress.ids.last)
        cutter.range.last = UINT64_MAX;

    struct follower *follower = excerpt->follower;
    gpulap_lock(&follower->mutex);
    const struct route route =
        find_route(&follower->index, with_neighbours(cutter.range), content != EXCERPT_WITHOUT_MEMORY);
    const gpulap_timeline_info info = follower->index.info;
    struct section_reader reader = {
        excerpt, {.host = &program_host, .lacks_chances = follower->index.lacks_chances, .has_started = true}, {0}};
    gpulap_unlock(&follower->mutex);
    if (!info.process_name)
        return true;

    if (sink->start)
        sink->start(sink->user, &info);
    if (pacing)
        gpulap_resume_pacing(pacing, copy_section(follower, route.first).pacing);
    const bool is_read = restore_names(&reader, route) && restore_events(&reader, route, &cutter) &&
                         decode_sections(&reader, route.first, route.end,
                                         &(gpulap_sink){.user = &cutter, .frame = cut_frame, .events = cut_events});
    gpulap_snapshot_free(&program_host, &cutter.held);
    gpulap_snapshot_free(&program_host, &cutter.earlier);
    gpulap_decoder_free(&reader.decoder);
    RELEASE_ARRAY(&reader.bytes);
    return is_read;
}
