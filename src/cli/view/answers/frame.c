/* One frame on a ruler: what each thread and each queue did from its start on the CPU to its end on the GPU.
 *
 * The range is read twice. The first time gives the frame's verdict and that stretch of time, and the second all that
 * overlaps it, of whichever frame. */
#include "cli/view/answers/answers.h"

#include "base/sort.h"
#include "cli/common/program.h"
#include "cli/report/report_pacing.h"
#include "pacing/cpu_timeline.h"
#include "pacing/gaps.h"

#define MAX_SHOWN_SCOPES 20000 /* the longest are kept */

/* A scope of a thread or of a queue. */
struct shown_scope {
    gpulap_interval time;
    uint32_t name;
    uint32_t lane; /* the thread's id, or the queue's index */
    gpulap_frame_id frame;
    uint16_t depth;
    bool is_of_gpu, is_wait;
    bool is_timed; /* otherwise it is listed only as a part of its children's paths */
};

struct frame_view {
    gpulap_frame_id id;
    gpulap_pacing *pacing;
    gpulap_frame_time time; /* its id is 0 if the frame has no time */
    gpulap_interval cpu;    /* from the end of the frame before to its own; each is GPULAP_UNKNOWN until it is seen */
    gpulap_interval shown;  /* empty until the frame is seen */
    int64_t gpu_ns;
    uint32_t untimed_scopes;
    struct pipeline_totals pipelines; /* for their names */

    struct names names;
    GPULAP_ARRAY(struct shown_scope) scopes;
    struct map open_scopes;  /* by thread and depth, an index in `scopes` */
    struct map thread_names; /* by id, a number in `names` */
    struct gpu_timeline queues;
    struct json *json;
};

static void widen_interval(gpulap_interval *interval, int64_t begin_ns, int64_t end_ns) {
    *interval = (gpulap_interval){GPULAP_MIN(interval->begin_ns, begin_ns), GPULAP_MAX(interval->end_ns, end_ns)};
}

static bool is_shown(const struct frame_view *view, gpulap_interval time) {
    return time.begin_ns <= view->shown.end_ns && time.end_ns >= view->shown.begin_ns;
}

/* ---- The first reading ---- */

static void on_frame_time(void *user, const gpulap_frame_time *time) {
    ((struct frame_view *)user)->time = *time;
}

static void judge_frame(void *user, const gpulap_frame *frame) {
    struct frame_view *view = user;
    gpulap_pacing_sink(view->pacing).frame(view->pacing, frame);
    if (frame->id != view->id || frame->is_side_work)
        return;
    view->gpu_ns = frame->duration_ns;
    if (frame->duration_ns != GPULAP_UNKNOWN)
        widen_interval(&view->shown, frame->begin_ns, frame->begin_ns + frame->duration_ns);
    if (view->cpu.end_ns == GPULAP_UNKNOWN && frame->cpu_end_ns > 0)
        view->cpu.end_ns = frame->cpu_end_ns;
    if (view->cpu.begin_ns == GPULAP_UNKNOWN && frame->cpu_begin_ns > 0)
        view->cpu.begin_ns = frame->cpu_begin_ns;
    for (uint32_t i = 0; i < frame->scope_count; i++)
        view->untimed_scopes += frame->scopes[i].status != GPULAP_STATUS_TIMED;
}

static void judge_events(void *user, const gpulap_event *events, size_t count) {
    struct frame_view *view = user;
    gpulap_pacing_sink(view->pacing).events(view->pacing, events, count);
    for (const gpulap_event *event = events; event != events + count; event++) {
        add_pipeline_event(&view->pipelines, event);
        if (event->kind == GPULAP_EVENT_FRAME_MARK && (gpulap_frame_id)event->as.value == view->id)
            view->cpu.end_ns = event->time_ns;
        if (event->kind == GPULAP_EVENT_FRAME_MARK && (gpulap_frame_id)event->as.value + 1 == view->id)
            view->cpu.begin_ns = event->time_ns;
    }
}

static bool read_verdict(struct frame_view *view, const struct excerpt *excerpt) {
    const gpulap_sink sink = {.user = view, .frame = judge_frame, .events = judge_events};
    if (!replay_excerpt(excerpt, EXCERPT_WITHOUT_MEMORY, &sink, view->pacing))
        return false;
    gpulap_finish_pacing(view->pacing);
    finish_pipeline_totals(&view->pipelines);
    if (view->time.id)
        view->cpu.begin_ns = view->cpu.end_ns - view->time.duration_ns;
    if (view->cpu.begin_ns != GPULAP_UNKNOWN && view->cpu.end_ns >= view->cpu.begin_ns)
        widen_interval(&view->shown, view->cpu.begin_ns, view->cpu.end_ns);
    view->queues.is_tracked = gpulap_pacing_past(view->pacing).is_tracked;
    return true;
}

