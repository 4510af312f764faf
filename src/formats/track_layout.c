/* Lays frames and events out on tracks. */
#include "formats/track_layout.h"

#include "model/allocations.h"
#include "model/profiler.h"

#include <gpulap/hang.h>

#include <stdio.h>

/* Lanes that are always tried. Of the others, one is tried each time, which keeps a frame linear in its scopes. */
#define PREFERRED_LANES 16

#define MAX_ANNOUNCED_THREADS 1024

struct mark_arguments {
    struct mark_argument list[10];
    size_t count;
};

static void add_number(struct mark_arguments *arguments, const char *key, int64_t number) {
    arguments->list[arguments->count++] = (struct mark_argument){key, NULL, number};
}

static void add_known_number(struct mark_arguments *arguments, const char *key, int64_t number) {
    if (number != GPULAP_UNKNOWN)
        add_number(arguments, key, number);
}

static void add_text(struct mark_arguments *arguments, const char *key, const char *text) {
    arguments->list[arguments->count++] = (struct mark_argument){key, text, 0};
}

static void write_mark(struct track_layout *layout, struct track_mark *mark, const char *name, const gpulap_site *site,
                       const struct mark_arguments *arguments) {
    mark->label = gpulap_labels_number(layout->output->host, &layout->labels, name, site);
    mark->arguments = arguments ? arguments->list : NULL;
    mark->argument_count = arguments ? arguments->count : 0;
    if (GPULAP_LIKELY(mark->label != GPULAP_NO_NAME))
        layout->encoder->mark(layout, mark);
    else
        gpulap_output_out_of_memory(layout->output);
}

static void begin_layout_call(struct track_layout *layout, size_t label_count) {
    if (gpulap_labels_begin_call(&layout->labels, label_count))
        layout->encoder->forget_labels(layout);
}

/* ---- Tracks ---- */

struct thread_track {
    track_id track;
    int64_t last_ns;
    GPULAP_ARRAY(struct open_cpu_slice {
        int64_t begin_ns;
        uint16_t depth;
    })
    open;
};

static track_id add_track(struct track_layout *layout, const char *prefix, const char *name, const char *suffix) {
    char whole_name[GPULAP_MAX_NAME_BYTES + 64];
    (void)snprintf(whole_name, sizeof whole_name, "%s%.*s%s", prefix, GPULAP_MAX_NAME_BYTES, name, suffix);
    layout->encoder->name_track(layout, layout->last_track += 2, whole_name);
    return layout->last_track;
}

static track_id track_of_thread(uint32_t thread_id) {
    return (track_id)thread_id << 1 | 1;
}

/* No exit is reported for a thread that only submits or ends frames. It is harmless to forget one and name it again. */
static track_id announce_thread(struct track_layout *layout, uint32_t thread_id) {
    const track_id track = track_of_thread(thread_id);
    if (!gpulap_map_find(&layout->announced_threads, track)) {
        if (layout->announced_threads.count == MAX_ANNOUNCED_THREADS)
            gpulap_map_clear(&layout->announced_threads);
        gpulap_map_insert(layout->output->host, &layout->announced_threads, track);
        layout->encoder->name_track(layout, track, "");
    }
    return track;
}

static void free_thread_track(struct host *host, struct thread_track *thread) {
    if (thread)
        gpulap_array_free(host, &thread->open);
    gpulap_free(host, thread);
}

static struct thread_track *find_thread_track(struct track_layout *layout, uint32_t thread_id) {
    struct host *host = layout->output->host;
    const track_id track = track_of_thread(thread_id);
    struct map_entry *entry = gpulap_map_find(&layout->threads, track);
    if (entry)
        return entry->pointer;
    struct thread_track *thread = gpulap_allocate_zeroed(host, sizeof *thread);
    entry = thread ? gpulap_map_insert(host, &layout->threads, track) : NULL;
    if (!entry) {
        gpulap_free(host, thread);
        gpulap_output_out_of_memory(layout->output);
        return NULL;
    }
    thread->track = announce_thread(layout, thread_id);
    return entry->pointer = thread;
}

