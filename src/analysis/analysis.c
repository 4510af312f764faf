/* Everything that the report says about a capture, gathered in one pass and in constant memory. */
#include "analysis/analysis.h"

#include "base/sort.h"
#include "base/text.h"
#include "pacing/pacing.h"

#include <string.h>

#define OVERHEAD_FOR_BUDGET 0.05 /* a share of the frame, past which a budget is suggested */

/* ---- Reading a capture ---- */

static void add_queue_activity(struct host *host, struct queue_totals *totals, const gpulap_queue_activity *queue) {
    if (queue->busy_ns == 0)
        return;
    if (!totals->frames_used++)
        totals->name = gpulap_text_copy_name(host, queue->name);
    if (queue->busy_ns == GPULAP_UNKNOWN)
        return;
    totals->frames_known++;
    totals->busy_ns += (double)queue->busy_ns;
    totals->idle_ns += (double)queue->idle_ns;
}

static void add_timed_frame(struct analysis *analysis, const gpulap_frame *frame) {
    gpulap_distribution_add(analysis->host, &analysis->gpu_times, frame->duration_ns);
    series_add(&analysis->frame_times, frame->id, (double)frame->duration_ns);
    analysis->uncalibrated_frames += !frame->calibrated;

    const bool has_estimate = frame->added_ns != GPULAP_UNKNOWN && frame->added_basis < COST_BASIS_COUNT;
    struct cost_totals *cost = &analysis->costs[has_estimate ? frame->added_basis : GPULAP_COST_UNKNOWN];
    cost->frames++;
    cost->added_ns += known(GPULAP_MIN(frame->added_ns, frame->duration_ns));
    cost->frame_ns += (double)frame->duration_ns;
    cost->stamps += frame->stamp_count;
}

static void begin_frame_totals(struct analysis *analysis) {
    analysis->ids = NO_FRAMES;
    analysis->elapsed = (gpulap_interval){INT64_MAX, INT64_MIN};
    analysis->side_work_ns = 0;
    analysis->stats = create_capture_stats(analysis->host, false);
    analysis->gpu_times = analysis->cpu_times = (struct distribution){0};
    analysis->dropped_scopes = analysis->uncalibrated_frames = 0;
    memset(&analysis->frame_times, 0, sizeof analysis->frame_times);
    memset(analysis->queues, 0, sizeof analysis->queues);
    memset(analysis->costs, 0, sizeof analysis->costs);
    memset(&analysis->worst, 0, sizeof analysis->worst);
}

static void free_frame_totals(struct analysis *analysis) {
    for (size_t queue = 0; queue < GPULAP_MAX_QUEUES; queue++)
        gpulap_free(analysis->host, analysis->queues[queue].name);
    free_worst_frames(analysis->host, &analysis->worst);
    free_tag_counts(analysis->host, &analysis->tags);
    free_details(analysis->host, &analysis->details);
    gpulap_free(analysis->host, analysis->gpu_times.buckets);
    gpulap_free(analysis->host, analysis->cpu_times.buckets);
    gpulap_free_summary(analysis->summary);
    gpulap_destroy_stats(analysis->stats);
}

static void on_start(void *user, const gpulap_timeline_info *info) {
    struct analysis *analysis = user;
    start_capture(&analysis->capture, &analysis->choice.history, info);
}

/* Adds to the totals that side work has a part in, as frames do. */
static const gpulap_frame_paths *add_work(struct analysis *analysis, const gpulap_frame *frame) {
    analysis->dropped_scopes += frame->dropped_scopes;
    if (frame->duration_ns != GPULAP_UNKNOWN) {
        analysis->elapsed.begin_ns = GPULAP_MIN(analysis->elapsed.begin_ns, frame->begin_ns);
        analysis->elapsed.end_ns = GPULAP_MAX(analysis->elapsed.end_ns, frame->begin_ns + frame->duration_ns);
        analysis->side_work_ns += frame->is_side_work ? (double)frame->duration_ns : 0;
    }
    for (uint32_t queue = 0; queue < frame->queue_count; queue++)
        add_queue_activity(analysis->host, &analysis->queues[queue], &frame->queues[queue]);
    const gpulap_frame_paths *paths = gpulap_stats_add_frame(analysis->stats, frame);
    add_details(analysis->host, &analysis->details, frame, paths);
    return paths;
}