/* ---- The second reading ---- */

static uint32_t number_name(struct frame_view *view, const char *name) {
    return gpulap_names_intern(&program_host, &view->names, name, strlen(name));
}

/* Takes back the parents, from this depth on, that have turned out to hold nothing that is shown. */
static void drop_empty_parents(struct frame_view *view, size_t first, uint16_t depth) {
    while (view->scopes.count > first && !view->scopes.items[view->scopes.count - 1].is_timed &&
           view->scopes.items[view->scopes.count - 1].depth >= depth)
        view->scopes.count--;
}

static void collect_frame(void *user, const gpulap_frame *frame) {
    struct frame_view *view = user;
    gpulap_gpu_timeline_add(&view->queues, frame);
    if (frame->duration_ns == GPULAP_UNKNOWN ||
        !is_shown(view, (gpulap_interval){frame->begin_ns, frame->begin_ns + frame->duration_ns}))
        return;
    const size_t first = view->scopes.count;
    for (const gpulap_scope *scope = frame->scopes; scope != frame->scopes + frame->scope_count; scope++) {
        drop_empty_parents(view, first, scope->depth);
        const gpulap_interval time = {scope->begin_ns, scope->begin_ns + scope->duration_ns};
        const bool is_timed = scope->status == GPULAP_STATUS_TIMED;
        const bool has_children = scope + 1 != frame->scopes + frame->scope_count && scope[1].depth > scope->depth;
        if (has_children || (is_timed && is_shown(view, time)))
            *APPEND(&view->scopes) = (struct shown_scope){time,
                                                          number_name(view, scope->name),
                                                          scope->queue,
                                                          frame->id,
                                                          scope->depth,
                                                          .is_of_gpu = true,
                                                          .is_timed = is_timed && is_shown(view, time)};
    }
    drop_empty_parents(view, first, 0);
}

static uint64_t open_scope_key(uint32_t thread_id, uint32_t depth) {
    return (uint64_t)thread_id << 32 | (depth + 1);
}

/* Ends the thread's open scopes from this depth on, of which the deeper ones have lost their own end. */
static void end_cpu_scopes(struct frame_view *view, uint32_t thread_id, uint32_t depth, int64_t time_ns) {
    for (struct map_entry *entry; (entry = gpulap_map_find(&view->open_scopes, open_scope_key(thread_id, depth++)));) {
        struct shown_scope *scope = &view->scopes.items[entry->number];
        scope->time.end_ns = time_ns;
        scope->is_timed = is_shown(view, scope->time);
        gpulap_map_remove(&view->open_scopes, entry);
    }
    while (view->scopes.count && !view->scopes.items[view->scopes.count - 1].is_timed &&
           !view->scopes.items[view->scopes.count - 1].is_of_gpu)
        view->scopes.count--;
}

static void begin_cpu_scope(struct frame_view *view, const gpulap_event *event) {
    gpulap_map_insert(&program_host, &view->open_scopes, open_scope_key(event->thread_id, event->depth))->number =
        view->scopes.count;
    *APPEND(&view->scopes) =
        (struct shown_scope){{event->time_ns, INT64_MAX},
                             number_name(view, event->name),
                             event->thread_id,
                             .depth = event->depth,
                             .is_wait = gpulap_role_of_category(event->site->category) >= ROLE_WAIT,
                             .is_timed = true};
}

static void collect_events(void *user, const gpulap_event *events, size_t count) {
    struct frame_view *view = user;
    for (const gpulap_event *event = events; event != events + count; event++) {
        const bool is_in_time = event->time_ns <= view->shown.end_ns;
        if (event->kind == GPULAP_EVENT_BEGIN || event->kind == GPULAP_EVENT_END)
            end_cpu_scopes(view, event->thread_id, event->depth, event->time_ns);
        if (event->kind == GPULAP_EVENT_THREAD_EXIT)
            end_cpu_scopes(view, event->thread_id, 0, event->time_ns);
        if (event->kind == GPULAP_EVENT_BEGIN && is_in_time)
            begin_cpu_scope(view, event);
        const uint64_t thread_key = (uint64_t)event->thread_id + 1;
        if (event->kind == GPULAP_EVENT_THREAD_NAME &&
            (is_in_time || !gpulap_map_find(&view->thread_names, thread_key)))
            gpulap_map_insert(&program_host, &view->thread_names, thread_key)->number = number_name(view, event->name);
    }
}