static struct track_lane *find_free_lane(struct track_lanes *lanes, int64_t time_ns) {
    const size_t count = lanes->list.count;
    for (size_t i = 0; i < GPULAP_MIN(count, PREFERRED_LANES); i++)
        if (lanes->list.items[i].free_from_ns <= time_ns)
            return &lanes->list.items[i];
    if (count <= PREFERRED_LANES)
        return NULL;
    struct track_lane *lane = &lanes->list.items[PREFERRED_LANES + lanes->next_tried++ % (count - PREFERRED_LANES)];
    return lane->free_from_ns <= time_ns ? lane : NULL;
}

/* One of these lanes on which nothing lies from `begin_ns` on, or null. The caller sets its `free_from_ns`. */
static struct track_lane *take_lane(struct track_layout *layout, struct track_lanes *lanes, const char *name,
                                    int64_t begin_ns) {
    struct track_lane *lane = find_free_lane(lanes, begin_ns);
    if (!lane) {
        lane = gpulap_array_push(layout->output->host, &lanes->list);
        if (!lane) {
            gpulap_output_out_of_memory(layout->output);
            return NULL;
        }
        char suffix[32] = "";
        if (lanes->list.count > 1)
            (void)snprintf(suffix, sizeof suffix, " (%zu)", lanes->list.count);
        lane->track = add_track(layout, "GPU ", name, suffix);
    }
    lane->free_from_ns = INT64_MAX;
    return lane;
}

/* ---- Frames ---- */

/* A timed scope whose end is not written yet. */
struct open_gpu_slice {
    track_id track;
    int64_t free_from_ns; /* where its last child on this track ends */
    int64_t end_ns;
    uint32_t lane; /* the index of the one that it has taken, or NO_LANE if it nests */
    uint16_t depth;
    uint8_t queue;
};

#define NO_LANE UINT32_MAX

/* A lane is not free before the end is written, since a slice that began at that same time would come first. */
static GPULAP_INLINE void end_open_slice(struct track_layout *layout, const struct open_gpu_slice *slice) {
    layout->encoder->end_slice(layout, slice->track, slice->end_ns);
    if (slice->lane != NO_LANE)
        layout->queues[slice->queue].list.items[slice->lane].free_from_ns = slice->end_ns;
}

static void add_frame_id(struct mark_arguments *arguments, const gpulap_frame *frame) {
    add_number(arguments, frame->is_side_work ? "after_frame" : "frame", (int64_t)frame->id);
}

static void lay_out_frame_slice(struct track_layout *layout, const gpulap_frame *frame) {
    static const char *const names[2][2] = {{"GPU frame (not timed)", "GPU frame"},
                                            {"side work (not timed)", "side work"}};
    const bool is_timed = frame->duration_ns >= 0;
    const int64_t begin_ns = is_timed ? frame->begin_ns : frame->cpu_end_ns;
    struct track_lane *lane = frame->is_side_work ? take_lane(layout, &layout->side_work, "side work", begin_ns)
                                                  : take_lane(layout, &layout->frames, "frames", begin_ns);
    if (!lane)
        return;
    lane->free_from_ns = begin_ns + (is_timed ? frame->duration_ns : 0);
    struct mark_arguments arguments = {0};
    add_frame_id(&arguments, frame);
    add_text(&arguments, "alignment", frame->calibrated ? "calibrated" : "approximate");
    add_known_number(&arguments, "alignment_error_ns", frame->alignment_error_ns);
    add_number(&arguments, "stamps", frame->stamp_count);
    add_known_number(&arguments, "added_ns", frame->added_ns);
    if (frame->dropped_scopes)
        add_number(&arguments, "dropped_scopes", frame->dropped_scopes);
    struct track_mark mark = {lane->track, begin_ns, .is_instant = !is_timed};
    write_mark(layout, &mark, names[frame->is_side_work][is_timed], &gpulap_no_site, &arguments);
    if (is_timed)
        layout->encoder->end_slice(layout, mark.track, lane->free_from_ns);
}