static void on_frame(void *user, const gpulap_frame *frame) {
    struct analysis *analysis = user;
    gpulap_pacing_sink(analysis->pacing).frame(analysis->pacing, frame);
    if (frame->is_side_work) {
        if (choose_frame(&analysis->choice, frame))
            add_work(analysis, frame);
        return;
    }
    widen_range(&analysis->seen, frame->id);
    if (!analysis->has_frame_marks)
        analysis->latest_id = frame->id;
    if (!choose_frame(&analysis->choice, frame))
        return;
    const enum frame_use use = choose_frame_use(&analysis->submits, frame);
    if (use == FRAME_LEFT_OUT)
        return;
    if (use == FRAME_STARTS_AGAIN) {
        free_frame_totals(analysis);
        begin_frame_totals(analysis);
    }
    widen_range(&analysis->ids, frame->id);
    count_frame_tags(&analysis->tags, &analysis->choice.history, frame->id);
    if (frame->cpu_end_ns > frame->cpu_begin_ns && frame->cpu_begin_ns >= 0)
        gpulap_distribution_add(analysis->host, &analysis->cpu_times, frame->cpu_end_ns - frame->cpu_begin_ns);
    const gpulap_frame_paths *paths = add_work(analysis, frame);
    if (frame->duration_ns != GPULAP_UNKNOWN) {
        add_timed_frame(analysis, frame);
        consider_frame(analysis->host, &analysis->worst, frame, paths);
    }
}

static void on_events(void *user, const gpulap_event *events, size_t count) {
    struct analysis *analysis = user;
    add_tag_events(&analysis->choice.history, events, count);
    gpulap_pacing_sink(analysis->pacing).events(analysis->pacing, events, count);
    bool is_next_chosen = is_chosen(&analysis->choice, analysis->latest_id + 1);
    for (const gpulap_event *event = events; event != events + count; event++) {
        if (event->kind == GPULAP_EVENT_FRAME_MARK) {
            analysis->latest_id = (gpulap_frame_id)event->as.value;
            analysis->has_frame_marks = true;
            uint64_t *marked =
                note_frame_mark(&analysis->submits, event) ? &analysis->marked_submits : &analysis->marked_frames;
            if (is_chosen(&analysis->choice, analysis->latest_id))
                measure_growth_to(&analysis->memory, analysis->latest_id, ++*marked == 1);
            is_next_chosen = is_chosen(&analysis->choice, analysis->latest_id + 1);
        }
        analysis->latest_event_ns = GPULAP_MAX(analysis->latest_event_ns, event->time_ns);
        add_to_memory_use(&analysis->memory, event);
        if (event->kind == GPULAP_EVENT_THREAD_NAME)
            name_cpu_thread(&analysis->cpu_paths, event->thread_id, event->name);
        add_hang_line(&analysis->hang, event);
        add_diagnostic(&analysis->diagnostics, event);
        add_pipeline_event(&analysis->pipelines, event);
        add_event(&analysis->events, event, analysis->capture.start_ns, analysis->latest_id + 1, is_next_chosen);
    }
}

static void on_frame_time(void *user, const gpulap_frame_time *frame) {
    struct analysis *analysis = user;
    if (!frame->is_submit && !analysis->has_paced_whole_frames) {
        memset(&analysis->paced_times, 0, sizeof analysis->paced_times);
        memset(&analysis->hitch_times, 0, sizeof analysis->hitch_times);
    }
    analysis->has_paced_whole_frames |= !frame->is_submit;
    series_add(&analysis->paced_times, frame->id, (double)frame->duration_ns);
    if (frame->is_hitch)
        series_add(&analysis->hitch_times, frame->id, (double)frame->duration_ns);
}