/* ---- Writing. Times are since the start of what is shown. ---- */

static void write_moment(const struct frame_view *view, const char *key, int64_t time_ns) {
    const bool is_known = time_ns != GPULAP_UNKNOWN && time_ns != INT64_MAX;
    json_number(view->json, key, is_known ? (double)time_ns - (double)view->shown.begin_ns : (double)NAN);
}

static double length_of(const struct shown_scope *scope) {
    return (double)scope->time.end_ns - (double)scope->time.begin_ns;
}

/* The length up to which scopes are left out. */
static double shortest_shown_ns(const struct frame_view *view) {
    double *lengths = allocate_zeroed(view->scopes.count, sizeof *lengths);
    size_t count = 0;
    for (size_t i = 0; i < view->scopes.count; i++)
        if (view->scopes.items[i].is_timed)
            lengths[count++] = length_of(&view->scopes.items[i]);
    const double shortest_ns =
        count > MAX_SHOWN_SCOPES ? gpulap_select(lengths, count, count - MAX_SHOWN_SCOPES - 1) : -1;
    release(lengths);
    return shortest_ns;
}

static const char *name_of(const struct frame_view *view, uint64_t number) {
    return view->names.list.items[number].text;
}

static void write_scope(const struct frame_view *view, const struct shown_scope *scope) {
    struct json *json = view->json;
    json_array(json, NULL);
    json_count(json, NULL, scope->lane);
    json_count(json, NULL, scope->depth);
    json_text(json, NULL, name_of(view, scope->name));
    write_moment(view, NULL, scope->is_timed ? scope->time.begin_ns : GPULAP_UNKNOWN);
    write_moment(view, NULL, scope->is_timed ? scope->time.end_ns : GPULAP_UNKNOWN);
    if (scope->is_of_gpu)
        json_count(json, NULL, scope->frame);
    else
        json_bool(json, NULL, scope->is_wait);
    json_end(json);
}

/* Arrays of [lane, depth, name, begin_ns, end_ns, the frame or whether it is a wait], each after its parent. Returns
 * how many are left out. */
static uint64_t write_scopes(const struct frame_view *view, const char *key, bool of_gpu, double shortest_ns) {
    uint64_t left_out = 0;
    json_array(view->json, key);
    for (size_t i = 0; i < view->scopes.count; i++) {
        const struct shown_scope *scope = &view->scopes.items[i];
        if (scope->is_of_gpu != of_gpu || (!of_gpu && !scope->is_timed))
            continue;
        if (scope->is_timed && length_of(scope) <= shortest_ns)
            left_out++;
        else
            write_scope(view, scope);
    }
    json_end(view->json);
    return left_out;
}

static void write_gap(void *user, gpulap_interval time, struct gap_reason reason) {
    const struct frame_view *view = user;
    gpulap_gap gap;
    gpulap_describe_gap(&view->queues, reason, &gap);
    json_array(view->json, NULL);
    json_count(view->json, NULL, reason.queue);
    json_text(view->json, NULL, gap.text);
    write_moment(view, NULL, time.begin_ns);
    write_moment(view, NULL, time.end_ns);
    json_end(view->json);
}

static void write_work(const struct frame_view *view, uint32_t queue, const struct queue_work *work) {
    json_array(view->json, NULL);
    json_count(view->json, NULL, queue);
    write_moment(view, NULL, work->has_submit ? work->submit_ns : GPULAP_UNKNOWN);
    write_moment(view, NULL, work->time.begin_ns);
    write_moment(view, NULL, work->time.end_ns);
    json_end(view->json);
}

/* Their names by index, their work as [queue, submit_ns, begin_ns, end_ns], and their gaps as [queue, cause, begin_ns,
 * end_ns]. */