static uint64_t new_arrow(struct track_layout *layout) {
    return (uint64_t)layout->process_id << 32 | ++layout->last_arrow;
}

/* An instant that an arrow can start or end at, in every format. */
static void write_empty_slice(struct track_layout *layout, struct track_mark mark, const char *name,
                              const struct mark_arguments *arguments) {
    write_mark(layout, &mark, name, &gpulap_no_site, arguments);
    layout->encoder->end_slice(layout, mark.track, mark.time_ns);
}

/* Returns the arrow that ends at each scope, or null if none does. */
static const uint64_t *lay_out_submissions(struct track_layout *layout, const gpulap_frame *frame) {
    if (!frame->submission_count)
        return NULL;
    if (!gpulap_array_reserve(layout->output->host, &layout->arrows, frame->scope_count + 1)) {
        gpulap_output_out_of_memory(layout->output);
        return NULL;
    }
    uint64_t *arrows = memset(layout->arrows.items, 0, frame->scope_count * sizeof *arrows);
    struct mark_arguments arguments = {0};
    add_frame_id(&arguments, frame);
    for (uint32_t i = 0; i < frame->submission_count; i++) {
        const gpulap_submission *submission = &frame->submissions[i];
        struct track_mark mark = {.track = announce_thread(layout, submission->thread_id),
                                  .time_ns = submission->time_ns};
        /* Where the clocks are aligned only roughly, work can seem to start first. No viewer draws that arrow. */
        const uint32_t first = submission->first_scope;
        if (first != GPULAP_NO_SCOPE && frame->scopes[first].status == GPULAP_STATUS_TIMED &&
            frame->scopes[first].begin_ns >= submission->time_ns && !arrows[first])
            mark.arrow = arrows[first] = new_arrow(layout);
        write_empty_slice(layout, mark, "gpulap_submit", &arguments);
    }
    return arrows;
}

static track_id semaphore_track(struct track_layout *layout, const gpulap_frame *frame, uint8_t queue) {
    track_id *track = &layout->queues[queue].semaphores;
    if (!*track)
        *track =
            add_track(layout, "GPU ", queue < frame->queue_count ? frame->queues[queue].name : "", " (semaphores)");
    return *track;
}

/* Returns the arrow that starts there. */
static uint64_t lay_out_signal(struct track_layout *layout, track_id track, int64_t time_ns) {
    const uint64_t arrow = new_arrow(layout);
    write_empty_slice(layout, (struct track_mark){track, time_ns, .arrow = arrow}, "signal", NULL);
    return arrow;
}

/* Returns the arrow to the wait, or 0 if its signaller has yet to come. */
static uint64_t lay_out_queue_signal(struct track_layout *layout, const gpulap_frame *frame,
                                     const struct queue_wait *wait) {
    const int64_t time_ns = gpulap_find_signal_time(&layout->signal_times, wait);
    if (time_ns != GPULAP_UNKNOWN)
        return lay_out_signal(layout, semaphore_track(layout, frame, wait->signaller_queue), time_ns);
    gpulap_keep_early_wait(&layout->signal_times, wait);
    return 0;
}