static void on_cpu_tree(void *user, gpulap_frame_id id, const struct time_tree *tree) {
    struct analysis *analysis = user;
    if (is_chosen(&analysis->choice, id))
        add_cpu_tree(&analysis->cpu_paths, tree);
}

struct analysis *create_analysis(struct host *host, const char *path, struct frame_range range) {
    struct analysis *analysis = gpulap_allocate_zeroed(host, sizeof *analysis);
    analysis->host = analysis->events.host = analysis->memory.host = host;
    analysis->pipelines.host = host;
    analysis->capture.path = path;
    analysis->choice = (struct frame_choice){.range = range, .history.host = host};
    analysis->events.range = range;
    analysis->seen = NO_FRAMES;
    analysis->hang.host = analysis->cpu_paths.host = host;
    analysis->pacing = create_capture_pacing(host, range, on_frame_time, analysis);
    choose_paced_frames(&analysis->choice, analysis->pacing);
    gpulap_read_cpu_trees(analysis->pacing, on_cpu_tree);
    begin_frame_totals(analysis);
    return analysis;
}

gpulap_sink analysis_sink(struct analysis *analysis) {
    return (gpulap_sink){.user = analysis, .start = on_start, .frame = on_frame, .events = on_events};
}

static void rank_pipelines(struct analysis *analysis) {
    for (uint32_t i = 0; i < analysis->summary->path_count; i++) {
        const gpulap_path *path = &analysis->summary->paths[i];
        const struct run_totals totals = total_of_path(analysis, path);
        add_pipeline_path(&analysis->pipelines, path, totals.gpu_ns, totals.share, totals.calls);
    }
    finish_pipeline_totals(&analysis->pipelines);
}

void finish_analysis(struct analysis *analysis, bool is_cut_short) {
    analysis->capture.cut_short = is_cut_short;
    analysis->summary = gpulap_summarise(analysis->stats);
    gpulap_finish_pacing(analysis->pacing);
    analysis->pacing_summary = gpulap_summarise_pacing(analysis->pacing);
    rank_pipelines(analysis);
    explain_worst_frames(analysis->host, &analysis->worst, analysis->summary);
    sort_tag_counts(&analysis->tags);
    finish_event_totals(&analysis->events);
    finish_memory_use(&analysis->memory);
}

void free_analysis(struct analysis *analysis) {
    if (!analysis)
        return;
    free_event_totals(&analysis->events);
    free_pipeline_totals(&analysis->pipelines);
    free_memory_use(&analysis->memory);
    free_frame_totals(analysis);
    free_capture_hang(&analysis->hang);
    free_frame_choice(&analysis->choice);
    free_cpu_paths(&analysis->cpu_paths);
    gpulap_free_pacing_summary(analysis->pacing_summary);
    gpulap_destroy_pacing(analysis->pacing);
    gpulap_free(analysis->host, analysis);
}

/* ---- Figures ---- */

bool has_sampled_scopes(const struct analysis *analysis) {
    for (uint32_t path = 0; path < analysis->summary->path_count; path++)
        if (analysis->summary->paths[path].calls[GPULAP_STATUS_SAT_OUT])
            return true;
    return false;
}

static const gpulap_path *parent_on_queue(const gpulap_summary *summary, const gpulap_path *path) {
    const gpulap_path *parent = path->parent == GPULAP_NO_PATH ? NULL : &summary->paths[path->parent];
    return parent && parent->queue == path->queue ? parent : NULL;
}