static void write_queues(struct frame_view *view) {
    struct json *json = view->json;
    json_array(json, "queues");
    for (uint32_t queue = 0; queue < view->queues.queue_count; queue++)
        json_text(json, NULL, view->queues.queues[queue].name);
    json_end(json);

    json_array(json, "work");
    for (uint32_t queue = 0; queue < view->queues.queue_count; queue++) {
        const struct queue_timeline *timeline = &view->queues.queues[queue];
        for (size_t i = timeline->first; i < timeline->work.count; i++)
            if (is_shown(view, timeline->work.items[i].time))
                write_work(view, queue, &timeline->work.items[i]);
    }
    json_end(json);

    struct gpu_stretch stretch = {.on_gap = write_gap, .user = view};
    gap_times totals = {0};
    json_array(json, "gaps");
    if (view->gpu_ns != GPULAP_UNKNOWN)
        gpulap_take_gpu_stretch(&view->queues, view->shown, &stretch, &totals);
    json_end(json);
    gpulap_gpu_stretch_free(&program_host, &stretch);
    RELEASE_ARRAY(&totals);
}

static void write_thread_names(const struct frame_view *view) {
    json_array(view->json, "thread_names");
    for (size_t i = 0; i < view->thread_names.capacity; i++) {
        const struct map_entry *entry = &view->thread_names.entries[i];
        if (!entry->key)
            continue;
        json_array(view->json, NULL);
        json_count(view->json, NULL, entry->key - 1);
        json_text(view->json, NULL, name_of(view, entry->number));
        json_end(view->json);
    }
    json_end(view->json);
}

static void write_frame_verdict(const struct frame_view *view) {
    struct json *json = view->json;
    const gpulap_frame_time *time = &view->time;
    if (time->id) {
        json_object(json, "time");
        json_number(json, "duration_ns", known(time->duration_ns));
        json_number(json, "usual_ns", known(time->usual_ns));
        json_number(json, "cpu_ns", known(time->cpu_ns));
        json_number(json, "gpu_ns", known(time->gpu_ns));
        json_number(json, "present_ns", known(time->present_ns));
        json_text(json, "bound", bound_name(time->bound));
        json_end(json);
    } else {
        json_text(json, "time", NULL);
    }
    const gpulap_pacing_summary *summary = gpulap_summarise_pacing(view->pacing);
    json_array(json, "hitches");
    if (summary->listed_hitch_count)
        write_hitch(json, summary->hitches, &view->pipelines);
    json_end(json);
    gpulap_free_pacing_summary(summary);
}

static void write_frame(struct frame_view *view) {
    struct json *json = view->json;
    json_object(json, NULL);
    json_count(json, "id", view->id);
    write_frame_verdict(view);
    json_number(json, "gpu_ns", known(view->gpu_ns));
    json_number(json, "length_ns", fmax((double)view->shown.end_ns - (double)view->shown.begin_ns, 0));
    write_moment(view, "cpu_begin_ns", view->cpu.begin_ns);
    write_moment(view, "cpu_end_ns", view->cpu.end_ns);
    const double shortest_ns = shortest_shown_ns(view);
    uint64_t left_out = write_scopes(view, "cpu_scopes", false, shortest_ns);
    left_out += write_scopes(view, "gpu_scopes", true, shortest_ns);
    json_count(json, "scopes_left_out", left_out);
    json_count(json, "untimed_scopes", view->untimed_scopes);
    write_thread_names(view);
    write_queues(view);
    json_end(json);
}

bool answer_frame(struct json *json, const struct excerpt *excerpt) {
    struct frame_view view = {.id = excerpt->range.first,
                              .cpu = {GPULAP_UNKNOWN, GPULAP_UNKNOWN},
                              .shown = {INT64_MAX, INT64_MIN},
                              .gpu_ns = GPULAP_UNKNOWN,
                              .pipelines.host = &program_host,
                              .queues.host = &program_host,
                              .json = json};
    view.pacing = create_capture_pacing(&program_host, excerpt->range, on_frame_time, &view);
    const gpulap_sink collector = {.user = &view, .frame = collect_frame, .events = collect_events};
    const bool is_read =
        read_verdict(&view, excerpt) && replay_excerpt(excerpt, EXCERPT_WITHOUT_MEMORY, &collector, NULL);
    if (is_read)
        write_frame(&view);
    gpulap_destroy_pacing(view.pacing);
    free_pipeline_totals(&view.pipelines);
    gpulap_gpu_timeline_free(&view.queues);
    gpulap_map_free(&program_host, &view.thread_names);
    gpulap_map_free(&program_host, &view.open_scopes);
    gpulap_names_free(&program_host, &view.names);
    RELEASE_ARRAY(&view.scopes);
    return is_read;
}