/* A wait is marked where it ends, which is where its submission begins. */
static void lay_out_wait(struct track_layout *layout, const gpulap_frame *frame, const gpulap_submission *submission,
                         const gpulap_semaphore_use *use) {
    static const char *const signallers[] = {"unknown", "", "host", "display"};
    const bool is_by_queue = use->signaller == GPULAP_SIGNALLER_QUEUE;
    struct track_mark mark = {semaphore_track(layout, frame, submission->queue), submission->begin_ns,
                              .ends_arrow = true};
    if (is_by_queue && use->signaller_number) {
        const struct queue_wait wait = {mark.time_ns, use->signaller_number, use->signaller_queue, submission->queue};
        mark.arrow = lay_out_queue_signal(layout, frame, &wait);
    } else if (use->signaller == GPULAP_SIGNALLER_HOST) {
        if (!layout->host_signal_track)
            layout->host_signal_track = add_track(layout, "", "Host signals", "");
        mark.arrow = lay_out_signal(layout, layout->host_signal_track, GPULAP_MIN(use->signal_ns, mark.time_ns));
    }
    struct mark_arguments arguments = {0};
    add_frame_id(&arguments, frame);
    add_text(&arguments, "signalled_by",
             is_by_queue ? frame->queues[use->signaller_queue].name : signallers[use->signaller]);
    if (use->value)
        add_number(&arguments, "timeline_value", (int64_t)use->value);
    add_number(&arguments, "since_submit_ns", submission->begin_ns - submission->time_ns);
    char name[GPULAP_MAX_NAME_BYTES + 16];
    (void)snprintf(name, sizeof name, "waited for %.*s", GPULAP_MAX_NAME_BYTES, use->name);
    begin_layout_call(layout, 0); /* since a label is remembered by its address, which the last wait's had too */
    write_empty_slice(layout, mark, name, &arguments);
}

static void lay_out_semaphores(struct track_layout *layout, const gpulap_frame *frame) {
    gpulap_note_submission_ends(&layout->signal_times, frame);
    for (struct queue_wait wait; gpulap_take_answered_wait(&layout->signal_times, &wait);) {
        struct track_mark mark = {semaphore_track(layout, frame, wait.queue), wait.end_ns, .ends_arrow = true};
        mark.arrow = lay_out_queue_signal(layout, frame, &wait);
        write_empty_slice(layout, mark, "end of wait", NULL);
    }
    for (uint32_t i = 0; i < frame->submission_count; i++) {
        const gpulap_submission *submission = &frame->submissions[i];
        for (uint32_t j = 0; j < submission->semaphore_count && submission->begin_ns != GPULAP_UNKNOWN; j++)
            if (!submission->semaphores[j].is_signal)
                lay_out_wait(layout, frame, submission, &submission->semaphores[j]);
    }
}

static void describe_detail(struct mark_arguments *arguments, const gpulap_detail *detail) {
    if (detail->has_value)
        add_number(arguments, "value", detail->value);
    if (detail->has_counts && detail->counts_status != GPULAP_STATUS_TIMED) {
        add_text(arguments, "counts", gpulap_status_name(detail->counts_status));
    } else if (detail->has_counts) {
        add_known_number(arguments, "vertices", detail->counts.vertices);
        add_known_number(arguments, "primitives", detail->counts.primitives);
        add_known_number(arguments, "fragment_invocations", detail->counts.fragment_invocations);
        add_known_number(arguments, "compute_invocations", detail->counts.compute_invocations);
    }
    if (detail->has_commands) {
        add_number(arguments, "draws", detail->commands.draws);
        add_number(arguments, "dispatches", detail->commands.dispatches);
        add_number(arguments, "barriers", detail->commands.barriers);
    }
}

/* A scope without a time is an instant on a track of its own, near where it would have been. */
static void lay_out_untimed_scope(struct track_layout *layout, const gpulap_frame *frame, const gpulap_scope *scope,
                                  int64_t near_ns, struct mark_arguments *arguments) {
    struct track_lanes *lanes = &layout->queues[scope->queue];
    if (!lanes->untimed)
        lanes->untimed = add_track(layout, "GPU ", frame->queues[scope->queue].name, " (not timed)");
    add_text(arguments, "status", gpulap_status_name(scope->status));
    write_mark(layout, &(struct track_mark){lanes->untimed, near_ns, .is_instant = true}, scope->name, scope->site,
               arguments);
}