/* All paths under one root are shares of the same whole, so that they can be compared. */
static double share_by_mean(const struct analysis *analysis, const gpulap_path *path, int64_t mean_ns) {
    const gpulap_path *root = path;
    while (root->parent != GPULAP_NO_PATH)
        root = &analysis->summary->paths[root->parent];
    const double whole_ns = analysis->gpu_times.sum_ns + (root->side_work_runs ? analysis->side_work_ns : 0);
    return known(mean_ns) * (double)path->frames_run / whole_ns;
}

/* The mean also stands for the frames in which the path had no time, and those may have had less room for it. */
double share_of_frames(const struct analysis *analysis, const gpulap_path *path, int64_t mean_ns) {
    double share = share_by_mean(analysis, path, mean_ns);
    if (!isfinite(share))
        return NAN;
    while ((path = parent_on_queue(analysis->summary, path)))
        share = fmin(share, share_by_mean(analysis, path, path->time.mean_ns));
    return fmin(share, 1);
}

struct run_totals total_of_path(const struct analysis *analysis, const gpulap_path *path) {
    const uint64_t calls = count_calls(path);
    const double runs = (double)path->frames_run, gpu_ns = known(path->time.mean_ns) * runs;
    return (struct run_totals){.gpu_ns = gpu_ns,
                               .share = share_of_frames(analysis, path, path->time.mean_ns),
                               .call_ns = gpu_ns / (double)calls,
                               .calls = calls,
                               .gpu_low_ns = known(path->mean_low_ns) * runs,
                               .gpu_high_ns = known(path->mean_high_ns) * runs};
}

double elapsed_ns(const struct analysis *analysis) {
    const gpulap_interval elapsed = analysis->elapsed;
    return elapsed.end_ns < elapsed.begin_ns ? (double)NAN : (double)elapsed.end_ns - (double)elapsed.begin_ns;
}

/* The CPU also worked in the frames whose GPU times were lost. */
double per_cpu_frame(const struct analysis *analysis, double total) {
    const uint64_t marked = is_compute_job(&analysis->submits) ? analysis->marked_submits : analysis->marked_frames;
    const uint64_t frames = analysis->has_frame_marks ? marked : analysis->summary->frame_count;
    return frames ? total / (double)frames : (double)NAN;
}

/* The time of a queue's outermost scopes in the whole run, and whether any of them sat out. */
static bool sum_outermost_scopes(const gpulap_summary *summary, size_t queue, double *time_ns) {
    bool sat_out = false;
    *time_ns = NAN;
    for (const gpulap_path *path = summary->paths; path != summary->paths + summary->path_count; path++) {
        if (path->queue != queue || parent_on_queue(summary, path))
            continue;
        sat_out |= path->calls[GPULAP_STATUS_SAT_OUT] != 0;
        if (path->time.frame_count)
            *time_ns = fmax(*time_ns, 0) + (double)path->time.mean_ns * (double)path->frames_run;
    }
    return sat_out;
}

struct queue_load queue_load(const struct analysis *analysis, const struct queue_totals *queue) {
    /* The frames in which it is known stand for all in which the queue was used, unless the budget picked them. */
    const double frames = (double)analysis->summary->frame_count;
    const double scale = (double)queue->frames_used / (double)queue->frames_known / frames;
    struct queue_load load = {.busy_ns = queue->busy_ns * scale, .idle_ns = queue->idle_ns * scale};
    double scopes_ns;
    if (sum_outermost_scopes(analysis->summary, (size_t)(queue - analysis->queues), &scopes_ns))
        load = (struct queue_load){.busy_ns = scopes_ns / frames, .idle_ns = NAN};
    const double most_ns = (analysis->gpu_times.sum_ns + analysis->side_work_ns) / (double)analysis->gpu_times.count;
    /* Frames that tags have picked need not follow each other. */
    const double period_ns = analysis->choice.where.count
                                 ? known(analysis->pacing_summary->frame_time.mean_ns)
                                 : elapsed_ns(analysis) / ((double)(analysis->ids.last - analysis->ids.first) + 1);
    load.busy_ns = load.busy_ns > most_ns ? most_ns : load.busy_ns;
    load.busy_share = load.busy_ns > period_ns ? 1 : load.busy_ns / period_ns;
    return load;
}