static void lay_out_scopes(struct track_layout *layout, const gpulap_frame *frame, const uint64_t *arrows) {
    struct open_gpu_slice slices[GPULAP_MAX_DEPTH + 1],
        *top = slices; /* [0] stands above the roots, and holds nothing */
    *top = (struct open_gpu_slice){.free_from_ns = frame->duration_ns >= 0 ? frame->begin_ns : frame->cpu_end_ns};
    for (uint32_t index = 0; index < frame->scope_count; index++) {
        const gpulap_scope *scope = &frame->scopes[index];
        for (; top != slices && top->depth >= scope->depth; top--)
            end_open_slice(layout, top);
        struct mark_arguments arguments;
        arguments.count = 0;
        if (GPULAP_UNLIKELY(scope->detail))
            describe_detail(&arguments, scope->detail);
        if (GPULAP_UNLIKELY(scope->status != GPULAP_STATUS_TIMED)) {
            lay_out_untimed_scope(layout, frame, scope, top->free_from_ns, &arguments);
            continue;
        }

        const int64_t begin_ns = scope->begin_ns, end_ns = begin_ns + scope->duration_ns;
        struct open_gpu_slice *const parent = top++;
        *top = (struct open_gpu_slice){parent->track, begin_ns, end_ns, NO_LANE, scope->depth, scope->queue};
        const bool nests = parent != slices && parent->queue == scope->queue && begin_ns >= parent->free_from_ns &&
                           end_ns <= parent->end_ns;
        if (nests || parent == slices)
            parent->free_from_ns = end_ns;
        if (!nests) {
            struct track_lanes *lanes = &layout->queues[scope->queue];
            const struct track_lane *lane = take_lane(layout, lanes, frame->queues[scope->queue].name, begin_ns);
            if (!lane)
                return;
            top->track = lane->track;
            top->lane = (uint32_t)(lane - lanes->list.items);
        }
        struct track_mark mark = {top->track, begin_ns, .ends_arrow = true, .arrow = arrows ? arrows[index] : 0};
        write_mark(layout, &mark, scope->name, scope->site, &arguments);
    }
    for (; top != slices; top--)
        end_open_slice(layout, top);
}

void gpulap_lay_out_frame(void *state, const gpulap_frame *frame) {
    begin_layout_call(state, frame->scope_count);
    lay_out_frame_slice(state, frame);
    lay_out_scopes(state, frame, lay_out_submissions(state, frame));
    lay_out_semaphores(state, frame);
}

/* ---- Events ---- */

/* Ends the scopes at `depth` and below, whose own ends were lost, where the thread was last seen. */
static void end_unclosed_scopes(struct track_layout *layout, struct thread_track *thread, uint32_t depth) {
    for (; thread->open.count && thread->open.items[thread->open.count - 1].depth >= depth; thread->open.count--)
        layout->encoder->end_slice(layout, thread->track, thread->last_ns);
}

static void lay_out_cpu_end(struct track_layout *layout, struct thread_track *thread, const gpulap_event *event) {
    end_unclosed_scopes(layout, thread, event->depth + 1u);
    const struct open_cpu_slice *open = thread->open.count ? &thread->open.items[thread->open.count - 1] : NULL;
    /* The open slice is this scope unless it began earlier, in which case its own end was lost. It may have begun
     * later, since a dump crops scopes to its window. */
    if (open && open->depth == event->depth && event->time_ns - open->begin_ns <= event->as.value)
        thread->last_ns = event->time_ns;
    end_unclosed_scopes(layout, thread, event->depth);
}

static void lay_out_thread_event(struct track_layout *layout, const gpulap_event *event) {
    struct thread_track *thread = find_thread_track(layout, event->thread_id);
    if (!thread)
        return;
    struct track_mark mark = {thread->track, event->time_ns, .is_instant = event->kind != GPULAP_EVENT_BEGIN};
    if (event->kind == GPULAP_EVENT_THREAD_NAME) {
        layout->encoder->name_track(layout, thread->track, event->name);
        return;
    }
    if (event->kind == GPULAP_EVENT_END) {
        lay_out_cpu_end(layout, thread, event);
    } else {
        if (event->kind == GPULAP_EVENT_BEGIN) {
            end_unclosed_scopes(layout, thread, event->depth);
            struct open_cpu_slice *open = gpulap_array_push(layout->output->host, &thread->open);
            if (open)
                *open = (struct open_cpu_slice){event->time_ns, event->depth};
            else
                gpulap_output_out_of_memory(layout->output);
        }
        write_mark(layout, &mark, event->name, event->site, NULL);
    }
    thread->last_ns = event->time_ns;
}

static void lay_out_frame_mark(struct track_layout *layout, const gpulap_event *event) {
    write_mark(layout,
               &(struct track_mark){announce_thread(layout, event->thread_id), event->time_ns, .is_instant = true},
               "end of frame", event->site, &(struct mark_arguments){{{"frame", NULL, event->as.value}}, 1});
}

static void forget_thread_track(struct track_layout *layout, uint32_t thread_id) {
    struct map_entry *entry = gpulap_map_find(&layout->threads, track_of_thread(thread_id));
    if (!entry)
        return;
    end_unclosed_scopes(layout, entry->pointer, 0);
    free_thread_track(layout->output->host, entry->pointer);
    gpulap_map_remove(&layout->threads, entry);
}

/* An instant on a track that is made at its first use. */
static void write_instant(struct track_layout *layout, track_id *track, const char *track_name, int64_t time_ns,
                          const char *name, const gpulap_site *site, const struct mark_arguments *arguments) {
    if (!*track)
        *track = add_track(layout, "", track_name, "");
    write_mark(layout, &(struct track_mark){*track, time_ns, .is_instant = true}, name, site, arguments);
}

static void lay_out_loss(struct track_layout *layout, const gpulap_event *event) {
    write_instant(layout, &layout->loss_track, "Lost", event->time_ns,
                  event->kind == GPULAP_EVENT_FRAMES_LOST ? "frames lost" : "events lost", &gpulap_no_site,
                  &(struct mark_arguments){{{"count", NULL, event->as.value}, {"cause", event->name, 0}}, 2});
}

static void lay_out_diagnostic(struct track_layout *layout, const gpulap_event *event) {
    write_instant(layout, &layout->diagnostic_track, "Diagnostics", event->time_ns, event->name, event->site,
                  &(struct mark_arguments){{{"count", NULL, event->as.value}}, 1});
}

/* A trace shows the summary, the notes and the suspects. */
static void lay_out_hang_line(struct track_layout *layout, const gpulap_event *event) {
    const bool is_suspect = event->as.value == GPULAP_HANG_SUSPECT;
    char name[GPULAP_MAX_NAME_BYTES];
    (void)snprintf(name, sizeof name, "%s%.1000s", is_suspect ? "SUSPECT: " : "", event->name);
    if (is_suspect || event->as.value <= GPULAP_HANG_NOTE)
        write_instant(layout, &layout->diagnostic_track, "Diagnostics", event->time_ns, name, event->site,
                      &(struct mark_arguments){0});
}

static void lay_out_pipeline_fact(struct track_layout *layout, const gpulap_event *event) {
    struct mark_arguments arguments = {0};
    const bool is_name = strcmp(event->site->category, GPULAP_PIPELINE_DEBUG_NAME) == 0;
    add_text(&arguments, "fact", event->site->category);
    if (*event->site->file)
        add_text(&arguments, is_name ? "name" : "shader", event->site->file);
    if (!is_name)
        add_number(&arguments, "value", event->as.value);
    write_instant(layout, &layout->pipeline_track, "Pipelines", event->time_ns, event->name, &gpulap_no_site,
                  &arguments);
}