struct overhead estimate_overhead(const struct analysis *analysis) {
    static const char *const bases[COST_BASIS_COUNT] = {
        [GPULAP_COST_UNKNOWN] = NULL,
        [GPULAP_COST_ADJACENT_STAMPS] = "adjacent timestamps, a lower bound",
        [GPULAP_COST_COMPARED_FRAMES] = "frames with more and fewer timestamps",
    };
    size_t basis = COST_BASIS_COUNT - 1;
    while (basis && !analysis->costs[basis].frames)
        basis--;
    const struct cost_totals *cost = &analysis->costs[basis];
    const double added_ns = basis ? cost->added_ns : (double)NAN, frames = (double)cost->frames;
    struct overhead overhead = {.added_ns = added_ns / frames,
                                .share = added_ns / cost->frame_ns,
                                .stamps = cost->stamps / frames,
                                .frames = cost->frames,
                                .basis = bases[basis],
                                .is_lower_bound = basis == GPULAP_COST_ADJACENT_STAMPS};
    if (analysis->diagnostics.is_over_budget)
        overhead.warning = "The GPU budget was not held in some or all frames: timestamps that cannot sit out took "
                           "more than it allows.";
    else if (overhead.is_lower_bound && overhead.share > OVERHEAD_FOR_BUDGET && !has_sampled_scopes(analysis))
        overhead.warning =
            "Timestamps add enough to distort the figures. Set a GPU budget, as with gpulap run --budget 1%.";
    return overhead;
}

struct ranked_path {
    double share;
    uint32_t place; /* in pre-order */
};

static int compare_ranked_paths(const void *left, const void *right) {
    const struct ranked_path *a = left, *b = right;
    return a->share != b->share ? GPULAP_COMPARE(b->share, a->share) : GPULAP_COMPARE(a->place, b->place);
}

uint32_t *rank_paths(const struct analysis *analysis, bool by_self_time) {
    const gpulap_summary *summary = analysis->summary;
    struct ranked_path *ranked =
        gpulap_allocate_zeroed(analysis->host, summary->path_count * sizeof *ranked); /* by path, until sorted */
    for (uint32_t place = summary->order_count; place-- > 0;) {
        const gpulap_path *path = &summary->paths[summary->order[place]];
        struct ranked_path *own = &ranked[summary->order[place]];
        const double share = share_of_frames(analysis, path, by_self_time ? path->self_ns : path->time.mean_ns);
        *own = (struct ranked_path){fmax(own->share, share), place};
        if (!by_self_time && path->parent != GPULAP_NO_PATH)
            ranked[path->parent].share = fmax(ranked[path->parent].share, own->share);
    }
    gpulap_sort(ranked, summary->path_count, sizeof *ranked, compare_ranked_paths);
    uint32_t *paths = gpulap_allocate_zeroed(analysis->host, summary->path_count * sizeof *paths);
    for (uint32_t i = 0; i < summary->path_count; i++)
        paths[i] = summary->order[ranked[i].place];
    gpulap_free(analysis->host, ranked);
    return paths;
}

uint32_t *pick_rows(const struct analysis *analysis, uint32_t most) {
    const gpulap_summary *summary = analysis->summary;
    uint32_t *ranked = rank_paths(analysis, false),
             *rows = gpulap_allocate_zeroed(analysis->host, summary->path_count * sizeof *rows);
    for (uint32_t rank = most; most && rank < summary->path_count; rank++)
        rows[ranked[rank]] = GPULAP_NO_PATH;
    gpulap_free(analysis->host, ranked);
    for (uint32_t place = 0, row = 0; place < summary->order_count; place++)
        if (rows[summary->order[place]] != GPULAP_NO_PATH)
            rows[summary->order[place]] = row++;
    return rows;
}