static void lay_out_tag(struct track_layout *layout, const gpulap_event *event) {
    const char *value = event->site->category;
    char name[GPULAP_MAX_NAME_BYTES + 1];
    (void)snprintf(name, sizeof name, "%.200s=%.800s", event->name, value);
    begin_layout_call(layout, 1); /* the labels remember names by their address until the next call */
    write_instant(
        layout, &layout->tag_track, "Tags", event->time_ns, name, &gpulap_no_site,
        &(struct mark_arguments){{{"key", event->name, 0}, {"value", value, 0}, {"frame", NULL, event->as.value}}, 3});
}

static void lay_out_memory_event(struct track_layout *layout, const gpulap_event *event) {
    static const char *const actions[] = {"allocate", "free", "bind", "unbind", "name", "move", "allocation failed"};
    static const char *const states[] = {"in use", "backing a heap", "cached"};
    const gpulap_memory_event *memory = event->as.memory;
    struct mark_arguments arguments = {0};
    if (*event->name)
        add_text(&arguments, "name", event->name);
    add_text(&arguments, "origin", gpulap_origin_name(memory->origin));
    if (memory->ledger)
        add_number(&arguments, "device", memory->ledger + 1);
    add_number(&arguments, "allocation", (int64_t)memory->allocation);
    add_number(&arguments, "size_bytes", (int64_t)memory->size_bytes);
    add_known_number(&arguments, "heap", memory->heap);
    add_known_number(&arguments, "memory_type", memory->memory_type);
    if (memory->object) {
        add_number(&arguments, "object", (int64_t)memory->object);
        add_number(&arguments, "object_type", memory->object_type);
        add_number(&arguments, "offset_bytes", (int64_t)memory->offset_bytes);
    }
    if (memory->action == GPULAP_MEMORY_MOVE)
        add_text(&arguments, "state", states[memory->state]);
    write_instant(layout, &layout->memory_track, "Memory events", event->time_ns, actions[memory->action], event->site,
                  &arguments);
    if (layout->encoder->memory)
        layout->encoder->memory(layout, event);
}

void gpulap_lay_out_events(void *state, const gpulap_event *events, size_t count) {
    struct track_layout *layout = state;
    begin_layout_call(layout, count);
    for (const gpulap_event *event = events; event != events + count; event++) {
        if (event->kind == GPULAP_EVENT_COUNTER)
            layout->encoder->counter(layout, event);
        else if (event->kind == GPULAP_EVENT_MEMORY)
            lay_out_memory_event(layout, event);
        else if (event->kind == GPULAP_EVENT_FRAMES_LOST || event->kind == GPULAP_EVENT_EVENTS_LOST)
            lay_out_loss(layout, event);
        else if (event->kind == GPULAP_EVENT_DIAGNOSTIC)
            lay_out_diagnostic(layout, event);
        else if (event->kind == GPULAP_EVENT_HANG)
            lay_out_hang_line(layout, event);
        else if (event->kind == GPULAP_EVENT_PIPELINE)
            lay_out_pipeline_fact(layout, event);
        else if (event->kind == GPULAP_EVENT_TAG)
            lay_out_tag(layout, event);
        else if (event->kind == GPULAP_EVENT_FRAME_MARK)
            lay_out_frame_mark(layout, event);
        else if (event->kind == GPULAP_EVENT_THREAD_EXIT)
            forget_thread_track(layout, event->thread_id);
        else
            lay_out_thread_event(layout, event);
    }
}

void gpulap_track_layout_free(struct track_layout *layout) {
    struct host *host = layout->output->host;
    for (size_t i = 0; i < layout->threads.capacity; i++)
        free_thread_track(host, layout->threads.entries[i].pointer);
    gpulap_map_free(host, &layout->announced_threads);
    gpulap_map_free(host, &layout->threads);
    for (size_t i = 0; i < GPULAP_MAX_QUEUES; i++)
        gpulap_array_free(host, &layout->queues[i].list);
    gpulap_array_free(host, &layout->frames.list);
    gpulap_array_free(host, &layout->side_work.list);
    gpulap_array_free(host, &layout->arrows);
    gpulap_labels_free(host, &layout->labels);
}
